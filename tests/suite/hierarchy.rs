//! How good the hierarchy's paths are, and what keeping it costs. `random_grids` shows that it misses none.

use std::task::Poll;

use crate::support::{random::*, *};

fn over_gates(from: TilePos, to: TilePos) -> PathQuery {
    PathQuery::new(from, to)
        .with_settings(SearchSettings::default().with_algorithm(Algorithm::Hierarchical))
}

fn finished(model: &Model) -> Grid {
    let mut grid = model.to_grid();
    grid.set_landmark_settings(LandmarkSettings::OFF);
    grid.finish_hierarchy();
    grid
}

#[test]
fn paths_are_near_the_cheapest_for_few_nodes() {
    for topology in [
        Topology::EIGHT_WAY,
        Topology::FOUR_WAY,
        TilemapType::Hexagon(HexCoordSystem::ColumnOdd).into(),
    ] {
        let (model, mut rng) = (Model::rough(200).with(topology), Rng::with_seed(1));
        let (grid, mut searcher) = (finished(&model), Searcher::default());
        let (mut costs, mut nodes) = ([0.0; 2], [0; 2]);
        for _ in 0..30 {
            let (from, to) = (at(0, rng.u32(..200)), at(199, rng.u32(..200)));
            for (index, query) in [PathQuery::new(from, to), over_gates(from, to)]
                .iter()
                .enumerate()
            {
                costs[index] += searcher.answer(&grid, query).unwrap().cost().as_f64();
                nodes[index] += searcher.counters().expanded;
            }
        }
        assert!(
            costs[1] < 1.06 * costs[0] && nodes[1] * 100 < nodes[0],
            "{costs:?} {nodes:?}"
        );
    }
}

#[test]
fn paths_across_open_ground_are_straight() {
    let (grid, mut rng) = (finished(&Model::open(150, 150)), Rng::with_seed(1));
    for _ in 0..50 {
        let (from, to) = (
            at(rng.u32(..50), rng.u32(..150)),
            at(rng.u32(100..150), rng.u32(..150)),
        );
        let path = Searcher::default()
            .answer(&grid, &over_gates(from, to))
            .unwrap();
        let mut headings: Vec<_> = path
            .tiles()
            .windows(2)
            .map(|step| UVec2::from(step[1]).as_ivec2() - UVec2::from(step[0]).as_ivec2())
            .collect();
        headings.dedup();
        assert!(headings.len() <= 2, "{headings:?}");
    }
}

#[test]
fn an_edit_redoes_only_the_clusters_that_hold_it() {
    let mut grid = finished(&Model::rough(200));
    let mut work = |pos| {
        grid.set(pos, TileCost::new(9)).unwrap();
        grid.maintain(u64::MAX)
    };
    let (inside, corner) = (work(at(100, 100)), work(at(96, 96)));
    assert!(
        (1..400).contains(&inside) && (2 * inside..8 * inside).contains(&corner),
        "{inside} {corner}"
    );
}

#[test]
fn a_paused_search_answers_for_the_map_as_it_is_after_an_edit() {
    let mut model = Model::open(100, 20);
    let (mut grid, mut searcher, query) = (
        finished(&model),
        Searcher::default(),
        over_gates(at(0, 0), at(99, 0)),
    );
    searcher.start(&grid, &query);
    assert!(searcher.resume(&grid, 3).is_pending());
    let wall = (0..19).map(|y| Edit::Cost(at(10, y), WALL));
    wall.clone().for_each(|edit| model.apply(edit));
    grid.edit(wall).unwrap();
    let Poll::Ready(result) = searcher.resume(&grid, 1) else {
        panic!()
    };
    model.check(&query, &result);
    assert_eq!(result.unwrap().version(), grid.version());
}

#[test]
fn a_grid_can_be_set_to_it() {
    let model = Model::rough(100);
    let (mut game, query) = (Game::new(&model), over_gates(at(0, 0), at(99, 60)));
    let map = game.map;
    game.entity(map).insert(query.settings.clone().unwrap());
    let unit = game.ask(query.from, at(99, 60));
    game.settle();
    let path = game.get::<ActivePath>(unit).unwrap().path();
    model.check_rest(&query, path, 0);
    assert_eq!(path.guarantee(), Guarantee::Nothing);
}

//! Landmarks and regions looked at directly, where a search would seldom show them to be wrong.

use crate::support::{random::*, *};

/// Opens or shuts one of `tiles`, or links two of them, on both `model` and `grid`.
fn edit(rng: &mut Rng, tiles: &[TilePos], most_links: usize, model: &mut Model, grid: &mut Grid) {
    let (pos, other) = (pick(rng, tiles), pick(rng, tiles));
    let edit = match rng.choice(&model.links) {
        Some((&(from, to), _)) if one_in(rng, 30) => Edit::Unlink(from, to),
        // The end of a link is otherwise edited too seldom.
        Some((&(from, _), _)) if one_in(rng, 5) => Edit::Cost(from, pick(rng, &[WALL, PLAIN])),
        _ if model.links.len() < most_links && pos != other => Link::new(pos, other).into(),
        _ if model.is_open(pos) && !one_in(rng, 4) => Edit::Cost(pos, WALL),
        _ => Edit::Cost(pos, pick(rng, &[PLAIN, PLAIN, PLAIN, TileCost::new(9)])),
    };
    model.apply(edit);
    grid.edit([edit]).unwrap();
}

/// A small maze, in which one opened tile is often a great shortcut. Some have a cost of their own
/// on every tile, which landmarks measure in another way.
fn maze(seed: u64, rng: &mut Rng) -> (Model, Grid) {
    let costliest = pick(rng, &[1, 1, 9]);
    let tile = |_| {
        if rng.f32() < 0.3 {
            WALL
        } else {
            TileCost::new(rng.u8(1..=costliest))
        }
    };
    let model = Model::from_fn(TilemapSize::new(9, 9), topology(seed), tile);
    let mut grid = model.to_grid();
    grid.set_landmark_settings(LandmarkSettings {
        count: pick(rng, &[1, 2, 4]),
        min_tiles: 0,
        ..default()
    });
    grid.finish_landmarks();
    (model, grid)
}

fn guided(from: TilePos, to: TilePos) -> PathQuery {
    let settings = SearchSettings::default().with_heuristic(Heuristic::Landmarks);
    PathQuery::new(from, to).with_settings(settings)
}

#[test]
fn searching_from_the_better_end_saves_work() {
    let mut grid = Model::rough(96).with(Movement::FOUR_WAY).to_grid();
    let mut rng = Rng::with_seed(3);
    grid.set_landmark_settings(LandmarkSettings::default().with_count(4));
    grid.finish_landmarks();
    let trips = [(); 60].map(|()| (at(0, rng.u32(..96)), at(rng.u32(..96), 95)));
    let [either, forward] = [Heuristic::Auto, Heuristic::Landmarks].map(|heuristic| {
        let settings = SearchSettings::default().with_heuristic(heuristic);
        let (mut searcher, mut expanded, mut turned) = (Searcher::default(), 0, 0);
        for (from, to) in trips {
            let query = PathQuery::new(from, to).with_settings(settings.clone());
            searcher.answer(&grid, &query).unwrap();
            expanded += searcher.counters().expanded;
            turned += u32::from(searcher.runs_backward());
        }
        (expanded, turned)
    });
    assert!(either.1 > 0 && forward.1 == 0);
    assert!(either.0 < forward.0, "{either:?} {forward:?}");
}

#[test]
fn landmarks_never_overestimate_at_any_stage_of_their_upkeep() {
    let raised = std::cell::Cell::new(0);
    for_seeds(240, |seed, rng| {
        let ((mut model, mut grid), mut searcher) = (maze(seed, rng), Searcher::default());
        let tiles: Vec<_> = model.positions().collect();
        let (links, pace) = (pick(rng, &[0, 0, 2]), pick(rng, &[1, 10, 40, 150, 2000]));
        for _ in 0..60 {
            edit(rng, &tiles, links, &mut model, &mut grid);
            grid.maintain(rng.u64(..pace));
            let from = place(rng, &model);
            for (&to, cost) in tiles.iter().zip(model.costs_from(from)) {
                searcher.start(&grid, &guided(from, to));
                let estimate = searcher.estimate(&grid, from);
                // Only a query that is refused has no estimate.
                assert_eq!(estimate.is_some(), cost.is_some() && model.is_open(from));
                assert!(estimate <= cost, "{estimate:?} for {cost:?}");
                let straight = model.separation(from, to).1;
                raised.set(raised.get() + u32::from(estimate > Some(straight)));
            }
        }
    });
    assert!(raised.get() > 0, "no table was read");
}

#[test]
fn a_paused_search_does_not_read_tables_made_for_a_later_map() {
    for_seeds(240, |seed, rng| {
        let ((mut model, mut grid), mut searcher) = (maze(seed, rng), Searcher::default());
        let tiles: Vec<_> = model.positions().collect();
        let (query, then) = (
            guided(place(rng, &model), place(rng, &model)),
            model.clone(),
        );
        searcher.start(&grid, &query);
        (0..30).for_each(|_| edit(rng, &tiles, 0, &mut model, &mut grid));
        grid.finish_landmarks();
        let std::task::Poll::Ready(result) = searcher.resume(&grid, u64::MAX) else {
            panic!("an unlimited search paused");
        };
        then.check(&query, &result);
    });
}

#[test]
fn regions_are_right_where_their_chunks_meet_and_inside_them() {
    let rules = [Diagonals::BothSidesOpen, Diagonals::Always].map(Movement::new);
    let types = map_types();
    for_seeds(72, |seed, rng| {
        let topology = Topology::new(types[seed as usize % 9], rules[seed as usize / 9 % 2]);
        let size = TilemapSize::new(36, 36);
        let mut model = Model::from_fn(size, topology, |_| WALL);
        let mut grid = model.to_grid();
        // Chunks are 32 tiles a side.
        let is_near_corner = |pos: &TilePos| pos.x.min(pos.y) >= 28;
        let tiles: Vec<_> = model.positions().filter(is_near_corner).collect();
        let links = pick(rng, &[0, 2]);
        for _ in 0..400 {
            edit(rng, &tiles, links, &mut model, &mut grid);
            let from = pick(rng, &tiles);
            if model.is_open(from) {
                let costs = model.costs_from(from);
                for &to in &tiles {
                    let is_reachable = costs[to.to_index(&size)].is_some();
                    assert_eq!(grid.is_reachable(from, to), is_reachable, "{from:?} {to:?}");
                }
            }
        }
    });
}

#[test]
fn two_tiles_astride_a_chunks_edge_stay_joined_when_others_open_far_away() {
    for map_type in map_types() {
        let topology = Topology::new(map_type, Movement::new(Diagonals::Always));
        let walls = Model::from_fn(TilemapSize::new(40, 40), topology, |_| WALL);
        for from in (29..35).flat_map(|along| [at(20, along), at(along, 20)]) {
            for (to, _) in walls.moves(from, |_| true) {
                let (mut grid, far) = (walls.to_grid(), at(5, 5));
                for pos in [to, from, far] {
                    grid.set(pos, PLAIN).unwrap();
                }
                assert!(grid.is_reachable(from, to) && !grid.is_reachable(from, far));
            }
        }
    }
}

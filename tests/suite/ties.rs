//! Searches, ranges and fields choose the same of equally cheap paths.

use crate::{
    random_grids::{Pair, SMALL},
    support::{random::*, *},
};

fn walk_field(grid: &Grid, from: TilePos, to: TilePos) -> Vec<TilePos> {
    let mut field = FlowField::towards([to]);
    field.update(grid);
    let walked: Vec<_> = std::iter::successors(Some(from), |&pos| field.next(grid, pos)).collect();
    assert_eq!(field.path_from(grid, from).unwrap().tiles(), walked);
    walked
}

/// Asserts that a search, a range and a field agree on the trip, and returns its tiles.
#[track_caller]
fn agreed_path(grid: &Grid, from: TilePos, to: TilePos) -> Option<Vec<TilePos>> {
    let mut searcher = Searcher::default();
    let path = searcher.find(grid, from, to).ok()?;
    let range = searcher.range(grid, from, path.cost()).unwrap();
    assert_eq!(range.path_to(to).unwrap(), path);
    assert_eq!(walk_field(grid, from, to), path.tiles());
    Some(path.tiles().into())
}

#[test]
fn fields_and_ranges_keep_to_the_row_where_diagonals_cost_one() {
    let movement = Movement::EIGHT_WAY.with_diagonal_cost(DiagonalCost::ONE);
    let model = Model::open(15, 11).with(movement);
    let row = Vec::from_iter((2..=12).map(|x| at(x, 5)));
    assert_eq!(
        agreed_path(&model.to_grid(), row[0], row[10]),
        Some(row.clone())
    );

    let mut game = Game::new(&model);
    let field = game.spawn(NavField::towards(game.map, [row[10]]));
    let unit = game.spawn(FollowField::new(field, row[0]));
    game.run_until(40, |game| {
        assert_eq!(game.position(unit).y, 5.0);
        game.status(unit) == PathStatus::Arrived
    });
}

#[test]
fn on_small_maps_searches_ranges_and_fields_take_the_very_same_path() {
    for_seeds_and_worlds(220, |seed, rng| {
        let mut pair = Pair::new(seed, rng, &[3, 9, 14, 34, 64]);
        for _ in 0..12 {
            agreed_path(&pair.grid, place(rng, &pair.model), place(rng, &pair.model));
            pair.edit(rng);
        }
    });
}

#[test]
fn on_large_maps_they_agree_on_short_trips_and_across_open_ground() {
    for_seeds(60, |seed, rng| {
        let open = Model::open(140, 140).with(topology(seed));
        let mut grid = open.to_grid();
        for _ in 0..2 {
            // The edges of hex and staggered maps slant across the lattice, and so are obstacles.
            let mut inland = || at(rng.u32(48..92), rng.u32(48..92));
            (0..4).for_each(|_| _ = agreed_path(&grid, inland(), inland()));
            grid.finish_landmarks();
        }
        let pillars = (0..870).map(|_| (tile(rng, &open), WALL));
        grid.edit(pillars).unwrap();
        for _ in 0..6 {
            let corner = UVec2::new(rng.u32(..90), rng.u32(..80));
            let [from, to] = [(); 2].map(|()| (corner + uvec2(rng.u32(..6), rng.u32(..6))).into());
            agreed_path(&grid, from, to);
        }
    });
}

#[test]
fn a_preview_of_a_wall_is_the_way_that_a_repaired_field_then_leads() {
    for_seeds(220, |seed, rng| {
        let sides = if seed % 8 == 0 { &[80] } else { SMALL };
        let Pair {
            model, mut grid, ..
        } = Pair::new(seed, rng, sides);
        let (gate, keep) = (place(rng, &model), place(rng, &model));
        let mut field = FlowField::towards([keep]);
        for _ in 0..8 {
            field.update(&grid);
            let route = field.path_from(&grid, gate);
            let tower = route.map_or(keep, |path| pick(rng, path.tiles()));
            let query = PathQuery::new(gate, keep).supposing([(tower, WALL)]);
            if let Ok(preview) = Searcher::default().answer(&grid, &query) {
                grid.set(tower, WALL).unwrap();
                field.update(&grid);
                let walked = std::iter::successors(Some(gate), |&pos| field.next(&grid, pos));
                assert_eq!(Vec::from_iter(walked), preview.tiles());
            }
        }
    });
}

#[test]
fn units_that_share_a_search_get_the_paths_of_their_own_searches() {
    let (model, goal) = (Model::rough(48), at(47, 20));
    let mut game = Game::new(&model);
    let starts: Vec<_> = (0..48).flat_map(|i| [at(0, i), at(i, 47)]).collect();
    let units: Vec<_> = starts.iter().map(|&from| game.ask(from, goal)).collect();
    game.settle();
    assert_eq!(game.stats().crowd_searches, 1);
    for (from, unit) in starts.into_iter().zip(units) {
        let alone = game.find(from, goal).unwrap();
        assert_eq!(game.get::<ActivePath>(unit).unwrap().path(), &alone);
    }
}

#[test]
fn a_short_clear_trip_on_a_large_map_takes_no_search_and_the_same_way() {
    for topology in topologies() {
        let (grid, mut rng) = (
            Model::open(80, 80).with(topology).to_grid(),
            Rng::with_seed(1),
        );
        let mut searcher = Searcher::default();
        for _ in 0..20 {
            let query = PathQuery::new(at(40, 40), at(rng.u32(37..44), rng.u32(37..44)));
            let path = searcher.answer(&grid, &query);
            assert_eq!(searcher.counters().expanded, 0);
            let searched =
                query.with_settings(SearchSettings::default().with_pruning(Pruning::Off));
            assert_eq!(path, searcher.answer(&grid, &searched), "{topology:?}");
        }
    }
}

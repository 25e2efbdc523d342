//! What the cache serves, counts and holds.

use crate::support::*;

fn counts(game: &Game) -> (u64, u64, u64) {
    let cache = game.stats().cache;
    (cache.hits, cache.misses, cache.invalidations)
}

#[test]
fn a_path_that_can_still_be_walked_is_not_served_once_a_shortcut_opens() {
    let mut game = Game::drawn("S#G/.#./...");
    for _ in 0..2 {
        assert_eq!(cost_of(game.find(at(0, 0), at(2, 0))), Ok(6.0));
    }
    assert_eq!(counts(&game), (1, 1, 0));
    game.set(at(1, 0), PLAIN);
    game.tick();
    assert_eq!(cost_of(game.find(at(0, 0), at(2, 0))), Ok(2.0));
    assert_eq!(counts(&game), (1, 2, 1));
}

#[test]
fn distant_edits_leave_an_entry_shared_and_restamped() {
    let mut game = Game::new(&Model::open(30, 30));
    let first = game.find(at(0, 0), at(5, 2)).unwrap();
    for cost in [WALL, PLAIN, TileCost::new(4)] {
        game.set(at(25, 25), cost);
        game.tick();
        let again = game.find(at(0, 0), at(5, 2)).unwrap();
        assert!(std::ptr::eq(first.tiles(), again.tiles()));
        assert_eq!(again.version(), game.grid().version());
    }
    assert_eq!(counts(&game), (3, 1, 0));
}

#[test]
fn requests_hit_the_cache_for_failures_too() {
    let mut game = Game::drawn("S#G");
    for _ in 0..2 {
        game.ask(at(0, 0), at(2, 0));
        assert_eq!(game.answers(), [Err(PathError::Unreachable)]);
    }
    assert_eq!((counts(&game), game.stats().searches), ((1, 1, 0), 1));
}

#[test]
fn the_cache_keeps_within_its_memory_and_can_be_turned_off() {
    for max_bytes in [5000, CacheSettings::OFF.max_bytes] {
        let grid = Model::open(20, 20).to_grid();
        let mut cache = PathCache::new(CacheSettings { max_bytes });
        for goal in grid.positions().flat_map(|pos| [pos, pos]) {
            let query = PathQuery::new(at(0, 0), goal);
            let path = cache.answer(&grid, &mut default(), &query).unwrap();
            assert_eq!(path.end(), goal);
            assert!(cache.stats().bytes as u64 <= max_bytes);
        }
        assert_eq!(cache.stats().hits, if max_bytes == 0 { 0 } else { 400 });
    }
}

#[test]
fn entries_never_cross_settings_or_grids() {
    let (mut cache, mut grid) = (PathCache::default(), Model::drawn("S9G/...").to_grid());
    let mut cost = |grid: &Grid, algorithm| {
        let settings = SearchSettings::default().with_algorithm(algorithm);
        let query = PathQuery::new(at(0, 0), at(2, 0)).with_settings(settings);
        cost_of(cache.answer(grid, &mut default(), &query))
    };
    let mut copy = grid.clone();
    grid.set(at(1, 0), TileCost::new(8)).unwrap();
    copy.set(at(1, 0), PLAIN).unwrap();
    assert_eq!(cost(&grid, Algorithm::BreadthFirst), Ok(9.0));
    assert_eq!(cost(&grid, Algorithm::AStar), Ok(4.0));
    assert_eq!(cost(&copy, Algorithm::AStar), Ok(2.0));
}

#[test]
fn supposing_touches_no_version_cache_or_unit() {
    let mut game = Game::drawn("S.G/.#./...");
    let unit = game.ask(at(0, 0), at(2, 0));
    game.tick();
    let (before, map) = ((game.grid().version(), game.stats()), game.map);
    let suppose = move |mut finder: Pathfinder| {
        let walls = [at(1, 0), at(1, 2)];
        let query = PathQuery::new(at(0, 0), at(2, 0)).supposing([(walls[0], WALL)]);
        assert_eq!(cost_of(finder.answer(map, &query)), Ok(6.0));
        let sealed = finder.answer(map, &query.supposing([(walls[1], WALL)]));
        assert_eq!(sealed, Err(PathError::Unreachable));
        let grid = finder.grid(map).unwrap();
        assert!(!grid.would_seal(&walls[..1], &[at(0, 0)], at(2, 0)));
        assert!(grid.would_seal(&walls, &[at(0, 0)], at(2, 0)));
    };
    let system = game.register_system(suppose);
    game.world_mut().run_system(system).unwrap();
    assert_eq!(game.tick(), []);
    assert_eq!((game.grid().version(), game.stats()), before);
    assert_eq!(game.cost_left(unit), Some(2.0));
}

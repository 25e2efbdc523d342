//! Random grids under random edits, against the oracle.

use std::task::Poll;

use crate::support::{random::*, *};

/// Thin maps, and sizes on both sides of the regions' 32-tile chunks and the 64-tile jump words.
const SIDES: &[u32] = &[1, 2, 5, 9, 14, 20, 31, 32, 33, 40, 66];
pub const SMALL: &[u32] = &[1, 3, 6, 9, 14, 34];
const PRUNINGS: [Pruning; 4] = [
    Pruning::Auto,
    Pruning::JumpPoints,
    Pruning::Neighbours,
    Pruning::Off,
];

/// A grid and its model, edited alike.
pub struct Pair {
    pub ground: Ground,
    pub model: Model,
    pub grid: Grid,
}

impl Pair {
    pub fn new(seed: u64, rng: &mut Rng, sides: &[u32]) -> Self {
        let ground = Ground::for_seed(seed, rng);
        let model = ground.model(rng, sides, topology(seed));
        let mut grid = model.to_grid();
        grid.set_landmark_settings(landmarks(rng));
        if !one_in(rng, 3) {
            grid.finish_landmarks();
        }
        Self {
            ground,
            model,
            grid,
        }
    }

    /// Edits both, and leaves the landmarks finished, half built or awaiting repair.
    pub fn edit(&mut self, rng: &mut Rng) -> Vec<TilePos> {
        let edits = self.ground.edits(rng, &self.model);
        edits.iter().for_each(|&edit| self.model.apply(edit));
        let changes = self.grid.edit(edits).unwrap();
        let nodes = pick(rng, &[0, 0, 1, 30, 300, 3000, 30_000]);
        assert!(self.grid.maintain(nodes) <= nodes);
        changes.iter().map(|change| change.pos).collect()
    }

    /// Checks an answer, and that a search gives up exactly when it needs more nodes than it may have.
    #[track_caller]
    fn check(&self, searcher: &mut Searcher, query: &PathQuery) {
        let result = searcher.answer(&self.grid, query);
        self.model.check(query, &result);
        let own_limit = match query.settings.as_ref().map(|settings| settings.algorithm) {
            Some(Algorithm::IdaStar { node_limit }) => node_limit,
            _ => u64::MAX,
        };
        let (limit, expanded) = (
            query.max_nodes.unwrap_or(u64::MAX).min(own_limit),
            searcher.counters().expanded,
        );
        assert!(expanded <= limit);
        if result == Err(PathError::NodeLimit) {
            assert_eq!(expanded, limit);
            let unlimited = PathQuery {
                max_nodes: None,
                ..query.clone()
            };
            let _ = searcher.answer(&self.grid, &unlimited);
            assert!(
                own_limit < u64::MAX || searcher.counters().expanded > limit,
                "{query:?}"
            );
        }
    }

    fn query(&self, rng: &mut Rng) -> PathQuery {
        let settings = SearchSettings::default().with_pruning(pick(rng, &PRUNINGS));
        let query = PathQuery::new(place(rng, &self.model), goal(rng, &self.model));
        match rng.u32(..10) {
            0 => query.with_max_cost(rng.u32(..60)),
            1 => query.with_max_nodes(rng.u64(..60)),
            2 | 3 => PathQuery::new(tile(rng, &self.model), query.goal).stepping_out(),
            _ => query,
        }
        .with_settings(settings)
    }
}

#[test]
fn steps_match_the_tilemaps_own_neighbours_through_edits() {
    for_seeds_and_worlds(220, |seed, rng| {
        let mut pair = Pair::new(seed, rng, SMALL);
        for _ in 0..8 {
            pair.edit(rng);
            pair.model.check_grid(&pair.grid);
            let (a, b) = (tile(rng, &pair.model), tile(rng, &pair.model));
            let is_spanned = [a, b]
                .iter()
                .all(|pos| pair.model.area.contains(pos.signed()));
            assert_eq!(
                pair.grid.distance(a, b),
                is_spanned.then(|| pair.model.separation(a, b).0)
            );
        }
    });
}

#[test]
fn every_answer_is_the_cheapest_through_edits() {
    for_seeds_and_worlds(330, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, SIDES), Searcher::default());
        for _ in 0..30 {
            pair.check(&mut searcher, &pair.query(rng));
            pair.edit(rng);
        }
    });
}

/// Jumps across patches of cost, and searches that run backward, need room and long trips.
#[test]
fn long_trips_over_patches_of_cost_are_the_cheapest_from_either_end() {
    let [all_trips, all_backward] = [0, 0].map(std::cell::Cell::new);
    for_seeds(90, |seed, rng| {
        // Smaller maps are always searched forward.
        let (mut pair, mut searcher) = (Pair::new(seed, rng, &[65, 68]), Searcher::default());
        // A third keep their own ground, as landmarks measure noisy maps in another way.
        for _ in 0..if seed % 3 == 0 { 0 } else { 70 } {
            let cost = TileCost::new(pick(rng, &[1, 2, 3, 5, 12, 29]));
            let (centre, radius) = (UVec2::from(tile(rng, &pair.model)), rng.u32(1..9));
            let is_inside = |pos: &TilePos| {
                centre.manhattan_distance(pos.into()) <= radius + radius / 2
                    && centre.chebyshev_distance(pos.into()) <= radius
            };
            let patch: Vec<_> = pair
                .model
                .positions()
                .filter(is_inside)
                .map(|pos| Edit::Cost(pos, cost))
                .collect();
            patch.iter().for_each(|&edit| pair.model.apply(edit));
            pair.grid.edit(patch).unwrap();
        }
        pair.grid.set_landmark_settings(LandmarkSettings {
            min_tiles: 0,
            ..default()
        });
        pair.grid.finish_landmarks();
        let mut backward = 0;
        for _ in 0..6 {
            let [near, far] = [0, 31].map(|x| at(x + rng.u32(..5), rng.u32(..36)));
            for (from, to) in [(near, far), (far, near)] {
                let settings = SearchSettings::default().with_pruning(pick(rng, &PRUNINGS[..2]));
                let query = PathQuery::new(from, to).with_settings(settings);
                pair.model
                    .check(&query, &searcher.answer(&pair.grid, &query));
                backward += u32::from(searcher.runs_backward());
            }
            pair.edit(rng);
        }
        assert!(
            backward <= 6,
            "of a trip and its reverse, at most one turns round"
        );
        all_trips.set(all_trips.get() + 12);
        all_backward.set(all_backward.get() + backward);
    });
    assert!(
        all_backward.get() * 10 > all_trips.get(),
        "{all_backward:?} of {all_trips:?}"
    );
}

/// Past the sizes at which searches change their ways: 256² tiles, a batch of edits too long to
/// log, costs beyond the ring of buckets, and lines longer than smoothing joins.
#[test]
fn answers_on_large_maps_are_the_cheapest() {
    for_seeds(8, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, &[258, 290]), Searcher::default());
        let (from, mut cache) = (place(rng, &pair.model), PathCache::default());
        let far = PathQuery::new(from, place(rng, &pair.model)).smoothed();
        for _ in 0..2 {
            let near = UVec2::from(from).saturating_sub(uvec2(rng.u32(..20), rng.u32(..20)));
            pair.check(&mut searcher, &PathQuery::new(from, TilePos::from(near)));
            pair.check(&mut searcher, &pair.query(rng));
            pair.model
                .check(&far, &cache.answer(&pair.grid, &mut searcher, &far));
            let edits = [(); 3000]
                .map(|()| Edit::Cost(tile(rng, &pair.model), TileCost::new(rng.u8(1..=3))));
            edits.iter().for_each(|&edit| pair.model.apply(edit));
            pair.grid.edit(edits).unwrap();
        }
    });
}

#[test]
fn cached_answers_are_the_cheapest_on_the_current_version() {
    for_seeds_and_worlds(220, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, SMALL), Searcher::default());
        let queries = [(); 6].map(|()| pair.query(rng));
        let mut cache = PathCache::default();
        for _ in 0..25 {
            for query in queries.iter().filter(|_| !one_in(rng, 3)) {
                let result = cache.answer(&pair.grid, &mut searcher, query);
                pair.model.check(query, &result);
                assert!(result.iter().all(|p| p.version() == pair.grid.version()));
            }
            pair.edit(rng);
        }
    });
}

#[test]
fn a_paused_search_answers_for_the_version_that_it_began_on() {
    for_seeds_and_worlds(220, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, SIDES), Searcher::default());
        for _ in 0..6 {
            let (query, then, version) = (pair.query(rng), pair.model.clone(), pair.grid.version());
            searcher.start(&pair.grid, &query);
            let mut nodes = 1;
            let result = loop {
                pair.edit(rng);
                nodes *= 2;
                if let Poll::Ready(result) = searcher.resume(&pair.grid, rng.u64(..nodes)) {
                    break result;
                }
            };
            then.check(&query, &result);
            assert!(result.iter().all(|path| path.version() == version));
        }
    });
}

#[test]
fn reach_and_sealing_agree_with_a_flood() {
    for_seeds_and_worlds(220, |seed, rng| {
        let mut pair = Pair::new(seed, rng, SIDES);
        for _ in 0..12 {
            pair.edit(rng);
            let Pair { model, grid, .. } = &pair;
            let (from, goal) = (place(rng, model), place(rng, model));
            for (to, cost) in model.positions().zip(model.costs_from(from)) {
                let is_reachable = model.is_open(from) && cost.is_some();
                assert_eq!(grid.is_reachable(from, to), is_reachable, "{from:?} {to:?}");
            }
            let (column, mut supposed) = (tile(rng, model).x, model.clone());
            let mut walls: Vec<_> = model.positions().filter(|pos| pos.x == column).collect();
            walls.retain(|_| !one_in(rng, 12));
            walls.extend([tile(rng, model), tile(rng, model)]);
            let built = walls.iter().filter(|pos| !model.void.contains(pos));
            built.for_each(|&pos| supposed.apply(Edit::Cost(pos, WALL)));
            let is_sealed = !supposed.is_reachable(from, goal);
            assert_eq!(grid.would_seal(&walls, &[from], goal), is_sealed);
            let query = PathQuery::new(from, crate::support::random::goal(&mut rng.clone(), model));
            if !matches!(query.goal, Goal::Near(_) | Goal::AnyOf(_)) {
                assert_eq!(
                    grid.would_seal(&walls, &[from], query.goal.clone()),
                    supposed.best(&query).is_err(),
                    "{query:?}"
                );
            }
        }
    });
}

#[test]
fn supposed_tiles_and_step_hooks_answer_as_if_they_were_real() {
    fn cliffs(from: TilePos, to: TilePos, cost: TileCost) -> TileCost {
        match (from.signed().dot(ivec2(7, 3)) + to.signed().dot(ivec2(5, 11))).rem_euclid(9) {
            0 => WALL,
            1 | 2 => TileCost::new(2),
            _ => cost,
        }
    }
    for_seeds_and_worlds(220, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, SMALL), Searcher::default());
        for _ in 0..20 {
            pair.edit(rng);
            let (mut query, mut model) = (pair.query(rng), pair.model.clone());
            for edit in pair.ground.edits(rng, &pair.model) {
                if let Edit::Cost(pos, cost) = edit {
                    if !model.void.contains(&pos) {
                        model.apply(edit);
                    }
                    query = query.supposing([(pos, cost)]);
                }
            }
            if one_in(rng, 3) {
                query = query.with_step_cost(cliffs);
                model.hook = Some(cliffs);
            }
            if pair.ground.setting != Setting::Plain && rng.bool() {
                model.passed = (0..model.costs.len() / 3)
                    .map(|_| tile(rng, &model))
                    .collect();
                query.rules = query.rules.passing(model.passed.clone());
            }
            model.check(&query, &searcher.answer(&pair.grid, &query));
        }
    });
}

#[test]
fn a_profiles_grid_is_right_when_derived_and_when_updated() {
    let terrain = |pos: TilePos| Terrain(pos.signed().dot(ivec2(31, 17)).rem_euclid(23) as u8);
    for_seeds_and_worlds(220, |seed, rng| {
        let (mut pair, size) = (Pair::new(seed, rng, SMALL), rng.u8(1..=3));
        let profile = Profile::default()
            .price(Terrain(1), TileCost::new(7))
            .cross(Terrain(2), TileCost::new(2))
            .forbid(Terrain(3))
            .with_size(UnitSize::new(size).unwrap());
        let mut derived = profile.derive(&pair.grid, terrain);
        for _ in 0..8 {
            let seen = pair.model.seen_by(size, |pos| match terrain(pos).0 {
                1 if pair.model.is_open(pos) => TileCost::new(7),
                2 => TileCost::new(2),
                3 => WALL,
                _ => pair.model.cost(pos),
            });
            seen.check_grid(&derived);
            let query = pair.query(rng);
            derived.maintain(rng.u64(..5000));
            seen.check(&query, &Searcher::default().answer(&derived, &query));
            let changed = pair.edit(rng);
            (profile.update(&mut derived, &pair.grid, terrain, changed)).unwrap();
        }
    });
}

#[test]
fn every_algorithm_heuristic_and_weight_keeps_the_guarantee_that_it_claims() {
    let algorithms = [
        Algorithm::AStar,
        Algorithm::Dijkstra,
        Algorithm::Greedy,
        Algorithm::BreadthFirst,
        Algorithm::DEPTH_FIRST,
        Algorithm::DepthFirst {
            depth_limit: Some(6),
        },
        Algorithm::IdaStar { node_limit: 300 },
    ];
    for_seeds_and_worlds(110, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, &SMALL[..5]), Searcher::default());
        for (algorithm, heuristic) in algorithms
            .into_iter()
            .flat_map(|algorithm| Heuristic::BUILT_IN.map(|heuristic| (algorithm, heuristic)))
        {
            pair.edit(rng);
            for weight in [0.0, 0.5, 1.0, 1.3, 4.0] {
                let query = pair.query(rng).with_settings(SearchSettings {
                    algorithm,
                    heuristic: heuristic.clone(),
                    weight: Weight::new(weight).unwrap(),
                    pruning: pick(rng, &PRUNINGS),
                });
                pair.check(&mut searcher, &query);
            }
        }
    });
}

#[test]
fn the_hierarchy_misses_no_path_through_edits() {
    let settings = SearchSettings::default().with_algorithm(Algorithm::Hierarchical);
    let over_gates = std::sync::atomic::AtomicU32::new(0);
    for_seeds_and_worlds(330, |seed, rng| {
        let mut pair = Pair::new(seed, rng, &[1, 16, 17, 18, 33, 49, 50, 66]);
        if rng.bool() {
            pair.grid.finish_hierarchy();
        }
        let mut searcher = Searcher::default();
        for _ in 0..6 {
            for _ in 0..4 {
                let query = pair.query(rng).with_settings(settings.clone());
                let query = PathQuery {
                    max_nodes: None,
                    ..if rng.bool() {
                        query
                    } else {
                        PathQuery {
                            goal: place(rng, &pair.model).into(),
                            ..query
                        }
                    }
                };
                let result = searcher.answer(&pair.grid, &query);
                pair.model.check(&query, &result);
                let used_gates = result.is_ok_and(|path| path.guarantee() == Guarantee::Nothing);
                over_gates.fetch_add(used_gates.into(), std::sync::atomic::Ordering::Relaxed);
            }
            pair.edit(rng);
        }
    });
    assert!(over_gates.into_inner() > 0);
}

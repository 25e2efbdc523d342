//! Sharing out the tick's work: among requests, crowds and landmarks.

use crate::support::{random::*, *};

fn without_landmarks(model: &Model) -> Game {
    let mut game = Game::new(model);
    game.change(game.map, |nav: &mut NavGrid| {
        nav.landmarks = LandmarkSettings::OFF;
    });
    game
}

fn has_path(unit: Entity) -> impl Fn(&Game) -> bool {
    move |game| game.status(unit) == PathStatus::Walking
}

#[test]
fn equal_requests_are_searched_once_even_with_no_cache() {
    let mut game = Game::new(&Model::rough(40));
    game.change(game.map, |nav: &mut NavGrid| nav.cache = CacheSettings::OFF);
    (0..200).for_each(|_| _ = game.ask(at(0, 0), at(39, 39)));
    assert_eq!(game.tick().len(), 200);
    assert_eq!(game.stats().searches, 1);
}

#[test]
fn a_crowd_with_one_goal_shares_one_search() {
    let (model, goal) = (Model::rough(48), at(47, 20));
    let mut game = Game::new(&model);
    let starts: Vec<_> = (0..48).flat_map(|i| [at(0, i), at(i, 47)]).collect();
    let units: Vec<_> = starts.iter().map(|&from| game.ask(from, goal)).collect();
    game.settle();
    let stats = game.stats();
    assert_eq!((stats.searches, stats.crowd_searches), (1, 1));
    for (from, unit) in starts.into_iter().zip(units) {
        let path = game.get::<ActivePath>(unit).unwrap().path();
        model.check_rest(&PathQuery::new(from, goal), path, 0);
    }
}

#[test]
fn higher_priorities_go_first_and_the_lowest_never_starves() {
    let mut game = Game::new(&Model::open(30, 30)).with_budget(100);
    let mut trips = Model::open(30, 30).positions().skip(1);
    let mut ask = |game: &mut Game, priority| {
        let request = PathRequest::new(game.map, at(0, 0), trips.next().unwrap());
        game.spawn(request.with_priority(priority))
    };
    let units = [Priority::Low, Priority::Normal, Priority::High].map(|p| ask(&mut game, p));
    let mut order = Vec::new();
    for _ in 0..50 {
        (0..10).for_each(|_| _ = ask(&mut game, Priority::High));
        order.extend(game.tick().into_iter().map(|news| news.0));
    }
    assert!(game.stats().waiting > 100, "the budget must be short");
    order.retain(|unit| units.contains(unit));
    assert_eq!(order, [units[2], units[1], units[0]]);
}

#[test]
fn no_tick_does_more_work_than_its_budget() {
    for budget in [7, 300, 5000] {
        let (model, mut rng) = (Model::rough(70), Rng::with_seed(1));
        let mut game = Game::new(&model).with_budget(budget);
        let (start, budget) = (game.stats(), u64::from(budget));
        let (meter, mut generated) = (Meter::default(), 0);
        let tables_at_first = game.grid().landmark_status().ready as u64;
        for tick in 1..=200 {
            let before = game.stats();
            game.ask(place(&mut rng, &model), place(&mut rng, &model));
            let metered = PathQuery::new(place(&mut rng, &model), place(&mut rng, &model));
            game.spawn(PathRequest::from_query(
                game.map,
                metered.with_settings(meter.settings()),
            ));
            game.set(tile(&mut rng, &model), pick(&mut rng, &[WALL, PLAIN]));
            game.tick();
            let after = game.stats();
            let upkeep = after.upkeep_work - before.upkeep_work;
            assert!(after.search_work - before.search_work + upkeep <= budget);
            // A long search's nodes are counted as it ends, so these are bounded in all.
            assert!(after.expanded + after.upkeep_work - start.upkeep_work <= tick * budget);
            // The same, by what was really done. A table takes a node for each open tile.
            let this_tick = meter.take();
            assert!(this_tick <= 3 * budget + 16, "{this_tick} at {budget}");
            generated += this_tick;
            let tables =
                (game.grid().landmark_status().ready as u64).saturating_sub(tables_at_first + 1);
            assert!(tables * 4000 <= tick * budget);
        }
        assert!(generated > 20 * budget, "{generated}");
        assert!(game.stats().answered > 0);
    }
}

#[test]
fn a_long_search_really_pauses_and_holds_up_no_short_one() {
    use std::sync::{Arc, atomic::AtomicU64, atomic::Ordering::Relaxed};

    let mut game = without_landmarks(&Model::rough(64)).with_budget(90);
    let steps = Arc::new(AtomicU64::new(0));
    let counted = steps.clone();
    let query = PathQuery::new(at(0, 0), at(63, 63)).with_step_cost(move |_, _, cost| {
        counted.fetch_add(1, Relaxed);
        cost
    });
    let long = game.spawn(PathRequest::from_query(game.map, query));
    game.tick();
    steps.store(0, Relaxed);
    for y in 0..10 {
        let short = game.ask(at(0, y), at(0, y + 2));
        game.run_until(1, has_path(short));
        assert!((1..=8 * 90).contains(&steps.swap(0, Relaxed)));
    }
    game.run_until(500, has_path(long));
}

#[test]
fn an_edit_on_every_tick_starves_no_request() {
    for budget in [5, 40, 400] {
        let (model, mut rng) = (Model::rough(40), Rng::with_seed(2));
        let mut game = Game::new(&model).with_budget(budget);
        let units = [0, 13, 39].map(|y| game.send(at(0, y), at(39, 39 - y), 10.0));
        let has_arrived = |game: &Game, unit| game.status(unit) == PathStatus::Arrived;
        for tick in 0.. {
            if units.iter().all(|&unit| has_arrived(&game, unit)) {
                break;
            }
            assert!(tick < 200 + 40_000 / budget, "at a budget of {budget}");
            let cost = pick(
                &mut rng,
                &[WALL, PLAIN, PLAIN, TileCost::new(3), TileCost::new(4)],
            );
            game.set(at(rng.u32(1..39), rng.u32(1..39)), cost);
            game.tick();
        }
    }
}

#[test]
fn a_sole_door_that_shuts_whenever_a_search_ends_starves_no_unit() {
    let mut game = without_landmarks(&Model::rough(40)).with_budget(200);
    let door = at(20, 0);
    (0..40).for_each(|y| game.set(at(door.x, y), WALL));
    game.change(game.map, |nav: &mut NavGrid| nav.cache = CacheSettings::OFF);
    let unit = game.send(at(0, 0), at(39, 39), 40.0);
    let has_set_out = (0..2000).any(|_| {
        // It is open only on the tick that wakes the unit, which begins a search of several ticks.
        let has_failed = matches!(game.status(unit), PathStatus::Failed(_));
        let is_open = has_failed && game.stats().waiting == 0;
        game.set(door, if is_open { PLAIN } else { WALL });
        game.tick();
        game.get::<PathRequest>(unit).unwrap().from != at(0, 0)
    });
    assert!(has_set_out);
}

#[test]
fn asking_again_on_every_tick_starves_no_request() {
    let mut game = without_landmarks(&Model::rough(40)).with_budget(100);
    let unit = game.ask(at(0, 0), at(39, 39));
    let request = game.get::<PathRequest>(unit).unwrap().clone();
    let is_answered = (0..100).any(|_| {
        game.entity(unit).insert(request.clone());
        !game.tick().is_empty()
    });
    assert!(is_answered);
}

fn has_sound_landmarks(game: &Game) -> bool {
    let status = game.grid().landmark_status();
    (status.ready, status.weakened) == (status.planned, 0)
}

fn expansions(game: &Game, from: TilePos, to: TilePos) -> u64 {
    let mut searcher = Searcher::default();
    searcher.find(game.grid(), from, to).unwrap();
    searcher.counters().expanded
}

#[test]
fn landmarks_build_themselves_from_spare_budget_and_save_work() {
    let mut game = Game::new(&Model::rough(96));
    assert!(!has_sound_landmarks(&game));
    game.run_until(100, has_sound_landmarks);
    let plain = without_landmarks(&Model::rough(96));
    let [guided, unguided] = [&game, &plain].map(|game| expansions(game, at(0, 9), at(95, 70)));
    assert!(guided * 2 < unguided + unguided / 2, "{guided} {unguided}");
    let work = game.stats().upkeep_work;
    game.tick();
    assert_eq!(game.stats().upkeep_work, work);
}

#[test]
fn landmarks_are_refreshed_after_walls_and_repaired_after_cheaper_tiles() {
    let mut game = Game::new(&Model::rough(64));
    game.change(game.map, GridState::finish_landmarks);
    assert!(has_sound_landmarks(&game));
    for cost in [WALL, PLAIN] {
        (0..60).for_each(|y| game.set(at(32, y), cost));
        game.tick();
        assert!(game.grid().landmark_status().weakened > 0);
        let weak = expansions(&game, at(0, 30), at(63, 30));
        game.run_until(2000, has_sound_landmarks);
        assert!(expansions(&game, at(0, 30), at(63, 30)) < weak);
    }
}

#[test]
fn landmarks_keep_within_their_memory_and_small_maps_have_none() {
    assert_eq!(Model::rough(20).to_grid().landmark_status().planned, 0);
    let (mut grid, max_bytes) = (Model::rough(200).to_grid(), 500_000);
    let allocated = allocation_counter::measure(|| {
        grid.set_landmark_settings(LandmarkSettings {
            max_bytes,
            ..default()
        });
        grid.finish_landmarks();
    });
    assert!(grid.landmark_status().ready > 0);
    assert!(allocated.bytes_current <= max_bytes as i64, "{allocated:?}");
}

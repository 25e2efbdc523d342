//! Who is served first when there is too much to do, and what an event may cost.

use crate::support::*;

fn without_landmarks(model: &Model, budget: u32) -> Game {
    let mut game = Game::new(model).with_budget(budget);
    game.change(game.map, |nav: &mut NavGrid| {
        (nav.landmarks, nav.cache) = (LandmarkSettings::OFF, CacheSettings::OFF)
    });
    game
}

#[test]
fn a_gate_that_is_open_for_a_while_lets_everyone_through_in_turn() {
    let mut game = without_landmarks(&Model::rough(50), 4000);
    (0..50).for_each(|y| game.set(at(25, y), WALL));
    let mut unserved: Vec<_> = (0..100)
        .map(|n| {
            game.ask(
                at(0, n % 50),
                at(49 - n / 50, 49 * (n / 50) + (1 - n / 50) * (n % 50)),
            )
        })
        .collect();
    for round in 0..8 {
        for cost in [PLAIN, WALL] {
            game.set(at(25, 0), cost);
            for news in game.run(8) {
                unserved
                    .retain(|&unit| !matches!(news, (served, News::Found(_)) if served == unit));
            }
        }
        assert!(round > 0 || unserved.len() > 20, "the budget must be short");
    }
    assert_eq!(unserved, []);
}

#[test]
fn a_high_request_does_not_wait_for_a_long_low_one_which_still_ends() {
    let ticks = [false, true].map(|is_behind| {
        let mut game = without_landmarks(&Model::rough(150), 500);
        let low = PathRequest::new(game.map, at(0, 0), at(149, 149)).with_priority(Priority::Low);
        let low = is_behind.then(|| game.spawn(low));
        game.run(2);
        let high = game
            .spawn(PathRequest::new(game.map, at(0, 0), at(70, 0)).with_priority(Priority::High));
        let ticks = (1..)
            .find(|_| game.tick().iter().any(|news| news.0 == high))
            .unwrap();
        assert!(low.is_none_or(|low| game.status(low) == PathStatus::Waiting));
        game.settle();
        ticks
    });
    assert!(
        ticks[0] > 2 && ticks[1] <= ticks[0] + ticks[0] / 4 + 2,
        "{ticks:?}"
    );
}

#[test]
fn a_goal_that_moves_on_every_tick_is_still_served() {
    for follows in [false, true] {
        let model = Model::rough(100);
        let mut game = without_landmarks(&model, 2000);
        let unit = if follows {
            game.send(at(0, 0), at(99, 0), 4.0)
        } else {
            game.ask(at(0, 0), at(99, 0))
        };
        let mut answers = 0;
        for y in 1..100 {
            game.change(unit, |request: &mut PathRequest| {
                request.goal = at(99, y).into()
            });
            for (_, news) in game.tick() {
                assert!(matches!(news, News::Found(path) if path.end() == at(99, y)));
                answers += 1;
            }
        }
        assert!(answers >= if follows { 70 } else { 10 }, "{answers}");
        assert!(
            game.stats().search_work <= 100 * 2000 && (!follows || game.position(unit).x > 8.0)
        );
    }
}

#[test]
fn fields_are_finished_one_after_another_and_the_followed_first() {
    let model = Model::rough(40);
    let mut game = without_landmarks(&model, 4000);
    let fields: Vec<_> = (0..200)
        .map(|n| game.spawn(NavField::towards(game.map, [at(n % 40, 0)])))
        .collect();
    let follower = game.spawn((
        FollowField::new(fields[150], at(39, 39)),
        FollowPath::default(),
    ));
    game.run_until(2, |game| game.status(follower) == PathStatus::Walking);
    game.run(8);
    let ready = |game: &Game| {
        fields
            .iter()
            .filter(|&&field| {
                game.get::<FlowField>(field)
                    .unwrap()
                    .is_current(game.grid())
            })
            .count()
    };
    assert!(ready(&game) >= 15, "{}", ready(&game));
    game.run_until(120, |game| ready(game) == fields.len());
}

#[test]
fn idle_profiles_take_no_budget_and_get_no_tables() {
    let ticks = [0, 20].map(|count| {
        let mut game = Game::new(&Model::rough(100)).with_budget(1000);
        let profiles: Vec<_> = (0..count)
            .map(|_| game.spawn(NavProfile::new(game.map, Profile::default())))
            .collect();
        game.ask(at(0, 0), at(99, 99));
        let ticks = (1..).find(|_| !game.tick().is_empty()).unwrap();
        game.insert_resource(PathBudget::UNLIMITED).update();
        let tables = |grid| {
            game.get::<GridState>(grid)
                .unwrap()
                .grid()
                .unwrap()
                .landmark_status()
                .ready
        };
        assert!(tables(game.map) > 0 && profiles.iter().all(|&profile| tables(profile) == 0));
        ticks
    });
    assert_eq!(ticks[0], ticks[1]);
}

#[test]
fn a_chunk_that_loads_disturbs_no_far_unit_field_or_cached_path() {
    let mut game = Game::new(&Model::open(200, 64));
    let field = game.spawn(NavField::towards(game.map, [at(0, 0)]));
    (0..60).for_each(|y| _ = game.ask(at(0, y), at(40, 60 - y)));
    (0..64)
        .flat_map(|y| (136..200).map(move |x| at(x, y)))
        .for_each(|pos| game.set(pos, WALL));
    game.run(100);
    let before = game.stats();
    (0..64)
        .flat_map(|y| (136..200).map(move |x| at(x, y)))
        .for_each(|pos| game.set(pos, PLAIN));
    game.ask(at(0, 0), at(40, 60));
    assert_eq!(game.tick().len(), 1);
    assert_eq!(
        game.get::<FlowField>(field).unwrap().distance(at(100, 0)),
        Some(Cost::new(100))
    );
    assert_eq!(game.run(50), []);
    assert_eq!(
        (game.stats().searches, game.stats().cache.invalidations),
        (before.searches, 0)
    );
}

#[test]
fn shortcuts_are_judged_and_old_cache_hits_proved_on_the_budget() {
    let mut game = Game::new(&Model::open(100, 100));
    let block = || (40..60).flat_map(|x| (70..90).map(move |y| at(x, y)));
    block().for_each(|pos| game.set(pos, WALL));
    let units: Vec<_> = (0..60)
        .map(|y| game.ask(at(0, 68), at(99, 68 - y)))
        .collect();
    game.settle();
    game.insert_resource(PathBudget::new(0));
    block().for_each(|pos| game.set(pos, PLAIN));
    game.tick();
    assert_eq!(game.stats().judged, 0);

    units
        .into_iter()
        .for_each(|unit| game.entity(unit).despawn());
    (0..60).for_each(|y| _ = game.ask(at(0, 68), at(99, 68 - y)));
    let before = game.stats();
    game.insert_resource(PathBudget::new(3000));
    assert!(game.tick().len() < 15);
    game.settle();
    assert_eq!(game.stats().searches, before.searches);
}

#[test]
fn a_profile_added_to_a_large_map_is_derived_on_the_budget_and_misses_no_edit() {
    let (mut model, mut rng) = (Model::rough(260), random::Rng::with_seed(1));
    let mut game = Game::new(&model);
    let profile = Profile::default()
        .forbid(Terrain(1))
        .with_size(UnitSize::new(2).unwrap());
    let grid = game.spawn(NavProfile::new(game.map, profile));
    let unit = game.spawn(PathRequest::new(grid, at(0, 0), Goal::Near(at(3, 3))));
    let (mut ticks, mut marshes) = (0, Vec::new());
    while game.get::<GridState>(grid).unwrap().grid().is_none() {
        assert_eq!(game.status(unit), PathStatus::Waiting);
        let [wall, marsh] = [(); 2].map(|()| at(rng.u32(9..260), rng.u32(..260)));
        model.apply(Edit::Cost(wall, WALL));
        game.set(wall, WALL);
        game.tile(marsh).insert(Terrain(1));
        marshes.push(marsh);
        game.tick();
        ticks += 1;
    }
    assert!((3..12).contains(&ticks), "{ticks}");
    let seen = model.seen_by(2, |pos| {
        if marshes.contains(&pos) {
            WALL
        } else {
            model.cost(pos)
        }
    });
    let derived = game.get::<GridState>(grid).unwrap().grid().unwrap();
    assert!(
        seen.positions()
            .all(|pos| derived.cost(pos) == Some(seen.cost(pos)))
    );
    assert_ne!(game.status(unit), PathStatus::Waiting);
}

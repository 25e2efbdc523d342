//! Followers that set off before their cheapest path is found.

use crate::support::*;

const SIDE: u32 = 160;

/// Sixty followers cross a new map, on a budget that is far too small for their searches.
fn rush(model: &Model, setting: ProvisionalPaths, has_bodies: bool) -> (Game, Vec<Entity>) {
    let mut game = Game::new(model).with_budget(6000);
    game.insert_resource(setting);
    let send = |y| {
        let unit = game.send(at(0, y), at(SIDE - 1, SIDE - 1 - y), 8.0);
        if has_bodies {
            let body = Occupant::new(game.map, at(0, y));
            game.entity(unit).insert(body);
        }
        unit
    };
    let units = (0..120).step_by(2).map(send).collect();
    (game, units)
}

fn standing(game: &Game, units: &[Entity]) -> usize {
    units
        .iter()
        .filter(|&&unit| game.status(unit) == PathStatus::Waiting)
        .count()
}

#[test]
fn followers_set_off_at_once_never_halt_and_walk_little_further() {
    let model = Model::rough(SIDE);
    let (mut game, units) = rush(&model, ProvisionalPaths::On, false);
    game.run_until(10, |game| standing(game, &units) == 0);
    let path = |game: &Game, unit| game.get::<ActivePath>(unit).unwrap().clone();
    let provisional = units
        .iter()
        .filter(|&&unit| path(&game, unit).is_provisional());
    assert!(provisional.clone().count() > 50);
    assert!(
        provisional
            .into_iter()
            .all(|&unit| path(&game, unit).path().guarantee() == Guarantee::Nothing)
    );

    let mut were_cheapest = vec![false; units.len()];
    while units
        .iter()
        .any(|&unit| game.status(unit) != PathStatus::Arrived)
    {
        game.tick();
        assert_eq!(standing(&game, &units), 0);
        for (was, &unit) in were_cheapest.iter_mut().zip(&units) {
            *was |= path(&game, unit).path().guarantee() == Guarantee::Cheapest;
        }
    }
    assert!(were_cheapest.iter().filter(|&&was| was).count() > 55);
    let walked: f64 = units
        .iter()
        .map(|&unit| game.get::<Journey>(unit).unwrap().spent().as_f64())
        .sum();
    let cheapest = (0..120)
        .step_by(2)
        .map(|y| cost_of(game.find(at(0, y), at(SIDE - 1, SIDE - 1 - y))).unwrap());
    assert!(walked < 1.02 * cheapest.sum::<f64>());
}

#[test]
fn so_do_occupants_and_one_setting_turns_it_off() {
    let model = Model::rough(SIDE);
    let (mut game, units) = rush(&model, ProvisionalPaths::On, true);
    game.run_until(12, |game| standing(game, &units) == 0);

    let (mut game, units) = rush(&model, ProvisionalPaths::Off, false);
    let news = game.run(30);
    assert!(standing(&game, &units) > 30 && !news.is_empty());
    assert!(news.iter().all(
        |news| matches!(&news.1, News::Found(path) if path.guarantee() == Guarantee::Cheapest)
    ));
}

#[test]
fn readers_and_immediate_queries_get_only_the_cheapest() {
    let model = Model::rough(SIDE);
    let (mut game, units) = rush(&model, ProvisionalPaths::On, false);
    game.run_until(10, |game| standing(game, &units) == 0);
    // The followers have just asked the same.
    let query = PathQuery::new(at(0, 118), at(SIDE - 1, 41)).stepping_out();
    model.check(&query, &game.find(query.from, query.goal.clone()));
    let reader = game.spawn(PathRequest::from_query(game.map, query.clone()));
    game.run_until(2000, |game| game.status(reader) != PathStatus::Waiting);
    model.check_rest(&query, game.get::<ActivePath>(reader).unwrap().path(), 0);
}

#[test]
fn a_follower_goes_round_a_new_wall_on_the_tick_that_it_goes_up() {
    let mut model = Model::rough(SIDE);
    let mut game = Game::new(&model);
    let unit = game.send(at(0, 0), at(SIDE - 1, SIDE - 1), 8.0);
    game.settle();
    game.insert_resource(PathBudget::new(600));
    for _ in 0..8 {
        let ahead = game.get::<ActivePath>(unit).unwrap().remaining()[2];
        model.apply(Edit::Cost(ahead, WALL));
        game.set(ahead, WALL);
        for _ in 0..10 {
            let before = game.position(unit);
            game.tick();
            assert!(game.position(unit) != before && game.status(unit) == PathStatus::Walking);
            assert!(
                game.get::<ActivePath>(unit)
                    .unwrap()
                    .remaining()
                    .iter()
                    .all(|&tile| model.is_open(tile))
            );
        }
    }
}

#[test]
fn a_provisional_path_keeps_to_the_rules_and_the_cost_limit() {
    let mut game = Game::new(&Model::rough(SIDE)).with_budget(1000);
    let trip = PathQuery::new(at(0, 80), at(SIDE - 1, 80));
    let fenced = trip
        .clone()
        .with_step_cost(|_, to, cost| if to.x == 3 && to.y > 0 { WALL } else { cost });
    let units = [fenced, trip.with_max_cost(170)].map(|query| {
        game.spawn((
            PathRequest::from_query(game.map, query),
            FollowPath::default(),
        ))
    });
    let news = game.settle();
    assert_eq!(
        game.status(units[1]),
        PathStatus::Failed(PathError::CostLimit)
    );
    for news in news {
        if let (unit, News::Found(path)) = news {
            assert!(unit == units[0] && path.tiles().contains(&at(3, 0)));
        }
    }
}

#[test]
fn a_follower_with_rules_is_served_though_its_goal_moves_and_never_stops_at_a_door_that_it_can_open()
 {
    let mut game = Game::new(&Model::rough(SIDE)).with_budget(2000);
    (0..SIDE).for_each(|y| game.set(at(1, y), WALL));
    let query =
        PathQuery::new(at(0, 0), Goal::Near(at(SIDE - 1, 0))).supposing([(at(1, 0), PLAIN)]);
    let unit = game.spawn((
        PathRequest::from_query(game.map, query),
        FollowPath::default(),
    ));
    assert_eq!(game.arrivals(30), []);
    game.change(unit, |request: &mut PathRequest| request.from = at(0, 0));
    for y in 1..150 {
        game.change(unit, |request: &mut PathRequest| {
            request.goal = Goal::Near(at(SIDE - 1, y))
        });
        assert_eq!(game.arrivals(1), []);
    }
    assert!(game.position(unit).x > 2.0);
}

#[test]
fn followers_that_ask_on_every_tick_starve_no_reader() {
    let mut game = Game::new(&Model::rough(SIDE)).with_budget(300);
    let followers = [0, 1, 2].map(|y| game.send(at(0, y), at(SIDE - 1, 0), 0.0));
    let ask_again = |game: &mut Game, tick: u32| {
        followers.into_iter().for_each(|unit| {
            game.change(unit, |request: &mut PathRequest| {
                request.goal = at(SIDE - 1, tick % SIDE).into()
            })
        });
        game.tick()
    };
    (1..300).for_each(|tick| _ = ask_again(&mut game, tick));
    let reader = game.ask(at(0, 100), at(0, 115));
    assert!((300..600).any(|tick| {
        ask_again(&mut game, tick)
            .iter()
            .any(|news| news.0 == reader)
    }));
}

#[test]
fn a_smoothed_path_survives_its_map_shrinking() {
    let mut game = Game::new(&Model::open(8, 300)).with_budget(256);
    let units = [1, 2, 3, 4, 5, 6].map(|x| {
        let query = PathQuery::new(at(x, 0), Goal::any_of([at(x, 299)])).smoothed();
        game.spawn((
            PathRequest::from_query(game.map, query),
            FollowPath::default(),
        ))
    });
    game.settle();
    (1..7).for_each(|x| game.set(at(x, 9), WALL));
    game.change(game.map, |nav: &mut NavGrid| {
        nav.size = Some(UVec2::new(8, 120))
    });
    game.settle();
    assert!(units.iter().all(|&unit| matches!(
        game.status(unit),
        PathStatus::Failed(PathError::GoalOffMap(_))
    )));
}

#[test]
fn a_provisional_path_that_proves_to_be_the_answer_is_provisional_no_more() {
    let (model, rng) = (Model::rough(128), &mut fastrand::Rng::with_seed(1));
    let mut game = Game::new(&model).with_budget(600);
    let map = game.map;
    game.entity(map)
        .insert(SearchSettings::default().with_algorithm(Algorithm::Hierarchical));
    let units =
        [(); 40].map(|()| game.send(random::place(rng, &model), random::place(rng, &model), 0.0));
    let count = |game: &Game| {
        units
            .iter()
            .filter(|&&it| game.get(it).is_some_and(ActivePath::is_provisional))
            .count()
    };
    game.run_until(500, |game| count(game) > 0);
    game.settle();
    assert_eq!(count(&game), 0);
}

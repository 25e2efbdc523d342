//! An order is carried out once, within its limit, and a failure lasts only as long as its cause.

use crate::support::*;

#[test]
fn an_equal_write_or_a_new_priority_is_not_a_new_order() {
    let mut game = Game::drawn("S...G");
    let unit = game.send(at(0, 0), at(4, 0), 4.0);
    assert_eq!(game.answers(), [Ok(4.0)]);
    let mut news = Vec::new();
    for tick in 0..30 {
        let request = game.get::<PathRequest>(unit).unwrap().clone();
        match tick % 3 {
            0 => _ = game.entity(unit).insert(request),
            1 => game.change(unit, |ask: &mut PathRequest| ask.goal = at(4, 0).into()),
            _ => game.change(unit, |ask: &mut PathRequest| {
                ask.priority = [Priority::Low, Priority::High][tick % 2]
            }),
        }
        news.extend(game.tick());
    }
    assert_eq!(news, [(unit, News::Arrived(at(4, 0)))]);
}

#[test]
fn a_new_goal_or_a_request_given_again_arrives_again() {
    let mut game = Game::drawn("..");
    let unit = game.ask(at(0, 0), at(0, 0));
    assert_eq!(game.arrivals(3), [at(0, 0)]);
    game.change(unit, |ask: &mut PathRequest| {
        ask.goal = Goal::next_to(at(1, 0))
    });
    assert_eq!(game.arrivals(3), [at(0, 0)]);
    game.change(unit, |ask: &mut PathRequest| ask.max_nodes = Some(99));
    assert_eq!(game.arrivals(3), []);
    let request = game.entity(unit).take::<PathRequest>().unwrap();
    game.entity(unit).insert(request);
    assert_eq!(game.arrivals(3), [at(0, 0)]);
}

#[test]
fn an_equal_write_to_a_fields_follower_is_not_a_new_order() {
    for (rows, news) in [
        ("S.G", News::Arrived(at(2, 0))),
        ("S#G", News::Failed(PathError::Unreachable)),
    ] {
        let mut game = Game::drawn(rows);
        let field = game.spawn(NavField::towards(game.map, [at(2, 0)]));
        let unit = game.spawn(FollowField::new(field, at(0, 0)));
        let tick = |_| {
            let follow = *game.get::<FollowField>(unit).unwrap();
            game.entity(unit).insert(follow);
            game.tick()
        };
        assert_eq!(Vec::from_iter((0..20).flat_map(tick)), [(unit, news)]);
    }
}

#[test]
fn a_queued_request_moves_up_when_its_priority_rises() {
    let mut game = Game::new(&Model::open(30, 30)).with_budget(100);
    let trips = Model::open(30, 3).positions().skip(1);
    let last = trips.map(|to| game.ask(at(0, 0), to)).collect::<Vec<_>>()[88];
    game.tick();
    game.change(last, |ask: &mut PathRequest| ask.priority = Priority::High);
    game.run_until(4, |game| game.status(last) == PathStatus::Walking);
}

#[test]
fn an_observer_that_rewrites_other_requests_loses_them_no_answer() {
    let mut game = Game::drawn("....");
    let units = [1, 2, 3].map(|x| game.ask(at(0, 0), at(x, 0)));
    game.add_observer(|_: On<PathFound>, mut requests: Query<&mut PathRequest>| {
        requests
            .iter_mut()
            .for_each(|mut request| request.priority = Priority::High);
    });
    game.tick();
    assert_eq!(
        units.map(|unit| game.cost_left(unit)),
        [1.0, 2.0, 3.0].map(Some)
    );
}

#[test]
fn a_cost_limit_holds_for_the_whole_walk() {
    for (limit, end) in [
        (13, PathStatus::Failed(PathError::CostLimit)),
        (14, PathStatus::Arrived),
    ] {
        let mut game = Game::drawn("S.....G/.#####./.......");
        let query = PathQuery::new(at(0, 0), at(6, 0)).with_max_cost(limit);
        let request = PathRequest::from_query(game.map, query);
        let unit = game.spawn((request, FollowPath::with_speed(10.0)));
        game.run(2);
        // The way round costs 12 from here, and 2 are spent.
        game.set(at(3, 0), WALL);
        game.run(20);
        assert_eq!(game.status(unit), end);
        assert!(game.get::<Journey>(unit).unwrap().spent() <= limit.into());
    }
}

#[test]
fn a_search_that_gave_up_is_tried_again_with_landmarks_or_other_settings() {
    let (model, trip) = (Model::rough(96), PathQuery::new(at(0, 9), at(95, 70)));
    let (mut grid, mut searcher) = (model.to_grid(), Searcher::default());
    grid.finish_landmarks();
    searcher.answer(&grid, &trip).unwrap();
    let query = trip.with_max_nodes(searcher.counters().expanded + 50);
    let mut game = Game::new(&model);
    let unit = game.spawn(PathRequest::from_query(game.map, query.clone()));
    assert_eq!(game.answers(), [Err(PathError::NodeLimit)]);
    game.run_until(200, |game| game.status(unit) == PathStatus::Walking);

    let blind = SearchSettings::default().with_algorithm(Algorithm::Dijkstra);
    game.entity(game.map).insert(blind);
    let unit = game.spawn(PathRequest::from_query(game.map, query));
    assert_eq!(game.settle(), [(unit, News::Failed(PathError::NodeLimit))]);
    game.entity(game.map).insert(SearchSettings::default());
    game.run_until(3, |game| game.status(unit) == PathStatus::Walking);
}

#[test]
fn a_unit_whose_path_is_taken_away_gets_another() {
    let mut game = Game::drawn("S...G");
    let unit = game.send(at(0, 0), at(4, 0), 10.0);
    game.tick();
    game.entity(unit).remove::<ActivePath>();
    assert_eq!(game.answers(), [Ok(3.0)]);
    assert_eq!(game.arrivals(9), [at(4, 0)]);
}

#[test]
fn a_unit_goes_back_to_its_field_from_where_its_request_left_it() {
    let mut game = Game::drawn("G...S");
    let field = game.spawn(NavField::towards(game.map, [at(0, 0)]));
    let unit = game.send(at(1, 0), at(4, 0), 10.0);
    game.entity(unit).insert(FollowField::new(field, at(1, 0)));
    assert_eq!(game.arrivals(9), [at(4, 0)]);
    game.entity(unit).remove::<PathRequest>();
    game.tick();
    assert_eq!(game.position(unit), Vec2::new(3.0, 0.0));
    assert_eq!(game.arrivals(9), [at(0, 0)]);
}

#[test]
fn an_inspector_can_read_a_units_status_and_path() {
    let mut game = Game::drawn("S...G");
    let unit = game.send(at(0, 0), at(4, 0), 10.0);
    game.tick();
    let read = |id| game.world().get_reflect(unit, id).unwrap();
    let status = read(std::any::TypeId::of::<PathStatus>());
    assert_eq!(status.downcast_ref(), Some(&PathStatus::Walking));
    let path = read(std::any::TypeId::of::<ActivePath>());
    assert_eq!(path.path("remaining_cost"), Ok(&Cost::new(3)));
}

#[test]
fn the_diagnostics_count_the_queue_the_wait_and_the_cache() {
    use bevy::diagnostic::DiagnosticsStore;
    use bevy_tilepath::plugin::PathDiagnostics;

    let read = |game: &Game, path| {
        let store = game.world().resource::<DiagnosticsStore>();
        store.get(&path).unwrap().value()
    };
    let mut game = Game::drawn("S...G").with_budget(0);
    (1..4).for_each(|x| _ = game.ask(at(0, 0), at(x, 0)));
    game.run(2);
    assert_eq!(read(&game, PathDiagnostics::QUEUE_LENGTH), Some(3.0));
    assert_eq!(read(&game, PathDiagnostics::WAIT), Some(2.0));
    let mut game = game.with_budget(1000);
    game.tick();
    assert_eq!(read(&game, PathDiagnostics::QUEUE_LENGTH), Some(0.0));
    assert_eq!(read(&game, PathDiagnostics::WAIT), Some(3.0));
    (1..5).for_each(|x| _ = game.ask(at(0, 0), at(x, 0)));
    game.tick();
    assert_eq!(read(&game, PathDiagnostics::CACHE_HIT_RATE), Some(75.0));
    assert!(read(&game, PathDiagnostics::TICK_TIME).is_some_and(|time| time > 0.0));
}

#[test]
fn a_unit_that_an_observer_disables_is_told_nothing_more_until_it_is_enabled() {
    use bevy::ecs::entity_disabling::Disabled;
    for goal in [at(0, 0), at(3, 0)] {
        let mut game = Game::drawn("....");
        let unit = game.send(at(0, 0), goal, 40.0);
        game.entity(unit)
            .observe(|on: On<PathFound>, mut commands: Commands| {
                commands.entity(on.entity).insert(Disabled);
            });
        assert_eq!(game.arrivals(5), []);
        assert_eq!(game.position(unit), Vec2::ZERO);
        game.entity(unit).remove::<Disabled>();
        assert_eq!(game.arrivals(5), [goal]);
    }
}

#[test]
fn an_arrival_is_dropped_if_an_earlier_one_has_redirected_or_despawned_the_unit() {
    for despawns in [false, true] {
        let mut game = Game::drawn("....");
        let units = [0, 1].map(|x| game.ask(at(x, 0), at(x, 0)));
        for (unit, other) in [(units[0], units[1]), (units[1], units[0])] {
            let observer =
                move |_: On<Arrived>, mut asks: Query<&mut PathRequest>, mut commands: Commands| {
                    asks.get_mut(other).unwrap().goal = at(3, 0).into();
                    if despawns {
                        commands.entity(other).despawn();
                    }
                };
            game.entity(unit).observe(observer);
        }
        assert_eq!(game.arrivals(5).len(), 1);
    }
}

#[test]
fn a_step_that_the_game_took_outlasts_its_request() {
    let mut game = Game::drawn("....");
    let (map, unit) = (game.map, game.ask(at(0, 0), at(3, 0)));
    game.entity(unit).insert(Occupant::new(map, at(0, 0)));
    game.tick();
    game.change(unit, ActivePath::advance);
    let mut request = game.get::<PathRequest>(unit).unwrap().clone();
    request.max_cost = Some(Cost::new(3));
    game.entity(unit).insert(request);
    assert_eq!(game.answers(), [Ok(2.0)]);
    assert_eq!(game.get::<Journey>(unit).unwrap().spent(), Cost::new(1));
    game.change(unit, ActivePath::advance);
    game.entity(unit).remove::<PathRequest>();
    game.tick();
    assert_eq!(
        game.world().resource::<Occupancy>().tile(unit),
        Some(at(2, 0))
    );
}

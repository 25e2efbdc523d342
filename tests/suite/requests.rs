//! What a unit with a request is told, and when.

use crate::support::{random::*, *};

#[test]
fn a_standing_request_is_told_of_each_change() {
    let mut game = Game::drawn("S.G/.#./...");
    game.ask(at(0, 0), at(2, 0));
    assert_eq!(game.answers(), [Ok(2.0)]);
    for (pos, cost, answer) in [
        (at(1, 0), WALL, Ok(6.0)),
        (at(1, 2), WALL, Err(PathError::Unreachable)),
        (at(1, 2), PLAIN, Ok(6.0)),
    ] {
        game.set(pos, cost);
        assert_eq!(game.answers(), [answer]);
        assert_eq!(game.answers(), []);
    }
}

#[test]
fn the_reason_for_a_failure_is_kept_true() {
    let mut model = Model::open(60, 1);
    model.apply(Edit::Cost(at(20, 0), WALL));
    let mut game = Game::new(&model);
    game.ask(at(0, 0), Goal::within(at(59, 0), 20..=20));
    assert_eq!(game.answers(), [Err(PathError::Unreachable)]);
    game.set(at(39, 0), WALL);
    assert_eq!(game.answers(), [Err(PathError::GoalBlocked)]);
    game.set(at(0, 0), WALL);
    assert_eq!(game.answers(), [Err(PathError::StartBlocked)]);
}

#[test]
fn a_redirected_request_gets_one_answer() {
    let mut game = Game::drawn("S...G/.....").with_budget(1);
    let unit = game.ask(at(0, 0), at(4, 0));
    assert_eq!(game.answers(), []);
    game.change(unit, |ask: &mut PathRequest| ask.goal = at(0, 1).into());
    let answers: Vec<_> = (0..50).flat_map(|_| game.answers()).collect();
    assert_eq!(answers, [Ok(1.0)]);
}

#[test]
fn a_cancelled_request_gets_none() {
    let cancels: [fn(EntityWorldMut); 2] = [
        |unit| unit.despawn(),
        |mut unit| _ = unit.remove::<PathRequest>(),
    ];
    for cancel in cancels {
        let mut game = Game::drawn("S...G/.....").with_budget(1);
        let unit = game.ask(at(0, 0), at(4, 0));
        game.tick();
        cancel(game.entity(unit));
        assert!((0..50).all(|_| game.tick().is_empty()));
        assert_eq!(game.stats().waiting, 0);
    }
}

#[test]
fn an_observer_can_send_a_unit_on_as_it_arrives() {
    let mut game = Game::drawn("....");
    let unit = game.send(at(0, 0), at(3, 0), 7.0);
    let turn_back = |on: On<Arrived>, mut requests: Query<&mut PathRequest>| {
        requests.get_mut(on.entity).unwrap().goal = at(3 - on.tile.x, 0).into();
    };
    game.entity(unit).observe(turn_back);
    let news = (0..16).flat_map(|_| game.tick()).map(|(_, news)| news);
    let arrivals: Vec<_> = news.filter(|n| matches!(n, News::Arrived(_))).collect();
    assert_eq!(arrivals, [3, 0, 3].map(|x| News::Arrived(at(x, 0))));
}

#[test]
fn only_the_units_near_an_edit_are_judged_and_only_those_it_affects_are_repathed() {
    let mut game = Game::new(&Model::open(100, 100));
    let units: Vec<_> = (0..100).map(|y| game.ask(at(0, y), at(9, y))).collect();
    game.settle();
    for cost in [WALL, PLAIN] {
        let before = game.stats();
        game.set(at(4, 50), cost);
        let told: Vec<_> = game.settle().into_iter().map(|news| news.0).collect();
        assert_eq!(told, [units[50]]);
        assert!(game.stats().judged - before.judged <= 24);
        assert_eq!(game.stats().answered - before.answered, 1);
    }
    let before = game.stats().judged;
    for cost in [WALL, PLAIN] {
        game.set(at(80, 50), cost);
        game.tick();
    }
    assert_eq!(game.stats().judged, before);
}

#[test]
fn walkers_and_flyers_get_their_own_costs_in_either_order() {
    const WATER: Terrain = Terrain(1);
    for prices in [[(9, 6.0), (1, 2.0)], [(1, 2.0), (9, 6.0)]] {
        let mut game = Game::drawn("S~G/.~./...");
        game.tile(at(1, 0)).insert(WATER);
        game.tile(at(1, 1)).insert(WATER);
        let units = prices.map(|(price, cost)| {
            let profile = Profile::default().price(WATER, TileCost::new(price));
            let grid = game.spawn(NavProfile::new(game.map, profile));
            (game.spawn(PathRequest::new(grid, at(0, 0), at(2, 0))), cost)
        });
        game.tick();
        for (unit, cost) in units {
            assert_eq!(game.cost_left(unit), Some(cost));
        }
    }
}

#[test]
fn a_unit_that_got_as_near_as_it_could_goes_on_when_a_way_opens() {
    let mut game = Game::drawn("S.#G");
    let unit = game.send(at(0, 0), Goal::Near(at(3, 0)), 5.0);
    for x in [1, 3] {
        let news = game.run_until(20, |game| game.status(unit) == PathStatus::Arrived);
        assert_eq!(news.last(), Some(&(unit, News::Arrived(at(x, 0)))));
        game.set(at(2, 0), PLAIN);
    }
}

#[test]
fn a_hand_advanced_unit_is_repathed_from_where_it_is() {
    let mut game = Game::drawn("S...G/.###./.....");
    let unit = game.ask(at(0, 0), at(4, 0));
    game.tick();
    game.change(unit, ActivePath::advance).unwrap();
    game.set(at(2, 0), WALL);
    assert_eq!(game.answers(), [Ok(9.0)]);
    while game.change(unit, ActivePath::advance).is_some() {}
    assert_eq!(game.tick(), [(unit, News::Arrived(at(4, 0)))]);
    assert_eq!(game.tick(), []);
}

#[test]
fn a_door_that_outdates_every_search_leaves_the_unit_with_the_truth() {
    for_seeds(1500, |_, rng| {
        let model = Model::open(rng.u32(20..200), 2).with(Topology::FOUR_WAY);
        let mut game = Game::new(&model).with_budget(rng.u32(30..90));
        let query = PathQuery::new(at(0, 0), at(model.size.x - 1, 0));
        let unit = game.spawn(PathRequest::from_query(game.map, query.clone()));
        let mut model = model;
        for _ in 0..rng.u32(1..20) {
            for pos in [at(9, 0), at(9, 1)] {
                let cost = pick(rng, &[WALL, WALL, PLAIN, TileCost::new(9)]);
                model.apply(Edit::Cost(pos, cost));
                game.set(pos, cost);
            }
            game.tick();
        }
        game.settle();
        let result = match game.status(unit) {
            PathStatus::Failed(error) => Err(error),
            _ => Ok(game.get::<ActivePath>(unit).unwrap().path().clone()),
        };
        model.check(&query, &result);
    });
}

#[test]
fn a_request_uses_the_grids_settings_unless_it_has_its_own() {
    let mut game = Game::drawn("S9G/...");
    let fewest_steps = SearchSettings::default().with_algorithm(Algorithm::BreadthFirst);
    game.entity(game.map).insert(fewest_steps);
    let query = PathQuery::new(at(0, 0), at(2, 0));
    for (query, cost) in [(query.clone(), 10.0), (query.with_settings(default()), 4.0)] {
        game.spawn(PathRequest::from_query(game.map, query));
        assert_eq!(game.answers(), [Ok(cost)]);
    }
}

#[test]
fn searches_under_way_survive_the_map_being_remade() {
    for_seeds(100, |seed, rng| {
        let whole = Model::rough(24).with(topology(seed));
        let mut game = Game::new(&whole).with_budget(pick(rng, &[10, 100, 1000]));
        let (mut model, rally, mut units) = (whole.clone(), tile(rng, &whole), Vec::new());
        for count in 0..20 {
            let goal = if count < 12 {
                rally.into()
            } else {
                goal(rng, &whole)
            };
            let query = PathQuery::new(tile(rng, &whole), goal).stepping_out();
            let query = if count % 7 == 0 {
                query.with_max_cost(25)
            } else {
                query
            };
            let request = PathRequest::from_query(game.map, query);
            units.push(game.spawn((request, FollowPath::with_speed(rng.f32()))));
        }
        for is_last in [false, false, false, true] {
            let side = if is_last {
                24
            } else {
                pick(rng, &[0, 1, 13, 24, 70])
            };
            model.topology = topology(rng.u64(..400));
            let nav = NavGrid {
                landmarks: landmarks(rng),
                ..NavGrid::new(model.topology.movement)
            };
            let shape = (TilemapSize::new(side, side), model.topology.map_type);
            game.entity(game.map).insert((nav, shape));
            if !is_last && one_in(rng, 4) {
                game.entity(game.map).remove::<TilemapSize>();
            }
            (0..rng.u32(1..20)).for_each(|_| game.update());
        }
        game.insert_resource(PathBudget::default());
        game.settle();
        for unit in units {
            let mut query = game.get::<PathRequest>(unit).unwrap().query.clone();
            let spent = game.get::<Journey>(unit).unwrap().spent();
            query.max_cost = query.max_cost.map(|limit| limit - spent);
            let query = &query;
            match (game.status(unit), game.get::<ActivePath>(unit)) {
                (PathStatus::Failed(error), None) => model.check(query, &Err(error)),
                (_, Some(active)) if active.is_finished() => {}
                (PathStatus::Walking, Some(active)) => {
                    let from = active.path().tiles().len() - active.remaining().len();
                    model.check_rest(query, active.path(), from);
                }
                other => panic!("{other:?}"),
            }
        }
    });
}

#[test]
fn a_path_whose_betterment_was_given_up_claims_no_later_version() {
    let mut game = Game::drawn("S#G/.#./...");
    let unit = game.ask(at(0, 0), at(2, 0));
    assert_eq!(game.answers(), [Ok(6.0)]);
    let found_on = game.grid().version();
    let mut request = game.entity(unit).into_mut::<PathRequest>().unwrap();
    request.bypass_change_detection().max_nodes = Some(1);
    game.set(at(1, 0), PLAIN);
    assert_eq!(game.answers(), []);
    game.set(at(1, 0), TileCost::new(2));
    assert_eq!(game.answers(), []);
    assert_eq!(
        game.get::<ActivePath>(unit).unwrap().path().version(),
        found_on
    );
}

#[test]
fn a_start_written_as_the_map_goes_is_kept() {
    let mut game = Game::drawn("S.G");
    let unit = game.ask(at(0, 0), at(2, 0));
    game.tick();
    game.entity(game.map).remove::<TilemapSize>();
    game.change(unit, |request: &mut PathRequest| request.from = at(1, 0));
    game.tick();
    assert_eq!(game.get::<PathRequest>(unit).unwrap().from, at(1, 0));
}

#[test]
fn a_unit_learns_of_a_far_shortcut_that_links_lead_to_and_others_are_not_troubled() {
    let mut game = Game::new(&Model::open(256, 256));
    let door = at(250, 1);
    let walls = (0..256).map(|x| at(x, 2)).chain([door, at(250, 0)]);
    walls.for_each(|pos| game.set(pos, WALL));
    let unit = game.ask(at(100, 100), at(130, 100));
    game.ask(at(20, 200), at(30, 200));
    game.settle();
    // Both lie away from the path, beyond its ends.
    for link in [
        Link::new(at(88, 100), at(249, 1)),
        Link::new(at(251, 1), at(142, 100)),
    ] {
        game.spawn(NavPassage::new(game.map, Passage::OneWayLink(link)));
    }
    game.settle();
    let judged = game.stats().judged;
    game.set(door, PLAIN);
    game.settle();
    assert_eq!(game.cost_left(unit), Some(28.0));
    assert_eq!(game.stats().judged - judged, 1);
}

#[test]
fn a_unit_learns_of_a_shortcut_beyond_a_link_that_closed_behind_it() {
    let mut game = Game::new(&Model::open(256, 256));
    (150..216).for_each(|y| game.set(at(252, y), WALL));
    let link = Passage::OneWayLink(Link::new(at(10, 10), at(254, 200)));
    let link = game.spawn(NavPassage::new(game.map, link));
    let unit = game.ask(at(10, 10), at(190, 200));
    game.settle();
    game.change(unit, ActivePath::advance);
    game.entity(link).despawn();
    game.settle();
    let before = game.cost_left(unit).unwrap();
    game.set(at(252, 188), PLAIN);
    game.settle();
    assert!(game.cost_left(unit).unwrap() < before);
}

//! Followers whose `Transform` the game writes.

use crate::support::*;

fn put(game: &mut Game, unit: Entity, place: Vec2) {
    game.change(unit, |it: &mut Transform| {
        it.translation = place.extend(0.0)
    });
}

/// Runs `test` on a unit with no body, and on one with.
fn with_and_without_a_body(rows: &str, goal: TilePos, test: impl Fn(&mut Game, Entity)) {
    for has_body in [false, true] {
        let mut game = Game::drawn(rows);
        let (map, unit) = (game.map, game.send(at(0, 0), goal, 2.0));
        if has_body {
            game.entity(unit).insert(Occupant::new(map, at(0, 0)));
        }
        test(&mut game, unit);
    }
}

/// Ticks until it arrives, at no more than its pace and on open ground.
#[track_caller]
fn walks_to(game: &mut Game, unit: Entity, goal: TilePos) {
    for _ in 0..300 {
        let (before, arrivals) = (game.position(unit), game.arrivals(1));
        let now = game.position(unit);
        assert!(now.distance(before) < 0.21, "{before} to {now}");
        assert!(
            game.grid()
                .is_open(game.state().world_to_tile(now).unwrap()),
            "{now}"
        );
        if !arrivals.is_empty() {
            return assert_eq!((arrivals, now), (vec![goal], goal.signed().as_vec2()));
        }
    }
    panic!("it is at {}, {:?}", game.position(unit), game.status(unit));
}

#[test]
fn a_unit_that_is_stopped_and_moved_in_mid_step_stays_where_it_is_put() {
    with_and_without_a_body("......../........", at(7, 0), |game, unit| {
        game.run(7);
        game.entity(unit).remove::<PathRequest>();
        put(game, unit, vec2(5.0, 1.0));
        game.run(10);
        assert_eq!(game.position(unit), vec2(5.0, 1.0));
        let holder = |pos| game.world().resource::<Occupancy>().holder(game.map, pos);
        assert_eq!(
            [at(5, 1), at(1, 0), at(2, 0)].map(holder),
            [game.get::<Occupant>(unit).map(|_| unit), None, None]
        );
    });
}

#[test]
fn a_unit_goes_on_from_wherever_it_is_knocked() {
    for place in [
        vec2(1.2, 0.1),
        vec2(6.6, 0.0),
        vec2(4.1, 2.2),
        vec2(4.3, -0.2),
    ] {
        with_and_without_a_body("........./.#######./.........", at(8, 0), |game, unit| {
            game.run(21);
            put(game, unit, place);
            walks_to(game, unit, at(8, 0));
        });
    }
}

#[test]
fn a_unit_that_is_pressed_into_a_wall_comes_out_on_its_own_side() {
    with_and_without_a_body("......./######./.......", at(0, 2), |game, unit| {
        game.run(10);
        put(game, unit, vec2(2.0, 0.7));
        game.run(10);
        assert_eq!(game.position(unit).y, 0.0);
        walks_to(game, unit, at(0, 2));
    });
}

#[test]
fn a_unit_that_is_carried_away_rests_there_and_sets_off_from_there() {
    with_and_without_a_body("......../........", at(1, 0), |game, unit| {
        walks_to(game, unit, at(1, 0));
        put(game, unit, vec2(7.0, 1.0));
        assert_eq!(
            (game.run(10), game.position(unit), game.status(unit)),
            (vec![], vec2(7.0, 1.0), PathStatus::Arrived)
        );
        game.change(unit, |request: &mut PathRequest| {
            request.goal = at(4, 1).into()
        });
        walks_to(game, unit, at(4, 1));

        let map = game.map;
        put(game, unit, vec2(0.0, 0.0));
        game.entity(unit).insert(PathRequest::to(map, at(2, 0)));
        walks_to(game, unit, at(2, 0));
    });
}

#[test]
fn a_steady_wind_only_slows_a_unit_and_a_change_of_height_does_nothing() {
    for (wind, ticks) in [
        (vec3(0.0, 0.0, 1.0), 35..38),
        (vec3(-0.1, 0.0, 0.0), 60..110),
    ] {
        with_and_without_a_body("........", at(7, 0), |game, unit| {
            let took = (0..200).position(|_| {
                game.change(unit, |it: &mut Transform| it.translation += wind);
                !game.arrivals(1).is_empty()
            });
            assert!(
                took.is_some_and(|took| ticks.contains(&(took + 1))),
                "{took:?}"
            );
        });
    }
}

#[test]
fn a_request_can_start_from_a_transform_even_before_the_map_is_there() {
    let model = Model::open(8, 2);
    let mut game = Game::unloaded(&model);
    let unit = game.spawn((
        PathRequest::to(game.map, at(0, 1)),
        FollowPath::with_speed(2.0),
        Transform::from_xyz(6.0, 1.0, 0.0),
    ));
    assert_eq!(game.run(3), []);
    game.load(&model, IVec2::ZERO, model.size);
    walks_to(&mut game, unit, at(0, 1));
}

#[test]
fn a_unit_that_is_knocked_back_into_a_wall_does_not_leave_by_the_far_side() {
    with_and_without_a_body("......./..#..../..#..../..#....", at(0, 0), |game, unit| {
        game.tick();
        put(game, unit, vec2(3.0, 3.0));
        game.change(unit, |request: &mut PathRequest| {
            request.goal = at(6, 3).into()
        });
        game.tick();
        put(game, unit, vec2(2.4, 3.0));
        game.change(unit, |request: &mut PathRequest| {
            request.goal = at(0, 3).into()
        });
        game.run(12);
        assert!(game.position(unit).x >= 3.0, "{}", game.position(unit));
    });
}

#[test]
fn rounding_to_pixels_is_no_shove() {
    let mut game = Game::drawn("....");
    game.entity(game.map)
        .insert(TilemapGridSize::new(16.0, 16.0));
    let unit = game.send(at(0, 0), at(3, 0), 0.25);
    let took = (0..200).position(|_| {
        game.change(unit, |it: &mut Transform| {
            it.translation = it.translation.round()
        });
        !game.arrivals(1).is_empty()
    });
    assert!(matches!(took, Some(119..=121)), "{took:?}");
}

#[test]
fn a_unit_can_be_moved_to_the_same_tile_of_another_map() {
    with_and_without_a_body("....", at(0, 0), |game, unit| {
        let nav = NavGrid {
            no_tile: PLAIN,
            ..default()
        };
        let cellar = game.spawn((
            nav,
            TilemapSize::new(4, 1),
            Transform::from_xyz(100.0, 0.0, 0.0),
        ));
        game.run(2);
        put(game, unit, vec2(100.0, 0.0));
        game.entity(unit)
            .insert(PathRequest::new(cellar, at(0, 0), at(3, 0)));
        assert_eq!(
            (game.arrivals(20), game.position(unit)),
            (vec![at(3, 0)], vec2(103.0, 0.0))
        );
    });
}

//! Units that the game moves.

use fastrand::Rng;

use crate::support::{random::*, *};

fn steered(game: &mut Game, from: TilePos, goal: impl Into<Goal>) -> Entity {
    let place = Transform::from_translation(game.state().tile_to_world_3d(from).unwrap());
    game.spawn((PathRequest::to(game.map, goal), Steer::default(), place))
}

/// Moves a unit by `line`, as far as no wall stops it.
fn slide(game: &mut Game, unit: Entity, line: Vec2) {
    let parts = (line.length() * 10.0).ceil();
    for part in (0..parts as u32).flat_map(|_| [line.with_y(0.0) / parts, line.with_x(0.0) / parts])
    {
        let next = game.position(unit) + part;
        if game
            .state()
            .world_to_tile(next)
            .is_some_and(|pos| game.grid().is_open(pos))
        {
            game.change(unit, |it: &mut Transform| it.translation = next.extend(0.0));
        }
    }
}

fn line_to_target(game: &Game, unit: Entity) -> Vec2 {
    game.get::<Steering>(unit)
        .unwrap()
        .target()
        .map_or(Vec2::ZERO, |it| it - game.position(unit))
}

#[test]
fn a_unit_is_led_round_walls_and_arrives_when_it_gets_there() {
    for map_type in map_types() {
        let mut game = Game::new(
            &Model::drawn("........../........../..#####.../..#####.../......#.../......#...")
                .with(map_type),
        );
        let unit = steered(&mut game, at(0, 0), at(9, 0));
        let (goal, mut walked) = (game.state().tile_to_world(at(9, 0)).unwrap(), 0.0);
        game.tick();
        let promised = game.get::<Steering>(unit).unwrap().distance_left();
        for tick in 0.. {
            let line = line_to_target(&game, unit).clamp_length_max(0.1);
            game.change(unit, |it: &mut Transform| {
                it.translation += line.extend(0.0)
            });
            walked += line.length();
            let (place, arrivals) = (game.position(unit), game.arrivals(1));
            assert!(tick < 400 && place == game.position(unit), "{map_type:?}");
            let tile = game.state().world_to_tile(place).unwrap();
            assert!(
                game.grid().is_open(tile) && game.get::<PathRequest>(unit).unwrap().from == tile,
                "{map_type:?}"
            );
            if arrivals == [at(9, 0)] {
                break;
            }
        }
        assert!(
            game.position(unit).distance(goal) < 0.3 && (0.8..1.01).contains(&(walked / promised)),
            "{map_type:?} {walked} {promised}"
        );
        assert_eq!(
            (
                game.stats().searches,
                game.get::<Steering>(unit).unwrap().target()
            ),
            (1, None)
        );
    }
}

#[test]
fn a_line_keeps_out_of_the_mud_that_the_path_goes_round() {
    let mut game = Game::drawn("...../.999./.999.");
    let unit = steered(&mut game, at(0, 0), at(4, 0));
    for _ in 0..100 {
        game.tick();
        let line = line_to_target(&game, unit).clamp_length_max(0.13);
        slide(&mut game, unit, line);
        assert_eq!(
            game.grid()
                .cost(game.state().world_to_tile(game.position(unit)).unwrap()),
            Some(PLAIN)
        );
    }
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn two_hundred_units_that_are_knocked_about_arrive_on_few_searches_and_hold_their_tiles() {
    let model = Model::from_fn(TilemapSize::new(64, 64), Topology::default(), |pos| {
        if pos.x % 8 == 4 && pos.y % 16 < 12 {
            WALL
        } else {
            PLAIN
        }
    });
    let (mut game, rng) = (Game::new(&model), &mut Rng::with_seed(3));
    let units: Vec<_> = (0..200)
        .map(|n| steered(&mut game, at(n % 4, n / 4), at(63 - n % 3, 63 - n / 4)))
        .collect();
    let map = game.map;
    units.iter().step_by(2).for_each(|&unit| {
        _ = game
            .entity(unit)
            .insert(Occupant::new(map, PathRequest::HERE))
    });
    let mut arrivals = 0;
    for _ in 0..600 {
        arrivals += game.arrivals(1).len();
        for &unit in &units {
            let held = game.world().resource::<Occupancy>().tile(unit);
            assert_eq!(
                held,
                game.get::<Occupant>(unit)
                    .and(game.state().world_to_tile(game.position(unit)))
            );
            let knock =
                Vec2::from_angle(rng.f32() * 7.0) * if one_in(rng, 30) { 3.0 } else { 0.05 };
            let line = line_to_target(&game, unit).clamp_length_max(0.4) + knock;
            slide(&mut game, unit, line);
        }
    }
    assert!(
        arrivals == 200 && game.stats().answered < 2 * 200,
        "{arrivals} {:?}",
        game.stats()
    );
}

#[test]
fn a_unit_stands_at_a_link_until_the_game_takes_it_through_and_never_aims_past_a_new_wall() {
    let mut game = Game::drawn("..#....");
    game.spawn(NavPassage::new(
        game.map,
        Passage::OneWayLink(Link::new(at(1, 0), at(3, 0))),
    ));
    let unit = steered(&mut game, at(0, 0), at(6, 0));
    let target_from = |game: &mut Game, x| {
        game.change(unit, |it: &mut Transform| it.translation.x = x);
        game.tick();
        game.get::<Steering>(unit).unwrap().target()
    };
    assert_eq!(
        [0.0, 1.0].map(|x| target_from(&mut game, x)),
        [Some(vec2(1.0, 0.0)), None]
    );
    assert!(
        game.get::<ActivePath>(unit)
            .unwrap()
            .next_step()
            .unwrap()
            .is_link
    );
    assert_eq!(target_from(&mut game, 3.0), Some(vec2(6.0, 0.0)));
    game.set(at(5, 0), WALL);
    assert_eq!(target_from(&mut game, 3.0), None);
}

#[test]
fn a_unit_squeezes_between_two_corners_where_that_is_allowed() {
    let topology = Topology::new(TilemapType::Square, Movement::new(Diagonals::Always));
    let mut game = Game::new(&Model::drawn(".##/#.#/##.").with(topology));
    let unit = steered(&mut game, at(0, 0), at(2, 2));
    game.change(unit, |it: &mut Transform| it.translation.x = 0.3);
    for _ in 0..80 {
        game.tick();
        let line = line_to_target(&game, unit).clamp_length_max(0.07);
        game.change(unit, |it: &mut Transform| {
            it.translation += line.extend(0.0)
        });
    }
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn a_follower_takes_over_from_steering() {
    let mut game = Game::drawn("....");
    let unit = steered(&mut game, at(0, 0), at(3, 0));
    game.tick();
    game.entity(unit).insert(FollowPath::default());
    assert_eq!(game.arrivals(20), [at(3, 0)]);
}

#[test]
fn a_unit_aims_again_when_a_wall_goes_up_on_its_line_and_off_its_path() {
    let mut game = Game::new(&Model::open(7, 4));
    let unit = steered(&mut game, at(0, 0), at(6, 3));
    game.run(2);
    assert_eq!(line_to_target(&game, unit), vec2(6.0, 3.0));
    let path = game.get::<ActivePath>(unit).unwrap().path().clone();
    let is_aside = |pos: &TilePos| {
        path.tiles()
            .iter()
            .all(|it| it.x.abs_diff(pos.x) + it.y.abs_diff(pos.y) > 1)
    };
    let wall = [at(2, 1), at(3, 1), at(3, 2), at(4, 2)]
        .into_iter()
        .find(is_aside)
        .unwrap();
    game.set(wall, WALL);
    game.tick();
    assert_eq!(
        game.get::<ActivePath>(unit).unwrap().remaining(),
        path.tiles()
    );
    assert!(line_to_target(&game, unit).x < 6.0);
}

#[test]
fn lines_keep_out_of_walls_and_distances_add_up_on_changing_maps() {
    for_seeds(40, |_, rng| {
        let map_type = pick(rng, &map_types().into_iter().collect::<Vec<_>>());
        let costs: Vec<_> = (0..400)
            .map(|_| {
                pick(
                    rng,
                    &[PLAIN, PLAIN, PLAIN, PLAIN, PLAIN, TileCost::new(3), WALL],
                )
            })
            .collect();
        let cost = |pos: TilePos| {
            if pos.x == pos.y {
                PLAIN
            } else {
                costs[(20 * pos.y + pos.x) as usize]
            }
        };
        let mut game = Game::new(
            &Model::from_fn(TilemapSize::new(20, 20), Topology::default(), cost).with(map_type),
        );
        let unit = steered(&mut game, at(0, 0), at(19, 19));
        for _ in 0..300 {
            let (here, pos) = (game.position(unit), at(rng.u32(..20), rng.u32(..20)));
            if game.state().tile_to_world(pos).unwrap().distance(here) > 2.0 && pos.x != pos.y {
                game.set(pos, if one_in(rng, 7) { WALL } else { PLAIN });
            }
            game.tick();
            let (steering, state) = (*game.get::<Steering>(unit).unwrap(), game.state());
            let Some(target) = steering.target() else {
                continue;
            };
            for part in 0..=50 {
                let tile = state.world_to_tile(here.lerp(target, part as f32 / 50.0));
                assert!(
                    tile.is_some_and(|it| game.grid().is_open(it)),
                    "{map_type:?} {here} to {target}"
                );
            }
            let tiles = game.get::<ActivePath>(unit).unwrap().remaining().iter();
            let points = tiles.map(|&pos| state.tile_to_world(pos).unwrap());
            let beyond: Vec<_> = points.skip_while(|it| it.distance(target) > 0.01).collect();
            let length: f32 = beyond
                .windows(2)
                .map(|pair| pair[0].distance(pair[1]))
                .sum();
            assert!(
                !beyond.is_empty()
                    && (here.distance(target) + length - steering.distance_left()).abs() < 0.01
            );
            let line = (target - here).clamp_length_max(0.08);
            game.change(unit, |it: &mut Transform| {
                it.translation += line.extend(0.0)
            });
        }
    });
}

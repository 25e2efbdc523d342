//! Followers moving their transforms.

use bevy::time::TimeUpdateStrategy;
use bevy_tilepath::plugin::Stride;

use crate::support::*;

#[track_caller]
fn assert_near(position: Vec2, x: f32, y: f32) {
    assert!(position.distance(Vec2::new(x, y)) < 0.001, "{position}");
}

fn has_arrived(unit: Entity) -> impl Fn(&Game) -> bool {
    move |game| game.status(unit) == PathStatus::Arrived
}

#[test]
fn a_follower_turns_back_from_a_wall_built_just_ahead() {
    let mut game = Game::drawn("S...G/.###./.....");
    let unit = game.send(at(0, 0), at(4, 0), 10.0);
    game.tick();
    assert_near(game.position(unit), 1.0, 0.0);
    game.set(at(2, 0), WALL);
    assert_eq!(game.answers(), [Ok(9.0)]);
    assert_near(game.position(unit), 0.0, 0.0);
    game.run_until(10, has_arrived(unit));
    assert_near(game.position(unit), 4.0, 0.0);
}

#[test]
fn a_follower_waits_at_a_new_wall_while_there_is_no_budget() {
    let mut game = Game::drawn("S...G/.....");
    let unit = game.send(at(0, 0), at(4, 0), 4.0);
    game.tick();
    game.set(at(2, 0), WALL);
    let mut game = game.with_budget(0);
    assert!((0..20).all(|_| game.tick().is_empty()));
    assert_near(game.position(unit), 1.0, 0.0);
    assert_eq!(game.status(unit), PathStatus::Waiting);
}

#[test]
fn a_follower_steps_out_of_a_wall_built_on_it() {
    let mut game = Game::drawn("S.G");
    let unit = game.send(at(0, 0), at(2, 0), 0.0);
    game.tick();
    game.set(at(0, 0), WALL);
    game.entity(unit).insert(FollowPath::with_speed(10.0));
    game.run_until(3, has_arrived(unit));
    assert_near(game.position(unit), 2.0, 0.0);
}

#[test]
fn an_even_follower_goes_round_costly_tiles_at_one_speed_and_shows_its_heading() {
    let mut game = Game::drawn("S49/#4#/#4G");
    let unit = game.send(at(0, 0), at(2, 2), 4.0);
    game.change(unit, |follow: &mut FollowPath| *follow = follow.evenly());
    for (x, y, heading) in [
        (0.8, 0.0, Dir2::X),
        (1.0, 0.6, Dir2::Y),
        (1.0, 1.4, Dir2::Y),
    ] {
        (0..2).for_each(|_| game.update());
        assert_near(game.position(unit), x, y);
        assert_eq!(game.get::<Stride>(unit).unwrap().heading(), Some(heading));
    }
    game.run_until(5, has_arrived(unit));
    assert_eq!(game.get::<Stride>(unit).unwrap().heading(), None);
}

#[test]
fn on_plain_ground_of_any_map_type_an_even_follower_keeps_pace_with_any_other() {
    for map_type in random::map_types() {
        let mut game = Game::new(&Model::open(9, 9).with(map_type));
        let map = game.map;
        game.entity(map).insert(TilemapGridSize::new(32.0, 16.0));
        game.tick();
        let [usual, even] = [(); 2].map(|()| game.send(at(0, 0), at(8, 3), 4.0));
        game.change(even, |follow: &mut FollowPath| *follow = follow.evenly());
        (0..15).for_each(|_| game.update());
        assert!(
            game.position(usual).distance(game.position(even)) < 0.01,
            "{map_type:?}"
        );
    }
}

#[test]
fn a_follower_is_slower_on_costly_tiles_at_any_frame_rate() {
    for frames in [1, 2, 5, 50] {
        let mut game = Game::drawn("S.4../####G");
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Game::TICK * 2 / frames));
        let unit = game.send(at(0, 0), at(4, 1), 7.5);
        for (x, y) in [
            (1.125, 0.0),
            (1.5, 0.0),
            (1.875, 0.0),
            (3.0, 0.0),
            (4.0, 0.5),
        ] {
            (0..frames).for_each(|_| game.update());
            assert_near(game.position(unit), x, y);
        }
    }
}

#[test]
fn new_paths_never_make_a_follower_jump_or_pause() {
    let (model, mut rng) = (Model::open(12, 12), random::Rng::with_seed(1));
    let mut game = Game::new(&model);
    let unit = game.send(at(0, 0), at(11, 11), 3.0);
    let mut travelled = 0.0;
    for tick in 0..300 {
        let (before, goal) = (game.position(unit), random::tile(&mut rng, &model));
        match tick % 7 {
            0 => game.change(unit, |ask: &mut PathRequest| ask.goal = goal.into()),
            // As a game would that knows only where the unit is drawn.
            3 => {
                let from = game.state().world_to_tile(before).unwrap();
                let request = PathRequest::new(game.map, from, goal);
                game.entity(unit).insert(request);
            }
            _ => {}
        }
        game.tick();
        let moved = game.position(unit).distance(before);
        assert!(moved < 0.301, "{moved} on tick {tick}");
        travelled += moved;
    }
    assert!(travelled > 0.8 * 0.3 * 300.0, "{travelled}");
}

#[test]
fn a_speed_that_is_no_speed_stands_still_and_an_infinite_one_arrives() {
    for (speed, x) in [
        (0.0, 0.0),
        (-3.0, 0.0),
        (f32::NAN, 0.0),
        (f32::INFINITY, 2.0),
    ] {
        let mut game = Game::drawn("S.G");
        let unit = game.send(at(0, 0), at(2, 0), speed);
        (0..3).for_each(|_| game.update());
        assert_near(game.position(unit), x, 0.0);
    }
}

#[test]
fn a_follower_under_a_parent_walks_the_map_in_the_world_and_keeps_its_z() {
    let mut game = Game::drawn("S.G");
    (game.entity(game.map)).insert(Transform::from_xyz(100.0, 0.0, 0.0));
    let parent = game.spawn(Transform::from_xyz(0.0, 10.0, 0.0).with_scale(Vec3::splat(2.0)));
    let unit = game.send(at(0, 0), at(2, 0), 5.0);
    (game.entity(unit)).insert((ChildOf(parent), Transform::from_xyz(0.0, 0.0, 3.0)));
    game.run_until(5, has_arrived(unit));
    let translation = game.get::<Transform>(unit).unwrap().translation;
    assert_eq!(translation, Vec3::new(51.0, -5.0, 3.0));
}

#[test]
fn a_follower_announces_a_link_as_it_takes_it() {
    #[derive(Component, Debug, PartialEq)]
    struct Took(TilePos, TilePos);

    let mut game = Game::drawn("S.#.G");
    let stair = Passage::TwoWayLink(Link::new(at(3, 0), at(1, 0)));
    game.spawn(NavPassage::new(game.map, stair));
    let unit = game.send(at(0, 0), at(4, 0), 4.0);
    game.add_observer(|on: On<LinkTaken>, mut commands: Commands| {
        commands.entity(on.entity).insert(Took(on.from, on.to));
    });
    game.run_until(3, |game| game.get::<Took>(unit).is_some());
    assert_eq!(game.get(unit), Some(&Took(at(1, 0), at(3, 0))));
    assert_near(game.position(unit), 3.0, 0.0);
}

#[test]
fn a_unit_that_stops_following_on_its_last_step_has_arrived() {
    let mut game = Game::drawn("SG");
    let unit = game.send(at(0, 0), at(1, 0), 1.0);
    (0..3).for_each(|_| game.update());
    game.entity(unit).remove::<FollowPath>();
    game.run_until(1, has_arrived(unit));
}

#[test]
fn a_follower_carried_by_another_walks_on_its_own_map() {
    let mut game = Game::drawn("S...G/.....");
    let ship = game.send(at(3, 1), at(3, 1), 10.0);
    game.tick();
    let crew = game.send(at(0, 0), at(4, 0), 10.0);
    game.entity(crew).insert(ChildOf(ship));
    game.run_until(20, has_arrived(crew));
    assert_near(game.position(crew) + game.position(ship), 4.0, 0.0);
}

#[test]
fn a_follower_under_a_scale_of_zero_stands_on_its_tile() {
    let flat = Vec3::new(2.0, 2.0, 0.0);
    for blank_ticks in [0..0, 0..1, 2..3, 2..9] {
        let mut game = Game::drawn("S.G");
        let parent = game.spawn(Transform::default());
        let unit = game.send(at(0, 0), at(2, 0), 5.0);
        (game.entity(unit)).insert((ChildOf(parent), Transform::from_xyz(0.0, 0.0, 3.0)));
        for tick in 0..10 {
            let scale = if blank_ticks.contains(&tick) {
                Vec3::ZERO
            } else {
                flat
            };
            game.entity(parent).insert(Transform::from_scale(scale));
            game.tick();
            assert!(game.position(unit).is_finite());
        }
        assert_eq!(game.status(unit), PathStatus::Arrived);
        assert_eq!(
            game.get::<Transform>(unit).unwrap().translation,
            Vec3::new(1.0, 0.0, 3.0)
        );
    }
}

#[test]
fn a_map_scaled_to_nothing_for_a_tick_neither_stops_nor_moves_a_follower() {
    let mut game = Game::drawn("S...G");
    let unit = game.send(at(0, 0), at(4, 0), 4.0);
    for scale in [1.0, 0.0, 1.0] {
        (game.entity(game.map)).insert(Transform::from_scale(Vec3::splat(scale)));
        game.tick();
    }
    assert_near(game.position(unit), 1.2, 0.0);
}

#[test]
fn followers_and_pursuers_walk_a_map_in_the_xz_plane_at_their_own_height() {
    let mut game = Game::new(&Model::open(5, 5));
    let floor = Transform::from_xyz(10.0, 2.0, 0.0)
        .with_rotation(Quat::from_rotation_x(-core::f32::consts::FRAC_PI_2));
    game.entity(game.map).insert(floor);
    let target = game.spawn(Transform::from_xyz(13.0, 7.0, -4.0));
    for (start, height) in [(Vec3::ZERO, 2.0), (Vec3::new(10.0, 2.5, 0.0), 2.5)] {
        let request = PathRequest::new(game.map, at(0, 0), at(0, 0));
        let pursue = Pursue::within(target, 0..=0);
        let unit = game.spawn((
            request,
            pursue,
            FollowPath::default(),
            Transform::from_translation(start),
        ));
        game.run_until(30, has_arrived(unit));
        let point = game.get::<Transform>(unit).unwrap().translation;
        assert!(
            point.distance(Vec3::new(13.0, height, -4.0)) < 0.001,
            "{point}"
        );
        assert_eq!(game.state().world_to_tile_3d(point), Some(at(3, 4)));
    }
    let centre = game.state().tile_to_world_3d(at(3, 4)).unwrap();
    assert!(centre.distance(Vec3::new(13.0, 2.0, -4.0)) < 0.001);
}

#[test]
fn a_large_units_profile_converts_positions_as_its_followers_stand() {
    for (map_type, size) in random::map_types()
        .into_iter()
        .flat_map(|it| [(it, 2), (it, 3)])
    {
        let mut game = Game::new(&Model::open(20, 20).with(map_type));
        let profile = Profile::default().with_size(UnitSize::new(size).unwrap());
        let grid = game.spawn(NavProfile::new(game.map, profile));
        let request = PathRequest::new(grid, at(6, 7), at(10, 10));
        let unit = game.spawn((request, FollowPath::with_speed(50.0)));
        game.run_until(9, has_arrived(unit));
        let (state, stands) = (game.get::<GridState>(grid).unwrap(), game.position(unit));
        assert!(state.tile_to_world(at(10, 10)).unwrap().distance(stands) < 0.001);
        assert_eq!(state.world_to_tile(stands), Some(at(10, 10)));
        if (map_type, size) == (TilemapType::Square, 3) {
            assert_near(stands, 11.0, 11.0);
            assert_eq!(state.world_to_tile(Vec2::ZERO), Some(at(0, 0)));
        }
    }
}

#[test]
fn a_unit_stands_on_its_start_while_it_waits_and_if_it_has_no_path() {
    for budget in [0, 1000] {
        let mut game = Game::drawn("....#...").with_budget(budget);
        let request = PathRequest::new(game.map, at(6, 0), at(0, 0));
        let unit = game.spawn((request, FollowPath::default()));
        game.tick();
        assert_eq!(game.position(unit), vec2(6.0, 0.0));
    }
}

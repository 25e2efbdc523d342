//! Tile entities, layers and passages reaching their grids.

use bevy::ecs::{entity_disabling::Disabled, schedule::LogLevel, schedule::ScheduleBuildSettings};
use bevy_tilepath::plugin::NavRejected;

use crate::support::*;

fn row(game: &Game) -> Vec<Option<u8>> {
    let grid = game.grid();
    let cost = |x| grid.cost(at(x, 0)).unwrap().get();
    (0..grid.size().x).map(cost).collect()
}

#[test]
fn tiles_and_their_map_may_arrive_in_any_order() {
    let steps: [fn(&mut World, Entity, Entity); 4] = [
        |world, map, _| _ = world.entity_mut(map).insert(NavGrid::default()),
        |world, map, _| _ = world.entity_mut(map).insert(TilemapSize::new(2, 1)),
        |world, map, tile| _ = world.entity_mut(tile).insert((at(1, 0), TilemapId(map))),
        |world, _, tile| _ = world.entity_mut(tile).insert(TileCost::new(5)),
    ];
    let orders = (0..256_usize).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3));
    for order in orders.filter(|order| (0..4).all(|step| order.contains(&step))) {
        let mut game = Game::drawn(".");
        let tile = game.spawn(());
        game.map = game.spawn(());
        for step in order {
            steps[step](game.app.world_mut(), game.map, tile);
            game.tick();
        }
        assert_eq!(row(&game), [None, Some(5)], "{order:?}");
    }
}

#[test]
fn each_way_of_changing_a_cost_is_reported_in_one_version() {
    let mut game = Game::drawn("2222222");
    let version = game.grid().version().get();
    game.set(at(0, 0), WALL);
    *game.tile(at(1, 0)).get_mut().unwrap() = TileCost::new(7);
    game.tile(at(2, 0)).remove::<TileCost>();
    game.tile(at(3, 0)).despawn();
    game.tile(at(4, 0)).remove::<TilePos>();
    // None of these is a real change.
    game.set(at(5, 0), WALL);
    game.set(at(5, 0), TileCost::new(2));
    game.tile(at(6, 0)).insert(Disabled);
    game.tick();
    let changes = game.messages::<TileChanged>();
    let new: Vec<_> = changes.iter().map(|c| (c.pos.x, c.new.get())).collect();
    assert_eq!(
        new,
        [(0, None), (1, Some(7)), (2, Some(1)), (3, None), (4, None)]
    );
    for change in changes {
        assert_eq!((change.grid, change.old), (game.map, TileCost::new(2)));
        assert_eq!(change.version.get(), version + 1);
    }
    game.set(at(0, 0), WALL);
    game.tick();
    assert_eq!(game.grid().version().get(), version + 1);
    assert_eq!(game.messages::<TileChanged>(), []);
}

#[test]
fn a_zero_cost_and_a_tile_off_the_map_are_rejected_by_name() {
    let mut game = Game::drawn("33");
    let free = game.tile(at(0, 0)).insert(TileCost::new(0)).id();
    let stray = game.spawn((at(2, 0), TilemapId(game.map), WALL));
    let thin_wall = Passage::ThinWall(at(0, 0), at(0, 0));
    let passage = game.spawn(NavPassage::new(game.map, thin_wall));
    game.tick();
    let rejected = [
        (free, GridError::ZeroCost(at(0, 0))),
        (stray, GridError::OffMap(at(2, 0))),
        (passage, GridError::NotNeighbours(at(0, 0), at(0, 0))),
    ];
    let rejected = rejected.map(|(entity, error)| NavRejected { entity, error });
    assert_eq!(game.messages::<NavRejected>(), rejected);
    assert_eq!(row(&game), [Some(1), Some(3)]);
    game.tick();
    assert_eq!(game.messages::<NavRejected>(), []);
}

#[test]
fn a_map_past_the_limit_is_rejected_and_recovers() {
    let mut game = Game::drawn("3");
    game.entity(game.map).insert(TilemapSize::new(5000, 5000));
    game.tick();
    let error = game.messages::<NavRejected>()[0].error;
    assert!(matches!(error, GridError::TooLarge { .. }));
    game.ask(at(0, 0), at(0, 0));
    assert_eq!(game.answers(), [Err(PathError::EmptyGrid)]);
    game.entity(game.map).insert(TilemapSize::new(1, 1));
    assert_eq!(game.answers(), [Ok(0.0)]);
    assert_eq!(row(&game), [Some(3)]);
}

#[test]
fn a_missing_tile_and_a_missing_cost_have_their_own_defaults() {
    let mut game = Game::drawn("...");
    game.tile(at(0, 0)).despawn();
    game.tile(at(1, 0)).remove::<TileCost>();
    game.change(game.map, |nav: &mut NavGrid| {
        (nav.no_tile, nav.no_cost) = (TileCost::new(9), TileCost::new(4));
    });
    game.tick();
    assert_eq!(row(&game), [Some(9), Some(4), Some(1)]);
}

#[test]
fn resizing_the_map_reroutes_its_units() {
    let mut game = Game::drawn("S#G/.#./...");
    game.ask(at(0, 0), at(2, 0));
    for (size, answer) in [
        ((3, 3), Ok(6.0)),
        ((3, 2), Err(PathError::Unreachable)),
        ((2, 2), Err(PathError::GoalOffMap(at(2, 0)))),
        ((300, 40), Ok(6.0)),
    ] {
        game.entity(game.map)
            .insert(TilemapSize::new(size.0, size.1));
        assert_eq!(game.answers(), [answer]);
    }
    game.set(at(1, 0), PLAIN);
    assert_eq!(game.answers(), [Ok(2.0)]);
}

#[test]
fn changing_the_movement_reroutes_units() {
    let mut game = Game::drawn("S./.G");
    game.ask(at(0, 0), at(1, 1));
    let eight_way = Movement::EIGHT_WAY.with_diagonal_cost(DiagonalCost::ONE);
    for (movement, cost) in [
        (eight_way, 1.0),
        (Movement::FOUR_WAY, 2.0),
        (eight_way, 1.0),
    ] {
        game.entity(game.map).insert(NavGrid::new(movement));
        assert_eq!(game.answers(), [Ok(cost)]);
    }
}

#[test]
fn despawning_the_map_fails_its_requests() {
    let mut game = Game::drawn("S....G");
    let unit = game.send(at(0, 0), at(5, 0), 1.0);
    let flyers = game.spawn(NavProfile::new(game.map, Profile::flying()));
    let flyer = game.spawn(PathRequest::new(flyers, at(0, 0), at(5, 0)));
    game.tick();
    game.entity(game.map).despawn();
    assert_eq!(game.answers(), [Err(PathError::NoGrid); 2]);
    assert_eq!((game.cost_left(unit), game.cost_left(flyer)), (None, None));
}

#[test]
fn a_request_made_before_its_grid_is_served_when_the_grid_comes() {
    let mut game = Game::drawn("S.G");
    let nav = game.entity(game.map).take::<NavGrid>().unwrap();
    let size = game.entity(game.map).take::<TilemapSize>().unwrap();
    let unit = game.ask(at(0, 0), at(2, 0));
    assert_eq!(game.answers(), [Err(PathError::NoGrid)]);
    game.entity(game.map).insert(nav);
    assert_eq!(game.answers(), []);
    assert_eq!(game.status(unit), PathStatus::Waiting);
    game.entity(game.map).insert(size);
    assert_eq!(game.answers(), [Ok(2.0)]);
}

#[test]
fn a_wall_on_its_own_layer_moves_with_its_tile_pos_and_goes_when_despawned() {
    let mut game = Game::drawn("S.G/.../...");
    let layer = game.add_layer();
    let wall = game.spawn((at(1, 1), TilemapId(layer), WALL, TileVisible(false)));
    game.ask(at(0, 0), at(2, 0));
    assert_eq!(game.answers(), [Ok(2.0)]);
    game.change(wall, |pos: &mut TilePos| *pos = at(1, 0));
    assert_eq!(game.answers(), [Ok(4.0)]);
    game.entity(wall).despawn();
    assert_eq!(game.answers(), [Ok(2.0)]);
}

#[test]
fn removing_a_bridge_or_its_layer_restores_the_water() {
    let mut game = Game::drawn("3###");
    let layer = game.add_layer();
    let [bridge, _] = [1, 2].map(|x| game.spawn((at(x, 0), TilemapId(layer), PLAIN)));
    // Decoration has no cost, and hides none.
    game.spawn((at(0, 0), TilemapId(layer)));
    game.tick();
    assert_eq!(row(&game), [Some(3), Some(1), Some(1), None]);
    game.entity(bridge).despawn();
    game.tick();
    assert_eq!(row(&game), [Some(3), None, Some(1), None]);
    game.entity(layer).despawn();
    game.tick();
    assert_eq!(row(&game), [Some(3), None, None, None]);
}

#[test]
fn a_child_tilemap_drawn_in_front_covers_the_one_behind() {
    let mut game = Game::drawn("55");
    for (x, z) in [(0, 1.0), (1, -1.0)] {
        let place = (ChildOf(game.map), Transform::from_xyz(0.0, 0.0, z));
        let child = game.spawn((TilemapSize::new(2, 1), place));
        game.spawn((at(x, 0), TilemapId(child), PLAIN));
    }
    game.tick();
    assert_eq!(row(&game), [Some(1), Some(5)]);
}

#[test]
fn a_chunk_at_an_offset_extends_the_grid_and_keeps_its_place_in_the_world() {
    let mut game = Game::drawn("S.");
    game.ask(at(0, 0), at(3, 0));
    let off_map = Err(PathError::GoalOffMap(at(3, 0)));
    assert_eq!(game.answers(), [off_map]);
    let chunk = game.spawn((
        TilemapSize::new(2, 1),
        NavLayer::new(game.map).at(UVec2::new(2, 0)),
        Transform::from_xyz(50.0, 7.0, 0.0),
    ));
    for x in 0..2 {
        game.spawn((at(x, 0), TilemapId(chunk), TileCost::new(3)));
    }
    assert_eq!(game.answers(), [Ok(7.0)]);
    let point = Vec2::new(51.0, 7.0);
    assert_eq!(game.state().tile_to_world(at(3, 0)), Some(point));
    assert_eq!(game.state().world_to_tile(point), Some(at(3, 0)));
    game.entity(chunk).despawn();
    assert_eq!(game.answers(), [off_map]);
}

#[test]
fn a_point_belongs_to_the_lowest_visible_floor() {
    let mut game = Game::drawn("..");
    let floor = NavLayer::new(game.map).at(UVec2::new(3, 0));
    let upper = game.spawn((TilemapSize::new(2, 1), floor));
    let (shown, hidden) = (InheritedVisibility::VISIBLE, InheritedVisibility::HIDDEN);
    for (below, above, x) in [
        (shown, shown, 1),
        (hidden, shown, 4),
        (shown, hidden, 1),
        (hidden, hidden, 1),
    ] {
        game.entity(game.map).insert(below);
        game.entity(upper).insert(above);
        game.tick();
        assert_eq!(game.state().world_to_tile(Vec2::X), Some(at(x, 0)));
    }
}

#[test]
fn grids_are_independent() {
    let first = Game::drawn("S.G");
    let other = first.map;
    let mut game = Game::in_app(first.app, &Model::drawn("S5G"));
    let units = [other, game.map].map(|map| game.spawn(PathRequest::new(map, at(0, 0), at(2, 0))));
    game.tick();
    assert_eq!(units.map(|u| game.cost_left(u)), [Some(2.0), Some(6.0)]);
    game.set(at(1, 0), WALL);
    game.tick();
    assert_eq!(units.map(|u| game.cost_left(u)), [Some(2.0), None]);
    assert_eq!(game.get::<GridState>(other).unwrap().stats().judged, 0);
}

#[test]
fn positions_convert_as_the_tilemap_draws_them() {
    let (pitch, art) = (
        TilemapGridSize::new(16.0, 12.0),
        TilemapTileSize::new(18.0, 20.0),
    );
    let turned = Transform::from_xyz(30.0, -70.0, 2.0).with_rotation(Quat::from_rotation_z(0.6));
    let scaled = Transform::from_xyz(5.0, 9.0, 1.0).with_scale(Vec3::new(2.0, -3.0, 1.0));
    let custom = TilemapAnchor::Custom(Vec2::new(0.2, -0.4));
    for map_type in random::map_types() {
        let model = Model::open(5, 4).with(map_type);
        let mut game = Game::new(&model);
        let parent = game.spawn(scaled);
        for anchor in [
            TilemapAnchor::None,
            TilemapAnchor::Center,
            TilemapAnchor::TopLeft,
            custom,
        ] {
            (game.entity(game.map)).insert((pitch, art, anchor, turned, ChildOf(parent)));
            game.tick();
            for pos in model.positions() {
                let local = pos.center_in_world(&model.size, &pitch, &art, &map_type, &anchor);
                let drawn = (scaled * (turned * local.extend(0.0))).truncate();
                let centre = game.state().tile_to_world(pos).unwrap();
                assert!(centre.distance(drawn) < 0.01, "{map_type:?} {anchor:?}");
                assert_eq!(game.state().world_to_tile(drawn + Vec2::ONE), Some(pos));
                for off in [vec2(6.7, 4.9), vec2(-7.3, 3.1), vec2(2.3, -5.7)] {
                    let point = (scaled * (turned * (local + off).extend(0.0))).truncate();
                    let tile = TilePos::from_world_pos(
                        &(local + off),
                        &model.size,
                        &pitch,
                        &art,
                        &map_type,
                        &anchor,
                    );
                    assert_eq!(game.state().world_to_tile(point), tile, "{map_type:?}");
                }
            }
        }
        assert_eq!(game.state().tile_to_world(at(5, 0)), None);
        for far in [1e4, -1e4, 1e30, f32::INFINITY, f32::NAN] {
            assert_eq!(game.state().world_to_tile(Vec2::splat(far)), None);
        }
    }
}

#[test]
fn a_fixed_schedule_misses_nothing_on_the_frames_that_it_skips() {
    let mut app = Game::app(TilePathPlugin::default().in_schedule(FixedUpdate));
    app.insert_resource(Time::<Fixed>::from_duration(Game::TICK * 5));
    let mut game = Game::in_app(app, &Model::drawn("S#G/.#./..."));
    let [unit, quitter] = [(); 2].map(|()| game.ask(at(0, 0), at(2, 0)));
    game.run_until(5, |game| game.cost_left(unit) == Some(6.0));
    game.tile(at(1, 0)).remove::<TileCost>();
    game.entity(quitter).despawn();
    game.run_until(5, |game| game.cost_left(unit) == Some(2.0));
    assert_eq!(game.stats().judged, 1);
}

#[test]
fn the_plugin_needs_no_other_and_its_systems_have_one_order() {
    let mut app = App::new();
    app.add_plugins(TilePathPlugin::default())
        .configure_schedules(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..default()
        });
    let mut game = Game::in_app(app, &Model::drawn("S.G"));
    game.send(at(0, 0), at(2, 0), 1.0);
    assert_eq!(game.answers(), [Ok(2.0)]);
}

#[test]
fn of_several_links_between_two_tiles_the_cheapest_counts_while_it_lasts() {
    let mut game = Game::drawn(".#.");
    let link = |toll| Link::new(at(0, 0), at(2, 0)).with_toll(toll);
    let [costly, cheap, twin] = [
        Passage::OneWayLink(link(9)),
        Passage::TwoWayLink(link(2)),
        Passage::OneWayLink(link(2)),
    ]
    .map(|kind| game.spawn(NavPassage::new(game.map, kind)));
    let stages = [
        (twin, vec![link(2), link(2).reversed()]),
        (cheap, vec![link(9)]),
        (costly, vec![]),
    ];
    game.tick();
    for (gone, left) in stages {
        game.entity(gone).despawn();
        game.tick();
        assert_eq!(game.grid().links().collect::<Vec<_>>(), left);
    }
}

#[test]
fn tiles_that_come_and_go_while_a_fixed_schedule_is_paused_take_no_more_and_more_memory() {
    let app = Game::app(TilePathPlugin::default().in_schedule(FixedUpdate));
    let mut game = Game::in_app(app, &Model::drawn(".3."));
    game.tick();
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.tick();
    game.tile(at(1, 0)).despawn();
    let [_, late] = [(); 2].map(|()| {
        allocation_counter::measure(|| {
            for _ in 0..300 {
                let tiles = [(); 50].map(|()| game.spawn((at(0, 0), TilemapId(game.map), WALL)));
                tiles
                    .into_iter()
                    .for_each(|tile| game.entity(tile).despawn());
                game.tick();
            }
        })
    });
    assert!(late.bytes_current < 10_000, "{late:?}");
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.tick();
    assert_eq!(row(&game), [Some(1), None, Some(1)]);
}

#[test]
fn a_profile_is_emptied_with_a_grid_that_passes_the_limit() {
    let mut game = Game::drawn("...");
    let profile = game.spawn(NavProfile::new(game.map, default()));
    let unit = game.spawn(PathRequest::new(profile, at(0, 0), at(2, 0)));
    assert_eq!(game.answers(), [Ok(2.0)]);
    let map = game.map;
    game.entity(map).insert(TilemapSize::new(5000, 5000));
    game.settle();
    assert_eq!(game.status(unit), PathStatus::Failed(PathError::EmptyGrid));
}

#[test]
fn a_link_past_the_limit_is_rejected_and_taken_when_there_is_room() {
    let (model, most) = (Model::open(17, 17), Grid::MAX_LINKS);
    let mut game = Game::new(&model);
    let pairs = model
        .positions()
        .flat_map(|from| model.positions().map(move |to| (from, to)));
    let links = pairs.filter(|(from, to)| from != to).take(most + 1);
    let link = |(from, to)| {
        game.spawn(NavPassage::new(
            game.map,
            Passage::OneWayLink(Link::new(from, to)),
        ))
    };
    let links: Vec<_> = links.map(link).collect();
    game.tick();
    let [rejected] = game.messages::<NavRejected>()[..] else {
        panic!("one is too many")
    };
    assert_eq!(rejected.error, GridError::TooManyLinks);
    let taken = links.iter().find(|&&link| link != rejected.entity).unwrap();
    game.entity(*taken).despawn();
    game.tick();
    assert_eq!(game.grid().links().count(), most);
}

#[test]
fn a_tile_with_only_a_terrain_keeps_the_cost_beneath_and_a_bridge_hides_the_terrain() {
    const WATER: Terrain = Terrain(1);
    let mut game = Game::drawn("#5#");
    let layer = game.add_layer();
    (0..2).for_each(|x| _ = game.spawn((at(x, 0), TilemapId(layer), WATER)));
    game.tile(at(2, 0)).insert(WATER);
    game.spawn((at(2, 0), TilemapId(layer), PLAIN));
    game.tick();
    assert_eq!(row(&game), [None, Some(5), Some(1)]);
    let kinds = [0, 1, 2].map(|x| game.state().terrain(at(x, 0)));
    assert_eq!(kinds, [WATER, WATER, Terrain(0)]);
}

#[test]
fn a_grid_without_its_search_settings_is_still_mirrored() {
    let mut game = Game::drawn("...");
    let map = game.map;
    game.entity(map).remove::<SearchSettings>();
    game.set(at(1, 0), WALL);
    game.ask(at(0, 0), at(2, 0));
    assert_eq!(game.answers(), [Err(PathError::Unreachable)]);
}

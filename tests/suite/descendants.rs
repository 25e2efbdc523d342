//! Tilemaps beneath a grid, laid out as map loaders lay them out.

use bevy_tilepath::plugin::NavRejected;

use crate::support::*;

/// A game whose grid is on a level with no tilemap of its own.
fn level() -> Game {
    let mut game = Game::drawn(".");
    game.map = game.spawn(NavGrid {
        no_tile: PLAIN,
        ..default()
    });
    game
}

/// Adds a tilemap that covers 64 by 64 units of the world.
fn layer(game: &mut Game, pitch: u32, place: Vec3) -> TilemapId {
    let size = TilemapSize::new(64 / pitch, 64 / pitch);
    let pitch = TilemapGridSize::new(pitch as f32, pitch as f32);
    let parent = ChildOf(game.map);
    TilemapId(game.spawn((size, pitch, Transform::from_translation(place), parent)))
}

#[test]
fn the_cells_are_those_of_the_layer_with_costs() {
    let mut game = level();
    for (pitch, z) in [(32, 0.0), (8, 2.0)] {
        let art = layer(&mut game, pitch, Vec3::Z * z);
        game.spawn((at(1, 1), art));
    }
    let walls = layer(&mut game, 16, Vec3::Z);
    let wall = game.spawn((at(2, 1), walls, WALL));
    game.tick();
    assert_eq!(game.grid().cost(at(2, 1)), Some(WALL));
    game.entity(wall).despawn();
    game.tick();
    assert_eq!(game.grid().size(), TilemapSize::new(4, 4));
    assert_eq!(game.state().tile_to_world(at(3, 1)), Some(vec2(48.0, 16.0)));
    assert_eq!(game.messages::<NavRejected>(), []);
}

#[test]
fn costs_on_finer_cells_are_refused_once() {
    let mut game = level();
    let (coarse, fine) = (
        layer(&mut game, 16, Vec3::ZERO),
        layer(&mut game, 8, Vec3::Z),
    );
    game.spawn((at(0, 0), coarse, WALL));
    game.tick();
    game.spawn((at(1, 1), fine, WALL));
    game.tick();
    let (entity, error) = (fine.0, GridError::CellSize);
    assert_eq!(
        game.messages::<NavRejected>(),
        [NavRejected { entity, error }]
    );
    game.tick();
    assert_eq!(game.messages::<NavRejected>(), []);
    assert_eq!(game.grid().cost(at(1, 1)), Some(PLAIN));
}

#[test]
fn the_lowest_layer_with_tiles_places_the_grid() {
    let mut game = level();
    layer(&mut game, 16, vec3(0.0, 40.0, 0.0));
    let ground = layer(&mut game, 16, vec3(8.0, 8.0, 0.0));
    let trees = layer(&mut game, 16, vec3(0.0, 40.0, 1.0));
    game.spawn((at(0, 0), ground));
    game.spawn((at(1, 1), trees, WALL));
    game.tick();
    assert_eq!(game.grid().cost(at(1, 1)), Some(WALL));
    assert_eq!(game.state().tile_to_world(at(0, 0)), Some(vec2(8.0, 8.0)));
    assert_eq!(game.state().world_to_tile(vec2(8.0, 85.0)), None);
}

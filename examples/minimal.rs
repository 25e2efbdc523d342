//! A unit walks to and fro. Click to build walls, and it finds its way round them. Right-click takes one down.

mod common;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use clap::Parser;

const SIZE: TilemapSize = TilemapSize::new(19, 11);
const WALL: TileTextureIndex = TileTextureIndex(1);

fn main() -> AppExit {
    App::new()
        .add_plugins((common::Example::parse(), TilemapPlugin))
        .add_plugins(TilePathPlugin::default())
        .add_systems(Startup, spawn)
        .add_systems(Update, (build_walls, show_path))
        .add_observer(turn_back)
        .run()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let (map, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(SIZE));
    fill_tilemap(default(), SIZE, TilemapId(map), &mut commands, &mut storage);
    for tile in (2..9).filter_map(|y| storage.get(&TilePos::new(9, y))) {
        commands.entity(tile).insert((TileCost::WALL, WALL));
    }
    let tilemap = TilemapBundle {
        size: SIZE,
        storage,
        texture: TilemapTexture::Single(assets.load("minimal.png")),
        tile_size: TilemapTileSize::new(64.0, 64.0),
        grid_size: TilemapGridSize::new(64.0, 64.0),
        anchor: TilemapAnchor::Center,
        ..default()
    };
    commands.entity(map).insert((tilemap, NavGrid::default()));
    commands.spawn((
        PathRequest::new(map, TilePos::new(1, 5), TilePos::new(17, 5)),
        FollowPath::with_speed(4.0),
        Sprite::from_color(Color::WHITE, Vec2::splat(32.0)),
        Transform::from_xyz(0.0, 0.0, 1.0),
    ));
    commands.spawn(common::camera());
    commands.spawn(Text::default());
}

fn turn_back(arrived: On<Arrived>, mut request: Single<&mut PathRequest>) {
    request.goal = TilePos::new(SIZE.x - 1 - arrived.tile.x, arrived.tile.y).into();
}

fn build_walls(
    mouse: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    map: Single<(&GridState, &TileStorage)>,
    mut commands: Commands,
) {
    let change = match mouse.get_pressed().next() {
        Some(MouseButton::Left) => (TileCost::WALL, WALL),
        Some(MouseButton::Right) => default(),
        _ => return,
    };
    if let Some(cursor) = window.cursor_position()
        && let Ok(point) = camera.0.viewport_to_world_2d(camera.1, cursor)
        && let Some(tile) = map.0.world_to_tile(point).and_then(|pos| map.1.get(&pos))
    {
        commands.entity(tile).insert(change);
    }
}

fn show_path(
    unit: Single<(&PathStatus, Option<&ActivePath>)>,
    map: Single<&GridState>,
    mut text: Single<&mut Text>,
    mut gizmos: Gizmos,
) {
    let tiles = unit.1.map_or(&[][..], ActivePath::remaining);
    gizmos.linestrip_2d(
        tiles.iter().filter_map(|&pos| map.tile_to_world(pos)),
        Color::WHITE,
    );
    text.0 = match unit.0 {
        PathStatus::Failed(error) => format!("No path: {error}. Right-click takes a wall down."),
        _ => "Click to build a wall. Right-click takes one down.".into(),
    };
}

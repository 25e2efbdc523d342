//! Endless terrain, loaded in chunks round a player whom a pack pursues. Click anywhere to go there.

mod common;

use bevy::{color::palettes::tailwind::*, platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use clap::Parser;

const CHUNK: TilemapSize = TilemapSize::new(16, 16);
const SIDE: IVec2 = IVec2::splat(CHUNK.x as i32);
/// The chunks loaded on each side of the player's.
const RADIUS: i32 = 2;
const PITCH: f32 = 12.0;
const PACK: i32 = 40;

#[derive(Component)]
struct Player;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::Example::parse(), TilemapPlugin))
        .add_plugins(TilePathPlugin::default())
        .insert_resource(ClearColor(SLATE_900.into()))
        .add_systems(Startup, spawn)
        .add_systems(Update, (stream, steer, show))
        .run()
}

fn spawn(mut commands: Commands) {
    let (world, start) = (
        commands
            .spawn((
                NavGrid::default(),
                Transform::default(),
                Visibility::default(),
            ))
            .id(),
        TilePos::new(0, 0),
    );
    let looks = |colour, side| {
        (
            Sprite::from_color(colour, Vec2::splat(side * PITCH)),
            Transform::from_xyz(0.0, 0.0, 1.0),
        )
    };
    // `Near` leads towards a goal that is not loaded, and on as ground arrives.
    let far_away = Goal::Near(TilePos::from_signed(IVec2::new(-5000, -2000)));
    let player = (
        Player,
        PathRequest::new(world, start, far_away),
        FollowPath::with_speed(9.0),
    );
    let player = commands.spawn((player, looks(Color::WHITE, 1.0))).id();
    for number in 0..PACK {
        let den = TilePos::from_signed(IVec2::new(3 + number % 5, number / 5 - 4));
        let hunter = (
            PathRequest::new(world, den, den),
            Pursue::within(player, 1..=4),
            Occupant::new(world, den),
        );
        let legs = (
            FollowPath::with_speed(8.5 + number as f32 / 16.0),
            EscapeWalls,
        );
        commands.spawn((hunter, legs, looks(ROSE_600.into(), 0.7)));
    }
    commands.spawn(Camera2d);
    commands.spawn((
        Text::default(),
        Node {
            margin: UiRect::all(px(12)),
            ..default()
        },
        BackgroundColor(SLATE_900.into()),
    ));
}

/// Chunks need only be children of the grid, placed by their transforms.
fn stream(
    mut loaded: Local<HashMap<IVec2, Entity>>,
    player: Single<&PathRequest, With<Player>>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let middle = player.from.signed().div_euclid(SIDE);
    for (_, chunk) in
        loaded.extract_if(|place, _| place.chebyshev_distance(middle) > RADIUS as u32 + 1)
    {
        commands.entity(chunk).despawn();
    }
    for place in
        (-RADIUS..=RADIUS).flat_map(|x| (-RADIUS..=RADIUS).map(move |y| middle + IVec2::new(x, y)))
    {
        loaded
            .entry(place)
            .or_insert_with(|| spawn_chunk(&mut commands, &assets, player.grid, place * SIDE));
    }
}

fn spawn_chunk(
    commands: &mut Commands,
    assets: &AssetServer,
    world: Entity,
    corner: IVec2,
) -> Entity {
    let (chunk, mut storage) = (
        commands.spawn(ChildOf(world)).id(),
        TileStorage::empty(CHUNK),
    );
    for position in (0..CHUNK.x).flat_map(|x| (0..CHUNK.y).map(move |y| TilePos::new(x, y))) {
        let (cost, colour) = ground(corner + position.signed());
        let tile = TileBundle {
            position,
            tilemap_id: TilemapId(chunk),
            color: TileColor(colour.into()),
            ..default()
        };
        storage.set(&position, commands.spawn((tile, cost, ChildOf(chunk))).id());
    }
    let picture = 44.0;
    let tilemap = TilemapBundle {
        size: CHUNK,
        storage,
        texture: TilemapTexture::Single(assets.load("square.png")),
        tile_size: TilemapTileSize::new(picture, picture),
        grid_size: TilemapGridSize::new(picture, picture),
        transform: Transform::from_translation((corner.as_vec2() * PITCH).extend(0.0))
            .with_scale(Vec3::splat(PITCH / picture)),
        ..default()
    };
    commands.entity(chunk).insert(tilemap).id()
}

/// Lakes, marsh, grass, forest and rock, from waves that never repeat together.
fn ground(tile: IVec2) -> (TileCost, Srgba) {
    let wave = |x: f32, y: f32| tile.as_vec2().dot(Vec2::new(x, y)).sin();
    match wave(0.21, 0.07)
        + wave(-0.09, 0.27)
        + wave(0.31, -0.19) * wave(0.05, 0.13)
        + wave(0.6, 0.5) / 4.0
    {
        ..-1.4 => (TileCost::WALL, SKY_700),
        ..-1.0 => (TileCost::new(3), TEAL_600),
        ..0.8 => (TileCost::PLAIN, LIME_600),
        ..1.4 => (TileCost::new(2), GREEN_800),
        _ => (TileCost::WALL, STONE_500),
    }
}

fn steer(
    pointer: common::Pointer,
    world: Single<&GridState>,
    mut player: Single<&mut PathRequest, With<Player>>,
) {
    let click = pointer.in_world().filter(|_| pointer.clicked());
    if let Some(goal) = click.and_then(|point| world.position_at(point.extend(0.0))) {
        player.goal = Goal::Near(goal);
    }
}

fn show(
    world: Single<&GridState>,
    player: Single<(&Transform, &PathRequest, Option<&ActivePath>), With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
    mut text: Single<&mut Text>,
    mut gizmos: Gizmos,
) {
    let (place, request, active) = *player;
    camera.translation = place.translation;
    text.0 = format!(
        "At {}. Click to go there, loaded or not.",
        request.from.signed()
    );
    let ahead = active.map_or(&[][..], ActivePath::remaining);
    gizmos.linestrip_2d(
        ahead.iter().filter_map(|&pos| world.tile_to_world(pos)),
        Color::WHITE,
    );
}

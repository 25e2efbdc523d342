//! Two armies of 1,000 cross through gaps. Drag to draw walls, and right-drag to erase them.
//!
//! Each soldier is a `PathRequest` and an `Occupant`. No code here has any part in their making way.

mod common;

use bevy::{camera::ScalingMode, color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use clap::Parser;

const SIZE: TilemapSize = TilemapSize::new(160, 84);
/// An army stands in 25 ranks of 40, with a tile between neighbours.
const RANKS: u32 = 25;
const FILES: u32 = 40;
const SPEED: f32 = 8.0;
const HELP: &str = "Drag to draw walls. Right-drag to erase.";

#[derive(Component)]
struct Soldier {
    /// Its place in the ranks on the side that it is not marching to.
    other_post: TilePos,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((common::Example::parse(), TilemapPlugin))
        .add_plugins(TilePathPlugin::default())
        .insert_resource(ClearColor(SLATE_950.into()))
        .add_systems(Startup, (spawn_map, spawn_armies).chain())
        .add_systems(Update, ((draw, paint).chain(), march_back, count))
        .run()
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let (map, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(SIZE));
    for pos in (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| TilePos::new(x, y))) {
        let is_wall = (79..81).contains(&pos.x) && !(6..15).contains(&(pos.y % 21));
        let cost = if is_wall {
            TileCost::WALL
        } else {
            TileCost::PLAIN
        };
        let tile = TileBundle {
            position: pos,
            tilemap_id: TilemapId(map),
            ..default()
        };
        storage.set(&pos, commands.spawn((tile, cost)).id());
    }
    let tilemap = TilemapBundle {
        size: SIZE,
        storage,
        texture: TilemapTexture::Single(assets.add(Image::default())),
        tile_size: TilemapTileSize::new(1.0, 1.0),
        grid_size: TilemapGridSize::new(1.0, 1.0),
        anchor: TilemapAnchor::Center,
        ..default()
    };
    commands.entity(map).insert((tilemap, NavGrid::default()));
    let scaling_mode = ScalingMode::AutoMin {
        min_width: SIZE.x as f32,
        min_height: (SIZE.y + 6) as f32,
    };
    let projection = OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::from(projection)));
    commands.spawn((Text::default(), TextFont::from_font_size(16.0)));
}

fn spawn_armies(map: Single<Entity, With<NavGrid>>, mut commands: Commands) {
    for (rank, file) in (0..RANKS).flat_map(|rank| (0..FILES).map(move |file| (rank, file))) {
        let (west, east, y) = (2 + 2 * rank, SIZE.x - 2 * (RANKS - rank) - 1, 2 + 2 * file);
        // They are all of one team, as only friends make way for one another.
        for (from, to, colour) in [(west, east, ORANGE_400), (east, west, SKY_400)] {
            let (from, to) = (TilePos::new(from, y), TilePos::new(to, y));
            commands.spawn((
                Soldier { other_post: from },
                PathRequest::new(*map, from, Goal::Near(to)),
                Occupant::new(*map, from),
                FollowPath::with_speed(SPEED),
                EscapeWalls,
                Sprite::from_color(colour, Vec2::splat(0.7)),
                Transform::from_xyz(0.0, 0.0, 1.0),
            ));
        }
    }
}

fn draw(
    pointer: common::Pointer,
    buttons: Res<ButtonInput<MouseButton>>,
    map: Single<(&GridState, &TileStorage)>,
    mut costs: Query<&mut TileCost>,
    mut last: Local<Option<Vec2>>,
) {
    let (cost, brush) = match buttons.get_pressed().next() {
        Some(MouseButton::Left) => (TileCost::WALL, 0..=1),
        Some(MouseButton::Right) => (TileCost::PLAIN, -1..=2),
        _ => return *last = None,
    };
    let Some(to) = pointer.in_world() else { return };
    let ((state, storage), from) = (*map, last.replace(to).unwrap_or(to));
    let dabs = (2.0 * from.distance(to)).ceil().max(1.0);
    for centre in (0..=dabs as u32).map(|dab| from.lerp(to, dab as f32 / dabs)) {
        for offset in brush
            .clone()
            .flat_map(|x| brush.clone().map(move |y| IVec2::new(x, y)))
        {
            let pos = state.world_to_tile(centre + offset.as_vec2());
            if let Some(mut old) = pos.and_then(|pos| costs.get_mut(storage.get(&pos)?).ok()) {
                old.set_if_neq(cost);
            }
        }
    }
}

fn paint(mut tiles: Query<(&TileCost, &mut TileColor), Changed<TileCost>>) {
    for (cost, mut colour) in &mut tiles {
        colour.0 = if cost.is_wall() { SLATE_300 } else { SLATE_800 }.into();
    }
}

fn march_back(mut soldiers: Query<(&mut Soldier, &mut PathRequest, &PathStatus)>) {
    if soldiers
        .iter()
        .all(|(.., status)| *status == PathStatus::Arrived)
    {
        for (mut soldier, mut request, _) in &mut soldiers {
            let post = std::mem::replace(&mut soldier.other_post, request.goal.tiles()[0]);
            request.goal = Goal::Near(post);
        }
    }
}

fn count(statuses: Query<&PathStatus>, mut text: Single<&mut Text>) {
    let (mut walking, mut queuing, mut arrived, mut waiting) = (0, 0, 0, 0);
    for status in &statuses {
        *match status {
            PathStatus::Walking => &mut walking,
            PathStatus::Queuing { .. } => &mut queuing,
            PathStatus::Arrived => &mut arrived,
            _ => &mut waiting,
        } += 1;
    }
    text.0 = format!(
        " {HELP}  {walking:4} walking {queuing:4} queuing {waiting:4} waiting {arrived:4} arrived"
    );
}

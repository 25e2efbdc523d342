//! What the examples share with one another and with the tests.

#[path = "../../examples/common/mod.rs"]
pub mod common;
pub mod melee;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::{debug::*, prelude::*};
use clap::Parser;

/// Two tiles that are open on every map.
pub const ENDS: [TilePos; 2] = [TilePos::new(2, 3), TilePos::new(14, 3)];

/// Opens the window, and has a walker go from one of `ends` to the other on the example's grid.
pub fn showcase(ends: [TilePos; 2]) -> impl Plugin {
    move |app: &mut App| {
        app.add_plugins((common::Example::parse(), PathOverlayPlugin))
            .add_systems(PostStartup, spawn.with_input(ends))
            .add_systems(Update, (frame_map, send_walker));
    }
}

fn spawn(
    InMut(&mut [from, to]): InMut<[TilePos; 2]>,
    grid: Single<Entity, With<NavGrid>>,
    mut commands: Commands,
) {
    commands.spawn(Camera2d);
    commands.spawn(PathOverlay {
        shading: Shading::Off,
        ..PathOverlay::new(*grid)
    });
    commands.spawn((
        PathRequest::new(*grid, from, to),
        FollowPath::with_speed(3.0),
        Sprite::from_color(Color::WHITE, Vec2::splat(9.0)),
        Transform::from_xyz(0.0, 0.0, 950.0),
    ));
}

fn frame_map(
    state: Single<&GridState>,
    window: Single<&Window>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    if let Some(IRect { min, max }) = state.grid().map(Grid::area)
        && let [Some(first), Some(last)] =
            [min, max].map(|it| state.tile_to_world(TilePos::from_signed(it)))
    {
        let zoom = (0.92 * window.size() / (last - first))
            .min_element()
            .floor()
            .max(1.0);
        camera.translation = first.midpoint(last).extend(0.0);
        camera.scale = Vec2::splat(1.0 / zoom).extend(1.0);
    }
}

fn send_walker(
    mouse: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    state: Single<&GridState>,
    mut request: Single<&mut PathRequest>,
) {
    if mouse.just_pressed(MouseButton::Left)
        && let Some(cursor) = window.cursor_position()
        && let Ok(point) = camera.0.viewport_to_world_2d(camera.1, cursor)
        && let Some(tile) = state.world_to_tile(point)
    {
        request.goal = Goal::Near(tile);
    }
}

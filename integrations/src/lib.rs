//! What both examples share: a window, and a walker who goes where you click.

#[path = "../../examples/common/mod.rs"]
mod common;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::{debug::*, prelude::*};
use clap::Parser;

/// Where the walker starts and first goes. Both tiles are open on every level.
const ENDS: (TilePos, TilePos) = (TilePos::new(2, 3), TilePos::new(14, 3));

/// Opens the window, and puts a walker on the example's grid.
pub fn showcase(app: &mut App) {
    app.add_plugins((common::Example::parse(), PathOverlayPlugin))
        .add_systems(PostStartup, spawn)
        .add_systems(Update, (centre_camera, send_walker));
}

fn spawn(grid: Single<Entity, With<NavGrid>>, mut commands: Commands) {
    commands.spawn((Camera2d, Transform::from_scale(vec3(0.25, 0.25, 1.0))));
    commands.spawn(PathOverlay {
        shading: Shading::Off,
        ..PathOverlay::new(*grid)
    });
    commands.spawn((
        first_walk(*grid),
        FollowPath::with_speed(3.0),
        Sprite::from_color(Color::WHITE, Vec2::splat(9.0)),
        Transform::from_xyz(0.0, 0.0, 950.0),
    ));
}

fn centre_camera(state: Single<&GridState>, mut camera: Single<&mut Transform, With<Camera>>) {
    if let Some(size) = state.grid().map(Grid::size)
        && let Some(first) = state.tile_to_world(TilePos::new(0, 0))
        && let Some(last) = state.tile_to_world(TilePos::new(size.x - 1, size.y - 1))
    {
        camera.translation = first.midpoint(last).extend(0.0);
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

/// The walk that each level starts with.
pub fn first_walk(grid: Entity) -> PathRequest {
    PathRequest::new(grid, ENDS.0, ENDS.1)
}

/// Sends the walker back to the start, as a new level calls for.
pub fn restart(walker: Single<(Entity, &PathRequest)>, mut commands: Commands) {
    commands.entity(walker.0).insert(first_walk(walker.1.grid));
}

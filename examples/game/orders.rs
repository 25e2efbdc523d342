//! Selecting couriers, sending them somewhere, and showing where they are going.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    art::Gait,
    board::{TILE, signed},
    camera::Cursor,
    couriers::Courier,
    depots::Town,
    hud::{ALARM, GOLD},
    tools::Tool,
};

const PATH: Color = Color::srgba(1.0, 1.0, 1.0, 0.85);
const PREVIEW: Color = Color::srgb_u8(36, 60, 130);
/// The tiles that a depot's picture covers, from the tile at its door.
const BUILDING: IRect = IRect {
    min: IVec2::new(-1, 0),
    max: IVec2::new(1, 2),
};

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (select, send, dismiss, show_paths, preview_order)
            .chain()
            .in_set(Stage::Play),
    );
}

#[derive(Component)]
struct Selected;

fn select(
    mouse: Res<ButtonInput<MouseButton>>,
    (cursor, tool): (Res<Cursor>, Res<Tool>),
    couriers: Query<(Entity, &Transform), With<Courier>>,
    mut corner: Local<Option<Vec2>>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    if mouse.just_pressed(MouseButton::Left) && cursor.is_in_play && *tool == Tool::Select {
        *corner = Some(cursor.point);
    }
    let Some(area) = corner.map(|corner| Rect::from_corners(corner, cursor.point)) else {
        return;
    };
    gizmos.rect_2d(area.center(), area.size(), GOLD);
    if mouse.pressed(MouseButton::Left) {
        return;
    }
    *corner = None;
    // With the margin, a plain click picks the courier under it.
    let area = area.inflate(0.6 * TILE);
    for (entity, transform) in &couriers {
        if area.contains(transform.translation.truncate()) {
            commands.entity(entity).insert(Selected);
        } else {
            commands.entity(entity).remove::<Selected>();
        }
    }
}

/// Where a right-click would send couriers: to the depot or the tile under the cursor.
fn destination(cursor: &Cursor, town: &Town) -> Option<Goal> {
    let pos = cursor.tile?;
    let is_under = |&door: &TilePos| BUILDING.contains(signed(pos) - signed(door));
    Some(
        town.depots()
            .find(is_under)
            .map_or(Goal::Near(pos), Goal::Tile),
    )
}

fn send(
    mouse: Res<ButtonInput<MouseButton>>,
    cursor: Res<Cursor>,
    town: Single<&Town>,
    selected: Query<Entity, With<Selected>>,
    mut commands: Commands,
) {
    if mouse.just_pressed(MouseButton::Right)
        && let Some(goal) = destination(&cursor, &town)
    {
        commands.queue(GroupOrder::new(selected, goal));
    }
}

/// Couriers that have gathered go back to work once they are no longer selected.
fn dismiss(mut couriers: Query<(&Courier, &mut PathRequest, &PathStatus), Without<Selected>>) {
    for (courier, mut request, status) in &mut couriers {
        if *status == PathStatus::Arrived && matches!(request.goal, Goal::Near(_)) {
            courier.resume(&mut request);
        }
    }
}

type Traveller = (
    &'static Transform,
    &'static Gait,
    &'static PathRequest,
    &'static PathStatus,
    Option<&'static ActivePath>,
);

fn show_paths(
    state: Single<&GridState>,
    selected: Query<Traveller, With<Selected>>,
    mut gizmos: Gizmos,
) {
    let centre = |&pos: &TilePos| state.tile_to_world(pos);
    for (transform, gait, request, status, path) in &selected {
        let at = transform.translation.truncate();
        let feet = at + gait.aside - Vec2::Y * 4.0;
        gizmos.ellipse_2d(feet, vec2(6.5, 3.5), GOLD).resolution(12);
        let Some(goal) = request.goal.tiles().first().and_then(centre) else {
            continue;
        };
        if let PathStatus::Failed(_) = status {
            gizmos.line_2d(at, goal, ALARM.with_alpha(0.5));
            gizmos.cross_2d(Isometry2d::new(goal, Rot2::FRAC_PI_4), 5.0, ALARM);
        } else if let Some(path) = path {
            let ahead = path.remaining().iter().filter_map(centre);
            gizmos.linestrip_2d([at].into_iter().chain(ahead), PATH);
            gizmos.circle_2d(goal, 3.0, PATH).resolution(12);
        }
    }
}

/// Shows the way that one of the selected couriers would take to the cursor.
fn preview_order(
    (cursor, tool): (Res<Cursor>, Res<Tool>),
    map: Single<(Entity, &Town, &GridState)>,
    selected: Query<&PathRequest, With<Selected>>,
    mut finder: Pathfinder,
    mut gizmos: Gizmos,
) {
    let (grid, town, state) = *map;
    if *tool == Tool::Select
        && let Some(courier) = selected.iter().next()
        && let Some(goal) = destination(&cursor, town)
        && let Ok(path) = finder.find(grid, courier.from, goal)
    {
        let tiles = path.tiles().iter();
        for centre in tiles.filter_map(|&pos| state.tile_to_world(pos)) {
            gizmos.circle_2d(centre, 1.5, PREVIEW).resolution(8);
        }
    }
}

//! Monsters that Avian moves and bevy_tilepath steers. All that joins the two is [`drive`].

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

/// The map, in tiles.
pub const SIZE: TilemapSize = TilemapSize::new(64, 36);
/// The side of a tile, and the radius of a monster, in the world's units.
pub const TILE: f32 = 20.0;
pub const RADIUS: f32 = 0.3 * TILE;
const SPEED: f32 = 5.0 * TILE;
/// How soon a monster gets back to the velocity that it wants, per second.
const GRIP: f32 = 8.0;
const BLAST_RADIUS: f32 = 5.0 * TILE;

#[derive(Component)]
pub struct Monster;

/// Throws monsters away from a point.
#[derive(Event)]
pub struct Blast(pub Vec2);

pub fn plugin(app: &mut App) {
    app.add_plugins((
        PhysicsPlugins::default().with_length_unit(TILE),
        TilePathPlugin::default(),
    ))
    .insert_resource(Gravity::ZERO)
    .add_systems(Startup, spawn)
    .add_systems(FixedUpdate, drive)
    .add_observer(knock_back);
}

/// The room at the east end, or at the west. A crowd needs a goal with space for it.
pub fn room(is_east: bool) -> Goal {
    let columns = if is_east {
        SIZE.x - 10..SIZE.x - 1
    } else {
        1..10
    };
    Goal::any_of(columns.flat_map(|x| (1..SIZE.y - 1).map(move |y| TilePos::new(x, y))))
}

fn is_wall(x: u32, y: u32) -> bool {
    let is_rim = x == 0 || y == 0 || x == SIZE.x - 1 || y == SIZE.y - 1;
    is_rim || (x % 10 == 2 && (20..50).contains(&x) && (y + x / 10 * 7) % 18 > 3)
}

fn spawn(mut commands: Commands) {
    let size = (
        TilemapGridSize::new(TILE, TILE),
        TilemapTileSize::new(TILE, TILE),
    );
    let map = commands
        .spawn((NavGrid::default(), SIZE, TilemapType::Square, size))
        .id();
    let place = |x, y| Transform::from_translation((UVec2::new(x, y).as_vec2() * TILE).extend(0.0));
    for (x, y) in (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| (x, y))) {
        let mut tile = commands.spawn((TilePos::new(x, y), TilemapId(map)));
        if is_wall(x, y) {
            tile.insert((
                TileCost::WALL,
                RigidBody::Static,
                Collider::rectangle(TILE, TILE),
                place(x, y),
            ));
        }
    }
    for number in 0..200 {
        let body = (
            RigidBody::Dynamic,
            Collider::circle(RADIUS),
            LockedAxes::ROTATION_LOCKED,
            Friction::ZERO,
        );
        let mind = (PathRequest::to(map, room(true)), Steer::default());
        commands.spawn((Monster, body, mind, place(2 + number % 8, 5 + number / 8)));
    }
}

fn drive(mut monsters: Query<(&Steering, &Position, &mut LinearVelocity)>, time: Res<Time>) {
    for (steering, position, mut velocity) in &mut monsters {
        let heading = steering.target().map_or(Vec2::ZERO, |target| {
            (target - position.0).normalize_or_zero()
        });
        velocity
            .0
            .smooth_nudge(&(heading * SPEED), GRIP, time.delta_secs());
    }
}

fn knock_back(
    blast: On<Blast>,
    mut monsters: Query<(&Position, &mut LinearVelocity), With<Monster>>,
) {
    for (position, mut velocity) in &mut monsters {
        let away = position.0 - blast.0;
        let strength = (1.0 - away.length() / BLAST_RADIUS).max(0.0);
        velocity.0 += away.normalize_or_zero() * strength * 10.0 * SPEED;
    }
}

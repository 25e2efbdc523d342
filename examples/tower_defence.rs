//! Creeps share one flow field, and flyers another. Click to build a tower or to pull one down.
//! The route that it would leave is shown first, and one that would seal the keep off is refused.

mod common;

use std::time::Duration;

use bevy::{color::palettes::tailwind::*, prelude::*, time::common_conditions::on_timer};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use clap::Parser;

const SIZE: TilemapSize = TilemapSize::new(27, 14);
const TILE: f32 = 44.0;
const GATES: [TilePos; 2] = [TilePos::new(0, 3), TilePos::new(0, 11)];
const KEEP: TilePos = TilePos::new(26, 6);
const HELP: &str = "Click to build or remove a tower. Circles walk; triangles fly.";

/// The fields that creeps follow.
#[derive(Resource)]
struct Ways {
    walking: Entity,
    flying: Entity,
}

#[derive(Component)]
struct Creep {
    health: f32,
}

fn main() -> AppExit {
    let every = |millis| on_timer(Duration::from_millis(millis));
    App::new()
        .add_plugins((common::Example::parse(), TilemapPlugin))
        .add_plugins(TilePathPlugin::default())
        .insert_resource(ClearColor(SLATE_900.into()))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (send_creep.run_if(every(300)), (paint, build).chain(), shoot),
        )
        .add_observer(|arrived: On<Arrived>, mut commands: Commands| {
            commands.entity(arrived.entity).try_despawn();
        })
        .run()
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let (map, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(SIZE));
    fill_tilemap(default(), SIZE, TilemapId(map), &mut commands, &mut storage);
    for (x, ys) in [(6, 2..13), (13, 0..9), (20, 5..14)] {
        for tile in ys.filter_map(|y| storage.get(&TilePos::new(x, y))) {
            commands.entity(tile).insert(TileCost::WALL);
        }
    }
    let tilemap = TilemapBundle {
        size: SIZE,
        storage,
        texture: TilemapTexture::Single(assets.load("square.png")),
        tile_size: TilemapTileSize::new(TILE, TILE),
        grid_size: TilemapGridSize::new(TILE, TILE),
        anchor: TilemapAnchor::Center,
        ..default()
    };
    commands.entity(map).insert((tilemap, NavGrid::default()));
    let sky = commands.spawn(NavProfile::new(map, Profile::flying())).id();
    let [walking, flying] =
        [map, sky].map(|grid| commands.spawn(NavField::towards(grid, [KEEP])).id());
    commands.insert_resource(Ways { walking, flying });
    commands.spawn(common::camera());
    let margin = UiRect::axes(px(48), px(14));
    commands.spawn((
        Text::new(HELP),
        Node {
            margin,
            ..default()
        },
    ));
}

fn send_creep(
    mut commands: Commands,
    ways: Res<Ways>,
    assets: Res<AssetServer>,
    mut sent: Local<usize>,
) {
    *sent += 1;
    let (field, shape, colour, speed) = match *sent % 5 {
        0 => (
            ways.flying,
            Mesh::from(RegularPolygon::new(16.0, 3)),
            SKY_300,
            3.5,
        ),
        _ => (ways.walking, Mesh::from(Circle::new(11.0)), ORANGE_400, 5.0),
    };
    commands.spawn((
        FollowField::new(field, GATES[*sent % 2]),
        FollowPath::with_speed(speed),
        Creep { health: 1.0 },
        Mesh2d(assets.add(shape)),
        MeshMaterial2d(assets.add(ColorMaterial::from_color(colour))),
        Transform::from_xyz(0.0, 0.0, 1.0),
    ));
}

/// Colours the ground by how far it is from the keep.
fn paint(
    ways: Res<Ways>,
    fields: Query<&FlowField>,
    mut tiles: Query<(&TilePos, &mut TileColor, Has<TileCost>)>,
) {
    for (pos, mut colour, is_tower) in &mut tiles {
        let left = fields
            .get(ways.walking)
            .ok()
            .and_then(|field| field.distance(*pos));
        colour.0 = Color::from(match left {
            _ if is_tower => SLATE_400,
            _ if *pos == KEEP => YELLOW_300,
            _ if GATES.contains(pos) => ORANGE_800,
            Some(left) => TEAL_700.mix(&SLATE_800, (left.as_f32() / 45.0).min(1.0)),
            None => SLATE_950,
        });
    }
}

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
fn build(
    pointer: common::Pointer,
    map: Single<(Entity, &TileStorage)>,
    mut tiles: Query<(&mut TileColor, Has<TileCost>)>,
    creeps: Query<&FollowField>,
    ways: Res<Ways>,
    mut finder: Pathfinder,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    let (map, storage) = *map;
    let mut planned = None;
    if let Some(pos) = pointer
        .in_world()
        .and_then(|point| finder.world_to_tile(map, point))
        && let Some((tile, grid)) = storage.get(&pos).zip(finder.grid(map))
        && let Ok((mut colour, is_tower)) = tiles.get_mut(tile)
    {
        let walkers = creeps.iter().filter(|creep| creep.field == ways.walking);
        let starts: Vec<_> = walkers.map(|creep| creep.tile).chain(GATES).collect();
        let is_refused = !is_tower && grid.would_seal(&[pos], &starts, KEEP);
        colour.0 = if is_refused { RED_500 } else { SLATE_100 }.into();
        planned = (!is_refused).then_some((
            pos,
            if is_tower {
                TileCost::PLAIN
            } else {
                TileCost::WALL
            },
        ));
        if pointer.clicked() && is_tower {
            commands.entity(tile).remove::<TileCost>();
        } else if pointer.clicked() && !is_refused {
            commands.entity(tile).insert(TileCost::WALL);
        }
    }
    for gate in GATES.into_iter().filter(|_| planned.is_some()) {
        if let Ok(path) = finder.answer(map, &PathQuery::new(gate, KEEP).supposing(planned)) {
            let points = path
                .tiles()
                .iter()
                .filter_map(|&pos| finder.tile_to_world(map, pos));
            gizmos.linestrip_2d(points, AMBER_100.with_alpha(0.5));
        }
    }
}

/// Each tower burns one creep within its reach.
fn shoot(
    time: Res<Time>,
    map: Single<&GridState, With<NavGrid>>,
    towers: Query<&TilePos, With<TileCost>>,
    mut creeps: Query<(Entity, &mut Creep, &mut Transform)>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    for tower in towers.iter().filter_map(|&pos| map.tile_to_world(pos)) {
        gizmos.circle_2d(tower, 9.0, SLATE_700);
        let is_near = |place: &Transform| place.translation.xy().distance(tower) < 1.8 * TILE;
        if let Some((entity, mut creep, mut place)) =
            creeps.iter_mut().find(|creep| is_near(&creep.2))
        {
            gizmos.line_2d(tower, place.translation.xy(), ROSE_400);
            creep.health -= 0.12 * time.delta_secs();
            place.scale = Vec3::splat(0.4 + 0.6 * creep.health);
            if creep.health <= 0.0 {
                commands.entity(entity).try_despawn();
            }
        }
    }
}

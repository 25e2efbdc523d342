//! Pathfinding with no window: a unit's path bends round a wall built in its way.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

const SIZE: TilemapSize = TilemapSize::new(7, 3);

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TilePathPlugin::default()))
        .add_systems(Startup, spawn)
        .add_observer(print_path);
    app.update();

    println!("A wall is built at (3, 1).");
    let world = app.world_mut();
    for (pos, mut cost) in world.query::<(&TilePos, &mut TileCost)>().iter_mut(world) {
        if *pos == TilePos::new(3, 1) {
            *cost = TileCost::WALL;
        }
    }
    app.update();
}

fn spawn(mut commands: Commands) {
    let tilemap = commands
        .spawn((SIZE, TilemapType::Square, NavGrid::default()))
        .id();
    for y in 0..SIZE.y {
        for x in 0..SIZE.x {
            commands.spawn((TilePos::new(x, y), TilemapId(tilemap), TileCost::PLAIN));
        }
    }
    commands.spawn(PathRequest::new(
        tilemap,
        TilePos::new(0, 1),
        TilePos::new(6, 1),
    ));
}

fn print_path(found: On<PathFound>, tiles: Query<(&TilePos, &TileCost)>) {
    let path = &found.path;
    println!("Version {}: a path of cost {}", path.version(), path.cost());
    let mut rows = [['.'; SIZE.x as usize]; SIZE.y as usize];
    for (pos, cost) in &tiles {
        let symbol = &mut rows[pos.y as usize][pos.x as usize];
        if cost.is_wall() {
            *symbol = '#';
        } else if path.tiles().contains(pos) {
            *symbol = '*';
        }
    }
    for row in rows.iter().rev() {
        println!("{}", String::from_iter(row));
    }
}

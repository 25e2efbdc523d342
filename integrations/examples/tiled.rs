//! A Tiled map, whose tilesets give each tile its `TileCost`. Click to walk; Space changes the map.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_tiled::prelude::*;
use bevy_tilepath::prelude::*;
use bevy_tilepath_integrations::{ENDS, showcase};

const MAPS: [&str; 2] = ["ford.tmx", "yard.tmx"];

fn main() -> AppExit {
    App::new()
        .add_plugins((showcase(ENDS), plugin))
        .add_systems(
            Update,
            (change_map, restart).run_if(input_just_pressed(KeyCode::Space)),
        )
        .run()
}

/// All that pathfinding on a Tiled map takes.
pub fn plugin(app: &mut App) {
    let config = TiledPluginConfig {
        // Name a file here to get `TileCost` as a type to import into Tiled.
        tiled_types_export_file: None,
        ..default()
    };
    app.add_plugins((TiledPlugin(config), TilePathPlugin::default()))
        .add_systems(Startup, spawn_map);
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((TiledMap(assets.load(MAPS[0])), NavGrid::default()));
}

/// Sends the walker back to the start, as a new map calls for.
fn restart(walker: Single<(Entity, &PathRequest)>, mut commands: Commands) {
    commands
        .entity(walker.0)
        .insert(PathRequest::new(walker.1.grid, ENDS[0], ENDS[1]));
}

fn change_map(mut shown: Local<usize>, assets: Res<AssetServer>, mut map: Single<&mut TiledMap>) {
    *shown = (*shown + 1) % MAPS.len();
    map.0 = assets.load(MAPS[*shown]);
}

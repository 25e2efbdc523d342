//! An LDtk project, whose IntGrid values are priced here. Click to walk; Space changes the level.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_ldtk::prelude::*;
use bevy_tilepath::prelude::*;
use bevy_tilepath_integrations::{restart, showcase};

const LEVELS: usize = 2;

fn main() -> AppExit {
    App::new()
        .add_plugins((showcase, plugin))
        .add_systems(
            Update,
            (change_level, restart).run_if(input_just_pressed(KeyCode::Space)),
        )
        .run()
}

/// All that pathfinding on an LDtk project takes.
pub fn plugin(app: &mut App) {
    app.add_plugins((LdtkPlugin, TilePathPlugin::default()))
        .register_default_ldtk_int_cell_for_layer::<Ground>("Terrain")
        .insert_resource(LevelSelection::index(0))
        .add_systems(Startup, spawn_world);
}

#[derive(Bundle, Default, LdtkIntCell)]
struct Ground {
    #[with(price)]
    cost: TileCost,
}

fn price(cell: IntGridCell) -> TileCost {
    match cell.value {
        1 | 6 => TileCost::PLAIN, // road and bridge
        2 => TileCost::new(6),    // mud
        _ => TileCost::WALL,
    }
}

fn spawn_world(mut commands: Commands, assets: Res<AssetServer>) {
    // The value 0 is given no bundle, and has a tile only where something is drawn.
    let grass = TileCost::new(2);
    commands.spawn((
        LdtkWorldBundle {
            ldtk_handle: assets.load("valley.ldtk").into(),
            ..default()
        },
        NavGrid {
            no_tile: grass,
            no_cost: grass,
            ..default()
        },
    ));
}

fn change_level(mut shown: Local<usize>, mut selection: ResMut<LevelSelection>) {
    *shown = (*shown + 1) % LEVELS;
    *selection = LevelSelection::index(*shown);
}

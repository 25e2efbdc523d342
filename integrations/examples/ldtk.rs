//! An LDtk project, whose IntGrid values are priced here. Click to walk, in either level.

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;
use bevy_tilepath_integrations::showcase;

/// From the ford into the yard. LDtk's levels hang from y = 0.
pub const ENDS: [IVec2; 2] = [IVec2::new(2, -8), IVec2::new(33, -7)];

fn main() -> AppExit {
    App::new()
        .add_plugins((showcase(ENDS.map(TilePos::from_signed)), plugin))
        .run()
}

/// All that pathfinding on an LDtk project takes.
pub fn plugin(app: &mut App) {
    app.add_plugins((LdtkPlugin, TilePathPlugin::default()))
        .register_default_ldtk_int_cell_for_layer::<Ground>("Terrain")
        .register_ldtk_entity::<Door>("Door")
        .insert_resource(LevelSelection::index(0))
        .insert_resource(LdtkSettings {
            level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation {
                load_level_neighbors: true,
            },
            ..default()
        })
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

/// An entity gives its cost to the tiles under it.
#[derive(Bundle, Default, LdtkEntity)]
struct Door {
    #[with(latch)]
    cost: TileCost,
    #[with(planks)]
    sprite: Sprite,
}

fn latch(_: &EntityInstance) -> TileCost {
    TileCost::new(4)
}

fn planks(door: &EntityInstance) -> Sprite {
    Sprite::from_color(door.smart_color, Vec2::splat(16.0))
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

//! Two hundred monsters on Avian cross a map and come back. Click to knock them about.
//!
//! The physics and the steering are in src/melee.rs. This only draws them.

use bevy::{camera::ScalingMode, color::palettes::tailwind::*, prelude::*};
use bevy_tilepath::prelude::*;
use bevy_tilepath_integrations::{
    common::{Example, Pointer},
    melee::{self, Blast, Monster, RADIUS, SIZE, TILE},
};
use clap::Parser;

fn main() -> AppExit {
    App::new()
        .add_plugins((Example::parse(), melee::plugin))
        .insert_resource(ClearColor(SLATE_800.into()))
        .add_systems(PostStartup, dress)
        .add_systems(Update, (blast, turn_back))
        .run()
}

fn dress(
    walls: Query<Entity, With<TileCost>>,
    monsters: Query<Entity, With<Monster>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<ColorMaterial>>),
    mut commands: Commands,
) {
    let looks = (
        Mesh2d(meshes.add(Circle::new(RADIUS))),
        MeshMaterial2d(materials.add(Color::from(ORANGE_400))),
    );
    monsters
        .iter()
        .for_each(|monster| _ = commands.entity(monster).insert(looks.clone()));
    walls.iter().for_each(|wall| {
        _ = commands
            .entity(wall)
            .insert(Sprite::from_color(SLATE_400, Vec2::splat(TILE)))
    });

    let size = Vec2::from(SIZE) * TILE;
    let scaling_mode = ScalingMode::AutoMin {
        min_width: size.x,
        min_height: size.y,
    };
    let projection = Projection::from(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_2d()
    });
    commands.spawn((
        Camera2d,
        projection,
        Transform::from_translation(((size - TILE) / 2.0).extend(0.0)),
    ));
}

fn blast(pointer: Pointer, mut commands: Commands) {
    if let Some(point) = pointer.in_world().filter(|_| pointer.clicked()) {
        commands.trigger(Blast(point));
    }
}

fn turn_back(mut monsters: Query<(&mut PathRequest, &PathStatus)>, mut is_homeward: Local<bool>) {
    if monsters
        .iter()
        .all(|(_, status)| *status == PathStatus::Arrived)
    {
        let room = melee::room(*is_homeward);
        *is_homeward = !*is_homeward;
        monsters
            .iter_mut()
            .for_each(|(mut request, _)| request.goal = room.clone());
    }
}

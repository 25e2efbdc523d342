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
    let disc = meshes.add(Circle::new(RADIUS));
    // Several colours, so that the eye can follow one monster through a knock-back.
    let colors =
        [ORANGE_400, AMBER_300, ROSE_400, LIME_400].map(|it| materials.add(Color::from(it)));
    for (monster, color) in monsters.iter().zip(colors.iter().cycle()) {
        commands
            .entity(monster)
            .insert((Mesh2d(disc.clone()), MeshMaterial2d(color.clone())));
    }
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

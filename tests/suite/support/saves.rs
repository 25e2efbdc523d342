//! Saving and loading a world, as a game would.

use bevy::{
    ecs::entity::EntityHashMap,
    world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer},
};
use serde::de::DeserializeSeed;

use super::*;

pub fn new_app() -> App {
    let mut app = crate::disabling::with_switches(Game::app(default()));
    app.add_plugins(AssetPlugin::default())
        .register_type::<Name>();
    app
}

pub fn save(app: &App) -> String {
    let world = app.world();
    let registry = world.resource::<AppTypeRegistry>().read();
    let saved = DynamicWorldBuilder::from_world(world, &registry)
        .extract_entities(world.iter_entities().map(|entity| entity.id()))
        .remove_empty_entities()
        .deny_all_resources()
        .allow_resource::<PathBudget>()
        .allow_resource::<Checkpoint>()
        .allow_resource::<skirmish::Script>()
        .extract_resources()
        .build();
    saved.serialize(&registry).unwrap()
}

/// Loads `text` over the entities that `ids` leads to, and into new ones for the rest.
pub fn write(app: &mut App, text: &str, ids: &mut EntityHashMap<Entity>) {
    let world = app.world_mut();
    let registry = world.resource::<AppTypeRegistry>().clone();
    let deserializer = WorldDeserializer {
        type_registry: &registry.read(),
        load_from_path: &mut world.resource::<AssetServer>(),
    };
    let saved = deserializer.deserialize(&mut ron::Deserializer::from_str(text).unwrap());
    saved.unwrap().write_to_world(world, ids).unwrap();
}

pub fn save_only(app: &App, entities: &[Entity]) -> String {
    let registry = app.world().resource::<AppTypeRegistry>().read();
    let saved = DynamicWorldBuilder::from_world(app.world(), &registry);
    let saved = saved.extract_entities(entities.iter().copied()).build();
    saved.serialize(&registry).unwrap()
}

pub fn named<'a>(app: &'a App, name: &str) -> EntityRef<'a> {
    let is_it = |entity: &EntityRef| entity.get::<Name>().is_some_and(|own| own.as_str() == name);
    app.world().iter_entities().find(is_it).unwrap()
}

//! What Bevy's world serialization needs to save a grid and its units, and to load them again.

use bevy::{
    ecs::{entity::MapEntities, reflect::ReflectComponentFns},
    prelude::*,
    reflect::GetTypeRegistration,
};
use bevy_ecs_tilemap::prelude::*;

/// Registers the components of other crates that grids and followers are made from. Without a
/// renderer there is no `TilemapPlugin` to do it.
pub(super) fn register_foreign_types(app: &mut App) {
    app.register_type::<Transform>()
        .register_type::<ChildOf>()
        .register_type::<Children>()
        .register_type::<TilePos>()
        .register_type::<TilemapSize>()
        .register_type::<TilemapType>()
        .register_type::<TilemapGridSize>()
        .register_type::<TilemapTileSize>()
        .register_type::<TilemapAnchor>();
    map_entities_on_load::<TilemapId>(app);
    map_entities_on_load::<TileStorage>(app);
}

/// Loading maps the entities that a component's derive marks. `C` marks none and implements
/// `MapEntities` instead, so it would go on naming the entities of the world that was saved.
fn map_entities_on_load<C>(app: &mut App)
where
    C: Component + MapEntities + FromReflect + TypePath + GetTypeRegistration,
{
    let mapping = ReflectComponent::new(ReflectComponentFns {
        apply_or_insert_mapped: |entity, saved, _, mut mapper, _| match C::from_reflect(saved) {
            Some(mut component) => {
                MapEntities::map_entities(&mut component, &mut mapper);
                entity.insert(component);
            }
            None => warn!("{} has a malformed {}", entity.id(), C::short_type_path()),
        },
        ..ReflectComponentFns::new::<C>()
    });
    app.register_type::<C>();
    let mut registry = app.world().resource::<AppTypeRegistry>().write();
    if let Some(registration) = registry.get_mut(core::any::TypeId::of::<C>()) {
        registration.insert(mapping);
    }
}

//! What Bevy's world serialization needs to save a grid and its units, and to load them again.

use bevy::{
    ecs::{entity::MapEntities, reflect::ReflectComponentFns, relationship::RelationshipHookMode},
    prelude::*,
    reflect::{GetTypeRegistration, TypeRegistry},
};
use bevy_ecs_tilemap::prelude::*;

use crate::plugin::{
    ActivePath, Agent, HoldBefore, Journey, NavField, NavProfile, Order, PathRequest, PathStatus,
    Sighting, Stops,
};

/// Registers the components of other crates that grids and followers are made from, as without a
/// renderer there is no `TilemapPlugin` to do it. Mends the loading of those that Bevy gets wrong.
pub(crate) fn register_saved_types(app: &mut App) {
    app.register_type::<Transform>()
        .register_type::<ChildOf>()
        .register_type::<Children>()
        .register_type::<TilePos>()
        .register_type::<TilemapSize>()
        .register_type::<TilemapType>()
        .register_type::<TilemapGridSize>()
        .register_type::<TilemapTileSize>()
        .register_type::<TilemapAnchor>();
    set_loader::<TilemapId>(app, map_known_entities::<TilemapId>);
    set_loader::<TileStorage>(app, map_known_entities::<TileStorage>);
    set_loader::<NavField>(app, replace::<NavField>);
    set_loader::<NavProfile>(app, replace::<NavProfile>);
    set_loader::<Stops>(app, replace::<Stops>);
    set_loader::<HoldBefore>(app, replace::<HoldBefore>);
    set_loader::<Journey>(app, replace_journey);
    set_loader::<PathRequest>(app, replace_request);
    // These are reflected only to be inspected.
    set_loader::<PathStatus>(app, |_, _, _, _, _| {});
    set_loader::<ActivePath>(app, |_, _, _, _, _| {});
}

type Loader = fn(
    &mut EntityWorldMut,
    &dyn PartialReflect,
    &TypeRegistry,
    &mut dyn EntityMapper,
    RelationshipHookMode,
);

fn set_loader<C: GetTypeRegistration>(app: &mut App, apply_or_insert_mapped: Loader) {
    app.register_type::<C>();
    let mut registry = app.world().resource::<AppTypeRegistry>().write();
    let registration = registry.get_mut(core::any::TypeId::of::<C>());
    if let Some(component) = registration.and_then(|it| it.data_mut::<ReflectComponent>()) {
        *component = ReflectComponent::new(ReflectComponentFns {
            apply_or_insert_mapped,
            ..*component.fn_pointers()
        });
    }
}

fn read<C: FromReflect + TypePath>(entity: Entity, saved: &dyn PartialReflect) -> Option<C> {
    let component = C::from_reflect(saved);
    if component.is_none() {
        warn!("{entity} has a malformed {}", C::short_type_path());
    }
    component
}

/// Bevy maps the entities that a component's derive marks. `C` marks none and implements
/// `MapEntities` instead, so it would go on naming the entities of the world that was saved.
fn map_known_entities<C: Component + MapEntities + FromReflect + TypePath>(
    entity: &mut EntityWorldMut,
    saved: &dyn PartialReflect,
    _: &TypeRegistry,
    mapper: &mut dyn EntityMapper,
    _: RelationshipHookMode,
) {
    if let Some(mut component) = read::<C>(entity.id(), saved) {
        MapEntities::map_entities(&mut component, &mut KnownOnly(mapper, entity.world()));
        entity.insert(component);
    }
}

/// Leaves an entity that is not in the save as it is, such as the live map of some saved tiles.
/// Bevy's mapper would give it the id of one that does not exist.
struct KnownOnly<'a>(&'a mut dyn EntityMapper, &'a World);

impl EntityMapper for KnownOnly<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        let mapped = self.0.get_mapped(source);
        self.1.get_entity(mapped).map_or(source, |_| mapped)
    }

    fn set_mapped(&mut self, source: Entity, target: Entity) {
        self.0.set_mapped(source, target);
    }
}

/// Bevy applies a saved component over a live one field by field, which keeps the tail of a longer list.
fn replace<C: Component + FromReflect + TypePath>(
    entity: &mut EntityWorldMut,
    saved: &dyn PartialReflect,
    _: &TypeRegistry,
    mut mapper: &mut dyn EntityMapper,
    _: RelationshipHookMode,
) {
    if let Some(mut component) = read::<C>(entity.id(), saved) {
        C::map_entities(&mut component, &mut mapper);
        entity.insert(component);
    }
}

/// As [`replace`], keeping the live request's functions, which the save could not hold.
fn replace_request(
    entity: &mut EntityWorldMut,
    saved: &dyn PartialReflect,
    _: &TypeRegistry,
    mapper: &mut dyn EntityMapper,
    _: RelationshipHookMode,
) {
    if let Some(mut request) = read::<PathRequest>(entity.id(), saved) {
        request.grid = mapper.get_mapped(request.grid);
        if let Some(live) = entity.get::<PathRequest>() {
            request.restore_functions(live);
        }
        entity.insert(request);
    }
}

/// As [`replace`]. The loaded field or target, which may not be the live one, is then no new order.
fn replace_journey(
    entity: &mut EntityWorldMut,
    saved: &dyn PartialReflect,
    registry: &TypeRegistry,
    mapper: &mut dyn EntityMapper,
    mode: RelationshipHookMode,
) {
    replace::<Journey>(entity, saved, registry, mapper, mode);
    if let Some(mut sighting) = entity.get_mut::<Sighting>() {
        sighting.target = None;
    }
    if let Some(mut agent) = entity.get_mut::<Agent>()
        && matches!(agent.order, Order::Field(_))
    {
        agent.order = Order::None;
    }
}

//! Treating disabled entities as paused.
//!
//! Bevy hides a disabled entity from queries, so a system would take it for gone and miss what is
//! written to it. The plugin's systems see every entity instead, and ask which ones are paused.

use bevy::{
    ecs::{archetype::Archetype, entity_disabling::DefaultQueryFilters, system::SystemParam},
    prelude::*,
};

/// `system`, with queries that ignore every disabling component, the game's own included.
pub(crate) fn unfiltered<M, S: IntoSystem<(), (), M>>(world: &mut World, system: S) -> S::System {
    let mut system = IntoSystem::into_system(system);
    // A query takes its default filters once, as its system is initialised.
    let filters = world.remove_resource::<DefaultQueryFilters>();
    system.initialize(world);
    if let Some(filters) = filters {
        world.insert_resource(filters);
    }
    system
}

/// Which entities are disabled. It works in an [`unfiltered`] system.
#[derive(SystemParam)]
pub(crate) struct Paused<'w, 's> {
    filters: Res<'w, DefaultQueryFilters>,
    archetypes: Query<'w, 's, &'static Archetype>,
}

impl Paused<'_, '_> {
    pub fn contains(&self, entity: Entity) -> bool {
        (self.archetypes.get(entity)).is_ok_and(|it| has_any(&self.filters, it))
    }
}

/// Whether `entity` is disabled, for a command.
pub(crate) fn is_disabled(world: &World, entity: Entity) -> bool {
    let filters = world.resource::<DefaultQueryFilters>();
    (world.get_entity(entity)).is_ok_and(|it| has_any(filters, it.archetype()))
}

fn has_any(filters: &DefaultQueryFilters, archetype: &Archetype) -> bool {
    filters.disabling_ids().any(|id| archetype.contains(id))
}

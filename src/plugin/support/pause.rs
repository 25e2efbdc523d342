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
        let is_disabled = |it: &Archetype| self.filters.disabling_ids().any(|id| it.contains(id));
        self.archetypes.get(entity).is_ok_and(is_disabled)
    }
}

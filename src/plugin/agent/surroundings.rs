//! Noticing the changes to grids and fields that every unit must be looked at again for.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    grid::{Footprint, Grid, Identity},
    plugin::{Availability, GridState, NavField, NavProfile, Paused, RequestTable},
};

/// All that a unit's place depends on in a grid, a profile or a field.
#[derive(PartialEq)]
pub(crate) enum Fact {
    Grid(Entity, Availability, Option<Footprint>, Option<Identity>),
    Names(Entity, Entity),
    Paused(Entity),
}

#[derive(SystemParam)]
pub(crate) struct Surroundings<'w, 's> {
    pub grids: Query<'w, 's, (Entity, &'static GridState, Option<&'static RequestTable>)>,
    pub fields: Query<'w, 's, (Entity, &'static NavField)>,
    pub profiles: Query<'w, 's, (Entity, &'static NavProfile)>,
    pub paused: Paused<'w, 's>,
    last_seen: Local<'s, Vec<Fact>>,
}

impl Surroundings<'_, '_> {
    /// Whether any has come, gone, paused or changed its shape since this was last called.
    pub fn have_changed(&mut self) -> bool {
        let mut facts = Vec::with_capacity(self.last_seen.len());
        for (entity, state, table) in &self.grids {
            let footprint = state.grid().map(Grid::footprint);
            facts.push(Fact::Grid(
                entity,
                state.availability,
                footprint,
                table.map(|it| it.identity),
            ));
            facts.extend(state.is_paused.then_some(Fact::Paused(entity)));
        }
        for (entity, field) in &self.fields {
            facts.push(Fact::Names(entity, field.grid));
            facts.extend(self.paused.contains(entity).then_some(Fact::Paused(entity)));
        }
        facts.extend(
            self.profiles
                .iter()
                .map(|(entity, nav)| Fact::Names(entity, nav.grid)),
        );
        core::mem::replace(&mut *self.last_seen, facts) != *self.last_seen
    }
}

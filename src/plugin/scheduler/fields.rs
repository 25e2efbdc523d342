//! Keeping fields current on the tick's budget.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};

use crate::{
    plugin::{Flow, GridState, NavField, Paused, TickBudget},
    route::{FlowField, Source},
};

/// The grid and flow that an entity's [`FlowField`] was made for.
#[derive(Component, Default)]
pub(crate) struct BuiltFor(Option<(Entity, Flow)>);

type Field = (
    Entity,
    Ref<'static, NavField>,
    &'static mut FlowField,
    &'static mut BuiltFor,
);

#[derive(SystemParam)]
pub(crate) struct Fields<'w, 's> {
    fields: Query<'w, 's, Field>,
    grids: Query<'w, 's, &'static mut GridState>,
    paused: Paused<'w, 's>,
    tick: ResMut<'w, TickBudget>,
    /// Counts the times that fields have had work to share, so that they take turns to go first.
    rounds: Local<'s, usize>,
}

/// Gives fields up to half of the budget before requests are served.
pub(crate) fn begin_updates(mut all: Fields) {
    for (_, nav, mut field, mut built) in all.fields.iter_mut().filter(|field| field.1.is_changed())
    {
        // NaN equals nothing, so it would pass for a new setting every time.
        let flow = match nav.flow {
            Flow::Fleeing { daring } if daring.is_nan() => Flow::Fleeing { daring: 1.0 },
            flow => flow,
        };
        if built.0.replace((nav.grid, flow)) != Some((nav.grid, flow)) {
            *field = match flow {
                Flow::Towards => FlowField::default(),
                Flow::Fleeing { daring } => FlowField::fleeing(None::<Source>, daring),
            };
        }
        field.set_sources(nav.sources.iter().copied());
    }
    // Requests halve their share by the tick's parity, so this must follow another sequence, or
    // a budget of one node would always go the same way.
    all.update(all.tick.budget.half(all.tick.number.count_ones().into()));
}

/// Gives fields whatever requests have left.
pub(crate) fn finish_updates(mut all: Fields) {
    all.update(u64::MAX);
}

impl Fields<'_, '_> {
    /// Shares up to `most` equally among the outdated fields.
    fn update(&mut self, most: u64) {
        let is_outdated = |(entity, nav, field, _): &<Field as QueryData>::Item<'_, '_>| {
            let state = self.grids.get(nav.grid).ok();
            let running = state.filter(|it| !it.is_paused && !self.paused.contains(*entity));
            running
                .and_then(GridState::grid)
                .is_some_and(|grid| !field.is_current(grid))
        };
        let mut outdated: Vec<_> = self.fields.iter_mut().filter(is_outdated).collect();
        if outdated.is_empty() || most.min(self.tick.budget.left()) == 0 {
            return;
        }
        *self.rounds = self.rounds.wrapping_add(1);
        let first = *self.rounds % outdated.len();
        outdated.rotate_left(first);
        self.tick.budget.lend(most, |budget| {
            budget.share(&mut outdated, |(_, nav, field, _), part| {
                if let Ok(mut state) = self.grids.get_mut(nav.grid)
                    && let Some(grid) = state.grid()
                {
                    state.stats.upkeep_work += part.spend(field.update_within(grid, part.left()));
                }
            });
        });
    }
}

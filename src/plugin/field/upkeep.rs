//! Keeping fields current on the tick's budget.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Flow, NavField};
use crate::{
    plugin::{GridState, budget::Allowance, pause::Paused},
    route::{FlowField, Source},
};

/// The grid and flow that an entity's [`FlowField`] was made for.
#[derive(Component, Default)]
pub(super) struct BuiltFor(Option<(Entity, Flow)>);

type Field = (
    Entity,
    Ref<'static, NavField>,
    &'static mut FlowField,
    &'static mut BuiltFor,
);

#[derive(SystemParam)]
pub(in crate::plugin) struct Fields<'w, 's> {
    fields: Query<'w, 's, Field>,
    grids: Query<'w, 's, &'static mut GridState>,
    paused: Paused<'w, 's>,
    allowance: ResMut<'w, Allowance>,
    /// Counts the times that fields have had work to share, so that they take turns to go first.
    rounds: Local<'s, usize>,
}

/// Gives fields up to half of the budget before requests are served.
pub(in crate::plugin) fn begin_updates(mut all: Fields) {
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
    // The odd node goes each way in no fixed rhythm, which the service's own turns could fall in with.
    let Allowance { left, tick } = *all.allowance;
    all.update((left + u64::from(tick.count_ones() % 2)) / 2);
}

/// Gives fields whatever requests have left.
pub(in crate::plugin) fn finish_updates(mut all: Fields) {
    all.update(all.allowance.left);
}

impl Fields<'_, '_> {
    /// Each outdated field gets an equal share of `nodes`, and passes on what it leaves.
    fn update(&mut self, mut nodes: u64) {
        let Self {
            fields,
            grids,
            paused,
            allowance,
            rounds,
        } = self;
        let mut outdated: Vec<_> = (fields.iter_mut())
            .filter(|(entity, nav, field, _)| {
                let is_running = |state: &&GridState| !state.is_paused && !paused.contains(*entity);
                let grid = grids
                    .get(nav.grid)
                    .ok()
                    .filter(is_running)
                    .and_then(GridState::grid);
                grid.is_some_and(|grid| !field.is_current(grid))
            })
            .collect();
        let count = outdated.len();
        if count == 0 || nodes == 0 {
            return;
        }
        **rounds = rounds.wrapping_add(1);
        outdated.rotate_left(**rounds % count);
        for (served, (_, nav, field, _)) in outdated.iter_mut().enumerate() {
            if let Ok(mut state) = grids.get_mut(nav.grid)
                && let Some(grid) = state.grid()
            {
                let spent = field.update_within(grid, nodes.div_ceil((count - served) as u64));
                state.stats.upkeep_work += spent;
                nodes -= spent;
                allowance.left -= spent;
            }
        }
    }
}

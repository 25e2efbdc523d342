//! Keeping fields current on the tick's budget.

use core::cmp::Reverse;

use bevy::{
    ecs::{entity::EntityHashMap, query::QueryData, system::SystemParam},
    prelude::*,
};

use crate::{
    plugin::{
        Flow, FollowField, GridState, Mode, NavField, PathStatus, Paused, Serial, TickBudget,
        in_order,
    },
    route::{FlowField, Source},
    search::Budget,
};

/// One round in this many goes by the queue alone, so that no field starves.
const FAIR_ROUND: u64 = 8;

#[derive(Component, Default)]
#[require(Serial)]
pub(crate) struct FieldUpkeep {
    /// The grid and flow that the entity's [`FlowField`] was made for.
    built_for: Option<(Entity, Flow)>,
    /// While it is outdated, its place in the queue, and what it has spent there.
    turn: Option<u64>,
    spent: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    #[default]
    Unfollowed,
    Followed,
    /// A follower stands until it has got further.
    Awaited,
}

type Field = (
    Entity,
    Ref<'static, NavField>,
    &'static mut FlowField,
    &'static mut FieldUpkeep,
    &'static Serial,
);

#[derive(SystemParam)]
pub(crate) struct Fields<'w, 's> {
    fields: Query<'w, 's, Field>,
    grids: Query<'w, 's, &'static mut GridState>,
    paused: Paused<'w, 's>,
    tick: ResMut<'w, TickBudget>,
    followers: Query<'w, 's, (&'static FollowField, &'static PathStatus)>,
    mode: Res<'w, Mode>,
    /// Counts the times that fields have had work to share.
    rounds: Local<'s, u64>,
}

/// Gives fields up to half of the budget before requests are served, or in a replayable game all that they need.
pub(crate) fn begin_updates(mut all: Fields) {
    for (_, nav, mut field, mut built, _) in
        all.fields.iter_mut().filter(|field| field.1.is_changed())
    {
        // NaN equals nothing, so it would pass for a new setting every time.
        let flow = match nav.flow {
            Flow::Fleeing { daring } if daring.is_nan() => Flow::Fleeing { daring: 1.0 },
            flow => flow,
        };
        if built.built_for.replace((nav.grid, flow)) != Some((nav.grid, flow)) {
            *field = match flow {
                Flow::Towards => FlowField::default(),
                Flow::Fleeing { daring } => FlowField::fleeing(None::<Source>, daring),
            };
        }
        field.set_sources(nav.sources.iter().copied());
    }
    if *all.mode == Mode::Replayable {
        let budget = core::mem::replace(&mut all.tick.budget, Budget::new(u64::MAX));
        all.update(u64::MAX);
        return all.tick.budget = budget;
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
    /// Spends up to `most` on the outdated fields, finishing each before the next.
    fn update(&mut self, most: u64) {
        let is_outdated = |(entity, nav, field, ..): &<Field as QueryData>::Item<'_, '_>| {
            let state = self.grids.get(nav.grid).ok();
            let running = state.filter(|it| {
                *self.mode == Mode::Replayable || (!it.is_paused && !self.paused.contains(*entity))
            });
            running
                .and_then(GridState::grid)
                .is_some_and(|grid| !field.is_current(grid))
        };
        let mut outdated = in_order(self.fields.iter_mut().filter(is_outdated), |field| field.4);
        if outdated.is_empty() || most.min(self.tick.budget.left()) == 0 {
            return;
        }
        *self.rounds += 1;
        let mut demands = EntityHashMap::<Demand>::new();
        if outdated.len() > 1 && !self.rounds.is_multiple_of(FAIR_ROUND) {
            for (follow, status) in &self.followers {
                let own = if *status == PathStatus::Waiting {
                    Demand::Awaited
                } else {
                    Demand::Followed
                };
                let demand = demands.entry(follow.field).or_default();
                *demand = own.max(*demand);
            }
        }
        for (.., upkeep, _) in outdated.iter_mut().filter(|field| field.3.turn.is_none()) {
            self.tick.field_turns += 1;
            (upkeep.turn, upkeep.spent) = (Some(self.tick.field_turns), 0);
        }
        outdated.sort_by_cached_key(|(entity, .., upkeep, _)| {
            (Reverse(demands.get(entity).copied()), upkeep.turn)
        });
        self.tick.budget.lend(most, |budget| {
            for (_, nav, mut field, mut upkeep, _) in outdated {
                if !budget.is_spent()
                    && let Ok(mut state) = self.grids.get_mut(nav.grid)
                    && let Some(grid) = state.grid()
                {
                    let spent = budget.spend(field.update_within(grid, budget.left()));
                    upkeep.spent += spent;
                    // One that edits keep from ever being finished must let the others by.
                    if field.is_current(grid) || upkeep.spent > 3 * grid.open_count() as u64 {
                        upkeep.turn = None;
                    }
                    state.bypass_change_detection().stats.upkeep_work += spent;
                }
            }
        });
    }
}

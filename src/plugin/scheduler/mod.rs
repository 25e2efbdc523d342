//! Spending each tick's budget: on requests, on the upkeep of indexes, and on flow fields.

mod batch;
mod budget;
mod dispatch;
mod estimate;
mod fields;
mod parked;
mod sliced;

use bevy::prelude::*;

pub use self::budget::*;
pub(crate) use self::{batch::*, dispatch::*, estimate::*, fields::*, parked::*, sliced::*};
use crate::{
    grid::{Grid, UpkeepCredit},
    plugin::{GridState, RequestTable, ServiceContext, Units},
    route::SearchSettings,
    search::Budget,
};

/// The work under way for one grid's requests.
#[derive(Component, Default)]
pub(crate) struct Scheduler {
    sliced: SlicedSearches,
    credit: UpkeepCredit,
    estimate: WorkEstimate,
    /// What searches were last made with: the settings, and a measure of the landmarks' strength.
    searched_with: (SearchSettings, u32),
}

pub(crate) fn serve_requests(
    mut tick: ResMut<TickBudget>,
    mut grids: Query<(&mut GridState, &mut RequestTable, &mut Scheduler)>,
    mut units: Units,
    mut searchers: Local<Searchers>,
) {
    let mut busy = Vec::new();
    for (mut state, mut table, mut scheduler) in grids.iter_mut().filter(|it| !it.0.is_paused) {
        table.tick += 1;
        if scheduler.has_grown_stronger(&state) {
            table.retry_given_up();
        }
        if core::mem::take(&mut state.is_loading)
            && let Some(grid) = state.grid()
        {
            searchers.reserve(grid);
        }
        state.stats.waiting = table.waiting();
        let has_requests = table.waiting() > 0 || scheduler.sliced.is_running();
        if (state.grid()).is_some_and(|grid| has_requests || grid.indexes().has_work()) {
            busy.push((state, table, scheduler));
        }
    }
    // Grids take turns to go first. If there is enough for all, those with no requests go before
    // the others, as they leave the most.
    let first = tick.number as usize % busy.len().max(1);
    busy.rotate_left(first);
    if tick.budget.left() >= busy.len() as u64 {
        busy.sort_by_key(|(_, table, _)| table.waiting() > 0);
    }
    tick.budget
        .share(&mut busy, |(state, table, scheduler), budget| {
            let units = &mut units;
            scheduler.tick(
                &mut ServiceContext {
                    state,
                    table,
                    units,
                },
                &mut searchers,
                budget,
            );
            table.enqueue_deferred();
            state.stats.waiting = table.waiting();
        });
}

impl Scheduler {
    /// Whether a search that stopped at a limit is worth another try: under new settings, or once
    /// the sound landmark tables have doubled or are all there.
    fn has_grown_stronger(&mut self, state: &GridState) -> bool {
        let Some(status) = state.grid().map(Grid::landmark_status) else {
            return false;
        };
        let strength = match status.ready - status.weakened {
            sound if sound == status.planned => u32::MAX,
            sound => (2 * sound + 1).ilog2(),
        };
        let before =
            core::mem::replace(&mut self.searched_with, (state.settings.clone(), strength));
        state.settings != before.0 || strength > before.1
    }

    /// Spends one grid's share: up to half on upkeep, then on requests, then the rest on upkeep.
    fn tick(
        &mut self,
        context: &mut ServiceContext,
        searchers: &mut Searchers,
        budget: &mut Budget,
    ) {
        let (share, turn) = (budget.left(), context.table.tick);
        let most_upkeep = if context.table.waiting() > 0 {
            budget.half(turn)
        } else {
            share
        };
        self.keep_up(context.state, budget, most_upkeep);

        let before = budget.left();
        let mut dispatch = Dispatch {
            may_slice: !self.credit.is_owed(),
            sliced: &mut self.sliced,
            estimate: &mut self.estimate,
            context,
            searchers,
            queue_share: 0,
        };
        dispatch.serve(budget);
        let searched = before - budget.left();
        context.state.stats.search_work += searched;

        if let Some(grid) = context.state.grid() {
            self.credit.earn(grid, share, searched, self.sliced.pin());
        }
        self.keep_up(context.state, budget, u64::MAX);
    }

    fn keep_up(&mut self, state: &mut GridState, budget: &mut Budget, most: u64) {
        if let Some(grid) = &mut state.grid {
            state.stats.upkeep_work += budget.lend(most, |part| {
                self.credit.spend(grid, part, self.sliced.pin())
            });
        }
    }
}

//! Spending each tick's budget: on requests, on the upkeep of indexes, and on flow fields.

mod batch;
mod budget;
mod dispatch;
mod estimate;
mod fields;
mod parked;
mod profiles;
mod provisional;
mod sliced;

use bevy::prelude::*;

pub(crate) use self::{
    batch::*, dispatch::*, estimate::*, fields::*, parked::*, profiles::*, sliced::*,
};
pub use self::{budget::*, provisional::*};
use crate::{
    grid::{Grid, UpkeepCredit},
    plugin::{GridState, Mode, RequestTable, Serial, ServiceContext, Units, in_order},
    route::SearchSettings,
    search::Budget,
};

/// While followers stand, their provisional paths leave one part in this many to all else.
const LEFT_BY_STANDBY: u64 = 8;
/// With fewer than this many standing, their own searches may well end before a hierarchy is made,
/// so the two get half each.
const FEW_STANDING: usize = 8;
/// Followers left standing by a tick may borrow one part in this many of the next.
const STANDBY_CREDIT: u64 = 4;

/// The work under way for one grid's requests.
#[derive(Component, Default)]
pub(crate) struct Scheduler {
    sliced: SlicedSearches,
    credit: UpkeepCredit,
    /// What searches were last made with: the settings, and a measure of the landmarks' strength.
    searched_with: (SearchSettings, u32),
    /// Whether it has ever had a request.
    is_used: bool,
    pub load: Load,
}

/// What a grid's service carries from tick to tick, apart from any search that it has begun.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Load {
    parked: Parked,
    estimate: WorkEstimate,
    /// Whether the last tick left followers with nothing to walk.
    has_backlog: bool,
    /// Work that could not stop when the budget ran out. Nothing more is done until it is paid for.
    debt: u64,
    /// The same for provisional paths and their hierarchy, which is paid from their own share.
    standby_debt: u64,
    /// The same for a long search that was done at once, which is paid from half of each share.
    loan: u64,
}

pub(crate) fn serve_requests(
    mut tick: ResMut<TickBudget>,
    mut grids: Query<(&mut GridState, &mut RequestTable, &mut Scheduler, &Serial)>,
    mut units: Units,
    searchers: Res<Searchers>,
) {
    let (mut busy, mut idle) = (Vec::new(), Vec::new());
    let mut grids = in_order(grids.iter_mut().filter(|it| !it.0.is_paused), |it| it.3);
    for (state, table, scheduler, _) in &mut grids {
        let state = state.bypass_change_detection();
        table.tick += 1;
        if scheduler.has_grown_stronger(state) {
            table.retry_given_up();
        }
        if core::mem::take(&mut state.is_loading)
            && let Some(grid) = state.grid()
        {
            searchers.with_one(|searcher| searcher.reserve(grid));
        }
        state.stats.waiting = table.waiting();
        let has_requests = table.waiting() > 0
            || scheduler.sliced.is_running()
            || scheduler.load.debt + scheduler.load.loan > 0;
        scheduler.is_used |= has_requests;
        // A game may define many profiles that no unit ever takes.
        let is_kept_up = |grid: &Grid| {
            grid.indexes().has_work() && (scheduler.is_used || grid.derived_from.is_none())
        };
        match state.grid() {
            Some(_) if has_requests => busy.push((state, table, scheduler)),
            Some(grid) if is_kept_up(grid) => idle.push((state, table, scheduler)),
            _ => {}
        }
    }
    // Grids take turns to go first, and those with no requests get only what the others leave.
    let mut has_backlog = false;
    for mut grids in [busy, idle] {
        let first = tick.number as usize % grids.len().max(1);
        grids.rotate_left(first);
        tick.budget
            .share(&mut grids, |(state, table, scheduler), budget| {
                let (units, work) = (&mut units, 0);
                scheduler.tick(
                    &mut ServiceContext {
                        state,
                        table,
                        units,
                        work,
                    },
                    &searchers,
                    budget,
                );
                table.enqueue_deferred();
                state.stats.waiting = table.waiting();
                has_backlog |= scheduler.load.has_backlog;
            });
    }
    if has_backlog {
        tick.limit_credit();
    }
}

impl Scheduler {
    /// Goes on from `load`, as if its searches had been made with the present settings.
    pub fn resume(&mut self, load: Load, state: &GridState) {
        self.load = load;
        self.has_grown_stronger(state);
    }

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

    fn tick(&mut self, context: &mut ServiceContext, searchers: &Searchers, budget: &mut Budget) {
        let (share, upkeep_before) = (budget.left(), context.state.stats.upkeep_work);
        context.end_door_waits();
        self.load.debt -= budget.spend(self.load.debt);
        self.load.loan -= budget.spend(self.load.loan.min(budget.half(context.table.tick)));
        let mut own = Budget::new(budget.left());
        if !own.is_spent() {
            self.spend(context, searchers, &mut own);
        }
        budget.spend(budget.left() - own.left());
        self.load.debt += own.overdraft();
        let stats = &mut context.state.stats;
        stats.search_work += share - budget.left() - (stats.upkeep_work - upkeep_before);
    }

    /// Spends on followers that stand, then on upkeep, then on requests, and the rest on upkeep.
    fn spend(&mut self, context: &mut ServiceContext, searchers: &Searchers, budget: &mut Budget) {
        let (share, turn) = (budget.left(), context.table.tick);
        let is_made = context
            .state
            .grid()
            .is_some_and(|grid| grid.indexes().hierarchy.is_ready());
        let is_pressing =
            self.load.has_backlog && (is_made || context.table.standby_count() >= FEW_STANDING);
        let most = match context.table.waiting() {
            0 => share,
            _ if is_pressing => share - share / LEFT_BY_STANDBY,
            _ if self.load.has_backlog => share / 2,
            _ => share / LEFT_BY_STANDBY,
        };
        let repaid = budget.spend(self.load.standby_debt.min(most));
        let mut own = Budget::new(most - repaid);
        let most_upkeep = if is_pressing && is_made {
            own.half(turn)
        } else {
            most
        };
        keep_up(
            context.state,
            &mut own,
            most_upkeep,
            Grid::maintain_hierarchy,
        );
        if self.load.has_backlog {
            self.dispatch(context, searchers).serve_standby(&mut own);
        }
        budget.spend(most - repaid - own.left());
        self.load.standby_debt += own.overdraft();
        self.load.standby_debt -= repaid;

        let most_upkeep = match context.table.waiting() {
            0 => share,
            _ if self.load.has_backlog => 0,
            _ => budget.half(turn),
        };
        keep_up(context.state, budget, most_upkeep, |grid, part| {
            self.credit.spend(grid, part, self.sliced.pin())
        });

        let mut dispatch = self.dispatch(context, searchers);
        let searched = budget.lend(share, |part| dispatch.serve(part));
        if *dispatch.context.units.mode == Mode::Replayable {
            dispatch.finish_sliced();
        }
        let credit = if is_pressing {
            0
        } else {
            share.div_ceil(STANDBY_CREDIT)
        };
        budget.charge(Budget::new(credit).lend(credit, |part| dispatch.serve_standby(part)));
        self.load.has_backlog = context.table.standby_count() > 0;

        if let Some(grid) = context.state.grid() {
            self.credit.earn(grid, share, searched, self.sliced.pin());
        }
        keep_up(context.state, budget, u64::MAX, |grid, part| {
            self.credit.spend(grid, part, self.sliced.pin())
        });
    }

    fn dispatch<'a, 'b, 'w, 's>(
        &'a mut self,
        context: &'a mut ServiceContext<'b, 'w, 's>,
        searchers: &'a Searchers,
    ) -> Dispatch<'a, 'b, 'w, 's> {
        Dispatch {
            may_slice: match *context.units.mode {
                Mode::Fastest => !self.credit.is_owed(),
                Mode::Replayable => self.load.loan == 0,
            },
            parked: &mut self.load.parked,
            loan: &mut self.load.loan,
            sliced: &mut self.sliced,
            estimate: &mut self.load.estimate,
            context,
            searchers,
            queue_share: 0,
        }
    }
}

/// Lets `upkeep` spend up to `most` on the grid's indexes.
fn keep_up(
    state: &mut GridState,
    budget: &mut Budget,
    most: u64,
    upkeep: impl FnOnce(&mut Grid, &mut Budget),
) {
    let before = budget.left();
    if let Some(grid) = &mut state.grid {
        budget.lend(most, |part| upkeep(grid, part));
    }
    state.stats.upkeep_work += before - budget.left();
}

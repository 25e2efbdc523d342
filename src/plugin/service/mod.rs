//! Serving requests, and keeping landmarks up, within one budget a tick.
//!
//! Everything here is counted in nodes and never in time, so it runs the same on every machine.

mod answers;
mod batch;
mod intake;
mod long;
mod parked;
mod queue;
mod review;
mod roster;
mod turns;
mod upkeep;
mod work;
mod zones;

use bevy::prelude::*;

use answers::{Clerk, Units};
use batch::Searchers;
pub(super) use intake::{Enrolment, take_requests};
use long::LongSearch;
use parked::{Parked, Party};
pub(super) use review::judge_paths;
use roster::{Roster, Slot, Ticket};
use upkeep::Upkeep;
use work::Pace;

use super::{GridState, budget::Allowance};
use crate::{
    grid::{Grid, GridVersion, Identity, InUse},
    route::SearchSettings,
};

/// One grid's requests, and the work under way for them.
#[derive(Component, Default)]
pub(super) struct Desk {
    identity: Identity,
    roster: Roster,
    schedule: Schedule,
    /// The version up to which edits have been matched with units.
    judged: Option<GridVersion>,
    had_links: bool,
    /// What searches were last made with: the settings, and a measure of the landmarks' strength.
    searched_with: (SearchSettings, u32),
}

impl Desk {
    /// Gives the searches that stopped at a limit another try, under new settings or once the sound
    /// landmark tables have doubled or are all there.
    fn retry_if_stronger(&mut self, state: &GridState) {
        let Some(status) = state.grid().map(Grid::landmark_status) else {
            return;
        };
        let strength = match status.ready - status.weakened {
            sound if sound == status.planned => u32::MAX,
            sound => (2 * sound + 1).ilog2(),
        };
        if state.settings != self.searched_with.0 || strength > self.searched_with.1 {
            self.roster.retry_given_up();
        }
        self.searched_with = (state.settings.clone(), strength);
    }
}

#[derive(Default)]
struct Schedule {
    long: Option<LongSearch>,
    parked: Parked,
    /// What the queue was given on this tick.
    queue_share: u64,
    upkeep: Upkeep,
    pace: Pace,
}

pub(super) fn serve_requests(
    mut allowance: ResMut<Allowance>,
    mut grids: Query<(&mut GridState, &mut Desk)>,
    mut units: Units,
    mut searchers: Local<Searchers>,
    mut first: Local<usize>,
) {
    let whole = allowance.left;
    let mut busy = Vec::new();
    for (mut state, mut desk) in grids.iter_mut().filter(|(state, _)| !state.is_paused) {
        desk.roster.tick += 1;
        desk.retry_if_stronger(&state);
        if core::mem::take(&mut state.is_loading)
            && let Some(grid) = state.grid()
        {
            searchers.reserve(grid);
        }
        state.stats.waiting = desk.roster.waiting();
        let has_work = |grid: &Grid| {
            state.stats.waiting > 0 || desk.schedule.long.is_some() || grid.landmarks.has_work()
        };
        if state.grid().is_some_and(has_work) {
            busy.push((state, desk));
        }
    }
    // Each busy grid gets an equal share and passes on what it leaves. They take turns to go
    // first, but those with no requests go before all, as they leave the most.
    *first = first.wrapping_add(1);
    let count = busy.len();
    busy.rotate_left(*first % count.max(1));
    busy.sort_by_key(|(state, _)| state.stats.waiting > 0);
    let mut left = whole;
    for (served, (state, desk)) in busy.iter_mut().enumerate() {
        let Desk {
            roster, schedule, ..
        } = &mut **desk;
        let share = match roster.waiting() {
            0 => left / (count - served) as u64,
            _ => left.div_ceil((count - served) as u64),
        };
        let mut clerk = Clerk {
            state,
            roster,
            units: &mut units,
        };
        left -= schedule.tick(&mut clerk, &mut searchers, share);
        clerk.roster.enqueue_deferred();
        clerk.state.stats.waiting = clerk.roster.waiting();
    }
    allowance.left = left;
}

impl Schedule {
    /// Spends up to `share` on one grid, and returns what it spent.
    fn tick(&mut self, clerk: &mut Clerk, searchers: &mut Searchers, share: u64) -> u64 {
        // The odd node goes each way in turn.
        let half = |nodes: u64, clerk: &Clerk| (nodes + clerk.roster.tick % 2) / 2;
        let is_busy = clerk.roster.waiting() > 0;
        let most_upkeep = if is_busy { half(share, clerk) } else { share };
        let mut upkeep = self.keep_up(clerk.state, most_upkeep);
        self.unpark(clerk, searchers);

        // A long search leaves half to the queue.
        let left = share - upkeep;
        let reserved = if clerk.roster.has_queue() {
            half(left, clerk)
        } else {
            0
        };
        let mut budget = left - reserved;
        self.go_on(clerk, searchers, &mut budget);
        budget += reserved;
        self.queue_share = budget;
        loop {
            self.serve_queue(clerk, searchers, &mut budget);
            self.unpark(clerk, searchers);
            if budget == 0 || self.long.is_none() {
                break;
            }
            self.go_on(clerk, searchers, &mut budget);
        }
        let searched = left - budget;
        if let Some(grid) = &clerk.state.grid {
            self.upkeep
                .earn(grid, share, searched, self.tables_in_use());
        }
        upkeep += self.keep_up(clerk.state, budget);
        clerk.state.stats.search_work += searched;
        clerk.state.stats.upkeep_work += upkeep;
        searched + upkeep
    }

    fn go_on(&mut self, clerk: &mut Clerk, searchers: &mut Searchers, budget: &mut u64) {
        self.long = self
            .long
            .take()
            .and_then(|long| long.go_on(clerk, searchers, &mut self.pace, budget));
    }

    fn unpark(&mut self, clerk: &mut Clerk, searchers: &mut Searchers) {
        self.parked.prune(clerk.roster);
        while self.may_begin_long()
            && let Some(party) = self.parked.pop(clerk.roster)
        {
            self.long = LongSearch::begin(party, clerk, searchers);
        }
    }

    fn may_begin_long(&self) -> bool {
        self.long.is_none() && !self.upkeep.is_owed()
    }

    /// A long search reads the tables that were in use when it began.
    fn tables_in_use(&self) -> InUse {
        if self.long.is_some() {
            InUse::Leave
        } else {
            InUse::Take
        }
    }

    fn keep_up(&mut self, state: &mut GridState, most: u64) -> u64 {
        let in_use = self.tables_in_use();
        state
            .grid
            .as_mut()
            .map_or(0, |grid| self.upkeep.run(grid, most, in_use))
    }
}

//! How much of a grid's budget its indexes get.
//!
//! A new map's landmark tables get all that is offered. After that, upkeep is paid for by the searches
//! that it speeds up, and by a trickle when the grid is idle: it can never cost much more than it saves.

use crate::{
    grid::{Grid, IndexPin},
    search::Budget,
};

/// An idle grid earns one part in this many of its share. The `service` benchmark's loads set these.
const TRICKLE: u64 = 64;
/// Replacing worn tables earns one part in this many of what searches spend. Repairs earn it all.
const REFRESH: u64 = 8;
/// Credit is kept for at most this many ticks' shares.
const MOST_SHARES: u64 = 8;

#[derive(Default)]
pub(crate) struct UpkeepCredit {
    /// Work that repairs, and replacing worn tables, have earned and not yet done.
    repair: u64,
    refresh: u64,
    /// Work that a pin has put off. The next search that would pin the indexes waits for it.
    owed: u64,
}

impl UpkeepCredit {
    /// Spends from `budget` as much as has been earned.
    pub fn spend(&mut self, grid: &mut Grid, budget: &mut Budget, pin: Option<&IndexPin>) {
        let is_offered = pin.is_none() && !budget.is_spent();
        let is_building = grid.indexes.landmarks.is_building();
        let limits = [
            self.repair,
            if is_building { u64::MAX } else { self.refresh },
        ];
        let [repaired, built] = grid.indexes.maintain(&grid.costmap, budget, limits, pin);
        self.repair -= repaired;
        self.refresh = self.refresh.saturating_sub(built);
        if is_offered {
            // Nothing is owed once there is nothing to spend it on.
            self.owed = if repaired == 0 {
                0
            } else {
                self.owed.saturating_sub(repaired)
            };
        }
    }

    /// Takes note of a tick on which the grid had `share` and spent `searched` of it on requests.
    pub fn earn(&mut self, grid: &Grid, share: u64, searched: u64, pin: Option<&IndexPin>) {
        let earn =
            |credit: &mut u64, work: u64| *credit = (*credit + work).min(MOST_SHARES * share);
        let trickle = share.div_ceil(TRICKLE);
        earn(&mut self.repair, searched + trickle);
        earn(&mut self.refresh, searched / REFRESH + trickle);
        if pin.is_some() && grid.indexes.landmarks.waits_to_take_a_table() {
            earn(&mut self.owed, searched);
        }
    }

    pub fn is_owed(&self) -> bool {
        self.owed > 0
    }
}

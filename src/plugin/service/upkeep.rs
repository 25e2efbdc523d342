//! How much of a grid's budget its landmarks get.
//!
//! Missing tables get all that is offered. After that, upkeep is paid for by the searches that it
//! speeds up, and by a trickle when the grid is idle: it can never cost much more than it saves.

use crate::grid::{Grid, InUse};

#[derive(Default)]
pub(super) struct Upkeep {
    /// Work that repairs, and replacing worn tables, have earned and not yet done.
    repair_credit: u64,
    refresh_credit: u64,
    /// Work put off because a long search was reading the tables. The next one waits for it.
    owed: u64,
}

impl Upkeep {
    /// Does at most `most` work, and returns how much that was.
    pub fn run(&mut self, grid: &mut Grid, most: u64, in_use: InUse) -> u64 {
        let repaired = grid.repair_landmarks((most - most / 8).min(self.repair_credit), in_use);
        self.repair_credit -= repaired;
        let credit = if grid.landmarks.is_building() {
            most
        } else {
            self.refresh_credit
        };
        let built = grid.build_landmarks((most - repaired).min(credit), in_use);
        self.refresh_credit = self.refresh_credit.saturating_sub(built);
        if in_use == InUse::Take && most > 0 {
            // Nothing is owed once there is nothing to spend it on.
            self.owed = if repaired == 0 {
                0
            } else {
                self.owed.saturating_sub(repaired)
            };
        }
        repaired + built
    }

    /// Takes note of a tick on which the grid had `share` and spent `searched` of it on requests.
    pub fn earn(&mut self, grid: &Grid, share: u64, searched: u64, in_use: InUse) {
        let earn = |credit: &mut u64, work: u64| *credit = (*credit + work).min(8 * share);
        let trickle = share.div_ceil(64);
        earn(&mut self.repair_credit, searched + trickle);
        earn(&mut self.refresh_credit, searched / 8 + trickle);
        if in_use == InUse::Leave && grid.landmarks.waits_to_take_a_table() {
            earn(&mut self.owed, searched);
        }
    }

    pub fn is_owed(&self) -> bool {
        self.owed > 0
    }
}

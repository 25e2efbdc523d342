//! Reading lower bounds from the tables.

use super::{MAX_TABLES, UNSET};
use crate::grid::{Cell, Costmap, Identity, Landmarks, Symmetry, TableValues};

/// Whether to use tables that await repair. Their bounds are true but not consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slack {
    Allowed,
    Refused,
}

/// Which way a search runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SearchDirection {
    Forward,
    /// From the path's goal to its start.
    Backward,
}

/// The tables' view of a set of goals: the range of the goals' values in each.
/// A table that is left out has the whole range, and so bounds nothing.
#[derive(Clone, Debug)]
pub(crate) struct GoalBounds {
    low: [u16; MAX_TABLES],
    high: [u16; MAX_TABLES],
    unit_cost: u64,
    /// `bound(n) = distance(n) + offset - potential × cost(n)`.
    potential: i64,
    offset: i64,
}

/// Which generations of the tables an [`GoalBounds`] was taken from.
pub(crate) type Generations = [Option<Identity>; MAX_TABLES];

impl Landmarks {
    /// The bounds for some open cells, if any table is ready.
    pub fn aim(
        &self,
        costmap: &Costmap,
        goals: &[Cell],
        slack: Slack,
        direction: SearchDirection,
    ) -> Option<GoalBounds> {
        let metric = self.metric.as_deref()?;
        let potential = match direction {
            SearchDirection::Forward => metric.potential as i64,
            SearchDirection::Backward => -(metric.potential as i64),
        };
        let mut aim = GoalBounds {
            low: [UNSET; MAX_TABLES],
            high: [0; MAX_TABLES],
            unit_cost: metric.unit_cost(),
            potential,
            offset: goals
                .iter()
                .map(|&goal| potential * i64::from(costmap.cost(goal)))
                .min()?,
        };
        for &goal in goals {
            for (table, &value) in self.values.row(goal).iter().enumerate() {
                aim.low[table] = aim.low[table].min(value);
                aim.high[table] = aim.high[table].max(value);
            }
        }
        let margins = self.margins(slack);
        for (table, &margin) in margins.iter().enumerate() {
            let margin = if aim.high[table] == UNSET {
                u16::MAX
            } else {
                margin
            };
            aim.low[table] = aim.low[table].saturating_sub(margin);
            aim.high[table] = aim.high[table].saturating_add(margin);
        }
        match (metric.symmetry, direction) {
            (Symmetry::BothWays, _) => {}
            (Symmetry::ToTheLandmark, SearchDirection::Forward) => aim.low = [0; MAX_TABLES],
            (Symmetry::ToTheLandmark, SearchDirection::Backward) => {
                aim.high = [u16::MAX; MAX_TABLES]
            }
        }
        (margins != [u16::MAX; MAX_TABLES]).then_some(aim)
    }

    /// Which way a search between two open cells should expand fewer nodes. A table guides best
    /// towards its landmark, so the search heads for the end that is nearer the tightest table's.
    pub fn better_direction(&self, start: Cell, goal: Cell) -> SearchDirection {
        let (mut beyond_start, mut beyond_goal) = (0, 0);
        if (self.metric.as_ref()).is_some_and(|metric| metric.symmetry == Symmetry::BothWays) {
            let rows = self.values.row(start).iter().zip(self.values.row(goal));
            for ((&start, &goal), margin) in rows.zip(self.margins(Slack::Allowed)) {
                beyond_goal = start
                    .saturating_sub(goal)
                    .saturating_sub(margin)
                    .max(beyond_goal);
                beyond_start = goal
                    .saturating_sub(start)
                    .saturating_sub(margin)
                    .max(beyond_start);
            }
        }
        if beyond_start > beyond_goal {
            SearchDirection::Backward
        } else {
            SearchDirection::Forward
        }
    }

    /// How much to take off each table's bounds.
    fn margins(&self, slack: Slack) -> [u16; MAX_TABLES] {
        let mut margins = [u16::MAX; MAX_TABLES];
        for (margin, table) in margins.iter_mut().zip(&self.tables) {
            if table.generation.is_some() && (table.slack == 0 || slack == Slack::Allowed) {
                *margin = table.slack;
            }
        }
        margins
    }

    /// Reads a cell's values, to bring them into the processor's cache.
    pub fn touch(&self, cell: Cell) -> u64 {
        self.metric
            .as_ref()
            .map_or(0, |_| self.values.row(cell)[0].into())
    }

    /// Asks the processor to fetch a cell's values, without waiting for them.
    #[inline(always)]
    pub fn prefetch(&self, cell: Cell) {
        let TableValues {
            values,
            start,
            tables,
        } = &self.values;
        prefetch(values.as_ptr().wrapping_add(start + cell.index() * tables));
    }

    pub fn generations(&self) -> Generations {
        core::array::from_fn(|table| self.tables.get(table)?.generation)
    }

    /// Leaves out of `aim` the tables written since `generations`. Returns whether any are left.
    pub fn narrow(&self, aim: &mut GoalBounds, generations: &Generations) -> bool {
        let mut any_left = false;
        for (table, (then, now)) in generations.iter().zip(self.generations()).enumerate() {
            if now.is_some() && *then == now {
                any_left = true;
            } else {
                (aim.low[table], aim.high[table]) = (0, u16::MAX);
            }
        }
        any_left
    }

    /// A lower bound on the cost from an open cell, whose tile costs `cost`, to the goals of `aim`.
    #[inline(always)]
    pub fn bound(&self, aim: &GoalBounds, cell: Cell, cost: u8) -> u64 {
        let row = self.values.row(cell);
        let mut gap = 0;
        for ((&value, &low), &high) in row.iter().zip(&aim.low).zip(&aim.high) {
            gap = gap.max(value.saturating_sub(high) | low.saturating_sub(value));
        }
        let distance = (u64::from(gap) * aim.unit_cost) >> 16;
        distance.saturating_add_signed(aim.offset - aim.potential * i64::from(cost))
    }
}

#[cfg(target_arch = "x86_64")]
#[expect(
    unsafe_code,
    reason = "stable Rust has no safe prefetch; docs/performance.md has the gain"
)]
#[inline(always)]
fn prefetch(address: *const u16) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: *const u16) {}

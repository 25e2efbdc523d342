//! Reading lower bounds from the tables.

use super::{Landmarks, MAX_TABLES, UNSET, Values};
use crate::grid::{Cell, Identity, Plane};

/// Whether to use tables that await repair. Their bounds are true but not consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slack {
    Allowed,
    Refused,
}

/// The tables' view of a set of goals: the range of the goals' values in each.
/// A table that is left out has the whole range, and so bounds nothing.
#[derive(Clone, Debug)]
pub(crate) struct Aim {
    low: [u16; MAX_TABLES],
    high: [u16; MAX_TABLES],
    unit_cost: u64,
    lean: u64,
    cheapest_goal: u64,
}

/// Which editions of the tables an [`Aim`] was taken from.
pub(crate) type Editions = [Option<Identity>; MAX_TABLES];

impl Landmarks {
    /// Aims at some open cells, if any table is ready.
    pub fn aim(&self, plane: &Plane, goals: &[Cell], slack: Slack) -> Option<Aim> {
        let metric = self.metric.as_deref()?;
        let mut aim = Aim {
            low: [UNSET; MAX_TABLES],
            high: [0; MAX_TABLES],
            unit_cost: metric.unit_cost(),
            lean: metric.lean,
            cheapest_goal: goals.iter().map(|&goal| plane.cost(goal)).min()?.into(),
        };
        for &goal in goals {
            for (table, &value) in self.values.row(goal).iter().enumerate() {
                aim.low[table] = aim.low[table].min(value);
                aim.high[table] = aim.high[table].max(value);
            }
        }
        let mut margins = [u16::MAX; MAX_TABLES];
        for (margin, table) in margins.iter_mut().zip(&self.tables) {
            if table.edition.is_some() && (table.slack == 0 || slack == Slack::Allowed) {
                *margin = table.slack;
            }
        }
        for (table, &margin) in margins.iter().enumerate() {
            let margin = if aim.high[table] == UNSET {
                u16::MAX
            } else {
                margin
            };
            aim.low[table] = aim.low[table].saturating_sub(margin);
            aim.high[table] = aim.high[table].saturating_add(margin);
        }
        (margins != [u16::MAX; MAX_TABLES]).then_some(aim)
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
        let Values {
            values,
            start,
            tables,
        } = &self.values;
        prefetch(values.as_ptr().wrapping_add(start + cell.index() * tables));
    }

    pub fn editions(&self) -> Editions {
        core::array::from_fn(|table| self.tables.get(table)?.edition)
    }

    /// Leaves out of `aim` the tables written since `editions`. Returns whether any are left.
    pub fn narrow(&self, aim: &mut Aim, editions: &Editions) -> bool {
        let mut any_left = false;
        for (table, (then, now)) in editions.iter().zip(self.editions()).enumerate() {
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
    pub fn bound(&self, aim: &Aim, cell: Cell, cost: u8) -> u64 {
        let row = self.values.row(cell);
        let mut gap = 0;
        for ((&value, &low), &high) in row.iter().zip(&aim.low).zip(&aim.high) {
            gap = gap.max(value.saturating_sub(high) | low.saturating_sub(value));
        }
        let distance = (u64::from(gap) * aim.unit_cost) >> 16;
        (distance + aim.lean * aim.cheapest_goal).saturating_sub(aim.lean * u64::from(cost))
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

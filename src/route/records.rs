//! A search's memory of a grid: one word a cell, stamped so that nothing is cleared between searches.

use crate::{
    grid::{Cell, Dir},
    search::{NodeState, Store, Visit},
};

/// How a search came to a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Via {
    Start,
    Step(Dir),
    /// Across even ground, diagonally and then straight, arriving in this direction.
    Jump(Dir, Cell),
    Link(Cell),
}

pub(super) type Reached = Visit<Cell, Via>;

// A record is `stamp | !cost | closed | via`, so that one comparison tells whether it is from an
// older search or holds a dearer way. The dearest path on the largest grid fits the cost's 43 bits.
const VIA: u64 = 0b1_1111;
const CLOSED: u64 = 0b10_0000;
const COST_SHIFT: u32 = 6;
const STAMP: u64 = 1 << 49;

const VIA_JUMP: u64 = 8;
const VIA_LINK: u64 = 16;
const VIA_START: u64 = 17;

#[derive(Clone, Debug, Default)]
pub(super) struct Records {
    records: Vec<u64>,
    /// Written only for jumps and links.
    origins: Vec<u32>,
    /// The least record of the present search.
    stamp: u64,
}

impl Records {
    /// Forgets every cell, and makes room for `cells` of them.
    pub fn reset(&mut self, cells: usize) {
        if self.records.len() < cells {
            // Zeroed memory is mapped only where a search goes.
            (self.records, self.origins) = (vec![0; cells], vec![0; cells]);
        }
        self.stamp = self.stamp.checked_add(STAMP).unwrap_or_else(|| {
            self.records
                .iter_mut()
                .filter(|record| **record != 0)
                .for_each(|record| *record = 0);
            STAMP
        });
    }

    /// As [`Self::reset`], and writes to every page so that all are mapped.
    pub fn reserve(&mut self, cells: usize) {
        self.reset(cells);
        self.records.fill(1);
        self.origins.fill(1);
    }

    #[inline(always)]
    fn blank(&self, cost: u64) -> u64 {
        (self.stamp | (STAMP - (1 << COST_SHIFT))).wrapping_sub(cost << COST_SHIFT)
    }

    /// The best way known to `cell`.
    #[inline(always)]
    pub fn get(&self, cell: Cell) -> Option<Reached> {
        let record = self.records[cell.index()];
        (record >= self.stamp).then(|| self.decode(cell, record))
    }

    #[inline(always)]
    fn decode(&self, node: Cell, record: u64) -> Reached {
        let origin = Cell(self.origins.get(node.index()).copied().unwrap_or(0));
        let dir = Dir::new(record as u8);
        Visit {
            node,
            cost: (!record % STAMP) >> COST_SHIFT,
            via: match record & VIA {
                ..VIA_JUMP => Via::Step(dir),
                VIA_JUMP..VIA_LINK => Via::Jump(dir, origin),
                VIA_LINK => Via::Link(origin),
                _ => Via::Start,
            },
        }
    }
}

impl Store<Cell, Via> for Records {
    #[inline(always)]
    fn improves(&self, cell: Cell, cost: u64) -> bool {
        self.blank(cost) > self.records[cell.index()]
    }

    #[inline(always)]
    fn state(&self, cell: Cell) -> NodeState {
        match self.records[cell.index()] {
            record if record < self.stamp => NodeState::Unseen,
            record if record & CLOSED == 0 => NodeState::Open,
            _ => NodeState::Closed,
        }
    }

    #[inline(always)]
    fn open(&mut self, Visit { node, cost, via }: Reached) {
        if let Via::Jump(_, origin) | Via::Link(origin) = via {
            self.origins[node.index()] = origin.0;
        }
        self.records[node.index()] = self.blank(cost)
            | match via {
                Via::Step(dir) => dir.index() as u64,
                Via::Jump(dir, _) => VIA_JUMP + dir.index() as u64,
                Via::Link(_) => VIA_LINK,
                Via::Start => VIA_START,
            };
    }

    #[inline(always)]
    fn close(&mut self, cell: Cell, _: u64) -> Option<Reached> {
        let record = self.records[cell.index()];
        self.records[cell.index()] = record | CLOSED;
        (record & CLOSED == 0).then(|| self.decode(cell, record))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_record_outlives_the_wrap_of_the_stamp() {
        let mut records = Records::default();
        records.reset(2);
        let visit = |node| Visit {
            node: Cell(node),
            cost: 7,
            via: Via::Start,
        };
        records.open(visit(0));
        for _ in 0..3 * (u64::MAX / STAMP) {
            records.reset(2);
            assert!(records.get(Cell(0)).is_none() && records.get(Cell(1)).is_none());
            records.open(visit(1));
            assert_eq!(records.get(Cell(1)).map(|visit| visit.cost), Some(7));
        }
    }
}

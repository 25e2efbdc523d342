//! The node pool, with g and the parent of each cell: one word per cell, stamped so that nothing is cleared between searches.

use crate::{
    grid::{Cell, Dir, Lattice},
    search::{NodeState, Store, Visit},
};

/// How a search came to a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parent {
    Start,
    Step(Dir),
    /// Across uniform ground, a sweep and then a straight run, arriving in this direction.
    Jump(Dir, Cell),
    Link(Cell),
}

/// A [`Parent`] as two plain numbers, which the search loop keeps in registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PackedParent {
    code: u32,
    origin: Cell,
}

impl PackedParent {
    const JUMP: u32 = 8;
    const LINK: u32 = 16;
    const START: u32 = 17;

    #[inline(always)]
    pub fn parent(self) -> Parent {
        let dir = Dir::new(self.code as u8);
        match self.code {
            ..Self::JUMP => Parent::Step(dir),
            Self::JUMP..Self::LINK => Parent::Jump(dir, self.origin),
            Self::LINK => Parent::Link(self.origin),
            _ => Parent::Start,
        }
    }

    /// The direction of the last step, unless there was none or it was a link.
    #[inline(always)]
    pub fn heading(self) -> Option<Dir> {
        (self.code < Self::LINK).then_some(Dir::new(self.code as u8))
    }
}

impl From<Parent> for PackedParent {
    #[inline(always)]
    fn from(parent: Parent) -> Self {
        let (code, origin) = match parent {
            Parent::Step(dir) => (dir.index() as u32, Cell::default()),
            Parent::Jump(dir, origin) => (Self::JUMP + dir.index() as u32, origin),
            Parent::Link(origin) => (Self::LINK, origin),
            Parent::Start => (Self::START, Cell::default()),
        };
        Self { code, origin }
    }
}

pub(crate) type Reached = Visit<Cell, PackedParent>;

impl Reached {
    pub(crate) fn start(node: Cell, cost: u64) -> Self {
        let via = Parent::Start.into();
        Self { node, cost, via }
    }
}

// A record is `stamp | !cost | closed | via`, so that one comparison tells whether it is from an
// older search or holds a costlier way. The costliest path on the largest grid fits the cost's 43 bits.
const VIA: u64 = 0b1_1111;
const CLOSED: u64 = 0b10_0000;
const COST_SHIFT: u32 = 6;
const STAMP: u64 = 1 << 49;

#[derive(Clone, Debug, Default)]
pub(crate) struct NodePool {
    pool: Vec<u64>,
    /// Written only for jumps and links.
    origins: Vec<u32>,
    /// From a cell's index to its record's.
    shift: usize,
    /// The least record of the present search.
    stamp: u64,
}

impl NodePool {
    /// Forgets every cell, and makes room for `cells` of them.
    pub fn reset(&mut self, cells: usize) {
        self.reset_around(cells, Cell(cells as u32 / 2));
    }

    /// As [`Self::reset`], for a search that will stay near `centre`. Its records are put where
    /// the last such search's were, which the processor still has in its cache.
    pub fn reset_around(&mut self, cells: usize, centre: Cell) {
        if self.origins.len() < cells {
            // Zeroed memory is mapped only where a search goes.
            (self.pool, self.origins) = (vec![0; 2 * cells], vec![0; cells]);
        }
        self.shift = cells - centre.index();
        self.stamp = self.stamp.checked_add(STAMP).unwrap_or_else(|| {
            self.pool
                .iter_mut()
                .filter(|record| **record != 0)
                .for_each(|record| *record = 0);
            STAMP
        });
    }

    /// As [`Self::reset`], and writes to every page so that all are mapped.
    pub fn reserve(&mut self, cells: usize) {
        self.reset(cells);
        self.pool[self.shift..][..cells].fill(1);
        self.origins.fill(1);
    }

    #[inline(always)]
    fn blank(&self, cost: u64) -> u64 {
        (self.stamp | (STAMP - (1 << COST_SHIFT))).wrapping_sub(cost << COST_SHIFT)
    }

    /// The best way known to `cell`.
    #[inline(always)]
    pub fn get(&self, cell: Cell) -> Option<Reached> {
        self.get_since(cell, self.stamp)
    }

    /// Each visit of the best way known to `end`, from the start on.
    pub fn way_to(&self, lattice: &Lattice, end: Cell) -> Vec<Reached> {
        let before = |visit: &Reached| {
            self.get(match visit.via.parent() {
                Parent::Start => return None,
                Parent::Step(dir) => lattice.step(visit.node, dir.opposite()),
                Parent::Jump(_, from) | Parent::Link(from) => from,
            })
        };
        let mut visits: Vec<_> = core::iter::successors(self.get(end), before).collect();
        visits.reverse();
        visits
    }

    /// The cost of the best way known to `cell`.
    #[inline(always)]
    pub fn cost(&self, cell: Cell) -> Option<u64> {
        let record = self.pool[cell.index() + self.shift];
        (record >= self.stamp).then_some(decode(cell, record).cost)
    }

    /// As [`Self::get`], or else the way that was withdrawn or that the search before had.
    pub fn get_or_withdrawn(&self, cell: Cell) -> Option<Reached> {
        self.get_since(cell, (self.stamp - STAMP).max(1))
    }

    /// Makes a cell that has a way unseen, but keeps the way readable.
    pub fn withdraw(&mut self, cell: Cell) {
        self.pool[cell.index() + self.shift] -= STAMP;
    }

    pub fn drop_withdrawn(&mut self, cells: impl Iterator<Item = Cell>) {
        for cell in cells {
            let record = &mut self.pool[cell.index() + self.shift];
            if (1..self.stamp).contains(record) {
                *record = 0;
            }
        }
    }

    #[inline(always)]
    fn get_since(&self, cell: Cell, least: u64) -> Option<Reached> {
        let record = self.pool[cell.index() + self.shift];
        let mut visit = (record >= least).then(|| decode(cell, record))?;
        if visit.via.code >= PackedParent::JUMP {
            visit.via.origin = Cell(self.origins[cell.index()]);
        }
        Some(visit)
    }
}

/// All of a visit but the origin of a jump or link, which only tracing a path needs.
#[inline(always)]
fn decode(node: Cell, record: u64) -> Reached {
    Visit {
        node,
        cost: (!record % STAMP) >> COST_SHIFT,
        via: PackedParent {
            code: (record & VIA) as u32,
            origin: Cell::default(),
        },
    }
}

impl Store<Cell, PackedParent> for NodePool {
    #[inline(always)]
    fn improves(&self, cell: Cell, cost: u64) -> bool {
        self.blank(cost) > self.pool[cell.index() + self.shift]
    }

    #[inline(always)]
    fn state(&self, cell: Cell) -> NodeState {
        match self.pool[cell.index() + self.shift] {
            record if record < self.stamp => NodeState::Unseen,
            record if record & CLOSED == 0 => NodeState::Open,
            _ => NodeState::Closed,
        }
    }

    #[inline(always)]
    fn open(&mut self, Visit { node, cost, via }: Reached) {
        if via.code >= PackedParent::JUMP {
            self.origins[node.index()] = via.origin.0;
        }
        self.pool[node.index() + self.shift] = self.blank(cost) | u64::from(via.code);
    }

    #[inline(always)]
    fn close(&mut self, cell: Cell, _: u64) -> Option<Reached> {
        let record = self.pool[cell.index() + self.shift];
        self.pool[cell.index() + self.shift] = record | CLOSED;
        (record & CLOSED == 0).then(|| decode(cell, record))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_record_outlives_the_wrap_of_the_stamp() {
        let mut pool = NodePool::default();
        pool.reset(2);
        let visit = |node| Visit {
            node: Cell(node),
            cost: 7,
            via: Parent::Start.into(),
        };
        pool.open(visit(0));
        for _ in 0..3 * (u64::MAX / STAMP) {
            pool.reset(2);
            assert!(pool.get(Cell(0)).is_none() && pool.get(Cell(1)).is_none());
            pool.open(visit(1));
            assert_eq!(pool.get(Cell(1)).map(|visit| visit.cost), Some(7));
        }
    }
}

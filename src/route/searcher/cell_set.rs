//! A set of cells that is quick to fill and to test.

use fixedbitset::FixedBitSet;

use crate::grid::Cell;

/// Some cells: one to compare with, and a bit for each if there are more.
#[derive(Default)]
pub(crate) struct CellSet {
    first: Option<Cell>,
    others: Vec<Cell>,
    bits: FixedBitSet,
}

impl CellSet {
    /// Becomes `cells`, of a lattice of `len` cells.
    pub fn assign(&mut self, cells: &[Cell], len: usize) {
        (self.others.drain(..)).for_each(|cell| self.bits.remove(cell.index()));
        self.first = cells.first().copied();
        self.others.extend(cells.iter().skip(1));
        if cells.len() > 1 {
            self.bits.grow(len);
            self.bits
                .extend(self.others.iter().map(|cell| cell.index()));
        }
    }

    #[inline(always)]
    pub fn contains(&self, cell: Cell) -> bool {
        Some(cell) == self.first || (!self.others.is_empty() && self.bits.contains(cell.index()))
    }
}

//! A set of cells that is quick to fill and to test.

use crate::grid::Cell;

/// Some cells: one to compare with, and a bit for each if there are more.
#[derive(Default)]
pub(super) struct CellSet {
    first: Option<Cell>,
    others: Vec<Cell>,
    bits: Vec<u64>,
}

impl CellSet {
    /// Becomes `cells`, of a lattice of `len` cells.
    pub fn assign(&mut self, cells: &[Cell], len: usize) {
        for cell in self.others.drain(..) {
            self.bits[cell.index() / 64] = 0;
        }
        self.first = cells.first().copied();
        self.others.extend(cells.iter().skip(1));
        if cells.len() > 1 && self.bits.len() * 64 < len {
            self.bits = vec![0; len.div_ceil(64)];
        }
        for cell in &self.others {
            self.bits[cell.index() / 64] |= 1 << (cell.index() % 64);
        }
    }

    #[inline(always)]
    pub fn contains(&self, cell: Cell) -> bool {
        let bit = || self.bits[cell.index() / 64] >> (cell.index() % 64) & 1 == 1;
        Some(cell) == self.first || (!self.others.is_empty() && bit())
    }
}

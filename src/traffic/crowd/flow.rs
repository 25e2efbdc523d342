//! How many routes take each step. Pricing the steps that others take the opposite way sorts heavy
//! traffic into lanes.

use core::ops::Range;

use crate::{
    grid::{Lattice, STEP},
    route::{Hop, Path},
};

/// What each oncoming route adds to a step. Tuned on the crowd maps.
const ONCOMING: u64 = STEP / 4;

#[derive(Clone, Default)]
pub(crate) struct FlowTable(Vec<[u16; 8]>);

impl FlowTable {
    pub fn new(lattice: &Lattice) -> Self {
        // Zeroed memory is mapped only where routes go.
        Self(vec![[0; 8]; lattice.len()])
    }

    /// Adds `change` to the count of the steps onto the tiles of `path` at `indexes`.
    pub fn count(&mut self, lattice: &Lattice, path: &Path, indexes: Range<usize>, change: i16) {
        for hop in indexes.map(|index| path.hop(lattice, index)) {
            if let Some(dir) = hop.dir {
                let count = &mut self.0[hop.from.index()][dir.index()];
                *count = count.wrapping_add_signed(change);
            }
        }
    }

    #[inline]
    pub fn toll(&self, hop: Hop) -> u64 {
        let oncoming = hop
            .dir
            .map_or(0, |dir| self.0[hop.to.index()][dir.opposite().index()]);
        u64::from(oncoming) * ONCOMING
    }
}

//! Tiles that come to the grid together, as a chunk does, and tables that follow theirs to new storage.
//!
//! Nothing is written as a patch comes, so it costs the same however many tables there are. Each table
//! is out of use until its repair has cleared the patch's values and flooded it from the rim.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::{LandmarkTable, UNSET};
use crate::grid::{Cell, Costmap, Identity, Landmarks, Lattice, TableValues};

#[derive(Debug)]
pub(crate) struct Patch {
    pub cells: Vec<Cell>,
    /// The open cells that a step or link joins to those.
    pub rim: Vec<Cell>,
}

impl Patch {
    pub fn new(costmap: &Costmap, cells: Vec<Cell>) -> Arc<Self> {
        let mut seen = FixedBitSet::with_capacity(costmap.lattice.len());
        seen.extend(cells.iter().map(|cell| cell.index()));
        let mut rim = Vec::new();
        for &cell in &cells {
            each_joined(costmap, cell, |near| {
                rim.extend((!seen.put(near.index()) && costmap.is_open(near)).then_some(near))
            });
        }
        Arc::new(Self { cells, rim })
    }

    pub fn clear(&self, values: &mut TableValues, table: usize) {
        self.cells
            .iter()
            .for_each(|&cell| values.set(cell, table, UNSET));
    }
}

/// Visits `cell`, the cells around it, and the far ends of its links.
#[inline]
pub(crate) fn each_joined(costmap: &Costmap, cell: Cell, mut visit: impl FnMut(Cell)) {
    if costmap.passages.link_count() > 0 {
        let links = costmap
            .passages
            .links_from(cell)
            .chain(costmap.passages.links_to(cell));
        links.for_each(|(far, _)| visit(far));
    }
    costmap.lattice.block(cell).into_iter().for_each(visit);
}

impl Landmarks {
    /// The same tables for `costmap`, which has the tiles that `old` had. Work under way is begun again.
    pub fn copied_to(&self, old: &Lattice, costmap: &Costmap) -> Self {
        let (mut new, lattice) = (Self::new(costmap, self.settings), &costmap.lattice);
        if self.metric.is_none() || !lattice.wraps_alike(old) {
            return new;
        }
        (new.metric, new.is_scaled) = (self.metric.clone(), self.is_scaled);
        new.values = TableValues::new(lattice.len(), new.tables.len());
        for (from, to) in lattice
            .tiles()
            .filter_map(|(pos, to)| Some((old.cell(pos)?, to)))
        {
            new.values.set_row(to, self.values.row(from));
        }
        let moved = |&cell: &Cell| lattice.cell(old.pos(cell));
        let in_use = new
            .tables
            .iter_mut()
            .zip(&self.tables)
            .filter(|(_, was)| was.generation.is_some());
        for (table, was) in in_use {
            let patched: Vec<_> = was
                .patches
                .iter()
                .flat_map(|it| &it.cells)
                .filter_map(moved)
                .collect();
            *table = LandmarkTable {
                generation: Some(Identity::default()),
                broken: was.broken.iter().filter_map(moved).collect(),
                patches: Vec::from_iter(
                    (!patched.is_empty()).then(|| Patch::new(costmap, patched)),
                ),
                landmark: was.landmark.as_ref().and_then(moved),
                ..*was
            };
        }
        new
    }
}

//! Making one table from nothing: choose its landmarks, spread from them, and copy the result in.
//!
//! The flood writes to a draft of its own, which is small enough to stay in the processor's cache,
//! and lets the old table serve until the new one is copied over it.

use std::{collections::BTreeMap, sync::Arc};

use super::{MAX_TABLES, UNSET};
use crate::{
    grid::{Cell, Costmap, Patch, Region, Regions, TableFlood, TableMetric, TableValues},
    search::Budget,
};

/// A survey looks at one cell in this many.
const SAMPLING: usize = 7;
/// Copying a cell takes about this fraction of the time of expanding one.
const COPIES_PER_NODE: u64 = 3;

#[derive(Clone, Debug)]
pub(crate) struct TableBuild {
    pub table: usize,
    /// The landmark of the largest region.
    pub landmark: Option<Cell>,
    /// Cells eased since the flood began, which it may have passed too soon.
    pub eased: Vec<Cell>,
    pub patches: Vec<Arc<Patch>>,
    /// The greatest value in the draft.
    pub farthest: u16,
    placed: Option<Cell>,
    draft: TableValues,
    stage: BuildStage,
}

#[derive(Clone, Debug)]
enum BuildStage {
    Survey {
        next: usize,
        sites: BTreeMap<Region, Site>,
    },
    TableFlood(Box<TableFlood>),
    Copy {
        next: usize,
    },
}

/// A region's cell that is farthest from the other tables' landmarks.
#[derive(Clone, Copy, Debug)]
struct Site {
    cell: Cell,
    remoteness: u128,
    region_size: u32,
}

impl TableBuild {
    pub fn new(costmap: &Costmap, table: usize, placed: Option<Cell>) -> Self {
        Self {
            table,
            landmark: None,
            placed,
            eased: Vec::new(),
            patches: Vec::new(),
            farthest: 0,
            draft: TableValues::new(costmap.lattice.len(), 1),
            stage: BuildStage::Survey {
                next: 0,
                sites: BTreeMap::new(),
            },
        }
    }

    pub fn note_eased(&mut self, cell: Cell) {
        if !matches!(self.stage, BuildStage::Survey { .. }) {
            self.eased.push(cell);
        }
    }

    pub fn note_patch(&mut self, patch: Arc<Patch>) {
        if !matches!(self.stage, BuildStage::Survey { .. }) {
            self.patches.push(patch);
        }
    }

    pub fn is_drafted(&self) -> bool {
        matches!(self.stage, BuildStage::Copy { .. })
    }

    /// Spends from `budget` on the draft. `others` says which of `values` hold other landmarks.
    pub fn draft(
        &mut self,
        costmap: &Costmap,
        regions: &Regions,
        metric: &TableMetric,
        (values, others): (&TableValues, [bool; MAX_TABLES]),
        budget: &mut Budget,
    ) {
        if let BuildStage::Survey { next, sites } = &mut self.stage {
            let ignored = others.map(|is_other| if is_other { 0 } else { UNSET });
            let cells = take_cells(costmap, next, SAMPLING as u64, budget);
            self.draft.fill(cells.clone(), UNSET);
            for cell in cells.step_by(SAMPLING).map(|index| Cell(index as u32)) {
                let Some(region) = regions.of(cell) else {
                    continue;
                };
                let remoteness = remoteness(values.row(cell), &ignored);
                let here = Site {
                    cell,
                    remoteness,
                    region_size: 0,
                };
                if !TableMetric::neighbours(costmap, cell).is_empty() {
                    let site = sites.entry(region).or_insert(here);
                    site.region_size += 1;
                    if remoteness > site.remoteness {
                        (site.cell, site.remoteness) = (cell, remoteness);
                    }
                }
            }
            if *next == costmap.lattice.len() {
                if let Some(cell) = self.placed
                    && let Some(site) = regions.of(cell).and_then(|region| sites.get_mut(&region))
                {
                    site.cell = cell;
                }
                // Regions do not meet, so one table holds a landmark for each.
                let largest = sites.values().max_by_key(|site| site.region_size);
                self.landmark = largest.map(|site| site.cell);
                let seeds: Vec<_> = sites.values().map(|site| (site.cell, 0)).collect();
                self.stage = BuildStage::TableFlood(Box::new(TableFlood::new(
                    metric,
                    &mut self.draft,
                    0,
                    &seeds,
                )));
            }
        }
        if let BuildStage::TableFlood(flood) = &mut self.stage
            && flood.run(costmap, metric, &mut self.draft, budget)
        {
            self.farthest = flood.farthest;
            self.stage = BuildStage::Copy { next: 0 };
        }
    }

    /// Spends from `budget` on copying the draft into `values`, and returns whether all is there.
    pub fn copy(
        &mut self,
        costmap: &Costmap,
        values: &mut TableValues,
        budget: &mut Budget,
    ) -> bool {
        let BuildStage::Copy { next } = &mut self.stage else {
            return false;
        };
        for cell in
            take_cells(costmap, next, COPIES_PER_NODE, budget).map(|index| Cell(index as u32))
        {
            values.set(cell, self.table, self.draft.get(cell, 0));
        }
        *next == costmap.lattice.len()
    }
}

/// `min(d) × sum(d)⁴` over the landmarks that are not `ignored`. This is farthest-point selection,
/// weighted by the sum because a landmark on the map's rim lies beyond more trips than one inland.
fn remoteness(row: &[u16; MAX_TABLES], ignored: &[u16; MAX_TABLES]) -> u128 {
    let values = || row.iter().zip(ignored);
    let nearest = values()
        .map(|(value, mask)| value | mask)
        .fold(UNSET, u16::min);
    let sum: u32 = values().map(|(value, mask)| u32::from(value & !mask)).sum();
    u128::from(nearest) * u128::from(sum).pow(4)
}

/// As many cells from `next` on as `budget` pays for, at so many a node.
fn take_cells(
    costmap: &Costmap,
    next: &mut usize,
    per_node: u64,
    budget: &mut Budget,
) -> core::ops::Range<usize> {
    let count =
        ((costmap.lattice.len() - *next) as u64).min(budget.left().saturating_mul(per_node));
    budget.spend(count.div_ceil(per_node));
    *next += count as usize;
    *next - count as usize..*next
}

//! Making one table from nothing: choose its landmarks, spread from them, and copy the result in.
//!
//! The spread writes to a draft of its own, which is small enough to stay in the processor's cache,
//! and lets the old table serve until the new one is copied over it.

use std::collections::BTreeMap;

use super::{MAX_TABLES, Metric, UNSET, Values, spread::Spread};
use crate::grid::{Cell, Plane, Region, Regions};

/// A survey looks at one cell in this many.
const SAMPLING: usize = 7;
/// Copying a cell takes about this fraction of the time of expanding one.
const COPIES_A_NODE: u64 = 3;

#[derive(Clone, Debug)]
pub(super) struct Build {
    pub table: usize,
    /// The landmark of the largest region.
    pub landmark: Option<Cell>,
    /// Cells eased since the spread began, which it may have passed too soon.
    pub eased: Vec<Cell>,
    /// The greatest value in the draft.
    pub farthest: u16,
    draft: Values,
    stage: Stage,
}

#[derive(Clone, Debug)]
enum Stage {
    Survey {
        next: usize,
        sites: BTreeMap<Region, Site>,
    },
    Spread(Box<Spread>),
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

impl Build {
    pub fn new(plane: &Plane, table: usize) -> Self {
        Self {
            table,
            landmark: None,
            eased: Vec::new(),
            farthest: 0,
            draft: Values::new(plane.lattice.len(), 1),
            stage: Stage::Survey {
                next: 0,
                sites: BTreeMap::new(),
            },
        }
    }

    pub fn note_eased(&mut self, cell: Cell) {
        if !matches!(self.stage, Stage::Survey { .. }) {
            self.eased.push(cell);
        }
    }

    pub fn is_drafted(&self) -> bool {
        matches!(self.stage, Stage::Copy { .. })
    }

    /// Spends from `nodes` on the draft. `others` says which of `values` hold other landmarks.
    pub fn draft(
        &mut self,
        plane: &Plane,
        regions: &Regions,
        metric: &Metric,
        (values, others): (&Values, [bool; MAX_TABLES]),
        nodes: &mut u64,
    ) {
        if let Stage::Survey { next, sites } = &mut self.stage {
            let ignored = others.map(|is_other| if is_other { 0 } else { UNSET });
            let cells = take_cells(plane, next, SAMPLING as u64, nodes);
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
                if !Metric::joins(plane, cell).is_empty() {
                    let site = sites.entry(region).or_insert(here);
                    site.region_size += 1;
                    if remoteness > site.remoteness {
                        (site.cell, site.remoteness) = (cell, remoteness);
                    }
                }
            }
            if *next == plane.lattice.len() {
                // Regions do not meet, so one table holds a landmark for each.
                let largest = sites.values().max_by_key(|site| site.region_size);
                self.landmark = largest.map(|site| site.cell);
                let seeds: Vec<_> = sites.values().map(|site| (site.cell, 0)).collect();
                self.stage =
                    Stage::Spread(Box::new(Spread::new(metric, &mut self.draft, 0, &seeds)));
            }
        }
        if let Stage::Spread(spread) = &mut self.stage
            && spread.run(plane, metric, &mut self.draft, nodes)
        {
            self.farthest = spread.farthest;
            self.stage = Stage::Copy { next: 0 };
        }
    }

    /// Spends from `nodes` on copying the draft into `values`, and returns whether all is there.
    pub fn copy(&mut self, plane: &Plane, values: &mut Values, nodes: &mut u64) -> bool {
        let Stage::Copy { next } = &mut self.stage else {
            return false;
        };
        for cell in take_cells(plane, next, COPIES_A_NODE, nodes).map(|index| Cell(index as u32)) {
            values.set(cell, self.table, self.draft.get(cell, 0));
        }
        *next == plane.lattice.len()
    }
}

/// How far a cell is from the nearest landmark that is not `ignored`. That is weighted by how far
/// it is from them all, as a landmark on the map's rim lies beyond more trips than one inland.
fn remoteness(row: &[u16; MAX_TABLES], ignored: &[u16; MAX_TABLES]) -> u128 {
    let values = || row.iter().zip(ignored);
    let nearest = values()
        .map(|(value, mask)| value | mask)
        .fold(UNSET, u16::min);
    let sum: u32 = values().map(|(value, mask)| u32::from(value & !mask)).sum();
    u128::from(nearest) * u128::from(sum).pow(4)
}

/// As many cells from `next` on as `nodes` pays for, at so many a node.
fn take_cells(
    plane: &Plane,
    next: &mut usize,
    a_node: u64,
    nodes: &mut u64,
) -> core::ops::Range<usize> {
    let count = ((plane.lattice.len() - *next) as u64).min(nodes.saturating_mul(a_node));
    *nodes -= count.div_ceil(a_node);
    *next += count as usize;
    *next - count as usize..*next
}

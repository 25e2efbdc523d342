//! Finding the refuges that a fleeing field leads to.

use super::{FlowField, Source};
use crate::grid::{Cell, Cost, Grid};

/// Looking at this many cells is about the work of expanding one.
const CELLS_A_NODE: usize = 4;

pub(super) struct Threat {
    /// The field towards the threats.
    pub field: FlowField,
    /// How much distance from them is worth.
    daring: f32,
    /// How many cells have been looked at, while a look over the field is under way.
    looked_at: Option<usize>,
    /// Those with no neighbour farther from the threats, and how far they are.
    peaks: Vec<(Cell, u64)>,
}

impl Threat {
    pub fn new(field: FlowField, daring: f32) -> Self {
        Self {
            field,
            daring,
            looked_at: None,
            peaks: Vec::new(),
        }
    }

    pub fn is_settled(&self, grid: &Grid) -> bool {
        self.looked_at.is_none() && self.field.is_current(grid)
    }

    /// Spends from `nodes`, and gives the refuges once all are found: the farthest with no handicap.
    pub fn find_refuges(&mut self, grid: &Grid, nodes: &mut u64) -> Option<Vec<Source>> {
        if self.looked_at.is_none() && !self.field.is_current(grid) && !self.field.work(grid, nodes)
        {
            return None;
        }
        let FlowField {
            lattice, records, ..
        } = &self.field;
        let distance = |cell| records.get(cell).map(|visit| visit.cost);
        let peak = |index: usize| {
            let cell = Cell(index as u32);
            let (here, mut moves) = (distance(cell)?, grid.plane.tiles.get(index)?.moves);
            let is_peak = moves.all(|dir| distance(lattice.step(cell, dir)) <= Some(here));
            is_peak.then_some((cell, here))
        };
        let first = self.looked_at.unwrap_or(0);
        let spent = ((lattice.len() - first).div_ceil(CELLS_A_NODE) as u64).min(*nodes);
        let end = (first + spent as usize * CELLS_A_NODE).min(lattice.len());
        *nodes -= spent;
        self.peaks.extend((first..end).filter_map(peak));
        self.looked_at = (end < lattice.len()).then_some(end);
        if self.looked_at.is_some() {
            return None;
        }
        let farthest = self.peaks.iter().map(|peak| peak.1).max().unwrap_or(0);
        let source = |(cell, here): (Cell, u64)| Source {
            pos: lattice.pos(cell),
            handicap: Cost(((farthest - here) as f64 * f64::from(self.daring)) as u64),
        };
        Some(self.peaks.drain(..).map(source).collect())
    }
}

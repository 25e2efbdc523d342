//! Finding the refuges that a fleeing field leads to. It is the roguelikes' safety map, seeded only
//! at the peaks of the distance `d` from the threats, each with a handicap of `daring × (max d - d)`.

use crate::{
    grid::{Cell, Cost, Grid},
    route::{FlowField, Source},
    search::Budget,
};

/// Looking at this many cells is about the work of expanding one.
const CELLS_PER_NODE: usize = 4;

pub(crate) struct Fleeing {
    /// The field towards the threats.
    pub field: FlowField,
    /// How much distance from them is worth.
    daring: f32,
    /// How many cells have been looked at, while a look over the field is under way.
    looked_at: Option<usize>,
    /// Those with no neighbour farther from the threats, and how far they are.
    peaks: Vec<(Cell, u64)>,
}

impl Fleeing {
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

    /// Spends from `budget`, and gives the refuges once all are found: the farthest with no handicap.
    pub fn find_refuges(&mut self, grid: &Grid, budget: &mut Budget) -> Option<Vec<Source>> {
        if self.looked_at.is_none()
            && !self.field.is_current(grid)
            && !self.field.work(grid, budget)
        {
            return None;
        }
        let FlowField { lattice, pool, .. } = &self.field;
        let distance = |cell| pool.get(cell).map(|visit| visit.cost);
        let peak = |index: usize| {
            let cell = Cell(index as u32);
            let (here, mut moves) = (distance(cell)?, grid.costmap.tiles.get(index)?.moves);
            let is_peak = moves.all(|dir| distance(lattice.step(cell, dir)) <= Some(here));
            is_peak.then_some((cell, here))
        };
        let first = self.looked_at.unwrap_or(0);
        let spent = budget.spend((lattice.len() - first).div_ceil(CELLS_PER_NODE) as u64);
        let end = (first + spent as usize * CELLS_PER_NODE).min(lattice.len());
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

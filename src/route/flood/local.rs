//! Small floods at prices of the caller's own, which end at once.

use core::cell::RefCell;

use crate::{
    grid::{Cell, Dir},
    route::{Hop, NodePool, PricedHops, Reached},
    search::{Budget, Flood, Objective},
};

/// It keeps its memory between floods.
#[derive(Default)]
pub(crate) struct LocalFlood {
    pub pool: NodePool,
    flood: Flood<Cell>,
    /// The cells that the last flood closed, cheapest first to within a step.
    pub closed: Vec<Cell>,
}

/// Records each cell as it is closed.
struct Until<'a, F>(RefCell<(&'a mut Vec<Cell>, F)>);

impl<F: FnMut(Cell) -> bool> Objective<Cell> for Until<'_, F> {
    fn estimate(&self, _: Cell) -> u64 {
        0
    }

    fn is_goal(&self, cell: Cell) -> bool {
        let (closed, is_goal) = &mut *self.0.borrow_mut();
        closed.push(cell);
        is_goal(cell)
    }
}

impl LocalFlood {
    /// Floods from `start` until a cell `is_goal`, or `most` have been closed. Returns the work done.
    pub fn run(
        &mut self,
        graph: &PricedHops<impl Fn(Hop, Option<Dir>) -> Option<u64>>,
        start: Cell,
        most: u64,
        is_goal: impl FnMut(Cell) -> bool,
    ) -> u64 {
        self.closed.clear();
        self.pool
            .reset_around(graph.view.costmap.lattice.len(), start);
        self.flood.reset(graph.view.cheapest_step(), 0..=u64::MAX);
        self.flood.seed(Reached::start(start, 0), &mut self.pool);
        let objective = Until(RefCell::new((&mut self.closed, is_goal)));
        self.flood
            .run(graph, &objective, &mut self.pool, &mut Budget::new(most));
        self.closed.len() as u64
    }

    /// The closed cells, each with its cost.
    pub fn costs(&self) -> impl Iterator<Item = (Cell, u64)> {
        (self.closed.iter()).filter_map(|&cell| Some((cell, self.pool.cost(cell)?)))
    }
}

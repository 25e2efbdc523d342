//! What serving a request is expected to cost, in nodes.

use crate::{
    grid::Grid,
    route::{PathQuery, PathResult},
};

/// The work, in nodes, of handing one unit `result`.
pub(super) fn handling(result: Option<&PathResult>) -> u64 {
    let steps = result
        .and_then(|result| result.as_ref().ok())
        .map_or(0, |path| path.steps());
    24 + steps as u64 / 16
}

/// Roughly how many steps `query` is.
pub(super) fn span(grid: &Grid, query: &PathQuery) -> u64 {
    let goal = query.goal.tiles().first();
    u64::from(
        goal.and_then(|&goal| grid.distance(query.from, goal))
            .unwrap_or(0),
    ) + 1
}

/// Running means of the work and the span of a grid's searches.
#[derive(Default)]
pub(super) struct Pace {
    work: u64,
    span: u64,
}

impl Pace {
    pub fn note(&mut self, span: u64, work: u64) {
        self.work = self.work - self.work / 16 + work;
        self.span = self.span - self.span / 16 + span;
    }

    /// The work that a search is expected to do for each step between its ends.
    pub fn work_a_step(&self) -> u64 {
        (self.work + 256).div_ceil(self.span + 16)
    }
}

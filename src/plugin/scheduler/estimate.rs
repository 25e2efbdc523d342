//! What serving a request is expected to cost, in nodes. The `service` benchmark set these figures.

use crate::{
    grid::Grid,
    route::{PathQuery, PathResult},
};

/// The work of handing a unit an answer, and the steps of a path that
/// add one node to it.
const HANDLING: u64 = 24;
const STEPS_PER_NODE: u64 = 16;
/// The work of looking at an answer again, before any edits are weighed.
pub(crate) const REVIEWING: u64 = 6;
/// The running means forget one part in this many with each search.
const MEMORY: u64 = 16;
/// The work per step that is assumed before any search.
const FIRST_WORK_PER_STEP: u64 = 16;

/// The work of handing one unit `result`.
pub(crate) fn handling(result: Option<&PathResult>) -> u64 {
    let path = result.and_then(|result| result.as_ref().ok());
    HANDLING + path.map_or(0, |path| path.steps() as u64 / STEPS_PER_NODE)
}

/// Roughly how many steps `query` is.
pub(crate) fn span(grid: &Grid, query: &PathQuery) -> u64 {
    let goal = query.goal.tiles().first();
    let steps = goal.and_then(|&goal| grid.distance(query.from, goal));
    u64::from(steps.unwrap_or(0)) + 1
}

/// Running means of the work and the span of a grid's searches.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct WorkEstimate {
    work: u64,
    span: u64,
}

impl WorkEstimate {
    pub fn note(&mut self, span: u64, work: u64) {
        self.work = self.work - self.work / MEMORY + work;
        self.span = self.span - self.span / MEMORY + span;
    }

    /// The work that a search is expected to do for each step between its ends.
    pub fn work_per_step(&self) -> u64 {
        (self.work + MEMORY * FIRST_WORK_PER_STEP).div_ceil(self.span + MEMORY)
    }
}

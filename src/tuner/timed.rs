//! Timing a search that runs a few nodes at a time.

use core::{task::Poll, time::Duration};

use bevy::platform::time::Instant;

use crate::{
    grid::Grid,
    route::{PathQuery, PathResult, Searcher},
};

/// The nodes of work between two looks at the clock.
pub(super) const STEP: u64 = 512;

/// Calls `step` once, and then until it returns false or `slice` has passed.
pub(super) fn for_slice(slice: Duration, mut step: impl FnMut() -> bool) {
    let began = Instant::now();
    while step() && began.elapsed() < slice {}
}

/// A finished search.
pub(super) struct Timed {
    pub result: PathResult,
    pub time: Duration,
    pub expanded: u64,
}

/// A searcher that counts only the time spent inside it.
#[derive(Default)]
pub(super) struct TimedSearcher {
    searcher: Searcher,
    /// Set while a search is under way.
    spent: Option<Duration>,
}

impl TimedSearcher {
    /// Goes on with the search under way for one [`STEP`], or begins one for `query`.
    pub fn step(&mut self, grid: &Grid, query: impl FnOnce() -> PathQuery) -> Option<Timed> {
        let query = self.spent.is_none().then(query);
        let began = Instant::now();
        if let Some(query) = &query {
            self.searcher.start(grid, query);
        }
        let progress = self.searcher.resume(grid, STEP);
        let time = began.elapsed() + self.spent.take().unwrap_or_default();
        let Poll::Ready(result) = progress else {
            self.spent = Some(time);
            return None;
        };
        Some(Timed {
            result,
            time,
            expanded: self.searcher.counters().expanded,
        })
    }
}

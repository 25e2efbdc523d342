//! Running searches side by side, with the outcome of running them one after another.
//!
//! Threads may get further than the budget would have let one thread go. The caller counts only
//! what one thread would have done, so no result depends on how many there are.

use core::{
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    task::Poll,
};

use std::sync::{Mutex, PoisonError};

use bevy::{prelude::Resource, tasks::ComputeTaskPool};

use crate::{
    grid::Grid,
    plugin::handling,
    route::{PathQuery, PathResult, Plan, Searcher},
};

/// The nodes between two looks at what the other threads have spent.
const SLICE: u64 = 2048;
/// Less work than this is done before another thread has woken. The `service` benchmark set both.
const WORTH_SHARING: u64 = 4096;

/// Each thread needs up to 12 bytes a cell of its own, so no more work on one grid than have this many cells in all.
const MOST_CELLS: usize = 9 << 20;

/// A search that has ended.
pub(crate) struct Finished {
    pub result: PathResult,
    pub work: u64,
    pub expanded: u64,
}

impl Finished {
    fn new(searcher: &Searcher, result: PathResult) -> Self {
        Self {
            result,
            work: searcher.work(),
            expanded: searcher.counters().expanded,
        }
    }
}

pub(crate) enum Attempt {
    Finished(Finished),
    Paused(Box<Searcher>),
}

impl Attempt {
    pub fn abandon(self, searchers: &Searchers) {
        if let Self::Paused(searcher) = self {
            searchers.give_back(searcher);
        }
    }
}

/// Goes on with a search until it ends, or has done more than `allowed()` work in all.
pub(crate) fn advance(
    searcher: &mut Searcher,
    grid: &Grid,
    mut allowed: impl FnMut(u64) -> u64,
) -> Option<Finished> {
    while let Some(left) = allowed(searcher.work()).checked_sub(searcher.work()) {
        // An edit would restart a search over the hierarchy, so that one is never left paused.
        let nodes = if searcher.is_over_gates() {
            u64::MAX
        } else {
            left.min(SLICE) / searcher.node_work() + 1
        };
        if let Poll::Ready(result) = searcher.resume(grid, nodes) {
            return Some(Finished::new(searcher, result));
        }
    }
    None
}

/// Searchers kept for their memory, and shared by all systems and threads.
#[derive(Resource, Default)]
#[expect(clippy::vec_box, reason = "searchers are large, and are handed about")]
pub(crate) struct Searchers(Mutex<Vec<Box<Searcher>>>);

impl Searchers {
    pub(crate) fn take(&self) -> Box<Searcher> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop()
            .unwrap_or_default()
    }

    fn give_back(&self, mut searcher: Box<Searcher>) {
        searcher.cancel();
        let mut idle = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // One for each thread, and one for a sliced search.
        if idle.len() <= ComputeTaskPool::try_get().map_or(1, threads_of) {
            idle.push(searcher);
        }
    }

    pub(crate) fn with_one<T>(&self, work: impl FnOnce(&mut Searcher) -> T) -> T {
        let mut searcher = self.take();
        let result = work(&mut searcher);
        self.give_back(searcher);
        result
    }

    /// Searches for `query` at once, unless it takes more than `nodes`. If so, returns the work wasted.
    pub(crate) fn try_within(
        &self,
        grid: &Grid,
        query: &PathQuery,
        nodes: u64,
    ) -> Result<Finished, u64> {
        self.with_one(|searcher| match searcher.start_for(grid, query, nodes) {
            Poll::Ready(result) => Ok(Finished::new(searcher, result)),
            Poll::Pending => Err(searcher.work()),
        })
    }

    /// Searches for `queries` in order, at least until their work adds up to more than `budget`.
    /// `expected` is a guess at the work of them all.
    pub(crate) fn run(
        &self,
        grid: &Grid,
        queries: &[&PathQuery],
        budget: u64,
        expected: u64,
    ) -> Vec<Option<Attempt>> {
        let batch = Batch {
            grid,
            queries,
            budget,
            next: AtomicUsize::new(0),
            tallies: queries.iter().map(|_| Tally::default()).collect(),
        };
        let pool = ComputeTaskPool::try_get().filter(|_| expected.min(budget) >= WORTH_SHARING);
        let threads = pool
            .map_or(1, threads_of)
            .min((MOST_CELLS / grid.costmap.lattice.len()).max(2));
        let shifts = match (pool, threads.min(queries.len())) {
            (Some(pool), threads @ 2..) => {
                let (batch, searchers) = (
                    &batch,
                    (0..threads).map(|_| self.take()).collect::<Vec<_>>(),
                );
                pool.scope(|scope| {
                    for searcher in searchers {
                        scope.spawn(async move { batch.work(searcher) });
                    }
                })
            }
            _ => vec![batch.work(self.take())],
        };
        let mut attempts: Vec<_> = queries.iter().map(|_| None).collect();
        for (done, searcher) in shifts {
            searcher
                .into_iter()
                .for_each(|searcher| self.give_back(searcher));
            done.into_iter()
                .for_each(|(index, job)| attempts[index] = Some(job));
        }
        attempts
    }
}

/// The calling thread works too, unless it is all that there is.
fn threads_of(pool: &ComputeTaskPool) -> usize {
    pool.thread_num() + usize::from(bevy::tasks::cfg::multi_threaded!())
}

#[derive(Default)]
struct Tally {
    work: AtomicU64,
    is_final: AtomicBool,
}

struct Batch<'a> {
    grid: &'a Grid,
    queries: &'a [&'a PathQuery],
    budget: u64,
    next: AtomicUsize,
    tallies: Vec<Tally>,
}

impl Batch<'_> {
    /// One thread's share. The searcher comes back unless it holds a paused search.
    fn work(&self, mut searcher: Box<Searcher>) -> (Vec<(usize, Attempt)>, Option<Box<Searcher>>) {
        let mut done = Vec::new();
        // The searches before `settled` have ended, and did `spent` work.
        let (mut settled, mut spent) = (0, 0);
        loop {
            let index = self.next.fetch_add(1, SeqCst);
            let Some(query) = self.queries.get(index) else {
                return (done, Some(searcher));
            };
            let mut allowed = |work| {
                self.tallies[index].work.store(work, SeqCst);
                while settled < index && self.tallies[settled].is_final.load(SeqCst) {
                    spent += self.tallies[settled].work.load(SeqCst);
                    settled += 1;
                }
                let under_way = self.tallies[settled..index]
                    .iter()
                    .map(|tally| tally.work.load(SeqCst));
                self.budget.saturating_sub(spent + under_way.sum::<u64>())
            };
            // Until it is planned, a search's nodes must be taken for the costliest kind.
            let finished = match searcher.start_for(
                self.grid,
                query,
                allowed(0).min(SLICE) / Plan::MOST_NODE_WORK,
            ) {
                Poll::Ready(result) => Some(Finished::new(&searcher, result)),
                Poll::Pending => advance(&mut searcher, self.grid, allowed),
            };
            let Some(finished) = finished else {
                done.push((index, Attempt::Paused(searcher)));
                return (done, None);
            };
            let work = finished.work + handling(Some(&finished.result));
            self.tallies[index].work.store(work, SeqCst);
            self.tallies[index].is_final.store(true, SeqCst);
            done.push((index, Attempt::Finished(finished)));
        }
    }
}

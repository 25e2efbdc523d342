//! Plays a workload on a contender, and records its time, memory and answers.

use std::{
    alloc::System,
    mem,
    panic::catch_unwind,
    time::{Duration, Instant},
};

use cap::Cap;

use crate::{
    contenders::Entry,
    quality::Quality,
    workload::{Step, Workload},
};

// This counter costs one atomic operation a call, and keeps `realloc` and lazy zeroing.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

/// The bytes on the heap.
pub fn allocated() -> usize {
    ALLOCATOR.allocated()
}

const MAX_PASSES: usize = 5;

pub struct Measurement {
    /// One time for each query, including the edits just before it.
    times: Vec<Duration>,
    pub preparation: Duration,
    /// The heap still held after the last query. Memory that a query frees again is not in it.
    pub bytes: usize,
    pub quality: Quality,
}

impl Measurement {
    /// Takes each query's median over several passes, starting no pass once `budget` is spent.
    /// Returns `None` if the contender panics.
    pub fn take(entry: &Entry, workload: &Workload, budget: Duration) -> Option<Self> {
        let start = Instant::now();
        let mut passes = Vec::new();
        while passes.is_empty() || (passes.len() < MAX_PASSES && start.elapsed() < budget) {
            passes.push(catch_unwind(|| Self::pass(entry, workload)).ok()?);
        }
        let times = (0..passes[0].times.len())
            .map(|query| median(passes.iter().map(|pass| pass.times[query])));
        Some(Self {
            times: times.collect(),
            preparation: median(passes.iter().map(|pass| pass.preparation)),
            ..passes[0]
        })
    }

    pub fn mean(&self) -> Duration {
        self.times.iter().sum::<Duration>() / self.times.len().max(1) as u32
    }

    pub fn p99(&self) -> Duration {
        let mut times = self.times.clone();
        times.sort_unstable();
        times
            .into_iter()
            .nth_back(self.times.len() / 100)
            .unwrap_or_default()
    }

    /// Prepares afresh, so that no contender can answer from what it cached on an earlier pass.
    fn pass(entry: &Entry, workload: &Workload) -> Self {
        let mut map = workload.map.clone();
        let start = Instant::now();
        let mut contender = (entry.prepare)(&map, workload.moves);
        let preparation = start.elapsed();

        let (mut times, mut edits, mut quality) = (Vec::new(), Vec::new(), Quality::default());
        for &step in &workload.steps {
            match step {
                Step::Set { pos, cost } => {
                    map.set(pos, cost);
                    edits.push((pos, cost));
                }
                Step::Query { from, to, cheapest } => {
                    let editing = match &mem::take(&mut edits)[..] {
                        [] => Duration::ZERO,
                        edits => contender.timed_set(edits),
                    };
                    let (searching, answer) = contender.timed_find(from, to);
                    times.push(editing + searching);
                    quality.judge(&map, workload.moves, (from, to), cheapest, answer);
                }
            }
        }

        let with_contender = allocated();
        drop(contender);
        let bytes = with_contender.saturating_sub(allocated());
        Self {
            times,
            preparation,
            bytes,
            quality,
        }
    }
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.collect();
    times.sort_unstable();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

//! Replaying requests under many settings, and choosing among them.

use core::{cmp::Reverse, time::Duration};

use super::{
    Candidate,
    timed::{STEP, Timed, TimedSearcher, for_slice},
};
use crate::{
    grid::{Cost, Grid, GridVersion, LandmarkSettings},
    route::{PathError, PathQuery, SearchSettings},
    search::{Algorithm, Guarantee},
};

/// Each request's time is the least of this many, which leaves out cold caches and interruptions.
const PASSES: usize = 3;
/// A setting this slow over all the requests gets no further pass.
const SLOW: Duration = Duration::from_millis(150);

/// A replay of some requests under each of some settings, done a slice of time at a time.
///
/// It works on a copy of the grid as it was at the start, with landmark tables of its own and no
/// cache, so every setting meets the same map however the game's changes meanwhile.
///
/// ```
/// # use core::time::Duration;
/// # use bevy_ecs_tilemap::prelude::*;
/// use bevy_tilepath::{prelude::*, tuner::{Candidate, Comparison, Tolerance}};
///
/// let grid = Grid::new(TilemapSize::new(20, 20), Topology::EIGHT_WAY)?;
/// let requests = [PathQuery::new(TilePos::new(0, 0), TilePos::new(19, 7))];
/// let family = Candidate::family(&grid, &SearchSettings::default());
///
/// let mut comparison = Comparison::new(&grid, &requests, family);
/// while !comparison.is_finished() {
///     comparison.advance(Duration::from_millis(4));
/// }
/// let best = comparison.recommend(Tolerance::Worst(0.05)).unwrap();
/// assert!(best.worst_extra <= 0.05);
/// # Ok::<(), GridError>(())
/// ```
pub struct Comparison {
    grid: Grid,
    queries: Vec<PathQuery>,
    /// The cheapest cost of each query so far, or `None` if it has no path.
    cheapest: Vec<Option<Cost>>,
    /// The next is last.
    waiting: Vec<Candidate>,
    searcher: TimedSearcher,
    trial: Trial,
    scores: Vec<Score>,
    /// The index of each scored setting's worst query.
    worst: Vec<(Candidate, usize)>,
    failures: Vec<(Candidate, PathError)>,
}

/// How one setting did over all the requests.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// The setting.
    pub candidate: Candidate,
    /// What it promises on this grid.
    pub guarantee: Guarantee,
    /// The mean time of a request.
    pub time: Duration,
    /// The mean expansions of a request.
    pub expanded: f64,
    /// How much more all its paths cost than the cheapest ones: 0.1 is 10%.
    pub mean_extra: f64,
    /// The same for its worst path.
    pub worst_extra: f64,
}

/// How much extra cost is acceptable: 0.1 is 10%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Over all paths together.
    Mean(f64),
    /// On any one path.
    Worst(f64),
}

impl Tolerance {
    /// Whether `score` is within it.
    pub fn accepts(self, score: &Score) -> bool {
        match self {
            Self::Mean(most) => score.mean_extra <= most,
            Self::Worst(most) => score.worst_extra <= most,
        }
    }
}

/// The measurements of the setting being tried.
#[derive(Default)]
struct Trial {
    searches: usize,
    times: Vec<Duration>,
    expanded: u64,
    extra: Cost,
    /// The extra cost and the expansions of the worst query, and its index.
    worst: (f64, u64, usize),
}

debug_by!(Comparison { is_finished });

impl Comparison {
    /// A comparison that has not yet begun. Each query keeps its goal, rules and cost limit; its
    /// own settings and node limit are dropped. With no queries there is nothing to score.
    pub fn new<'a>(
        grid: &Grid,
        queries: impl IntoIterator<Item = &'a PathQuery>,
        mut candidates: Vec<Candidate>,
    ) -> Self {
        let unlimited = |query: &PathQuery| PathQuery {
            max_nodes: None,
            ..query.clone()
        };
        let queries: Vec<_> = queries.into_iter().map(unlimited).collect();
        if queries.is_empty() {
            candidates.clear();
        }
        // Settings that share tables run together, so that each set is built once.
        let own = Some(grid.landmark_settings());
        candidates.sort_by_key(|it| {
            (
                it.landmarks != own,
                Reverse(it.landmarks.map(|set| set.count)),
            )
        });
        candidates.reverse();
        Self {
            grid: grid.without_landmarks(),
            queries,
            cheapest: Vec::new(),
            waiting: candidates,
            searcher: TimedSearcher::default(),
            trial: Trial::default(),
            scores: Vec::new(),
            worst: Vec::new(),
            failures: Vec::new(),
        }
    }

    /// Works for about `slice`, stopping in the middle of a search if need be. It always does a
    /// little: at most 512 nodes more than fit.
    pub fn advance(&mut self, slice: Duration) {
        for_slice(slice, || self.step());
    }

    /// Tries no more settings, and frees the memory for searching. The scores so far are kept.
    pub fn stop(&mut self) {
        self.waiting.clear();
        self.grid.set_landmark_settings(LandmarkSettings::OFF);
        (self.searcher, self.trial) = Default::default();
    }

    /// Whether no setting is left to try.
    pub fn is_finished(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The share of the settings that have been tried, from 0 to 1.
    pub fn progress(&self) -> f32 {
        let tried = self.scores.len() + self.failures.len();
        let begun = self.trial.times.len() as f32 / self.queries.len().max(1) as f32;
        1.0 - (self.waiting.len() as f32 - begun) / (tried + self.waiting.len()).max(1) as f32
    }

    /// How many requests are replayed.
    pub fn requests(&self) -> usize {
        self.queries.len()
    }

    /// The version of the grid that they are replayed on.
    pub fn version(&self) -> GridVersion {
        self.grid.version()
    }

    /// The settings tried so far that found every path, fastest first.
    pub fn scores(&self) -> &[Score] {
        &self.scores
    }

    /// The request on which a scored setting had the most extra cost, or with none, the most expansions.
    pub fn worst_request(&self, candidate: &Candidate) -> Option<&PathQuery> {
        self.queries
            .get(self.worst.iter().find(|worst| worst.0 == *candidate)?.1)
    }

    /// The settings that missed a path, and why. Each was dropped at its first miss.
    pub fn failures(&self) -> &[(Candidate, PathError)] {
        &self.failures
    }

    /// The fastest setting tried so far that is within `tolerance`.
    pub fn recommend(&self, tolerance: Tolerance) -> Option<&Score> {
        self.scores.iter().find(|score| tolerance.accepts(score))
    }

    fn step(&mut self) -> bool {
        let Some(candidate) = self.waiting.last() else {
            return false;
        };
        let tables = candidate.landmarks.unwrap_or(LandmarkSettings::OFF);
        self.grid.set_landmark_settings(tables);
        if candidate.search.algorithm == Algorithm::Hierarchical {
            self.grid.want_hierarchy();
        }
        if self.grid.maintain(STEP) > 0 {
            return true;
        }
        let is_reference = self.cheapest.len() < self.queries.len();
        let (index, search) = if is_reference {
            (self.cheapest.len(), &SearchSettings::default())
        } else {
            (self.trial.searches % self.queries.len(), &candidate.search)
        };
        let query = || self.queries[index].clone().with_settings(search.clone());
        match self.searcher.step(&self.grid, query) {
            None => {}
            Some(run) if is_reference => self.cheapest.push(run.result.ok().map(|p| p.cost())),
            Some(run) => self.record(index, run),
        }
        true
    }

    fn record(&mut self, index: usize, run: Timed) {
        let trial = &mut self.trial;
        trial.searches += 1;
        if let Some(time) = trial.times.get_mut(index) {
            *time = run.time.min(*time);
        } else {
            trial.times.push(run.time);
            trial.expanded += run.expanded;
            match (run.result, self.cheapest[index]) {
                (Ok(path), Some(cheapest)) => {
                    let extra = path.cost() - cheapest;
                    trial.extra = trial.extra + extra;
                    let this = (share(extra, cheapest), run.expanded, index);
                    if this > trial.worst {
                        trial.worst = this;
                    }
                }
                (Err(error), Some(_)) => return self.conclude(Err(error)),
                (_, None) => {}
            }
        }
        let count = self.queries.len();
        let total = || trial.times.iter().sum::<Duration>();
        if index + 1 == count && (trial.searches == PASSES * count || total() > SLOW) {
            let time = total() / count as u32;
            self.conclude(Ok(time));
        }
    }

    fn conclude(&mut self, time: Result<Duration, PathError>) {
        let trial = core::mem::take(&mut self.trial);
        let candidate = self.waiting.pop().expect("a setting was being tried");
        match time {
            Err(error) => self.failures.push((candidate, error)),
            Ok(time) => {
                self.worst.push((candidate.clone(), trial.worst.2));
                self.scores.push(Score {
                    guarantee: candidate.search.guarantee(self.grid.topology()),
                    candidate,
                    time,
                    expanded: trial.expanded as f64 / self.queries.len() as f64,
                    mean_extra: share(trial.extra, self.cheapest.iter().flatten().copied().sum()),
                    worst_extra: trial.worst.0,
                });
                self.scores.sort_by_key(|score| score.time);
            }
        }
        if self.is_finished() {
            self.stop();
        }
    }
}

/// `extra` as a share of `cheapest`.
pub(super) fn share(extra: Cost, cheapest: Cost) -> f64 {
    extra.as_f64() / cheapest.as_f64().max(1.0)
}

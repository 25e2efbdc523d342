//! One search, slowed down to be watched.

use core::{task::Poll, time::Duration};

use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    compare::share,
    timed::{STEP, TimedSearcher, for_slice},
};
use crate::{
    grid::{Cost, Grid},
    route::{Path, PathQuery, PathResult, SearchSettings, Searcher},
    search::{Algorithm, Counters},
};

/// The search is timed this many times, and the least counts.
const TIMINGS: usize = 3;

/// The search that a request would run, on a copy of the grid, with the cheapest path beside it.
pub struct Probe {
    grid: Grid,
    query: PathQuery,
    settings: SearchSettings,
    watched: Searcher,
    /// Expansions asked for, and not yet done.
    owed: u64,
    result: Option<PathResult>,
    /// Finds the cheapest path, then times the search with no counting of violations to slow it.
    timer: TimedSearcher,
    cheapest: Option<PathResult>,
    times: Vec<Duration>,
}

/// What a [`Probe`]'s search makes of one tile. The ends are the other way round if it
/// [runs backward](Searcher::runs_backward).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The cost from the start, if the search has reached the tile.
    pub g: Option<Cost>,
    /// The estimate of the cost to go, before any weight.
    pub h: Cost,
    /// g + weight × h, or h alone for a greedy search.
    pub f: Option<Cost>,
    /// Whether the tile has been expanded.
    pub is_expanded: bool,
}

debug_by!(Probe {});

impl Probe {
    /// A search that has expanded nothing yet.
    pub fn new(grid: &Grid, from: TilePos, to: TilePos, settings: SearchSettings) -> Self {
        Self::of(grid, PathQuery::new(from, to), settings)
    }

    /// The same for any query. `settings` take the place of its own.
    pub fn of(grid: &Grid, query: PathQuery, settings: SearchSettings) -> Self {
        Self::on(
            grid.clone(),
            PathQuery {
                settings: None,
                ..query
            },
            settings,
        )
    }

    /// The same trip on the same copy of the grid, begun again with other settings.
    pub fn with_settings(self, settings: SearchSettings) -> Self {
        Self::on(self.grid, self.query, settings)
    }

    fn on(grid: Grid, query: PathQuery, settings: SearchSettings) -> Self {
        let mut probe = Self {
            grid,
            query,
            settings,
            watched: Searcher::default(),
            owed: 0,
            result: None,
            timer: TimedSearcher::default(),
            cheapest: None,
            times: Vec::new(),
        };
        probe.watched.count_violations(true);
        probe.begin();
        probe
    }

    fn begin(&mut self) {
        self.watched.start(
            &self.grid,
            &self.query.clone().with_settings(self.settings.clone()),
        );
        // A search that is refused has its answer already.
        self.result = match self.watched.resume(&self.grid, 0) {
            Poll::Ready(result) => Some(result),
            Poll::Pending => None,
        };
    }

    /// Asks [`Self::advance`] to bring the search to so many `expansions` in all. To go back, it begins again.
    pub fn seek(&mut self, expansions: u64) {
        if expansions < self.counters().expanded {
            self.begin();
        }
        self.allow(expansions - self.counters().expanded);
    }

    /// Asks [`Self::advance`] for the next `nodes` expansions, in place of any still to do.
    pub fn allow(&mut self, nodes: u64) {
        self.owed = nodes;
    }

    /// Works for about `slice`: on the expansions allowed, then on the cheapest path and the time.
    pub fn advance(&mut self, slice: Duration) {
        for_slice(slice, || self.expand() || self.measure());
    }

    /// The answer, once the search has ended.
    pub fn result(&self) -> Option<&PathResult> {
        self.result.as_ref()
    }

    /// The path found, once there is one.
    pub fn path(&self) -> Option<&Path> {
        self.result.as_ref()?.as_ref().ok()
    }

    /// The cheapest path, once it is known.
    pub fn cheapest(&self) -> Option<&Path> {
        self.cheapest.as_ref()?.as_ref().ok()
    }

    /// How much more the path costs than the cheapest: 0.1 is 10%.
    pub fn extra_cost(&self) -> Option<f64> {
        let cheapest = self.cheapest()?.cost();
        Some(share(self.path()?.cost() - cheapest, cheapest))
    }

    /// How long the whole search takes when nobody is watching.
    pub fn time(&self) -> Option<Duration> {
        self.times.iter().min().copied()
    }

    /// What the search has done so far, violations included.
    pub fn counters(&self) -> Counters {
        self.watched.counters()
    }

    /// The search as it stands.
    pub fn searcher(&self) -> &Searcher {
        &self.watched
    }

    /// The copy of the grid that is searched.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// How it is searched.
    pub fn settings(&self) -> &SearchSettings {
        &self.settings
    }

    /// g, h and f at an open tile.
    pub fn reading(&self, pos: TilePos) -> Option<Reading> {
        let h = self.watched.estimate(&self.grid, pos);
        let h = h.filter(|_| self.grid.is_open(pos))?;
        let tile = self.watched.explored_at(&self.grid, pos);
        let g = tile.map(|tile| tile.cost);
        let weighted = Cost::from_f64(h.as_f64() * f64::from(self.settings.weight.get()));
        let f = g.map(|g| match self.settings.algorithm {
            Algorithm::Greedy => h,
            _ => g + weighted,
        });
        let is_expanded = tile.is_some_and(|tile| tile.is_expanded);
        Some(Reading {
            g,
            h,
            f,
            is_expanded,
        })
    }

    fn expand(&mut self) -> bool {
        let nodes = self.owed.min(STEP);
        if nodes == 0 || self.result.is_some() {
            return false;
        }
        self.owed -= nodes;
        if let Poll::Ready(result) = self.watched.resume(&self.grid, nodes) {
            self.result = Some(result);
        }
        true
    }

    fn measure(&mut self) -> bool {
        if self.cheapest.is_none() {
            let run = self.timer.step(&self.grid, || PathQuery {
                max_nodes: None,
                ..self.query.clone()
            });
            self.cheapest = run.map(|run| run.result);
        } else if self.times.len() < TIMINGS {
            let query = || self.query.clone().with_settings(self.settings.clone());
            let run = self.timer.step(&self.grid, query);
            self.times.extend(run.map(|run| run.time));
        }
        self.times.len() < TIMINGS
    }
}

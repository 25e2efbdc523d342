//! Answering queries: at once, or a few nodes at a time.

mod cell_set;
mod engine;
mod node_pool;
mod objective;
mod trace;
mod warm;

use core::task::Poll;
use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;

pub(crate) use self::{cell_set::*, engine::*, node_pool::*, objective::*, trace::*, warm::*};
use crate::{
    grid::{Cell, Cost, Costmap, Grid, GridRevision, IndexPin, SearchDirection},
    route::{
        Goal, Method, MovementRange, PathError, PathQuery, PathResult, Plan, Rules, ShortTrips,
    },
    search::{Counters, Flood, NodeState},
};

/// Finds paths on any [`Grid`]. It holds the memory that searches reuse, so keep one and ask it
/// many times: a plain query then allocates nothing but its path.
#[derive(Default)]
#[doc(alias = "A*", alias = "sliced search")]
pub struct Searcher {
    engine: Engine,
    flood: Flood<Cell>,
    /// The plan of the latest search, unless it was refused.
    plan: Option<Plan>,
    progress: Progress,
    pub(crate) short_trips: ShortTrips,
    /// What planning the latest search took.
    planning_work: u64,
}

#[derive(Default)]
enum Progress {
    #[default]
    Idle,
    Refused(PathError),
    /// The search keeps the costmap it began on, and reads only the tables that are as they were.
    Paused(Arc<Costmap>, Box<IndexPin>),
    /// A search over the hierarchy, which an edit changes in place.
    PausedOnGates(GridRevision, Box<PathQuery>),
}

/// What a search knows of one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Explored {
    /// The tile.
    pub pos: TilePos,
    /// The cost of the best way found to it: g.
    pub cost: Cost,
    /// True once it has been expanded; false while it waits on the frontier.
    pub is_expanded: bool,
}

impl Explored {
    fn new(grid: &Grid, (visit, state): (Reached, NodeState)) -> Self {
        Self {
            pos: grid.costmap.lattice.pos(visit.node),
            cost: Cost(visit.cost),
            is_expanded: state == NodeState::Closed,
        }
    }
}

debug_by!(Searcher { counters });

impl Searcher {
    /// The cheapest path from `from` to `goal`.
    ///
    /// # Errors
    /// A [`PathError`] that says why there is no path.
    pub fn find(&mut self, grid: &Grid, from: TilePos, goal: impl Into<Goal>) -> PathResult {
        self.answer(grid, &PathQuery::new(from, goal))
    }

    /// Answers `query` at once.
    ///
    /// # Errors
    /// A [`PathError`] that says why there is no path.
    pub fn answer(&mut self, grid: &Grid, query: &PathQuery) -> PathResult {
        match self.start_for(grid, query, u64::MAX) {
            Poll::Ready(result) => result,
            Poll::Pending => Err(PathError::NodeLimit),
        }
    }

    /// Every tile that can be reached from `from` for at most `budget`, with its cost and path.
    /// Any search in progress is dropped.
    ///
    /// # Errors
    /// [`PathError`], if there is no grid or `from` is a wall or off it.
    pub fn range(
        &mut self,
        grid: &Grid,
        from: TilePos,
        budget: impl Into<Cost>,
    ) -> Result<MovementRange, PathError> {
        self.range_under(grid, from, budget, &Rules::default())
    }

    /// As [`Self::range`], with costs that hold for this query alone.
    ///
    /// # Errors
    /// As [`Self::range`].
    pub fn range_under(
        &mut self,
        grid: &Grid,
        from: TilePos,
        budget: impl Into<Cost>,
        rules: &Rules,
    ) -> Result<MovementRange, PathError> {
        (self.plan, self.progress) = (None, Progress::Idle);
        MovementRange::new(
            grid,
            (from, budget.into(), rules),
            &mut self.engine.pool,
            &mut self.flood,
        )
    }

    /// Begins a search for [`Self::resume`] to go on with, in place of any in progress.
    pub fn start(&mut self, grid: &Grid, query: &PathQuery) {
        self.progress = match self.begin(grid, query) {
            Ok(()) => self.pause(grid, query),
            Err(error) => Progress::Refused(error),
        };
    }

    /// [`Self::start`] and one [`Self::resume`], with none of the cost of pausing if that ends it.
    /// A search over the hierarchy always ends.
    pub(crate) fn start_for(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        nodes: u64,
    ) -> Poll<PathResult> {
        self.progress = Progress::Idle;
        self.begin(grid, query)?;
        let progress = self.run(
            &grid.costmap,
            grid,
            if self.is_over_gates() {
                u64::MAX
            } else {
                nodes
            },
        );
        if progress.is_pending() {
            self.progress = self.pause(grid, query);
        }
        progress
    }

    /// Goes on for at most `nodes` expansions.
    ///
    /// The grid may have been edited since the start. The search never sees that: its answer is for
    /// the version that it began on, which the path carries. A hierarchical search is the exception:
    /// after an edit it starts again, and ends at once.
    pub fn resume(&mut self, grid: &Grid, nodes: u64) -> Poll<PathResult> {
        let (costmap, pin) = match core::mem::take(&mut self.progress) {
            Progress::Idle => return Poll::Ready(Err(PathError::NotStarted)),
            Progress::Refused(error) => return Poll::Ready(Err(error)),
            Progress::Paused(costmap, pin) => (costmap, pin),
            Progress::PausedOnGates(then, query) if then != grid.log.revision() => {
                return self.start_for(grid, &query, u64::MAX);
            }
            paused @ Progress::PausedOnGates(..) => {
                let progress = self.run(&grid.costmap, grid, nodes);
                if progress.is_pending() {
                    self.progress = paused;
                }
                return progress;
            }
        };
        if let Some(plan) = &mut self.plan {
            plan.trip.estimator.narrow(&grid.indexes.landmarks, &pin.0);
        }
        let progress = self.run(&costmap, grid, nodes);
        if progress.is_pending() {
            self.progress = Progress::Paused(costmap, pin);
        }
        progress
    }

    /// Takes the memory for searching `grid` now, as on a loading screen. It is otherwise taken a
    /// page at a time, as searches first reach each part of the map. Any search in progress is dropped.
    pub fn reserve(&mut self, grid: &Grid) {
        (self.plan, self.progress) = (None, Progress::Idle);
        self.engine.pool.reserve(grid.costmap.lattice.len());
    }

    /// Drops any search in progress.
    pub(crate) fn cancel(&mut self) {
        (self.plan, self.progress, self.short_trips) = Default::default();
    }

    /// Whether later searches count [`Counters::violations`]. They are slower while they do.
    pub fn count_violations(&mut self, count: bool) {
        self.engine.counts_violations = count;
    }

    /// Whether the latest search runs from the goal to the start, as [`Heuristic::Auto`](super::Heuristic::Auto)
    /// does where that should be quicker. Its g is then the cost to the goal, and its h is from the start.
    pub fn runs_backward(&self) -> bool {
        (self.plan.as_ref()).is_some_and(|plan| plan.trip.direction == SearchDirection::Backward)
    }

    /// What the latest search has done so far.
    pub fn counters(&self) -> Counters {
        self.plan
            .as_ref()
            .map_or_else(Counters::default, |_| self.engine.counters())
    }

    /// The tiles that the latest search has reached, on the grid that it was given. For IDA* these
    /// are the tiles of its current path.
    pub fn explored<'a>(&'a self, grid: &'a Grid) -> impl Iterator<Item = Explored> + 'a {
        let visits = (self.plan_on(grid).into_iter()).flat_map(|_| self.engine.visits());
        visits.map(|visit| Explored::new(grid, visit))
    }

    /// What [`Self::explored`] has for one tile.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub(crate) fn explored_at(&self, grid: &Grid, pos: TilePos) -> Option<Explored> {
        let visit = self
            .engine
            .visit(self.plan_on(grid).and(grid.costmap.lattice.cell(pos))?);
        visit.map(|visit| Explored::new(grid, visit))
    }

    /// The tile from which the latest search reached `pos`.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub(crate) fn parent_of(&self, grid: &Grid, pos: TilePos) -> Option<TilePos> {
        let lattice = &grid.costmap.lattice;
        let (visit, _) = self
            .engine
            .visit(self.plan_on(grid).and(lattice.cell(pos))?)?;
        match visit.via.parent() {
            Parent::Start => None,
            Parent::Step(dir) => Some(lattice.pos(lattice.step(visit.node, dir.opposite()))),
            Parent::Jump(_, parent) | Parent::Link(parent) => Some(lattice.pos(parent)),
        }
    }

    fn plan_on(&self, grid: &Grid) -> Option<&Plan> {
        (self.plan.as_ref()).filter(|_| self.engine.lattice == grid.costmap.lattice)
    }

    /// The latest search's estimate from `pos` to its goal, before any weight: h.
    pub fn estimate(&self, grid: &Grid, pos: TilePos) -> Option<Cost> {
        let plan = self.plan_on(grid)?;
        let mut estimator = plan.trip.estimator.clone();
        // Tables may have been dropped or rebuilt since.
        match &self.progress {
            Progress::Paused(_, pin) => estimator.narrow(&grid.indexes.landmarks, &pin.0),
            _ => estimator.aim_again(grid, &plan.trip.targets),
        }
        let cell = grid.costmap.lattice.cell(pos)?;
        Some(Cost(estimator.estimate(
            &grid.costmap,
            &grid.indexes.landmarks,
            cell,
        )))
    }

    /// The latest search's work so far in plain nodes, of which a jump point counts as several.
    pub(crate) fn work(&self) -> u64 {
        let on_gates = if self.is_over_gates() {
            self.engine.gate_goals.work
        } else {
            0
        };
        self.counters().expanded * self.node_work() + self.planning_work + on_gates
    }

    /// The work of one expansion of the latest search.
    pub(crate) fn node_work(&self) -> u64 {
        self.plan.as_ref().map_or(1, Plan::node_work)
    }

    pub(crate) fn is_over_gates(&self) -> bool {
        self.plan
            .as_ref()
            .is_some_and(|plan| plan.method == Method::Gates)
    }

    fn pause(&self, grid: &Grid, query: &PathQuery) -> Progress {
        if self.is_over_gates() {
            Progress::PausedOnGates(grid.log.revision(), Box::new(query.clone()))
        } else {
            Progress::Paused(grid.costmap.clone(), Box::new(grid.indexes.pin()))
        }
    }

    fn begin(&mut self, grid: &Grid, query: &PathQuery) -> Result<(), PathError> {
        (self.plan, self.planning_work) = (None, 0);
        if let Some(&to) = query.goal.tiles().first() {
            warm_cache(grid, query.from, to);
        }
        let plan = Plan::new(grid, query, self.short_trips, &mut self.planning_work)?;
        self.engine.begin(grid, self.plan.insert(plan));
        Ok(())
    }

    fn run(&mut self, costmap: &Costmap, grid: &Grid, nodes: u64) -> Poll<PathResult> {
        match &self.plan {
            Some(plan) => self.engine.run(plan, costmap, &grid.indexes, nodes),
            None => Poll::Ready(Err(PathError::NotStarted)),
        }
    }
}

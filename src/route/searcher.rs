//! Answering queries: at once, or a few nodes at a time.

use core::task::Poll;
use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Goal, MovementRange, PathError, PathQuery, PathResult, Plan, Reached, Rules, engine::Engine,
};
use crate::{
    grid::{Cost, Editions, Grid, Heading, Plane},
    search::{Counters, NodeState},
};

/// Finds paths on any [`Grid`]. It holds the memory that searches reuse, so keep one and ask it
/// many times: a plain query then allocates nothing but its path.
#[derive(Default)]
pub struct Searcher {
    engine: Engine,
    /// The plan of the latest search, unless it was refused.
    plan: Option<Plan>,
    progress: Progress,
}

#[derive(Default)]
enum Progress {
    #[default]
    Idle,
    Refused(PathError),
    /// The search keeps the plane it began on, and reads only the tables that are as they were.
    Paused(Arc<Plane>, Box<Editions>),
}

impl Progress {
    fn paused_on(grid: &Grid) -> Self {
        Self::Paused(grid.plane.clone(), Box::new(grid.landmarks.editions()))
    }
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
            pos: grid.plane.lattice.pos(visit.node),
            cost: Cost(visit.cost),
            is_expanded: state == NodeState::Closed,
        }
    }
}

impl Searcher {
    /// The cheapest path from `from` to `goal`.
    pub fn find(&mut self, grid: &Grid, from: TilePos, goal: impl Into<Goal>) -> PathResult {
        self.answer(grid, &PathQuery::new(from, goal))
    }

    /// Answers `query` at once.
    pub fn answer(&mut self, grid: &Grid, query: &PathQuery) -> PathResult {
        match self.start_for(grid, query, u64::MAX) {
            Poll::Ready(result) => result,
            Poll::Pending => Err(PathError::NodeLimit),
        }
    }

    /// Every tile that can be reached from `from` for at most `budget`, with its cost and path.
    /// Any search in progress is dropped.
    pub fn range(
        &mut self,
        grid: &Grid,
        from: TilePos,
        budget: impl Into<Cost>,
    ) -> Result<MovementRange, PathError> {
        self.range_under(grid, from, budget, &Rules::default())
    }

    /// As [`Self::range`], with costs that hold for this query alone.
    pub fn range_under(
        &mut self,
        grid: &Grid,
        from: TilePos,
        budget: impl Into<Cost>,
        rules: &Rules,
    ) -> Result<MovementRange, PathError> {
        (self.plan, self.progress) = (None, Progress::Idle);
        let Engine {
            records, buckets, ..
        } = &mut self.engine;
        MovementRange::new(grid, (from, budget.into(), rules), records, buckets)
    }

    /// Begins a search for [`Self::resume`] to go on with, in place of any in progress.
    pub fn start(&mut self, grid: &Grid, query: &PathQuery) {
        self.progress = match self.begin(grid, query) {
            Ok(()) => Progress::paused_on(grid),
            Err(error) => Progress::Refused(error),
        };
    }

    /// [`Self::start`] and one [`Self::resume`], with none of the cost of pausing if that ends it.
    pub(crate) fn start_for(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        nodes: u64,
    ) -> Poll<PathResult> {
        self.progress = Progress::Idle;
        self.begin(grid, query)?;
        let progress = self.run(&grid.plane, grid, nodes);
        if progress.is_pending() {
            self.progress = Progress::paused_on(grid);
        }
        progress
    }

    /// Goes on for at most `nodes` expansions.
    ///
    /// The grid may have been edited since the start. The search never sees that: its answer is for
    /// the version that it began on, which the path carries.
    pub fn resume(&mut self, grid: &Grid, nodes: u64) -> Poll<PathResult> {
        let (plane, editions) = match core::mem::take(&mut self.progress) {
            Progress::Idle => return Poll::Ready(Err(PathError::NotStarted)),
            Progress::Refused(error) => return Poll::Ready(Err(error)),
            Progress::Paused(plane, editions) => (plane, editions),
        };
        if let Some(plan) = &mut self.plan {
            plan.guide.narrow(&grid.landmarks, &editions);
        }
        let progress = self.run(&plane, grid, nodes);
        if progress.is_pending() {
            self.progress = Progress::Paused(plane, editions);
        }
        progress
    }

    /// Takes the memory for searching `grid` now, as on a loading screen. It is otherwise taken a
    /// page at a time, as searches first reach each part of the map. Any search in progress is dropped.
    pub fn reserve(&mut self, grid: &Grid) {
        (self.plan, self.progress) = (None, Progress::Idle);
        self.engine.records.reserve(grid.plane.lattice.len());
    }

    /// Drops any search in progress.
    pub(crate) fn cancel(&mut self) {
        self.progress = Progress::Idle;
    }

    /// Whether later searches count [`Counters::violations`]. They are slower while they do.
    pub fn count_violations(&mut self, count: bool) {
        self.engine.counts_violations = count;
    }

    /// Whether the latest search runs from the goal to the start, as [`Heuristic::Auto`](super::Heuristic::Auto)
    /// does where that should be quicker. Its g is then the cost to the goal, and its h is from the start.
    pub fn runs_backward(&self) -> bool {
        (self.plan.as_ref()).is_some_and(|plan| plan.heading == Heading::Backward)
    }

    /// What the latest search has done so far.
    pub fn counters(&self) -> Counters {
        self.plan
            .as_ref()
            .map_or_else(Counters::default, |plan| self.engine.counters(plan))
    }

    /// The tiles that the latest search has reached, on the grid that it was given. For IDA* these
    /// are the tiles of its current path.
    pub fn explored<'a>(&'a self, grid: &'a Grid) -> impl Iterator<Item = Explored> + 'a {
        let visits = (self.plan_on(grid).into_iter()).flat_map(|plan| self.engine.visits(plan));
        visits.map(|visit| Explored::new(grid, visit))
    }

    /// What [`Self::explored`] has for one tile.
    pub fn explored_at(&self, grid: &Grid, pos: TilePos) -> Option<Explored> {
        let visit = (self.engine).visit(self.plan_on(grid)?, grid.plane.lattice.cell(pos)?);
        visit.map(|visit| Explored::new(grid, visit))
    }

    fn plan_on(&self, grid: &Grid) -> Option<&Plan> {
        (self.plan.as_ref()).filter(|_| self.engine.lattice == grid.plane.lattice)
    }

    /// The latest search's estimate from `pos` to its goal, before any weight: h.
    pub fn estimate(&self, grid: &Grid, pos: TilePos) -> Option<Cost> {
        let plan = self.plan_on(grid)?;
        let mut guide = plan.guide.clone();
        // Tables may have been dropped or rebuilt since.
        match &self.progress {
            Progress::Paused(_, editions) => guide.narrow(&grid.landmarks, editions),
            _ => guide.aim_again(grid, &plan.targets),
        }
        let cell = grid.plane.lattice.cell(pos)?;
        Some(Cost(guide.estimate(&grid.plane, &grid.landmarks, cell)))
    }

    /// The latest search's work so far in plain nodes, of which a jump point counts as several.
    pub(crate) fn work(&self) -> u64 {
        let goals = self
            .plan
            .as_ref()
            .map_or(0, |plan| (plan.origins.len() + plan.targets.len()) as u64);
        self.counters().expanded * self.node_work() + goals / 8
    }

    /// The work of one expansion of the latest search.
    pub(crate) fn node_work(&self) -> u64 {
        self.plan.as_ref().map_or(1, Plan::node_work)
    }

    fn begin(&mut self, grid: &Grid, query: &PathQuery) -> Result<(), PathError> {
        self.plan = None;
        if let Some(&to) = query.goal.tiles().first() {
            Engine::warm(grid, query.from, to);
        }
        self.engine
            .begin(grid, self.plan.insert(Plan::new(grid, query)?));
        Ok(())
    }

    fn run(&mut self, plane: &Plane, grid: &Grid, nodes: u64) -> Poll<PathResult> {
        match &self.plan {
            Some(plan) => self.engine.run(plan, plane, &grid.landmarks, nodes),
            None => Poll::Ready(Err(PathError::NotStarted)),
        }
    }
}

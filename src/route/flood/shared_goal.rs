//! A shared-goal search: one backward flood that answers many queries with the same goal.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{collections::BTreeMap, sync::Arc};

use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Costmap, Dir, Grid, GridVersion, Region},
    route::{
        Backward, CellSet, Cells, Endpoints, Goal, NodePool, Parent, Path, PathBuilder, PathInfo,
        PathQuery, QueryView, Reached, SearchSettings, canonical_parent, goal_cells,
    },
    search::{Budget, Flood, Guarantee, NodeState, Objective, Store},
};

/// The work of reading one unit's query, and of weighing it.
const ADMISSION_WORK: u64 = 3;

/// Spreads from a goal until it has reached every start. Like a paused
/// [`Searcher`](super::Searcher), it answers for the version that it began on.
pub(crate) struct SharedGoalSearch {
    costmap: Arc<Costmap>,
    version: GridVersion,
    goal: Goal,
    pool: NodePool,
    flood: Flood<Cell>,
    starts: Starts,
    builder: PathBuilder,
    /// The steps worked out so far. Paths to one goal soon merge.
    ways: Vec<Option<Dir>>,
    has_ended: bool,
}

struct Starts {
    cells: CellSet,
    unreached: AtomicUsize,
}

impl Objective<Cell> for Starts {
    fn estimate(&self, _: Cell) -> u64 {
        0
    }

    // Buckets are at most a step wide, so each cell is expanded once.
    fn is_goal(&self, cell: Cell) -> bool {
        self.cells.contains(cell) && self.unreached.fetch_sub(1, Relaxed) == 1
    }
}

/// What queries must have in common to share a search.
#[derive(PartialEq)]
pub(crate) struct SharedGoal {
    goal: Goal,
    /// For a [`Goal::Near`], the nearest cells that can be reached from the query's start.
    nearest: Option<Cells>,
}

impl SharedGoal {
    /// The region that `query` starts in, if a shared search would answer it as well as its own
    /// would. Those that start in one region, and have one goal, can share a search.
    fn region_of(grid: &Grid, query: &PathQuery) -> Option<Region> {
        let is_exact =
            |settings: &SearchSettings| settings.guarantee(grid.topology()) == Guarantee::Cheapest;
        let is_plain = query.settings.as_ref().is_none_or(is_exact)
            && query.rules.is_empty()
            && (query.max_cost, query.max_nodes) == (None, None);
        grid.region(query.from).filter(|_| is_plain)
    }

    fn of(grid: &Grid, query: &PathQuery, work: &mut u64) -> Option<Self> {
        let ends = Endpoints::new(grid, QueryView::plain(&grid.costmap), query, work).ok()?;
        let nearest = matches!(query.goal, Goal::Near(_)).then_some(ends.targets);
        Some(Self {
            goal: query.goal.clone(),
            nearest,
        })
    }
}

/// Picks out the queries that can share a search with the first that can share one.
#[derive(Default)]
pub(crate) struct Sharers {
    pub goal: Option<SharedGoal>,
    /// Whether those with the first one's goal can, by the region that they start in.
    verdicts: BTreeMap<Region, bool>,
    pub work: u64,
}

impl Sharers {
    pub fn admits(&mut self, grid: &Grid, query: &PathQuery) -> bool {
        self.work += ADMISSION_WORK;
        let has_the_goal = self.goal.as_ref().is_none_or(|it| it.goal == query.goal);
        let Some(region) = SharedGoal::region_of(grid, query).filter(|_| has_the_goal) else {
            return false;
        };
        *self.verdicts.entry(region).or_insert_with(|| {
            match (SharedGoal::of(grid, query, &mut self.work), &self.goal) {
                (None, _) => false,
                (Some(own), Some(goal)) => own == *goal,
                (own, None) => {
                    self.goal = own;
                    true
                }
            }
        })
    }
}

impl SharedGoalSearch {
    /// `starts` are those of queries with this goal, and must not be empty.
    pub fn new(
        grid: &Grid,
        SharedGoal { goal, nearest }: SharedGoal,
        starts: impl Iterator<Item = TilePos>,
    ) -> Self {
        let costmap = &*grid.costmap;
        let mut starts: Vec<_> = starts.filter_map(|pos| costmap.lattice.cell(pos)).collect();
        starts.sort_unstable();
        starts.dedup();
        let mut search = Self {
            costmap: grid.costmap.clone(),
            version: grid.version(),
            goal: goal.clone(),
            pool: NodePool::default(),
            flood: Flood::default(),
            starts: Starts {
                cells: CellSet::default(),
                unreached: starts.len().into(),
            },
            builder: PathBuilder::default(),
            ways: vec![None; costmap.lattice.len()],
            has_ended: false,
        };
        search.starts.cells.assign(&starts, costmap.lattice.len());
        search.pool.reset(costmap.lattice.len());
        let view = QueryView::plain(costmap);
        search.flood.reset(view.cheapest_step(), 0..=u64::MAX);
        for node in nearest.unwrap_or_else(|| goal_cells(view, &goal).unwrap_or_default()) {
            search.flood.seed(Reached::start(node, 0), &mut search.pool);
        }
        search
    }

    /// Spends from `budget`, and returns whether every start has been reached.
    pub fn run(&mut self, budget: &mut Budget) -> bool {
        let graph = Backward {
            costmap: &self.costmap,
            is_pruned: self.costmap.steps.can_prune(),
        };
        self.has_ended =
            self.has_ended || self.flood.run(&graph, &self.starts, &mut self.pool, budget);
        self.has_ended
    }

    /// The answer to `query`, if the flood has passed its start.
    pub fn answer(&mut self, query: &PathQuery) -> Option<Path> {
        let is_settled = |&cell: &Cell| self.pool.state(cell) == NodeState::Closed;
        let start = self.costmap.lattice.cell(query.from).filter(is_settled)?;
        let view = QueryView::plain(&self.costmap);
        let (pool, ways) = (&self.pool, &mut self.ways);
        self.builder
            .trace_onward(&self.costmap, start, |cell| match ways[cell.index()] {
                Some(dir) => Parent::Step(dir),
                None => {
                    let parent = canonical_parent(view, pool, cell);
                    if let Parent::Step(dir) = parent {
                        ways[cell.index()] = Some(dir);
                    }
                    parent
                }
            });

        let info = PathInfo {
            goal: &self.goal,
            smoothing: query.smoothing,
            guarantee: Guarantee::Cheapest,
            version: self.version,
        };
        Some(self.builder.finish(view, info))
    }
}

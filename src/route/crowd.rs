//! One backward search that answers many queries with the same goal.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    CellSet, Ends, Goal, Ground, Label, Path, PathQuery, Reached, Records, SearchSettings, Trail,
    Way, graphs::Backward, targets::goal_cells, ties::way_onward,
};
use crate::{
    grid::{Cell, Dir, Grid, GridVersion, Plane, STEP},
    search::{BestFirst, Buckets, Guarantee, NodeState, Objective, Order, Store},
};

/// Spreads from a goal until it has reached every start. Like a paused
/// [`Searcher`](super::Searcher), it answers for the version that it began on.
pub(crate) struct CrowdSearch {
    plane: Arc<Plane>,
    version: GridVersion,
    goal: Goal,
    records: Records,
    frontier: Buckets<Cell>,
    search: BestFirst<Cell>,
    starts: Starts,
    trail: Trail,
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

impl CrowdSearch {
    /// Whether a crowd search would give `query` an answer as good as its own search would.
    pub fn suits(grid: &Grid, query: &PathQuery) -> bool {
        let is_exact =
            |settings: &SearchSettings| settings.guarantee(grid.topology()) == Guarantee::Cheapest;
        query.settings.as_ref().is_none_or(is_exact)
            && query.rules.is_empty()
            && (query.max_cost, query.max_nodes) == (None, None)
            && !matches!(query.goal, Goal::Near(_))
            && grid.is_open(query.from)
            && Ends::new(grid, Ground::plain(&grid.plane), query).is_ok()
    }

    /// `starts` are those of queries that [suit](Self::suits), and must not be empty.
    pub fn new(grid: &Grid, goal: &Goal, starts: impl Iterator<Item = TilePos>) -> Self {
        let plane = &*grid.plane;
        let mut starts: Vec<_> = starts.filter_map(|pos| plane.lattice.cell(pos)).collect();
        starts.sort_unstable();
        starts.dedup();
        let mut crowd = Self {
            plane: grid.plane.clone(),
            version: grid.version(),
            goal: goal.clone(),
            records: Records::default(),
            frontier: Buckets::default(),
            search: BestFirst::new(Order::CHEAPEST),
            starts: Starts {
                cells: CellSet::default(),
                unreached: starts.len().into(),
            },
            trail: Trail::default(),
            ways: vec![None; plane.lattice.len()],
            has_ended: false,
        };
        crowd.starts.cells.assign(&starts, plane.lattice.len());
        crowd.records.reset(plane.lattice.len());
        crowd.frontier.reset(STEP * u64::from(plane.cheapest()), 0);
        for node in goal_cells(Ground::plain(plane), goal).unwrap_or_default() {
            let seed = Reached::start(node, 0);
            crowd
                .search
                .seed(seed, 0, &mut crowd.frontier, &mut crowd.records);
        }
        crowd
    }

    /// Spends from `nodes`, and returns whether every start has been reached.
    pub fn spread(&mut self, nodes: &mut u64) -> bool {
        let graph = Backward {
            plane: &self.plane,
            is_pruned: self.plane.steps.can_prune(),
        };
        let (frontier, records) = (&mut self.frontier, &mut self.records);
        self.has_ended = self.has_ended
            || self
                .search
                .spend(&graph, &self.starts, frontier, records, nodes);
        self.has_ended
    }

    /// The answer to `query`, if the spread has passed its start.
    pub fn answer(&mut self, query: &PathQuery) -> Option<Path> {
        let is_settled = |&cell: &Cell| self.records.state(cell) == NodeState::Closed;
        let start = self.plane.lattice.cell(query.from).filter(is_settled)?;
        let ground = Ground::plain(&self.plane);
        let (records, ways) = (&self.records, &mut self.ways);
        self.trail
            .trace_onward(&self.plane, start, |cell| match ways[cell.index()] {
                Some(dir) => Way::Step(dir),
                None => {
                    let way = way_onward(ground, records, cell);
                    if let Way::Step(dir) = way {
                        ways[cell.index()] = Some(dir);
                    }
                    way
                }
            });

        let label = Label {
            goal: &self.goal,
            smoothing: query.smoothing,
            guarantee: Guarantee::Cheapest,
            version: self.version,
        };
        Some(self.trail.finish(ground, label))
    }
}

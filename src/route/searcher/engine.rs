//! Running a plan: fitting a graph, an objective and a frontier to the search loop.

use core::{cell::RefCell, task::Poll};

use crate::{
    grid::{Cell, Costmap, Grid, Indexes, Lattice},
    route::{
        CellSet, GateGoals, GateGraph, GateObjective, Goal, GraphUser, GridObjective, LocalFlood,
        Method, MovePoints, NodePool, PackedParent, PathError, PathResult, Plan, QueryView,
        Reached, Tracer, TurnObjective, TurnSteps, nearest,
    },
    search::{
        Algorithm, AnyFrontier, BestFirst, Buckets, Counters, Graph, IdaStar, NodeState, Outcome,
        Store, ViolationCounter,
    },
};

/// An informed search's buckets are a step over this wide. The `paths` benchmark set it.
const BUCKETS_PER_STEP: u64 = 12;

/// The memory that searches reuse.
#[derive(Default)]
pub(crate) struct Engine {
    pub lattice: Lattice,
    pub counts_violations: bool,
    pub pool: NodePool,
    buckets: Buckets<Cell>,
    frontier: AnyFrontier<Cell>,
    search: BestFirst<Cell>,
    /// Set in place of `search` while the plan is for IDA*.
    ida_star: Option<IdaStar<Cell, PackedParent>>,
    goals: CellSet,
    pub gate_goals: GateGoals,
    violations: Option<u64>,
    tracer: Tracer,
    /// For the ways past tiles that cannot be stopped on.
    passing: LocalFlood,
}

impl Engine {
    pub fn begin(&mut self, grid: &Grid, plan: &Plan) {
        let (trip, view) = (&plan.trip, plan.view(&grid.costmap));
        self.lattice = view.costmap.lattice;
        self.violations = self.counts_violations.then_some(0);
        // What a flood is only to get near is never reached, even by a unit standing in it.
        let is_named = |cell| {
            view.is_indexed()
                || !matches!(plan.goal, Goal::Near(goal) if goal != self.lattice.pos(cell))
        };
        let goals = if view.may_stop(trip.targets[0]) && is_named(trip.targets[0]) {
            &trip.targets[..]
        } else {
            &[]
        };
        self.goals.assign(goals, self.lattice.len());
        let (first, estimate) = trip.origins[0];
        let start = Reached::start(first, view.points().map_or(0, MovePoints::clock_at_start));
        self.ida_star =
            (plan.method == Method::IdaStar).then(|| IdaStar::new(plan.order, start, estimate));
        if self.ida_star.is_some() {
            return;
        } else if trip.is_local {
            self.pool.reset_around(self.lattice.len(), first);
        } else {
            self.pool.reset(self.lattice.len());
        }
        self.search = BestFirst::new(plan.order);
        self.search.limit(plan.search_limit());
        if plan.method == Method::Gates {
            let clusters = grid.indexes.hierarchy.clusters(view.costmap);
            self.gate_goals.assign(view.costmap, clusters, goals);
            if plan.reads_tables {
                GateGraph::aim(view.costmap, clusters, &mut self.gate_goals);
            }
        }
        if matches!(
            plan.method,
            Method::Textbook | Method::Gates | Method::Turns
        ) {
            self.frontier.reset(plan.algorithm);
            return (self.search).seed(start, estimate, &mut self.frontier, &mut self.pool);
        }
        // With no estimate, keys a whole step apart cannot improve one another.
        let width = view.cheapest_step() / if trip.is_blind { 1 } else { BUCKETS_PER_STEP };
        (self.buckets).reset(width, plan.order.key(0, trip.least_estimate()));
        for &(cell, estimate) in &trip.origins {
            let start = Reached::start(cell, 0);
            (self.search).seed(start, estimate, &mut self.buckets, &mut self.pool);
        }
    }

    pub fn counters(&self) -> Counters {
        Counters {
            violations: self.violations,
            ..(self.ida_star.as_ref()).map_or(self.search.counters, |it| it.counters)
        }
    }

    /// Every cell that the search has reached.
    pub fn visits(&self) -> impl Iterator<Item = (Reached, NodeState)> {
        let cells = (self.ida_star.as_ref()).map_or(self.lattice.len() as u32, |_| 0);
        (self.ida_star.iter().flat_map(IdaStar::path))
            .map(|&visit| (visit, NodeState::Closed))
            .chain((0..cells).filter_map(|cell| self.visit(Cell(cell))))
    }

    pub fn visit(&self, cell: Cell) -> Option<(Reached, NodeState)> {
        Some(match &self.ida_star {
            Some(it) => (
                *it.path().iter().find(|at| at.node == cell)?,
                NodeState::Closed,
            ),
            None => (self.pool.get(cell)?, self.pool.state(cell)),
        })
    }

    /// Goes on for at most `nodes` expansions.
    pub fn run(
        &mut self,
        plan: &Plan,
        costmap: &Costmap,
        indexes: &Indexes,
        nodes: u64,
    ) -> Poll<PathResult> {
        let nodes = nodes.min(plan.max_nodes - self.counters().expanded);
        if plan.method == Method::Gates {
            return self.run_over_gates(plan, costmap, indexes, nodes);
        }
        if plan.traits.may_go_straight
            && self.search.counters.expanded == 0
            && let Some(result) = self.tracer.straight_path(plan, costmap)
        {
            return Poll::Ready(result);
        }
        let goals = core::mem::take(&mut self.goals);
        let objective = GridObjective::new(plan, costmap, &indexes.landmarks, &goals);
        let result = match objective.view.points() {
            Some(points) => self.run_in_turns(objective, points, nodes),
            None => self.run_towards(objective, nodes),
        };
        self.goals = goals;
        result
    }

    fn run_over_gates(
        &mut self,
        plan: &Plan,
        costmap: &Costmap,
        indexes: &Indexes,
        nodes: u64,
    ) -> Poll<PathResult> {
        let graph = GateGraph::new(
            costmap,
            indexes.hierarchy.clusters(costmap),
            &self.gate_goals,
        );
        let objective = GateObjective {
            graph: &graph,
            estimator: &plan.trip.estimator,
            landmarks: &indexes.landmarks,
            goals: &self.goals,
        };
        let result = match self.search.run(
            &graph,
            &objective,
            &mut self.frontier,
            &mut self.pool,
            nodes,
        ) {
            Poll::Pending if self.search.counters.expanded < plan.max_nodes => Poll::Pending,
            Poll::Pending => Poll::Ready(Err(PathError::NodeLimit)),
            Poll::Ready(Outcome::Exhausted) => Poll::Ready(Err(PathError::Unreachable)),
            Poll::Ready(Outcome::Found(end)) => Poll::Ready(
                self.tracer
                    .path_over(&graph, &self.pool, end, plan, costmap),
            ),
        };
        self.gate_goals.work += graph.work.get();
        result
    }

    fn run_in_turns(
        &mut self,
        by_cost: GridObjective,
        points: MovePoints,
        nodes: u64,
    ) -> Poll<PathResult> {
        let (GridObjective { plan, view, .. }, mut flood) =
            (by_cost, core::mem::take(&mut self.passing));
        let graph = TurnSteps {
            view,
            points,
            flood: RefCell::new(&mut flood),
        };
        let objective = TurnObjective {
            by_cost,
            points,
            costliest_step: view.costmap.costliest_step(),
        };
        let progress = self.search.run(
            &graph,
            &objective,
            &mut self.frontier,
            &mut self.pool,
            nodes,
        );
        let result = self
            .end_of(progress, plan, view)
            .map(|end| self.tracer.path_in_turns(&graph, &self.pool, end?, plan));
        self.passing = flood;
        result
    }

    /// Where a search ends, once it has.
    fn end_of(
        &self,
        progress: Poll<Outcome<Cell>>,
        plan: &Plan,
        view: QueryView,
    ) -> Poll<Result<Cell, PathError>> {
        Poll::Ready(match progress {
            Poll::Pending if self.counters().expanded < plan.max_nodes => return Poll::Pending,
            Poll::Pending => Err(PathError::NodeLimit),
            Poll::Ready(Outcome::Found(end)) => Ok(end),
            Poll::Ready(Outcome::Exhausted) => self.settle_for(plan, view),
        })
    }

    fn run_towards(&mut self, objective: GridObjective, nodes: u64) -> Poll<PathResult> {
        let plan = objective.plan;
        let mut progress = objective.with_graph((&mut *self, &objective, nodes));
        if progress.is_pending() {
            progress = match plan.method {
                _ if self.counters().expanded < plan.max_nodes => return Poll::Pending,
                Method::IdaStar => Poll::Pending,
                Method::Textbook => self.search.give_up(&mut self.frontier, &self.pool),
                _ => self.search.give_up(&mut self.buckets, &self.pool),
            };
        }
        let end = core::task::ready!(self.end_of(progress, plan, objective.view));
        let held = self.ida_star.as_ref().map(IdaStar::path);
        Poll::Ready(end.and_then(|end| self.tracer.path_to(end, objective, &self.pool, held)))
    }

    fn search(
        &mut self,
        graph: &impl Graph<Node = Cell, Via = PackedParent>,
        objective: &GridObjective,
        nodes: u64,
    ) -> Poll<Outcome<Cell>> {
        let (search, pool) = (&mut self.search, &mut self.pool);
        match (&mut self.ida_star, objective.plan.method) {
            (Some(ida_star), _) => ida_star.run(graph, objective, nodes),
            (_, Method::Textbook) => search.run(graph, objective, &mut self.frontier, pool, nodes),
            _ => search.run(graph, objective, &mut self.buckets, pool, nodes),
        }
    }

    /// Where to end, or why to fail, when the search has run out of nodes to try.
    fn settle_for(&self, plan: &Plan, view: QueryView) -> Result<Cell, PathError> {
        if matches!(plan.algorithm, Algorithm::DepthFirst { depth_limit } if depth_limit.is_some())
        {
            return Err(PathError::DepthLimit);
        }
        match plan.goal {
            _ if plan.search_limit() < u64::MAX => Err(PathError::CostLimit),
            // The query's own rules cut off the tile that the regions chose.
            Goal::Near(goal) if self.ida_star.is_none() => {
                let is_reached = |cell| view.may_stop(cell) && self.pool.cost(cell).is_some();
                let cells = nearest(
                    view.costmap,
                    goal,
                    || vec![self.lattice.area()],
                    is_reached,
                    &mut 0,
                );
                (cells.into_iter().min_by_key(|&cell| self.pool.cost(cell)))
                    .ok_or(PathError::Unreachable)
            }
            _ => Err(PathError::Unreachable),
        }
    }
}

/// Searching towards an objective for so many nodes.
impl GraphUser for (&mut Engine, &GridObjective<'_>, u64) {
    type Output = Poll<Outcome<Cell>>;

    fn apply(self, graph: &impl Graph<Node = Cell, Via = PackedParent>) -> Self::Output {
        let (engine, objective, nodes) = self;
        let Some(so_far) = engine.violations else {
            return engine.search(graph, objective, nodes);
        };
        let counter = ViolationCounter::new(graph, objective);
        let progress = engine.search(&counter, objective, nodes);
        engine.violations = Some(so_far + counter.violations());
        progress
    }
}

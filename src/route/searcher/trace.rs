//! Turning a finished search into its path.

use std::sync::Arc;

use crate::{
    grid::{Cell, Costmap, SearchDirection},
    route::{
        CanonicalSearch, GateGraph, GraphUser, GridObjective, Known, Method, NodePool,
        PackedParent, PathBuilder, PathError, PathInfo, PathResult, Plan, QueryView, Reached,
        SMALL_MAP, TurnSteps, cost_of, two_runs,
    },
    search::{Graph, Guarantee, Objective, Store},
};

/// The search for a canonical path cannot pause, so it gives up after this many nodes.
const CANONICAL_NODES: u64 = 2 * SMALL_MAP as u64;

/// The memory that tracing reuses.
#[derive(Default)]
pub(crate) struct Tracer {
    builder: PathBuilder,
    canonical: CanonicalSearch,
}

impl Tracer {
    /// The path to `end`: the one that IDA* holds, or else the one that `pool` records.
    pub fn path_to(
        &mut self,
        end: Cell,
        objective: GridObjective,
        pool: &NodePool,
        held: Option<&[Reached]>,
    ) -> PathResult {
        let GridObjective { plan, view, .. } = objective;
        let (builder, costmap) = (&mut self.builder, view.costmap);
        let start = plan.trip.origins[0].0;
        let is_wanted = plan.traits.is_canonical && objective.is_goal(end);
        let canonical = is_wanted
            .then(|| pool.cost(end))
            .flatten()
            .and_then(|cheapest| {
                let known = Searched {
                    objective,
                    pool,
                    cheapest,
                };
                objective.with_graph((&mut self.canonical, known))
            });
        match canonical.or(held) {
            Some(visits) => builder.follow(costmap, start, visits.iter().copied()),
            None => builder.trace_back(costmap, end, pool),
        }
        // A forward pruned search already takes each open stretch in canonical order, and one that
        // promises nothing is shown as it is.
        let is_backward = plan.trip.direction == SearchDirection::Backward;
        if is_backward {
            builder.reverse(&costmap.lattice);
        }
        match plan.method {
            Method::Jumps if !costmap.steps.jumps_keep_ties() => builder.straighten(view),
            Method::Jumps | Method::PrunedSteps if is_backward => builder.reorder(costmap),
            Method::Jumps | Method::PrunedSteps => {}
            _ if canonical.is_some() || plan.guarantee == Guarantee::Nothing => {}
            _ => builder.straighten(view),
        }
        self.finish(plan, view)
    }

    /// The canonical way across open ground, if it is clear and costs no more than the estimate.
    pub fn straight_path(&mut self, plan: &Plan, costmap: &Costmap) -> Option<PathResult> {
        let (view, (start, estimate)) = (QueryView::plain(costmap), plan.trip.origins[0]);
        let runs = two_runs(
            costmap.steps,
            costmap.lattice.delta(start, plan.trip.targets[0]),
        );
        cost_of(view, start, runs, costmap.cheapest()).filter(|&cost| cost <= estimate)?;
        self.builder.follow(costmap, start, []);
        runs.iter()
            .flat_map(|run| (0..run.steps).map(|_| run.dir))
            .for_each(|dir| self.builder.step(dir));
        Some(self.finish(plan, view))
    }

    /// The path to `end` of a search over the hierarchy.
    pub fn path_over(
        &mut self,
        graph: &GateGraph,
        pool: &NodePool,
        end: Cell,
        plan: &Plan,
        costmap: &Costmap,
    ) -> PathResult {
        graph
            .trace(pool, end, &mut self.builder)
            .ok_or(PathError::Unreachable)?;
        self.builder.straighten(QueryView::plain(costmap));
        self.finish(plan, QueryView::plain(costmap))
    }

    /// The path to `end` of a search for the fewest turns.
    pub fn path_in_turns(
        &mut self,
        graph: &TurnSteps,
        pool: &NodePool,
        end: Cell,
        plan: &Plan,
    ) -> PathResult {
        graph
            .trace(pool, end, &mut self.builder)
            .ok_or(PathError::Unreachable)?;
        let mut path = self.finish(plan, graph.view)?;
        Arc::make_mut(&mut path.data).turn_ends = graph.turn_ends(&path);
        Ok(path)
    }

    fn finish(&mut self, plan: &Plan, view: QueryView) -> PathResult {
        let info = PathInfo {
            goal: &plan.goal,
            smoothing: plan.smoothing,
            guarantee: plan.guarantee,
            version: plan.version,
        };
        Some(self.builder.finish(view, info))
            .filter(|path| path.cost().0 <= plan.max_cost)
            .ok_or(PathError::CostLimit)
    }
}

/// A forward search that has found the `cheapest` cost.
struct Searched<'a> {
    objective: GridObjective<'a>,
    pool: &'a NodePool,
    cheapest: u64,
}

impl<'a> GraphUser for (&'a mut CanonicalSearch, Searched<'_>) {
    type Output = Option<&'a [Reached]>;

    fn apply(self, graph: &impl Graph<Node = Cell, Via = PackedParent>) -> Self::Output {
        let (search, known) = self;
        let GridObjective { plan, view, .. } = known.objective;
        let shape = (&view.costmap.lattice, view.costmap.steps);
        search.run(
            graph,
            shape,
            plan.trip.origins[0].0,
            CANONICAL_NODES,
            &known,
        )
    }
}

impl Known for Searched<'_> {
    #[inline(always)]
    fn may_be_cheapest(&self, cell: Cell, cost: u64) -> bool {
        self.pool.improves(cell, cost.saturating_sub(1))
    }

    #[inline(always)]
    fn may_finish(&self, visit: Reached) -> bool {
        visit.cost + self.objective.estimate(visit.node) <= self.cheapest
    }

    #[inline(always)]
    fn is_goal(&self, cell: Cell) -> bool {
        self.objective.is_goal(cell)
    }
}

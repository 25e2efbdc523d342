//! Running a plan: fitting a graph, a guide and a frontier to the search loop.

use core::task::Poll;

use bevy::math::IVec2;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    CellSet, Goal, Guide, Label, Method, PathError, PathResult, Plan, Reached, Records, Trail, Via,
    graphs::{Ruled, Stepwise},
    jumps::Jumps,
    plan::least_estimate,
    targets::nearness,
    ties::{CanonicalSearch, Known},
};
use crate::{
    grid::{Cell, Dir, Grid, Heading, Landmarks, Lattice, Plane, STEP},
    search::{
        Algorithm, AnyFrontier, Audited, BestFirst, Buckets, Counters, Deepening, Graph, Guarantee,
        NodeState, Objective, Order, Outcome, Store,
    },
};

/// The search for a canonical path cannot pause, so it gives up after this many nodes. That is
/// enough for any trip on a small map.
const CANONICAL_NODES: u64 = 2 * 64 * 64;

/// The memory that searches reuse.
pub(super) struct Engine {
    pub lattice: Lattice,
    pub counts_violations: bool,
    pub records: Records,
    pub buckets: Buckets<Cell>,
    trail: Trail,
    canonical: CanonicalSearch,
    frontier: AnyFrontier<Cell>,
    search: BestFirst<Cell>,
    deepening: Option<Deepening<Cell, Via>>,
    goals: CellSet,
    violations: Option<u64>,
}

impl Default for Engine {
    fn default() -> Self {
        Self {
            lattice: Lattice::default(),
            counts_violations: false,
            records: Records::default(),
            buckets: Buckets::default(),
            trail: Trail::default(),
            canonical: CanonicalSearch::default(),
            frontier: AnyFrontier::default(),
            search: BestFirst::new(Order::CHEAPEST),
            deepening: None,
            goals: CellSet::default(),
            violations: None,
        }
    }
}

impl Engine {
    pub fn begin(&mut self, grid: &Grid, plan: &Plan) {
        let plane = &*grid.plane;
        self.lattice = plane.lattice;
        self.violations = self.counts_violations.then_some(0);
        // A wall that a flood is to get near is never reached, even by a unit standing in it.
        let is_open = plan.ground(plane).is_open(plan.targets[0]);
        let goals = if is_open { &plan.targets[..] } else { &[] };
        self.goals.assign(goals, plane.lattice.len());
        let (first, estimate) = plan.origins[0];
        let start = Reached::start(first, 0);
        if plan.method == Method::Deepening {
            self.deepening = Some(Deepening::new(plan.order, start, estimate));
            return;
        }
        match plan.is_local {
            true => self.records.reset_around(plane.lattice.len(), start.node),
            false => self.records.reset(plane.lattice.len()),
        }
        self.search = BestFirst::new(plan.order);
        self.search.limit(plan.search_limit());
        if plan.method == Method::General {
            self.frontier.reset(plan.algorithm);
            self.search
                .seed(start, estimate, &mut self.frontier, &mut self.records);
        } else {
            // With no estimate, keys a whole step apart cannot improve one another.
            let step = STEP * u64::from(plan.ground(plane).cheapest());
            let width = if plan.is_blind { step } else { step / 12 };
            let least = plan.order.key(0, least_estimate(&plan.origins));
            self.buckets.reset(width, least);
            for &(cell, estimate) in &plan.origins {
                let start = Reached::start(cell, 0);
                (self.search).seed(start, estimate, &mut self.buckets, &mut self.records);
            }
        }
    }

    /// Reads what a short trip will need. On a large map each row of each array is a cache miss,
    /// which the search would wait for one after another; here they all overlap.
    pub fn warm(grid: &Grid, from: TilePos, to: TilePos) -> Option<()> {
        let (plane, lattice) = (&*grid.plane, &grid.plane.lattice);
        let ends = [lattice.cell(from)?, lattice.cell(to)?];
        let (from, to) = (lattice.coords(ends[0]), lattice.coords(ends[1]));
        if lattice.tile_count() <= 256 * 256 || (to - from).abs().max_element() >= 32 {
            return None;
        }
        let mut sum = 0;
        for cell in ends {
            sum ^= grid.regions.touch(cell) ^ grid.landmarks.touch(cell);
        }
        let (low, high) = if from.y < to.y {
            (from, to)
        } else {
            (to, from)
        };
        let rows = high.y - low.y;
        for row in -3..=rows + 3 {
            let along = low.x + (high.x - low.x) * row.clamp(0, rows) / rows.max(1);
            let cell = lattice.cell_at(IVec2::new(along, low.y + row));
            sum ^= plane
                .tiles
                .get(cell.index())
                .map_or(0, |tile| tile.cost.into());
        }
        core::hint::black_box(sum);
        Some(())
    }

    fn deepening(&self, plan: &Plan) -> Option<&Deepening<Cell, Via>> {
        (self.deepening.as_ref()).filter(|_| plan.method == Method::Deepening)
    }

    pub fn counters(&self, plan: &Plan) -> Counters {
        Counters {
            violations: self.violations,
            ..(self.deepening(plan)).map_or(self.search.counters, |it| it.counters)
        }
    }

    /// Every cell that the search has reached.
    pub fn visits(&self, plan: &Plan) -> impl Iterator<Item = (Reached, NodeState)> {
        let deepening = self.deepening(plan);
        let cells = deepening.map_or(self.lattice.len() as u32, |_| 0);
        (deepening.into_iter().flat_map(Deepening::path))
            .map(|&visit| (visit, NodeState::Closed))
            .chain((0..cells).filter_map(|cell| self.visit(plan, Cell(cell))))
    }

    pub fn visit(&self, plan: &Plan, cell: Cell) -> Option<(Reached, NodeState)> {
        Some(match self.deepening(plan) {
            Some(it) => (
                *it.path().iter().find(|at| at.node == cell)?,
                NodeState::Closed,
            ),
            None => (self.records.get(cell)?, self.records.state(cell)),
        })
    }

    pub fn run(
        &mut self,
        plan: &Plan,
        plane: &Plane,
        landmarks: &Landmarks,
        nodes: u64,
    ) -> Poll<PathResult> {
        let nodes = nodes.min(plan.max_nodes - self.counters(plan).expanded);
        let mut progress = self.advance(plan, plane, landmarks, nodes);
        if progress.is_pending() {
            if self.counters(plan).expanded < plan.max_nodes {
                return Poll::Pending;
            }
            progress = match plan.method {
                Method::Deepening => Poll::Pending,
                Method::General => self.search.give_up(&mut self.frontier, &self.records),
                _ => self.search.give_up(&mut self.buckets, &self.records),
            };
        }
        let end = match progress {
            Poll::Pending => Err(PathError::NodeLimit),
            Poll::Ready(Outcome::Found(end)) => Ok(end),
            Poll::Ready(Outcome::Exhausted) => self.settle_for(plan, plane),
        };
        Poll::Ready(end.and_then(|end| self.path_to(end, plan, plane, landmarks)))
    }

    fn advance(
        &mut self,
        plan: &Plan,
        plane: &Plane,
        landmarks: &Landmarks,
        nodes: u64,
    ) -> Poll<Outcome<Cell>> {
        let goals = core::mem::take(&mut self.goals);
        let quest = Quest {
            plane,
            landmarks,
            guide: (!plan.is_blind).then_some(&plan.guide),
            goals: &goals,
            prefetches: !plan.is_all_jumps && plan.guide.has_landmarks(),
        };
        let ground = plan.ground(plane);
        let progress = match plan.heading {
            _ if ground.patch.is_some() => {
                let is_pruned = plan.method == Method::PrunedSteps;
                self.audit(plan, &Ruled { ground, is_pruned }, &quest, nodes)
            }
            Heading::Forward => self.cross::<false>(plan, &quest, nodes),
            Heading::Backward => self.cross::<true>(plan, &quest, nodes),
        };
        self.goals = goals;
        progress
    }

    fn cross<const BACKWARD: bool>(
        &mut self,
        plan: &Plan,
        quest: &Quest,
        nodes: u64,
    ) -> Poll<Outcome<Cell>> {
        let (plane, is_pruned) = (quest.plane, plan.method == Method::PrunedSteps);
        let steps = Stepwise::<BACKWARD> { plane, is_pruned };
        match (plan.method, &plane.jump_bits) {
            (Method::Jumps, Some(bits)) => self.audit(
                plan,
                &Jumps::new(steps, bits, plan.guide.bounds()),
                quest,
                nodes,
            ),
            _ => self.audit(plan, &steps, quest, nodes),
        }
    }

    fn audit(
        &mut self,
        plan: &Plan,
        graph: &impl Graph<Node = Cell, Via = Via>,
        quest: &Quest,
        nodes: u64,
    ) -> Poll<Outcome<Cell>> {
        let Some(so_far) = self.violations else {
            return self.search(plan, graph, quest, nodes);
        };
        let audited = Audited::new(graph, quest);
        let progress = self.search(plan, &audited, quest, nodes);
        self.violations = Some(so_far + audited.violations());
        progress
    }

    fn search(
        &mut self,
        plan: &Plan,
        graph: &impl Graph<Node = Cell, Via = Via>,
        quest: &Quest,
        nodes: u64,
    ) -> Poll<Outcome<Cell>> {
        let records = &mut self.records;
        match (plan.method, &mut self.deepening) {
            (Method::Deepening, Some(deepening)) => deepening.run(graph, quest, nodes),
            (Method::General, _) => {
                self.search
                    .run(graph, quest, &mut self.frontier, records, nodes)
            }
            _ => self
                .search
                .run(graph, quest, &mut self.buckets, records, nodes),
        }
    }

    /// Where to end, or why to fail, when the search has run out of nodes to try.
    fn settle_for(&self, plan: &Plan, plane: &Plane) -> Result<Cell, PathError> {
        match (plan.algorithm, &plan.goal) {
            (
                Algorithm::DepthFirst {
                    depth_limit: Some(_),
                },
                _,
            ) => Err(PathError::DepthLimit),
            _ if plan.search_limit() < u64::MAX => Err(PathError::CostLimit),
            // The query's own rules cut off the tile that the regions chose.
            (_, &Goal::Near(goal)) if plan.method != Method::Deepening => {
                let ground = plan.ground(plane);
                let distance = nearness(ground, goal);
                let open = self
                    .visits(plan)
                    .filter(|(visit, _)| ground.is_open(visit.node));
                open.min_by_key(|(visit, _)| {
                    (distance(plane.lattice.coords(visit.node)), visit.cost)
                })
                .map(|(visit, _)| visit.node)
                .ok_or(PathError::Unreachable)
            }
            _ => Err(PathError::Unreachable),
        }
    }

    /// Makes the trail the canonical path that costs what the one to `end` does, if that is quick.
    fn trace_canonical(
        &mut self,
        end: Cell,
        plan: &Plan,
        plane: &Plane,
        landmarks: &Landmarks,
    ) -> Option<()> {
        let Self { records, goals, .. } = self;
        let cheapest = records.cost(end).filter(|_| goals.contains(end))?;
        let guide = &plan.guide;
        let known = Searched {
            plane,
            landmarks,
            guide,
            records,
            goals,
            cheapest,
        };
        let (ground, is_pruned) = (plan.ground(plane), plan.method == Method::PrunedSteps);
        let (start, nodes) = (plan.origins[0].0, CANONICAL_NODES);
        let (search, shape) = (&mut self.canonical, (&plane.lattice, plane.steps));
        let path = match (plan.method, &plane.jump_bits) {
            (Method::Jumps, Some(bits)) => {
                let jumps = Jumps::new(
                    Stepwise::<false> { plane, is_pruned },
                    bits,
                    plan.guide.bounds(),
                );
                search.run(&jumps, shape, start, nodes, &known)
            }
            _ => search.run(&Ruled { ground, is_pruned }, shape, start, nodes, &known),
        }?;
        self.trail.follow(plane, start, path.iter().copied());
        Some(())
    }

    /// Makes the trail the way that the search took to `end`.
    fn trace(&mut self, end: Cell, plan: &Plan, plane: &Plane) {
        match &self.deepening {
            Some(deepening) if plan.method == Method::Deepening => {
                self.trail
                    .follow(plane, plan.origins[0].0, deepening.path().iter().copied());
            }
            _ => self.trail.trace_back(plane, end, &self.records),
        }
        if plan.heading == Heading::Backward {
            self.trail.reverse(&plane.lattice);
        }
        // Forward pruned searches already take each open stretch in canonical order, and those that
        // promise nothing are shown as they are.
        let is_pruned = matches!(plan.method, Method::Jumps | Method::PrunedSteps);
        if is_pruned && plan.heading == Heading::Backward {
            self.trail.reorder(plane);
        } else if !is_pruned && plan.guarantee != Guarantee::Nothing {
            self.trail.straighten(plan.ground(plane));
        }
    }

    fn path_to(
        &mut self,
        end: Cell,
        plan: &Plan,
        plane: &Plane,
        landmarks: &Landmarks,
    ) -> PathResult {
        let ground = plan.ground(plane);
        if !plan.is_canonical || self.trace_canonical(end, plan, plane, landmarks).is_none() {
            self.trace(end, plan, plane);
        }
        let label = Label {
            goal: &plan.goal,
            smoothing: plan.smoothing,
            guarantee: plan.guarantee,
            version: plan.version,
        };
        let path = self.trail.finish(ground, label);
        if path.cost().0 <= plan.max_cost {
            Ok(path)
        } else {
            Err(PathError::CostLimit)
        }
    }
}

/// A forward search that has found the `cheapest` cost.
struct Searched<'a> {
    plane: &'a Plane,
    landmarks: &'a Landmarks,
    guide: &'a Guide,
    records: &'a Records,
    goals: &'a CellSet,
    cheapest: u64,
}

impl Known for Searched<'_> {
    #[inline(always)]
    fn may_be_cheapest(&self, cell: Cell, cost: u64) -> bool {
        self.records.improves(cell, cost.saturating_sub(1))
    }

    #[inline(always)]
    fn may_finish(&self, visit: Reached) -> bool {
        visit.cost + self.guide.estimate(self.plane, self.landmarks, visit.node) <= self.cheapest
    }

    #[inline(always)]
    fn is_goal(&self, cell: Cell) -> bool {
        self.goals.contains(cell)
    }
}

struct Quest<'a> {
    plane: &'a Plane,
    landmarks: &'a Landmarks,
    guide: Option<&'a Guide>,
    goals: &'a CellSet,
    /// Whether the search takes many single steps, and reads the landmark tables.
    prefetches: bool,
}

impl Objective<Cell> for Quest<'_> {
    #[inline(always)]
    fn estimate(&self, cell: Cell) -> u64 {
        // Expanding this cell will read its neighbours' values, and waiting for those is most of
        // a search's time. Other cells' corners cover the four sides.
        if self.prefetches {
            for corner in [1, 3, 5, 7].map(Dir::new) {
                self.landmarks
                    .prefetch(self.plane.lattice.step(cell, corner));
            }
        }
        match self.guide {
            Some(guide) => guide.estimate(self.plane, self.landmarks, cell),
            None => 0,
        }
    }

    #[inline(always)]
    fn prepare(&self, cell: Cell) {
        self.landmarks.prefetch(cell);
    }

    #[inline(always)]
    fn is_goal(&self, cell: Cell) -> bool {
        self.goals.contains(cell)
    }
}

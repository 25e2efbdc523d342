//! Choosing how to answer a query.

use super::{
    Ends, Goal, Ground, Guide, Heuristic, Patch, PathError, PathQuery, Pruning, SearchSettings,
    Smoothing, targets::MANY_GOALS,
};
use crate::{
    grid::{Grid, GridVersion, Heading, Plane, STEP, Slack},
    search::{Algorithm, Guarantee, Order, Revisit},
};

/// Trips estimated at fewer steps than this are quicker tile by tile.
const SHORT_TRIP: u64 = 24;
/// Which successors and frontier a search uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Exact, with the bucket queue, over jump points.
    Jumps,
    /// Exact, with the bucket queue, over steps that take diagonals first.
    PrunedSteps,
    /// Exact, with the bucket queue, over every step.
    Steps,
    /// Any other best-first search.
    General,
    Deepening,
}

/// Everything decided before a search begins.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// The search's, which are the other way round from the path's if it runs backward.
    pub ends: Ends,
    pub heading: Heading,
    pub goal: Goal,
    pub smoothing: Smoothing,
    pub patch: Option<Box<Patch>>,
    pub guide: Guide,
    /// The guide's, at the start.
    pub estimate: u64,
    pub method: Method,
    pub algorithm: Algorithm,
    /// Whether the estimate is zero wherever the search will go.
    pub is_blind: bool,
    /// Whether it jumps over ground so even that it will take few single steps.
    pub is_all_jumps: bool,
    /// Whether the goal looks so near that the search will not go far.
    pub is_local: bool,
    pub order: Order,
    pub guarantee: Guarantee,
    pub version: GridVersion,
    pub max_cost: u64,
    pub max_nodes: u64,
}

impl Plan {
    pub fn new(grid: &Grid, query: &PathQuery) -> Result<Self, PathError> {
        let plane = &*grid.plane;
        let patch = Patch::new(plane, &query.rules);
        let ground = Ground::new(plane, &patch);
        let mut ends = Ends::new(grid, ground, query)?;
        let default = SearchSettings::default();
        let settings = query.settings.as_ref().unwrap_or(&default);
        let (algorithm, guarantee) = (settings.algorithm, settings.guarantee_for(plane.steps));
        let is_exact = guarantee == Guarantee::Cheapest;
        let heuristic = if algorithm.is_informed() {
            &settings.heuristic
        } else {
            &Heuristic::Zero
        };

        let may_turn = (algorithm, heuristic) == (Algorithm::AStar, &Heuristic::Auto)
            && is_exact
            && patch.is_none()
            && plane.is_open(ends.start);
        let is_far = |goal| {
            let delta = plane.lattice.coords(goal) - plane.lattice.coords(ends.start);
            u64::from(plane.steps.count(delta.x, delta.y)) >= SHORT_TRIP
        };
        let heading = match ends.targets[..] {
            [goal] if may_turn && is_far(goal) => grid.landmarks.better_heading(ends.start, goal),
            _ => Heading::Forward,
        };
        if heading == Heading::Backward {
            core::mem::swap(&mut ends.start, &mut ends.targets[0]);
        }

        let mut guide = Guide::new(ground, heuristic, &ends.targets, heading);
        let estimate = |guide: &Guide| guide.estimate(plane, &grid.landmarks, ends.start);
        let across = estimate(&guide);
        // With many goals all around, no heuristic bounds anything.
        let is_surrounded = ends.targets.len() > MANY_GOALS && across == 0;
        let is_blind = !algorithm.is_informed() || (*heuristic == Heuristic::Auto && is_surrounded);
        if !is_blind && settings.reads_landmarks() {
            let slack = if is_exact {
                Slack::Allowed
            } else {
                Slack::Refused
            };
            guide.aim(ground, &grid.landmarks, &ends.targets, slack);
        }

        let bound = if guide.has_landmarks() {
            estimate(&guide)
        } else {
            across
        };
        let is_short = !is_blind && bound < SHORT_TRIP * STEP * u64::from(plane.cheapest());
        // The tables show no detour, and each cell's row of them could be a cache miss.
        if is_short && *heuristic == Heuristic::Auto && bound == across {
            guide.drop_landmarks();
        }

        let mut order = settings.strategy().order();
        if matches!(guarantee, Guarantee::Within(_)) && !matches!(heuristic, Heuristic::Custom(_)) {
            // With a consistent heuristic the bound holds without reopening.
            order.revisit = Revisit::WhileOpen;
        }
        let jumps_pay = || {
            let goals = guide.bounds();
            rough_share(plane) < 0.75
                && !is_short
                && (goals.max - goals.min).truncate().max_element() <= 32
        };
        let method = match settings.pruning {
            _ if matches!(algorithm, Algorithm::IdaStar { .. }) => Method::Deepening,
            _ if !is_exact => Method::General,
            _ if !ground.can_prune() => Method::Steps,
            Pruning::Off => Method::Steps,
            _ if patch.is_some() => Method::PrunedSteps,
            Pruning::JumpPoints => Method::Jumps,
            Pruning::Auto if jumps_pay() => Method::Jumps,
            Pruning::Auto | Pruning::Neighbours => Method::PrunedSteps,
        };
        Ok(Self {
            goal: query.goal.clone(),
            smoothing: query.smoothing,
            version: grid.version(),
            max_cost: query.max_cost.map_or(u64::MAX, |cost| cost.0),
            max_nodes: algorithm
                .node_limit()
                .min(query.max_nodes.unwrap_or(u64::MAX)),
            ends,
            heading,
            patch,
            guide,
            estimate: bound,
            method,
            algorithm,
            is_blind,
            is_all_jumps: method == Method::Jumps && rough_share(plane) < 0.02,
            is_local: algorithm.is_informed()
                && across < 2 * SHORT_TRIP * STEP * u64::from(plane.cheapest()),
            order,
            guarantee,
        })
    }

    pub fn ground<'a>(&'a self, plane: &'a Plane) -> Ground<'a> {
        Ground::new(plane, &self.patch)
    }

    /// The key past which the search need not look. Under a query's own rules, only a flood can
    /// tell which tile is nearest.
    pub fn search_limit(&self) -> u64 {
        match (&self.goal, &self.patch) {
            (Goal::Near(_), Some(_)) => u64::MAX,
            // A weighted search's keys run that much above the costs that they stand for.
            _ => match self.guarantee {
                Guarantee::Within(factor) => {
                    (self.max_cost as f64 * (f64::from(factor) + 0.001)) as u64
                }
                _ => self.max_cost,
            },
        }
    }

    /// About how many plain expansions one of this plan's takes the time of.
    pub fn node_work(&self) -> u64 {
        match self.method {
            Method::Jumps if self.is_all_jumps => 4,
            Method::Jumps => 3,
            _ if self.patch.is_some() => 2,
            Method::General | Method::Deepening => 2,
            Method::PrunedSteps | Method::Steps => 1,
        }
    }
}

/// The share of open tiles that are on a change of cost, where no jump can start.
fn rough_share(plane: &Plane) -> f32 {
    plane.rough_count() as f32 / plane.open_count() as f32
}

//! Choosing how to answer a query.

use smallvec::{SmallVec, smallvec};

use super::{
    Ends, Goal, Ground, Guide, Heuristic, Patch, PathError, PathQuery, Pruning, SearchSettings,
    Smoothing,
    heading::quicker_heading,
    targets::{Cells, MANY_GOALS},
};
use crate::{
    grid::{Cell, Grid, GridVersion, Heading, Plane, STEP, Slack},
    search::{Algorithm, Guarantee, Order, Revisit},
};

/// Trips estimated at fewer steps than this are quicker tile by tile.
const SHORT_TRIP: u64 = 24;
/// On a map of up to this many tiles, every trip is quick enough to be given its canonical path.
const SMALL_MAP: usize = 64 * 64;
/// From this share of rough tiles up, there is too little to jump over.
const MOSTLY_ROUGH: f32 = 0.75;
/// Below this share, a search that jumps takes hardly any single steps.
const HARDLY_ROUGH: f32 = 0.02;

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

impl Method {
    fn new(settings: &SearchSettings, is_exact: bool, ground: Ground, jumps_pay: bool) -> Self {
        match settings.pruning {
            _ if matches!(settings.algorithm, Algorithm::IdaStar { .. }) => Self::Deepening,
            _ if !is_exact => Self::General,
            Pruning::Off => Self::Steps,
            Pruning::JumpPoints if ground.can_jump() => Self::Jumps,
            Pruning::Auto if ground.can_jump() && jumps_pay => Self::Jumps,
            _ if ground.can_prune() => Self::PrunedSteps,
            _ => Self::Steps,
        }
    }
}

/// Cells, each with its estimate.
type Origins = SmallVec<[(Cell, u64); 1]>;

pub(super) fn least_estimate(origins: &Origins) -> u64 {
    origins.iter().map(|origin| origin.1).min().unwrap_or(0)
}

/// Everything decided before a search begins.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// Where the search starts: at the path's goals if it runs backward.
    pub origins: Origins,
    pub targets: Cells,
    pub heading: Heading,
    pub goal: Goal,
    pub smoothing: Smoothing,
    pub patch: Option<Box<Patch>>,
    pub guide: Guide,
    pub method: Method,
    pub algorithm: Algorithm,
    /// Whether the estimate is zero wherever the search will go.
    pub is_blind: bool,
    /// Whether it jumps over ground so even that it will take few single steps.
    pub is_all_jumps: bool,
    /// Whether the goal looks so near that the search will not go far.
    pub is_local: bool,
    /// Whether its answer is to be the [canonical](super::ties) path.
    pub is_canonical: bool,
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
        let ends = Ends::new(grid, ground, query)?;
        let default = SearchSettings::default();
        let settings = query.settings.as_ref().unwrap_or(&default);
        let (algorithm, guarantee) = (settings.algorithm, settings.guarantee_for(plane.steps));
        let is_exact = guarantee == Guarantee::Cheapest;
        let heuristic = if algorithm.is_informed() {
            &settings.heuristic
        } else {
            &Heuristic::Zero
        };

        let may_turn = (algorithm, heuristic) == (Algorithm::AStar, &Heuristic::Auto);
        let is_small = plane.lattice.tile_count() <= SMALL_MAP;
        let heading = match may_turn && is_exact && patch.is_none() && !is_small {
            true => quicker_heading(grid, &ends),
            false => Heading::Forward,
        };
        let (origins, targets) = match heading {
            Heading::Forward => (smallvec![ends.start], ends.targets),
            Heading::Backward => (ends.targets, smallvec![ends.start]),
        };

        let mut guide = Guide::new(ground, heuristic, &targets, heading);
        let mut origins: Origins = origins.iter().map(|&cell| (cell, 0)).collect();
        let mut estimate = |guide: &Guide| {
            for (cell, estimate) in &mut origins {
                *estimate = guide.estimate(plane, &grid.landmarks, *cell);
            }
            least_estimate(&origins)
        };
        let across = estimate(&guide);
        // With many goals all around, no heuristic bounds anything.
        let is_surrounded = targets.len() > MANY_GOALS && across == 0;
        let is_blind = !algorithm.is_informed() || (*heuristic == Heuristic::Auto && is_surrounded);
        if !is_blind && settings.reads_landmarks() {
            let slack = if is_exact {
                Slack::Allowed
            } else {
                Slack::Refused
            };
            guide.aim(ground, &grid.landmarks, &targets, slack);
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
        let goals = guide.bounds();
        let is_one_place = (goals.max - goals.min).truncate().max_element() <= 32;
        let jumps_pay = is_one_place && !is_short && rough_share(plane) < MOSTLY_ROUGH;
        let method = Method::new(settings, is_exact, ground, jumps_pay);
        Ok(Self {
            goal: query.goal.clone(),
            smoothing: query.smoothing,
            version: grid.version(),
            max_cost: query.max_cost.map_or(u64::MAX, |cost| cost.0),
            max_nodes: algorithm
                .node_limit()
                .min(query.max_nodes.unwrap_or(u64::MAX)),
            is_local: algorithm.is_informed()
                && origins.len() == 1
                && across < 2 * SHORT_TRIP * STEP * u64::from(plane.cheapest()),
            is_canonical: is_exact
                && method != Method::Deepening
                && !matches!(heuristic, Heuristic::Custom(_))
                && heading == Heading::Forward
                && (is_small || is_short || patch.is_some()),
            origins,
            targets,
            heading,
            patch,
            guide,
            method,
            algorithm,
            is_blind,
            is_all_jumps: method == Method::Jumps && rough_share(plane) < HARDLY_ROUGH,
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
                // Its keys say nothing of cost, so only the finished path can be held to the limit.
                Guarantee::Nothing if self.algorithm.is_informed() => u64::MAX,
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

//! Choosing how to answer a query: from which end, with which heuristic and by which method.

mod endpoints;
mod exact;
mod nearness;
mod ring;
mod trip;
mod view;

pub(crate) use self::{endpoints::*, exact::*, nearness::*, ring::*, trip::*, view::*};
use crate::{
    grid::{Cell, Costmap, Grid, GridVersion, SearchDirection},
    route::{Goal, Heuristic, PathError, PathQuery, SearchSettings, Smoothing},
    search::{Algorithm, Guarantee, Revisit, SearchOrder},
};

/// Which successors and frontier a search uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// Exact, with the bucket queue, over jump points.
    Jumps,
    /// Exact, with the bucket queue, over steps that take diagonals first.
    PrunedSteps,
    /// Exact, with the bucket queue, over every step.
    Steps,
    /// Any other best-first search, as the textbook has it.
    Textbook,
    IdaStar,
    /// From gate to gate of the hierarchy.
    Gates,
    /// By a clock of turns, in place of cost.
    Turns,
}

/// How a hierarchical search takes a trip whose ends are near each other. Gates would lead it far
/// out of its way, but an exact search is slow if a long wall lies between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ShortTrips {
    #[default]
    Exactly,
    AsLong,
}

/// Everything decided before a search begins.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub trip: Trip,
    pub method: Method,
    pub traits: ExactTraits,
    pub algorithm: Algorithm,
    pub order: SearchOrder,
    pub overrides: Option<Box<Overrides>>,
    pub goal: Goal,
    pub smoothing: Smoothing,
    pub guarantee: Guarantee,
    pub version: GridVersion,
    pub max_cost: u64,
    pub max_nodes: u64,
    /// Whether its heuristic is one that reads landmark tables.
    pub reads_tables: bool,
}

impl Plan {
    /// Adds to `work` what finding the query's ends took.
    pub fn new(
        grid: &Grid,
        query: &PathQuery,
        short_trips: ShortTrips,
        work: &mut u64,
    ) -> Result<Self, PathError> {
        let overrides = Overrides::new(&grid.costmap, &query.rules);
        let view = QueryView::new(&grid.costmap, &overrides);
        let ends = Endpoints::new(grid, view, query, work)?;
        let default = SearchSettings::default();
        let is_short = |&to: &Cell| grid.costmap.distance(ends.start, to) < SHORT_TRIP;
        let suits_gates = || {
            overrides.is_none()
                && (short_trips == ShortTrips::AsLong || !ends.targets.iter().any(is_short))
        };
        let settings = (query.settings.as_ref())
            .filter(|it| it.algorithm != Algorithm::Hierarchical || suits_gates())
            .filter(|_| view.points().is_none())
            .unwrap_or(&default);
        let (algorithm, in_turns) = (settings.algorithm, view.points().is_some());
        let guarantee = if in_turns {
            Guarantee::Nothing
        } else {
            settings.guarantee_for(view.costmap.steps)
        };
        let textbook = |method, ends| {
            let trip = Trip::new(grid, view, settings, ends, SearchDirection::Forward);
            (trip, method, ExactTraits::default())
        };
        let (trip, method, traits) = match (algorithm, guarantee) {
            _ if in_turns => textbook(Method::Turns, ends),
            (Algorithm::IdaStar { .. }, _) => textbook(Method::IdaStar, ends),
            (Algorithm::Hierarchical, _) => textbook(Method::Gates, ends),
            (_, Guarantee::Cheapest) => plan_exact(grid, view, settings, ends),
            _ => textbook(Method::Textbook, ends),
        };
        let mut order = settings.strategy().order();
        if matches!(guarantee, Guarantee::Within(_)) && !settings.heuristic.is_own() {
            // With a consistent heuristic the bound holds without reopening.
            order.revisit = Revisit::WhileOpen;
        }
        Ok(Self {
            trip,
            method,
            traits,
            algorithm,
            order,
            overrides,
            goal: query.goal.clone(),
            smoothing: if in_turns {
                Smoothing::Off
            } else {
                query.smoothing
            },
            guarantee,
            version: grid.version(),
            reads_tables: matches!(settings.heuristic, Heuristic::Auto | Heuristic::Landmarks),
            max_cost: query.max_cost.map_or(u64::MAX, |cost| cost.0),
            max_nodes: (algorithm.node_limit()).min(query.max_nodes.unwrap_or(u64::MAX)),
        })
    }

    pub fn view<'a>(&'a self, costmap: &'a Costmap) -> QueryView<'a> {
        QueryView::new(costmap, &self.overrides)
    }

    /// The key past which the search need not look.
    pub fn search_limit(&self) -> u64 {
        /// Covers the rounding of a weight.
        const MARGIN: f64 = 0.001;
        match (&self.goal, self.guarantee) {
            // Under a query's own rules, only a flood can tell which tile is nearest.
            (Goal::Near(_), _) if self.overrides.is_some() => u64::MAX,
            // A weighted search's keys run that much above the costs that they stand for.
            (_, Guarantee::Within(factor)) => {
                (self.max_cost as f64 * (f64::from(factor) + MARGIN)) as u64
            }
            // Its keys say nothing of cost, so only the finished path can be held to the limit.
            (_, Guarantee::Nothing) if self.algorithm.is_informed() => u64::MAX,
            _ => self.max_cost,
        }
    }

    /// The most that [`Self::node_work`] can be.
    pub const MOST_NODE_WORK: u64 = 4;

    /// About how many plain expansions one of this plan's takes the time of, by the `paths` benchmark.
    pub fn node_work(&self) -> u64 {
        match self.method {
            Method::Jumps if self.traits.is_all_jumps => Self::MOST_NODE_WORK,
            Method::Jumps | Method::Turns => 3,
            _ if self.overrides.is_some() => 2,
            Method::Textbook | Method::IdaStar | Method::Gates => 2,
            Method::PrunedSteps | Method::Steps => 1,
        }
    }
}

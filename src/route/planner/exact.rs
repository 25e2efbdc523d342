//! Planning a search for the cheapest path, which may take any liberty that keeps the cost.

use crate::{
    grid::{Grid, SearchDirection},
    route::{Endpoints, Heuristic, Method, Pruning, QueryView, SHORT_TRIP, SearchSettings, Trip},
    search::Algorithm,
};

/// On a map of up to this many tiles, every trip is given its canonical path. That takes about
/// half as long again as the search.
pub(crate) const SMALL_MAP: usize = 64 * 64;
/// Jumps stop inside the box around the goals, so they pay only if that is at most this wide.
const ONE_PLACE: i32 = 32;
/// From this share of tiles on a cost boundary up, there is too little to jump over; below the
/// second, a search that jumps takes hardly any single steps. The weighted maps set both.
const MOSTLY_BOUNDARY: f32 = 0.75;
const HARDLY_BOUNDARY: f32 = 0.02;

/// What only an exact search can be.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ExactTraits {
    /// Whether it jumps over ground so uniform that it will take few single steps.
    pub is_all_jumps: bool,
    /// Whether its answer is to be the canonical one of the cheapest paths.
    pub is_canonical: bool,
    /// Whether the straight way is worth a look before any search.
    pub may_go_straight: bool,
}

pub(crate) fn plan_exact(
    grid: &Grid,
    view: QueryView,
    settings: &SearchSettings,
    ends: Endpoints,
) -> (Trip, Method, ExactTraits) {
    let costmap = view.costmap;
    let is_small_or_ruled = costmap.lattice.tile_count() <= SMALL_MAP || view.overrides.is_some();
    let direction = match (settings.algorithm, &settings.heuristic) {
        (Algorithm::AStar, Heuristic::Auto) if !is_small_or_ruled => quicker_direction(grid, &ends),
        _ => SearchDirection::Forward,
    };
    let trip = Trip::new(grid, view, settings, ends, direction);
    let (goals, boundary_share) = (
        trip.target_slots,
        costmap.boundary_count() as f32 / costmap.open_count() as f32,
    );
    let jumps_pay = (goals.max - goals.min).truncate().max_element() <= ONE_PLACE
        && !trip.is_short
        && (costmap.steps.jumps_keep_ties() || !is_small_or_ruled)
        && boundary_share < MOSTLY_BOUNDARY;
    let method = match settings.pruning {
        Pruning::Off => Method::Steps,
        Pruning::JumpPoints if view.can_jump() => Method::Jumps,
        Pruning::Auto if view.can_jump() && jumps_pay => Method::Jumps,
        _ if view.can_prune() => Method::PrunedSteps,
        _ => Method::Steps,
    };
    let traits = ExactTraits {
        may_go_straight: trip.is_short
            && !is_small_or_ruled
            && direction == SearchDirection::Forward
            && trip.targets.len() == 1
            && *settings == SearchSettings::default(),
        is_all_jumps: method == Method::Jumps && boundary_share < HARDLY_BOUNDARY,
        is_canonical: (is_small_or_ruled || trip.is_short)
            && (method != Method::Jumps || costmap.steps.jumps_keep_ties())
            && direction == SearchDirection::Forward
            && !settings.heuristic.is_own(),
    };
    (trip, method, traits)
}

/// The way that a search on the grid's own costs should be quicker.
fn quicker_direction(grid: &Grid, Endpoints { start, targets }: &Endpoints) -> SearchDirection {
    let distance = |from, to| grid.costmap.distance(from, to);
    let are_all_beyond = |least| targets.iter().all(|&to| distance(*start, to) >= least);
    // Goals that are near to one another, for their distance, are estimated as well as one is.
    let cluster = distance(*start, targets[0]) / 2;
    let is_scattered = targets.iter().any(|&to| distance(targets[0], to) > cluster);
    // A goal within 3 + √n / 4 steps is reached sooner than n can be put on the frontier.
    let far_for_many = 3 + targets.len().isqrt() as u32 / 4;
    if !grid.costmap.is_open(*start) {
        SearchDirection::Forward
    } else if is_scattered && are_all_beyond(far_for_many) {
        // From all the goals at once, the search has a single cell to aim at.
        SearchDirection::Backward
    } else if !is_scattered && are_all_beyond(SHORT_TRIP) {
        grid.indexes.landmarks.better_direction(*start, targets[0])
    } else {
        SearchDirection::Forward
    }
}

//! A search's two ends, and the heuristic between them.

use smallvec::{SmallVec, smallvec};

use crate::{
    grid::{Cell, Grid, SearchDirection, Slack},
    route::{
        Bounds, Cells, Endpoints, Estimator, Heuristic, MANY_GOALS, QueryView, SearchSettings,
    },
    search::Guarantee,
};

/// Trips estimated at fewer steps than this are quicker tile by tile, forward, and with no landmarks
/// unless those show a detour. The `short` benchmark set it.
pub(crate) const SHORT_TRIP: u32 = 24;

#[derive(Clone, Debug)]
pub(crate) struct Trip {
    /// Where the search starts, each with its estimate: at the path's goals if it runs backward.
    pub origins: SmallVec<[(Cell, u64); 1]>,
    pub targets: Cells,
    /// A box around those in the storage, within which jumps stop.
    pub target_slots: Bounds,
    pub direction: SearchDirection,
    pub estimator: Estimator,
    /// Whether the estimate is zero wherever the search will go.
    pub is_blind: bool,
    pub is_short: bool,
    /// Whether the goal looks so near that the search will not go far.
    pub is_local: bool,
}

impl Trip {
    pub fn new(
        grid: &Grid,
        view: QueryView,
        settings: &SearchSettings,
        ends: Endpoints,
        direction: SearchDirection,
    ) -> Self {
        let (origins, targets) = match direction {
            SearchDirection::Forward => (smallvec![ends.start], ends.targets),
            SearchDirection::Backward => (ends.targets, smallvec![ends.start]),
        };
        let is_informed = settings.algorithm.is_informed();
        let heuristic = if is_informed {
            &settings.heuristic
        } else {
            &Heuristic::Zero
        };
        let is_auto = *heuristic == Heuristic::Auto;
        let mut trip = Self {
            origins: origins.iter().map(|&cell| (cell, 0)).collect(),
            estimator: Estimator::new(view, heuristic, &targets, direction),
            target_slots: Bounds::around(
                targets
                    .iter()
                    .map(|&cell| view.costmap.lattice.storage.coords(cell)),
            ),
            targets,
            direction,
            is_blind: !is_informed,
            is_short: false,
            is_local: false,
        };
        let (straight, short) = (
            trip.estimate(grid),
            u64::from(SHORT_TRIP) * view.cheapest_step(),
        );
        trip.is_local = is_informed && origins.len() == 1 && straight < 2 * short;
        // With many goals all around, no heuristic bounds anything.
        trip.is_blind |= is_auto && trip.targets.len() > MANY_GOALS && straight == 0;
        let mut bound = straight;
        if !trip.is_blind && settings.reads_landmarks() {
            let slack = match settings.guarantee_for(view.costmap.steps) {
                Guarantee::Cheapest => Slack::Allowed,
                _ => Slack::Refused,
            };
            (trip.estimator).aim(view, &grid.indexes.landmarks, &trip.targets, slack);
            bound = trip.estimate(grid);
        }
        trip.is_short = !trip.is_blind && bound < short;
        // The tables show no detour, and each cell's row of them could be a cache miss.
        if trip.is_short && is_auto && bound == straight {
            trip.estimator.drop_landmarks();
        }
        trip
    }

    /// Estimates each origin anew, and returns the least.
    fn estimate(&mut self, grid: &Grid) -> u64 {
        for (cell, estimate) in &mut self.origins {
            *estimate = (self.estimator).estimate(&grid.costmap, &grid.indexes.landmarks, *cell);
        }
        self.least_estimate()
    }

    pub fn least_estimate(&self) -> u64 {
        self.origins
            .iter()
            .map(|origin| origin.1)
            .min()
            .unwrap_or(0)
    }
}

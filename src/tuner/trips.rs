//! Random requests, for a grid that has had none like them.

use bevy_ecs_tilemap::tiles::TilePos;
use fastrand::Rng;

use crate::{
    grid::{Grid, SignedTilePos},
    route::PathQuery,
};

/// Tries for each trip, before the map is taken to have no room for it.
const TRIES: usize = 500;
const SHORT: u32 = 20;

/// A kind of random request for a [`Comparison`](super::Comparison).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// Ends that are at most 20 tiles apart each way.
    Short,
    /// Ends that are at least a third of the map's longer side apart.
    Long,
}

impl Trips {
    /// Up to `count` of them on `grid`, each with a path. A `seed` always gives the same.
    pub fn on(self, grid: &Grid, count: usize, seed: u64) -> Vec<PathQuery> {
        let (mut rng, area) = (Rng::with_seed(seed), grid.area());
        let least = grid.size().x.max(grid.size().y) / 3;
        let mut within = move |area: bevy::math::IRect| {
            let corner =
                [0, 1].map(|axis| rng.i32(area.min[axis]..=area.max[axis].max(area.min[axis])));
            TilePos::from_signed(corner.into())
        };
        let trip = |_| {
            let from = within(area);
            let (to, least) = match self {
                Self::Short => (within(crate::grid::around(from, SHORT).intersect(area)), 1),
                Self::Long => (within(area), least.max(1)),
            };
            (grid.distance(from, to)? >= least && grid.is_reachable(from, to))
                .then(|| PathQuery::new(from, to))
        };
        (0..count.saturating_mul(TRIES))
            .filter_map(trip)
            .take(count)
            .collect()
    }
}

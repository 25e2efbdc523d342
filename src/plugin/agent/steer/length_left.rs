//! The length in the world of what is left of a path.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Grid,
    plugin::{ActivePath, Frame},
    route::Path,
};

/// The last path that was measured, from which index, on which axes, and its length.
#[derive(Default)]
pub(super) struct LengthLeft(Option<(Path, usize, Frame, f64)>);

impl LengthLeft {
    /// Measures only where the path differs from the last, which is usually its first few steps. The sums are
    /// exact in `f64`, so the result does not depend on which that was.
    pub fn of(&mut self, grid: &Grid, frame: Frame, active: &ActivePath) -> f32 {
        let (lattice, axes) = (&grid.costmap.lattice, frame.at(Vec3::ZERO));
        let step = |pair: &[TilePos]| {
            let line = lattice.shortest(lattice.coords_of(pair[1]) - lattice.coords_of(pair[0]));
            // Anything longer is a link.
            let is_step = line.abs().max_element() <= 1;
            f64::from(is_step) * f64::from(axes.vector(line.as_vec2()).length())
        };
        let length = |tiles: &[TilePos]| tiles.windows(2).map(step).sum::<f64>();

        let new = active.remaining();
        let from_last = |(path, index, _, left): &(Path, usize, Frame, f64)| {
            let old = &path.tiles()[*index..];
            let shared = if path.is_same_as(&active.path) {
                old.len().min(new.len())
            } else {
                let pairs = old.iter().rev().zip(new.iter().rev());
                pairs.take_while(|(old, new)| old == new).count()
            };
            let own_part = |tiles: &[TilePos]| length(&tiles[..=tiles.len() - shared]);
            (shared > 0).then(|| left - own_part(old) + own_part(new))
        };
        let last = self.0.as_ref().filter(|last| last.2 == axes);
        let left = last.and_then(from_last).unwrap_or_else(|| length(new));
        self.0 = Some((active.path.clone(), active.index, axes, left));
        left as f32
    }
}

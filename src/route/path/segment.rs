//! Where each step of a smoothed path lies on its line.

use core::cell::Cell as Memo;

use bevy::math::Vec2;

use crate::{
    grid::{Cost, Grid},
    route::{Path, Waypoint},
};

/// A step's part of a straight line between two waypoints.
#[derive(Clone, Copy)]
pub(crate) struct LineSegment {
    /// From the centre of the step's tile to where it ends, on the lattice.
    pub end_offset: Vec2,
    pub cost: f32,
    /// In tiles.
    pub length: f32,
}

/// The waypoint that ends the line last traced, and what that line cost then. Tracing a line
/// again for each of its steps would take the square of its length.
#[derive(Default)]
pub(crate) struct TracedLine(Memo<Option<(usize, Option<Cost>)>>);

impl TracedLine {
    /// The part of the step onto the tile of `path` at `index`, if its line is still clear.
    pub fn segment(&self, grid: &Grid, path: &Path, index: usize) -> Option<LineSegment> {
        let waypoints = path.waypoints();
        let after = waypoints.partition_point(|waypoint| waypoint.index < index);
        let (from, to) = (waypoints.get(after.checked_sub(1)?)?, waypoints.get(after)?);
        let (steps, cost) = ((to.index - from.index) as f32, to.cost - from.cost);
        if self.0.get().is_none_or(|(end, _)| end != after) {
            self.0
                .set(Some((after, grid.line_cost(from.tile, to.tile))));
        }
        let now = self.0.get()?.1?;
        let offset =
            |waypoint: &Waypoint| Some(grid.offset(path.tiles()[index], waypoint.tile)?.as_vec2());
        let (start, end) = (offset(from)?, offset(to)?);
        (steps > 1.0 && now <= cost).then_some(LineSegment {
            end_offset: start.lerp(end, (index - from.index) as f32 / steps),
            cost: now.as_f32() / steps,
            length: grid.line_length(end - start) / steps,
        })
    }
}

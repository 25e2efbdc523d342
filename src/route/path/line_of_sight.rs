//! Lines between the centres of two tiles: what can be seen along one, and what it costs to walk.

use bevy::math::{I64Vec2, IVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Cost, Dirs, Grid, STEP},
    route::{Bounds, DistanceMetric, Heuristic, QueryView, Ray, RayPoint},
};

/// What travels along a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Traveller {
    Sight,
    /// Where corners may not be cut it is a whole tile wide, and keeps that clear.
    Unit,
}

impl Grid {
    /// Whether the straight line between the centres of two tiles crosses no wall, forbidden step or gap.
    /// Where it meets a corner exactly, the grid's rule for diagonals decides.
    ///
    /// A tile's [`Sight`](crate::grid::Sight) overrides its being a wall or not. A unit in a thicket can
    /// see and be seen: only the tiles between the two count.
    pub fn has_line_of_sight(&self, from: TilePos, to: TilePos) -> bool {
        let costmap = &*self.costmap;
        let end = |pos| {
            costmap
                .lattice
                .cell(pos)
                .filter(|&cell| costmap.is_open(cell) || costmap.is_clear(cell, false))
        };
        end(from)
            .zip(end(to))
            .is_some_and(|(from, to)| sees(QueryView::plain(costmap), from, to))
    }

    /// What it costs a unit to walk straight from one tile to another, if it can.
    pub(crate) fn line_cost(&self, from: TilePos, to: TilePos) -> Option<Cost> {
        let costmap = &*self.costmap;
        let open = |pos| {
            costmap
                .lattice
                .cell(pos)
                .filter(|&cell| costmap.is_open(cell))
        };
        line_cost(
            QueryView::plain(costmap),
            open(from)?,
            open(to)?,
            Traveller::Unit,
        )
        .map(Cost)
    }
}

/// Whether nothing between two cells blocks sight.
pub(crate) fn sees(view: QueryView, from: Cell, to: Cell) -> bool {
    line_cost(view, from, to, Traveller::Sight).is_some()
}

/// The line's length times the costliest tile that it enters, if nothing bars it.
pub(crate) fn line_cost(
    view: QueryView,
    from: Cell,
    to: Cell,
    traveller: Traveller,
) -> Option<u64> {
    let (lattice, steps) = (&view.costmap.lattice, view.costmap.steps);
    let delta = lattice.delta(from, to);
    let line = delta.as_i64vec2();
    let is_clear =
        |cell| cell == from || cell == to || view.costmap.is_clear(cell, view.is_open(cell));
    let entry = |cell, dir| match traveller {
        Traveller::Unit => Some(view.step(cell, dir)?.div_ceil(steps.length(dir))),
        Traveller::Sight if !view.costmap.ground.has_sights() && view.moves(cell).has(dir) => {
            Some(0)
        }
        Traveller::Sight => view
            .costmap
            .moves_given(cell, is_clear)
            .has(dir)
            .then_some(0),
    };

    let is_wide = traveller == Traveller::Unit && !steps.corners.cut_corners();
    let has_room = |cell, at: I64Vec2| {
        let is_brushed = |near: I64Vec2| {
            near.clamp(line.min(I64Vec2::ZERO), line.max(I64Vec2::ZERO)) == near
                && near.perp_dot(line).abs() < line.abs().element_sum()
        };
        !is_wide
            || Dirs::EDGES
                .into_iter()
                .all(|dir| view.moves(cell).has(dir) || !is_brushed(at + dir.delta().as_i64vec2()))
    };
    has_room(from, I64Vec2::ZERO).then_some(())?;
    let costliest =
        Ray::from_centre(view.costmap, from).trace(RayPoint::centre_of(line), entry, has_room)?;
    // A grid with cheap diagonals makes some lines shorter than they look.
    let origin = Bounds::around([IVec2::ZERO].into_iter());
    let by_steps = DistanceMetric::new(&Heuristic::Auto, steps, 1).across(origin.gap(delta));
    let straight = (steps.line_length(line) * STEP as f64).round() as u64;
    Some(straight.min(by_steps) * costliest)
}

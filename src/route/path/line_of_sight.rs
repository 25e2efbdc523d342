//! Line of sight, by grid traversal in exact integers between the centres of two tiles.

use core::cmp::Ordering;

use bevy::math::{I64Vec2, IVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Cost, Dir, Dirs, Grid, STEP},
    route::{Bounds, DistanceMetric, Heuristic, QueryView},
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
    let dot = |a, b| steps.twice_dot(a, b);
    let faces = if steps.is_hex() {
        Dirs::HEX
    } else {
        Dirs::EDGES
    };
    let exits = faces & Dirs::matching(|dir| dot(line, dir.delta().as_i64vec2()) > 0);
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

    let (mut cell, mut at, mut costliest) = (from, I64Vec2::ZERO, 0);
    loop {
        if traveller == Traveller::Unit && !steps.corners.cut_corners() {
            for dir in Dirs::EDGES {
                let near = at + dir.delta().as_i64vec2();
                let is_between =
                    near.clamp(line.min(I64Vec2::ZERO), line.max(I64Vec2::ZERO)) == near;
                if is_between
                    && near.perp_dot(line).abs() < line.abs().element_sum()
                    && !view.moves(cell).has(dir)
                {
                    return None;
                }
            }
        }
        if cell == to {
            break;
        }
        // The line leaves through whichever face it meets first: at this fraction of its length.
        let meets = |dir: Dir| {
            (
                1 + dot(at, dir.delta().as_i64vec2()),
                dot(line, dir.delta().as_i64vec2()),
            )
        };
        let order =
            |a: &Dir, b: &Dir| (meets(*a).0 * meets(*b).1).cmp(&(meets(*b).0 * meets(*a).1));
        let first = exits.min_by(order)?;
        let tied = exits
            .into_iter()
            .find(|dir| *dir != first && order(dir, &first) == Ordering::Equal);
        let (offset, entered) = match tied {
            None => (first.delta(), entry(cell, first)?),
            Some(other) if steps.is_hex() => {
                (first.delta(), entry(cell, first)?.max(entry(cell, other)?))
            }
            Some(other) => {
                let corner = first.delta() + other.delta();
                let round = |a, b| entry(cell, a).and(entry(lattice.step(cell, a), b));
                match steps.dirs {
                    Dirs::EDGES => (corner, round(first, other)?.max(round(other, first)?)),
                    _ => (corner, entry(cell, Dir::towards(corner))?),
                }
            }
        };
        (cell, at) = (
            lattice.step(cell, Dir::towards(offset)),
            at + offset.as_i64vec2(),
        );
        costliest = entered.max(costliest);
    }
    // A grid with cheap diagonals makes some lines shorter than they look.
    let origin = Bounds::around([IVec2::ZERO].into_iter());
    let by_steps = DistanceMetric::new(&Heuristic::Auto, steps, 1).across(origin.gap(delta));
    let straight = (steps.line_length(line) * STEP as f64).round() as u64;
    Some(straight.min(by_steps) * costliest)
}

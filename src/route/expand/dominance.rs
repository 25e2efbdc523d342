//! Which steps from a cell a jumping search has to try, whatever the tiles around it cost.
//!
//! Jumps leave no record on the cells that they cross, so nothing else would keep the search from
//! turning back onto them. A step is dropped if the cell before reaches its end more cheaply. A
//! step of a sweep is also dropped for a way that is as cheap and ends in a straight run.
//!
//! None of this holds beside a forbidden step or an edge cost. `near` gives the cell in each direction.

use crate::{
    grid::{Cell, Costmap, Dir, Dirs, STEP},
    route::{Reached, Stepwise},
};

/// On an eight-way grid.
#[inline(always)]
pub(crate) fn steps_worth_trying<const BACKWARD: bool>(
    costmap: &Costmap,
    from: Reached,
    near: impl Fn(Dir) -> Cell,
) -> Dirs {
    let Some(ahead) = from.via.heading() else {
        return Dirs::ALL;
    };
    let tile = costmap.tile(from.node);
    let cost = |turn| costmap.cost(near(ahead.turned(turn)));
    let straight = |a, b| STEP * Stepwise::<BACKWARD>::paid(a, b);
    let diagonal = |a, b| costmap.steps.diagonal * Stepwise::<BACKWARD>::paid(a, b);
    let (parent, here) = (cost(4), tile.cost);
    let mut kept = tile.moves.after(ahead, costmap.steps.corners);
    for turn in [1, -1] {
        let (front_side, side, back_side) = (cost(turn), cost(2 * turn), cost(3 * turn));
        let (needs_side, needs_front_side) = if ahead.is_diagonal() {
            let detour = straight(parent, back_side) + straight(back_side, side);
            (diagonal(parent, here) + diagonal(here, side) < detour, true)
        } else {
            let (to_here, to_side) = (straight(parent, here), diagonal(parent, side));
            (
                to_here + straight(here, side) <= to_side,
                to_here + diagonal(here, front_side) < to_side + straight(side, front_side),
            )
        };
        kept = kept
            | Dirs::of(ahead.turned(2 * turn)).only_if(needs_side)
            | Dirs::of(ahead.turned(turn)).only_if(needs_front_side);
    }
    kept
}

/// On a four-way grid or on hexes, where the other way to each side is by the cell beside the one before.
#[inline(always)]
pub(crate) fn edges_worth_trying<const HEX: bool>(
    costmap: &Costmap,
    from: Reached,
    near: impl Fn(Dir) -> Cell,
) -> Dirs {
    let Some(ahead) = from.via.heading() else {
        return Dirs::ALL;
    };
    let is_sweep = if HEX {
        !Dirs::HEX_RUNS.has(ahead)
    } else {
        ahead.delta().y == 0
    };
    let here = costmap.cost(from.node);
    let turn = |side: i8| {
        let [turned, beside] = if HEX {
            [1, 2].map(|by| ahead.turned_on_hexes(by * side))
        } else {
            [2, 3].map(|by| ahead.turned(by * side))
        };
        let other = costmap.cost(near(beside));
        let is_needed = (other == 0) | (here < other) | (here == other) & is_sweep;
        Dirs::of(turned).only_if(is_needed)
    };
    Dirs::of(ahead) | turn(1) | turn(-1)
}

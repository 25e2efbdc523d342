//! Which steps from a cell a jumping search has to try, whatever the tiles around it cost.
//!
//! Jumps leave no record on the cells that they cross, so nothing else would keep the search from
//! turning back onto them. A step is dropped if the cell before reaches its end more cheaply. A
//! step of a sweep is also dropped for a way that is as cheap and ends in a straight run.
//!
//! None of this holds beside a forbidden step.

use crate::{
    grid::{Costmap, Dirs, STEP},
    route::{Reached, Stepwise},
};

/// On an eight-way grid.
#[inline(always)]
pub(crate) fn steps_worth_trying<const BACKWARD: bool>(costmap: &Costmap, from: Reached) -> Dirs {
    let Some(ahead) = from.via.heading() else {
        return Dirs::ALL;
    };
    let tile = costmap.tile(from.node);
    let cost = |turn| costmap.cost(costmap.lattice.step(from.node, ahead.turned(turn)));
    let straight = |a, b| STEP * Stepwise::<BACKWARD>::paid(a, b);
    let diagonal = |a, b| costmap.steps.diagonal * Stepwise::<BACKWARD>::paid(a, b);
    let (before, here) = (cost(4), tile.cost);
    let mut kept = tile.moves.after(ahead, costmap.steps.corners);
    for side in [1, -1] {
        let (fore, abeam, aft) = (cost(side), cost(2 * side), cost(3 * side));
        let (goes_abeam, goes_fore) = if ahead.is_diagonal() {
            let round = straight(before, aft) + straight(aft, abeam);
            (diagonal(before, here) + diagonal(here, abeam) < round, true)
        } else {
            let (come, past) = (straight(before, here), diagonal(before, abeam));
            (
                come + straight(here, abeam) <= past,
                come + diagonal(here, fore) < past + straight(abeam, fore),
            )
        };
        kept = kept
            | Dirs::of(ahead.turned(2 * side)).only_if(goes_abeam)
            | Dirs::of(ahead.turned(side)).only_if(goes_fore);
    }
    kept
}

/// On a four-way grid, where the other way to each side is by the cell beside the one before.
#[inline(always)]
pub(crate) fn edges_worth_trying(costmap: &Costmap, from: Reached) -> Dirs {
    let Some(ahead) = from.via.heading() else {
        return Dirs::ALL;
    };
    let (here, is_sweep) = (costmap.cost(from.node), ahead.delta().y == 0);
    let turn = |side: i8| {
        let other = costmap.cost(costmap.lattice.step(from.node, ahead.turned(3 * side)));
        let is_needed = (other == 0) | (here < other) | (here == other) & is_sweep;
        Dirs::of(ahead.turned(2 * side)).only_if(is_needed)
    };
    Dirs::of(ahead) | turn(1) | turn(-1)
}

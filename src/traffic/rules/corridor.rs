//! The swap rule. Pushing a body down a corridor is futile if it will have nowhere to step aside.
//! The pusher then backs out to a fork, and draws the other after it.

use crate::{
    grid::Cell,
    route::{Hop, QueryView},
    traffic::{Body, BodyId, Crowd, may_yield},
};

/// A corridor is taken to end in a fork if it is longer than this.
const LONGEST_SCAN: usize = 128;
/// A row of bodies is taken to have room behind it if it is longer than this.
const LONGEST_BAY: usize = 8;

/// What comes of pushing a body along the pusher's route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prospect {
    /// It can step aside, or is going further that way.
    Clears,
    /// It ends up beyond the pusher's goal, and wants to come back.
    Overshoots,
    DeadEnd,
}

/// The cells that a body could be moved to from `cell`. A dead end that is full is none.
fn exits(crowd: &Crowd, view: QueryView, body: &Body, cell: Cell) -> impl Iterator<Item = Cell> {
    let is_shut = move |mut here: Cell| {
        let mut before = cell;
        for _ in 0..LONGEST_BAY {
            let Some(owner) = crowd.holders.owners.first(here) else {
                return false;
            };
            if crowd[owner].is_settled() && !may_yield(crowd, body, owner) {
                return true;
            }
            let mut onward = Hop::all_from(view, here).filter(|hop| hop.to != before);
            match (onward.next(), onward.next()) {
                (None, _) => return true,
                (Some(hop), None) => (before, here) = (here, hop.to),
                (Some(_), Some(_)) => return false,
            }
        }
        false
    };
    Hop::all_from(view, cell)
        .map(|hop| hop.to)
        .filter(move |&to| !is_shut(to))
}

/// What comes of `pusher` pushing `pushed` on from the cell `ahead` steps along the pusher's route.
pub(crate) fn prospect(
    crowd: &Crowd,
    view: QueryView,
    pusher: BodyId,
    pushed: BodyId,
    ahead: usize,
) -> Prospect {
    let (lattice, body) = (&crowd.lattice, &crowd[pusher]);
    let cell = |ahead| body.route.cursor.cell(lattice, ahead);
    for step in ahead..LONGEST_SCAN {
        let (before, Some(here), after) = (cell(step - 1), cell(step), cell(step + 1)) else {
            break;
        };
        let others =
            exits(crowd, view, body, here).filter(|&to| ![before, after].contains(&Some(to)));
        let theirs = &crowd[pushed].route.cursor;
        match (after, others.take(2).count()) {
            (Some(_), 0) => {}
            (Some(_), _) | (None, 2) => break,
            (None, _)
                if theirs.cell(lattice, step - 1) == Some(here)
                    && ![None, before].contains(&theirs.cell(lattice, step)) =>
            {
                break;
            }
            (None, 1) => return Prospect::Overshoots,
            (None, _) => return Prospect::DeadEnd,
        }
    }
    Prospect::Clears
}

/// Whether a body that backs away from the cell `facing` comes to a fork.
pub(crate) fn has_fork_behind(crowd: &Crowd, view: QueryView, id: BodyId, facing: Cell) -> bool {
    let (mut before, mut here) = (facing, crowd[id].cell);
    for _ in 0..LONGEST_SCAN {
        let mut onward = exits(crowd, view, &crowd[id], here).filter(|&to| to != before);
        match (onward.next(), onward.next()) {
            (None, _) => return false,
            (Some(to), None) if to == facing => return false,
            (Some(to), None) => (before, here) = (here, to),
            (Some(_), Some(_)) => break,
        }
    }
    true
}

/// The body beside this one that should go first into the corridor that `hop` enters, as it is
/// going further in and could not get past.
pub(crate) fn deeper_follower(
    crowd: &Crowd,
    view: QueryView,
    id: BodyId,
    hop: Hop,
) -> Option<BodyId> {
    let body = &crowd[id];
    if body.route.cursor.steps_left() >= LONGEST_SCAN
        || !is_narrow(view, hop.to)
        || is_narrow(view, hop.from)
    {
        return None;
    }
    let goes_deeper = |&other: &BodyId| {
        let (theirs, cursor) = (&crowd[other], &crowd[other].route.cursor);
        [1, 2].map(|ahead| cursor.cell(&crowd.lattice, ahead)) == [Some(hop.from), Some(hop.to)]
            && theirs.motion.is_none()
            && theirs.is_mobile()
            && !theirs.is_large()
            && cursor.open_steps() > body.route.cursor.steps_left() + 1
            && may_yield(crowd, theirs, id)
            && prospect(crowd, view, other, id, 2) != Prospect::Clears
    };
    Hop::all_from(view, hop.from)
        .filter_map(|beside| crowd.holders.owners.first(beside.to))
        .find(goes_deeper)
}

/// Whether there is no room to pass on `cell`.
pub(crate) fn is_narrow(view: QueryView, cell: Cell) -> bool {
    Hop::all_from(view, cell).nth(2).is_none()
}

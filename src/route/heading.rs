//! Choosing the end that a search starts from.

use super::Ends;
use crate::grid::{Cell, Grid, Heading};

/// A nearer goal is reached sooner than the tables can be weighed.
const FAR: u32 = 24;

/// The way that an exact search on the grid's own costs should be quicker.
pub(super) fn quicker_heading(grid: &Grid, Ends { start, targets }: &Ends) -> Heading {
    let plane = &*grid.plane;
    let steps_from = |from: Cell| {
        let from = plane.lattice.coords(from);
        move |&to: &Cell| {
            let delta = plane.lattice.coords(to) - from;
            plane.steps.count(delta.x, delta.y)
        }
    };
    let are_all_beyond = |least| targets.iter().map(steps_from(*start)).all(|it| it >= least);
    // Goals that are near to one another, for their distance, are estimated as well as one is.
    let cluster = steps_from(*start)(&targets[0]) / 2;
    let is_scattered = targets
        .iter()
        .map(steps_from(targets[0]))
        .any(|it| it > cluster);
    // A nearer one is reached sooner than all can be put on the frontier.
    let far_for_many = 3 + targets.len().isqrt() as u32 / 4;
    match is_scattered {
        _ if !plane.is_open(*start) => Heading::Forward,
        // From all the goals at once, the search has a single cell to aim at.
        true if are_all_beyond(far_for_many) => Heading::Backward,
        false if are_all_beyond(FAR) => grid.landmarks.better_heading(*start, targets[0]),
        _ => Heading::Forward,
    }
}

//! Choosing the end that a search starts from.

use super::Ends;
use crate::grid::{Grid, Heading};

/// A nearer goal is reached sooner than the tables can be weighed.
const FAR: u32 = 24;

/// The way that an exact search on the grid's own costs should be quicker.
pub(super) fn quicker_heading(grid: &Grid, Ends { start, targets }: &Ends) -> Heading {
    let plane = &*grid.plane;
    let are_all_beyond = |least| {
        targets
            .iter()
            .all(|&to| plane.distance(*start, to) >= least)
    };
    // Goals that are near to one another, for their distance, are estimated as well as one is.
    let cluster = plane.distance(*start, targets[0]) / 2;
    let is_scattered = targets
        .iter()
        .any(|&to| plane.distance(targets[0], to) > cluster);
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

//! A crowd through `bevy_tilepath`'s plugin, with the default budget.

use super::{Crowd, Outcome};
use crate::world::Stage;

pub fn run(crowd: &Crowd) -> Outcome {
    let mut stage = Stage::new(crowd.map, crowd.moves);
    let (units, time, updates) = stage.route(crowd.starts.iter().map(|&start| (start, crowd.goal)));
    Outcome {
        time,
        updates,
        failed: units
            .iter()
            .filter(|&&unit| stage.path(unit).is_none())
            .count(),
    }
}

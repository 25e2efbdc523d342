//! A crowd through `bevy_tilepath`'s plugin.

use bevy_tilepath::prelude::PathBudget;

use super::{Crowd, Outcome};
use crate::world::Stage;

pub fn run(crowd: &Crowd, budget: PathBudget) -> Outcome {
    let mut stage = Stage::new(crowd.map, crowd.moves);
    stage.app.insert_resource(budget);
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

//! A crowd through `bevy_northstar`'s plugin.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy_northstar::prelude::*;

use super::{Crowd, Outcome};
use crate::{
    contenders::northstar::{cell, grid},
    map::Moves,
};

pub fn run<const CHUNK: u32>(crowd: &Crowd) -> Outcome {
    match crowd.moves {
        Moves::Four => route::<CardinalNeighborhood>(crowd, CHUNK),
        Moves::Eight => route::<OrdinalNeighborhood>(crowd, CHUNK),
    }
}

fn route<N: Neighborhood + 'static>(crowd: &Crowd, chunk: u32) -> Outcome {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, NorthstarPlugin::<N>::default()));
    // With no limit, it pays the overhead of one frame rather than of one for every 128 units.
    app.insert_resource(NorthstarPluginSettings {
        max_pathfinding_agents_per_frame: usize::MAX,
        ..default()
    });
    let grid = app.world_mut().spawn(grid::<N>(crowd.map, chunk)).id();
    // The first update initialises the schedules, which is no part of pathfinding.
    app.update();

    for &start in &crowd.starts {
        let request = Pathfind::new(cell(crowd.goal));
        app.world_mut()
            .spawn((AgentPos(cell(start)), AgentOfGrid(grid), request));
    }
    let mut waiting = app
        .world_mut()
        .query_filtered::<(), (With<Pathfind>, Without<Path>, Without<PathfindingFailed>)>();
    let (mut time, mut updates) = (Duration::ZERO, 0);
    while waiting.iter(app.world()).next().is_some() {
        let start = Instant::now();
        app.update();
        time += start.elapsed();
        updates += 1;
    }

    let routed = app.world_mut().query::<&Path>().iter(app.world()).count();
    Outcome {
        time,
        updates,
        failed: crowd.starts.len() - routed,
    }
}

//! The same rush through `bevy_northstar`'s plugin, on its default settings. Its agents are not moved,
//! and it is timed only until all have a path.

use std::time::Instant;

use bevy::prelude::*;
use bevy_northstar::prelude::*;

use super::Rush;
use crate::{
    contenders::northstar::{cell, grid, rebuild},
    map::{Pos, walk_cost},
};

pub fn play(rush: &Rush) {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        NorthstarPlugin::<OrdinalNeighborhood>::default(),
    ));
    let mut start = Instant::now();
    let grid = app
        .world_mut()
        .spawn(grid::<OrdinalNeighborhood>(&rush.map, 16))
        .id();
    let mut spawn = |&(from, to): &(Pos, Pos)| {
        app.world_mut()
            .spawn((
                AgentPos(cell(from)),
                AgentOfGrid(grid),
                Pathfind::new(cell(to)),
            ))
            .id()
    };
    let agents: Vec<_> = rush.trips.iter().map(&mut spawn).collect();
    let mut waiting = app
        .world_mut()
        .query_filtered::<(), (With<Pathfind>, Without<Path>, Without<PathfindingFailed>)>();
    let mut times = Vec::new();
    for edit in rush.edits() {
        if let Some((edit, mut grid)) = edit.zip(app.world_mut().get_mut::<OrdinalGrid>(grid)) {
            rebuild(&mut grid, [edit].into_iter());
        }
        app.update();
        times.push(start.elapsed());
        if waiting.iter(app.world()).next().is_none() {
            break;
        }
        start = Instant::now();
    }
    let (mut walked, mut routed) = (0.0, Vec::new());
    for (&agent, &trip) in agents.iter().zip(&rush.trips) {
        if let Some(path) = app.world().get::<Path>(agent) {
            // Its first step has already been handed to the agent.
            let first = app.world().get::<NextPos>(agent).map(|next| next.0);
            let rest = first
                .into_iter()
                .chain(path.path().iter().copied())
                .map(|cell| (cell.x, cell.y));
            let mut tiles: Vec<_> = [trip.0].into_iter().chain(rest).collect();
            tiles.dedup();
            walked += walk_cost(&rush.map, &tiles);
            routed.push(trip);
        }
    }
    let extra = walked / rush.cheapest(routed.into_iter()) - 1.0;
    rush.report("bevy_northstar", times.len() as u32, &"", extra, times);
}

//! `bevy_northstar`'s `Blocking` agents, which are given every advantage: a step takes no time, so
//! a tile is free as soon as it is left, and an agent whose search has failed asks again.

use bevy::prelude::*;
use bevy_northstar::prelude::*;
use fastrand::Rng;

use crate::{
    contenders::northstar::{cell, grid},
    generate::steps::pick,
    map::{Map, Pos},
};

/// Its systems get this many updates to offer each step.
const UPDATES_PER_STEP: u32 = 3;

/// The arrivals in `steps` steps, when each agent gets a new goal among `tiles` as it arrives.
pub fn arrivals(map: &Map, trips: &[(Pos, Pos)], tiles: &[Pos], steps: u32, seed: u64) -> u32 {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        NorthstarPlugin::<CardinalNeighborhood>::default(),
    ));
    app.insert_resource(NorthstarPluginSettings {
        max_pathfinding_agents_per_frame: usize::MAX,
        max_collision_avoidance_agents_per_frame: usize::MAX,
        ..default()
    });
    let mut grid = grid::<CardinalNeighborhood>(map, 8);
    grid.set_collision(true);
    let grid = app.world_mut().spawn(grid).id();
    let mut spawn = |&(from, to): &(Pos, Pos)| {
        let agent = (
            AgentPos(cell(from)),
            AgentOfGrid(grid),
            Blocking,
            Pathfind::new(cell(to)),
        );
        (app.world_mut().spawn(agent).id(), cell(to))
    };
    let mut agents: Vec<_> = trips.iter().map(&mut spawn).collect();
    let (mut rng, mut arrivals) = (Rng::with_seed(seed), 0);
    for _ in 0..steps {
        (0..UPDATES_PER_STEP).for_each(|_| app.update());
        for (agent, goal) in &mut agents {
            let mut agent = app.world_mut().entity_mut(*agent);
            let next = agent.take::<NextPos>().map(|next| next.0);
            if let Some(next) = next {
                agent.insert(AgentPos(next));
            }
            let has_arrived = agent.get::<AgentPos>().is_some_and(|pos| pos.0 == *goal);
            if has_arrived {
                (arrivals, *goal) = (arrivals + 1, cell(pick(tiles, &mut rng)));
            }
            if has_arrived
                || agent.contains::<RerouteFailed>()
                || agent.contains::<PathfindingFailed>()
            {
                agent.remove::<(Path, RerouteFailed, PathfindingFailed)>();
                agent.insert(Pathfind::new(*goal));
            }
        }
    }
    arrivals
}

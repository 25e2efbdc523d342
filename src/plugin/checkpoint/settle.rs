//! Ending a replayable tick with nothing that a checkpoint cannot hold.

use bevy::{ecs::schedule::ScheduleLabel, prelude::*};

use crate::{
    plugin::{
        ActivePath, Agent, Occupancy, Presence, RequestTable, SteeringCache, TilePathSystems,
    },
    route::Path,
};

/// Work that a replayable game also does between ticks, and so keeps in a schedule of its own.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rerun {
    Phase(TilePathSystems),
    Settle,
    Verify,
}

/// Takes in what observers have done to the tiles, so that no edit is pending.
pub(crate) fn end_tick(world: &mut World) {
    world.run_schedule(Rerun::Phase(TilePathSystems::Mirror));
    world.run_schedule(Rerun::Phase(TilePathSystems::Judge));
    world.run_schedule(Rerun::Settle);
}

type Unit = (
    Entity,
    &'static mut Agent,
    Option<&'static mut ActivePath>,
    Option<&'static mut Presence>,
);

pub(crate) fn settle(
    mut units: Query<Unit>,
    mut tables: Query<&mut RequestTable>,
    mut steered: Query<&mut SteeringCache>,
    mut occupancy: ResMut<Occupancy>,
) {
    tables.iter_mut().for_each(|mut table| table.settle());
    occupancy
        .maps
        .values_mut()
        .for_each(|map| map.traffic.crowd.settle());
    steered.iter_mut().for_each(|mut cache| cache.aim = None);
    for (entity, mut agent, active, presence) in &mut units {
        // All of a restored unit counts as changed, and no system passes over one whose agent does.
        agent.set_changed();
        let Some((map, id)) = occupancy.find(entity) else {
            continue;
        };
        // Paths are told apart by their addresses, which a save loses.
        let route = &map.traffic.crowd[id].route.cursor.path;
        let share = |path: &mut Path| {
            if !path.is_same_as(route) && path.data == route.data {
                path.data = route.data.clone();
            }
        };
        if let Some(mut active) = active {
            share(&mut active.bypass_change_detection().path);
        }
        if let Some(mut presence) = presence {
            presence
                .field_part
                .iter_mut()
                .for_each(|part| share(&mut part.path));
        }
    }
}

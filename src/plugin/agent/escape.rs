//! Walking units out of walls that were built on them.

use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashSet, prelude::*};

use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Costmap, Dirs, GridVersion, STEP},
    plugin::{
        Agent, FollowPath, GridState, Journey, Occupancy, Order, Stride, Whereabouts, in_order,
    },
    route::Hop,
    traffic::{Body, BodyId, GridKey, is_clear, owners_at},
};

/// The most tiles searched for a way out, on each step.
const SEARCHED: usize = 4096;

/// Has a unit that finds itself in a wall walk to the nearest open tile, across any walls between,
/// and then go on with its order. An [`Occupant`](super::Occupant) takes a tile that is free.
///
/// Without it, a unit under way steps out only onto a neighbour, and an idle one stays. The unit
/// needs a [`PathRequest`](crate::plugin::PathRequest), a [`FollowField`](crate::plugin::FollowField)
/// or an `Occupant` to say where it is. It never takes a
/// forbidden step, and looks no further than about 45 tiles.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(FollowPath)]
#[doc(alias = "unstuck", alias = "eject")]
pub struct EscapeWalls;

pub(crate) fn escape_walls(
    mut units: Populated<(Whereabouts, &FollowPath, &mut Stride), With<EscapeWalls>>,
    grids: Query<&GridState>,
    mut occupancy: ResMut<Occupancy>,
    // Where, and on which version, each unit that has no way out was found to have none.
    mut entombed: Local<EntityHashMap<(TilePos, GridVersion)>>,
) {
    entombed.retain(|&unit, _| units.contains(unit));
    let is_in_a_wall =
        |agent: &Agent| Some(!grids.get(agent.grid?).ok()?.grid()?.is_open(agent.tile));
    let walled = units
        .iter_mut()
        .filter(|unit| is_in_a_wall(&unit.0.agent) == Some(true));
    for (mut unit, follow, mut stride) in in_order(walled, |unit| unit.0.serial) {
        let state = unit
            .agent
            .grid
            .and_then(|grid| Some((grid, grids.get(grid).ok()?)));
        let Some(((owner, state), grid)) = state.zip(state.and_then(|it| it.1.grid())) else {
            continue;
        };
        let (costmap, lattice) = (&*grid.costmap, &grid.costmap.lattice);
        let Some(from) = costmap.ground_at(unit.agent.tile) else {
            continue;
        };
        if unit.agent.is_paused
            || entombed.get(&unit.entity) == Some(&(unit.agent.tile, grid.version()))
        {
            continue;
        }
        let Some(nearest) = way_out(costmap, from, |_| true) else {
            entombed.insert(unit.entity, (unit.agent.tile, grid.version()));
            continue;
        };
        let hop = match occupancy.find(unit.entity) {
            Some((map, id)) => {
                let crowd = &map.traffic.crowd;
                let stands = |other: BodyId| {
                    let Body {
                        grid: GridKey(key),
                        cell,
                        motion,
                        ..
                    } = crowd[other];
                    let theirs = grids
                        .get(Entity::from_bits(key))
                        .ok()
                        .and_then(GridState::grid);
                    motion.is_none() && theirs.is_none_or(|grid| grid.costmap.is_open(cell))
                };
                way_out(costmap, from, |cell| {
                    !owners_at(crowd, id, cell).any(stands)
                })
            }
            None => Some(nearest),
        };
        // One that is hemmed in beside open ground does better to step out by its order, and push.
        if hop.is_none() && costmap.is_open(nearest.to) {
            continue;
        }
        unit.agent.is_escaping = true;
        if matches!(unit.agent.order, Order::Path(_)) && unit.active.is_some() {
            unit.agent.order = Order::None;
        }
        let Some(hop) = hop.filter(|_| stride.is_at_rest() && follow.speed > 0.0) else {
            continue;
        };
        if let Some((map, id)) = occupancy.find_mut(unit.entity) {
            let crowd = &mut map.traffic.crowd;
            if crowd[id].motion.is_some() || !is_clear(crowd, id, hop) {
                continue;
            }
            crowd.force_step(id, grid, hop);
        } else {
            stride.step(state, owner, lattice.pos(from), lattice.pos(hop.to));
        }
        unit.agent.tile = lattice.pos(hop.to);
        // One whose own place has been built on has no place to go back to.
        let was_aside = unit.journey.as_deref().is_some_and(Journey::is_aside);
        unit.publish();
        if let Some(journey) = unit.journey.as_mut().filter(|_| !was_aside) {
            journey.settle();
        }
    }
}

/// The first of the fewest steps from `start` to an open cell, through cells that `is_free`.
fn way_out(costmap: &Costmap, start: Cell, is_free: impl Fn(Cell) -> bool) -> Option<Hop> {
    let lattice = &costmap.lattice;
    let dirs = if costmap.steps.is_hex() {
        Dirs::HEX
    } else {
        Dirs::EDGES
    };
    let (mut queue, mut seen) = (VecDeque::from([(start, None)]), HashSet::from([start]));
    while let Some((from, first)) = queue.pop_front().filter(|_| seen.len() < SEARCHED) {
        if costmap.is_open(from) {
            return first;
        }
        for dir in dirs & !costmap.passages.forbidden(from) {
            let to = Some(lattice.step(from, dir)).filter(|&to| costmap.ground.contains(to));
            if let Some(to) = to.filter(|&to| is_free(to) && seen.insert(to)) {
                queue.push_back((
                    to,
                    first.or(Some(Hop {
                        from,
                        to,
                        dir: Some(dir),
                        cost: STEP,
                    })),
                ));
            }
        }
    }
    None
}

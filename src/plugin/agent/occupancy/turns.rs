//! Resolving one step for many units at once, for turn-based games.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    plugin::{
        FollowPath, GridState, Holds, Member, Occupancy, PathRequest, RequestTable, Step, drive,
        in_order,
    },
    traffic::BodyId,
};

/// Moves [`Occupant`](super::Occupant)s that have no [`FollowPath`] by one step each, all at once.
///
/// They make way for one another by the same rules as followers, so a unit may be stepped aside,
/// backed out of a corridor or left standing. Their [`ActivePath`](crate::plugin::ActivePath)s and the [`Occupancy`] are
/// changed at once, and their other components on the plugin's next tick. The game moves their
/// `Transform`s. A turn draws on no budget.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn take_turn(mut turns: Turns, map: Single<&GridState>, mut units: Query<&mut Transform>) {
///     for (unit, step) in turns.step_all() {
///         if let (Ok(mut transform), Some(point)) = (units.get_mut(unit), map.tile_to_world(step.to)) {
///             transform.translation = point.extend(transform.translation.z);
///         }
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Turns<'w, 's> {
    units: Query<'w, 's, (Member, Option<&'static PathRequest>), Without<FollowPath>>,
    grids: Query<'w, 's, (&'static GridState, &'static mut RequestTable)>,
    holds: Holds<'w, 's>,
    occupancy: ResMut<'w, Occupancy>,
}

debug_by!(Turns<'w, 's> where ['w, 's] {});

impl Turns<'_, '_> {
    /// As [`Self::step`], for every such unit that has a [`PathRequest`].
    pub fn step_all(&mut self) -> Vec<(Entity, Step)> {
        let ordered = self.units.iter().filter(|(_, request)| request.is_some());
        let units: Vec<_> = in_order(ordered, |it| it.0.serial)
            .iter()
            .map(|(unit, _)| unit.entity)
            .collect();
        self.step(units)
    }

    /// Gives each of `units` the chance of one step, and returns the steps taken. Every other unit
    /// stays where it is, as does one whose request the plugin has yet to see.
    pub fn step(&mut self, units: impl IntoIterator<Item = Entity>) -> Vec<(Entity, Step)> {
        let mut by_map: Vec<(Entity, Vec<BodyId>)> = Vec::new();
        for entity in units {
            if let Ok((mut unit, request)) = self.units.get_mut(entity)
                && !unit.agent.is_paused
                && request.is_none_or(|request| unit.agent.is_carrying_out(request))
                && unit.pass_on_path(&mut self.occupancy).is_some()
                && let Some((base, id)) = self.occupancy.place_of(entity)
                && let Some(map) = self.occupancy.maps.get_mut(&base)
            {
                map.traffic.crowd[id].conduct.is_watched = unit.is_watched();
                match by_map.iter_mut().find(|(known, _)| *known == base) {
                    Some((_, bodies)) => bodies.push(id),
                    None => by_map.push((base, vec![id])),
                }
            }
        }
        let mut steps = Vec::new();
        for (base, bodies) in by_map {
            let Some(map) = self.occupancy.maps.get_mut(&base) else {
                continue;
            };
            for (id, hop) in drive(map, &self.grids, &self.holds, |traffic, host| {
                traffic.take_turn(&bodies, host)
            }) {
                steps.push((map.unit(id), Step::of(&map.traffic.crowd.lattice, hop)));
            }
            for id in bodies {
                map.traffic.crowd[id].log.links.clear();
                if let Ok((mut unit, _)) = self.units.get_mut(map.unit(id)) {
                    unit.take_steps(&mut map.traffic.crowd, id, &mut self.grids);
                }
            }
        }
        steps
    }
}

//! Keeping claims and components in step, and getting blocked units going again.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Avoid, ClaimError, Occupancy, Occupant, Stuck};
use crate::{
    plugin::{
        ActivePath, FollowField, GridState, NavField, NavProfile, PathRequest, PathStatus,
        follow::Stride,
        service::{Revision, Revisions},
    },
    route::{FlowField, PathError},
};

/// How long a unit has been held up on one tile.
#[derive(Component, Default)]
pub(in crate::plugin) struct Delay {
    tile: TilePos,
    by: Option<Entity>,
    /// Seconds since it was first held up, or last ran out of patience.
    waited: f32,
    /// How often it has run out of patience with a unit in its way.
    tries: u32,
    /// The occupancy's edition when it last searched again.
    edition: u64,
}

type Placed = (
    Entity,
    &'static mut Occupant,
    Option<(&'static PathRequest, Option<&'static ActivePath>)>,
    Option<&'static FollowField>,
);

pub(in crate::plugin) fn place_occupants(
    mut units: Populated<Placed>,
    profiles: Query<(Entity, &NavProfile)>,
    fields: Query<&NavField>,
    grids: Query<&GridState>,
    mut occupancy: ResMut<Occupancy>,
) {
    occupancy.bases.clear();
    (occupancy.bases).extend(profiles.iter().map(|(entity, nav)| (entity, nav.grid)));
    for (unit, mut occupant, request, follow) in units.iter_mut() {
        let on_field = || Some((fields.get(follow?.field).ok()?.grid, follow?.tile));
        let claimed = occupancy.tile(unit).filter(|_| !occupant.is_changed());
        let (grid, tile) = (request.map(|(request, active)| (request.grid, request.tile(active))))
            .or_else(on_field)
            .unwrap_or((occupant.grid, claimed.unwrap_or(occupant.tile)));
        let occupant = occupant.bypass_change_detection();
        (occupant.grid, occupant.tile) = (grid, tile);
        let state = grids.get(grid).ok();
        match state.and_then(|state| Some((state.grid()?, state.unit_size))) {
            Some((grid, size)) => occupancy.place(unit, occupant, grid, size),
            None => occupancy.put(unit, None),
        }
    }
}

type Held = (
    Entity,
    &'static mut Occupant,
    Option<&'static Stride>,
    Option<&'static PathStatus>,
    Option<&'static ActivePath>,
    Option<&'static FollowField>,
);

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(in crate::plugin) fn report_occupants(
    time: Option<Res<Time>>,
    mut units: Populated<Held>,
    mut delays: Query<&mut Delay>,
    fields: Query<(&NavField, &FlowField)>,
    grids: Query<&GridState>,
    mut occupancy: ResMut<Occupancy>,
    mut revisions: ResMut<Revisions>,
    mut commands: Commands,
) {
    let elapsed = time.map_or(0.0, |time| time.delta_secs());
    for (entity, mut occupant, stride, status, active, follow) in units.iter_mut() {
        let (Some(tile), Ok(mut delay)) = (occupancy.tile(entity), delays.get_mut(entity)) else {
            continue;
        };
        if delay.tile != tile {
            occupant.bypass_change_detection().tile = tile;
            *delay = Delay { tile, ..default() };
        }
        if stride.is_some_and(|stride| !stride.is_at_rest()) {
            continue;
        }
        occupancy.end_step(entity);
        let on_field = || {
            let (nav, field) = fields.get(follow?.field).ok()?;
            field.next(grids.get(nav.grid).ok()?.grid()?, tile)
        };
        let next = active.map_or_else(on_field, |active| Some(active.next_step()?.to));
        let may_be_cut_off = match status {
            Some(PathStatus::Failed(error)) => matches!(
                error,
                PathError::Unreachable | PathError::CostLimit | PathError::NodeLimit
            ),
            _ => active.is_some_and(|active| active.is_finished() && active.path.is_partial()),
        };
        match next.map(|next| occupancy.check(entity, next)) {
            Some(Err(ClaimError::Taken(by))) => delay.by = Some(by),
            None if may_be_cut_off && occupant.avoid == Avoid::Always => {}
            None if status == Some(&PathStatus::Waiting) => continue,
            _ => {
                *delay = Delay { tile, ..default() };
                continue;
            }
        }
        delay.waited += elapsed;
        if delay.waited < occupant.patience {
            continue;
        }
        delay.waited = 0.0;
        let has_changed =
            core::mem::replace(&mut delay.edition, occupancy.edition) != occupancy.edition;
        if has_changed && occupant.avoid != Avoid::Never {
            revisions.push((entity, Revision::Search));
        }
        let Some(by) = delay.by else { continue };
        delay.tries = delay.tries.saturating_add(1);
        if delay.tries == 2 {
            commands.trigger(Stuck { entity, tile, by });
        }
        // Two units that meet head on must not both step aside, or they would meet again.
        let is_first = delay.tries == 1;
        if let Ok(mut other) = delays.get_mut(by)
            && is_first
            && other.by == Some(entity)
            && other.tries == 0
        {
            other.waited = -elapsed;
        }
    }
}

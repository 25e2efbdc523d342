//! Getting blocked units going again.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    plugin::{
        ActivePath, Agent, Avoid, ClaimError, GridState, NavField, Occupancy, Occupant, Order,
        PathStatus, SearchKind, Stride, Stuck,
    },
    route::FlowField,
};

/// How long a unit has been held up on one tile.
#[derive(Component, Default)]
pub(crate) struct Delay {
    tile: TilePos,
    by: Option<Entity>,
    /// Seconds since it was first held up, or last ran out of patience.
    waited: f32,
    /// How often it has run out of patience with a unit in its way.
    tries: u32,
    /// The occupancy's edition when it last searched again.
    generation: u64,
}

type Held = (
    Entity,
    &'static Occupant,
    &'static mut Agent,
    Option<&'static Stride>,
    Option<&'static PathStatus>,
    Option<&'static ActivePath>,
);

pub(crate) fn report_occupants(
    time: Option<Res<Time>>,
    mut units: Populated<Held>,
    mut delays: Query<&mut Delay>,
    fields: Query<(&NavField, &FlowField)>,
    grids: Query<&GridState>,
    mut occupancy: ResMut<Occupancy>,
    mut commands: Commands,
) {
    let elapsed = time.map_or(0.0, |time| time.delta_secs());
    for (entity, occupant, mut agent, stride, status, active) in units.iter_mut() {
        let (Some(tile), Ok(mut delay)) = (occupancy.tile(entity), delays.get_mut(entity)) else {
            continue;
        };
        if delay.tile != tile {
            *delay = Delay { tile, ..default() };
        }
        if agent.is_paused || stride.is_some_and(|stride| !stride.is_at_rest()) {
            continue;
        }
        occupancy.end_step(entity);
        let on_field = || {
            let Order::Field(field) = agent.order else {
                return None;
            };
            let (nav, field) = fields.get(field).ok()?;
            field.next(grids.get(nav.grid).ok()?.grid()?, tile)
        };
        let next = active.map_or_else(on_field, |active| Some(active.next_step()?.to));
        match next.map(|next| occupancy.check(entity, next)) {
            Some(Err(ClaimError::Taken(by))) => delay.by = Some(by),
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
            core::mem::replace(&mut delay.generation, occupancy.generation) != occupancy.generation;
        if has_changed && occupant.avoid != Avoid::Never {
            agent.wanted_search = Some(SearchKind::Detour);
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

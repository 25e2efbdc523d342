//! Keeping units' statuses, and announcing arrivals.

use bevy::{ecs::query::QueryItem, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Grid,
    plugin::{
        Agent, Arrived, Availability, FollowField, GridState, HoldBefore, Journey, NavField, Order,
        PathFailed, PathStatus, Presence, Steering, Stops, Stride, Whereabouts, in_order,
        is_at_rest, is_disabled,
    },
    route::{FlowField, PathError},
};

type Reported = (
    Whereabouts,
    Option<Ref<'static, Stride>>,
    Option<Ref<'static, Presence>>,
    Option<Ref<'static, Steering>>,
    Option<Ref<'static, HoldBefore>>,
);

pub(crate) fn report_progress(
    mut units: Query<Reported>,
    fields: Query<(&NavField, &FlowField)>,
    grids: Query<&GridState>,
    mut commands: Commands,
) {
    let has_news = |(unit, stride, presence, steering, hold): &QueryItem<Reported>| {
        let has_stopped = stride.as_ref().is_none_or(|stride| stride.is_at_rest())
            && (unit.follow.is_some() || stride.as_ref().is_some_and(Ref::is_changed));
        has_stopped
            || steering
                .as_ref()
                .is_some_and(|it| it.is_changed() && it.target().is_none())
            || hold.as_ref().is_some_and(Ref::is_changed)
            || matches!(unit.status.as_deref(), Some(PathStatus::Held { .. }))
            || unit.is_changed()
            || presence.as_ref().is_some_and(Ref::is_changed)
    };
    for (mut unit, stride, presence, steering, hold) in
        in_order(units.iter_mut().filter(has_news), |unit| unit.0.serial)
    {
        let is_at_rest = is_at_rest(stride.as_deref(), steering.as_deref());
        let presence = presence.as_deref();
        unit.publish();
        let (entity, agent) = (unit.entity, &*unit.agent);
        let (Some(status), Some(journey), false) =
            (&mut unit.status, &mut unit.journey, agent.is_paused)
        else {
            continue;
        };

        let is_staying = presence.is_some_and(|it| it.is_staying);
        let now = match (&agent.order, &unit.active) {
            _ if agent.is_escaping && !journey.has_arrived() => PathStatus::Waiting,
            _ if agent.is_escaping => continue,
            (Order::Path(_), Some(active)) => active.status(journey, is_at_rest),
            (&Order::Field(field), _) => {
                let found = (fields.get(field).ok())
                    .and_then(|(nav, field)| Some((field, grids.get(nav.grid).ok()?)));
                match found.map(|(field, state)| (field, state.grid(), state.availability)) {
                    // Those that flee to one refuge gather round it.
                    Some((field, Some(_), _)) if field.is_fleeing() && is_staying && is_at_rest => {
                        PathStatus::Arrived
                    }
                    Some((field, Some(grid), _)) => {
                        status_on_field(field, grid, agent.tile, is_at_rest, **status)
                    }
                    Some((.., Availability::Pending)) => PathStatus::Waiting,
                    _ => PathStatus::Failed(PathError::NoGrid),
                }
            }
            _ => continue,
        };
        if now == PathStatus::Arrived && journey.is_aside() {
            journey.settle();
        }
        let now = match now {
            PathStatus::Walking if is_staying && journey.has_arrived() => PathStatus::Arrived,
            PathStatus::Walking => (hold.and_then(|it| it.held()))
                .map(|step| PathStatus::Held { before: step.to })
                .or(presence.and_then(|it| it.hold))
                .unwrap_or(now),
            _ => now,
        };
        let is_news = status.set_if_neq(now);
        match now {
            PathStatus::Arrived if !journey.has_arrived() => {
                let is_partial = unit.active.is_some_and(|active| active.path.is_partial());
                let arrived = Arrived {
                    entity,
                    tile: agent.tile,
                    is_partial,
                };
                commands.queue(move |world: &mut World| _ = announce_arrival(world, arrived));
            }
            PathStatus::Failed(error) if is_news => commands.trigger(PathFailed { entity, error }),
            _ => {}
        }
    }
}

/// Unless an observer has meanwhile despawned the unit, disabled it or given it another order.
fn announce_arrival(world: &mut World, arrived: Arrived) -> Option<()> {
    if has_same_order(world, arrived.entity)? && !is_disabled(world, arrived.entity) {
        world
            .get_mut::<Journey>(arrived.entity)?
            .arrive(arrived.is_partial);
        world.trigger(arrived);
        world.flush();
        let is_chained =
            !has_same_order(world, arrived.entity)? || world.get::<Stops>(arrived.entity).is_some();
        world.get_mut::<Stride>(arrived.entity)?.is_chained = is_chained;
    }
    Some(())
}

fn has_same_order(world: &World, unit: Entity) -> Option<bool> {
    let agent = world.get::<Agent>(unit)?;
    Some(match (world.get(unit), world.get::<FollowField>(unit)) {
        (Some(request), _) => agent.is_carrying_out(request),
        (_, follow) => matches!(agent.order, Order::Field(field) if field == follow?.field),
    })
}

fn status_on_field(
    field: &FlowField,
    grid: &Grid,
    tile: TilePos,
    is_at_rest: bool,
    before: PathStatus,
) -> PathStatus {
    if !grid.contains(tile) {
        PathStatus::Failed(PathError::StartOffMap(tile))
    } else if !is_at_rest || field.next(grid, tile).is_some() {
        PathStatus::Walking
    } else if field.ends_at(tile) && grid.is_open(tile) {
        PathStatus::Arrived
    } else if field.is_current(grid) && grid.is_open(tile) {
        PathStatus::Failed(PathError::Unreachable)
    } else if field.is_current(grid) {
        PathStatus::Failed(PathError::StartBlocked)
    } else if matches!(before, PathStatus::Failed(_)) {
        // A failure stands until the field shows a way, so that edits do not repeat it.
        before
    } else {
        PathStatus::Waiting
    }
}

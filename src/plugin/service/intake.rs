//! Enrolling requests with their grids as they come, change and go.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        query::Allow,
    },
    prelude::*,
};

use super::{Desk, Slot, answers::announce};
use crate::{
    plugin::{ActivePath, PathRequest, PathStatus, removals::Removals},
    route::PathError,
};

/// The grid that each unit is enrolled with, and its slot there.
type Enrolment = EntityHashMap<(Entity, Slot)>;

type Requester = (
    Entity,
    &'static mut PathRequest,
    &'static mut PathStatus,
    Option<&'static ActivePath>,
);

pub(in crate::plugin) fn take_requests(
    mut requests: Query<Requester, Allow<Disabled>>,
    mut removals: Removals<PathRequest>,
    mut desks: Query<(Entity, &mut Desk)>,
    mut enrolment: Local<Enrolment>,
    mut known_grids: Local<EntityHashSet>,
    mut commands: Commands,
) {
    // The requests that name a grid which has just come or gone are taken as new.
    let mut upset: EntityHashSet = known_grids
        .extract_if(|&grid| !desks.contains(grid))
        .collect();
    for (grid, mut desk) in &mut desks {
        let is_unknown = known_grids.insert(grid);
        if is_unknown || desk.is_added() {
            upset.insert(grid);
        }
        // A grid that was disabled still lists the units that it had.
        if is_unknown && !desk.is_added() {
            *desk = Desk::default();
        }
    }
    if !upset.is_empty() {
        enrolment.retain(|_, (grid, _)| !upset.contains(grid));
    }
    let dismiss = |desks: &mut Query<(Entity, &mut Desk)>, (grid, slot): (Entity, Slot)| {
        if let Ok((_, mut desk)) = desks.get_mut(grid) {
            desk.roster.dismiss(slot);
        }
    };
    for place in removals
        .take()
        .iter()
        .filter_map(|unit| enrolment.remove(unit))
    {
        dismiss(&mut desks, place);
    }

    for (entity, mut request, mut status, active) in &mut requests {
        if !request.is_changed() && (upset.is_empty() || !upset.contains(&request.grid)) {
            continue;
        }
        if let Some(active) = active {
            active.report(&mut request);
            commands.entity(entity).try_remove::<ActivePath>();
        }
        status.set_if_neq(PathStatus::Waiting);
        let mut place = enrolment.get(&entity).copied();
        if let Some(elsewhere) = place.take_if(|place| place.0 != request.grid) {
            enrolment.remove(&entity);
            dismiss(&mut desks, elsewhere);
        }
        let Ok((grid, mut desk)) = desks.get_mut(request.grid) else {
            announce(
                &mut commands,
                entity,
                request.last_changed(),
                Err(PathError::NoGrid),
            );
            continue;
        };
        match place {
            Some((_, slot)) => desk.roster.renew(slot, &request),
            None => {
                enrolment.insert(entity, (grid, desk.roster.enrol(entity, &request)));
            }
        }
    }
}

//! Enrolling requests with their grids as they come, change and go.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        query::Allow,
    },
    prelude::*,
};

use super::{Desk, Revision, Revisions, Slot, answers::announce};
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
    Option<&'static mut ActivePath>,
);

pub(in crate::plugin) fn take_requests(
    mut requests: Query<Requester, Allow<Disabled>>,
    mut removals: Removals<PathRequest>,
    mut desks: Query<(Entity, &mut Desk)>,
    mut revisions: ResMut<Revisions>,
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

    for (entity, revision) in core::mem::take(&mut **revisions) {
        let Ok((_, mut request, status, active)) = requests.get_mut(entity) else {
            continue;
        };
        let goal = match revision {
            Revision::Search => None,
            Revision::Aim(goal) => Some(goal),
            Revision::LoseTarget => {
                if let Some(place) = enrolment.remove(&entity) {
                    dismiss(&mut desks, place);
                    let failure = Err(PathError::TargetLost);
                    announce(&mut commands, entity, request.last_changed(), failure);
                }
                continue;
            }
        };
        // A target that is found again has its pursuer enrolled again.
        if goal.is_some()
            && *status == PathStatus::Failed(PathError::TargetLost)
            && let Ok((grid, mut desk)) = desks.get_mut(request.grid)
        {
            (enrolment.entry(entity))
                .or_insert_with(|| (grid, desk.roster.enrol(entity, &request)));
        }
        if let Some(&(grid, slot)) = enrolment.get(&entity)
            && let Ok((_, mut desk)) = desks.get_mut(grid)
        {
            match desk.is_searching_for(slot) {
                false => desk.revise(slot, goal, &mut request, active),
                // Pursuers aim again on every tick.
                true => revisions.extend(goal.is_none().then_some((entity, Revision::Search))),
            }
        }
    }
}

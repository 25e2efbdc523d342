//! Searching again for a unit that walks on meanwhile.

use bevy::prelude::*;

use super::{Desk, Slot, queue::Lane, roster::Wait};
use crate::{
    plugin::{ActivePath, PathRequest},
    route::Goal,
};

/// What is wanted of units' requests, to be taken in with the next new ones.
#[derive(Resource, Default, Deref, DerefMut)]
pub(in crate::plugin) struct Revisions(Vec<(Entity, Revision)>);

/// Unlike a change to the request, these cancel neither its path nor its search.
pub(in crate::plugin) enum Revision {
    /// Search again, as other units have moved.
    Search,
    /// Make this the goal. It is ignored until any search under way has been answered, so that a
    /// goal which moves on every tick cannot starve the unit.
    Aim(Goal),
    /// Fail until there is a goal again.
    LoseTarget,
}

impl Desk {
    /// Queues the unit in `slot` for a search: for a new goal, if one is given.
    pub(super) fn revise(
        &mut self,
        slot: Slot,
        goal: Option<Goal>,
        request: &mut Mut<PathRequest>,
        active: Option<Mut<ActivePath>>,
    ) {
        let wait = self.roster.get(slot).and_then(|unit| unit.wait);
        if matches!(wait, Some((Wait::Searching, _))) || goal.as_ref() == Some(&request.goal) {
            return;
        }
        if let Some(goal) = goal {
            self.roster.change_goal(slot, &goal);
            request.bypass_change_detection().goal = goal;
            if let Some(mut active) = active {
                active.bypass_change_detection().is_outdated = true;
            }
        }
        self.roster.enqueue(slot, Lane::of(request.priority));
    }
}

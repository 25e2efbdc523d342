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

/// Unlike a change to the request, these cancel neither its path nor its search. They wait for any
/// search under way to be answered, so that a goal which moves on every tick cannot starve a unit.
pub(in crate::plugin) enum Revision {
    /// Search again, as other units have moved.
    Search,
    /// Make this the goal.
    Aim(Goal),
    /// Fail until there is a goal again.
    LoseTarget,
}

impl Desk {
    pub(super) fn is_searching_for(&self, slot: Slot) -> bool {
        let wait = self.roster.get(slot).and_then(|unit| unit.wait);
        matches!(wait, Some((Wait::Searching, _)))
    }

    /// Queues the unit in `slot` for a search: for a new goal, if one is given.
    pub(super) fn revise(
        &mut self,
        slot: Slot,
        goal: Option<Goal>,
        request: &mut Mut<PathRequest>,
        active: Option<Mut<ActivePath>>,
    ) {
        if goal.as_ref() == Some(&request.goal) {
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

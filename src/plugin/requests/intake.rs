//! Registering requests with their grids as they come, change and go.

use bevy::{ecs::query::QueryData, prelude::*};

use crate::{
    grid::GridError,
    plugin::{
        ActivePath, Agent, Availability, Check, GridState, Journey, Lane, Order, PathRequest,
        PathStatus, Pursue, Registration, Rejections, RequestTable, Serial, Sighting, Slot, Wait,
        announce, in_order,
    },
    route::{Goal, PathError},
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Requester {
    entity: Entity,
    serial: &'static Serial,
    request: &'static mut PathRequest,
    agent: &'static mut Agent,
    status: &'static mut PathStatus,
    journey: &'static mut Journey,
    active: Option<&'static mut ActivePath>,
    pursuit: Option<(&'static Pursue, &'static Sighting)>,
}

type MayHaveNews = Or<(Changed<Agent>, With<Pursue>, Without<ActivePath>)>;

pub(crate) fn take_requests(
    mut units: Query<Requester, MayHaveNews>,
    mut grids: Query<(&GridState, &mut RequestTable)>,
    mut rejections: ResMut<Rejections>,
    mut commands: Commands,
) {
    let has_news = |unit: &RequesterItem| {
        unit.agent.is_changed() || unit.pursuit.is_some() || *unit.status != PathStatus::Waiting
    };
    for mut unit in in_order(units.iter_mut().filter(has_news), |unit| unit.serial) {
        let found = grids.get(unit.request.grid).ok();
        let table = (found.filter(|(state, _)| state.availability != Availability::Missing))
            .map(|(_, table)| table.identity);
        let sighting = unit
            .pursuit
            .and_then(|(_, sighting)| sighting.goal.as_ref());
        let refusal = match (table, sighting) {
            (None, _) => Some(PathError::NoGrid),
            (_, Some(&Err(error))) => Some(error),
            _ => None,
        };
        let is_misplaced = |it: &mut Registration| refusal.is_some() || Some(it.table) != table;
        if let Some(old) = unit
            .agent
            .bypass_change_detection()
            .registration
            .take_if(is_misplaced)
            && let Ok((_, mut table)) = grids.get_mut(old.grid)
        {
            table.dismiss(old);
        }
        let is_new = unit.has_new_request();
        if is_new || (refusal.is_none() && unit.agent.registration.is_none()) {
            unit.start_again(&mut commands);
        }
        if is_new {
            let is_lost = (unit.request.settings.iter()).any(|it| it.heuristic.is_lost());
            let fault = is_lost.then_some(GridError::HeuristicLost);
            rejections.update(unit.entity, Check::Request, fault);
        }
        if let Some(error) = refusal {
            if *unit.status != PathStatus::Failed(error) && !unit.agent.is_paused {
                announce(&mut commands, unit.entity, Err(error));
            }
        } else if let Ok((_, mut table)) = grids.get_mut(unit.request.grid) {
            let slot = unit.register(&mut table, is_new);
            unit.revise(&mut table, slot, sighting.and_then(|it| it.as_ref().ok()));
        }
    }
}

impl RequesterItem<'_, '_> {
    fn has_new_request(&self) -> bool {
        let was_told_of_a_path =
            !matches!(*self.status, PathStatus::Waiting | PathStatus::Failed(_));
        !matches!(self.agent.order, Order::Path(_))
            || (self.request.is_changed() && !self.agent.is_carrying_out(&self.request))
            || (was_told_of_a_path && self.active.is_none())
    }

    fn start_again(&mut self, commands: &mut Commands) {
        self.agent.order = Order::Path(Box::new(self.request.clone()));
        self.agent.wants_search = false;
        self.status.set_if_neq(PathStatus::Waiting);
        if self.active.take().is_some() {
            commands.entity(self.entity).try_remove::<ActivePath>();
        }
    }

    fn register(&mut self, table: &mut RequestTable, is_new: bool) -> Slot {
        let Some(Registration { slot, .. }) = self.agent.registration else {
            let slot = table.register(self.entity, &self.request);
            self.agent.registration = Some(Registration {
                grid: self.request.grid,
                table: table.identity,
                slot,
            });
            return slot;
        };
        if is_new {
            table.renew(slot, &self.request);
        } else if self.request.is_changed() {
            table.set_priority(slot, self.request.priority);
        }
        slot
    }

    /// Queues a search that cancels nothing: for the `goal` of a pursuit, or one that is wanted. It
    /// waits for any under way, so that a goal which moves on every tick cannot starve the unit.
    fn revise(&mut self, table: &mut RequestTable, slot: Slot, goal: Option<&Goal>) {
        let is_going_round =
            || (self.active.as_ref()).is_some_and(|it| it.cursor().is_on_long_detour());
        let goal = goal.filter(|&goal| *goal != self.request.goal && !is_going_round());
        if goal.is_none() && !self.agent.wants_search {
            return;
        }
        let Some(unit) = table.get(slot) else {
            return;
        };
        let is_searching = matches!(unit.wait, Some((Wait::Searching, _)));
        if let Some(active) = self
            .active
            .as_mut()
            .filter(|it| goal.is_some() && (it.is_provisional || !is_searching))
        {
            active.bypass_change_detection().is_outdated = true;
        }
        if is_searching {
            return;
        }
        self.agent.wants_search = false;
        if let Some(goal) = goal {
            table.change_goal(slot, goal);
            self.request.goal.clone_from(goal);
            self.journey.follow_goal(goal);
            self.agent.order = Order::Path(Box::new(self.request.clone()));
        }
        table.enqueue(slot, Lane::of(self.request.priority));
    }
}

//! Reading a unit's question, and handing it an answer.

use bevy::{
    ecs::{change_detection::Tick, entity_disabling::Disabled, query::Allow, system::SystemParam},
    math::URect,
    prelude::*,
};

use super::{
    Slot, Ticket,
    queue::Lane,
    roster::Roster,
    zones::{EVERYWHERE, around},
};
use crate::{
    grid::{Cost, Grid, GridVersion, STEP},
    plugin::{
        ActivePath, FollowPath, GridState, Occupancy, PathFailed, PathFound, PathRequest,
        PathStatus,
    },
    route::{
        Goal, InWall, Path, PathError, PathQuery, PathResult, Verdict, is_intact, judge,
        still_fails,
    },
};

type UnitData = (
    &'static mut PathRequest,
    &'static mut PathStatus,
    Option<&'static mut ActivePath>,
    Has<FollowPath>,
);

/// The components of the units with requests.
#[derive(SystemParam)]
pub(in crate::plugin) struct Units<'w, 's> {
    pub(super) units: Query<'w, 's, UnitData, Allow<Disabled>>,
    occupancy: Res<'w, Occupancy>,
    commands: Commands<'w, 's>,
}

/// One grid's service: its state, its roster and its units' components.
pub(super) struct Clerk<'a, 'w, 's> {
    pub state: &'a mut GridState,
    pub roster: &'a mut Roster,
    pub units: &'a mut Units<'w, 's>,
}

impl Clerk<'_, '_, '_> {
    /// What a unit asks, from where it now is.
    pub fn query(&self, slot: Slot) -> Option<PathQuery> {
        let (request, _, active, follows) =
            self.units.units.get(self.roster.get(slot)?.entity).ok()?;
        let mut query = self.state.settled(request);
        if let Some(active) = active {
            query.from = active.tile();
        }
        if active.is_some() || follows {
            query.in_wall = InWall::StepOut;
        }
        query.rules = (self.units.occupancy).added_to(query.rules, self.roster.get(slot)?.entity);
        Some(query)
    }

    /// Lists a unit again, after the grid has been made anew or has got its first link.
    pub fn relist(&mut self, slot: Slot) -> Option<()> {
        let (request, status, active, _) =
            self.units.units.get(self.roster.get(slot)?.entity).ok()?;
        match (active, status) {
            (Some(active), _) => {
                let watched = watched(self.state.grid.as_ref()?, &request.goal, active);
                self.roster.list(slot, active.remaining(), watched);
            }
            (None, PathStatus::Failed(_)) => {
                self.roster
                    .list_failure(slot, self.state.grid.as_ref()?, request)
            }
            (None, _) => {}
        }
        Some(())
    }

    /// Fails a unit whose grid has lost its tilemaps. It is judged again if they come back.
    pub fn lose_grid(&mut self, slot: Slot) -> Option<()> {
        let (query, version) = (self.query(slot)?, self.state.grid.as_ref()?.version());
        self.roster.end_wait(slot);
        self.give_failure(slot, &query, PathError::NoGrid, version)
    }

    /// Ends the wait of `ticket` with `result`, the answer on `version`. That may be some ticks old,
    /// and `None` if the unit has left the ground that the search covered.
    pub fn answer(
        &mut self,
        ticket: Ticket,
        result: Option<&PathResult>,
        version: GridVersion,
    ) -> Option<()> {
        let since = self.roster.holder(ticket)?.since;
        self.roster.end_wait(ticket.slot);
        self.state.stats.answered += 1;
        self.state.stats.ticks_waited += self.roster.tick - since;
        let query = self.query(ticket.slot)?;
        match result {
            Some(Ok(path)) => self.give_path(ticket.slot, &query, path, version),
            Some(&Err(error)) => self.give_failure(ticket.slot, &query, error, version),
            None => self.ask_again(ticket.slot),
        }
    }

    /// Searches again, with the unit standing still so that it cannot outwalk the answer twice.
    fn ask_again(&mut self, slot: Slot) -> Option<()> {
        let unit = self.roster.get_mut(slot)?;
        unit.has_missed = true;
        let lane = Lane::urgent(unit.priority);
        if let (_, _, Some(mut active), _) = self.units.units.get_mut(unit.entity).ok()? {
            if has_ended(&active) {
                return Some(());
            }
            active.barred_from = active.index + 1;
        }
        self.roster.enqueue(slot, lane);
        Some(())
    }

    fn give_path(
        &mut self,
        slot: Slot,
        query: &PathQuery,
        path: &Path,
        version: GridVersion,
    ) -> Option<()> {
        let grid = self.state.grid.as_ref()?;
        let Some(index) = path.tiles().iter().position(|&tile| tile == query.from) else {
            return self.ask_again(slot);
        };
        let verdict = judge(grid, query, path, index, version);
        let unit = self.roster.get_mut(slot)?;
        // A second broken answer is walked as far as it goes, so that no run of edits can starve it.
        if matches!(verdict, Verdict::Blocked(_)) && !unit.has_missed {
            return self.ask_again(slot);
        }
        let mut new = ActivePath::new(path.clone(), index);
        let (entity, priority) = (unit.entity, unit.priority);
        let (mut request, mut status, old, _) = self.units.units.get_mut(entity).ok()?;
        if old.as_ref().is_some_and(|old| has_ended(old)) {
            return Some(());
        }
        let kept = old.filter(|old| {
            old.remaining_cost() <= new.remaining_cost()
                && (old.path.end(), old.path.guarantee()) == (path.end(), path.guarantee())
                && is_intact(grid, query, &old.path, old.index)
        });
        unit.has_missed = false;
        unit.judged = if verdict == Verdict::Sound {
            grid.version()
        } else {
            version
        };
        new.path.restamp(unit.judged);
        match verdict {
            Verdict::Sound => {}
            Verdict::Doubtful => self.roster.defer(slot, Lane::Shortcut),
            Verdict::Blocked(index) => {
                new.barred_from = index;
                self.roster.defer(slot, Lane::urgent(priority));
            }
        }
        if let Some(mut kept) = kept {
            kept.is_unproved = false;
            if verdict == Verdict::Sound {
                kept.path.restamp(grid.version());
            }
            resume(&mut kept, &mut status);
        } else {
            request.bypass_change_detection().from = query.from;
            self.roster
                .list(slot, new.remaining(), watched(grid, &query.goal, &new));
            announce(
                &mut self.units.commands,
                entity,
                request.last_changed(),
                Ok(new),
            );
        }
        Some(())
    }

    fn give_failure(
        &mut self,
        slot: Slot,
        query: &PathQuery,
        error: PathError,
        version: GridVersion,
    ) -> Option<()> {
        let grid = self.state.grid.as_ref()?;
        let is_current = still_fails(grid, query, error, version);
        let unit = self.roster.get_mut(slot)?;
        if !is_current && !unit.has_missed {
            return self.ask_again(slot);
        }
        // A miss is remembered while the way is shut, so that the next path is walked as far as it
        // goes. A door that shuts whenever a search ends would otherwise starve the unit.
        unit.has_missed &= error == PathError::Unreachable && is_current;
        unit.judged = grid.version();
        let (entity, priority) = (unit.entity, unit.priority);
        let (mut request, mut status, old, _) = self.units.units.get_mut(entity).ok()?;
        if let Some(mut old) = old {
            let gave_up = matches!(error, PathError::NodeLimit | PathError::DepthLimit);
            let still_serves = !old.is_outdated && is_intact(grid, query, &old.path, old.index);
            if has_ended(&old) || (gave_up && still_serves) {
                old.is_unproved = true;
                resume(&mut old, &mut status);
                return Some(());
            }
            old.report(&mut request);
            request.bypass_change_detection().in_wall = query.in_wall;
        }
        self.roster.list_failure(slot, grid, query);
        if !is_current {
            self.roster.defer(slot, Lane::of(priority));
        }
        if *status != PathStatus::Failed(error) {
            announce(
                &mut self.units.commands,
                entity,
                request.last_changed(),
                Err(error),
            );
        }
        Some(())
    }
}

/// Whether the unit has nowhere left to go, whatever the grid does.
pub(super) fn has_ended(active: &ActivePath) -> bool {
    active.is_finished() && !active.path.is_partial() && !active.is_outdated
}

/// Lets a unit go on along the path that it has.
fn resume(active: &mut ActivePath, status: &mut Mut<PathStatus>) {
    active.barred_from = active.path.tiles().len();
    active.is_outdated = false;
    if **status == PathStatus::Waiting {
        **status = PathStatus::Walking;
    }
}

/// The tiles that a cheaper path could pass, were they all to cost 1. If it takes links, they
/// hold an end of one.
fn watched(grid: &Grid, goal: &Goal, active: &ActivePath) -> URect {
    let Cost(cost) = active.remaining_cost();
    let steps = u32::try_from(cost / STEP + 1).unwrap_or(u32::MAX);
    let reach = steps.saturating_mul(grid.plane.lattice.step_reach());
    let start = UVec2::from(active.tile());
    let has_links = grid.plane.passages.link_count() > 0;
    let (centre, radius) = match goal {
        _ if active.path.is_partial() || active.path.next_link(0).is_some() => return EVERYWHERE,
        Goal::Tile(_) | Goal::Near(_) => {
            let end = UVec2::from(active.path.end());
            // The way to the first link, or on from the last, is at most half of the whole.
            let aside = if has_links {
                start.chebyshev_distance(end) / 2 + 1
            } else {
                0
            };
            ((start + end) / 2, reach / 2 + 1 + aside)
        }
        _ => (start, reach),
    };
    around(centre, radius)
}

/// Gives a unit its answer and tells its observers, unless an earlier observer has meanwhile
/// changed its request, which was last changed at `asked`.
pub(super) fn announce(
    commands: &mut Commands,
    entity: Entity,
    asked: Tick,
    answer: Result<ActivePath, PathError>,
) {
    commands.queue(move |world: &mut World| {
        let Ok(mut unit) = world.get_entity_mut(entity) else {
            return;
        };
        if unit
            .get_change_ticks::<PathRequest>()
            .is_none_or(|ticks| ticks.changed != asked)
        {
            return;
        }
        if let Some(mut status) = unit.get_mut::<PathStatus>() {
            *status = match &answer {
                Ok(active) if active.barred_from <= active.path.steps() => PathStatus::Waiting,
                Ok(_) => PathStatus::Walking,
                Err(error) => PathStatus::Failed(*error),
            };
        }
        match answer {
            Ok(active) => {
                let path = active.path.clone();
                unit.insert(active);
                world.trigger(PathFound { entity, path });
            }
            Err(error) => {
                unit.remove::<ActivePath>();
                world.trigger(PathFailed { entity, error });
            }
        }
    });
}

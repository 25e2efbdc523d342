//! Reading a unit's question, and handing it an answer.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::IRect,
    prelude::*,
};

use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, EVERYWHERE, Grid, GridVersion, STEP, SignedTilePos, Wrap, around},
    plugin::{
        ActivePath, Agent, FollowPath, GridState, Journey, Lane, Mode, Order, PathBudget,
        PathFailed, PathFound, PathRequest, PathStatus, ProvisionalPaths, Pursue, RequestTable,
        Slot, Steer, Ticket, is_disabled, is_not_worth_turning, repriced,
    },
    route::{
        Goal, InWall, Mender, Nearness, Path, PathError, PathQuery, PathResult, Validity,
        is_intact, still_fails, validate,
    },
    search::Guarantee,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct UnitData {
    pub request: &'static PathRequest,
    pub agent: &'static mut Agent,
    pub journey: &'static Journey,
    pub status: &'static PathStatus,
    pub active: Option<&'static mut ActivePath>,
    pub follows: Has<FollowPath>,
    pub is_steered: Has<Steer>,
    pursues: Has<Pursue>,
}

/// The components of the units with requests.
#[derive(SystemParam)]
pub(crate) struct Units<'w, 's> {
    pub(crate) units: Query<'w, 's, UnitData>,
    pub(crate) provisional: Res<'w, ProvisionalPaths>,
    pub(crate) budget: Res<'w, PathBudget>,
    pub(crate) mode: Res<'w, Mode>,
    pub(crate) mender: Local<'s, Mender>,
    pub(crate) commands: Commands<'w, 's>,
}

/// One grid's service: its state, its table and its units' components.
pub(crate) struct ServiceContext<'a, 'w, 's> {
    pub state: &'a mut GridState,
    pub table: &'a mut RequestTable,
    pub units: &'a mut Units<'w, 's>,
    /// The work done that the budget has yet to be charged for.
    pub work: u64,
}

impl ServiceContext<'_, '_, '_> {
    pub fn take_work(&mut self) -> u64 {
        core::mem::take(&mut self.work)
    }

    /// What a unit asks, from where it now is.
    pub fn query(&self, slot: Slot) -> Option<PathQuery> {
        let unit = self.units.units.get(self.table.get(slot)?.entity).ok()?;
        let mut query = self.state.settled(unit.request);
        if let Some(active) = unit.active {
            query.from = active.tile();
        }
        if unit.follows || unit.is_steered || unit.journey.has_begun() {
            query.in_wall = InWall::StepOut;
        }
        query.max_cost = query.max_cost.map(|limit| limit - unit.journey.spent());
        Some(query)
    }

    /// Ends the wait of a paused unit, which may be told nothing. It is searched for once it goes on.
    pub fn put_off_if_paused(&mut self, slot: Slot) -> bool {
        let entity = self.table.get(slot).map(|unit| unit.entity);
        let unit = entity.and_then(|entity| self.units.units.get_mut(entity).ok());
        let Some(mut unit) = unit.filter(|unit| unit.agent.is_paused || unit.agent.is_escaping)
        else {
            return false;
        };
        unit.agent.wants_search = true;
        self.table.end_wait(slot);
        true
    }

    /// Lists a unit again, after the grid has been made anew or has got its first link.
    pub fn relist(&mut self, slot: Slot) -> Option<()> {
        let UnitDataReadOnlyItem {
            request,
            status,
            active,
            ..
        } = self.units.units.get(self.table.get(slot)?.entity).ok()?;
        match (active, status) {
            (Some(active), _) => {
                self.table
                    .list(slot, self.state.grid.as_ref()?, request, active);
            }
            (None, PathStatus::Failed(_)) => {
                self.table
                    .list_failure(slot, self.state.grid.as_ref()?, request)
            }
            (None, _) => {}
        }
        Some(())
    }

    /// Ends the wait of `ticket` with `result`, the answer on `version`. That may be some ticks old,
    /// and `None` if the unit has left the ground that the search covered.
    pub fn answer(
        &mut self,
        ticket: Ticket,
        result: Option<&PathResult>,
        version: GridVersion,
    ) -> Option<()> {
        let (since, slot) = (self.table.holder(ticket)?.since, ticket.slot);
        if self.put_off_if_paused(slot) {
            return None;
        }
        self.table.end_wait(slot);
        self.table.given_up.remove(&slot);
        self.table.get_mut(slot)?.cancellations = 0;
        self.state.stats.answered += 1;
        self.state.stats.ticks_waited += self.table.tick - since;
        let (query, unit) = (self.query(slot)?, self.table.get(slot)?);
        let (unit, grid) = (self.units.units.get(unit.entity).ok()?, self.state.grid()?);
        // A unit that has arrived stays, whatever has happened to the map while it was saved.
        let found = result.and_then(|result| result.as_ref().ok());
        let is_gathered = found.is_some_and(|path| is_gathered(grid, &query, unit.journey, path));
        if (unit.journey.is_complete() || is_gathered) && unit.active.is_none() && !unit.pursues {
            let path = Path::standing(grid, &query, is_gathered);
            return self.give_path(slot, &query, &path, path.version());
        }
        match result {
            Some(Ok(path)) => self.give_path(slot, &query, path, version),
            Some(&Err(error)) => self.give_failure(slot, &query, error, version),
            None => self.ask_again(slot),
        }
    }

    /// Searches again. A unit that takes no provisional path stands still, so that it cannot outwalk
    /// the answer twice.
    fn ask_again(&mut self, slot: Slot) -> Option<()> {
        let walks_on = self.takes_provisional(slot);
        let unit = self.table.get_mut(slot)?;
        unit.has_missed = true;
        let lane = Lane::urgent(unit.priority);
        if let Some(mut active) = self.units.units.get_mut(unit.entity).ok()?.active {
            if has_ended(&active) {
                return Some(());
            }
            if !walks_on {
                let next = active.index + 1;
                active.bar_from(next);
            }
        }
        self.table.enqueue(slot, lane);
        Some(())
    }

    fn give_path(
        &mut self,
        slot: Slot,
        query: &PathQuery,
        path: &Path,
        version: GridVersion,
    ) -> Option<()> {
        let (grid, walks_on) = (self.state.grid.as_ref()?, self.takes_provisional(slot));
        let has_just_set_off = self.has_just_set_off(slot);
        let mut new = match path.tiles().iter().position(|&tile| tile == query.from) {
            Some(index) => ActivePath::new(path.clone(), index),
            None => match walks_on
                .then(|| {
                    self.units
                        .mender
                        .rejoin(grid, query, (path, 0), &mut self.work)
                })
                .flatten()
            {
                Some(rejoined) => ActivePath::provisional(rejoined, 0),
                None => return self.ask_again(slot),
            },
        };
        let validity = match validate(grid, query, &new.path, new.index, version, &mut self.work) {
            Validity::Valid if new.is_provisional => Validity::Doubtful,
            validity => validity,
        };
        let has_missed = self.table.get(slot)?.has_missed;
        // A second broken answer is walked as far as it goes, so that no run of edits can starve it.
        if matches!(validity, Validity::Blocked(_)) && !has_missed && !walks_on {
            return self.ask_again(slot);
        }
        let unit = self.table.serve(slot)?;
        let (entity, priority) = (unit.entity, unit.priority);
        let UnitDataItem {
            active: old,
            journey,
            ..
        } = self.units.units.get_mut(entity).ok()?;
        if old.as_ref().is_some_and(|old| has_ended(old)) {
            return Some(());
        }
        let mut old = old.filter(|_| !has_just_set_off);
        if let Some(old) = &mut old
            && unit.setbacks.refuse(old, &new)
            && let Some(path) = repriced(grid, query, old)
        {
            (**old, unit.validated, unit.has_missed) =
                (ActivePath::new(path, 0), grid.version(), false);
            self.table.list(slot, grid, query, old);
            return Some(());
        }
        let mut is_as_good = false;
        let kept = old.filter(|old| {
            // A way round other units is kept, unless the edit has saved more than it cost.
            let excess = old.cursor().excess();
            is_as_good = query.rules.points.is_none()
                && old.remaining_cost() <= new.remaining_cost() + excess
                && old.path.end() == path.end()
                && (old.path.guarantee() == new.path.guarantee() || excess > Cost::ZERO);
            let is_near_enough =
                old.path.end() == path.end() && is_not_worth_turning(grid, old, &new);
            (is_as_good || is_near_enough || is_gathered(grid, query, journey, path))
                && is_intact(grid, query, &old.path, old.index)
        });
        unit.has_missed = false;
        unit.validated = if validity == Validity::Valid {
            grid.version()
        } else {
            version
        };
        new.path.restamp(unit.validated);
        match validity {
            Validity::Valid => {}
            Validity::Doubtful => self.table.defer(slot, Lane::Shortcut),
            Validity::Blocked(index) => {
                new.bar_from(index);
                self.table.defer(slot, Lane::urgent(priority));
            }
        }
        if let Some(mut kept) = kept {
            (kept.is_unproved, kept.is_provisional) = (false, kept.is_provisional && !is_as_good);
            if validity == Validity::Valid {
                kept.path.restamp(grid.version());
            }
            kept.resume();
        } else {
            self.table.list(slot, grid, query, &new);
            announce(&mut self.units.commands, entity, Ok(new));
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
        let has_just_set_off = self.has_just_set_off(slot);
        let is_current = still_fails(grid, query, error, version, &mut self.work);
        let unit = self.table.get_mut(slot)?;
        if !is_current && !unit.has_missed {
            return self.ask_again(slot);
        }
        // A miss is remembered while the way is shut, so that the next path is walked as far as it
        // goes. A door that shuts whenever a search ends would otherwise starve the unit.
        unit.has_missed &= error == PathError::Unreachable && is_current;
        unit.validated = grid.version();
        let (entity, priority) = (unit.entity, unit.priority);
        let UnitDataItem { status, active, .. } = self.units.units.get_mut(entity).ok()?;
        let gave_up = matches!(error, PathError::NodeLimit | PathError::DepthLimit);
        // A search that is not exact can miss a path that is within the cost limit.
        let is_exact = query
            .settings
            .as_ref()
            .is_none_or(|it| it.guarantee(grid.topology()) == Guarantee::Cheapest);
        if gave_up || (error == PathError::CostLimit && !is_exact) {
            self.table.given_up.insert(slot);
        }
        if let Some(mut old) = active {
            let still_serves = !old.is_outdated && is_intact(grid, query, &old.path, old.index);
            if has_ended(&old) || (gave_up && still_serves) {
                old.is_unproved = true;
                old.resume();
                return Some(());
            }
        }
        self.table.list_failure(slot, grid, query);
        if !is_current {
            self.table.defer(slot, Lane::of(priority));
        }
        if *status != PathStatus::Failed(error) || has_just_set_off {
            announce(&mut self.units.commands, entity, Err(error));
        }
        Some(())
    }
}

/// Whether a unit has stopped among others near a tile that none can reach, and `path` leads no
/// nearer to it than the spot that they gathered round.
fn is_gathered(grid: &Grid, query: &PathQuery, journey: &Journey, path: &Path) -> bool {
    let (&Goal::Near(goal), Some(aim)) = (&query.goal, journey.aim()) else {
        return false;
    };
    let lattice = &grid.costmap.lattice;
    let distance = |pos| Nearness::new(&grid.costmap, goal).of([lattice.coords_of(pos)]);
    journey.has_stopped_short()
        && aim != query.from
        && grid.is_open(query.from)
        && grid.is_open(aim)
        && distance(path.end()) >= distance(aim)
}

/// Whether the unit has nowhere left to go, whatever the grid does.
pub(crate) fn has_ended(active: &ActivePath) -> bool {
    active.is_finished() && !active.path.is_partial() && !active.is_outdated
}

/// The tiles that a cheaper path could pass, were they all to cost 1. If it takes links, they
/// hold an end of one.
pub(crate) fn watched(grid: &Grid, query: &PathQuery, active: &ActivePath) -> IRect {
    let (Cost(cost), lattice) = (active.remaining_cost(), &grid.costmap.lattice);
    let steps = u32::try_from(cost / STEP + 1).unwrap_or(u32::MAX);
    let from_start = lattice.near(around(active.tile(), 0), steps);
    match (&query.goal, query.goal.step_range()) {
        _ if active.path.is_partial()
            || active.path.next_link(0).is_some()
            || query.rules.points.is_some() =>
        {
            EVERYWHERE
        }
        (Goal::Tile(_) | Goal::Near(_), _) if lattice.wrap == Wrap::None => {
            let (start, end) = (active.tile().signed(), active.path.end().signed());
            // The way to the first link, or on from the last, is at most half of the whole.
            let aside = u32::from(grid.has_links()) * (start.chebyshev_distance(end) / 2 + 1);
            let middle = TilePos::from_signed((start + end) >> 1);
            around(
                middle,
                steps.saturating_mul(lattice.step_reach()) / 2 + 1 + aside,
            )
        }
        (_, Some(range)) if range.max > 1 => from_start.union(range.area(&grid.costmap)),
        _ => from_start,
    }
}

/// Gives a unit its answer and tells its observers, unless an earlier observer has meanwhile
/// disabled it or changed its request.
pub(crate) fn announce(
    commands: &mut Commands,
    entity: Entity,
    answer: Result<ActivePath, PathError>,
) {
    commands.queue(move |world: &mut World| _ = deliver(world, entity, answer));
}

fn deliver(world: &mut World, entity: Entity, answer: Result<ActivePath, PathError>) -> Option<()> {
    let is_paused = is_disabled(world, entity);
    let mut unit = world.get_entity_mut(entity).ok()?;
    if is_paused || !unit.get::<Agent>()?.is_carrying_out(unit.get()?) {
        unit.get_mut::<Agent>()?.order = Order::None;
        return None;
    }
    let has_more_to_do = match &answer {
        Ok(active) => !active.is_finished(),
        Err(error) => *error != PathError::NoGrid,
    };
    let pursues = unit.contains::<Pursue>();
    let mut journey = unit.get::<Journey>()?.clone();
    if has_more_to_do && (pursues || (answer.is_ok() && journey.has_stopped_short())) {
        journey.go_on();
    }
    answer
        .iter()
        .for_each(|active| journey.begin(active.path.end()));
    let status = answer.as_ref().map_or_else(
        |&error| PathStatus::Failed(error),
        |active| active.status(&journey, false),
    );
    unit.get_mut::<Journey>()?.set_if_neq(journey);
    unit.get_mut::<PathStatus>()?.set_if_neq(status);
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
    Some(())
}

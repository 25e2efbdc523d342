//! The units that have a request on one grid, and what each is waiting for.

use core::hash::{BuildHasher, Hash};
use std::collections::BTreeSet;

use bevy::{ecs::entity::MapEntities, math::IRect, platform::hash::FixedHasher, prelude::*};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};
use fixedbitset::FixedBitSet;
use slab::Slab;

use crate::{
    grid::{EVERYWHERE, Grid, GridVersion, Identity, around},
    plugin::{
        ActivePath, Lane, Listing, PathRequest, Priority, Queue, Setbacks, Turn, Zones, watched,
    },
    route::{Goal, PathQuery},
};

/// A unit's place in its grid's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Slot(pub usize);

/// A unit's place in the table of one grid.
#[derive(Clone, Copy, MapEntities)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Registration {
    #[entities]
    pub grid: Entity,
    pub table: Identity,
    pub slot: Slot,
}

/// One wait of one unit. It goes void when the wait ends or is cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Ticket {
    serial: u64,
    pub slot: Slot,
}

/// A hash of a goal.
type GoalKey = u64;

fn key(value: impl Hash) -> u64 {
    FixedHasher.hash_one(value)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Wait {
    /// A search that outlasts the tick is under way for it, or is next in line.
    Searching,
    Queued(Lane),
}

/// A lane, the steps that the unit can still walk, and a serial number.
type StandbyPlace = (Lane, usize, u64);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RequestEntry {
    pub entity: Entity,
    pub priority: Priority,
    goal: GoalKey,
    /// The last version on which its answer is known to have been sound.
    pub validated: GridVersion,
    /// Whether an answer has come too late to be of use since it last had a path.
    pub has_missed: bool,
    pub wait: Option<(Wait, Ticket)>,
    /// The tick on which its wait began.
    pub since: u64,
    /// How many paths the table's units had been given when it was last given one.
    pub served: u64,
    /// How many of its searches have been cancelled since it was last answered.
    pub cancellations: u32,
    pub setbacks: Setbacks,
    /// The last tick on which it was sent a provisional path, which reaches it only as that tick ends.
    pub set_off: Option<u64>,
    /// Its place among those that may need a provisional path.
    standby: Option<StandbyPlace>,
    listing: Listing,
}

#[derive(Component, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RequestTable {
    /// A grid that is removed and added again has another table.
    pub identity: Identity,
    units: Slab<RequestEntry>,
    /// The version up to which edits have been matched with units, and whether it had links.
    pub validated: Option<(GridVersion, bool)>,
    queue: Queue,
    /// The units queued for a search that have not yet been weighed for a shared search.
    by_goal: BTreeSet<(GoalKey, Slot)>,
    /// The waiting units that may have no way to walk meanwhile, most pressing first.
    standby: BTreeSet<(StandbyPlace, Slot)>,
    /// Units to be queued as the tick ends.
    deferred: Vec<(Slot, Lane)>,
    /// The units whose last search stopped at a limit, which another kind of search may not reach.
    pub given_up: BTreeSet<Slot>,
    pub zones: Zones,
    serial: u64,
    paths_given: u64,
    pub tick: u64,
    waiting: usize,
    /// The sum of the ticks on which those waits began.
    began: u64,
}

fn holder(units: &Slab<RequestEntry>, ticket: Ticket) -> Option<&RequestEntry> {
    let unit = units.get(ticket.slot.0);
    unit.filter(|unit| unit.wait.is_some_and(|wait| wait.1 == ticket))
}

impl MapEntities for RequestTable {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.units
            .iter_mut()
            .for_each(|(_, unit)| unit.entity.map_entities(mapper));
    }
}

impl RequestTable {
    pub fn register(&mut self, entity: Entity, request: &PathRequest) -> Slot {
        let priority = request.priority;
        let slot = Slot(self.units.insert(RequestEntry {
            entity,
            priority,
            goal: key(&request.goal),

            validated: GridVersion::default(),
            has_missed: false,
            wait: None,
            since: self.tick,
            served: 0,
            cancellations: 0,
            setbacks: default(),
            set_off: None,
            standby: None,
            listing: Listing::default(),
        }));
        self.enqueue(slot, Lane::of(priority));
        slot
    }

    /// Gives a unit a new request. One that is still queued keeps its place.
    pub fn renew(&mut self, slot: Slot, request: &PathRequest) {
        let (priority, goal) = (request.priority, key(&request.goal));
        self.unlist(slot);
        let lane = Lane::of(priority);
        let Some(unit) = self.get_mut(slot) else {
            return;
        };

        let old_goal = core::mem::replace(&mut unit.goal, goal);
        (unit.priority, unit.has_missed, unit.setbacks) = (priority, false, default());
        unit.cancellations += u32::from(matches!(unit.wait, Some((Wait::Searching, _))));
        let keeps_place = matches!(unit.wait, Some((Wait::Queued(queued), _)) if queued == lane);
        self.by_goal.remove(&(old_goal, slot));
        if keeps_place {
            self.by_goal.insert((goal, slot));
            self.stand_by(slot, lane, 0);
        } else {
            self.end_wait(slot);
            self.enqueue(slot, lane);
        }
    }

    /// Moves a unit that is queued at another priority to the lane for this one.
    pub fn set_priority(&mut self, slot: Slot, priority: Priority) {
        let Some(unit) = self.get_mut(slot).filter(|unit| unit.priority != priority) else {
            return;
        };
        let old = Lane::of(core::mem::replace(&mut unit.priority, priority));
        if matches!(unit.wait, Some((Wait::Queued(lane), _)) if lane == old) {
            self.end_wait(slot);
            self.enqueue(slot, Lane::of(priority));
        }
    }

    /// Queues again the units whose searches stopped at a limit.
    pub fn retry_given_up(&mut self) {
        for slot in core::mem::take(&mut self.given_up) {
            if let Some(priority) = self.get(slot).map(|unit| unit.priority) {
                self.enqueue(slot, Lane::of(priority));
            }
        }
    }

    /// Notes that a unit's goal has moved. One that is queued keeps its place.
    pub fn change_goal(&mut self, slot: Slot, goal: &Goal) {
        let Some(unit) = self.get_mut(slot) else {
            return;
        };
        let goal = key(goal);
        unit.setbacks = default();
        let old_goal = core::mem::replace(&mut unit.goal, goal);
        if self.by_goal.remove(&(old_goal, slot)) {
            self.by_goal.insert((goal, slot));
        }
    }

    pub fn dismiss(&mut self, Registration { table, slot, .. }: Registration) {
        if table != self.identity {
            return;
        }
        self.given_up.remove(&slot);
        self.end_wait(slot);
        self.unlist(slot);
        self.units.try_remove(slot.0);
    }

    /// Notes that a unit is being given a path.
    pub fn serve(&mut self, slot: Slot) -> Option<&mut RequestEntry> {
        self.paths_given += 1;
        let unit = self.units.get_mut(slot.0)?;
        unit.served = self.paths_given;
        Some(unit)
    }

    /// Has the slots that new units get depend only on those that are taken.
    pub fn settle(&mut self) {
        self.units = core::mem::take(&mut self.units).into_iter().collect();
    }

    pub fn get(&self, slot: Slot) -> Option<&RequestEntry> {
        self.units.get(slot.0)
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut RequestEntry> {
        self.units.get_mut(slot.0)
    }

    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub fn entries(&self) -> impl Iterator<Item = &RequestEntry> {
        self.units.iter().map(|(_, unit)| unit)
    }

    pub fn slots(&self) -> FixedBitSet {
        self.units.iter().map(|(slot, _)| slot).collect()
    }

    /// The unit that holds `ticket`, unless that is void.
    pub fn holder(&self, ticket: Ticket) -> Option<&RequestEntry> {
        holder(&self.units, ticket)
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// The ticks that those who wait have waited so far, added up.
    pub fn ticks_waiting(&self) -> u64 {
        self.waiting as u64 * self.tick - self.began
    }

    pub fn has_queue(&self) -> bool {
        self.waiting > 0 && self.queue.len() > 0
    }

    /// Queues a unit in `lane`, unless it already waits for as much or more.
    pub fn enqueue(&mut self, slot: Slot, lane: Lane) {
        self.enqueue_to_search(slot, lane);
        if lane != Lane::Review {
            self.stand_by(slot, lane, 0);
        }
    }

    /// As [`Self::enqueue`], without putting it on standby.
    pub fn enqueue_to_search(&mut self, slot: Slot, lane: Lane) {
        let Some(unit) = self.get(slot) else { return };
        let is_covered = match unit.wait {
            None => false,
            Some((Wait::Queued(Lane::Review), _)) => lane == Lane::Review,
            Some((Wait::Queued(queued), _)) => lane == Lane::Review || queued <= lane,
            Some((Wait::Searching, _)) => true,
        };
        if is_covered {
            return;
        }
        if lane != Lane::Review {
            self.by_goal.insert((unit.goal, slot));
        }
        if let Some(ticket) = self.begin_wait(slot, Wait::Queued(lane)) {
            self.queue.push(lane, ticket);
        }
        (self.queue).prune(self.waiting, |ticket| holder(&self.units, ticket).is_some());
    }

    /// Has a waiting unit that can walk `steps` more looked at for a provisional path.
    pub fn stand_by(&mut self, slot: Slot, lane: Lane, steps: usize) {
        let Some(unit) = self.units.get_mut(slot.0).filter(|unit| {
            unit.standby
                .is_none_or(|old| (lane, steps) < (old.0, old.1))
        }) else {
            return;
        };
        self.serial += 1;
        if let Some(old) = unit.standby.replace((lane, steps, self.serial)) {
            self.standby.remove(&(old, slot));
        }
        self.standby.insert(((lane, steps, self.serial), slot));
    }

    pub fn standby_count(&self) -> usize {
        self.standby.len()
    }

    pub fn first_on_standby(&self) -> Option<Slot> {
        Some(self.standby.first()?.1)
    }

    pub fn end_standby(&mut self, slot: Slot) {
        if let Some(place) = self.get_mut(slot).and_then(|unit| unit.standby.take()) {
            self.standby.remove(&(place, slot));
        }
    }

    /// Queues a unit that has just been answered. The answer reaches its components only as the
    /// tick ends, and the next must be weighed against it.
    pub fn defer(&mut self, slot: Slot, lane: Lane) {
        self.deferred.push((slot, lane));
    }

    pub fn enqueue_deferred(&mut self) {
        for (slot, lane) in core::mem::take(&mut self.deferred) {
            self.enqueue(slot, lane);
        }
    }

    /// Takes a unit out of the queue, for a search that outlasts the tick.
    pub fn begin_search(&mut self, slot: Slot) -> Option<Ticket> {
        self.by_goal.remove(&(self.get(slot)?.goal, slot));
        self.begin_wait(slot, Wait::Searching)
    }

    /// [`Self::begin_search`] for those who still hold `tickets`. Returns their new ones.
    pub fn set_aside(&mut self, tickets: impl Iterator<Item = Ticket>) -> Vec<Ticket> {
        let moved = |ticket: Ticket| {
            self.holder(ticket)?;
            self.begin_search(ticket.slot)
        };
        tickets.filter_map(moved).collect()
    }

    /// Queues again a unit whose search has been dropped.
    pub fn send_back(&mut self, ticket: Ticket) {
        if let Some(priority) = self.holder(ticket).map(|unit| unit.priority) {
            self.end_wait(ticket.slot);
            self.enqueue(ticket.slot, Lane::urgent(priority));
        }
    }

    fn begin_wait(&mut self, slot: Slot, wait: Wait) -> Option<Ticket> {
        self.serial += 1;
        let (serial, tick) = (self.serial, self.tick);
        let ticket = Ticket { serial, slot };
        let unit = self.get_mut(slot)?;
        if unit.wait.replace((wait, ticket)).is_none() {
            unit.since = tick;
            (self.waiting, self.began) = (self.waiting + 1, self.began + tick);
        }
        Some(ticket)
    }

    pub fn end_wait(&mut self, slot: Slot) {
        self.end_standby(slot);
        if let Some(unit) = self.get_mut(slot)
            && unit.wait.take().is_some()
        {
            let (goal, since) = (unit.goal, unit.since);
            self.by_goal.remove(&(goal, slot));
            (self.waiting, self.began) = (self.waiting - 1, self.began - since);
        }
    }

    /// The next turn that is not void, and its lane.
    pub fn next_turn(&mut self) -> Option<(Turn, Lane)> {
        let lane = |ticket| match holder(&self.units, ticket)?.wait? {
            (Wait::Queued(lane), _) => Some(lane),
            (Wait::Searching, _) => None,
        };
        let turn = self.queue.pop(|ticket| lane(ticket).is_some())?;
        Some((turn, lane(turn.ticket)?))
    }

    /// The next unit whose answer is to be validated, ahead of its turn.
    pub fn next_review(&mut self) -> Option<Slot> {
        Some(
            self.queue
                .pop_review(|ticket| holder(&self.units, ticket).is_some())?
                .slot,
        )
    }

    pub fn put_back(&mut self, turn: Turn) {
        self.queue.put_back(turn);
    }

    /// The queued units with the goal of the unit in `slot`, if there are at least `least`.
    /// They are not given again.
    pub fn take_same_goal(&mut self, slot: Slot, least: usize) -> Option<Vec<Slot>> {
        let goal = self.get(slot)?.goal;
        let range = (goal, Slot(0))..=(goal, Slot(usize::MAX));
        let from_goal = self.by_goal.range(range.start()..);
        from_goal
            .take_while(|entry| entry.0 == goal)
            .nth(least - 1)?;
        Some(
            self.by_goal
                .extract_if(range, |_| true)
                .map(|(_, slot)| slot)
                .collect(),
        )
    }

    /// Has the edits that may break or better a unit's path find it.
    pub fn list(&mut self, slot: Slot, grid: &Grid, query: &PathQuery, active: &ActivePath) {
        let sighted = query.goal.step_range().filter(|range| range.needs_sight);
        let areas = sighted.into_iter().map(|range| range.area(&grid.costmap));
        self.list_under(
            slot,
            active.remaining(),
            areas,
            watched(grid, query, active),
        );
    }

    /// Has a cheaper tile anywhere find a unit with no path, and so too any edit at either end of
    /// its query, which can change the reason.
    pub fn list_failure(&mut self, slot: Slot, grid: &Grid, query: &PathQuery) {
        let range = query.goal.step_range();
        let area = |&tile| range.map_or(around(tile, 0), |range| range.area(&grid.costmap));
        self.list_under(
            slot,
            &[query.from],
            query.goal.tiles().iter().map(area),
            EVERYWHERE,
        );
    }

    fn list_under(
        &mut self,
        slot: Slot,
        tiles: &[TilePos],
        areas: impl Iterator<Item = IRect>,
        watched: IRect,
    ) {
        self.unlist(slot);
        if let Some(unit) = self.units.get_mut(slot.0) {
            unit.listing = self.zones.list(slot, tiles, areas, watched);
        }
    }

    pub fn unlist(&mut self, slot: Slot) {
        if let Some(unit) = self.units.get_mut(slot.0) {
            self.zones.unlist(slot, &core::mem::take(&mut unit.listing));
        }
    }

    /// Cuts the zones for storage of this size. Returns whether that changed them, so that every unit must be listed again.
    pub fn fit_zones(&mut self, size: TilemapSize) -> bool {
        let is_other = self.zones.size != size;
        if is_other {
            self.zones = Zones::new(size);
        }
        is_other
    }
}

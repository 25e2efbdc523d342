//! The units that have a request on one grid.

mod listing;
mod waits;

use core::hash::{BuildHasher, Hash};
use std::collections::BTreeSet;

use bevy::{ecs::entity::MapEntities, platform::hash::FixedHasher, prelude::*};
use fixedbitset::FixedBitSet;
use slab::Slab;

pub(crate) use self::waits::*;
use crate::{
    grid::{GridVersion, Identity},
    plugin::{Doors, Lane, Listing, PathRequest, Priority, Queue, Setbacks, Zones},
    route::Goal,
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

/// A hash of a goal.
type GoalKey = u64;

fn key(value: impl Hash) -> u64 {
    FixedHasher.hash_one(value)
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
    pub doors: Doors,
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
    /// Among them are all that wait for a door.
    at_doors: BTreeSet<Slot>,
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
            doors: default(),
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
        (unit.priority, unit.has_missed) = (priority, false);
        (unit.setbacks, unit.doors) = default();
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
}

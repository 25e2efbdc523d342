//! Who waits for what: a turn in the queue, a search, a provisional path or a door.

use slab::Slab;

use super::{RequestEntry, RequestTable, Slot};
use crate::plugin::{Lane, Turn};

/// One wait of one unit. It goes void when the wait ends or is cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Ticket {
    serial: u64,
    pub slot: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Wait {
    /// A search that outlasts the tick is under way for it, or is next in line.
    Searching,
    Queued(Lane),
    /// It keeps to its path until a door reopens, or until this tick.
    AtDoor(u64),
}

fn holder(units: &Slab<RequestEntry>, ticket: Ticket) -> Option<&RequestEntry> {
    let unit = units.get(ticket.slot.0);
    unit.filter(|unit| unit.wait.is_some_and(|wait| wait.1 == ticket))
}

impl RequestTable {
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
            Some((Wait::Queued(Lane::Review) | Wait::AtDoor(_), _)) => lane == Lane::Review,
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

    /// Has a unit wait for a door, in place of any answer.
    pub fn wait_at_door(&mut self, slot: Slot, until: u64) {
        self.end_wait(slot);
        self.begin_wait(slot, Wait::AtDoor(until));
        self.at_doors.insert(slot);
    }

    /// The units that wait for a door, and until when.
    pub fn at_doors(&mut self) -> Vec<(Slot, u64)> {
        let until = |slot: Slot| match self.units.get(slot.0)?.wait? {
            (Wait::AtDoor(until), _) => Some((slot, until)),
            _ => None,
        };
        self.at_doors.retain(|&slot| until(slot).is_some());
        self.at_doors.iter().copied().filter_map(until).collect()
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
            (Wait::Searching | Wait::AtDoor(_), _) => None,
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
}

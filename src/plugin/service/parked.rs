//! Searches too long for a tick, waiting for the one that is under way.

use std::collections::BTreeMap;

use super::{
    Ticket,
    queue::{Lane, Queue},
};

/// Units that share a long search.
pub(super) struct Party {
    pub tickets: Vec<Ticket>,
    /// Whether they share only their goal, rather than their whole query.
    pub is_crowd: bool,
}

/// A queue of its own, so that priorities hold among long searches too.
#[derive(Default)]
pub(super) struct Parked {
    queue: Queue,
    /// Each under its first ticket.
    parties: BTreeMap<Ticket, Party>,
}

impl Parked {
    pub fn push(&mut self, lane: Lane, party: Party) {
        if let Some(&first) = party.tickets.first() {
            self.queue.push(lane, first);
            self.parties.insert(first, party);
        }
    }

    pub fn pop(&mut self) -> Option<Party> {
        self.parties.remove(&self.queue.pop()?.ticket)
    }

    pub fn is_empty(&self) -> bool {
        self.parties.is_empty()
    }
}

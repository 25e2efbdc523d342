//! Searches too long for a tick, waiting for the one that is under way.

use std::collections::BTreeMap;

use super::{
    Roster, Ticket,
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

    /// The next party in which somebody still waits.
    pub fn pop(&mut self, roster: &Roster) -> Option<Party> {
        let turn = self.queue.pop(keep_waiting(&mut self.parties, roster))?;
        self.parties.remove(&turn.ticket)
    }

    /// Keeps the parties in which nobody waits from piling up.
    pub fn prune(&mut self, roster: &Roster) {
        (self.queue).prune(roster.waiting(), keep_waiting(&mut self.parties, roster));
    }

    pub fn is_empty(&self) -> bool {
        self.parties.is_empty()
    }
}

/// Says whether anybody still waits in the party under a ticket, and drops the party if not.
fn keep_waiting(
    parties: &mut BTreeMap<Ticket, Party>,
    roster: &Roster,
) -> impl FnMut(Ticket) -> bool {
    let waits = |&ticket: &Ticket| roster.holder(ticket).is_some();
    move |first| {
        let is_kept = (parties.get(&first)).is_some_and(|party| party.tickets.iter().any(waits));
        if !is_kept {
            parties.remove(&first);
        }
        is_kept
    }
}

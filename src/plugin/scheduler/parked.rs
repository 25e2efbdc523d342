//! Searches too long for a tick, waiting for the one that is under way.

use std::collections::BTreeMap;

use crate::plugin::{Lane, Queue, RequestTable, Ticket};

/// Units that share a sliced search.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SearchGroup {
    pub tickets: Vec<Ticket>,
    /// Whether they share only their goal, rather than their whole query.
    pub is_shared: bool,
    pub lane: Lane,
}

/// A queue of its own, so that priorities hold among sliced searches too.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Parked {
    queue: Queue,
    /// Each under its first ticket.
    groups: BTreeMap<Ticket, SearchGroup>,
}

impl Parked {
    pub fn push(&mut self, group: SearchGroup) {
        if let Some(&first) = group.tickets.first() {
            self.queue.push(group.lane, first);
            self.groups.insert(first, group);
        }
    }

    /// The next group in which somebody still waits, of the lanes before `end`.
    pub fn pop(&mut self, end: Option<Lane>, table: &RequestTable) -> Option<SearchGroup> {
        let turn = self
            .queue
            .pop_before(end, keep_waiting(&mut self.groups, table))?;
        self.groups.remove(&turn.ticket)
    }

    /// Keeps the groups in which nobody waits from piling up.
    pub fn prune(&mut self, table: &RequestTable) {
        (self.queue).prune(table.waiting(), keep_waiting(&mut self.groups, table));
    }

    pub fn has_any_before(&self, end: Option<Lane>) -> bool {
        self.queue.has_any_before(end)
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }
}

/// Says whether anybody still waits in the group under a ticket, and drops the group if not.
fn keep_waiting(
    groups: &mut BTreeMap<Ticket, SearchGroup>,
    table: &RequestTable,
) -> impl FnMut(Ticket) -> bool {
    let waits = |&ticket: &Ticket| table.holder(ticket).is_some();
    move |first| {
        let is_kept = (groups.get(&first)).is_some_and(|group| group.tickets.iter().any(waits));
        if !is_kept {
            groups.remove(&first);
        }
        is_kept
    }
}

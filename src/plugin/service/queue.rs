//! Whose turn it is.

use core::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Ticket;
use crate::plugin::Priority;

/// A line of the queue. Each is served first come, first served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    /// Units whose answer an edit may have outdated. Judging one is far cheaper than a search.
    Review,
    High,
    Normal,
    Low,
    /// Units that can walk on while they wait to hear of a better path.
    Shortcut,
}

impl Lane {
    pub fn of(priority: Priority) -> Self {
        match priority {
            Priority::High => Self::High,
            Priority::Normal => Self::Normal,
            Priority::Low => Self::Low,
        }
    }

    /// The lane for a unit of `priority` whose path is broken.
    pub fn urgent(priority: Priority) -> Self {
        match priority {
            Priority::High | Priority::Normal => Self::High,
            Priority::Low => Self::Normal,
        }
    }

    fn spacing(self) -> u64 {
        match self {
            Self::Review | Self::High => 1,
            Self::Normal => 8,
            Self::Low | Self::Shortcut => 64,
        }
    }
}

/// A place in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    due: u64,
    pub ticket: Ticket,
}

/// Weighted fair queueing: a lane's turns are spaced out on one shared clock, so a slow lane is
/// passed by quicker ones but always comes up.
#[derive(Default)]
pub(super) struct Queue {
    turns: BinaryHeap<Reverse<Turn>>,
    last_due: [u64; 5],
    now: u64,
}

impl Queue {
    pub fn push(&mut self, lane: Lane, ticket: Ticket) {
        let due = &mut self.last_due[lane as usize];
        *due = self.now.max(*due) + lane.spacing();
        self.turns.push(Reverse(Turn { due: *due, ticket }));
    }

    pub fn pop(&mut self) -> Option<Turn> {
        let Reverse(turn) = self.turns.pop()?;
        self.now = self.now.max(turn.due);
        Some(turn)
    }

    /// Gives back a turn that the budget did not reach.
    pub fn put_back(&mut self, turn: Turn) {
        self.turns.push(Reverse(turn));
    }

    pub fn len(&self) -> usize {
        self.turns.len()
    }

    pub fn retain(&mut self, keep: impl Fn(Ticket) -> bool) {
        self.turns.retain(|turn| keep(turn.0.ticket));
    }
}

//! Whose turn it is, by weighted fair queueing.

use core::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::plugin::{Priority, Ticket};

/// Fewer void tickets than this are not worth a pass over the queue.
const LEAST_PRUNED: usize = 64;

/// A line of the queue. Each is served first come, first served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Lane {
    /// Units whose answer an edit may have outdated. Validating one is far cheaper than a search.
    Review,
    High,
    Normal,
    Low,
    /// Units that can walk on while they wait to hear of a better path.
    Shortcut,
}

impl Lane {
    const ALL: [Self; 5] = [
        Self::Review,
        Self::High,
        Self::Normal,
        Self::Low,
        Self::Shortcut,
    ];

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

    /// The time between the lane's turns, which is the inverse of its weight.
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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Turn {
    due: u64,
    pub ticket: Ticket,
}

/// Weighted fair queueing: a lane's turns are spaced out on one shared clock, so a slow lane is
/// passed by quicker ones but always comes up. A void ticket takes no turn, or a lane in which many
/// are cancelled would fall ever further behind.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Queue {
    lines: [Line; Lane::ALL.len()],
    /// Turns that have come up already, and so go before all the others.
    returned: BinaryHeap<Reverse<Turn>>,
    now: u64,
}

#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Line {
    tickets: VecDeque<Ticket>,
    /// When its next turn comes.
    due: u64,
}

impl Queue {
    pub fn push(&mut self, lane: Lane, ticket: Ticket) {
        let line = &mut self.lines[lane as usize];
        if line.tickets.is_empty() {
            line.due = line.due.max(self.now + lane.spacing());
        }
        line.tickets.push_back(ticket);
    }

    /// The next turn whose ticket `is_held`. Those that it passes over are dropped.
    pub fn pop(&mut self, is_held: impl FnMut(Ticket) -> bool) -> Option<Turn> {
        self.pop_before(None, is_held)
    }

    /// Whether a lane before `end` has a ticket, void or not.
    pub fn has_any_before(&self, end: Option<Lane>) -> bool {
        self.lines_before(end)
            .any(|(line, _)| !line.tickets.is_empty())
    }

    fn lines_before(&self, end: Option<Lane>) -> impl Iterator<Item = (&Line, Lane)> {
        self.lines
            .iter()
            .zip(Lane::ALL)
            .take_while(move |&(_, lane)| Some(lane) != end)
    }

    /// As [`Self::pop`], among the lanes before `end`.
    pub fn pop_before(
        &mut self,
        end: Option<Lane>,
        mut is_held: impl FnMut(Ticket) -> bool,
    ) -> Option<Turn> {
        while let Some(Reverse(turn)) = self.returned.pop() {
            if is_held(turn.ticket) {
                return Some(turn);
            }
        }
        loop {
            let (due, ticket, lane) = (self.lines_before(end))
                .filter_map(|(line, lane)| Some((line.due, *line.tickets.front()?, lane)))
                .min()?;
            let line = &mut self.lines[lane as usize];
            line.tickets.pop_front();
            if is_held(ticket) {
                (self.now, line.due) = (self.now.max(due), due + lane.spacing());
                return Some(Turn { due, ticket });
            }
        }
    }

    pub fn pop_review(&mut self, is_held: impl Fn(Ticket) -> bool) -> Option<Ticket> {
        let line = &mut self.lines[Lane::Review as usize];
        core::iter::from_fn(|| line.tickets.pop_front()).find(|&ticket| is_held(ticket))
    }

    /// Gives back a turn that the budget did not reach.
    pub fn put_back(&mut self, turn: Turn) {
        self.returned.push(Reverse(turn));
    }

    pub fn len(&self) -> usize {
        let lines = self.lines.iter().map(|line| line.tickets.len());
        self.returned.len() + lines.sum::<usize>()
    }

    /// Keeps void tickets from piling up in a queue that is not moving. At most `held` are not void.
    pub fn prune(&mut self, held: usize, mut is_held: impl FnMut(Ticket) -> bool) {
        if self.len() > 2 * held + LEAST_PRUNED {
            self.returned.retain(|turn| is_held(turn.0.ticket));
            for line in &mut self.lines {
                line.tickets.retain(|&ticket| is_held(ticket));
            }
        }
    }
}

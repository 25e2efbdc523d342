//! Open lists, here called frontiers: the orders in which waiting nodes are taken.

use core::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

use crate::search::Algorithm;

/// Nodes waiting to be expanded.
pub(crate) trait Frontier<N> {
    fn push(&mut self, key: u64, node: N);
    fn pop(&mut self) -> Option<(u64, N)>;
    fn len(&self) -> usize;

    /// Whether a goal just popped at `cost` could still be beaten by an entry that only the
    /// frontier's coarseness held back.
    fn may_hold_less_than(&self, _cost: u64) -> bool {
        false
    }

    /// Whether the node last popped may be expanded.
    fn takes_successors(&self) -> bool {
        true
    }
}

/// A binary heap. Of equal keys the newest comes first, which follows one path to its end.
#[derive(Clone, Debug)]
pub(crate) struct Heap<N> {
    entries: BinaryHeap<HeapEntry<N>>,
    pushed: u32,
}

#[derive(Clone, Debug)]
struct HeapEntry<N> {
    key: u64,
    serial: u32,
    node: N,
}

impl<N> Ord for HeapEntry<N> {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |entry: &Self| u128::from(!entry.key) << 32 | u128::from(entry.serial);
        rank(self).cmp(&rank(other))
    }
}

impl<N> PartialOrd for HeapEntry<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<N> PartialEq for HeapEntry<N> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<N> Eq for HeapEntry<N> {}

impl<N> Default for Heap<N> {
    fn default() -> Self {
        Self {
            entries: BinaryHeap::new(),
            pushed: 0,
        }
    }
}

impl<N> Heap<N> {
    pub fn least_key(&self) -> Option<u64> {
        self.entries.peek().map(|entry| entry.key)
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.pushed = 0;
    }
}

impl<N> Frontier<N> for Heap<N> {
    fn push(&mut self, key: u64, node: N) {
        let serial = self.pushed;
        self.pushed = serial.wrapping_add(1);
        self.entries.push(HeapEntry { key, serial, node });
    }

    fn pop(&mut self) -> Option<(u64, N)> {
        self.entries.pop().map(|entry| (entry.key, entry.node))
    }

    fn len(&self) -> usize {
        self.entries.len()
    }
}

#[derive(Clone, Copy, Debug)]
enum Discipline {
    LeastKey,
    Oldest,
    Newest { depth_limit: u32 },
}

/// The frontier of whichever algorithm was chosen at run time. It keeps its memory between searches.
#[derive(Clone, Debug)]
pub(crate) struct AnyFrontier<N> {
    discipline: Discipline,
    heap: Heap<N>,
    /// Nodes with their depths, in order of arrival.
    line: VecDeque<(N, u32)>,
    /// The depth of the successors of the node last popped.
    depth: u32,
}

impl<N> Default for AnyFrontier<N> {
    fn default() -> Self {
        Self {
            discipline: Discipline::LeastKey,
            heap: Heap::default(),
            line: VecDeque::new(),
            depth: 0,
        }
    }
}

impl<N> AnyFrontier<N> {
    pub fn reset(&mut self, algorithm: Algorithm) {
        self.discipline = match algorithm {
            Algorithm::BreadthFirst => Discipline::Oldest,
            Algorithm::DepthFirst { depth_limit } => Discipline::Newest {
                depth_limit: depth_limit.unwrap_or(u32::MAX),
            },
            _ => Discipline::LeastKey,
        };
        self.heap.clear();
        self.line.clear();
        self.depth = 0;
    }
}

impl<N> Frontier<N> for AnyFrontier<N> {
    fn push(&mut self, key: u64, node: N) {
        match self.discipline {
            Discipline::LeastKey => self.heap.push(key, node),
            _ => self.line.push_back((node, self.depth)),
        }
    }

    fn pop(&mut self) -> Option<(u64, N)> {
        let (node, depth) = match self.discipline {
            Discipline::LeastKey => return self.heap.pop(),
            Discipline::Oldest => self.line.pop_front()?,
            Discipline::Newest { .. } => self.line.pop_back()?,
        };
        self.depth = depth.saturating_add(1);
        Some((0, node))
    }

    fn len(&self) -> usize {
        self.heap.len() + self.line.len()
    }

    fn takes_successors(&self) -> bool {
        !matches!(self.discipline, Discipline::Newest { depth_limit } if self.depth > depth_limit)
    }
}

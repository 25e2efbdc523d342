//! IDA* (iterative-deepening A*): depth-first passes under a rising bound.

use core::{hash::Hash, task::Poll};

use bevy::platform::collections::HashSet;

use crate::search::{Counters, Graph, Objective, Outcome, SearchOrder, Visit};

/// An IDA* search in progress. It holds the current path and the untried successors along it.
#[derive(Clone, Debug)]
pub(crate) struct IdaStar<N, V> {
    order: SearchOrder,
    start: Visit<N, V>,
    path: Vec<Visit<N, V>>,
    on_path: HashSet<N>,
    /// Untried nodes with their depths, the next one last.
    untried: Vec<(Visit<N, V>, usize)>,
    bound: u64,
    /// The least key that the bound has cut off on this pass.
    next_bound: Option<u64>,
    pub counters: Counters,
}

impl<N: Copy + Eq + Hash, V: Copy> IdaStar<N, V> {
    pub fn new(order: SearchOrder, start: Visit<N, V>, estimate: u64) -> Self {
        Self {
            order,
            start,
            path: Vec::new(),
            on_path: HashSet::new(),
            untried: Vec::new(),
            bound: 0,
            next_bound: Some(order.key(start.cost, estimate)),
            counters: Counters::default(),
        }
    }

    /// The path being tried, from the start. Once a goal is found, the path to it.
    pub fn path(&self) -> &[Visit<N, V>] {
        &self.path
    }

    /// Goes on for at most `nodes` expansions.
    pub fn run(
        &mut self,
        graph: &impl Graph<Node = N, Via = V>,
        objective: &impl Objective<N>,
        nodes: u64,
    ) -> Poll<Outcome<N>> {
        for _ in 0..nodes {
            let Some((visit, depth)) = self.untried.pop().or_else(|| self.next_pass()) else {
                return Poll::Ready(Outcome::Exhausted);
            };
            for left in self.path.drain(depth..) {
                self.on_path.remove(&left.node);
            }
            self.on_path.insert(visit.node);
            self.path.push(visit);
            self.counters.expanded += 1;
            if objective.is_goal(visit.node) {
                return Poll::Ready(Outcome::Found(visit.node));
            }
            let first = self.untried.len();
            graph.expand(visit, &mut |next: Visit<N, V>| self.offer(next, objective));
            self.untried[first..].reverse();
            let largest = &mut self.counters.largest_frontier;
            *largest = self.untried.len().max(*largest);
        }
        Poll::Pending
    }

    fn next_pass(&mut self) -> Option<(Visit<N, V>, usize)> {
        self.bound = self.next_bound.take()?;
        Some((self.start, 0))
    }

    fn offer(&mut self, next: Visit<N, V>, objective: &impl Objective<N>) {
        let key = self.order.key(next.cost, objective.estimate(next.node));
        let matters = key <= self.bound || self.next_bound.is_none_or(|least| key < least);
        if !matters || self.on_path.contains(&next.node) {
            return;
        }
        if key <= self.bound {
            self.untried.push((next, self.path.len()));
            self.counters.generated += 1;
        } else {
            self.next_bound = Some(key);
        }
    }
}

//! Counting heuristic violations, as a wrapper so that other searches pay nothing for it.

use core::cell::Cell;

use crate::search::{Graph, Objective, Successors, Visit};

/// A graph that counts the steps on which the estimate falls by more than the step costs.
pub(crate) struct ViolationCounter<'a, G, O> {
    graph: &'a G,
    objective: &'a O,
    violations: Cell<u64>,
}

impl<'a, G, O> ViolationCounter<'a, G, O> {
    pub fn new(graph: &'a G, objective: &'a O) -> Self {
        Self {
            graph,
            objective,
            violations: Cell::new(0),
        }
    }

    pub fn violations(&self) -> u64 {
        self.violations.get()
    }
}

impl<G: Graph, O: Objective<G::Node>> Graph for ViolationCounter<'_, G, O> {
    type Node = G::Node;
    type Via = G::Via;

    fn expand(&self, from: Visit<G::Node, G::Via>, out: &mut impl Successors<G::Node, G::Via>) {
        let total = |visit: &Visit<G::Node, G::Via>| {
            let estimate = self.objective.estimate(visit.node);
            visit.cost.saturating_add(estimate)
        };
        let before = total(&from);
        self.graph.expand(from, &mut |next: Visit<_, _>| {
            if total(&next) < before {
                self.violations.update(|count| count + 1);
            }
            out.offer(next);
        });
    }
}

//! Dijkstra's algorithm on a bucket queue: the flood behind ranges, fields, shared searches and
//! landmark tables. Buckets no wider than the cheapest step close each node once, at its final cost.

use crate::search::{BestFirst, Buckets, Budget, Graph, Objective, Store, Visit};

/// A flood in progress. It can pause, and keeps its memory between floods.
#[derive(Clone, Debug)]
pub(crate) struct Flood<N> {
    search: BestFirst<N>,
    frontier: Buckets<N>,
}

impl<N: Copy> Default for Flood<N> {
    fn default() -> Self {
        Self {
            search: BestFirst::default(),
            frontier: Buckets::default(),
        }
    }
}

impl<N: Copy> Flood<N> {
    /// Begins a flood over `costs`, on a graph with no step cheaper than `cheapest_step`.
    pub fn reset(&mut self, cheapest_step: u64, costs: core::ops::RangeInclusive<u64>) {
        self.search = BestFirst::default();
        self.search.limit(*costs.end());
        self.frontier.reset(cheapest_step, *costs.start());
    }

    pub fn seed<V>(&mut self, visit: Visit<N, V>, store: &mut impl Store<N, V>) {
        self.search.seed(visit, 0, &mut self.frontier, store);
    }

    /// Spends from `budget`, and returns whether the flood has ended.
    pub fn run<G: Graph<Node = N>>(
        &mut self,
        graph: &G,
        objective: &impl Objective<N>,
        store: &mut impl Store<N, G::Via>,
        budget: &mut Budget,
    ) -> bool {
        let before = self.search.counters.expanded;
        let progress =
            (self.search).run(graph, objective, &mut self.frontier, store, budget.left());
        budget.spend(self.search.counters.expanded - before);
        progress.is_ready()
    }
}

//! The one search loop: best-first search, of which A*, Dijkstra's algorithm, greedy search, BFS and
//! DFS are cases. It differs from the textbook in that it can pause, and that its open list (the
//! *frontier*) may be sorted only coarsely.

use core::task::Poll;

use crate::search::{Frontier, Graph, Objective, Revisit, SearchOrder, Successors, Visit};

/// What a search did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Nodes taken off the frontier, the goal included and stale entries not.
    pub expanded: u64,
    /// Nodes put on the frontier.
    pub generated: u64,
    /// Frontier entries dropped because a cheaper way to their node, or to the goal, was known.
    pub stale_pops: u64,
    /// Expanded nodes put back on the frontier at a lower cost.
    pub reopened: u64,
    /// The most entries that the frontier held at once.
    pub largest_frontier: usize,
    /// Steps on which the estimate fell by more than the step cost, if these were counted.
    pub violations: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeState {
    Unseen,
    Open,
    Closed,
}

/// Remembers the best way found to each node.
pub(crate) trait Store<N, V> {
    /// Whether `cost` beats every way recorded to `node`.
    fn improves(&self, node: N, cost: u64) -> bool;
    fn state(&self, node: N) -> NodeState;
    fn open(&mut self, visit: Visit<N, V>);
    /// Closes a node popped with `key`, unless that entry is stale.
    fn close(&mut self, node: N, key: u64) -> Option<Visit<N, V>>;
}

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome<N> {
    Found(N),
    Exhausted,
}

/// A search in progress. It borrows nothing between calls, so it can pause for any length of time.
#[derive(Clone, Debug)]
pub(crate) struct BestFirst<N> {
    order: SearchOrder,
    /// Keys from this one up lead to nothing wanted.
    bound: u64,
    best: Option<N>,
    pub counters: Counters,
}

impl<N: Copy> Default for BestFirst<N> {
    fn default() -> Self {
        Self::new(SearchOrder::CHEAPEST)
    }
}

impl<N: Copy> BestFirst<N> {
    pub fn new(order: SearchOrder) -> Self {
        Self {
            order,
            bound: u64::MAX,
            best: None,
            counters: Counters::default(),
        }
    }

    /// Leaves out every node whose key is above `limit`.
    pub fn limit(&mut self, limit: u64) {
        self.bound = limit.saturating_add(1);
    }

    pub fn seed<V>(
        &mut self,
        visit: Visit<N, V>,
        estimate: u64,
        frontier: &mut impl Frontier<N>,
        store: &mut impl Store<N, V>,
    ) {
        frontier.push(self.order.key(visit.cost, estimate), visit.node);
        store.open(visit);
        self.counters.generated += 1;
    }

    /// Ends a paused search. It has an outcome if only stale entries stood before one.
    pub fn give_up<V>(
        &self,
        frontier: &mut impl Frontier<N>,
        store: &impl Store<N, V>,
    ) -> Poll<Outcome<N>> {
        while (self.best.is_none() || frontier.may_hold_less_than(self.bound))
            && let Some((key, node)) = frontier.pop()
        {
            if key < self.bound && store.state(node) != NodeState::Closed {
                return Poll::Pending;
            }
        }
        Poll::Ready(self.best.map_or(Outcome::Exhausted, Outcome::Found))
    }

    /// Goes on for at most `nodes` expansions.
    #[inline(never)]
    pub fn run<G: Graph<Node = N>>(
        &mut self,
        graph: &G,
        objective: &impl Objective<N>,
        frontier: &mut impl Frontier<N>,
        store: &mut impl Store<N, G::Via>,
        nodes: u64,
    ) -> Poll<Outcome<N>> {
        let pause_at = self.counters.expanded.saturating_add(nodes);
        let mut run = Expansion {
            search: self.clone(),
            objective,
            frontier,
            store,
        };
        let progress = loop {
            let search = &mut run.search;
            let counters = &mut search.counters;
            counters.largest_frontier = counters.largest_frontier.max(run.frontier.len());
            if let Some(goal) = search.best
                && !run.frontier.may_hold_less_than(search.bound)
            {
                break Poll::Ready(Outcome::Found(goal));
            }
            if counters.expanded == pause_at && run.frontier.len() > 0 {
                break Poll::Pending;
            }
            let Some((key, node)) = run.frontier.pop() else {
                break Poll::Ready(search.best.map_or(Outcome::Exhausted, Outcome::Found));
            };
            let fresh = if key < search.bound {
                run.store.close(node, key)
            } else {
                None
            };
            let Some(visit) = fresh else {
                counters.stale_pops += 1;
                continue;
            };
            counters.expanded += 1;
            if objective.is_goal(node) {
                search.best = Some(node);
                search.bound = visit.cost;
            } else if run.frontier.takes_successors() {
                graph.expand(visit, &mut run);
            }
        };
        *self = run.search;
        progress
    }
}

/// A search with everything it works on.
struct Expansion<'a, N, O, F, S> {
    search: BestFirst<N>,
    objective: &'a O,
    frontier: &'a mut F,
    store: &'a mut S,
}

impl<N, V, O, F, S> Successors<N, V> for Expansion<'_, N, O, F, S>
where
    N: Copy,
    O: Objective<N>,
    F: Frontier<N>,
    S: Store<N, V>,
{
    #[inline(always)]
    fn wants(&self, node: N, cost: u64) -> bool {
        self.store.improves(node, cost)
    }

    #[inline(always)]
    fn expect(&self, node: N) {
        self.objective.prepare(node);
    }

    #[inline(always)]
    fn offer(&mut self, visit: Visit<N, V>) {
        let Visit { node, cost, .. } = visit;
        if !self.store.improves(node, cost) {
            return;
        }
        let search = &mut self.search;
        let state = self.store.state(node);
        let allowed = match search.order.revisit {
            Revisit::Always => true,
            Revisit::WhileOpen => state != NodeState::Closed,
            Revisit::Never => state == NodeState::Unseen,
        };
        if !allowed {
            return;
        }
        let key = search.order.key(cost, self.objective.estimate(node));
        if key < search.bound {
            search.counters.generated += 1;
            search.counters.reopened += u64::from(state == NodeState::Closed);
            self.store.open(visit);
            self.frontier.push(key, node);
        }
    }
}

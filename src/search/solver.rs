//! The search for graphs of the user's own.

use core::{hash::Hash, iter, task::Poll};

use bevy::platform::collections::HashMap;

use crate::search::{
    Algorithm, AnyFrontier, BestFirst, Counters, Graph, Guarantee, IdaStar, Objective, Outcome,
    Seen, Strategy, Successors, ViolationCounter, Visit,
};

/// A graph, with the goals to reach in it.
pub trait Problem {
    /// A place or a state.
    type Node: Copy + Eq + Hash;

    /// The nodes one step from `node`, each with the cost of that step.
    fn successors(&self, node: Self::Node) -> impl IntoIterator<Item = (Self::Node, u64)>;

    /// Whether the search may end at `node`.
    fn is_goal(&self, node: Self::Node) -> bool;

    /// A guess at the cost from `node` to a goal. [`Solution::guarantee`] holds if this is never
    /// too high; it need not be consistent.
    fn estimate(&self, _node: Self::Node) -> u64 {
        0
    }
}

/// A path through a [`Problem`].
#[derive(Clone, Debug, PartialEq)]
pub struct Solution<N> {
    /// Every node from the start to the goal, both included.
    pub nodes: Vec<N>,
    /// The sum of the steps' costs.
    pub cost: u64,
    /// What the strategy promises, given an estimate that is never too high.
    pub guarantee: Guarantee,
}

/// Why a [`Problem`] has no solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    /// Every node within reach, and within any depth limit, was tried.
    #[error("no goal can be reached")]
    Exhausted,
    /// IDA* gave up.
    #[error("gave up after {0} nodes")]
    NodeLimit(u64),
}

/// Searches `problem` from `start` to the end.
///
/// # Errors
/// A [`SearchError`], if no goal is found.
pub fn solve<P: Problem>(
    problem: P,
    start: P::Node,
    strategy: impl Into<Strategy>,
) -> Result<Solution<P::Node>, SearchError> {
    Solver::new(problem, start, strategy).finish()
}

/// A search of a [`Problem`] that can be paused and watched.
#[must_use]
pub struct Solver<P: Problem> {
    problem: ProblemGraph<P>,
    strategy: Strategy,
    method: Traversal<P::Node>,
    violations: Option<u64>,
    result: Option<Result<Solution<P::Node>, SearchError>>,
}

debug_by!(Solver<P> where [P: Problem] { counters });

impl<P: Problem> Solver<P> {
    /// A search that has not yet expanded `start`.
    pub fn new(problem: P, start: P::Node, strategy: impl Into<Strategy>) -> Self {
        let strategy = strategy.into();
        let problem = ProblemGraph(problem);
        let estimate = problem.estimate(start);
        let start = Visit {
            node: start,
            cost: 0,
            via: None,
        };
        let method = if let Algorithm::IdaStar { .. } = strategy.algorithm {
            Traversal::IdaStar(IdaStar::new(strategy.order(), start, estimate))
        } else {
            let mut search = BestFirst::new(strategy.order());
            let (mut frontier, mut seen) = (AnyFrontier::default(), Seen(HashMap::new()));
            frontier.reset(strategy.algorithm);
            search.seed(start, estimate, &mut frontier, &mut seen);
            Traversal::BestFirst(search, frontier, seen)
        };
        Self {
            problem,
            strategy,
            method,
            violations: None,
            result: None,
        }
    }

    /// Also counts [`Counters::violations`].
    pub fn counting_violations(mut self) -> Self {
        self.violations = Some(0);
        self
    }

    /// Goes on for at most `nodes` expansions.
    pub fn step(&mut self, nodes: u64) -> Poll<Result<Solution<P::Node>, SearchError>> {
        if self.result.is_none() {
            self.result = self.advance(nodes);
        }
        self.result.clone().map_or(Poll::Pending, Poll::Ready)
    }

    /// Goes on to the end.
    ///
    /// # Errors
    /// As [`solve`].
    pub fn finish(&mut self) -> Result<Solution<P::Node>, SearchError> {
        loop {
            if let Poll::Ready(result) = self.step(u64::MAX) {
                return result;
            }
        }
    }

    /// What the search has done so far.
    pub fn counters(&self) -> Counters {
        let counters = match &self.method {
            Traversal::BestFirst(search, ..) => search.counters,
            Traversal::IdaStar(search) => search.counters,
        };
        Counters {
            violations: self.violations,
            ..counters
        }
    }

    fn advance(&mut self, nodes: u64) -> Option<Result<Solution<P::Node>, SearchError>> {
        let limit = self.strategy.algorithm.node_limit();
        let nodes = nodes.min(limit - self.counters().expanded);
        let problem = &self.problem;
        let progress = if let Some(violations) = &mut self.violations {
            let audited = ViolationCounter::new(problem, problem);
            let progress = self.method.run(&audited, problem, nodes);
            *violations += audited.violations();
            progress
        } else {
            self.method.run(problem, problem, nodes)
        };
        match progress {
            Poll::Ready(Outcome::Found(goal)) => Some(Ok(self.solution(goal))),
            Poll::Ready(Outcome::Exhausted) => Some(Err(SearchError::Exhausted)),
            Poll::Pending => {
                (self.counters().expanded == limit).then_some(Err(SearchError::NodeLimit(limit)))
            }
        }
    }

    fn solution(&self, goal: P::Node) -> Solution<P::Node> {
        let mut visits: Vec<_> = match &self.method {
            Traversal::IdaStar(search) => search.path().iter().rev().copied().collect(),
            Traversal::BestFirst(.., Seen(seen)) => {
                iter::successors(Some(seen[&goal].0), |visit| {
                    visit.via.map(|edge| seen[&edge.from].0)
                })
                .collect()
            }
        };
        visits.reverse();
        // A reopened ancestor can leave the goal's recorded cost too high, so add the steps again.
        let steps = visits.iter().filter_map(|visit| visit.via);
        Solution {
            cost: steps.map(|edge| edge.cost).fold(0, u64::saturating_add),
            nodes: visits.iter().map(|visit| visit.node).collect(),
            guarantee: self.strategy.guarantee(Some(1.0)),
        }
    }
}

#[derive(Clone, Copy)]
struct Edge<N> {
    from: N,
    cost: u64,
}

type SolverVisit<N> = Visit<N, Option<Edge<N>>>;

enum Traversal<N> {
    BestFirst(BestFirst<N>, AnyFrontier<N>, Seen<N, Option<Edge<N>>>),
    IdaStar(IdaStar<N, Option<Edge<N>>>),
}

impl<N: Copy + Eq + Hash> Traversal<N> {
    fn run(
        &mut self,
        graph: &impl Graph<Node = N, Via = Option<Edge<N>>>,
        objective: &impl Objective<N>,
        nodes: u64,
    ) -> Poll<Outcome<N>> {
        match self {
            Self::BestFirst(search, frontier, seen) => {
                search.run(graph, objective, frontier, seen, nodes)
            }
            Self::IdaStar(search) => search.run(graph, objective, nodes),
        }
    }
}

/// A user's problem in the terms that the loop asks for.
struct ProblemGraph<P>(P);

impl<P: Problem> Graph for ProblemGraph<P> {
    type Node = P::Node;
    type Via = Option<Edge<P::Node>>;

    fn expand(&self, visit: SolverVisit<P::Node>, out: &mut impl Successors<P::Node, Self::Via>) {
        let from = visit.node;
        for (node, cost) in self.0.successors(from) {
            out.offer(Visit {
                node,
                cost: visit.cost.saturating_add(cost),
                via: Some(Edge { from, cost }),
            });
        }
    }
}

impl<P: Problem> Objective<P::Node> for ProblemGraph<P> {
    fn estimate(&self, node: P::Node) -> u64 {
        // A key that saturated would pass for one beyond every bound.
        self.0.estimate(node).min(u64::MAX / 2)
    }

    fn is_goal(&self, node: P::Node) -> bool {
        self.0.is_goal(node)
    }
}

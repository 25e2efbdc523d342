//! One choice among equally cheap paths, shared by searches, ranges and fields.
//!
//! The *canonical* path takes, from each tile, the step of least [rank](Steps::rank) that lies on a
//! cheapest path. A backward flood knows the cost left from every cell, so it reads that step off.
//! After a forward search it takes a depth-first search, pruned by what the first one found.

use core::cmp::Reverse;

use bevy::platform::collections::HashMap;

use crate::{
    grid::{Cell, Dirs, Lattice, Neighbourhood, Steps},
    route::{NodePool, PackedParent, Parent, QueryView, Reached, two_runs},
    search::{Graph, Successors},
};

/// Sorts the ways from one cell as their tiles would sort. Links come after every step.
fn rank(lattice: &Lattice, steps: Steps, next: Reached) -> (u8, Reverse<u32>, u8) {
    match next.via.parent() {
        Parent::Step(dir) => (steps.rank(dir), Reverse(0), 0),
        Parent::Jump(dir, origin) => {
            let [sweep, _] = two_runs(
                steps,
                lattice.storage.coords(next.node) - lattice.storage.coords(origin),
            );
            let first = if sweep.steps > 0 { sweep.dir } else { dir };
            (steps.rank(first), Reverse(sweep.steps), steps.rank(dir))
        }
        Parent::Link(_) | Parent::Start => (u8::MAX, Reverse(!next.node.0), 0),
    }
}

/// The canonical way on from `cell`, given the `pool` of a backward flood. Like a record's own,
/// a step points away from where it leads. Outdated records may have none, and keep their own.
pub(crate) fn canonical_parent(view: QueryView, pool: &NodePool, cell: Cell) -> Parent {
    let Some(visit) = pool.get_or_withdrawn(cell) else {
        return Parent::Start;
    };
    let (costmap, recorded) = (view.costmap, visit.via.parent());
    if recorded == Parent::Start {
        return recorded;
    }
    let is_tight = |next, step| {
        pool.cost(next)
            .is_some_and(|left| left + step == visit.cost)
    };
    let tile = costmap.tile(visit.node);
    let around = costmap.lattice.neighbours(cell);
    let tight = Dirs::matching(|dir| {
        let next = around[dir.index()];
        is_tight(
            next,
            costmap.steps.length(dir) * u64::from(costmap.cost(next)) + costmap.toll(cell, dir),
        )
    });
    if let Some(dir) = (tight & tile.moves).min_by_key(|&dir| costmap.steps.rank(dir)) {
        return Parent::Step(dir.opposite());
    }
    if tile.neighbourhood != Neighbourhood::Linked {
        return recorded;
    }
    let mut exits = costmap.passages.links_from(visit.node).map(|(far, _)| far);
    let exit = exits.find(|&far| {
        view.link(visit.node, far)
            .is_some_and(|step| is_tight(far, step))
    });
    exit.map_or(recorded, Parent::Link)
}

/// What a forward search has found out. No test may fail a cell of a cheapest path.
pub(crate) trait Known {
    /// False if `cell` can be reached for less than `cost`.
    fn may_be_cheapest(&self, cell: Cell, cost: u64) -> bool;
    /// False if going on from `visit` would cost more in all than the cheapest path.
    fn may_finish(&self, visit: Reached) -> bool;
    fn is_goal(&self, cell: Cell) -> bool;
}

struct Untried<'a, K> {
    untried: &'a mut Vec<(Reached, usize)>,
    known: &'a K,
    depth: usize,
}

impl<K: Known> Successors<Cell, PackedParent> for Untried<'_, K> {
    #[inline(always)]
    fn wants(&self, cell: Cell, cost: u64) -> bool {
        self.known.may_be_cheapest(cell, cost)
    }

    #[inline(always)]
    fn offer(&mut self, next: Reached) {
        if self.wants(next.node, next.cost) {
            self.untried.push((next, self.depth));
        }
    }
}

/// A depth-first search for the canonical path. It keeps its memory between paths.
#[derive(Clone, Debug, Default)]
pub(crate) struct CanonicalSearch {
    path: Vec<Reached>,
    /// Steps yet to be tried, each with the length of the path before it. The next is last.
    untried: Vec<(Reached, usize)>,
    /// Cells from which no cheapest path goes on, and the least cost at which that is known.
    dead_ends: HashMap<Cell, u64>,
}

impl CanonicalSearch {
    /// The canonical path from `start`, unless that takes over `nodes` expansions.
    pub fn run(
        &mut self,
        graph: &impl Graph<Node = Cell, Via = PackedParent>,
        (lattice, steps): (&Lattice, Steps),
        start: Cell,
        nodes: u64,
        known: &impl Known,
    ) -> Option<&[Reached]> {
        let Self {
            path,
            untried,
            dead_ends,
        } = self;
        path.clear();
        untried.clear();
        dead_ends.clear();
        untried.push((Reached::start(start, 0), 0));
        let mut nodes_left = nodes;
        while let Some((visit, depth)) = untried.pop() {
            for left in path.drain(depth..) {
                dead_ends.insert(left.node, left.cost);
            }
            let is_dead = || (dead_ends.get(&visit.node)).is_some_and(|&cost| cost <= visit.cost);
            if !known.may_finish(visit) || is_dead() {
                continue;
            }
            path.push(visit);
            if known.is_goal(visit.node) {
                return Some(path);
            }
            nodes_left = nodes_left.checked_sub(1)?;
            let first = untried.len();
            graph.expand(
                visit,
                &mut Untried {
                    untried,
                    known,
                    depth: depth + 1,
                },
            );
            untried[first..].sort_unstable_by_key(|&(next, _)| Reverse(rank(lattice, steps, next)));
        }
        None
    }
}

//! The grid as a graph for the fewest turns. A node's cost is the [clock](MovePoints) on reaching it.
//!
//! A unit can end its turn early, so to come sooner is never worse, and one label for each cell is
//! enough. That fails on tiles that it can only pass, so a way across those is one [`Parent::Jump`].

use core::cell::RefCell;

use crate::{
    grid::{Cell, Dir, SearchDirection},
    route::{
        GridObjective, Hop, LocalFlood, MovePoints, NodePool, PackedParent, Parent, Path,
        PathBuilder, PricedHops, QueryView, Reached,
    },
    search::{Graph, Objective, Successors},
};

pub(crate) struct TurnSteps<'a> {
    pub view: QueryView<'a>,
    pub points: MovePoints,
    pub flood: RefCell<&'a mut LocalFlood>,
}

impl TurnSteps<'_> {
    /// Visits the last hop of each way from `from` across tiles that can only be passed, with the clock after it.
    fn each_way_past(&self, from: Reached, mut visit: impl FnMut(Hop, u64)) {
        let (view, flood) = (self.view, &mut *self.flood.borrow_mut());
        let price = |hop: Hop, _| (!view.may_stop(hop.to)).then_some(hop.cost);
        flood.run(
            &PricedHops {
                view,
                direction: SearchDirection::Forward,
                price,
            },
            from.node,
            u64::MAX,
            |_| false,
        );
        for (cell, before) in flood.costs().filter(|&(cell, _)| cell != from.node) {
            for hop in Hop::all_from(view, cell).filter(|hop| view.may_stop(hop.to)) {
                if let Some(clock) = self.points.clock_after(from.cost, before, hop.cost) {
                    visit(hop, clock);
                }
            }
        }
    }

    /// Gives `builder` the steps of the way that `pool` records to `end`.
    pub fn trace(&self, pool: &NodePool, end: Cell, builder: &mut PathBuilder) -> Option<()> {
        let (costmap, visits) = (
            self.view.costmap,
            pool.way_to(&self.view.costmap.lattice, end),
        );
        builder.follow(costmap, visits.first()?.node, []);
        for (&from, &to) in visits.iter().zip(&visits[1..]) {
            let Parent::Jump(..) = to.via.parent() else {
                builder.take(costmap, to);
                continue;
            };
            let mut ways = Vec::new();
            self.each_way_past(from, |hop, clock| {
                ways.extend((hop.to == to.node).then_some((hop, clock)))
            });
            let (last, _) = ways.into_iter().min_by_key(|way| way.1)?;
            let hops = Hop::trace(self.view, &self.flood.borrow().pool, last.from)?;
            hops.into_iter()
                .chain([last])
                .for_each(|hop| builder.take(costmap, hop.visit(0)));
        }
        Some(())
    }

    /// The index in `path` of each turn's stop, when each goes as far as it can.
    pub fn turn_ends(&self, path: &Path) -> Vec<usize> {
        let (costs, whole) = (path.running_costs(), self.points.whole_turn());
        let may_stop = |&index: &usize| {
            self.view
                .costmap
                .lattice
                .cell(path.tiles()[index])
                .is_some_and(|cell| self.view.may_stop(cell))
        };
        let (mut ends, mut from, mut left) = (Vec::new(), 0, whole - self.points.clock_at_start());
        while from < path.steps() {
            let is_allowed = |&to: &usize| {
                self.points.allow(
                    left,
                    (costs[to - 1] - costs[from]).0,
                    (costs[to] - costs[to - 1]).0,
                )
            };
            let furthest = (from + 1..=path.steps())
                .take_while(is_allowed)
                .filter(may_stop)
                .last();
            // Only a hook that has changed its mind can leave a whole turn with no stop.
            from = furthest.unwrap_or(from + usize::from(left == whole));
            ends.push(from);
            left = whole;
        }
        ends
    }
}

impl Graph for TurnSteps<'_> {
    type Node = Cell;
    type Via = PackedParent;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let mut can_pass = false;
        for hop in Hop::all_from(self.view, from.node) {
            match self.points.clock_after(from.cost, 0, hop.cost) {
                Some(clock) if self.view.may_stop(hop.to) => out.offer(hop.visit(clock)),
                _ => can_pass = true,
            }
        }
        if can_pass {
            let via = Parent::Jump(Dir::new(0), from.node).into();
            self.each_way_past(from, |hop, cost| {
                out.offer(Reached {
                    node: hop.to,
                    cost,
                    via,
                })
            });
        }
    }
}

/// An objective whose estimates of cost are turned into time on the clock.
pub(crate) struct TurnObjective<'a> {
    pub by_cost: GridObjective<'a>,
    pub points: MovePoints,
    pub costliest_step: u64,
}

impl Objective<Cell> for TurnObjective<'_> {
    fn estimate(&self, cell: Cell) -> u64 {
        self.points
            .least_time(self.by_cost.estimate(cell), self.costliest_step)
    }

    fn is_goal(&self, cell: Cell) -> bool {
        self.by_cost.is_goal(cell)
    }
}

//! Lowering a table's values outwards from some cells: the search loop, with the table as its store.

use super::{FAR, Metric, Values};
use crate::{
    grid::{Cell, Dir, Plane, Surface, offer_wanted},
    search::{BestFirst, Buckets, Everywhere, Graph, NodeState, Order, Store, Successors, Visit},
};

#[derive(Clone, Debug)]
pub(super) struct Spread {
    pub table: usize,
    search: BestFirst<Cell>,
    frontier: Buckets<Cell>,
    /// The greatest value written.
    pub farthest: u16,
}

impl Spread {
    /// Starts from each of `seeds` at the value given.
    pub fn new(metric: &Metric, values: &mut Values, table: usize, seeds: &[(Cell, u16)]) -> Self {
        let mut spread = Self {
            table,
            search: BestFirst::new(Order::CHEAPEST),
            frontier: Buckets::default(),
            farthest: 0,
        };
        let least = seeds.iter().map(|&(_, value)| value).min().unwrap_or(0);
        spread.frontier.reset(metric.least_weight(), least.into());
        let mut column = Column {
            values,
            table,
            farthest: &mut spread.farthest,
        };
        for &(cell, value) in seeds {
            let seed = visit(cell, value.into());
            (spread.search).seed(seed, 0, &mut spread.frontier, &mut column);
        }
        spread
    }

    /// Spends from `nodes`, and returns whether the spread has ended.
    pub fn run(
        &mut self,
        plane: &Plane,
        metric: &Metric,
        values: &mut Values,
        nodes: &mut u64,
    ) -> bool {
        let mut column = Column {
            values,
            table: self.table,
            farthest: &mut self.farthest,
        };
        let graph = Joins { plane, metric };
        (self.search).spend(&graph, &Everywhere, &mut self.frontier, &mut column, nodes)
    }
}

fn visit(node: Cell, cost: u64) -> Visit<Cell, ()> {
    Visit {
        node,
        cost: cost.min(FAR.into()),
        via: (),
    }
}

struct Joins<'a> {
    plane: &'a Plane,
    metric: &'a Metric,
}

impl Graph for Joins<'_> {
    type Node = Cell;
    type Via = ();

    #[inline(always)]
    fn expand(&self, from: Visit<Cell, ()>, out: &mut impl Successors<Cell, ()>) {
        let Self { plane, metric } = *self;
        let here = plane.cost(from.node);
        // The cell may have been walled while it waited.
        if here == 0 {
            return;
        }
        let joins = Metric::joins(plane, from.node);
        let near = |dir| plane.lattice.step(from.node, dir);
        if plane.tile(from.node).surface == Surface::Even {
            let costs =
                [false, true].map(|diagonal| from.cost + metric.weight(diagonal, here, here));
            offer_wanted(
                joins,
                |dir| visit(near(dir), costs[usize::from(dir.is_diagonal())]),
                out,
            );
        } else {
            let weight = |dir: Dir| metric.weight(dir.is_diagonal(), here, plane.cost(near(dir)));
            offer_wanted(joins, |dir| visit(near(dir), from.cost + weight(dir)), out);
        }
        metric.each_link(plane, from.node, |far, toll| {
            let weight = metric.weight(false, here, plane.cost(far)) + toll;
            out.offer(visit(far, from.cost + weight));
        });
    }
}

struct Column<'a> {
    values: &'a mut Values,
    table: usize,
    farthest: &'a mut u16,
}

impl Store<Cell, ()> for Column<'_> {
    #[inline(always)]
    fn improves(&self, cell: Cell, cost: u64) -> bool {
        cost < self.values.get(cell, self.table).into()
    }

    fn state(&self, _: Cell) -> NodeState {
        NodeState::Open
    }

    #[inline(always)]
    fn open(&mut self, visit: Visit<Cell, ()>) {
        self.values.set(visit.node, self.table, visit.cost as u16);
    }

    #[inline(always)]
    fn close(&mut self, cell: Cell, key: u64) -> Option<Visit<Cell, ()>> {
        let value = self.values.get(cell, self.table);
        *self.farthest = value.max(*self.farthest);
        (key == value.into()).then(|| visit(cell, key))
    }
}

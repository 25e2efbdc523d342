//! Lowering a table's values outwards from some cells: a flood with the table as its store.

use super::FAR;
use crate::{
    grid::{Cell, Costmap, Dir, Neighbourhood, TableMetric, TableValues, offer_wanted},
    search::{Budget, Everywhere, Flood, Graph, NodeState, Store, Successors, Visit},
};

#[derive(Clone, Debug)]
pub(crate) struct TableFlood {
    pub table: usize,
    flood: Flood<Cell>,
    /// The greatest value written.
    pub farthest: u16,
}

impl TableFlood {
    /// Starts from each of `seeds` at the value given.
    pub fn new(
        metric: &TableMetric,
        values: &mut TableValues,
        table: usize,
        seeds: &[(Cell, u16)],
    ) -> Self {
        let mut this = Self {
            table,
            flood: Flood::default(),
            farthest: 0,
        };
        let least = seeds.iter().map(|&(_, value)| value).min().unwrap_or(0);
        this.flood
            .reset(metric.least_weight(), least.into()..=u64::MAX);
        let mut column = Column {
            values,
            table,
            farthest: &mut this.farthest,
        };
        for &(cell, value) in seeds {
            this.flood.seed(visit(cell, value.into()), &mut column);
        }
        this
    }

    /// Spends from `budget`, and returns whether the flood has ended.
    pub fn run(
        &mut self,
        costmap: &Costmap,
        metric: &TableMetric,
        values: &mut TableValues,
        budget: &mut Budget,
    ) -> bool {
        let mut column = Column {
            values,
            table: self.table,
            farthest: &mut self.farthest,
        };
        let graph = UndirectedSteps { costmap, metric };
        self.flood.run(&graph, &Everywhere, &mut column, budget)
    }
}

fn visit(node: Cell, cost: u64) -> Visit<Cell, ()> {
    Visit {
        node,
        cost: cost.min(FAR.into()),
        via: (),
    }
}

struct UndirectedSteps<'a> {
    costmap: &'a Costmap,
    metric: &'a TableMetric,
}

impl Graph for UndirectedSteps<'_> {
    type Node = Cell;
    type Via = ();

    #[inline(always)]
    fn expand(&self, from: Visit<Cell, ()>, out: &mut impl Successors<Cell, ()>) {
        let Self { costmap, metric } = *self;
        let here = costmap.cost(from.node);
        // The cell may have been walled while it waited.
        if here == 0 {
            return;
        }
        let neighbours = TableMetric::neighbours(costmap, from.node);
        let (tile, near) = (costmap.tile(from.node), |dir| {
            costmap.lattice.storage.step(from.node, dir)
        });
        if !tile.is_ordinary() {
            for dir in neighbours {
                let near = costmap.lattice.step(from.node, dir);
                out.offer(visit(
                    near,
                    from.cost + metric.weight(dir.is_diagonal(), here, costmap.cost(near)),
                ));
            }
        } else if tile.neighbourhood == Neighbourhood::Uniform {
            let costs =
                [false, true].map(|diagonal| from.cost + metric.weight(diagonal, here, here));
            offer_wanted(
                neighbours,
                |dir| visit(near(dir), costs[usize::from(dir.is_diagonal())]),
                out,
            );
        } else {
            let weight = |dir: Dir| metric.weight(dir.is_diagonal(), here, costmap.cost(near(dir)));
            offer_wanted(
                neighbours,
                |dir| visit(near(dir), from.cost + weight(dir)),
                out,
            );
        }
        metric.each_link(costmap, from.node, |far, toll| {
            let weight = metric.weight(false, here, costmap.cost(far)) + toll;
            out.offer(visit(far, from.cost + weight));
        });
    }
}

struct Column<'a> {
    values: &'a mut TableValues,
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

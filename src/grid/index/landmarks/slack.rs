//! Measuring how far an edit has broken a table.
//!
//! A step `(a, b)` breaks it by `max(0, d(b) - d(a) - weight(a, b))`. A cheapest path enters and leaves
//! the edited cell at most once, so the slack grows by the worst step in, the worst step out, and each
//! diagonal past the cell.

use smallvec::SmallVec;

use super::{FAR, MAX_TABLES, UNSET};
use crate::grid::{Cell, Costmap, Dir, Dirs, TableMetric, TableValues};

/// The steps that a cheaper or opened cell may have made lighter.
pub(crate) struct LocalEdges {
    cell: Cell,
    /// From the cell to its neighbours and its links' far ends.
    spokes: SmallVec<[LocalEdge; 8]>,
    /// The diagonals that brush it.
    rim: SmallVec<[LocalEdge; 4]>,
}

/// Two cells, and how far the value of each may be above the other's.
#[derive(Clone, Copy)]
struct LocalEdge {
    from: Cell,
    to: Cell,
    out: u64,
    back: u64,
}

impl LocalEdges {
    pub fn new(costmap: &Costmap, metric: &TableMetric, cell: Cell) -> Self {
        let edge = |from, to, diagonal, toll| LocalEdge {
            from,
            to,
            out: metric.weight(diagonal, costmap.cost(from), costmap.cost(to)) + toll,
            back: metric.weight(diagonal, costmap.cost(to), costmap.cost(from)) + toll,
        };
        let step =
            |from, dir: Dir| edge(from, costmap.lattice.step(from, dir), dir.is_diagonal(), 0);
        let mut spokes: SmallVec<_> = TableMetric::neighbours(costmap, cell)
            .map(|dir| step(cell, dir))
            .collect();
        metric.each_link(costmap, cell, |far, toll| {
            spokes.push(edge(cell, far, false, toll))
        });
        let rim = Dirs::EDGES.filter_map(|side| {
            let (from, dir) = (costmap.lattice.step(cell, side), side.turned(3));
            let joined = costmap.is_open(from) && TableMetric::neighbours(costmap, from).has(dir);
            joined.then(|| step(from, dir))
        });
        Self {
            cell,
            spokes,
            rim: rim.collect(),
        }
    }

    /// Gives the cell a value in each of `tables` that has none. No paused search can have seen it open.
    pub fn fill_in(&self, values: &mut TableValues, tables: impl Iterator<Item = usize>) {
        let mut least = [UNSET; MAX_TABLES];
        for spoke in &self.spokes {
            let (row, weight) = (values.row(spoke.to), clamped(spoke.back));
            for (least, &value) in least.iter_mut().zip(row) {
                *least = (*least).min(value.saturating_add(weight).min(FAR).max(value));
            }
        }
        for table in tables {
            if values.get(self.cell, table) == UNSET {
                values.set(self.cell, table, least[table]);
            }
        }
    }

    /// The most by which these steps can break each table along one path.
    pub fn slack(&self, values: &TableValues) -> [u16; MAX_TABLES] {
        let raise = |most: &mut [u16; MAX_TABLES], low: Cell, high: Cell, weight: u64| {
            let weight = clamped(weight);
            for ((most, &low), &high) in most.iter_mut().zip(values.row(low)).zip(values.row(high))
            {
                let is_cut = (low != UNSET) & (high == UNSET);
                *most = (*most).max(
                    high.saturating_sub(low.saturating_add(weight))
                        | (u16::MAX * u16::from(is_cut)),
                );
            }
        };
        let (mut entering, mut leaving) = ([0; MAX_TABLES], [0; MAX_TABLES]);
        for edge in &self.spokes {
            raise(&mut entering, edge.to, edge.from, edge.back);
            raise(&mut leaving, edge.from, edge.to, edge.out);
        }
        let sum = |a: [u16; MAX_TABLES], b: [u16; MAX_TABLES]| {
            core::array::from_fn(|table| a[table].saturating_add(b[table]))
        };
        self.rim.iter().fold(sum(entering, leaving), |total, edge| {
            let mut brushing = [0; MAX_TABLES];
            raise(&mut brushing, edge.to, edge.from, edge.back);
            raise(&mut brushing, edge.from, edge.to, edge.out);
            sum(total, brushing)
        })
    }
}

fn clamped(weight: u64) -> u16 {
    weight.min(u16::MAX.into()) as u16
}

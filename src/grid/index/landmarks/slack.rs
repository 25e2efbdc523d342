//! Measuring how far an edit has broken a table.
//!
//! A step `(a, b)` breaks it by `max(0, d(b) - d(a) - weight(a, b))`. A cheapest path enters and leaves
//! the edited cell at most once, so the slack grows by the worst step in, the worst step out, and each
//! diagonal past the cell.

use smallvec::SmallVec;

use super::{FAR, UNSET};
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

    /// Gives the cell a value if it has none. No paused search can have seen it open.
    pub fn fill_in(&self, values: &mut TableValues, table: usize) {
        if values.get(self.cell, table) == UNSET {
            let known = self
                .spokes
                .iter()
                .map(|spoke| (values.get(spoke.to, table), spoke.back));
            let through = known.filter(|&(value, _)| value != UNSET);
            if let Some(least) = through
                .map(|(value, weight)| u64::from(value) + weight)
                .min()
            {
                values.set(self.cell, table, least.min(FAR.into()) as u16);
            }
        }
    }

    /// The most by which these steps can break the table along one path.
    pub fn slack(&self, values: &TableValues, table: usize) -> u16 {
        let excess = |low: Cell, high: Cell, weight: u64| match (
            values.get(low, table),
            values.get(high, table),
        ) {
            (..=FAR, UNSET) => u16::MAX,
            (low, high) => u64::from(high).saturating_sub(u64::from(low) + weight) as u16,
        };
        let out = |edge: &LocalEdge| excess(edge.from, edge.to, edge.out);
        let back = |edge: &LocalEdge| excess(edge.to, edge.from, edge.back);
        let entering = self.spokes.iter().map(back).fold(0, u16::max);
        let leaving = self.spokes.iter().map(out).fold(0, u16::max);
        let brushing = self.rim.iter().map(|edge| out(edge).max(back(edge)));
        brushing.fold(entering.saturating_add(leaving), u16::saturating_add)
    }
}

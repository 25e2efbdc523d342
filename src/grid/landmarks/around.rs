//! Measuring how far an edit has broken a table.

use smallvec::SmallVec;

use super::{FAR, Metric, UNSET, Values};
use crate::grid::{Cell, Dir, Dirs, Plane};

/// The steps that a cheaper or opened cell may have made lighter.
pub(super) struct Around {
    cell: Cell,
    /// Steps to and from the cell, with their weights.
    spokes: SmallVec<[(Cell, u64); 8]>,
    /// The diagonals that brush it.
    rim: SmallVec<[(Cell, Cell, u64); 4]>,
}

impl Around {
    pub fn new(plane: &Plane, metric: &Metric, cell: Cell) -> Self {
        let step = |from, dir: Dir| {
            let to = plane.lattice.step(from, dir);
            (
                to,
                metric.weight(dir.is_diagonal(), plane.cost(from), plane.cost(to)),
            )
        };
        let mut spokes: SmallVec<_> = Metric::joins(plane, cell)
            .map(|dir| step(cell, dir))
            .collect();
        metric.each_link(plane, cell, |far, weight| spokes.push((far, weight)));
        let rim = Dirs::EDGES.filter_map(|side| {
            let (from, dir) = (plane.lattice.step(cell, side), side.turned(3));
            let joined = plane.is_open(from) && Metric::joins(plane, from).has(dir);
            joined
                .then(|| step(from, dir))
                .map(|(to, weight)| (from, to, weight))
        });
        Self {
            cell,
            spokes,
            rim: rim.collect(),
        }
    }

    /// Gives the cell a value if it has none. No paused search can have seen it open.
    pub fn fill_in(&self, values: &mut Values, table: usize) {
        if values.get(self.cell, table) == UNSET {
            let known = self
                .spokes
                .iter()
                .map(|&(near, weight)| (values.get(near, table), weight));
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
    pub fn slack(&self, values: &Values, table: usize) -> u16 {
        let excess = |low: Cell, high: Cell, weight: u64| match (
            values.get(low, table),
            values.get(high, table),
        ) {
            (..=FAR, UNSET) => u16::MAX,
            (low, high) => u64::from(high).saturating_sub(u64::from(low) + weight) as u16,
        };
        let (mut entering, mut leaving) = (0, 0);
        for &(near, weight) in &self.spokes {
            entering = excess(near, self.cell, weight).max(entering);
            leaving = excess(self.cell, near, weight).max(leaving);
        }
        let brushing = self
            .rim
            .iter()
            .map(|&(a, b, w)| excess(a, b, w).max(excess(b, a, w)));
        brushing.fold(entering.saturating_add(leaving), u16::saturating_add)
    }
}

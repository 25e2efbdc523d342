//! Measuring how far an edit has broken a table.

use smallvec::SmallVec;

use super::{FAR, Metric, UNSET, Values};
use crate::grid::{Cell, Dir, Dirs, Plane};

/// The steps that a cheaper or opened cell may have made lighter.
pub(super) struct Around {
    cell: Cell,
    /// From the cell to its neighbours and its links' far ends.
    spokes: SmallVec<[Join; 8]>,
    /// The diagonals that brush it.
    rim: SmallVec<[Join; 4]>,
}

/// Two cells, and how far the value of each may be above the other's.
#[derive(Clone, Copy)]
struct Join {
    from: Cell,
    to: Cell,
    out: u64,
    back: u64,
}

impl Around {
    pub fn new(plane: &Plane, metric: &Metric, cell: Cell) -> Self {
        let join = |from, to, diagonal, toll| Join {
            from,
            to,
            out: metric.weight(diagonal, plane.cost(from), plane.cost(to)) + toll,
            back: metric.weight(diagonal, plane.cost(to), plane.cost(from)) + toll,
        };
        let step = |from, dir: Dir| join(from, plane.lattice.step(from, dir), dir.is_diagonal(), 0);
        let mut spokes: SmallVec<_> = Metric::joins(plane, cell)
            .map(|dir| step(cell, dir))
            .collect();
        metric.each_link(plane, cell, |far, toll| {
            spokes.push(join(cell, far, false, toll))
        });
        let rim = Dirs::EDGES.filter_map(|side| {
            let (from, dir) = (plane.lattice.step(cell, side), side.turned(3));
            let joined = plane.is_open(from) && Metric::joins(plane, from).has(dir);
            joined.then(|| step(from, dir))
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
    pub fn slack(&self, values: &Values, table: usize) -> u16 {
        let excess = |low: Cell, high: Cell, weight: u64| match (
            values.get(low, table),
            values.get(high, table),
        ) {
            (..=FAR, UNSET) => u16::MAX,
            (low, high) => u64::from(high).saturating_sub(u64::from(low) + weight) as u16,
        };
        let out = |join: &Join| excess(join.from, join.to, join.out);
        let back = |join: &Join| excess(join.to, join.from, join.back);
        let entering = self.spokes.iter().map(back).fold(0, u16::max);
        let leaving = self.spokes.iter().map(out).fold(0, u16::max);
        let brushing = self.rim.iter().map(|join| out(join).max(back(join)));
        brushing.fold(entering.saturating_add(leaving), u16::saturating_add)
    }
}

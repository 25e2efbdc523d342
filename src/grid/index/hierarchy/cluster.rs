//! One cluster: its gates, and the ways to each of them.

use bevy::math::IVec2;
use smallvec::SmallVec;

use crate::grid::{
    CLUSTER_SIDE, Cell, ClusterId, ClusterLayout, Costmap, Dir, GateRow, LocalCell, NO_WAY,
    Neighbourhood, Signposts, Sweeper,
};

/// A run of open border cells gets a gate for every so many.
const GATE_SPACING: usize = 9;

#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub gates: SmallVec<[Cell; 8]>,
    /// From each gate to each gate.
    costs: Box<[f32]>,
    /// Each gate's values in the landmark tables.
    pub rows: Box<[GateRow]>,
    /// One for every eight gates.
    signposts: Box<[Signposts]>,
    /// What making it took.
    pub work: u64,
}

impl Cluster {
    /// `inherited` has the rows of its gates before it was edited.
    pub fn new(
        costmap: &Costmap,
        layout: &ClusterLayout,
        id: ClusterId,
        inherited: &[(Cell, GateRow)],
    ) -> Self {
        let (storage, corner) = (&costmap.lattice.storage, layout.corner(id));
        let mut gates = SmallVec::<[Cell; 8]>::new();
        let mut sweeper = Sweeper::new(costmap, corner, |cell, _| {
            if is_link_or_seam_gate(costmap, cell) {
                gates.push(cell);
            }
        });
        let (east, north) = (Dir::new(0), Dir::new(2));
        for (along, across) in [(east, north), (north, east)] {
            for (border, beyond) in [(0, -1), (CLUSTER_SIDE, CLUSTER_SIDE)] {
                if layout
                    .towards(corner + across.delta() * beyond, Dir::new(1))
                    .is_some()
                {
                    add_gates(costmap, corner + across.delta() * border, along, &mut gates);
                }
            }
        }
        gates.sort_unstable();
        gates.dedup();

        let (count, local) = (gates.len(), |cell| {
            LocalCell::at(storage.coords(cell) - corner)
        });
        let (mut costs, mut rows) = (vec![NO_WAY; count * count], vec![GateRow::UNKNOWN; count]);
        let solve = |(block, targets): (usize, &[Cell])| {
            let (signposts, found) = sweeper.solve::<{ Signposts::LANES / 4 }>(
                targets.iter().map(|&gate| local(gate)).zip(0..),
            );
            let first = block * Signposts::LANES;
            for (lane, to) in (first..first + targets.len()).enumerate() {
                for (costs, &from) in costs.chunks_mut(count).zip(&gates) {
                    costs[to] = found.of(local(from), lane);
                }
                for (from, old) in inherited {
                    rows[to] = rows[to].min(old, found.of(local(*from), lane));
                }
            }
            signposts
        };
        let signposts = gates
            .chunks(Signposts::LANES)
            .enumerate()
            .map(solve)
            .collect();
        Self {
            costs: costs.into(),
            rows: rows.into(),
            work: sweeper.work,
            gates,
            signposts,
        }
    }

    #[inline]
    pub fn gate(&self, cell: Cell) -> Option<usize> {
        self.gates.iter().position(|&gate| gate == cell)
    }

    /// The cost from one gate to each.
    #[inline]
    pub fn costs_from(&self, gate: usize) -> &[f32] {
        &self.costs[gate * self.gates.len()..][..self.gates.len()]
    }

    /// The steps from `from` to a gate, if there is a way within the cluster.
    #[inline]
    pub fn way(&self, from: LocalCell, gate: usize) -> Option<impl Iterator<Item = Dir>> {
        self.signposts[gate / Signposts::LANES].way(from, gate % Signposts::LANES)
    }
}

/// Each cell on a seam is a gate, but in the open, where a unit can walk along it to the next, only one in eight.
fn is_link_or_seam_gate(costmap: &Costmap, cell: Cell) -> bool {
    let (lattice, tile) = (&costmap.lattice, costmap.tile(cell));
    if tile.neighbourhood != Neighbourhood::Seam {
        return tile.neighbourhood == Neighbourhood::Linked;
    }
    let (seams, slot) = (lattice.seams_at(cell), lattice.storage.pos(cell));
    let is_in_the_open = lattice
        .neighbours(cell)
        .iter()
        .all(|&near| costmap.is_open(near))
        && !costmap.has_thin_walls_near(cell);
    !is_in_the_open
        || (seams.x && slot.y % 8 < lattice.step_reach())
        || (seams.y && slot.x % 8 < lattice.step_reach())
}

/// Adds the gates of the border that starts at `start`. Each cell of a run can walk along it to the
/// run's gates and back, so no way across the border is lost.
fn add_gates(costmap: &Costmap, start: IVec2, along: Dir, gates: &mut impl Extend<Cell>) {
    let storage = &costmap.lattice.storage;
    let cells =
        (0..=CLUSTER_SIDE).filter_map(|n| storage.cell(storage.pos_at(start + along.delta() * n)));
    let open: SmallVec<[Cell; CLUSTER_SIDE as usize + 1]> =
        cells.filter(|&cell| costmap.is_open(cell)).collect();
    let are_joined = |&a: &Cell, &b: &Cell| {
        storage.step(a, along) == b
            && costmap.tile(a).moves.has(along)
            && costmap.tile(b).moves.has(along.opposite())
    };
    for run in open.chunk_by(are_joined) {
        for part in run.chunks(run.len().div_ceil(run.len().div_ceil(GATE_SPACING))) {
            // The cheapest, so that a road keeps its crossing; of those, the nearest to the middle.
            let rank = |&(index, &cell): &(usize, &Cell)| {
                (costmap.cost(cell), (2 * index + 1).abs_diff(part.len()))
            };
            gates.extend(
                part.iter()
                    .enumerate()
                    .min_by_key(rank)
                    .map(|(_, &cell)| cell),
            );
        }
    }
}

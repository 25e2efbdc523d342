//! The hierarchy as a graph. Its nodes are the gates, the start and the goals, and a
//! [`Parent::Jump`] crosses the cluster that lies in its direction from the node reached.

use core::cell;
use std::sync::OnceLock;

use bevy::math::IVec2;

use crate::{
    grid::{
        CLUSTER_SIDE, Cell, ClusterId, Clusters, Costmap, Dir, GateRow, GoalRange, Landmarks,
        LocalCell, NO_WAY, Neighbourhood, Signposts, Sweeper,
    },
    route::{CellSet, Estimator, Forward, NodePool, PackedParent, Parent, PathBuilder, Reached},
    search::{Graph, Objective, Successors, Visit},
};

/// The tables' estimates count for this much, which saves a fifth of the nodes for 0.7% more cost.
const WEIGHT: f32 = 1.06;
/// Goals in more clusters than this are estimated by those clusters' gates.
const FEW_CLUSTERS: usize = 4;
/// What expanding a gate is charged on top, if upkeep has not yet paid for its cluster.
const UNKEPT_WORK: u64 = 32;

/// A search's goals, cluster by cluster.
#[derive(Default)]
pub(crate) struct GateGoals {
    /// In order of cluster.
    goals: Vec<(ClusterId, LocalCell)>,
    /// For each of those clusters, the ways to its nearest goal, once they are needed.
    ways: Vec<(ClusterId, OnceLock<Box<Signposts>>)>,
    range: Option<GoalRange>,
    /// The work done besides expanding nodes.
    pub work: u64,
}

impl GateGoals {
    pub fn assign(&mut self, costmap: &Costmap, clusters: &Clusters, goals: &[Cell]) {
        let in_clusters = |&goal: &Cell| {
            let coords = costmap.lattice.storage.coords(goal);
            clusters
                .layout
                .holding(coords)
                .map(move |(_, id)| (id, LocalCell::at(coords - clusters.layout.corner(id))))
        };
        self.goals.clear();
        self.goals.extend(goals.iter().flat_map(in_clusters));
        self.goals.sort_by_key(|goal| goal.0.index());
        self.ways.clear();
        self.ways.extend(
            self.goals
                .chunk_by(|a, b| a.0 == b.0)
                .map(|goals| (goals[0].0, OnceLock::new())),
        );
        (self.range, self.work) = (None, 0);
    }
}

pub(crate) struct GateGraph<'a> {
    costmap: &'a Costmap,
    clusters: &'a Clusters,
    goals: &'a GateGoals,
    pub work: cell::Cell<u64>,
    /// The row of the gate that is being offered, which spares the estimate looking it up.
    offered: cell::Cell<Option<&'a GateRow>>,
}

impl<'a> GateGraph<'a> {
    pub fn new(costmap: &'a Costmap, clusters: &'a Clusters, goals: &'a GateGoals) -> Self {
        Self {
            costmap,
            clusters,
            goals,
            work: cell::Cell::new(0),
            offered: cell::Cell::new(None),
        }
    }

    /// Has the search be guided by the gates' tables.
    pub fn aim(costmap: &Costmap, clusters: &Clusters, goals: &mut GateGoals) {
        let (graph, mut rows) = (GateGraph::new(costmap, clusters, goals), Vec::new());
        for &(id, _) in &goals.ways {
            let cluster = clusters.get(costmap, id);
            graph.spend(1 + graph.unkept_work(id) * 4);
            if goals.ways.len() > FEW_CLUSTERS {
                rows.extend(&cluster.rows);
                continue;
            }
            let mut at_goal = GateRow::UNKNOWN;
            for (&gate, row) in cluster.gates.iter().zip(&cluster.rows) {
                if let Some(way) = graph.way_to_goal(id, graph.local(id, gate)) {
                    at_goal = at_goal.min(row, graph.walk(gate, way).1 as f32);
                }
            }
            rows.push(at_goal);
        }
        (goals.work, goals.range) = (goals.work + graph.work.get(), GoalRange::new(&rows));
    }

    fn spend(&self, work: u64) {
        self.work.set(self.work.get() + work);
    }

    fn unkept_work(&self, id: ClusterId) -> u64 {
        if self.clusters.is_kept(id) {
            0
        } else {
            UNKEPT_WORK
        }
    }

    fn local(&self, id: ClusterId, cell: Cell) -> LocalCell {
        LocalCell::at(self.costmap.lattice.storage.coords(cell) - self.clusters.layout.corner(id))
    }

    /// The steps within a cluster to its nearest goal, if it has one in reach.
    #[inline(always)]
    fn way_to_goal(&self, id: ClusterId, from: LocalCell) -> Option<impl Iterator<Item = Dir>> {
        let GateGoals { goals, ways, .. } = self.goals;
        let index = ways
            .binary_search_by_key(&id.index(), |ways| ways.0.index())
            .ok()?;
        let solve = || {
            let here = goals[goals.partition_point(|goal| goal.0.index() < id.index())..]
                .iter()
                .take_while(|goal| goal.0 == id);
            let mut sweeper =
                Sweeper::new(self.costmap, self.clusters.layout.corner(id), |_, _| {});
            let (signposts, _) = sweeper.solve::<1>(here.map(|goal| (goal.1, 0)));
            self.spend(sweeper.work / 2);
            Box::new(signposts)
        };
        ways[index].1.get_or_init(solve).way(from, 0)
    }

    /// Where `way` leads from `cell`, and what it costs.
    fn walk(&self, cell: Cell, way: impl Iterator<Item = Dir>) -> (Cell, u64) {
        way.fold((cell, 0), |(cell, cost), dir| {
            (
                self.costmap.lattice.storage.step(cell, dir),
                cost + self.costmap.step_cost(cell, dir),
            )
        })
    }

    /// Offers the gates and the nearest goal of one of the clusters that hold `from`.
    #[inline(always)]
    fn cross(
        &self,
        from: Reached,
        coords: IVec2,
        id: ClusterId,
        out: &mut impl Successors<Cell, PackedParent>,
    ) {
        let (cluster, corner) = (
            self.clusters.get(self.costmap, id),
            self.clusters.layout.corner(id),
        );
        let local = LocalCell::at(coords - corner);
        self.spend(self.unkept_work(id));
        let gates = cluster.gates.iter().zip(&cluster.rows);
        if let Some(gate) = cluster.gate(from.node) {
            for ((&node, row), &cost) in gates
                .zip(cluster.costs_from(gate))
                .filter(|it| *it.1 < NO_WAY)
            {
                self.offer(from, corner, (node, cost as u32 as u64), Some(row), out);
            }
        } else {
            for (gate, (&node, row)) in gates.enumerate() {
                if let Some(way) = cluster.way(local, gate) {
                    self.offer(
                        from,
                        corner,
                        (node, self.walk(from.node, way).1),
                        Some(row),
                        out,
                    );
                }
            }
        }
        if let Some((goal, cost)) = self
            .way_to_goal(id, local)
            .map(|way| self.walk(from.node, way))
        {
            self.offer(from, corner, (goal, cost), None, out);
        }
    }

    /// Offers a way across the cluster at `corner`.
    #[inline(always)]
    fn offer(
        &self,
        from: Reached,
        corner: IVec2,
        (node, cost): (Cell, u64),
        row: Option<&'a GateRow>,
        out: &mut impl Successors<Cell, PackedParent>,
    ) {
        if out.wants(node, from.cost + cost) {
            let is_far_side = (self.costmap.lattice.storage.coords(node) - corner)
                .cmpeq(IVec2::splat(CLUSTER_SIDE));
            let inward = Dir::towards(IVec2::select(is_far_side, IVec2::NEG_ONE, IVec2::ONE));
            self.offered.set(row);
            out.offer(Visit {
                node,
                cost: from.cost + cost,
                via: Parent::Jump(inward, from.node).into(),
            });
        }
    }

    /// Gives `builder` the steps of the way that `pool` records to `end`.
    pub fn trace(&self, pool: &NodePool, end: Cell, builder: &mut PathBuilder) -> Option<()> {
        let lattice = &self.costmap.lattice;
        let visits = pool.way_to(lattice, end);
        builder.follow(self.costmap, visits.first()?.node, []);
        for visit in visits {
            let Parent::Jump(inward, from) = visit.via.parent() else {
                builder.take(self.costmap, visit);
                continue;
            };
            let id = self
                .clusters
                .layout
                .towards(lattice.storage.coords(visit.node), inward)?;
            let (cluster, from) = (self.clusters.get(self.costmap, id), self.local(id, from));
            match cluster.gate(visit.node) {
                Some(gate) => cluster.way(from, gate)?.for_each(|dir| builder.step(dir)),
                None => self
                    .way_to_goal(id, from)?
                    .for_each(|dir| builder.step(dir)),
            }
        }
        Some(())
    }
}

impl Graph for GateGraph<'_> {
    type Node = Cell;
    type Via = PackedParent;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let (costmap, layout) = (self.costmap, &self.clusters.layout);
        let (tile, coords) = (
            costmap.tile(from.node),
            costmap.lattice.storage.coords(from.node),
        );
        self.offered.set(None);
        if tile.cost == 0 {
            return Forward {
                costmap,
                is_pruned: false,
            }
            .expand(from, out);
        }
        if tile.neighbourhood >= Neighbourhood::Seam {
            Forward {
                costmap,
                is_pruned: false,
            }
            .expand_among(from, costmap.across_seams(from.node), out);
        }
        // The cluster that it came across has nothing more to offer.
        let crossed = match from.via.parent() {
            Parent::Jump(inward, _) => Some(inward),
            _ => None,
        };
        for (_, id) in layout.holding(coords).except(crossed) {
            self.cross(from, coords, id, out);
        }
    }
}

/// The goals of a search over a [`GateGraph`].
pub(crate) struct GateObjective<'a> {
    pub graph: &'a GateGraph<'a>,
    pub estimator: &'a Estimator,
    pub landmarks: &'a Landmarks,
    pub goals: &'a CellSet,
}

impl Objective<Cell> for GateObjective<'_> {
    #[inline(always)]
    fn estimate(&self, cell: Cell) -> u64 {
        match (&self.graph.goals.range, self.graph.offered.get()) {
            (Some(range), Some(row)) => (WEIGHT * range.estimate(row)) as i64 as u64,
            _ => self
                .estimator
                .estimate(self.graph.costmap, self.landmarks, cell),
        }
    }

    fn is_goal(&self, cell: Cell) -> bool {
        self.goals.contains(cell)
    }
}

//! Landmark tables on the gates alone. All are made together, a SIMD lane each, by sweeping the
//! clusters until no value falls. They guide a search that promises nothing, so edits may leave
//! them a little wrong.

use core::array;
use std::collections::BTreeMap;

use bevy::math::{Vec2, Vec4};
use smallvec::SmallVec;

use crate::{
    grid::{
        Cell, Cluster, ClusterId, Clusters, Costmap, NO_WAY, Neighbourhood, Region, Regions, STEP,
        SignedTilePos,
    },
    search::Budget,
};

const QUADS: usize = 8;
const TABLES: usize = 4 * QUADS;
/// A value that falls by less than this is not passed on.
const TOLERANCE: f32 = STEP as f32;
/// Looking at this many gates takes the time of one node.
const GATES_PER_NODE: u64 = 2;

/// A gate's cost from each table's landmark.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct GateRow([Vec4; QUADS]);

impl GateRow {
    pub const UNKNOWN: Self = Self([Vec4::splat(NO_WAY); QUADS]);

    /// The lesser of each value and `cost` more than that of `other`.
    #[inline(always)]
    pub fn min(self, other: &Self, cost: f32) -> Self {
        Self(array::from_fn(|quad| {
            self.0[quad].min(other.0[quad] + cost)
        }))
    }

    /// Becomes [`Self::min`], and returns whether any value fell by much.
    #[inline(always)]
    fn lower_to(&mut self, other: &Self, cost: f32) -> bool {
        let old = core::mem::replace(self, self.min(other, cost));
        let fall = (0..QUADS).fold(Vec4::ZERO, |fall, quad| {
            fall.max(old.0[quad] - self.0[quad])
        });
        fall.cmpgt(Vec4::splat(TOLERANCE)).any()
    }
}

/// Each value, or `other` in place of one that is unknown.
#[inline(always)]
fn known_or(values: Vec4, other: f32) -> Vec4 {
    Vec4::select(
        values.cmplt(Vec4::splat(NO_WAY / 2.0)),
        values,
        Vec4::splat(other),
    )
}

/// The least and the greatest of some goals' values.
pub(crate) struct GoalRange {
    low: [Vec4; QUADS],
    high: [Vec4; QUADS],
}

impl GoalRange {
    /// There is none if no table knows any of them.
    pub fn new(rows: &[GateRow]) -> Option<Self> {
        let range = Self {
            low: array::from_fn(|quad| {
                rows.iter().fold(Vec4::MAX, |low, row| low.min(row.0[quad]))
            }),
            high: array::from_fn(|quad| {
                rows.iter().fold(Vec4::splat(-NO_WAY), |high, row| {
                    high.max(known_or(row.0[quad], -NO_WAY))
                })
            }),
        };
        range
            .high
            .iter()
            .any(|high| high.max_element() >= 0.0)
            .then_some(range)
    }

    /// `max over l of |d_l(gate) - d_l(goal)|`, of the tables that know both.
    #[inline(always)]
    pub fn estimate(&self, GateRow(row): &GateRow) -> f32 {
        let mut most = Vec4::ZERO;
        for ((&value, &low), &high) in row.iter().zip(&self.low).zip(&self.high) {
            most = most.max(known_or((low - value).max(value - high), 0.0));
        }
        most.max_element()
    }
}

/// New tables in the making. The old ones serve meanwhile.
#[derive(Clone, Debug)]
pub(crate) struct GateTableBuild {
    /// For each cluster, a row for each gate.
    pub rows: Vec<Box<[GateRow]>>,
    /// For each cluster, the gates whose values have fallen and are yet to be passed on.
    fallen: Vec<SmallVec<[u16; 8]>>,
    /// For each region and table, the gate nearest to that table's point on the map's rim.
    sites: BTreeMap<Region, [(f32, Cell); TABLES]>,
    /// How many clusters have such gates.
    unsettled: usize,
    /// Row by row up and then down, each both ways.
    order: Vec<ClusterId>,
    next: usize,
}

impl GateTableBuild {
    pub fn new(clusters: &Clusters) -> Self {
        let rows = clusters.layout.rows();
        Self {
            rows: Vec::new(),
            sites: BTreeMap::new(),
            fallen: vec![SmallVec::new(); clusters.layout.ids().len()],
            unsettled: 0,
            order: (rows.clone().chain(rows.rev()))
                .flat_map(|row| row.clone().chain(row.rev()))
                .collect(),
            next: 0,
        }
    }

    /// Carries over the values of a cluster that has been made again, from the gates that it had.
    pub fn carry_over(
        &mut self,
        id: ClusterId,
        old_gates: impl Iterator<Item = Cell>,
        cluster: &Cluster,
    ) {
        let Some(rows) = self.rows.get_mut(id.index()) else {
            return;
        };
        let old = core::mem::replace(rows, vec![GateRow::UNKNOWN; cluster.gates.len()].into());
        self.unsettled -= usize::from(!core::mem::take(&mut self.fallen[id.index()]).is_empty());
        for (gate, row) in old_gates
            .zip(old)
            .filter_map(|(cell, row)| Some((cluster.gate(cell)?, row)))
        {
            self.lower(id, gate, &row, 0.0);
        }
    }

    #[inline(always)]
    fn lower(&mut self, id: ClusterId, gate: usize, to: &GateRow, cost: f32) {
        let fallen = &mut self.fallen[id.index()];
        if self.rows[id.index()][gate].lower_to(to, cost) && !fallen.contains(&(gate as u16)) {
            self.unsettled += usize::from(fallen.is_empty());
            fallen.push(gate as u16);
        }
    }

    /// Lowers the gate at `cell` in every cluster that has it, but for `except`.
    #[inline(always)]
    fn lower_all(
        &mut self,
        (costmap, clusters): (&Costmap, &Clusters),
        cell: Cell,
        except: Option<ClusterId>,
        to: &GateRow,
        cost: f32,
    ) {
        for (_, id) in clusters
            .layout
            .holding(costmap.lattice.storage.coords(cell))
        {
            if Some(id) != except
                && let Some(gate) = clusters.get(costmap, id).gate(cell)
            {
                self.lower(id, gate, to, cost);
            }
        }
    }

    /// Spends from `budget`, and returns whether the tables are finished. Every cluster must be made.
    pub fn run(
        &mut self,
        costmap: &Costmap,
        regions: &Regions,
        clusters: &Clusters,
        budget: &mut Budget,
    ) -> bool {
        for id in clusters.layout.ids().skip(self.rows.len()) {
            if budget.is_spent() {
                return false;
            }
            budget.charge(self.survey(costmap, regions, clusters, id));
        }
        for (table, (_, cell)) in core::mem::take(&mut self.sites)
            .into_values()
            .flat_map(|sites| (0..TABLES).zip(sites))
        {
            let mut seed = GateRow::UNKNOWN;
            seed.0[table / 4][table % 4] = 0.0;
            self.lower_all((costmap, clusters), cell, None, &seed, 0.0);
        }
        while self.unsettled > 0 && !budget.is_spent() {
            let id = self.order[self.next];
            self.next = if self.next + 1 < self.order.len() {
                self.next + 1
            } else {
                0
            };
            if !self.fallen[id.index()].is_empty() {
                budget.charge(self.settle(costmap, clusters, id));
            }
        }
        self.unsettled == 0
    }

    /// Weighs a cluster's gates as landmarks, and returns the work done.
    fn survey(
        &mut self,
        costmap: &Costmap,
        regions: &Regions,
        clusters: &Clusters,
        id: ClusterId,
    ) -> u64 {
        let (gates, size) = (
            &clusters.get(costmap, id).gates,
            Vec2::from(costmap.lattice.size),
        );
        let mut last = None;
        for &cell in gates {
            let Some(region) = regions
                .of(cell)
                .filter(|&region| last.replace(region) != Some(region))
            else {
                continue;
            };
            let point =
                (costmap.lattice.pos(cell).signed() - costmap.lattice.area().min).as_vec2() / size;
            let sites = self
                .sites
                .entry(region)
                .or_insert([(f32::MAX, cell); TABLES]);
            for (table, site) in sites.iter_mut().enumerate() {
                let distance = point.distance_squared(on_rim(table));
                if distance < site.0 {
                    *site = (distance, cell);
                }
            }
        }
        self.rows.push(vec![GateRow::UNKNOWN; gates.len()].into());
        1 + gates.len() as u64 / GATES_PER_NODE
    }

    /// Passes on the values that have fallen in a cluster, and returns the work done.
    fn settle(&mut self, costmap: &Costmap, clusters: &Clusters, id: ClusterId) -> u64 {
        let (cluster, fallen) = (
            clusters.get(costmap, id),
            core::mem::take(&mut self.fallen[id.index()]),
        );
        self.unsettled -= 1;
        for (gate, &cell) in cluster.gates.iter().enumerate() {
            let (rows, mut best) = (&mut self.rows[id.index()], GateRow::UNKNOWN);
            for from in fallen.iter().map(|&from| usize::from(from)) {
                best = best.min(&rows[from], cluster.costs_from(from)[gate]);
            }
            let has_fallen = rows[gate].lower_to(&best, 0.0);
            let row = rows[gate];
            if has_fallen {
                self.lower_all((costmap, clusters), cell, Some(id), &row, 0.0);
            }
            for dir in costmap.across_seams(cell) & costmap.tile(cell).moves {
                let (to, cost) = (
                    costmap.lattice.step(cell, dir),
                    costmap.step_cost(cell, dir),
                );
                self.lower_all((costmap, clusters), to, None, &row, cost as f32);
            }
            if costmap.passages.link_count() > 0
                && costmap.tile(cell).neighbourhood == Neighbourhood::Linked
            {
                for (to, toll) in costmap.passages.links_from(cell) {
                    self.lower_all(
                        (costmap, clusters),
                        to,
                        None,
                        &row,
                        Costmap::link_cost(costmap.cost(to), toll) as f32,
                    );
                }
            }
        }
        1 + (1 + fallen.len() as u64 / 8) * cluster.gates.len() as u64 / GATES_PER_NODE
    }
}

/// Points spread evenly round the rim of the unit square.
fn on_rim(table: usize) -> Vec2 {
    let (side, along) = (table % 4, (table / 4) as f32 * 4.0 / TABLES as f32);
    [
        Vec2::new(along, 0.0),
        Vec2::new(1.0, along),
        Vec2::new(1.0 - along, 1.0),
        Vec2::new(0.0, 1.0 - along),
    ][side]
}

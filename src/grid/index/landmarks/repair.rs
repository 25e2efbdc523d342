//! Landmark repair, and the building and refreshing of tables, a few nodes at a time.
//!
//! A repair takes the most [urgent](urgency) table out of use, floods from the cells at which it is
//! broken, lowering values until every step holds again, and puts it back with no slack.

use super::{FAR, LandmarkTable, UNSET};
use crate::{
    grid::{
        Costmap, Identity, Landmarks, LocalEdges, Regions, STEP, TableBuild, TableFlood,
        TableMetric, TableValues, each_joined,
    },
    search::Budget,
};

/// Until a table has measured the map, distances are taken to be up to this many times its sides.
const WINDING: u64 = 8;
/// The scale reserves 1.5 times the first table's greatest distance, as other landmarks may lie
/// farther apart, or 4 times if that table has overflowed. These count halves.
const HEADROOM: u64 = 3;
const HEADROOM_AFTER_OVERFLOW: u64 = 8;
/// Clearing this many of a patch's values takes the time of one node.
const CLEARED_PER_NODE: u64 = 8;
/// The bits after the point in [`TableMetric::unit_cost`].
const FRACTION_BITS: u32 = 16;

/// Whether upkeep may take a table out of use to repair or replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableAccess {
    Exclusive,
    /// A paused search reads the tables that are in use.
    Pinned,
}

impl Landmarks {
    pub fn has_work(&self) -> bool {
        let status = self.status();
        status.ready < status.planned || status.weakened > 0
    }

    /// Whether some table has yet to be built, on a map whose edits have not outrun repair.
    pub fn is_building(&self) -> bool {
        !self.was_overrun && self.tables.iter().any(|table| !table.was_built)
    }

    /// Whether some work can go no further under [`TableAccess::Pinned`].
    pub fn waits_to_take_a_table(&self) -> bool {
        let has_slack = self.tables.iter().any(LandmarkTable::needs_repair);
        let is_in_the_way = |build: &TableBuild| {
            build.is_drafted() && self.tables[build.table].generation.is_some()
        };
        (has_slack && self.repair.is_none()) || self.build.as_deref().is_some_and(is_in_the_way)
    }

    pub fn repair(&mut self, costmap: &Costmap, budget: &mut Budget, access: TableAccess) {
        while !budget.is_spent() {
            if self.repair.is_none() && access == TableAccess::Exclusive {
                self.repair = self.begin_repair(costmap, budget);
            }
            let (Some(flood), Some(metric)) = (&mut self.repair, self.metric.as_deref()) else {
                return;
            };
            if flood.run(costmap, metric, &mut self.values, budget) {
                let table = flood.table;
                self.repair = None;
                self.put_in_use(costmap, table);
            }
        }
    }

    /// Takes the most urgent table out of use, and seeds a flood around the cells that break it.
    fn begin_repair(&mut self, costmap: &Costmap, budget: &mut Budget) -> Option<Box<TableFlood>> {
        let slack = self
            .tables
            .iter_mut()
            .enumerate()
            .filter(|it| it.1.needs_repair());
        let (index, table) = slack.max_by_key(|(index, table)| urgency(*index, table))?;
        (table.generation, table.slack) = (None, 0);
        let mut seeds = Vec::new();
        for cell in table.broken.drain(..) {
            each_joined(costmap, cell, |near| seeds.push(near));
        }
        for patch in table.patches.drain(..) {
            patch.clear(&mut self.values, index);
            budget.spend(patch.cells.len() as u64 / CLEARED_PER_NODE);
            seeds.extend(&patch.rim);
        }
        let seeds: Vec<_> = seeds
            .into_iter()
            .map(|cell| (cell, self.values.get(cell, index)))
            .filter(|&(cell, value)| costmap.is_open(cell) && value != UNSET)
            .collect();
        let metric = self.metric.as_deref()?;
        Some(Box::new(TableFlood::new(
            metric,
            &mut self.values,
            index,
            &seeds,
        )))
    }

    /// Builds missing and worn tables.
    pub fn build(
        &mut self,
        costmap: &Costmap,
        regions: &Regions,
        budget: &mut Budget,
        access: TableAccess,
    ) {
        while !budget.is_spent() && self.build_one(costmap, regions, budget, access) {}
    }

    /// Spends from `budget` on a missing or worn table, and returns whether that build has ended.
    fn build_one(
        &mut self,
        costmap: &Costmap,
        regions: &Regions,
        budget: &mut Budget,
        access: TableAccess,
    ) -> bool {
        let Some(mut build) = self.build.take().or_else(|| self.next_build(costmap)) else {
            return false;
        };
        let index = build.table;
        if let Some(metric) = self.metric.as_deref().filter(|_| !build.is_drafted()) {
            let generations = self.generations();
            let others =
                core::array::from_fn(|table| table != index && generations[table].is_some());
            build.draft(costmap, regions, metric, (&self.values, others), budget);
        }
        let may_take = access == TableAccess::Exclusive
            || self.tables.iter().all(|table| table.generation.is_none());
        if build.is_drafted() && (may_take || self.tables[index].generation.is_none()) {
            if may_take && self.rescale(costmap, build.farthest) {
                return true;
            }
            let table = &mut self.tables[index];
            (table.generation, table.slack) = (None, 0);
            self.repair = self.repair.take().filter(|flood| flood.table != index);
            if build.copy(costmap, &mut self.values, budget) {
                (table.broken, table.patches, table.landmark) =
                    (build.eased, build.patches, build.landmark);
                self.put_in_use(costmap, index);
                return true;
            }
        }
        self.build = Some(build);
        false
    }

    fn next_build(&mut self, costmap: &Costmap) -> Option<Box<TableBuild>> {
        let tables = || self.tables.iter().enumerate();
        let missing = tables().find(|(_, table)| !table.was_built);
        let worn = tables().filter(|(_, table)| table.wear >= self.worn_at);
        let (index, _) = missing.or(worn.max_by_key(|(_, table)| table.wear))?;
        if costmap.open_count() == 0 {
            return None;
        }
        if self.metric.is_none() {
            let guess = WINDING
                * u64::from(costmap.lattice.size.x + costmap.lattice.size.y)
                * costmap.mean_cost()
                * STEP;
            self.metric = Some(Box::new(TableMetric::new(costmap, guess)));
            self.values = TableValues::new(costmap.lattice.len(), self.tables.len());
        }
        self.tables[index].wear = 0;
        Some(Box::new(TableBuild::new(
            costmap,
            index,
            self.placed.get(index).copied(),
        )))
    }

    /// Fits the metric to the first table's greatest value, or to a map that has outgrown it.
    /// Returns whether that changed it, and so dropped every table.
    fn rescale(&mut self, costmap: &Costmap, farthest: u16) -> bool {
        let is_due = !core::mem::replace(&mut self.is_scaled, true) || farthest == FAR;
        let Some(metric) = self.metric.as_deref_mut().filter(|_| is_due) else {
            return false;
        };
        let headroom = if farthest == FAR {
            HEADROOM_AFTER_OVERFLOW
        } else {
            HEADROOM
        };
        let fitted = TableMetric::new(
            costmap,
            (u64::from(farthest) * metric.unit_cost() * headroom / 2) >> FRACTION_BITS,
        );
        if fitted.same_scale(metric) {
            return false;
        }
        (*metric, self.repair) = (fitted, None);
        self.tables.fill(LandmarkTable::default());
        true
    }

    /// Lets searches read a table again, with slack for the edits made while it was being written.
    fn put_in_use(&mut self, costmap: &Costmap, index: usize) {
        let (table, Some(metric)) = (&mut self.tables[index], self.metric.as_deref()) else {
            return;
        };
        (table.generation, table.was_built) = (Some(Identity::default()), true);
        table.slack = if table.patches.is_empty() {
            0
        } else {
            u16::MAX
        };
        for cell in core::mem::take(&mut table.broken) {
            if costmap.is_open(cell) {
                table.add_slack(
                    cell,
                    LocalEdges::new(costmap, metric, cell).slack(&self.values)[index],
                );
            }
        }
    }
}

/// `slack / max(1, index - 2)³`. When edits outrun repair, a few nearly exact tables bound better
/// than many slack ones, so the first four tables, whose landmarks are the most remote, are favoured.
fn urgency(index: usize, table: &LandmarkTable) -> u64 {
    (u64::from(table.slack) << 32) / (index as u64).saturating_sub(2).max(1).pow(3)
}

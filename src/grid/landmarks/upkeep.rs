//! Building, repairing and refreshing the tables, a few nodes at a time.

use super::{Around, Build, FAR, Landmarks, Metric, Spread, Table, UNSET, Values};
use crate::grid::{Identity, Plane, Regions, STEP};

/// Whether upkeep may take a table out of use to repair or replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InUse {
    Take,
    Leave,
}

impl Landmarks {
    pub fn has_work(&self) -> bool {
        let status = self.status();
        status.ready < status.planned || status.weakened > 0
    }

    /// Whether some table has yet to be built, or is beyond repair.
    pub fn is_building(&self) -> bool {
        self.tables.iter().any(|table| !table.was_built)
    }

    /// Whether some work can go no further under [`InUse::Leave`].
    pub fn waits_to_take_a_table(&self) -> bool {
        let has_slack = self.tables.iter().any(Table::needs_repair);
        let is_in_the_way =
            |build: &Build| build.is_drafted() && self.tables[build.table].edition.is_some();
        (has_slack && self.repair.is_none()) || self.build.as_deref().is_some_and(is_in_the_way)
    }

    /// Repairs tables for up to `nodes` of work, and returns how much that was.
    pub fn repair(&mut self, plane: &Plane, nodes: u64, in_use: InUse) -> u64 {
        let mut left = nodes;
        while left > 0 && self.repair_one(plane, &mut left, in_use) {}
        nodes - left
    }

    /// Builds missing and worn tables for up to `nodes` of work, and returns how much that was.
    pub fn build(&mut self, plane: &Plane, regions: &Regions, nodes: u64, in_use: InUse) -> u64 {
        let mut left = nodes;
        while left > 0 && self.build_one(plane, regions, &mut left, in_use) {}
        nodes - left
    }

    /// Spends from `nodes` on the table with the most slack, and returns whether that is repaired.
    fn repair_one(&mut self, plane: &Plane, nodes: &mut u64, in_use: InUse) -> bool {
        let Some(metric) = self.metric.as_deref() else {
            return false;
        };
        if self.repair.is_none() && in_use == InUse::Take {
            let tables = self
                .tables
                .iter_mut()
                .enumerate()
                .filter(|(_, table)| table.needs_repair());
            self.repair = tables
                .max_by_key(|&(index, ref table)| urgency(index, table))
                .map(|(index, table)| {
                    (table.edition, table.slack) = (None, 0);
                    let mut ends = Vec::new();
                    for cell in table.broken.drain(..) {
                        let links = plane
                            .passages
                            .links_from(cell)
                            .chain(plane.passages.links_to(cell));
                        ends.extend(links.map(|(far, _)| far).chain(plane.lattice.block(cell)));
                    }
                    let seeds = ends
                        .iter()
                        .map(|&cell| (cell, self.values.get(cell, index)));
                    let seeds: Vec<_> = seeds
                        .filter(|&(cell, at)| plane.is_open(cell) && at != UNSET)
                        .collect();
                    Box::new(Spread::new(metric, &mut self.values, index, &seeds))
                });
        }
        let ended = self
            .repair
            .take_if(|spread| spread.run(plane, metric, &mut self.values, nodes));
        ended
            .map(|spread| self.put_in_use(plane, spread.table))
            .is_some()
    }

    /// Spends from `nodes` on a missing or worn table, and returns whether that build has ended.
    fn build_one(
        &mut self,
        plane: &Plane,
        regions: &Regions,
        nodes: &mut u64,
        in_use: InUse,
    ) -> bool {
        let Some(mut build) = self.build.take().or_else(|| self.next_build(plane)) else {
            return false;
        };
        let index = build.table;
        if let Some(metric) = self.metric.as_deref().filter(|_| !build.is_drafted()) {
            let editions = self.editions();
            let others = core::array::from_fn(|table| table != index && editions[table].is_some());
            build.draft(plane, regions, metric, (&self.values, others), nodes);
        }
        let may_take =
            in_use == InUse::Take || self.tables.iter().all(|table| table.edition.is_none());
        if build.is_drafted() && (may_take || self.tables[index].edition.is_none()) {
            if may_take && self.rescale(plane, build.farthest) {
                return true;
            }
            let table = &mut self.tables[index];
            (table.edition, table.slack) = (None, 0);
            self.repair.take_if(|spread| spread.table == index);
            if build.copy(plane, &mut self.values, nodes) {
                (table.broken, table.landmark) = (build.eased, build.landmark);
                self.put_in_use(plane, index);
                return true;
            }
        }
        self.build = Some(build);
        false
    }

    fn next_build(&mut self, plane: &Plane) -> Option<Box<Build>> {
        let tables = || self.tables.iter().enumerate();
        let missing = tables().find(|(_, table)| !table.was_built);
        let worn = tables().filter(|(_, table)| table.wear >= self.worn_at);
        let (index, _) = missing.or(worn.max_by_key(|(_, table)| table.wear))?;
        if plane.open_count() == 0 {
            return None;
        }
        if self.metric.is_none() {
            // Room for a winding map. The first table then measures the real one.
            let guess = 8 * plane.lattice.extent().element_sum() as u64 * plane.mean_cost() * STEP;
            self.metric = Some(Box::new(Metric::new(plane, guess)));
            self.values = Values::new(plane.lattice.len(), self.tables.len());
        }
        self.tables[index].wear = 0;
        Some(Box::new(Build::new(plane, index)))
    }

    /// Fits the metric to the first table's greatest value, or to a map that has outgrown it.
    /// Returns whether that changed it, and so dropped every table.
    fn rescale(&mut self, plane: &Plane, farthest: u16) -> bool {
        let is_due = !core::mem::replace(&mut self.is_scaled, true) || farthest == FAR;
        let Some(metric) = self.metric.as_deref_mut().filter(|_| is_due) else {
            return false;
        };
        // Other landmarks may be further apart than this one is from anything.
        let headroom = if farthest == FAR { 8 } else { 3 };
        let fitted = Metric::new(
            plane,
            (u64::from(farthest) * metric.unit_cost() * headroom / 2) >> 16,
        );
        if fitted.same_scale(metric) {
            return false;
        }
        (*metric, self.repair) = (fitted, None);
        self.tables.fill(Table::default());
        true
    }

    /// Lets searches read a table again, with slack for the edits made while it was being written.
    fn put_in_use(&mut self, plane: &Plane, index: usize) {
        let (table, Some(metric)) = (&mut self.tables[index], self.metric.as_deref()) else {
            return;
        };
        (table.edition, table.was_built) = (Some(Identity::default()), true);
        for cell in core::mem::take(&mut table.broken) {
            if plane.is_open(cell) {
                table.add_slack(
                    cell,
                    Around::new(plane, metric, cell).slack(&self.values, index),
                );
            }
        }
    }
}

/// When edits come too fast to repair every table, a few that are nearly exact bound far more than
/// many that are slack. The first tables, whose landmarks are the most remote, are those few.
fn urgency(index: usize, table: &Table) -> u64 {
    (u64::from(table.slack) << 32) / (index as u64).saturating_sub(2).max(1).pow(3)
}

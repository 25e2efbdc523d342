//! Building, repairing and refreshing the tables, one at a time and a few nodes at a time.

use std::collections::BTreeMap;

use super::{Around, FAR, Landmarks, MAX_TABLES, Metric, Table, UNSET, Values, spread::Spread};
use crate::grid::{Cell, Identity, Plane, Region, Regions, STEP};

/// Surveying a cell takes about this fraction of the time of expanding one.
const CELLS_A_NODE: u64 = 2;

/// Whether upkeep may take a table out of use to repair or refresh it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InUse {
    Take,
    Leave,
}

#[derive(Clone, Debug)]
pub(super) struct Job {
    table: usize,
    stage: Stage,
}

#[derive(Clone, Debug)]
enum Stage {
    Survey(Survey),
    Spread(Box<Spread>),
}

impl Job {
    pub fn is_spreading(&self, table: usize) -> bool {
        self.table == table && matches!(self.stage, Stage::Spread(_))
    }
}

/// A pass over the cells that clears a table and finds, in each region, the cell farthest from the
/// other tables' landmarks.
#[derive(Clone, Debug, Default)]
struct Survey {
    next: usize,
    sites: BTreeMap<Region, Site>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Site {
    cell: Cell,
    remoteness: u16,
    region_size: u32,
}

impl Landmarks {
    pub fn has_work(&self) -> bool {
        let status = self.status();
        status.ready < status.planned || status.weakened > 0
    }

    /// Whether some table has yet to be built for the first time.
    pub fn is_building(&self) -> bool {
        self.tables.iter().any(|table| !table.was_built)
    }

    /// Does up to `nodes` of work on one table, and returns how much that was.
    pub fn work(&mut self, plane: &Plane, regions: &Regions, nodes: u64, in_use: InUse) -> u64 {
        if nodes == 0 {
            return 0;
        }
        let Some(mut job) = self.job.take().or_else(|| self.next_job(plane, in_use)) else {
            return 0;
        };
        let mut left = nodes;
        if let Stage::Survey(survey) = &mut job.stage
            && self.survey(plane, regions, job.table, survey, &mut left)
        {
            job.stage = self.plant(job.table, survey);
        }
        if let (Stage::Spread(spread), Some(metric)) = (&mut job.stage, &self.metric)
            && spread.run(plane, metric, &mut self.values, job.table, &mut left)
        {
            self.finish(plane, job.table, spread.farthest);
        } else {
            self.job = Some(job);
        }
        (nodes - left).max(1)
    }

    fn next_job(&mut self, plane: &Plane, in_use: InUse) -> Option<Job> {
        if plane.open_count() == 0 {
            return None;
        }
        let tables = || self.tables.iter().enumerate();
        let missing = tables().find(|(_, table)| table.edition.is_none());
        if in_use == InUse::Leave {
            return missing
                .map(|(table, _)| table)
                .map(|table| self.rebuild(plane, table));
        }
        let worn = tables().filter(|(_, table)| table.wear >= self.worn_at);
        let worn = worn.max_by_key(|(_, table)| table.wear);
        let slack = tables().filter(|(_, table)| table.slack > 0);
        let slack = slack.max_by_key(|(_, table)| table.slack);
        let repairs_first = self.repairs < self.tables.len();
        match (missing.or(worn), slack) {
            (Some(_), Some((table, _))) if repairs_first => Some(self.repair(plane, table)),
            (Some((table, _)), _) => Some(self.rebuild(plane, table)),
            (None, Some((table, _))) => Some(self.repair(plane, table)),
            (None, None) => None,
        }
    }

    fn rebuild(&mut self, plane: &Plane, table: usize) -> Job {
        if self.metric.is_none() {
            // Room for a winding map. The first table then measures the real one.
            let guess = 8 * plane.lattice.extent().element_sum() as u64 * plane.mean_cost() * STEP;
            self.metric = Some(Box::new(Metric::new(plane, guess)));
            self.values = Values::new(plane.lattice.len(), self.tables.len());
            self.is_scaled = false;
        }
        self.repairs = 0;
        self.tables[table] = Table {
            was_built: self.tables[table].was_built,
            ..Table::default()
        };
        Job {
            table,
            stage: Stage::Survey(Survey::default()),
        }
    }

    fn repair(&mut self, plane: &Plane, index: usize) -> Job {
        self.repairs += 1;
        let table = &mut self.tables[index];
        (table.edition, table.slack) = (None, 0);
        let mut ends = Vec::new();
        for cell in table.broken.drain(..) {
            ends.extend(plane.lattice.block(cell));
            ends.extend(plane.passages.links_from(cell).map(|(far, _)| far));
            ends.extend(plane.passages.links_to(cell).map(|(far, _)| far));
        }
        let seeds = ends
            .iter()
            .map(|&cell| (cell, self.values.get(cell, index)));
        let seeds: Vec<_> = seeds
            .filter(|&(cell, value)| plane.is_open(cell) && value != UNSET)
            .collect();
        Job {
            table: index,
            stage: self.spread(index, &seeds),
        }
    }

    fn spread(&mut self, table: usize, seeds: &[(Cell, u16)]) -> Stage {
        let metric = self.metric.as_deref().expect("a rebuild chose the metric");
        Stage::Spread(Box::new(Spread::new(
            metric,
            &mut self.values,
            table,
            seeds,
        )))
    }

    /// Spends from `nodes`, and returns whether the survey has ended.
    fn survey(
        &mut self,
        plane: &Plane,
        regions: &Regions,
        table: usize,
        survey: &mut Survey,
        nodes: &mut u64,
    ) -> bool {
        let editions = self.editions();
        let ignored = editions.map(|edition| edition.map_or(UNSET, |_| 0));
        let count = (plane.lattice.len() - survey.next) as u64;
        let count = count.min(nodes.saturating_mul(CELLS_A_NODE));
        // Runs of cells share a region, so the map of sites is touched once a run.
        let mut run: Option<(Region, Site)> = None;
        for cell in (survey.next..)
            .take(count as usize)
            .map(|index| Cell(index as u32))
        {
            if let Some(region) = regions
                .of(cell)
                .filter(|_| !Metric::joins(plane, cell).is_empty())
            {
                let row = self.values.row(cell);
                let remoteness = (0..MAX_TABLES)
                    .map(|i| row[i] | ignored[i])
                    .min()
                    .unwrap_or(0);
                let site = match &mut run {
                    Some((current, site)) if *current == region => site,
                    _ => {
                        survey.sites.extend(run);
                        let site = survey.sites.get(&region).copied().unwrap_or_default();
                        &mut run.insert((region, site)).1
                    }
                };
                if remoteness > site.remoteness || site.region_size == 0 {
                    (site.cell, site.remoteness) = (cell, remoteness);
                }
                site.region_size += 1;
            }
            self.values.set(cell, table, UNSET);
        }
        survey.sites.extend(run);
        survey.next += count as usize;
        *nodes -= count.div_ceil(CELLS_A_NODE);
        survey.next == plane.lattice.len()
    }

    /// Regions do not meet, so one table holds a landmark for each.
    fn plant(&mut self, table: usize, survey: &Survey) -> Stage {
        let largest = survey.sites.values().max_by_key(|site| site.region_size);
        self.tables[table].landmark = largest.map(|site| site.cell);
        let seeds: Vec<_> = survey.sites.values().map(|site| (site.cell, 0)).collect();
        self.spread(table, &seeds)
    }

    fn finish(&mut self, plane: &Plane, index: usize, farthest: u16) {
        let Some(metric) = self.metric.as_deref_mut() else {
            return;
        };
        if !core::mem::replace(&mut self.is_scaled, true) || farthest == FAR {
            // Other landmarks may be further apart than this one is from anything.
            let headroom = if farthest == FAR { 8 } else { 3 };
            let longest = (u64::from(farthest) * metric.unit_cost() * headroom / 2) >> 16;
            let fitted = Metric::new(plane, longest);
            if !fitted.same_scale(metric) {
                *metric = fitted;
                return self.tables.fill(Table::default());
            }
        }
        let table = &mut self.tables[index];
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

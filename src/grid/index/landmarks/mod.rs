//! Landmarks: the ALT heuristic (A*, landmarks, triangle inequality), or differential heuristic.
//!
//! Each table holds `d_l(n)`, the distance between a landmark `l` and every cell `n`, and
//!
//! ```text
//! h(n) = max over l of |d_l(n) - d_l(goal)| - slack_l
//! ```
//!
//! The slack is what is new here, and keeps `h` admissible on a changing map. A table is valid while
//! `|d(a) - d(b)| <= weight(a, b)` for every step. Walls and costlier tiles keep that true. A cheaper
//! tile may break it, and `slack.rs` measures by how much. `repair.rs` later floods the decrease
//! through the table, and its slack is 0 again.

mod bounds;
mod build;
mod flood;
mod metric;
mod patch;
mod repair;
mod slack;

use std::sync::Arc;

use bevy::prelude::{Reflect, ReflectDefault};

pub(crate) use self::{bounds::*, build::*, flood::*, metric::*, patch::*, repair::*, slack::*};
use crate::grid::{Cell, Costmap, Effect, Grid, Identity};

/// A cell's values fill one cache line.
const MAX_TABLES: usize = 32;
/// The value of a wall, or of a cell that the table's landmarks do not reach.
const UNSET: u16 = u16::MAX;
/// Greater distances are clamped to this, which keeps a table valid.
const FAR: u16 = UNSET - 1;

/// A table is worn once the tiles made costlier number the map's side over this. Tuned on the changing maps.
const WEAR_PER_SIDE: u32 = 8;

/// How many landmark tables a grid keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[doc(alias = "ALT", alias = "differential heuristic")]
#[must_use]
pub struct LandmarkSettings {
    /// The most tables, at two bytes per tile each. 0 turns landmarks off; the default, and the
    /// greatest count used, is 32.
    pub count: u8,
    /// The most memory for the tables, in bytes. The default is 128 MiB.
    pub max_bytes: u64,
    /// A grid of fewer tiles gets no tables. The default is 1024.
    pub min_tiles: u32,
}

impl LandmarkSettings {
    /// No tables.
    pub const OFF: Self = Self::DEFAULT.with_count(0);
    const DEFAULT: Self = Self {
        count: MAX_TABLES as u8,
        max_bytes: 128 << 20,
        min_tiles: 1024,
    };

    /// The same settings with another count.
    pub const fn with_count(mut self, count: u8) -> Self {
        self.count = count;
        self
    }

    /// How many tables these settings come to on `grid`.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub(crate) fn tables_on(self, grid: &Grid) -> usize {
        self.tables_for(&grid.costmap)
    }

    fn tables_for(self, costmap: &Costmap) -> usize {
        if costmap.lattice.tile_count() < self.min_tiles.max(1) as usize {
            return 0;
        }
        let fit = self.max_bytes / (2 * costmap.lattice.len() as u64);
        fit.min(self.count.into()).min(MAX_TABLES as u64) as usize
    }
}

impl Default for LandmarkSettings {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How far a grid's landmark tables have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LandmarkStatus {
    /// The tables that the settings allow.
    pub planned: usize,
    /// Those that searches can use.
    pub ready: usize,
    /// Those in use that edits have weakened, and that upkeep will repair or rebuild.
    pub weakened: usize,
}

#[derive(Clone, Debug, Default)]
struct LandmarkTable {
    /// Set while searches may read the table, and new each time upkeep has written to it.
    generation: Option<Identity>,
    /// False until it is built, and again once it is beyond repair.
    was_built: bool,
    slack: u16,
    /// Cells at which a step may break the table.
    broken: Vec<Cell>,
    /// Tiles that have come since, for which it has no values yet.
    patches: Vec<Arc<Patch>>,
    /// How much costlier the map has become since the table was built.
    wear: u32,
    /// The landmark of the largest region.
    landmark: Option<Cell>,
}

/// Each cell's values for all tables, side by side.
#[derive(Clone, Debug, Default)]
pub(crate) struct TableValues {
    values: Vec<u16>,
    /// Skips to the start of a cache line.
    start: usize,
    tables: usize,
}

impl TableValues {
    fn new(cells: usize, tables: usize) -> Self {
        // Zeroed memory is mapped as it is first written, which spreads the cost over the upkeep.
        let values = vec![0_u16; cells * tables + 2 * MAX_TABLES];
        Self {
            start: values.as_ptr().align_offset(64) % MAX_TABLES,
            values,
            tables,
        }
    }

    /// A cell's values. With fewer tables than fit, the rest are other cells', to be masked out.
    #[inline(always)]
    fn row(&self, cell: Cell) -> &[u16; MAX_TABLES] {
        let row = self.values[self.start + cell.index() * self.tables..].first_chunk();
        row.expect("the values end with a spare row")
    }

    #[inline(always)]
    fn get(&self, cell: Cell, table: usize) -> u16 {
        self.values[self.start + cell.index() * self.tables + table]
    }

    fn set_row(&mut self, cell: Cell, row: &[u16; MAX_TABLES]) {
        self.values[self.start + cell.index() * self.tables..][..self.tables]
            .copy_from_slice(&row[..self.tables]);
    }

    /// Gives some cells one value in every table.
    fn fill(&mut self, cells: core::ops::Range<usize>, value: u16) {
        self.values[self.start..][cells.start * self.tables..cells.end * self.tables].fill(value);
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, table: usize, value: u16) {
        self.values[self.start + cell.index() * self.tables + table] = value;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Landmarks {
    pub settings: LandmarkSettings,
    tables: Vec<LandmarkTable>,
    values: TableValues,
    /// Chosen when upkeep first runs.
    metric: Option<Box<TableMetric>>,
    /// Whether the metric's scale has been fitted to a measured distance.
    is_scaled: bool,
    build: Option<Box<TableBuild>>,
    repair: Option<Box<TableFlood>>,
    /// The wear at which a table is worth rebuilding.
    worn_at: u32,
    /// Whether edits have ever put a table beyond repair.
    was_overrun: bool,
    /// Where each table's landmark must be, if they have been placed by hand.
    pub placed: Vec<Cell>,
}

impl Landmarks {
    pub fn new(costmap: &Costmap, settings: LandmarkSettings) -> Self {
        Self {
            settings,
            tables: vec![LandmarkTable::default(); settings.tables_for(costmap)],
            values: TableValues::default(),
            metric: None,
            is_scaled: false,
            was_overrun: false,
            placed: Vec::new(),
            build: None,
            repair: None,
            worn_at: (costmap.lattice.tile_count().isqrt() as u32 / WEAR_PER_SIDE).max(1),
        }
    }

    pub fn status(&self) -> LandmarkStatus {
        let ready = || {
            self.tables
                .iter()
                .enumerate()
                .filter(|(_, table)| table.generation.is_some())
        };
        let rebuilt = self.build.as_ref().map(|build| build.table);
        let weakened = |&(index, table): &(usize, &LandmarkTable)| {
            table.slack > 0 || table.wear >= self.worn_at || rebuilt == Some(index)
        };
        LandmarkStatus {
            planned: self.tables.len(),
            ready: ready().count(),
            weakened: ready().filter(weakened).count(),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let ready = self
            .tables
            .iter()
            .filter(|table| table.generation.is_some());
        ready.filter_map(|table| table.landmark)
    }

    /// Takes note of a change that may have cut a way that the tables count on.
    pub fn note_cut(&mut self) {
        self.wear(self.worn_at);
    }

    fn wear(&mut self, amount: u32) {
        for table in &mut self.tables {
            table.wear = table.wear.saturating_add(amount);
        }
    }

    /// Takes note of changes, all of them already on `costmap`.
    pub fn note(&mut self, costmap: &Costmap, changes: &[(Cell, Effect)]) {
        let eased = || {
            let eases = |&&(cell, effect): &&(Cell, Effect)| {
                matches!(effect, Effect::Cheaper | Effect::Opened) && costmap.is_open(cell)
            };
            changes.iter().filter(eases)
        };
        let most_broken = costmap.lattice.wholesale_count();
        let eased_count = eased().count();
        if eased_count > most_broken {
            *self = Self::new(costmap, self.settings);
        }
        self.wear((changes.len() - eased_count) as u32);
        let Some(metric) = self.metric.as_deref() else {
            return;
        };
        let is_new = |&&(cell, effect): &&(Cell, Effect)| {
            effect == Effect::Reshaped && costmap.ground.contains(cell)
        };
        let new: Vec<_> = changes
            .iter()
            .filter(is_new)
            .map(|change| change.0)
            .collect();
        if !new.is_empty() {
            let patch = Patch::new(costmap, new);
            for (index, table) in self.tables.iter_mut().enumerate() {
                if table.was_built {
                    table.patches.push(patch.clone());
                    table.slack = table.generation.map_or(0, |_| u16::MAX);
                }
                if let Some(build) = self.build.as_mut().filter(|build| build.table == index) {
                    build.note_patch(patch.clone());
                }
            }
        }
        for &(cell, _) in eased() {
            let in_use = self
                .tables
                .iter()
                .enumerate()
                .filter(|(_, table)| table.generation.is_some());
            LocalEdges::new(costmap, metric, cell)
                .fill_in(&mut self.values, in_use.map(|(index, _)| index));
        }
        for &(cell, _) in eased() {
            if let Some(build) = &mut self.build {
                build.note_eased(cell);
            }
            let slacks = LocalEdges::new(costmap, metric, cell).slack(&self.values);
            for (index, table) in self.tables.iter_mut().enumerate() {
                if table.generation.is_some() {
                    table.add_slack(cell, slacks[index]);
                } else if self
                    .repair
                    .as_ref()
                    .is_some_and(|flood| flood.table == index)
                {
                    // Measured when the flood ends.
                    table.broken.push(cell);
                }
            }
        }
        // Past this a table is no quicker to repair than to build, and no list may grow for ever.
        // One in use keeps its values meanwhile, as a paused search may be reading them.
        let is_overrun = |cells: &[Cell], patches: &[Arc<Patch>]| {
            let patched: usize = patches.iter().map(|patch| patch.cells.len() + 8).sum();
            cells.len() > most_broken || patched > costmap.lattice.len()
        };
        let dropped = self
            .build
            .take_if(|build| is_overrun(&build.eased, &build.patches))
            .map(|build| build.table);
        for (index, table) in self.tables.iter_mut().enumerate() {
            if is_overrun(&table.broken, &table.patches) || dropped == Some(index) {
                self.was_overrun = true;
                self.repair = self.repair.take().filter(|flood| flood.table != index);
                *table = LandmarkTable {
                    generation: table.generation,
                    slack: u16::MAX,
                    ..LandmarkTable::default()
                };
            }
        }
    }
}

impl LandmarkTable {
    fn needs_repair(&self) -> bool {
        self.slack > 0 && self.was_built
    }

    fn add_slack(&mut self, cell: Cell, slack: u16) {
        // Beside a patch, the values that it was measured against mean nothing.
        if (slack > 0 || !self.patches.is_empty()) && self.was_built {
            self.slack = self.slack.saturating_add(slack);
            self.broken.push(cell);
        }
    }
}

//! A grid's version, and what changed between versions. Recent changes are logged tile by tile. Older
//! ones, and those of a large batch, are merged into one area for each chunk.

use core::{
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};

use bevy::math::IRect;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{TileCost, around, positions_in, size_of_area};

/// Counts a grid's edits: each batch that really changes something adds one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct GridVersion(u64);

impl GridVersion {
    /// The version as a number.
    pub fn get(self) -> u64 {
        self.0
    }

    fn since(self, earlier: Self) -> u64 {
        self.0.wrapping_sub(earlier.0)
    }
}

impl fmt::Display for GridVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One tile whose cost really changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileChange {
    /// The tile.
    pub pos: TilePos,
    /// What it cost before.
    pub old: TileCost,
    /// What it costs now.
    pub new: TileCost,
}

/// How a change bears on paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// Steps onto, from or past the tile got costlier or were lost.
    Costlier,
    /// Steps onto the tile got cheaper.
    Cheaper,
    /// There are new steps onto, from or past the tile.
    Opened,
    /// The tile came or went, or its sight changed. That may do any of the above, and move goals.
    Reshaped,
}

impl Effect {
    pub fn may_break(self) -> bool {
        matches!(self, Self::Costlier | Self::Reshaped)
    }

    pub fn may_ease(self) -> bool {
        self != Self::Costlier
    }
}

impl TileChange {
    pub(crate) fn effect(&self) -> Effect {
        if self.old.is_wall() {
            Effect::Opened
        } else if self.new < self.old {
            Effect::Cheaper
        } else {
            Effect::Costlier
        }
    }
}

/// Tiles within `area`, both corners included, changed on `version` or before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub area: IRect,
    pub effect: Effect,
    version: GridVersion,
}

impl Change {
    /// Every tile that may have changed.
    pub fn tiles(&self) -> impl Iterator<Item = TilePos> + Clone + use<> {
        positions_in(self.area)
    }

    pub fn tile_count(&self) -> u64 {
        size_of_area(self.area).element_product().into()
    }
}

/// A number that nothing else in the process has, to tell one history or table from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Identity(u64);

impl Default for Identity {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One version of one grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GridRevision {
    pub grid: Identity,
    pub version: GridVersion,
}

#[derive(Debug, Default)]
pub(crate) struct ChangeLog {
    pub identity: Identity,
    pub version: GridVersion,
    /// Nothing is known of the versions before this one.
    horizon: GridVersion,
    /// Oldest first.
    changes: Vec<Change>,
    /// How many of those the last merge left.
    merged: usize,
}

/// A copy's versions go their own way, so it must not pass for the original.
impl Clone for ChangeLog {
    fn clone(&self) -> Self {
        Self {
            identity: Identity::default(),
            changes: self.changes.clone(),
            ..*self
        }
    }
}

impl ChangeLog {
    /// At least this many of the newest changes are kept apart, unless they came in a larger batch.
    const DETAILED: usize = 1024;
    /// The side of the chunks that the others are merged by.
    const CHUNK: i32 = 32;
    /// More than one chunk can have after a merge.
    const PER_CHUNK: usize = 8;

    /// Begins a version made of `changes`.
    pub fn record(&mut self, changes: impl ExactSizeIterator<Item = (TilePos, Effect)>) {
        self.version.0 = self.version.0.wrapping_add(1);
        let (version, first) = (self.version, self.changes.len());
        self.changes.extend(changes.map(|(pos, effect)| Change {
            area: around(pos, 0),
            effect,
            version,
        }));
        // The newest batch is logged the same whatever came before it, as a replay depends on it.
        if self.changes.len() - first > Self::DETAILED {
            let mut batch = self.changes.split_off(first);
            Self::merge(&mut batch);
            self.changes.extend(batch);
            self.changes.shrink_to(2 * (self.merged + Self::DETAILED));
        }
        if self.changes.len() > 2 * (self.merged + Self::DETAILED) {
            self.merge_all_but(Self::DETAILED.max(self.changes.len() - first));
        }
    }

    fn merge_all_but(&mut self, kept: usize) {
        let (newest, now) = (
            self.changes.split_off(self.changes.len() - kept),
            self.version,
        );
        Self::merge(&mut self.changes);
        self.changes
            .sort_by_key(|change| core::cmp::Reverse(now.since(change.version)));
        self.merged = self.changes.len();
        self.changes.extend(newest);
        self.changes.shrink_to(2 * (self.merged + Self::DETAILED));
    }

    /// Leaves one change for each chunk and effect, as new as its newest.
    fn merge(changes: &mut Vec<Change>) {
        let key = |change: &Change| {
            (
                (change.area.min >> Self::CHUNK.ilog2()).to_array(),
                change.effect,
            )
        };
        changes.sort_by_key(key);
        changes.dedup_by(|later, merged| {
            let is_alike = key(later) == key(merged);
            if is_alike {
                (merged.area, merged.version) = (merged.area.union(later.area), later.version);
            }
            is_alike
        });
    }

    /// Forgets the oldest changes, if there are far more than `area` could have. They are of ground left behind.
    pub fn fit(&mut self, area: IRect) {
        let chunks = (area.size() / Self::CHUNK + 2).element_product() as usize;
        let excess = self.merged.saturating_sub(Self::PER_CHUNK * chunks);
        if let Some(newest) = self.changes.drain(..excess).next_back() {
            (self.horizon, self.merged) = (newest.version, self.merged - excess);
        }
    }

    /// Begins a version in which anything may differ.
    pub fn record_everything(&mut self) {
        self.version.0 = self.version.0.wrapping_add(1);
        self.horizon = self.version;
        (self.changes, self.merged) = Default::default();
    }

    pub fn revision(&self) -> GridRevision {
        GridRevision {
            grid: self.identity,
            version: self.version,
        }
    }

    /// As [`Self::since`], for a moment that may be another grid's.
    pub fn since_revision(
        &self,
        revision: GridRevision,
    ) -> Option<impl Iterator<Item = &Change> + Clone> {
        self.since(revision.version)
            .filter(|_| revision.grid == self.identity)
    }

    /// The changes made after `version`, newest first, unless they are no longer known.
    pub fn since(&self, version: GridVersion) -> Option<impl Iterator<Item = &Change> + Clone> {
        let now = self.version;
        let age = now.since(version);
        let newer = move |change: &&Change| now.since(change.version) < age;
        (age <= now.since(self.horizon)).then(|| self.changes.iter().rev().take_while(newer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::SignedTilePos;

    fn record(log: &mut ChangeLog, count: usize) {
        log.record(core::iter::repeat_n(
            (TilePos::new(0, 0), Effect::Costlier),
            count,
        ));
    }

    #[test]
    fn a_log_does_not_grow_with_the_distance_walked() {
        let mut log = ChangeLog::default();
        for x in (0..100_000).step_by(32) {
            log.record([(TilePos::new(x, 0), Effect::Opened)].into_iter());
            log.fit(IRect::new(0, 0, 31, 31));
        }
        assert!(log.changes.len() < 3 * ChangeLog::DETAILED && log.merged <= 32);
        assert!(log.since(GridVersion(1)).is_none());
        assert_eq!(log.since(GridVersion(3000)).unwrap().count(), 125);
    }

    #[test]
    fn changes_are_found_across_the_wrap_of_the_version() {
        let start = GridVersion(u64::MAX - 1);
        let mut log = ChangeLog {
            version: start,
            horizon: start,
            ..ChangeLog::default()
        };
        (0..4).for_each(|_| record(&mut log, 2));
        assert_eq!(log.version, GridVersion(2));
        assert_eq!(log.since(start).map(Iterator::count), Some(8));
        assert_eq!(log.since(GridVersion(1)).map(Iterator::count), Some(2));
        assert!(log.since(GridVersion(u64::MAX - 2)).is_none());
    }

    #[test]
    fn merged_changes_cover_every_tile_changed_since_and_no_other_chunk() {
        let (mut log, mut random) = (ChangeLog::default(), fastrand::Rng::with_seed(1));
        let mut tile = || TilePos::new(random.u32(..200), random.u32(..64));
        let batches =
            [1, 3000, 7, 900, 900, 900, 2].map(|len| Vec::from_iter((0..len).map(|_| tile())));
        log.record([(TilePos::new(999, 999), Effect::Opened)].into_iter());
        for batch in &batches {
            log.record(batch.iter().map(|&pos| (pos, Effect::Costlier)));
        }
        assert!(log.changes.len() < 2 * ChangeLog::DETAILED + 100);
        for (before, batch) in (1..).zip(&batches) {
            let mut since = log.since(GridVersion(before)).unwrap();
            let is_logged = |pos: &TilePos| since.clone().any(|it| it.area.contains(pos.signed()));
            assert!(batch.iter().all(is_logged));
            assert!(since.all(|change| change.area.max.x < 224));
        }
        assert_eq!(log.since(GridVersion(7)).map(Iterator::count), Some(2));
    }
}

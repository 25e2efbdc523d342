//! A grid's version, and what changed between recent versions.

use core::{
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};
use std::collections::VecDeque;

use bevy_ecs_tilemap::tiles::TilePos;

use super::TileCost;

/// Counts a grid's edits: each batch that really changes something adds one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Steps onto, from or past the tile got dearer or were lost.
    Dearer,
    /// Steps onto the tile got cheaper.
    Cheaper,
    /// There are new steps onto, from or past the tile.
    Opened,
}

impl TileChange {
    pub(crate) fn effect(&self) -> Effect {
        if self.old.is_wall() {
            Effect::Opened
        } else if self.new < self.old {
            Effect::Cheaper
        } else {
            Effect::Dearer
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub pos: TilePos,
    pub effect: Effect,
    version: GridVersion,
}

/// A number that nothing else in the process has, to tell one history or table from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity(u64);

impl Default for Identity {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One version of one grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    pub grid: Identity,
    pub version: GridVersion,
}

#[derive(Debug, Default)]
pub(crate) struct History {
    pub identity: Identity,
    pub version: GridVersion,
    /// The oldest version from which every change is still in the log.
    horizon: GridVersion,
    log: VecDeque<Change>,
}

/// A copy's versions go their own way, so it must not pass for the original.
impl Clone for History {
    fn clone(&self) -> Self {
        Self {
            identity: Identity::default(),
            log: self.log.clone(),
            ..*self
        }
    }
}

impl History {
    /// Past this many changes a new search is cheaper than a proof.
    const KEPT: usize = 2048;

    /// Begins a version made of `changes`.
    pub fn record(&mut self, changes: impl ExactSizeIterator<Item = (TilePos, Effect)>) {
        if changes.len() > Self::KEPT {
            return self.record_everything();
        }
        self.version.0 = self.version.0.wrapping_add(1);
        let version = self.version;
        let surplus = (self.log.len() + changes.len()).saturating_sub(Self::KEPT);
        if let Some(last) = self.log.drain(..surplus).next_back() {
            self.horizon = last.version;
        }
        self.log.extend(changes.map(|(pos, effect)| Change {
            pos,
            effect,
            version,
        }));
    }

    /// Begins a version in which anything may differ.
    pub fn record_everything(&mut self) {
        self.version.0 = self.version.0.wrapping_add(1);
        self.horizon = self.version;
        self.log.clear();
    }

    pub fn moment(&self) -> Moment {
        Moment {
            grid: self.identity,
            version: self.version,
        }
    }

    /// As [`Self::since`], for a moment that may be another grid's.
    pub fn since_moment(&self, moment: Moment) -> Option<impl Iterator<Item = &Change> + Clone> {
        self.since(moment.version)
            .filter(|_| moment.grid == self.identity)
    }

    /// The changes made after `version`, newest first, if they are all still known.
    pub fn since(&self, version: GridVersion) -> Option<impl Iterator<Item = &Change> + Clone> {
        let now = self.version;
        let age = now.since(version);
        let newer = move |change: &&Change| now.since(change.version) < age;
        (age <= now.since(self.horizon)).then(|| self.log.iter().rev().take_while(newer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(history: &mut History, count: usize) {
        history.record(core::iter::repeat_n(
            (TilePos::new(0, 0), Effect::Dearer),
            count,
        ));
    }

    #[test]
    fn changes_are_found_across_the_wrap_of_the_version() {
        let start = GridVersion(u64::MAX - 1);
        let mut history = History {
            version: start,
            horizon: start,
            ..History::default()
        };
        (0..4).for_each(|_| record(&mut history, 2));
        assert_eq!(history.version, GridVersion(2));
        assert_eq!(history.since(start).map(Iterator::count), Some(8));
        assert_eq!(history.since(GridVersion(1)).map(Iterator::count), Some(2));
        assert!(history.since(GridVersion(u64::MAX - 2)).is_none());
    }

    #[test]
    fn a_version_partly_dropped_from_the_log_is_unknown() {
        let mut history = History::default();
        record(&mut history, History::KEPT);
        record(&mut history, 1);
        assert!(history.since(GridVersion(0)).is_none());
        assert_eq!(history.since(GridVersion(1)).map(Iterator::count), Some(1));
    }
}

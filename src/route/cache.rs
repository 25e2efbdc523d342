//! Remembering answers, for as long as `validate.rs` can prove them right.

use bevy::{
    math::IRect,
    platform::collections::HashMap,
    prelude::{Reflect, ReflectDefault},
};

use crate::{
    grid::{Grid, GridVersion, Identity},
    route::{
        Path, PathData, PathError, PathQuery, PathResult, Searcher, Validity, still_fails, validate,
    },
};

/// What an entry takes besides its lists, in a hash table that may be half empty. It is the same on every platform, so
/// that lockstep peers drop the same entries.
const ENTRY_BYTES: usize = 768;
const _: () =
    assert!(2 * size_of::<(PathQuery, CacheEntry)>() + size_of::<PathData>() <= ENTRY_BYTES);

/// How much a [`PathCache`] may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct CacheSettings {
    /// The most memory for paths and their keys, in bytes. 0 turns the cache off, and the default
    /// is 16 MiB.
    pub max_bytes: u64,
}

impl CacheSettings {
    /// No cache.
    pub const OFF: Self = Self { max_bytes: 0 };
}

impl Default for CacheSettings {
    fn default() -> Self {
        Self {
            max_bytes: 16 << 20,
        }
    }
}

/// What a cache has done, and what it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Look-ups that it answered.
    pub hits: u64,
    /// Searches run because it had no answer, or a stale one.
    pub misses: u64,
    /// Entries dropped because, after an edit, they could not be proved right.
    pub invalidations: u64,
    /// The answers held.
    pub entries: usize,
    /// The memory that those take.
    pub bytes: usize,
}

impl CacheStats {
    /// The same with the counts of `other` added.
    pub(crate) fn counting(self, other: Self) -> Self {
        Self {
            hits: self.hits + other.hits,
            misses: self.misses + other.misses,
            invalidations: self.invalidations + other.invalidations,
            ..self
        }
    }
}

/// Answers to queries on one grid, failures included.
///
/// An edit costs the cache nothing. An entry from an older version is validated when it is next asked
/// for, and is served only on proof that no change could have bettered or broken it. Queries with
/// [`Rules`](super::Rules) are never cached.
#[derive(Debug, Default)]
pub struct PathCache {
    settings: CacheSettings,
    grid: Option<Identity>,
    area: IRect,
    /// When `recent` has half the memory it becomes `older`, and what was there is dropped.
    recent: Generation,
    older: Generation,
    counts: CacheStats,
}

#[derive(Debug, Default)]
struct Generation {
    entries: HashMap<PathQuery, CacheEntry>,
    bytes: usize,
}

#[derive(Debug)]
struct CacheEntry {
    result: PathResult,
    version: GridVersion,
    bytes: usize,
}

impl Generation {
    fn remove(&mut self, query: &PathQuery) -> Option<CacheEntry> {
        let entry = self.entries.remove(query)?;
        self.bytes -= entry.bytes;
        Some(entry)
    }
}

impl PathCache {
    /// An empty cache.
    pub fn new(settings: CacheSettings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// Changes how much the cache may hold. New settings empty it.
    pub(crate) fn set_settings(&mut self, settings: CacheSettings) {
        if core::mem::replace(&mut self.settings, settings) != settings {
            self.clear();
        }
    }

    /// Drops every entry, and keeps the counts.
    fn clear(&mut self) {
        (self.recent, self.older) = Default::default();
    }

    /// What the cache has done, and what it holds.
    pub fn stats(&self) -> CacheStats {
        CacheStats {
            entries: self.recent.entries.len() + self.older.entries.len(),
            bytes: self.recent.bytes + self.older.bytes,
            ..self.counts
        }
    }

    /// Answers `query` from the cache, or else with `searcher`.
    ///
    /// # Errors
    /// A [`PathError`] that says why there is no path.
    pub fn answer(
        &mut self,
        grid: &Grid,
        searcher: &mut Searcher,
        query: &PathQuery,
    ) -> PathResult {
        self.get(grid, query, &mut 0).unwrap_or_else(|| {
            let result = searcher.answer(grid, query);
            self.insert(grid, query, &result, grid.version());
            result
        })
    }

    /// The paths that it holds, the more recent first.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub(crate) fn paths(&self) -> impl Iterator<Item = (&PathQuery, &Path)> {
        let entries = self.recent.entries.iter().chain(&self.older.entries);
        entries.filter_map(|(query, entry)| Some((query, entry.result.as_ref().ok()?)))
    }

    /// The counts since this was last called.
    pub(crate) fn take_counts(&mut self) -> CacheStats {
        core::mem::take(&mut self.counts)
    }

    fn follow(&mut self, grid: &Grid) {
        if self.grid.replace(grid.log.identity) != Some(grid.log.identity) {
            self.clear();
        }
        // Answers that nobody has asked for since the area last moved are about ground left behind.
        if core::mem::replace(&mut self.area, grid.area()) != grid.area() {
            self.older = core::mem::take(&mut self.recent);
        }
    }

    fn is_cacheable(&self, query: &PathQuery) -> bool {
        self.settings != CacheSettings::OFF && query.rules.is_empty()
    }

    /// Adds to `work` what proving an older entry took.
    pub(crate) fn get(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        work: &mut u64,
    ) -> Option<PathResult> {
        self.follow(grid);
        if !self.is_cacheable(query) {
            return None;
        }
        let result = match self.recent.entries.get(query) {
            Some(entry) if entry.version == grid.version() => Some(entry.result.clone()),
            _ => self.revive(grid, query, work),
        };
        self.counts.hits += u64::from(result.is_some());
        result
    }

    /// Takes out any entry for `query`, and puts it back as recent and current if it is still right.
    fn revive(&mut self, grid: &Grid, query: &PathQuery, work: &mut u64) -> Option<PathResult> {
        let mut entry = self
            .recent
            .remove(query)
            .or_else(|| self.older.remove(query))?;
        let is_right = match &entry.result {
            Ok(path) => validate(grid, query, path, 0, entry.version, work) == Validity::Valid,
            Err(error) => still_fails(grid, query, *error, entry.version, work),
        };
        if !is_right {
            self.counts.invalidations += 1;
            return None;
        }
        if let Ok(path) = &mut entry.result {
            path.restamp(grid.version());
        }
        self.store(query, &entry.result, grid.version());
        Some(entry.result)
    }

    /// Counts a miss, and remembers `result` as the answer to `query` on `version`.
    pub(crate) fn insert(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        result: &PathResult,
        version: GridVersion,
    ) {
        self.follow(grid);
        if self.is_cacheable(query) {
            self.counts.misses += 1;
            // Better landmarks can bring a search within its limit, with no edit.
            if *result != Err(PathError::NodeLimit) {
                self.store(query, result, version);
            }
        }
    }

    fn store(&mut self, query: &PathQuery, result: &PathResult, version: GridVersion) {
        let bytes = ENTRY_BYTES
            + size_of_val(query.goal.tiles())
            + result.as_ref().map_or(0, |path| path.bytes());
        let half = self.settings.max_bytes / 2;
        if bytes as u64 > half {
            return;
        }
        if (self.recent.bytes + bytes) as u64 > half {
            self.older = core::mem::take(&mut self.recent);
        }
        let entry = CacheEntry {
            result: result.clone(),
            version,
            bytes,
        };
        let replaced = self.recent.entries.insert(query.clone(), entry);
        self.recent.bytes += bytes;
        self.recent.bytes -= replaced.map_or(0, |entry| entry.bytes);
    }
}

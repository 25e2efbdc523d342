//! The crates under test, each behind the same small interface.

pub mod astar;
mod grid_pathfinding;
mod hierarchical;
pub mod northstar;
pub mod tilepath;

use std::time::{Duration, Instant};

pub use self::astar::AStar;
use self::{grid_pathfinding::GridPathfinding, hierarchical::Hierarchical, northstar::Northstar};
use crate::map::{Map, Moves, Pos};

/// How to call `bevy_tilepath`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Ours {
    /// A `Searcher` on a `Grid`, with default settings and no cache
    Direct,
    /// The same over the hierarchy, which is not exact
    Hierarchical,
    /// Requests in a headless app with tile entities and the cache
    Plugin,
}

impl Ours {
    pub fn entry(self) -> Entry {
        match self {
            Self::Direct => Entry::of::<tilepath::Direct<false>>(""),
            Self::Hierarchical => Entry::of::<tilepath::Direct<true>>("hierarchy"),
            Self::Plugin => Entry::of::<tilepath::ThroughPlugin>("plugin"),
        }
    }
}

pub const PEERS: &[Entry] = &[
    Entry::of::<AStar>(""),
    Entry::of::<Northstar<16>>("chunk 16"),
    Entry::of::<Northstar<32>>("chunk 32"),
    Entry::of::<GridPathfinding>(""),
    Entry::of::<Hierarchical<16>>("chunk 16"),
    Entry::of::<Hierarchical<32>>("chunk 32"),
];

pub trait Contender: 'static {
    /// Entries that share a name are one contender, and ratios use the fastest of them.
    const NAME: &'static str;
    /// Whether tiles may cost more than 1.
    const WEIGHTS: bool = true;

    /// Every tile of a path, in the form that the crate returns.
    type Path;

    /// Does all the work that the crate wants done before the first query.
    fn prepare(map: &Map, moves: Moves) -> Self;

    fn find(&mut self, from: Pos, to: Pos) -> Option<Self::Path>;

    /// Converts a path, off the clock. The start tile may be left out.
    fn tiles(&self, path: Self::Path) -> Vec<Pos>;

    /// Sets tiles' costs and gets ready for the next query. Edits with no query between them
    /// come together, so that one rebuild serves them all.
    fn set(&mut self, edits: &[(Pos, u8)]);
}

/// A contender at one choice of its settings.
#[derive(Clone, Copy)]
pub struct Entry {
    pub name: &'static str,
    pub settings: &'static str,
    pub weights: bool,
    pub prepare: fn(&Map, Moves) -> Box<dyn Timed>,
}

impl Entry {
    const fn of<C: Contender>(settings: &'static str) -> Self {
        Self {
            name: C::NAME,
            settings,
            weights: C::WEIGHTS,
            prepare: |map, moves| Box::new(C::prepare(map, moves)),
        }
    }

    pub fn label(&self) -> String {
        match self.settings {
            "" => self.name.to_owned(),
            settings => format!("{}, {settings}", self.name),
        }
    }
}

/// A [`Contender`] of any type, with a stopwatch around its own work and nothing else.
pub trait Timed {
    fn timed_find(&mut self, from: Pos, to: Pos) -> (Duration, Option<Vec<Pos>>);
    fn timed_set(&mut self, edits: &[(Pos, u8)]) -> Duration;
}

impl<C: Contender> Timed for C {
    fn timed_find(&mut self, from: Pos, to: Pos) -> (Duration, Option<Vec<Pos>>) {
        let start = Instant::now();
        let path = self.find(from, to);
        (start.elapsed(), path.map(|path| self.tiles(path)))
    }

    fn timed_set(&mut self, edits: &[(Pos, u8)]) -> Duration {
        let start = Instant::now();
        self.set(edits);
        start.elapsed()
    }
}

#![doc = include_str!("../README.md")]
#![doc = include_str!("../docs/links.html")]

#[macro_use]
mod debug_fmt;

#[cfg(feature = "debug")]
pub mod debug;
pub mod grid;
#[cfg(any(doc, doctest))]
pub mod manual;
pub mod map_file;
pub mod plugin;
pub mod route;
pub mod search;
#[cfg(feature = "serde")]
mod serde_with;
mod traffic;
#[cfg(feature = "tuner")]
pub mod tuner;
#[cfg(feature = "serde")]
pub mod tuning;

/// The names that most games need.
pub mod prelude {
    pub use crate::{
        grid::{
            Cost, DiagonalCost, Diagonals, Grid, GridError, LandmarkSettings, Link, Movement,
            Profile, Sight, SignedTilePos, Terrain, TileCost, Topology, UnitSize, Wrap,
        },
        plugin::{
            ActivePath, Arrived, Avoid, Checkpoint, CostArea, EscapeWalls, Flow, FollowField,
            FollowPath, GridState, GroupOrder, HoldBefore, Journey, LinkTaken, NavField, NavGrid,
            NavIgnore, NavLayer, NavPassage, NavProfile, NavRejected, Occupancy, Occupant, Passage,
            PathBudget, PathFailed, PathFound, PathRequest, PathStatus, Pathfinder, Priority,
            ProvisionalPaths, Pursue, ReportTiles, Stance, Steer, Steering, StepHeld, Stops, Stuck,
            TileChanged, TileEntered, TilePathPlugin, TilePathSystems, Turns,
        },
        route::{
            CacheSettings, FlowField, Goal, Heuristic, LastStep, MovePoints, MovementRange, Path,
            PathError, PathQuery, Pruning, Rules, SearchSettings, Searcher,
        },
        search::{Algorithm, Guarantee, Weight},
    };
}

#![doc = include_str!("../README.md")]

#[cfg(feature = "debug")]
pub mod debug;
pub mod grid;
pub mod map_file;
pub mod plugin;
pub mod route;
pub mod search;
#[cfg(feature = "tuner")]
pub mod tuner;
#[cfg(feature = "serde")]
pub mod tuning;

/// The names that most games need.
pub mod prelude {
    pub use crate::{
        grid::{
            Cost, DiagonalCost, Diagonals, Grid, GridError, Link, Movement, Profile, Terrain,
            TileCost, Topology, UnitSize,
        },
        plugin::{
            ActivePath, Arrived, FollowPath, GridState, LinkTaken, NavGrid, NavLayer, NavPassage,
            NavProfile, Passage, PathBudget, PathFailed, PathFound, PathRequest, PathStatus,
            Pathfinder, Priority, TileChanged, TilePathPlugin, TilePathSystems,
        },
        route::{
            FlowField, Goal, Heuristic, MovementRange, Path, PathError, PathQuery, SearchSettings,
            Searcher,
        },
        search::{Algorithm, Guarantee, Weight},
    };
}

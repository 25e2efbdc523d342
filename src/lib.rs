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

/// The manual's examples are compiled and run with the tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/grids.md")]
    struct Grids;
    #[doc = include_str!("../docs/recipes.md")]
    struct Recipes;
    #[doc = include_str!("../docs/requests.md")]
    struct Requests;
    #[doc = include_str!("../docs/search.md")]
    struct Search;
}

/// The names that most games need.
pub mod prelude {
    pub use crate::{
        grid::{
            Cost, DiagonalCost, Diagonals, Grid, GridError, LandmarkSettings, Link, Movement,
            Profile, Terrain, TileCost, Topology, UnitSize,
        },
        plugin::{
            ActivePath, Arrived, Avoid, Flow, FollowField, FollowPath, GridState, Journey,
            LinkTaken, NavField, NavGrid, NavLayer, NavPassage, NavProfile, NavRejected, Occupancy,
            Occupant, Passage, PathBudget, PathFailed, PathFound, PathRequest, PathStatus,
            Pathfinder, Priority, Pursue, Stuck, TileChanged, TilePathPlugin, TilePathSystems,
        },
        route::{
            CacheSettings, FlowField, Goal, Heuristic, MovementRange, Path, PathError, PathQuery,
            Pruning, Rules, SearchSettings, Searcher,
        },
        search::{Algorithm, Guarantee, Weight},
    };
}

//! What a grid refuses.

use bevy::ecs::entity::Entity;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::Grid;

/// Why a grid could not be made or edited, or a component could not be used. A refused edit changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// More tiles than [`Grid::MAX_TILES`].
    #[error(
        "a grid of {width}×{height} is past the limit of {} tiles (4096×4096)",
        Grid::MAX_TILES
    )]
    TooLarge {
        /// The width asked for.
        width: u64,
        /// The height asked for.
        height: u64,
    },
    /// A position outside the grid.
    #[error("tile ({}, {}) is off the map", .0.x, .0.y)]
    OffMap(TilePos),
    /// A tile that would be free to enter.
    #[error("tile ({}, {}) has a cost of 0; use 1 to 255, or TileCost::WALL", .0.x, .0.y)]
    ZeroCost(TilePos),
    /// A diagonal cost outside 1 to 3.
    #[error("a diagonal must cost from 1 to 3, not {0}")]
    DiagonalCost(f32),
    /// A unit size outside 1 to 16.
    #[error("a unit's size must be from 1 to 16, not {0}")]
    UnitSize(u8),
    /// A forbidden step between tiles that no step joins.
    #[error("tiles ({}, {}) and ({}, {}) are not neighbours", .0.x, .0.y, .1.x, .1.y)]
    NotNeighbours(TilePos, TilePos),
    /// A link from a tile to itself.
    #[error("a link from ({}, {}) leads to the same tile", .0.x, .0.y)]
    LinkToItself(TilePos),
    /// More links than [`Grid::MAX_LINKS`].
    #[error("a grid holds at most {} links", Grid::MAX_LINKS)]
    TooManyLinks,
    /// A tilemap with costs, beneath a grid whose cells are another size.
    #[error("its tiles have costs, but its cells are not the size of the grid's")]
    CellSize,
    /// A component that names an entity which is not a grid, or not one that it can use: layers,
    /// passages and profiles need a `NavGrid`, not a `NavProfile`.
    #[error("it names {0}, which has no NavGrid")]
    NotAGrid(Entity),
    /// A grid that has no tilemap with a size, so that its requests wait.
    #[error("it has a NavGrid, but so far no TilemapSize on it, beneath it or in a NavLayer")]
    NoSize,
    /// A component that has no effect where it is.
    #[error("its {component} needs {needs}")]
    Misplaced {
        /// The component's name.
        component: &'static str,
        /// What is missing.
        needs: &'static str,
    },
    /// An entity whose chain of parents never ends.
    #[error("its ChildOf ancestors form a cycle")]
    ParentCycle,
    /// A custom heuristic that was loaded from a save, and so estimates zero.
    #[error("its custom heuristic was not saved: set it again")]
    HeuristicLost,
}

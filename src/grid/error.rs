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
    /// An area with a position more than 2²⁷ from the origin.
    #[error("a grid's tiles must be within {} of (0, 0)", super::FARTHEST)]
    TooFar,
    /// A [`Wrap`](super::Wrap) that does not suit the map.
    #[error(
        "a map wraps only if it is not staggered, has at least 3 tiles that way, and has an even number of offset hex rows or columns"
    )]
    CannotWrap,
    /// A position outside the grid.
    #[error("tile ({}, {}) is off the map", .0.x as i32, .0.y as i32)]
    OffMap(TilePos),
    /// A tile that would be free to enter.
    #[error("tile ({}, {}) has a cost of 0; use 1 to 255, or TileCost::WALL", .0.x as i32, .0.y as i32)]
    ZeroCost(TilePos),
    /// A diagonal cost outside 1 to 3.
    #[error("a diagonal must cost from 1 to 3, not {0}")]
    DiagonalCost(f32),
    /// A unit size outside 1 to 16.
    #[error("a unit's size must be from 1 to 16, not {0}")]
    UnitSize(u8),
    /// A forbidden step or an edge cost between tiles that no step joins.
    #[error("tiles ({}, {}) and ({}, {}) are not neighbours", .0.x as i32, .0.y as i32, .1.x as i32, .1.y as i32)]
    NotNeighbours(TilePos, TilePos),
    /// A link from a tile to itself.
    #[error("a link from ({}, {}) leads to the same tile", .0.x as i32, .0.y as i32)]
    LinkToItself(TilePos),
    /// More links than [`Grid::MAX_LINKS`].
    #[error("a grid holds at most {} links", Grid::MAX_LINKS)]
    TooManyLinks,
    /// A tilemap with costs, beneath a grid whose cells are another size.
    #[error("its tiles have costs, but its cells are not the size of the grid's")]
    CellSize,
    /// A tilemap whose tiles would lie between the grid's, or at an angle to them.
    #[error(
        "its tiles do not line up with the grid's: move it by whole tiles, and on offset hexes by an even number of rows or columns"
    )]
    OffLattice,
    /// A tilemap of another `TilemapType` than the grid's.
    #[error("its TilemapType is not the grid's")]
    MapType,
    /// A grid beneath which a map was loaded, and no cost with it.
    #[error("none of its tiles has a TileCost, so it has no walls")]
    NoCosts,
    /// A grid that is all walls.
    #[error("it has no open tile: see NavGrid::no_tile and no_cost")]
    NoOpenTile,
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

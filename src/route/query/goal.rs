//! Where a path may end.

use core::ops::RangeInclusive;

use bevy::reflect::Reflect;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::UnitSize;

/// Where a path may end. A `TilePos` converts to the goal of standing on it.
///
/// For a large unit, `NextTo`, `Within` and `Around` measure from the nearest tile under it. The others name
/// its position.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Goal {
    /// On this tile.
    Tile(TilePos),
    /// One step from a target that covers these tiles, which may be walls. A corner or thin wall
    /// that would forbid the step also keeps a tile from counting.
    NextTo(Vec<TilePos>),
    /// From `min` to `max` steps from `target`, counted as if there were no walls.
    Within {
        /// The tile that distances are measured from. It may be a wall.
        target: TilePos,
        /// The fewest steps.
        min: u32,
        /// The most steps.
        max: u32,
    },
    /// On whichever of these is cheapest to reach. [`Path::goal_index`](crate::route::Path::goal_index)
    /// says which.
    AnyOf(Vec<TilePos>),
    /// On this tile or, if it is a wall or out of reach, as near to it as possible. The path is
    /// then [partial](crate::route::Path::is_partial).
    Near(TilePos),
    /// As `Within`, with the steps counted from the nearest tile under a large unit.
    Around {
        /// That unit's position.
        target: TilePos,
        /// Its size.
        size: UnitSize,
        /// The fewest steps.
        min: u32,
        /// The most steps.
        max: u32,
    },
}

impl Goal {
    /// One step from a target of one tile.
    pub fn next_to(target: TilePos) -> Self {
        Self::NextTo(vec![target])
    }

    /// Within a range of steps from `target`.
    pub fn within(target: TilePos, steps: RangeInclusive<u32>) -> Self {
        let (min, max) = steps.into_inner();
        Self::Within { target, min, max }
    }

    /// On whichever of `tiles` is cheapest to reach.
    pub fn any_of(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::AnyOf(tiles.into_iter().collect())
    }

    /// The tiles that the goal names.
    pub fn tiles(&self) -> &[TilePos] {
        match self {
            Self::Tile(tile)
            | Self::Near(tile)
            | Self::Within { target: tile, .. }
            | Self::Around { target: tile, .. } => core::slice::from_ref(tile),
            Self::NextTo(tiles) | Self::AnyOf(tiles) => tiles,
        }
    }
}

impl From<TilePos> for Goal {
    fn from(tile: TilePos) -> Self {
        Self::Tile(tile)
    }
}

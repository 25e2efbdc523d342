//! Where a path may end.

use core::ops::RangeInclusive;

use bevy::{math::IRect, reflect::Reflect};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{Costmap, UnitSize, around};

/// Where a path may end. A `TilePos` converts to the goal of standing on it.
///
/// For a large unit, `NextTo` and the ranges of steps measure from the nearest tile under it. The others
/// name its position. No distance is measured across a gap between floors or an unloaded chunk.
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
    /// then [partial](crate::route::Path::is_partial). If there is no tile there, as on a chunk that is
    /// not loaded, the path leads towards it.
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
    /// As `Around`, on a tile from which there is [sight](crate::grid::Grid::has_line_of_sight) of `target`,
    /// which may be a wall. Large units see from position to position.
    InSight {
        /// The tile to be seen.
        target: TilePos,
        /// The size of what stands there.
        size: UnitSize,
        /// The fewest steps.
        min: u32,
        /// The most steps.
        max: u32,
    },
}

/// What the goals that are a range of steps have in common.
#[derive(Clone, Copy)]
pub(crate) struct StepRange {
    pub target: TilePos,
    pub size: UnitSize,
    pub min: u32,
    pub max: u32,
    pub needs_sight: bool,
}

impl StepRange {
    /// A box around the tiles that decide where it is met.
    pub fn area(&self, costmap: &Costmap) -> IRect {
        let bulk = u32::from(self.size.get() + costmap.unit_size.get()) - 2;
        costmap
            .lattice
            .near(around(self.target, 0), self.max.saturating_add(bulk + 1))
    }
}

impl From<StepRange> for Goal {
    fn from(
        StepRange {
            target,
            size,
            min,
            max,
            needs_sight,
        }: StepRange,
    ) -> Self {
        match size {
            _ if needs_sight => Self::InSight {
                target,
                size,
                min,
                max,
            },
            UnitSize::ONE => Self::Within { target, min, max },
            _ => Self::Around {
                target,
                size,
                min,
                max,
            },
        }
    }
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

    /// Within a range of steps from `target`, and in sight of it.
    pub fn in_sight(target: TilePos, steps: RangeInclusive<u32>) -> Self {
        let (size, (min, max)) = (UnitSize::ONE, steps.into_inner());
        Self::InSight {
            target,
            size,
            min,
            max,
        }
    }

    pub(crate) fn step_range(&self) -> Option<StepRange> {
        let (target, size, min, max) = match *self {
            Self::Within { target, min, max } => (target, UnitSize::ONE, min, max),
            Self::Around {
                target,
                size,
                min,
                max,
            }
            | Self::InSight {
                target,
                size,
                min,
                max,
            } => (target, size, min, max),
            _ => return None,
        };
        let needs_sight = matches!(self, Self::InSight { .. });
        Some(StepRange {
            target,
            size,
            min,
            max,
            needs_sight,
        })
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
            | Self::Around { target: tile, .. }
            | Self::InSight { target: tile, .. } => core::slice::from_ref(tile),
            Self::NextTo(tiles) | Self::AnyOf(tiles) => tiles,
        }
    }
}

impl From<TilePos> for Goal {
    fn from(tile: TilePos) -> Self {
        Self::Tile(tile)
    }
}

//! Why there is no path.

use bevy::reflect::Reflect;
use bevy_ecs_tilemap::tiles::TilePos;

/// Why a query has no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect, thiserror::Error)]
#[type_path = "bevy_tilepath"]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum PathError {
    /// The entity is not a grid, or its tilemap has no size yet.
    #[error("the entity has no grid: it needs a NavGrid and a tilemap with a size")]
    NoGrid,
    /// The grid has no tiles: its tilemap is empty, or was refused as too large.
    #[error("the grid has no tiles: its tilemap is empty or too large")]
    EmptyGrid,
    /// The start is outside the grid, between its floors, or on a chunk that is not loaded.
    #[error("the start ({}, {}) is off the map", .0.x as i32, .0.y as i32)]
    StartOffMap(TilePos),
    /// The same for a goal.
    #[error("the goal ({}, {}) is off the map", .0.x as i32, .0.y as i32)]
    GoalOffMap(TilePos),
    /// The start is a wall, and the query cannot or may not step out of it.
    #[error("the start is a wall")]
    StartBlocked,
    /// Every tile that would satisfy the goal is a wall.
    #[error("the goal is a wall")]
    GoalBlocked,
    /// The goal is an empty list or an empty range.
    #[error("the goal names no tile")]
    NoGoal,
    /// No way leads from the start to the goal.
    #[error("the goal cannot be reached")]
    Unreachable,
    /// No path was found within the query's limit on cost.
    #[error("no path within the cost limit")]
    CostLimit,
    /// The search reached the query's limit on nodes, or IDA*'s.
    #[error("the search gave up at its node limit")]
    NodeLimit,
    /// Depth-first search found no path within its depth limit.
    #[error("no path within the depth limit")]
    DepthLimit,
    /// The entity being pursued is gone, or has no position.
    #[error("the target is gone, or has no position")]
    TargetLost,
    /// The entity being pursued is on a grid that does not share this one's tiles.
    #[error("the target is on another grid")]
    TargetOnOtherGrid,
    /// The query was loaded from a save, which cannot hold its step hook.
    #[error("the query's step hook was not saved: set it again with `with_step_cost`")]
    HookLost,
    /// The search was resumed with none started.
    #[error("no search is in progress")]
    NotStarted,
}

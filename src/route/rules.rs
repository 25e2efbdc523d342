//! Costs that hold for one query.

use std::sync::Arc;

use bevy::prelude::{Reflect, ReflectDefault};
use bevy_ecs_tilemap::tiles::TilePos;

use super::callback::Callback;
use crate::grid::TileCost;

pub(super) type StepCost = Callback<dyn Fn(TilePos, TilePos, TileCost) -> TileCost + Send + Sync>;

/// Costs that hold for one query. They leave the grid, its version and the cache untouched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rules {
    pub(super) tiles: Vec<(TilePos, TileCost)>,
    #[reflect(ignore, clone)]
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) step_cost: StepCost,
}

impl Rules {
    /// Treats these tiles as having these costs, dearer or cheaper, walls or open.
    ///
    /// Tiles off the map are ignored, and a cost of 0 counts as 1. For a unit larger than one
    /// tile, they can only be made dearer.
    pub fn supposing(mut self, tiles: impl IntoIterator<Item = (TilePos, TileCost)>) -> Self {
        self.tiles.extend(tiles);
        self
    }

    /// Asks `hook(from, to, cost)` what entering `to`, which costs `cost`, costs when coming from
    /// `from`: for cliffs and zones of control. A wall forbids the step.
    ///
    /// A hook can only make a step dearer: an answer below `cost` counts as `cost`. A second hook
    /// is given the first one's answer. Hooks are not saved with a world.
    pub fn with_step_cost(
        mut self,
        hook: impl Fn(TilePos, TilePos, TileCost) -> TileCost + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.step_cost.0;
        self.step_cost = Callback(Some(Arc::new(move |from, to, cost| {
            let cost = earlier.as_ref().map_or(cost, |hook| hook(from, to, cost));
            if cost.is_wall() {
                cost
            } else {
                hook(from, to, cost).max(cost)
            }
        })));
        self
    }

    /// The same supposed tiles, with no hooks.
    pub(crate) fn without_hooks(self) -> Self {
        Self::default().supposing(self.tiles)
    }

    /// Whether the rules change nothing.
    pub(crate) fn is_empty(&self) -> bool {
        self.tiles.is_empty() && self.step_cost.0.is_none()
    }
}

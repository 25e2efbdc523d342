//! Costs that hold for one query.

use std::sync::Arc;

use bevy::prelude::{Reflect, ReflectDefault};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Lattice, TileCost},
    route::{Callback, MovePoints, PathError},
};

pub(crate) type StepCost = Callback<dyn Fn(TilePos, TilePos, TileCost) -> TileCost + Send + Sync>;

impl StepCost {
    /// What `to`, a tile of `cost`, costs when entered from `from`.
    #[inline(always)]
    pub(crate) fn entry(&self, lattice: &Lattice, from: Cell, to: Cell, cost: u8) -> Option<u8> {
        let cost = TileCost::from_byte(cost);
        match &self.0 {
            Some(hook) => hook(lattice.pos(from), lattice.pos(to), cost).get(),
            None => cost.get(),
        }
    }
}

/// Costs that hold for one query. They leave the grid, its version and the cache untouched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Rules {
    pub(crate) tiles: Vec<(TilePos, TileCost)>,
    #[reflect(ignore, clone)]
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) step_cost: StepCost,
    /// Saved in place of the hook, so that a loaded query knows what it has lost.
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    needs_hook: bool,
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) passed: Vec<TilePos>,
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) points: Option<MovePoints>,
}

impl Rules {
    /// Treats these tiles as having these costs, costlier or cheaper, walls or open.
    ///
    /// Tiles off the map are ignored, and a cost of 0 counts as 1. For a unit larger than one
    /// tile, they can only be made costlier.
    pub fn supposing(mut self, tiles: impl IntoIterator<Item = (TilePos, TileCost)>) -> Self {
        self.tiles.extend(tiles);
        self
    }

    /// Lets the unit cross these tiles, but not end a path, a range or a turn on one: for allies.
    pub fn passing(mut self, tiles: impl IntoIterator<Item = TilePos>) -> Self {
        self.passed.extend(tiles);
        self
    }

    /// Asks for the path of fewest turns, and of those the one with the most points left at its end.
    /// [`Path::turn_ends`](crate::route::Path::turn_ends) marks each turn's stop. It may not be the
    /// cheapest, so it carries `Guarantee::Nothing`, and it is never smoothed.
    ///
    /// A range under these rules is one turn's, with its budget as the points that are left.
    pub fn in_turns(mut self, points: MovePoints) -> Self {
        self.points = Some(points);
        self
    }

    /// Asks `hook(from, to, cost)` what entering `to`, which costs `cost`, costs when coming from
    /// `from`: for cliffs and zones of control. A wall forbids the step.
    ///
    /// A hook can only make a step costlier: an answer below `cost` counts as `cost`. A second hook
    /// is given the first one's answer.
    ///
    /// A save cannot hold a hook. A loaded query fails with [`PathError::HookLost`] until it has one.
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
        self.needs_hook = true;
        self
    }

    /// Refuses rules that have lost their hook.
    pub(crate) fn check(&self) -> Result<(), PathError> {
        if self.needs_hook && self.step_cost.0.is_none() {
            return Err(PathError::HookLost);
        }
        Ok(())
    }

    /// Takes the hook of the `live` rules that these were loaded over, if they had one when saved.
    pub(crate) fn restore_hook(&mut self, live: &Self) {
        if self.check().is_err() {
            self.step_cost = live.step_cost.clone();
        }
    }

    /// The same rules, with no hooks.
    pub(crate) fn without_hooks(self) -> Self {
        Self {
            step_cost: StepCost::default(),
            needs_hook: false,
            ..self
        }
    }

    /// Whether the rules change nothing.
    pub(crate) fn is_empty(&self) -> bool {
        self.tiles.is_empty() && !self.needs_hook && self.passed.is_empty() && self.points.is_none()
    }
}

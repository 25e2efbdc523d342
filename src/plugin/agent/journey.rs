//! How far a unit has got with its order.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{grid::Cost, route::Goal};

/// How far a unit has got with its order. The plugin adds it, keeps it and begins it anew for each
/// order. It is saved, so that a loaded unit does not arrive twice or exceed its `max_cost`.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Journey {
    /// What it is about: the goal, which a field's follower lacks, and the unit's tile. An order
    /// that differs in either is a new one.
    goal: Option<Goal>,
    tile: TilePos,
    spent: Cost,
    stage: JourneyStage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum JourneyStage {
    #[default]
    Ordered,
    /// It has had a path, and so may step out of a wall.
    UnderWay,
    /// It has been told that it is as near as it can get.
    StoppedShort,
    Arrived,
}

impl Journey {
    /// The cost of the steps of its paths that the unit has begun under this order.
    pub fn spent(&self) -> Cost {
        self.spent
    }

    /// Whether the unit has had [`Arrived`](crate::plugin::Arrived) for where it stands.
    pub fn has_arrived(&self) -> bool {
        matches!(
            self.stage,
            JourneyStage::StoppedShort | JourneyStage::Arrived
        )
    }

    /// Whether it has arrived in full.
    pub(crate) fn is_complete(&self) -> bool {
        self.stage == JourneyStage::Arrived
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.stage != JourneyStage::Ordered
    }

    pub(crate) fn new(goal: Option<&Goal>, tile: TilePos) -> Self {
        Self {
            goal: goal.cloned(),
            tile,
            ..default()
        }
    }

    pub(crate) fn is_about(&self, goal: Option<&Goal>, tile: TilePos) -> bool {
        (self.goal.as_ref(), self.tile) == (goal, tile)
    }

    pub(crate) fn begin(&mut self) {
        if self.stage == JourneyStage::Ordered {
            self.stage = JourneyStage::UnderWay;
        }
    }

    /// Takes back an arrival, as there is more to do.
    pub(crate) fn go_on(&mut self) {
        if self.has_arrived() {
            self.stage = JourneyStage::UnderWay;
        }
    }

    pub(crate) fn move_to(&mut self, tile: TilePos, cost: Cost) {
        (self.tile, self.spent) = (tile, self.spent + cost);
        self.stage = JourneyStage::UnderWay;
    }

    /// Follows a goal that has moved. The cost limit then counts from here.
    pub(crate) fn aim(&mut self, goal: &Goal) {
        (self.goal, self.spent) = (Some(goal.clone()), Cost::ZERO);
    }

    pub(crate) fn arrive(&mut self, is_partial: bool) {
        self.stage = if is_partial {
            JourneyStage::StoppedShort
        } else {
            JourneyStage::Arrived
        };
    }
}

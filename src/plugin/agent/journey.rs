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
    /// The end of the last path that was found for it, which a group gathers round.
    #[reflect(default)]
    aim: Option<TilePos>,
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
    /// It has arrived, and has since been moved aside.
    Aside,
}

impl Journey {
    /// The cost of the steps that the unit has begun on its way, under this order.
    pub fn spent(&self) -> Cost {
        self.spent
    }

    /// Whether the unit has had [`Arrived`](crate::plugin::Arrived) for where it stands, or was moved aside from.
    pub fn has_arrived(&self) -> bool {
        matches!(
            self.stage,
            JourneyStage::StoppedShort | JourneyStage::Arrived | JourneyStage::Aside
        )
    }

    /// Whether it has arrived in full.
    pub(crate) fn is_complete(&self) -> bool {
        self.stage == JourneyStage::Arrived
    }

    pub(crate) fn has_stopped_short(&self) -> bool {
        self.stage == JourneyStage::StoppedShort
    }

    pub(crate) fn is_aside(&self) -> bool {
        self.stage == JourneyStage::Aside
    }

    pub(crate) fn aim(&self) -> Option<TilePos> {
        self.aim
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

    /// Takes note of a path to `end`.
    pub(crate) fn begin(&mut self, end: TilePos) {
        if !self.has_arrived() || self.is_aside() {
            self.aim = Some(end);
        }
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

    /// Steps with no `cost` were not on its way: it was moved.
    pub(crate) fn move_to(&mut self, tile: TilePos, cost: Cost) {
        (self.tile, self.spent) = (tile, self.spent + cost);
        if cost > Cost::ZERO {
            self.stage = JourneyStage::UnderWay;
        } else if self.is_complete() {
            self.stage = JourneyStage::Aside;
        }
    }

    /// Takes where it has been moved to as its place.
    pub(crate) fn settle(&mut self) {
        if self.is_aside() {
            self.stage = JourneyStage::Arrived;
        }
    }

    /// Follows a goal that has moved. The cost limit then counts from here.
    pub(crate) fn follow_goal(&mut self, goal: &Goal) {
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

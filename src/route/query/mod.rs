//! A question about a grid.

mod callback;
mod error;
mod formula;
mod goal;
mod points;
mod rules;
mod settings;

use bevy::prelude::{Reflect, ReflectDefault};
use bevy_ecs_tilemap::tiles::TilePos;

pub(crate) use self::callback::*;
pub use self::{error::*, formula::*, goal::*, points::*, rules::*, settings::*};
use crate::grid::{Cost, TileCost};

/// A question about a grid: the cheapest way from a tile to a goal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct PathQuery {
    /// Where the path starts. This tile's own cost is not counted.
    pub from: TilePos,
    /// Where it may end.
    pub goal: Goal,
    /// How to search, in place of the grid's settings.
    pub settings: Option<SearchSettings>,
    /// What to do if `from` is a wall.
    pub in_wall: InWall,
    /// Whether the path gets waypoints for free movement.
    pub smoothing: Smoothing,
    /// The most that the path may cost.
    pub max_cost: Option<Cost>,
    /// The most nodes that the search may expand.
    pub max_nodes: Option<u64>,
    /// Costs that hold for this query alone.
    pub rules: Rules,
}

/// What a query does if it starts in a wall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum InWall {
    /// Fail with [`PathError::StartBlocked`](super::PathError::StartBlocked).
    #[default]
    Fail,
    /// Step onto an open neighbour, and go on from there.
    StepOut,
}

/// Whether a path gets [waypoints](super::Path::waypoints) for free movement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "string pulling", alias = "any-angle")]
pub enum Smoothing {
    /// Tile to tile.
    #[default]
    Off,
    /// Straight lines wherever they are clear and cost no more.
    Lines,
}

impl PathQuery {
    /// The cheapest way from `from` to `goal`, with no limits.
    pub fn new(from: TilePos, goal: impl Into<Goal>) -> Self {
        Self {
            from,
            goal: goal.into(),
            settings: None,
            in_wall: InWall::Fail,
            smoothing: Smoothing::Off,
            max_cost: None,
            max_nodes: None,
            rules: Rules::default(),
        }
    }

    /// Takes from the `live` query that this was loaded over the functions that a save cannot hold.
    pub(crate) fn restore_functions(&mut self, live: &Self) {
        self.rules.restore_hook(&live.rules);
        if let Some((settings, live)) = self.settings.as_mut().zip(live.settings.as_ref())
            && settings.heuristic.is_lost()
            && live.heuristic.is_custom()
        {
            settings.heuristic = live.heuristic.clone();
        }
    }

    /// Whether the two differ in nothing but their starts.
    pub(crate) fn asks_the_same_as(&self, other: &Self) -> bool {
        let Self {
            from: _,
            goal,
            settings,
            in_wall,
            smoothing,
            max_cost,
            max_nodes,
            rules,
        } = self;
        (goal, settings, rules) == (&other.goal, &other.settings, &other.rules)
            && (*in_wall, *smoothing) == (other.in_wall, other.smoothing)
            && (*max_cost, *max_nodes) == (other.max_cost, other.max_nodes)
    }

    /// Searches with `settings` in place of the grid's.
    pub fn with_settings(mut self, settings: SearchSettings) -> Self {
        self.settings = Some(settings);
        self
    }

    /// Steps out of a wall at the start, rather than fail.
    pub fn stepping_out(mut self) -> Self {
        self.in_wall = InWall::StepOut;
        self
    }

    /// Pulls the path taut into [waypoints](super::Path::waypoints), which a follower walks in
    /// straight lines. They keep to the corner rule and the unit's size, and cost no more.
    pub fn smoothed(mut self) -> Self {
        self.smoothing = Smoothing::Lines;
        self
    }

    /// Fails rather than find a path that costs more than `cost`.
    pub fn with_max_cost(mut self, cost: impl Into<Cost>) -> Self {
        self.max_cost = Some(cost.into());
        self
    }

    /// Fails rather than expand more than `nodes`.
    pub fn with_max_nodes(mut self, nodes: u64) -> Self {
        self.max_nodes = Some(nodes);
        self
    }

    /// Searches under `rules`, in place of any given before.
    pub fn with_rules(mut self, rules: Rules) -> Self {
        self.rules = rules;
        self
    }

    /// Searches as if these tiles had these costs. See [`Rules::supposing`].
    pub fn supposing(mut self, tiles: impl IntoIterator<Item = (TilePos, TileCost)>) -> Self {
        self.rules = self.rules.supposing(tiles);
        self
    }

    /// Lets `hook` make steps costlier or forbid them. See [`Rules::with_step_cost`].
    pub fn with_step_cost(
        mut self,
        hook: impl Fn(TilePos, TilePos, TileCost) -> TileCost + Send + Sync + 'static,
    ) -> Self {
        self.rules = self.rules.with_step_cost(hook);
        self
    }
}

//! What a unit asks for, and what it is told.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    plugin::{Agent, Journey, RequestTable, cancel_order, end_order, tidy_up},
    route::{Goal, Path, PathError, PathQuery},
};

/// Asks for a path, and for a new one whenever an edit calls for it, until the unit arrives.
///
/// The unit gets an [`ActivePath`](crate::plugin::ActivePath), a [`PathStatus`] and the events [`PathFound`], [`PathFailed`]
/// and [`Arrived`]. Changing or removing the request cancels what it was doing. Writing an equal
/// one, or only its priority, does not.
///
/// The plugin keeps `from` at the unit's tile as it walks, so to send a unit somewhere else it is
/// enough to write `request.goal`.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn send(commands: &mut Commands, map: Entity) {
///     let request = PathRequest::new(map, TilePos::new(0, 0), TilePos::new(7, 3));
///     commands.spawn((request, FollowPath::with_speed(4.0)));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Deref, DerefMut, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(PathStatus, Journey, Agent)]
#[component(on_insert = begin, on_remove = end)]
#[must_use]
#[doc(alias = "replan", alias = "navigation agent")]
pub struct PathRequest {
    /// The entity with the [`NavGrid`](crate::plugin::NavGrid) or [`NavProfile`](crate::plugin::NavProfile).
    #[entities]
    pub grid: Entity,
    /// Where from, where to and how.
    #[deref]
    pub query: PathQuery,
    /// How soon it is served when the budget is short.
    pub priority: Priority,
}

impl PathRequest {
    /// Asks for the cheapest path on `grid` from `from` to `goal`.
    pub fn new(grid: Entity, from: TilePos, goal: impl Into<Goal>) -> Self {
        Self::from_query(grid, PathQuery::new(from, goal))
    }

    /// As a start, it stands for wherever the unit is: the tile that the plugin knows it to be on, or else
    /// the one under its `Transform`. The plugin writes that in its place.
    pub const HERE: TilePos = TilePos::new(1 << 31, 1 << 31);

    /// Asks for the cheapest path on `grid` from [where the unit is](Self::HERE) to `goal`.
    pub fn to(grid: Entity, goal: impl Into<Goal>) -> Self {
        Self::new(grid, Self::HERE, goal)
    }

    /// Asks `query`, with its own settings, limits and rules, of `grid`.
    pub fn from_query(grid: Entity, query: PathQuery) -> Self {
        Self {
            grid,
            query,
            priority: Priority::default(),
        }
    }

    /// The same request with another priority.
    pub fn with_priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }
}

/// How soon a request is served when the budget is short. Each level is served eight times as often
/// as the one below, and none starves. A unit about to reach a break in its path goes up a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Priority {
    /// For background errands.
    Low,
    /// The default.
    #[default]
    Normal,
    /// For the player's own orders.
    High,
}

/// Where a unit's [`PathRequest`] stands. It is derived, so a saved one is not loaded.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum PathStatus {
    /// It has no path yet, or its path is broken and a new one is on the way.
    #[default]
    Waiting,
    /// It has a path, and is not held up.
    Walking,
    /// There is no path. The request stands, and is tried again when a way may have opened.
    Failed(PathError),
    /// It has reached the end of its path. An [`Occupant`](crate::plugin::Occupant) may since have
    /// been moved aside.
    Arrived,
    /// It is an occupant that is waiting its turn.
    Queuing {
        /// The unit in front.
        #[entities]
        behind: Entity,
    },
    /// It is an occupant that stands for a unit which will not make way, and has found no way round.
    Blocked {
        /// That unit. It is on the goal or on the way there, perhaps at the head of a queue.
        #[entities]
        by: Entity,
    },
    /// It is an occupant that stands for units which would make way, and have no room to.
    ShutIn {
        /// The unit in front.
        #[entities]
        by: Entity,
    },
    /// Its [`HoldBefore`](crate::plugin::HoldBefore) keeps it from its next step.
    Held {
        /// The tile that the step leads to.
        before: TilePos,
    },
}

impl PathStatus {
    /// The unit that it stands for, if it is queuing, blocked or shut in.
    pub fn awaited(self) -> Option<Entity> {
        match self {
            Self::Queuing { behind: other }
            | Self::Blocked { by: other }
            | Self::ShutIn { by: other } => Some(other),
            _ => None,
        }
    }

    /// Whether the unit has a path and has yet to arrive, held up or not.
    pub fn is_under_way(self) -> bool {
        !matches!(self, Self::Waiting | Self::Failed(_) | Self::Arrived)
    }
}

/// A unit got a path: its first, or a better one after an edit.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct PathFound {
    /// The unit.
    pub entity: Entity,
    /// The path.
    pub path: Path,
}

/// A unit has no path. It is not told again until the reason changes.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathFailed {
    /// The unit.
    pub entity: Entity,
    /// Why.
    pub error: PathError,
}

/// A unit reached the end of its path. It comes once for an order, unless the unit walks on: after
/// a partial path, in a pursuit or on a field.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arrived {
    /// The unit.
    pub entity: Entity,
    /// Where it stands.
    pub tile: TilePos,
    /// Whether that is short of a [`Goal::Near`]. It then goes on if a way opens.
    pub is_partial: bool,
}

fn begin(mut world: DeferredWorld, context: HookContext) {
    let unit = world.entity(context.entity);
    let both = unit.get::<Agent>().zip(unit.get::<PathRequest>());
    if !both.is_some_and(|(agent, request)| agent.is_carrying_out(request)) {
        cancel_order(&mut world, context.entity);
    }
}

fn end(mut world: DeferredWorld, context: HookContext) {
    let agent = world.get_mut::<Agent>(context.entity);
    if let Some(registration) = agent.and_then(|mut agent| agent.registration.take())
        && let Some(mut table) = world.get_mut::<RequestTable>(registration.grid)
    {
        table.dismiss(registration);
    }
    end_order(&mut world, context.entity);
    tidy_up(world, context);
}

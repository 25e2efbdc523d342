//! Flow fields kept current on the tick's budget, and the units that follow them.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    plugin::{
        Agent, FieldUpkeep, FollowPath, Journey, PathRequest, PathStatus, end_order, tidy_up,
    },
    route::{FlowField, Source},
};

/// Gives its entity a [`FlowField`], and keeps that current through edits within the
/// [`PathBudget`](crate::plugin::PathBudget).
///
/// Units walk it with [`FollowField`]. A game that moves its own units reads [`FlowField::next`].
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(FlowField, FieldUpkeep)]
#[component(on_remove = remove_field)]
#[doc(alias = "flow field")]
pub struct NavField {
    /// The entity with the [`NavGrid`](crate::plugin::NavGrid) or [`NavProfile`](crate::plugin::NavProfile).
    #[entities]
    pub grid: Entity,
    /// The tiles that it leads to, or away from. They may change on every tick.
    pub sources: Vec<Source>,
    /// Which way it leads.
    pub flow: Flow,
}

/// Which way a [`NavField`] leads.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Flow {
    /// To the cheapest source.
    Towards,
    /// Away from the sources, to a refuge.
    Fleeing {
        /// See [`FlowField::fleeing`].
        daring: f32,
    },
}

impl NavField {
    /// A field on `grid` that leads to `sources`.
    pub fn towards(grid: Entity, sources: impl IntoIterator<Item: Into<Source>>) -> Self {
        Self {
            grid,
            sources: sources.into_iter().map(Into::into).collect(),
            flow: Flow::Towards,
        }
    }

    /// A field on `grid` that leads away from `threats`, daring enough to slip out of a dead end.
    pub fn fleeing(grid: Entity, threats: impl IntoIterator<Item: Into<Source>>) -> Self {
        Self {
            flow: Flow::Fleeing { daring: 1.2 },
            ..Self::towards(grid, threats)
        }
    }
}

/// Has a [`FollowPath`] walk a [`NavField`], in place of a path of its own.
///
/// The unit gets a [`PathStatus`], [`Arrived`](super::Arrived) on a source or refuge, and
/// [`PathFailed`](super::PathFailed) where none can be reached. It walks on whenever the field
/// leads on. A [`PathRequest`] overrides it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(FollowPath, PathStatus, Journey, Agent)]
#[component(on_remove = stop_following)]
pub struct FollowField {
    /// The entity with the [`NavField`].
    #[entities]
    pub field: Entity,
    /// The tile that the unit is on, or is stepping onto. The plugin keeps it as the unit walks.
    pub tile: TilePos,
}

impl FollowField {
    /// Follows `field` from `tile`.
    pub fn new(field: Entity, tile: TilePos) -> Self {
        Self { field, tile }
    }
}

fn remove_field(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut entity: EntityWorldMut| {
        if !entity.contains::<NavField>() {
            entity.remove::<(FlowField, FieldUpkeep)>();
        }
    });
}

fn stop_following(mut world: DeferredWorld, context: HookContext) {
    if !world.entity(context.entity).contains::<PathRequest>() {
        end_order(&mut world, context.entity);
    }
    tidy_up(world, context);
}

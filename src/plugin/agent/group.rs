//! Ordering many units at once.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::GridError,
    plugin::{FollowField, NavField, Occupant, PathRequest, Priority, Pursue, Rejections, Stops},
    route::Goal,
};

/// A command that sends a selection of units to one place, each from where it is on its own grid
/// or profile. Those on one grid share a search, and [`Occupant`]s spread round the spot.
///
/// A unit needs a [`PathRequest`], a [`FollowField`] or an `Occupant` to say where it is. It keeps
/// the rules and settings of its request, and loses any [`Pursue`], [`Stops`] or `FollowField`.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn on_click(commands: &mut Commands, selection: &[Entity], clicked: TilePos) {
///     commands.queue(GroupOrder::near(selection.iter().copied(), clicked));
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[doc(alias = "formation", alias = "rally", alias = "gather")]
pub struct GroupOrder {
    /// Any that no longer exist are passed over.
    pub units: Vec<Entity>,
    /// Where they go.
    pub goal: Goal,
    /// The default is `High`, as for a player's own orders.
    pub priority: Priority,
}

impl GroupOrder {
    /// Sends `units` to `goal`.
    pub fn new(units: impl IntoIterator<Item = Entity>, goal: Goal) -> Self {
        Self {
            units: units.into_iter().collect(),
            goal,
            priority: Priority::High,
        }
    }

    /// Gathers `units` as near to `tile` as they can get.
    pub fn near(units: impl IntoIterator<Item = Entity>, tile: TilePos) -> Self {
        Self::new(units, Goal::Near(tile))
    }

    fn request(&self, world: &World, unit: Entity) -> Option<PathRequest> {
        let on_field = || {
            let follow = world.get::<FollowField>(unit)?;
            Some((world.get::<NavField>(follow.field)?.grid, follow.tile))
        };
        let standing = || world.get::<Occupant>(unit).map(|it| (it.grid, it.tile));
        let mut request = world.get::<PathRequest>(unit).cloned().or_else(|| {
            let (grid, tile) = on_field().or_else(standing)?;
            Some(PathRequest::new(grid, tile, tile))
        })?;
        request.goal.clone_from(&self.goal);
        Some(request.with_priority(self.priority))
    }
}

impl Command for GroupOrder {
    type Out = ();

    fn apply(self, world: &mut World) {
        for &unit in &self.units {
            match (self.request(world, unit), world.get_entity_mut(unit)) {
                (Some(request), Ok(mut unit)) => {
                    _ = unit
                        .insert(request)
                        .remove::<(Pursue, Stops, FollowField)>()
                }
                (None, Ok(_)) => {
                    let (component, needs) = (
                        "GroupOrder",
                        "a PathRequest, FollowField or Occupant on each unit",
                    );
                    if let Some(mut rejections) = world.get_resource_mut::<Rejections>() {
                        rejections.reject(unit, GridError::Misplaced { component, needs });
                    }
                }
                (_, Err(_)) => {}
            }
        }
    }
}

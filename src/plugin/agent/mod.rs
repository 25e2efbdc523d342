//! Units: where each is, what it has been ordered to do, and moving it.

mod active_path;
mod displace;
mod escape;
mod follow;
mod group;
mod hold;
mod itinerary;
mod journey;
mod locate;
mod occupancy;
mod pursue;
mod report;
mod shove;
mod steer;
mod stops;
mod stride;
mod surroundings;
mod trail;

use bevy::{
    ecs::{entity::MapEntities, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

pub use self::{
    active_path::*, escape::*, follow::*, group::*, hold::*, journey::*, occupancy::*, pursue::*,
    steer::*, stops::*, stride::*, trail::*,
};
pub(crate) use self::{displace::*, itinerary::*, locate::*, report::*, shove::*, surroundings::*};
use crate::{
    grid::Cost,
    plugin::{FollowField, PathRequest, PathStatus, Registration, Serial},
};

/// What the plugin knows of a unit. The tiles in its public components are copies of the one here.
#[derive(Component, Clone, Default)]
#[require(Serial)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Agent {
    /// The entity with the grid or profile that it moves on.
    #[entities]
    pub grid: Option<Entity>,
    /// The tile that it is on, or is stepping onto.
    pub tile: TilePos,
    /// The tile last written to its components. One that holds another was written by the game.
    published: Option<TilePos>,
    /// The cost of the steps that its components do not yet show.
    walked: Cost,
    #[entities]
    pub order: Order,
    /// Whether it, its field or its grid is disabled.
    pub is_paused: bool,
    is_disabled: bool,
    /// Whether it is an occupant with no body, which may be a fault to report.
    is_unplaced: bool,
    #[entities]
    pub registration: Option<Registration>,
    /// Whether it is in a wall that it will walk out of. Its order waits until it has.
    pub is_escaping: bool,
    /// Whether a search is to be queued for it, which cancels neither its path nor one under way.
    pub wants_search: bool,
}

/// The order that the plugin is carrying out.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Order {
    /// There is none, or the unit's request is yet to be taken in.
    #[default]
    None,
    Path(Box<PathRequest>),
    Field(Entity),
}

impl MapEntities for Order {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        match self {
            Self::None => {}
            Self::Path(request) => request.grid.map_entities(mapper),
            Self::Field(field) => field.map_entities(mapper),
        }
    }
}

impl Agent {
    /// Takes note of steps that end on a tile and have a cost.
    pub fn note_steps(&mut self, steps: Option<(TilePos, Cost)>) {
        if let Some((tile, cost)) = steps {
            (self.tile, self.walked) = (tile, self.walked + cost);
        }
    }

    /// Whether `request` still asks what is being carried out, at whatever priority.
    pub fn is_carrying_out(&self, request: &PathRequest) -> bool {
        let Order::Path(taken) = &self.order else {
            return false;
        };
        Some(request.from) == self.published
            && taken.grid == request.grid
            && taken.query.asks_the_same_as(&request.query)
    }
}

/// Whether a unit is between steps, or has been steered as far as it can go.
pub(crate) fn is_at_rest(stride: Option<&Stride>, steering: Option<&Steering>) -> bool {
    stride.is_none_or(Stride::is_at_rest) && steering.is_none_or(|it| it.target().is_none())
}

/// Removes the derived components that the entity's remaining ones do not call for.
pub(crate) fn tidy_up(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut unit: EntityWorldMut| {
        if !unit.contains::<Occupant>() {
            unit.remove::<Presence>();
        }
        if unit.contains::<PathRequest>() {
            return;
        }
        unit.remove::<ActivePath>();
        if !unit.contains::<FollowField>() {
            unit.remove::<(PathStatus, Journey)>();
            if !unit.contains::<Occupant>() {
                unit.remove::<Agent>();
            }
        }
    });
}

/// Forgets a unit's order, so that the next is new even if it is the same.
pub(crate) fn end_order(world: &mut DeferredWorld, unit: Entity) {
    if let Some(mut journey) = world.get_mut::<Journey>(unit) {
        *journey = Journey::default();
    }
    if let Some(mut presence) = world.get_mut::<Presence>(unit) {
        presence.field_part = None;
    }
    cancel_order(world, unit);
}

/// Takes away a unit's answer at once, so that no system sees it beside a new request.
pub(crate) fn cancel_order(world: &mut DeferredWorld, unit: Entity) {
    let steps = world
        .get_mut::<ActivePath>(unit)
        .and_then(|mut it| it.take_steps());
    if let Some(mut agent) = world.get_mut::<Agent>(unit) {
        agent.order = Order::None;
        agent.note_steps(steps);
    }
    // On a client that runs no plugin, the status is the server's to give.
    if world
        .get::<Agent>(unit)
        .is_some_and(|agent| agent.published.is_some())
        && let Some(mut status) = world.get_mut::<PathStatus>(unit)
    {
        status.set_if_neq(PathStatus::Waiting);
    }
    if world.entity(unit).contains::<ActivePath>() {
        world.commands().entity(unit).try_remove::<ActivePath>();
    }
}

//! Units that keep out of one another's way.

mod claims;
mod upkeep;

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

pub use self::claims::*;
pub(crate) use self::upkeep::*;
use crate::plugin::{Agent, SearchKind, tidy_up};

/// Makes a unit hold the tiles under it in the [`Occupancy`], and mind those that others hold.
///
/// A grid and its profiles share their occupants, and a profile's size is its units' footprint.
/// Occupants change no grid's version. A [`FollowPath`](super::FollowPath) holds both ends of its
/// step and never enters another's tile: it waits, then looks for a way round, then is [`Stuck`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(Agent, upkeep::Delay)]
#[component(on_remove = leave)]
#[must_use]
#[doc(alias = "reservation", alias = "collision avoidance")]
pub struct Occupant {
    /// The entity with the [`NavGrid`](crate::plugin::NavGrid) or [`NavProfile`](crate::plugin::NavProfile).
    #[entities]
    pub grid: Entity,
    /// Where it stands, or is stepping to. Writing it puts the unit there, whoever else is.
    /// A unit's request or [`FollowField`](crate::plugin::FollowField) decides this and `grid` for it.
    pub tile: TilePos,
    /// How its searches for a way round treat the others.
    pub avoid: Avoid,
    /// The seconds that it waits for a tile before each search for a way round. The default is 0.5.
    pub patience: f32,
}

/// How an [`Occupant`] that is held up treats the tiles of others, as it looks for a way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Avoid {
    /// As free: it queues and never goes round.
    Never,
    /// As costlier by this much, up to a cost of 255. The default is 8.
    Cost(u8),
    /// As impassable. If they cut it off, it waits.
    Always,
}

impl Occupant {
    /// A unit on `tile` of `grid`.
    pub fn new(grid: Entity, tile: TilePos) -> Self {
        Self {
            grid,
            tile,
            avoid: Avoid::Cost(8),
            patience: 0.5,
        }
    }

    /// The same unit, treating the others in another way.
    pub fn avoiding(self, avoid: Avoid) -> Self {
        Self { avoid, ..self }
    }
}

/// An [`Occupant`] has waited twice its patience for a tile, with no way round. It keeps trying,
/// and is not told again until it has moved.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stuck {
    /// The unit.
    pub entity: Entity,
    /// Where it stands.
    pub tile: TilePos,
    /// The unit in its way.
    pub by: Entity,
}

fn leave(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut occupancy) = world.get_resource_mut::<Occupancy>() {
        occupancy.release(context.entity);
    }
    // Its path may be a detour.
    if let Some(mut agent) = world.get_mut::<Agent>(context.entity) {
        agent.wanted_search = Some(SearchKind::Cheapest);
    }
    tidy_up(world, context);
}

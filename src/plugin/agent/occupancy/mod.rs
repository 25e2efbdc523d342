//! Units with bodies, which make way for one another.

mod claims;
mod driving;
mod field_part;
mod member;
mod saved;
mod turns;

use bevy::{
    ecs::{entity::MapEntities, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

pub use crate::traffic::{Avoid, Stance};

pub use self::{claims::*, turns::*};
pub(crate) use self::{driving::*, field_part::*, member::*, saved::*};
use crate::{
    plugin::{ActivePath, Agent, PathStatus, tidy_up},
    traffic::{BodyId, Conduct, Control},
};

/// Gives a unit a body: it holds the tiles under it in the [`Occupancy`], and others cannot pass
/// through it.
///
/// Occupants with a [`FollowPath`](super::FollowPath) cooperate. They follow closely, step aside,
/// back out of corridors, overtake, and spread over a goal that has room for many. One with no
/// `FollowPath` is moved only by the game, and the others go round it.
///
/// A grid and its profiles share their occupants, and a profile's size is its units' footprint.
/// Occupants change no grid's version.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn post_guard(commands: &mut Commands, map: Entity, tile: TilePos) {
///     let body = Occupant::new(map, tile).in_team(1).with_stance(Stance::HoldsGround);
///     commands.spawn((body, FollowPath::default()));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(Agent, Presence)]
#[component(on_remove = leave)]
#[must_use]
#[doc(
    alias = "reservation",
    alias = "collision avoidance",
    alias = "PIBT",
    alias = "MAPF"
)]
pub struct Occupant {
    /// The entity with the [`NavGrid`](crate::plugin::NavGrid) or [`NavProfile`](crate::plugin::NavProfile).
    #[entities]
    pub grid: Entity,
    /// Where it stands, or is stepping to. Writing it puts the unit there, whoever else is.
    /// A unit's request or [`FollowField`](crate::plugin::FollowField) decides this and `grid` for it.
    pub tile: TilePos,
    /// How its searches for a way round treat units that will not make way.
    pub avoid: Avoid,
    /// The seconds that it is held up before it looks for a longer way round. The default is 0.5.
    pub patience: f32,
    /// It makes way only for units of the same team. The default is 0.
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub team: u32,
    /// It goes before units of a lower rank, and they do not push it. The default is 0.
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub rank: i32,
    /// Whether it makes way at all.
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub stance: Stance,
}

impl Occupant {
    /// A patience below this, or NaN, counts as this.
    const LEAST_PATIENCE: f32 = 0.05;

    /// A unit on `tile` of `grid`.
    pub fn new(grid: Entity, tile: TilePos) -> Self {
        Self {
            grid,
            tile,
            avoid: Avoid::Cost(8),
            patience: 0.5,
            team: 0,
            rank: 0,
            stance: Stance::MakesWay,
        }
    }

    /// The same unit, treating those that will not make way in another way.
    pub fn avoiding(self, avoid: Avoid) -> Self {
        Self { avoid, ..self }
    }

    /// The same unit in another team.
    pub fn in_team(self, team: u32) -> Self {
        Self { team, ..self }
    }

    /// The same unit with another rank.
    pub fn with_rank(self, rank: i32) -> Self {
        Self { rank, ..self }
    }

    /// The same unit with another stance.
    pub fn with_stance(self, stance: Stance) -> Self {
        Self { stance, ..self }
    }

    pub(crate) fn conduct(&self, control: Control, is_watched: bool) -> Conduct {
        let stance = match self.stance {
            Stance::Squeezes { slowdown } => Stance::Squeezes {
                slowdown: slowdown.max(1.0).min(f32::from(u8::MAX)),
            },
            stance => stance,
        };
        let Self {
            team,
            rank,
            avoid,
            patience,
            ..
        } = *self;
        Conduct {
            team,
            rank,
            stance,
            avoid,
            patience: patience.max(Self::LEAST_PATIENCE),
            control,
            is_watched,
        }
    }
}

/// An [`Occupant`] has been [blocked](PathStatus::Blocked) or [shut in](PathStatus::ShutIn) for
/// twice its patience, and has found no way round. It keeps trying, and is not told again until it
/// has moved. One that is only queuing is not stuck.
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

/// What links an occupant's components with its body.
#[derive(Component, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(map_entities)]
pub(crate) struct Presence {
    /// Whether its body has a route for its order.
    pub has_route: bool,
    pub field_part: Option<FieldPart>,
    /// The entity with its `NavGrid`, and its body there.
    pub place: Option<(Entity, BodyId)>,
    /// Whether its body has reached its place, though it may have been moved from there since.
    pub is_staying: bool,
    /// Why it stands, once it has stood for a moment.
    pub hold: Option<PathStatus>,
    /// Where it was last told that it is stuck.
    pub stuck_at: Option<TilePos>,
}

impl MapEntities for Presence {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.place
            .iter_mut()
            .for_each(|place| place.0.map_entities(mapper));
        self.hold
            .iter_mut()
            .for_each(|hold| Component::map_entities(hold, mapper));
    }
}

fn leave(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut occupancy) = world.get_resource_mut::<Occupancy>() {
        occupancy.release(context.entity);
    }
    if let Some(mut presence) = world.get_mut::<Presence>(context.entity) {
        *presence = Presence::default();
    }
    // Its path may be a detour.
    if let Some(mut active) = world.get_mut::<ActivePath>(context.entity) {
        active.detour = None;
    }
    if let Some(mut agent) = world.get_mut::<Agent>(context.entity) {
        agent.wants_search = true;
    }
    tidy_up(world, context);
}

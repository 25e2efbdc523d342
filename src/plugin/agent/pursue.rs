//! Keeping a request's goal on another entity.

use core::ops::RangeInclusive;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    ActivePath, FollowField, GridState, Occupant, PathRequest, PathStatus,
    placement::world_affine,
    service::{Revision, Revisions},
};
use crate::route::{Goal, PathError};

/// Keeps the goal of the unit's [`PathRequest`] on another entity, as that moves.
///
/// The target's tile is that of its own request, [`FollowField`] or [`Occupant`], or else its
/// `TilePos`, or else the one under its `Transform`. The unit walks on while each new path is found,
/// and gets [`Arrived`](super::Arrived) each time that it catches up. If the target is despawned or
/// on no tile, the unit fails with [`PathError::TargetLost`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pursue {
    /// The entity to follow.
    #[entities]
    pub target: Entity,
    /// The fewest steps to keep from it, counted as for [`Goal::Within`].
    pub min: u32,
    /// The most steps.
    pub max: u32,
}

impl Pursue {
    /// Follows `target` to within one step.
    pub fn new(target: Entity) -> Self {
        Self::within(target, 0..=1)
    }

    /// Keeps within a range of steps of `target`, backing away if it comes too close.
    pub fn within(target: Entity, steps: RangeInclusive<u32>) -> Self {
        let (min, max) = steps.into_inner();
        Self { target, min, max }
    }
}

type Whereabouts = (
    Option<(&'static PathRequest, Option<&'static ActivePath>)>,
    Option<&'static FollowField>,
    Option<&'static Occupant>,
    Option<&'static TilePos>,
    Has<Transform>,
);

pub(super) fn retarget(
    pursuers: Query<(Entity, &Pursue, &PathRequest, &PathStatus)>,
    targets: Query<Whereabouts>,
    ancestors: Query<(Option<&Transform>, Option<&ChildOf>)>,
    grids: Query<&GridState>,
    mut revisions: ResMut<Revisions>,
) {
    for (entity, &Pursue { target, min, max }, request, status) in &pursuers {
        let Some(state) = grids.get(request.grid).ok().filter(|state| state.is_ready) else {
            continue;
        };
        let tile = targets.get(target).ok().and_then(|found| match found {
            (Some((request, active)), ..) => Some(request.tile(active)),
            (_, Some(follow), ..) => Some(follow.tile),
            (_, _, Some(occupant), ..) => Some(occupant.tile),
            (_, _, _, Some(&pos), _) => Some(pos),
            (.., true) => {
                let to_world = world_affine(target, |entity| ancestors.get(entity).ok());
                state.world_to_tile(to_world.translation.truncate())
            }
            (.., false) => None,
        });
        let was_lost = *status == PathStatus::Failed(PathError::TargetLost);
        let revision = match tile.map(|target| Goal::Within { target, min, max }) {
            Some(goal) if goal == request.goal && !was_lost => continue,
            Some(goal) => Revision::Aim(goal),
            None => Revision::LoseTarget,
        };
        revisions.push((entity, revision));
    }
}

//! Keeping a request's goal on another entity.

use core::ops::RangeInclusive;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::UnitSize,
    plugin::{Agent, Ancestor, GridState, Journey, world_affine},
    route::{Goal, PathError},
};

/// Keeps the goal of the unit's [`PathRequest`](crate::plugin::PathRequest) on another entity, as that moves.
///
/// The target's tile is that of its own request, `FollowField` or `Occupant`, or else its
/// `TilePos`, or else the one under its `Transform`. The unit walks on while each new path is found,
/// and gets [`Arrived`](crate::plugin::Arrived) each time that it catches up. If the target is despawned,
/// the unit fails with [`PathError::TargetLost`], and if it is off the map, with [`PathError::GoalOffMap`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(Sighting)]
#[doc(alias = "chase", alias = "moving target")]
pub struct Pursue {
    /// The entity to follow.
    #[entities]
    pub target: Entity,
    /// The fewest steps to keep from it, counted as for [`Goal::Within`], from the nearest tile under a large target.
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

/// The goal that a pursuer's target makes on this tick. There is none while the grid is not ready.
#[derive(Component, Default)]
pub(crate) struct Sighting {
    pub goal: Option<Result<Goal, PathError>>,
    /// The target on the tick before.
    pub target: Option<Entity>,
}

type Target = (
    Option<&'static Agent>,
    Option<&'static TilePos>,
    Has<Transform>,
);

pub(crate) fn sight_targets(
    mut pursuers: Query<(&Pursue, &Agent, &mut Sighting, Option<&mut Journey>)>,
    targets: Query<Target>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
) {
    for (&Pursue { target, min, max }, agent, mut sighting, journey) in &mut pursuers {
        let is_new_target = sighting
            .target
            .replace(target)
            .is_some_and(|old| old != target);
        if let Some(mut journey) = journey.filter(|_| is_new_target) {
            journey.go_on();
        }
        let state = agent.grid.and_then(|grid| grids.get(grid).ok());
        let profile = targets
            .get(target)
            .ok()
            .and_then(|(agent, ..)| grids.get(agent?.grid?).ok()?.grid());
        let size = profile.map_or(UnitSize::ONE, |grid| grid.costmap.unit_size);
        let tile = |state: &GridState| match targets.get(target).ok()? {
            (Some(agent), ..) => Some(agent.tile),
            (_, Some(&pos), _) => Some(pos),
            (.., true) => state.tile_beneath(world_affine(target, &ancestors).translation.into()),
            (.., false) => None,
        };
        sighting.goal = state.filter(|state| state.grid().is_some()).map(|state| {
            let target = tile(state).ok_or(PathError::TargetLost)?;
            Ok(match size {
                UnitSize::ONE => Goal::Within { target, min, max },
                size => Goal::Around {
                    target,
                    size,
                    min,
                    max,
                },
            })
        });
    }
}

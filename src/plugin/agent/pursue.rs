//! Keeping a request's goal on another entity.

use core::ops::RangeInclusive;

use bevy::prelude::*;
use bevy_ecs_tilemap::{map::TilemapId, tiles::TilePos};

use crate::{
    grid::UnitSize,
    plugin::{Agent, Ancestor, GridState, Journey, Serial, world_affine},
    route::{Goal, PathError, StepRange},
};

/// Keeps the goal of the unit's [`PathRequest`](crate::plugin::PathRequest) on another entity, as that moves.
///
/// The target's tile is that of its own request, `FollowField` or `Occupant`, or else its
/// `TilePos` on its tilemap, or else the one under its `Transform`. The unit walks on while each new path is found,
/// and gets [`Arrived`](crate::plugin::Arrived) each time that it catches up. If the target is despawned,
/// the unit fails with [`PathError::TargetLost`], if it is off the map, with [`PathError::GoalOffMap`],
/// and if it is on an unrelated grid, with [`PathError::TargetOnOtherGrid`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(Sighting, Serial)]
#[doc(alias = "chase", alias = "moving target")]
pub struct Pursue {
    /// The entity to follow.
    #[entities]
    pub target: Entity,
    /// The fewest steps to keep from it, counted as for [`Goal::Within`], from the nearest tile under a large target.
    pub min: u32,
    /// The most steps.
    pub max: u32,
    /// Whether it must also have the target in sight, as for [`Goal::InSight`].
    #[reflect(default)]
    #[cfg_attr(feature = "serde", serde(default))]
    pub needs_sight: bool,
}

impl Pursue {
    /// Follows `target` to within one step.
    pub fn new(target: Entity) -> Self {
        Self::within(target, 0..=1)
    }

    /// Keeps within a range of steps of `target`, backing away if it comes too close.
    pub fn within(target: Entity, steps: RangeInclusive<u32>) -> Self {
        let (min, max) = steps.into_inner();
        Self {
            target,
            min,
            max,
            needs_sight: false,
        }
    }

    /// The same pursuit, to a tile from which the target can be seen.
    pub fn in_sight(self) -> Self {
        Self {
            needs_sight: true,
            ..self
        }
    }
}

/// The goal that a pursuer's target makes on this tick. There is none while the grid is not ready.
#[derive(Component, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Sighting {
    pub goal: Option<Result<Goal, PathError>>,
    /// The target on the tick before.
    #[entities]
    pub target: Option<Entity>,
}

type Target = (
    Option<&'static Agent>,
    Option<(&'static TilePos, Option<&'static TilemapId>)>,
    Has<Transform>,
);

pub(crate) fn sight_targets(
    mut pursuers: Query<(&Pursue, &Agent, &mut Sighting, Option<&mut Journey>)>,
    targets: Query<Target>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
) {
    for (
        &Pursue {
            target,
            min,
            max,
            needs_sight,
        },
        agent,
        mut sighting,
        journey,
    ) in &mut pursuers
    {
        let is_new_target = sighting
            .target
            .replace(target)
            .is_some_and(|old| old != target);
        if let Some(mut journey) = journey.filter(|_| is_new_target) {
            journey.go_on();
        }
        let state = agent.grid.and_then(|grid| grids.get(grid).ok());
        let found = targets.get(target).map_err(|_| PathError::TargetLost);
        let theirs = found
            .ok()
            .and_then(|(agent, ..)| grids.get(agent?.grid?).ok());
        let size = theirs
            .and_then(GridState::grid)
            .map_or(UnitSize::ONE, |grid| grid.costmap.unit_size);
        let tile = |state: &GridState| match found? {
            _ if theirs.is_some_and(|theirs| theirs.base != state.base) => {
                Err(PathError::TargetOnOtherGrid)
            }
            (Some(agent), ..) => Ok(agent.tile),
            (_, Some((&pos, Some(&TilemapId(map)))), _) => match state.position_of(map, pos) {
                None if grids
                    .iter()
                    .any(|other| other.position_of(map, pos).is_some()) =>
                {
                    Err(PathError::TargetOnOtherGrid)
                }
                on_grid => Ok(on_grid.unwrap_or(pos)),
            },
            (_, Some((&pos, None)), _) => Ok(pos),
            (.., true) => (state.position_at(world_affine(target, &ancestors).translation.into()))
                .ok_or(PathError::TargetLost),
            (.., false) => Err(PathError::TargetLost),
        };
        let goal = |state| {
            Ok(StepRange {
                target: tile(state)?,
                size,
                min,
                max,
                needs_sight,
            }
            .into())
        };
        sighting.goal = state.filter(|state| state.grid().is_some()).map(goal);
    }
}

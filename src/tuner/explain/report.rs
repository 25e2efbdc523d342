//! What a unit is doing and why, in words.

use bevy::prelude::*;

use super::{name, place};
use crate::{
    plugin::{
        ActivePath, Agent, FollowField, FollowPath, GridState, Lane, Occupant, PathBudget,
        PathRequest, PathStatus, Pursue, RequestTable, Stance, Steer, Stops, Wait,
    },
    route::{Goal, PathError},
};

/// A queue is followed this far, as it may be a ring.
const LONGEST_QUEUE: usize = 256;

/// What the unit has been told to do.
pub(in crate::tuner) fn order(world: &World, unit: EntityRef) -> String {
    let Some(request) = unit.get::<PathRequest>() else {
        return unit.get::<FollowField>().map_or("None".into(), |it| {
            format!("Follow the field {}", name(world, it.field))
        });
    };
    let goal = match &request.goal {
        &Goal::Tile(pos) => format!("to {}", place(pos)),
        &Goal::Near(pos) => format!("to or near {}", place(pos)),
        Goal::NextTo(tiles) => format!(
            "next to {}",
            tiles.first().copied().map(place).unwrap_or_default()
        ),
        Goal::AnyOf(tiles) => format!("to the nearest of {} tiles", tiles.len()),
        &(Goal::Within { target, min, max }
        | Goal::Around {
            target, min, max, ..
        }) => {
            format!("to {min} to {max} steps from {}", place(target))
        }
        &Goal::InSight { target, .. } => format!("within sight of {}", place(target)),
    };
    let how = match (unit.get::<Pursue>(), unit.get::<Stops>()) {
        (Some(pursue), _) => format!("Pursue {}", name(world, pursue.target)),
        (_, Some(stops)) => format!(
            "Stop {} of {}",
            (stops.current + 1).min(stops.goals.len()),
            stops.goals.len()
        ),
        _ => "Go".into(),
    };
    let limit = request
        .max_cost
        .map(|cost| format!(", for at most {cost}"))
        .unwrap_or_default();
    format!("{how} {goal}{limit}, at {:?} priority", request.priority)
}

/// Why the unit stands, or how it walks.
pub(in crate::tuner) fn reason(world: &World, unit: EntityRef) -> String {
    let (Some(agent), Some(&status)) = (unit.get::<Agent>(), unit.get::<PathStatus>()) else {
        return "It has no order: no PathRequest and no FollowField.".into();
    };
    let active = unit.get::<ActivePath>();
    let is_time_stopped = world
        .get_resource::<Time<Virtual>>()
        .is_some_and(|it| it.is_paused() || it.relative_speed() == 0.0);
    match (status, unit.get::<FollowPath>()) {
        _ if agent.is_paused => "It, its grid or its field is disabled.".into(),
        _ if agent.is_escaping => "It is in a wall, and is walking out.".into(),
        (PathStatus::Failed(error), _) => format!("It has no path: {error}.{}", remedy(error)),
        (PathStatus::Waiting, _) if active.is_some() => {
            format!(
                "An edit has broken its path. {}",
                wait(world, agent).unwrap_or_default()
            )
        }
        (PathStatus::Waiting, _) => wait(world, agent)
            .unwrap_or("Its field is being worked out, or its request is new.".into()),
        (PathStatus::Arrived, _) if active.is_some_and(|it| it.path.is_partial()) => {
            "It is as near to its goal as it can get.".into()
        }
        (PathStatus::Arrived, _) => "It has arrived, and has no new order.".into(),
        (PathStatus::Held { before }, _) => format!(
            "Its HoldBefore keeps it from {}, until the game releases it.",
            place(before)
        ),
        (PathStatus::Queuing { behind }, _) => {
            let ahead =
                core::iter::successors(Some(behind), |&it| world.get::<PathStatus>(it)?.awaited());
            format!(
                "It is queuing behind {}, at place {} in the queue.",
                name(world, behind),
                ahead.take(LONGEST_QUEUE).count() + 1
            )
        }
        (PathStatus::Blocked { by }, _) => {
            format!(
                "It has found no way round {}, which {}.",
                name(world, by),
                refusal(world, unit, by).unwrap_or("is gone")
            )
        }
        (PathStatus::ShutIn { by }, _) => format!(
            "{} would make way for it, and has no room to.",
            name(world, by)
        ),
        (PathStatus::Walking, None) if unit.contains::<Steer>() => {
            "It has a path. The game moves it, by its Steering.".into()
        }
        (PathStatus::Walking, None) => {
            "It has a path, and no FollowPath: only the game moves it.".into()
        }
        (PathStatus::Walking, Some(follow)) if follow.speed.max(0.0) == 0.0 => {
            format!("Its FollowPath has a speed of {}.", follow.speed)
        }
        (PathStatus::Walking, _) if is_time_stopped => {
            "It has a path, and the game's time is paused.".into()
        }
        (PathStatus::Walking, _) if active.is_some_and(ActivePath::is_provisional) => {
            let kept = "It keeps to it, as turning back for the cheapest would save little.";
            format!(
                "It walks a provisional path. {}",
                wait(world, agent).unwrap_or(kept.into())
            )
        }
        (PathStatus::Walking, _) => "It is walking.".into(),
    }
}

fn remedy(error: PathError) -> &'static str {
    match error {
        PathError::Unreachable => " Why not? shows the walls in the way.",
        PathError::GoalBlocked => " Goal::Near would lead as close as there is a way.",
        PathError::StartBlocked => " EscapeWalls would walk it out.",
        _ => "",
    }
}

/// What the unit's answer is waiting for.
fn wait(world: &World, agent: &Agent) -> Option<String> {
    let queued = agent.registration.and_then(|registration| {
        let table = world.get::<RequestTable>(registration.grid)?;
        let entry = table.get(registration.slot)?;
        let is_ahead = |other: &&crate::plugin::RequestEntry| {
            other.wait.is_some_and(|it| Some(it) < entry.wait)
        };
        Some((
            entry.wait?.0,
            table.tick - entry.since,
            table.entries().filter(is_ahead).count(),
        ))
    });
    let has_grid = agent
        .grid
        .and_then(|grid| world.get::<GridState>(grid)?.grid())
        .is_some();
    Some(match queued {
        _ if !has_grid => {
            "Its grid has no tilemap yet, or is a profile that is still being made.".into()
        }
        _ if world.get_resource() == Some(&PathBudget::new(0)) => {
            "The PathBudget is 0, so nothing is served.".into()
        }
        Some((Wait::Searching, ticks, _)) => {
            format!("Its search is too long for one tick, and it has waited {ticks} ticks.")
        }
        Some((Wait::Queued(Lane::Review), ticks, _)) => {
            format!("Its path has waited {ticks} ticks to be checked after an edit.")
        }
        Some((Wait::Queued(_), ticks, ahead)) => {
            format!("Its request has waited {ticks} ticks for the budget, behind {ahead} others.")
        }
        Some((Wait::AtDoor(_), ticks, _)) => {
            format!("The tile has reopened before, so it has waited {ticks} ticks for it.")
        }
        None => return None,
    })
}

/// Why `other` does not make way for `unit`.
fn refusal(world: &World, unit: EntityRef, other: Entity) -> Option<&'static str> {
    let other = world.get_entity(other).ok()?;
    let (ours, theirs) = (unit.get::<Occupant>()?, other.get::<Occupant>()?);
    Some(match other.get::<FollowPath>() {
        _ if theirs.team != ours.team => "is of another team",
        _ if theirs.stance == Stance::HoldsGround => "holds its ground",
        _ if theirs.rank > ours.rank => "has a higher rank",
        _ if matches!(other.get(), Some(PathStatus::Held { .. })) => {
            "is held before a door or a link"
        }
        _ if unit
            .get::<Pursue>()
            .is_some_and(|it| it.target == other.id()) =>
        {
            "it is pursuing"
        }
        None => "has no FollowPath, so that only the game moves it",
        Some(follow) if follow.speed.max(0.0) == 0.0 => "has no speed",
        Some(_) => "has arrived on the same goal",
    })
}

//! Telling those who follow fields how they stand.

use bevy::prelude::*;

use super::{FollowField, NavField};
use crate::{
    plugin::{Arrived, GridState, PathFailed, PathRequest, PathStatus, follow::Stride},
    route::{FlowField, PathError},
};

type FieldFollower = (
    Entity,
    Ref<'static, FollowField>,
    &'static mut PathStatus,
    Option<&'static Stride>,
);

/// Keeps the status of those who follow fields, and announces arrivals and failures.
pub(in crate::plugin) fn report_followers(
    mut units: Query<FieldFollower, Without<PathRequest>>,
    fields: Query<(&NavField, &FlowField)>,
    grids: Query<&GridState>,
    mut commands: Commands,
) {
    for (entity, follow, mut status, stride) in &mut units {
        let FollowField { field, tile } = *follow;
        let found = (fields.get(field).ok())
            .and_then(|(nav, field)| Some((field, grids.get(nav.grid).ok()?.grid()?)));
        let now = match found {
            None => PathStatus::Failed(PathError::NoGrid),
            Some((_, grid)) if grid.cost(tile).is_none() => {
                PathStatus::Failed(PathError::StartOffMap(tile))
            }
            Some(_) if stride.is_some_and(|stride| !stride.is_at_rest()) => PathStatus::Walking,
            Some((field, grid)) if field.next(grid, tile).is_some() => PathStatus::Walking,
            Some((field, grid)) if field.ends_at(tile) && grid.is_open(tile) => PathStatus::Arrived,
            Some((field, grid)) if field.is_current(grid) => {
                PathStatus::Failed(match grid.is_open(tile) {
                    true => PathError::Unreachable,
                    false => PathError::StartBlocked,
                })
            }
            // A failure stands until the field shows a way, so that edits do not repeat it.
            Some(_) if matches!(*status, PathStatus::Failed(_)) => *status,
            Some(_) => PathStatus::Waiting,
        };
        // A quick unit can leave one source and reach another within a tick.
        match (status.set_if_neq(now) || follow.is_changed()).then_some(now) {
            Some(PathStatus::Arrived) => commands.trigger(Arrived {
                entity,
                tile,
                is_partial: false,
            }),
            Some(PathStatus::Failed(error)) => commands.trigger(PathFailed { entity, error }),
            _ => {}
        }
    }
}

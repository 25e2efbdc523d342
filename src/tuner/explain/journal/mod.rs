//! What has happened to each unit's path while the tuner was open, and what each edit did to the paths.
//!
//! It compares each frame with the last, so the plugin does nothing for it.

mod cause;
mod flash;

use core::time::Duration;
use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, prelude::*};

pub(in crate::tuner) use self::{cause::*, flash::*};
use crate::{
    grid::{Grid, GridVersion},
    plugin::{ActivePath, GridState, PathRequest, PathStatus, Pursue, TileChanged},
    route::{Goal, Path, PathError, Validity},
    tuner::Tuner,
};

const REPATHS: usize = 5;
const EDITS: usize = 2048;

#[derive(Resource, Default)]
pub(in crate::tuner) struct Journal {
    pub units: EntityHashMap<History>,
    /// The newest is last.
    edits: VecDeque<TileChanged>,
    /// The tuned grid as it was last seen.
    seen: Option<(Entity, GridVersion)>,
    pub is_flashing: bool,
    /// When it was last edited, and what that did to the paths that there were.
    pub flash: Option<(Duration, Vec<(Path, Validity)>)>,
}

pub(in crate::tuner) struct History {
    /// When its status last became another kind.
    pub since: Duration,
    /// The newest is first.
    pub repaths: VecDeque<Repath>,
    status: PathStatus,
    order: (Entity, Goal),
    last: Option<Answer>,
}

struct Answer {
    /// As it was last seen.
    result: Result<ActivePath, PathError>,
    /// The version on which it was given.
    version: GridVersion,
    is_for_another_order: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::tuner) struct Repath {
    pub time: Duration,
    pub cause: Cause,
    pub outcome: Result<Path, PathError>,
}

type Unit = (
    Entity,
    &'static PathRequest,
    &'static PathStatus,
    Option<&'static ActivePath>,
    Has<Pursue>,
);

pub(in crate::tuner) fn keep_journal(
    mut journal: ResMut<Journal>,
    (tuner, time): (Res<Tuner>, Res<Time<Real>>),
    mut edits: MessageReader<TileChanged>,
    grids: Query<&GridState>,
    units: Query<Unit>,
) {
    if !tuner.is_open {
        edits.clear();
        return *journal = Journal {
            is_flashing: journal.is_flashing,
            ..default()
        };
    }
    let (journal, now) = (&mut *journal, time.elapsed());
    journal.edits.extend(edits.read());
    journal
        .edits
        .drain(..journal.edits.len().saturating_sub(EDITS));
    journal.units.retain(|&unit, _| units.contains(unit));
    if let Some((entity, state)) = tuner.grid.and_then(|it| Some((it, grids.get(it).ok()?))) {
        journal.judge_paths(entity, state, now, &units);
    }

    for (unit, request, &status, active, pursues) in &units {
        let order = || (request.grid, request.goal.clone());
        let new = || History {
            since: now,
            repaths: default(),
            status,
            order: order(),
            last: None,
        };
        let history = journal.units.entry(unit).or_insert_with(new);
        if core::mem::discriminant(&core::mem::replace(&mut history.status, status))
            != core::mem::discriminant(&status)
        {
            history.since = now;
        }
        if history.order.0 != request.grid || history.order.1 != request.goal {
            history.order = order();
            history
                .last
                .iter_mut()
                .for_each(|last| last.is_for_another_order = true);
        }
        let result = match (active, status) {
            (Some(active), _) => Ok(active),
            (None, PathStatus::Failed(error)) => Err(error),
            (None, _) => continue,
        };
        if let Ok(state) = grids.get(request.grid) {
            history.note(
                &Evidence {
                    state,
                    request,
                    pursues,
                    edits: &journal.edits,
                },
                result,
                now,
            );
        }
    }
}

impl History {
    fn note(
        &mut self,
        evidence: &Evidence,
        result: Result<&ActivePath, PathError>,
        time: Duration,
    ) {
        match (self.last.as_mut().map(|last| &mut last.result), result) {
            (Some(Ok(old)), Ok(new)) if old.path.is_same_as(&new.path) => {
                return old.clone_from(new);
            }
            (Some(Err(old)), Err(new)) if *old == new => return,
            _ => {}
        }
        let cause = self
            .last
            .as_ref()
            .map_or(Cause::Order, |last| evidence.cause(last, result.ok()));
        // These come on every few steps, and would push out the rest.
        self.repaths.pop_front_if(|last| {
            last.cause == cause
                && matches!(cause, Cause::Traffic | Cause::TargetMoved | Cause::Moved)
        });
        self.repaths.push_front(Repath {
            time,
            cause,
            outcome: result.map(|active| active.path.clone()),
        });
        self.repaths.truncate(REPATHS);
        // A way round other units may keep the part of a path that an edit is yet to have it leave.
        let kept = self
            .last
            .as_ref()
            .filter(|_| cause == Cause::Traffic)
            .map(|last| last.version);
        let version = kept
            .or(evidence.state.grid().map(Grid::version))
            .unwrap_or_default();
        self.last = Some(Answer {
            result: result.cloned(),
            version,
            is_for_another_order: false,
        });
    }
}

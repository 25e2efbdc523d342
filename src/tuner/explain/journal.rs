//! What has happened to each unit's path while the tuner was open, and what each edit did to the paths.
//!
//! It compares each frame with the last, so the plugin does nothing for it.

use core::{fmt, time::Duration};
use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashSet, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{place, price};
use crate::{
    grid::{Change, EVERYWHERE, Grid, GridVersion, SignedTilePos, TileCost},
    plugin::{ActivePath, GridState, PathRequest, PathStatus, Pursue, TileChanged},
    route::{Goal, Path, PathError, PathQuery, Validity, check_steps, validate},
    tuner::Tuner,
};

const REPATHS: usize = 5;
const EDITS: usize = 2048;
/// The most units' paths that flash, and the most cached ones.
const FLASHED: usize = 128;
pub(in crate::tuner) const FLASH: Duration = Duration::from_millis(1500);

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tuner) enum Cause {
    /// It had this when the tuner opened, or got it for a new order.
    Order,
    TargetMoved,
    Broken(Edit),
    Costlier(Edit),
    Eased(Edit),
    /// The search that it was waiting for has ended.
    Searched,
    Traffic,
    Moved,
}

/// A changed tile, with its old and new costs unless the change was to a passage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tuner) struct Edit(pub TilePos, pub Option<[TileCost; 2]>);

impl Cause {
    pub fn edit(self) -> Option<Edit> {
        match self {
            Self::Broken(edit) | Self::Costlier(edit) | Self::Eased(edit) => Some(edit),
            _ => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Order => "Its order",
            Self::TargetMoved => "Its target moved",
            Self::Broken(_) => "Its way was broken",
            Self::Costlier(_) => "Its way got costlier",
            Self::Eased(_) => "A way opened or got cheaper",
            Self::Searched => "Its search ended",
            Self::Traffic => "It made way for other units, or went round them",
            Self::Moved => "The game moved it",
        })?;
        match self.edit() {
            Some(Edit(pos, Some([old, new]))) => write!(
                f,
                ": {} went from {} to {}",
                place(pos),
                price(old),
                price(new)
            ),
            Some(Edit(pos, None)) => write!(f, " at {}", place(pos)),
            None => Ok(()),
        }
    }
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

impl Journal {
    /// Asks of the paths that there were before any new edits what the plugin asks.
    fn judge_paths(
        &mut self,
        entity: Entity,
        state: &GridState,
        now: Duration,
        units: &Query<Unit>,
    ) -> Option<()> {
        self.flash.take_if(|flash| now - flash.0 > FLASH);
        let grid = state.grid()?;
        let (was, before) = self.seen.replace((entity, grid.version()))?;
        (self.is_flashing && was == entity && before != grid.version()).then_some(())?;

        let walked = self.units.iter().filter_map(|(&unit, history)| {
            let (request, active) = (
                units.get(unit).ok()?.1,
                history.last.as_ref()?.result.as_ref().ok()?,
            );
            let query = PathQuery {
                from: active.tile(),
                ..request.query.clone()
            };
            (request.grid == entity && !active.is_finished()).then_some((
                query,
                &active.path,
                active.index,
            ))
        });
        let cached = state
            .cache
            .paths()
            .filter(|(_, path)| path.version() != grid.version());
        let cached = cached.map(|(query, path)| (query.clone(), path, 0));
        let judge = |(query, path, index): (_, &Path, _)| {
            (
                path.clone(),
                validate(grid, &query, path, index, before, &mut 0),
            )
        };
        self.flash = Some((
            now,
            walked
                .take(FLASHED)
                .chain(cached.take(FLASHED))
                .map(judge)
                .collect(),
        ));
        Some(())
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

struct Evidence<'a> {
    state: &'a GridState,
    request: &'a PathRequest,
    pursues: bool,
    edits: &'a VecDeque<TileChanged>,
}

impl Evidence<'_> {
    fn cause(&self, last: &Answer, new: Option<&ActivePath>) -> Cause {
        let old = last.result.as_ref().ok();
        match (old, new) {
            _ if last.is_for_another_order && self.pursues => Cause::TargetMoved,
            _ if last.is_for_another_order => Cause::Order,
            (_, Some(new)) if new.detour.is_some() => Cause::Traffic,
            _ => {
                self.edit_since(last.version, old, new)
                    .unwrap_or(match old {
                        Some(old)
                            if !old.is_provisional
                                && !old.path.tiles().contains(
                                    &new.map_or(self.request.from, |it| it.path.start()),
                                ) =>
                        {
                            Cause::Moved
                        }
                        _ => Cause::Searched,
                    })
            }
        }
    }

    /// The edit since `version` that has had the unit leave `old` for `new`. Either is missing for a failure.
    fn edit_since(
        &self,
        version: GridVersion,
        old: Option<&ActivePath>,
        new: Option<&ActivePath>,
    ) -> Option<Cause> {
        let grid = self.state.grid()?;
        let changes = grid.changes_since(version)?;
        let (costlier, mut eased) = (
            changes.clone().filter(|it| it.effect.may_break()),
            changes.filter(|it| it.effect.may_ease()),
        );
        // A change beside a tile can open or shut a diagonal step onto it.
        let first_on = |tiles: &[TilePos], changes: Vec<&Change>, reach: i32| {
            let tiles: HashSet<_> = tiles.iter().copied().collect();
            let touches = |change: &&Change| {
                crate::grid::positions_in(change.area.inflate(reach))
                    .any(|pos| tiles.contains(&pos))
            };
            changes
                .into_iter()
                .find(touches)
                .map(|change| self.edit(change))
        };
        if let Some(old) = old {
            if let Validity::Blocked(index) = check_steps(
                grid,
                &self.request.rules,
                &old.path,
                old.index,
                &[EVERYWHERE],
            ) {
                let distance = |change: &&Change| {
                    grid.costmap
                        .lattice
                        .steps_to(old.path.tiles()[index], change.area)
                };
                return Some(Cause::Broken(self.edit(costlier.min_by_key(distance)?)));
            }
            if let Some(edit) = first_on(old.remaining(), costlier.collect(), 0) {
                return Some(Cause::Costlier(edit));
            }
        }
        match new {
            Some(new) => [0, 1]
                .into_iter()
                .find_map(|reach| first_on(new.path.tiles(), eased.clone().collect(), reach)),
            None => eased.next().map(|change| self.edit(change)),
        }
        .map(Cause::Eased)
    }

    fn edit(&self, change: &Change) -> Edit {
        let is_it = |edit: &&TileChanged| {
            Some(edit.grid) == self.state.base && change.area.contains(edit.pos.signed())
        };
        let told = self.edits.iter().rev().find(is_it);
        told.map_or(Edit(TilePos::from_signed(change.area.min), None), |edit| {
            Edit(edit.pos, Some([edit.old, edit.new]))
        })
    }
}

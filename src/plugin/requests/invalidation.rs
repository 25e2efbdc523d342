//! Finding the units that must replan after this tick's edits.

use std::collections::BTreeMap;

use bevy::{math::IRect, prelude::*};
use fixedbitset::FixedBitSet;

use crate::{
    grid::{EVERYWHERE, Grid, GridVersion, around},
    plugin::{
        ActivePath, GridState, Lane, Mode, PathRequest, PathStatus, Priority, RequestTable,
        ServiceContext, Slot, UnitDataItem, Units, Wait, Zones, has_ended,
    },
    route::{Goal, Validity, check_steps, still_fails, validate},
};

/// A unit whose path is broken within this many steps will soon have to stand, so it goes first.
const NEAR_BREAK: usize = 32;
/// Changes within a square of this side are looked for together.
const MERGED: i32 = 32;

/// Broken steps are barred now, so that no path offers a forbidden one. All else that the edits may
/// have done to an answer waits its turn on the budget.
pub(crate) fn invalidate_paths(
    mut grids: Query<(&mut GridState, &mut RequestTable)>,
    mut units: Units,
) {
    for (mut state, mut table) in &mut grids {
        let Some(grid) = state.grid() else { continue };
        let last = table.validated.replace((grid.version(), grid.has_links()));
        let before = last.map(|(version, _)| version);
        if before == Some(grid.version()) {
            continue;
        }
        let found = before.and_then(|before| affected(grid, &table.zones, before));
        let is_remade = found.is_none();
        let edits = Edits::since(grid, before);
        let (crossing, mut watching) = found.unwrap_or_else(|| (table.slots(), FixedBitSet::new()));
        let has_new_zones = table.fit_zones(grid.costmap.lattice.storage.size);
        // Units watch a wider area once there are links.
        let are_relisted =
            is_remade || has_new_zones || last.is_some_and(|last| !last.1 && grid.has_links());
        let context = &mut ServiceContext {
            state: state.bypass_change_detection(),
            table: &mut table,
            units: &mut units,
            work: 0,
        };
        if are_relisted {
            watching = context.table.slots();
            watching
                .ones()
                .for_each(|slot| _ = context.relist(Slot(slot)));
        }
        watching.union_with(&crossing);
        for slot in watching.ones().map(Slot) {
            catch_up(context.table, slot, before);
        }
        for slot in crossing.ones().map(Slot) {
            if bar_breaks(context, slot, &edits) == Some(Verdict::Settled) {
                watching.remove(slot.0);
            }
        }
        // Those that have gone longest with no path are tried first, or a gate that is open for
        // only a while would always let the same ones through.
        let waits = |slot: &Slot| {
            context
                .table
                .get(*slot)
                .is_none_or(|unit| unit.wait.is_some())
        };
        let mut reviewed: Vec<_> = watching
            .ones()
            .map(Slot)
            .filter(|slot| !waits(slot))
            .collect();
        reviewed.sort_by_cached_key(|&slot| context.table.get(slot).map(|unit| unit.served));
        reviewed
            .into_iter()
            .for_each(|slot| context.table.enqueue(slot, Lane::Review));
        // A review reads the log of edits, which a checkpoint does not hold.
        while *context.units.mode == Mode::Replayable
            && let Some(slot) = context.table.next_review()
        {
            context.table.end_wait(slot);
            revalidate(context, slot);
        }
    }
}

/// Bars the paths that cross what their grid forbids. They were found on another, if there are any.
pub(crate) fn bar_foreign_paths(
    mut grids: Query<(&GridState, &mut RequestTable)>,
    mut units: Query<(&PathRequest, &mut ActivePath)>,
) {
    for (state, mut table) in &mut grids {
        for slot in table.slots().ones().map(Slot) {
            if let Some((grid, unit)) = state.grid().zip(table.get(slot))
                && let Ok((request, mut active)) = units.get_mut(unit.entity)
                && !has_ended(&active)
                && let Validity::Blocked(index) = check_steps(
                    grid,
                    &request.rules,
                    &active.path,
                    active.index,
                    &[EVERYWHERE],
                )
                && index < active.barred_from
            {
                table.enqueue(slot, bar(&mut active, index, request.priority));
            }
        }
    }
}

/// One tick's edits, as they bear on the steps of paths.
struct Edits {
    /// Where steps may have been lost. Near changes are merged.
    costlier: Vec<IRect>,
    is_any_eased: bool,
}

impl Edits {
    fn since(grid: &Grid, before: Option<GridVersion>) -> Self {
        let Some(changes) = before.and_then(|before| grid.changes_since(before)) else {
            return Self {
                costlier: vec![EVERYWHERE],
                is_any_eased: true,
            };
        };
        let mut costlier = BTreeMap::new();
        for change in changes.clone().filter(|change| change.effect.may_break()) {
            let area = costlier
                .entry((change.area.min >> MERGED.ilog2()).to_array())
                .or_insert(change.area);
            *area = area.union(change.area);
        }
        let is_any_eased = changes.into_iter().any(|change| change.effect.may_ease());
        Self {
            costlier: costlier.into_values().collect(),
            is_any_eased,
        }
    }
}

#[derive(PartialEq, Eq)]
enum Verdict {
    Settled,
    NeedsReview,
}

/// Bars a unit's path from its first step that `edits` have broken.
fn bar_breaks(context: &mut ServiceContext, slot: Slot, edits: &Edits) -> Option<Verdict> {
    let tick = context.table.tick;
    let (grid, unit) = (context.state.grid.as_ref()?, context.table.get_mut(slot)?);
    let UnitDataItem {
        request,
        active,
        journey,
        ..
    } = context.units.units.get_mut(unit.entity).ok()?;
    let mut active = active.filter(|active| !has_ended(active))?;
    match check_steps(
        grid,
        &request.rules,
        &active.path,
        active.index,
        &edits.costlier,
    ) {
        Validity::Blocked(index)
            if index >= active.barred_from && matches!(unit.wait, Some((Wait::AtDoor(_), _))) => {}
        Validity::Blocked(index) => {
            let is_new = index < active.barred_from;
            let patience = is_new.then(|| unit.doors.shut(&active, index, journey.spent(), tick));
            let (priority, steps) = (unit.priority, index - active.index - 1);
            let lane = bar(&mut active, index, priority);
            if let Some(until) = patience.flatten() {
                context.table.wait_at_door(slot, until);
            } else {
                context.table.enqueue_to_search(slot, lane);
                // A detour is quick to find, however far off the break is.
                context.table.stand_by(slot, Lane::urgent(priority), steps);
            }
        }
        // Costlier tiles elsewhere cannot better the way to one tile.
        Validity::Valid
            if !edits.is_any_eased
                && unit.wait.is_none()
                && matches!(request.goal, Goal::Tile(_)) =>
        {
            unit.validated = grid.version();
            restamp(&mut active, grid);
        }
        _ => return Some(Verdict::NeedsReview),
    }
    context.state.stats.judged += 1;
    Some(Verdict::Settled)
}

/// Bars a path from the tile at `index`, and returns the lane for the unit's next search.
fn bar(active: &mut ActivePath, index: usize, priority: Priority) -> Lane {
    active.bar_from(index);
    if index - active.index <= NEAR_BREAK {
        Lane::urgent(priority)
    } else {
        Lane::of(priority)
    }
}

fn restamp(active: &mut Mut<ActivePath>, grid: &Grid) {
    if !active.is_unproved {
        active
            .bypass_change_detection()
            .path
            .restamp(grid.version());
    }
}

/// The units whose paths the edits since `before` may cross, and those whose paths they may better.
fn affected(grid: &Grid, zones: &Zones, before: GridVersion) -> Option<(FixedBitSet, FixedBitSet)> {
    let changes = grid.changes_since(before)?;
    let near = |area: IRect| grid.costmap.lattice.near(area, 1);
    let eased = changes.clone().filter(|it| it.effect.may_ease());
    // A link can bring any tile near to the paths near its ends.
    let is_any_eased = eased.clone().next().is_some();
    let links = grid.links().take_while(|_| is_any_eased);
    let ends = links.flat_map(|link| [link.from, link.to].map(|end| around(end, 0)));
    Some((
        zones.crossing(changes.map(|change| near(change.area))),
        zones.watching(eased.map(|change| change.area).chain(ends).map(near)),
    ))
}

/// Validates a unit's path or failure, and queues it for a search if that is in doubt.
pub(crate) fn revalidate(context: &mut ServiceContext, slot: Slot) -> Option<()> {
    let (query, grid) = (context.query(slot)?, context.state.grid.as_ref()?);
    let unit = context.table.get(slot)?;
    let (since, priority, work) = (unit.validated, unit.priority, &mut context.work);
    let UnitDataItem { status, active, .. } = context.units.units.get_mut(unit.entity).ok()?;
    context.state.stats.judged += 1;
    let lane = match (active, *status) {
        (Some(active), _) if has_ended(&active) => {
            context.table.unlist(slot);
            None
        }
        (Some(mut active), _) => {
            match validate(grid, &query, &active.path, active.index, since, work) {
                Validity::Valid => {
                    restamp(&mut active, grid);
                    None
                }
                Validity::Doubtful => Some(Lane::Shortcut),
                Validity::Blocked(index) => Some(bar(&mut active, index, priority)),
            }
        }
        (None, PathStatus::Failed(error)) => {
            (!still_fails(grid, &query, error, since, work)).then_some(Lane::of(priority))
        }
        (None, _) => None,
    };
    match lane {
        Some(lane) => context.table.enqueue(slot, lane),
        None => context.table.get_mut(slot)?.validated = grid.version(),
    }
    Some(())
}

/// A unit that waits for nothing was passed over by every earlier edit, so those cannot concern it.
fn catch_up(table: &mut RequestTable, slot: Slot, before: Option<GridVersion>) {
    let idle = table.get_mut(slot).filter(|unit| unit.wait.is_none());
    if let Some((unit, before)) = idle.zip(before) {
        unit.validated = before;
    }
}

//! Finding the units that must replan after this tick's edits.

use bevy::{math::URect, prelude::*};
use fixedbitset::FixedBitSet;

use crate::{
    grid::{Effect, Grid, GridVersion},
    plugin::{
        GridState, Lane, PathStatus, RequestTable, ServiceContext, Slot, UnitDataItem, Units,
        Zones, around, has_ended,
    },
    route::{Validity, still_fails, validate},
};

/// A unit whose path is broken within this many steps will soon have to stand, so it goes first.
const NEAR_BREAK: usize = 32;

/// Paths that pass an edit are validated now, so that none offers a forbidden step. Those that an
/// edit could only better wait their turn on the budget.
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
        let (crossing, mut watching) = found.unwrap_or_else(|| {
            table.fit_zones(grid.size());
            (table.slots(), FixedBitSet::new())
        });
        // Units watch a wider area once there are links.
        let are_relisted = is_remade || last.is_some_and(|last| !last.1 && grid.has_links());
        let context = &mut ServiceContext {
            state: &mut state,
            table: &mut table,
            units: &mut units,
        };
        if are_relisted {
            watching = context.table.slots();
            watching
                .ones()
                .for_each(|slot| _ = context.relist(Slot(slot)));
        }
        for slot in crossing.ones().map(Slot) {
            catch_up(context.table, slot, before);
            revalidate(context, slot, before);
        }
        for slot in watching.difference(&crossing).map(Slot) {
            catch_up(context.table, slot, before);
            context.table.enqueue(slot, Lane::Review);
        }
    }
}

/// The units whose paths the edits since `before` may cross, and those whose paths they may better.
fn affected(grid: &Grid, zones: &Zones, before: GridVersion) -> Option<(FixedBitSet, FixedBitSet)> {
    let changes = grid.changes_since(before)?;
    let near = |area: URect| area.inflate(grid.step_reach() as i32);
    let eased = changes.clone().filter(|it| it.effect != Effect::Costlier);
    // A link can bring any tile near to the paths near its ends.
    let is_any_eased = eased.clone().next().is_some();
    let links = grid.links().take_while(|_| is_any_eased);
    let ends = links.flat_map(|link| [link.from, link.to].map(|end| around(end.into(), 0)));
    Some((
        zones.crossing(changes.map(|change| near(change.area))),
        zones.watching(eased.map(|change| change.area).chain(ends).map(near)),
    ))
}

/// Validates a unit's path or failure, and queues it for a search if that is in doubt.
///
/// A unit that is already waiting has its older edits looked at when its turn comes, so only those
/// since `latest` are now.
pub(crate) fn revalidate(
    context: &mut ServiceContext,
    slot: Slot,
    latest: Option<GridVersion>,
) -> Option<()> {
    let (query, grid) = (context.query(slot)?, context.state.grid.as_ref()?);
    let unit = context.table.get(slot)?;
    let since = latest
        .filter(|_| unit.wait.is_some())
        .unwrap_or(unit.validated);
    let (priority, is_whole) = (unit.priority, since == unit.validated);
    let UnitDataItem { status, active, .. } = context.units.units.get_mut(unit.entity).ok()?;
    context.state.stats.judged += 1;
    let lane = match (active, *status) {
        (Some(active), _) if has_ended(&active) => {
            context.table.unlist(slot);
            None
        }
        (Some(mut active), _) => match validate(grid, &query, &active.path, active.index, since) {
            Validity::Valid => {
                if is_whole && !active.is_unproved {
                    active
                        .bypass_change_detection()
                        .path
                        .restamp(grid.version());
                }
                None
            }
            Validity::Doubtful => Some(Lane::Shortcut),
            Validity::Blocked(index) => {
                active.bar_from(index);
                let is_near = index - active.index <= NEAR_BREAK;
                Some(if is_near {
                    Lane::urgent(priority)
                } else {
                    Lane::of(priority)
                })
            }
        },
        (None, PathStatus::Failed(error)) => {
            (!still_fails(grid, &query, error, since)).then_some(Lane::of(priority))
        }
        (None, _) => None,
    };
    match lane {
        Some(lane) => context.table.enqueue(slot, lane),
        None if is_whole => context.table.get_mut(slot)?.validated = grid.version(),
        None => {}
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

//! Finding the units that this tick's edits bear on.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Desk, Slot,
    answers::{Clerk, UnitDataItem, Units, has_ended},
    queue::Lane,
    zones::{Slots, Zones, around},
};
use crate::{
    grid::{Effect, Grid, GridVersion},
    plugin::{GridState, PathStatus},
    route::{Verdict, judge, still_fails},
};

/// A unit whose path is broken within this many steps will soon have to stand, so it goes first.
const NEAR_BREAK: usize = 32;

/// Paths that pass an edit are judged now, so that none offers a forbidden step. Those that an
/// edit could only better wait their turn on the budget.
pub(in crate::plugin) fn judge_paths(
    mut grids: Query<(&mut GridState, &mut Desk)>,
    mut units: Units,
) {
    for (mut state, mut desk) in &mut grids {
        let Some(grid) = state.grid() else { continue };
        let Desk {
            roster,
            judged,
            had_links,
            ..
        } = &mut *desk;
        let before = judged.replace(grid.version());
        if before == Some(grid.version()) {
            continue;
        }
        let found = before.and_then(|before| affected(grid, &roster.zones, before));
        let is_remade = found.is_none();
        let (crossing, mut watching) = found.unwrap_or_else(|| {
            roster.fit_zones(grid.size());
            (roster.slots().collect(), Slots::default())
        });
        let has_links = grid.plane.passages.link_count() > 0;
        let are_links_new = !core::mem::replace(had_links, has_links) && has_links;
        let mut clerk = Clerk {
            state: &mut state,
            roster,
            units: &mut units,
        };
        // Units watch a wider area once there are links.
        if are_links_new && !is_remade {
            for slot in clerk.roster.slots() {
                clerk.relist(slot);
                watching.insert(slot);
            }
        }
        for slot in crossing.iter() {
            if is_remade {
                clerk.relist(slot);
            }
            clerk.catch_up(slot, before);
            clerk.review(slot, before);
            watching.remove(slot);
        }
        for slot in watching.iter() {
            clerk.catch_up(slot, before);
            clerk.roster.enqueue(slot, Lane::Review);
        }
    }
}

/// The units whose paths the edits since `before` may cross, and those whose paths they may better.
fn affected(grid: &Grid, zones: &Zones, before: GridVersion) -> Option<(Slots, Slots)> {
    let changes = grid.history.since(before)?;
    let area = |pos: TilePos| around(pos.into(), grid.plane.lattice.step_reach());
    let eased = (changes.clone())
        .filter(|change| change.effect != Effect::Dearer)
        .map(|change| change.pos);
    // A link can bring any tile near to the paths near its ends.
    let is_any_eased = eased.clone().next().is_some();
    let links = grid.links().take_while(|_| is_any_eased);
    let ends = links.flat_map(|link| [link.from, link.to]);
    Some((
        zones.crossing(changes.map(|change| area(change.pos))),
        zones.watching(eased.chain(ends).map(area)),
    ))
}

impl Clerk<'_, '_, '_> {
    /// Judges a unit's path or failure, and queues it for a search if that is in doubt.
    ///
    /// A unit that is already waiting has its older edits judged when its turn comes, so only those
    /// since `latest` are looked at now.
    pub fn review(&mut self, slot: Slot, latest: Option<GridVersion>) -> Option<()> {
        let (query, grid) = (self.query(slot)?, self.state.grid.as_ref()?);
        let unit = self.roster.get(slot)?;
        let (priority, is_waiting) = (unit.priority, unit.wait.is_some());
        let since = latest.filter(|_| is_waiting).unwrap_or(unit.judged);
        let is_whole = since == unit.judged;
        let UnitDataItem { status, active, .. } = self.units.units.get_mut(unit.entity).ok()?;
        self.state.stats.judged += 1;
        let lane = match (active, *status) {
            (Some(active), _) if has_ended(&active) => {
                self.roster.unlist(slot);
                None
            }
            (Some(mut active), _) => match judge(grid, &query, &active.path, active.index, since) {
                Verdict::Sound if is_whole && !active.is_unproved => {
                    active
                        .bypass_change_detection()
                        .path
                        .restamp(grid.version());
                    None
                }
                Verdict::Sound => None,
                Verdict::Doubtful => Some(Lane::Shortcut),
                Verdict::Blocked(index) => {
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
            Some(lane) => self.roster.enqueue(slot, lane),
            None if is_whole => self.roster.get_mut(slot)?.judged = grid.version(),
            None => {}
        }
        Some(())
    }

    /// The work, in nodes, of judging a unit against every edit that it has not been judged on.
    pub fn review_work(&self, slot: Slot) -> u64 {
        let unit = self.roster.get(slot).zip(self.state.grid.as_ref());
        let changes = unit.and_then(|(unit, grid)| grid.history.since(unit.judged));
        24 + changes.map_or(0, Iterator::count) as u64
    }

    /// A unit that waits for nothing was passed over by every earlier edit, so those need no judging.
    fn catch_up(&mut self, slot: Slot, before: Option<GridVersion>) {
        if let Some((unit, before)) = self
            .roster
            .get_mut(slot)
            .filter(|unit| unit.wait.is_none())
            .zip(before)
        {
            unit.judged = before;
        }
    }
}

//! Finding the units that this tick's edits bear on.

use bevy::{math::URect, prelude::*};

use super::{
    Desk, Slot,
    answers::{Clerk, Units},
    queue::Lane,
    zones::Slots,
};
use crate::{
    grid::{Effect, GridVersion},
    plugin::GridState,
};

/// Paths that pass an edit are judged now, so that none offers a forbidden step. Those that an
/// edit could only better wait their turn on the budget.
pub(in crate::plugin) fn judge_paths(
    mut grids: Query<(&mut GridState, &mut Desk)>,
    mut units: Units,
) {
    for (mut state, mut desk) in &mut grids {
        let Some(grid) = &state.grid else { continue };
        let Desk { roster, judged, .. } = &mut *desk;
        let before = judged.replace(grid.version());
        if before == Some(grid.version()) {
            continue;
        }
        let (mut crossing, mut watching) = (Slots::default(), Slots::default());
        let changes = || before.and_then(|before| grid.history.since(before));
        let is_remade = changes().is_none();
        if let Some(changes) = changes() {
            let reach = grid.plane.lattice.step_reach() as i32;
            let areas = changes.clone().map(|change| {
                let area = URect::from_corners(change.pos.into(), change.pos.into());
                (area.inflate(reach), change.effect != Effect::Dearer)
            });
            roster
                .zones
                .find(areas.clone(), &mut crossing, &mut watching);
            // A link can bring any tile near to any path.
            if grid.plane.passages.link_count() > 0 && areas.clone().any(|(_, is_eased)| is_eased) {
                roster.slots().for_each(|slot| watching.insert(slot));
            }
        } else {
            roster.fit_zones(grid.size());
            roster.slots().for_each(|slot| crossing.insert(slot));
        }
        let mut clerk = Clerk {
            state: &mut state,
            roster,
            units: &mut units,
        };
        for slot in crossing.iter() {
            if !clerk.state.is_ready {
                clerk.lose_grid(slot);
                continue;
            }
            if is_remade {
                clerk.relist(slot);
            }
            clerk.catch_up(slot, before);
            clerk.review(slot);
            watching.remove(slot);
        }
        for slot in watching.iter() {
            clerk.catch_up(slot, before);
            clerk.roster.enqueue(slot, Lane::Review);
        }
    }
}

impl Clerk<'_, '_, '_> {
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

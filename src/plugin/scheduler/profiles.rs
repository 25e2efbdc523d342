//! Deriving new profiles on the tick's budget.

use bevy::prelude::*;

use crate::plugin::{GridState, NavProfile, PendingProfile, Serial, TickBudget, in_order};

/// Gives up to half of the budget to profiles in the making, one after another.
pub(crate) fn derive_profiles(
    mut profiles: Query<(&NavProfile, &GridState, &mut PendingProfile, &Serial)>,
    bases: Query<&GridState>,
    mut tick: ResMut<TickBudget>,
) {
    let most = tick.budget.half(tick.number);
    tick.budget.lend(most, |budget| {
        for (nav, _, mut pending, _) in
            in_order(profiles.iter_mut().filter(|it| !it.1.is_paused), |it| it.3)
        {
            if let Ok(base) = bases.get(nav.grid) {
                pending.go_on(base, budget);
            }
        }
    });
}

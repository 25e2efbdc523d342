//! What a follower walks while it waits for an answer, and how it changes over.

use crate::{
    grid::Grid,
    plugin::{ActivePath, PathFound, ProvisionalPaths, ServiceContext, Slot, announce, handling},
    route::{Path, PathQuery, Validity, check_steps, is_intact},
};

/// A smaller budget than this could not pay for one provisional path on a tick.
const LEAST_BUDGET: u32 = 256;
/// A pursuer with no more steps left than this needs a path to where its target now is.
const FEW_STEPS: usize = 2;
/// A unit on a provisional path does not turn back to save less than one part in this many.
const WORTH_TURNING: u64 = 32;

/// What a waiting follower lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Path,
    Detour,
}

impl ServiceContext<'_, '_, '_> {
    pub fn takes_provisional(&self, slot: Slot) -> bool {
        let unit = self
            .table
            .get(slot)
            .and_then(|unit| self.units.units.get(unit.entity).ok());
        *self.units.provisional == ProvisionalPaths::On
            && self.units.budget.nodes_per_tick >= LEAST_BUDGET
            && unit.is_some_and(|unit| unit.follows || unit.is_steered)
    }

    /// Whether a provisional path is on its way to the unit, so that its components are out of date.
    pub fn has_just_set_off(&self, slot: Slot) -> bool {
        self.table
            .get(slot)
            .is_some_and(|unit| unit.set_off == Some(self.table.tick))
    }

    pub fn need(&self, slot: Slot) -> Option<Need> {
        let unit = self.units.units.get(self.table.get(slot)?.entity).ok()?;
        let stays = unit.journey.has_arrived() && unit.active.is_none();
        if !self.takes_provisional(slot) || unit.agent.is_paused || unit.agent.is_escaping || stays
        {
            return None;
        }
        match unit.active {
            None => Some(Need::Path),
            Some(active) if active.is_outdated && active.remaining().len() <= FEW_STEPS + 1 => {
                Some(Need::Path)
            }
            Some(active) => active.is_barred().then_some(Need::Detour),
        }
    }

    /// Gives a unit a way round each break in its path, if a small search finds one.
    pub fn mend(&mut self, slot: Slot, query: &PathQuery) -> Option<()> {
        let (grid, entity) = (self.state.grid.as_ref()?, self.table.get(slot)?.entity);
        let mut active = self.units.units.get_mut(entity).ok()?.active?;
        let (mut path, mut from) = (active.path.clone(), active.index);
        while let Validity::Blocked(broken) =
            check_steps(grid, &query.rules, &path, from, &[path.data.bounds])
        {
            (path, from) = (
                self.units
                    .mender
                    .go_round(grid, query, &path, [from, broken], &mut self.work)?,
                0,
            );
            self.work += handling(Some(&Ok(path.clone())));
        }
        let is_outdated = active.is_outdated;
        *active = ActivePath::provisional(path.clone(), from);
        active.is_outdated = is_outdated;
        self.table.list(slot, grid, query, &active);
        self.units.commands.trigger(PathFound {
            entity,
            path: active.path.clone(),
        });
        Some(())
    }

    /// Sets a unit off on `path`, which was found with no regard to its rules.
    pub fn give_provisional(&mut self, slot: Slot, query: &PathQuery, path: Path) -> Option<()> {
        let (grid, tick) = (self.state.grid.as_ref()?, self.table.tick);
        let unit = self.table.get_mut(slot)?;
        if !query.rules.is_empty()
            && (path.is_partial()
                || !query.rules.passed.is_empty()
                || !is_intact(grid, query, &path, 0))
        {
            return None;
        }
        (unit.validated, unit.set_off) = (grid.version(), Some(tick));
        let (entity, new) = (unit.entity, ActivePath::provisional(path, 0));
        self.table.list(slot, grid, query, &new);
        announce(&mut self.units.commands, entity, Ok(new));
        Some(())
    }
}

/// Whether a unit that is on its way by `old` would have to turn back for `new`, and save little.
pub(crate) fn is_not_worth_turning(grid: &Grid, old: &ActivePath, new: &ActivePath) -> bool {
    let heading = |path: &ActivePath| {
        Some(
            grid.offset(path.tile(), *path.remaining().get(1)?)?
                .as_i64vec2(),
        )
    };
    let turns_back = heading(old)
        .zip(heading(new))
        .is_some_and(|(a, b)| grid.costmap.steps.twice_dot(a, b) < 0);
    let (old_cost, new_cost) = (old.remaining_cost().0, new.remaining_cost().0);
    old.is_provisional
        && old.index > 0
        && turns_back
        && old_cost <= new_cost + new_cost / WORTH_TURNING
}

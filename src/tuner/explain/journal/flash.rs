//! What the last edit did to the paths that there were.

use core::time::Duration;

use bevy::prelude::*;

use super::{Journal, Unit};
use crate::{
    plugin::GridState,
    route::{Path, PathQuery, validate},
};

/// The most units' paths that flash, and the most cached ones.
const FLASHED: usize = 128;
pub(in crate::tuner) const FLASH: Duration = Duration::from_millis(1500);

impl Journal {
    /// Asks of the paths that there were before any new edits what the plugin asks.
    pub(super) fn judge_paths(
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

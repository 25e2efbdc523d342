//! Listing each unit under the zones whose edits concern it.

use bevy::math::IRect;
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

use super::{RequestTable, Slot};
use crate::{
    grid::{EVERYWHERE, Grid, around},
    plugin::{ActivePath, Zones, watched},
    route::PathQuery,
};

impl RequestTable {
    /// Has the edits that may break or better a unit's path find it.
    pub fn list(&mut self, slot: Slot, grid: &Grid, query: &PathQuery, active: &ActivePath) {
        let sighted = query.goal.step_range().filter(|range| range.needs_sight);
        let areas = sighted.into_iter().map(|range| range.area(&grid.costmap));
        self.list_under(
            slot,
            active.remaining(),
            areas,
            watched(grid, query, active),
        );
    }

    /// Has a cheaper tile anywhere find a unit with no path, and so too any edit at either end of
    /// its query, which can change the reason.
    pub fn list_failure(&mut self, slot: Slot, grid: &Grid, query: &PathQuery) {
        let range = query.goal.step_range();
        let area = |&tile| range.map_or(around(tile, 0), |range| range.area(&grid.costmap));
        self.list_under(
            slot,
            &[query.from],
            query.goal.tiles().iter().map(area),
            EVERYWHERE,
        );
    }

    fn list_under(
        &mut self,
        slot: Slot,
        tiles: &[TilePos],
        areas: impl Iterator<Item = IRect>,
        watched: IRect,
    ) {
        self.unlist(slot);
        if let Some(unit) = self.units.get_mut(slot.0) {
            unit.listing = self.zones.list(slot, tiles, areas, watched);
        }
    }

    pub fn unlist(&mut self, slot: Slot) {
        if let Some(unit) = self.units.get_mut(slot.0) {
            self.zones.unlist(slot, &core::mem::take(&mut unit.listing));
        }
    }

    /// Cuts the zones for storage of this size. Returns whether that changed them, so that every unit must be listed again.
    pub fn fit_zones(&mut self, size: TilemapSize) -> bool {
        let is_other = self.zones.size != size;
        if is_other {
            self.zones = Zones::new(size);
        }
        is_other
    }
}

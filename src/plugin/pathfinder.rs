//! Answers on the spot, from any system.

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, Grid},
    plugin::{GridState, Searchers},
    route::{Goal, MovementRange, PathCache, PathError, PathQuery, PathResult, Rules},
};

/// Answers queries at once, outside the tick's budget, on the grids as last mirrored.
///
/// Nothing asked here changes which paths requests get, or when.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn preview(mut finder: Pathfinder, map: Single<Entity, With<NavGrid>>) {
///     info!("{:?}", finder.find(*map, TilePos::new(0, 0), TilePos::new(9, 9)));
/// }
/// ```
#[derive(SystemParam)]
pub struct Pathfinder<'w, 's> {
    grids: Query<'w, 's, &'static GridState>,
    searchers: Res<'w, Searchers>,
    /// The system's own, so that what one system asks cannot change which of two equally cheap
    /// paths another gets.
    caches: Local<'s, EntityHashMap<PathCache>>,
}

debug_by!(Pathfinder<'w, 's> where ['w, 's] {});

impl Pathfinder<'_, '_> {
    /// A path on `grid` from `from` to `goal`: the cheapest, unless the grid's settings say otherwise.
    ///
    /// # Errors
    /// A [`PathError`] that says why there is no path.
    pub fn find(&mut self, grid: Entity, from: TilePos, goal: impl Into<Goal>) -> PathResult {
        self.answer(grid, &PathQuery::new(from, goal))
    }

    /// Answers `query` on `grid`.
    ///
    /// # Errors
    /// A [`PathError`] that says why there is no path.
    pub fn answer(&mut self, grid: Entity, query: &PathQuery) -> PathResult {
        let state = self.grids.get(grid).map_err(|_| PathError::NoGrid)?;
        let live = state.grid().ok_or(PathError::NoGrid)?;
        if !self.caches.contains_key(&grid) {
            self.caches.retain(|&grid, _| self.grids.contains(grid));
        }
        let cache = self.caches.entry(grid).or_default();
        cache.set_settings(state.cache_settings);
        let result = self
            .searchers
            .with_one(|searcher| cache.answer(live, searcher, &state.settled(query)));
        let mut counts = state.immediate_counts();
        *counts = counts.counting(cache.take_counts());
        result
    }

    /// Every tile of `grid` that can be reached from `from` for at most `budget`.
    ///
    /// # Errors
    /// [`PathError`], if there is no grid or `from` is a wall or off it.
    pub fn range(
        &mut self,
        grid: Entity,
        from: TilePos,
        budget: impl Into<Cost>,
    ) -> Result<MovementRange, PathError> {
        self.range_under(grid, from, budget, &Rules::default())
    }

    /// As [`Self::range`], under `rules` such as [`Occupancy::rules`](super::Occupancy::rules).
    ///
    /// # Errors
    /// As [`Self::range`].
    pub fn range_under(
        &mut self,
        grid: Entity,
        from: TilePos,
        budget: impl Into<Cost>,
        rules: &Rules,
    ) -> Result<MovementRange, PathError> {
        let grid = self.grids.get(grid).ok().and_then(GridState::grid);
        self.searchers.with_one(|searcher| {
            searcher.range_under(grid.ok_or(PathError::NoGrid)?, from, budget, rules)
        })
    }

    /// The grid of an entity, to read costs from and to ask about reach, sealing and sight.
    pub fn grid(&self, grid: Entity) -> Option<&Grid> {
        self.state(grid)?.grid()
    }

    /// All that the plugin keeps for a grid.
    pub fn state(&self, grid: Entity) -> Option<&GridState> {
        self.grids.get(grid).ok()
    }

    /// The tile of `grid` at a point of the world, honouring the map's anchor and transform.
    pub fn world_to_tile(&self, grid: Entity, point: Vec2) -> Option<TilePos> {
        self.state(grid)?.world_to_tile(point)
    }

    /// The centre in the world of a tile of `grid`, honouring the map's anchor and transform.
    pub fn tile_to_world(&self, grid: Entity, pos: TilePos) -> Option<Vec2> {
        self.state(grid)?.tile_to_world(pos)
    }
}

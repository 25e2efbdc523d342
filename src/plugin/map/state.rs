//! What the plugin keeps for each grid entity.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Grid, GridVersion, LandmarkSettings, LandmarkStatus, SignedTilePos, Terrain, Wrap},
    plugin::{AreaTable, Frame, Mode, NavGrid, Placement, Placements, Serial, Spot},
    route::{CacheSettings, CacheStats, PathCache, PathQuery, SearchSettings},
    search::Algorithm,
};

/// What the service of requests has done on one grid. The counts are totals since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GridStats {
    /// Units now waiting for a search, or for their path to be validated.
    pub waiting: usize,
    /// Answers given to units.
    pub answered: u64,
    /// The ticks that those answers were waited for, added up.
    pub ticks_waited: u64,
    /// Searches finished, of which one may answer many units.
    pub searches: u64,
    /// Those searches that ran backwards from a goal shared by a crowd.
    pub crowd_searches: u64,
    /// Nodes that the finished searches expanded.
    pub expanded: u64,
    /// Units whose path or failure was validated after an edit.
    pub judged: u64,
    /// The budget spent on requests.
    pub search_work: u64,
    /// The budget spent on landmarks, the hierarchy and flow fields.
    pub upkeep_work: u64,
    /// What the cache of requests holds, and its counts with those of immediate queries added.
    pub cache: CacheStats,
}

/// Whether a grid can answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Availability {
    /// Its first tilemap is yet to come, and requests wait for it.
    #[default]
    Pending,
    Ready,
    /// It has lost its tilemaps, or is a profile of no grid. Requests fail.
    Missing,
}

/// The live grid of an entity with a [`NavGrid`](crate::plugin::NavGrid) or a
/// [`NavProfile`](crate::plugin::NavProfile), as of the last [`TilePathSystems::Mirror`](crate::plugin::TilePathSystems).
///
/// All of it is derived, so it is never saved. It counts as changed when its grid, its place in the world or
/// its [stats](Self::stats) do.
#[derive(Component, Default)]
#[require(Serial)]
pub struct GridState {
    /// Kept, though empty, while the tilemaps are gone, so that its version goes on counting.
    pub(crate) grid: Option<Grid>,
    pub(crate) availability: Availability,
    /// Whether the grid, or the one that it is derived from, is disabled.
    pub(crate) is_paused: bool,
    pub(crate) terrain: AreaTable<Terrain>,
    /// The entity with the `NavGrid`. A profile shares this and the next three with that.
    pub(crate) base: Option<Entity>,
    pub(crate) placements: Arc<Placements>,
    /// Where each tilemap's (0, 0) lies.
    pub(crate) offsets: Arc<EntityHashMap<IVec2>>,
    /// Whether it is made of chunks or floors, so that what is off the map may only be not loaded.
    pub(crate) is_open_ended: bool,
    pub(crate) settings: SearchSettings,
    pub(crate) cache: PathCache,
    pub(crate) cache_settings: CacheSettings,
    /// What the caches of immediate queries have done.
    immediate_counts: Mutex<CacheStats>,
    pub(crate) stats: GridStats,
    recent: VecDeque<PathQuery>,
    wants_landmarks: bool,
    /// What it was when it was last marked as changed.
    flagged: Option<Summary>,
    /// Whether the game has just shown that it can spare the time to get ready.
    pub(crate) is_loading: bool,
}

debug_by!(GridState { grid, stats });

type Summary = (
    Option<(GridVersion, LandmarkStatus)>,
    GridStats,
    Arc<Placements>,
);

/// The other systems write to every grid on every tick, and so bypass change detection.
pub(crate) fn flag_changed_grids(mut grids: Query<&mut GridState>) {
    for mut state in &mut grids {
        let grid = state
            .grid()
            .map(|grid| (grid.version(), grid.landmark_status()));
        let is_same = |old: &Summary| {
            (old.0, old.1) == (grid, state.stats) && Arc::ptr_eq(&old.2, &state.placements)
        };
        if !state.flagged.as_ref().is_some_and(is_same) {
            state.flagged = Some((grid, state.stats, state.placements.clone()));
        }
    }
}

impl GridState {
    const RECENT_QUERIES: usize = 256;

    /// The grid, once it has a tilemap with a size.
    pub fn grid(&self) -> Option<&Grid> {
        (self.grid.as_ref()).filter(|_| self.availability == Availability::Ready)
    }

    /// A cell's kind of terrain, on a [`NavGrid`](crate::plugin::NavGrid).
    pub fn terrain(&self, pos: TilePos) -> Terrain {
        let is_tile =
            !self.terrain.is_blank() && self.grid().is_some_and(|grid| grid.contains(pos));
        if is_tile {
            self.terrain.get(pos)
        } else {
            Terrain::default()
        }
    }

    /// The grid's position for the tile at `pos` on one of its tilemaps, such as a chunk.
    pub fn position_of(&self, tilemap: Entity, pos: TilePos) -> Option<TilePos> {
        Some(TilePos::from_signed(
            pos.signed().wrapping_add(*self.offsets.get(&tilemap)?),
        ))
    }

    /// Where the grid's tilemaps lie, lowest layer first. One stands for all those beneath the
    /// grid's entity that it covers.
    #[cfg_attr(not(feature = "debug"), expect(dead_code))]
    pub(crate) fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// Those of [`Self::placements`] that cover `pos`.
    #[cfg_attr(not(feature = "debug"), expect(dead_code))]
    pub(crate) fn placements_at(&self, pos: TilePos) -> impl Iterator<Item = &Placement> {
        self.placements.at(pos)
    }

    /// The centre of a tile in the world, if it is on the grid. On a large unit's profile it is
    /// [where that unit stands](Self::unit_to_world).
    pub fn tile_to_world(&self, pos: TilePos) -> Option<Vec2> {
        self.unit_to_world(pos)
    }

    /// The centre in the world of a unit at `pos`: of its tile, or of all that a large unit covers.
    pub fn unit_to_world(&self, pos: TilePos) -> Option<Vec2> {
        self.tile_to_world_3d(pos).map(Vec3::truncate)
    }

    /// As [`Self::tile_to_world`], for a map that does not face a 2D camera.
    pub fn tile_to_world_3d(&self, pos: TilePos) -> Option<Vec3> {
        Some(self.frame(pos)?.point(Vec2::ZERO))
    }

    /// The lattice around where a unit at `pos` stands, as it lies in the world.
    pub(crate) fn frame(&self, pos: TilePos) -> Option<Frame> {
        self.grid()?.cost(pos)?;
        let placement = self.placements.at(pos).next().or(self.placements.first())?;
        Some(placement.frame(pos, self.grid()?.unit_centre()))
    }

    /// The tile at a point of the world. On a map that wraps, that may be a whole map away. Where floors overlap it is the lowest visible one's.
    /// On a large unit's profile it is the position at which the unit is centred on the point.
    pub fn world_to_tile(&self, point: Vec2) -> Option<TilePos> {
        self.unit_position(self.placements.seen_at(point))
            .or_else(|| self.beyond_a_seam(self.placements.first()?.spot_seen_at(point)?))
    }

    /// As [`Self::world_to_tile`], for a point on or above a map that lies in any plane.
    pub fn world_to_tile_3d(&self, point: Vec3) -> Option<TilePos> {
        self.unit_position(self.placements.beneath(point))
            .or_else(|| self.beyond_a_seam(self.placements.first()?.spot_beneath(point)?))
    }

    /// The position beneath `point`, whatever the unit's size, and whether or not there is a tile there.
    /// [`Goal::Near`](crate::route::Goal::Near) leads towards one that is not loaded.
    pub fn position_at(&self, point: Vec3) -> Option<TilePos> {
        let off_map = || self.placements.first()?.spot_beneath(point);
        let pos = self
            .visible(self.placements.beneath(point))
            .or_else(off_map)?
            .tile(Vec2::ZERO);
        Some(self.grid()?.costmap.lattice.wrapped(pos))
    }

    /// Where `point` is on the lattice. Of floors that overlap there, that of `known` comes first.
    pub(crate) fn spot_near(&self, known: TilePos, point: Vec3) -> Option<Spot<'_>> {
        let own = self
            .placements
            .at(known)
            .next()
            .and_then(|it| it.spot_beneath(point));
        let grid = self.grid()?;
        own.filter(|spot| grid.contains(spot.tile(Vec2::ZERO)) && spot.is_covered())
            .or_else(|| self.visible(self.placements.beneath(point)))
            .or(own)
            .or_else(|| self.placements.first()?.spot_beneath(point))
    }

    fn beyond_a_seam(&self, spot: Spot) -> Option<TilePos> {
        let grid = self.grid().filter(|grid| grid.wrap() != Wrap::None)?;
        Some(grid.costmap.lattice.wrapped(spot.tile(grid.unit_centre())))
            .filter(|&pos| grid.contains(pos))
    }

    fn visible<'a>(&self, spots: impl Iterator<Item = Spot<'a>>) -> Option<Spot<'a>> {
        let grid = self.grid()?;
        spots
            .filter(|spot| spot.is_covered() && grid.cost(spot.tile(Vec2::ZERO)).is_some())
            .min_by_key(|spot| self.is_hidden(spot.tile(Vec2::ZERO)))
    }

    fn unit_position<'a>(&self, spots: impl Iterator<Item = Spot<'a>>) -> Option<TilePos> {
        let grid = self.grid()?;
        let pos = grid
            .costmap
            .lattice
            .wrapped(self.visible(spots)?.tile(grid.unit_centre()));
        Some(TilePos::from_signed(pos.signed().max(grid.area().min)))
    }

    /// Whether `pos` is on a floor that the game has hidden to show another. A grid that is hidden
    /// as a whole, such as a lone collision layer, has no such floor.
    pub(crate) fn is_hidden(&self, pos: TilePos) -> bool {
        self.placements.is_any_visible && !self.placements.at(pos).any(|it| it.is_visible)
    }

    /// What the service of requests has done on this grid.
    pub fn stats(&self) -> GridStats {
        GridStats {
            cache: self.cache.stats().counting(*self.immediate_counts()),
            ..self.stats
        }
    }

    /// The queries of the last 256 requests that were looked up or searched alone, oldest first,
    /// without their step hooks.
    pub fn recent_queries(&self) -> impl ExactSizeIterator<Item = &PathQuery> {
        self.recent.iter()
    }

    /// Finishes the landmark tables, and any hierarchy that is in use, now or as soon as there is a grid, whatever the budget.
    /// It is for a loading screen: they are otherwise built over many ticks.
    pub fn finish_landmarks(&mut self) {
        self.is_loading = self.grid().is_some();
        self.wants_landmarks = !self.is_loading;
        if let Some(grid) = &mut self.grid {
            grid.finish_landmarks();
        }
    }

    pub(crate) fn immediate_counts(&self) -> MutexGuard<'_, CacheStats> {
        self.immediate_counts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// `query` with the grid's settings, unless it has its own.
    pub(crate) fn settled(&self, query: &PathQuery) -> PathQuery {
        let mut query = query.clone();
        query.settings.get_or_insert_with(|| self.settings.clone());
        query
    }

    pub(crate) fn remember(&mut self, query: &PathQuery) {
        if self.recent.len() == Self::RECENT_QUERIES {
            self.recent.pop_front();
        }
        // A hook may hold much, such as a copy of where every unit stands.
        let mut query = query.clone();
        query.rules = query.rules.without_hooks();
        self.recent.push_back(query);
    }

    /// Takes `grid` as the next version, or becomes not ready.
    pub(crate) fn install(&mut self, grid: Option<Grid>) {
        let was_ready = self.grid().is_some();
        if grid.is_some() {
            self.availability = Availability::Ready;
        } else if was_ready {
            self.availability = Availability::Missing;
        }
        match (&mut self.grid, grid) {
            (Some(old), Some(grid)) => old.replace(grid),
            (Some(old), None) if was_ready => old.replace(Grid::default()),
            (None, grid) => self.grid = grid,
            (Some(_), None) => {}
        }
    }

    pub(crate) fn place(&mut self, placements: Vec<Placement>) {
        if **self.placements != placements {
            self.placements = Arc::new(Placements::new(placements));
        }
    }

    pub(crate) fn configure(&mut self, search: Option<&SearchSettings>, nav: &NavGrid, mode: Mode) {
        let (landmarks, cache) = match mode {
            Mode::Fastest => (nav.landmarks, nav.cache),
            Mode::Replayable => (LandmarkSettings::OFF, CacheSettings::OFF),
        };
        self.settings = search.cloned().unwrap_or_default();
        self.cache.set_settings(cache);
        self.cache_settings = cache;
        if let Some(grid) = &mut self.grid {
            grid.set_landmark_settings(landmarks);
            if mode == Mode::Replayable {
                grid.indexes.hierarchy.make_lazy();
            }
            if self.settings.algorithm == Algorithm::Hierarchical {
                grid.want_hierarchy();
            }
        }
        if self.wants_landmarks {
            self.finish_landmarks();
        }
    }
}

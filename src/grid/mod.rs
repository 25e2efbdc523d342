//! Tile costs on a topology, their version, and the indexes derived from them.
//!
//! A [`Grid`] needs no `App` and no tile entities.

mod change_log;
mod cost;
mod costmap;
mod derivation;
mod direction;
mod edit;
mod error;
mod ground;
mod index;
mod lattice;
mod passages;
mod position;
mod profile;
mod storage;
mod topology;
mod unit_size;
mod window;

use std::sync::Arc;

use bevy::math::{IRect, IVec2, Vec2};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

pub use self::{
    change_log::*, cost::*, edit::*, error::*, ground::*, index::*, passages::*, position::*,
    profile::*, topology::*, unit_size::*,
};
pub(crate) use self::{costmap::*, derivation::*, direction::*, lattice::*, storage::*};
use crate::search::Budget;

/// A map to search. It is ready after every edit: there is no build step.
///
/// ```
/// use bevy_ecs_tilemap::prelude::*;
/// use bevy_tilepath::prelude::*;
///
/// let mut grid = Grid::new(TilemapSize::new(3, 2), Topology::FOUR_WAY)?;
/// grid.set(TilePos::new(1, 0), TileCost::WALL)?;
///
/// let path = Searcher::default().find(&grid, TilePos::new(0, 0), TilePos::new(2, 0))?;
/// assert_eq!(path.cost(), Cost::new(4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Grid {
    topology: Topology,
    pub(crate) costmap: Arc<Costmap>,
    pub(crate) indexes: Indexes,
    pub(crate) log: ChangeLog,
    /// On a profile's grid, when it was last made from its base.
    pub(crate) derived_from: Option<GridRevision>,
}

impl Grid {
    /// The most tiles in a grid, whatever its shape.
    pub const MAX_TILES: u64 = 4096 * 4096;
    /// The most links in a grid.
    pub const MAX_LINKS: usize = 1 << 16;

    /// A grid on which every tile costs 1.
    ///
    /// # Errors
    /// [`GridError::TooLarge`].
    pub fn new(size: TilemapSize, topology: impl Into<Topology>) -> Result<Self, GridError> {
        Self::from_fn(size, topology, |_| TileCost::PLAIN)
    }

    /// A grid on which each tile costs what `cost` says.
    ///
    /// # Errors
    /// [`GridError::TooLarge`] or [`GridError::ZeroCost`].
    pub fn from_fn(
        size: TilemapSize,
        topology: impl Into<Topology>,
        mut cost: impl FnMut(TilePos) -> TileCost,
    ) -> Result<Self, GridError> {
        Self::check_size(size.x.into(), size.y.into())?;
        let (topology, area) = (topology.into(), area_at(IVec2::ZERO, size));
        let lattice = Lattice::new(area, topology.map_type, Wrap::None, Room::Exact);
        Self::on_lattice(lattice, topology, |pos| Some((cost(pos), None)))
    }

    /// A grid with a tile wherever `tile` gives one.
    pub(crate) fn on_lattice(
        lattice: Lattice,
        topology: Topology,
        mut tile: impl FnMut(TilePos) -> Option<(TileCost, Option<Sight>)>,
    ) -> Result<Self, GridError> {
        let mut costmap = Costmap::new(lattice, Steps::new(topology));
        lattice.tiles().try_for_each(|(pos, cell)| {
            if let Some((cost, sight)) = tile(pos) {
                if cost.is_zero() {
                    return Err(GridError::ZeroCost(pos));
                }
                costmap.ground.set(cell, true);
                costmap.ground.set_sight(cell, sight);
                costmap.write(cell, cost.to_byte());
            }
            Ok(())
        })?;
        costmap.refresh_all();
        let regions = Regions::new(&costmap);
        Ok(Self::from_parts(topology, costmap, regions))
    }

    fn from_parts(topology: Topology, costmap: Costmap, regions: Regions) -> Self {
        Self {
            topology,
            indexes: Indexes::new(&costmap, regions),
            costmap: Arc::new(costmap),
            log: ChangeLog::default(),
            derived_from: None,
        }
    }

    pub(crate) fn check_size(width: u64, height: u64) -> Result<(), GridError> {
        if width.max(1).saturating_mul(height.max(1)) > Self::MAX_TILES {
            return Err(GridError::TooLarge { width, height });
        }
        Ok(())
    }

    /// Becomes `other`, as this grid's next version.
    pub(crate) fn replace(&mut self, other: Self) {
        let mut log = core::mem::replace(self, other).log;
        log.record_everything();
        self.log = log;
    }

    /// The width and height in tiles.
    pub fn size(&self) -> TilemapSize {
        self.costmap.lattice.size
    }

    /// The box of positions that the grid spans, both corners included. It starts at (0, 0) unless the
    /// grid's tilemaps, or an [`Edit::Area`], have put it elsewhere.
    pub fn area(&self) -> IRect {
        self.costmap.lattice.area()
    }

    /// Which of its edges are joined.
    pub fn wrap(&self) -> Wrap {
        self.costmap.lattice.wrap
    }

    /// Whether there is a tile at `pos`, open or a wall. There is none between floors, or where a chunk is not loaded.
    pub fn contains(&self, pos: TilePos) -> bool {
        self.costmap.ground_at(pos).is_some()
    }

    /// What a tile has been said to do to sight.
    pub fn sight(&self, pos: TilePos) -> Option<Sight> {
        self.costmap.ground.sight(self.costmap.lattice.cell(pos)?)
    }

    /// The shape of the tiles, and how units move between them.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The version, which rises by one with each edit or batch that changes something.
    pub fn version(&self) -> GridVersion {
        self.log.version
    }

    /// What a tile costs, or `None` outside the [area](Self::area). A gap within that costs as a wall does.
    pub fn cost(&self, pos: TilePos) -> Option<TileCost> {
        let cell = self.costmap.lattice.cell(pos)?;
        Some(TileCost::from_byte(self.costmap.cost(cell)))
    }

    /// Whether a tile is on the map and not a wall.
    pub fn is_open(&self, pos: TilePos) -> bool {
        self.cost(pos).is_some_and(|cost| !cost.is_wall())
    }

    /// Every position in the [area](Self::area), row by row from the least y.
    pub fn positions(&self) -> impl Iterator<Item = TilePos> + use<> {
        self.costmap.lattice.positions()
    }

    /// The tiles that a unit on `pos` may step to, by links too, with the cost of each step.
    pub fn steps_from(&self, pos: TilePos) -> impl Iterator<Item = (TilePos, Cost)> {
        let costmap = &*self.costmap;
        let steps = costmap.lattice.cell(pos).into_iter().flat_map(move |cell| {
            let moves = costmap.tile(cell).moves.map(move |dir| {
                (
                    costmap.lattice.step(cell, dir),
                    costmap.step_cost(cell, dir),
                )
            });
            let links = costmap.passages.links_from(cell);
            let links =
                links.filter(move |&(far, _)| costmap.is_open(cell) && costmap.is_open(far));
            moves.chain(links.map(|(far, toll)| (far, Costmap::link_cost(costmap.cost(far), toll))))
        });
        steps.map(|(cell, cost)| (costmap.lattice.pos(cell), Cost(cost)))
    }

    /// The fewest steps between two tiles of the map if it had no walls, gaps or links.
    pub fn distance(&self, from: TilePos, to: TilePos) -> Option<u32> {
        let lattice = &self.costmap.lattice;
        Some(
            self.costmap
                .distance(lattice.cell(from)?, lattice.cell(to)?),
        )
    }

    /// From one tile of the map to another, on the lattice.
    pub(crate) fn offset(&self, from: TilePos, to: TilePos) -> Option<IVec2> {
        let lattice = &self.costmap.lattice;
        lattice.cell(from).and(lattice.cell(to))?;
        Some(lattice.shortest(lattice.coords_of(to) - lattice.coords_of(from)))
    }

    /// The length in tiles of a line on the lattice.
    pub(crate) fn line_length(&self, line: Vec2) -> f32 {
        self.costmap.steps.length_of(line)
    }

    /// From the position of this grid's unit to its middle, on the lattice.
    pub(crate) fn unit_centre(&self) -> Vec2 {
        self.costmap.unit_size.centre(self.costmap.steps)
    }

    pub(crate) fn has_footprint(&self, footprint: &Footprint) -> bool {
        let Costmap {
            lattice,
            steps,
            unit_size,
            ..
        } = &*self.costmap;
        lattice.shares_cells_with(&footprint.lattice)
            && (steps, unit_size) == (&footprint.steps, &footprint.size)
    }

    pub(crate) fn footprint(&self) -> Footprint {
        let Costmap {
            lattice,
            steps,
            unit_size: size,
            ..
        } = *self.costmap;
        Footprint {
            lattice,
            steps,
            size,
        }
    }

    /// The version of `base` that this grid was last derived from, if it is a profile's grid of that.
    pub(crate) fn derived_version(&self, base: &Self) -> Option<GridVersion> {
        let revision = self
            .derived_from
            .filter(|it| it.grid == base.log.identity)?;
        Some(revision.version)
    }

    pub(crate) fn open_count(&self) -> usize {
        self.costmap.open_count()
    }

    pub(crate) fn has_links(&self) -> bool {
        self.costmap.passages.link_count() > 0
    }

    /// The changes made after `version`, unless the grid has since been made anew.
    pub(crate) fn changes_since(
        &self,
        version: GridVersion,
    ) -> Option<impl Iterator<Item = &Change> + Clone> {
        self.log.since(version)
    }

    pub(crate) fn indexes(&self) -> &Indexes {
        &self.indexes
    }

    /// The grid's links.
    pub fn links(&self) -> impl Iterator<Item = Link> {
        let pos = |cell| self.costmap.lattice.pos(cell);
        let links = self.costmap.passages.links();
        links.map(move |(from, to, toll)| Link::new(pos(from), pos(to)).with_toll(toll))
    }

    /// The forbidden steps, as `(from, to)`, in no set order.
    pub fn forbidden_steps(&self) -> impl Iterator<Item = (TilePos, TilePos)> {
        let lattice = &self.costmap.lattice;
        let steps = self.costmap.passages.forbidden_steps();
        steps.map(|(cell, dir)| (lattice.pos(cell), lattice.pos(lattice.step(cell, dir))))
    }

    /// The steps with an edge cost, as `(from, to, extra)`, in no set order.
    pub fn edge_costs(&self) -> impl Iterator<Item = (TilePos, TilePos, u8)> {
        let (lattice, steps) = (&self.costmap.lattice, self.costmap.passages.edge_costs());
        steps.map(|(cell, dir, toll)| {
            (
                lattice.pos(cell),
                lattice.pos(lattice.step(cell, dir)),
                toll,
            )
        })
    }

    /// The region of an open tile.
    pub fn region(&self, pos: TilePos) -> Option<Region> {
        self.indexes.regions.of(self.costmap.lattice.cell(pos)?)
    }

    /// Whether a path leads from one open tile to another. It is answered with no search.
    pub fn is_reachable(&self, from: TilePos, to: TilePos) -> bool {
        let start = self
            .costmap
            .lattice
            .cell(from)
            .filter(|&cell| self.costmap.is_open(cell));
        (start.zip(self.region(to))).is_some_and(|(start, goal)| {
            self.indexes
                .regions
                .reach(&self.costmap, start)
                .contains(goal)
        })
    }

    /// How many landmark tables the grid keeps.
    pub fn landmark_settings(&self) -> LandmarkSettings {
        self.indexes.landmarks.settings
    }

    /// Changes how many landmark tables the grid keeps. New settings discard the present tables.
    pub fn set_landmark_settings(&mut self, settings: LandmarkSettings) {
        if settings != self.indexes.landmarks.settings {
            self.indexes.landmarks = Landmarks::new(&self.costmap, settings);
        }
    }

    /// A copy with no landmark tables, which are most of what `clone` has to copy.
    pub fn without_landmarks(&self) -> Self {
        Self {
            topology: self.topology,
            costmap: self.costmap.clone(),
            indexes: Indexes {
                regions: self.indexes.regions.clone(),
                landmarks: Landmarks::new(&self.costmap, LandmarkSettings::OFF),
                hierarchy: self.indexes.hierarchy.clone(),
            },
            log: self.log.clone(),
            derived_from: self.derived_from,
        }
    }

    /// A copy with a table to be built for each of `sites`, and no other.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub(crate) fn with_landmarks_at(&self, sites: &[TilePos]) -> Self {
        let mut copy = self.without_landmarks();
        let placed: Vec<_> = sites
            .iter()
            .filter_map(|&pos| self.costmap.ground_at(pos))
            .collect();
        let count = placed.len().try_into().unwrap_or(u8::MAX);
        copy.set_landmark_settings(LandmarkSettings {
            count,
            min_tiles: 0,
            ..Default::default()
        });
        copy.indexes.landmarks.placed = placed;
        copy
    }

    /// How far the landmark tables have come.
    pub fn landmark_status(&self) -> LandmarkStatus {
        self.indexes.landmarks.status()
    }

    /// Where the landmarks of the largest region stand.
    pub fn landmarks(&self) -> impl Iterator<Item = TilePos> {
        self.indexes
            .landmarks
            .cells()
            .map(|cell| self.costmap.lattice.pos(cell))
    }

    /// Builds and repairs landmark tables, and the hierarchy once that is in use, for about `nodes` of
    /// work. Returns the work done, up to `nodes`.
    ///
    /// Searches are exact without it, and faster with it. The plugin calls it for its own grids.
    pub fn maintain(&mut self, nodes: u64) -> u64 {
        let mut budget = Budget::new(nodes);
        self.maintain_hierarchy(&mut budget);
        // The second round gives repairs what the builds have left.
        for _ in 0..2 {
            (self.indexes).maintain(&self.costmap, &mut budget, [u64::MAX; 2], None);
        }
        nodes - budget.left()
    }

    pub(crate) fn want_hierarchy(&mut self) {
        self.indexes.hierarchy.want(&self.costmap);
    }

    pub(crate) fn maintain_hierarchy(&mut self, budget: &mut Budget) {
        let Indexes {
            regions, hierarchy, ..
        } = &mut self.indexes;
        hierarchy.maintain(&self.costmap, regions, budget);
    }

    /// Makes the index of [`Algorithm::Hierarchical`](crate::search::Algorithm::Hierarchical) now, and has
    /// [`Self::maintain`] keep it up. Without it, each search makes the parts that it needs and is guided less well.
    pub fn finish_hierarchy(&mut self) {
        self.want_hierarchy();
        self.maintain_hierarchy(&mut Budget::new(u64::MAX));
    }

    /// Finishes all landmark work now, as a loading screen would.
    pub fn finish_landmarks(&mut self) {
        self.maintain(u64::MAX);
        self.indexes.hierarchy.warm(&self.costmap);
    }
}

debug_by!(Grid {
    size,
    topology,
    version
});

/// A grid with no tiles.
impl Default for Grid {
    fn default() -> Self {
        Self::new(TilemapSize::default(), Topology::default()).expect("0×0 is within the limit")
    }
}

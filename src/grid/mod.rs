//! Tile costs on a topology, their version, and the indexes derived from them.
//!
//! A [`Grid`] needs no `App` and no tile entities.

mod changes;
mod cost;
mod direction;
mod edit;
mod error;
mod jump_bits;
mod landmarks;
mod lattice;
mod passages;
mod plane;
mod profile;
mod regions;
mod topology;
mod unit_size;

use std::sync::Arc;

use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

pub use changes::{GridVersion, TileChange};
pub use cost::{Cost, TileCost};
pub use edit::Edit;
pub use error::GridError;
pub use landmarks::{LandmarkSettings, LandmarkStatus};
pub use passages::Link;
pub use profile::{Profile, Terrain};
pub use regions::Region;
pub use topology::{DiagonalCost, Diagonals, Movement, Topology};
pub use unit_size::UnitSize;

pub(crate) use changes::{Effect, History, Identity, Moment};
pub(crate) use cost::STEP;
pub(crate) use direction::{Dir, Dirs, offer_wanted};
pub(crate) use jump_bits::JumpBits;
pub(crate) use landmarks::{Aim, Editions, Heading, InUse, Landmarks, Slack};
pub(crate) use lattice::{Cell, Lattice, positions_between};
pub(crate) use passages::Passages;
pub(crate) use plane::{Plane, Surface, Tile};
pub(crate) use regions::{Reach, Regions};
pub(crate) use topology::Steps;
pub(crate) use unit_size::shifted;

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
    pub(crate) plane: Arc<Plane>,
    pub(crate) regions: Regions,
    pub(crate) landmarks: Landmarks,
    pub(crate) history: History,
    /// On a profile's grid, when it was last made from its base.
    pub(crate) derived_from: Option<Moment>,
}

impl Grid {
    /// The most tiles in a grid, whatever its shape.
    pub const MAX_TILES: u64 = 4096 * 4096;
    /// The most links in a grid.
    pub const MAX_LINKS: usize = 1 << 16;

    /// A grid on which every tile costs 1.
    pub fn new(size: TilemapSize, topology: impl Into<Topology>) -> Result<Self, GridError> {
        Self::from_fn(size, topology, |_| TileCost::PLAIN)
    }

    /// A grid on which each tile costs what `cost` says.
    pub fn from_fn(
        size: TilemapSize,
        topology: impl Into<Topology>,
        mut cost: impl FnMut(TilePos) -> TileCost,
    ) -> Result<Self, GridError> {
        Self::check_size(size.x.into(), size.y.into())?;
        let topology = topology.into();
        let lattice = Lattice::new(size, topology.map_type);
        let mut plane = Plane::new(lattice, Steps::new(topology));
        for (pos, cell) in lattice.positions().zip(lattice.cells()) {
            match cost(pos) {
                cost if cost.is_zero() => return Err(GridError::ZeroCost(pos)),
                cost => plane.write(cell, cost.to_byte()),
            }
        }
        plane.refresh_all();
        Ok(Self {
            topology,
            regions: Regions::new(&plane),
            landmarks: Landmarks::new(&plane, LandmarkSettings::default()),
            plane: Arc::new(plane),
            history: History::default(),
            derived_from: None,
        })
    }

    pub(crate) fn check_size(width: u64, height: u64) -> Result<(), GridError> {
        if width.max(1).saturating_mul(height.max(1)) > Self::MAX_TILES {
            return Err(GridError::TooLarge { width, height });
        }
        Ok(())
    }

    /// Becomes `other`, as this grid's next version.
    pub(crate) fn replace(&mut self, other: Self) {
        let mut history = core::mem::replace(self, other).history;
        history.record_everything();
        self.history = history;
    }

    /// The width and height in tiles.
    pub fn size(&self) -> TilemapSize {
        self.plane.lattice.size
    }

    /// The shape of the tiles, and how units move between them.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The version, which rises by one with each edit or batch that changes something.
    pub fn version(&self) -> GridVersion {
        self.history.version
    }

    /// What a tile costs, or `None` off the map.
    pub fn cost(&self, pos: TilePos) -> Option<TileCost> {
        let cell = self.plane.lattice.cell(pos)?;
        Some(TileCost::from_byte(self.plane.cost(cell)))
    }

    /// Whether a tile is on the map and not a wall.
    pub fn is_open(&self, pos: TilePos) -> bool {
        self.cost(pos).is_some_and(|cost| !cost.is_wall())
    }

    /// Every position on the map, row by row from y = 0.
    pub fn positions(&self) -> impl Iterator<Item = TilePos> + use<> {
        self.plane.lattice.positions()
    }

    /// The tiles that a unit on `pos` may step to, by links too, with the cost of each step.
    pub fn steps_from(&self, pos: TilePos) -> impl Iterator<Item = (TilePos, Cost)> {
        let plane = &*self.plane;
        let steps = plane.lattice.cell(pos).into_iter().flat_map(move |cell| {
            let moves = plane.tile(cell).moves.map(move |dir| {
                let near = plane.lattice.step(cell, dir);
                (near, plane.steps.length(dir) * u64::from(plane.cost(near)))
            });
            let links = plane.passages.links_from(cell);
            let links = links.filter(move |&(far, _)| plane.is_open(cell) && plane.is_open(far));
            moves.chain(links.map(|(far, toll)| (far, Plane::link_cost(plane.cost(far), toll))))
        });
        steps.map(|(cell, cost)| (plane.lattice.pos(cell), Cost(cost)))
    }

    /// The fewest steps between two tiles of the map if it had no walls or links.
    pub fn distance(&self, from: TilePos, to: TilePos) -> Option<u32> {
        let lattice = &self.plane.lattice;
        Some(self.plane.distance(lattice.cell(from)?, lattice.cell(to)?))
    }

    /// The grid's links.
    pub fn links(&self) -> impl Iterator<Item = Link> {
        let pos = |cell| self.plane.lattice.pos(cell);
        let links = self.plane.passages.links();
        links.map(move |(from, to, toll)| Link::new(pos(from), pos(to)).with_toll(toll))
    }

    /// The forbidden steps, as `(from, to)`, in no set order.
    pub fn forbidden_steps(&self) -> impl Iterator<Item = (TilePos, TilePos)> {
        let lattice = &self.plane.lattice;
        let steps = self.plane.passages.forbidden_steps();
        steps.map(|(cell, dir)| (lattice.pos(cell), lattice.pos(lattice.step(cell, dir))))
    }

    /// The region of an open tile.
    pub fn region(&self, pos: TilePos) -> Option<Region> {
        self.regions.of(self.plane.lattice.cell(pos)?)
    }

    /// Whether a path leads from one open tile to another. It is answered with no search.
    pub fn is_reachable(&self, from: TilePos, to: TilePos) -> bool {
        let start = self
            .plane
            .lattice
            .cell(from)
            .filter(|&cell| self.plane.is_open(cell));
        (start.zip(self.region(to)))
            .is_some_and(|(start, goal)| self.regions.reach(&self.plane, start).contains(goal))
    }

    /// Whether building `walls` would leave any of `starts` with no path to `goal`.
    ///
    /// The grid is not changed and no search is run. Walls off the map are ignored.
    pub fn would_seal(&self, walls: &[TilePos], starts: &[TilePos], goal: TilePos) -> bool {
        let cell = |pos: &TilePos| self.plane.lattice.cell(*pos);
        let blocked = walls.iter().flat_map(|&wall| self.plane.standing_on(wall));
        let walls: Vec<_> = blocked.filter_map(|pos| cell(&pos)).collect();
        let supposed = self.regions.supposing(&self.plane, &walls);
        let connected = |start| Some(supposed.connects(cell(start)?, cell(&goal)?));
        starts.iter().any(|start| connected(start) != Some(true))
    }

    /// How many landmark tables the grid keeps.
    pub fn landmark_settings(&self) -> LandmarkSettings {
        self.landmarks.settings
    }

    /// Changes how many landmark tables the grid keeps. New settings discard the present tables.
    pub fn set_landmark_settings(&mut self, settings: LandmarkSettings) {
        if settings != self.landmarks.settings {
            self.landmarks = Landmarks::new(&self.plane, settings);
        }
    }

    /// A copy with no landmark tables, which are most of what `clone` has to copy.
    pub fn without_landmarks(&self) -> Self {
        Self {
            topology: self.topology,
            plane: self.plane.clone(),
            regions: self.regions.clone(),
            landmarks: Landmarks::new(&self.plane, LandmarkSettings::OFF),
            history: self.history.clone(),
            derived_from: self.derived_from,
        }
    }

    /// How far the landmark tables have come.
    pub fn landmark_status(&self) -> LandmarkStatus {
        self.landmarks.status()
    }

    /// Where the landmarks of the largest region stand.
    pub fn landmarks(&self) -> impl Iterator<Item = TilePos> {
        self.landmarks
            .cells()
            .map(|cell| self.plane.lattice.pos(cell))
    }

    /// Builds and repairs landmark tables for at most `nodes` of work, and returns the work done.
    ///
    /// Searches are exact without it, and faster with it. The plugin calls it for its own grids.
    pub fn maintain(&mut self, nodes: u64) -> u64 {
        // Repairs are quick and gain at once, so they go first, but cannot starve the builds.
        let mut spent = self.repair_landmarks(nodes - nodes / 8, InUse::Take);
        spent += self.build_landmarks(nodes - spent, InUse::Take);
        spent + self.repair_landmarks(nodes - spent, InUse::Take)
    }

    pub(crate) fn repair_landmarks(&mut self, nodes: u64, in_use: InUse) -> u64 {
        self.landmarks.repair(&self.plane, nodes, in_use)
    }

    pub(crate) fn build_landmarks(&mut self, nodes: u64, in_use: InUse) -> u64 {
        self.landmarks
            .build(&self.plane, &self.regions, nodes, in_use)
    }

    /// Finishes all landmark work now, as a loading screen would.
    pub fn finish_landmarks(&mut self) {
        self.maintain(u64::MAX);
    }
}

impl core::fmt::Debug for Grid {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        f.debug_struct("Grid")
            .field("size", &self.size())
            .field("topology", &self.topology)
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}

/// A grid with no tiles.
impl Default for Grid {
    fn default() -> Self {
        Self::new(TilemapSize::default(), Topology::default()).expect("0×0 is within the limit")
    }
}

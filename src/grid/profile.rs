//! Kinds of unit that see the same map differently.

use bevy::{
    math::IVec2,
    platform::collections::HashSet,
    prelude::{Component, Reflect, ReflectComponent, ReflectDefault},
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Edit, Grid, GridError, TileChange, TileCost};

/// What kind of ground a tile is, for a [`Profile`] to price. The numbers are the game's to choose;
/// a tile with no kind is kind 0.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Terrain(pub u8);

/// How many tiles a unit covers, from 1 to 16.
///
/// On square and isometric maps a unit of size n covers n×n tiles, from its position towards
/// greater x and y. On hex maps it covers the hexes within n − 1 steps of its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct UnitSize(u8);

impl UnitSize {
    /// One tile.
    pub const ONE: Self = Self(1);

    /// A size from 1 to 16.
    pub const fn new(size: u8) -> Result<Self, GridError> {
        match size {
            1..=16 => Ok(Self(size)),
            _ => Err(GridError::UnitSize(size)),
        }
    }

    /// The size in force: the nearest valid one if reflection or a file wrote another.
    pub fn get(self) -> u8 {
        self.0.clamp(1, 16)
    }

    /// The tiles of `grid` that a unit at `pos` covers.
    pub fn tiles(self, grid: &Grid, pos: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        let lattice = grid.plane.lattice;
        let origin = lattice.cell(pos).map(|cell| lattice.coords(cell));
        let covered = self
            .offsets(grid)
            .filter_map(move |offset| Some(origin? + offset));
        covered
            .map(move |at| lattice.pos_at(at))
            .filter(move |&pos| lattice.cell(pos).is_some())
    }

    /// From a unit's position to each tile under it, on the lattice.
    pub(crate) fn offsets(self, grid: &Grid) -> impl Iterator<Item = IVec2> + Clone + use<> {
        let (steps, reach) = (grid.plane.steps, i32::from(self.get()) - 1);
        let least = if steps.is_hex() { -reach } else { 0 };
        (least..=reach)
            .flat_map(move |b| (least..=reach).map(move |a| IVec2::new(a, b)))
            .filter(move |at| !steps.is_hex() || steps.count(at.x, at.y) <= reach as u32)
    }
}

impl Default for UnitSize {
    fn default() -> Self {
        Self::ONE
    }
}

/// How one kind of unit prices the map: walkers, boats, flyers, key holders, brutes, large units.
///
/// A profile [derives](Self::derive) a grid of its own, so every query serves it at full speed.
/// The default profile sees the map as it is. A price of 0 counts as 1.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Profile {
    open_prices: Vec<(Terrain, TileCost)>,
    wall_prices: Vec<(Terrain, TileCost)>,
    other_open: Option<TileCost>,
    other_walls: Option<TileCost>,
    size: UnitSize,
}

impl Profile {
    /// Open tiles of this kind cost `cost`. Walls stay walls.
    pub fn price(mut self, terrain: Terrain, cost: TileCost) -> Self {
        self.open_prices.push((terrain, cost));
        self
    }

    /// Tiles of this kind cost `cost` even where they are walls: water for a boat, a locked door
    /// for its key holder, a fence for a brute.
    pub fn cross(mut self, terrain: Terrain, cost: TileCost) -> Self {
        self.wall_prices.push((terrain, cost));
        self.price(terrain, cost)
    }

    /// Tiles of this kind cannot be entered.
    pub fn forbid(self, terrain: Terrain) -> Self {
        self.cross(terrain, TileCost::WALL)
    }

    /// Open tiles of every kind not named cost `cost`, in place of their own.
    pub fn price_others(mut self, cost: TileCost) -> Self {
        self.other_open = Some(cost);
        self
    }

    /// Walls of every kind not named can be crossed at `cost`, and forbidden steps are allowed.
    pub fn cross_walls(mut self, cost: TileCost) -> Self {
        self.other_walls = Some(cost);
        self
    }

    /// A unit of this size. A step then costs the dearest tile under it.
    pub fn with_size(mut self, size: UnitSize) -> Self {
        self.size = size;
        self
    }

    /// A flyer: every tile, walls too, costs 1.
    pub fn flying() -> Self {
        Self::default()
            .price_others(TileCost::PLAIN)
            .cross_walls(TileCost::PLAIN)
    }

    /// The unit's size.
    pub fn size(&self) -> UnitSize {
        self.size
    }

    /// What one tile costs this kind of unit.
    pub fn cost(&self, terrain: Terrain, cost: TileCost) -> TileCost {
        let (prices, other) = match cost.is_wall() {
            true => (&self.wall_prices, self.other_walls),
            false => (&self.open_prices, self.other_open),
        };
        let named = prices
            .iter()
            .rfind(|price| price.0 == terrain)
            .map(|price| price.1);
        named.or(other).unwrap_or(cost).max(TileCost::PLAIN)
    }

    /// `base` as this kind of unit sees it, where `terrain` gives each tile's kind.
    pub fn derive(&self, base: &Grid, terrain: impl Fn(TilePos) -> Terrain) -> Grid {
        let view = View::new(self, base, terrain);
        let mut grid = Grid::from_fn(base.size(), base.topology(), |pos| view.cost(pos))
            .expect("the size is a grid's, and no price is 0");
        grid.edit(view.passages())
            .expect("the passages are a grid's");
        grid.set_landmark_settings(base.landmark_settings());
        grid
    }

    /// Brings a grid from [`Self::derive`] up to date, as one version, after the cost or kind of
    /// the `changed` tiles, or any link or forbidden step, has changed on `base`.
    pub fn update(
        &self,
        derived: &mut Grid,
        base: &Grid,
        terrain: impl Fn(TilePos) -> Terrain,
        changed: impl IntoIterator<Item = TilePos>,
    ) -> Result<Vec<TileChange>, GridError> {
        let view = View::new(self, base, terrain);
        let mut edits = Vec::new();
        let mut stale: Vec<_> = changed
            .into_iter()
            .flat_map(|pos| view.standing_on(pos))
            .collect();
        if base.plane.passages.is_used() || derived.plane.passages.is_used() {
            edits = derived.passage_edits(view.passages());
            // Units may now fit, or not, astride where thin walls were and are.
            let ends = derived.forbidden_steps().chain(base.forbidden_steps());
            stale.extend(ends.flat_map(|(from, _)| view.standing_on(from).chain([from])));
        }
        stale.sort_unstable();
        stale.dedup();
        edits.extend(stale.into_iter().map(|pos| Edit::Cost(pos, view.cost(pos))));
        derived.edit(edits)
    }
}

/// A grid seen through a profile.
struct View<'a, T> {
    profile: &'a Profile,
    base: &'a Grid,
    terrain: T,
    footprint: Vec<IVec2>,
    /// Positions at which the unit would have a thin wall through its middle.
    astride: HashSet<TilePos>,
}

impl<'a, T: Fn(TilePos) -> Terrain> View<'a, T> {
    fn new(profile: &'a Profile, base: &'a Grid, terrain: T) -> Self {
        let mut view = Self {
            profile,
            base,
            terrain,
            footprint: profile.size.offsets(base).collect(),
            astride: HashSet::new(),
        };
        let forbidden: HashSet<_> = view.forbidden_steps().collect();
        let walls = forbidden
            .iter()
            .filter(|&&(from, to)| forbidden.contains(&(to, from)));
        let astride = walls.flat_map(|&(from, to)| {
            let on_both = |pos: &TilePos| view.standing_on(to).any(|other| other == *pos);
            view.standing_on(from).filter(on_both).collect::<Vec<_>>()
        });
        view.astride = astride.collect();
        view
    }

    fn forbidden_steps(&self) -> impl Iterator<Item = (TilePos, TilePos)> {
        self.base
            .forbidden_steps()
            .filter(|_| self.profile.other_walls.is_none_or(TileCost::is_wall))
    }

    /// The position `offset` from `pos` on the lattice, if both are on the map.
    fn shifted(&self, pos: TilePos, offset: IVec2) -> Option<TilePos> {
        let lattice = &self.base.plane.lattice;
        lattice.cell(pos)?;
        let shifted = lattice.pos_at(lattice.coords_of(pos) + offset);
        lattice.cell(shifted).map(|_| shifted)
    }

    /// The positions at which the unit covers `pos`.
    fn standing_on(&self, pos: TilePos) -> impl Iterator<Item = TilePos> {
        self.footprint
            .iter()
            .filter_map(move |&offset| self.shifted(pos, -offset))
    }

    fn cost(&self, pos: TilePos) -> TileCost {
        let under = self.footprint.iter().map(|&offset| {
            let tile = self.shifted(pos, offset)?;
            Some(
                self.profile
                    .cost((self.terrain)(tile), self.base.cost(tile)?),
            )
        });
        let dearest = under.map(|cost| cost.unwrap_or(TileCost::WALL)).max();
        dearest
            .filter(|_| !self.astride.contains(&pos))
            .unwrap_or(TileCost::WALL)
    }

    fn passages(&self) -> impl Iterator<Item = Edit> {
        let lattice = &self.base.plane.lattice;
        let forbidden = self.forbidden_steps().flat_map(move |(from, to)| {
            let step = lattice.coords_of(to) - lattice.coords_of(from);
            self.standing_on(from)
                .filter_map(move |pos| Some(Edit::Forbid(pos, self.shifted(pos, step)?)))
        });
        self.base.links().map(Edit::Link).chain(forbidden)
    }
}

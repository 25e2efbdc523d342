//! Kinds of unit that see the same map differently.

use bevy::{
    math::IVec2,
    prelude::{Component, Reflect, ReflectComponent, ReflectDefault},
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{
        Change, Derivation, Dir, Dirs, Edit, Grid, GridError, Link, Sight, TileChange, TileCost,
        UnitSize, shifted,
    },
    search::Budget,
};

/// What kind of ground a tile is, for a [`Profile`] to price. The numbers are the game's to choose;
/// a tile with no kind is kind 0.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Terrain(pub u8);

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
#[must_use]
#[doc(alias = "query filter", alias = "movement type")]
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

    /// Walls of every kind not named can be crossed at `cost`, and forbidden steps and edge costs are ignored.
    pub fn cross_walls(mut self, cost: TileCost) -> Self {
        self.other_walls = Some(cost);
        self
    }

    /// A unit of this size. A step then costs the costliest tile under it.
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
        let (prices, other) = if cost.is_wall() {
            (&self.wall_prices, self.other_walls)
        } else {
            (&self.open_prices, self.other_open)
        };
        let named = prices
            .iter()
            .rfind(|price| price.0 == terrain)
            .map(|price| price.1);
        named.or(other).unwrap_or(cost).max(TileCost::PLAIN)
    }

    /// `base` as this kind of unit sees it, where `terrain` gives each tile's kind.
    pub fn derive(&self, base: &Grid, terrain: impl Fn(TilePos) -> Terrain) -> Grid {
        let mut derivation = Derivation::new(self.clone(), base);
        derivation.run(base, &terrain, &mut Budget::new(u64::MAX));
        derivation.finish(base, terrain, [])
    }

    /// What a tile of `base` does to sight. A large unit's grid has walls where it does not fit, which hide nothing.
    pub(crate) fn sight(&self, base: &Grid, pos: TilePos, own: TileCost) -> Option<Sight> {
        let is_only_too_narrow = self.size != UnitSize::ONE && !own.is_wall();
        base.sight(pos)
            .or(is_only_too_narrow.then_some(Sight::Clear))
    }

    /// The edits that give `derived` the passages of `base`, and bring the `changed` tiles up to date.
    pub(crate) fn finishing_edits(
        &self,
        derived: &Grid,
        base: &Grid,
        terrain: impl Fn(TilePos) -> Terrain,
        changed: impl Iterator<Item = TilePos>,
    ) -> Vec<Edit> {
        ProfileView::new(self, base, terrain).edits(derived, changed.chain(passage_starts(base)))
    }

    /// Brings a grid from [`Self::derive`] up to date, as one version, after the cost or kind of
    /// the `changed` tiles, or any passage or the area, has changed on `base`.
    ///
    /// # Errors
    /// [`GridError::OffMap`] if `derived` is not of the size of `base`, and was not derived from it.
    pub fn update(
        &self,
        derived: &mut Grid,
        base: &Grid,
        terrain: impl Fn(TilePos) -> Terrain,
        changed: impl IntoIterator<Item = TilePos>,
    ) -> Result<Vec<TileChange>, GridError> {
        let view = ProfileView::new(self, base, terrain);
        let since = derived.derived_from.replace(base.log.revision());
        let (lattice, touched): (_, Vec<_>) =
            match since.and_then(|since| base.log.since_revision(since)) {
                Some(changes) => {
                    // A large unit's forbidden steps may have led out of the old area.
                    let has_moved = derived.area() != base.area() && self.size != UnitSize::ONE;
                    let starts = passage_starts(base).take(if has_moved { usize::MAX } else { 0 });
                    (
                        base.costmap.lattice,
                        changes.flat_map(Change::tiles).chain(starts).collect(),
                    )
                }
                None if since.is_some_and(|since| since.grid == base.log.identity) => {
                    derived.replace(self.derive(base, view.terrain));
                    return Ok(Vec::new());
                }
                None => (
                    derived.costmap.lattice,
                    passage_starts(base)
                        .chain(passage_starts(derived))
                        .collect(),
                ),
            };
        let changed = changed.into_iter().filter(|&pos| base.cost(pos).is_some());
        derived.edit_on(lattice, &view.edits(derived, changed.chain(touched)))
    }
}

/// The tiles at which a grid's passages start.
fn passage_starts(grid: &Grid) -> impl Iterator<Item = TilePos> {
    (grid.links().map(|link| link.from))
        .chain(grid.forbidden_steps().map(|step| step.0))
        .chain(grid.edge_costs().map(|step| step.0))
}

/// A grid seen through a profile.
struct ProfileView<'a, T> {
    profile: &'a Profile,
    base: &'a Grid,
    terrain: T,
    footprint: Vec<IVec2>,
}

impl<'a, T: Fn(TilePos) -> Terrain> ProfileView<'a, T> {
    fn new(profile: &'a Profile, base: &'a Grid, terrain: T) -> Self {
        Self {
            profile,
            base,
            terrain,
            footprint: profile.size.offsets(base.costmap.steps).collect(),
        }
    }

    fn heeds_edges(&self) -> bool {
        self.profile.other_walls.is_none_or(TileCost::is_wall)
    }

    fn heeds_thin_walls(&self) -> bool {
        self.base.costmap.passages.forbids_any() && self.heeds_edges()
    }

    /// Whether a unit at `pos` would have a thin wall through its middle.
    fn is_astride(&self, pos: TilePos) -> bool {
        let (lattice, passages) = (&self.base.costmap.lattice, &self.base.costmap.passages);
        let has_wall = |&offset: &IVec2| {
            let cell = lattice.cell_at(lattice.coords_of(pos) + offset);
            let back = Dirs::matching(|dir| {
                passages
                    .forbidden(lattice.step(cell, dir))
                    .has(dir.opposite())
            });
            (passages.forbidden(cell) & back)
                .any(|dir| self.footprint.contains(&(offset + dir.delta())))
        };
        self.footprint.len() > 1 && self.heeds_thin_walls() && self.footprint.iter().any(has_wall)
    }

    /// The position `offset` from `pos` on the lattice, if both are on the map.
    fn shifted(&self, pos: TilePos, offset: IVec2) -> Option<TilePos> {
        shifted(self.base.costmap.lattice, pos, [offset].into_iter()).next()
    }

    /// The positions at which a unit covers any of `tiles`, once each.
    fn standing_on_any(&self, tiles: impl Iterator<Item = TilePos>) -> Vec<TilePos> {
        let covering = |pos| self.profile.size.standing_on(&self.base.costmap, pos);
        let mut positions: Vec<_> = tiles.flat_map(covering).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// The edits that bring `derived` up to date wherever a unit would cover one of `tiles`.
    fn edits(&self, derived: &Grid, tiles: impl Iterator<Item = TilePos>) -> Vec<Edit> {
        let stale = self.standing_on_any(tiles);
        let mut edits = self.passage_edits(derived, &stale);
        // Units may now fit, or not, astride where thin walls were and are.
        for pos in stale {
            let own = self.price(pos);
            edits.push(own.map_or(Edit::Remove(pos), |_| Edit::Cost(pos, self.cost(pos))));
            let sight = own.and_then(|own| self.profile.sight(self.base, pos, own));
            edits.extend((sight != derived.sight(pos)).then_some(Edit::Sight(pos, sight)));
        }
        edits
    }

    /// What one tile costs, if there is one.
    fn price(&self, pos: TilePos) -> Option<TileCost> {
        let cost = self.base.cost(pos).filter(|_| self.base.contains(pos))?;
        Some(self.profile.cost((self.terrain)(pos), cost))
    }

    fn cost(&self, pos: TilePos) -> TileCost {
        let under = (self.footprint.iter()).map(|&offset| self.price(self.shifted(pos, offset)?));
        let costliest = under.map(|cost| cost.unwrap_or(TileCost::WALL)).max();
        costliest
            .filter(|cost| !cost.is_wall() && !self.is_astride(pos))
            .unwrap_or(TileCost::WALL)
    }

    /// The edits that give `derived` the passages from each of `starts`, in place of those it has.
    fn passage_edits(&self, derived: &Grid, starts: &[TilePos]) -> Vec<Edit> {
        let (lattice, new) = (&self.base.costmap.lattice, &self.base.costmap.passages);
        let (old_lattice, old) = (&derived.costmap.lattice, &derived.costmap.passages);
        let mut edits = Vec::new();
        for &from in starts
            .iter()
            .take_while(|_| !(old.is_empty() && new.is_empty()))
        {
            if let Some(cell) = old_lattice.cell(from) {
                let kept = |cell| Some(old_lattice.pos(cell)).filter(|&to| lattice.contains(to));
                let beside = |dir| kept(old_lattice.step(cell, dir));
                let links = old.links_from(cell).filter_map(|(to, _)| kept(to));
                edits.extend(links.map(|to| Edit::Unlink(from, to)));
                edits.extend(
                    old.forbidden(cell)
                        .filter_map(beside)
                        .map(|to| Edit::Allow(from, to)),
                );
                let tolled = Dirs::matching(|dir| old.edge_cost(cell, dir) > 0);
                edits.extend(
                    tolled
                        .filter_map(beside)
                        .map(|to| Edit::EdgeCost(from, to, 0)),
                );
            }
            let links = lattice
                .cell(from)
                .into_iter()
                .flat_map(|cell| new.links_from(cell));
            edits
                .extend(links.map(|(to, toll)| {
                    Edit::from(Link::new(from, lattice.pos(to)).with_toll(toll))
                }));
            let (mut forbidden, mut tolls) = (Dirs::NONE, [0; 8]);
            let under = shifted(*lattice, from, self.footprint.iter().copied());
            for cell in under
                .filter_map(|pos| lattice.cell(pos))
                .filter(|_| self.heeds_edges())
            {
                forbidden = forbidden | new.forbidden(cell);
                for (most, &toll) in tolls
                    .iter_mut()
                    .zip(new.tolls_from(cell).into_iter().flatten())
                {
                    *most = toll.max(*most);
                }
            }
            let beside = |dir: Dir| self.shifted(from, dir.delta());
            edits.extend(forbidden.filter_map(|dir| Some(Edit::Forbid(from, beside(dir)?))));
            let tolled = Dirs::matching(|dir| tolls[dir.index()] > 0);
            edits
                .extend(tolled.filter_map(|dir| {
                    Some(Edit::EdgeCost(from, beside(dir)?, tolls[dir.index()]))
                }));
        }
        edits
    }
}

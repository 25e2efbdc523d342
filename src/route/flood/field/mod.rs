//! Flow fields, or Dijkstra maps: the way to the nearest source from every tile at once.

mod fleeing;
mod repair;

use bevy::{
    platform::collections::HashSet,
    prelude::{Component, Reflect},
};
use bevy_ecs_tilemap::tiles::TilePos;

pub(crate) use self::{fleeing::*, repair::*};
use crate::{
    grid::{Cell, Cost, Grid, GridRevision, GridVersion, Lattice},
    route::{
        Goal, Hop, NodePool, Parent, Path, PathBuilder, PathInfo, QueryView, Reached, Smoothing,
        Splice, canonical_parent,
    },
    search::{Budget, Guarantee},
};

/// For every tile of a grid, the next step towards the cheapest source and the cost left.
///
/// It serves any number of units at the price of one search, and [`Self::update`] repairs only
/// what edits have outdated. A field that flees is worked out again in full.
///
/// ```
/// use bevy_ecs_tilemap::prelude::*;
/// use bevy_tilepath::prelude::*;
///
/// let mut grid = Grid::new(TilemapSize::new(3, 2), Topology::FOUR_WAY)?;
/// let mut field = FlowField::towards([TilePos::new(2, 0)]);
/// field.update(&grid);
/// assert_eq!(field.next(&grid, TilePos::new(0, 0)), Some(TilePos::new(1, 0)));
///
/// grid.set(TilePos::new(1, 0), TileCost::WALL)?;
/// field.update(&grid);
/// assert_eq!(field.distance(TilePos::new(0, 0)), Some(Cost::new(4)));
/// # Ok::<(), GridError>(())
/// ```
#[derive(Component, Default)]
#[doc(alias = "Dijkstra map", alias = "distance field")]
pub struct FlowField {
    sources: Vec<Source>,
    /// Where they are, to be looked up.
    source_tiles: HashSet<TilePos>,
    /// Whether the sources have changed since the last update began.
    has_new_sources: bool,
    /// What the field flees, if it does.
    fleeing: Option<Box<Fleeing>>,
    lattice: Lattice,
    pool: NodePool,
    /// What the last finished update was for.
    finished: Option<GridRevision>,
    update: FieldRepair,
}

/// A tile that a [`FlowField`] leads to. A `TilePos` converts to one with no handicap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Source {
    /// The tile. It leads nowhere while it is a wall or off the map.
    pub pos: TilePos,
    /// Added to the cost of reaching it, to make it less attractive. It counts as at most 2³¹.
    pub handicap: Cost,
}

impl From<TilePos> for Source {
    fn from(pos: TilePos) -> Self {
        (pos, Cost::ZERO).into()
    }
}

impl From<(TilePos, Cost)> for Source {
    fn from((pos, handicap): (TilePos, Cost)) -> Self {
        Self { pos, handicap }
    }
}

debug_by!(FlowField { version });

impl FlowField {
    /// A field that leads to `sources`. It is empty until it is updated.
    pub fn towards(sources: impl IntoIterator<Item: Into<Source>>) -> Self {
        let mut field = Self::default();
        field.set_sources(sources);
        field
    }

    /// A field that leads away from `threats`, and out of dead ends that are near them.
    ///
    /// A refuge is a tile with no neighbour farther from the threats. A unit makes for the one
    /// with the least cost to reach, less `daring` times its distance from the threats. At 1 it
    /// never closes on a threat to gain ground; about 1.2 lets it slip past towards open country.
    /// `daring` is held between 1 and 16.
    pub fn fleeing(threats: impl IntoIterator<Item: Into<Source>>, daring: f32) -> Self {
        let daring = if daring.is_nan() {
            1.0
        } else {
            daring.clamp(1.0, 16.0)
        };
        Self {
            fleeing: Some(Box::new(Fleeing::new(Self::towards(threats), daring))),
            ..Self::default()
        }
    }

    /// Replaces the sources, or the threats of a field that flees, as of the next update.
    pub fn set_sources(&mut self, sources: impl IntoIterator<Item: Into<Source>>) {
        let field = match &mut self.fleeing {
            Some(fleeing) => &mut fleeing.field,
            None => self,
        };
        let sources: Vec<_> = sources.into_iter().map(Into::into).collect();
        if sources != field.sources {
            field.source_tiles = sources.iter().map(|source| source.pos).collect();
            (field.sources, field.has_new_sources) = (sources, true);
        }
    }

    /// Brings the field up to date with `grid`.
    pub fn update(&mut self, grid: &Grid) {
        self.update_within(grid, u64::MAX);
    }

    /// Does at most `nodes` of the work of [`Self::update`], and returns how much that was.
    ///
    /// An update that has begun is finished on the version that it began on, so no run of edits
    /// can starve it. Tiles keep their old directions until they get new ones.
    pub fn update_within(&mut self, grid: &Grid, nodes: u64) -> u64 {
        let mut budget = Budget::new(nodes);
        while !budget.is_spent() && !self.is_current(grid) {
            if !self.update.is_under_way() {
                if let Some(fleeing) = &mut self.fleeing {
                    let Some(refuges) = fleeing.find_refuges(grid, &mut budget) else {
                        continue;
                    };
                    (self.sources, self.has_new_sources) = (refuges, true);
                }
                self.begin_update(grid);
            }
            self.work(grid, &mut budget);
        }
        nodes - budget.left()
    }

    /// Whether the field is that of `grid` as it is now, and of the present sources.
    pub fn is_current(&self, grid: &Grid) -> bool {
        self.finished == Some(grid.log.revision())
            && !self.has_new_sources
            && !self.update.is_under_way()
            && self
                .fleeing
                .as_ref()
                .is_none_or(|fleeing| fleeing.is_settled(grid))
    }

    /// The version of the grid on which the last update was finished.
    pub fn version(&self) -> Option<GridVersion> {
        self.finished.map(|revision| revision.version)
    }

    /// The cost from `pos` to the cheapest source, handicap included, if any can be reached.
    pub fn distance(&self, pos: TilePos) -> Option<Cost> {
        Some(Cost(self.read(self.lattice.cell(pos)?)?.cost))
    }

    /// The tile to step to from `pos`. There is none on a source, or where no source can be
    /// reached. It is never a step that `grid` forbids, even if the field is out of date, and it
    /// leads out of a wall.
    pub fn next(&self, grid: &Grid, pos: TilePos) -> Option<TilePos> {
        let lattice = &grid.costmap.lattice;
        Some(lattice.pos(self.hop_from(grid, lattice.cell(pos)?)?.to))
    }

    /// Whether the field leads to `pos` and stops there: on a source, or on a refuge.
    pub fn ends_at(&self, pos: TilePos) -> bool {
        let visit = self.lattice.cell(pos).and_then(|cell| self.read(cell));
        // An outdated field may still lead to a source that has been taken away.
        visit.is_some_and(|visit| visit.via.parent() == Parent::Start)
            && (self.fleeing.is_some() || self.source_tiles.contains(&pos))
    }

    /// The tiles that it [ends at](Self::ends_at).
    pub(crate) fn ends(&self) -> impl Iterator<Item = TilePos> {
        (self.sources.iter().map(|source| source.pos)).filter(|&pos| self.ends_at(pos))
    }

    pub(crate) fn is_fleeing(&self) -> bool {
        self.fleeing.is_some()
    }

    /// The step of [`Self::next`].
    pub(crate) fn hop_from(&self, grid: &Grid, cell: Cell) -> Option<Hop> {
        let (view, lattice) = (QueryView::plain(&grid.costmap), &grid.costmap.lattice);
        if !lattice.shares_cells_with(&self.lattice) || !grid.costmap.ground.contains(cell) {
            return None;
        }
        if !view.is_open(cell) {
            // Until the field knows that its source is a wall, every way out would lead back to it.
            if self.ends_at(lattice.pos(cell)) {
                return None;
            }
            let through = |hop: Hop| {
                Some((
                    self.read(hop.to)?.cost + hop.cost,
                    grid.costmap.steps.rank(hop.dir?),
                    hop,
                ))
            };
            return Some(
                Hop::all_from(view, cell)
                    .filter_map(through)
                    .min_by_key(|it| (it.0, it.1))?
                    .2,
            );
        }
        self.read(cell)?;
        match canonical_parent(view, &self.pool, cell) {
            Parent::Step(back) => Hop::new(
                view,
                cell,
                lattice.step(cell, back.opposite()),
                Some(back.opposite()),
            ),
            Parent::Link(next) => Hop::new(view, cell, next, None),
            Parent::Start | Parent::Jump(..) => None,
        }
    }

    /// Up to `steps` of the way from `start`, whether or not the field is current.
    pub(crate) fn path_ahead(&self, grid: &Grid, start: Cell, steps: usize) -> Path {
        let hops = core::iter::successors(self.hop_from(grid, start), |hop| {
            self.hop_from(grid, hop.to)
        });
        let hops: Vec<_> = hops.take(steps).collect();
        let (tile, splice) = (
            grid.costmap.lattice.pos(start),
            Splice {
                start,
                hops: &hops,
                rejoin: None,
                exact: steps,
            },
        );
        Path::at(tile)
            .spliced(QueryView::plain(&grid.costmap), &tile.into(), 0, splice)
            .0
    }

    /// The whole path from `pos` to its source, if the field [is current](Self::is_current).
    pub fn path_from(&self, grid: &Grid, pos: TilePos) -> Option<Path> {
        let start = self.lattice.cell(pos).filter(|_| self.is_current(grid))?;
        self.pool.get(start)?;
        let (view, mut builder) = (QueryView::plain(&grid.costmap), PathBuilder::default());
        builder.trace_onward(&grid.costmap, start, |cell| {
            canonical_parent(view, &self.pool, cell)
        });
        let info = PathInfo {
            goal: &Goal::any_of(self.sources.iter().map(|source| source.pos)),
            smoothing: Smoothing::Off,
            guarantee: Guarantee::Cheapest,
            version: grid.version(),
        };
        Some(builder.finish(view, info))
    }

    fn read(&self, cell: Cell) -> Option<Reached> {
        if self.update.is_under_way() {
            self.pool.get_or_withdrawn(cell)
        } else {
            self.pool.get(cell)
        }
    }
}

/// Where a cell's record leads and what that step costs, if `view` allows it.
fn onward(view: QueryView, visit: Reached) -> Option<(Cell, u64)> {
    match visit.via.parent() {
        Parent::Step(dir) => {
            let cost = view.step(visit.node, dir.opposite())?;
            Some((view.costmap.lattice.step(visit.node, dir.opposite()), cost))
        }
        Parent::Link(next) => Some((next, view.link(visit.node, next)?)),
        Parent::Start | Parent::Jump(..) => None,
    }
}

//! Every tile that a unit can reach for a given cost.

use std::sync::Arc;

use bevy::math::{URect, UVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Ending, Ground, InWall, Patch, Path, PathError, Reached, Records, Route, Rules, Via, Way,
    graphs::{Forward, Ruled},
    targets::start_cell,
};
use crate::{
    grid::{Cell, Cost, Grid, GridVersion, Lattice, STEP},
    search::{BestFirst, Buckets, Everywhere, Guarantee, NodeState, Order, Store},
};

/// Every tile within a budget of a start, with the cheapest path to each.
/// Get one from [`Searcher::range`](super::Searcher::range).
#[derive(Clone, Debug)]
pub struct MovementRange {
    version: GridVersion,
    tiles: Vec<InRange>,
    bounds: URect,
    /// For each position within `bounds`, one more than its index in `tiles`, or 0.
    places: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct InRange {
    pos: TilePos,
    cost: Cost,
    previous: TilePos,
    by_link: bool,
}

impl MovementRange {
    pub(super) fn new(
        grid: &Grid,
        (from, budget, rules): (TilePos, Cost, &Rules),
        records: &mut Records,
        frontier: &mut Buckets<Cell>,
    ) -> Result<Self, PathError> {
        let plane = &*grid.plane;
        let patch = Patch::new(plane, rules);
        let ground = Ground::new(plane, &patch);
        let start = Reached::start(start_cell(ground, from, InWall::Fail)?, 0);
        records.reset_around(plane.lattice.len(), start.node);
        // Buckets at most a step wide close each cell once, at its final cost.
        frontier.reset(STEP * u64::from(ground.cheapest()), 0);
        let mut store = Collector {
            records,
            lattice: &plane.lattice,
            tiles: Vec::with_capacity(plane.open_count().min(256)),
        };
        let mut search = BestFirst::new(Order::CHEAPEST);
        search.limit(budget.0);
        search.seed(start, 0, frontier, &mut store);
        let is_pruned = ground.can_prune();
        let _ = match patch {
            Some(_) => search.run(
                &Ruled { ground, is_pruned },
                &Everywhere,
                frontier,
                &mut store,
                u64::MAX,
            ),
            None => search.run(
                &Forward { plane, is_pruned },
                &Everywhere,
                frontier,
                &mut store,
                u64::MAX,
            ),
        };
        let bounds = Route::bounds_of(store.tiles.iter().map(|tile| tile.pos));
        let mut range = Self {
            version: grid.version(),
            tiles: store.tiles,
            bounds,
            places: vec![0; (bounds.size() + 1).element_product() as usize],
        };
        for index in 0..range.tiles.len() {
            let place = range.place(range.tiles[index].pos);
            range.places[place] = index as u32 + 1;
        }
        Ok(range)
    }

    fn place(&self, pos: TilePos) -> usize {
        let local = UVec2::from(pos) - self.bounds.min;
        (local.y * (self.bounds.width() + 1) + local.x) as usize
    }

    fn get(&self, pos: TilePos) -> Option<&InRange> {
        let number = self
            .bounds
            .contains(pos.into())
            .then(|| self.places[self.place(pos)])?;
        self.tiles.get(number.checked_sub(1)? as usize)
    }

    /// The version of the grid that the range is for.
    pub fn version(&self) -> GridVersion {
        self.version
    }

    /// Each tile in range with its cheapest cost, the start first.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = (TilePos, Cost)> {
        self.tiles.iter().map(|tile| (tile.pos, tile.cost))
    }

    /// The cheapest cost of a tile in range.
    pub fn cost(&self, pos: TilePos) -> Option<Cost> {
        self.get(pos).map(|tile| tile.cost)
    }

    /// Whether a tile is in range.
    pub fn contains(&self, pos: TilePos) -> bool {
        self.get(pos).is_some()
    }

    /// The cheapest path to a tile in range.
    pub fn path_to(&self, pos: TilePos) -> Option<Path> {
        let back = |tile: &&InRange| {
            self.get(tile.previous)
                .filter(|_| tile.previous != tile.pos)
        };
        let mut steps: Vec<_> = core::iter::successors(Some(self.get(pos)?), back).collect();
        steps.reverse();
        let route = Route {
            tiles: steps.iter().map(|tile| tile.pos).collect(),
            running: steps.iter().map(|tile| tile.cost).collect(),
            links: (0..steps.len())
                .filter(|&index| steps[index].by_link)
                .collect(),
            waypoints: Vec::new(),
            bounds: Route::bounds_of(steps.iter().map(|tile| tile.pos)),
            guarantee: Guarantee::Cheapest,
            ending: Ending::AtGoal(0),
        };
        Some(Path {
            route: Arc::new(route),
            version: self.version,
        })
    }
}

/// Records that also list each cell as it is closed.
struct Collector<'a> {
    records: &'a mut Records,
    lattice: &'a Lattice,
    tiles: Vec<InRange>,
}

impl Store<Cell, Via> for Collector<'_> {
    #[inline(always)]
    fn improves(&self, cell: Cell, cost: u64) -> bool {
        self.records.improves(cell, cost)
    }

    #[inline(always)]
    fn state(&self, cell: Cell) -> NodeState {
        self.records.state(cell)
    }

    #[inline(always)]
    fn open(&mut self, visit: Reached) {
        self.records.open(visit);
    }

    #[inline(always)]
    fn close(&mut self, cell: Cell, key: u64) -> Option<Reached> {
        self.records.close(cell, key)?;
        let (visit, coords) = (self.records.get(cell)?, self.lattice.coords(cell));
        let (previous, by_link) = match visit.via.way() {
            Way::Step(dir) => (coords - dir.delta(), false),
            Way::Link(origin) => (self.lattice.coords(origin), true),
            Way::Start | Way::Jump(..) => (coords, false),
        };
        self.tiles.push(InRange {
            pos: self.lattice.pos_at(coords),
            cost: Cost(visit.cost),
            previous: self.lattice.pos_at(previous),
            by_link,
        });
        Some(visit)
    }
}

//! Every tile that a unit can reach for a given cost.

use std::sync::Arc;

use bevy::math::{URect, UVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Ending, Ground, InWall, Patch, Path, PathError, Reached, Records, Route, Rules, Via, Way,
    graphs::{Forward, Ruled},
    rules::StepCost,
    targets::start_cell,
    ties::{CanonicalSearch, Known},
};
use crate::{
    grid::{Cell, Cost, Dirs, Grid, GridVersion, Lattice, Passages, Plane, STEP, Steps},
    search::{
        BestFirst, Buckets, Everywhere, Graph, Guarantee, NodeState, Order, Store, Successors,
        Visit,
    },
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
    /// What [`Self::path_to`] needs of the grid and the rules, beside the tiles.
    lattice: Lattice,
    steps: Steps,
    passages: Arc<Passages>,
    step_cost: StepCost,
}

#[derive(Clone, Copy, Debug)]
struct InRange {
    pos: TilePos,
    cost: Cost,
    tile_cost: u8,
    moves: Dirs,
}

impl MovementRange {
    pub(super) fn new(
        grid: &Grid,
        (from, budget, rules): (TilePos, Cost, &Rules),
        records: &mut Records,
        frontier: &mut Buckets<Cell>,
    ) -> Result<Self, PathError> {
        rules.check()?;
        let plane = &*grid.plane;
        let patch = Patch::new(plane, rules);
        let ground = Ground::new(plane, &patch);
        let start = Reached::start(start_cell(ground, from, InWall::Fail)?, 0);
        records.reset_around(plane.lattice.len(), start.node);
        // Buckets at most a step wide close each cell once, at its final cost.
        frontier.reset(STEP * u64::from(ground.cheapest()), 0);
        let mut store = Collector {
            records,
            ground,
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
            lattice: plane.lattice,
            steps: plane.steps,
            passages: plane.passages.clone(),
            step_cost: rules.step_cost.clone(),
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
        let (cheapest, lattice) = (self.cost(pos)?.0, &self.lattice);
        let (start, end) = (lattice.cell(self.tiles[0].pos)?, lattice.cell(pos)?);
        let mut search = CanonicalSearch::default();
        let graph = CheapestSteps {
            range: self,
            end,
            cheapest,
        };
        let path = search.run(&graph, (lattice, self.steps), start, u64::MAX, &graph)?;
        let tiles: Vec<_> = path.iter().map(|visit| lattice.pos(visit.node)).collect();
        let route = Route {
            bounds: Route::bounds_of(tiles.iter().copied()),
            tiles,
            running: path.iter().map(|visit| Cost(visit.cost)).collect(),
            links: (0..path.len())
                .filter(|&index| matches!(path[index].via.way(), Way::Link(_)))
                .collect(),
            waypoints: Vec::new(),
            guarantee: Guarantee::Cheapest,
            ending: Ending::AtGoal(0),
        };
        Some(Path {
            route: Arc::new(route),
            version: self.version,
        })
    }
}

/// The steps within a range by which a tile is reached at its cheapest.
struct CheapestSteps<'a> {
    range: &'a MovementRange,
    end: Cell,
    cheapest: u64,
}

impl Known for CheapestSteps<'_> {
    fn may_be_cheapest(&self, _: Cell, _: u64) -> bool {
        true
    }

    fn may_finish(&self, visit: Reached) -> bool {
        visit.cost <= self.cheapest
    }

    fn is_goal(&self, cell: Cell) -> bool {
        cell == self.end
    }
}

impl Graph for CheapestSteps<'_> {
    type Node = Cell;
    type Via = Via;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let (range, lattice) = (self.range, &self.range.lattice);
        let tile = |cell| range.get(lattice.pos(cell));
        let mut offer = |node, way: Way, price: &dyn Fn(u8) -> u64| {
            if let Some(to) = tile(node)
                && let Some(entry) = range
                    .step_cost
                    .entry(lattice, from.node, node, to.tile_cost)
                && from.cost + price(entry) == to.cost.0
            {
                let (cost, via) = (to.cost.0, way.into());
                out.offer(Visit { node, cost, via });
            }
        };
        for dir in tile(from.node).map_or(Dirs::NONE, |tile| tile.moves) {
            let price = |entry| range.steps.length(dir) * u64::from(entry);
            offer(lattice.step(from.node, dir), Way::Step(dir), &price);
        }
        for (far, toll) in range.passages.links_from(from.node) {
            offer(far, Way::Link(from.node), &|entry| {
                Plane::link_cost(entry, toll)
            });
        }
    }
}

/// Records that also list each cell as it is closed.
struct Collector<'a> {
    records: &'a mut Records,
    ground: Ground<'a>,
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
        let visit = self.records.close(cell, key)?;
        self.tiles.push(InRange {
            pos: self.ground.plane.lattice.pos(cell),
            cost: Cost(visit.cost),
            tile_cost: self.ground.cost(cell),
            moves: self.ground.moves(cell),
        });
        Some(visit)
    }
}

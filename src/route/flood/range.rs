//! Every tile that a unit can reach for a given cost.

use std::sync::Arc;

use bevy::math::IRect;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Cost, Costmap, Dirs, Grid, GridVersion, Lattice, Passages, SignedTilePos, Steps},
    route::{
        CanonicalSearch, Ending, Forward, InWall, Known, MovePoints, NodePool, OverriddenSteps,
        Overrides, PackedParent, Parent, Path, PathData, PathError, QueryView, Reached, Rules,
        StepCost, start_cell,
    },
    search::{Budget, Everywhere, Flood, Graph, Guarantee, NodeState, Store, Successors, Visit},
};

/// Room for this many tiles is made at once.
const USUAL_TILES: usize = 256;

/// Every tile within a budget of a start, with the cheapest path to each.
/// Get one from [`Searcher::range`](crate::route::Searcher::range).
#[derive(Clone, Debug)]
#[doc(alias = "reachable tiles", alias = "flood fill")]
pub struct MovementRange {
    version: GridVersion,
    /// Those that can be stopped on, and then those that can only be passed.
    tiles: Vec<InRange>,
    stop_count: usize,
    bounds: IRect,
    /// For each position within `bounds`, one more than its index in `tiles`, or 0.
    places: Vec<u32>,
    /// What [`Self::path_to`] needs of the grid and the rules, beside the tiles.
    lattice: Lattice,
    steps: Steps,
    passages: Arc<Passages>,
    step_cost: StepCost,
    turn: Option<Turn>,
}

/// One turn's points, and how many of them are left.
#[derive(Clone, Copy, Debug)]
struct Turn(MovePoints, u64);

impl Turn {
    fn allows(self, from: Reached, cost: u64) -> bool {
        self.0.allow(self.1, from.cost, cost - from.cost)
    }
}

/// The steps that can be taken within a turn.
struct WithinTurn<'a>(OverriddenSteps<'a>, Turn);

impl Graph for WithinTurn<'_> {
    type Node = Cell;
    type Via = PackedParent;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        self.0.expand(from, &mut |next: Reached| {
            if self.1.allows(from, next.cost) {
                out.offer(next);
            }
        });
    }
}

#[derive(Clone, Copy, Debug)]
struct InRange {
    pos: TilePos,
    cost: Cost,
    tile_cost: u8,
    moves: Dirs,
    /// The neighbours that are open, if there are edge costs.
    open_sides: Dirs,
}

impl MovementRange {
    pub(crate) fn new(
        grid: &Grid,
        (from, budget, rules): (TilePos, Cost, &Rules),
        pool: &mut NodePool,
        flood: &mut Flood<Cell>,
    ) -> Result<Self, PathError> {
        rules.check()?;
        let costmap = &*grid.costmap;
        let overrides = Overrides::new(costmap, rules);
        let view = QueryView::new(costmap, &overrides);
        let start = Reached::start(start_cell(view, from, InWall::Fail)?, 0);
        pool.reset_around(costmap.lattice.len(), start.node);
        let turn = view.points().map(|points| Turn(points, budget.0));
        flood.reset(
            view.cheapest_step(),
            0..=turn.map_or(budget.0, |_| u64::MAX),
        );
        let mut store = Collector {
            pool,
            view,
            tiles: Vec::with_capacity(costmap.open_count().min(USUAL_TILES)),
        };
        flood.seed(start, &mut store);
        let (is_pruned, work) = (view.can_prune(), &mut Budget::new(u64::MAX));
        match turn {
            Some(turn) => flood.run(
                &WithinTurn(OverriddenSteps { view, is_pruned }, turn),
                &Everywhere,
                &mut store,
                work,
            ),
            None if overrides.is_some() => flood.run(
                &OverriddenSteps { view, is_pruned },
                &Everywhere,
                &mut store,
                work,
            ),
            None => flood.run(
                &Forward { costmap, is_pruned },
                &Everywhere,
                &mut store,
                work,
            ),
        };
        let bounds = PathData::bounds_of(store.tiles.iter().map(|tile| tile.pos));
        let may_stop = |tile: &InRange| {
            tile.pos == from
                || costmap
                    .lattice
                    .cell(tile.pos)
                    .is_some_and(|cell| view.may_stop(cell))
        };
        let mut stop_count = store.tiles.len();
        if view.has_passed_tiles() {
            store.tiles.sort_by_key(|tile| !may_stop(tile));
            stop_count = store.tiles.partition_point(may_stop);
        }
        let mut range = Self {
            stop_count,
            turn,
            version: grid.version(),
            tiles: store.tiles,
            bounds,
            places: vec![0; (bounds.size() + 1).element_product() as usize],
            lattice: costmap.lattice,
            steps: costmap.steps,
            passages: costmap.passages.clone(),
            step_cost: rules.step_cost.clone(),
        };
        for index in 0..range.tiles.len() {
            let place = range.place(range.tiles[index].pos);
            range.places[place] = index as u32 + 1;
        }
        Ok(range)
    }

    fn place(&self, pos: TilePos) -> usize {
        let local = pos.signed() - self.bounds.min;
        (local.y * (self.bounds.width() + 1) + local.x) as usize
    }

    fn get(&self, pos: TilePos) -> Option<&InRange> {
        self.tiles.get(self.index(pos)?)
    }

    fn index(&self, pos: TilePos) -> Option<usize> {
        let number = self
            .bounds
            .contains(pos.signed())
            .then(|| self.places[self.place(pos)])?;
        Some(number.checked_sub(1)? as usize)
    }

    /// The version of the grid that the range is for.
    pub fn version(&self) -> GridVersion {
        self.version
    }

    /// Each tile in range with its cheapest cost, the start first.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = (TilePos, Cost)> {
        self.tiles[..self.stop_count]
            .iter()
            .map(|tile| (tile.pos, tile.cost))
    }

    /// The cheapest cost of a tile in range.
    pub fn cost(&self, pos: TilePos) -> Option<Cost> {
        Some(self.tiles[..self.stop_count].get(self.index(pos)?)?.cost)
    }

    /// Whether a tile is in range.
    pub fn contains(&self, pos: TilePos) -> bool {
        self.cost(pos).is_some()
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
        let data = PathData {
            bounds: PathData::bounds_of(tiles.iter().copied()),
            tiles,
            running: path.iter().map(|visit| Cost(visit.cost)).collect(),
            links: (0..path.len())
                .filter(|&index| matches!(path[index].via.parent(), Parent::Link(_)))
                .collect(),
            waypoints: Vec::new(),
            turn_ends: Vec::new(),
            // Under a rule for the last step, a cheaper way may not be allowed.
            guarantee: self
                .turn
                .map_or(Guarantee::Cheapest, |_| Guarantee::Nothing),
            ending: Ending::AtGoal(0),
        };
        Some(Path {
            data: Arc::new(data),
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
    type Via = PackedParent;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let (range, lattice) = (self.range, &self.range.lattice);
        let tile = |cell| range.get(lattice.pos(cell));
        let mut offer = |node, parent: Parent, price: &dyn Fn(u8) -> u64| {
            if let Some(to) = tile(node)
                && let Some(entry) = range
                    .step_cost
                    .entry(lattice, from.node, node, to.tile_cost)
                && from.cost + price(entry) == to.cost.0
                && range.turn.is_none_or(|turn| turn.allows(from, to.cost.0))
            {
                let (cost, via) = (to.cost.0, parent.into());
                out.offer(Visit { node, cost, via });
            }
        };
        for dir in tile(from.node).map_or(Dirs::NONE, |tile| tile.moves) {
            let toll = range
                .passages
                .step_toll(lattice, range.steps, from.node, dir, |side| {
                    tile(from.node).is_some_and(|tile| tile.open_sides.has(side))
                });
            let price = |entry| range.steps.length(dir) * u64::from(entry) + toll;
            offer(lattice.step(from.node, dir), Parent::Step(dir), &price);
        }
        for (far, toll) in range.passages.links_from(from.node) {
            offer(far, Parent::Link(from.node), &|entry| {
                Costmap::link_cost(entry, toll)
            });
        }
    }
}

/// Records that also list each cell as it is closed.
struct Collector<'a> {
    pool: &'a mut NodePool,
    view: QueryView<'a>,
    tiles: Vec<InRange>,
}

impl Store<Cell, PackedParent> for Collector<'_> {
    #[inline(always)]
    fn improves(&self, cell: Cell, cost: u64) -> bool {
        self.pool.improves(cell, cost)
    }

    #[inline(always)]
    fn state(&self, cell: Cell) -> NodeState {
        self.pool.state(cell)
    }

    #[inline(always)]
    fn open(&mut self, visit: Reached) {
        self.pool.open(visit);
    }

    #[inline(always)]
    fn close(&mut self, cell: Cell, key: u64) -> Option<Reached> {
        let visit = self.pool.close(cell, key)?;
        self.tiles.push(InRange {
            pos: self.view.costmap.lattice.pos(cell),
            cost: Cost(visit.cost),
            tile_cost: self.view.cost(cell),
            moves: self.view.moves(cell),
            open_sides: if self.view.costmap.passages.has_tolls() {
                Dirs::matching(|dir| self.view.is_open(self.view.costmap.lattice.step(cell, dir)))
            } else {
                Dirs::NONE
            },
        });
        Some(visit)
    }
}

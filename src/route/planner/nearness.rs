//! How near tiles are to one another, as if there were no walls. A way that measures it keeps to the
//! ground, so none leads to another floor or across a chunk that is not loaded.

use core::cell::RefCell;

use bevy::{
    math::{IRect, IVec2},
    platform::collections::HashMap,
};
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::smallvec;

use crate::{
    grid::{Cell, Costmap, Dir, EVERYWHERE, STEP, SignedTilePos, positions_in},
    route::{
        Bounds, CELLS_PER_NODE, Cells, Distance, Heuristic, PackedParent, Parent, Reached, two_runs,
    },
    search::{Budget, Everywhere, Flood, Graph, Seen, Successors},
};

/// Measures how near boxes of lattice coordinates are to a position, on a map with no gaps.
pub(crate) struct Nearness {
    distance: Distance,
    goal: IVec2,
}

impl Nearness {
    /// `goal` may be off the map.
    pub fn new(costmap: &Costmap, goal: TilePos) -> Self {
        let goal = costmap
            .lattice
            .wrapped(goal)
            .signed()
            .clamp(EVERYWHERE.min, EVERYWHERE.max);
        Self {
            distance: Distance::new(&Heuristic::Auto, costmap, 1),
            goal: costmap.lattice.coords_of(TilePos::from_signed(goal)),
        }
    }

    pub fn of(&self, coords: impl IntoIterator<Item = IVec2>) -> u64 {
        self.distance
            .between(&Bounds::around(coords.into_iter()), self.goal)
    }
}

/// The candidates that are nearest to `goal`. All lie within `areas`.
pub(crate) fn nearest(
    costmap: &Costmap,
    goal: TilePos,
    areas: impl FnOnce() -> Vec<IRect>,
    is_candidate: impl Fn(Cell) -> bool,
    work: &mut u64,
) -> Cells {
    let at_goal = costmap.ground_at(goal);
    if let Some(cell) = at_goal.filter(|&cell| is_candidate(cell)) {
        return smallvec![cell];
    }
    let cells = nearest_in_a_line(costmap, goal, areas(), &is_candidate, work);
    let is_cut_off = |&goal: &Cell| {
        costmap.has_void()
            && !cells
                .iter()
                .all(|&cell| is_ground_between(costmap, goal, cell))
    };
    let Some(goal) = at_goal.filter(is_cut_off) else {
        return cells;
    };
    let mut nearest = Nearest::default();
    flood_ground(
        costmap,
        [goal],
        |dir| costmap.steps.length(dir),
        |cell, distance| {
            *work += 1;
            nearest.offer(cell, distance, &is_candidate);
            distance < nearest.distance
        },
    );
    nearest.cells
}

struct Nearest {
    distance: u64,
    cells: Cells,
}

impl Default for Nearest {
    fn default() -> Self {
        Self {
            distance: u64::MAX,
            cells: Cells::new(),
        }
    }
}

impl Nearest {
    #[inline]
    fn offer(&mut self, cell: Cell, distance: u64, is_candidate: impl Fn(Cell) -> bool) {
        if distance <= self.distance && is_candidate(cell) {
            if distance < core::mem::replace(&mut self.distance, distance) {
                self.cells.clear();
            }
            self.cells.push(cell);
        }
    }
}

/// Looks through the nearest areas first.
fn nearest_in_a_line(
    costmap: &Costmap,
    goal: TilePos,
    areas: Vec<IRect>,
    is_candidate: impl Fn(Cell) -> bool,
    work: &mut u64,
) -> Cells {
    let (lattice, nearness) = (&costmap.lattice, Nearness::new(costmap, goal));
    let least = |IRect { min, max }| {
        let corners = [min, min.with_x(max.x), min.with_y(max.y), max];
        nearness.of(corners.map(|corner| lattice.coords_of(TilePos::from_signed(corner))))
    };
    let mut areas: Vec<_> = areas.into_iter().map(|area| (least(area), area)).collect();
    areas.sort_by_key(|&(least, _)| least);
    *work += areas.len() as u64;
    let mut nearest = Nearest::default();
    for (least, area) in areas {
        if least > nearest.distance {
            break;
        }
        *work += (area.size() + 1).element_product() as u64 / CELLS_PER_NODE;
        for coords in positions_in(area).map(|pos| lattice.coords_of(pos)) {
            nearest.offer(
                lattice.cell_at(coords),
                nearness.of([coords]),
                &is_candidate,
            );
        }
    }
    nearest.cells
}

/// Whether one of the shortest ways between two cells keeps to the ground.
fn is_ground_between(costmap: &Costmap, mut cell: Cell, to: Cell) -> bool {
    let runs = two_runs(costmap.steps, costmap.lattice.delta(cell, to));
    runs.into_iter()
        .flat_map(|run| (0..run.steps).map(move |_| run.dir))
        .all(|dir| {
            cell = costmap.lattice.step(cell, dir);
            costmap.ground.contains(cell)
        })
}

/// Spreads over the ground from `sources`, and on from each cell for which `visit(cell, distance)` is
/// true. Returns the distances.
pub(crate) fn flood_ground(
    costmap: &Costmap,
    sources: impl IntoIterator<Item = Cell>,
    length: impl Fn(Dir) -> u64,
    visit: impl FnMut(Cell, u64) -> bool,
) -> Seen<Cell, PackedParent> {
    let (mut pool, mut flood) = (Seen(HashMap::new()), Flood::default());
    flood.reset(STEP, 0..=u64::MAX);
    sources
        .into_iter()
        .for_each(|cell| flood.seed(Reached::start(cell, 0), &mut pool));
    let graph = GroundSteps {
        costmap,
        length,
        visit: RefCell::new(visit),
    };
    flood.run(&graph, &Everywhere, &mut pool, &mut Budget::new(u64::MAX));
    pool
}

struct GroundSteps<'a, L, V> {
    costmap: &'a Costmap,
    length: L,
    visit: RefCell<V>,
}

impl<L: Fn(Dir) -> u64, V: FnMut(Cell, u64) -> bool> Graph for GroundSteps<'_, L, V> {
    type Node = Cell;
    type Via = PackedParent;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        if !self.visit.borrow_mut()(from.node, from.cost) {
            return;
        }
        let around = self.costmap.lattice.neighbours(from.node);
        for dir in self
            .costmap
            .steps
            .dirs
            .filter(|dir| self.costmap.ground.contains(around[dir.index()]))
        {
            out.offer(Reached {
                node: around[dir.index()],
                cost: from.cost + (self.length)(dir),
                via: Parent::Step(dir).into(),
            });
        }
    }
}

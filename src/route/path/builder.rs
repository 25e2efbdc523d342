//! From a search's records to a path: gathered as straight legs, straightened, then spelled out.

use std::sync::Arc;

use crate::{
    grid::{Cell, Cost, Costmap, Dir, Dirs, GridVersion, Lattice, STEP, SignedTilePos, around},
    route::{
        Ending, Goal, Leg, NodePool, Parent, Path, PathData, QueryView, Reached, Run, Smoothing,
        reorder, smooth, straighten, two_runs,
    },
    search::Guarantee,
};

/// What a path says of itself.
#[derive(Clone, Copy)]
pub(crate) struct PathInfo<'a> {
    pub goal: &'a Goal,
    pub smoothing: Smoothing,
    pub guarantee: Guarantee,
    pub version: GridVersion,
}

/// A path in the making. It keeps its memory between paths.
#[derive(Clone, Debug, Default)]
pub(crate) struct PathBuilder {
    start: Cell,
    legs: Vec<Leg>,
    /// Legs being straightened, each with the cell it starts from.
    straightened: Vec<(Cell, Leg)>,
}

impl PathBuilder {
    /// Follows a search back from `end` to where it began.
    pub fn trace_back(&mut self, costmap: &Costmap, end: Cell, pool: &NodePool) {
        let lattice = &costmap.lattice;
        self.legs.clear();
        self.start = end;
        while let Some(visit) = pool.get(self.start) {
            self.start = match visit.via.parent() {
                Parent::Start => break,
                Parent::Step(dir) => {
                    let came_by = |cell| {
                        pool.get(cell)
                            .is_some_and(|at| at.via.parent() == Parent::Step(dir))
                    };
                    let (steps, end) = run_while(lattice, visit.node, dir.opposite(), came_by);
                    self.legs.push(Leg::Walk(Run { dir, steps }));
                    end
                }
                Parent::Jump(_, origin) => {
                    self.legs
                        .extend(jump_legs(costmap, origin, visit.node).rev());
                    origin
                }
                Parent::Link(origin) => {
                    self.legs.push(Leg::Link(visit.node));
                    origin
                }
            };
        }
        self.legs.reverse();
    }

    /// Turns the path round.
    pub fn reverse(&mut self, lattice: &Lattice) {
        for leg in &mut self.legs {
            self.start = match leg {
                Leg::Walk(run) | Leg::Uniform(run) => {
                    run.dir = run.dir.opposite();
                    lattice.leap(self.start, run.dir.opposite(), run.steps)
                }
                Leg::Link(exit) => core::mem::replace(exit, self.start),
            };
        }
        self.legs.reverse();
    }

    /// Follows a backward flood from `start` to its goal, by the `parent` on from each cell.
    pub fn trace_onward(
        &mut self,
        costmap: &Costmap,
        start: Cell,
        mut parent: impl FnMut(Cell) -> Parent,
    ) {
        self.follow(costmap, start, []);
        let mut cell = start;
        loop {
            cell = match parent(cell) {
                Parent::Start | Parent::Jump(..) => break,
                Parent::Step(back) => {
                    let dir = back.opposite();
                    let (steps, end) = run_while(&costmap.lattice, cell, dir, |cell| {
                        parent(cell) == Parent::Step(back)
                    });
                    self.legs.push(Leg::Walk(Run { dir, steps }));
                    end
                }
                Parent::Link(next) => {
                    self.legs.push(Leg::Link(next));
                    next
                }
            };
        }
    }

    /// Takes steps, jumps and links from `start`, in order.
    pub fn follow(
        &mut self,
        costmap: &Costmap,
        start: Cell,
        visits: impl IntoIterator<Item = Reached>,
    ) {
        self.legs.clear();
        self.start = start;
        visits
            .into_iter()
            .for_each(|visit| self.take(costmap, visit));
    }

    #[inline(always)]
    pub fn take(&mut self, costmap: &Costmap, visit: Reached) {
        match visit.via.parent() {
            Parent::Step(dir) => self.step(dir),
            Parent::Link(_) => self.legs.push(Leg::Link(visit.node)),
            Parent::Jump(_, origin) => self.legs.extend(jump_legs(costmap, origin, visit.node)),
            Parent::Start => {}
        }
    }

    #[inline(always)]
    pub fn step(&mut self, dir: Dir) {
        match self.legs.last_mut() {
            Some(Leg::Walk(run)) if run.dir == dir => run.steps += 1,
            _ => self.legs.push(Leg::Walk(Run { dir, steps: 1 })),
        }
    }

    pub fn straighten(&mut self, view: QueryView) {
        for leg in &mut self.legs {
            if let Leg::Uniform(run) = *leg {
                *leg = Leg::Walk(run);
            }
        }
        straighten(view, self.start, &mut self.legs, &mut self.straightened);
    }

    pub fn reorder(&mut self, costmap: &Costmap) {
        reorder(costmap, self.start, &mut self.legs, &mut self.straightened);
    }

    pub fn finish(&mut self, view: QueryView, info: PathInfo) -> Path {
        let waypoints = match info.smoothing {
            Smoothing::Off => Vec::new(),
            Smoothing::Lines => smooth(view, self.start, &mut self.legs),
        };
        let lattice = &view.costmap.lattice;
        let len = 1 + self.legs.iter().map(Leg::steps).sum::<usize>();
        let (mut tiles, mut running) = (Vec::with_capacity(len), Vec::with_capacity(len));
        let mut links = Vec::new();
        let (mut cell, mut total) = (self.start, 0);
        let mut end = lattice.pos(cell);
        let mut bounds = around(end, 0);
        tiles.push(end);
        running.push(Cost::ZERO);
        // A hook that changes its mind mid-search must not make the sum wrap or the path panic.
        let mut add = |step: Option<u64>| {
            total += step.unwrap_or(STEP);
            Cost(total)
        };
        for &leg in &self.legs {
            match leg {
                Leg::Walk(Run { dir, steps }) | Leg::Uniform(Run { dir, steps }) => {
                    let (coords, delta) = (lattice.coords(cell), dir.delta());
                    let (is_inland, line) =
                        (!lattice.crosses_seam(cell, dir, steps), 1..steps as i32 + 1);
                    if is_inland && !lattice.is_shifted() {
                        tiles.extend(line.map(|n| lattice.storage.pos_at(coords + delta * n)));
                    } else {
                        tiles.extend(line.map(|n| lattice.pos_at(coords + delta * n)));
                        bounds = bounds.union(PathData::bounds_of(
                            tiles[tiles.len() - 1 - steps as usize..].iter().copied(),
                        ));
                    }
                    let cost = |n: u32| view.step(lattice.leap(cell, dir, n), dir);
                    if let Leg::Uniform(_) = leg {
                        let each = cost(0);
                        running.extend((0..steps).map(|_| add(each)));
                    } else if view.overrides.is_none()
                        && is_inland
                        && !view.costmap.passages.has_tolls()
                    {
                        let length = view.costmap.steps.length(dir);
                        let entered = (1..steps + 1)
                            .map(|n| view.costmap.cost(lattice.storage.leap(cell, dir, n)));
                        running.extend(entered.map(|cost| add(Some(length * u64::from(cost)))));
                    } else {
                        running.extend((0..steps).map(|n| add(cost(n))));
                    }
                    cell = lattice.leap(cell, dir, steps);
                }
                Leg::Link(exit) => {
                    links.push(tiles.len());
                    tiles.push(lattice.pos(exit));
                    running.push(add(view.link(cell, exit)));
                    cell = exit;
                }
            }
            end = tiles[tiles.len() - 1];
            bounds = bounds.union_point(end.signed());
        }

        let ending = Ending::of(info.goal, end);
        let data = PathData {
            tiles,
            running,
            links,
            waypoints,
            turn_ends: Vec::new(),
            bounds,
            guarantee: info.guarantee,
            ending,
        };
        Path {
            data: Arc::new(data),
            version: info.version,
        }
    }
}

/// The legs of a jump.
fn jump_legs(costmap: &Costmap, from: Cell, to: Cell) -> impl DoubleEndedIterator<Item = Leg> {
    let (steps, delta) = (
        costmap.steps,
        costmap.lattice.storage.coords(to) - costmap.lattice.storage.coords(from),
    );
    let mut runs = two_runs(steps, delta);
    if !steps.jumps_keep_ties() {
        runs.sort_by_key(|run| {
            if steps.is_hex() {
                Dirs::HEX_RUNS.has(run.dir)
            } else {
                !run.dir.is_diagonal()
            }
        });
    }
    runs.into_iter()
        .filter(|run| run.steps > 0)
        .map(Leg::Uniform)
}

/// Steps from `cell` in `dir`, once and then while `goes_on`. Returns the count and the end.
/// With the direction fixed, the processor need not wait for each record to find the next.
#[inline(always)]
fn run_while(
    lattice: &Lattice,
    cell: Cell,
    dir: Dir,
    mut goes_on: impl FnMut(Cell) -> bool,
) -> (u32, Cell) {
    let (mut steps, mut end) = (1, lattice.step(cell, dir));
    while goes_on(end) {
        (steps, end) = (steps + 1, lattice.step(end, dir));
    }
    (steps, end)
}

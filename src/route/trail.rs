//! From a search's records to a path: gathered as straight legs, straightened, then spelled out.

use std::sync::Arc;

use bevy::math::{URect, UVec2};

use super::{
    Ending, Goal, Ground, Path, Reached, Records, Route, Smoothing, Way,
    legs::{Leg, Run, two_runs},
    smooth::smooth,
    straighten::{reorder, straighten},
};
use crate::{
    grid::{Cell, Cost, Dir, GridVersion, Lattice, Plane, STEP},
    search::Guarantee,
};

/// What a path says of itself.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub goal: &'a Goal,
    pub smoothing: Smoothing,
    pub guarantee: Guarantee,
    pub version: GridVersion,
}

/// A path in the making. It keeps its memory between paths.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    start: Cell,
    legs: Vec<Leg>,
    /// Legs being straightened, each with the cell it starts from.
    straightened: Vec<(Cell, Leg)>,
}

impl Trail {
    /// Follows a search back from `end` to where it began.
    pub fn trace_back(&mut self, plane: &Plane, end: Cell, records: &Records) {
        let lattice = &plane.lattice;
        self.legs.clear();
        self.start = end;
        while let Some(visit) = records.get(self.start) {
            self.start = match visit.via.way() {
                Way::Start => break,
                Way::Step(dir) => {
                    let came_by = |cell| {
                        records
                            .get(cell)
                            .is_some_and(|at| at.via.way() == Way::Step(dir))
                    };
                    let (steps, end) = run_while(lattice, visit.node, dir.opposite(), came_by);
                    self.legs.push(Leg::Walk(Run { dir, steps }));
                    end
                }
                Way::Jump(_, origin) => {
                    self.legs.extend(glides(plane, origin, visit.node).rev());
                    origin
                }
                Way::Link(origin) => {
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
                Leg::Walk(run) | Leg::Glide(run) => {
                    run.dir = run.dir.opposite();
                    lattice.leap(self.start, run.dir.opposite(), run.steps)
                }
                Leg::Link(exit) => core::mem::replace(exit, self.start),
            };
        }
        self.legs.reverse();
    }

    /// Follows a backward flood from `start` to its goal, by the `way` on from each cell.
    pub fn trace_onward(&mut self, plane: &Plane, start: Cell, mut way: impl FnMut(Cell) -> Way) {
        self.follow(plane, start, []);
        let mut cell = start;
        loop {
            cell = match way(cell) {
                Way::Start | Way::Jump(..) => break,
                Way::Step(back) => {
                    let dir = back.opposite();
                    let (steps, end) = run_while(&plane.lattice, cell, dir, |cell| {
                        way(cell) == Way::Step(back)
                    });
                    self.legs.push(Leg::Walk(Run { dir, steps }));
                    end
                }
                Way::Link(next) => {
                    self.legs.push(Leg::Link(next));
                    next
                }
            };
        }
    }

    /// Takes steps, jumps and links from `start`, in order.
    pub fn follow(
        &mut self,
        plane: &Plane,
        start: Cell,
        visits: impl IntoIterator<Item = Reached>,
    ) {
        self.legs.clear();
        self.start = start;
        for visit in visits {
            match visit.via.way() {
                Way::Step(dir) => self.step(dir),
                Way::Link(_) => self.legs.push(Leg::Link(visit.node)),
                Way::Jump(_, origin) => self.legs.extend(glides(plane, origin, visit.node)),
                Way::Start => {}
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, dir: Dir) {
        match self.legs.last_mut() {
            Some(Leg::Walk(run)) if run.dir == dir => run.steps += 1,
            _ => self.legs.push(Leg::Walk(Run { dir, steps: 1 })),
        }
    }

    pub fn straighten(&mut self, ground: Ground) {
        straighten(ground, self.start, &mut self.legs, &mut self.straightened);
    }

    pub fn reorder(&mut self, plane: &Plane) {
        reorder(plane, self.start, &mut self.legs, &mut self.straightened);
    }

    pub fn finish(&mut self, ground: Ground, label: Label) -> Path {
        let waypoints = match label.smoothing {
            Smoothing::Off => Vec::new(),
            Smoothing::Lines => smooth(ground, self.start, &mut self.legs),
        };
        let lattice = &ground.plane.lattice;
        let len = 1 + self.legs.iter().map(Leg::steps).sum::<usize>();
        let (mut tiles, mut running) = (Vec::with_capacity(len), Vec::with_capacity(len));
        let mut links = Vec::new();
        let (mut cell, mut total) = (self.start, 0);
        let mut end = lattice.pos(cell);
        let mut bounds = URect::from_corners(end.into(), end.into());
        tiles.push(end);
        running.push(Cost::ZERO);
        // A hook that changes its mind mid-search must not make the sum wrap or the path panic.
        let mut add = |step: Option<u64>| {
            total += step.unwrap_or(STEP);
            Cost(total)
        };
        for &leg in &self.legs {
            match leg {
                Leg::Walk(Run { dir, steps }) | Leg::Glide(Run { dir, steps }) => {
                    let (coords, delta) = (lattice.coords(cell), dir.delta());
                    tiles.extend((1..steps as i32 + 1).map(|n| lattice.pos_at(coords + delta * n)));
                    let cost = |n: u32| ground.step(lattice.leap(cell, dir, n), dir);
                    if let Leg::Glide(_) = leg {
                        let each = cost(0);
                        running.extend((0..steps).map(|_| add(each)));
                    } else if ground.patch.is_none() {
                        let length = ground.plane.steps.length(dir);
                        let entered =
                            (1..steps + 1).map(|n| ground.plane.cost(lattice.leap(cell, dir, n)));
                        running.extend(entered.map(|cost| add(Some(length * u64::from(cost)))));
                    } else {
                        running.extend((0..steps).map(|n| add(cost(n))));
                    }
                    cell = lattice.leap(cell, dir, steps);
                }
                Leg::Link(exit) => {
                    links.push(tiles.len());
                    tiles.push(lattice.pos(exit));
                    running.push(add(ground.link(cell, exit)));
                    cell = exit;
                }
            }
            end = tiles[tiles.len() - 1];
            bounds = bounds.union_point(UVec2::from(end));
        }
        let ending = match label.goal {
            Goal::Near(goal) if *goal != end => Ending::Short,
            Goal::AnyOf(goals) => Ending::AtGoal(goals.iter().position(|&g| g == end).unwrap_or(0)),
            _ => Ending::AtGoal(0),
        };
        let route = Route {
            tiles,
            running,
            links,
            waypoints,
            bounds,
            guarantee: label.guarantee,
            ending,
        };
        Path {
            route: Arc::new(route),
            version: label.version,
        }
    }
}

/// The legs of a jump.
fn glides(plane: &Plane, from: Cell, to: Cell) -> impl DoubleEndedIterator<Item = Leg> {
    let runs = two_runs(
        plane.steps,
        plane.lattice.coords(to) - plane.lattice.coords(from),
    );
    runs.into_iter().filter(|run| run.steps > 0).map(Leg::Glide)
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

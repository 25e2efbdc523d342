//! From a search's records to a path: gathered as straight legs, straightened, then spelled out.

use std::sync::Arc;

use bevy::math::{IVec2, URect, UVec2};

use super::{Ending, Goal, Ground, Path, Reached, Records, Route, Way};
use crate::{
    grid::{Cell, Cost, Dir, Dirs, GridVersion, Lattice, STEP},
    search::Guarantee,
};

#[derive(Clone, Copy, Debug)]
enum Leg {
    Walk(Run),
    /// A run whose tiles all cost the same.
    Glide(Run),
    Link(Cell),
}

#[derive(Clone, Copy, Debug)]
struct Run {
    dir: Dir,
    steps: u32,
}

impl Run {
    fn along(delta: IVec2) -> Self {
        Self {
            dir: Dir::towards(delta),
            steps: delta.abs().max_element() as u32,
        }
    }

    fn delta(self) -> IVec2 {
        self.dir.delta() * self.steps as i32
    }
}

/// What a path says of itself.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub goal: &'a Goal,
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
    /// Follows a forward search back from `end`. `lookup` gives the way to each cell.
    pub fn trace_back(
        &mut self,
        lattice: &Lattice,
        end: Cell,
        lookup: impl Fn(Cell) -> Option<Reached>,
    ) {
        self.legs.clear();
        self.start = end;
        while let Some(visit) = lookup(self.start) {
            self.start = match visit.via.way() {
                Way::Start => break,
                Way::Step(dir) => {
                    self.step(dir);
                    lattice.step(visit.node, dir.opposite())
                }
                Way::Jump(_, origin) => {
                    let delta = lattice.coords(visit.node) - lattice.coords(origin);
                    let runs = diagonal_first(delta).into_iter().rev();
                    self.legs
                        .extend(runs.filter(|run| run.steps > 0).map(Leg::Glide));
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

    /// Follows a backward search from `start` to the goal that it leads to.
    pub fn trace_onward(&mut self, lattice: &Lattice, start: Cell, records: &Records) {
        self.follow(start, []);
        let mut cell = start;
        while let Some(visit) = records.get(cell) {
            cell = match visit.via.way() {
                Way::Start | Way::Jump(..) => break,
                Way::Step(dir) => {
                    self.step(dir.opposite());
                    lattice.step(cell, dir.opposite())
                }
                Way::Link(next) => {
                    self.legs.push(Leg::Link(next));
                    next
                }
            };
        }
    }

    /// Takes single steps and links from `start`, in order.
    pub fn follow(&mut self, start: Cell, visits: impl IntoIterator<Item = Reached>) {
        self.legs.clear();
        self.start = start;
        for visit in visits {
            match visit.via.way() {
                Way::Step(dir) => self.step(dir),
                Way::Link(_) => self.legs.push(Leg::Link(visit.node)),
                Way::Start | Way::Jump(..) => {}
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

    /// Replaces zigzags with fewer legs wherever that costs no more.
    pub fn straighten(&mut self, ground: Ground) {
        let lattice = &ground.plane.lattice;
        let mut kept = core::mem::take(&mut self.straightened);
        let mut cell = self.start;
        for &leg in &self.legs {
            cell = push(lattice, &mut kept, cell, leg);
            while let Some((from, runs)) = straighter_tail(ground, &kept) {
                let start = kept[from].0;
                kept.truncate(from);
                let runs = runs.into_iter().filter(|run| run.steps > 0);
                runs.fold(start, |cell, run| {
                    push(lattice, &mut kept, cell, Leg::Walk(run))
                });
            }
        }
        self.legs.clear();
        self.legs.extend(kept.drain(..).map(|(_, leg)| leg));
        self.straightened = kept;
    }

    pub fn to_path(&self, ground: Ground, label: Label) -> Path {
        let lattice = &ground.plane.lattice;
        let count = |leg: &Leg| match leg {
            Leg::Walk(run) | Leg::Glide(run) => run.steps as usize,
            Leg::Link(_) => 1,
        };
        let len = 1 + self.legs.iter().map(count).sum::<usize>();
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

fn diagonal_first(delta: IVec2) -> [Run; 2] {
    let diagonal = delta.signum() * delta.abs().min_element();
    [diagonal, delta - diagonal].map(Run::along)
}

/// Adds a leg that starts at `cell`, joining it to a last one in the same direction. Returns its end.
fn push(lattice: &Lattice, legs: &mut Vec<(Cell, Leg)>, cell: Cell, leg: Leg) -> Cell {
    match (legs.last_mut(), leg) {
        (Some((_, Leg::Walk(last))), Leg::Walk(run)) if last.dir == run.dir => {
            last.steps += run.steps
        }
        _ => legs.push((cell, leg)),
    }
    match leg {
        Leg::Walk(run) | Leg::Glide(run) => lattice.leap(cell, run.dir, run.steps),
        Leg::Link(exit) => exit,
    }
}

/// Two runs that can stand for the last two or three legs, and the index of the first of those.
fn straighter_tail(ground: Ground, legs: &[(Cell, Leg)]) -> Option<(usize, [Run; 2])> {
    let steps = ground.plane.steps;
    [2, 3].into_iter().find_map(|count| {
        let from = legs.len().checked_sub(count)?;
        let mut old = [Run::along(IVec2::ZERO); 3];
        for (run, (_, leg)) in old.iter_mut().zip(&legs[from..]) {
            let Leg::Walk(walk) = leg else { return None };
            *run = *walk;
        }
        let delta: IVec2 = old.iter().map(|run| run.delta()).sum();
        let has_diagonal = steps.dirs.has(Dir::towards(delta)) && steps.diagonal <= 2 * STEP;
        let [a, b] = match has_diagonal && steps.dirs != Dirs::EDGES {
            true => diagonal_first(delta),
            false => [delta.with_y(0), delta.with_x(0)].map(Run::along),
        };
        // Fewer legs, or as many that are shorter to the eye.
        let looks = |runs: &[Run]| {
            let length = |run: &Run| run.steps * if run.dir.is_diagonal() { 3 } else { 2 };
            (
                runs.iter().filter(|run| run.steps > 0).count(),
                runs.iter().map(length).sum::<u32>(),
            )
        };
        if looks(&[a, b]) >= looks(&old) {
            return None;
        }
        let cost = cost_of(ground, legs[from].0, &old, u64::MAX)?;
        let costs_no_more = |runs: &[Run; 2]| cost_of(ground, legs[from].0, runs, cost).is_some();
        Some((from, [[a, b], [b, a]].into_iter().find(costs_no_more)?))
    })
}

/// What `runs` cost from `cell`, if they can be walked for at most `limit`.
fn cost_of(ground: Ground, mut cell: Cell, runs: &[Run], limit: u64) -> Option<u64> {
    let mut total = 0;
    for run in runs {
        for _ in 0..run.steps {
            total = Some(total + ground.step(cell, run.dir)?).filter(|&total| total <= limit)?;
            cell = ground.plane.lattice.step(cell, run.dir);
        }
    }
    Some(total)
}

//! A grid as a graph of jump points: the cells where a cheapest path may have to turn.
//!
//! A jump starts on even ground and stops where costs change. The search takes single steps there,
//! so it is exact on any map.
//!
//! A jump is a sweep, cell by cell, and then a straight run, which is read from bits. Sweeps go
//! along diagonals, or on a four-way grid along rows.

use core::cell::RefCell;

use bevy::math::IVec2;

use super::{
    Bounds, Reached, Via, Way,
    dominance::{edges_worth_trying, steps_worth_trying},
    graphs::{Stepwise, canonical_moves},
};
use crate::{
    grid::{Cell, Dir, Dirs, JumpBits, STEP, Surface},
    search::{Graph, Successors, Visit},
};

/// A sweep becomes a node after this many steps, so that the heuristic can drop one that leads
/// the wrong way.
const LONGEST_SWEEP: u32 = 12;

pub(super) struct Jumps<'a, const BACKWARD: bool> {
    steps: Stepwise<'a, BACKWARD>,
    bits: &'a JumpBits,
    /// Jumps stop on entering this box around the goals.
    goals: Bounds,
    landings: RefCell<Landings>,
}

/// Where the jumps from one cell end. Whether each is wanted is a coin toss and a cache miss, so
/// all are asked about first with no branch.
struct Landings {
    ends: [(Cell, Dir, u64); Self::MOST],
    count: usize,
}

impl Landings {
    /// Enough for two from each step of four sweeps, and four more.
    const MOST: usize = (8 * LONGEST_SWEEP as usize + 4).next_power_of_two();

    #[inline(always)]
    fn add(&mut self, end: (Cell, Dir, u64), out: &impl Successors<Cell, Via>) {
        self.ends[self.count % Self::MOST] = end;
        self.count += usize::from(out.wants(end.0, end.2));
    }
}

/// A jump under way.
#[derive(Clone, Copy)]
struct Flight {
    cell: Cell,
    coords: IVec2,
    cost: u64,
    /// The cost of each tile crossed.
    tile_cost: u64,
}

impl<const BACKWARD: bool> Graph for Jumps<'_, BACKWARD> {
    type Node = Cell;
    type Via = Via;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let plane = self.steps.plane;
        let tile = plane.tile(from.node);
        if !tile.is_even_ground() {
            let dirs = match plane.steps.dirs {
                _ if plane.passages.forbids_any() => Dirs::ALL,
                Dirs::EDGES => edges_worth_trying(plane, from),
                _ => steps_worth_trying::<BACKWARD>(plane, from),
            };
            return self.steps.expand_among(from, dirs, out);
        }
        let flight = Flight {
            cell: from.node,
            coords: plane.lattice.coords(from.node),
            cost: from.cost,
            tile_cost: tile.cost.into(),
        };
        let ends = &mut *self.landings.borrow_mut();
        ends.count = 0;
        if plane.steps.dirs == Dirs::EDGES {
            for dir in tile.moves & edges_worth_trying(plane, from) {
                match dir.index() {
                    0 => self.sweep::<0, 2, 6>(flight, ends, out),
                    2 => self.straight::<2>(flight, ends, out),
                    4 => self.sweep::<4, 2, 6>(flight, ends, out),
                    _ => self.straight::<6>(flight, ends, out),
                }
            }
        } else {
            for dir in canonical_moves(plane, tile, from.via) {
                match dir.index() {
                    0 => self.straight::<0>(flight, ends, out),
                    1 => self.sweep::<1, 0, 2>(flight, ends, out),
                    2 => self.straight::<2>(flight, ends, out),
                    3 => self.sweep::<3, 4, 2>(flight, ends, out),
                    4 => self.straight::<4>(flight, ends, out),
                    5 => self.sweep::<5, 4, 6>(flight, ends, out),
                    6 => self.straight::<6>(flight, ends, out),
                    _ => self.sweep::<7, 0, 6>(flight, ends, out),
                }
            }
        }
        let ends = &ends.ends[..ends.count];
        ends.iter().for_each(|end| out.expect(end.0));
        for &(node, dir, cost) in ends {
            let via = Way::Jump(dir, from.node).into();
            out.offer(Visit { node, cost, via });
        }
    }
}

impl<'a, const BACKWARD: bool> Jumps<'a, BACKWARD> {
    pub fn new(steps: Stepwise<'a, BACKWARD>, bits: &'a JumpBits, goals: Bounds) -> Self {
        let ends = [(Cell::default(), Dir::new(0), 0); Landings::MOST];
        Self {
            steps,
            bits,
            goals,
            landings: RefCell::new(Landings { ends, count: 0 }),
        }
    }

    #[inline(always)]
    fn straight<const DIR: u8>(
        &self,
        flight: Flight,
        ends: &mut Landings,
        out: &impl Successors<Cell, Via>,
    ) {
        let dir = Dir::new(DIR);
        let stop = self.bits.run(flight.cell, flight.coords, dir);
        let steps = match self.steps_to_goals(flight.coords, dir) {
            Some(steps) if steps < stop.steps => steps,
            _ if stop.is_open => stop.steps,
            _ => return,
        };
        let node = self.steps.plane.lattice.leap(flight.cell, dir, steps);
        let cost = flight.cost + u64::from(steps) * STEP * flight.tile_cost;
        ends.add((node, dir, cost), out);
    }

    /// Goes along `DIR`, with a straight run in `A` and in `B` from each cell.
    #[inline(always)]
    fn sweep<const DIR: u8, const A: u8, const B: u8>(
        &self,
        mut flight: Flight,
        ends: &mut Landings,
        out: &impl Successors<Cell, Via>,
    ) {
        let (plane, dir) = (self.steps.plane, Dir::new(DIR));
        let may_cut = dir.is_diagonal() && plane.steps.corners.cut_corners();
        for steps in 1.. {
            flight.cell = plane.lattice.step(flight.cell, dir);
            flight.coords += dir.delta();
            flight.cost += plane.steps.length(dir) * flight.tile_cost;
            let tile = plane.tile(flight.cell);
            // Only a diagonal that may cut corners ever has to turn sharply.
            let sharp_turns = || tile.moves.after(dir, plane.steps.corners) & !Dirs::onward(dir);
            if steps == LONGEST_SWEEP
                || tile.surface != Surface::Even
                || (may_cut && !sharp_turns().is_empty())
                || self.goals.contains(flight.coords)
            {
                return ends.add((flight.cell, dir, flight.cost), out);
            }
            self.straight::<A>(flight, ends, out);
            self.straight::<B>(flight, ends, out);
            if !tile.moves.has(dir) {
                return;
            }
        }
    }

    /// After how many steps a straight run from `coords` is inside the goals' box.
    #[inline(always)]
    fn steps_to_goals(&self, coords: IVec2, dir: Dir) -> Option<u32> {
        let (along, across) = if dir.delta().x == 0 { (1, 0) } else { (0, 1) };
        let (min, max) = (
            self.goals.min.truncate() - coords,
            self.goals.max.truncate() - coords,
        );
        if min[across] > 0 || max[across] < 0 {
            return None;
        }
        let (near, far) = match dir.delta()[along] {
            1 => (min[along], max[along]),
            _ => (-max[along], -min[along]),
        };
        (far > 0).then_some(near.max(1) as u32)
    }
}

//! A grid as a graph of jump points: the cells where a cheapest path may have to turn.
//!
//! A jump crosses only even ground, and stops where costs change, so it is exact on any map.

use bevy::math::IVec2;

use super::{
    Bounds, Ground, Reached, Via, Way,
    graphs::{canonical_moves, offer_links},
};
use crate::{
    grid::{Cell, Dir, JumpBits, Plane, STEP, Surface},
    search::{Graph, Successors, Visit},
};

/// A diagonal becomes a node after this many steps, so that the heuristic can drop one that leads
/// the wrong way.
const LONGEST_DIAGONAL: u32 = 12;

pub(super) struct Jumps<'a> {
    pub plane: &'a Plane,
    pub bits: &'a JumpBits,
    /// Jumps stop on entering this box around the goals.
    pub goals: Bounds,
}

/// A jump under way.
#[derive(Clone, Copy)]
struct Flight {
    origin: Cell,
    cell: Cell,
    coords: IVec2,
    cost: u64,
    /// The cost of each tile crossed.
    tile_cost: u64,
}

impl Graph for Jumps<'_> {
    type Node = Cell;
    type Via = Via;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let plane = self.plane;
        let (tile, coords) = (plane.tile(from.node), plane.lattice.coords(from.node));
        for dir in canonical_moves(tile, from.via) {
            let flight = Flight {
                origin: from.node,
                cell: from.node,
                coords,
                cost: from.cost,
                tile_cost: plane.cost(plane.lattice.step(from.node, dir)).into(),
            };
            match dir.index() {
                0 => self.straight::<0>(flight, out),
                1 => self.diagonal::<0, 2>(flight, dir, out),
                2 => self.straight::<2>(flight, out),
                3 => self.diagonal::<4, 2>(flight, dir, out),
                4 => self.straight::<4>(flight, out),
                5 => self.diagonal::<4, 6>(flight, dir, out),
                6 => self.straight::<6>(flight, out),
                _ => self.diagonal::<0, 6>(flight, dir, out),
            }
        }
        if tile.surface == Surface::Linked {
            offer_links(Ground::plain(plane), from.node, from.cost, out);
        }
    }
}

impl Jumps<'_> {
    #[inline(always)]
    fn straight<const DIR: u8>(&self, flight: Flight, out: &mut impl Successors<Cell, Via>) {
        let dir = Dir::new(DIR);
        let stop = self.bits.run(flight.cell, flight.coords, dir);
        let steps = match self.steps_to_goals(flight.coords, dir) {
            Some(steps) if steps < stop.steps => steps,
            _ if stop.is_open => stop.steps,
            _ => return,
        };
        let node = self.plane.lattice.leap(flight.cell, dir, steps);
        let cost = flight.cost + u64::from(steps) * STEP * flight.tile_cost;
        land(node, cost, Way::Jump(dir, flight.origin).into(), out);
    }

    /// `A` and `B` are the two straight parts of `dir`.
    #[inline(always)]
    fn diagonal<const A: u8, const B: u8>(
        &self,
        mut flight: Flight,
        dir: Dir,
        out: &mut impl Successors<Cell, Via>,
    ) {
        for steps in 1.. {
            flight.cell = self.plane.lattice.step(flight.cell, dir);
            flight.coords += Dir::new(A).delta() + Dir::new(B).delta();
            flight.cost += self.plane.steps.diagonal * flight.tile_cost;
            let tile = self.plane.tile(flight.cell);
            if steps == LONGEST_DIAGONAL
                || tile.surface != Surface::Even
                || self.goals.contains(flight.coords)
            {
                return land(
                    flight.cell,
                    flight.cost,
                    Way::Jump(dir, flight.origin).into(),
                    out,
                );
            }
            self.straight::<A>(flight, out);
            self.straight::<B>(flight, out);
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

/// Kept out of line, so that the twelve scans that call it stay small.
#[inline(never)]
fn land(node: Cell, cost: u64, via: Via, out: &mut impl Successors<Cell, Via>) {
    out.offer(Visit { node, cost, via });
}

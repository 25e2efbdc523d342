//! Jump point search (JPS): the grid as a graph of the cells where a cheapest path may have to turn.
//!
//! Of equally cheap paths across uniform cost, only the one that takes its diagonals first is kept.
//! A jump follows it: a *sweep*, cell by cell, and from each of those a straight *run*, read from
//! [`JumpBits`], which stops at a wall or a forced neighbour. Sweeps go along diagonals, or on a
//! four-way grid along rows, or on hexes in every other direction. [`Dirs::after`] has the pruning rules.
//!
//! What is new here is that jumps also stop at cost boundaries. The search takes single steps there,
//! pruned by `dominance.rs`, so it is exact on weighted maps too.

use core::cell::RefCell;

use bevy::math::IVec2;

use crate::{
    grid::{Cell, Dir, Dirs, JumpBits, Neighbourhood, STEP},
    route::{
        Bounds, PackedParent, Parent, Reached, Stepwise, canonical_moves, edges_worth_trying,
        steps_worth_trying,
    },
    search::{Graph, Successors, Visit},
};

/// A sweep becomes a node after this many steps, so that the heuristic can drop one that leads
/// the wrong way. Tuned on the uniform maps.
const LONGEST_SWEEP: u32 = 12;

pub(crate) struct Jumps<'a, const BACKWARD: bool> {
    steps: Stepwise<'a, BACKWARD>,
    bits: &'a JumpBits,
    /// Jumps stop on entering this box around the goals.
    goals: Bounds,
    jump_points: RefCell<JumpPoints>,
}

/// Where the jumps from one cell end. Whether each is wanted is unpredictable and a cache miss, so
/// all are asked about first with no branch.
struct JumpPoints {
    ends: [(Cell, Dir, u64); Self::MOST],
    count: usize,
}

impl JumpPoints {
    /// Enough for two from each step of four sweeps, and four more.
    const MOST: usize = (8 * LONGEST_SWEEP as usize + 4).next_power_of_two();

    #[inline(always)]
    fn add(&mut self, end: (Cell, Dir, u64), out: &impl Successors<Cell, PackedParent>) {
        self.ends[self.count % Self::MOST] = end;
        self.count += usize::from(out.wants(end.0, end.2));
    }
}

/// A jump under way. None crosses a seam, so its coordinates are the storage's.
#[derive(Clone, Copy)]
struct Scan {
    cell: Cell,
    coords: IVec2,
    cost: u64,
    /// The cost of each tile crossed.
    tile_cost: u64,
}

impl<const BACKWARD: bool> Graph for Jumps<'_, BACKWARD> {
    type Node = Cell;
    type Via = PackedParent;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let costmap = self.steps.costmap;
        let tile = costmap.tile(from.node);
        let inland = |dir| costmap.lattice.storage.step(from.node, dir);
        if !tile.is_uniform() {
            let dirs = match tile.neighbourhood {
                _ if costmap.passages.forbids_any() => Dirs::ALL,
                Neighbourhood::Uniform | Neighbourhood::Boundary => self.worth_trying(from, inland),
                Neighbourhood::Seam if !costmap.passages.has_tolls() => {
                    self.worth_trying_on_a_seam(from)
                }
                _ => Dirs::ALL,
            };
            return self.steps.expand_among(from, dirs, out);
        }
        let scan = Scan {
            cell: from.node,
            coords: costmap.lattice.storage.coords(from.node),
            cost: from.cost,
            tile_cost: tile.cost.into(),
        };
        let ends = &mut *self.jump_points.borrow_mut();
        ends.count = 0;
        if costmap.steps.dirs == Dirs::EDGES {
            for dir in tile.moves & edges_worth_trying::<false>(costmap, from, inland) {
                match dir.index() {
                    0 => self.sweep::<false, 0, 2, 6>(scan, ends, out),
                    2 => self.straight::<false, 2>(scan, ends, out),
                    4 => self.sweep::<false, 4, 2, 6>(scan, ends, out),
                    _ => self.straight::<false, 6>(scan, ends, out),
                }
            }
        } else if costmap.steps.is_hex() {
            self.jump_on_hexes(
                scan,
                tile.moves & edges_worth_trying::<true>(costmap, from, inland),
                ends,
                out,
            );
        } else {
            for dir in canonical_moves(costmap, tile, from.via) {
                match dir.index() {
                    0 => self.straight::<false, 0>(scan, ends, out),
                    1 => self.sweep::<false, 1, 0, 2>(scan, ends, out),
                    2 => self.straight::<false, 2>(scan, ends, out),
                    3 => self.sweep::<false, 3, 4, 2>(scan, ends, out),
                    4 => self.straight::<false, 4>(scan, ends, out),
                    5 => self.sweep::<false, 5, 4, 6>(scan, ends, out),
                    6 => self.straight::<false, 6>(scan, ends, out),
                    _ => self.sweep::<false, 7, 0, 6>(scan, ends, out),
                }
            }
        }
        let ends = &ends.ends[..ends.count];
        ends.iter().for_each(|end| out.expect(end.0));
        for &(node, dir, cost) in ends {
            let via = Parent::Jump(dir, from.node).into();
            out.offer(Visit { node, cost, via });
        }
    }
}

impl<'a, const BACKWARD: bool> Jumps<'a, BACKWARD> {
    pub fn new(steps: Stepwise<'a, BACKWARD>, bits: &'a JumpBits, goals: Bounds) -> Self {
        let ends = [(Cell::default(), Dir::new(0), 0); JumpPoints::MOST];
        Self {
            steps,
            bits,
            goals,
            jump_points: RefCell::new(JumpPoints { ends, count: 0 }),
        }
    }

    #[inline(always)]
    fn worth_trying(&self, from: Reached, near: impl Fn(Dir) -> Cell) -> Dirs {
        let costmap = self.steps.costmap;
        match costmap.steps.dirs {
            Dirs::EDGES => edges_worth_trying::<false>(costmap, from, near),
            Dirs::HEX => edges_worth_trying::<true>(costmap, from, near),
            _ => steps_worth_trying::<BACKWARD>(costmap, from, near),
        }
    }

    #[inline(never)]
    fn worth_trying_on_a_seam(&self, from: Reached) -> Dirs {
        let around = self.steps.costmap.lattice.neighbours(from.node);
        self.worth_trying(from, |dir| around[dir.index()])
    }

    /// Apart, so that it takes no room in the loop on squares.
    #[inline(never)]
    fn jump_on_hexes(
        &self,
        scan: Scan,
        dirs: Dirs,
        ends: &mut JumpPoints,
        out: &impl Successors<Cell, PackedParent>,
    ) {
        for dir in dirs {
            match dir.index() {
                0 => self.straight::<true, 0>(scan, ends, out),
                2 => self.sweep::<true, 2, 0, 3>(scan, ends, out),
                3 => self.straight::<true, 3>(scan, ends, out),
                4 => self.sweep::<true, 4, 3, 6>(scan, ends, out),
                6 => self.straight::<true, 6>(scan, ends, out),
                _ => self.sweep::<true, 7, 6, 0>(scan, ends, out),
            }
        }
    }

    #[inline(always)]
    fn straight<const HEX: bool, const DIR: u8>(
        &self,
        scan: Scan,
        ends: &mut JumpPoints,
        out: &impl Successors<Cell, PackedParent>,
    ) {
        let dir = Dir::new(DIR);
        let stop = if HEX {
            self.bits.run_on_hexes(scan.cell, dir)
        } else {
            self.bits.run(scan.cell, scan.coords, dir)
        };
        let steps = match self.steps_to_goals(scan.coords, dir) {
            Some(steps) if steps < stop.steps => steps,
            _ if stop.is_open => stop.steps,
            _ => return,
        };
        let node = self
            .steps
            .costmap
            .lattice
            .storage
            .leap(scan.cell, dir, steps);
        let cost = scan.cost + u64::from(steps) * STEP * scan.tile_cost;
        ends.add((node, dir, cost), out);
    }

    /// Goes along `DIR`, with a straight run in `A` and in `B` from each cell.
    #[inline(always)]
    fn sweep<const HEX: bool, const DIR: u8, const A: u8, const B: u8>(
        &self,
        mut scan: Scan,
        ends: &mut JumpPoints,
        out: &impl Successors<Cell, PackedParent>,
    ) {
        let (costmap, dir) = (self.steps.costmap, Dir::new(DIR));
        let may_cut = !HEX && dir.is_diagonal() && costmap.steps.corners.cut_corners();
        for steps in 1.. {
            scan.cell = costmap.lattice.storage.step(scan.cell, dir);
            scan.coords += dir.delta();
            scan.cost += costmap.steps.length(dir) * scan.tile_cost;
            let tile = costmap.tile(scan.cell);
            // Only a diagonal that may cut corners ever has to turn sharply.
            let sharp_turns = || tile.moves.after(dir, costmap.steps.corners) & !Dirs::onward(dir);
            if steps == LONGEST_SWEEP
                || tile.neighbourhood != Neighbourhood::Uniform
                || (may_cut && !sharp_turns().is_empty())
                || self.goals.contains(scan.coords)
            {
                return ends.add((scan.cell, dir, scan.cost), out);
            }
            self.straight::<HEX, A>(scan, ends, out);
            self.straight::<HEX, B>(scan, ends, out);
            if !tile.moves.has(dir) {
                return;
            }
        }
    }

    /// After how many steps a straight run from `coords` is inside the goals' box.
    #[inline(always)]
    fn steps_to_goals(&self, coords: IVec2, dir: Dir) -> Option<u32> {
        let (min, max) = (
            self.goals.min.truncate() - coords,
            self.goals.max.truncate() - coords,
        );
        if dir.is_diagonal() {
            let (a, b) = (min * dir.delta(), max * dir.delta());
            let (near, far) = (a.min(b).max_element().max(1), a.max(b).min_element());
            return (near <= far).then_some(near as u32);
        }
        let (along, across) = if dir.delta().x == 0 { (1, 0) } else { (0, 1) };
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

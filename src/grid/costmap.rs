//! Everything that a search walks on: costs, legal moves and jump bits.

use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{
    Cell, Diagonals, Dir, Dirs, Ground, JumpBits, Lattice, Passages, STEP, Sight, Steps, UnitSize,
};

/// Whether a search may skip over a cell. Each kind may also be any of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Neighbourhood {
    /// A cell whose open neighbours all cost the same as it does, or any wall with ordinary steps.
    #[default]
    Uniform,
    /// Costs differ around the cell, or a step near it is forbidden.
    Boundary,
    /// A step near it has an edge cost.
    Tolled,
    /// An open neighbour lies across a seam.
    Seam,
    /// A link starts or ends here.
    Linked,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tile {
    /// 0 for a wall.
    pub cost: u8,
    /// The steps allowed from here. Walls have them too, for units that must step out.
    pub moves: Dirs,
    pub neighbourhood: Neighbourhood,
}

impl Tile {
    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.neighbourhood == Neighbourhood::Uniform && self.cost != 0
    }

    /// Whether each of its steps is a constant offset, and costs only the tile entered.
    #[inline(always)]
    pub fn is_ordinary(self) -> bool {
        self.neighbourhood <= Neighbourhood::Boundary
    }

    fn is_boundary(self) -> bool {
        self.neighbourhood != Neighbourhood::Uniform && self.cost != 0
    }
}

/// A paused search keeps the costmap it began on, so a grid holds it in an `Arc` and copies on write.
#[derive(Clone, Debug)]
pub(crate) struct Costmap {
    pub lattice: Lattice,
    pub steps: Steps,
    /// On a profile's grid, how many of the map's tiles each cell stands for.
    pub unit_size: UnitSize,
    pub tiles: Vec<Tile>,
    pub ground: Ground,
    pub passages: Arc<Passages>,
    pub jump_bits: Option<JumpBits>,
    /// How many tiles have each cost.
    census: [u32; 256],
    cheapest: u8,
    boundary: u32,
}

impl Costmap {
    /// A costmap with no ground.
    pub fn new(lattice: Lattice, steps: Steps) -> Self {
        let mut census = [0; 256];
        census[0] = lattice.storage.tile_count() as u32;
        Self {
            lattice,
            steps,
            unit_size: UnitSize::ONE,
            tiles: vec![Tile::default(); lattice.len()],
            ground: Ground::default(),
            passages: Arc::default(),
            jump_bits: steps
                .can_jump()
                .then(|| JumpBits::new(&lattice.storage, steps)),
            census,
            cheapest: u8::MAX,
            boundary: 0,
        }
    }

    #[inline(always)]
    pub fn tile(&self, cell: Cell) -> Tile {
        self.tiles[cell.index()]
    }

    #[inline(always)]
    pub fn cost(&self, cell: Cell) -> u8 {
        self.tiles[cell.index()].cost
    }

    #[inline(always)]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.cost(cell) != 0
    }

    /// The cell of a position that is ground.
    #[inline]
    pub fn ground_at(&self, pos: TilePos) -> Option<Cell> {
        self.lattice
            .cell(pos)
            .filter(|&cell| self.is_open(cell) || self.ground.contains(cell))
    }

    /// Whether any cell of the area is not ground.
    pub fn has_void(&self) -> bool {
        self.ground.count() < self.lattice.tile_count()
    }

    /// Whether sight crosses a cell that `is_open` or not.
    pub fn is_clear(&self, cell: Cell, is_open: bool) -> bool {
        (self.ground.sight(cell)).map_or(is_open, |sight| {
            sight == Sight::Clear && self.ground.contains(cell)
        })
    }

    /// The positions at which this costmap's unit covers the tile at `pos`.
    pub fn standing_on(&self, pos: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        self.unit_size.standing_on(self, pos)
    }

    /// The fewest steps between two cells if there were no walls or links.
    #[inline]
    pub fn distance(&self, from: Cell, to: Cell) -> u32 {
        let delta = self.lattice.delta(from, to);
        self.steps.count(delta.x, delta.y)
    }

    /// The cost of the cheapest open tile.
    pub fn cheapest(&self) -> u8 {
        self.cheapest
    }

    pub fn costliest(&self) -> u8 {
        self.census
            .iter()
            .rposition(|&count| count > 0)
            .unwrap_or(0) as u8
    }

    pub fn open_count(&self) -> usize {
        self.lattice.storage.tile_count() - self.census[0] as usize
    }

    /// How many open cells are not [`Neighbourhood::Uniform`].
    pub fn boundary_count(&self) -> usize {
        self.boundary as usize
    }

    pub fn mean_cost(&self) -> u64 {
        let costs = (0..).zip(self.census);
        let total: u64 = costs.map(|(cost, count)| cost * u64::from(count)).sum();
        total.div_ceil(self.open_count().max(1) as u64).max(1)
    }

    /// The most that one step or link can cost.
    pub fn costliest_step(&self) -> u64 {
        let costliest = u64::from(self.costliest());
        let has_tolls = self.passages.has_tolls() || self.passages.link_count() > 0;
        costliest * self.steps.diagonal + u64::from(has_tolls) * 3 * u64::from(u8::MAX) * STEP
    }

    /// What the step from `cell` in `dir` costs, if it is allowed.
    #[inline(always)]
    pub fn step_cost(&self, cell: Cell, dir: Dir) -> u64 {
        let entered = self.cost(self.lattice.step(cell, dir));
        self.steps.length(dir) * u64::from(entered) + self.toll(cell, dir)
    }

    #[inline(always)]
    pub fn toll(&self, cell: Cell, dir: Dir) -> u64 {
        self.passages
            .step_toll(&self.lattice, self.steps, cell, dir, |side| {
                self.is_open(self.lattice.step(cell, side))
            })
    }

    /// What a link with `toll` costs onto a tile of cost `entered`.
    pub fn link_cost(entered: u8, toll: u8) -> u64 {
        (u64::from(entered) + u64::from(toll)) * STEP
    }

    /// The directions in which lie open cells that can step onto `cell`, itself open.
    #[inline(always)]
    pub fn entries(&self, cell: Cell) -> Dirs {
        if !self.passages.forbids_any() {
            return self.tile(cell).moves;
        }
        let around = self.lattice.neighbours(cell);
        Dirs::matching(|dir| {
            let neighbour = self.tile(around[dir.index()]);
            neighbour.cost != 0 && neighbour.moves.has(dir.opposite())
        })
    }

    /// The steps allowed from `cell` if `is_open` said which cells are open.
    #[inline]
    pub fn moves_given(&self, cell: Cell, is_open: impl Fn(Cell) -> bool) -> Dirs {
        let around = self.lattice.neighbours(cell);
        self.moves_among(cell, Dirs::matching(|dir| is_open(around[dir.index()])))
    }

    #[inline]
    fn moves_among(&self, cell: Cell, open: Dirs) -> Dirs {
        let moves = self.steps.allowed(open);
        if self.passages.forbids_any() {
            Dirs::matching(|dir| moves.has(dir) && !self.is_forbidden(cell, dir, open))
        } else {
            moves
        }
    }

    /// A diagonal stands for two edge steps, in either order, and cannot slip past their thin walls.
    fn is_forbidden(&self, cell: Cell, dir: Dir, open: Dirs) -> bool {
        let forbidden = self.passages.forbidden(cell);
        if forbidden.has(dir) || !dir.is_diagonal() || self.steps.is_hex() {
            return forbidden.has(dir);
        }
        let [left, right] = [1, -1].map(|turn| {
            let (first, second) = (dir.turned(turn), dir.turned(-turn));
            let side = self.lattice.step(cell, first);
            (open.has(first) || self.steps.corners == Diagonals::Always)
                && !forbidden.has(first)
                && !self.passages.forbidden(side).has(second)
        });
        match self.steps.corners {
            Diagonals::BothSidesOpen => !(left && right),
            _ => !(left || right),
        }
    }

    /// Whether a step from any cell around `cell` is forbidden.
    pub fn has_thin_walls_near(&self, cell: Cell) -> bool {
        let forbids = |&near: &Cell| !self.passages.forbidden(near).is_empty();
        self.passages.forbids_any() && self.lattice.block(cell).iter().any(forbids)
    }

    /// Stores a cost. What follows from it is out of date until the cell's block is refreshed.
    pub fn write(&mut self, cell: Cell, cost: u8) {
        self.boundary -= u32::from(self.tile(cell).is_boundary());
        let old = core::mem::replace(&mut self.tiles[cell.index()].cost, cost);
        self.boundary += u32::from(self.tile(cell).is_boundary());
        self.census[usize::from(old)] -= 1;
        self.census[usize::from(cost)] += 1;
        if cost != 0 {
            self.cheapest = self.cheapest.min(cost);
        } else if let Some(bits) = &mut self.jump_bits {
            bits.write(cell, self.lattice.storage.coords(cell), None);
        }
        while self.census[usize::from(self.cheapest)] == 0 && self.cheapest < u8::MAX {
            self.cheapest += 1;
        }
    }

    pub fn refresh_block(&mut self, cell: Cell) {
        for near in self.lattice.block(cell) {
            self.refresh(near);
        }
    }

    pub fn refresh_all(&mut self) {
        self.lattice
            .storage
            .cells()
            .for_each(|cell| self.refresh(cell));
    }

    /// The directions in which a step from `cell` crosses a seam.
    #[inline(always)]
    pub fn across_seams(&self, cell: Cell) -> Dirs {
        if !self.lattice.seams_at(cell).any() {
            return Dirs::NONE;
        }
        Dirs::matching(|dir| self.lattice.step(cell, dir) != self.lattice.storage.step(cell, dir))
    }

    pub fn refresh(&mut self, cell: Cell) {
        let (cost, around) = (self.cost(cell), self.lattice.neighbours(cell));
        let costs: [u8; 8] = core::array::from_fn(|dir| self.cost(around[dir]));
        let open = Dirs::matching(|dir| costs[dir.index()] != 0);
        let differing = open & Dirs::matching(|dir| costs[dir.index()] != cost);
        let is_tolled = |&near: &Cell| self.passages.tolls_from(near).is_some();
        let neighbourhood = if cost != 0 && self.passages.is_linked(cell) {
            Neighbourhood::Linked
        } else if !(open & self.across_seams(cell)).is_empty() {
            Neighbourhood::Seam
        } else if self.passages.has_tolls() && around.iter().chain([&cell]).any(is_tolled) {
            Neighbourhood::Tolled
        } else if cost != 0 && (!differing.is_empty() || self.has_thin_walls_near(cell)) {
            Neighbourhood::Boundary
        } else {
            Neighbourhood::Uniform
        };
        let tile = Tile {
            cost,
            moves: self.moves_among(cell, open),
            neighbourhood,
        };
        let old = core::mem::replace(&mut self.tiles[cell.index()], tile);
        self.boundary += u32::from(tile.is_boundary());
        self.boundary -= u32::from(old.is_boundary());
        if cost != 0
            && let Some(bits) = &mut self.jump_bits
        {
            let stops = match neighbourhood {
                Neighbourhood::Uniform if open == Dirs::ALL => Dirs::NONE,
                Neighbourhood::Uniform => Dirs::matching(|dir| self.steps.forces_a_turn(open, dir)),
                _ => Dirs::ALL,
            };
            bits.write(cell, self.lattice.storage.coords(cell), Some(stops));
        }
    }
}

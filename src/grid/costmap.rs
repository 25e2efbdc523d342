//! Everything that a search walks on: costs, legal moves and jump bits.

use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{Cell, Diagonals, Dir, Dirs, JumpBits, Lattice, Passages, STEP, Steps, UnitSize};

/// Whether a search may skip over a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Neighbourhood {
    /// A wall, or a cell whose open neighbours all cost the same as it does.
    #[default]
    Uniform,
    /// Costs differ around the cell, or a step near it is forbidden.
    Boundary,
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
}

/// A paused search keeps the costmap it began on, so a grid holds it in an `Arc` and copies on write.
#[derive(Clone, Debug)]
pub(crate) struct Costmap {
    pub lattice: Lattice,
    pub steps: Steps,
    /// On a profile's grid, how many of the map's tiles each cell stands for.
    pub unit_size: UnitSize,
    pub tiles: Vec<Tile>,
    pub passages: Arc<Passages>,
    pub jump_bits: Option<JumpBits>,
    /// How many tiles have each cost.
    census: [u32; 256],
    cheapest: u8,
    boundary: u32,
}

impl Costmap {
    /// A costmap of walls.
    pub fn new(lattice: Lattice, steps: Steps) -> Self {
        let mut census = [0; 256];
        census[0] = lattice.tile_count() as u32;
        Self {
            lattice,
            steps,
            unit_size: UnitSize::ONE,
            tiles: vec![Tile::default(); lattice.len()],
            passages: Arc::default(),
            jump_bits: steps.can_jump().then(|| JumpBits::new(&lattice, steps)),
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

    /// The positions at which this costmap's unit covers the tile at `pos`.
    pub fn standing_on(&self, pos: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        self.unit_size.standing_on(self, pos)
    }

    /// The fewest steps between two cells if there were no walls or links.
    #[inline]
    pub fn distance(&self, from: Cell, to: Cell) -> u32 {
        let delta = self.lattice.coords(to) - self.lattice.coords(from);
        self.steps.count(delta.x, delta.y)
    }

    /// The cost of the cheapest open tile.
    pub fn cheapest(&self) -> u8 {
        self.cheapest
    }

    pub fn open_count(&self) -> usize {
        self.lattice.tile_count() - self.census[0] as usize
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
        Dirs::matching(|dir| {
            let neighbour = self.tile(self.lattice.step(cell, dir));
            neighbour.cost != 0 && neighbour.moves.has(dir.opposite())
        })
    }

    /// The steps allowed from `cell` if `is_open` said which cells are open.
    #[inline]
    pub fn moves_given(&self, cell: Cell, is_open: impl Fn(Cell) -> bool) -> Dirs {
        self.moves_among(
            cell,
            Dirs::matching(|dir| is_open(self.lattice.step(cell, dir))),
        )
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
        let old = core::mem::replace(&mut self.tiles[cell.index()].cost, cost);
        self.census[usize::from(old)] -= 1;
        self.census[usize::from(cost)] += 1;
        if cost != 0 {
            self.cheapest = self.cheapest.min(cost);
        } else if let Some(bits) = &mut self.jump_bits {
            bits.write(cell, self.lattice.coords(cell), None);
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
        self.lattice.cells().for_each(|cell| self.refresh(cell));
    }

    pub fn refresh(&mut self, cell: Cell) {
        let cost = self.cost(cell);
        let differs = |dir| ![0, cost].contains(&self.cost(self.lattice.step(cell, dir)));
        let neighbourhood = if cost == 0 {
            Neighbourhood::Uniform
        } else if self.passages.is_linked(cell) {
            Neighbourhood::Linked
        } else if !Dirs::matching(differs).is_empty() || self.has_thin_walls_near(cell) {
            Neighbourhood::Boundary
        } else {
            Neighbourhood::Uniform
        };
        let open = Dirs::matching(|dir| self.is_open(self.lattice.step(cell, dir)));
        let tile = Tile {
            cost,
            moves: self.moves_among(cell, open),
            neighbourhood,
        };
        let old = core::mem::replace(&mut self.tiles[cell.index()], tile);
        self.boundary += u32::from(neighbourhood != Neighbourhood::Uniform);
        self.boundary -= u32::from(old.neighbourhood != Neighbourhood::Uniform);
        if cost != 0
            && let Some(bits) = &mut self.jump_bits
        {
            let stops = match neighbourhood {
                Neighbourhood::Uniform if open == Dirs::ALL => Dirs::NONE,
                Neighbourhood::Uniform => Dirs::matching(|dir| self.steps.forces_a_turn(open, dir)),
                Neighbourhood::Boundary | Neighbourhood::Linked => Dirs::ALL,
            };
            bits.write(cell, self.lattice.coords(cell), Some(stops));
        }
    }
}

//! A grid that belongs to no contender, and the movement rules that all are held to.

use fastrand::Rng;

/// A column and a row, counted from the first row of a map file.
pub type Pos = (u32, u32);

/// The entry cost that marks a wall.
pub const WALL: u8 = 0;

/// Which neighbours a step may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moves {
    Four,
    /// Diagonals may not cut a wall's corner.
    Eight,
}

impl Moves {
    pub fn offsets(self) -> &'static [(i32, i32)] {
        const STRAIGHT_FIRST: [(i32, i32); 8] = [
            (1, 0),
            (0, 1),
            (-1, 0),
            (0, -1),
            (1, 1),
            (-1, 1),
            (-1, -1),
            (1, -1),
        ];
        match self {
            Self::Four => &STRAIGHT_FIRST[..4],
            Self::Eight => &STRAIGHT_FIRST,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Map {
    pub width: u32,
    pub height: u32,
    /// Entry costs, row by row.
    pub costs: Vec<u8>,
}

impl Map {
    pub fn square(size: u32, cost: impl FnMut(Pos) -> u8) -> Self {
        let costs = rectangle((0, 0), (size, size)).map(cost).collect();
        Self {
            width: size,
            height: size,
            costs,
        }
    }

    /// Everything beyond the edge is wall.
    pub fn cost(&self, pos: Pos) -> u8 {
        self.index(pos).map_or(WALL, |index| self.costs[index])
    }

    pub fn is_open(&self, pos: Pos) -> bool {
        self.cost(pos) != WALL
    }

    /// Does nothing beyond the edge, so that shapes may overhang it.
    pub fn set(&mut self, pos: Pos, cost: u8) {
        if let Some(index) = self.index(pos) {
            self.costs[index] = cost;
        }
    }

    pub fn positions(&self) -> impl Iterator<Item = Pos> + use<> {
        rectangle((0, 0), (self.width, self.height))
    }

    /// A random open tile within `reach` each way of `pos`, which must be open.
    pub fn open_near(&self, (x, y): Pos, reach: u32, rng: &mut Rng) -> Pos {
        loop {
            let mut near = |at: u32| rng.u32(at.saturating_sub(reach)..at + reach);
            let pos = (near(x), near(y));
            if self.is_open(pos) {
                return pos;
            }
        }
    }

    /// The tiles one legal step away.
    pub fn neighbours(&self, (x, y): Pos, moves: Moves) -> impl Iterator<Item = Pos> + use<'_> {
        moves.offsets().iter().filter_map(move |&(dx, dy)| {
            let to = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
            let corners_clear =
                || dx == 0 || dy == 0 || (self.is_open((to.0, y)) && self.is_open((x, to.1)));
            (self.is_open(to) && corners_clear()).then_some(to)
        })
    }

    fn index(&self, (x, y): Pos) -> Option<usize> {
        (x < self.width && y < self.height).then(|| y as usize * self.width as usize + x as usize)
    }
}

/// The tiles of a rectangle, row by row.
pub fn rectangle((left, top): Pos, (width, height): (u32, u32)) -> impl Iterator<Item = Pos> {
    (top..top + height).flat_map(move |y| (left..left + width).map(move |x| (x, y)))
}

/// What a walk costs: each tile entered, times the length of the step into it.
pub fn walk_cost(map: &Map, tiles: &[Pos]) -> f64 {
    let step_cost = |&[from, to]: &[Pos; 2]| {
        let length = f64::from(from.0.abs_diff(to.0)).hypot(f64::from(from.1.abs_diff(to.1)));
        f64::from(map.cost(to)) * length
    };
    tiles.array_windows().map(step_cost).sum()
}

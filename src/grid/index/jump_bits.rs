//! Block-based scanning for JPS: where a straight run must stop, at a wall or a forced neighbour.
//! There is a bit for each cell and direction, read 64 cells at a time.

use bevy::math::IVec2;

use crate::grid::{Cell, Dir, Dirs, Steps, Storage};

/// 64 cells in a line.
#[derive(Clone, Copy, Debug)]
struct Word {
    stops_forward: u64,
    stops_backward: u64,
    open: u64,
}

impl Word {
    const WALLS: Self = Self {
        stops_forward: !0,
        stops_backward: !0,
        open: 0,
    };
}

/// The end of a straight run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub steps: u32,
    /// True at a cell where a cheapest path may turn; false at a wall.
    pub is_open: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct JumpBits {
    /// Lines of constant `b`, indexed by cell.
    rows: Vec<Word>,
    /// On squares, lines of constant `a`, indexed by [`Self::column_bit`].
    columns: Vec<Word>,
    column_stride: i32,
    /// On hexes, the lines in each of [`Self::SLANTS`].
    slants: Option<[Slant; 2]>,
}

/// The lines of cells that are `offset` apart.
#[derive(Clone, Debug)]
struct Slant {
    words: Vec<Word>,
    offset: u32,
    length: u32,
}

impl Slant {
    fn new(storage: &Storage, dir: Dir) -> Self {
        let offset = storage.step(Cell(0), dir).0;
        let length = storage.len() as u32 / offset + 2;
        Self {
            words: vec![Word::WALLS; (offset * length) as usize / 64 + 1],
            offset,
            length,
        }
    }

    #[inline(always)]
    fn bit(&self, cell: Cell) -> usize {
        (cell.0 % self.offset * self.length + cell.0 / self.offset + 1) as usize
    }
}

impl JumpBits {
    const SLANTS: [Dir; 2] = [Dir::new(2), Dir::new(3)];

    pub fn new(storage: &Storage, steps: Steps) -> Self {
        let (extent, (_, last_a)) = (storage.extent(), storage.a_range());
        // On a staggered map a column is no longer than a line.
        let sheared = last_a > extent.x;
        let column_stride = if sheared {
            extent.min_element()
        } else {
            extent.y
        } + 3;
        let column_bits = if steps.is_hex() {
            0
        } else {
            (last_a + 2) * column_stride + extent.y
        };
        Self {
            rows: vec![Word::WALLS; storage.len() / 64 + 1],
            columns: vec![Word::WALLS; column_bits as usize / 64 + 1],
            column_stride,
            slants: steps
                .is_hex()
                .then(|| Self::SLANTS.map(|dir| Slant::new(storage, dir))),
        }
    }

    #[inline(always)]
    fn column_bit(&self, coords: IVec2) -> usize {
        (coords.x * self.column_stride + coords.y + 1) as usize
    }

    /// Records a wall, or an open cell with the directions in which runs stop on it.
    pub fn write(&mut self, cell: Cell, coords: IVec2, stops: Option<Dirs>) {
        let (is_open, stops) = (stops.is_some(), stops.unwrap_or(Dirs::ALL));
        let write = |words: &mut [Word], bit: usize, forward: Dir| {
            let put = |bits: &mut u64, value: bool| {
                *bits = *bits & !(1 << (bit % 64)) | u64::from(value) << (bit % 64);
            };
            let word = &mut words[bit / 64];
            put(&mut word.stops_forward, stops.has(forward));
            put(&mut word.stops_backward, stops.has(forward.opposite()));
            put(&mut word.open, is_open);
        };
        write(&mut self.rows, cell.index(), Dir::new(0));
        let Some(slants) = &mut self.slants else {
            let bit = self.column_bit(coords);
            return write(&mut self.columns, bit, Dir::new(2));
        };
        for (slant, forward) in slants.iter_mut().zip(Self::SLANTS) {
            let bit = slant.bit(cell);
            write(&mut slant.words, bit, forward);
        }
    }

    /// As [`Self::run`] on hexes, in one of [`Dirs::HEX_RUNS`].
    #[inline(always)]
    pub fn run_on_hexes(&self, cell: Cell, dir: Dir) -> Stop {
        match (dir.index(), &self.slants) {
            (3, Some([_, slant])) => run_forward(&slant.words, slant.bit(cell)),
            (6, Some([slant, _])) => run_backward(&slant.words, slant.bit(cell)),
            _ => run_forward(&self.rows, cell.index()),
        }
    }

    /// Runs from `cell`, which is at `coords`, in a straight direction.
    #[inline(always)]
    pub fn run(&self, cell: Cell, coords: IVec2, dir: Dir) -> Stop {
        match dir.index() {
            0 => run_forward(&self.rows, cell.index()),
            2 => run_forward(&self.columns, self.column_bit(coords)),
            4 => run_backward(&self.rows, cell.index()),
            _ => run_backward(&self.columns, self.column_bit(coords)),
        }
    }
}

#[inline(always)]
fn run_forward(words: &[Word], from: usize) -> Stop {
    let mut index = (from + 1) / 64;
    let mut stops = words[index].stops_forward & (!0 << ((from + 1) % 64));
    while stops == 0 {
        index += 1;
        stops = words[index].stops_forward;
    }
    let bit = stops.trailing_zeros() as usize;
    Stop {
        steps: (index * 64 + bit - from) as u32,
        is_open: words[index].open >> bit & 1 == 1,
    }
}

#[inline(always)]
fn run_backward(words: &[Word], from: usize) -> Stop {
    let mut index = (from - 1) / 64;
    let mut stops = words[index].stops_backward & (!0 >> (63 - (from - 1) % 64));
    while stops == 0 {
        index -= 1;
        stops = words[index].stops_backward;
    }
    let bit = stops.ilog2() as usize;
    Stop {
        steps: (from - index * 64 - bit) as u32,
        is_open: words[index].open >> bit & 1 == 1,
    }
}

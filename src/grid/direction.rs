//! The eight directions of the lattice, singly and in sets.

use core::ops::{BitAnd, BitOr, Not};

use bevy::math::IVec2;

use crate::{
    grid::Diagonals,
    search::{Successors, Visit},
};

/// A direction, numbered anticlockwise from +a. Odd ones are diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Dir(u8);

impl Dir {
    pub const ALL: [Self; 8] = [
        Self(0),
        Self(1),
        Self(2),
        Self(3),
        Self(4),
        Self(5),
        Self(6),
        Self(7),
    ];

    #[inline(always)]
    pub const fn new(number: u8) -> Self {
        Self(number % 8)
    }

    /// The direction with the same signs as `delta`, which must not be zero.
    pub fn towards(delta: IVec2) -> Self {
        const NUMBERS: [[u8; 3]; 3] = [[5, 6, 7], [4, 0, 0], [3, 2, 1]];
        let signs = delta.signum() + 1;
        Self(NUMBERS[signs.y as usize][signs.x as usize])
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize % 8
    }

    #[inline(always)]
    pub const fn delta(self) -> IVec2 {
        const DA: [i32; 8] = [1, 1, 0, -1, -1, -1, 0, 1];
        IVec2::new(DA[self.index()], DA[self.turned(-2).index()])
    }

    #[inline(always)]
    pub const fn is_diagonal(self) -> bool {
        self.0 % 2 == 1
    }

    /// Turned anticlockwise by eighths of a circle.
    #[inline(always)]
    pub const fn turned(self, eighths: i8) -> Self {
        Self::new(self.0.wrapping_add_signed(eighths))
    }

    /// A hex's direction, turned by `sixths`, from -3 to 3.
    #[inline(always)]
    pub const fn turned_on_hexes(self, sixths: i8) -> Self {
        const PLACES: [i8; 8] = [0, 0, 1, 2, 3, 0, 4, 5];
        const ROUND: [u8; 12] = [4, 6, 7, 0, 2, 3, 4, 6, 7, 0, 2, 3];
        Self(ROUND[(PLACES[self.index()] + sixths + 3) as usize])
    }

    #[inline(always)]
    pub const fn opposite(self) -> Self {
        self.turned(4)
    }
}

/// A set of directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Dirs(u8);

impl Dirs {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0xFF);
    pub const EDGES: Self = Self(0b0101_0101);
    /// The six steps between hexes in axial coordinates.
    pub const HEX: Self = Self(0b1101_1101);
    /// Every other one of those. Jumps run in these, and sweep in the rest.
    pub const HEX_RUNS: Self = Self(0b0100_1001);

    #[inline(always)]
    pub const fn of(dir: Dir) -> Self {
        Self(1 << dir.index())
    }

    #[inline(always)]
    pub fn matching(mut test: impl FnMut(Dir) -> bool) -> Self {
        let mut bits = 0;
        for dir in Dir::ALL {
            bits |= u8::from(test(dir)) << dir.index();
        }
        Self(bits)
    }

    /// Its place among all 256 sets.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub const fn has(self, dir: Dir) -> bool {
        self.0 >> dir.index() & 1 == 1
    }

    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub const fn turned(self, eighths: i8) -> Self {
        Self(self.0.rotate_left(eighths as u32 % 8))
    }

    #[inline(always)]
    pub const fn only_if(self, is_kept: bool) -> Self {
        Self(self.0 * is_kept as u8)
    }

    /// JPS pruning: of these moves, the natural and forced neighbours after arriving in direction `dir`.
    /// Each of the others has a way round the cell that costs no more and takes its diagonal first.
    #[inline(always)]
    pub fn after(self, dir: Dir, corners: Diagonals) -> Self {
        static KEPT: [[[u8; 256]; 8]; 2] = {
            let mut kept = [[[0; 256]; 8]; 2];
            let mut entry = 0;
            while entry < 8 * 256 {
                let (dir, moves) = (Dir(entry as u8 % 8), Dirs((entry / 8) as u8));
                kept[0][dir.index()][moves.0 as usize] = moves.0 & moves.needed_round_corners(dir);
                kept[1][dir.index()][moves.0 as usize] = moves.0 & moves.needed_across_corners(dir);
                entry += 1;
            }
            kept
        };
        Self(KEPT[usize::from(corners.cut_corners())][dir.index()][self.0 as usize])
    }

    /// A wall beside the cell just left blocks the way round on that side.
    const fn needed_round_corners(self, dir: Dir) -> u8 {
        if dir.is_diagonal() {
            Self::onward(dir).0
        } else {
            Self::of(dir).0 | self.forced(dir, 3, 1) | self.forced(dir, 3, 2)
        }
    }

    /// With corner cutting, a wall beside this cell forces the diagonal past it.
    const fn needed_across_corners(self, dir: Dir) -> u8 {
        if dir.is_diagonal() {
            Self::onward(dir).0 | self.forced(dir, 3, 2)
        } else {
            Self::of(dir).0 | self.forced(dir, 2, 1)
        }
    }

    /// On each side of `dir` that lacks the move `missing` eighths round, the one `needed` round.
    const fn forced(self, dir: Dir, missing: i8, needed: i8) -> u8 {
        let left = Self::of(dir.turned(needed)).only_if(!self.has(dir.turned(missing)));
        let right = Self::of(dir.turned(-needed)).only_if(!self.has(dir.turned(-missing)));
        left.0 | right.0
    }

    /// Where a search goes from `dir` with no wall near: on, and along the parts of a diagonal.
    #[inline(always)]
    pub const fn onward(dir: Dir) -> Self {
        let seen_from_dir: u8 = if dir.is_diagonal() { 0b1000_0011 } else { 1 };
        Self(seen_from_dir.rotate_left(dir.0 as u32))
    }
}

impl Iterator for Dirs {
    type Item = Dir;

    #[inline(always)]
    fn next(&mut self) -> Option<Dir> {
        let dir = (self.0 != 0).then(|| Dir(self.0.trailing_zeros() as u8))?;
        self.0 &= self.0 - 1;
        Some(dir)
    }
}

impl BitAnd for Dirs {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Dirs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Dirs {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Offers `step(dir)` for each of `dirs`. Whether a neighbour improves is unpredictable, so all eight
/// are asked first with no branch.
#[inline(always)]
pub(crate) fn offer_wanted<N: Copy, V>(
    dirs: Dirs,
    step: impl Fn(Dir) -> Visit<N, V>,
    out: &mut impl Successors<N, V>,
) {
    for dir in dirs & Dirs::matching(|dir| out.wants(step(dir).node, step(dir).cost)) {
        out.offer(step(dir));
    }
}

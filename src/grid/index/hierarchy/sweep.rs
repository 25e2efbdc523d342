//! The ways within one cluster to several targets at once, by fast sweeping: passes in raster
//! order and back, with a SIMD lane for each target. That is far quicker than a flood for each.

use core::array;
use std::sync::LazyLock;

use bevy::math::{IVec2, Vec4};

use crate::grid::{CLUSTER_SIDE, Cell, Costmap, Dir, Dirs, STEP, Steps};

/// The cells across a cluster, with a rim of walls.
const WIDTH: usize = CLUSTER_SIDE as usize + 3;
const AREA: usize = WIDTH * WIDTH;
/// The cost of no way. It is finite, so that the difference of two is a number.
pub(crate) const NO_WAY: f32 = 1e30;
/// Sweeping ends when no cost falls by more than this.
const TOLERANCE: f32 = STEP as f32;
/// The nodes that one pass takes the time of.
const WORK_PER_PASS: u64 = 12;

/// A cell's place in a cluster's arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LocalCell(u16);

impl LocalCell {
    /// `offset` is from the cluster's corner.
    #[inline]
    pub fn at(offset: IVec2) -> Self {
        Self((offset.x + 1 + (offset.y + 1) * WIDTH as i32) as u16)
    }

    #[inline(always)]
    fn index(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    fn step(self, dir: Dir) -> Self {
        Self(
            self.0
                .wrapping_add_signed((dir.delta().x + dir.delta().y * WIDTH as i32) as i16),
        )
    }

    fn all() -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (Self::at(IVec2::ZERO).0..Self::at(IVec2::splat(CLUSTER_SIDE)).0 + 1).map(Self)
    }
}

/// For each cell and each of up to eight lanes, four bits: the next step, or that there is none.
#[derive(Clone, Debug)]
pub(crate) struct Signposts {
    codes: [u32; AREA],
    /// The step that each code below 8 stands for.
    dirs: [Dir; 8],
}

impl Signposts {
    pub const LANES: usize = 8;
    const AT_TARGET: u32 = 8;
    const NO_WAY: u32 = 9;

    #[inline(always)]
    fn code(&self, cell: LocalCell, lane: usize) -> u32 {
        self.codes[cell.index()] >> (8 * (lane % 4) + 4 * (lane / 4)) & 0xF
    }

    /// The steps from `cell` to the target of `lane`, if there is a way.
    #[inline]
    pub fn way(&self, mut cell: LocalCell, lane: usize) -> Option<impl Iterator<Item = Dir>> {
        (self.code(cell, lane) != Self::NO_WAY).then(|| {
            core::iter::from_fn(move || {
                let dir = *self.dirs.get(self.code(cell, lane) as usize)?;
                cell = cell.step(dir);
                Some(dir)
            })
        })
    }
}

/// One cluster's steps.
pub(crate) struct Sweeper {
    steps: Steps,
    /// The cost of each step from each cell.
    weights: [[f32; 8]; AREA],
    /// The work done so far.
    pub work: u64,
}

impl Sweeper {
    /// `visit` is called for each open cell.
    pub fn new(costmap: &Costmap, corner: IVec2, mut visit: impl FnMut(Cell, IVec2)) -> Self {
        let (storage, steps, mut tolled) = (&costmap.lattice.storage, costmap.steps, Vec::new());
        let (mut costs, mut moves) = ([NO_WAY; AREA], [Dirs::NONE; AREA]);
        for b in corner.y..(corner.y + CLUSTER_SIDE + 1).min(storage.extent().y) {
            let line = storage.line(b);
            for a in line.start.max(corner.x)..line.end.min(corner.x + CLUSTER_SIDE + 1) {
                let (cell, offset) = (storage.cell_at(IVec2::new(a, b)), IVec2::new(a, b) - corner);
                let (tile, local) = (costmap.tile(cell), LocalCell::at(offset).index());
                if tile.cost != 0 {
                    (costs[local], moves[local]) = (tile.cost.into(), tile.moves);
                    tolled.extend((!tile.is_ordinary()).then_some((cell, local)));
                    visit(cell, offset);
                }
            }
        }
        /// What each set of legal moves adds to each step.
        static BARRIERS: LazyLock<[[f32; 8]; 256]> = LazyLock::new(|| {
            array::from_fn(|set| {
                array::from_fn(|dir| if set >> dir & 1 == 1 { 0.0 } else { NO_WAY })
            })
        });
        let (barriers, lengths) = (&*BARRIERS, Dir::ALL.map(|dir| steps.length(dir) as f32));
        let mut weights = [[NO_WAY; 8]; AREA];
        for cell in LocalCell::all() {
            let barrier = &barriers[moves[cell.index()].index()];
            weights[cell.index()] = array::from_fn(|dir| {
                lengths[dir] * costs[cell.step(Dir::ALL[dir]).index()] + barrier[dir]
            });
        }
        for (cell, local) in tolled {
            Dirs::ALL.for_each(|dir| weights[local][dir.index()] += costmap.toll(cell, dir) as f32);
        }
        Self {
            steps,
            weights,
            work: 2 * WORK_PER_PASS,
        }
    }

    /// The ways to `targets`, each with its lane, and their costs. There are four lanes to a quad.
    pub fn solve<const QUADS: usize>(
        &mut self,
        targets: impl Iterator<Item = (LocalCell, usize)>,
    ) -> (Signposts, LaneCosts<QUADS>) {
        let mut costs = LaneCosts([[Vec4::splat(NO_WAY); QUADS]; AREA]);
        targets.for_each(|(cell, lane)| costs.0[cell.index()][lane / 4][lane % 4] = 0.0);
        self.pass::<QUADS, 4>(&mut costs, LocalCell::all());
        while self.pass::<QUADS, 0>(&mut costs, LocalCell::all().rev())
            && self.pass::<QUADS, 4>(&mut costs, LocalCell::all())
        {}
        (self.signposts(&costs), costs)
    }

    /// Relaxes the four steps from `FIRST` on, of which the first leads to the cell just passed.
    /// Returns whether any cost fell by much.
    #[inline(never)]
    fn pass<const QUADS: usize, const FIRST: u8>(
        &mut self,
        costs: &mut LaneCosts<QUADS>,
        cells: impl Iterator<Item = LocalCell>,
    ) -> bool {
        self.work += WORK_PER_PASS;
        let (mut before, mut fall) = ([Vec4::splat(NO_WAY); QUADS], Vec4::ZERO);
        for cell in cells {
            let weights = &self.weights[cell.index()];
            for (quad, before) in before.iter_mut().enumerate() {
                let by = |turn| {
                    costs.0[cell.step(Dir::new(FIRST + turn)).index()][quad]
                        + weights[usize::from(FIRST + turn)]
                };
                let old = costs.0[cell.index()][quad];
                *before = (*before + weights[usize::from(FIRST)])
                    .min(by(1).min(by(2)).min(by(3).min(old)));
                fall = fall.max(old - *before);
                costs.0[cell.index()][quad] = *before;
            }
        }
        fall.max_element() > TOLERANCE
    }

    #[inline(never)]
    fn signposts<const QUADS: usize>(&mut self, costs: &LaneCosts<QUADS>) -> Signposts {
        /// Adding this leaves a small whole number in the low bits.
        const TO_BITS: f32 = (1 << 23) as f32;
        self.work += 2 * WORK_PER_PASS;
        let mut signposts = Signposts {
            codes: [0; AREA],
            dirs: Dir::ALL,
        };
        signposts.dirs.sort_by_key(|&dir| self.steps.rank(dir));
        let ranks = Dir::ALL.map(|dir| Vec4::splat(self.steps.rank(dir).into()));
        let [at_target, no_way] =
            [Signposts::AT_TARGET, Signposts::NO_WAY].map(|code| Vec4::splat(code as f32));
        for cell in LocalCell::all() {
            let (weights, mut packed) = (&self.weights[cell.index()], Vec4::splat(TO_BITS));
            for quad in 0..QUADS {
                // Of the steps that are as cheap as the cell's own way, the first in rank.
                let (own, mut code) = (costs.0[cell.index()][quad], at_target);
                for dir in Dir::ALL {
                    let cost = costs.0[cell.step(dir).index()][quad] + weights[dir.index()];
                    code = code.min(
                        Vec4::select(cost.cmpgt(own), at_target, Vec4::ZERO) + ranks[dir.index()],
                    );
                }
                packed += Vec4::select(own.cmplt(Vec4::splat(NO_WAY)), code, no_way)
                    * (1 << (4 * quad)) as f32;
            }
            signposts.codes[cell.index()] =
                u32::from_le_bytes(packed.to_array().map(|code| code.to_bits() as u8));
        }
        signposts
    }
}

/// The cost from each cell to each lane's target.
pub(crate) struct LaneCosts<const QUADS: usize>([[Vec4; QUADS]; AREA]);

impl<const QUADS: usize> LaneCosts<QUADS> {
    #[inline(always)]
    pub fn of(&self, cell: LocalCell, lane: usize) -> f32 {
        self.0[cell.index()][lane / 4][lane % 4]
    }
}

//! The tiles that a straight line passes, by grid traversal in exact integers.

use core::cmp::Ordering;

use bevy::math::{I64Vec2, Vec2};
use smallvec::SmallVec;

use crate::grid::{Cell, Costmap, Dir, Dirs};

/// Points are exact to one part in this many of a tile.
const PARTS: i64 = 256;

/// A point on the lattice, from the centre of the tile where a [`Ray`] began.
#[derive(Clone, Copy, Default)]
pub(crate) struct RayPoint(I64Vec2);

impl RayPoint {
    pub fn centre_of(tile: I64Vec2) -> Self {
        Self(tile * PARTS)
    }

    pub fn near(point: Vec2) -> Self {
        Self((point * PARTS as f32).as_i64vec2())
    }
}

/// A face by which a line may leave each tile. It meets the next at `gap / speed` of its length.
#[derive(Clone, Copy)]
struct Exit {
    dir: Dir,
    gap: i64,
    speed: i64,
}

impl Exit {
    fn order(&self, other: &Self) -> Ordering {
        (self.gap * other.speed).cmp(&(other.gap * self.speed))
    }
}

/// A point that moves in straight lines, and the tile that it is on.
pub(crate) struct Ray<'a> {
    costmap: &'a Costmap,
    cell: Cell,
    tile: I64Vec2,
    point: RayPoint,
}

impl<'a> Ray<'a> {
    pub fn from_centre(costmap: &'a Costmap, cell: Cell) -> Self {
        Self {
            costmap,
            cell,
            tile: I64Vec2::ZERO,
            point: RayPoint::default(),
        }
    }

    /// Moves to `end`, and returns the most that `entry` gives for a step on the way. There is nothing if
    /// it bars one, or if a tile that is entered, with its offset, is not `is_passable`.
    #[inline(always)]
    pub fn trace(
        &mut self,
        end: RayPoint,
        entry: impl Fn(Cell, Dir) -> Option<u64>,
        is_passable: impl Fn(Cell, I64Vec2) -> bool,
    ) -> Option<u64> {
        let (lattice, steps) = (&self.costmap.lattice, self.costmap.steps);
        let along = |line, dir: Dir| steps.twice_dot(line, dir.delta().as_i64vec2());
        let faces = if steps.is_hex() {
            Dirs::HEX
        } else {
            Dirs::EDGES
        };
        let start = core::mem::replace(&mut self.point, end).0;
        let exit = |dir| Exit {
            dir,
            gap: PARTS + along(self.tile * PARTS - start, dir),
            speed: along(end.0 - start, dir),
        };
        let mut exits: SmallVec<[Exit; 3]> = faces.map(exit).filter(|it| it.speed > 0).collect();

        let mut costliest = 0;
        while let Some(first) =
            (exits.iter().copied().min_by(Exit::order)).filter(|it| it.gap < it.speed)
        {
            let tied = (exits.iter()).find(|it| it.dir != first.dir && it.order(&first).is_eq());
            let (cell, first) = (self.cell, first.dir);
            let (dir, entered) = match tied.map(|it| it.dir) {
                None => (first, entry(cell, first)?),
                Some(other) if steps.is_hex() => {
                    (first, entry(cell, first)?.max(entry(cell, other)?))
                }
                Some(other) => {
                    let corner = Dir::towards(first.delta() + other.delta());
                    let round = |a, b| entry(cell, a).and(entry(lattice.step(cell, a), b));
                    match steps.dirs {
                        Dirs::EDGES => (corner, round(first, other)?.max(round(other, first)?)),
                        _ => (corner, entry(cell, corner)?),
                    }
                }
            };
            let offset = dir.delta().as_i64vec2();
            (self.cell, self.tile) = (lattice.step(cell, dir), self.tile + offset);
            is_passable(self.cell, self.tile).then_some(())?;
            exits
                .iter_mut()
                .for_each(|it| it.gap += PARTS * along(offset, it.dir));
            costliest = entered.max(costliest);
        }
        Some(costliest)
    }
}

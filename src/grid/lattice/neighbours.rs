//! The cells beside a cell, across seams too.

use bevy::math::{BVec2, IVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{Cell, Dir, Lattice, SignedTilePos};

impl Lattice {
    #[inline(always)]
    pub fn step(&self, cell: Cell, dir: Dir) -> Cell {
        self.leap(cell, dir, 1)
    }

    #[inline(always)]
    pub fn leap(&self, cell: Cell, dir: Dir, steps: u32) -> Cell {
        if self.crosses_seam(cell, dir, steps)
            && let Some(end) = self.shifted(cell, dir.delta() * steps as i32)
        {
            return end;
        }
        self.storage.leap(cell, dir, steps)
    }

    /// Whether a run from `cell` leaves the storage, if that has seams.
    #[inline(always)]
    pub fn crosses_seam(&self, cell: Cell, dir: Dir, steps: u32) -> bool {
        let storage = &self.storage;
        self.has_seams
            && (storage.is_before_first(cell)
                || !storage
                    .pos_at(storage.coords(cell) + dir.delta() * steps as i32)
                    .within_map_bounds(&storage.size))
    }

    /// The cell that is `offset` from `cell`, unless either is padding.
    #[inline(never)]
    pub fn shifted(&self, cell: Cell, offset: IVec2) -> Option<Cell> {
        let coords = self.coords_of(self.storage.slot(cell)?) + offset;
        self.storage.cell(TilePos::from_signed(
            self.in_ring(self.storage.pos_at(coords).signed()),
        ))
    }

    /// The axes on which a step from `cell` may cross a seam.
    #[inline(always)]
    pub fn seams_at(&self, cell: Cell) -> BVec2 {
        self.seams_within(cell, 1)
    }

    #[inline(always)]
    pub fn seams_within(&self, cell: Cell, steps: u32) -> BVec2 {
        if !self.has_seams {
            return BVec2::FALSE;
        }
        self.storage.slot(cell).map_or(BVec2::FALSE, |slot| {
            let (slot, reach) = (
                slot.signed(),
                IVec2::splat((steps * self.step_reach()) as i32),
            );
            self.is_ring & (slot.cmplt(reach) | (slot + reach).cmpge(self.period()))
        })
    }

    /// The cell in each direction.
    #[inline(always)]
    pub fn neighbours(&self, cell: Cell) -> [Cell; 8] {
        if self.seams_at(cell).any() {
            Dir::ALL.map(|dir| self.step(cell, dir))
        } else {
            core::array::from_fn(|dir| self.storage.step(cell, Dir::ALL[dir]))
        }
    }

    /// The eight cells around `cell`, and itself.
    #[inline]
    pub fn block(&self, cell: Cell) -> [Cell; 9] {
        let around = self.neighbours(cell);
        core::array::from_fn(|index| *around.get(index).unwrap_or(&cell))
    }

    /// The direction of the one step from `from` to `to`, both on the map.
    #[inline]
    pub fn direction(&self, from: TilePos, to: TilePos) -> Option<Dir> {
        let delta = self.shortest(self.coords_of(to) - self.coords_of(from));
        (delta.abs().max_element() == 1).then(|| Dir::towards(delta))
    }
}

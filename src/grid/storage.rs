//! The flat arrays: a rectangle of slots, numbered from (0, 0) as tiles are.
//!
//! Every map type is a sheared square lattice with coordinates `(a, b)`: axial for hexes, diamond
//! for staggered maps. A cell's index is `a + b * stride`, so each direction is one constant
//! offset on every topology, with no parity rule. Padding cells, which are walls, surround the map.

use bevy::math::IVec2;
use bevy_ecs_tilemap::{
    map::{HexCoordSystem, IsoCoordSystem, TilemapSize, TilemapType},
    tiles::TilePos,
};

use crate::grid::{Dir, SignedTilePos};

/// An index into a grid's flat arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Cell(pub u32);

impl Cell {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The map's lines are its rows, or its columns if `transposed`. Line `b` is contiguous, and
/// starts at `a = (b * shear + phase) / 2`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Storage {
    #[cfg_attr(feature = "serde", serde(with = "crate::serde_with::Size"))]
    pub size: TilemapSize,
    transposed: bool,
    shear: i32,
    phase: i32,
    stride: i32,
    origin: i32,
    /// `2^64` over twice the distance between the starts of two lines.
    reciprocal: u64,
    offsets: [i32; 8],
}

impl Storage {
    /// `size` must be within a few times [`Grid::MAX_TILES`](super::Grid::MAX_TILES).
    pub fn new(size: TilemapSize, map_type: TilemapType) -> Self {
        let (transposed, shear, phase) = match map_type {
            TilemapType::Hexagon(HexCoordSystem::RowOdd) => (false, -1, 1),
            TilemapType::Hexagon(HexCoordSystem::RowEven) => (false, -1, 0),
            TilemapType::Hexagon(HexCoordSystem::ColumnOdd) => (true, -1, 1),
            TilemapType::Hexagon(HexCoordSystem::ColumnEven) => (true, -1, 0),
            TilemapType::Isometric(IsoCoordSystem::Staggered) => (true, 2, 0),
            _ => (false, 0, 0),
        };
        // A sheared step can land two cells off the end of a line.
        let stride = if transposed { size.y } else { size.x } as i32 + 3;
        Self {
            size,
            transposed,
            shear,
            phase,
            stride,
            origin: 2 * stride + 2,
            reciprocal: u64::MAX / (2 * stride + shear) as u64 + 1,
            offsets: Dir::ALL.map(|dir| dir.delta().x + dir.delta().y * stride),
        }
    }

    /// The length of an array with a slot for every cell, and for all within two steps of one.
    pub fn len(&self) -> usize {
        let lines = self.extent().y;
        (2 * self.origin + lines * self.stride + self.line_start(lines) + 2) as usize
    }

    pub fn tile_count(&self) -> usize {
        self.size.x as usize * self.size.y as usize
    }

    /// The length of a line, and the number of lines.
    pub fn extent(&self) -> IVec2 {
        self.oriented(IVec2::new(self.size.x as i32, self.size.y as i32))
    }

    /// The least and greatest `a` on the map.
    pub fn a_range(&self) -> (i32, i32) {
        let extent = self.extent();
        let last = self.line_start(extent.y);
        (last.min(0), extent.x + last.max(0))
    }

    /// The values of `a` that line `b` has on the map.
    pub fn line(&self, b: i32) -> core::ops::Range<i32> {
        self.line_start(b)..self.line_start(b) + self.extent().x
    }

    pub fn first_of_line(&self, b: i32) -> Cell {
        self.cell_at(IVec2::new(self.line_start(b), b))
    }

    #[inline(always)]
    pub fn line_start(&self, b: i32) -> i32 {
        (b * self.shear + self.phase) >> 1
    }

    /// From `(x, y)` to `(along a line, across the lines)`, or back.
    #[inline(always)]
    pub fn oriented(&self, v: IVec2) -> IVec2 {
        if self.transposed {
            IVec2::new(v.y, v.x)
        } else {
            v
        }
    }

    #[inline(always)]
    pub fn cell(&self, pos: TilePos) -> Option<Cell> {
        pos.within_map_bounds(&self.size)
            .then(|| self.cell_at(self.coords_of(pos)))
    }

    /// Lattice coordinates of a position, which need not be on the map.
    #[inline(always)]
    pub fn coords_of(&self, pos: TilePos) -> IVec2 {
        let v = self.oriented(pos.signed());
        IVec2::new(v.x + self.line_start(v.y), v.y)
    }

    #[inline(always)]
    pub fn cell_at(&self, coords: IVec2) -> Cell {
        Cell((self.origin + coords.x + coords.y * self.stride) as u32)
    }

    /// The position at `coords`, which is out of bounds if they are off the map.
    #[inline(always)]
    pub fn pos_at(&self, coords: IVec2) -> TilePos {
        let v = self.oriented(IVec2::new(coords.x - self.line_start(coords.y), coords.y));
        TilePos::from_signed(v)
    }

    /// Lattice coordinates of a cell, which must be on the map.
    #[inline(always)]
    pub fn coords(&self, cell: Cell) -> IVec2 {
        let index = cell.0 as i32 - self.origin;
        let twice = u128::from((2 * index + 1 - self.phase) as u32);
        let b = ((twice * u128::from(self.reciprocal)) >> 64) as i32;
        IVec2::new(index - b * self.stride, b)
    }

    #[inline(always)]
    pub fn pos(&self, cell: Cell) -> TilePos {
        self.pos_at(self.coords(cell))
    }

    /// Whether `cell` is padding that has no coordinates.
    #[inline(always)]
    pub fn is_before_first(&self, cell: Cell) -> bool {
        (cell.0 as i32) < self.origin
    }

    /// The slot of any cell but padding.
    #[inline]
    pub fn slot(&self, cell: Cell) -> Option<TilePos> {
        let pos = (!self.is_before_first(cell)).then(|| self.pos(cell))?;
        pos.within_map_bounds(&self.size).then_some(pos)
    }

    /// It is not the grid's step from a cell on a seam.
    #[inline(always)]
    pub fn step(&self, cell: Cell, dir: Dir) -> Cell {
        self.leap(cell, dir, 1)
    }

    #[inline(always)]
    pub fn leap(&self, cell: Cell, dir: Dir, steps: u32) -> Cell {
        let offset = self.offsets[dir.index()] * steps as i32;
        Cell(cell.0.wrapping_add_signed(offset))
    }

    /// Every cell but padding.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let storage = *self;
        (0..self.extent().y).flat_map(move |b| {
            let first = storage.first_of_line(b).0;
            (first..first + storage.extent().x as u32).map(Cell)
        })
    }

    /// The most that x or y differ between a cell and the eight around it.
    pub fn step_reach(&self) -> u32 {
        if self.shear == 0 { 1 } else { 2 }
    }

    /// 2 on each axis along which odd and even lines differ, and 1 on the others.
    pub fn parity(&self) -> IVec2 {
        self.oriented(IVec2::new(1, 1 + self.shear.rem_euclid(2)))
    }
}

//! Where each of a grid's positions is kept, and which are neighbours.
//!
//! The [`Storage`] may be a ring buffer on either axis: `slot = (position - anchor) mod period`. A step
//! off one end then comes in at the other, across a *seam*. A map that wraps fills its ring. A world
//! that streams leaves a gap in it, so its area can slide with no cell moved or renumbered.

mod images;
mod neighbours;

use core::ops::Range;

use bevy::math::{BVec2, IRect, IVec2, UVec2};
use bevy_ecs_tilemap::{
    map::{TilemapSize, TilemapType},
    tiles::TilePos,
};

use crate::grid::{
    Cell, SignedTilePos, Storage, Wrap, area_at, overlap, overlaps, positions_in, size_of_area,
};

/// The slots that part the two ends of a sliding area. A step reaches across at most two.
const GAP: i32 = 4;
/// Storage of this many times the tiles in use, or in a map of 64², is given up.
const MOST_WASTE: usize = 8;

/// How much storage an area gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Room {
    Exact,
    /// Enough to slide, and to grow by a quarter, in place.
    ToSlide,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Lattice {
    pub storage: Storage,
    /// The area's least position, and its size.
    min: IVec2,
    #[cfg_attr(feature = "serde", serde(with = "crate::serde_with::Size"))]
    pub size: TilemapSize,
    /// The greatest position up to `min` that is kept in slot (0, 0).
    anchor: IVec2,
    is_ring: BVec2,
    pub wrap: Wrap,
    is_hex: bool,
    /// Whether any position differs from its slot.
    is_shifted: bool,
    has_seams: bool,
}

/// Laying an area out.
impl Lattice {
    /// `area` must have passed [`Grid::check_area`](super::Grid::check_area), and `wrap` must suit it.
    pub fn new(area: IRect, map_type: TilemapType, wrap: Wrap, room: Room) -> Self {
        let size = size_of_area(area).as_ivec2();
        let parity = Storage::new(TilemapSize::default(), map_type).parity();
        let anchor = area.min - area.min.rem_euclid(parity);
        let slides = BVec2::splat(room == Room::ToSlide) & !wrap.axes();
        let roomy = (size + size / 4 + GAP + 1) & !1;
        let exact = IVec2::select(wrap.axes(), size, size + area.min - anchor);
        let slots = IVec2::select(slides, roomy, exact).as_uvec2();
        let lattice = Self {
            storage: Storage::new(slots.into(), map_type),
            anchor,
            is_ring: slides | wrap.axes(),
            wrap,
            is_hex: matches!(map_type, TilemapType::Hexagon(_)),
            has_seams: (slides | wrap.axes()).any(),
            ..Self::default()
        };
        lattice.over(area)
    }

    /// The same storage under another area, if that suits it.
    pub fn slid_to(&self, area: IRect) -> Option<Self> {
        let (slid, period) = (self.over(area), self.period());
        let size = size_of_area(area).as_ivec2();
        let is_within = area.min.cmpge(self.anchor) & area.max.cmplt(self.anchor + period);
        let fits = (self.is_ring & (size + GAP).cmple(period)) | (!self.is_ring & is_within);
        let is_used = self.storage.tile_count() <= MOST_WASTE * slid.tile_count().max(64 * 64);
        ((fits | self.wrap.axes()).all() && self.wraps_alike(&slid) && is_used).then_some(slid)
    }

    fn over(mut self, area: IRect) -> Self {
        (self.min, self.size) = (area.min, size_of_area(area).into());
        let period = self.period().max(IVec2::ONE);
        let latest = area.min - (area.min - self.anchor).rem_euclid(period);
        self.anchor = IVec2::select(self.is_ring, latest, self.anchor);
        self.is_shifted = self.anchor != IVec2::ZERO || area.max.cmpge(period).any();
        self
    }

    /// Whether the two join the same edges.
    pub fn wraps_alike(&self, other: &Self) -> bool {
        let (a, b) = (self.area(), other.area());
        self.wrap == other.wrap
            && ((a.min.cmpeq(b.min) & a.max.cmpeq(b.max)) | !self.wrap.axes()).all()
    }

    /// Whether a position that is in both areas has the same cell in both.
    pub fn shares_cells_with(&self, other: &Self) -> bool {
        (self.storage, self.is_ring, self.wrap) == (other.storage, other.is_ring, other.wrap)
            && self.slot_of(other.anchor) == IVec2::ZERO
    }

    /// Whether every position in `area` has a cell, even if it is now another position's.
    pub fn can_store(&self, area: IRect) -> bool {
        self.stored(TilePos::from_signed(area.min))
            .and(self.stored(TilePos::from_signed(area.max)))
            .is_some()
    }

    fn period(&self) -> IVec2 {
        UVec2::from(self.storage.size).as_ivec2()
    }

    pub fn area(&self) -> IRect {
        area_at(self.min, self.size)
    }

    /// The length of an array with a slot for every cell, and for all within two steps of one.
    pub fn len(&self) -> usize {
        self.storage.len()
    }

    pub fn tile_count(&self) -> usize {
        self.size.x as usize * self.size.y as usize
    }

    /// Past this many edited cells, one pass over the map is quicker than the 3×3 block of each.
    pub fn wholesale_count(&self) -> usize {
        self.tile_count() / 8 + 8
    }

    pub fn is_shifted(&self) -> bool {
        self.is_shifted
    }

    pub fn has_seams(&self) -> bool {
        self.has_seams
    }

    /// The most that x or y differ between a cell and the eight around it.
    pub fn step_reach(&self) -> u32 {
        self.storage.step_reach()
    }
}

/// Positions, lattice coordinates and cells.
impl Lattice {
    #[inline(always)]
    pub fn contains(&self, pos: TilePos) -> bool {
        let local = UVec2::from(pos).wrapping_sub(self.min.as_uvec2());
        local.x < self.size.x && local.y < self.size.y
    }

    #[inline(always)]
    pub fn cell(&self, pos: TilePos) -> Option<Cell> {
        self.contains(pos).then(|| {
            self.cell_in(if self.is_shifted {
                self.slot_of(pos.signed())
            } else {
                pos.signed()
            })
        })
    }

    /// The cell in which `pos` is or was kept.
    pub fn stored(&self, pos: TilePos) -> Option<Cell> {
        self.storage
            .cell(TilePos::from_signed(self.slot_of(pos.signed())))
    }

    #[inline(always)]
    fn slot_of(&self, pos: IVec2) -> IVec2 {
        self.in_ring(pos.wrapping_sub(self.anchor))
    }

    /// A slot that may be off the end of a ring, brought onto it.
    #[inline(always)]
    pub fn in_ring(&self, slot: IVec2) -> IVec2 {
        modulo(slot, self.period(), self.is_ring)
    }

    #[inline(always)]
    fn cell_in(&self, slot: IVec2) -> Cell {
        self.storage
            .cell_at(self.storage.coords_of(TilePos::from_signed(slot)))
    }

    #[inline(always)]
    pub fn coords_of(&self, pos: TilePos) -> IVec2 {
        self.storage.coords_of(pos)
    }

    /// The cell at `coords`, which must be on the map or within two steps of it.
    #[inline(always)]
    pub fn cell_at(&self, coords: IVec2) -> Cell {
        if self.is_shifted | self.has_seams {
            self.cell_in(self.slot_of(self.storage.pos_at(coords).signed()))
        } else {
            self.storage.cell_at(coords)
        }
    }

    /// The position at `coords`, which may be off the map.
    #[inline(always)]
    pub fn pos_at(&self, coords: IVec2) -> TilePos {
        self.wrapped(self.storage.pos_at(coords))
    }

    /// `pos`, brought onto the map along each axis that wraps.
    #[inline(always)]
    pub fn wrapped(&self, pos: TilePos) -> TilePos {
        if self.wrap == Wrap::None {
            return pos;
        }
        let local = modulo(
            pos.signed().wrapping_sub(self.min),
            self.period(),
            self.wrap.axes(),
        );
        TilePos::from_signed(local.wrapping_add(self.min))
    }

    /// Lattice coordinates of a cell, which must not be padding.
    #[inline(always)]
    pub fn coords(&self, cell: Cell) -> IVec2 {
        if self.is_shifted {
            self.coords_of(self.pos(cell))
        } else {
            self.storage.coords(cell)
        }
    }

    #[inline(always)]
    pub fn pos(&self, cell: Cell) -> TilePos {
        let slot = self.storage.pos(cell);
        if !self.is_shifted {
            return slot;
        }
        let pos = slot.signed() + self.anchor;
        TilePos::from_signed(IVec2::select(
            pos.cmplt(self.min) & self.is_ring,
            pos + self.period(),
            pos,
        ))
    }

    /// The parts of the area that are kept in a box of slots.
    pub fn areas_in(&self, slots: IRect) -> impl Iterator<Item = IRect> {
        let laps = IRect {
            min: IVec2::ZERO,
            max: IVec2::from(self.is_ring),
        };
        positions_in(laps).filter_map(move |lap| {
            let shift = self.anchor + lap.signed() * self.period();
            let part = IRect {
                min: slots.min + shift,
                max: slots.max + shift,
            };
            overlaps(part, self.area()).then(|| overlap(part, self.area()))
        })
    }

    /// Every position in the area, row by row.
    pub fn positions(&self) -> impl Iterator<Item = TilePos> + use<> {
        positions_in(self.area())
    }

    /// Every position in the area, with its cell.
    pub fn tiles(&self) -> impl Iterator<Item = (TilePos, Cell)> + use<> {
        let lattice = *self;
        self.positions()
            .filter_map(move |pos| Some((pos, lattice.cell(pos)?)))
    }

    /// The values of `b` that the area has.
    pub fn lines(&self) -> Range<i32> {
        let IRect { min, max } = self.area();
        self.storage.oriented(min).y..self.storage.oriented(max).y + 1
    }

    /// The values of `a` that line `b` has in the area.
    pub fn line(&self, b: i32) -> Range<i32> {
        let (IRect { min, max }, start) = (self.area(), self.storage.line_start(b));
        start + self.storage.oriented(min).x..start + self.storage.oriented(max).x + 1
    }
}

/// `value mod period` on each of `axes`. Most values are within it, or one lap past.
#[inline(always)]
fn modulo(value: IVec2, period: IVec2, axes: BVec2) -> IVec2 {
    let reduce = |value: i32, period: i32, is_periodic: bool| match value {
        _ if !is_periodic || (value as u32) < period as u32 => value,
        _ if (value.wrapping_sub(period) as u32) < period as u32 => value - period,
        _ => value.rem_euclid(period),
    };
    IVec2::new(
        reduce(value.x, period.x, axes.x),
        reduce(value.y, period.y, axes.y),
    )
}

//! Positions on both sides of the origin.

use bevy::math::{IRect, IVec2, UVec2};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

/// A grid's positions may be negative. A `TilePos` holds them in two's complement, so those that are
/// not negative are the numbers that they always were.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// let west = TilePos::from_signed(IVec2::new(-3, 7));
/// assert_eq!(west.signed() + IVec2::X * 5, TilePos::new(2, 7).signed());
/// ```
pub trait SignedTilePos: Copy {
    /// The position with these coordinates.
    fn from_signed(coords: IVec2) -> Self;

    /// Its coordinates, to compare or to do arithmetic on.
    fn signed(self) -> IVec2;
}

impl SignedTilePos for TilePos {
    #[inline(always)]
    fn from_signed(coords: IVec2) -> Self {
        coords.as_uvec2().into()
    }

    #[inline(always)]
    fn signed(self) -> IVec2 {
        UVec2::from(self).as_ivec2()
    }
}

/// No tile's coordinate is further from 0 than this, so that sums of a few cannot overflow.
pub(crate) const FARTHEST: i32 = 1 << 27;

/// A box of tiles includes both its corners. This one has every position.
pub(crate) const EVERYWHERE: IRect = IRect {
    min: IVec2::splat(-2 * FARTHEST),
    max: IVec2::splat(2 * FARTHEST),
};

/// The box of `size` tiles whose least corner is `min`.
pub(crate) fn area_at(min: IVec2, size: TilemapSize) -> IRect {
    let max = min.saturating_add_unsigned(size.into()) - 1;
    IRect { min, max }
}

/// The tiles whose x and y are within `radius` of those of `centre`.
pub(crate) fn around(centre: TilePos, radius: u32) -> IRect {
    let centre = centre.signed().clamp(EVERYWHERE.min, EVERYWHERE.max);
    let radius = radius.min(4 * FARTHEST as u32) as i32;
    IRect {
        min: centre - radius,
        max: centre + radius,
    }
}

pub(crate) fn size_of_area(area: IRect) -> UVec2 {
    let size = area.max.as_i64vec2() - area.min.as_i64vec2() + 1;
    size.map(|side| side.clamp(0, u32::MAX.into())).as_uvec2()
}

/// The tiles in both boxes. Its corners are crossed if there are none.
pub(crate) fn overlap(a: IRect, b: IRect) -> IRect {
    IRect {
        min: a.min.max(b.min),
        max: a.max.min(b.max),
    }
}

pub(crate) fn overlaps(a: IRect, b: IRect) -> bool {
    a.min.max(b.min).cmple(a.max.min(b.max)).all()
}

/// The positions in a box, row by row.
pub(crate) fn positions_in(IRect { min, max }: IRect) -> impl Iterator<Item = TilePos> + Clone {
    (min.y..max.y + 1)
        .flat_map(move |y| (min.x..max.x + 1).map(move |x| TilePos::from_signed(IVec2::new(x, y))))
}

/// The positions in `area` and not in `hole`, in time that grows with their number.
pub(crate) fn positions_outside(area: IRect, hole: IRect) -> impl Iterator<Item = TilePos> {
    let level = IRect {
        min: area.min.with_y(hole.min.y),
        max: area.max.with_y(hole.max.y),
    };
    let sides = [
        IRect {
            max: area.max.with_y(hole.min.y - 1),
            ..area
        },
        IRect {
            max: level.max.with_x(hole.min.x - 1),
            ..level
        },
        IRect {
            min: level.min.with_x(hole.max.x + 1),
            ..level
        },
        IRect {
            min: area.min.with_y(hole.max.y + 1),
            ..area
        },
    ];
    sides
        .into_iter()
        .flat_map(move |side| positions_in(overlap(side, area)))
}

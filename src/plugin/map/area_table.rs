//! A value for each position of an area that may slide and grow.

use bevy::math::{IRect, UVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{overlap, positions_in, size_of_area};

/// A table of this many times the area is given up.
const MOST_WASTE: u64 = 16;

/// A ring buffer on both axes. A position that comes into the area has the value that another left behind.
#[derive(Default)]
pub(crate) struct AreaTable<T> {
    area: IRect,
    /// A power of two each way.
    period: UVec2,
    /// Empty until a value is written.
    values: Vec<T>,
}

impl<T: Copy + Default> AreaTable<T> {
    /// Becomes a table for `area`, and keeps the values of the positions that were in it before.
    pub fn fit(&mut self, area: IRect) {
        let period = size_of_area(area).map(u32::next_power_of_two);
        let count = |period: UVec2| period.as_u64vec2().element_product();
        if period.cmpgt(self.period).any() || count(self.period) > MOST_WASTE * count(period) {
            let old = core::mem::replace(
                self,
                Self {
                    area,
                    period,
                    values: Vec::new(),
                },
            );
            if !old.is_blank() {
                positions_in(overlap(old.area, area))
                    .for_each(|pos| *self.get_mut(pos) = old.get(pos));
            }
        }
        self.area = area;
    }

    pub fn is_blank(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    fn index(&self, pos: TilePos) -> usize {
        let slot = UVec2::from(pos) & self.period.wrapping_sub(UVec2::ONE);
        slot.y as usize * self.period.x as usize + slot.x as usize
    }

    #[inline]
    pub fn get(&self, pos: TilePos) -> T {
        self.values
            .get(self.index(pos))
            .copied()
            .unwrap_or_default()
    }

    /// The table must have been [fitted](Self::fit).
    #[inline]
    pub fn get_mut(&mut self, pos: TilePos) -> &mut T {
        if self.is_blank() {
            self.values = vec![T::default(); self.period.x as usize * self.period.y as usize];
        }
        let index = self.index(pos);
        &mut self.values[index]
    }
}

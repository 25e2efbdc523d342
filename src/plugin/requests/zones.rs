//! Finding the units that an edit can affect, without looking at the others.

use bevy::math::{URect, UVec2};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::plugin::Slot;

/// The map is cut into at most this many zones each way.
const ACROSS: usize = 32;
/// The least side of a zone, in tiles.
const LEAST_SIDE: u32 = 8;
const COLUMNS: usize = ACROSS * ACROSS;
const ROWS: usize = COLUMNS + ACROSS;

pub(crate) const EVERYWHERE: URect = URect {
    min: UVec2::ZERO,
    max: UVec2::MAX,
};

/// The tiles whose x and y are within `radius` of `centre`'s.
pub(crate) fn around(centre: UVec2, radius: u32) -> URect {
    URect {
        min: centre.saturating_sub(UVec2::splat(radius)),
        max: centre.saturating_add(UVec2::splat(radius)),
    }
}

/// Where a unit is listed.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    crossed: SmallVec<[u16; 12]>,
    /// The zones in which a cheaper tile could matter.
    watched: Option<URect>,
}

impl Listing {
    fn each_set(&self, mut visit: impl FnMut(usize)) {
        self.crossed.iter().for_each(|&zone| visit(zone.into()));
        if let Some(URect { min, max }) = self.watched {
            (COLUMNS + min.x as usize..COLUMNS + max.x as usize + 1).for_each(&mut visit);
            (ROWS + min.y as usize..ROWS + max.y as usize + 1).for_each(visit);
        }
    }
}

/// The units whose paths cross each zone, then those watching each column, and each row, of zones.
pub(crate) struct Zones {
    pub size: TilemapSize,
    shift: UVec2,
    sets: Vec<FixedBitSet>,
}

impl Default for Zones {
    fn default() -> Self {
        Self::new(TilemapSize::default())
    }
}

impl Zones {
    pub fn new(size: TilemapSize) -> Self {
        let shift = |side: u32| {
            side.div_ceil(ACROSS as u32)
                .next_power_of_two()
                .ilog2()
                .max(LEAST_SIDE.ilog2())
        };
        Self {
            size,
            shift: UVec2::from(size).map(shift),
            sets: vec![FixedBitSet::default(); ROWS + ACROSS],
        }
    }

    fn zone(&self, pos: UVec2) -> UVec2 {
        (pos >> self.shift).min(UVec2::splat(ACROSS as u32 - 1))
    }

    /// Lists a unit as crossing `tiles`, and as watching `watched` for cheaper tiles.
    pub fn list(&mut self, slot: Slot, tiles: &[TilePos], watched: URect) -> Listing {
        let corner = self.zone(self.size.into());
        let mut listing = Listing {
            crossed: SmallVec::new(),
            watched: Some(URect {
                min: self.zone(watched.min).min(corner),
                max: self.zone(watched.max).min(corner),
            }),
        };
        let mut last = UVec2::MAX;
        for &tile in tiles {
            if last != UVec2::from(tile) >> self.shift {
                last = UVec2::from(tile) >> self.shift;
                let zone = self.zone(tile.into());
                listing
                    .crossed
                    .push((zone.y * ACROSS as u32 + zone.x) as u16);
            }
        }
        listing.each_set(|set| self.sets[set].grow_and_insert(slot.0));
        listing
    }

    /// Also lists a unit as crossing all of `area`.
    pub fn cross(&mut self, slot: Slot, listing: &mut Listing, area: URect) {
        let (min, max) = (self.zone(area.min), self.zone(area.max));
        for zone in
            (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| y * ACROSS as u32 + x))
        {
            listing.crossed.push(zone as u16);
            self.sets[zone as usize].grow_and_insert(slot.0);
        }
    }

    pub fn unlist(&mut self, slot: Slot, listing: &Listing) {
        listing.each_set(|set| {
            // A set is new and short if the zones have been cut again.
            if self.sets[set].contains(slot.0) {
                self.sets[set].remove(slot.0);
            }
        });
    }

    /// The units whose paths may enter any of `areas`.
    pub fn crossing(&self, areas: impl Iterator<Item = URect>) -> FixedBitSet {
        let mut found = FixedBitSet::default();
        for (x, y) in self.under(areas) {
            found.union_with(&self.sets[y * ACROSS + x]);
        }
        found
    }

    /// The units that watch any of `areas`.
    pub fn watching(&self, areas: impl Iterator<Item = URect>) -> FixedBitSet {
        let (mut found, mut both) = <(FixedBitSet, FixedBitSet)>::default();
        for (x, y) in self.under(areas) {
            both.clone_from(&self.sets[COLUMNS + x]);
            both.intersect_with(&self.sets[ROWS + y]);
            found.union_with(&both);
        }
        found
    }

    /// The column and row of each zone that any of `areas` overlaps, once.
    fn under(&self, areas: impl Iterator<Item = URect>) -> impl Iterator<Item = (usize, usize)> {
        let mut zones = FixedBitSet::with_capacity(ACROSS * ACROSS);
        for area in areas {
            let [[left, bottom], [right, top]] =
                [area.min, area.max].map(|pos| self.zone(pos).to_array().map(|it| it as usize));
            (bottom..=top)
                .for_each(|y| zones.insert_range(y * ACROSS + left..y * ACROSS + right + 1));
        }
        zones.into_ones().map(|zone| (zone % ACROSS, zone / ACROSS))
    }
}

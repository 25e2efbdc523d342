//! Finding the units that an edit can affect, without looking at the others.

use bevy::math::{IRect, IVec2, UVec2};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::{
    grid::{SignedTilePos, positions_in},
    plugin::Slot,
};

/// The map is cut into at most this many zones each way.
const ACROSS: usize = 32;
/// The least side of a zone, in tiles.
const LEAST_SIDE: u32 = 8;
const COLUMNS: usize = ACROSS * ACROSS;
const ROWS: usize = COLUMNS + ACROSS;

/// Where a unit is listed.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Listing {
    crossed: SmallVec<[u16; 12]>,
    /// The zones in which a cheaper tile could matter.
    watched: Option<IRect>,
}

/// The units whose paths cross each zone, then those watching each column, and each row, of zones.
/// The zones repeat without end, so they hold as the map's area slides.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Zones {
    #[cfg_attr(feature = "serde", serde(with = "crate::serde_with::Size"))]
    pub size: TilemapSize,
    shift: UVec2,
    /// One less than the number of zones each way, which is a power of two.
    mask: IVec2,
    #[cfg_attr(feature = "serde", serde(with = "crate::serde_with::many_bits"))]
    sets: Vec<FixedBitSet>,
}

impl Default for Zones {
    fn default() -> Self {
        Self::new(TilemapSize::default())
    }
}

impl Zones {
    pub fn new(size: TilemapSize) -> Self {
        let sides = UVec2::from(size).map(|side| side.next_power_of_two().max(LEAST_SIDE));
        let shift = (sides / ACROSS as u32).map(|side| side.max(LEAST_SIDE).ilog2());
        Self {
            size,
            shift,
            mask: (sides >> shift).as_ivec2() - 1,
            sets: vec![FixedBitSet::default(); ROWS + ACROSS],
        }
    }

    /// The zones over a box of tiles, no more than there are.
    fn over(&self, area: IRect) -> IRect {
        let min = area.min >> self.shift;
        IRect {
            min,
            max: (area.max >> self.shift).min(min + self.mask),
        }
    }

    fn number(&self, zone: IVec2) -> usize {
        let zone = zone & self.mask;
        zone.y as usize * ACROSS + zone.x as usize
    }

    fn numbers(&self, area: IRect) -> impl Iterator<Item = usize> {
        positions_in(self.over(area)).map(|zone| self.number(zone.signed()))
    }

    fn each_set(&mut self, listing: &Listing, mut visit: impl FnMut(&mut FixedBitSet)) {
        listing
            .crossed
            .iter()
            .for_each(|&zone| visit(&mut self.sets[usize::from(zone)]));
        if let Some(IRect { min, max }) = listing.watched {
            for (axis, first) in [COLUMNS, ROWS].into_iter().enumerate() {
                (min[axis]..max[axis] + 1).for_each(|line| {
                    visit(&mut self.sets[first + (line & self.mask[axis]) as usize])
                });
            }
        }
    }

    /// Lists a unit as crossing `tiles` and all of `areas`, and as watching `watched` for cheaper tiles.
    pub fn list(
        &mut self,
        slot: Slot,
        tiles: &[TilePos],
        areas: impl Iterator<Item = IRect>,
        watched: IRect,
    ) -> Listing {
        let mut listing = Listing {
            crossed: SmallVec::new(),
            watched: Some(self.over(watched)),
        };
        let mut last = IVec2::MAX;
        for zone in tiles.iter().map(|tile| tile.signed() >> self.shift) {
            if core::mem::replace(&mut last, zone) != zone {
                listing.crossed.push(self.number(zone) as u16);
            }
        }
        listing.crossed.extend(
            areas
                .flat_map(|area| self.numbers(area))
                .map(|zone| zone as u16),
        );
        self.each_set(&listing, |set| set.grow_and_insert(slot.0));
        listing
    }

    pub fn unlist(&mut self, slot: Slot, listing: &Listing) {
        self.each_set(listing, |set| {
            // A set is new and short if the zones have been cut again.
            if set.contains(slot.0) {
                set.remove(slot.0);
            }
        });
    }

    /// The units whose paths may enter any of `areas`.
    pub fn crossing(&self, areas: impl Iterator<Item = IRect>) -> FixedBitSet {
        let mut found = FixedBitSet::default();
        self.under(areas)
            .for_each(|zone| found.union_with(&self.sets[zone]));
        found
    }

    /// The units that watch any of `areas`.
    pub fn watching(&self, areas: impl Iterator<Item = IRect>) -> FixedBitSet {
        let (mut found, mut both) = <(FixedBitSet, FixedBitSet)>::default();
        for zone in self.under(areas) {
            both.clone_from(&self.sets[COLUMNS + zone % ACROSS]);
            both.intersect_with(&self.sets[ROWS + zone / ACROSS]);
            found.union_with(&both);
        }
        found
    }

    /// Each zone that any of `areas` overlaps, once.
    fn under(&self, areas: impl Iterator<Item = IRect>) -> impl Iterator<Item = usize> {
        let mut zones = FixedBitSet::with_capacity(ACROSS * ACROSS);
        areas.for_each(|area| self.numbers(area).for_each(|zone| zones.insert(zone)));
        zones.into_ones()
    }
}

//! Finding the units that an edit can affect, without looking at the others.

use bevy::math::{URect, UVec2};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};
use smallvec::SmallVec;

use super::Slot;

/// The map is cut into at most this many zones each way.
const ACROSS: usize = 32;
const COLUMNS: usize = ACROSS * ACROSS;
const ROWS: usize = COLUMNS + ACROSS;

pub(super) const EVERYWHERE: URect = URect {
    min: UVec2::ZERO,
    max: UVec2::MAX,
};

/// The tiles whose x and y are within `radius` of `centre`'s.
pub(super) fn around(centre: UVec2, radius: u32) -> URect {
    URect {
        min: centre.saturating_sub(UVec2::splat(radius)),
        max: centre.saturating_add(UVec2::splat(radius)),
    }
}

/// A set of units, a bit each.
#[derive(Clone, Debug, Default)]
pub(super) struct Slots(Vec<u64>);

impl Slots {
    pub fn insert(&mut self, Slot(slot): Slot) {
        let word = slot as usize / 64;
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (slot % 64);
    }

    pub fn remove(&mut self, Slot(slot): Slot) {
        if let Some(word) = self.0.get_mut(slot as usize / 64) {
            *word &= !(1 << (slot % 64));
        }
    }

    /// Adds the units whose bits are set in `words`.
    fn add(&mut self, words: impl ExactSizeIterator<Item = u64>) {
        self.0.resize(self.0.len().max(words.len()), 0);
        (self.0.iter_mut().zip(words)).for_each(|(word, more)| *word |= more);
    }

    pub fn iter(&self) -> impl Iterator<Item = Slot> {
        ((0..).zip(&self.0))
            .flat_map(|(index, &word)| ones(word).map(move |bit| Slot(index * 64 + bit)))
    }
}

impl FromIterator<Slot> for Slots {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let mut all = Self::default();
        slots.into_iter().for_each(|slot| all.insert(slot));
        all
    }
}

/// Where a unit is listed.
#[derive(Debug, Default)]
pub(super) struct Listing {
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
pub(super) struct Zones {
    pub size: TilemapSize,
    shift: UVec2,
    sets: Vec<Slots>,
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
                .max(3)
        };
        Self {
            size,
            shift: UVec2::from(size).map(shift),
            sets: vec![Slots::default(); ROWS + ACROSS],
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
        listing.each_set(|set| self.sets[set].insert(slot));
        listing
    }

    /// Also lists a unit as crossing all of `area`.
    pub fn cross(&mut self, slot: Slot, listing: &mut Listing, area: URect) {
        let (min, max) = (self.zone(area.min), self.zone(area.max));
        for zone in
            (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| y * ACROSS as u32 + x))
        {
            listing.crossed.push(zone as u16);
            self.sets[zone as usize].insert(slot);
        }
    }

    pub fn unlist(&mut self, slot: Slot, listing: &Listing) {
        listing.each_set(|set| self.sets[set].remove(slot));
    }

    /// The units whose paths may enter any of `areas`.
    pub fn crossing(&self, areas: impl Iterator<Item = URect>) -> Slots {
        let mut found = Slots::default();
        for (x, y) in self.under(areas) {
            found.add(self.sets[y * ACROSS + x].0.iter().copied());
        }
        found
    }

    /// The units that watch any of `areas`.
    pub fn watching(&self, areas: impl Iterator<Item = URect>) -> Slots {
        let mut found = Slots::default();
        for (x, y) in self.under(areas) {
            let (Slots(column), Slots(row)) = (&self.sets[COLUMNS + x], &self.sets[ROWS + y]);
            found.add(column.iter().zip(row).map(|(a, b)| a & b));
        }
        found
    }

    /// The column and row of each zone that any of `areas` overlaps, once.
    fn under(&self, areas: impl Iterator<Item = URect>) -> impl Iterator<Item = (usize, usize)> {
        let mut rows = [0_u32; ACROSS];
        for area in areas {
            let (min, max) = (self.zone(area.min), self.zone(area.max));
            let columns = (u32::MAX << min.x) & (u32::MAX >> (31 - max.x));
            (min.y..=max.y).for_each(|y| rows[y as usize] |= columns);
        }
        (rows.into_iter().enumerate())
            .flat_map(|(y, row)| ones(row.into()).map(move |x| (x as usize, y)))
    }
}

/// The numbers of the bits that are set.
fn ones(word: u64) -> impl Iterator<Item = u32> {
    let rests = core::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros)
}

//! Which cells are tiles at all, and which of those block sight.

use bevy::prelude::{Component, Reflect, ReflectComponent, ReflectDefault};
use fixedbitset::FixedBitSet;

use crate::grid::Cell;

/// Whether a tile can be seen across. With none, walls block sight and open tiles do not.
///
/// Put it on a tile entity, as with [`TileCost`](super::TileCost): `Clear` on a lake, `Blocked` on a thicket.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "opaque", alias = "transparent")]
pub enum Sight {
    /// Sight crosses it, even if it is a wall.
    #[default]
    Clear,
    /// Sight stops at it, even if it is open.
    Blocked,
}

/// A cell that is not ground is *void*: a gap between floors, or a chunk that is not loaded. Searches
/// take it for a wall, but nothing opens it and nothing is measured across it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ground {
    cells: FixedBitSet,
    count: usize,
    /// The cells with each [`Sight`].
    sights: [FixedBitSet; 2],
}

impl Ground {
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.cells.contains(cell.index())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn set(&mut self, cell: Cell, is_ground: bool) {
        self.count = self.count + usize::from(is_ground) - usize::from(self.contains(cell));
        put(&mut self.cells, cell, is_ground);
    }

    /// False if no cell has ever had one.
    #[inline]
    pub fn has_sights(&self) -> bool {
        self.sights.iter().any(|set| !set.is_empty())
    }

    #[inline]
    pub fn sight(&self, cell: Cell) -> Option<Sight> {
        [Sight::Clear, Sight::Blocked]
            .into_iter()
            .find(|&sight| self.sights[sight as usize].contains(cell.index()))
    }

    #[inline]
    pub fn set_sight(&mut self, cell: Cell, sight: Option<Sight>) {
        for kind in [Sight::Clear, Sight::Blocked] {
            put(&mut self.sights[kind as usize], cell, sight == Some(kind));
        }
    }
}

#[inline]
fn put(set: &mut FixedBitSet, cell: Cell, is_in: bool) {
    if cell.index() < set.len() {
        set.set(cell.index(), is_in);
    } else if is_in {
        set.grow_and_insert(cell.index());
    }
}

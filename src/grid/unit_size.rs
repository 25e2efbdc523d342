//! Units larger than one tile. In place of a clearance map, each size has a derived grid of its own.

use bevy::{
    math::{IVec2, Vec2},
    reflect::Reflect,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{Costmap, Grid, GridError, Lattice, Steps};

/// How many tiles a unit covers, from 1 to 16.
///
/// On square and isometric maps a unit of size n covers n×n tiles, from its position towards
/// greater x and y. On hex maps it covers the hexes within n − 1 steps of its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "clearance")]
pub struct UnitSize(u8);

impl UnitSize {
    /// One tile.
    pub const ONE: Self = Self(1);

    /// A size from 1 to 16.
    ///
    /// # Errors
    /// [`GridError::UnitSize`] outside that range.
    pub const fn new(size: u8) -> Result<Self, GridError> {
        match size {
            1..=16 => Ok(Self(size)),
            _ => Err(GridError::UnitSize(size)),
        }
    }

    /// The size in force: the nearest valid one if reflection or a file wrote another.
    pub fn get(self) -> u8 {
        self.0.clamp(1, 16)
    }

    /// The tiles of `grid` that a unit at `pos` covers.
    pub fn tiles(self, grid: &Grid, pos: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        let count = if grid.costmap.lattice.contains(pos) {
            usize::MAX
        } else {
            0
        };
        shifted(grid.costmap.lattice, pos, self.offsets(grid.costmap.steps)).take(count)
    }

    /// The positions at which a unit covers `pos`.
    pub(crate) fn standing_on(
        self,
        costmap: &Costmap,
        pos: TilePos,
    ) -> impl Iterator<Item = TilePos> + use<> {
        shifted(
            costmap.lattice,
            pos,
            self.offsets(costmap.steps).map(|offset| -offset),
        )
    }

    /// From a unit's position to its middle, on the lattice.
    pub(crate) fn centre(self, steps: Steps) -> Vec2 {
        if steps.is_hex() {
            Vec2::ZERO
        } else {
            Vec2::splat(f32::from(self.get() - 1) / 2.0)
        }
    }

    /// From a unit's position to each tile under it, on the lattice.
    pub(crate) fn offsets(self, steps: Steps) -> impl Iterator<Item = IVec2> + Clone + use<> {
        let reach = i32::from(self.get()) - 1;
        let least = if steps.is_hex() { -reach } else { 0 };
        (least..=reach)
            .flat_map(move |b| (least..=reach).map(move |a| IVec2::new(a, b)))
            .filter(move |at| !steps.is_hex() || steps.count(at.x, at.y) <= reach as u32)
    }
}

impl Default for UnitSize {
    fn default() -> Self {
        Self::ONE
    }
}

/// The positions in the area at `offsets` from `pos`, which is or has been in it.
pub(crate) fn shifted(
    lattice: Lattice,
    pos: TilePos,
    offsets: impl Iterator<Item = IVec2>,
) -> impl Iterator<Item = TilePos> {
    let positions = offsets.map(move |offset| lattice.pos_at(lattice.coords_of(pos) + offset));
    positions.filter(move |&pos| lattice.contains(pos))
}

/// The tiles that a grid's unit covers, wherever it stands.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Footprint {
    pub lattice: Lattice,
    pub steps: Steps,
    pub size: UnitSize,
}

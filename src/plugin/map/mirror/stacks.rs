//! The tiles on each cell of each grid.

use bevy::{
    ecs::entity::{EntityHashMap, EntityIndex},
    math::FloatOrd,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{Terrain, TileCost, positions_between},
    plugin::LayerBinding,
};

const NONE: u32 = u32::MAX;

/// A tile as it was last seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stacked {
    pub tile: Entity,
    pub map: EntityIndex,
    pub grid: Entity,
    pub pos: TilePos,
    pub level: f32,
    pub cost: Option<TileCost>,
    pub terrain: Option<Terrain>,
}

/// A linked list for each cell, through a table indexed by entity.
#[derive(Default)]
pub(crate) struct Stacks {
    /// Each tile, with the index of the next on its cell.
    tiles: Vec<Option<(Stacked, u32)>>,
    grids: EntityHashMap<Tops>,
}

struct Tops {
    size: TilemapSize,
    /// The first tile of each cell.
    first: Vec<u32>,
}

impl Stacks {
    /// Empties a grid, and gives it a size or forgets it.
    pub fn reset(&mut self, grid: Entity, size: Option<TilemapSize>) {
        for mut next in self
            .grids
            .remove(&grid)
            .into_iter()
            .flat_map(|tops| tops.first)
        {
            while let Some((_, after)) = self.tiles.get_mut(next as usize).and_then(Option::take) {
                next = after;
            }
        }
        if let Some(size) = size {
            let first = vec![NONE; size.count()];
            self.grids.insert(grid, Tops { size, first });
        }
    }

    pub fn size(&self, grid: Entity) -> Option<TilemapSize> {
        self.grids.get(&grid).map(|tops| tops.size)
    }

    pub fn positions(&self, grid: Entity) -> impl Iterator<Item = TilePos> + use<> {
        positions_between(UVec2::ZERO, self.size(grid).unwrap_or_default().into())
    }

    /// Takes off the tiles that `map` has as `binding`, and adds their positions to `cells`.
    pub fn remove_map(&mut self, map: Entity, binding: &LayerBinding, cells: &mut Vec<TilePos>) {
        let end = binding
            .offset
            .saturating_add(binding.size.unwrap_or(UVec2::MAX));
        let end = end.min(self.size(binding.grid).unwrap_or_default().into());
        let tiles = positions_between(binding.offset, end).flat_map(self.cells(binding.grid));
        let its_own = tiles.filter(|stacked| stacked.map == map.index());
        for tile in its_own.map(|stacked| stacked.tile).collect::<Vec<_>>() {
            cells.extend(self.remove(tile).map(|stacked| stacked.pos));
        }
    }

    /// Adds a tile that is on no cell. Its position must be within its grid's size.
    pub fn add(&mut self, tile: Stacked) {
        let Some(tops) = self.grids.get_mut(&tile.grid) else {
            return;
        };
        let index = tile.tile.index_u32();
        if self.tiles.len() <= index as usize {
            self.tiles.resize(index as usize + 1, None);
        }
        let next = core::mem::replace(&mut tops.first[tile.pos.to_index(&tops.size)], index);
        self.tiles[index as usize] = Some((tile, next));
    }

    pub fn remove(&mut self, entity: Entity) -> Option<Stacked> {
        let index = entity.index_u32();
        let (tile, after) = self
            .tiles
            .get_mut(index as usize)?
            .take_if(|slot| slot.0.tile == entity)?;
        let tops = self.grids.get_mut(&tile.grid)?;
        let first = &mut tops.first[tile.pos.to_index(&tops.size)];
        if *first == index {
            *first = after;
        } else {
            let mut previous = *first;
            while let Some((_, next)) = self
                .tiles
                .get_mut(previous as usize)
                .and_then(Option::as_mut)
            {
                previous = *next;
                if *next == index {
                    *next = after;
                    break;
                }
            }
        }
        Some(tile)
    }

    /// Looks up the tiles on cells of `grid`.
    pub fn cells<'a>(&'a self, grid: Entity) -> impl Fn(TilePos) -> Stack<'a> {
        let tops = self.grids.get(&grid);
        move |pos| Stack {
            tiles: &self.tiles,
            next: tops.map_or(NONE, |tops| tops.first[pos.to_index(&tops.size)]),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Stack<'a> {
    tiles: &'a [Option<(Stacked, u32)>],
    next: u32,
}

impl<'a> Iterator for Stack<'a> {
    type Item = &'a Stacked;

    fn next(&mut self) -> Option<Self::Item> {
        let (tile, next) = self.tiles.get(self.next as usize)?.as_ref()?;
        self.next = *next;
        Some(tile)
    }
}

impl Stack<'_> {
    /// The cell's cost and kind. The cost is that of its highest tile with one, and of equally high
    /// ones the costliest. The kind is that of its highest tile with one, unless that lies beneath
    /// the cost, as water lies beneath a bridge. The order in which tiles came makes no difference.
    pub fn resolve(self, no_tile: TileCost, no_cost: TileCost) -> (TileCost, Terrain) {
        let bare = if self.next == NONE { no_tile } else { no_cost };
        let level = |tile: &Stacked| FloatOrd(tile.level);
        let costs = (self.clone()).filter_map(|tile| Some((level(tile), tile.cost?)));
        let top = costs.max();
        let kinds = self.filter_map(|tile| Some((level(tile), tile.cost, tile.terrain?)));
        let kind = kinds
            .max()
            .filter(|kind| top.is_none_or(|top| kind.0 >= top.0));
        (
            top.map_or(bare, |top| top.1),
            kind.map_or_else(Terrain::default, |kind| kind.2),
        )
    }
}

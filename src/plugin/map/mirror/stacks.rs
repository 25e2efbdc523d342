//! The tiles and objects on each cell of each grid.

use bevy::{
    ecs::entity::EntityHashMap, math::FloatOrd, platform::collections::HashMap, prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use slab::Slab;
use smallvec::SmallVec;

use crate::{
    grid::{Sight, Terrain, TileCost, overlap, positions_in, size_of_area},
    plugin::{AreaTable, BareCells, Facts, Height, LayerBinding},
};

/// A tile as it was last seen.
#[derive(Clone, Copy, Debug)]
struct Stacked {
    tile: Entity,
    pos: TilePos,
    layer: u32,
    facts: Facts,
    /// One more than the index of the next tile on its cell, or 0.
    next: u32,
}

/// A linked list for each cell, through a table indexed by entity.
#[derive(Default)]
pub(crate) struct Stacks {
    tiles: Vec<Option<Stacked>>,
    layers: Slab<LayerBinding>,
    /// The layer of each tilemap.
    maps: EntityHashMap<usize>,
    pub grids: EntityHashMap<GridStacks>,
}

#[derive(Default)]
pub(crate) struct GridStacks {
    /// As `Stacked::next`.
    first: AreaTable<u32>,
    /// How many tilemaps cover each cell.
    cover: AreaTable<u16>,
    pub objects: HashMap<TilePos, SmallVec<[(Entity, Facts); 1]>>,
    pub stale: Stale,
}

/// The cells that may differ from what the grid holds.
#[derive(Default)]
pub(crate) struct Stale {
    pub cells: Vec<TilePos>,
    pub areas: Vec<IRect>,
    /// Whether the area has changed and no tilemap has stayed, as when one level takes another's place.
    pub is_replaced: bool,
}

impl Stale {
    pub fn within(&self, area: IRect) -> impl Iterator<Item = TilePos> {
        let cells = self
            .cells
            .iter()
            .copied()
            .filter(move |&pos| area.contains(UVec2::from(pos).as_ivec2()));
        cells.chain(
            self.areas
                .iter()
                .flat_map(move |&part| positions_in(overlap(part, area))),
        )
    }

    /// Keeps the edits to a paused grid of `area` from piling up.
    pub fn compact(&mut self, area: IRect) {
        if self.cells.len() + self.areas.len() > size_of_area(area).element_product() as usize {
            (self.cells, self.areas) = (Vec::new(), vec![area]);
        }
    }
}

/// What a cell comes to.
#[derive(Clone, Copy)]
pub(crate) struct Resolved {
    pub cost: TileCost,
    pub terrain: Terrain,
    pub sight: Option<Sight>,
}

/// What gives a cell its cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg(feature = "tuner")]
pub(crate) enum CostSource {
    Tilemap(Entity),
    Object(Entity),
    /// There is a tile, and nothing gives it a cost.
    NoCost,
    NoTile,
}

impl Stacks {
    /// What [`Self::resolve`] takes the cost at `pos` from.
    #[cfg(feature = "tuner")]
    pub fn source(&self, grid: Entity, pos: TilePos) -> Option<CostSource> {
        let stacks = self.grids.get(&grid)?;
        let objects = stacks.objects.get(&pos).into_iter().flatten();
        if let Some((_, object)) = objects.filter_map(|it| Some((it.1.cost?, it.0))).max() {
            return Some(CostSource::Object(object));
        }
        let layered = || {
            self.stack(stacks, pos)
                .map(|tile| (tile, &self.layers[tile.layer as usize]))
        };
        let priced = layered().filter_map(|(tile, layer)| {
            Some((layer.height, tile.facts.or(layer.facts).cost?, tile.layer))
        });
        Some(match priced.max() {
            Some((.., top)) => {
                CostSource::Tilemap(*self.maps.iter().find(|map| *map.1 == top as usize)?.0)
            }
            None if layered().any(|(_, layer)| !layer.is_decoration) => CostSource::NoCost,
            None => CostSource::NoTile,
        })
    }

    #[inline(always)]
    fn stack(&self, stacks: &GridStacks, pos: TilePos) -> impl Iterator<Item = &Stacked> {
        let tile = |number: u32| self.tiles.get((number as usize).checked_sub(1)?)?.as_ref();
        core::iter::successors(tile(stacks.first.get(pos)), move |it| tile(it.next))
    }

    pub fn binding(&self, map: Entity) -> Option<&LayerBinding> {
        Some(&self.layers[*self.maps.get(&map)?])
    }

    /// Makes room for a grid's area. No tilemap may still be bound outside it.
    pub fn fit(&mut self, grid: Entity, area: IRect) {
        let stacks = self.grids.entry(grid).or_default();
        stacks.first.fit(area);
        stacks.cover.fit(area);
    }

    /// Binds a tilemap that is not bound, or is bound to the same place.
    pub fn bind(&mut self, map: Entity, binding: LayerBinding) {
        let stacks = self.grids.entry(binding.grid).or_default();
        match self.maps.get(&map) {
            Some(&layer) if self.layers[layer] == binding => return,
            Some(&layer) => self.layers[layer] = binding,
            None => {
                self.maps.insert(map, self.layers.insert(binding));
                for pos in positions_in(binding.area).take_while(|_| binding.has_size) {
                    *stacks.cover.get_mut(pos) = stacks.cover.get(pos).wrapping_add(1);
                }
            }
        }
        stacks.stale.areas.push(binding.area);
    }

    /// Takes a tilemap and its tiles off their grid.
    pub fn unbind(&mut self, map: Entity) -> Option<()> {
        let layer = self.maps.remove(&map)?;
        let binding = self.layers.remove(layer);
        let stacks = self.grids.get_mut(&binding.grid)?;
        for pos in positions_in(binding.area) {
            unlink(&mut self.tiles, stacks.first.get_mut(pos), |tile| {
                tile.layer as usize == layer
            });
            *stacks.cover.get_mut(pos) =
                stacks.cover.get(pos).wrapping_sub(binding.has_size.into());
        }
        stacks.stale.areas.push(binding.area);
        Some(())
    }

    /// Gives a function that adds a tile of `map` which is on no cell, at a position within its area.
    pub fn adder(
        &mut self,
        map: Entity,
    ) -> Option<(LayerBinding, impl FnMut(Entity, TilePos, Facts))> {
        let layer = *self.maps.get(&map)?;
        let binding = self.layers[layer];
        let (stacks, tiles) = (self.grids.get_mut(&binding.grid)?, &mut self.tiles);
        let is_stale = stacks.stale.areas.contains(&binding.area);
        let add = move |tile: Entity, pos, facts| {
            let index = tile.index_u32();
            if tiles.len() <= index as usize {
                tiles.resize(index as usize + 1, None);
            }
            let next = core::mem::replace(stacks.first.get_mut(pos), index + 1);
            tiles[index as usize] = Some(Stacked {
                tile,
                pos,
                layer: layer as u32,
                facts,
                next,
            });
            stacks.stale.cells.extend((!is_stale).then_some(pos));
        };
        Some((binding, add))
    }

    pub fn remove(&mut self, entity: Entity) -> Option<()> {
        let tile = self
            .tiles
            .get(entity.index_u32() as usize)?
            .filter(|it| it.tile == entity)?;
        let stacks = self.grids.get_mut(&self.layers[tile.layer as usize].grid)?;
        unlink(&mut self.tiles, stacks.first.get_mut(tile.pos), |it| {
            it.tile == entity
        });
        stacks.stale.cells.push(tile.pos);
        Some(())
    }

    /// What the cell at `pos` of a grid comes to, if it is ground.
    ///
    /// The cost is that of its highest tile with one, and of equally high ones the costliest. The kind and the
    /// sight are those of its highest tile with one, unless that lies beneath the cost, as water lies
    /// beneath a bridge. The order in which tiles came makes no difference.
    #[inline]
    pub fn resolve(&self, stacks: &GridStacks, bare: BareCells, pos: TilePos) -> Option<Resolved> {
        const ABOVE_ALL: Height = [FloatOrd(f32::INFINITY); 4];
        if stacks.first.get(pos) == 0 && !bare.are_all_ground && stacks.cover.get(pos) == 0 {
            return None;
        }
        let objects = if stacks.objects.is_empty() {
            None
        } else {
            stacks.objects.get(&pos)
        };
        let (mut cost, mut terrain, mut sight, mut has_tile) = (None, None, None, false);
        let mut add = |height, facts: Facts| {
            raise(&mut cost, facts.cost.map(|it| (height, it)));
            raise(
                &mut terrain,
                facts.terrain.map(|it| (height, facts.cost, it)),
            );
            raise(&mut sight, facts.sight.map(|it| (height, it)));
        };
        for stacked in self.stack(stacks, pos) {
            let layer = &self.layers[stacked.layer as usize];
            has_tile |= !layer.is_decoration;
            add(&layer.height, stacked.facts.or(layer.facts));
        }
        objects
            .into_iter()
            .flatten()
            .for_each(|object| add(&ABOVE_ALL, object.1));
        let shows = |height| cost.is_none_or(|top| core::ptr::eq(height, top.0) || height >= top.0);
        Some(Resolved {
            cost: cost.map_or(if has_tile { bare.no_cost } else { bare.no_tile }, |top| {
                top.1
            }),
            terrain: terrain
                .filter(|it| shows(it.0))
                .map_or_else(Terrain::default, |it| it.2),
            sight: sight.filter(|it| shows(it.0)).map(|it| it.1),
        })
    }
}

#[inline(always)]
fn raise<T: Ord>(most: &mut Option<T>, other: Option<T>) {
    if other > *most {
        *most = other;
    }
}

/// Takes the tiles that match out of the list that starts at `first`.
#[inline]
fn unlink(tiles: &mut [Option<Stacked>], first: &mut u32, matches: impl Fn(&Stacked) -> bool) {
    let (mut kept, mut next) = (0, *first);
    while let Some(index) = (next as usize).checked_sub(1)
        && let Some(tile) = tiles[index].take()
    {
        next = tile.next;
        if !matches(&tile) {
            tiles[index] = Some(Stacked { next: kept, ..tile });
            kept = index as u32 + 1;
        }
    }
    *first = kept;
}

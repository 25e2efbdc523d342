//! Mirroring tile entities into grids.
//!
//! `TilePos` and `TilemapId` are the truth: `TileStorage` is not kept in step with its tiles, and
//! is never read. Tiles and their map can arrive and leave in any order.

mod bindings;
mod changed;
mod descendants;
mod layout;
mod passages;
mod profiles;
mod removals;
mod reports;
mod stacks;
mod writing;

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        query::QueryData,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

pub(crate) use self::{
    bindings::*, changed::*, descendants::*, layout::*, passages::*, profiles::*, removals::*,
    reports::*, stacks::*,
};
use crate::{
    grid::{GridError, Terrain, TileCost},
    plugin::{Check, Grace, GridState, NavGrid, Paused},
    route::SearchSettings,
};

#[derive(Resource, Default)]
pub(crate) struct TileMirror {
    contents: Contents,
    layouts: EntityHashMap<Layout>,
    /// Each tilemap that is part of a grid.
    bindings: EntityHashMap<LayerBinding>,
    stacks: Stacks,
    passages: KnownPassages,
    /// For each grid, the cells whose cost or kind may differ from what it holds.
    unwritten: EntityHashMap<Vec<TilePos>>,
    /// For each grid edited on this tick, the cells whose cost or kind changed.
    changed: EntityHashMap<Vec<TilePos>>,
}

#[derive(QueryData)]
pub(crate) struct TileData {
    entity: Entity,
    pos: &'static TilePos,
    map: &'static TilemapId,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static Terrain>,
}

type GridData = (
    Entity,
    &'static NavGrid,
    Option<&'static SearchSettings>,
    &'static mut GridState,
);

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(crate) fn mirror_tiles(
    mut mirror: ResMut<TileMirror>,
    mut changed_tiles: ChangedTiles,
    mut changed_passages: ChangedPassages,
    tiles: Query<TileData>,
    tilemaps: Tilemaps,
    mut grids: Query<GridData>,
    paused: Paused,
    mut reports: Reports,
) {
    let mirror = &mut *mirror;
    let changed = changed_tiles.take();
    mirror.changed.clear();
    for &entity in &changed {
        if let Some(old) = mirror.stacks.remove(entity) {
            mirror.unwritten.entry(old.grid).or_default().push(old.pos);
        }
    }
    let changed: Vec<_> = changed
        .iter()
        .filter_map(|&tile| tiles.get(tile).ok())
        .collect();
    let were_empty = mirror.note_contents(&changed, &tilemaps, &mut reports);
    let navs = grids.iter().map(|(entity, nav, ..)| (entity, nav));
    let layouts = Layout::of_each(navs, &mirror.contents, &tilemaps);
    let mut moved = mirror.lay_out(layouts, &mut reports);

    // Nothing lists a tilemap's tiles, so those that did not just come must be looked for.
    moved.retain(|map| !were_empty.contains(map) && mirror.contents.has_had_tiles(*map));
    for tile in changed.iter().filter(|tile| !moved.contains(&tile.map.0)) {
        mirror.stack(tile, &mut reports);
    }
    if !moved.is_empty() {
        for tile in tiles.iter().filter(|tile| moved.contains(&tile.map.0)) {
            mirror.stack(&tile, &mut reports);
        }
    }

    mirror.passages.note(&mut changed_passages);
    for (entity, nav, search, mut state) in &mut grids {
        state.is_paused = paused.contains(entity);
        if state.is_paused {
            mirror.put_off(entity);
        } else {
            mirror.write(entity, &mut state, &mut reports);
        }
        state.place(mirror.layouts[&entity].placements(&mirror.contents, &tilemaps));
        state.configure(search, nav.landmarks, nav.cache);
    }
    mirror.unwritten.retain(|&grid, _| grids.contains(grid));
    mirror.passages.tidy(|grid| grids.contains(grid));
}

impl TileMirror {
    pub fn is_in_a_grid(&self, map: Entity) -> bool {
        self.bindings.contains_key(&map)
    }

    /// The passages whose grid has no `NavGrid`, each with the entity that it names.
    pub fn unused_passages(&self) -> impl Iterator<Item = (Entity, Entity)> {
        (self.passages.by_grid())
            .filter(|(grid, _)| !self.layouts.contains_key(grid))
            .flat_map(|(grid, passages)| passages.map(move |passage| (passage, grid)))
    }

    /// Takes note of the tilemaps that there are, and returns those whose first tiles are `changed`.
    fn note_contents(
        &mut self,
        changed: &[TileDataItem],
        tilemaps: &Tilemaps,
        reports: &mut Reports,
    ) -> EntityHashSet {
        let mut were_empty = EntityHashSet::new();
        for run in changed.chunk_by(|a, b| a.map == b.map) {
            let map = run[0].map.0;
            were_empty.extend((!self.contents.has_had_tiles(map)).then_some(map));
            let has_costs = |tile: &TileDataItem| tile.cost.is_some() || tile.terrain.is_some();
            let costed = run.iter().find(|tile| has_costs(tile));
            self.contents
                .note(map, costed.map_or(Content::Tiles, |_| Content::Costs));
            if let Some(tile) = costed.filter(|_| !tilemaps.may_exist(map)) {
                let (component, needs) = ("TileCost", "a TilemapId whose entity exists");
                reports.reject(tile.entity, GridError::Misplaced { component, needs });
            }
        }
        for map in tilemaps.with_a_size() {
            self.contents.note(map, Content::Nothing);
        }
        self.contents.retain(|&map, _| tilemaps.may_exist(map));
        for (&map, &content) in self.contents.iter() {
            if tilemaps.is_under_a_cycle(map) {
                (reports.rejections).note(map, GridError::ParentCycle, Grace::None);
            } else if content == Content::Costs && !tilemaps.names_a_grid(map) {
                let component = "tiles' TileCost";
                let needs = "a NavGrid on or above the tilemap, or a NavLayer on it";
                let error = GridError::Misplaced { component, needs };
                reports.rejections.note(map, error, Grace::Spawning);
            }
        }
        were_empty
    }

    /// Adopts `layouts`. Returns the tilemaps that have a new place, and so no tile on any cell.
    fn lay_out(&mut self, layouts: EntityHashMap<Layout>, reports: &mut Reports) -> EntityHashSet {
        let mut moved = self.move_tilemaps(&layouts);
        for (&grid, layout) in &layouts {
            let old = self.layouts.remove(&grid);
            layout.report_new_faults(grid, old.as_ref(), reports);
            if old.as_ref().is_none_or(|old| old.size != layout.size) {
                self.stacks.reset(grid, layout.usable_size());
                moved.extend(layout.bindings.iter().map(|(map, _)| *map));
            }
            let bare = |layout: &Layout| (layout.size, layout.no_tile, layout.no_cost);
            if old.is_none_or(|old| bare(&old) != bare(layout)) {
                (self.unwritten).insert(grid, self.stacks.positions(grid).collect());
            }
        }
        for (gone, _) in core::mem::replace(&mut self.layouts, layouts) {
            self.stacks.reset(gone, None);
        }
        moved
    }

    /// Takes each tilemap off any place that it has left, and returns those that have a new one.
    fn move_tilemaps(&mut self, layouts: &EntityHashMap<Layout>) -> EntityHashSet {
        let bindings = layouts.values().flat_map(|it| it.bindings.iter().copied());
        let old_bindings = core::mem::replace(&mut self.bindings, bindings.collect());
        for (&map, binding) in &old_bindings {
            if self.bindings.get(&map) != Some(binding) {
                let cells = self.unwritten.entry(binding.grid).or_default();
                self.stacks.remove_map(map, binding, cells);
            }
        }
        let has_moved =
            |&(map, binding): &(&Entity, &LayerBinding)| old_bindings.get(map) != Some(binding);
        self.bindings
            .iter()
            .filter(has_moved)
            .map(|(&map, _)| map)
            .collect()
    }

    /// Puts a tile on its cell, if its tilemap is part of a grid.
    fn stack(&mut self, tile: &TileDataItem, reports: &mut Reports) {
        let binding = self.bindings.get(&tile.map.0);
        let Some((binding, size)) =
            binding.and_then(|binding| Some((binding, self.stacks.size(binding.grid)?)))
        else {
            return;
        };
        let pos = TilePos::from(UVec2::from(*tile.pos).saturating_add(binding.offset));
        let is_on_its_map =
            (binding.size).is_none_or(|size| tile.pos.within_map_bounds(&size.into()));
        if !pos.within_map_bounds(&size) || !is_on_its_map {
            let fault = Some(GridError::OffMap(*tile.pos));
            return reports.rejections.update(tile.entity, Check::Tile, fault);
        }
        let is_zero = tile.cost.is_some_and(|cost| cost.is_zero());
        let fault = is_zero.then_some(GridError::ZeroCost(*tile.pos));
        reports.rejections.update(tile.entity, Check::Tile, fault);
        self.unwritten.entry(binding.grid).or_default().push(pos);
        self.stacks.add(Stacked {
            tile: tile.entity,
            map: tile.map.0.index(),
            grid: binding.grid,
            pos,
            level: binding.level,
            cost: tile.cost.copied().filter(|cost| !cost.is_zero()),
            terrain: tile.terrain.copied(),
        });
    }
}

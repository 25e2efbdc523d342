//! Mirroring tile entities into grids.
//!
//! `TilePos` and `TilemapId` are the truth: `TileStorage` is not kept in step with its tiles, and
//! is never read. Tiles and their map can arrive and leave in any order.

mod changed;
mod editors;
mod layout;
mod levels;
mod objects;
mod passages;
mod profiles;
mod removals;
mod reports;
mod stacks;
mod survey;
mod writing;

use std::sync::Arc;

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        query::QueryData,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

pub(crate) use self::{
    changed::*, editors::*, layout::*, levels::*, objects::*, passages::*, profiles::*,
    removals::*, reports::*, stacks::*, survey::*,
};
use crate::{
    grid::{GridError, SignedTilePos},
    plugin::{Check, Grace, GridState, Mode, NavGrid, Paused, lineage},
    route::SearchSettings,
};

#[derive(Resource, Default)]
pub(crate) struct TileMirror {
    pub contents: Contents,
    layouts: EntityHashMap<Layout>,
    pub stacks: Stacks,
    passages: KnownPassages,
    objects: KnownObjects,
    /// The tilemaps that take a cost, kind or sight from an entity, and the entities above them.
    priced_layers: EntityHashSet,
    /// For each grid edited on this tick, the cells whose kind changed.
    changed: EntityHashMap<Vec<TilePos>>,
}

#[derive(QueryData)]
pub(crate) struct TileData {
    entity: Entity,
    pos: &'static TilePos,
    map: &'static TilemapId,
    facts: FactComponents,
}

type GridData = (
    Entity,
    &'static mut NavGrid,
    Option<&'static SearchSettings>,
    &'static mut GridState,
);

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(crate) fn mirror_tiles(
    mut mirror: ResMut<TileMirror>,
    mut changed_tiles: ChangedTiles,
    mut changed_passages: ChangedPassages,
    (tiles, objects): (Query<TileData>, Objects),
    tilemaps: Tilemaps,
    mut grids: Query<GridData>,
    (paused, mode): (Paused, Res<Mode>),
    mut reports: Reports,
) {
    let (mirror, entities) = (&mut *mirror, changed_tiles.take());
    let changed: Vec<_> = entities
        .iter()
        .filter_map(|&tile| tiles.get(tile).ok())
        .collect();
    let were_empty = mirror.note_contents(&changed, &tilemaps, &mut reports);
    let surveys = mirror.survey(&tilemaps, &mut reports);
    let mut moved = mirror.lay_out(surveys, &mut grids, &mut reports);
    // Nothing lists a tilemap's tiles, so those that did not just come must be looked for.
    moved.retain(|map| !were_empty.contains(map) && mirror.contents[map].has_tiles);
    entities
        .iter()
        .for_each(|&entity| _ = mirror.stacks.remove(entity));
    let others = tiles
        .iter()
        .take_while(|_| !moved.is_empty())
        .filter(|tile| moved.contains(&tile.map.0));
    let unstacked: Vec<_> = changed
        .into_iter()
        .filter(|tile| !moved.contains(&tile.map.0))
        .chain(others)
        .collect();
    unstacked
        .chunk_by(|a, b| a.map == b.map)
        .for_each(|run| _ = mirror.stack(run, &mut reports));
    let is_layer = |entity| mirror.priced_layers.contains(&entity);
    mirror.objects.place(
        &objects,
        is_layer,
        &tilemaps,
        &mirror.layouts,
        &mut mirror.stacks,
    );
    mirror.passages.note(&mut changed_passages);

    mirror.changed.clear();
    for (entity, nav, search, mut flagged) in &mut grids {
        let state = flagged.bypass_change_detection();
        state.is_paused = paused.contains(entity);
        // A peer that joins during a pause must have the same grid as the others.
        if !state.is_paused || *mode == Mode::Replayable {
            mirror.write(entity, state, *mode, &mut reports);
        } else if let Some((stacks, area)) = mirror
            .stacks
            .grids
            .get_mut(&entity)
            .zip(mirror.layouts[&entity].usable_area())
        {
            stacks.stale.compact(area);
        }
        state.place(mirror.layouts[&entity].placements(&tilemaps));
        state.configure(search, &nav, *mode);
        if mirror
            .changed
            .get(&entity)
            .is_some_and(|kinds| !kinds.is_empty())
        {
            flagged.set_changed();
        }
    }
    mirror.passages.tidy(|grid| grids.contains(grid));
}

impl TileMirror {
    pub fn is_in_a_grid(&self, map: Entity) -> bool {
        self.stacks.binding(map).is_some()
    }

    /// The entities that the tilemaps of any grid are at or beneath.
    pub fn roots(&self) -> EntityHashSet {
        self.layouts
            .values()
            .flat_map(|it| &it.source.1)
            .map(|map| map.root)
            .collect()
    }

    /// Whether a cost, kind or sight on an entity that is not a tile has a meaning.
    pub fn understands(&self, entity: Entity) -> bool {
        self.priced_layers.contains(&entity) || self.objects.understood.contains(&entity)
    }

    /// Whether all of a grid's tiles were loaded beneath it, and nothing gives any a cost.
    pub fn lacks_costs(&self, grid: Entity) -> bool {
        let maps = self.layouts.get(&grid).map_or(&[][..], |it| &it.source.1);
        let with_tiles = || maps.iter().filter(|it| it.content.has_tiles);
        with_tiles().next().is_some()
            && with_tiles().all(|it| it.map != it.root && !it.has_costs())
            && self
                .stacks
                .grids
                .get(&grid)
                .is_some_and(|it| it.objects.is_empty())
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
            let (map, facts) = (run[0].map.0, || run.iter().map(|tile| tile.facts.get()));
            let content = self.contents.entry(map).or_default();
            were_empty.extend((!core::mem::replace(&mut content.has_tiles, true)).then_some(map));
            if were_empty.contains(&map) {
                content.open_tiles += facts().filter(|it| it.is_open()).count() as u32;
                content.bare_tiles += facts().filter(|it| it.cost.is_none()).count() as u32;
            }
            let costed = facts().position(|it| !it.is_empty());
            content.has_costs |= costed.is_some();
            if let Some(index) = costed.filter(|_| !tilemaps.may_exist(map)) {
                let (component, needs) = ("TileCost", "a TilemapId whose entity exists");
                reports.reject(run[index].entity, GridError::Misplaced { component, needs });
            }
        }
        tilemaps
            .with_a_size()
            .for_each(|map| _ = self.contents.entry(map).or_default());
        self.contents.retain(|&map, _| tilemaps.may_exist(map));
        were_empty
    }

    /// The tilemaps of each grid, in the order of their entities.
    fn survey(
        &mut self,
        tilemaps: &Tilemaps,
        reports: &mut Reports,
    ) -> EntityHashMap<Vec<Surveyed>> {
        let mut surveys = EntityHashMap::<Vec<_>>::new();
        self.priced_layers.clear();
        for (&map, content) in &mut self.contents {
            match tilemaps.descent(map) {
                Ok(descent) => {
                    let mut now = Surveyed {
                        map,
                        descent,
                        shape: tilemaps.shape(map),
                        content: *content,
                    };
                    let maps = self
                        .layouts
                        .get(&descent.grid)
                        .map_or(&[][..], |it| &it.source.1);
                    content.has_drifted |= maps
                        .binary_search_by_key(&map, |it| it.map)
                        .is_ok_and(|index| has_drifted(&maps[index], &now));
                    now.content = *content;
                    if !descent.facts.is_empty() {
                        self.priced_layers
                            .extend(lineage(map, &tilemaps.nodes).map(|node| node.0));
                    }
                    surveys.entry(descent.grid).or_default().push(now);
                }
                Err(_) if tilemaps.is_under_a_cycle(map) => {
                    (reports.rejections).note(map, GridError::ParentCycle, Grace::None)
                }
                Err(Outside::NoGridAbove) if content.has_costs => {
                    let (component, needs) = (
                        "tiles' TileCost",
                        "a NavGrid or a NavLayer on or above the tilemap",
                    );
                    reports.rejections.note(
                        map,
                        GridError::Misplaced { component, needs },
                        Grace::Spawning,
                    );
                }
                Err(_) => {}
            }
        }
        surveys
            .values_mut()
            .for_each(|maps| maps.sort_unstable_by_key(|it| it.map));
        surveys
    }

    /// Lays out again each grid whose tilemaps or settings have changed. Returns the tilemaps that have a new
    /// place, and so no tile on any cell.
    fn lay_out(
        &mut self,
        mut surveys: EntityHashMap<Vec<Surveyed>>,
        grids: &mut Query<GridData>,
        reports: &mut Reports,
    ) -> EntityHashSet {
        for (grid, gone) in self.layouts.extract_if(|&grid, _| !grids.contains(grid)) {
            gone.bindings
                .keys()
                .for_each(|&map| _ = self.stacks.unbind(map));
            self.stacks.grids.remove(&grid);
        }
        let mut changed = Vec::new();
        for (grid, mut nav, _, mut state) in grids {
            let state = state.bypass_change_detection();
            let (maps, old) = (
                surveys.remove(&grid).unwrap_or_default(),
                self.layouts.entry(grid).or_default(),
            );
            if state.base.replace(grid) == Some(grid)
                && (&*nav, &maps) == (&old.source.0, &old.source.1)
            {
                continue;
            }
            let mut new = Layout::new(grid, &nav, maps, old);
            if nav.origin.is_none()
                && let origin @ Some(_) = new.fixed_origin(grid)
            {
                (nav.origin, new.source.0.origin) = (origin, origin);
            }
            (new.faults
                .iter()
                .filter(|fault| !old.faults.contains(fault)))
            .for_each(|&(entity, error)| reports.reject(entity, error));
            state.offsets = Arc::new(
                new.bindings
                    .iter()
                    .map(|(&map, it)| (map, it.offset))
                    .collect(),
            );
            state.is_open_ended = new.is_open_ended();
            let place = |it: &LayerBinding| (it.offset, it.area, it.has_size);
            let has_left = |&(map, was): &(&Entity, &LayerBinding)| {
                new.bindings.get(map).map(place) != Some(place(was))
            };
            let left = old
                .bindings
                .iter()
                .filter(has_left)
                .filter_map(|(&map, _)| self.stacks.unbind(map))
                .count();
            let stale = &mut self.stacks.grids.entry(grid).or_default().stale;
            stale.is_replaced |= left == old.bindings.len();
            stale.areas.extend(new.usable_area().filter(|_| {
                new.bare != old.bare || (new.bare.are_all_ground && new.area != old.area)
            }));
            *old = new;
            changed.push(grid);
        }
        // A tilemap may go from one grid to another, so all have left before any joins.
        let mut moved = EntityHashSet::new();
        for (grid, layout) in changed.into_iter().map(|grid| (grid, &self.layouts[&grid])) {
            self.stacks
                .fit(grid, layout.usable_area().unwrap_or_default());
            for (&map, &binding) in &layout.bindings {
                moved.extend(self.stacks.binding(map).is_none().then_some(map));
                self.stacks.bind(map, binding);
            }
        }
        moved
    }

    /// Puts tiles of one tilemap on their cells, if it is part of a grid.
    fn stack(&mut self, tiles: &[TileDataItem], reports: &mut Reports) -> Option<()> {
        let (binding, mut add) = self.stacks.adder(tiles[0].map.0)?;
        for tile in tiles {
            let pos = binding.offset.saturating_add_unsigned(tile.pos.into());
            let fault = if binding.area.contains(pos) {
                add(tile.entity, TilePos::from_signed(pos), tile.facts.get());
                tile.facts
                    .cost
                    .is_some_and(|cost| cost.is_zero())
                    .then_some(GridError::ZeroCost(*tile.pos))
            } else {
                Some(GridError::OffMap(*tile.pos))
            };
            reports.rejections.update(tile.entity, Check::Tile, fault);
        }
        Some(())
    }
}

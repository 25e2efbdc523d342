//! Mirroring tile entities into grids.
//!
//! `TilePos` and `TilemapId` are the truth: `TileStorage` is not kept in step with its tiles, and
//! is never read. Tiles and their map can arrive and leave in any order.

mod changed;
mod descendants;
mod feeds;
mod passages;
mod profiles;
mod stacks;

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        query::Allow,
        system::SystemParam,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

pub(super) use changed::ChangedTiles;
use descendants::{Content, Contents};
use feeds::{Feed, Tilemaps};
use passages::Passages;
pub(super) use profiles::mirror_profiles;
use stacks::{Stacked, Stacks};

use super::{GridState, NavGrid, NavRejected, TileChanged};
use crate::{
    grid::{Edit, Grid, GridError, Terrain, TileChange, TileCost, Topology},
    route::SearchSettings,
};

#[derive(Resource, Default)]
pub(super) struct Mirror {
    contents: Contents,
    /// Each tilemap that is part of a grid.
    feeds: EntityHashMap<Feed>,
    layouts: EntityHashMap<Layout>,
    stacks: Stacks,
    /// For each grid edited on this tick, the cells whose cost or kind may have changed.
    changed: EntityHashMap<Vec<TilePos>>,
}

/// Everything but the tiles that decides what a grid holds.
#[derive(Clone, Debug, PartialEq)]
struct Layout {
    /// Lowest first.
    feeds: Vec<(Entity, Feed)>,
    /// The tilemaps with costs that are left out.
    misfits: Vec<Entity>,
    size: Option<(u64, u64)>,
    topology: Topology,
    no_tile: TileCost,
    no_cost: TileCost,
}

impl Layout {
    fn new(nav: &NavGrid, mut feeds: Vec<(Entity, Feed)>, mut misfits: Vec<Entity>) -> Self {
        misfits.sort();
        let place = |&(map, feed): &(Entity, Feed)| (feed.offset.to_array(), map.index_u32());
        feeds.sort_by(|a, b| {
            a.1.level
                .total_cmp(&b.1.level)
                .then(place(a).cmp(&place(b)))
        });
        let ends = feeds
            .iter()
            .filter_map(|(_, feed)| Some(feed.size?.as_u64vec2() + feed.offset.as_u64vec2()));
        let size = nav
            .size
            .map(|size| size.as_u64vec2())
            .or(ends.reduce(|a, b| a.max(b)));
        let map_type = feeds.iter().find_map(|(_, feed)| feed.map_type);
        Self {
            size: size.map(Into::into),
            topology: Topology::new(map_type.unwrap_or_default(), nav.movement),
            no_tile: nav.no_tile.max(TileCost::PLAIN),
            no_cost: nav.no_cost.max(TileCost::PLAIN),
            feeds,
            misfits,
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Reports<'w> {
    changes: MessageWriter<'w, TileChanged>,
    rejections: MessageWriter<'w, NavRejected>,
}

impl Reports<'_> {
    fn reject(&mut self, entity: Entity, error: GridError) {
        warn!("pathfinding ignores {entity}: {error}");
        self.rejections.write(NavRejected { entity, error });
    }
}

type TileData = (
    Entity,
    &'static TilePos,
    &'static TilemapId,
    Option<&'static TileCost>,
    Option<&'static Terrain>,
);
type GridData = (
    Entity,
    &'static NavGrid,
    &'static SearchSettings,
    &'static mut GridState,
);

pub(super) fn mirror_tiles(
    mut mirror: ResMut<Mirror>,
    mut changed_tiles: ChangedTiles,
    tiles: Query<TileData, Allow<Disabled>>,
    tilemaps: Tilemaps,
    mut passages: Passages,
    mut grids: Query<GridData, Allow<Disabled>>,
    mut reports: Reports,
) {
    let mirror = &mut *mirror;
    let changed = changed_tiles.take();
    mirror.changed.clear();
    for &entity in &changed {
        if let Some(old) = mirror.stacks.remove(entity) {
            mirror.changed.entry(old.grid).or_default().push(old.pos);
        }
    }
    let changed: Vec<_> = changed
        .iter()
        .filter_map(|&entity| tiles.get(entity).ok())
        .collect();
    for run in changed.chunk_by(|a, b| a.2 == b.2) {
        let has_costs = run.iter().any(|tile| tile.3.is_some() || tile.4.is_some());
        let content = if has_costs {
            Content::Costs
        } else {
            Content::Tiles
        };
        mirror.contents.note(run[0].2.0, content);
    }
    let relaid = mirror.lay_out(&tilemaps, &grids, &mut reports);

    // A grid laid out anew takes all its tiles again; the others take only those that changed.
    for tile in changed {
        if let Some(added) = mirror.stack(tile, |grid| !relaid.contains(&grid), &mut reports) {
            mirror
                .changed
                .entry(added.grid)
                .or_default()
                .push(added.pos);
        }
    }
    if !relaid.is_empty() {
        for tile in &tiles {
            mirror.stack(tile, |grid| relaid.contains(&grid), &mut reports);
        }
    }

    let passages_changed = passages.take_changed();
    for (entity, nav, search, mut state) in &mut grids {
        let is_relaid = relaid.contains(&entity);
        let passages = (is_relaid || passages_changed).then_some(&passages);
        mirror.write(entity, &mut state, is_relaid, passages, &mut reports);
        mirror.place(entity, &mut state, &tilemaps);
        state.configure(search, nav.landmarks, nav.cache);
    }
}

impl Mirror {
    /// Works out each grid's layout, and returns the grids whose layout changed, emptied of tiles.
    fn lay_out(
        &mut self,
        tilemaps: &Tilemaps,
        grids: &Query<GridData, Allow<Disabled>>,
        reports: &mut Reports,
    ) -> EntityHashSet {
        for map in tilemaps.with_a_size() {
            self.contents.note(map, Content::Nothing);
        }
        let mut by_grid = EntityHashMap::<Vec<_>>::new();
        self.feeds.clear();
        self.contents.retain(|&map, _| {
            if let Some(feed) = tilemaps.feed(map) {
                by_grid.entry(feed.grid).or_default().push((map, feed));
            }
            tilemaps.exists(map)
        });
        for (grid, _) in self.layouts.extract_if(|&grid, _| !grids.contains(grid)) {
            self.stacks.reset(grid, None);
        }
        let mut relaid = EntityHashSet::new();
        for (entity, nav, _, state) in grids {
            let mut feeds = by_grid.remove(&entity).unwrap_or_default();
            let misfits = self.contents.drop_misfits(&mut feeds, tilemaps);
            self.feeds.extend(feeds.iter().copied());
            let layout = Layout::new(nav, feeds, misfits);
            let is_lost = state.grid.is_none() && self.stacks.size(entity).is_some();
            if self.layouts.get(&entity) == Some(&layout) && !is_lost {
                continue;
            }
            for &map in &layout.misfits {
                reports.reject(map, GridError::CellSize);
            }
            let size = layout.size.filter(|&(width, height)| {
                Grid::check_size(width, height)
                    .map_err(|error| reports.reject(entity, error))
                    .is_ok()
            });
            self.stacks.reset(
                entity,
                size.map(|(x, y)| TilemapSize::new(x as u32, y as u32)),
            );
            self.layouts.insert(entity, layout);
            relaid.insert(entity);
        }
        relaid
    }

    /// Puts a tile on its cell, if it belongs to a grid that is `wanted`.
    fn stack(
        &mut self,
        (tile, &local, map, cost, terrain): (
            Entity,
            &TilePos,
            &TilemapId,
            Option<&TileCost>,
            Option<&Terrain>,
        ),
        wanted: impl Fn(Entity) -> bool,
        reports: &mut Reports,
    ) -> Option<Stacked> {
        let feed = self.feeds.get(&map.0).filter(|feed| wanted(feed.grid))?;
        let pos = TilePos::from(UVec2::from(local).saturating_add(feed.offset));
        let on_its_map = feed
            .size
            .is_none_or(|size| local.within_map_bounds(&size.into()));
        if !pos.within_map_bounds(&self.stacks.size(feed.grid)?) || !on_its_map {
            reports.reject(tile, GridError::OffMap(local));
            return None;
        }
        if cost.is_some_and(|cost| cost.is_zero()) {
            reports.reject(tile, GridError::ZeroCost(local));
        }
        let stacked = Stacked {
            tile,
            grid: feed.grid,
            pos,
            level: feed.level,
            cost: cost.copied().filter(|cost| !cost.is_zero()),
            terrain: terrain.copied(),
        };
        self.stacks.add(stacked);
        Some(stacked)
    }

    /// Brings a grid's costs, kinds and passages up to date, as one version.
    fn write(
        &mut self,
        entity: Entity,
        state: &mut GridState,
        is_relaid: bool,
        passages: Option<&Passages>,
        reports: &mut Reports,
    ) {
        let Some((layout, size)) = self.layouts.get(&entity).zip(self.stacks.size(entity)) else {
            // A grid past the limit is empty, so that its requests fail rather than wait.
            let is_refused = self
                .layouts
                .get(&entity)
                .is_some_and(|layout| layout.size.is_some());
            if is_relaid || !is_refused {
                state.install(is_refused.then(Grid::default));
            }
            return;
        };
        let (stack, kinds) = (self.stacks.cells(entity), &mut state.terrain);
        let kept = state.grid.as_mut().filter(|_| state.is_ready);
        let (kept, replaced) = match kept {
            Some(grid) if (grid.size(), grid.topology()) == (size, layout.topology) => {
                (Some(grid), None)
            }
            old => {
                kinds.clear();
                (None, old)
            }
        };
        // Also says whether the cell's kind changed.
        let mut resolve = |pos: TilePos| {
            let (cost, kind) = stack(pos).resolve(layout.no_tile, layout.no_cost);
            if kind != Terrain::default() && kinds.is_empty() {
                kinds.resize(size.count(), Terrain::default());
            }
            let slot = kinds.get_mut(pos.to_index(&size));
            (
                cost,
                slot.is_some_and(|slot| core::mem::replace(slot, kind) != kind),
            )
        };
        let mut passage_edits = |grid: &Grid| {
            passages.map_or_else(Vec::new, |passages| {
                passages.edits(entity, grid, is_relaid, reports)
            })
        };
        let changes = if let Some(grid) = kept {
            let mut cells = self.changed.remove(&entity).unwrap_or_default();
            if is_relaid {
                cells = grid.positions().collect();
            }
            let mut edits = passage_edits(grid);
            cells.retain(|&pos| {
                let (cost, kind_changed) = resolve(pos);
                let cost_changed = grid.cost(pos) != Some(cost);
                edits.extend(cost_changed.then_some(Edit::Cost(pos, cost)));
                cost_changed || kind_changed
            });
            if !cells.is_empty() || !edits.is_empty() {
                self.changed.insert(entity, cells);
            }
            grid.edit(edits).expect("each edit was checked")
        } else {
            self.changed.remove(&entity);
            let mut grid = Grid::from_fn(size, layout.topology, |pos| resolve(pos).0)
                .expect("the size and the costs were checked");
            grid.edit(passage_edits(&grid))
                .expect("each edit was checked");
            let changes = replaced.map_or_else(Vec::new, |old| differences(old, &grid));
            state.install(Some(grid));
            changes
        };
        if let Some(version) = state
            .grid()
            .map(Grid::version)
            .filter(|_| !changes.is_empty())
        {
            let message = |TileChange { pos, old, new }| TileChanged {
                grid: entity,
                pos,
                old,
                new,
                version,
            };
            reports
                .changes
                .write_batch(changes.into_iter().map(message));
        }
    }

    fn place(&self, entity: Entity, state: &mut GridState, tilemaps: &Tilemaps) {
        state.placements.clear();
        if let Some((layout, size)) = self.layouts.get(&entity).zip(self.stacks.size(entity)) {
            let placed = |(map, feed): &(Entity, Feed)| {
                tilemaps.placement(*map, feed, size.into(), layout.topology.map_type)
            };
            let feeds = self.contents.placing(&layout.feeds, tilemaps);
            state.placements.extend(feeds.map(placed));
        }
    }
}

/// The cells of both grids whose costs differ.
fn differences(before: &Grid, after: &Grid) -> Vec<TileChange> {
    let compare = |pos| {
        let (old, new) = before.cost(pos).zip(after.cost(pos))?;
        (old != new).then_some(TileChange { pos, old, new })
    };
    after.positions().filter_map(compare).collect()
}

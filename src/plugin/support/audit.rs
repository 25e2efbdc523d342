//! Finding components that have no effect where they are.

use core::cell::LazyCell;

use bevy::{
    ecs::{entity::Entities, query::QueryFilter, system::SystemParam},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{GridError, Sight, Terrain, TileCost},
    plugin::{
        Availability, FollowPath, Grace, GridState, NavField, NavGrid, NavLayer, NavProfile,
        PathRequest, Pursue, Rejections, Steer, Stops, TileMirror,
    },
    route::SearchSettings,
};

/// At most this many entities are reported at a time for one misplaced component.
const MOST_MISPLACED: usize = 1024;

type IsNoTile = Or<(Without<TilePos>, Without<TilemapId>)>;

#[derive(SystemParam)]
pub(crate) struct Misplaced<'w, 's> {
    costs: Query<'w, 's, Entity, (With<TileCost>, IsNoTile)>,
    kinds: Query<'w, 's, Entity, (With<Terrain>, IsNoTile)>,
    sights: Query<'w, 's, Entity, (With<Sight>, IsNoTile)>,
    layers: Query<'w, 's, Entity, (With<NavLayer>, Without<TilemapSize>)>,
    profiles: Query<'w, 's, Entity, (With<NavProfile>, With<NavGrid>)>,
    settings: Query<'w, 's, Entity, (With<SearchSettings>, Without<GridState>)>,
    pursuers: Query<'w, 's, Entity, (With<Pursue>, Without<PathRequest>)>,
    stops: Query<'w, 's, Entity, (With<Stops>, Without<PathRequest>)>,
    steered: Query<'w, 's, Entity, (With<Steer>, With<FollowPath>)>,
}

pub(crate) fn find_misplaced(
    all: Misplaced,
    mirror: Res<TileMirror>,
    mut rejections: ResMut<Rejections>,
) {
    fn some<'a>(query: &'a Query<Entity, impl QueryFilter>) -> impl Iterator<Item = Entity> + 'a {
        query.iter().take(MOST_MISPLACED)
    }
    let mut note = |entities: &mut dyn Iterator<Item = Entity>, component, needs| {
        for entity in entities {
            rejections.note(
                entity,
                GridError::Misplaced { component, needs },
                Grace::Spawning,
            );
        }
    };
    let tile =
        "a TilePos and a TilemapId beside it, or to be on a layer or an object beneath a grid";
    let is_lost = |&entity: &Entity| !mirror.understands(entity);
    note(&mut some(&all.costs).filter(is_lost), "TileCost", tile);
    note(&mut some(&all.kinds).filter(is_lost), "Terrain", tile);
    note(&mut some(&all.sights).filter(is_lost), "Sight", tile);
    let roots = LazyCell::new(|| mirror.roots());
    let mut layers =
        some(&all.layers).filter(|&map| !mirror.is_in_a_grid(map) && !roots.contains(&map));
    note(
        &mut layers,
        "NavLayer",
        "a TilemapSize beside or beneath it, or tiles that name it",
    );
    note(
        &mut some(&all.profiles),
        "NavProfile",
        "an entity with no NavGrid",
    );
    note(
        &mut some(&all.settings),
        "SearchSettings",
        "a NavGrid or NavProfile beside it",
    );
    note(
        &mut some(&all.pursuers),
        "Pursue",
        "a PathRequest beside it",
    );
    note(&mut some(&all.stops), "Stops", "a PathRequest beside it");
    note(
        &mut some(&all.steered),
        "Steer",
        "an entity with no FollowPath",
    );
}

/// Checks the entities that components name as their grid.
#[derive(SystemParam)]
pub(crate) struct Named<'w, 's> {
    entities: &'w Entities,
    grids: Query<'w, 's, Has<NavGrid>, With<GridState>>,
}

impl Named<'_, '_> {
    /// Notes a fault in `entity` unless `grid` has a `NavGrid`.
    fn needs_base(&self, entity: Entity, grid: Entity, rejections: &mut Rejections) {
        let grace = match self.grids.get(grid) {
            Ok(true) => return,
            Err(_) if self.entities.contains(grid) => Grace::Spawning,
            _ => Grace::None,
        };
        rejections.note(entity, GridError::NotAGrid(grid), grace);
    }

    /// As [`Self::needs_base`], where a `NavProfile` will do too.
    pub fn needs_grid(&self, entity: Entity, grid: Entity, rejections: &mut Rejections) {
        if !self.grids.contains(grid) {
            self.needs_base(entity, grid, rejections);
        }
    }
}

pub(crate) fn check_grids(
    named: Named,
    grids: Query<(Entity, &GridState, &SearchSettings, Has<NavGrid>)>,
    profiles: Query<(Entity, &NavProfile), Without<NavGrid>>,
    layers: Query<(Entity, &NavLayer)>,
    fields: Query<(Entity, &NavField)>,
    mirror: Res<TileMirror>,
    mut rejections: ResMut<Rejections>,
) {
    for (entity, state, settings, is_base) in &grids {
        if is_base && state.availability == Availability::Pending {
            rejections.note(entity, GridError::NoSize, Grace::Loading);
        }
        if is_base
            && state
                .grid()
                .is_some_and(|grid| grid.open_count() == 0 && grid.costmap.ground.count() > 0)
        {
            rejections.note(entity, GridError::NoOpenTile, Grace::Loading);
        } else if mirror.lacks_costs(entity) {
            rejections.note(entity, GridError::NoCosts, Grace::Loading);
        }
        if settings.heuristic.is_lost() {
            rejections.note(entity, GridError::HeuristicLost, Grace::Spawning);
        }
    }
    let profiles = profiles.iter().map(|(entity, nav)| (entity, nav.grid));
    let layers = layers.iter().map(|(entity, nav)| (entity, nav.grid));
    for (entity, grid) in profiles.chain(layers).chain(mirror.unused_passages()) {
        named.needs_base(entity, grid, &mut rejections);
    }
    for (entity, nav) in &fields {
        named.needs_grid(entity, nav.grid, &mut rejections);
        let grid = grids
            .get(nav.grid)
            .ok()
            .filter(|found| !found.1.is_open_ended)
            .and_then(|found| found.1.grid());
        let mut sources = nav.sources.iter().map(|source| source.pos);
        if let Some(pos) = grid.and_then(|grid| sources.find(|&pos| grid.cost(pos).is_none())) {
            rejections.note(entity, GridError::OffMap(pos), Grace::None);
        }
    }
}

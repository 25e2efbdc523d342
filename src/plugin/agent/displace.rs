//! Following a unit that the game has moved, with no new order and, if it can be helped, no search.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Grid,
    plugin::{
        ActivePath, Ancestor, GridState, Journey, Order, PathRequest, RequestTable, Whereabouts,
        WhereaboutsItem, world_affine,
    },
    route::{Mender, Overrides, Path, PathQuery, QueryView, is_in_goal},
};

/// A unit is looked for on this many tiles of its path.
const TILES_AHEAD: usize = 64;

#[derive(SystemParam)]
pub(crate) struct Displacer<'w, 's> {
    tables: Query<'w, 's, &'static mut RequestTable>,
    mender: Local<'s, Mender>,
}

impl Displacer<'_, '_> {
    /// Has a unit go on from `tile`. Returns whether it is on a way back to its path, which may not be the cheapest.
    pub fn put(&mut self, unit: &mut WhereaboutsItem, grid: &Grid, tile: TilePos) -> bool {
        let has_strayed = !advance_to(unit, tile);
        unit.publish();
        if !has_strayed {
            return false;
        }
        let is_mended = self.mend(unit, grid, tile).is_some();
        if !is_mended && matches!(unit.agent.order, Order::Path(_)) {
            unit.agent.order = Order::None;
        }
        unit.agent.tile = tile;
        unit.publish();
        unit.journey
            .iter_mut()
            .filter(|it| it.is_aside())
            .for_each(|journey| journey.settle());
        is_mended
            && unit
                .active
                .as_ref()
                .is_some_and(|active| !active.is_finished())
    }

    /// Gives a unit a path from `tile`, if that takes no more than a small search.
    fn mend(&mut self, unit: &mut WhereaboutsItem, grid: &Grid, tile: TilePos) -> Option<()> {
        let (Order::Path(request), Some(active), Some(journey)) =
            (&unit.agent.order, &mut unit.active, &unit.journey)
        else {
            return None;
        };
        let max_cost = request.max_cost.map(|limit| limit - journey.spent());
        let query = PathQuery {
            from: tile,
            max_cost,
            ..request.query.clone()
        };
        let path = if (is_settled(journey) && !unit.pursues) || meets_goal(grid, &query) {
            Path::standing(grid, &query, false)
        } else if !active.is_barred() {
            self.mender
                .rejoin(grid, &query, (&active.path, active.index), &mut 0)?
        } else {
            return None;
        };
        let (is_outdated, is_provisional) = (active.is_outdated, active.is_provisional);
        **active = ActivePath::new(path, 0);
        (active.is_outdated, active.is_provisional) = (is_outdated, is_provisional);
        let registration = unit.agent.registration?;
        let mut table = self
            .tables
            .get_mut(registration.grid)
            .ok()
            .filter(|table| table.identity == registration.table)?;
        table.list(registration.slot, grid, &query, active);
        Some(())
    }
}

fn is_settled(journey: &Journey) -> bool {
    journey.is_complete() || journey.is_aside()
}

/// Takes the steps of a unit's path as far as `tile`, if they soon come to it.
fn advance_to(unit: &mut WhereaboutsItem, tile: TilePos) -> bool {
    let Some(active) = unit
        .active
        .as_mut()
        .filter(|_| matches!(unit.agent.order, Order::Path(_)))
    else {
        return false;
    };
    let open = (active.barred_from.saturating_sub(active.index)).min(TILES_AHEAD);
    let steps = active
        .remaining()
        .iter()
        .take(open)
        .position(|&it| it == tile);
    (0..steps.unwrap_or(0)).for_each(|_| _ = active.advance());
    steps.is_some()
}

fn meets_goal(grid: &Grid, query: &PathQuery) -> bool {
    let overrides = Overrides::new(&grid.costmap, &query.rules);
    let view = QueryView::new(&grid.costmap, &overrides);
    (grid.costmap.ground_at(query.from))
        .is_some_and(|cell| view.may_stop(cell) && is_in_goal(view, &query.goal, cell))
}

/// Where a unit that was on the tile `known` now is.
#[derive(Clone, Copy)]
pub(crate) struct Footing {
    pub tile: TilePos,
    /// From the centre of `tile`, on the lattice.
    pub offset: Vec2,
}

impl Footing {
    /// A unit that has only been pressed into a wall keeps its tile, or it might leave by the far side.
    pub fn new(state: &GridState, known: TilePos, point: Vec3) -> Option<Self> {
        let (grid, spot) = (state.grid()?, state.spot_near(known, point)?);
        let tile = grid.costmap.lattice.wrapped(spot.tile(grid.unit_centre()));
        let footing = Self {
            tile,
            offset: spot.off_centre(grid.unit_centre()),
        };
        let is_pressed = !grid.is_open(tile) && grid.is_open(known);
        let kept = footing
            .seen_from(grid, known)
            .filter(|kept| is_pressed && kept.offset.abs().max_element() < 1.5);
        Some(kept.unwrap_or(footing))
    }

    /// The same point, as part of another tile.
    pub fn seen_from(self, grid: &Grid, tile: TilePos) -> Option<Self> {
        let offset = self.offset + grid.offset(tile, self.tile)?.as_vec2();
        Some(Self { tile, offset })
    }
}

type MayLackAStart = (
    With<PathRequest>,
    Or<(Changed<PathRequest>, Without<ActivePath>)>,
);

/// Replaces each [`PathRequest::HERE`].
pub(crate) fn find_starts(
    mut units: Query<Whereabouts, MayLackAStart>,
    placed: Query<(), With<Transform>>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
) {
    for mut unit in &mut units {
        let Some(request) = unit
            .request
            .as_mut()
            .filter(|it| it.from == PathRequest::HERE)
        else {
            continue;
        };
        let base = |grid| grids.get(grid).ok()?.base;
        let is_same_map = unit
            .agent
            .grid
            .is_none_or(|grid| base(grid) == base(request.grid));
        let known = (unit.occupant.as_ref().map(|it| it.tile))
            .or(unit.follow.as_ref().map(|it| it.tile))
            .or(unit.agent.published);
        let drawn = || {
            let state = grids
                .get(request.grid)
                .ok()
                .filter(|_| placed.contains(unit.entity))?;
            Some(
                Footing::new(
                    state,
                    PathRequest::HERE,
                    world_affine(unit.entity, &ancestors).translation.into(),
                )?
                .tile,
            )
        };
        if let Some(tile) = known
            .filter(|&tile| is_same_map && tile != PathRequest::HERE)
            .or_else(drawn)
        {
            request.from = tile;
        }
    }
}

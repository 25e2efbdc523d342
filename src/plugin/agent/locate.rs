//! Keeping a unit's one position in step with the components that show it.

use bevy::{ecs::query::QueryData, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, GridError},
    plugin::{
        ActivePath, Agent, FollowField, Grace, GridState, Journey, Named, Occupancy, Occupant,
        Order, PathRequest, PathStatus, Pursue, Rejections, Serial, Surroundings, in_order,
    },
};

/// The components that hold a unit's position.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Whereabouts {
    pub entity: Entity,
    pub serial: &'static Serial,
    pub pursues: Has<Pursue>,
    pub agent: &'static mut Agent,
    pub request: Option<&'static mut PathRequest>,
    pub follow: Option<&'static mut FollowField>,
    pub occupant: Option<&'static mut Occupant>,
    pub active: Option<&'static mut ActivePath>,
    pub journey: Option<&'static mut Journey>,
    pub status: Option<&'static mut PathStatus>,
}

impl WhereaboutsItem<'_, '_> {
    /// The tile that the game sees. A request overrides a field, and either overrides an occupant.
    pub fn shown_tile(&self) -> Option<TilePos> {
        (self.request.as_ref().map(|request| request.from))
            .or(self.follow.as_ref().map(|follow| follow.tile))
            .or(self.occupant.as_ref().map(|occupant| occupant.tile))
    }

    /// The grid that its request names, or else its `Occupant`.
    pub fn named_grid(&self) -> Option<Entity> {
        (self.request.as_ref().map(|request| request.grid))
            .or(self.occupant.as_ref().map(|occupant| occupant.grid))
    }

    /// Whether the game has named a tile that the plugin is yet to take in.
    pub fn has_new_tile(&self) -> bool {
        self.shown_tile() != self.agent.published
    }

    /// Whether anything has written to its components since this system last ran.
    pub fn is_changed(&self) -> bool {
        fn is_changed<C>(component: &Option<Mut<C>>) -> bool {
            component.as_ref().is_some_and(Mut::is_changed)
        }
        self.agent.is_changed()
            || is_changed(&self.request)
            || is_changed(&self.follow)
            || is_changed(&self.occupant)
            || is_changed(&self.active)
            || is_changed(&self.journey)
            || is_changed(&self.status)
    }

    /// Takes in a tile that the game has written, and begins a journey if the order is new.
    fn take_writes(&mut self, occupancy: &Occupancy) -> Option<()> {
        let mut tile = self.shown_tile()?;
        // An occupant cannot turn back in mid-step, as another may be following it.
        if self.agent.published != Some(tile)
            && self.status.is_some()
            && occupancy.tile_being_left(self.entity) == Some(tile)
        {
            tile = self.agent.tile;
            self.show(tile);
        }
        if self.agent.published != Some(tile) {
            (self.agent.tile, self.agent.published) = (tile, Some(tile));
            if matches!(self.agent.order, Order::Path(_)) {
                self.agent.order = Order::None;
            }
            self.show(tile);
        }
        let field = self.follow.as_ref().filter(|_| self.request.is_none());
        let mut is_new_field = false;
        if let Some(field) = field.map(|follow| follow.field) {
            is_new_field = matches!(self.agent.order, Order::Field(old) if old != field);
            self.agent.order = Order::Field(field);
        }
        let journey = self.journey.as_mut()?;
        let may_differ = journey.is_changed()
            || (self.request.as_ref()).is_none_or(|request| request.is_changed());
        let goal = self.request.as_ref().map(|request| &request.goal);
        if is_new_field || (may_differ && !journey.is_about(goal, tile)) {
            **journey = Journey::new(goal, tile);
            self.status.as_mut()?.set_if_neq(PathStatus::Waiting);
            if goal.is_some() {
                self.agent.order = Order::None;
            }
        }
        Some(())
    }

    /// Writes the steps that the unit has taken to its components, unless the game has meanwhile
    /// put it somewhere else.
    pub fn publish(&mut self) {
        let steps = (self.active.as_mut()).and_then(|it| it.bypass_change_detection().take_steps());
        let agent = self.agent.bypass_change_detection();
        agent.note_steps(steps);
        let cost = core::mem::take(&mut agent.walked);
        let (tile, published) = (self.agent.tile, self.agent.published);
        if (Some(tile) != published || cost > Cost::ZERO) && self.shown_tile() == published {
            self.agent.published = Some(tile);
            self.show(tile);
            if let Some(journey) = &mut self.journey {
                journey.move_to(tile, cost);
            }
        }
    }

    pub fn show(&mut self, tile: TilePos) {
        if let Some(request) = self.request.as_mut().filter(|it| it.from != tile) {
            request.from = tile;
        }
        if let Some(follow) = self.follow.as_mut().filter(|it| it.tile != tile) {
            follow.tile = tile;
        }
        if let Some(occupant) = self.occupant.as_mut().filter(|it| it.tile != tile) {
            occupant.tile = tile;
        }
    }
}

/// Takes in what has been written to each unit. Its `Agent` is then marked as changed, which the
/// later systems go by.
pub(crate) fn locate_units(
    mut units: Query<Whereabouts>,
    mut surroundings: Surroundings,
    named: Named,
    mut occupancy: ResMut<Occupancy>,
    mut rejections: ResMut<Rejections>,
) {
    let is_any_moved = surroundings.have_changed() | core::mem::take(&mut occupancy.has_claims);
    let Surroundings {
        grids,
        fields,
        profiles,
        paused,
        ..
    } = &surroundings;
    occupancy.set_bases(profiles.iter().map(|(entity, nav)| (entity, nav.grid)));
    let has_news = |unit: &WhereaboutsItem| {
        let agent = &*unit.agent;
        let is_unsettled = agent.is_unplaced || agent.is_escaping || agent.wants_search;
        is_any_moved
            || is_unsettled
            || paused.contains(unit.entity) != agent.is_disabled
            || unit.is_changed()
    };
    for mut unit in in_order(units.iter_mut().filter(has_news), |unit| unit.serial) {
        let (entity, is_disabled) = (unit.entity, paused.contains(unit.entity));
        let field = (unit.follow.as_ref().map(|it| it.field)).filter(|_| unit.request.is_none());
        let grid = (unit.request.as_ref().map(|request| request.grid))
            .or_else(|| Some(fields.get(field?).ok()?.1.grid))
            .or(unit.occupant.as_ref().map(|occupant| occupant.grid));
        let state = grid.and_then(|grid| Some(grids.get(grid).ok()?.1));
        (unit.agent.is_disabled, unit.agent.is_unplaced) = (is_disabled, false);
        (unit.agent.grid, unit.agent.is_escaping) = (grid, false);
        unit.agent.is_paused = is_disabled
            || field.is_some_and(|field| paused.contains(field))
            || state.is_some_and(|state| state.is_paused);

        let has_order = unit.status.is_some();
        if !has_order
            && unit.agent.published == Some(unit.agent.tile)
            && let Some(claimed) = occupancy.tile_other_than(entity, unit.agent.tile)
        {
            unit.agent.tile = claimed;
        }
        unit.publish();
        unit.take_writes(&occupancy);

        let (tile, Some((occupant, grid))) = (unit.agent.tile, unit.occupant.as_mut().zip(grid))
        else {
            continue;
        };
        if has_order {
            occupant.set_if_neq(Occupant {
                grid,
                tile,
                ..**occupant
            });
        } else {
            named.needs_grid(entity, grid, &mut rejections);
        }
        let live = state.and_then(GridState::grid);
        match live.map(|live| (live, live.costmap.lattice.cell(tile))) {
            Some((live, Some(cell))) if !is_disabled => {
                occupancy.place(entity, &Occupant { grid, ..**occupant }, live, cell);
            }
            Some((_, None)) if !has_order && !state.is_some_and(|state| state.is_open_ended) => {
                occupancy.release(entity);
                rejections.note(entity, GridError::OffMap(tile), Grace::None);
            }
            _ => occupancy.release(entity),
        }
        unit.agent.is_unplaced = occupancy.place_of(entity).is_none();
    }
}

//! Keeping a unit's one position in step with the components that show it.

use bevy::{ecs::query::QueryData, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, GridError},
    plugin::{
        ActivePath, Agent, FollowField, Grace, GridState, Journey, Named, NavField, NavProfile,
        Occupancy, Occupant, Order, PathRequest, PathStatus, Paused, Rejections,
    },
};

/// The components that hold a unit's position.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Whereabouts {
    pub entity: Entity,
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
    fn shown_tile(&self) -> Option<TilePos> {
        (self.request.as_ref().map(|request| request.from))
            .or(self.follow.as_ref().map(|follow| follow.tile))
            .or(self.occupant.as_ref().map(|occupant| occupant.tile))
    }

    /// Takes in a tile that the game has written, and begins a journey if the order is new.
    fn take_writes(&mut self) -> Option<()> {
        let tile = self.shown_tile()?;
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
        self.agent.note_steps(steps);
        let cost = core::mem::take(&mut self.agent.walked);
        let (tile, published) = (self.agent.tile, self.agent.published);
        if (Some(tile) != published || cost > Cost::ZERO) && self.shown_tile() == published {
            self.agent.published = Some(tile);
            self.show(tile);
            if let Some(journey) = &mut self.journey {
                journey.move_to(tile, cost);
            }
        }
    }

    fn show(&mut self, tile: TilePos) {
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

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(crate) fn locate_units(
    mut units: Query<Whereabouts>,
    grids: Query<&GridState>,
    fields: Query<&NavField>,
    profiles: Query<(Entity, &NavProfile)>,
    paused: Paused,
    named: Named,
    mut occupancy: ResMut<Occupancy>,
    mut rejections: ResMut<Rejections>,
) {
    occupancy.set_bases(profiles.iter().map(|(entity, nav)| (entity, nav.grid)));
    for mut unit in &mut units {
        let entity = unit.entity;
        let field = (unit.follow.as_ref().map(|it| it.field)).filter(|_| unit.request.is_none());
        let grid = (unit.request.as_ref().map(|request| request.grid))
            .or_else(|| Some(fields.get(field?).ok()?.grid))
            .or(unit.occupant.as_ref().map(|occupant| occupant.grid));
        let state = grid.and_then(|grid| grids.get(grid).ok());
        let is_disabled = paused.contains(entity);
        unit.agent.grid = grid;
        unit.agent.is_paused = is_disabled
            || field.is_some_and(|field| paused.contains(field))
            || state.is_some_and(|state| state.is_paused);

        let has_order = unit.status.is_some();
        if !has_order
            && unit.agent.walked == Cost::ZERO
            && let Some(claimed) = occupancy.tile(entity)
        {
            unit.agent.tile = claimed;
        }
        unit.publish();
        unit.take_writes();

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
        match state.and_then(GridState::grid) {
            Some(grid) if grid.cost(tile).is_none() => {
                occupancy.release(entity);
                if !has_order {
                    rejections.note(entity, GridError::OffMap(tile), Grace::None);
                }
            }
            Some(live) if !is_disabled => {
                occupancy.place(
                    entity,
                    &Occupant {
                        grid,
                        tile,
                        ..**occupant
                    },
                    live,
                );
            }
            _ => occupancy.release(entity),
        }
    }
}

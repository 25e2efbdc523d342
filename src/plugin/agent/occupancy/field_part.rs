//! Giving the body of a field's follower the next part of its way.

use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, Grid},
    plugin::{Journey, MemberItem},
    route::{FlowField, Goal, Path},
    traffic::{Body, BodyId, Crowd, Cursor, Errand, Purpose, Route},
};

/// The steps of each part, and the fewest that may be left of it.
const STEPS: usize = 32;
const LEAST_STEPS: usize = 8;

/// The part of a field's way that a body was last given.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct FieldPart {
    pub path: Path,
    /// What the field then said was left from its end.
    left_at_end: Option<Cost>,
}

impl FieldPart {
    /// Whether the body's route is still the field's way, or a way round to it.
    fn serves(&self, body: &Body, field: &FlowField) -> bool {
        let Route { cursor, errand, .. } = &body.route;
        let (tile, end) = (cursor.path.tiles()[cursor.index], cursor.path.end());
        let left_at_end = field.distance(self.path.end());
        let is_on_the_way = || {
            !cursor.path.is_same_as(&self.path)
                || field.distance(tile) == left_at_end.map(|left| left + cursor.cost_left())
        };
        let is_open = cursor.open_steps() == cursor.steps_left();
        match errand.purpose {
            Purpose::Idle => false,
            Purpose::Stay => {
                is_open
                    && field.ends_at(if field.is_fleeing() {
                        self.path.end()
                    } else {
                        end
                    })
            }
            _ if is_open && cursor.is_on_long_detour() => true,
            Purpose::Transit if cursor.steps_left() < LEAST_STEPS => false,
            Purpose::Transit | Purpose::Travel => {
                is_open && left_at_end == self.left_at_end && is_on_the_way()
            }
        }
    }
}

impl MemberItem<'_, '_> {
    /// Gives the body the next part of the way, if it needs one. Returns whether it did.
    pub fn pass_on_field(
        &mut self,
        crowd: &mut Crowd,
        id: BodyId,
        grid: &Grid,
        field: &FlowField,
    ) -> bool {
        let (body, presence) = (&crowd[id], &mut *self.presence);
        if (presence.field_part.as_ref()).is_some_and(|part| part.serves(body, field)) {
            return false;
        }
        let tile = crowd.lattice.pos(body.cell);
        let ends_here = field.ends_at(tile) && grid.is_open(tile);
        if !ends_here && field.next(grid, tile).is_none() {
            presence.field_part = None;
            if core::mem::take(&mut presence.has_route) {
                crowd.dismiss(id);
            }
            return false;
        }
        let path = field.path_ahead(grid, body.cell, STEPS);
        let end = path.end();
        let was_loaded_aside = !presence.has_route && self.journey.is_some_and(Journey::is_aside);
        let (purpose, goal) = if !field.ends_at(end) {
            (Purpose::Transit, Goal::Tile(end))
        } else if was_loaded_aside {
            (Purpose::Stay, goal_of(field, end))
        } else {
            (Purpose::Travel, goal_of(field, end))
        };
        let aim = crowd.lattice.cell(end).unwrap_or(body.cell);
        crowd.assign(
            id,
            Cursor::new(path.clone()),
            Errand::new(purpose, goal, aim),
        );
        presence.field_part = Some(FieldPart {
            path,
            left_at_end: field.distance(end),
        });
        presence.has_route = true;
        true
    }
}

/// Where a follower that is led to `end` may stop.
fn goal_of(field: &FlowField, end: TilePos) -> Goal {
    if field.is_fleeing() {
        return Goal::Near(end);
    }
    match field.ends().collect::<Vec<_>>() {
        ends if ends.len() > 1 => Goal::AnyOf(ends),
        _ => Goal::Tile(end),
    }
}

//! What an overlay draws in lines: paths, landmarks, and all else that steers a unit.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Canvas, OverlayLayers, PathOverlay, Pen, SearchOverlay, Shape, colors::*};
use crate::{
    plugin::{
        ActivePath, Agent, GridState, NavField, Occupancy, PathRequest, PathStatus, Steering,
        Stride,
    },
    route::FlowField,
};

/// In pixels.
const PATH_GAP: f32 = 3.5;
/// The most of each kind of thing that is drawn.
const MOST: usize = 20_000;

/// What is worth marking about a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    Waiting,
    Provisional,
    Blocked,
    Failed,
}

impl Trouble {
    pub fn of(status: PathStatus, active: Option<&ActivePath>) -> Option<Self> {
        match status {
            PathStatus::Waiting => Some(Self::Waiting),
            PathStatus::Failed(_) => Some(Self::Failed),
            PathStatus::Arrived => None,
            PathStatus::Walking => active
                .filter(|it| it.is_provisional())
                .map(|_| Self::Provisional),
            _ => Some(Self::Blocked),
        }
    }

    pub fn mark(self) -> (Shape, Srgba) {
        match self {
            Self::Waiting => (Shape::Diamond, YELLOW),
            Self::Provisional => (Shape::Triangle, SKY),
            Self::Blocked => (Shape::Square, ORANGE),
            Self::Failed => (Shape::Cross, PINK),
        }
    }
}

type Unit = (
    Entity,
    &'static Agent,
    Option<&'static PathStatus>,
    Option<&'static ActivePath>,
);
type Placed = (
    &'static Agent,
    &'static GlobalTransform,
    AnyOf<(&'static Stride, &'static Steering)>,
);

/// The units on a map.
#[derive(SystemParam)]
pub(crate) struct Figures<'w, 's> {
    pub grids: Query<'w, 's, &'static GridState>,
    agents: Query<'w, 's, Unit>,
    placed: Query<'w, 's, Placed>,
}

impl Figures<'_, '_> {
    /// Each unit on the grid of `state`, or on any that shares its tiles, and what is wrong with it.
    pub fn on(&self, state: &GridState) -> impl Iterator<Item = (Entity, Option<Trouble>)> {
        let is_here = |agent: &Agent| {
            agent
                .grid
                .and_then(|it| self.grids.get(it).ok())
                .is_some_and(|it| it.base == state.base)
        };
        let here = self.agents.iter().filter(move |unit| is_here(unit.1));
        here.map(|(unit, _, status, active)| {
            (unit, status.and_then(|&status| Trouble::of(status, active)))
        })
    }

    /// Where a unit is seen.
    pub fn point(&self, unit: Entity) -> Option<Vec2> {
        if let Ok((_, place, _)) = self.placed.get(unit) {
            return Some(place.translation().truncate());
        }
        let agent = self.agents.get(unit).ok()?.1;
        self.grids.get(agent.grid?).ok()?.unit_to_world(agent.tile)
    }

    /// Draws an arrow from a unit to the one that it waits for.
    pub fn draw_wait(&self, pen: &mut Pen, unit: Entity) -> Option<()> {
        let other = self.agents.get(unit).ok()?.2?.awaited()?;
        pen.arrow_between(self.point(unit)?, self.point(other)?, ORANGE);
        Some(())
    }
}

pub(super) fn draw_lines(
    overlays: Query<(
        &PathOverlay,
        &OverlayLayers,
        Option<&SearchOverlay>,
        &InheritedVisibility,
    )>,
    units: Query<(&PathRequest, &ActivePath)>,
    fields: Query<(&NavField, &FlowField)>,
    (figures, occupancy): (Figures, Option<Res<Occupancy>>),
    mut canvas: Canvas,
) {
    for (overlay, layers, search, _) in overlays.iter().filter(|overlay| overlay.3.get()) {
        let Some((state, grid)) = figures
            .grids
            .get(overlay.grid)
            .ok()
            .and_then(|it| Some((it, it.grid()?)))
        else {
            continue;
        };
        let pen = &mut canvas.pen(state);
        let on_grid = units.iter().filter(|unit| unit.0.grid == overlay.grid);
        for (_, active) in on_grid.take(overlay.paths) {
            pen.path(active.remaining(), 0.0, Srgba::WHITE.with_alpha(0.45));
        }
        if overlay.landmarks {
            grid.landmarks()
                .for_each(|pos| pen.mark(pos, Shape::Ring, PINK));
        }
        if layers.passages {
            grid.links()
                .take(MOST)
                .for_each(|link| _ = pen.arrow(link.from, link.to, SKY));
            grid.edge_costs()
                .take(MOST)
                .for_each(|(from, to, _)| _ = pen.side(from, to, YELLOW));
            grid.forbidden_steps()
                .take(MOST)
                .for_each(|(from, to)| _ = pen.side(from, to, Srgba::BLACK));
        }
        if layers.gates {
            let gates = grid
                .indexes()
                .hierarchy
                .gates()
                .filter_map(|cell| state.unit_to_world(grid.costmap.lattice.pos(cell)));
            gates
                .take(MOST)
                .for_each(|point| pen.mark_at(point, Shape::Diamond, 0.4, Srgba::WHITE));
        }
        if let Some((nav, field)) = layers.field.and_then(|it| fields.get(it).ok())
            && let Some(grid) = figures.grids.get(nav.grid).ok().and_then(GridState::grid)
        {
            for pos in pen
                .tiles_in_view()
                .into_iter()
                .filter(|&pos| grid.is_open(pos))
            {
                field
                    .next(grid, pos)
                    .and_then(|next| pen.pointer(pos, next, Srgba::WHITE));
            }
        }
        if let Some(occupancy) = occupancy.as_ref().filter(|_| layers.occupancy) {
            let held = pen
                .tiles_in_view()
                .into_iter()
                .filter(|&pos| occupancy.holder(overlay.grid, pos).is_some());
            held.for_each(|pos| pen.mark(pos, Shape::Square, Srgba::WHITE));
        }
        let troubled = figures
            .on(state)
            .take_while(|_| layers.troubles)
            .filter_map(|(unit, trouble)| Some((unit, trouble?.mark())));
        for (unit, (shape, color)) in troubled.take(MOST) {
            figures
                .point(unit)
                .into_iter()
                .for_each(|point| pen.mark_at(point, shape, 1.2, color));
            figures.draw_wait(pen, unit);
        }
        let Some(search) = search else { continue };
        for (lane, (tiles, color)) in search.paths.iter().enumerate() {
            pen.path(tiles, lane as f32 * PATH_GAP, *color);
        }
        search
            .marks
            .iter()
            .for_each(|&(pos, color)| pen.mark(pos, Shape::Ring, color));
    }
}

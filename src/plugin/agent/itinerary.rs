//! A unit's order as its follower sees it: the next step, whether that comes from a path, a pursuit
//! or a field.

use core::cell::Cell;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Cost,
    plugin::{ActivePath, Agent, GridState, Step},
    route::FlowField,
};

pub(crate) struct Itinerary<'a> {
    pub grid: Entity,
    pub state: &'a GridState,
    pub source: StepSource<'a>,
    /// The waypoint that ends the line last traced, and what that line costs now. Tracing a line
    /// again for each of a tick's steps would take the square of its length.
    traced: Cell<Option<(usize, Option<Cost>)>>,
}

pub(crate) enum StepSource<'a> {
    Path(Mut<'a, ActivePath>),
    Field(&'a FlowField, Mut<'a, Agent>),
}

/// A step's part of a straight line between two waypoints.
pub(crate) struct LineSegment {
    /// From the centre of the step's tile to where it ends, on the lattice.
    pub aside: Vec2,
    pub cost: f32,
    /// In tiles.
    pub length: f32,
}

impl<'a> Itinerary<'a> {
    pub fn new(grid: Entity, state: &'a GridState, source: StepSource<'a>) -> Self {
        Self {
            grid,
            state,
            source,
            traced: Cell::new(None),
        }
    }

    /// The tile that the unit is on, or is stepping onto.
    pub fn tile(&self) -> TilePos {
        match &self.source {
            StepSource::Path(active) => active.tile(),
            StepSource::Field(_, agent) => agent.tile,
        }
    }

    /// The next step onto a tile that `is_free`. A field offers any that leads nearer.
    pub fn next_step(&self, is_free: impl Fn(TilePos) -> bool) -> Option<Step> {
        let (field, from) = match &self.source {
            StepSource::Path(active) => return active.next_step().filter(|step| is_free(step.to)),
            StepSource::Field(field, agent) => (field, agent.tile),
        };
        let (to, cost, is_link) = field.step_among(self.state.grid()?, from, is_free)?;
        Some(Step {
            from,
            to,
            cost,
            is_link,
        })
    }

    pub fn advance(&mut self, step: Step) {
        match &mut self.source {
            StepSource::Path(active) => _ = active.advance(),
            StepSource::Field(_, agent) => agent.tile = step.to,
        }
    }

    /// The share of the step onto [`Self::tile`], if that is under a line which is still clear.
    pub fn segment(&self) -> Option<LineSegment> {
        let StepSource::Path(active) = &self.source else {
            return None;
        };
        let waypoints = active.path.waypoints();
        let after = waypoints.partition_point(|waypoint| waypoint.index < active.index);
        let (from, to) = (waypoints.get(after.checked_sub(1)?)?, waypoints.get(after)?);
        let (steps, cost) = ((to.index - from.index) as f32, to.cost - from.cost);
        if self.traced.get().is_none_or(|(end, _)| end != after) {
            let now = self.state.grid()?.line_cost(from.tile, to.tile);
            self.traced.set(Some((after, now)));
        }
        let now = self.traced.get()?.1?;
        let [start, end] = [from, to].map(|waypoint| self.offset(active.tile(), waypoint.tile));
        (steps > 1.0 && now <= cost).then_some(LineSegment {
            aside: start?.lerp(end?, (active.index - from.index) as f32 / steps),
            cost: now.as_f32() / steps,
            length: self.tiles_across(end? - start?) / steps,
        })
    }

    /// How long `step` is in tiles. A link counts as one.
    pub fn length(&self, step: Step) -> f32 {
        let line = self.offset(step.from, step.to).filter(|_| !step.is_link);
        line.map_or(1.0, |line| self.tiles_across(line))
    }

    /// From one tile to another, on the lattice.
    pub fn offset(&self, from: TilePos, to: TilePos) -> Option<Vec2> {
        Some(self.state.grid()?.offset(from, to)?.as_vec2())
    }

    /// The length in tiles of a line on the lattice.
    pub fn tiles_across(&self, line: Vec2) -> f32 {
        self.state.grid().map_or(0.0, |grid| grid.line_length(line))
    }
}

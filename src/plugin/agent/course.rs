//! Where a follower's steps come from: its path, or a field.

use core::cell::Cell;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{ActivePath, Agent, Step};
use crate::{grid::Cost, plugin::GridState, route::FlowField};

pub(super) struct Course<'a> {
    pub grid: Entity,
    pub state: &'a GridState,
    pub lead: Lead<'a>,
    /// The waypoint that ends the line last traced, and what that line costs now. Tracing a line
    /// again for each of a tick's steps would take the square of its length.
    traced: Cell<Option<(usize, Option<Cost>)>>,
}

pub(super) enum Lead<'a> {
    Path(Mut<'a, ActivePath>),
    Field(&'a FlowField, Mut<'a, Agent>),
}

/// A step's part of a straight line between two waypoints.
pub(super) struct Share {
    /// From the centre of the step's tile to where it ends, on the lattice.
    pub aside: Vec2,
    pub cost: f32,
    /// In tiles.
    pub length: f32,
}

impl<'a> Course<'a> {
    pub fn new(grid: Entity, state: &'a GridState, lead: Lead<'a>) -> Self {
        Self {
            grid,
            state,
            lead,
            traced: Cell::new(None),
        }
    }

    /// The tile that the unit is on, or is stepping onto.
    pub fn tile(&self) -> TilePos {
        match &self.lead {
            Lead::Path(active) => active.tile(),
            Lead::Field(_, agent) => agent.tile,
        }
    }

    /// The next step onto a tile that `is_free`. A field offers any that leads nearer.
    pub fn next_step(&self, is_free: impl Fn(TilePos) -> bool) -> Option<Step> {
        let (field, from) = match &self.lead {
            Lead::Path(active) => return active.next_step().filter(|step| is_free(step.to)),
            Lead::Field(field, agent) => (field, agent.tile),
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
        match &mut self.lead {
            Lead::Path(active) => _ = active.advance(),
            Lead::Field(_, agent) => agent.tile = step.to,
        }
    }

    /// The share of the step onto [`Self::tile`], if that is under a line which is still clear.
    pub fn share(&self) -> Option<Share> {
        let Lead::Path(active) = &self.lead else {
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
        (steps > 1.0 && now <= cost).then_some(Share {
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
        let lattice = &self.state.grid()?.plane.lattice;
        lattice.cell(from).and(lattice.cell(to))?;
        Some((lattice.coords_of(to) - lattice.coords_of(from)).as_vec2())
    }

    /// The length in tiles of a line on the lattice, whose axes meet at 60° on hexes.
    pub fn tiles_across(&self, line: Vec2) -> f32 {
        let is_hex = self
            .state
            .grid()
            .is_some_and(|grid| grid.plane.steps.is_hex());
        (line.length_squared() + f32::from(is_hex) * line.x * line.y).sqrt()
    }
}

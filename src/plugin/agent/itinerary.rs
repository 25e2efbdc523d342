//! A unit's order as its follower sees it: the next step, whether that comes from a path or a field.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Grid,
    plugin::{ActivePath, Agent, GridState, Step, Tween},
    route::{FlowField, LineSegment, TracedLine},
};

pub(crate) struct Itinerary<'a> {
    pub owner: Entity,
    pub state: &'a GridState,
    pub grid: &'a Grid,
    pub source: StepSource<'a>,
    line: TracedLine,
}

pub(crate) enum StepSource<'a> {
    Path(Mut<'a, ActivePath>),
    Field(&'a FlowField, Mut<'a, Agent>),
}

impl<'a> Itinerary<'a> {
    /// On the grid of `owner`, if that is ready.
    pub fn new(owner: Entity, state: &'a GridState, source: StepSource<'a>) -> Option<Self> {
        Some(Self {
            owner,
            state,
            grid: state.grid()?,
            source,
            line: TracedLine::default(),
        })
    }

    /// The tile that the unit is on, or is stepping onto.
    pub fn tile(&self) -> TilePos {
        match &self.source {
            StepSource::Path(active) => active.tile(),
            StepSource::Field(_, agent) => agent.tile,
        }
    }

    pub fn next_step(&self) -> Option<Step> {
        let (field, from) = match &self.source {
            StepSource::Path(active) => return active.next_step(),
            StepSource::Field(field, agent) => (field, agent.tile),
        };
        let lattice = &self.grid.costmap.lattice;
        Some(Step::of(
            lattice,
            field.hop_from(self.grid, lattice.cell(from)?)?,
        ))
    }

    pub fn advance(&mut self, step: Step) {
        match &mut self.source {
            StepSource::Path(active) => _ = active.advance(),
            StepSource::Field(_, agent) => agent.note_steps(Some((step.to, step.cost))),
        }
    }

    /// The part of the step onto [`Self::tile`], if that is under a line which is still clear.
    pub fn segment(&self) -> Option<LineSegment> {
        match &self.source {
            StepSource::Path(active) => self.line.segment(self.grid, &active.path, active.index),
            StepSource::Field(..) => None,
        }
    }

    /// A tween from one offset from [`Self::tile`] to another.
    pub fn tween(&self, offsets: [Vec2; 2], cost: f32) -> Option<Tween> {
        Tween::new(self.state, self.owner, self.tile(), offsets, cost)
    }
}

//! How far along its path a unit can go in a straight line, from a point that is no tile's centre.

use bevy::prelude::*;

use crate::{
    grid::{Cost, Grid},
    plugin::{Footing, Step},
    route::QueryView,
};

/// A unit within this many tiles of the line of its next step may take it.
const ON_THE_STEP: f32 = 0.2;
/// A line is looked at this often in each tile.
const SAMPLES_PER_TILE: f32 = 4.0;

pub(crate) struct Outlook<'a> {
    pub grid: &'a Grid,
    pub view: QueryView<'a>,
    pub footing: Footing<'a>,
    pub is_held: &'a dyn Fn(Step) -> bool,
}

impl Outlook<'_> {
    /// From the unit to the end of `steps`, which begin on its tile, on the lattice.
    pub fn line_over(&self, steps: &[Step]) -> Vec2 {
        steps.iter().map(|&step| self.line_of(step)).sum::<Vec2>() - self.footing.offset
    }

    /// The most of `steps` that one line can stand for, keeping `radius` from walls.
    pub fn steps_in_sight(&self, steps: &[Step], radius: f32) -> usize {
        let is_in_sight = |&count: &usize| self.is_in_sight(&steps[..count], radius);
        // A step may cut a corner, and no line beside it is then clear.
        let is_on = |&step: &Step| {
            self.footing.offset.reject_from(self.line_of(step)).length() <= ON_THE_STEP
        };
        ((1..=steps.len()).rev().find(is_in_sight))
            .unwrap_or_else(|| usize::from(steps.first().is_some_and(is_on)))
    }

    fn line_of(&self, step: Step) -> Vec2 {
        self.grid
            .offset(step.from, step.to)
            .unwrap_or_default()
            .as_vec2()
    }

    /// Beyond the next step, a line must cross no ground that the path goes round.
    fn is_in_sight(&self, steps: &[Step], radius: f32) -> bool {
        let line = self.line_over(steps);
        if steps.len() == 1 {
            return self.is_clear(Vec2::ZERO, line, None) == Some(true);
        }
        let tiles = steps.iter().map(|step| step.to).chain([self.footing.tile]);
        let costliest = tiles.filter_map(|pos| self.grid.cost(pos)?.get()).max();
        let side = line.perp().normalize_or_zero() * radius.clamp(0.0, 0.49);
        [Vec2::ZERO, side, -side]
            .into_iter()
            .all(|side| self.is_clear(side, line, costliest) == Some(true))
    }

    /// Whether each tile that `line` enters, from `side` of a unit, is by a step that is allowed. If there is a
    /// `costliest`, no tile may cost more than that and no step may have an edge cost.
    fn is_clear(&self, side: Vec2, line: Vec2, costliest: Option<u8>) -> Option<bool> {
        let Self {
            grid,
            view,
            footing,
            is_held,
        } = *self;
        let (costmap, lattice) = (view.costmap, &view.costmap.lattice);
        let (samples, mut here) = (
            (grid.line_length(line) * SAMPLES_PER_TILE).ceil().max(1.0),
            footing.tile,
        );
        for sample in 0..=samples as u32 {
            let spot = footing.spot.moved(side + line * (sample as f32 / samples));
            let next = lattice.wrapped(spot.tile(grid.unit_centre()));
            if next != here {
                let dir = lattice.direction(here, next)?;
                let cost = view.step(costmap.ground_at(here)?, dir)?;
                if is_held(Step {
                    from: here,
                    to: next,
                    cost: Cost(cost),
                    is_link: false,
                }) {
                    return Some(false);
                }
                if costliest.is_some_and(|most| cost > u64::from(most) * costmap.steps.length(dir))
                {
                    return Some(false);
                }
                here = next;
            }
        }
        Some(true)
    }
}

//! How far along its path a unit can go in a straight line, from a point that is no tile's centre.

use bevy::prelude::*;

use crate::{
    grid::{Cell, Dir},
    route::{Hop, QueryView, Ray, RayPoint},
};

/// A unit within this many tiles of the line of its next step may take it.
const ON_THE_STEP: f32 = 0.2;

/// A tile that a unit's path soon comes to.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    /// From the centre of the unit's tile to its own, on the lattice.
    pub offset: Vec2,
    /// What the costliest tile on the way costs.
    pub costliest: u8,
}

pub(super) struct Outlook<'a, F> {
    pub view: QueryView<'a>,
    pub cell: Cell,
    /// From the centre of `cell` to the unit.
    pub offset: Vec2,
    /// How far a line keeps from walls.
    pub radius: f32,
    pub is_held: F,
}

impl<F: Fn(Hop) -> bool> Outlook<'_, F> {
    /// The index of the last of `marks` that one line can lead to. The first is the unit's own tile.
    pub fn farthest_in_sight(&self, marks: &[Mark]) -> usize {
        let Some(next) = marks.get(1) else {
            return 0;
        };
        // A step may cut a corner, and no line beside it is then clear.
        let may_take_next = || {
            self.offset.reject_from(next.offset).length() <= ON_THE_STEP
                || self.is_clear(Vec2::ZERO, next.offset, None)
        };
        let farthest = (2..marks.len()).rfind(|&index| self.is_in_sight(marks[index]));
        farthest.unwrap_or_else(|| usize::from(may_take_next()))
    }

    /// Beyond the next step, a line must cross no ground that the path goes round.
    fn is_in_sight(&self, mark: Mark) -> bool {
        let side =
            (mark.offset - self.offset).perp().normalize_or_zero() * self.radius.clamp(0.0, 0.49);
        [side, -side, Vec2::ZERO]
            .into_iter()
            .all(|side| self.is_clear(side, mark.offset, Some(mark.costliest)))
    }

    /// Whether the line to `end`, moved by `side`, enters each tile by a step that is allowed. If there is a
    /// `costliest`, no tile may cost more than that and no step may have an edge cost.
    fn is_clear(&self, side: Vec2, end: Vec2, costliest: Option<u8>) -> bool {
        let costmap = self.view.costmap;
        let entry = |from, dir: Dir| {
            let (to, cost) = (costmap.lattice.step(from, dir), self.view.step(from, dir)?);
            let is_cheap =
                costliest.is_none_or(|most| cost <= u64::from(most) * costmap.steps.length(dir));
            (is_cheap
                && !(self.is_held)(Hop {
                    from,
                    to,
                    dir: Some(dir),
                    cost,
                }))
            .then_some(cost)
        };
        let mut ray = Ray::from_centre(costmap, self.cell);
        [self.offset, end].into_iter().all(|point| {
            ray.trace(RayPoint::near(point + side), entry, |_, _| true)
                .is_some()
        })
    }
}

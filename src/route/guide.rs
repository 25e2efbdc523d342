//! A heuristic made ready for one set of goals.

use bevy::math::{IVec2, IVec3};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Bounds, CustomHeuristic, Ground, Heuristic, Shape};
use crate::grid::{Aim, Cell, Editions, Grid, Heading, Landmarks, Plane, Slack};

/// Up to this many scattered goals each get their own estimate. More share one, which is weaker.
const SEPARATE_GOALS: usize = 12;

#[derive(Clone, Debug)]
pub(super) struct Guide {
    shape: Shape,
    heading: Heading,
    /// The least that a path by way of a link can cost.
    by_link: u64,
    first: Mark,
    others: Vec<Mark>,
    custom: Option<(CustomHeuristic, Vec<TilePos>)>,
}

/// Some goals that are estimated together.
#[derive(Clone, Debug)]
struct Mark {
    bounds: Bounds,
    aim: Option<Aim>,
}

impl Guide {
    /// A guide with no landmarks. `goals` must not be empty.
    pub fn new(ground: Ground, heuristic: &Heuristic, goals: &[Cell], heading: Heading) -> Self {
        let lattice = &ground.plane.lattice;
        let shape = Shape::new(heuristic, ground.plane.steps, ground.cheapest());
        let bounds =
            |cells: &[Cell]| Bounds::around(cells.iter().map(|&cell| lattice.coords(cell)));
        let all = bounds(goals);
        let is_scattered = goals.len() <= SEPARATE_GOALS && (all.max - all.min).max_element() > 8;
        let mark = |bounds| Mark { bounds, aim: None };
        let (first, others) = match goals.split_at(1) {
            (first, rest) if is_scattered => (bounds(first), rest),
            _ => (all, &[][..]),
        };
        Self {
            shape,
            heading,
            by_link: least_by_link(ground, shape, all, heading),
            first: mark(first),
            others: others.chunks(1).map(|goal| mark(bounds(goal))).collect(),
            custom: match heuristic {
                Heuristic::Custom(custom) => Some((
                    custom.clone(),
                    goals.iter().map(|&cell| lattice.pos(cell)).collect(),
                )),
                _ => None,
            },
        }
    }

    /// Adds the landmark tables, if they hold on `ground`. `goals` are those the guide was made for.
    pub fn aim(&mut self, ground: Ground, landmarks: &Landmarks, goals: &[Cell], slack: Slack) {
        if ground.is_indexed() {
            let size = if self.others.is_empty() {
                goals.len()
            } else {
                1
            };
            let heading = self.heading;
            for (mark, goals) in self.marks().zip(goals.chunks(size)) {
                mark.aim = landmarks.aim(ground.plane, goals, slack, heading);
            }
        }
    }

    /// Reads the tables as they are now, if the guide read any.
    pub fn aim_again(&mut self, grid: &Grid, goals: &[Cell]) {
        if self.has_landmarks() {
            self.aim(
                Ground::plain(&grid.plane),
                &grid.landmarks,
                goals,
                Slack::Allowed,
            );
        }
    }

    pub fn has_landmarks(&self) -> bool {
        self.first.aim.is_some()
    }

    pub fn drop_landmarks(&mut self) {
        self.marks().for_each(|mark| mark.aim = None);
    }

    /// Stops reading the tables that upkeep has written since `editions`.
    pub fn narrow(&mut self, landmarks: &Landmarks, editions: &Editions) {
        for mark in self.marks() {
            mark.aim.take_if(|aim| !landmarks.narrow(aim, editions));
        }
    }

    fn marks(&mut self) -> impl Iterator<Item = &mut Mark> {
        core::iter::once(&mut self.first).chain(&mut self.others)
    }

    /// A box around all the goals.
    pub fn bounds(&self) -> Bounds {
        self.others
            .iter()
            .fold(self.first.bounds, |all, mark| Bounds {
                min: all.min.min(mark.bounds.min),
                max: all.max.max(mark.bounds.max),
            })
    }

    #[inline(always)]
    pub fn estimate(&self, plane: &Plane, landmarks: &Landmarks, cell: Cell) -> u64 {
        let coords = plane.lattice.coords(cell);
        let first = self.estimate_to(&self.first, plane, landmarks, cell, coords);
        if self.others.is_empty() && self.custom.is_none() {
            first
        } else {
            self.estimate_slowly(first, plane, landmarks, cell)
        }
    }

    #[inline(never)]
    fn estimate_slowly(&self, first: u64, plane: &Plane, landmarks: &Landmarks, cell: Cell) -> u64 {
        let (coords, pos) = (plane.lattice.coords(cell), plane.lattice.pos(cell));
        match &self.custom {
            Some((custom, goals)) => {
                let estimates = goals.iter().map(|&goal| custom.estimate(pos, goal));
                estimates.min().unwrap_or(0)
            }
            None => (self.others.iter())
                .map(|mark| self.estimate_to(mark, plane, landmarks, cell, coords))
                .fold(first, u64::min),
        }
    }

    #[inline(always)]
    fn estimate_to(
        &self,
        mark: &Mark,
        plane: &Plane,
        landmarks: &Landmarks,
        cell: Cell,
        coords: IVec2,
    ) -> u64 {
        let across = self.shape.across(mark.bounds.gap(coords)).min(self.by_link);
        match (&mark.aim, plane.cost(cell)) {
            // A wall's table values mean nothing.
            (None, _) | (_, 0) => across,
            (Some(aim), cost) => across.max(landmarks.bound(aim, cell, cost)),
        }
    }
}

/// The least that a link and the way on from its exit to `goals` can cost.
fn least_by_link(ground: Ground, shape: Shape, goals: Bounds, heading: Heading) -> u64 {
    let Plane {
        lattice, passages, ..
    } = ground.plane;
    if passages.link_count() == 0 {
        return u64::MAX;
    }
    // Exits are in order of their lines, so those on lines too far from the goals are not read.
    let nearest = |mut least: u64, exits: &mut dyn Iterator<Item = (Cell, u8)>| {
        for (exit, toll) in exits {
            let gap = goals.gap(lattice.coords(exit));
            if shape.across(gap * IVec3::Y) >= least {
                break;
            }
            least = least.min(Plane::link_cost(ground.cheapest(), toll) + shape.across(gap));
        }
        least
    };
    let middle = lattice.first_of_line(goals.min.y);
    let (mut before, mut after) = passages.exits_either_side_of(middle, heading);
    nearest(nearest(u64::MAX, &mut after), &mut before)
}

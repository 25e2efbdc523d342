//! A heuristic made ready for one set of goals: `h(n) = max(distance, landmarks)`, and over several
//! groups of goals the least of those.

mod distance;
mod own;

use bevy::math::{IVec2, IVec3};

pub(crate) use self::{distance::*, own::*};
use crate::{
    grid::{Cell, Costmap, Generations, GoalBounds, Grid, Landmarks, SearchDirection, Slack},
    route::{Heuristic, QueryView},
};

/// Up to this many scattered goals each get their own estimate. More share one, which is weaker.
const SEPARATE_GOALS: usize = 12;
/// Goals within this many steps of one another are not scattered. The `queries` benchmark set both.
const CLUSTER: i32 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Estimator {
    distance: Distance,
    direction: SearchDirection,
    /// The least that a path by way of a link can cost.
    by_link: u64,
    first: GoalGroup,
    others: Vec<GoalGroup>,
    own: Option<Box<OwnEstimate>>,
}

/// Some goals that are estimated together.
#[derive(Clone, Debug)]
struct GoalGroup {
    bounds: Bounds,
    aim: Option<GoalBounds>,
}

impl Estimator {
    /// An estimator with no landmarks. `goals` must not be empty.
    pub fn new(
        view: QueryView,
        heuristic: &Heuristic,
        goals: &[Cell],
        direction: SearchDirection,
    ) -> Self {
        let lattice = &view.costmap.lattice;
        let distance = Distance::new(heuristic, view.costmap, view.cheapest());
        let bounds =
            |cells: &[Cell]| Bounds::around(cells.iter().map(|&cell| lattice.coords(cell)));
        let all = bounds(goals);
        let is_scattered =
            goals.len() <= SEPARATE_GOALS && (all.max - all.min).max_element() > CLUSTER;
        let group = |bounds| GoalGroup { bounds, aim: None };
        let (first, others) = match goals.split_at(1) {
            (first, rest) if is_scattered => (bounds(first), rest),
            _ => (all, &[][..]),
        };
        Self {
            by_link: least_by_link(view, &distance, all, direction),
            distance,
            direction,
            first: group(first),
            others: others.chunks(1).map(|goal| group(bounds(goal))).collect(),
            own: OwnEstimate::new(view, heuristic, goals, (all, direction)).map(Box::new),
        }
    }

    /// Adds the landmark tables, if they hold on `view`. `goals` are those the estimator was made for.
    pub fn aim(&mut self, view: QueryView, landmarks: &Landmarks, goals: &[Cell], slack: Slack) {
        if view.is_indexed() {
            let size = if self.others.is_empty() {
                goals.len()
            } else {
                1
            };
            let direction = self.direction;
            for (group, goals) in self.groups().zip(goals.chunks(size)) {
                group.aim = landmarks.aim(view.costmap, goals, slack, direction);
            }
        }
    }

    /// Reads the tables as they are now, if the estimator read any.
    pub fn aim_again(&mut self, grid: &Grid, goals: &[Cell]) {
        if self.has_landmarks() {
            self.aim(
                QueryView::plain(&grid.costmap),
                &grid.indexes.landmarks,
                goals,
                Slack::Allowed,
            );
        }
    }

    pub fn has_landmarks(&self) -> bool {
        self.first.aim.is_some()
    }

    pub fn drop_landmarks(&mut self) {
        self.groups().for_each(|group| group.aim = None);
    }

    /// Stops reading the tables that upkeep has written since `generations`.
    pub fn narrow(&mut self, landmarks: &Landmarks, generations: &Generations) {
        for group in self.groups() {
            if (group.aim.as_mut()).is_some_and(|aim| !landmarks.narrow(aim, generations)) {
                group.aim = None;
            }
        }
    }

    fn groups(&mut self) -> impl Iterator<Item = &mut GoalGroup> {
        core::iter::once(&mut self.first).chain(&mut self.others)
    }

    #[inline(always)]
    pub fn estimate(&self, costmap: &Costmap, landmarks: &Landmarks, cell: Cell) -> u64 {
        let coords = costmap.lattice.coords(cell);
        let first = self.estimate_to(&self.first, costmap, landmarks, cell, coords);
        if self.others.is_empty() && self.own.is_none() {
            first
        } else {
            self.estimate_slowly(first, costmap, landmarks, cell)
        }
    }

    #[inline(never)]
    fn estimate_slowly(
        &self,
        first: u64,
        costmap: &Costmap,
        landmarks: &Landmarks,
        cell: Cell,
    ) -> u64 {
        let coords = costmap.lattice.coords(cell);
        let built_in = (self.others.iter())
            .map(|group| self.estimate_to(group, costmap, landmarks, cell, coords))
            .fold(first, u64::min);
        self.own.as_ref().map_or(built_in, |own| {
            own.estimate(&costmap.lattice, cell, built_in)
        })
    }

    #[inline(always)]
    fn estimate_to(
        &self,
        group: &GoalGroup,
        costmap: &Costmap,
        landmarks: &Landmarks,
        cell: Cell,
        coords: IVec2,
    ) -> u64 {
        let across = self
            .distance
            .between(&group.bounds, coords)
            .min(self.by_link);
        match (&group.aim, costmap.cost(cell)) {
            // A wall's table values mean nothing.
            (None, _) | (_, 0) => across,
            (Some(aim), cost) => across.max(landmarks.bound(aim, cell, cost)),
        }
    }
}

/// The least that a link and the way on from its exit to `goals` can cost.
fn least_by_link(
    view: QueryView,
    distance: &Distance,
    goals: Bounds,
    direction: SearchDirection,
) -> u64 {
    let Costmap {
        lattice, passages, ..
    } = view.costmap;
    if passages.link_count() == 0 {
        return u64::MAX;
    }
    // With no seams, exits are in order of their lines, so those on lines too far from the goals are not read.
    let nearest = |mut least: u64, exits: &mut dyn Iterator<Item = (Cell, u8)>| {
        for (exit, toll) in exits {
            let coords = lattice.coords(exit);
            if !lattice.has_seams() && distance.metric.across(goals.gap(coords) * IVec3::Y) >= least
            {
                break;
            }
            least = least
                .min(Costmap::link_cost(view.cheapest(), toll) + distance.between(&goals, coords));
        }
        least
    };
    let middle = lattice.cell_at(IVec2::new(lattice.line(goals.min.y).start, goals.min.y));
    let (mut before, mut after) = passages.exits_either_side_of(middle, direction);
    nearest(nearest(u64::MAX, &mut after), &mut before)
}

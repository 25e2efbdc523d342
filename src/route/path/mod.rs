//! The answer to a query.

mod builder;
mod canonical;
mod legs;
mod line_of_sight;
mod ray;
mod segment;
mod splice;
mod straighten;
mod string_pulling;

use std::sync::Arc;

use bevy::math::IRect;
use bevy_ecs_tilemap::tiles::TilePos;

pub(crate) use self::{
    builder::*, canonical::*, legs::*, line_of_sight::*, ray::*, segment::*, splice::*,
    straighten::*, string_pulling::*,
};
use crate::{
    grid::{Cost, Grid, GridVersion, SignedTilePos},
    route::{Goal, PathError, PathQuery},
    search::Guarantee,
};

/// A path, or why there is none.
pub type PathResult = Result<Path, PathError>;

/// A way across a grid. Clones share their tiles.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Path {
    pub(crate) data: Arc<PathData>,
    pub(crate) version: GridVersion,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct PathData {
    pub tiles: Vec<TilePos>,
    pub running: Vec<Cost>,
    /// The indexes of the tiles entered by a link, in order.
    pub links: Vec<usize>,
    /// Empty unless the path is smoothed.
    pub waypoints: Vec<Waypoint>,
    /// Empty unless it was found in turns.
    pub turn_ends: Vec<usize>,
    /// A box around the tiles.
    pub bounds: IRect,
    pub guarantee: Guarantee,
    pub ending: Ending,
}

impl PathData {
    pub fn at(tile: TilePos) -> Self {
        Self {
            tiles: vec![tile],
            running: vec![Cost::ZERO],
            links: Vec::new(),
            waypoints: Vec::new(),
            turn_ends: Vec::new(),
            bounds: Self::bounds_of([tile].into_iter()),
            guarantee: Guarantee::Cheapest,
            ending: Ending::AtGoal(0),
        }
    }

    /// `tiles` must not be empty.
    pub fn bounds_of(tiles: impl Iterator<Item = TilePos>) -> IRect {
        tiles.fold(IRect::EMPTY, |bounds, pos| bounds.union_point(pos.signed()))
    }
}

/// A corner of a [smoothed](super::PathQuery::smoothed) path. A unit can move in a straight line
/// from one to the next, unless the next is entered by a [link](Path::is_link).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Waypoint {
    /// Its place in [`Path::tiles`].
    pub index: usize,
    /// The tile whose centre it is.
    pub tile: TilePos,
    /// The cost of the lines from the start, each its length times the costliest tile that it enters.
    /// It is never more than the cost by the tiles.
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Ending {
    /// At the goal with this index.
    AtGoal(usize),
    Short,
}

impl Ending {
    pub fn of(goal: &Goal, end: TilePos) -> Self {
        match goal {
            Goal::Near(goal) if *goal != end => Self::Short,
            Goal::AnyOf(goals) => Self::AtGoal(goals.iter().position(|&g| g == end).unwrap_or(0)),
            _ => Self::AtGoal(0),
        }
    }
}

impl Path {
    /// Every tile from the start to the end, both included.
    pub fn tiles(&self) -> &[TilePos] {
        &self.data.tiles
    }

    /// For each of [`Self::tiles`], the cost of getting there from the start.
    pub fn running_costs(&self) -> &[Cost] {
        &self.data.running
    }

    /// The whole cost.
    pub fn cost(&self) -> Cost {
        self.data.running[self.steps()]
    }

    /// The number of steps, which is one less than the number of tiles.
    pub fn steps(&self) -> usize {
        self.data.tiles.len() - 1
    }

    /// The first tile.
    pub fn start(&self) -> TilePos {
        self.data.tiles[0]
    }

    /// The last tile.
    pub fn end(&self) -> TilePos {
        self.data.tiles[self.steps()]
    }

    /// The version of the grid on which [`Self::guarantee`] is known to hold.
    pub fn version(&self) -> GridVersion {
        self.version
    }

    /// How near to the cheapest the path is.
    pub fn guarantee(&self) -> Guarantee {
        self.data.guarantee
    }

    /// Whether the path ends short of its goal.
    pub fn is_partial(&self) -> bool {
        self.data.ending == Ending::Short
    }

    /// Which tile of a [`Goal::AnyOf`](super::Goal::AnyOf) won: 0 for other goals, and `None` for a
    /// partial path.
    pub fn goal_index(&self) -> Option<usize> {
        match self.data.ending {
            Ending::AtGoal(index) => Some(index),
            Ending::Short => None,
        }
    }

    /// Whether the tile at `index` is entered by a link.
    pub fn is_link(&self, index: usize) -> bool {
        self.data.links.binary_search(&index).is_ok()
    }

    /// The corners of a [smoothed](super::PathQuery::smoothed) path, its ends included. Between two
    /// of them [`Self::tiles`] are those under the line, evenly spaced. Other paths have none.
    pub fn waypoints(&self) -> &[Waypoint] {
        &self.data.waypoints
    }

    /// For a path found [in turns](super::Rules::in_turns), the index in [`Self::tiles`] of each turn's
    /// stop, so there are as many as it takes turns. The first is 0 if the unit cannot move on this one.
    /// Other paths have none, and nor has one that an occupant has changed to make way.
    pub fn turn_ends(&self) -> &[usize] {
        &self.data.turn_ends
    }

    /// As much of the path as `budget` pays for. If anything is cut it is partial, and not smoothed.
    pub fn within(&self, budget: impl Into<Cost>) -> Self {
        let (budget, data) = (budget.into(), &*self.data);
        let kept = data.running.partition_point(|&cost| cost <= budget);
        if kept == data.tiles.len() {
            return self.clone();
        }
        let data = PathData {
            tiles: data.tiles[..kept].to_vec(),
            running: data.running[..kept].to_vec(),
            links: data
                .links
                .iter()
                .copied()
                .filter(|&index| index < kept)
                .collect(),
            waypoints: Vec::new(),
            turn_ends: data
                .turn_ends
                .iter()
                .copied()
                .filter(|&index| index < kept)
                .collect(),
            ending: Ending::Short,
            ..*data
        };
        Self {
            data: Arc::new(data),
            version: self.version,
        }
    }

    /// The path of no steps on `tile`.
    pub(crate) fn at(tile: TilePos) -> Self {
        Self {
            data: Arc::new(PathData::at(tile)),
            version: GridVersion::default(),
        }
    }

    /// The path of a unit that stays where it has arrived.
    pub(crate) fn standing(grid: &Grid, query: &PathQuery, is_partial: bool) -> Self {
        let mut data = PathData::at(query.from);
        if is_partial || matches!(query.goal, Goal::AnyOf(_)) {
            data.ending = Ending::of(&query.goal, query.from);
        }
        Self {
            data: Arc::new(data),
            version: grid.version(),
        }
    }

    /// The first index from `from` on whose tile is reached by a link.
    pub(crate) fn next_link(&self, from: usize) -> Option<usize> {
        let links = &self.data.links;
        links
            .get(links.partition_point(|&link| link < from))
            .copied()
    }

    /// Whether the two share their tiles.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data)
    }

    pub(crate) fn restamp(&mut self, version: GridVersion) {
        self.version = version;
    }

    /// What its lists take on a 64-bit platform.
    pub(crate) fn bytes(&self) -> usize {
        3 * size_of::<u64>() * self.waypoints().len()
            + size_of_val(self.tiles())
            + size_of_val(self.running_costs())
    }
}

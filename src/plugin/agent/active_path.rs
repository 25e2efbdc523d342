//! A unit's place along its path.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Cost,
    plugin::{Journey, PathStatus},
    route::Path,
};

/// The path that a unit is on. The plugin replaces it when an edit calls for a new one.
///
/// A [`FollowPath`](super::FollowPath) walks it. A game that moves its own units calls
/// [`Self::advance`] as each step begins, and keeps the repathing.
///
/// Reflection shows where it is and how far it has to go. It is derived, so a saved one is not loaded.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, from_reflect = false)]
#[type_path = "bevy_tilepath"]
pub struct ActivePath {
    #[reflect(ignore, clone)]
    pub(crate) path: Path,
    #[reflect(ignore, clone)]
    pub(crate) index: usize,
    /// The tile at `index`, kept here because many systems read nothing else of the path.
    tile: TilePos,
    end: TilePos,
    remaining_cost: Cost,
    /// The index of the first tile that may not be stepped onto.
    #[reflect(ignore, clone)]
    barred_from: usize,
    /// The cost of the steps that the unit's other components do not yet show.
    walked: Cost,
    /// Whether the goal has moved since, so that reaching the end is no arrival.
    pub(crate) is_outdated: bool,
    /// Whether a search for a better path gave up, so that no later version may be claimed for it.
    pub(crate) is_unproved: bool,
}

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The tile left.
    pub from: TilePos,
    /// The tile entered.
    pub to: TilePos,
    /// What the step costs.
    pub cost: Cost,
    /// Whether it takes a link, rather than going to a neighbour.
    pub is_link: bool,
}

impl ActivePath {
    pub(crate) fn new(path: Path, index: usize) -> Self {
        let tile = path.tiles()[index];
        Self {
            barred_from: path.tiles().len(),
            end: path.end(),
            remaining_cost: path.cost() - path.running_costs()[index],
            path,
            index,
            tile,
            walked: Cost::ZERO,
            is_outdated: false,
            is_unproved: false,
        }
    }

    /// The whole path, the part already walked included.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The tile that the unit is on, or is stepping onto.
    pub fn tile(&self) -> TilePos {
        self.tile
    }

    /// [`Self::tile`] and the tiles after it.
    pub fn remaining(&self) -> &[TilePos] {
        &self.path.tiles()[self.index..]
    }

    /// The cost from [`Self::tile`] to the end.
    pub fn remaining_cost(&self) -> Cost {
        self.remaining_cost
    }

    /// Whether no step is left.
    pub fn is_finished(&self) -> bool {
        self.index == self.path.steps()
    }

    /// The next step. There is none at the end, or while the unit must wait for a new path.
    pub fn next_step(&self) -> Option<Step> {
        let (next, running) = (self.index + 1, self.path.running_costs());
        (next < self.barred_from).then(|| Step {
            from: self.tile(),
            to: self.path.tiles()[next],
            cost: running[next] - running[self.index],
            is_link: self.path.is_link(next),
        })
    }

    /// Begins the [next step](Self::next_step), if there is one. It is never one that the grid forbids.
    pub fn advance(&mut self) -> Option<Step> {
        let step = self.next_step()?;
        (self.index, self.tile) = (self.index + 1, step.to);
        (self.walked, self.remaining_cost) =
            (self.walked + step.cost, self.remaining_cost - step.cost);
        Some(step)
    }

    /// Where the steps begun since this was last called end, and their cost, if there are any.
    pub(crate) fn take_steps(&mut self) -> Option<(TilePos, Cost)> {
        (self.walked > Cost::ZERO).then(|| (self.tile, core::mem::take(&mut self.walked)))
    }

    pub(crate) fn status(&self, journey: &Journey, is_at_rest: bool) -> PathStatus {
        if self.barred_from <= self.path.steps() {
            PathStatus::Waiting
        } else if self.is_finished() && is_at_rest && (!self.is_outdated || journey.has_arrived()) {
            PathStatus::Arrived
        } else {
            PathStatus::Walking
        }
    }

    /// Forbids the step onto the tile at `index`, and all after it.
    pub(crate) fn bar_from(&mut self, index: usize) {
        self.barred_from = self.barred_from.min(index);
    }

    /// Lets the unit go on to the end.
    pub(crate) fn resume(&mut self) {
        self.barred_from = self.path.tiles().len();
        self.is_outdated = false;
    }
}

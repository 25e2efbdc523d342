//! A unit's place along its path.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, Lattice},
    plugin::{Journey, PathStatus},
    route::{Hop, Path},
    search::Guarantee,
    traffic::{Cursor, Detour},
};

/// The path that a unit is on. The plugin replaces it when an edit calls for a new one, and changes
/// its beginning when an [`Occupant`](super::Occupant) makes way or goes round others.
///
/// A [`FollowPath`](super::FollowPath) walks it. A game that moves its own units calls
/// [`Self::advance`] as each step begins, and keeps the repathing.
///
/// Reflection shows where it is and how far it has to go. It is derived, so a saved one is not loaded.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component, from_reflect = false)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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
    pub(crate) barred_from: usize,
    #[reflect(ignore, clone)]
    pub(crate) detour: Option<Detour>,
    /// Whether it, or the goal that it serves, is yet to be passed on to the unit's body.
    #[reflect(ignore, clone)]
    pub(crate) is_new: bool,
    /// Whether its follower has taken it up as it now is.
    #[reflect(ignore, clone)]
    pub(crate) is_joined: bool,
    /// The cost of the steps that the unit's other components do not yet show.
    walked: Cost,
    /// Whether the goal has moved since, so that reaching the end is no arrival.
    pub(crate) is_outdated: bool,
    /// Whether a search for a better path gave up, so that no later version may be claimed for it.
    pub(crate) is_unproved: bool,
    pub(crate) is_provisional: bool,
}

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

impl Step {
    pub(crate) fn joins_the_same_as(self, other: Self) -> bool {
        (self.from, self.to) == (other.from, other.to)
    }

    pub(crate) fn of(lattice: &Lattice, hop: Hop) -> Self {
        Self {
            from: lattice.pos(hop.from),
            to: lattice.pos(hop.to),
            cost: Cost(hop.cost),
            is_link: hop.dir.is_none(),
        }
    }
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
            detour: None,
            is_new: true,
            is_joined: false,
            is_outdated: false,
            is_unproved: false,
            is_provisional: false,
        }
    }

    pub(crate) fn provisional(mut path: Path, index: usize) -> Self {
        if path.guarantee() != Guarantee::Nothing {
            Arc::make_mut(&mut path.data).guarantee = Guarantee::Nothing;
        }
        Self {
            is_provisional: true,
            ..Self::new(path, index)
        }
    }

    /// Whether it stands in for the path that was asked for, and so guarantees nothing.
    /// See [`ProvisionalPaths`](crate::plugin::ProvisionalPaths).
    pub fn is_provisional(&self) -> bool {
        self.is_provisional
    }

    /// The whole path, with the part walked since it was last replaced or changed.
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
        self.open_steps().next()
    }

    /// The steps that may be taken from here.
    pub(crate) fn open_steps(&self) -> impl Iterator<Item = Step> {
        let (tiles, running) = (self.path.tiles(), self.path.running_costs());
        (self.index + 1..self.barred_from).map(|next| Step {
            from: tiles[next - 1],
            to: tiles[next],
            cost: running[next] - running[next - 1],
            is_link: self.path.is_link(next),
        })
    }

    /// Begins the [next step](Self::next_step), if there is one. It is never one that the grid forbids.
    pub fn advance(&mut self) -> Option<Step> {
        let step = self.next_step()?;
        (self.index, self.tile, self.is_joined) = (self.index + 1, step.to, false);
        (self.walked, self.remaining_cost) =
            (self.walked + step.cost, self.remaining_cost - step.cost);
        Some(step)
    }

    /// Where the steps begun since this was last called end, and their cost, if there are any.
    pub(crate) fn take_steps(&mut self) -> Option<(TilePos, Cost)> {
        (self.walked > Cost::ZERO).then(|| (self.tile, core::mem::take(&mut self.walked)))
    }

    pub(crate) fn cursor(&self) -> Cursor {
        Cursor {
            path: self.path.clone(),
            index: self.index,
            barred_from: self.barred_from,
            detour: self.detour,
        }
    }

    pub(crate) fn is_at(&self, cursor: &Cursor) -> bool {
        self.path.is_same_as(&cursor.path) && self.index == cursor.index
    }

    /// Goes to where a body has got to. Returns whether its path is another.
    pub(crate) fn adopt(&mut self, cursor: &Cursor) -> bool {
        let is_other = !self.path.is_same_as(&cursor.path);
        self.is_joined = false;
        if is_other {
            self.path.data = cursor.path.data.clone();
            self.end = self.path.end();
        }
        (self.index, self.barred_from, self.detour) =
            (cursor.index, cursor.barred_from, cursor.detour);
        (self.tile, self.remaining_cost) = (self.path.tiles()[self.index], cursor.cost_left());
        is_other
    }

    pub(crate) fn status(&self, journey: &Journey, is_at_rest: bool) -> PathStatus {
        if self.is_barred() {
            PathStatus::Waiting
        } else if self.is_finished() && is_at_rest && (!self.is_outdated || journey.has_arrived()) {
            PathStatus::Arrived
        } else {
            PathStatus::Walking
        }
    }

    /// Whether it cannot be walked to its end.
    pub(crate) fn is_barred(&self) -> bool {
        self.barred_from <= self.path.steps()
    }

    /// Forbids the step onto the tile at `index`, and all after it.
    pub(crate) fn bar_from(&mut self, index: usize) {
        (self.barred_from, self.is_joined) = (self.barred_from.min(index), false);
    }

    /// Lets the unit go on to the end.
    pub(crate) fn resume(&mut self) {
        (self.barred_from, self.is_joined) = (self.path.tiles().len(), false);
        self.is_new |= core::mem::take(&mut self.is_outdated);
    }
}

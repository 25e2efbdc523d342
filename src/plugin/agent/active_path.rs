//! A unit's place along its path.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Arrived, PathRequest, PathStatus, follow::Stride};
use crate::{grid::Cost, route::Path};

/// The path that a unit is on. The plugin replaces it when an edit calls for a new one.
///
/// A [`FollowPath`](super::FollowPath) walks it. A game that moves its own units calls
/// [`Self::advance`] as each step begins, and keeps the repathing.
#[derive(Component, Clone, Debug)]
pub struct ActivePath {
    pub(super) path: Path,
    pub(super) index: usize,
    /// The tile at `index`, kept here because many systems read nothing else of the path.
    tile: TilePos,
    /// The index of the first tile that may not be stepped onto.
    pub(super) barred_from: usize,
    /// The tile as last written to the request.
    reported: TilePos,
    /// Whether the goal has moved since, so that reaching the end is no arrival.
    pub(super) is_outdated: bool,
    /// Whether a search for a better path gave up, so that no later version may be claimed for it.
    pub(super) is_unproved: bool,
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
    pub(super) fn new(path: Path, index: usize) -> Self {
        let tile = path.tiles()[index];
        Self {
            barred_from: path.tiles().len(),
            path,
            index,
            tile,
            reported: tile,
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
        self.path.cost() - self.path.running_costs()[self.index]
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
        self.next_step()
            .inspect(|step| (self.index, self.tile) = (self.index + 1, step.to))
    }

    /// Writes the unit's tile to `request`, unless the game has written another there.
    pub(super) fn report(&self, request: &mut Mut<PathRequest>) {
        request.bypass_change_detection().from = request.tile(Some(self));
    }
}

impl PathRequest {
    /// The unit's tile, even if it has advanced since that was last written here.
    pub(super) fn tile(&self, active: Option<&ActivePath>) -> TilePos {
        let active = active.filter(|active| self.from == active.reported);
        active.map_or(self.from, ActivePath::tile)
    }
}

type Walker = (
    Entity,
    &'static mut ActivePath,
    &'static mut PathRequest,
    &'static mut PathStatus,
    Option<&'static Stride>,
);

/// Keeps requests at their units' tiles, and announces arrivals.
pub(super) fn report_progress(
    mut units: Query<Walker, Changed<ActivePath>>,
    mut commands: Commands,
) {
    for (entity, mut active, mut request, mut status, stride) in &mut units {
        active.report(&mut request);
        active.bypass_change_detection().reported = active.tile;
        let is_there =
            active.is_finished() && !active.is_outdated && stride.is_none_or(Stride::is_at_rest);
        if is_there && status.set_if_neq(PathStatus::Arrived) {
            commands.trigger(Arrived {
                entity,
                tile: active.tile(),
                is_partial: active.path.is_partial(),
            });
        }
    }
}

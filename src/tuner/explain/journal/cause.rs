//! Why a unit left one path for another.

use core::fmt;
use std::collections::VecDeque;

use bevy::platform::collections::HashSet;
use bevy_ecs_tilemap::tiles::TilePos;

use super::Answer;
use crate::{
    grid::{Change, EVERYWHERE, GridVersion, SignedTilePos, TileCost, positions_in},
    plugin::{ActivePath, GridState, PathRequest, TileChanged},
    route::{Validity, check_steps},
    tuner::explain::{place, price},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tuner) enum Cause {
    /// It had this when the tuner opened, or got it for a new order.
    Order,
    TargetMoved,
    Broken(Edit),
    Costlier(Edit),
    Eased(Edit),
    /// The search that it was waiting for has ended.
    Searched,
    Traffic,
    Moved,
}

/// A changed tile, with its old and new costs unless the change was to a passage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::tuner) struct Edit(pub TilePos, pub Option<[TileCost; 2]>);

impl Cause {
    pub fn edit(self) -> Option<Edit> {
        match self {
            Self::Broken(edit) | Self::Costlier(edit) | Self::Eased(edit) => Some(edit),
            _ => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Order => "Its order",
            Self::TargetMoved => "Its target moved",
            Self::Broken(_) => "Its way was broken",
            Self::Costlier(_) => "Its way got costlier",
            Self::Eased(_) => "A way opened or got cheaper",
            Self::Searched => "Its search ended",
            Self::Traffic => "It made way for other units, or went round them",
            Self::Moved => "The game moved it",
        })?;
        match self.edit() {
            Some(Edit(pos, Some([old, new]))) => write!(
                f,
                ": {} went from {} to {}",
                place(pos),
                price(old),
                price(new)
            ),
            Some(Edit(pos, None)) => write!(f, " at {}", place(pos)),
            None => Ok(()),
        }
    }
}

pub(super) struct Evidence<'a> {
    pub state: &'a GridState,
    pub request: &'a PathRequest,
    pub pursues: bool,
    pub edits: &'a VecDeque<TileChanged>,
}

impl Evidence<'_> {
    pub fn cause(&self, last: &Answer, new: Option<&ActivePath>) -> Cause {
        let old = last.result.as_ref().ok();
        match (old, new) {
            _ if last.is_for_another_order && self.pursues => Cause::TargetMoved,
            _ if last.is_for_another_order => Cause::Order,
            (_, Some(new)) if new.detour.is_some() => Cause::Traffic,
            _ => {
                self.edit_since(last.version, old, new)
                    .unwrap_or(match old {
                        Some(old)
                            if !old.is_provisional
                                && !old.path.tiles().contains(
                                    &new.map_or(self.request.from, |it| it.path.start()),
                                ) =>
                        {
                            Cause::Moved
                        }
                        _ => Cause::Searched,
                    })
            }
        }
    }

    /// The edit since `version` that has had the unit leave `old` for `new`. Either is missing for a failure.
    fn edit_since(
        &self,
        version: GridVersion,
        old: Option<&ActivePath>,
        new: Option<&ActivePath>,
    ) -> Option<Cause> {
        let grid = self.state.grid()?;
        let changes = grid.changes_since(version)?;
        let (costlier, mut eased) = (
            changes.clone().filter(|it| it.effect.may_break()),
            changes.filter(|it| it.effect.may_ease()),
        );
        // A change beside a tile can open or shut a diagonal step onto it.
        let first_on = |tiles: &[TilePos], changes: Vec<&Change>, reach: i32| {
            let tiles: HashSet<_> = tiles.iter().copied().collect();
            let touches = |change: &&Change| {
                positions_in(change.area.inflate(reach)).any(|pos| tiles.contains(&pos))
            };
            changes
                .into_iter()
                .find(touches)
                .map(|change| self.edit(change))
        };
        if let Some(old) = old {
            if let Validity::Blocked(index) = check_steps(
                grid,
                &self.request.rules,
                &old.path,
                old.index,
                &[EVERYWHERE],
            ) {
                let distance = |change: &&Change| {
                    grid.costmap
                        .lattice
                        .steps_to(old.path.tiles()[index], change.area)
                };
                return Some(Cause::Broken(self.edit(costlier.min_by_key(distance)?)));
            }
            if let Some(edit) = first_on(old.remaining(), costlier.collect(), 0) {
                return Some(Cause::Costlier(edit));
            }
        }
        match new {
            Some(new) => [0, 1]
                .into_iter()
                .find_map(|reach| first_on(new.path.tiles(), eased.clone().collect(), reach)),
            None => eased.next().map(|change| self.edit(change)),
        }
        .map(Cause::Eased)
    }

    fn edit(&self, change: &Change) -> Edit {
        let is_it = |edit: &&TileChanged| {
            Some(edit.grid) == self.state.base && change.area.contains(edit.pos.signed())
        };
        let told = self.edits.iter().rev().find(is_it);
        told.map_or(Edit(TilePos::from_signed(change.area.min), None), |edit| {
            Edit(edit.pos, Some([edit.old, edit.new]))
        })
    }
}

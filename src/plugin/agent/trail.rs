//! Telling a game of each tile that a unit enters.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::plugin::{PathRequest, Stride, Whereabouts, in_order};

/// Gives a unit [`TileEntered`] for each tile that it comes to, however many that is on one tick.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[doc(alias = "footsteps", alias = "trap")]
pub struct ReportTiles {
    last: Option<TilePos>,
    /// The tiles from which it has begun a step on this tick.
    #[reflect(ignore, clone)]
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) left: Vec<TilePos>,
}

/// A unit with [`ReportTiles`] has come to another tile: a follower as it ends its step or is shoved,
/// and any other unit as its tile changes.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TileEntered {
    /// The unit.
    pub entity: Entity,
    /// The last tile that it was on.
    pub from: TilePos,
    /// The tile that it is on.
    pub tile: TilePos,
}

pub(crate) fn report_tiles(
    mut units: Populated<(Whereabouts, &mut ReportTiles, Option<&Stride>)>,
    mut commands: Commands,
) {
    for (mut unit, mut report, stride) in in_order(units.iter_mut(), |unit| unit.0.serial) {
        unit.publish();
        let left = core::mem::take(&mut report.bypass_change_detection().left);
        let stood_on = unit
            .agent
            .published
            .filter(|_| stride.is_none_or(Stride::is_at_rest));
        for tile in left
            .into_iter()
            .chain(stood_on)
            .filter(|&tile| tile != PathRequest::HERE)
        {
            if report.last != Some(tile)
                && let Some(from) = report.last.replace(tile)
            {
                commands.trigger(TileEntered {
                    entity: unit.entity,
                    from,
                    tile,
                });
            }
        }
    }
}

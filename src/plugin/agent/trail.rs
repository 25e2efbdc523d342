//! Telling a game of each tile that a unit enters.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::plugin::{PathRequest, Serial, Stride, Whereabouts, in_order};

/// Gives a unit [`TileEntered`] for each tile that it comes to, however many that is on one tick.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[require(Serial)]
#[doc(alias = "footsteps", alias = "trap")]
pub struct ReportTiles {
    last: Option<TilePos>,
    /// The tiles that it has been on since it was last told.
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

type Reported = (
    Entity,
    &'static Serial,
    &'static mut ReportTiles,
    Option<Whereabouts>,
    Option<&'static Stride>,
);

pub(crate) fn report_tiles(mut units: Populated<Reported>, mut commands: Commands) {
    for (entity, _, mut report, mut unit, stride) in in_order(units.iter_mut(), |unit| unit.1) {
        unit.iter_mut().for_each(|unit| unit.publish());
        let left = core::mem::take(&mut report.bypass_change_detection().left);
        let stood_on = unit
            .and_then(|unit| unit.agent.published)
            .filter(|_| stride.is_none_or(Stride::is_at_rest));
        for tile in left
            .into_iter()
            .chain(stood_on)
            .filter(|&tile| tile != PathRequest::HERE)
        {
            if report.last != Some(tile)
                && let Some(from) = report.last.replace(tile)
            {
                commands.trigger(TileEntered { entity, from, tile });
            }
        }
    }
}

//! Going on from an earlier tick, or from another peer's, exactly.
//!
//! A checkpoint is a copy of all that a replayable game carries from one tick to the next, apart from its grids
//! and fields. Those are functions of the tiles, and are brought up to date instead. Whatever the copy
//! cannot hold, such as change ticks, every peer drops at the end of every tick.

mod record;
mod settle;
mod state;
#[cfg(feature = "serde")]
mod text;

use std::sync::Arc;

use bevy::{ecs::entity::MapEntities, prelude::*};

pub(crate) use self::settle::*;
use self::state::State;
use crate::plugin::Mode;

/// All that the plugin knows of its units, for a late join or a rollback. See [`TilePathPlugin::replayable`](super::TilePathPlugin::replayable).
///
/// It holds each unit's and each field's components of this crate. It holds no `Transform`, tile, passage, profile or
/// setting: those are the game's to save. With the `serde` feature it can be saved as any other resource can,
/// and only the same version of this crate can go on from it.
#[derive(Resource, Clone, Reflect)]
#[reflect(opaque, Resource, Clone, Default)]
#[type_path = "bevy_tilepath"]
#[component(map_entities)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "text::Text", into = "text::Text"),
    reflect(Serialize, Deserialize)
)]
#[doc(alias = "rollback", alias = "snapshot", alias = "late join")]
pub struct Checkpoint(Result<Arc<State>, CheckpointError>);

debug_by!(Checkpoint {});

/// Why a [`Checkpoint`] was not taken or restored. The world is then as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The plugin was not made [replayable](super::TilePathPlugin::replayable).
    #[error("checkpoints need `TilePathPlugin::replayable`")]
    NotReplayable,
    /// None has been taken or loaded.
    #[error("there is no `Checkpoint` resource to restore")]
    Missing,
    /// The one that was loaded is damaged, or is from another version. The rest of its save serves as an ordinary one.
    #[error("the checkpoint is damaged, or is from another version of bevy_tilepath")]
    Unreadable,
}

impl Checkpoint {
    /// Puts the present state in the `Checkpoint` resource. Call it between ticks, before the game next edits a tile.
    ///
    /// # Errors
    /// [`CheckpointError::NotReplayable`].
    pub fn take(world: &mut World) -> Result<(), CheckpointError> {
        check_mode(world)?;
        end_tick(world);
        let state = State::of(world);
        world.insert_resource(Self(Ok(Arc::new(state))));
        Ok(())
    }

    /// Goes back to the `Checkpoint` resource. Call it once the entities, `Transform`s and tiles are as they were then.
    ///
    /// # Errors
    /// A [`CheckpointError`].
    pub fn restore(world: &mut World) -> Result<(), CheckpointError> {
        check_mode(world)?;
        let Self(state) = world.get_resource::<Self>().cloned().unwrap_or_default();
        Arc::unwrap_or_clone(state?).restore(world);
        Ok(())
    }
}

fn check_mode(world: &World) -> Result<(), CheckpointError> {
    (world.get_resource() == Some(&Mode::Replayable))
        .then_some(())
        .ok_or(CheckpointError::NotReplayable)
}

impl Default for Checkpoint {
    fn default() -> Self {
        Self(Err(CheckpointError::Missing))
    }
}

impl MapEntities for Checkpoint {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.0
            .iter_mut()
            .for_each(|state| Arc::make_mut(state).map_entities(mapper));
    }
}

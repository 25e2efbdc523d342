//! Telling the game what mirroring changed and what it refused.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::{
    grid::{GridError, GridVersion, TileChange},
    plugin::{Rejections, TileChanged},
};

#[derive(SystemParam)]
pub(crate) struct Reports<'w> {
    changes: MessageWriter<'w, TileChanged>,
    pub(crate) rejections: ResMut<'w, Rejections>,
}

impl Reports<'_> {
    pub(crate) fn announce(
        &mut self,
        grid: Entity,
        version: GridVersion,
        changes: Vec<TileChange>,
    ) {
        let message = |TileChange { pos, old, new }| TileChanged {
            grid,
            pos,
            old,
            new,
            version,
        };
        self.changes.write_batch(changes.into_iter().map(message));
    }

    pub(crate) fn reject(&mut self, entity: Entity, error: GridError) {
        self.rejections.reject(entity, error);
    }
}

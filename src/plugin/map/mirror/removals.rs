//! Removed components, kept until the plugin's next tick.

use core::marker::PhantomData;

use bevy::{
    ecs::{
        entity::Entities, lifecycle::RemovedComponentEntity, message::MessageCursor,
        system::SystemParam,
    },
    prelude::*,
};

/// Bevy forgets a removal after a frame, and a fixed schedule may not run on every frame.
#[derive(Resource)]
pub(crate) struct Kept<C: Component> {
    cursor: MessageCursor<RemovedComponentEntity>,
    entities: Vec<Entity>,
    component: PhantomData<C>,
}

/// The entities that lost a `C` since the last tick. Each is given once, to one system.
#[derive(SystemParam)]
pub(crate) struct Removals<'w, 's, C: Component> {
    removed: RemovedComponents<'w, 's, C>,
    kept: ResMut<'w, Kept<C>>,
}

impl<C: Component> Removals<'_, '_, C> {
    pub fn keep_for(app: &mut App) {
        app.insert_resource(Kept::<C> {
            cursor: MessageCursor::default(),
            entities: Vec::new(),
            component: PhantomData,
        })
        .add_systems(Last, |mut removals: Removals<C>, all: &Entities| {
            removals.collect();
            removals.compact(all.len() as usize);
        });
    }

    fn collect(&mut self) {
        if let Some(messages) = self.removed.messages() {
            let Kept {
                cursor, entities, ..
            } = &mut *self.kept;
            entities.extend(cursor.read(messages).cloned().map(Entity::from));
        }
    }

    /// Bounds the list during a pause. Of the entities that have had one index since the last
    /// tick, the plugin can have known only the first.
    fn compact(&mut self, indexes: usize) {
        let entities = &mut self.kept.entities;
        if entities.len() > 2 * indexes {
            entities.sort_by_key(|entity| entity.index_u32());
            entities.dedup_by_key(|entity| entity.index_u32());
        }
    }

    pub fn take(&mut self) -> Vec<Entity> {
        self.collect();
        core::mem::take(&mut self.kept.entities)
    }
}

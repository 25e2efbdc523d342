//! Removed components, kept until the plugin's next tick.

use core::marker::PhantomData;

use bevy::{
    ecs::{lifecycle::RemovedComponentEntity, message::MessageCursor, system::SystemParam},
    prelude::*,
};

/// Bevy forgets a removal after a frame, and a fixed schedule may not run on every frame.
#[derive(Resource)]
pub(super) struct Kept<C: Component> {
    cursor: MessageCursor<RemovedComponentEntity>,
    entities: Vec<Entity>,
    component: PhantomData<C>,
}

/// The entities that lost a `C` since the last tick. Each is given once, to one system.
#[derive(SystemParam)]
pub(super) struct Removals<'w, 's, C: Component> {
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
        .add_systems(Last, |mut removals: Removals<C>| removals.collect());
    }

    fn collect(&mut self) {
        if let Some(messages) = self.removed.messages() {
            let Kept {
                cursor, entities, ..
            } = &mut *self.kept;
            entities.extend(cursor.read(messages).cloned().map(Entity::from));
        }
    }

    pub fn take(&mut self) -> Vec<Entity> {
        self.collect();
        core::mem::take(&mut self.kept.entities)
    }
}

//! Keeping messages from piling up while the game is paused.

use bevy::{ecs::message::MessageUpdateSystems, prelude::*, time::TimeSystems};

/// This many messages wait for readers in a fixed schedule, which does not run during a pause.
const KEPT: usize = 16_384;

/// Adds a message whose queue stays bounded. Bevy drops old messages only after a fixed step, so
/// never while virtual time stands still.
pub(crate) fn add_bounded_message<M: Message>(app: &mut App) {
    app.add_message::<M>().add_systems(
        First,
        drop_backlog::<M>
            .after(MessageUpdateSystems)
            .after(TimeSystems),
    );
}

/// This is the swap that Bevy would make, so a system that runs on every frame misses nothing.
fn drop_backlog<M: Message>(time: If<Res<Time<Virtual>>>, mut messages: ResMut<Messages<M>>) {
    if time.delta().is_zero() && messages.iter_current_update_messages().len() >= KEPT {
        messages.update();
    }
}

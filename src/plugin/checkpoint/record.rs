//! One entity's components in a checkpoint.

use bevy::{
    ecs::{component::Mutable, entity::MapEntities},
    prelude::*,
};

use crate::plugin::{
    ActivePath, Agent, EscapeWalls, FollowField, FollowPath, HoldBefore, Journey, NavField,
    Occupant, PathRequest, PathStatus, Presence, Pursue, ReportTiles, Serial, Sighting, Steer,
    Steering, Stops, Stride,
};

macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $component:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Default)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub(super) struct $name {
            $(pub $field: Option<$component>,)*
        }

        impl $name {
            pub fn of(entity: EntityRef) -> Self {
                Self { $($field: entity.get().cloned(),)* }
            }

            pub fn write_to(self, entity: &mut EntityWorldMut) {
                $(write(entity, self.$field);)*
            }
        }

        impl MapEntities for $name {
            fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
                $(self.$field.iter_mut().for_each(|it| Component::map_entities(it, mapper));)*
            }
        }
    };
}

record! {
    /// What the game inserts. Doing so runs hooks, and adds some of the [`Derived`].
    Given {
        request: PathRequest,
        follow_field: FollowField,
        occupant: Occupant,
        pursue: Pursue,
        stops: Stops,
        escape: EscapeWalls,
        follow: FollowPath,
        steer: Steer,
        hold: HoldBefore,
        report: ReportTiles,
        field: NavField,
    }
}

record! {
    /// What the plugin adds.
    Derived {
        agent: Agent,
        journey: Journey,
        status: PathStatus,
        active: ActivePath,
        stride: Stride,
        steering: Steering,
        presence: Presence,
        sighting: Sighting,
        serial: Serial,
    }
}

fn write<C: Component<Mutability = Mutable>>(entity: &mut EntityWorldMut, saved: Option<C>) {
    // An observer may have despawned it.
    if entity.is_despawned() {
        return;
    }
    match (entity.get_mut::<C>(), saved) {
        (Some(mut live), Some(saved)) => *live = saved,
        (Some(_), None) => _ = entity.remove::<C>(),
        (None, Some(saved)) => _ = entity.insert(saved),
        (None, None) => {}
    }
}

//! An order for entities that every peer agrees on.
//!
//! Query order follows archetypes, and entity ids follow all that was ever spawned. Neither is the
//! same on a peer that shows a selection marker or a menu.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

/// Counts units, grids and fields in the order in which they became one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[component(on_add = number)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Serial(u64);

#[derive(Resource, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LastSerial(u64);

fn number(mut world: DeferredWorld, context: HookContext) {
    let next = world.get_resource_mut::<LastSerial>().map(|mut last| {
        last.0 += 1;
        Serial(last.0)
    });
    if let Some((next, mut serial)) = next.zip(world.get_mut(context.entity)) {
        *serial = next;
    }
}

/// `items`, by their serials.
pub(crate) fn in_order<T>(
    items: impl IntoIterator<Item = T>,
    serial: impl Fn(&T) -> &Serial,
) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_cached_key(|item| *serial(item));
    items
}

//! Telling the game, once, of each component that the plugin cannot use.

use bevy::{
    ecs::entity::{Entities, EntityHashMap},
    platform::collections::HashMap,
    prelude::*,
};
use smallvec::SmallVec;

use crate::{
    grid::GridError,
    plugin::{NavRejected, Paused},
};

/// The ticks that a fault must last before it is reported, as an entity's parts may come one by one.
#[derive(Clone, Copy)]
pub(crate) enum Grace {
    None = 0,
    Spawning = 4,
    Loading = 60,
}

/// A component that is checked each time that it is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Check {
    Tile,
    Passage,
    Request,
}

#[derive(Resource, Default)]
pub(crate) struct Rejections {
    /// Faults that are found once, as something changes.
    found: Vec<NavRejected>,
    /// The fault that each check last found, and whether it has been reported.
    checked: HashMap<(Entity, Check), (GridError, bool)>,
    unreported: Vec<(Entity, Check)>,
    /// The size of `checked` when despawned entities were last dropped from it.
    pruned_size: usize,
    /// Faults that are looked for on every tick.
    standing: Vec<(NavRejected, Grace)>,
    /// The ticks for which each of those has stood, pauses apart.
    ages: EntityHashMap<SmallVec<[(GridError, u32); 1]>>,
}

impl Rejections {
    /// Reports a fault that has just been found.
    pub fn reject(&mut self, entity: Entity, error: GridError) {
        self.found.push(NavRejected { entity, error });
    }

    /// Records what a check found. A fault is reported unless the check before found it too.
    pub fn update(&mut self, entity: Entity, check: Check, fault: Option<GridError>) {
        let key = (entity, check);
        match fault {
            None if self.checked.is_empty() => {}
            None => _ = self.checked.remove(&key),
            Some(error) if self.checked.get(&key).is_some_and(|old| old.0 == error) => {}
            Some(error) => {
                self.checked.insert(key, (error, false));
                self.unreported.push(key);
            }
        }
    }

    /// Says that a fault stands on this tick. It is reported once, until it has been mended.
    pub fn note(&mut self, entity: Entity, error: GridError, grace: Grace) {
        self.standing.push((NavRejected { entity, error }, grace));
    }
}

pub(crate) fn report_rejections(
    mut rejections: ResMut<Rejections>,
    paused: Paused,
    entities: &Entities,
    mut messages: MessageWriter<NavRejected>,
) {
    let Rejections {
        found,
        checked,
        unreported,
        pruned_size,
        standing,
        ages,
    } = &mut *rejections;
    let mut report = |fault: NavRejected| {
        warn!("pathfinding cannot use {}: {}", fault.entity, fault.error);
        messages.write(fault);
    };
    (found.extract_if(.., |fault| !paused.contains(fault.entity))).for_each(&mut report);
    // One held fault for each entity is enough, and bounds the list during a pause.
    found.sort_by_key(|fault| fault.entity);
    found.dedup_by_key(|fault| fault.entity);

    unreported.sort_unstable_by_key(|key| (key.0.index_u32(), *key));
    unreported.dedup();
    for key in unreported.extract_if(.., |key| !paused.contains(key.0)) {
        if let Some((error, is_reported @ false)) = checked.get_mut(&key) {
            *is_reported = true;
            report(NavRejected {
                entity: key.0,
                error: *error,
            });
        }
    }
    if checked.len() > 2 * *pruned_size {
        checked.retain(|key, _| entities.contains(key.0));
        *pruned_size = checked.len();
    }

    let earlier = core::mem::take(ages);
    for (fault, grace) in standing.drain(..) {
        let mut known = earlier.get(&fault.entity).into_iter().flatten();
        let age = known.find(|it| it.0 == fault.error).map_or(0, |it| it.1);
        let is_running = !paused.contains(fault.entity);
        if is_running && (grace as u32..u32::MAX).contains(&age) {
            report(fault);
        }
        // A reported fault stays so, even if its grace changes.
        let age = match age {
            _ if !is_running => age,
            _ if age >= grace as u32 => u32::MAX,
            _ => age + 1,
        };
        ages.entry(fault.entity)
            .or_default()
            .push((fault.error, age));
    }
}

//! Keeping each profile's grid in step with the grid that it is derived from.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, query::Allow},
    prelude::*,
};

use super::Mirror;
use crate::{
    grid::{Moment, Profile},
    plugin::{GridState, NavGrid, NavProfile},
    route::SearchSettings,
};

/// What a profile's grid was last derived from.
pub(in crate::plugin) struct Derivation {
    profile: Profile,
    base: Moment,
}

type Derived = (
    Entity,
    &'static NavProfile,
    &'static SearchSettings,
    &'static mut GridState,
);

pub(in crate::plugin) fn mirror_profiles(
    mirror: Res<Mirror>,
    bases: Query<(&NavGrid, &GridState), Allow<Disabled>>,
    mut profiles: Query<Derived, (Without<NavGrid>, Allow<Disabled>)>,
    mut sources: Local<EntityHashMap<Derivation>>,
) {
    sources.retain(|&entity, _| profiles.contains(entity));
    for (entity, nav, search, mut state) in &mut profiles {
        let base = bases.get(nav.grid).ok();
        let Some(((config, base_state), base)) = base.zip(base.and_then(|base| base.1.grid()))
        else {
            state.install(None);
            continue;
        };
        let terrain = |pos| base_state.terrain(pos);
        let changed = mirror.changed.get(&nav.grid);
        let source = sources.get_mut(&entity).filter(|source| {
            source.profile == nav.profile
                && source.base.grid == base.history.identity
                && state.is_ready
        });
        // A grid made anew has no list of changes.
        match (source, changed, &mut state.grid) {
            (Some(source), None, _) if source.base == base.history.moment() => {}
            (Some(source), Some(changed), Some(grid)) => {
                source.base = base.history.moment();
                (nav.profile
                    .update(grid, base, terrain, changed.iter().copied()))
                .expect("the edits come from a grid of the same shape");
            }
            _ => {
                state.install(Some(nav.profile.derive(base, terrain)));
                let source = Derivation {
                    profile: nav.profile.clone(),
                    base: base.history.moment(),
                };
                sources.insert(entity, source);
            }
        }
        state.unit_size = nav.profile.size();
        state.placements.clone_from(&base_state.placements);
        state.configure(search, config.landmarks, config.cache);
    }
}

//! Keeping each profile's grid in step with the grid that it is derived from.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use crate::{
    grid::Profile,
    plugin::{Availability, GridState, NavGrid, NavProfile, Paused, TileMirror},
    route::SearchSettings,
};

type Derived = (
    Entity,
    &'static NavProfile,
    Option<&'static SearchSettings>,
    &'static mut GridState,
);

pub(crate) fn mirror_profiles(
    mirror: Res<TileMirror>,
    bases: Query<(&NavGrid, &GridState)>,
    paused: Paused,
    mut profiles: Query<Derived, Without<NavGrid>>,
    // The profile that each grid was last derived with.
    mut used: Local<EntityHashMap<Profile>>,
) {
    used.retain(|&entity, _| profiles.contains(entity));
    for (entity, nav, search, mut state) in &mut profiles {
        let base = bases.get(nav.grid).ok();
        state.is_paused = paused.contains(entity) || base.is_some_and(|base| base.1.is_paused);
        let Some(((config, base_state), base)) = base.zip(base.and_then(|base| base.1.grid()))
        else {
            state.install(None);
            state.availability = base.map_or(Availability::Missing, |base| base.1.availability);
            continue;
        };
        let terrain = |pos| base_state.terrain(pos);
        let changed = mirror.changed.get(&nav.grid);
        let since = (state.grid().and_then(|grid| grid.derived_version(base)))
            .filter(|_| used.get(&entity) == Some(&nav.profile));
        // A grid made anew has no list of changes.
        match (since, changed, &mut state.grid) {
            (Some(since), None, _) if since == base.version() => {}
            (Some(_), Some(changed), Some(grid)) => {
                (nav.profile
                    .update(grid, base, terrain, changed.iter().copied()))
                .expect("the edits come from a grid of the same shape");
            }
            _ => {
                state.install(Some(nav.profile.derive(base, terrain)));
                used.insert(entity, nav.profile.clone());
            }
        }
        state.placements.clone_from(&base_state.placements);
        state.configure(search, config.landmarks, config.cache);
    }
}

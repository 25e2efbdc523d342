//! Keeping each profile's grid in step with the grid that it is derived from.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Derivation, Profile},
    plugin::{Availability, GridState, Mode, NavGrid, NavProfile, Paused, TileMirror},
    route::SearchSettings,
    search::Budget,
};

type Derived = (
    Entity,
    &'static NavProfile,
    Option<&'static SearchSettings>,
    &'static mut GridState,
    &'static mut PendingProfile,
);

/// A profile of a larger grid than this, added while that is in play, is derived on the budget.
const DERIVED_AT_ONCE: usize = 256 * 256;

/// A profile's grid in the making, and the tiles that have changed meanwhile.
#[derive(Component, Default)]
pub(crate) struct PendingProfile(Option<(Box<Derivation>, Vec<TilePos>)>);

pub(crate) fn mirror_profiles(
    mirror: Res<TileMirror>,
    bases: Query<(Entity, &NavGrid, &GridState)>,
    paused: Paused,
    mode: Res<Mode>,
    mut profiles: Query<Derived, Without<NavGrid>>,
    // The profile that each grid was last derived with.
    mut used: Local<EntityHashMap<Profile>>,
    // The grids that were ready on the last tick.
    mut ready: Local<EntityHashSet>,
) {
    let were_ready = core::mem::replace(
        &mut *ready,
        bases
            .iter()
            .filter(|base| base.2.grid().is_some())
            .map(|base| base.0)
            .collect(),
    );
    used.retain(|&entity, _| profiles.contains(entity));
    for (entity, nav, search, mut state, mut pending) in &mut profiles {
        let state = state.bypass_change_detection();
        let base = bases
            .get(nav.grid)
            .ok()
            .map(|(_, config, state)| (config, state));
        state.base = Some(nav.grid);
        state.is_paused = paused.contains(entity) || base.is_some_and(|base| base.1.is_paused);
        let Some(((config, base_state), base)) = base.zip(base.and_then(|base| base.1.grid()))
        else {
            state.install(None);
            pending.0 = None;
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
            (.., None)
                if base.size().count() > DERIVED_AT_ONCE
                    && were_ready.contains(&nav.grid)
                    && *mode == Mode::Fastest =>
            {
                pending
                    .0
                    .take_if(|(it, _)| it.profile != nav.profile || !it.is_of(base));
                let begin = || {
                    (
                        Box::new(Derivation::new(nav.profile.clone(), base)),
                        Vec::new(),
                    )
                };
                pending
                    .0
                    .get_or_insert_with(begin)
                    .1
                    .extend(changed.into_iter().flatten());
                state.availability = Availability::Pending;
                if let Some((done, changed)) = pending.0.take_if(|(it, _)| it.is_done()) {
                    state.install(Some(done.finish(base, terrain, changed)));
                    used.insert(entity, nav.profile.clone());
                }
            }
            _ => {
                pending.0 = None;
                state.install(Some(nav.profile.derive(base, terrain)));
                used.insert(entity, nav.profile.clone());
            }
        }
        state.placements.clone_from(&base_state.placements);
        state.offsets.clone_from(&base_state.offsets);
        state.is_open_ended = base_state.is_open_ended;
        state.configure(search, config, *mode);
    }
}

impl PendingProfile {
    /// Spends from `budget`, if there is a grid in the making.
    pub fn go_on(&mut self, base: &GridState, budget: &mut Budget) {
        if let Some(((derivation, _), grid)) = self
            .0
            .as_mut()
            .zip(base.grid())
            .filter(|(it, grid)| it.0.is_of(grid))
        {
            derivation.run(grid, |pos| base.terrain(pos), budget);
        }
    }
}

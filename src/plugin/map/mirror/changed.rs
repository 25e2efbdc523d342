//! Finding the tiles that changed since the last tick.

use bevy::{
    ecs::{
        change_detection::Tick,
        entity::Entities,
        system::{SystemChangeTick, SystemParam},
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use fixedbitset::FixedBitSet;

use crate::{
    grid::{Sight, Terrain, TileCost},
    plugin::Removals,
};

type IsTile = (With<TilePos>, With<TilemapId>);

/// The tiles on which `C` was added, written or removed.
#[derive(SystemParam)]
struct Watch<'w, 's, C: Component> {
    tiles: Query<'w, 's, (Entity, Ref<'static, C>), IsTile>,
    removals: Removals<'w, 's, C>,
    ticks: SystemChangeTick,
}

impl<C: Component> Watch<'_, '_, C> {
    /// `Changed<C>` gives the same, but tests tiles one by one, which is too slow for a million.
    fn written(&self, into: &mut Vec<Entity>) {
        const BLOCK: usize = 256;
        let now = self.ticks.this_run().get();
        let since = now.wrapping_sub(self.ticks.last_run().get());
        let is_new = |tick: &Tick| now.wrapping_sub(tick.get()) < since;
        for (entities, column) in self
            .tiles
            .contiguous_iter()
            .expect("tile components are in tables")
        {
            for (entities, ticks) in entities
                .chunks(BLOCK)
                .zip(column.changed_ticks_slice().chunks(BLOCK))
            {
                if ticks.iter().fold(false, |any, tick| any | is_new(tick)) {
                    let changed = entities.iter().zip(ticks).filter(|(_, tick)| is_new(tick));
                    into.extend(changed.map(|(&entity, _)| entity));
                }
            }
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct ChangedTiles<'w, 's> {
    positions: Watch<'w, 's, TilePos>,
    maps: Watch<'w, 's, TilemapId>,
    costs: Watch<'w, 's, TileCost>,
    kinds: Watch<'w, 's, Terrain>,
    sights: Watch<'w, 's, Sight>,
    entities: &'w Entities,
    /// Empty between ticks.
    seen: Local<'s, FixedBitSet>,
}

impl ChangedTiles<'_, '_> {
    pub fn keep_removals_for(app: &mut App) {
        Removals::<TilePos>::keep_for(app);
        Removals::<TilemapId>::keep_for(app);
        Removals::<TileCost>::keep_for(app);
        Removals::<Terrain>::keep_for(app);
        Removals::<Sight>::keep_for(app);
    }

    /// Each entity that became a tile, changed as one or stopped being one. Those that still exist come once.
    pub(crate) fn take(&mut self) -> Vec<Entity> {
        let mut entities = self.positions.removals.take();
        // A despawned tile is in every list, and the first is enough.
        let others = [
            self.maps.removals.take(),
            self.costs.removals.take(),
            self.kinds.removals.take(),
            self.sights.removals.take(),
        ];
        let first = entities.len();
        for list in others {
            if list != entities[..first] {
                entities.extend(list);
            }
        }
        self.positions.written(&mut entities);
        self.maps.written(&mut entities);
        self.costs.written(&mut entities);
        self.kinds.written(&mut entities);
        self.sights.written(&mut entities);
        let (seen, exists) = (&mut *self.seen, |entity| self.entities.contains(entity));
        seen.grow(self.entities.len() as usize);
        entities.retain(|&entity| !(exists(entity) && seen.put(entity.index_u32() as usize)));
        entities
            .iter()
            .for_each(|entity| seen.remove(entity.index_u32() as usize));
        entities
    }
}

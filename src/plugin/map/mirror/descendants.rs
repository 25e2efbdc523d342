//! Making one grid of the tilemaps that a map loader spawns beneath it.
//!
//! An editor's map also holds layers that are only there to be seen: decals on finer cells, and
//! empty tilemaps with another tileset's offset. Those must not resize or move the grid.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use crate::plugin::{LayerBinding, Tilemaps};

/// The most that a tilemap has held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Content {
    #[default]
    Nothing,
    Tiles,
    Costs,
}

/// Each tilemap that has been seen. Its content never falls, so no grid jumps when a wall goes.
#[derive(Default, Deref, DerefMut)]
pub(crate) struct Contents(EntityHashMap<Content>);

impl Contents {
    pub fn note(&mut self, map: Entity, content: Content) {
        let most = self.entry(map).or_default();
        *most = content.max(*most);
    }

    pub fn has_had_tiles(&self, map: Entity) -> bool {
        self.of(map) > Content::Nothing
    }

    pub fn of(&self, map: Entity) -> Content {
        self.get(&map).copied().unwrap_or_default()
    }

    /// Takes out the descendants whose cells are not the grid's size, and returns those of them
    /// that hold costs. The size is the grid's own tilemap's, or else the coarsest that has costs.
    pub fn drop_misfits(
        &self,
        bindings: &mut Vec<(Entity, LayerBinding)>,
        tilemaps: &Tilemaps,
    ) -> Vec<Entity> {
        let pitch_of = |&(map, binding): &(Entity, LayerBinding)| {
            let pitch = tilemaps.pitch(map).filter(|_| !binding.is_named)?;
            Some(pitch.to_array().map(f32::to_bits))
        };
        let rank = |entry @ &(map, binding): &(Entity, LayerBinding)| {
            Some((map == binding.grid, self.of(map), pitch_of(entry)?))
        };
        let pitch = bindings.iter().filter_map(rank).max().map(|rank| rank.2);
        bindings
            .extract_if(.., |entry| {
                pitch_of(entry).is_some_and(|own| Some(own) != pitch)
            })
            .map(|(map, _)| map)
            .filter(|&map| self.of(map) == Content::Costs)
            .collect()
    }

    /// Those of a grid's `bindings`, lowest first, that say where its cells are in the world. The
    /// lowest descendant with tiles speaks for all the others that it covers.
    pub fn placing<'a>(
        &self,
        bindings: &'a [(Entity, LayerBinding)],
        tilemaps: &Tilemaps,
    ) -> impl Iterator<Item = &'a (Entity, LayerBinding)> + use<'a> {
        let descendants = bindings.iter().filter(|(_, binding)| !binding.is_named);
        let source = descendants.min_by_key(|&&(map, _)| {
            (
                tilemaps.pitch(map).is_none(),
                self.of(map) == Content::Nothing,
            )
        });
        bindings.iter().filter(move |(map, binding)| {
            let is_covered = source.is_some_and(|(source, by)| {
                let sizes = binding.size.zip(by.size);
                source != map && sizes.is_none_or(|(size, cover)| size.cmple(cover).all())
            });
            binding.is_named || !is_covered
        })
    }
}

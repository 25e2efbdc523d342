//! Which tilemaps feed which grids, and where.

use bevy::{
    ecs::{entity::Entities, system::SystemParam},
    math::Affine3A,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::plugin::{
    Ancestor, NavGrid, NavLayer, Placement, is_under_a_cycle, lineage, world_affine,
};

/// One tilemap's part in a grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LayerBinding {
    pub grid: Entity,
    pub offset: UVec2,
    /// Higher tilemaps cover lower ones.
    pub level: f32,
    /// Whether its `NavLayer` names the grid, rather than its being at or beneath it.
    pub is_named: bool,
    pub size: Option<UVec2>,
    pub map_type: Option<TilemapType>,
}

type TilemapShape = (
    Option<&'static TilemapSize>,
    Option<&'static TilemapType>,
    Option<&'static NavLayer>,
);
type Geometry = (
    Option<&'static TilemapGridSize>,
    Option<&'static TilemapTileSize>,
    Option<&'static TilemapAnchor>,
);

#[derive(SystemParam)]
pub(crate) struct Tilemaps<'w, 's> {
    entities: &'w Entities,
    sized: Query<'w, 's, Entity, With<TilemapSize>>,
    maps: Query<'w, 's, (TilemapShape, Geometry)>,
    visibility: Query<'w, 's, &'static InheritedVisibility>,
    nodes: Query<'w, 's, Ancestor>,
    grids: Query<'w, 's, (), With<NavGrid>>,
}

impl Tilemaps<'_, '_> {
    pub(crate) fn with_a_size(&self) -> impl Iterator<Item = Entity> {
        self.sized.iter()
    }

    /// Whether `map` is spawned, or is only reserved so far.
    pub(crate) fn may_exist(&self, map: Entity) -> bool {
        self.entities.contains(map)
    }

    pub(crate) fn binding(&self, map: Entity) -> Option<LayerBinding> {
        let ((size, map_type, layer), _) = self.maps.get(map).ok()?;
        let (grid, offset, level) = match layer {
            Some(layer) => (layer.grid, layer.offset, layer.level.into()),
            None => self
                .grid_above(map)
                .map(|(grid, height)| (grid, UVec2::ZERO, height))?,
        };
        self.grids.contains(grid).then_some(LayerBinding {
            grid,
            offset,
            level,
            is_named: layer.is_some(),
            size: size.map(|&size| size.into()),
            map_type: map_type.copied(),
        })
    }

    pub(crate) fn pitch(&self, map: Entity) -> Option<Vec2> {
        let (_, (pitch, ..)) = self.maps.get(map).ok()?;
        pitch.map(|&pitch| pitch.into())
    }

    /// The nearest grid at or above `map` in the hierarchy, and how far in front of it `map` is drawn.
    fn grid_above(&self, map: Entity) -> Option<(Entity, f32)> {
        let mut height = 0.0;
        for (entity, transform) in lineage(map, &self.nodes) {
            if self.grids.contains(entity) {
                return Some((entity, if f32::is_nan(height) { 0.0 } else { height }));
            }
            height += transform.translation.z;
        }
        None
    }

    /// Whether `map` has a `NavLayer`, sound or not, or a grid at or above it.
    pub(crate) fn names_a_grid(&self, map: Entity) -> bool {
        let has_layer = self
            .maps
            .get(map)
            .is_ok_and(|((.., layer), _)| layer.is_some());
        has_layer || self.grid_above(map).is_some()
    }

    pub(crate) fn is_under_a_cycle(&self, map: Entity) -> bool {
        is_under_a_cycle(map, &self.nodes)
    }

    /// Where `map` lies. `size` and `map_type` are its grid's, for a tilemap with none of its own.
    pub(crate) fn placement(
        &self,
        map: Entity,
        binding: &LayerBinding,
        size: UVec2,
        map_type: TilemapType,
    ) -> Placement {
        let (pitch, art, anchor) = self.maps.get(map).map_or((None, None, None), |map| map.1);
        let pitch = pitch.copied().unwrap_or(TilemapGridSize::new(1.0, 1.0));
        let art = art
            .copied()
            .unwrap_or(TilemapTileSize::new(pitch.x, pitch.y));
        let size = binding.size.unwrap_or(size);
        let origin = anchor.map_or(Vec2::ZERO, |anchor| {
            anchor.as_offset(&size.max(UVec2::ONE).into(), &pitch, &art, &map_type)
        });
        let to_world = world_affine(map, &self.nodes);
        let to_world = to_world * Affine3A::from_translation(origin.extend(0.0));
        let is_visible = self.visibility.get(map).ok().is_none_or(|it| it.get());
        Placement::new(
            binding.offset,
            size.into(),
            map_type,
            pitch,
            to_world,
            is_visible,
        )
    }
}

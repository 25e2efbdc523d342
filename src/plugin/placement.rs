//! Where a grid's tiles are in the world.

use bevy::{math::Affine3A, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use crate::grid::Lattice;

/// One tilemap's place on its grid and in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub(super) offset: UVec2,
    pub(super) size: TilemapSize,
    pub(super) map_type: TilemapType,
    pub(super) pitch: TilemapGridSize,
    /// From the tilemap's plane, with the centre of its tile (0, 0) as origin, to the world.
    pub(super) to_world: Affine3A,
    pub(super) is_visible: bool,
    /// On every map type, a tile's centre is these times its coordinates on the lattice.
    axes: Mat2,
    lattice: Lattice,
}

impl Placement {
    pub(super) fn new(
        offset: UVec2,
        size: TilemapSize,
        map_type: TilemapType,
        pitch: TilemapGridSize,
        to_world: Affine3A,
        is_visible: bool,
    ) -> Self {
        let (unit, art) = (TilemapSize::new(1, 1), TilemapTileSize::new(1.0, 1.0));
        let lattice = Lattice::new(unit, map_type);
        let probes = [TilePos::new(1, 0), TilePos::new(0, 1)];
        let [x, y] = probes
            .map(|pos| pos.center_in_world(&unit, &pitch, &art, &map_type, &TilemapAnchor::None));
        let [a, b] = probes.map(|pos| lattice.coords_of(pos).as_vec2());
        Self {
            offset,
            size,
            map_type,
            pitch,
            to_world,
            is_visible,
            axes: Mat2::from_cols(x, y) * Mat2::from_cols(a, b).inverse(),
            lattice,
        }
    }

    /// The grid's positions that the tilemap covers, from `min` up to but not including `max`.
    pub fn area(&self) -> URect {
        URect::from_corners(self.offset, self.offset.saturating_add(self.size.into()))
    }

    pub(super) fn covers(&self, pos: TilePos) -> bool {
        let local = UVec2::from(pos).wrapping_sub(self.offset);
        local.cmplt(self.size.into()).all()
    }

    /// Where in the world this tilemap puts the centre of one of the grid's positions.
    pub fn tile_to_world(&self, pos: TilePos) -> Vec3 {
        // Nothing lies beyond the longest grid, and the arithmetic must not overflow there.
        let coords = |pos: UVec2| {
            self.lattice
                .coords_of(pos.min(UVec2::splat(1 << 24)).into())
        };
        let steps = coords(pos.into()) - coords(self.offset);
        self.to_world
            .transform_point3((self.axes * steps.as_vec2()).extend(0.0))
    }

    pub(super) fn world_to_tile(&self, point: Vec2) -> Option<TilePos> {
        let on_plane = point.extend(self.to_world.translation.z);
        let local = self
            .to_world
            .inverse()
            .transform_point3(on_plane)
            .truncate();
        // The tilemap's arithmetic overflows far beyond any grid, and reads NaN as tile (0, 0).
        let is_sane = (local / Vec2::from(self.pitch))
            .abs()
            .cmplt(Vec2::splat(1e8))
            .all();
        if !is_sane || self.size.x == 0 || self.size.y == 0 {
            return None;
        }
        let art = TilemapTileSize::new(1.0, 1.0);
        let pos = TilePos::from_world_pos(
            &local,
            &self.size,
            &self.pitch,
            &art,
            &self.map_type,
            &TilemapAnchor::None,
        )?;
        Some((UVec2::from(pos) + self.offset).into())
    }
}

/// An entity's transform to the world as of now. `GlobalTransform` is a frame behind, and is never
/// updated without Bevy's `TransformPlugin`.
pub(super) fn world_affine<'a>(
    entity: Entity,
    node: impl Fn(Entity) -> Option<(Option<&'a Transform>, Option<&'a ChildOf>)>,
) -> Affine3A {
    core::iter::successors(node(entity), |&(_, parent)| node(parent?.parent()))
        .filter_map(|(transform, _)| transform)
        .fold(Affine3A::IDENTITY, |below, transform| {
            transform.compute_affine() * below
        })
}

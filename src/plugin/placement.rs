//! Where a grid's tiles are in the world.

use bevy::{
    math::{Affine2, Affine3A},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::box_index::BoxIndex;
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

    fn covers(&self, pos: TilePos) -> bool {
        let local = UVec2::from(pos).wrapping_sub(self.offset);
        local.cmplt(self.size.into()).all()
    }

    /// Where in the world this tilemap puts the centre of one of the grid's positions.
    pub fn tile_to_world(&self, pos: TilePos) -> Vec3 {
        self.beside(pos, Vec2::ZERO)
    }

    /// The point of the world that is `aside` from `pos`, on the lattice.
    pub(super) fn beside(&self, pos: TilePos, aside: Vec2) -> Vec3 {
        // Nothing lies beyond the longest grid, and the arithmetic must not overflow there.
        let coords = |pos: UVec2| {
            self.lattice
                .coords_of(pos.min(UVec2::splat(1 << 24)).into())
        };
        let steps = coords(pos.into()) - coords(self.offset);
        self.to_world
            .transform_point3((self.axes * (steps.as_vec2() + aside)).extend(0.0))
    }

    /// From the tilemap's plane to the world as a 2D camera sees it.
    fn seen(&self) -> Affine2 {
        let Affine3A {
            matrix3: axes,
            translation,
        } = self.to_world;
        Affine2::from_cols(axes.x_axis.xy(), axes.y_axis.xy(), translation.xy())
    }

    /// A box in the world around all of the tilemap.
    fn bounds(&self) -> Rect {
        let URect { min, max } = self.area();
        let corners = [min, min.with_x(max.x), min.with_y(max.y), max];
        let centres = corners.map(|pos| self.tile_to_world(pos.into()).truncate());
        let margin = self.seen().matrix2.abs() * Vec2::from(self.pitch).abs() * 1.5;
        Rect {
            min: centres.into_iter().fold(Vec2::MAX, Vec2::min) - margin,
            max: centres.into_iter().fold(Vec2::MIN, Vec2::max) + margin,
        }
    }

    fn world_to_tile(&self, point: Vec2) -> Option<TilePos> {
        let local = self.seen().inverse().transform_point2(point);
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
        Some(UVec2::from(pos).saturating_add(self.offset).into())
    }
}

/// A grid's placements, lowest first. A world in chunks may have thousands.
#[derive(Default, Deref)]
pub(super) struct Placements {
    #[deref]
    all: Vec<Placement>,
    on_grid: BoxIndex,
    in_world: BoxIndex,
    pub is_any_visible: bool,
}

impl Placements {
    pub fn new(all: Vec<Placement>) -> Self {
        let tiles = |it: &Placement| Rect {
            min: it.offset.as_vec2(),
            max: it.area().max.saturating_sub(UVec2::ONE).as_vec2(),
        };
        Self {
            on_grid: BoxIndex::new(all.iter().map(tiles)),
            in_world: BoxIndex::new(all.iter().map(Placement::bounds)),
            is_any_visible: all.iter().any(|it| it.is_visible),
            all,
        }
    }

    /// Those that cover `pos`.
    pub fn at(&self, pos: TilePos) -> impl Iterator<Item = &Placement> {
        let near = self.on_grid.near(pos.into()).iter();
        (near.map(|&index| &self.all[index])).filter(move |it| it.covers(pos))
    }

    /// The position that each of them has at `point`.
    pub fn tiles_at(&self, point: Vec2) -> impl Iterator<Item = TilePos> {
        let near = self.in_world.near(point).iter();
        near.filter_map(move |&index| self.all[index].world_to_tile(point))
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

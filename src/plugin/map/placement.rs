//! Where a grid's tiles are in the world.

use bevy::{
    math::{Affine2, Affine3A, FloatOrd},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{EVERYWHERE, SignedTilePos, Storage, area_at},
    plugin::BoxIndex,
};

/// One tilemap's place on its grid and in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placement {
    pub(crate) offset: IVec2,
    pub(crate) size: TilemapSize,
    pub(crate) map_type: TilemapType,
    pub(crate) pitch: TilemapGridSize,
    /// From the tilemap's plane, with the centre of its tile (0, 0) as origin, to the world.
    pub(crate) to_world: Affine3A,
    pub(crate) is_visible: bool,
    /// On every map type, a tile's centre is these times its coordinates on the lattice.
    axes: Mat2,
    /// It gives the lattice coordinates of positions.
    lattice: Storage,
}

impl Placement {
    pub(crate) fn new(
        offset: IVec2,
        size: TilemapSize,
        map_type: TilemapType,
        pitch: TilemapGridSize,
        to_world: Affine3A,
        is_visible: bool,
    ) -> Self {
        let (unit, art) = (TilemapSize::new(1, 1), TilemapTileSize::new(1.0, 1.0));
        let lattice = Storage::new(unit, map_type);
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

    /// The grid's positions that the tilemap covers, both corners included.
    pub fn area(&self) -> IRect {
        area_at(self.offset, self.size)
    }

    fn covers(&self, pos: TilePos) -> bool {
        self.area().contains(pos.signed())
    }

    /// Where in the world this tilemap puts the centre of one of the grid's positions.
    pub fn tile_to_world(&self, pos: TilePos) -> Vec3 {
        self.frame(pos, Vec2::ZERO).origin
    }

    /// The lattice in the world, with its origin `aside` from `pos`.
    pub(crate) fn frame(&self, pos: TilePos, aside: Vec2) -> Frame {
        // Nothing lies beyond the longest grid, and the arithmetic must not overflow there.
        let local = pos
            .signed()
            .wrapping_sub(self.offset)
            .clamp(EVERYWHERE.min, EVERYWHERE.max);
        let steps = self.lattice.coords_of(TilePos::from_signed(local));
        let origin = self.axes * (steps.as_vec2() + aside);
        let axis = |axis: Vec2| self.to_world.transform_vector3(axis.extend(0.0));
        Frame {
            origin: self.to_world.transform_point3(origin.extend(0.0)),
            axes: [axis(self.axes.x_axis), axis(self.axes.y_axis)],
        }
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
        let IRect { min, max } = self.area();
        let corners = [min, min.with_x(max.x), min.with_y(max.y), max];
        let centres = corners.map(|pos| self.tile_to_world(TilePos::from_signed(pos)).truncate());
        let margin = self.seen().matrix2.abs() * Vec2::from(self.pitch).abs() * 1.5;
        Rect {
            min: centres.into_iter().fold(Vec2::MAX, Vec2::min) - margin,
            max: centres.into_iter().fold(Vec2::MIN, Vec2::max) + margin,
        }
    }

    /// The lattice in the world, from the tilemap's own (0, 0).
    pub(crate) fn own_frame(&self) -> Frame {
        self.frame(TilePos::from_signed(self.offset), Vec2::ZERO)
    }

    /// The grid's position at lattice coordinates from there.
    pub(crate) fn position(&self, coords: IVec2) -> TilePos {
        TilePos::from_signed(
            self.lattice
                .pos_at(coords)
                .signed()
                .wrapping_add(self.offset),
        )
    }

    /// Whether a tilemap of its type keeps its shape at `offset`.
    pub(crate) fn allows(&self, offset: IVec2) -> bool {
        offset.rem_euclid(self.lattice.parity()) == IVec2::ZERO
    }

    /// Where on the lattice a 2D camera sees `point`.
    pub(crate) fn spot_seen_at(&self, point: Vec2) -> Option<Spot<'_>> {
        self.spot(self.axes.inverse() * self.seen().inverse().transform_point2(point))
    }

    /// The nearest point of the lattice's plane to `point`.
    pub(crate) fn spot_beneath(&self, point: Vec3) -> Option<Spot<'_>> {
        self.spot(self.own_frame().offset_of(point)?)
    }

    fn spot(&self, coords: Vec2) -> Option<Spot<'_>> {
        // This also refuses NaN. Integer coordinates could overflow farther out.
        let is_sane = coords.abs().cmplt(Vec2::splat(1e8)).all();
        is_sane.then_some(Spot {
            placement: self,
            coords,
        })
    }
}

/// A point in one tilemap's plane, in lattice coordinates from its tile (0, 0).
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    placement: &'a Placement,
    coords: Vec2,
}

impl Spot<'_> {
    /// The grid's position whose centre, moved by `aside`, is nearest.
    pub fn tile(self, aside: Vec2) -> TilePos {
        self.placement.position(self.nearest(aside))
    }

    /// How far it is from that centre.
    pub fn off_centre(self, aside: Vec2) -> Vec2 {
        self.coords - aside - self.nearest(aside).as_vec2()
    }

    fn nearest(self, aside: Vec2) -> IVec2 {
        let exact = self.coords - aside;
        match self.placement.map_type {
            TilemapType::Hexagon(_) => {
                // The nearest hex is a corner of the lattice's cell, whose axes meet at 60°.
                let gap = |corner: &Vec2| {
                    let off = *corner - exact;
                    FloatOrd(off.length_squared() + off.x * off.y)
                };
                let corners =
                    [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|it| exact.floor() + it);
                corners
                    .into_iter()
                    .min_by_key(gap)
                    .unwrap_or(exact)
                    .as_ivec2()
            }
            _ => (exact + 0.5).floor().as_ivec2(),
        }
    }

    pub fn is_covered(self) -> bool {
        self.placement.covers(self.tile(Vec2::ZERO))
    }
}

/// A grid's lattice as it lies in some space: an origin, and one step along each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    origin: Vec3,
    axes: [Vec3; 2],
}

impl Frame {
    /// The same axes from another origin.
    pub fn at(self, origin: Vec3) -> Self {
        Self { origin, ..self }
    }

    pub fn point(&self, offset: Vec2) -> Vec3 {
        self.origin + self.vector(offset)
    }

    pub fn vector(&self, offset: Vec2) -> Vec3 {
        self.axes[0] * offset.x + self.axes[1] * offset.y
    }

    /// The offset of the nearest point of the plane, by least squares. A map of scale 0 has none.
    pub fn offset_of(&self, point: Vec3) -> Option<Vec2> {
        let [a, b] = self.axes;
        let along_axes = |v: Vec3| Vec2::new(a.dot(v), b.dot(v));
        let gram = Mat2::from_cols(along_axes(a), along_axes(b));
        Some(gram.inverse() * along_axes(point - self.origin)).filter(|offset| offset.is_finite())
    }

    /// Whether `other` has the same axes, to within a part in a thousand.
    pub fn is_parallel_to(&self, other: &Self) -> bool {
        self.axes
            .iter()
            .zip(other.axes)
            .all(|(own, other)| own.distance(other) <= own.length() / 1000.0)
    }

    /// Whether it lies across x and y, as in a 2D game.
    pub fn is_flat(&self) -> bool {
        self.axes.iter().all(|axis| axis.z == 0.0)
    }

    /// The point over `offset` that is as high above the plane as `old` is.
    pub fn point_as_high_as(&self, offset: Vec2, old: Vec3) -> Option<Vec3> {
        let point = self.point(offset);
        let normal = self.axes[0].cross(self.axes[1]);
        let raised = if self.is_flat() && normal.z != 0.0 {
            point.with_z(old.z)
        } else {
            let normal = normal.try_normalize()?;
            // A default `Transform` names no height.
            let height = if old == Vec3::ZERO {
                0.0
            } else {
                normal.dot(old - point)
            };
            point + normal * height
        };
        raised.is_finite().then_some(raised)
    }

    pub fn transformed(&self, by: &Affine3A) -> Self {
        Self {
            origin: by.transform_point3(self.origin),
            axes: self.axes.map(|axis| by.transform_vector3(axis)),
        }
    }
}

/// A grid's placements, lowest first. A world in chunks may have thousands.
#[derive(Default, Deref)]
pub(crate) struct Placements {
    #[deref]
    all: Vec<Placement>,
    on_grid: BoxIndex,
    in_world: BoxIndex,
    pub is_any_visible: bool,
    are_flat: bool,
}

impl Placements {
    pub fn new(all: Vec<Placement>) -> Self {
        let tiles = |it: &Placement| Rect {
            min: it.offset.as_vec2(),
            max: it.area().max.max(it.offset).as_vec2(),
        };
        Self {
            on_grid: BoxIndex::new(all.iter().map(tiles)),
            in_world: BoxIndex::new(all.iter().map(Placement::bounds)),
            is_any_visible: all.iter().any(|it| it.is_visible),
            are_flat: all.iter().all(|it| it.own_frame().is_flat()),
            all,
        }
    }

    /// Those that cover `pos`.
    pub fn at(&self, pos: TilePos) -> impl Iterator<Item = &Placement> {
        let near = self.on_grid.near(pos.signed().as_vec2()).iter();
        (near.map(|&index| &self.all[index])).filter(move |it| it.covers(pos))
    }

    /// Where a 2D camera sees `point` on each of those that may cover it.
    pub fn seen_at(&self, point: Vec2) -> impl Iterator<Item = Spot<'_>> {
        let near = self.in_world.near(point).iter();
        near.filter_map(move |&index| self.all[index].spot_seen_at(point))
    }

    /// The spot beneath `point` on each of those that may cover it.
    pub fn beneath(&self, point: Vec3) -> impl Iterator<Item = Spot<'_>> {
        // The index is of x and y, and says nothing of other planes.
        let (flat, others) = if self.are_flat {
            (Some(self.seen_at(point.truncate())), &[][..])
        } else {
            (None, &self.all[..])
        };
        let others = others.iter().filter_map(move |it| it.spot_beneath(point));
        flat.into_iter().flatten().chain(others)
    }
}

//! Sorting the tilemaps beneath one entity into levels, and finding where each level lies.
//!
//! A *level* is a chunk, or one of an editor's maps: tilemaps that lie on one another, as its layers. A
//! layer may be drawn a little aside, or scroll with the camera. That moves its pictures, not its cells.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::{
    grid::{FARTHEST, SignedTilePos, around, positions_in},
    plugin::{Frame, Placement, Surveyed},
};

/// A level lines up with the grid if it is within this part of a tile.
const TOLERANCE: f32 = 0.2;
/// A layer with costs may be drawn this many tiles aside, however small its level is.
const FEW_TILES: f32 = 4.0;

pub(crate) struct Level<'a> {
    /// The first says where the level's cells are.
    pub layers: SmallVec<[&'a Surveyed; 4]>,
    /// That layer's lattice, in the root's space.
    frame: Frame,
}

/// The lattice that the levels beneath one root share.
pub(crate) struct Levels<'a> {
    pub all: Vec<Level<'a>>,
    basis: Placement,
}

impl<'a> Levels<'a> {
    /// `maps` have one root and a size each, and must not be empty.
    pub fn new(mut maps: Vec<&'a Surveyed>, map_type: TilemapType) -> Self {
        // Units stand on the rearmost layer that prices open ground, or else that has tiles.
        maps.sort_by_key(|it| {
            (
                it.shape.pitch.is_none(),
                it.drifts(),
                it.open_tiles() == 0,
                !it.content.has_tiles,
                it.height,
                it.map.index_u32(),
            )
        });
        let placed = |it: &Surveyed| it.shape.placed(IVec2::ZERO, map_type, it.to_root);
        let mut levels = Self {
            all: Vec::new(),
            basis: placed(maps[0]),
        };
        // Each level, by its size and its place in a grid of that size. A size of one has them all.
        let mut buckets = HashMap::<(UVec2, IVec2), SmallVec<[usize; 1]>>::new();
        for map in maps {
            let frame = placed(map).own_frame();
            let corner = levels
                .tiles_from(levels.basis.own_frame().point(Vec2::ZERO), &frame)
                .round()
                .as_ivec2();
            let keys = [map.shape.size.unwrap_or_default(), UVec2::ONE]
                .map(|size| (size, corner.div_euclid(size.as_ivec2().max(IVec2::ONE))));
            let near = keys.iter().flat_map(|&(size, place)| {
                positions_in(around(TilePos::from_signed(place), 1))
                    .map(move |it| (size, it.signed()))
            });
            let under = near
                .filter_map(|key| buckets.get(&key))
                .flatten()
                .filter_map(|&index| {
                    let level = &levels.all[index];
                    let aside = levels
                        .tiles_from(level.frame.point(Vec2::ZERO), &frame)
                        .abs();
                    is_layer(map, level.layers[0], aside).then(|| {
                        (
                            level.layers[0].branch != map.branch,
                            aside.length() as u32,
                            index,
                        )
                    })
                });
            match under.min() {
                Some((.., index)) => levels.all[index].layers.push(map),
                None if map.drifts() && !levels.all.is_empty() => {}
                None => {
                    keys.into_iter()
                        .for_each(|key| buckets.entry(key).or_default().push(levels.all.len()));
                    levels.all.push(Level {
                        layers: smallvec![map],
                        frame,
                    });
                }
            }
        }
        levels
    }

    /// The lattice coordinates of `point` from `origin`.
    fn coords(&self, origin: Vec3, point: Vec3) -> Vec2 {
        let limit = Vec2::splat(2.0 * FARTHEST as f32);
        self.basis
            .own_frame()
            .at(origin)
            .offset_of(point)
            .unwrap_or_default()
            .clamp(-limit, limit)
    }

    /// How far the (0, 0) of `frame` is from `origin`, in tiles.
    fn tiles_from(&self, origin: Vec3, frame: &Frame) -> Vec2 {
        let coords = self.coords(origin, frame.point(Vec2::ZERO));
        self.basis
            .position(coords.round().as_ivec2())
            .signed()
            .as_vec2()
            + coords
            - coords.round()
    }

    /// Where the level's (0, 0) lies, if the grid's is at `origin` and the two line up.
    pub fn offset(&self, level: &Level, origin: Vec3) -> Option<IVec2> {
        let tiles = self.tiles_from(origin, &level.frame);
        (is_whole(tiles) && level.frame.is_parallel_to(&self.basis.own_frame()))
            .then(|| tiles.round().as_ivec2())
    }

    /// Whether a tilemap keeps its shape at `offset`.
    pub fn allows(&self, offset: IVec2) -> bool {
        self.basis.allows(offset)
    }

    /// The origin at which the level with `map` starts.
    pub fn corner_of(&self, map: Entity) -> Option<Vec3> {
        let level = self
            .all
            .iter()
            .find(|level| level.layers.iter().any(|layer| layer.map == map))?;
        Some(level.frame.point(Vec2::ZERO))
    }

    /// The origin for levels that have had none: that of the root, unless a lone level is not placed as a chunk is.
    pub fn natural_origin(&self) -> Vec3 {
        let translation =
            |level: &Level| self.coords(Vec3::ZERO, level.layers[0].to_root.translation.into());
        let nearest = self
            .all
            .iter()
            .min_by_key(|level| translation(level).length() as u32)
            .unwrap_or(&self.all[0]);
        // An editor's level starts at the corner of a tile, so its first centre is half a tile in.
        let (coords, whole) = (translation(nearest), (translation(nearest) + 0.25).floor());
        let size = nearest.layers[0]
            .shape
            .size
            .unwrap_or_default()
            .as_ivec2()
            .max(IVec2::ONE);
        let offset = self.basis.position(whole.as_ivec2()).signed();
        let is_chunk = is_whole(coords) && offset % size == IVec2::ZERO;
        let is_absolute = (is_chunk || self.all.len() > 1) && self.allows(offset);
        nearest
            .frame
            .point(if is_absolute { -whole } else { Vec2::ZERO })
    }
}

/// Whether a tilemap has just moved by a part of a tile.
pub(crate) fn has_drifted(was: &Surveyed, now: &Surveyed) -> bool {
    let frame = |it: &Surveyed| {
        now.shape
            .placed(
                IVec2::ZERO,
                now.shape.map_type.unwrap_or_default(),
                it.to_root,
            )
            .own_frame()
    };
    let is_partial = |moved: Vec2| (moved - moved.round()).abs().max_element() > 0.01;
    was.to_root != now.to_root
        && frame(was)
            .offset_of(frame(now).point(Vec2::ZERO))
            .is_some_and(is_partial)
}

fn is_whole(coords: Vec2) -> bool {
    (coords - coords.round()).abs().max_element() < TOLERANCE
}

/// Whether `map`, which is drawn so many tiles `aside` from `base`, is a layer of its level.
fn is_layer(map: &Surveyed, base: &Surveyed, aside: Vec2) -> bool {
    let size = map.shape.size.unwrap_or_default().as_vec2();
    let overlaps = map.shape.size == base.shape.size && aside.round().cmplt(size).all();
    // Chunks may share their borders, and one may have been put in slightly the wrong place.
    let most = if is_whole(aside) {
        size / 2.0
    } else {
        (size / 2.0).max(Vec2::splat(FEW_TILES))
    };
    aside.max_element() < 1.0 - TOLERANCE
        || (overlaps && (!map.has_costs() || aside.cmplt(most).all()))
}

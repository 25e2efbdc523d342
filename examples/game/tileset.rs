//! Choosing each tile's picture from assets/tiles.png, so that its edges suit its neighbours.
//!
//! The sheet has a row each for road, mud, water and wall: the 47 [`SHAPES`], then three more of the
//! last. Its fifth row holds everything else.

use std::sync::LazyLock;

use bevy::{platform::collections::HashSet, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    Stage,
    board::{self, Board, TILE, signed},
    camera::View,
    terrain::{Ground, Structure, Tile},
};

const ROW: u32 = 50;
const ROAD: u32 = 0;
const MUD: u32 = ROW;
const WATER: u32 = 2 * ROW;
const WALL: u32 = 3 * ROW;
const GRASS: u32 = 4 * ROW;
const BRIDGE: u32 = GRASS + 16;
const TREE: u32 = BRIDGE + 16;
const DOOR: u32 = TREE + 4;
const REEF: u32 = DOOR + 4;

/// The side of the squares in which tiles are given their looks.
const PATCH: i32 = 32;

/// One bit of a shape each: the four sides clockwise from north, then the corner after each side.
const AROUND: [IVec2; 8] = [
    IVec2::Y,
    IVec2::X,
    IVec2::NEG_Y,
    IVec2::NEG_X,
    IVec2::new(1, 1),
    IVec2::new(1, -1),
    IVec2::new(-1, -1),
    IVec2::new(-1, 1),
];
const SIDES: u8 = 0b1111;
const NORTH_AND_SOUTH: u8 = 0b0101;

/// Every way for a tile to join its neighbours that looks different.
static SHAPES: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..=u8::MAX).filter(|&j| shape(j) == j).collect());

pub fn plugin(app: &mut App) {
    app.register_required_components::<Board, Dressed>()
        .add_systems(
            Update,
            (dress_tiles_in_view, redraw_edits)
                .in_set(Stage::Show)
                .before(board::write_costs),
        );
}

/// The patches whose tiles can be drawn. Unseen tiles go without, which keeps a huge map light.
#[derive(Component, Default)]
struct Dressed(HashSet<IVec2>);

fn dress_tiles_in_view(
    view: Res<View>,
    map: Single<(Entity, &Board, &TileStorage, &mut Dressed)>,
    mut commands: Commands,
) {
    let (tilemap, board, storage, mut dressed) = map.into_inner();
    let patch_at = |point: Vec2| (point / TILE).as_ivec2() / PATCH;
    let seen = view.visible().inflate(4.0 * TILE);
    let patches = span(patch_at(seen.min), patch_at(seen.max));
    let tiles: Vec<_> = patches
        .filter(|&patch| dressed.0.insert(patch))
        .flat_map(|patch| span(patch * PATCH, (patch + 1) * PATCH - 1))
        .filter_map(|pos| {
            let (entity, position) = locate(storage, pos)?;
            let look = TileBundle {
                position,
                tilemap_id: TilemapId(tilemap),
                texture_index: picture(board, position),
                ..default()
            };
            Some((entity, look))
        })
        .collect();
    commands.insert_batch(tiles);
}

fn redraw_edits(map: Single<(&Board, &TileStorage)>, mut pictures: Query<&mut TileTextureIndex>) {
    let (board, storage) = *map;
    let edited = board.edited().iter().copied().map(signed);
    for pos in edited.flat_map(|pos| span(pos - 1, pos + 1)) {
        if let Some((entity, pos)) = locate(storage, pos)
            && let Ok(mut index) = pictures.get_mut(entity)
        {
            *index = picture(board, pos);
        }
    }
}

fn span(min: IVec2, max: IVec2) -> impl Iterator<Item = IVec2> {
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)))
}

fn locate(storage: &TileStorage, pos: IVec2) -> Option<(Entity, TilePos)> {
    let pos = TilePos::from_i32_pair(pos.x, pos.y, &storage.size)?;
    Some((storage.get(&pos)?, pos))
}

fn picture(board: &Board, pos: TilePos) -> TileTextureIndex {
    let tile = board.tile(pos);
    let seed = u64::from(pos.x) << 32 | u64::from(pos.y);
    let variant = |count| fastrand::Rng::with_seed(seed).u32(..count);
    // Whatever reaches the edge of the map seems to go on beyond it.
    let joins = |is_alike: fn(Tile) -> bool| {
        let alike = AROUND.map(|step| board.get(signed(pos) + step).is_none_or(is_alike));
        shape((0..8).map(|bit| u8::from(alike[bit]) << bit).sum())
    };
    let edged = |is_alike| match joins(is_alike) {
        u8::MAX => SHAPES.len() as u32 - 1 + variant(4),
        shape => SHAPES.partition_point(|&other| other < shape) as u32,
    };
    TileTextureIndex(match (tile.structure, tile.ground()) {
        (None, Ground::Grass) => GRASS + variant(16),
        (None, Ground::Mud) => MUD + edged(is_muddy),
        (None, Ground::Water) => WATER + edged(is_wet),
        (Some(Structure::Road), Ground::Water) => BRIDGE + u32::from(joins(is_paved) & SIDES),
        (Some(Structure::Road | Structure::Depot), _) => ROAD + edged(is_paved),
        (Some(Structure::Wall), _) => WALL + edged(is_wall),
        (Some(Structure::Tree), _) => TREE + variant(4),
        (Some(Structure::Reef), _) => REEF,
        (Some(Structure::Door { is_open }), _) => {
            let is_upright = joins(is_wall) & NORTH_AND_SOUTH != 0;
            DOOR + 2 * u32::from(is_upright) + u32::from(!is_open)
        }
    })
}

/// Clears each corner that is not between two joined sides, since it would not show.
fn shape(joins: u8) -> u8 {
    let sides = joins & SIDES;
    let next_sides = sides >> 1 | sides << 3;
    sides | joins & (sides & next_sides) << 4
}

// Mud and water run right up to a wall, with no bank between.
fn is_muddy(tile: Tile) -> bool {
    is_wall(tile) || (tile.ground() == Ground::Mud && tile.structure.is_none())
}

fn is_wet(tile: Tile) -> bool {
    is_wall(tile) || tile.ground() == Ground::Water
}

fn is_wall(tile: Tile) -> bool {
    tile.structure == Some(Structure::Wall)
}

fn is_paved(tile: Tile) -> bool {
    matches!(
        tile.structure,
        Some(Structure::Road | Structure::Depot | Structure::Door { .. })
    )
}

//! The tilemap. Writing a tile's `TileCost` here is all that the game tells the plugin of an edit.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::{map_file::TextMap, prelude::*};

use crate::{
    Stage,
    levels::InLevel,
    terrain::{Structure, Tile},
};

/// A tile's side, in the world's units and the art's pixels.
pub const TILE: f32 = 16.0;
const DOOR_PERIOD: Duration = Duration::from_secs(7);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, swing_doors.in_set(Stage::Play))
        .add_systems(Update, write_costs.in_set(Stage::Show));
}

/// The level's tiles as the game sees them. It is on the tilemap, beside the `NavGrid`.
#[derive(Component)]
pub struct Board {
    size: TilemapSize,
    tiles: Vec<Tile>,
    /// The tiles set on this frame.
    edited: Vec<TilePos>,
    doors: Vec<TilePos>,
    door_timer: Timer,
}

impl Board {
    /// Spawns a tilemap for `map`. Its tiles get their looks later, as they come into view.
    pub fn spawn(
        commands: &mut Commands,
        map: &TextMap,
        tileset: Handle<Image>,
        settings: (NavGrid, SearchSettings),
    ) {
        let size = map.size();
        let tilemap = commands.spawn(InLevel).id();
        let mut storage = TileStorage::empty(size);
        let (mut tiles, mut doors) = (Vec::new(), Vec::new());
        for (pos, cost) in map.tiles() {
            let tile = Tile::new(map.symbol(pos).unwrap_or_default(), cost);
            if let Some(Structure::Door { .. }) = tile.structure {
                doors.push(pos);
            }
            let entity = commands.spawn((pos, TilemapId(tilemap), tile.cost(), InLevel));
            storage.set(&pos, entity.id());
            tiles.push(tile);
        }
        commands.entity(tilemap).insert((
            settings,
            Name::new("Board"),
            TilemapBundle {
                size,
                storage,
                texture: TilemapTexture::Single(tileset),
                tile_size: TilemapTileSize::new(TILE, TILE),
                grid_size: TilemapGridSize::new(TILE, TILE),
                ..default()
            },
            Self {
                size,
                tiles,
                edited: Vec::new(),
                doors,
                door_timer: Timer::new(DOOR_PERIOD, TimerMode::Repeating),
            },
        ));
    }

    /// The tile at `pos`, if that is on the map.
    pub fn get(&self, pos: IVec2) -> Option<Tile> {
        let pos = TilePos::from_i32_pair(pos.x, pos.y, &self.size)?;
        Some(self.tile(pos))
    }

    pub fn tile(&self, pos: TilePos) -> Tile {
        self.tiles[pos.to_index(&self.size)]
    }

    pub fn set(&mut self, pos: TilePos, tile: Tile) {
        self.tiles[pos.to_index(&self.size)] = tile;
        self.edited.push(pos);
    }

    pub fn edited(&self) -> &[TilePos] {
        &self.edited
    }
}

/// A position that can be added to and subtracted from.
pub fn signed(pos: TilePos) -> IVec2 {
    UVec2::from(pos).as_ivec2()
}

fn swing_doors(time: Res<Time>, mut board: Single<&mut Board>) {
    if !board.door_timer.tick(time.delta()).just_finished() {
        return;
    }
    for pos in board.doors.clone() {
        let tile = board.tile(pos);
        if let Some(Structure::Door { is_open }) = tile.structure {
            let door = Structure::Door { is_open: !is_open };
            board.set(pos, tile.with(Some(door), 0));
        }
    }
}

pub fn write_costs(map: Single<(&mut Board, &TileStorage)>, mut costs: Query<&mut TileCost>) {
    let (mut board, storage) = map.into_inner();
    for pos in std::mem::take(&mut board.edited) {
        if let Some(mut cost) = storage.get(&pos).and_then(|tile| costs.get_mut(tile).ok()) {
            *cost = board.tile(pos).cost();
        }
    }
}

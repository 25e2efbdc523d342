//! Worlds made of many tilemaps, which come, go and move.

use crate::support::{random::*, *};

const SIDE: u32 = 24;

struct Chunk {
    entity: Entity,
    layer: NavLayer,
    size: TilemapSize,
    is_spawned: bool,
    tiles: Vec<(Entity, TilePos, TileCost)>,
}

fn layer(rng: &mut Rng, grid: Entity) -> NavLayer {
    let offset = UVec2::new(rng.u32(..SIDE), rng.u32(..SIDE));
    NavLayer::new(grid).at(offset).with_level(rng.i16(0..3))
}

/// The highest tile on each cell, and of equally high ones the costliest.
fn expected(chunks: &[Chunk], grid: Entity, pos: TilePos) -> TileCost {
    let chunks = chunks
        .iter()
        .filter(|it| it.is_spawned && it.layer.grid == grid);
    let tiles = chunks.flat_map(|chunk| {
        let local = chunk.layer.to_tilemap(pos, chunk.size);
        let here = chunk.tiles.iter().filter(move |tile| Some(tile.1) == local);
        here.map(|tile| (chunk.layer.level, tile.2))
    });
    tiles.max().map_or(WALL, |top| top.1)
}

#[test]
fn grids_hold_what_their_chunks_do_through_any_comings_and_goings() {
    for_seeds(20, |seed, rng| {
        let mut game = Game::drawn(".");
        let size = (seed % 2 == 0).then_some(UVec2::splat(SIDE));
        let grids = [(); 2].map(|()| game.spawn(NavGrid { size, ..default() }));
        let mut chunks: Vec<Chunk> = Vec::new();
        for _ in 0..120 {
            for _ in 0..rng.u32(1..4) {
                let (grid, index) = (pick(rng, &grids), rng.usize(..chunks.len().max(1)));
                let size = TilemapSize::new(rng.u32(1..9), rng.u32(1..9));
                match (rng.u32(..8), chunks.get_mut(index)) {
                    // Its entity is only reserved, so that its tiles can come first.
                    (0, _) | (_, None) => chunks.push(Chunk {
                        entity: game.world().entity_allocator().alloc(),
                        layer: layer(rng, grid),
                        is_spawned: false,
                        tiles: Vec::new(),
                        size,
                    }),
                    (1..4, Some(chunk)) => (0..12).for_each(|_| {
                        let pos = at(rng.u32(..chunk.size.x), rng.u32(..chunk.size.y));
                        let cost = TileCost::new(rng.u8(1..9));
                        let tile = game.spawn((pos, TilemapId(chunk.entity), cost));
                        chunk.tiles.push((tile, pos, cost));
                    }),
                    (_, Some(chunk)) if !chunk.is_spawned => {
                        let parts = (chunk.size, chunk.layer);
                        game.world_mut().spawn_at(chunk.entity, parts).unwrap();
                        chunk.is_spawned = true;
                    }
                    (4, Some(chunk)) => {
                        chunk.size = size;
                        game.entity(chunk.entity).insert(size);
                    }
                    (5 | 6, Some(chunk)) => {
                        chunk.layer = layer(rng, grid);
                        game.entity(chunk.entity).insert(chunk.layer);
                    }
                    _ => {
                        let chunk = chunks.swap_remove(index);
                        game.entity(chunk.entity).despawn();
                        for tile in chunk.tiles.iter().filter(|_| rng.bool()) {
                            game.entity(tile.0).despawn();
                        }
                    }
                }
            }
            game.tick();
            for entity in grids {
                let Some(grid) = game.get::<GridState>(entity).unwrap().grid() else {
                    assert!(
                        chunks
                            .iter()
                            .all(|it| !it.is_spawned || it.layer.grid != entity)
                    );
                    continue;
                };
                for pos in grid.positions() {
                    assert_eq!(
                        grid.cost(pos),
                        Some(expected(&chunks, entity, pos)),
                        "{pos:?}"
                    );
                }
            }
        }
    });
}

#[test]
fn every_tile_of_many_scattered_chunks_is_found_where_it_is_drawn() {
    for_seeds(24, |seed, rng| {
        let (mut game, map_type) = (Game::drawn("."), topology(seed).map_type);
        let grid = game.spawn(NavGrid::default());
        let (size, pitch) = (TilemapSize::new(6, 4), TilemapGridSize::new(16.0, 14.0));
        let art = TilemapTileSize::new(16.0, 14.0);
        let mut drawn = Vec::new();
        for (x, y) in (0..5).flat_map(|x| (0..5).map(move |y| (x, y))) {
            let layer = NavLayer::new(grid).at(UVec2::new(6 * x, 4 * y));
            let place = Transform::from_xyz(y as f32 * 700.0, x as f32 * -700.0, 0.0)
                .with_rotation(Quat::from_rotation_z(rng.f32() * 6.0))
                .with_scale(Vec3::new(1.0 + rng.f32(), 0.5, pick(rng, &[0.0, 1.0])));
            game.spawn((size, map_type, pitch, layer, place));
            drawn.extend(Model::open(6, 4).positions().map(|pos| {
                let local = pos.center_in_world(&size, &pitch, &art, &map_type, &default());
                (layer.to_grid(pos), place, local)
            }));
        }
        game.tick();
        let state = game.get::<GridState>(grid).unwrap();
        for (pos, place, local) in drawn {
            let world = |local: Vec2| place.transform_point(local.extend(0.0)).truncate();
            assert!(state.tile_to_world(pos).unwrap().distance(world(local)) < 0.01);
            let near = local + Vec2::from_angle(rng.f32() * 6.3) * 4.0;
            assert_eq!(state.world_to_tile(world(near)), Some(pos));
        }
        assert_eq!(state.world_to_tile(Vec2::splat(350.0)), None);
    });
}

#[test]
fn a_chunk_that_is_loaded_again_changes_nothing() {
    let mut game = Game::new(&Model::rough(40));
    game.change(game.map, GridState::finish_landmarks);
    let load = |game: &mut Game| {
        let chunk = game.spawn((TilemapSize::new(2, 2), NavLayer::new(game.map)));
        game.spawn((at(1, 1), TilemapId(chunk), WALL, ChildOf(chunk)));
        chunk
    };
    let chunk = load(&mut game);
    game.tick();
    assert_eq!(game.messages::<TileChanged>().len(), 1);
    let before = (game.grid().version(), game.grid().landmark_status());
    game.entity(chunk).despawn();
    load(&mut game);
    game.tick();
    assert_eq!(
        (game.grid().version(), game.grid().landmark_status()),
        before
    );
}

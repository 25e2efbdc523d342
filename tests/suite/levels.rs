//! Chunks, levels, layers and objects beneath a grid, as editors and their loaders place them.

use crate::support::*;

const PITCH: f32 = 16.0;

fn world() -> Game {
    Game::unloaded(&Model::drawn("."))
}

fn node(game: &mut Game, parent: Entity, place: Vec3) -> Entity {
    game.spawn((Transform::from_translation(place), ChildOf(parent)))
}

/// A tilemap from rows split by `/`: as [`Model::drawn`], but a space is no tile and `d` has no cost.
fn tilemap(game: &mut Game, parent: Entity, place: Vec3, rows: &str) -> Entity {
    let (model, map) = (Model::drawn(rows), node(game, parent, place));
    game.entity(map)
        .insert((model.size, TilemapGridSize::new(PITCH, PITCH)));
    for (pos, symbol) in model.positions().zip(rows.replace('/', "").chars()) {
        match symbol {
            ' ' => {}
            'd' => _ = game.spawn((pos, TilemapId(map), ChildOf(map))),
            _ => _ = game.spawn((pos, TilemapId(map), ChildOf(map), model.cost(pos))),
        }
    }
    map
}

/// A tilemap beneath the grid, so many tiles from it.
fn chunk(game: &mut Game, x: f32, y: f32, rows: &str) -> Entity {
    tilemap(game, game.map, vec3(x, y, 0.0) * PITCH, rows)
}

/// As LDtk's loader has it: the level is at a corner, and its layer half a tile in.
fn level(game: &mut Game, x: f32, y: f32, rows: &str) -> Entity {
    let level = node(game, game.map, vec3(x, y, 0.0) * PITCH);
    tilemap(game, level, vec3(8.0, 8.0, 0.0), rows);
    level
}

/// The grid after a tick, with `_` for no tile, and its least position.
fn picture(game: &mut Game) -> (String, [i32; 2]) {
    game.tick();
    let grid = game.grid();
    let symbol = |pos| match grid.cost(pos).unwrap().get() {
        _ if !grid.contains(pos) => '_',
        None => '#',
        Some(1) => '.',
        Some(cost) => char::from(b'0' + cost),
    };
    let symbols: Vec<_> = grid.positions().map(symbol).collect();
    let rows: Vec<String> = symbols
        .chunks(grid.size().x as usize)
        .map(String::from_iter)
        .collect();
    (rows.join("/"), grid.area().min.into())
}

#[test]
fn chunks_lie_where_they_are_drawn_on_both_sides_of_the_origin() {
    let mut game = world();
    let west = chunk(&mut game, -2.0, 0.0, "2#/22");
    chunk(&mut game, 0.0, 0.0, "../#.");
    chunk(&mut game, -2.0, -2.0, "33/3#");
    assert_eq!(picture(&mut game), ("33__/3#__/2#../22#.".into(), [-2, -2]));
    assert_eq!(
        game.state().tile_to_world(signed(-1, -2)),
        Some(vec2(-16.0, -32.0))
    );
    assert_eq!(
        game.state().world_to_tile(vec2(-30.0, 18.0)),
        Some(signed(-2, 1))
    );
    assert_eq!(game.state().world_to_tile(vec2(16.0, -16.0)), None);
    assert_eq!(
        game.state().position_at(vec3(16.0, -16.0, 0.0)),
        Some(signed(1, -1))
    );
    assert_eq!(
        game.state().position_of(west, at(1, 1)),
        Some(signed(-1, 1))
    );
    let unit = game.send(signed(-1, -2), signed(-1, 1), 10.0);
    game.run_until(20, |game| game.status(unit) == PathStatus::Arrived);
    assert_eq!(game.position(unit), vec2(-16.0, 16.0));
    assert_eq!(game.rejections(70), []);
}

#[test]
fn levels_of_any_size_lie_where_they_are_drawn() {
    let mut game = world();
    level(&mut game, 0.0, -2.0, "222/2#2");
    level(&mut game, -1.0, -3.0, "3/3/#");
    assert_eq!(picture(&mut game), ("3___/3222/#2#2".into(), [-1, -3]));
    assert_eq!(
        game.state().tile_to_world(signed(0, -1)),
        Some(vec2(8.0, -8.0))
    );
}

#[test]
fn a_lone_chunk_has_its_own_place_and_a_lone_level_starts_at_zero() {
    let mut game = world();
    let lone = chunk(&mut game, -4.0, 2.0, "../..");
    assert_eq!(picture(&mut game).1, [-4, 2]);
    game.entity(lone).despawn();
    let centred = chunk(&mut game, -2.0, -1.0, "..../....");
    assert_eq!(picture(&mut game).1, [0, 0]);
    game.entity(centred).despawn();
    level(&mut game, 0.0, -2.0, "../..");
    assert_eq!(picture(&mut game).1, [0, 0]);
}

#[test]
fn positions_hold_as_levels_come_and_go_and_in_another_run() {
    let mut game = world();
    let first = level(&mut game, 7.0, 3.0, "22");
    game.tick();
    level(&mut game, 4.0, 3.0, "333");
    assert_eq!(picture(&mut game), ("33322".into(), [-3, 0]));
    game.entity(first).despawn();
    assert_eq!(picture(&mut game), ("333".into(), [-3, 0]));

    let (saved, mut loaded) = (game.get::<NavGrid>(game.map).unwrap().clone(), world());
    loaded.change(loaded.map, |nav: &mut NavGrid| *nav = saved);
    level(&mut loaded, 4.0, 3.0, "333");
    assert_eq!(picture(&mut loaded), picture(&mut game));
}

#[test]
fn a_chunk_that_is_moved_to_a_new_place_takes_its_layers_along() {
    let mut game = world();
    chunk(&mut game, 0.0, 0.0, "..");
    let map = game.map;
    let pooled = [
        chunk(&mut game, 2.0, 0.0, "22"),
        tilemap(&mut game, map, vec3(32.0, 0.0, 1.0), " #"),
    ];
    assert_eq!(picture(&mut game), ("..2#".into(), [0, 0]));
    for map in pooled {
        game.change(map, |place: &mut Transform| place.translation.x = -32.0);
    }
    assert_eq!(picture(&mut game), ("2#..".into(), [-2, 0]));
}

#[test]
fn what_does_not_line_up_is_reported_and_left_out() {
    let mut game = world();
    let row = ".".repeat(12);
    chunk(&mut game, 0.0, 0.0, &row);
    let [between, overlapping, turned, hexes] =
        [12.5, -11.4, 36.0, 48.0].map(|x| chunk(&mut game, x, 0.0, &row));
    game.change(turned, |place: &mut Transform| place.rotate_z(0.5));
    game.entity(hexes)
        .insert(TilemapType::Hexagon(HexCoordSystem::Row));
    let map = game.map;
    let above = tilemap(&mut game, map, Vec3::NEG_Z, &row);
    game.entity(above).insert(TilemapType::Square);
    let rejected = game.rejections(6);
    let off = [between, overlapping, turned].map(|map| (map, GridError::OffLattice));
    assert_eq!(rejected.len(), 4);
    assert!(
        off.iter()
            .chain([&(hexes, GridError::MapType)])
            .all(|it| rejected.contains(it)),
        "{rejected:?}"
    );
    assert_eq!(picture(&mut game).0, row);
}

#[test]
fn an_odd_offset_on_offset_hexes_is_reported() {
    let rows = TilemapType::Hexagon(HexCoordSystem::RowOdd);
    let mut game = Game::new(&Model::open(4, 4).with(rows));
    let [odd, _] = [uvec2(4, 1), uvec2(5, 4)].map(|offset| {
        game.spawn((
            TilemapSize::new(4, 4),
            rows,
            NavLayer::new(game.map).at(offset),
        ))
    });
    assert_eq!(game.rejections(6), [(odd, GridError::OffLattice)]);
    assert!(game.grid().contains(at(5, 4)) && !game.grid().contains(at(4, 1)));
}

#[test]
fn a_nav_layer_moves_a_level_whose_layers_combine_as_before() {
    for is_on_each in [false, true] {
        let mut game = Game::drawn("..");
        let level = game.spawn(Transform::from_xyz(500.0, 0.0, 0.0));
        let water = tilemap(&mut game, level, Vec3::ZERO, "###");
        let bridge = tilemap(&mut game, level, Vec3::Z, " 2 ");
        let decals = tilemap(&mut game, level, Vec3::Z * 2.0, "dddddd/dddddd");
        game.entity(decals).insert(TilemapGridSize::new(8.0, 8.0));
        let layer = NavLayer::new(game.map).at(ivec2(-4, 0).as_uvec2());
        for entity in if is_on_each {
            vec![water, bridge, decals]
        } else {
            vec![level]
        } {
            game.entity(entity).insert(layer);
        }
        assert_eq!(picture(&mut game), ("#2#_..".into(), [-4, 0]));
        assert_eq!(
            game.state().tile_to_world(signed(-3, 0)),
            Some(vec2(516.0, 0.0))
        );
        assert_eq!(game.rejections(70), []);
    }
}

#[test]
fn groups_of_layers_keep_the_editors_order() {
    let mut game = world();
    let map = game.map;
    // The loader gives a group and each of its layers the running z.
    let [terrain, built] = [-200.0, 200.0].map(|z| node(&mut game, map, Vec3::Z * z));
    for (group, z, rows) in [
        (terrain, -100.0, "2222"),
        (terrain, 0.0, " ## "),
        (terrain, 100.0, "  3 "),
        (built, 300.0, ". .."),
    ] {
        let layer = node(&mut game, group, Vec3::Z * z);
        tilemap(&mut game, layer, Vec3::ZERO, rows);
    }
    let collision = node(&mut game, map, Vec3::Z * 400.0);
    tilemap(&mut game, collision, Vec3::ZERO, "   #");
    assert_eq!(picture(&mut game).0, ".#.#");
}

#[test]
fn decoration_opens_nothing_beside_a_priced_floor_and_a_layer_can_be_left_out() {
    let drawn = |layers: [&str; 2], is_ignored: bool| {
        let mut game = world();
        let map = game.map;
        let back = tilemap(&mut game, map, Vec3::ZERO, layers[0]);
        tilemap(&mut game, map, Vec3::Z, layers[1]);
        if is_ignored {
            game.entity(back).insert(NavIgnore);
        }
        assert_eq!(game.rejections(6), []);
        picture(&mut game).0
    };
    assert_eq!(drawn(["dddddd", "..  .."], false), "..##..");
    assert_eq!(
        drawn(["dddddd", " ## 5 "], false),
        ".##.5.",
        "obstacles leave the ground as it is"
    );
    assert_eq!(drawn(["333333", "..  .."], false), "..33..");
    assert_eq!(drawn(["333333", "..  .."], true), "..##..");
}

#[test]
fn a_parallax_layer_moves_no_cell_however_far_it_scrolls() {
    for ground in ["......", "dddddd"] {
        let mut game = world();
        let map = game.map;
        let sky = tilemap(&mut game, map, Vec3::NEG_Z, "dddddd");
        tilemap(&mut game, map, Vec3::ZERO, ground);
        game.tick();
        for x in [3.0, 50.0, 96.0, 200.0, -160.0] {
            game.change(sky, |place: &mut Transform| place.translation.x = x);
            assert_eq!(picture(&mut game), ("......".into(), [0, 0]));
            assert_eq!(game.state().tile_to_world(at(1, 0)), Some(vec2(16.0, 0.0)));
        }
        assert_eq!(game.messages::<NavRejected>(), []);
    }
}

#[test]
fn cells_stay_put_under_an_ldtk_tileset_of_another_size() {
    let mut game = world();
    let map = game.map;
    // Pictures of 32 on cells of 16, with the default pivot.
    let layer = tilemap(&mut game, map, vec3(16.0, 0.0, 0.0), "..../....");
    game.entity(layer).insert(TilemapTileSize::new(32.0, 32.0));
    game.tick();
    assert_eq!(game.state().tile_to_world(at(0, 0)), Some(vec2(8.0, 8.0)));
    assert_eq!(game.state().world_to_tile(vec2(17.0, 15.0)), Some(at(1, 0)));
}

#[test]
fn a_layers_cost_is_that_of_its_tiles_that_have_none() {
    let mut game = world();
    let map = game.map;
    tilemap(&mut game, map, Vec3::ZERO, "....");
    let layer = node(&mut game, map, Vec3::Z);
    tilemap(&mut game, layer, Vec3::ZERO, " d3 ");
    game.entity(layer).insert((WALL, Terrain(2)));
    assert_eq!(picture(&mut game).0, ".#3.");
    assert_eq!(game.state().terrain(at(1, 0)), Terrain(2));
    game.entity(layer).insert(TileCost::new(5));
    assert_eq!(picture(&mut game).0, ".53.");
    assert_eq!(game.rejections(6), []);
}

#[test]
fn an_object_gives_its_cost_to_the_tiles_that_it_covers() {
    let mut game = world();
    let level = level(&mut game, 0.0, 0.0, "..../....");
    let door = game.spawn((
        WALL,
        Transform::from_xyz(24.0, 16.0, 0.0).with_scale(vec3(1.0, 2.0, 1.0)),
        ChildOf(level),
    ));
    assert_eq!(picture(&mut game).0, ".#../.#..");
    let unit = game.ask(at(0, 0), at(3, 0));
    assert_eq!(game.answers(), [Err(PathError::Unreachable)]);
    game.entity(door).insert((
        TileCost::new(4),
        Transform::from_xyz(16.0, 16.0, 0.0),
        CostArea(Rect::new(0.0, 0.0, 48.0, -16.0)),
    ));
    assert_eq!(picture(&mut game).0, ".444/....");
    assert_eq!(game.cost_left(unit), Some(8.0));
    assert_eq!(game.rejections(6), []);
    game.entity(door).despawn();
    assert_eq!(picture(&mut game).0, "..../....");
}

#[test]
fn a_loaded_map_with_no_costs_or_no_open_tile_says_so() {
    for (rows, error) in [("dd", GridError::NoCosts), ("# ", GridError::NoOpenTile)] {
        let mut game = world();
        chunk(&mut game, 0.0, 0.0, rows);
        assert_eq!(game.rejections(130), [(game.map, error)]);
    }
}

#[test]
fn a_pursuer_finds_a_tile_on_a_chunk_and_is_told_of_another_grid() {
    let mut game = world();
    chunk(&mut game, 0.0, 0.0, "....");
    let east = chunk(&mut game, 4.0, 0.0, "... ");
    let chest = game.spawn((at(3, 0), TilemapId(east), PLAIN));
    game.tick();
    let unit = game.send(at(0, 0), at(0, 0), 10.0);
    game.entity(unit).insert(Pursue::within(chest, 0..=0));
    assert_eq!(game.arrivals(12), [at(7, 0)]);

    let other = game.spawn((
        TilemapSize::new(2, 2),
        NavGrid {
            no_tile: PLAIN,
            ..default()
        },
    ));
    for target in [
        game.spawn(Occupant::new(other, at(1, 0))),
        game.spawn((at(1, 0), TilemapId(other))),
    ] {
        game.entity(unit).insert(Pursue::new(target));
        game.run(2);
        assert_eq!(
            game.status(unit),
            PathStatus::Failed(PathError::TargetOnOtherGrid)
        );
    }
}

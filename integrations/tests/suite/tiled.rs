#[allow(dead_code)]
#[path = "../../examples/tiled.rs"]
pub mod example;

use bevy::prelude::*;
use bevy_ecs_tiled::{prelude::*, tiled::properties::export_types};

use crate::game::*;

/// With no renderer the loader gives its tilemaps no shape, so the map entity is given one.
fn shape(game: &mut Game, size: TilemapSize) {
    if !cfg!(feature = "render") {
        let shape = (size, TilemapType::Square, TilemapGridSize::new(16.0, 16.0));
        let map = game.map;
        game.world_mut().entity_mut(map).insert(shape);
    }
}

fn ford() -> Game {
    let mut game = Game::new(example::plugin);
    shape(&mut game, FORD);
    game.expect(FORD, OVER_THE_BRIDGE);
    game
}

#[test]
fn costs_come_from_the_tile_properties_of_every_layer_and_tileset() {
    let game = ford();
    let cost = |x, y| {
        game.state()
            .grid()
            .unwrap()
            .cost(TilePos::new(x, y))
            .unwrap()
            .get()
    };
    assert_eq!([cost(0, 0), cost(2, 3), cost(5, 3)], [2, 1, 6].map(Some));
    assert_eq!([cost(8, 0), cost(12, 3), cost(1, 1)], [None; 3]);
    assert_eq!(cost(8, 8), Some(1), "the bridge covers the water");
}

#[test]
fn a_reload_reroutes_the_walker() {
    let mut game = ford();
    game.edit("ford.tmx", "0,1,1,0", "0,0,0,0");
    game.expect(FORD, THROUGH_THE_MUD);
}

#[test]
fn the_grid_follows_a_change_of_map() {
    let mut game = ford();
    let (map, yard) = (game.map, game.world().load_asset("yard.tmx"));
    // The old tiles stay until the new file is in, and do not fit the new shape.
    game.run_until(|game| {
        let assets = game.world().resource::<AssetServer>();
        assets.is_loaded_with_dependencies(&yard)
    });
    game.world_mut().entity_mut(map).insert(TiledMap(yard));
    shape(&mut game, YARD);
    game.expect(YARD, ACROSS_THE_YARD);
}

#[test]
fn offsets_of_other_layers_and_tilesets_do_not_move_the_walker() {
    let mut game = ford();
    let props = r#"<tileset firstgid="1" source="props.tsx"/>"#;
    let raised = include_str!("../../assets/props.tsx")
        .split_once('\n')
        .unwrap()
        .1
        .replace("<tileset ", r#"<tileset firstgid="1" "#)
        .replace("<image ", r#"<tileoffset x="0" y="-40"/><image "#)
        // Dearer bridges show that the file has been loaded again.
        .replace(r#"value="1""#, r#"value="2""#);
    game.edit("ford.tmx", r#"name="Built""#, r#"name="Built" offsetx="5""#);
    game.edit("ford.tmx", props, &raised);
    game.expect(FORD, OVER_THE_BRIDGE + 2.0);
    assert!(game.walk().abs_diff_eq(vec2(14.0, 3.0) * 16.0, 0.01));
}

#[test]
fn the_editor_can_be_given_the_cost_class() {
    let game = ford();
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/types.json");
    export_types(game.world().resource(), file, &TiledFilter::All);
    let types = std::fs::read_to_string(file).unwrap();
    assert!(types.contains(r#""name": "bevy_tilepath::TileCost""#));
}

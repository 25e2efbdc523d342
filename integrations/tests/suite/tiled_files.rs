//! Small Tiled files of the kinds that people make. They need the shapes that the loader gives with `render`.

use bevy::prelude::*;
use bevy_ecs_tiled::{prelude::*, tiled::layer::TiledParallaxCamera};
use bevy_tilepath::prelude::*;

use crate::{game::*, tiled::example};

/// With this, tiles 1 to 6 are a bridge, a wall, grass, a road, mud and water. 7 to 10 have no `TileCost`.
const TILESETS: &str = r#"
<tileset firstgid="1" source="props.tsx"/>
<tileset firstgid="3" source="ground.tsx"/>
<tileset firstgid="7" name="bare" tilewidth="16" tileheight="16" tilecount="4" columns="4">
 <image source="ground.png" width="64" height="16"/>
 <tile id="1"><properties><property name="cost" type="int" value="7"/></properties></tile>
 <tile id="2"><properties><property name="solid" type="bool" value="true"/></properties></tile>
 <tile id="3"><objectgroup><object id="1" x="0" y="0" width="16" height="16"/></objectgroup></tile>
</tileset>"#;
const WALL: &str = r#"<properties><property name="cost" type="class" propertytype="bevy_tilepath::TileCost">
<properties><property name="wall" type="bool" value="true"/></properties></property></properties>"#;

/// A map six tiles wide and one high.
fn map(layers: &[String]) -> String {
    let shape = r#"orientation="orthogonal" width="6" height="1" tilewidth="16" tileheight="16""#;
    format!(
        r#"<map version="1.10" {shape}>{TILESETS}{}</map>"#,
        layers.concat()
    )
}

fn layer(id: u32, attributes: &str, properties: &str, tiles: &str) -> String {
    format!(
        r#"<layer id="{id}" width="6" height="1" {attributes}>{properties}<data encoding="csv">{tiles}</data></layer>"#
    )
}

#[track_caller]
fn load(plugin: fn(&mut App), layers: &[String], picture: &str) -> Game {
    let mut game = Game::new(plugin);
    game.write("made.tmx", &map(layers));
    let (grid, file) = (game.map, game.world().load_asset("made.tmx"));
    game.world_mut().entity_mut(grid).insert(TiledMap(file));
    game.run_until(|game| game.picture() == picture);
    game
}

#[test]
fn groups_keep_the_editors_order() {
    let group =
        |id: u32, layers: &[String]| format!(r#"<group id="{id}">{}</group>"#, layers.concat());
    let terrain = [
        layer(2, "", "", "3,3,3,3,3,3"),
        layer(3, "", "", "0,6,6,6,0,0"),
        layer(4, "", "", "0,0,0,5,0,0"),
    ];
    let layers = [
        group(1, &terrain),
        group(5, &[layer(6, "", "", "4,4,0,0,4,4")]),
        layer(7, r#"visible="0""#, "", "0,0,0,0,0,2"),
    ];
    load(example::plugin, &layers, "11#61#");
}

#[test]
fn a_parallax_backdrop_opens_nothing_and_moves_nothing() {
    let layers = [
        layer(1, r#"parallaxx="0.2""#, "", "7,7,7,7,7,7"),
        layer(2, "", "", "4,4,0,0,4,4"),
    ];
    let mut game = load(example::plugin, &layers, "11##11");
    game.world_mut().spawn((
        Camera2d,
        TiledParallaxCamera,
        Transform::from_xyz(250.0, 0.0, 0.0),
    ));
    (0..5).for_each(|_| game.update());
    let world = game.world_mut();
    assert!(
        world
            .query::<(&TiledLayer, &Transform)>()
            .iter(world)
            .any(|layer| layer.1.translation.x > 100.0)
    );
    assert_eq!(
        (
            game.picture(),
            game.state().tile_to_world(TilePos::new(1, 0))
        ),
        ("11##11".into(), Some(vec2(16.0, 0.0)))
    );
}

#[test]
fn a_cost_on_a_layer_or_an_object_counts() {
    let objects = format!(
        r#"<objectgroup id="3"><object id="1" x="32" y="0" width="32" height="16">{WALL}</object></objectgroup>
        <objectgroup id="4">{WALL}<object id="2" gid="7" x="80" y="16" width="16" height="16"/></objectgroup>"#
    );
    load(
        example::plugin,
        &[
            layer(1, "", "", "3,3,3,3,3,3"),
            layer(2, "", WALL, "7,0,0,0,0,0"),
            objects,
        ],
        "#2##2#",
    );
}

/// The recipe in the manual.
fn price_tiles(
    tiles: Query<(Entity, &TileTextureIndex, &TilemapId), Added<TiledTile>>,
    tilemaps: Query<(&TiledMapReference, &TiledTilesetId)>,
    maps: Query<&TiledMap>,
    assets: Res<Assets<TiledMapAsset>>,
    mut commands: Commands,
) -> Result {
    for (entity, index, tilemap) in &tiles {
        let (map, tileset) = tilemaps.get(tilemap.0)?;
        let file = assets
            .get(&maps.get(map.0)?.0)
            .ok_or("the map is not loaded")?;
        let Some(tile) = file.map.tilesets()[tileset.0 as usize].get_tile(index.0) else {
            continue;
        };
        let is_solid = tile.properties.get("solid") == Some(&tiled::PropertyValue::BoolValue(true));
        if is_solid || tile.collision.is_some() {
            commands.entity(entity).insert(TileCost::WALL);
        } else if let Some(&tiled::PropertyValue::IntValue(cost)) = tile.properties.get("cost") {
            commands
                .entity(entity)
                .insert(TileCost::new(cost.try_into()?));
        }
    }
    Ok(())
}

#[test]
fn the_recipe_prices_plain_properties_and_collision_shapes() {
    let plugin = |app: &mut App| {
        example::plugin(app);
        app.add_systems(Update, price_tiles);
    };
    load(plugin, &[layer(1, "", "", "7,8,9,10,7,7")], "17##11");
}

#[test]
fn the_maps_of_a_world_lie_where_they_are_drawn() {
    let mut game = Game::new(example::plugin);
    game.write("west.tmx", &map(&[layer(1, "", "", "3,3,3,3,3,2")]));
    game.write("east.tmx", &map(&[layer(1, "", "", "4,4,4,4,5,5")]));
    let place = |file: &str, x: i32, y: i32| {
        format!(r#"{{"fileName": "{file}", "x": {x}, "y": {y}, "width": 96, "height": 16}}"#)
    };
    game.write(
        "made.world",
        &format!(
            r#"{{"maps": [{}, {}], "type": "world"}}"#,
            place("west.tmx", -64, 0),
            place("east.tmx", 0, 16)
        ),
    );
    let file = game.world().load_asset("made.world");
    game.map = game
        .world_mut()
        .spawn((TiledWorld(file), NavGrid::default()))
        .id();
    game.run_until(|game| game.picture() == "22222#____/____111166");
}

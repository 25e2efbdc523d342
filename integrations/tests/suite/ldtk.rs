#[allow(dead_code)]
#[path = "../../examples/ldtk.rs"]
mod example;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::*;

fn one_level_at_a_time(app: &mut App) {
    example::plugin(app);
    app.insert_resource(LdtkSettings::default());
}

#[test]
fn a_walker_goes_from_one_level_into_the_next_by_a_door() {
    let mut game = Game::new(example::plugin);
    let ([from, to], walker, map) = (
        example::ENDS.map(TilePos::from_signed),
        game.walker,
        game.map,
    );
    game.world_mut()
        .entity_mut(walker)
        .insert(PathRequest::new(map, from, to));
    game.run_until(|game| game.state().grid().is_some());
    assert_eq!(
        game.state().grid().unwrap().area(),
        IRect::new(0, -11, 35, -1)
    );
    let rows: Vec<_> = game
        .picture()
        .split('/')
        .map(|row| row[18..24].to_owned())
        .collect();
    assert_eq!(
        [&rows[3], &rows[4], &rows[10]],
        ["224412", "#2#212", "22____"]
    );
    assert!(game.walk().abs_diff_eq(vec2(33.5, -6.5) * 16.0, 0.01));
}

#[test]
fn a_tileset_of_another_size_moves_no_cell() {
    let mut game = ford();
    game.edit(
        "valley.ldtk",
        r#""tileGridSize": 16"#,
        r#""tileGridSize": 8"#,
    );
    game.edit("valley.ldtk", "1,6,6,1", "1,3,3,1");
    game.expect(FORD, THROUGH_THE_MUD);
    assert!(game.walk().abs_diff_eq(vec2(14.5, 3.5) * 16.0, 0.01));
    assert_eq!(
        game.state().world_to_tile(vec2(31.0, 17.0)),
        Some(TilePos::new(1, 1))
    );
}

fn ford() -> Game {
    let mut game = Game::new(one_level_at_a_time);
    game.expect(FORD, OVER_THE_BRIDGE);
    game
}

#[test]
fn costs_come_from_the_int_grid_beneath_stacked_tiles_and_a_finer_layer() {
    let mut game = ford();
    let world = game.world_mut();
    let mut layers = world.query::<&TilemapGridSize>();
    let mut pitches: Vec<_> = layers.iter(world).map(|pitch| pitch.x as u32).collect();
    pitches.sort();
    assert_eq!(pitches, [8, 16, 16]);

    let cost = |x, y| {
        game.state()
            .grid()
            .unwrap()
            .cost(TilePos::new(x, y))
            .unwrap()
            .get()
    };
    assert_eq!(
        [cost(0, 0), cost(2, 3), cost(5, 3), cost(8, 8)],
        [2, 1, 6, 1].map(Some)
    );
    assert_eq!([cost(8, 0), cost(12, 3), cost(1, 1)], [None; 3]);
    assert!(game.walk().abs_diff_eq(vec2(14.5, 3.5) * 16.0, 0.01));
}

#[test]
fn a_reload_reroutes_the_walker() {
    let mut game = ford();
    game.edit("valley.ldtk", "1,6,6,1", "1,3,3,1");
    game.expect(FORD, THROUGH_THE_MUD);
}

#[test]
fn the_grid_follows_a_change_of_level_and_back() {
    let mut game = ford();
    game.insert_resource(LevelSelection::index(1));
    game.update();
    let between_levels = PathStatus::Failed(PathError::NoGrid);
    assert_eq!(game.world().get(game.walker), Some(&between_levels));
    game.expect(YARD, ACROSS_THE_YARD);
    game.insert_resource(LevelSelection::index(0));
    game.expect(FORD, OVER_THE_BRIDGE);
}

#[test]
fn levels_loaded_together_can_have_a_grid_each() {
    let mut game = Game::new(|app| {
        app.register_required_components::<LevelIid, NavGrid>();
        one_level_at_a_time(app);
    });
    game.run_until(|game| !sizes(game).is_empty());
    let world = game.world_mut();
    world.remove_resource::<LevelSelection>();
    let (_, project) = world
        .resource::<Assets<LdtkProject>>()
        .iter()
        .next()
        .unwrap();
    let both = LevelSet::from_iids(project.iter_raw_levels().map(|level| level.iid.clone()));
    let map = game.map;
    game.world_mut().entity_mut(map).insert(both);
    game.run_until(|game| sizes(game).len() == 2);
    assert!(sizes(&game).contains(&FORD) && sizes(&game).contains(&YARD));
}

fn sizes(game: &Game) -> Vec<TilemapSize> {
    let size = |entity: EntityRef| Some(entity.get::<GridState>()?.grid()?.size());
    game.world().iter_entities().filter_map(size).collect()
}

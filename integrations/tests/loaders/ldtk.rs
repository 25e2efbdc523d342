#[allow(dead_code)]
#[path = "../../examples/ldtk.rs"]
mod example;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::*;

fn ford() -> Game {
    let mut game = Game::new(example::plugin);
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
        example::plugin(app);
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

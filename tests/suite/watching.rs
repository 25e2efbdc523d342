//! The overlay and the open panel in a whole app, with everything but a screen.

use std::time::Duration;

use bevy::{
    log::LogPlugin,
    render::{RenderPlugin, settings::WgpuSettings},
    time::TimeUpdateStrategy,
    winit::WinitPlugin,
};
use bevy_egui::{EguiPlugin, EguiRenderOutput};
use bevy_tilepath::{
    debug::{PathOverlay, Shading},
    tuner::{Candidate, Comparison, Probe, Tuner, TunerPlugin},
    tuning::Tuning,
};

use crate::support::{random::*, *};

/// With no GPU, Bevy 0.19 needs its `SyncWorldPlugin` added. Bevy 0.20 neither needs nor exports
/// it here, so there the glob hides nothing and the stand-in is used.
#[allow(unused, non_snake_case)]
fn sync_world(app: &mut App) {
    fn SyncWorldPlugin(_: &mut App) {}
    {
        use bevy::render::sync_world::*;
        app.add_plugins(SyncWorldPlugin);
    }
}

fn game_with(model: &Model, add_plugins: impl FnOnce(&mut App) -> &mut App) -> Game {
    let no_gpu = RenderPlugin {
        render_creation: WgpuSettings {
            backends: None,
            ..default()
        }
        .into(),
        ..default()
    };
    let bevy = DefaultPlugins
        .set(no_gpu)
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>();
    let mut app = App::new();
    app.add_plugins((bevy, sync_world, TilePathPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Game::TICK));
    add_plugins(&mut app).finish();
    app.cleanup();
    app.world_mut().spawn(Camera2d);
    Game::in_app(app, model)
}

fn tuned_game(model: &Model) -> Game {
    game_with(model, |app| app.add_plugins(TunerPlugin::default()))
}

fn open(game: &mut Game, is_open: bool) {
    game.world_mut().resource_mut::<Tuner>().is_open = is_open;
    for _ in 0..4 {
        game.tick();
    }
}

fn count<C: Component>(game: &mut Game) -> usize {
    game.world_mut().query::<&C>().iter(game.world()).count()
}

fn shows_panel(game: &mut Game) -> bool {
    let mut outputs = game.world_mut().query::<&EguiRenderOutput>();
    outputs
        .iter(game.world())
        .any(|output| !output.paint_jobs.is_empty())
}

#[test]
fn the_panel_opens_whoever_adds_egui_and_whenever() {
    let orders: [fn(&mut App) -> &mut App; 3] = [
        |app| app.add_plugins(TunerPlugin::default()),
        |app| app.add_plugins((EguiPlugin::default(), TunerPlugin::default())),
        |app| app.add_plugins((TunerPlugin::default(), EguiPlugin::default())),
    ];
    for add_plugins in orders {
        let mut game = game_with(&Model::open(3, 3), add_plugins);
        for is_open in [false, true, false] {
            open(&mut game, is_open);
            assert_eq!(shows_panel(&mut game), is_open);
        }
    }
}

#[test]
fn showing_settings_beyond_the_sliders_ends_leaves_them_alone() {
    let mut game = tuned_game(&Model::open(3, 3));
    let (map, mut tuning) = (game.map, Tuning::default());
    tuning.search.weight = Weight::new(123.456).unwrap();
    tuning.budget = PathBudget::UNLIMITED;
    tuning.cache.max_bytes = u64::MAX - 1;
    tuning.landmarks.count = 200;
    tuning.apply_to(game.world_mut(), map).unwrap();
    open(&mut game, true);
    assert_eq!(Tuning::of(game.world(), map).unwrap(), tuning);
}

#[test]
fn the_tuner_moves_on_when_its_grid_is_despawned() {
    let mut game = tuned_game(&Model::open(3, 3));
    let map = game.map;
    open(&mut game, true);
    assert_eq!(game.world().resource::<Tuner>().grid, Some(map));
    game.entity(map).despawn();
    let next = game.spawn((TilemapSize::new(2, 2), NavGrid::default()));
    game.tick();
    assert_eq!(game.world().resource::<Tuner>().grid, Some(next));
}

#[test]
fn an_overlay_is_one_quad_for_each_chunk_and_leaves_none_behind() {
    let mut game = tuned_game(&Model::open(20, 20));
    let map = game.map;
    game.add_layer();
    let overlay = game.spawn(PathOverlay::new(map));
    game.tick();
    assert_eq!(count::<Mesh2d>(&mut game), 1);
    game.spawn((
        TilemapSize::new(20, 20),
        NavLayer::new(map).at(UVec2::new(20, 0)),
    ));
    game.tick();
    assert_eq!(count::<Mesh2d>(&mut game), 2);
    game.entity(overlay).remove::<PathOverlay>();
    game.tick();
    assert_eq!(count::<Mesh2d>(&mut game), 0);
}

#[test]
fn watching_changes_no_path_no_tick_and_no_cache() {
    let play = |is_watched: bool| {
        let (model, mut rng) = (Model::rough(70), Rng::with_seed(5));
        let mut game = tuned_game(&model).with_budget(3000);
        let map = game.map;
        let grids = [map, game.spawn(NavProfile::new(map, default()))];
        if is_watched {
            game.spawn(PathOverlay::new(grids[1]).with_shading(Shading::Regions));
        }
        open(&mut game, is_watched);
        let (mut units, mut told, mut comparison) = (Vec::new(), Vec::new(), None);
        for tick in 0..120 {
            let (from, to) = (at(rng.u32(..3), 0), place(&mut rng, &model));
            for grid in [grids[0], grids[0], grids[1]] {
                units.push(game.spawn((
                    PathRequest::new(grid, from, to),
                    FollowPath::with_speed(9.0),
                )));
            }
            game.set(tile(&mut rng, &model), pick(&mut rng, &[WALL, PLAIN]));
            if is_watched && tick >= 20 {
                let (grid, requests) = (game.grid(), game.state().recent_queries());
                let start = || Comparison::new(grid, requests, Candidate::family(grid, &default()));
                comparison
                    .get_or_insert_with(start)
                    .advance(Duration::from_millis(1));
                Probe::new(grid, from, to, default()).advance(Duration::MAX);
            }
            for (unit, news) in game.tick() {
                told.push((tick, units.iter().position(|&other| other == unit), news));
            }
        }
        assert_eq!(shows_panel(&mut game), is_watched);
        assert!(told.len() > 100);
        (
            told,
            grids.map(|grid| game.get::<GridState>(grid).unwrap().stats()),
        )
    };
    assert!(play(true) == play(false));
}

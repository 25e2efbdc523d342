//! A headless app on a copy of the assets, and the checks that both loaders must pass.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use bevy::{
    app::TerminalCtrlCHandlerPlugin,
    ecs::schedule::SingleThreadedExecutor,
    prelude::*,
    render::{RenderApp, RenderPlugin, settings::WgpuSettings},
    time::TimeUpdateStrategy,
    winit::WinitPlugin,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use bevy_tilepath_integrations::ENDS;

pub const FORD: TilemapSize = TilemapSize::new(20, 11);
pub const YARD: TilemapSize = TilemapSize::new(16, 9);

/// What the walk between `ENDS` costs in edge steps.
pub const OVER_THE_BRIDGE: f64 = 26.0;
pub const THROUGH_THE_MUD: f64 = 68.0;
pub const ACROSS_THE_YARD: f64 = 20.0;

#[derive(Deref, DerefMut)]
pub struct Game {
    #[deref]
    app: App,
    assets: PathBuf,
    pub map: Entity,
    pub walker: Entity,
}

impl Game {
    /// Runs an example's `plugin`, with a walker that asks before the map has loaded.
    pub fn new(plugin: fn(&mut App)) -> Self {
        let test = thread::current().name().unwrap().replace(':', "_");
        let assets = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
        fs::create_dir_all(&assets).unwrap();
        for file in fs::read_dir("assets").unwrap().flatten() {
            fs::copy(file.path(), assets.join(file.file_name())).unwrap();
        }
        let mut app = headless_app(&assets, plugin);
        app.update();
        let world = app.world_mut();
        let mut grids = world.query_filtered::<(Entity, &mut NavGrid), Without<ChildOf>>();
        let (map, mut nav) = grids.single_mut(world).unwrap();
        nav.movement = Movement::FOUR_WAY;
        let walker = world.spawn(PathRequest::new(map, ENDS[0], ENDS[1])).id();
        Self {
            app,
            assets,
            map,
            walker,
        }
    }

    /// Changes a file and has it loaded again, as Bevy's file watcher would.
    pub fn edit(&mut self, file: &'static str, from: &str, to: &str) {
        let path = self.assets.join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(from));
        fs::write(path, text.replace(from, to)).unwrap();
        self.world().resource::<AssetServer>().reload(file);
    }

    /// Has a new file read from the assets.
    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.assets.join(file), text).unwrap();
    }

    /// The cost of each tile, top row first, with `#` for a wall and `_` for none.
    pub fn picture(&self) -> String {
        let Some(grid) = self.state().grid() else {
            return String::new();
        };
        let symbol = |pos| match grid.cost(pos).unwrap().get() {
            _ if !grid.contains(pos) => '_',
            cost => cost.map_or('#', |cost| char::from(b'0' + cost)),
        };
        let symbols: Vec<_> = grid.positions().map(symbol).collect();
        Vec::from_iter(
            symbols
                .chunks(grid.size().x as usize)
                .rev()
                .map(String::from_iter),
        )
        .join("/")
    }

    pub fn state(&self) -> &GridState {
        self.world().get(self.map).unwrap()
    }

    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..2000 {
            self.update();
            assert!(self.world().resource::<Messages<NavRejected>>().is_empty());
            if is_done(self) {
                return;
            }
            // The files are read on another thread.
            thread::sleep(Duration::from_millis(5));
        }
        let status = self.world().get::<PathStatus>(self.walker);
        panic!(
            "the walker is {status:?}, at a cost of {:?} on {}",
            self.cost(),
            self.picture()
        );
    }

    fn cost(&self) -> Option<f64> {
        let active = self.world().get::<ActivePath>(self.walker)?;
        Some(active.path().cost().as_f64())
    }

    /// Waits for the walker to have a path of `cost` on a grid of `size`.
    #[track_caller]
    pub fn expect(&mut self, size: TilemapSize, cost: f64) {
        self.run_until(|game| {
            game.state().grid().map(Grid::size) == Some(size) && game.cost() == Some(cost)
        });
    }

    /// Walks from the start, and returns where in the world that ends.
    pub fn walk(&mut self) -> Vec2 {
        let (walker, follow) = (self.walker, FollowPath::with_speed(20.0));
        self.world_mut().entity_mut(walker).insert(follow);
        self.run_until(|game| game.world().get(walker) == Some(&PathStatus::Arrived));
        self.world()
            .get::<Transform>(walker)
            .unwrap()
            .translation
            .xy()
    }
}

fn headless_app(assets: &Path, plugin: fn(&mut App)) -> App {
    let no_gpu = WgpuSettings {
        backends: None,
        ..default()
    };
    let mut app = App::new();
    app.add_plugins(
        DefaultPlugins
            .set(AssetPlugin {
                file_path: assets.display().to_string(),
                ..default()
            })
            .set(RenderPlugin {
                render_creation: no_gpu.into(),
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<TerminalCtrlCHandlerPlugin>(), //LOG
    )
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        100,
    )));
    #[cfg(not(feature = "bevy_0_20"))]
    app.add_plugins(bevy::render::sync_world::SyncWorldPlugin);
    #[cfg(feature = "bevy_0_20")]
    app.add_plugins(bevy::extract::sync_world::SyncWorldPlugin::<RenderApp>::default());
    // `TilemapPlugin` insists on a render app while it is being added.
    app.insert_sub_app(RenderApp, SubApp::new());
    plugin(&mut app);
    app.remove_sub_app(RenderApp);
    app.finish();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app
}

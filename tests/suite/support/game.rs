//! A headless app with one tilemap, driven as a game would drive it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bevy::{ecs::schedule::SingleThreadedExecutor, time::TimeUpdateStrategy};
use bevy_tilepath::plugin::GridStats;

use super::*;

/// What a unit was told.
#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Found(Path),
    Failed(PathError),
    Arrived(TilePos),
}

/// Counts the work that searches really do, apart from what the plugin says of it.
#[derive(Clone, Default)]
pub struct Meter(Arc<AtomicU64>);

impl Meter {
    /// Settings under which each node put on a frontier is counted. An expansion puts on at most eight.
    pub fn settings(&self) -> SearchSettings {
        let meter = self.clone();
        let heuristic = Heuristic::admissible(move |_, _| {
            meter.0.fetch_add(1, Relaxed);
            Cost::ZERO
        });
        SearchSettings::default()
            .with_heuristic(heuristic)
            .with_pruning(Pruning::Off)
    }

    /// The count since this was last called.
    pub fn take(&self) -> u64 {
        self.0.swap(0, Relaxed)
    }
}

#[derive(Resource, Default)]
struct Heard(Vec<(Entity, News)>);

#[derive(Deref, DerefMut)]
pub struct Game {
    #[deref]
    pub app: App,
    /// The tilemap, which has the `NavGrid`. Its tile (x, y) is at (x, y) in the world, if square.
    pub map: Entity,
    size: TilemapSize,
    origin: IVec2,
    tiles: Vec<Entity>,
}

impl Game {
    /// The time that passes on each tick.
    pub const TICK: Duration = Duration::from_millis(100);

    /// An app with the plugin and no map.
    pub fn app(plugin: TilePathPlugin) -> App {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, plugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Self::TICK));
        app
    }

    /// A game on the tiles of `model`, which have been mirrored. One with gaps or another origin has none loaded.
    pub fn new(model: &Model) -> Self {
        Self::in_app(Self::app(default()), model)
    }

    /// A game on [`Model::drawn`].
    pub fn drawn(rows: &str) -> Self {
        Self::new(&Model::drawn(rows))
    }

    pub fn in_app(mut app: App, model: &Model) -> Self {
        app.init_resource::<Heard>()
            .add_observer(|on: On<PathFound>, mut heard: ResMut<Heard>| {
                heard.0.push((on.entity, News::Found(on.path.clone())));
            })
            .add_observer(|on: On<PathFailed>, mut heard: ResMut<Heard>| {
                heard.0.push((on.entity, News::Failed(on.error)));
            })
            .add_observer(|on: On<Arrived>, mut heard: ResMut<Heard>| {
                heard.0.push((on.entity, News::Arrived(on.tile)));
            });
        // Waking threads for each system takes longer than these small games do.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let (world, Topology { map_type, movement }) = (app.world_mut(), model.topology);
        let nav = NavGrid {
            wrap: model.wrap,
            ..NavGrid::new(movement)
        };
        let (map, mut tiles) = (
            world.spawn(nav).id(),
            vec![Entity::PLACEHOLDER; model.costs.len()],
        );
        if model.origin == IVec2::ZERO && model.void.is_empty() {
            world.entity_mut(map).insert((model.size, map_type));
            let tile = |pos| (pos, TilemapId(map), model.cost(pos));
            tiles = world.spawn_batch(model.positions().map(tile)).collect();
        }
        app.update();
        Self {
            app,
            map,
            size: model.size,
            origin: model.origin,
            tiles,
        }
    }

    /// A game whose grid has no tilemap, for [chunks](Self::load) of `model` to be loaded beneath it.
    pub fn unloaded(model: &Model) -> Self {
        Self::new(&Model {
            void: model.positions().collect(),
            ..model.clone()
        })
    }

    /// Spawns a tilemap with the tiles of `model` from `corner`, placed only by its `Transform`.
    pub fn load(&mut self, model: &Model, corner: IVec2, size: TilemapSize) -> Entity {
        let (map_type, one) = (model.topology.map_type, Vec2::ONE);
        let [east, north] = [at(2, 0), at(0, 2)].map(|pos| {
            pos.center_in_world(&size, &one.into(), &one.into(), &map_type, &default()) / 2.0
        });
        let place = Transform::from_translation(
            (east * corner.x as f32 + north * corner.y as f32).extend(0.0),
        );
        let chunk = self.spawn((size, map_type, place, ChildOf(self.map)));
        for local in Model::open(size.x, size.y).positions() {
            let pos = TilePos::from_signed(corner + local.signed());
            self.tiles[model.index(pos)] =
                self.spawn((local, TilemapId(chunk), model.cost(pos), ChildOf(chunk)));
        }
        chunk
    }

    pub fn with_budget(mut self, nodes: u32) -> Self {
        self.insert_resource(PathBudget::new(nodes));
        self
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.world().get(entity)
    }

    /// Changes a component in place.
    pub fn change<C: Component<Mutability = bevy::ecs::component::Mutable>, T>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut C) -> T,
    ) -> T {
        change(&mut self.world_mut().get_mut::<C>(entity).unwrap())
    }

    pub fn tile(&mut self, pos: TilePos) -> EntityWorldMut<'_> {
        self.entity(
            self.tiles[TilePos::from_signed(pos.signed() - self.origin).to_index(&self.size)],
        )
    }

    pub fn set(&mut self, pos: TilePos, cost: TileCost) {
        self.tile(pos).insert(cost);
    }

    /// An empty tilemap of the same size, just above the first.
    pub fn add_layer(&mut self) -> Entity {
        self.spawn((self.size, NavLayer::new(self.map)))
    }

    /// A unit that asks for a path, and stands still.
    pub fn ask(&mut self, from: TilePos, goal: impl Into<Goal>) -> Entity {
        self.spawn(PathRequest::new(self.map, from, goal))
    }

    /// A unit that follows its path at `speed`.
    pub fn send(&mut self, from: TilePos, goal: impl Into<Goal>, speed: f32) -> Entity {
        let position = self.state().tile_to_world(from).unwrap();
        self.spawn((
            PathRequest::new(self.map, from, goal),
            FollowPath::with_speed(speed),
            Transform::from_translation(position.extend(0.0)),
        ))
    }

    /// An immediate query.
    pub fn find(&mut self, from: TilePos, goal: impl Into<Goal>) -> PathResult {
        fn find(In((map, query)): In<(Entity, PathQuery)>, mut finder: Pathfinder) -> PathResult {
            finder.answer(map, &query)
        }
        let input = (self.map, PathQuery::new(from, goal));
        let result = self.world_mut().run_system_cached_with(find, input);
        result.unwrap()
    }

    /// Runs one tick, and returns what units were told.
    pub fn tick(&mut self) -> Vec<(Entity, News)> {
        self.update();
        std::mem::take(&mut self.world_mut().resource_mut::<Heard>().0)
    }

    /// Ticks until `is_done`, and returns what units were told. It fails after `most` ticks.
    #[track_caller]
    pub fn run_until(&mut self, most: u32, is_done: impl Fn(&Self) -> bool) -> Vec<(Entity, News)> {
        let mut news = Vec::new();
        for _ in 0..most {
            news.extend(self.tick());
            if is_done(self) {
                return news;
            }
        }
        panic!("not done after {most} ticks: {:?}", self.stats());
    }

    /// Ticks until no unit waits for an answer.
    #[track_caller]
    pub fn settle(&mut self) -> Vec<(Entity, News)> {
        self.run_until(5000, |game| game.stats().waiting == 0)
    }

    /// Runs one tick, and returns the cost or the failure of each answer given on it.
    pub fn answers(&mut self) -> Vec<Result<f64, PathError>> {
        let answer = |(_, news)| match news {
            News::Found(path) => Some(Ok(path.cost().as_f64())),
            News::Failed(error) => Some(Err(error)),
            News::Arrived(_) => None,
        };
        self.tick().into_iter().filter_map(answer).collect()
    }

    /// Runs `count` ticks, and returns what units were told.
    pub fn run(&mut self, count: u32) -> Vec<(Entity, News)> {
        (0..count).flat_map(|_| self.tick()).collect()
    }

    /// Runs `count` ticks, and returns the tile of each arrival.
    pub fn arrivals(&mut self, count: u32) -> Vec<TilePos> {
        let tile = |(_, news)| match news {
            News::Arrived(tile) => Some(tile),
            _ => None,
        };
        self.run(count).into_iter().filter_map(tile).collect()
    }

    /// Runs `count` ticks, and returns what was rejected.
    pub fn rejections(&mut self, count: u32) -> Vec<(Entity, GridError)> {
        let tick = |_| {
            self.tick();
            self.messages::<NavRejected>()
        };
        (0..count)
            .flat_map(tick)
            .map(|it| (it.entity, it.error))
            .collect()
    }

    /// Takes the messages of one type that have been written lately.
    pub fn messages<M: Message>(&mut self) -> Vec<M> {
        let mut messages = self.world_mut().resource_mut::<Messages<M>>();
        messages.drain().collect()
    }

    pub fn state(&self) -> &GridState {
        self.get(self.map).unwrap()
    }

    pub fn grid(&self) -> &Grid {
        self.state().grid().unwrap()
    }

    pub fn stats(&self) -> GridStats {
        self.state().stats()
    }

    pub fn status(&self, unit: Entity) -> PathStatus {
        *self.get(unit).unwrap()
    }

    /// The cost of the rest of a unit's path.
    pub fn cost_left(&self, unit: Entity) -> Option<f64> {
        Some(self.get::<ActivePath>(unit)?.remaining_cost().as_f64())
    }

    pub fn position(&self, unit: Entity) -> Vec2 {
        self.get::<Transform>(unit).unwrap().translation.truncate()
    }
}

//! A headless app with a map's tiles as entities.

use std::time::{Duration, Instant};

use bevy::{
    ecs::schedule::SingleThreadedExecutor,
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    contenders::tilepath::{cost, movement, tile},
    map::{Map, Moves, Pos, rectangle},
};

/// Systems run on the calling thread, and each tick is 1/60 s.
pub fn headless_app(plugin: TilePathPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / 60,
        ));
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app
}

pub struct Stage {
    pub app: App,
    pub grid: Entity,
    size: TilemapSize,
    tiles: Vec<Entity>,
}

impl Stage {
    /// With finished landmarks.
    pub fn new(map: &Map, moves: Moves) -> Self {
        Self::in_chunks(map, moves, map.width.max(map.height))
    }

    /// As [`Self::new`], with a tilemap for each square of `side` tiles.
    pub fn in_chunks(map: &Map, moves: Moves, side: u32) -> Self {
        let mut stage = Self::spawn(map, moves, side);
        stage.finish_landmarks(stage.grid);
        stage.app.update();
        stage
    }

    /// As [`Self::new`], on a game's first tick: the landmarks are yet to be built.
    pub fn cold(map: &Map, moves: Moves) -> Self {
        let mut stage = Self::spawn(map, moves, map.width.max(map.height));
        stage.app.update();
        stage
    }

    /// As [`Self::in_chunks`], before the first tick.
    pub fn spawn(map: &Map, moves: Moves, side: u32) -> Self {
        Self::with_plugin(default(), map, moves, side)
    }

    pub fn with_plugin(plugin: TilePathPlugin, map: &Map, moves: Moves, side: u32) -> Self {
        let mut app = headless_app(plugin);
        let world = app.world_mut();
        let size = TilemapSize::new(map.width, map.height);
        let mut stage = Self {
            grid: world.spawn(NavGrid::new(movement(moves))).id(),
            tiles: vec![Entity::PLACEHOLDER; size.count()],
            app,
            size,
        };
        let chunks = (map.width.div_ceil(side), map.height.div_ceil(side));
        for (x, y) in rectangle((0, 0), chunks) {
            stage.load_chunk(map, (x * side, y * side), side);
        }
        stage
    }

    pub fn load_chunk(&mut self, map: &Map, corner: Pos, side: u32) {
        let extent = (
            side.min(map.width - corner.0),
            side.min(map.height - corner.1),
        );
        let world = self.app.world_mut();
        let layer = NavLayer::new(self.grid).at(corner.into());
        let size = TilemapSize::new(extent.0, extent.1);
        let place = Transform::from_translation(UVec2::from(corner).as_vec2().extend(0.0));
        let chunk = TilemapId(world.spawn((size, TilemapType::Square, layer, place)).id());
        let tiles = (rectangle((0, 0), extent).zip(rectangle(corner, extent)))
            .map(|(local, pos)| (tile(local), chunk, cost(map.cost(pos))));
        for (entity, pos) in world.spawn_batch(tiles).zip(rectangle(corner, extent)) {
            self.tiles[tile(pos).to_index(&self.size)] = entity;
        }
    }

    pub fn unload_chunk(&mut self, corner: Pos, side: u32) {
        let world = self.app.world_mut();
        let tiles: Vec<_> = rectangle(corner, (side, side))
            .map(|pos| self.tiles[tile(pos).to_index(&self.size)])
            .collect();
        let chunk = world.get::<TilemapId>(tiles[0]).map(|chunk| chunk.0);
        for entity in tiles.into_iter().chain(chunk) {
            world.despawn(entity);
        }
    }

    pub fn finish_landmarks(&mut self, grid: Entity) {
        let state = self.app.world_mut().get_mut::<GridState>(grid);
        state.expect("a grid requires it").finish_landmarks();
    }

    pub fn set(&mut self, pos: Pos, new: u8) {
        let entity = self.tiles[tile(pos).to_index(&self.size)];
        self.app.world_mut().entity_mut(entity).insert(cost(new));
    }

    pub fn state(&self) -> &GridState {
        let state = self.app.world().get(self.grid);
        state.expect("a NavGrid requires it")
    }

    pub fn tick(&mut self) -> Duration {
        let start = Instant::now();
        self.app.update();
        start.elapsed()
    }

    /// Spawns a unit for each trip, and ticks until all are answered.
    /// Returns the units, the time of the ticks and their number.
    pub fn route(
        &mut self,
        trips: impl Iterator<Item = (Pos, Pos)>,
    ) -> (Vec<Entity>, Duration, u32) {
        let requests = trips.map(|(from, to)| PathRequest::new(self.grid, tile(from), tile(to)));
        let units = self.app.world_mut().spawn_batch(requests).collect();
        let (mut time, mut ticks) = (self.tick(), 1);
        while self.state().stats().waiting > 0 {
            (time, ticks) = (time + self.tick(), ticks + 1);
        }
        (units, time, ticks)
    }

    pub fn path(&self, unit: Entity) -> Option<&Path> {
        self.app
            .world()
            .get::<ActivePath>(unit)
            .map(ActivePath::path)
    }
}

//! A headless app with a map's tiles as entities.

use std::time::{Duration, Instant};

use bevy::{
    ecs::schedule::SingleThreadedExecutor,
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::{plugin::GridStats, prelude::*};

use crate::{
    contenders::tilepath::{cost, movement, tile},
    map::{Map, Moves, Pos},
};

pub struct Stage {
    pub app: App,
    pub grid: Entity,
    size: TilemapSize,
    tiles: Vec<Entity>,
}

impl Stage {
    /// With finished landmarks. Systems run on the calling thread, and each tick is 1/60 s.
    pub fn new(map: &Map, moves: Moves) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, TilePathPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(
                Duration::from_secs(1) / 60,
            ));
        let world = app.world_mut();
        for (_, schedule) in world.resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let size = TilemapSize::new(map.width, map.height);
        let mut tilemap = world.spawn((size, TilemapType::Square, NavGrid::new(movement(moves))));
        tilemap
            .get_mut::<GridState>()
            .expect("a NavGrid requires it")
            .finish_landmarks();
        let grid = tilemap.id();
        let tiles = map
            .positions()
            .map(|pos| (tile(pos), TilemapId(grid), cost(map.cost(pos))));
        let tiles = world.spawn_batch(tiles).collect();
        app.update();
        Self {
            app,
            grid,
            size,
            tiles,
        }
    }

    pub fn set(&mut self, pos: Pos, new: u8) {
        let entity = self.tiles[tile(pos).to_index(&self.size)];
        self.app.world_mut().entity_mut(entity).insert(cost(new));
    }

    pub fn stats(&self) -> GridStats {
        self.app
            .world()
            .get::<GridState>(self.grid)
            .expect("a NavGrid requires it")
            .stats()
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
        while self.stats().waiting > 0 {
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

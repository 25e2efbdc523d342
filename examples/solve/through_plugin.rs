//! Going through a headless `App`: tile entities, a request for each query, and the cache.

use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::{map_file::TextMap, prelude::*, route::PathResult};

use crate::{Options, Solver};

pub struct ThroughPlugin {
    app: App,
    grid: Entity,
    size: TilemapSize,
    tiles: Vec<Entity>,
    unit: Entity,
}

impl ThroughPlugin {
    pub fn new(map: &TextMap, options: &Options) -> Self {
        let mut app = App::new();
        app.add_plugins(TilePathPlugin::default());
        // With one request at a time, handing systems to other threads costs more than they take.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let world = app.world_mut();
        let nav = NavGrid {
            movement: options.movement(),
            landmarks: options.landmarks(),
            ..default()
        };
        let tilemap = world.spawn((map.size(), TilemapType::Square, nav)).id();
        let tiles = map
            .tiles()
            .map(|(pos, cost)| (pos, cost, TilemapId(tilemap)));
        let tiles = world.spawn_batch(tiles).collect();
        let profile = options
            .profile()
            .map(|profile| NavProfile::new(tilemap, profile));
        let grid = profile.map_or(tilemap, |profile| world.spawn(profile).id());
        world.entity_mut(grid).insert(options.settings());
        for mut state in world.query::<&mut GridState>().iter_mut(world) {
            state.finish_landmarks();
        }
        let unit = world.spawn_empty().id();
        app.update();
        Self {
            app,
            grid,
            size: map.size(),
            tiles,
            unit,
        }
    }

    fn expanded(&self) -> u64 {
        let state = self.app.world().get::<GridState>(self.grid);
        state.map_or(0, |state| state.stats().expanded)
    }
}

impl Solver for ThroughPlugin {
    fn set(&mut self, pos: TilePos, cost: TileCost) {
        let tile = self.tiles[pos.to_index(&self.size)];
        self.app.world_mut().entity_mut(tile).insert(cost);
    }

    fn find(&mut self, from: TilePos, to: TilePos) -> (PathResult, u64) {
        let before = self.expanded();
        let request = PathRequest::new(self.grid, from, to);
        self.app.world_mut().entity_mut(self.unit).insert(request);
        let result = loop {
            self.app.update();
            let unit = self.app.world().entity(self.unit);
            match (unit.get::<PathStatus>(), unit.get::<ActivePath>()) {
                (Some(&PathStatus::Failed(error)), _) => break Err(error),
                (_, Some(active)) => break Ok(active.path().clone()),
                _ => {}
            }
        };
        (result, self.expanded() - before)
    }

    fn flush(&mut self) {
        self.app
            .world_mut()
            .entity_mut(self.unit)
            .remove::<PathRequest>();
        self.app.update();
    }
}

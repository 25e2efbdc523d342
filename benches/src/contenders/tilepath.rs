//! `bevy_tilepath`: called directly, over its hierarchy, and through its plugin.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use super::Contender;
use crate::{
    map::{Map, Moves, Pos, WALL},
    world::Stage,
};

pub fn tile((x, y): Pos) -> TilePos {
    TilePos::new(x, y)
}

pub fn cost(cost: u8) -> TileCost {
    if cost == WALL {
        TileCost::WALL
    } else {
        TileCost::new(cost)
    }
}

pub fn movement(moves: Moves) -> Movement {
    match moves {
        Moves::Four => Movement::FOUR_WAY,
        Moves::Eight => Movement::EIGHT_WAY,
    }
}

/// A grid with no landmarks yet.
pub fn grid(map: &Map, moves: Moves) -> Grid {
    let size = TilemapSize::new(map.width, map.height);
    Grid::from_fn(size, movement(moves), |pos| cost(map.cost((pos.x, pos.y))))
        .expect("the map is within the size limit")
}

fn positions(path: &Path) -> Vec<Pos> {
    path.tiles().iter().map(|pos| (pos.x, pos.y)).collect()
}

/// Default settings, but for the algorithm. No cache.
pub struct Direct<const IS_HIERARCHICAL: bool> {
    grid: Grid,
    searcher: Searcher,
    settings: SearchSettings,
}

impl<const IS_HIERARCHICAL: bool> Contender for Direct<IS_HIERARCHICAL> {
    const NAME: &'static str = "bevy_tilepath";
    type Path = Path;

    fn prepare(map: &Map, moves: Moves) -> Self {
        let (mut grid, mut searcher) = (grid(map, moves), Searcher::default());
        let mut settings = SearchSettings::default();
        if IS_HIERARCHICAL {
            settings.algorithm = Algorithm::Hierarchical;
            grid.set_landmark_settings(LandmarkSettings::OFF);
            grid.finish_hierarchy();
        } else {
            grid.finish_landmarks();
        }
        searcher.reserve(&grid);
        Self {
            grid,
            searcher,
            settings,
        }
    }

    fn find(&mut self, from: Pos, to: Pos) -> Option<Path> {
        let query = PathQuery::new(tile(from), tile(to)).with_settings(self.settings.clone());
        let path = self.searcher.answer(&self.grid, &query);
        // Upkeep gets as much work as the searching that it speeds up, as in the plugin.
        self.grid.maintain(self.searcher.counters().expanded);
        path.ok()
    }

    fn tiles(&self, path: Path) -> Vec<Pos> {
        positions(&path)
    }

    fn set(&mut self, edits: &[(Pos, u8)]) {
        let edits = edits.iter().map(|&(pos, new)| (tile(pos), cost(new)));
        self.grid.edit(edits).expect("the edits are on the map");
    }
}

/// A headless app with tile entities, the cache on, and one request at a time.
pub struct ThroughPlugin {
    stage: Stage,
    unit: Entity,
}

impl Contender for ThroughPlugin {
    const NAME: &'static str = "bevy_tilepath";
    type Path = Path;

    fn prepare(map: &Map, moves: Moves) -> Self {
        let mut stage = Stage::new(map, moves);
        let unit = stage.app.world_mut().spawn_empty().id();
        Self { stage, unit }
    }

    fn find(&mut self, from: Pos, to: Pos) -> Option<Path> {
        let Stage { app, grid, .. } = &mut self.stage;
        app.world_mut()
            .entity_mut(self.unit)
            .insert(PathRequest::new(*grid, tile(from), tile(to)));
        loop {
            app.update();
            if app.world().get(self.unit) != Some(&PathStatus::Waiting) {
                return app
                    .world()
                    .get::<ActivePath>(self.unit)
                    .map(|active| active.path().clone());
            }
        }
    }

    fn tiles(&self, path: Path) -> Vec<Pos> {
        positions(&path)
    }

    fn set(&mut self, edits: &[(Pos, u8)]) {
        edits
            .iter()
            .for_each(|&(pos, new)| self.stage.set(pos, new));
    }
}

//! `bevy_tilepath`: called directly, with a weight, and through its plugin.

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

/// Default settings if `WEIGHT` is 1, and otherwise the octile heuristic at that weight. No cache.
pub struct Direct<const WEIGHT: u8> {
    grid: Grid,
    searcher: Searcher,
    settings: SearchSettings,
}

impl<const WEIGHT: u8> Contender for Direct<WEIGHT> {
    const NAME: &'static str = "bevy_tilepath";
    type Path = Path;

    fn prepare(map: &Map, moves: Moves) -> Self {
        let (mut grid, mut searcher) = (grid(map, moves), Searcher::default());
        let mut settings = SearchSettings::default();
        if WEIGHT == 1 {
            grid.finish_landmarks();
        } else {
            settings.heuristic = Heuristic::Octile;
            settings.weight = Weight::new(WEIGHT.into()).expect("the weight is below 1000");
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
        if WEIGHT == 1 {
            // Landmark repairs get as much work as the searching that they speed up, as in the plugin.
            self.grid.maintain(self.searcher.counters().expanded);
        }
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

//! `hierarchical_pathfinding`'s HPA*. It charges for the tile left rather than the tile entered,
//! and its eight-way neighbourhood cuts corners and prices a diagonal like a straight step.

use hierarchical_pathfinding::prelude::{
    ManhattanNeighborhood, MooreNeighborhood, PathCache, PathCacheConfig,
};

use super::Contender;
use crate::map::{Map, Moves, Pos, WALL};

type Point = (usize, usize);

pub struct Hierarchical<const CHUNK: usize> {
    map: Map,
    cache: Cache,
}

enum Cache {
    Four(PathCache<ManhattanNeighborhood>),
    Eight(PathCache<MooreNeighborhood>),
}

impl<const CHUNK: usize> Contender for Hierarchical<CHUNK> {
    const NAME: &'static str = "hierarchical_pathfinding";
    type Path = Vec<Point>;

    fn prepare(map: &Map, moves: Moves) -> Self {
        let size @ (width, height) = point((map.width, map.height));
        let config = PathCacheConfig::with_chunk_size(CHUNK);
        let cache = match moves {
            Moves::Four => Cache::Four(PathCache::new(
                size,
                costs(map),
                ManhattanNeighborhood::new(width, height),
                config,
            )),
            Moves::Eight => Cache::Eight(PathCache::new(
                size,
                costs(map),
                MooreNeighborhood::new(width, height),
                config,
            )),
        };
        Self {
            map: map.clone(),
            cache,
        }
    }

    fn find(&mut self, from: Pos, to: Pos) -> Option<Self::Path> {
        let (from, to, costs) = (point(from), point(to), costs(&self.map));
        Some(match &self.cache {
            Cache::Four(cache) => cache.find_path(from, to, costs)?.resolve(costs),
            Cache::Eight(cache) => cache.find_path(from, to, costs)?.resolve(costs),
        })
    }

    fn tiles(&self, path: Self::Path) -> Vec<Pos> {
        path.into_iter().map(pos).collect()
    }

    fn set(&mut self, edits: &[(Pos, u8)]) {
        for &(pos, cost) in edits {
            self.map.set(pos, cost);
        }
        let changed: Vec<Point> = edits.iter().map(|&(pos, _)| point(pos)).collect();
        match &mut self.cache {
            Cache::Four(cache) => cache.tiles_changed(&changed, costs(&self.map)),
            Cache::Eight(cache) => cache.tiles_changed(&changed, costs(&self.map)),
        }
    }
}

fn costs(map: &Map) -> impl Fn(Point) -> isize + Copy + Sync {
    move |point| match map.cost(pos(point)) {
        WALL => -1,
        cost => cost.into(),
    }
}

fn point((x, y): Pos) -> Point {
    (x as usize, y as usize)
}

fn pos((x, y): Point) -> Pos {
    (x as u32, y as u32)
}

//! `grid_pathfinding`'s jump point search. It has no tile costs, and always cuts corners.

use grid_pathfinding::PathingGrid;
use grid_util::{Point, ValueGrid};

use super::Contender;
use crate::map::{Map, Moves, Pos, WALL};

pub struct GridPathfinding(PathingGrid);

impl Contender for GridPathfinding {
    const NAME: &'static str = "grid_pathfinding";
    const WEIGHTS: bool = false;
    type Path = Vec<Point>;

    fn prepare(map: &Map, moves: Moves) -> Self {
        let mut grid = PathingGrid::new(map.width as usize, map.height as usize, false);
        grid.allow_diagonal_move = moves == Moves::Eight;
        // Filling the raw grid and indexing it once is quicker than a `set` for each wall.
        for pos in map.positions() {
            grid.grid.set_point(point(pos), !map.is_open(pos));
        }
        grid.initialize();
        grid.generate_components();
        Self(grid)
    }

    fn find(&mut self, from: Pos, to: Pos) -> Option<Self::Path> {
        self.0.get_path_single_goal(point(from), point(to), false)
    }

    fn tiles(&self, path: Self::Path) -> Vec<Pos> {
        path.iter()
            .map(|point| (point.x as u32, point.y as u32))
            .collect()
    }

    fn set(&mut self, edits: &[(Pos, u8)]) {
        for &(pos, cost) in edits {
            self.0.set_point(point(pos), cost == WALL);
        }
        self.0.update();
    }
}

fn point((x, y): Pos) -> Point {
    Point::new(x as i32, y as i32)
}

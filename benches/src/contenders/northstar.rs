//! `bevy_northstar`'s default, refined HPA*. It prices a diagonal like a straight step.

use bevy::math::UVec3;
use bevy_northstar::prelude::{
    CardinalGrid, Grid, GridSettingsBuilder, Nav, Neighborhood, OrdinalGrid, Path, PathfindArgs,
    filter::NoCornerCutting,
};

use super::Contender;
use crate::map::{Map, Moves, Pos, WALL};

pub enum Northstar<const CHUNK: u32> {
    Four(CardinalGrid),
    Eight(OrdinalGrid),
}

impl<const CHUNK: u32> Contender for Northstar<CHUNK> {
    const NAME: &'static str = "bevy_northstar";
    type Path = Path;

    fn prepare(map: &Map, moves: Moves) -> Self {
        match moves {
            Moves::Four => Self::Four(grid(map, CHUNK)),
            Moves::Eight => Self::Eight(grid(map, CHUNK)),
        }
    }

    fn find(&mut self, from: Pos, to: Pos) -> Option<Path> {
        let mut request = PathfindArgs::new(cell(from), cell(to));
        match self {
            Self::Four(grid) => grid.pathfind(&mut request),
            Self::Eight(grid) => grid.pathfind(&mut request),
        }
    }

    fn tiles(&self, path: Path) -> Vec<Pos> {
        path.into_iter().map(|cell| (cell.x, cell.y)).collect()
    }

    fn set(&mut self, edits: &[(Pos, u8)]) {
        let edits = edits.iter().copied();
        match self {
            Self::Four(grid) => rebuild(grid, edits),
            Self::Eight(grid) => rebuild(grid, edits),
        }
    }
}

/// A built grid, ready for queries.
pub fn grid<N: Neighborhood>(map: &Map, chunk: u32) -> Grid<N> {
    let mut settings = GridSettingsBuilder::new_2d(map.width, map.height).chunk_size(chunk);
    if N::default().is_ordinal() {
        settings = settings.add_neighbor_filter(NoCornerCutting);
    }
    let mut grid = Grid::new(&settings.build());
    rebuild(&mut grid, map.positions().map(|pos| (pos, map.cost(pos))));
    grid
}

pub fn cell((x, y): Pos) -> UVec3 {
    UVec3::new(x, y, 0)
}

pub fn rebuild<N: Neighborhood>(grid: &mut Grid<N>, edits: impl Iterator<Item = (Pos, u8)>) {
    for (pos, cost) in edits {
        let nav = match cost {
            WALL => Nav::Impassable,
            cost => Nav::Passable(cost.into()),
        };
        grid.set_nav(cell(pos), nav);
    }
    grid.build();
}

//! The `pathfinding` crate's A*. It is exact, so it also supplies generated queries' costs.

use pathfinding::prelude::astar;

use super::Contender;
use crate::map::{Map, Moves, Pos, WALL};

// The crate wants ordered costs, and 577/408 is within two millionths of √2.
pub const STRAIGHT: u64 = 408;
const DIAGONAL: u64 = 577;

pub struct AStar {
    map: Map,
    moves: Moves,
    /// No open tile costs less, so the heuristic may be scaled by this.
    cheapest_tile: u8,
}

impl AStar {
    /// The length of the shortest walk on open ground.
    fn distance(&self, from: Pos, to: Pos) -> u64 {
        let (dx, dy) = (
            u64::from(from.0.abs_diff(to.0)),
            u64::from(from.1.abs_diff(to.1)),
        );
        match self.moves {
            Moves::Four => STRAIGHT * (dx + dy),
            Moves::Eight => DIAGONAL * dx.min(dy) + STRAIGHT * dx.abs_diff(dy),
        }
    }

    pub fn successors(&self, from: Pos) -> impl Iterator<Item = (Pos, u64)> + use<'_> {
        self.map
            .neighbours(from, self.moves)
            .map(move |to| (to, self.step_cost(from, to)))
    }

    pub fn predecessors(&self, to: Pos) -> impl Iterator<Item = (Pos, u64)> + use<'_> {
        self.map
            .neighbours(to, self.moves)
            .map(move |from| (from, self.step_cost(from, to)))
    }

    fn step_cost(&self, from: Pos, to: Pos) -> u64 {
        let length = if from.0 == to.0 || from.1 == to.1 {
            STRAIGHT
        } else {
            DIAGONAL
        };
        length * u64::from(self.map.cost(to))
    }
}

impl Contender for AStar {
    const NAME: &'static str = "pathfinding";
    type Path = Vec<Pos>;

    fn prepare(map: &Map, moves: Moves) -> Self {
        let open = map.costs.iter().copied().filter(|&cost| cost != WALL);
        Self {
            map: map.clone(),
            moves,
            cheapest_tile: open.min().unwrap_or(u8::MAX),
        }
    }

    fn find(&mut self, from: Pos, to: Pos) -> Option<Self::Path> {
        if !self.map.is_open(from) || !self.map.is_open(to) {
            return None;
        }
        let estimate = |&pos: &Pos| u64::from(self.cheapest_tile) * self.distance(pos, to);
        astar(
            &from,
            |&pos| self.successors(pos),
            estimate,
            |&pos| pos == to,
        )
        .map(|(path, _)| path)
    }

    fn tiles(&self, path: Self::Path) -> Vec<Pos> {
        path
    }

    fn set(&mut self, edits: &[(Pos, u8)]) {
        for &(pos, cost) in edits {
            self.map.set(pos, cost);
            if cost != WALL {
                self.cheapest_tile = self.cheapest_tile.min(cost);
            }
        }
    }
}

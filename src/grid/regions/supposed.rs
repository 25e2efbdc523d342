//! What would be cut off if some walls were built.

use std::borrow::Cow;

use bevy::platform::collections::HashMap;
use smallvec::smallvec;

use super::{Joined, Piece, Regions, SIDE, Way, has_way_round, links, sorted_set};
use crate::grid::{Cell, Dirs, Plane, Surface};

/// Regions on a grid with some walls added.
pub(crate) struct Supposed<'a> {
    regions: &'a Regions,
    walls: Vec<Cell>,
    /// The chunks in which the walls may part something.
    touched: Vec<usize>,
    nodes: HashMap<Cell, u32>,
    joined: Cow<'a, Joined>,
}

impl Supposed<'_> {
    fn node(&self, cell: Cell) -> Option<u32> {
        match self.regions.pieces[cell.index()] {
            Piece::WALL => None,
            _ if self.walls.binary_search(&cell).is_ok() => None,
            piece if self.touched.binary_search(&piece.chunk()).is_ok() => {
                self.nodes.get(&cell).copied()
            }
            piece => Some(self.regions.node(piece)),
        }
    }

    pub fn connects(&self, from: Cell, to: Cell) -> bool {
        let region = |cell| self.node(cell).map(|node| self.joined.region(node));
        (region(from).zip(region(to)))
            .is_some_and(|(from, to)| self.joined.reach(smallvec![from]).contains(to))
    }
}

impl Regions {
    /// The regions as they would be with `walls` built, found without changing anything.
    pub fn supposing(&self, plane: &Plane, walls: &[Cell]) -> Supposed<'_> {
        let lattice = &plane.lattice;
        let walls = sorted_set(walls.to_vec());
        let is_open = |cell: Cell| plane.is_open(cell) && walls.binary_search(&cell).is_err();
        let mut supposed = Supposed {
            regions: self,
            walls: walls.clone(),
            touched: Vec::new(),
            nodes: HashMap::new(),
            joined: Cow::Borrowed(&self.joined),
        };
        // Most walls, built one after another, each leave a way round them.
        let parts_nothing = |(built, &wall): (usize, &Cell)| {
            let is_open =
                |cell| plane.is_open(cell) && walls[..built].binary_search(&cell).is_err();
            has_way_round(
                plane,
                wall,
                Dirs::matching(|dir| is_open(lattice.step(wall, dir))),
            )
        };
        if walls.iter().enumerate().all(parts_nothing) {
            return supposed;
        }
        let touched = walls
            .iter()
            .flat_map(|&wall| self.chunks_touched(lattice, wall));
        let touched = sorted_set(touched.collect());
        let untouched = |piece: Piece| touched.binary_search(&piece.chunk()).is_err();
        // Each open cell of a touched chunk stands as a piece of its own.
        let cells = touched.iter().flat_map(|&c| self.cells(lattice, c, SIDE));
        let first = self.joined.node_count();
        supposed.nodes = cells.filter(|&cell| is_open(cell)).zip(first..).collect();
        supposed.touched = touched.clone();
        let mut steps: Vec<_> = (self.chunks.iter().flat_map(|chunk| &chunk.crossings))
            .filter(|&&(from, to, _)| untouched(from) && untouched(to))
            .map(|&(from, to, way)| (self.node(from), self.node(to), way))
            .chain(links(plane, |cell| supposed.node(cell)))
            .collect();
        for (&cell, &node) in &supposed.nodes {
            let moves = plane.moves_given(cell, is_open);
            let entries = match plane.tile(cell).surface {
                Surface::Even => moves,
                _ => Dirs::matching(|dir| {
                    let near = lattice.step(cell, dir);
                    is_open(near) && plane.moves_given(near, is_open).has(dir.opposite())
                }),
            };
            for dir in moves | entries {
                steps.extend(supposed.node(lattice.step(cell, dir)).map(|near| {
                    match (moves.has(dir), entries.has(dir)) {
                        (true, true) => (node, near, Way::Both),
                        (true, false) => (node, near, Way::One),
                        (false, _) => (near, node, Way::One),
                    }
                }));
            }
        }
        let count = first + supposed.nodes.len() as u32;
        supposed.joined = Cow::Owned(Joined::new(count, steps.into_iter()));
        supposed
    }
}

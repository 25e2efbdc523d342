//! What would be cut off if some walls were built.

use std::borrow::Cow;

use bevy::platform::collections::HashMap;
use smallvec::smallvec;

use super::{Piece, SIDE, has_way_round, links, sorted_set};
use crate::grid::{Cell, Components, Costmap, Crossing, Dirs, Neighbourhood, Regions};

/// Regions on a grid with some walls added.
pub(crate) struct WhatIfRegions<'a> {
    regions: &'a Regions,
    walls: Vec<Cell>,
    /// The chunks in which the walls may part something.
    touched: Vec<usize>,
    nodes: HashMap<Cell, u32>,
    components: Cow<'a, Components>,
}

impl WhatIfRegions<'_> {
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

    /// Whether a path would lead from `from` to any of `goals`.
    pub fn connects(&self, from: Cell, goals: &[Cell]) -> bool {
        let region = |&cell: &Cell| self.node(cell).map(|node| self.components.region(node));
        let reach = region(&from).map(|from| self.components.reach(smallvec![from]));
        reach.is_some_and(|reach| {
            goals
                .iter()
                .filter_map(region)
                .any(|goal| reach.contains(goal))
        })
    }
}

impl Regions {
    /// The regions as they would be with `walls` built, found without changing anything.
    pub fn supposing(&self, costmap: &Costmap, walls: &[Cell]) -> WhatIfRegions<'_> {
        let lattice = &costmap.lattice;
        let walls = sorted_set(walls.to_vec());
        let is_open = |cell: Cell| costmap.is_open(cell) && walls.binary_search(&cell).is_err();
        let mut supposed = WhatIfRegions {
            regions: self,
            walls: walls.clone(),
            touched: Vec::new(),
            nodes: HashMap::new(),
            components: Cow::Borrowed(&self.components),
        };
        // Most walls, built one after another, each leave a way round them.
        let parts_nothing = |(built, &wall): (usize, &Cell)| {
            let is_open =
                |cell| costmap.is_open(cell) && walls[..built].binary_search(&cell).is_err();
            has_way_round(
                costmap,
                wall,
                Dirs::matching(|dir| is_open(lattice.step(wall, dir))),
            )
        };
        if walls.iter().enumerate().all(parts_nothing) {
            return supposed;
        }
        let touched = walls
            .iter()
            .flat_map(|&wall| lattice.block(wall))
            .filter_map(|near| self.chunk_of(lattice, near));
        let touched = sorted_set(touched.collect());
        let untouched = |piece: Piece| touched.binary_search(&piece.chunk()).is_err();
        // Each open cell of a touched chunk stands as a piece of its own.
        let cells = touched.iter().flat_map(|&c| self.cells(lattice, c, SIDE));
        let first = self.components.node_count();
        supposed.nodes = cells.filter(|&cell| is_open(cell)).zip(first..).collect();
        supposed.touched = touched.clone();
        let mut steps: Vec<_> = (self.chunks.iter().flat_map(|chunk| &chunk.crossings))
            .filter(|&&(from, to, _)| untouched(from) && untouched(to))
            .map(|&(from, to, kind)| (self.node(from), self.node(to), kind))
            .chain(links(costmap, |cell| supposed.node(cell)))
            .collect();
        for (&cell, &node) in &supposed.nodes {
            let moves = costmap.moves_given(cell, is_open);
            let entries = match costmap.tile(cell).neighbourhood {
                Neighbourhood::Uniform => moves,
                _ => Dirs::matching(|dir| {
                    let near = lattice.step(cell, dir);
                    is_open(near) && costmap.moves_given(near, is_open).has(dir.opposite())
                }),
            };
            for dir in moves | entries {
                steps.extend(supposed.node(lattice.step(cell, dir)).map(|near| {
                    match (moves.has(dir), entries.has(dir)) {
                        (true, true) => (node, near, Crossing::Both),
                        (true, false) => (node, near, Crossing::One),
                        (false, _) => (near, node, Crossing::One),
                    }
                }));
            }
        }
        let count = first + supposed.nodes.len() as u32;
        supposed.components = Cow::Owned(Components::new(count, steps.into_iter()));
        supposed
    }
}

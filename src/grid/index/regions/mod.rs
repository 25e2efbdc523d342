//! Regions, the connected components of the grid: which cells can reach which, exact after every edit.
//!
//! The storage is cut into chunks, and each chunk into connected pieces. Regions are pieces joined by
//! the steps between them. An edit refloods only the chunks it touches, so even one that cuts the
//! map in half never visits its tiles.

mod components;
mod what_if;

use bevy::math::{IRect, IVec2, UVec2};
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::smallvec;

pub use self::components::*;
use crate::grid::{Cell, Costmap, Diagonals, Dir, Dirs, Lattice, SignedTilePos};

/// The side of a chunk. The `edits` benchmark set it.
const SIDE: u32 = 32;
const AREA: u32 = SIDE * SIDE;

/// `chunk * AREA + number within the chunk`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Piece(u32);

impl Piece {
    const WALL: Self = Self(u32::MAX);
    const UNFLOODED: Self = Self(u32::MAX - 1);

    fn chunk(self) -> usize {
        (self.0 / AREA) as usize
    }
}

#[derive(Clone, Debug, Default)]
struct Chunk {
    piece_count: u32,
    /// How many pieces the chunks before this one have.
    first: u32,
    /// Steps from this chunk's pieces to other pieces.
    crossings: Vec<(Piece, Piece, Crossing)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Regions {
    pieces: Vec<Piece>,
    chunks: Vec<Chunk>,
    chunks_across: UVec2,
    components: Components,
    dirty: Vec<usize>,
    had_links: bool,
}

impl Regions {
    pub fn new(costmap: &Costmap) -> Self {
        let mut regions = Self::unbuilt(&costmap.lattice);
        (0..regions.build_steps()).for_each(|step| regions.build(costmap, step));
        regions
    }

    /// They are of no use until [`Self::build`] has been called for every step, in order.
    pub fn unbuilt(lattice: &Lattice) -> Self {
        let chunks_across = (UVec2::from(lattice.storage.size) + SIDE - 1) / SIDE;
        Self {
            pieces: vec![Piece::WALL; lattice.len()],
            chunks: vec![Chunk::default(); chunks_across.element_product() as usize],
            chunks_across,
            components: Components::default(),
            dirty: Vec::new(),
            had_links: false,
        }
    }

    pub fn build_steps(&self) -> usize {
        2 * self.chunks.len() + 1
    }

    /// Floods a chunk, or finds a chunk's crossings, or at last joins all the pieces.
    pub fn build(&mut self, costmap: &Costmap, step: usize) {
        match step.checked_sub(self.chunks.len()) {
            None => self.flood(costmap, step, &mut Vec::new()),
            Some(chunk) if chunk < self.chunks.len() => {
                self.chunks[chunk].crossings = self.find_crossings(costmap, chunk)
            }
            Some(_) => {
                self.had_links = costmap.passages.link_count() > 0;
                self.merge(costmap);
            }
        }
    }

    #[inline]
    pub fn of(&self, cell: Cell) -> Option<Region> {
        let piece = self.pieces[cell.index()];
        (piece != Piece::WALL).then(|| self.components.region(self.node(piece)))
    }

    #[inline]
    pub fn is_in(&self, reach: &Reach, cell: Cell) -> bool {
        self.of(cell).is_some_and(|region| reach.contains(region))
    }

    /// Reads a cell's piece, to bring it into the processor's cache.
    pub fn touch(&self, cell: Cell) -> u64 {
        self.pieces[cell.index()].0.into()
    }

    fn node(&self, piece: Piece) -> u32 {
        self.chunks[piece.chunk()].first + piece.0 % AREA
    }

    /// The regions that a unit on `start` can get to. From a wall it first steps out.
    #[inline]
    pub fn reach(&self, costmap: &Costmap, start: Cell) -> Reach {
        let exits = costmap.tile(start).moves;
        self.components.reach(match self.of(start) {
            Some(region) => smallvec![region],
            None => exits
                .filter_map(|dir| self.of(costmap.lattice.step(start, dir)))
                .collect(),
        })
    }

    /// The positions of each chunk that holds part of `reach`.
    pub fn chunks_in(&self, lattice: &Lattice, reach: &Reach) -> Vec<IRect> {
        let holds = |chunk: &Chunk| {
            let mut nodes = chunk.first..chunk.first + chunk.piece_count;
            nodes.any(|node| reach.contains(self.components.region(node)))
        };
        (0..self.chunks.len())
            .filter(|&chunk| holds(&self.chunks[chunk]))
            .map(|chunk| self.corners(lattice, chunk))
            .flat_map(|(min, end)| {
                lattice.areas_in(IRect {
                    min: min.as_ivec2(),
                    max: end.as_ivec2() - 1,
                })
            })
            .collect()
    }

    /// Takes note of a cell that has just opened or closed.
    pub fn note_flip(&mut self, costmap: &Costmap, cell: Cell) {
        let lattice = &costmap.lattice;
        let open = Dirs::matching(|dir| costmap.is_open(lattice.step(cell, dir)));
        let joining = match costmap.steps.corners {
            Diagonals::Always => costmap.steps.dirs,
            _ => Dirs::EDGES,
        };
        let pos = UVec2::from(lattice.storage.pos(cell)) % SIDE;
        let margin = lattice.step_reach();
        let inland = margin <= pos.min_element()
            && pos.max_element() + margin < SIDE
            && !lattice.seams_at(cell).any();
        match (open & joining).next() {
            Some(dir) if inland && has_way_round(costmap, cell, open) => {
                self.pieces[cell.index()] = if costmap.is_open(cell) {
                    self.pieces[lattice.step(cell, dir).index()]
                } else {
                    Piece::WALL
                };
            }
            _ => self.note_change(lattice, cell),
        }
    }

    /// Takes note that steps from or around `cell` changed.
    pub fn note_change(&mut self, lattice: &Lattice, cell: Cell) {
        lattice
            .block(cell)
            .into_iter()
            .for_each(|near| self.note_cell(lattice, near));
    }

    /// Takes note that `cell` or its own steps changed.
    #[inline]
    pub fn note_cell(&mut self, lattice: &Lattice, cell: Cell) {
        let chunk = self.chunk_of(lattice, cell);
        self.dirty
            .extend(chunk.filter(|chunk| self.dirty.last() != Some(chunk)));
    }

    #[inline]
    fn chunk_of(&self, lattice: &Lattice, cell: Cell) -> Option<usize> {
        let place = UVec2::from(lattice.storage.slot(cell)?) / SIDE;
        Some((place.y * self.chunks_across.x + place.x) as usize)
    }

    /// `chunk` and those that a step from it can lead to, some more than once.
    fn chunks_around(&self, lattice: &Lattice, chunk: usize) -> impl Iterator<Item = usize> {
        let (min, end) = self.corners(lattice, chunk);
        let (min, end) = (min.as_ivec2(), end.as_ivec2());
        let probes = [min - 2, min - 1, min, end, end + 1];
        let slots = probes
            .into_iter()
            .flat_map(move |row| probes.map(|column| IVec2::new(column.x, row.y)));
        slots.filter_map(|slot| {
            self.chunk_of(
                lattice,
                lattice
                    .storage
                    .cell(TilePos::from_signed(lattice.in_ring(slot)))?,
            )
        })
    }

    fn place(&self, chunk: usize) -> UVec2 {
        let across = self.chunks_across.x;
        UVec2::new(chunk as u32 % across, chunk as u32 / across)
    }

    /// A chunk's least slot, and one past its greatest.
    fn corners(&self, lattice: &Lattice, chunk: usize) -> (UVec2, UVec2) {
        let min = self.place(chunk) * SIDE;
        (min, (min + SIDE).min(lattice.storage.size.into()))
    }

    /// The cells of a chunk that are within `rim` of its edge.
    fn cells(
        &self,
        lattice: &Lattice,
        chunk: usize,
        rim: u32,
    ) -> impl Iterator<Item = Cell> + use<> {
        let (storage, (min, end)) = (lattice.storage, self.corners(lattice, chunk));
        (min.y..end.y).flat_map(move |y| {
            let whole_row = y < min.y + rim || y + rim >= end.y;
            let left_end = if whole_row {
                end.x
            } else {
                end.x.min(min.x + rim)
            };
            let xs = (min.x..left_end).chain(left_end.max(end.x.saturating_sub(rim))..end.x);
            xs.map(move |x| storage.cell_at(storage.coords_of(TilePos::new(x, y))))
        })
    }

    /// Brings the regions up to date with everything noted. Returns whether a piece split or
    /// lost its way to another, which is the sign of a long detour.
    pub fn settle(&mut self, costmap: &Costmap) -> bool {
        if self.dirty.is_empty() {
            return false;
        }
        let mut chunks = sorted_set(core::mem::take(&mut self.dirty));
        let mut stack = Vec::new();
        // Links are not among the crossings, so nothing shows whether their pieces changed.
        let has_links = costmap.passages.link_count() > 0;
        let mut has_changed = core::mem::replace(&mut self.had_links, has_links) || has_links;
        for &chunk in &chunks {
            let before = self.chunks[chunk].piece_count;
            self.flood(costmap, chunk, &mut stack);
            has_changed |= self.chunks[chunk].piece_count != before;
        }
        chunks = sorted_set(
            chunks
                .iter()
                .flat_map(|&chunk| self.chunks_around(&costmap.lattice, chunk))
                .collect(),
        );
        let (mut were, mut are) = (0, 0);
        for chunk in chunks {
            let crossings = self.find_crossings(costmap, chunk);
            (were, are) = (
                were + self.chunks[chunk].crossings.len(),
                are + crossings.len(),
            );
            has_changed |= self.chunks[chunk].crossings != crossings;
            self.chunks[chunk].crossings = crossings;
        }
        let nodes = self.components.node_count();
        if has_changed {
            self.merge(costmap);
        }
        self.components.node_count() > nodes || are < were
    }

    /// Joins all the map's pieces into regions.
    fn merge(&mut self, costmap: &Costmap) {
        let mut nodes = 0;
        for chunk in &mut self.chunks {
            chunk.first = nodes;
            nodes += chunk.piece_count;
        }
        let crossings = self.chunks.iter().flat_map(|chunk| &chunk.crossings);
        let steps = crossings.map(|&(from, to, kind)| (self.node(from), self.node(to), kind));
        let node = |cell: Cell| {
            costmap
                .is_open(cell)
                .then(|| self.node(self.pieces[cell.index()]))
        };
        self.components = Components::new(nodes, steps.chain(links(costmap, node)));
    }

    fn flood(&mut self, costmap: &Costmap, chunk: usize, stack: &mut Vec<Cell>) {
        let cells = |regions: &Self| regions.cells(&costmap.lattice, chunk, SIDE);
        cells(self).for_each(|cell| {
            self.pieces[cell.index()] = if costmap.is_open(cell) {
                Piece::UNFLOODED
            } else {
                Piece::WALL
            };
        });
        let mut count = 0;
        cells(self).for_each(|seed| {
            if self.pieces[seed.index()] != Piece::UNFLOODED {
                return;
            }
            let piece = Piece(chunk as u32 * AREA + count);
            count += 1;
            self.pieces[seed.index()] = piece;
            stack.push(seed);
            while let Some(cell) = stack.pop() {
                let around = costmap.lattice.neighbours(cell);
                let step = |dir: Dir| around[dir.index()];
                let fresh =
                    Dirs::matching(|dir| self.pieces[step(dir).index()] == Piece::UNFLOODED);
                for dir in fresh & costmap.tile(cell).moves & costmap.entries(cell) {
                    self.pieces[step(dir).index()] = piece;
                    stack.push(step(dir));
                }
            }
        });
        self.chunks[chunk].piece_count = count;
    }

    fn find_crossings(&self, costmap: &Costmap, chunk: usize) -> Vec<(Piece, Piece, Crossing)> {
        let rim = if costmap.passages.forbids_any() {
            SIDE
        } else {
            costmap.lattice.step_reach()
        };
        let mut crossings = Vec::new();
        self.cells(&costmap.lattice, chunk, rim).for_each(|cell| {
            let from = self.pieces[cell.index()];
            if from == Piece::WALL {
                return;
            }
            let around = costmap.lattice.neighbours(cell);
            let piece = |dir: Dir| self.pieces[around[dir.index()].index()];
            let (moves, entries) = (costmap.tile(cell).moves, costmap.entries(cell));
            // A two-way crossing is listed from its lesser piece only.
            let greater = Dirs::matching(|dir| piece(dir) > from);
            for dir in moves & (greater | !entries) {
                let kind = if entries.has(dir) {
                    Crossing::Both
                } else {
                    Crossing::One
                };
                let crossing = (from, piece(dir), kind);
                if piece(dir) != from && crossings.last() != Some(&crossing) {
                    crossings.push(crossing);
                }
            }
        });
        sorted_set(crossings)
    }
}

/// Whether the `open` neighbours of `cell` form one arc, and so are joined with or without it.
fn has_way_round(costmap: &Costmap, cell: Cell, open: Dirs) -> bool {
    let arc_starts = open & !open.turned(1);
    (open == Dirs::ALL || arc_starts.count() == 1)
        && !costmap.passages.is_linked(cell)
        && !costmap.has_thin_walls_near(cell)
}

/// The links between open cells, as steps between those cells' nodes.
fn links(
    costmap: &Costmap,
    node: impl Fn(Cell) -> Option<u32>,
) -> impl Iterator<Item = (u32, u32, Crossing)> {
    costmap.passages.links().filter_map(move |(from, to, _)| {
        let kind = costmap
            .passages
            .toll(to, from)
            .map_or(Crossing::One, |_| Crossing::Both);
        Some((node(from)?, node(to)?, kind))
    })
}

fn sorted_set<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

//! Steps added to the lattice, steps taken out of it, and steps that cost extra.

use std::collections::BTreeMap;

use bevy::{platform::collections::HashMap, prelude::Reflect};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{Cell, Dir, Dirs, Lattice, STEP, SearchDirection, Steps};

/// A one-way step between any two tiles: a teleporter, a stair or a drop.
///
/// It costs what a straight step onto `to` costs, plus the toll.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
#[doc(alias = "portal", alias = "off-mesh link", alias = "teleporter")]
pub struct Link {
    /// Where the link is taken.
    pub from: TilePos,
    /// Where it leads.
    pub to: TilePos,
    /// Its cost on top of entering `to`.
    pub toll: u8,
}

impl Link {
    /// A link with no toll.
    pub const fn new(from: TilePos, to: TilePos) -> Self {
        Self { from, to, toll: 0 }
    }

    /// The same link with a toll.
    pub const fn with_toll(mut self, toll: u8) -> Self {
        self.toll = toll;
        self
    }

    /// The same link the other way.
    pub const fn reversed(self) -> Self {
        Self::new(self.to, self.from).with_toll(self.toll)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Passages {
    /// Tolls by `(from, to)`. Ordered, so that searches do not depend on the order of insertion.
    outward: BTreeMap<(Cell, Cell), u8>,
    /// The same by `(to, from)`.
    inward: BTreeMap<(Cell, Cell), u8>,
    forbidden: HashMap<Cell, Dirs>,
    /// The edge cost of each step from a cell.
    tolls: HashMap<Cell, [u8; 8]>,
}

impl Passages {
    pub fn is_empty(&self) -> bool {
        self.link_count() == 0 && !self.forbids_any() && !self.has_tolls()
    }

    pub fn link_count(&self) -> usize {
        self.outward.len()
    }

    /// Every link, as `(from, to, toll)`.
    pub fn links(&self) -> impl Iterator<Item = (Cell, Cell, u8)> {
        self.outward.iter().map(|(&(a, b), &toll)| (a, b, toll))
    }

    pub fn toll(&self, from: Cell, to: Cell) -> Option<u8> {
        self.outward.get(&(from, to)).copied()
    }

    pub fn links_from(&self, cell: Cell) -> impl Iterator<Item = (Cell, u8)> {
        far_ends(&self.outward, cell)
    }

    pub fn links_to(&self, cell: Cell) -> impl Iterator<Item = (Cell, u8)> {
        far_ends(&self.inward, cell)
    }

    /// Where a search on `direction` comes out of each link, and its toll: those before `cell` and
    /// the rest, both going away from it.
    pub fn exits_either_side_of(
        &self,
        cell: Cell,
        direction: SearchDirection,
    ) -> (
        impl Iterator<Item = (Cell, u8)>,
        impl Iterator<Item = (Cell, u8)>,
    ) {
        let exit = |(&(exit, _), &toll): (&(Cell, Cell), &u8)| (exit, toll);
        let links = match direction {
            SearchDirection::Forward => &self.inward,
            SearchDirection::Backward => &self.outward,
        };
        let split = (cell, Cell(0));
        (
            links.range(..split).rev().map(exit),
            links.range(split..).map(exit),
        )
    }

    pub fn is_linked(&self, cell: Cell) -> bool {
        self.link_count() > 0
            && self
                .links_from(cell)
                .chain(self.links_to(cell))
                .next()
                .is_some()
    }

    pub fn set_link(&mut self, from: Cell, to: Cell, toll: Option<u8>) {
        for (links, key) in [
            (&mut self.outward, (from, to)),
            (&mut self.inward, (to, from)),
        ] {
            match toll {
                Some(toll) => links.insert(key, toll),
                None => links.remove(&key),
            };
        }
    }

    #[inline(always)]
    pub fn forbids_any(&self) -> bool {
        !self.forbidden.is_empty()
    }

    pub fn forbidden(&self, cell: Cell) -> Dirs {
        self.forbidden.get(&cell).copied().unwrap_or_default()
    }

    /// Every forbidden step, in no set order.
    pub fn forbidden_steps(&self) -> impl Iterator<Item = (Cell, Dir)> {
        let each = |(&cell, &dirs): (&Cell, &Dirs)| dirs.map(move |dir| (cell, dir));
        self.forbidden.iter().flat_map(each)
    }

    #[inline(always)]
    pub fn has_tolls(&self) -> bool {
        !self.tolls.is_empty()
    }

    pub fn tolls_from(&self, cell: Cell) -> Option<&[u8; 8]> {
        self.tolls.get(&cell)
    }

    /// The edge cost that was given to one step.
    pub fn edge_cost(&self, cell: Cell, dir: Dir) -> u8 {
        self.tolls_from(cell).map_or(0, |tolls| tolls[dir.index()])
    }

    /// Every step that was given an edge cost, in no set order.
    pub fn edge_costs(&self) -> impl Iterator<Item = (Cell, Dir, u8)> {
        let all = (self.tolls.iter())
            .flat_map(|(&cell, tolls)| Dirs::ALL.map(move |dir| (cell, dir, tolls[dir.index()])));
        all.filter(|step| step.2 > 0)
    }

    pub fn set_edge_cost(&mut self, cell: Cell, dir: Dir, toll: u8) {
        let tolls = self.tolls.entry(cell).or_default();
        tolls[dir.index()] = toll;
        if *tolls == [0; 8] {
            self.tolls.remove(&cell);
        }
    }

    /// What a step pays on top of the tile that it enters. `is_open` is asked of the neighbours of `cell`.
    #[inline(always)]
    pub fn step_toll(
        &self,
        lattice: &Lattice,
        steps: Steps,
        cell: Cell,
        dir: Dir,
        is_open: impl Fn(Dir) -> bool,
    ) -> u64 {
        if self.has_tolls() {
            self.sum_of_tolls(lattice, steps, cell, dir, &is_open)
        } else {
            0
        }
    }

    /// A diagonal stands for two edge steps, in whichever order is cheaper. One by an open tile comes first.
    #[inline(never)]
    fn sum_of_tolls(
        &self,
        lattice: &Lattice,
        steps: Steps,
        cell: Cell,
        dir: Dir,
        is_open: &dyn Fn(Dir) -> bool,
    ) -> u64 {
        let toll = |cell, dir| u64::from(self.edge_cost(cell, dir)) * STEP;
        let round = |turn: i8| {
            let side = lattice.step(cell, dir.turned(turn));
            (
                !is_open(dir.turned(turn)),
                toll(cell, dir.turned(turn)) + toll(side, dir.turned(-turn)),
            )
        };
        toll(cell, dir)
            + if dir.is_diagonal() && !steps.is_hex() {
                round(1).min(round(-1)).1
            } else {
                0
            }
    }

    pub fn set_forbidden(&mut self, cell: Cell, dirs: Dirs) {
        if dirs.is_empty() {
            self.forbidden.remove(&cell);
        } else {
            self.forbidden.insert(cell, dirs);
        }
    }
}

fn far_ends(links: &BTreeMap<(Cell, Cell), u8>, cell: Cell) -> impl Iterator<Item = (Cell, u8)> {
    links
        .range((cell, Cell(0))..=(cell, Cell(u32::MAX)))
        .map(|(&(_, far), &toll)| (far, toll))
}

//! The grid as one query sees it.

use bevy::platform::collections::HashMap;

use super::rules::{Rules, StepCost};
use crate::grid::{Cell, Dir, Dirs, Plane, TileCost, UnitSize};

/// [`Rules`] worked out for one plane.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    costs: HashMap<Cell, u8>,
    moves: HashMap<Cell, Dirs>,
    step_cost: StepCost,
    /// The least cost among tiles that the rules open or make cheaper.
    eased: Option<u8>,
}

impl Patch {
    pub fn new(plane: &Plane, rules: &Rules) -> Option<Box<Self>> {
        if rules.is_empty() {
            return None;
        }
        let named = rules
            .tiles
            .iter()
            .map(|&(pos, cost)| (pos, cost.max(TileCost::PLAIN)));
        let mut costs = HashMap::new();
        for (tile, cost) in named.collect::<HashMap<_, _>>() {
            for cell in plane
                .standing_on(tile)
                .filter_map(|pos| plane.lattice.cell(pos))
            {
                let so_far = costs.entry(cell).or_insert(plane.cost(cell));
                // A large unit pays for the dearest tile under it, and the others are not known here.
                let others =
                    (plane.unit_size != UnitSize::ONE).then(|| TileCost::from_byte(*so_far));
                *so_far = others.map_or(cost, |others| others.max(cost)).to_byte();
            }
        }
        let is_open = |cell| {
            costs
                .get(&cell)
                .map_or(plane.is_open(cell), |&cost| cost != 0)
        };
        let affected = costs.keys().flat_map(|&cell| plane.lattice.block(cell));
        let eases = |&(&cell, &cost): &(&Cell, &u8)| {
            TileCost::from_byte(cost) < TileCost::from_byte(plane.cost(cell))
        };
        Some(Box::new(Self {
            moves: affected
                .map(|cell| (cell, plane.moves_given(cell, is_open)))
                .collect(),
            eased: costs.iter().filter(eases).map(|(_, &cost)| cost).min(),
            step_cost: rules.step_cost.clone(),
            costs,
        }))
    }
}

/// A plane as one query sees it.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub plane: &'a Plane,
    pub patch: Option<&'a Patch>,
}

impl<'a> Ground<'a> {
    pub fn new(plane: &'a Plane, patch: &'a Option<Box<Patch>>) -> Self {
        Self {
            plane,
            patch: patch.as_deref(),
        }
    }

    pub fn plain(plane: &'a Plane) -> Self {
        Self { plane, patch: None }
    }

    /// Whether the grid's regions and landmarks are true bounds here.
    pub fn is_indexed(self) -> bool {
        self.patch.is_none_or(|patch| patch.eased.is_none())
    }

    /// Whether the rules leave every step from `cell` as it is.
    #[inline(always)]
    pub fn is_plain_around(self, cell: Cell) -> bool {
        (self.patch)
            .is_none_or(|patch| patch.step_cost.0.is_none() && !patch.moves.contains_key(&cell))
    }

    /// Whether taking diagonals first on even ground loses no cheapest path.
    pub fn can_prune(self) -> bool {
        self.plane.steps.can_prune() && self.patch.is_none_or(|patch| patch.step_cost.0.is_none())
    }

    /// A query's rules are not in the bits that jumps read.
    pub fn can_jump(self) -> bool {
        self.plane.steps.can_jump() && self.patch.is_none()
    }

    pub fn cheapest(self) -> u8 {
        let eased = self.patch.and_then(|patch| patch.eased);
        self.plane.cheapest().min(eased.unwrap_or(u8::MAX))
    }

    #[inline(always)]
    pub fn cost(self, cell: Cell) -> u8 {
        let supposed = self.patch.and_then(|patch| patch.costs.get(&cell));
        supposed.map_or_else(|| self.plane.cost(cell), |&cost| cost)
    }

    #[inline(always)]
    pub fn is_open(self, cell: Cell) -> bool {
        self.cost(cell) != 0
    }

    #[inline(always)]
    pub fn moves(self, cell: Cell) -> Dirs {
        let supposed = self.patch.and_then(|patch| patch.moves.get(&cell));
        supposed.map_or_else(|| self.plane.tile(cell).moves, |&moves| moves)
    }

    /// What `to` costs when entered from `from`.
    #[inline(always)]
    fn entry(self, from: Cell, to: Cell) -> Option<u8> {
        match self.patch {
            Some(patch) => patch
                .step_cost
                .entry(&self.plane.lattice, from, to, self.cost(to)),
            None => TileCost::from_byte(self.cost(to)).get(),
        }
    }

    /// What a step costs, if it is allowed.
    #[inline(always)]
    pub fn step(self, from: Cell, dir: Dir) -> Option<u64> {
        if !self.moves(from).has(dir) {
            return None;
        }
        let entry = self.entry(from, self.plane.lattice.step(from, dir))?;
        Some(self.plane.steps.length(dir) * u64::from(entry))
    }

    /// What a link costs, if it exists and may be taken.
    pub fn link(self, from: Cell, to: Cell) -> Option<u64> {
        let toll = self
            .plane
            .passages
            .toll(from, to)
            .filter(|_| self.is_open(from))?;
        Some(Plane::link_cost(self.entry(from, to)?, toll))
    }
}

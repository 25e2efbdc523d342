//! Costs that hold for one query, and the grid as seen through them.

use std::sync::Arc;

use bevy::{
    platform::collections::HashMap,
    prelude::{Reflect, ReflectDefault},
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::callback::Callback;
use crate::grid::{Cell, Dir, Dirs, Plane, TileCost};

type StepCost = Callback<dyn Fn(TilePos, TilePos, TileCost) -> TileCost + Send + Sync>;

/// Costs that hold for one query. They leave the grid, its version and the cache untouched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rules {
    tiles: Vec<(TilePos, TileCost)>,
    #[reflect(ignore, clone)]
    #[cfg_attr(feature = "serde", serde(skip))]
    step_cost: StepCost,
}

impl Rules {
    /// Treats these tiles as having these costs, dearer or cheaper, walls or open.
    ///
    /// Tiles off the map are ignored, and a cost of 0 counts as 1.
    pub fn supposing(mut self, tiles: impl IntoIterator<Item = (TilePos, TileCost)>) -> Self {
        self.tiles.extend(tiles);
        self
    }

    /// Asks `hook(from, to, cost)` what entering `to`, which costs `cost`, costs when coming from
    /// `from`: for cliffs and zones of control. A wall forbids the step.
    ///
    /// A hook can only make a step dearer: an answer below `cost` counts as `cost`. A second hook
    /// is given the first one's answer. Hooks are not saved with a world.
    pub fn with_step_cost(
        mut self,
        hook: impl Fn(TilePos, TilePos, TileCost) -> TileCost + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.step_cost.0;
        self.step_cost = Callback(Some(Arc::new(move |from, to, cost| {
            let cost = earlier.as_ref().map_or(cost, |hook| hook(from, to, cost));
            if cost.is_wall() {
                cost
            } else {
                hook(from, to, cost).max(cost)
            }
        })));
        self
    }

    /// Whether the rules change nothing.
    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty() && self.step_cost.0.is_none()
    }
}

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
        let costs: HashMap<_, _> = (rules.tiles.iter())
            .filter_map(|&(pos, cost)| {
                Some((
                    plane.lattice.cell(pos)?,
                    cost.max(TileCost::PLAIN).to_byte(),
                ))
            })
            .collect();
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
        let cost = TileCost::from_byte(self.cost(to));
        match self.patch.and_then(|patch| patch.step_cost.0.as_ref()) {
            Some(hook) => hook(
                self.plane.lattice.pos(from),
                self.plane.lattice.pos(to),
                cost,
            )
            .get(),
            None => cost.get(),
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

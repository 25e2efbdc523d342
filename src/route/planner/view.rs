//! The grid as one query sees it.

use bevy::platform::collections::{HashMap, HashSet};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Costmap, Dir, Dirs, STEP, TileCost, UnitSize},
    route::{MovePoints, Rules, StepCost},
};

/// [`Rules`] worked out for one costmap.
#[derive(Clone, Debug)]
pub(crate) struct Overrides {
    costs: HashMap<Cell, u8>,
    moves: HashMap<Cell, Dirs>,
    step_cost: StepCost,
    /// The least cost among tiles that the rules open or make cheaper.
    eased: Option<u8>,
    /// The cells that cannot be stopped on.
    passed: HashSet<Cell>,
    points: Option<MovePoints>,
}

impl Overrides {
    pub fn new(costmap: &Costmap, rules: &Rules) -> Option<Box<Self>> {
        if rules.is_empty() {
            return None;
        }
        let named = rules
            .tiles
            .iter()
            .map(|&(pos, cost)| (pos, cost.max(TileCost::PLAIN)));
        let covering = |tile: TilePos| {
            let positions = costmap
                .ground_at(tile)
                .into_iter()
                .flat_map(move |_| costmap.standing_on(tile));
            positions.filter_map(|pos| costmap.ground_at(pos))
        };
        let mut costs = HashMap::new();
        for (tile, cost) in named.collect::<HashMap<_, _>>() {
            for cell in covering(tile) {
                let so_far = costs.entry(cell).or_insert(costmap.cost(cell));
                // A large unit pays for the costliest tile under it, and the others are not known here.
                let others =
                    (costmap.unit_size != UnitSize::ONE).then(|| TileCost::from_byte(*so_far));
                *so_far = others.map_or(cost, |others| others.max(cost)).to_byte();
            }
        }
        let is_open = |cell| {
            costs
                .get(&cell)
                .map_or(costmap.is_open(cell), |&cost| cost != 0)
        };
        let affected = costs.keys().flat_map(|&cell| costmap.lattice.block(cell));
        let eases = |&(&cell, &cost): &(&Cell, &u8)| {
            TileCost::from_byte(cost) < TileCost::from_byte(costmap.cost(cell))
        };
        Some(Box::new(Self {
            moves: affected
                .map(|cell| (cell, costmap.moves_given(cell, is_open)))
                .collect(),
            eased: costs.iter().filter(eases).map(|(_, &cost)| cost).min(),
            step_cost: rules.step_cost.clone(),
            passed: rules.passed.iter().copied().flat_map(covering).collect(),
            points: rules.points,
            costs,
        }))
    }
}

/// A costmap as one query sees it.
#[derive(Clone, Copy)]
pub(crate) struct QueryView<'a> {
    pub costmap: &'a Costmap,
    pub overrides: Option<&'a Overrides>,
}

impl<'a> QueryView<'a> {
    pub fn new(costmap: &'a Costmap, overrides: &'a Option<Box<Overrides>>) -> Self {
        Self {
            costmap,
            overrides: overrides.as_deref(),
        }
    }

    pub fn plain(costmap: &'a Costmap) -> Self {
        Self {
            costmap,
            overrides: None,
        }
    }

    /// Whether the grid's regions and landmarks are true bounds here.
    pub fn is_indexed(self) -> bool {
        self.overrides
            .is_none_or(|overrides| overrides.eased.is_none())
    }

    /// Whether the rules leave every step from `cell` as it is.
    #[inline(always)]
    pub fn is_plain_around(self, cell: Cell) -> bool {
        (self.overrides).is_none_or(|overrides| {
            overrides.step_cost.0.is_none() && !overrides.moves.contains_key(&cell)
        })
    }

    /// Whether taking diagonals first on uniform ground loses no cheapest path.
    pub fn can_prune(self) -> bool {
        self.costmap.steps.can_prune()
            && self.overrides.is_none_or(|overrides| {
                overrides.step_cost.0.is_none() && overrides.points.is_none()
            })
    }

    pub fn points(self) -> Option<MovePoints> {
        self.overrides?.points
    }

    pub fn has_passed_tiles(self) -> bool {
        self.overrides
            .is_some_and(|overrides| !overrides.passed.is_empty())
    }

    /// Whether a path may end on `cell`.
    #[inline]
    pub fn may_stop(self, cell: Cell) -> bool {
        self.is_open(cell)
            && self
                .overrides
                .is_none_or(|overrides| !overrides.passed.contains(&cell))
    }

    /// A query's rules are not in the bits that jumps read.
    pub fn can_jump(self) -> bool {
        self.costmap.steps.can_jump() && self.overrides.is_none()
    }

    pub fn cheapest(self) -> u8 {
        let eased = self.overrides.and_then(|overrides| overrides.eased);
        self.costmap.cheapest().min(eased.unwrap_or(u8::MAX))
    }

    /// The least that any step costs.
    pub fn cheapest_step(self) -> u64 {
        STEP * u64::from(self.cheapest())
    }

    #[inline(always)]
    pub fn cost(self, cell: Cell) -> u8 {
        let supposed = self
            .overrides
            .and_then(|overrides| overrides.costs.get(&cell));
        supposed.map_or_else(|| self.costmap.cost(cell), |&cost| cost)
    }

    #[inline(always)]
    pub fn is_open(self, cell: Cell) -> bool {
        self.cost(cell) != 0
    }

    #[inline(always)]
    pub fn moves(self, cell: Cell) -> Dirs {
        let supposed = self
            .overrides
            .and_then(|overrides| overrides.moves.get(&cell));
        supposed.map_or_else(|| self.costmap.tile(cell).moves, |&moves| moves)
    }

    /// What `to` costs when entered from `from`.
    #[inline(always)]
    fn entry(self, from: Cell, to: Cell) -> Option<u8> {
        match self.overrides {
            Some(overrides) => {
                overrides
                    .step_cost
                    .entry(&self.costmap.lattice, from, to, self.cost(to))
            }
            None => TileCost::from_byte(self.cost(to)).get(),
        }
    }

    /// What a step costs, if it is allowed.
    #[inline(always)]
    pub fn step(self, from: Cell, dir: Dir) -> Option<u64> {
        if !self.moves(from).has(dir) {
            return None;
        }
        let entry = self.entry(from, self.costmap.lattice.step(from, dir))?;
        let Costmap {
            lattice,
            steps,
            passages,
            ..
        } = self.costmap;
        let toll = passages.step_toll(lattice, *steps, from, dir, |side| {
            self.is_open(lattice.step(from, side))
        });
        Some(self.costmap.steps.length(dir) * u64::from(entry) + toll)
    }

    /// What a link costs, if it exists and may be taken.
    pub fn link(self, from: Cell, to: Cell) -> Option<u64> {
        let toll = self
            .costmap
            .passages
            .toll(from, to)
            .filter(|_| self.is_open(from))?;
        Some(Costmap::link_cost(self.entry(from, to)?, toll))
    }
}

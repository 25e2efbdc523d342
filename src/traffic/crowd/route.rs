//! Where a body is going, and why.

use std::sync::Arc;

use crate::{
    grid::{Cell, Cost, GridVersion, Lattice},
    route::{Goal, Hop, Overrides, Path, Rules},
    traffic::{Band, BodyId},
};

const LONG_DETOUR: Cost = Cost::new(6);

/// What the end of a route means to a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Purpose {
    /// It is to arrive there.
    Travel,
    /// It will be given more of the way before it gets there.
    Transit,
    /// It has arrived there, and goes back if it is moved.
    Stay,
    /// It has no order, and goes back unless that proves hard.
    Idle,
}

/// What a route must keep to, however it is changed.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Errand {
    pub purpose: Purpose,
    pub goal: Goal,
    /// The end of the path that was found for it, which a group gathers round.
    pub aim: Cell,
    pub rules: Rules,
    /// The most that the rest of the walk may cost.
    pub allowance: Option<Cost>,
    /// The body that it pursues, and so never pushes.
    pub prey: Option<BodyId>,
}

impl Errand {
    pub fn new(purpose: Purpose, goal: Goal, aim: Cell) -> Self {
        Self {
            purpose,
            goal,
            aim,
            rules: Rules::default(),
            allowance: None,
            prey: None,
        }
    }

    /// Whether any of several cells would do.
    pub fn is_flexible(&self) -> bool {
        !matches!(self.goal, Goal::Tile(_))
    }
}

/// A place along a path.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Cursor {
    pub path: Path,
    pub index: usize,
    /// The index of the first tile that may not be stepped onto.
    pub barred_from: usize,
    pub detour: Option<Detour>,
}

/// The part of a path that makes way for other bodies, or goes round them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Detour {
    /// The steps that the path has after it.
    pub steps_after: usize,
    /// What it added to the cost.
    pub excess: Cost,
}

impl Cursor {
    pub fn new(path: Path) -> Self {
        Self {
            barred_from: path.tiles().len(),
            index: 0,
            detour: None,
            path,
        }
    }

    /// What the detour that it is on has added to the cost.
    pub fn excess(&self) -> Cost {
        let detour = self
            .detour
            .filter(|detour| self.steps_left() > detour.steps_after);
        detour.map_or(Cost::ZERO, |detour| detour.excess)
    }

    /// Whether it is going a long way round, which a goal that moves should not cut short.
    pub fn is_on_long_detour(&self) -> bool {
        self.excess() >= LONG_DETOUR
    }

    pub fn steps_left(&self) -> usize {
        self.path.steps() - self.index
    }

    /// The steps before the path ends or is barred.
    pub fn open_steps(&self) -> usize {
        self.barred_from.saturating_sub(self.index + 1)
    }

    pub fn cost_left(&self) -> Cost {
        self.path.cost() - self.path.running_costs()[self.index]
    }

    /// The cell `ahead` steps on.
    #[inline]
    pub fn cell(&self, lattice: &Lattice, ahead: usize) -> Option<Cell> {
        lattice.cell(*self.path.tiles().get(self.index + ahead)?)
    }

    /// The cells after the present one.
    pub fn cells(&self, lattice: &Lattice) -> impl Iterator<Item = Cell> + Clone {
        (self.path.tiles()[self.index + 1..].iter()).filter_map(|&pos| lattice.cell(pos))
    }

    /// The open steps, as they were when they were planned.
    pub fn hops(&self, lattice: &Lattice) -> impl Iterator<Item = Hop> + Clone {
        (self.index + 1..self.barred_from).map(|index| self.path.hop(lattice, index))
    }
}

/// Why a body wants another route, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Reason {
    Placing,
    HeldUp,
    Traffic,
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Route {
    pub cursor: Cursor,
    pub errand: Errand,
    /// The cell that it has claimed as its own within a flexible goal.
    pub place: Option<Cell>,
    /// While it gets out of a large unit's way, where it will wait and for how many seconds. The
    /// place is counted in steps from the end, which no change to the way there can alter.
    pub refuge: Option<(usize, f64)>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub band: Option<Band>,
    /// The steps until it next weighs the oncoming traffic.
    pub steps_to_survey: usize,
    /// The errand's rules, as worked out for a version of the grid.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub overrides: Option<(GridVersion, Arc<Overrides>)>,
}

impl Route {
    pub fn new(cursor: Cursor, errand: Errand) -> Self {
        Self {
            cursor,
            errand,
            place: None,
            refuge: None,
            band: None,
            steps_to_survey: 0,
            overrides: None,
        }
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.errand.purpose, Purpose::Travel | Purpose::Transit)
    }

    /// The steps that lead on without a break or a refuge.
    pub fn horizon(&self) -> usize {
        let to_refuge = self
            .refuge
            .map(|(after, _)| self.cursor.steps_left().saturating_sub(after));
        self.cursor
            .open_steps()
            .min(to_refuge.unwrap_or(usize::MAX))
    }
}

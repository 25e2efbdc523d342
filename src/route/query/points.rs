//! Movement points, for games that move in turns.

use bevy::reflect::Reflect;

use crate::grid::Cost;

/// What a unit may spend on each turn. See [`Rules::in_turns`](super::Rules::in_turns).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
#[doc(alias = "action points", alias = "turn-based")]
pub struct MovePoints {
    /// What it has at the start of a turn.
    pub per_turn: Cost,
    /// What it has left of this turn, up to `per_turn`.
    pub left: Cost,
    /// What becomes of a step that costs more than is left.
    pub last_step: LastStep,
}

/// The rule for a step that a unit cannot pay for in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum LastStep {
    /// It waits for the next turn. A step that costs more than a whole turn's points takes a whole turn.
    Waits,
    /// Any point that is left pays for it.
    TakesTheRest,
}

/// The clock of a search in turns is `turns ended × per_turn + points spent of this one`.
impl MovePoints {
    /// More would overflow a search's records.
    const MOST: u64 = 1 << 40;

    /// A unit at the start of its turn.
    pub fn new(per_turn: impl Into<Cost>, last_step: LastStep) -> Self {
        let per_turn = per_turn.into();
        Self {
            per_turn,
            left: per_turn,
            last_step,
        }
    }

    /// The same unit, part of the way through its turn.
    pub fn with_left(self, left: impl Into<Cost>) -> Self {
        Self {
            left: left.into(),
            ..self
        }
    }

    pub(crate) fn whole_turn(self) -> u64 {
        self.per_turn.0.clamp(1, Self::MOST)
    }

    pub(crate) fn clock_at_start(self) -> u64 {
        self.whole_turn().saturating_sub(self.left.0)
    }

    /// Whether a unit that had `left`, and has spent `before` of it, can take a `step`.
    pub(crate) fn allow(self, left: u64, before: u64, step: u64) -> bool {
        match self.last_step {
            LastStep::Waits => before + step <= left || (before == 0 && left >= self.whole_turn()),
            LastStep::TakesTheRest => before < left,
        }
    }

    /// The clock after steps that cost `before` and then `step`, all taken in this turn or all in the next.
    pub(crate) fn clock_after(self, clock: u64, before: u64, step: u64) -> Option<u64> {
        let (whole, left) = (
            self.whole_turn(),
            self.whole_turn() - clock % self.whole_turn(),
        );
        let mut turns = [(clock, left), (clock + left, whole)].into_iter();
        let (start, left) = turns.find(|&(_, left)| self.allow(left, before, step))?;
        Some(start + left.min(before + step))
    }

    /// A lower bound on the clock that a way of `cost` takes, if no step costs over `costliest`:
    /// `(cost - K) × per_turn / K`, where `K` is the most that one turn can cover.
    pub(crate) fn least_time(self, cost: u64, costliest: u64) -> u64 {
        let most = match self.last_step {
            LastStep::Waits if costliest <= self.whole_turn() => return cost,
            LastStep::Waits => costliest,
            LastStep::TakesTheRest => self.whole_turn() + costliest,
        };
        (u128::from(cost.saturating_sub(most)) * u128::from(self.whole_turn()) / u128::from(most))
            as u64
    }
}

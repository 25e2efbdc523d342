//! How much work per tick may do, and how much of that is left.

use bevy::prelude::*;

use crate::search::Budget;

/// How much work the plugin does each tick, over all grids. What does not fit waits for the next.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[doc(alias = "time slicing")]
pub struct PathBudget {
    /// Node expansions, or other work of the same size. The default is 16,384; 0 pauses the service.
    pub nodes_per_tick: u32,
}

impl PathBudget {
    /// As much as there is to do.
    pub const UNLIMITED: Self = Self::new(u32::MAX);

    /// A budget of so many nodes per tick.
    pub const fn new(nodes_per_tick: u32) -> Self {
        Self { nodes_per_tick }
    }
}

impl Default for PathBudget {
    fn default() -> Self {
        Self::new(16_384)
    }
}

#[derive(Resource, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct TickBudget {
    /// What is left of this tick's [`PathBudget`].
    pub budget: Budget,
    /// Counts the ticks.
    pub number: u64,
    /// Counts the places that fields have taken in their queue.
    pub field_turns: u64,
    /// What moving the occupants has borrowed from the ticks to come, and the most that it may.
    debt: u64,
    credit: u64,
}

impl TickBudget {
    /// Lets making way borrow little on this tick, as followers stand for want of a path.
    pub fn limit_credit(&mut self) {
        self.credit /= 4;
    }

    /// Lets `work` spend what is left, and up to half of the next tick's budget, and returns what it
    /// spent. Searches would otherwise leave nothing for making way.
    pub fn with_credit(&mut self, work: impl FnOnce(&mut Budget)) -> u64 {
        let available = (self.budget.left() + self.credit).saturating_sub(self.debt);
        let spent = Budget::new(available).lend(available, work);
        let owed = self.debt + spent;
        self.debt = owed - self.budget.spend(owed);
        spent
    }
}

pub(crate) fn open_budget(whole: Res<PathBudget>, mut tick: ResMut<TickBudget>) {
    tick.number += 1;
    tick.budget = Budget::new(whole.nodes_per_tick.into());
    tick.credit = tick.budget.half(tick.number);
    let repaid = tick.debt.min(tick.credit);
    tick.debt -= tick.budget.spend(repaid);
}

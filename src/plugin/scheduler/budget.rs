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

#[derive(Resource, Default)]
pub(crate) struct TickBudget {
    /// What is left of this tick's [`PathBudget`].
    pub budget: Budget,
    /// Counts the ticks.
    pub number: u64,
}

pub(crate) fn open_budget(whole: Res<PathBudget>, mut tick: ResMut<TickBudget>) {
    tick.number += 1;
    tick.budget = Budget::new(whole.nodes_per_tick.into());
}

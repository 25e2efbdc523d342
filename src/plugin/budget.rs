//! How much work a tick may do, and how much of that is left.

use bevy::prelude::*;

/// How much work the plugin does each tick, over all grids. What does not fit waits for the next.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct PathBudget {
    /// Node expansions, or other work of the same size. The default is 16,384; 0 pauses the service.
    pub nodes_per_tick: u32,
}

impl PathBudget {
    /// As much as there is to do.
    pub const UNLIMITED: Self = Self::new(u32::MAX);

    /// A budget of so many nodes a tick.
    pub const fn new(nodes_per_tick: u32) -> Self {
        Self { nodes_per_tick }
    }
}

impl Default for PathBudget {
    fn default() -> Self {
        Self::new(16_384)
    }
}

/// What is left of this tick's [`PathBudget`].
#[derive(Resource, Default)]
pub(super) struct Allowance {
    pub left: u64,
    pub tick: u64,
}

pub(super) fn open_allowance(budget: Res<PathBudget>, mut allowance: ResMut<Allowance>) {
    allowance.tick += 1;
    allowance.left = budget.nodes_per_tick.into();
}

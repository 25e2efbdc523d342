//! How to search.

use core::fmt;
use std::sync::Arc;

use bevy::prelude::{Component, Reflect, ReflectComponent, ReflectDefault};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, Steps, Topology},
    route::{Callback, DistanceMetric, Formula},
    search::{Algorithm, Guarantee, Strategy, Weight},
};

/// Above the cost of any path, and low enough to be weighted and added to.
pub(crate) const GREATEST_ESTIMATE: u64 = 1 << 43;

/// How paths are searched for. The default always finds the cheapest.
///
/// As a component it sets the search for a grid; a [`PathQuery`](super::PathQuery) can override it.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[must_use]
pub struct SearchSettings {
    /// Which search to run.
    pub algorithm: Algorithm,
    /// How to estimate the cost still to go.
    pub heuristic: Heuristic,
    /// What the estimate is multiplied by.
    pub weight: Weight,
    /// How exact searches skip equally cheap alternatives.
    pub pruning: Pruning,
}

impl SearchSettings {
    /// The same settings with another algorithm.
    pub fn with_algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// The same settings with another heuristic.
    pub fn with_heuristic(self, heuristic: Heuristic) -> Self {
        Self { heuristic, ..self }
    }

    /// The same settings with another weight.
    pub fn with_weight(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }

    /// The same settings with other pruning.
    pub fn with_pruning(self, pruning: Pruning) -> Self {
        Self { pruning, ..self }
    }

    /// What these settings promise on a grid of the given topology.
    pub fn guarantee(&self, topology: Topology) -> Guarantee {
        self.guarantee_for(Steps::new(topology))
    }

    /// Whether a search with these settings uses the grid's landmark tables.
    pub fn reads_landmarks(&self) -> bool {
        self.algorithm.is_informed()
            && self.algorithm != Algorithm::Hierarchical
            && match &self.heuristic {
                Heuristic::Formula(formula) => formula.reads_landmarks(),
                other => matches!(other, Heuristic::Auto | Heuristic::Landmarks),
            }
    }

    pub(crate) fn guarantee_for(&self, steps: Steps) -> Guarantee {
        self.strategy().guarantee(match &self.heuristic {
            Heuristic::Auto | Heuristic::Landmarks => Some(1.0),
            Heuristic::Custom(custom) => custom.is_admissible.then_some(1.0),
            Heuristic::Formula(formula) => formula.overestimate(steps),
            fixed => Some(DistanceMetric::new(fixed, steps, 1).overestimate(steps)),
        })
    }

    pub(crate) fn strategy(&self) -> Strategy {
        Strategy {
            algorithm: self.algorithm,
            weight: self.weight,
        }
    }
}

/// An estimate of the cost still to go. The distances are scaled by the cheapest tile in use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Heuristic {
    /// The strongest admissible one: the grid's own distance, and landmarks where they pay.
    /// An exact A* may also run from the goal to the start, if they suit that better.
    #[default]
    Auto,
    /// No estimate.
    Zero,
    /// Edge steps only. It overestimates wherever a diagonal costs less than 2.
    Manhattan,
    /// Diagonals as cheap as edge steps.
    Chebyshev,
    /// Diagonals at the grid's diagonal cost, or at √2 if it has none.
    Octile,
    /// The straight line.
    Euclidean,
    /// Steps between hexes.
    Hex,
    /// The greater of the grid's own distance and every landmark table that is ready.
    Landmarks,
    /// The game's own function.
    Custom(CustomHeuristic),
    /// A formula over the others, which can be written in the tuner and saved.
    Formula(Formula),
}

impl Heuristic {
    /// Every heuristic but [`Heuristic::Custom`] and [`Heuristic::Formula`].
    pub const BUILT_IN: [Self; 8] = [
        Self::Auto,
        Self::Zero,
        Self::Manhattan,
        Self::Chebyshev,
        Self::Octile,
        Self::Euclidean,
        Self::Hex,
        Self::Landmarks,
    ];

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_))
    }

    /// Whether it is the game's own, and so may be inconsistent in any way.
    pub(crate) fn is_own(&self) -> bool {
        matches!(self, Self::Custom(_) | Self::Formula(_))
    }

    /// Whether it is a custom one that was loaded without its function.
    pub(crate) fn is_lost(&self) -> bool {
        matches!(self, Self::Custom(custom) if !custom.has_function())
            || matches!(self, Self::Formula(formula) if formula.parsed().is_none())
    }

    /// `estimate(from, to)`, which the game vouches is never more than the cheapest cost.
    pub fn admissible(estimate: impl Fn(TilePos, TilePos) -> Cost + Send + Sync + 'static) -> Self {
        Self::Custom(CustomHeuristic {
            estimate: Callback(Some(Arc::new(estimate))),
            is_admissible: true,
        })
    }

    /// `estimate(from, to)`, which may be too high. Its paths guarantee nothing.
    pub fn inadmissible(
        estimate: impl Fn(TilePos, TilePos) -> Cost + Send + Sync + 'static,
    ) -> Self {
        Self::Custom(CustomHeuristic {
            estimate: Callback(Some(Arc::new(estimate))),
            is_admissible: false,
        })
    }
}

impl fmt::Display for Heuristic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Custom(_) => f.pad("Custom"),
            Self::Formula(_) => f.pad("Formula"),
            built_in => f.pad(&format!("{built_in:?}")),
        }
    }
}

/// A function made by [`Heuristic::admissible`] or [`Heuristic::inadmissible`].
///
/// It is not saved: a loaded one is reported, and estimates zero until the game sets it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CustomHeuristic {
    #[reflect(ignore, clone)]
    #[cfg_attr(feature = "serde", serde(skip))]
    estimate: Callback<dyn Fn(TilePos, TilePos) -> Cost + Send + Sync>,
    is_admissible: bool,
}

impl CustomHeuristic {
    /// False for one that was loaded, and so has lost its function.
    pub fn has_function(&self) -> bool {
        self.estimate.0.is_some()
    }

    pub(crate) fn estimate(&self, from: TilePos, to: TilePos) -> u64 {
        (self.estimate.0.as_ref()).map_or(0, |estimate| estimate(from, to).0.min(GREATEST_ESTIMATE))
    }
}

/// How an exact search skips equally cheap alternatives. It never changes the cost found.
///
/// Jumps apply to every grid but one whose diagonals cost 2 or more. `Neighbours` applies to eight-way
/// grids with a diagonal cost between 1 and 2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "JPS", alias = "jump point search")]
pub enum Pruning {
    /// Jump points, except on short trips and on maps with hardly any uniform ground.
    #[default]
    Auto,
    /// Cross uniform ground in jumps, expanding only the tiles where a path may turn.
    JumpPoints,
    /// Expand tile by tile, but on uniform ground try only the steps that put diagonals first.
    Neighbours,
    /// Try every step from every tile.
    Off,
}

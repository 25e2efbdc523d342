//! The family of algorithms, and what each promises.

use core::{fmt, hash};

use bevy::reflect::{Reflect, std_traits::ReflectDefault};

/// Which search to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Algorithm {
    /// Least cost so far plus estimate. With a [`Weight`] above 1 this is weighted A*.
    #[default]
    AStar,
    /// Least cost so far, with no estimate.
    Dijkstra,
    /// Least estimate, whatever the cost so far.
    Greedy,
    /// Fewest steps, whatever they cost.
    BreadthFirst,
    /// Newest node first. A node is marked when pushed, so a limit can hide a path within it.
    DepthFirst {
        /// The most steps a path may take.
        depth_limit: Option<u32>,
    },
    /// Iterative-deepening A*, which remembers only its current path. It suits puzzles; on open
    /// ground its time grows exponentially.
    IdaStar {
        /// The expansions after which it gives up.
        node_limit: u64,
    },
    /// A* from gate to gate of a grid's hierarchy. It finds a path whenever there is one, which
    /// mostly costs a few percent more than the cheapest. Short trips and queries with their own
    /// rules get the cheapest. On a graph of your own it is A*.
    #[doc(alias = "HPA*")]
    Hierarchical,
}

impl Algorithm {
    /// Depth-first with no depth limit.
    pub const DEPTH_FIRST: Self = Self::DepthFirst { depth_limit: None };
    /// IDA* that gives up after a million expansions.
    pub const IDA_STAR: Self = Self::IdaStar {
        node_limit: 1_000_000,
    };

    /// Whether the algorithm reads a heuristic.
    pub(crate) fn is_informed(self) -> bool {
        matches!(
            self,
            Self::AStar | Self::Greedy | Self::IdaStar { .. } | Self::Hierarchical
        )
    }

    /// Whether the algorithm reads a [`Weight`].
    pub(crate) fn is_weighted(self) -> bool {
        matches!(self, Self::AStar | Self::IdaStar { .. })
    }

    pub(crate) fn node_limit(self) -> u64 {
        match self {
            Self::IdaStar { node_limit } => node_limit,
            _ => u64::MAX,
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::AStar => "A*",
            Self::Dijkstra => "Dijkstra",
            Self::Greedy => "Greedy",
            Self::BreadthFirst => "BFS",
            Self::DepthFirst { .. } => "DFS",
            Self::IdaStar { .. } => "IDA*",
            Self::Hierarchical => "Hierarchy",
        })
    }
}

/// What the estimate is multiplied by. Above 1 it trades path cost for time.
#[derive(Clone, Copy, Debug, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "f32", into = "f32")
)]
#[doc(alias = "weighted A*")]
pub struct Weight(f32);

/// A weight that is not a number from 0 to 1000.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a weight must be from 0 to 1000, not {0}")]
pub struct InvalidWeight(pub f32);

impl Weight {
    /// The estimate as it is.
    pub const ONE: Self = Self(1.0);

    /// A weight from 0 to 1000.
    ///
    /// # Errors
    /// [`InvalidWeight`] outside that range.
    pub fn new(weight: f32) -> Result<Self, InvalidWeight> {
        if (0.0..=1000.0).contains(&weight) {
            Ok(Self(weight))
        } else {
            Err(InvalidWeight(weight))
        }
    }

    /// The weight in force: 1 if reflection wrote a value that [`Weight::new`] refuses.
    pub fn get(self) -> f32 {
        Self::new(self.0).unwrap_or(Self::ONE).0
    }
}

impl Default for Weight {
    fn default() -> Self {
        Self::ONE
    }
}

impl PartialEq for Weight {
    fn eq(&self, other: &Self) -> bool {
        self.get().to_bits() == other.get().to_bits()
    }
}

impl Eq for Weight {}

impl hash::Hash for Weight {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.get().to_bits().hash(state);
    }
}

impl TryFrom<f32> for Weight {
    type Error = InvalidWeight;

    fn try_from(weight: f32) -> Result<Self, InvalidWeight> {
        Self::new(weight)
    }
}

impl From<Weight> for f32 {
    fn from(weight: Weight) -> Self {
        weight.get()
    }
}

/// How near to the cheapest a result is known to be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Guarantee {
    /// No path costs less.
    Cheapest,
    /// The cost is at most this many times the cheapest.
    Within(f32),
    /// The path can be walked, and that is all.
    Nothing,
}

impl Guarantee {
    /// The most that the cost can be, as a multiple of the cheapest.
    pub fn factor(self) -> Option<f32> {
        match self {
            Self::Cheapest => Some(1.0),
            Self::Within(factor) => Some(factor),
            Self::Nothing => None,
        }
    }
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cheapest => f.pad("cheapest"),
            Self::Within(factor) => f.pad(&format!("within {factor:.2}× of cheapest")),
            Self::Nothing => f.pad("no guarantee"),
        }
    }
}

/// An algorithm with its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    /// Which search to run.
    pub algorithm: Algorithm,
    /// Read by A* and IDA* only.
    pub weight: Weight,
}

impl From<Algorithm> for Strategy {
    fn from(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            weight: Weight::ONE,
        }
    }
}

impl Strategy {
    /// What the strategy promises when its estimates are at most `overestimate` times the true
    /// cost: 1 for an admissible heuristic, `None` if nothing is known.
    pub fn guarantee(self, overestimate: Option<f32>) -> Guarantee {
        match overestimate.map(|factor| factor * self.weight.get()) {
            _ if self.algorithm == Algorithm::Dijkstra => Guarantee::Cheapest,
            _ if !self.algorithm.is_weighted() => Guarantee::Nothing,
            Some(..=1.0) => Guarantee::Cheapest,
            Some(factor) => Guarantee::Within(factor),
            None => Guarantee::Nothing,
        }
    }

    pub(crate) fn order(self) -> SearchOrder {
        let (ranking, revisit) = match self.algorithm {
            Algorithm::AStar | Algorithm::IdaStar { .. } if self.weight != Weight::ONE => {
                let weight = (self.weight.get() * WEIGHT_UNIT as f32) as u64;
                (Ranking::Weighted(weight), Revisit::Always)
            }
            Algorithm::AStar | Algorithm::IdaStar { .. } => (Ranking::Sum, Revisit::Always),
            Algorithm::Hierarchical => (Ranking::Sum, Revisit::WhileOpen),
            Algorithm::Dijkstra => (Ranking::Cost, Revisit::Always),
            Algorithm::Greedy => (Ranking::Estimate, Revisit::WhileOpen),
            Algorithm::BreadthFirst | Algorithm::DepthFirst { .. } => {
                (Ranking::Cost, Revisit::Never)
            }
        };
        SearchOrder { ranking, revisit }
    }
}

const WEIGHT_UNIT: u64 = 1024;

#[derive(Clone, Copy, Debug)]
enum Ranking {
    Sum,
    Cost,
    Estimate,
    /// The estimate counts for this many [`WEIGHT_UNIT`]ths.
    Weighted(u64),
}

/// When a cheaper way to a known node replaces the recorded one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Revisit {
    Always,
    WhileOpen,
    Never,
}

/// A strategy as the loop sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchOrder {
    ranking: Ranking,
    pub revisit: Revisit,
}

impl SearchOrder {
    pub const CHEAPEST: Self = Self {
        ranking: Ranking::Sum,
        revisit: Revisit::Always,
    };

    #[inline(always)]
    pub fn key(self, cost: u64, estimate: u64) -> u64 {
        match self.ranking {
            Ranking::Sum => cost.saturating_add(estimate),
            Ranking::Cost => cost,
            Ranking::Estimate => estimate,
            Ranking::Weighted(weight) => {
                cost.saturating_add(estimate.saturating_mul(weight) / WEIGHT_UNIT)
            }
        }
    }
}

//! Searching any graph. Nothing here knows of tiles.
//!
//! Describe the graph as a [`Problem`] and call [`solve`], or step a [`Solver`]:
//!
//! ```
//! use bevy_tilepath::search::{Problem, Strategy, solve};
//!
//! /// Reach 100 by adding one or doubling.
//! struct Counting;
//!
//! impl Problem for Counting {
//!     type Node = u32;
//!
//!     fn successors(&self, n: u32) -> impl IntoIterator<Item = (u32, u64)> {
//!         [(n + 1, 1), (n * 2, 1)].into_iter().filter(|&(next, _)| next <= 100)
//!     }
//!
//!     fn is_goal(&self, n: u32) -> bool {
//!         n == 100
//!     }
//! }
//!
//! let solution = solve(Counting, 1, Strategy::default())?;
//! assert_eq!(solution.nodes, [1, 2, 3, 6, 12, 24, 25, 50, 100]);
//! # Ok::<(), bevy_tilepath::search::SearchError>(())
//! ```

mod best_first;
mod buckets;
mod budget;
mod flood;
mod frontier;
mod graph;
mod ida_star;
mod seen;
mod solver;
mod strategy;
mod violations;

pub use self::{best_first::*, solver::*, strategy::*};
pub(crate) use self::{
    buckets::*, budget::*, flood::*, frontier::*, graph::*, ida_star::*, seen::*, violations::*,
};

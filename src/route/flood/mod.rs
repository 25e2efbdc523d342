//! Queries that flood outwards with no heuristic (Dijkstra's algorithm): movement ranges, searches
//! shared by many units, and flow fields.

mod field;
mod local;
mod range;
mod shared_goal;

pub use self::{field::*, range::*};
pub(crate) use self::{local::*, shared_goal::*};

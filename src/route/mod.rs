//! Questions about a [`Grid`](crate::grid::Grid), and their answers. Nothing here knows of entities.

mod cache;
mod expand;
mod flood;
mod heuristic;
mod mend;
mod path;
mod planner;
mod query;
mod sealing;
mod searcher;
mod validate;

pub use self::{cache::*, flood::*, path::*, query::*, searcher::*};
pub(crate) use self::{expand::*, heuristic::*, mend::*, planner::*, validate::*};

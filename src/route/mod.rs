//! Questions about a [`Grid`](crate::grid::Grid), and their answers. Nothing here knows of entities.

mod cache;
mod callback;
mod cell_set;
mod crowd;
mod dominance;
mod engine;
mod error;
mod field;
mod goal;
mod graphs;
mod ground;
mod guide;
mod heading;
mod judge;
mod jumps;
mod legs;
mod line;
mod path;
mod plan;
mod query;
mod range;
mod records;
mod ring;
mod rules;
mod searcher;
mod settings;
mod shape;
mod smooth;
mod straighten;
mod targets;
mod ties;
mod trail;

pub use cache::{CacheSettings, CacheStats, PathCache};
pub use error::PathError;
pub use field::{FlowField, Source};
pub use goal::Goal;
pub use path::{Path, PathResult, Waypoint};
pub use query::{InWall, PathQuery, Smoothing};
pub use range::MovementRange;
pub use rules::Rules;
pub use searcher::{Explored, Searcher};
pub use settings::{CustomHeuristic, Heuristic, Pruning, SearchSettings};

pub(crate) use crowd::CrowdSearch;
pub(crate) use judge::{Verdict, is_intact, judge, repriced, still_fails};

use cell_set::CellSet;
use ground::{Ground, Patch};
use guide::Guide;
use path::{Ending, Route};
use plan::{Method, Plan};
use records::{Reached, Records, Via, Way};
use shape::{Bounds, Shape};
use targets::Ends;
use trail::{Label, Trail};

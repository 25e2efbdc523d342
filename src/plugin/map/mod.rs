//! Grids as entities: their components, mirroring tiles into them, and where they lie in the world.

mod ancestry;
mod area_table;
mod box_index;
mod components;
mod mirror;
mod placement;
mod state;

pub(crate) use self::{ancestry::*, area_table::*, box_index::*, mirror::*, placement::*};
pub use self::{components::*, state::*};

//! A grid's settings as one value, which a game can save, load and apply (feature `serde`).
//!
//! ```no_run
//! # use bevy::prelude::*;
//! use bevy_tilepath::tuning::Tuning;
//!
//! fn tune(mut commands: Commands, tilemap: Entity) -> Result {
//!     commands.entity(tilemap).queue(Tuning::load("tuning.ron")?);
//!     Ok(())
//! }
//! ```

mod file;
mod omitted;
mod rust;

use std::{io, path::PathBuf};

use bevy::prelude::*;

use crate::{
    grid::{LandmarkSettings, Movement},
    plugin::{NavGrid, NavProfile, PathBudget},
    route::{CacheSettings, SearchSettings},
};

pub use omitted::Omitted;

/// Everything that the tuner can change. As an entity command it is [applied](Self::apply_to) to
/// that entity.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// How the grid is searched.
    pub search: SearchSettings,
    /// How units move. A profile shares it, like the next two, with the grid that it is derived from.
    pub movement: Movement,
    /// How many landmark tables are kept.
    pub landmarks: LandmarkSettings,
    /// How much the caches hold.
    pub cache: CacheSettings,
    /// The work per tick, which all grids share.
    pub budget: PathBudget,
    /// The settings that its file left out. They read as their defaults, and are not applied.
    pub omitted: Omitted,
}

/// Tunings are equal if their settings are.
impl PartialEq for Tuning {
    fn eq(&self, other: &Self) -> bool {
        (&self.search, self.movement, self.landmarks)
            == (&other.search, other.movement, other.landmarks)
            && (self.cache, self.budget) == (other.cache, other.budget)
    }
}

/// Why a [`Tuning`] could not be read, written or applied. No setting has then changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TuningError {
    /// The file could not be read or written.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The text is not a tuning file that this release reads.
    #[error("line {line}, {}: {reason}", field.as_deref().unwrap_or("outside any field"))]
    Invalid {
        /// The field at fault, such as `search.weight`.
        field: Option<String>,
        /// Its line, counted from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// The entity is not a grid.
    #[error("{0} has neither a NavGrid nor a NavProfile of one")]
    NoGrid(Entity),
}

impl Tuning {
    /// The present settings of an entity with a [`NavGrid`] or a [`NavProfile`].
    ///
    /// # Errors
    /// [`TuningError::NoGrid`].
    pub fn of(world: &World, grid: Entity) -> Result<Self, TuningError> {
        let (_, nav) = base_of(world, grid)?;
        Ok(Self {
            search: world.get(grid).cloned().unwrap_or_default(),
            movement: nav.movement,
            landmarks: nav.landmarks,
            cache: nav.cache,
            budget: world.get_resource().copied().unwrap_or_default(),
            omitted: Omitted::default(),
        })
    }

    /// Gives these settings to an entity with a [`NavGrid`] or a [`NavProfile`].
    ///
    /// What its file left out stays as it is. So does a custom heuristic, which a file can only name.
    ///
    /// # Errors
    /// [`TuningError::NoGrid`].
    pub fn apply_to(&self, world: &mut World, grid: Entity) -> Result<(), TuningError> {
        let new = self.completed_by(&Self::of(world, grid)?);
        let (base, nav) = base_of(world, grid)?;
        let tuned = NavGrid {
            movement: new.movement,
            landmarks: new.landmarks,
            cache: new.cache,
            ..nav.clone()
        };
        if let Some(mut nav) = world.get_mut::<NavGrid>(base) {
            nav.set_if_neq(tuned);
        }
        if let Some(mut search) = world.get_mut::<SearchSettings>(grid) {
            search.set_if_neq(new.search);
        }
        world
            .get_resource_or_init::<PathBudget>()
            .set_if_neq(new.budget);
        Ok(())
    }
}

impl EntityCommand for Tuning {
    type Out = ();

    fn apply(self, entity: EntityWorldMut) {
        let grid = entity.id();
        if let Err(error) = self.apply_to(entity.into_world_mut(), grid) {
            warn!("the tuning was not applied: {error}");
        }
    }
}

/// The [`NavGrid`] that `grid` has, or is a profile of.
fn base_of(world: &World, grid: Entity) -> Result<(Entity, &NavGrid), TuningError> {
    let nav = |entity| Some((entity, world.get::<NavGrid>(entity)?));
    nav(grid)
        .or_else(|| nav(world.get::<NavProfile>(grid)?.grid))
        .ok_or(TuningError::NoGrid(grid))
}

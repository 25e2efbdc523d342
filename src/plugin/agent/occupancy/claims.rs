//! Who holds which tiles.

use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::SmallVec;

use crate::{
    grid::{Footprint, Grid, TileCost},
    plugin::Avoid,
    route::Rules,
};

/// The tiles that [`Occupant`](super::Occupant)s hold. It learns of a new one on the plugin's next tick.
#[derive(Resource, Default)]
pub struct Occupancy {
    /// By the entity with the `NavGrid`. A search keeps the table that it began with.
    tables: EntityHashMap<Arc<HolderTable>>,
    units: EntityHashMap<Claim>,
    /// The grid that each profile is derived from.
    bases: EntityHashMap<Entity>,
    /// Counts changes.
    pub(crate) generation: u64,
}

debug_by!(Occupancy {});

/// Why a unit cannot have a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClaimError {
    /// Another unit holds it, or is stepping across the way to it.
    #[error("{0} is in the way")]
    Taken(Entity),
    /// It is outside the grid.
    #[error("({}, {}) is off the map", .0.x, .0.y)]
    OffMap(TilePos),
    /// The unit is not an occupant of a grid, or the plugin has not yet seen it.
    #[error("the entity is not yet an occupant of a grid")]
    NotPlaced,
}

/// A game may put several units on one tile.
#[derive(Clone, Default)]
struct HolderTable(HashMap<TilePos, SmallVec<[Entity; 1]>>);

impl HolderTable {
    fn holders(&self, pos: TilePos) -> &[Entity] {
        self.0.get(&pos).map_or(&[], |holders| holders)
    }

    /// A unit that holds any of `tiles`, apart from those that `unit` already has.
    fn rival(&self, unit: Entity, tiles: impl Iterator<Item = TilePos>) -> Option<Entity> {
        let mut held = tiles.map(|pos| self.holders(pos));
        held.find_map(|holders| {
            holders
                .first()
                .copied()
                .filter(|_| !holders.contains(&unit))
        })
    }
}

#[derive(Clone)]
pub(crate) struct Claim {
    base: Entity,
    footprint: Footprint,
    avoid: Avoid,
    tile: TilePos,
    /// The other end of the step that it is in the middle of.
    leaving: Option<TilePos>,
}

impl Claim {
    fn tiles(&self) -> impl Iterator<Item = TilePos> {
        let ends = [self.tile].into_iter().chain(self.leaving);
        ends.flat_map(|pos| self.footprint.at(pos))
    }
}

impl Occupancy {
    /// The unit that holds `pos` on `grid`, or on any grid that shares its tiles.
    pub fn holder(&self, grid: Entity, pos: TilePos) -> Option<Entity> {
        self.tables
            .get(&self.base(grid))?
            .holders(pos)
            .first()
            .copied()
    }

    /// The tile that `unit` is on, or is stepping onto.
    pub fn tile(&self, unit: Entity) -> Option<TilePos> {
        self.units.get(&unit).map(|claim| claim.tile)
    }

    /// The others as `unit` [avoids](super::Occupant::avoid) them now, for an immediate query or
    /// a range.
    pub fn rules(&self, unit: Entity) -> Rules {
        self.added_to(Rules::default(), unit)
    }

    /// Moves `unit` to `tile`, unless another is in the way. It is for a game that moves its own
    /// units, to call before each step. Walls are not looked at.
    ///
    /// # Errors
    /// A [`ClaimError`], and the unit then stays where it is.
    pub fn claim(&mut self, unit: Entity, tile: TilePos) -> Result<(), ClaimError> {
        self.check(unit, tile)?;
        self.begin_step(unit, tile);
        self.end_step(unit);
        Ok(())
    }

    /// Whether [`Self::claim`] would succeed.
    ///
    /// # Errors
    /// As [`Self::claim`].
    pub fn check(&self, unit: Entity, tile: TilePos) -> Result<(), ClaimError> {
        let claim = self.units.get(&unit).ok_or(ClaimError::NotPlaced)?;
        let table = self.tables.get(&claim.base).ok_or(ClaimError::NotPlaced)?;
        let lattice = &claim.footprint.lattice;
        lattice.cell(tile).ok_or(ClaimError::OffMap(tile))?;
        // Two diagonal steps can cross without sharing a tile.
        let crossing = || {
            lattice
                .direction(claim.tile, tile)
                .filter(|dir| dir.is_diagonal())?;
            let (from, to) = (lattice.coords_of(claim.tile), lattice.coords_of(tile));
            let [a, b] = [from.with_x(to.x), from.with_y(to.y)].map(|at| lattice.pos_at(at));
            let other = table.rival(unit, [a].into_iter())?;
            let Claim { tile, leaving, .. } = *self.units.get(&other)?;
            [(a, Some(b)), (b, Some(a))]
                .contains(&(tile, leaving))
                .then_some(other)
        };
        match table
            .rival(unit, claim.footprint.at(tile))
            .or_else(crossing)
        {
            Some(other) => Err(ClaimError::Taken(other)),
            None => Ok(()),
        }
    }

    /// Takes `tile`, which has been checked, and keeps the tile being left until [`Self::end_step`].
    pub(crate) fn begin_step(&mut self, unit: Entity, tile: TilePos) {
        let moved = self.units.get(&unit).map(|claim| Claim {
            tile,
            leaving: Some(claim.tile),
            ..claim.clone()
        });
        self.put(unit, moved);
    }

    pub(crate) fn end_step(&mut self, unit: Entity) {
        if let Some(claim) = self
            .units
            .get(&unit)
            .filter(|claim| claim.leaving.is_some())
        {
            let leaving = None;
            self.put(
                unit,
                Some(Claim {
                    leaving,
                    ..claim.clone()
                }),
            );
        }
    }

    /// `rules`, with the others as `unit` avoids them.
    pub(crate) fn added_to(&self, rules: Rules, unit: Entity) -> Rules {
        let claim = self
            .units
            .get(&unit)
            .filter(|claim| claim.avoid != Avoid::Never);
        let Some((claim, table)) = claim.and_then(|c| Some((c, self.tables.get(&c.base)?))) else {
            return rules;
        };
        let (table, footprint, avoid) = (table.clone(), claim.footprint, claim.avoid);
        rules.with_step_cost(move |_, to, cost| {
            match (table.rival(unit, footprint.at(to)), avoid, cost.get()) {
                (None, ..) => cost,
                (_, Avoid::Cost(extra), Some(cost)) => TileCost::new(cost.saturating_add(extra)),
                _ => TileCost::WALL,
            }
        })
    }

    /// Puts a unit where its components say, whoever else is there.
    pub(crate) fn place(&mut self, unit: Entity, occupant: &super::Occupant, grid: &Grid) {
        let (base, footprint) = (self.base(occupant.grid), grid.footprint());
        let (tile, avoid) = (occupant.tile, occupant.avoid);
        let old = self
            .units
            .get(&unit)
            .filter(|old| (old.base, old.footprint) == (base, footprint));
        let leaving = match old {
            Some(old) if (old.tile, old.avoid) == (tile, avoid) => return,
            Some(old) if old.tile == tile => old.leaving,
            // It has been turned back in mid-step.
            Some(old) if old.leaving == Some(tile) => Some(old.tile),
            _ => None,
        };
        self.put(
            unit,
            Some(Claim {
                base,
                footprint,
                avoid,
                tile,
                leaving,
            }),
        );
    }

    pub(crate) fn release(&mut self, unit: Entity) {
        self.put(unit, None);
    }

    /// Takes note of each profile, with the grid that it is derived from.
    pub(crate) fn set_bases(&mut self, bases: impl Iterator<Item = (Entity, Entity)>) {
        self.bases.clear();
        self.bases.extend(bases);
    }

    /// Replaces all that `unit` holds.
    fn put(&mut self, unit: Entity, claim: Option<Claim>) {
        if let Some(old) = self.units.remove(&unit)
            && let Some(table) = self.tables.get_mut(&old.base)
        {
            self.generation += 1;
            let HolderTable(table) = Arc::make_mut(table);
            for pos in old.tiles() {
                let holders = table.entry(pos).or_default();
                holders.retain(|holder| *holder != unit);
                if holders.is_empty() {
                    table.remove(&pos);
                }
            }
            if table.is_empty() && claim.as_ref().is_none_or(|new| new.base != old.base) {
                self.tables.remove(&old.base);
            }
        }
        if let Some(claim) = claim {
            self.generation += 1;
            let HolderTable(table) = Arc::make_mut(self.tables.entry(claim.base).or_default());
            for pos in claim.tiles() {
                table.entry(pos).or_default().push(unit);
            }
            self.units.insert(unit, claim);
        }
    }

    fn base(&self, grid: Entity) -> Entity {
        self.bases.get(&grid).copied().unwrap_or(grid)
    }
}

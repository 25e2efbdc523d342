//! Who holds which tiles.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Grid, TileCost},
    plugin::Occupant,
    route::{Hop, Rules},
    traffic::{Avoid, Body, BodyId, Control, GridKey, Traffic, crossing},
};

/// The tiles that [`Occupant`](super::Occupant)s hold. It learns of a new one on the plugin's next tick.
#[derive(Resource, Default)]
pub struct Occupancy {
    /// By the entity with the `NavGrid`.
    pub(crate) maps: EntityHashMap<MapTraffic>,
    /// Each unit's `NavGrid` and body.
    pub(super) units: EntityHashMap<(Entity, BodyId)>,
    /// The grid that each profile is derived from.
    pub(super) bases: EntityHashMap<Entity>,
    /// Whether the game has claimed a tile since the units were last looked at.
    pub(crate) has_claims: bool,
    pub(crate) work: u64,
}

debug_by!(Occupancy {});

/// The occupants of one grid and its profiles.
pub(crate) struct MapTraffic {
    pub traffic: Traffic,
    /// By the number of each body.
    pub units: Vec<Entity>,
}

impl MapTraffic {
    pub fn unit(&self, body: BodyId) -> Entity {
        self.units[body.0 as usize]
    }
}

/// Why a unit cannot have a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClaimError {
    /// Another unit holds it, or is stepping across the way to it.
    #[error("{0} is in the way")]
    Taken(Entity),
    /// It is outside the grid.
    #[error("({}, {}) is off the map", .0.x as i32, .0.y as i32)]
    OffMap(TilePos),
    /// The unit is not an occupant of a grid, or the plugin has not yet seen it.
    #[error("the entity is not yet an occupant of a grid")]
    NotPlaced,
}

impl Occupancy {
    /// The unit that holds `pos` on `grid`, or on any grid that shares its tiles: the one that is
    /// on it or stepping onto it, or else one that is stepping off.
    pub fn holder(&self, grid: Entity, pos: TilePos) -> Option<Entity> {
        let map = self.maps.get(&self.base(grid))?;
        let crowd = &map.traffic.crowd;
        Some(map.unit(crowd.holders.at(crowd.lattice.cell(pos)?).next()?))
    }

    /// The tile that `unit` is on, or is stepping onto.
    pub fn tile(&self, unit: Entity) -> Option<TilePos> {
        let (map, id) = self.find(unit)?;
        let crowd = &map.traffic.crowd;
        Some(crowd.lattice.pos(crowd[id].cell))
    }

    /// The [budget](crate::plugin::PathBudget) that has been spent on making way and going round.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// All the others, as `unit` [avoids](super::Occupant::avoid) them, for an immediate query or
    /// a range. The rules keep the positions that they were made with.
    pub fn rules(&self, unit: Entity) -> Rules {
        let Some((map, id)) = self.find(unit) else {
            return Rules::default();
        };
        let crowd = &map.traffic.crowd;
        let (footprint, avoid) = (crowd[id].footprint, crowd[id].conduct.avoid);
        if avoid == Avoid::Never {
            return Rules::default();
        }
        let holders = crowd.holders.clone();
        Rules::default().with_step_cost(move |_, to, cost| {
            let rival =
                (footprint.lattice.cell(to)).and_then(|to| holders.rival(id, &footprint.cells(to)));
            match (rival, avoid, cost.get()) {
                (None, ..) => cost,
                (_, Avoid::Cost(extra), Some(cost)) => TileCost::new(cost.saturating_add(extra)),
                _ => TileCost::WALL,
            }
        })
    }

    /// Moves `unit` to `tile`, unless another is in the way. It is for a game that moves its own
    /// units, to call before each step. Walls are not looked at.
    ///
    /// # Errors
    /// A [`ClaimError`], and the unit then stays where it is.
    pub fn claim(&mut self, unit: Entity, tile: TilePos) -> Result<(), ClaimError> {
        self.check(unit, tile)?;
        self.has_claims = true;
        let (map, id) = self.find_mut(unit).ok_or(ClaimError::NotPlaced)?;
        let crowd = &mut map.traffic.crowd;
        crowd.put(
            id,
            crowd.lattice.cell(tile).ok_or(ClaimError::OffMap(tile))?,
        );
        Ok(())
    }

    /// Whether [`Self::claim`] would succeed.
    ///
    /// # Errors
    /// As [`Self::claim`].
    pub fn check(&self, unit: Entity, tile: TilePos) -> Result<(), ClaimError> {
        let (map, id) = self.find(unit).ok_or(ClaimError::NotPlaced)?;
        let (crowd, lattice) = (&map.traffic.crowd, &map.traffic.crowd.lattice);
        let (from, to) = (
            crowd[id].cell,
            lattice.cell(tile).ok_or(ClaimError::OffMap(tile))?,
        );
        let hop = Hop {
            from,
            to,
            dir: lattice.direction(lattice.pos(from), tile),
            cost: 0,
        };
        let rival = crowd.holders.rival(id, &crowd[id].footprint.cells(to));
        match rival.or_else(|| crossing(crowd, id, hop)) {
            Some(other) => Err(ClaimError::Taken(map.unit(other))),
            None => Ok(()),
        }
    }

    /// The entity with a unit's `NavGrid`, and its body.
    pub(crate) fn place_of(&self, unit: Entity) -> Option<(Entity, BodyId)> {
        self.units.get(&unit).copied()
    }

    /// What is left of the step of the body at a [place](Self::place_of).
    pub(crate) fn effort_left(&self, (base, id): (Entity, BodyId)) -> Option<f32> {
        Some(self.maps.get(&base)?.traffic.crowd.paces.effort_left(id))
    }

    pub(crate) fn find(&self, unit: Entity) -> Option<(&MapTraffic, BodyId)> {
        let (base, id) = self.units.get(&unit)?;
        Some((self.maps.get(base)?, *id))
    }

    pub(crate) fn find_mut(&mut self, unit: Entity) -> Option<(&mut MapTraffic, BodyId)> {
        let (base, id) = self.units.get(&unit)?;
        Some((self.maps.get_mut(base)?, *id))
    }

    /// The body of `other`, if it is on the same map as `unit`.
    pub(crate) fn body_beside(&self, unit: Entity, other: Entity) -> Option<BodyId> {
        let (ours, theirs) = (self.units.get(&unit)?, self.units.get(&other)?);
        (ours.0 == theirs.0).then_some(theirs.1)
    }

    /// The tile of `unit`, unless it holds the cell of `known`. Once that is unloaded, its cell may be another tile's.
    pub(crate) fn tile_other_than(&self, unit: Entity, known: TilePos) -> Option<TilePos> {
        let (map, id) = self.find(unit)?;
        let (lattice, cell) = (&map.traffic.crowd.lattice, map.traffic.crowd[id].cell);
        (lattice.stored(known) != Some(cell)).then(|| lattice.pos(cell))
    }

    /// The tile that `unit` is in the middle of stepping off.
    pub(crate) fn tile_being_left(&self, unit: Entity) -> Option<TilePos> {
        let (map, id) = self.find(unit)?;
        let crowd = &map.traffic.crowd;
        let hop = crowd[id].motion.as_ref()?.hop;
        hop.dir.map(|_| crowd.lattice.pos(hop.from))
    }

    /// Puts a unit on `cell` of `grid`, which is that of `occupant`, whoever else is there.
    pub(crate) fn place(&mut self, unit: Entity, occupant: &Occupant, grid: &Grid, cell: Cell) {
        let (base, key) = (self.base(occupant.grid), GridKey(occupant.grid.to_bits()));
        if let Some(&(old_base, id)) = self.units.get(&unit)
            && let Some(MapTraffic { traffic, .. }) = self.maps.get_mut(&old_base)
            && (old_base, traffic.crowd[id].grid) == (base, key)
            && grid.has_footprint(&traffic.crowd[id].footprint)
        {
            traffic.crowd.slide_to(grid.costmap.lattice);
            if traffic.crowd[id].cell != cell {
                traffic.crowd.put(id, cell);
            }
            return;
        }
        self.release(unit);
        let footprint = grid.footprint();
        if (self.maps.get(&base)).is_some_and(|map| {
            !map.traffic
                .crowd
                .lattice
                .shares_cells_with(&footprint.lattice)
        }) {
            self.maps.remove(&base);
            self.units.retain(|_, place| place.0 != base);
        }
        let map = self.maps.entry(base).or_insert_with(|| MapTraffic {
            traffic: Traffic::new(footprint.lattice),
            units: Vec::new(),
        });
        map.traffic.crowd.slide_to(footprint.lattice);
        let id = map.traffic.crowd.add(Body::new(
            key,
            footprint,
            cell,
            occupant.conduct(Control::Manual, false),
        ));
        map.units
            .resize(map.units.len().max(id.0 as usize + 1), unit);
        map.units[id.0 as usize] = unit;
        self.units.insert(unit, (base, id));
    }

    pub(crate) fn release(&mut self, unit: Entity) {
        if let Some((base, id)) = self.units.remove(&unit)
            && let Some(map) = self.maps.get_mut(&base)
        {
            map.traffic.crowd.remove(id);
            if map.traffic.crowd.is_empty() {
                self.maps.remove(&base);
            }
        }
    }

    /// Takes note of each profile, with the grid that it is derived from.
    pub(crate) fn set_bases(&mut self, bases: impl Iterator<Item = (Entity, Entity)>) {
        self.bases.clear();
        self.bases.extend(bases);
    }

    fn base(&self, grid: Entity) -> Entity {
        self.bases.get(&grid).copied().unwrap_or(grid)
    }
}

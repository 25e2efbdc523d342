//! The bodies, as a checkpoint holds them.

use bevy::{ecs::entity::MapEntities, prelude::*};

use crate::{
    plugin::{MapTraffic, Occupancy},
    traffic::{Crowd, GridKey, Traffic},
};

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SavedOccupancy {
    /// Each grid, its bodies and their units.
    maps: Vec<(Entity, Crowd, Vec<Entity>)>,
    bases: Vec<(Entity, Entity)>,
}

impl MapEntities for SavedOccupancy {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        for (base, crowd, units) in &mut self.maps {
            base.map_entities(mapper);
            for (id, body) in crowd.bodies_mut() {
                units[id.index()].map_entities(mapper);
                body.grid = GridKey(mapper.get_mapped(Entity::from_bits(body.grid.0)).to_bits());
            }
        }
        for (profile, base) in &mut self.bases {
            (*profile, *base) = (mapper.get_mapped(*profile), mapper.get_mapped(*base));
        }
    }
}

impl Occupancy {
    pub(crate) fn save(&mut self) -> SavedOccupancy {
        let save = |(&base, map): (&Entity, &mut MapTraffic)| {
            (base, map.traffic.crowd.saved(), map.units.clone())
        };
        SavedOccupancy {
            maps: self.maps.iter_mut().map(save).collect(),
            bases: self
                .bases
                .iter()
                .map(|(&profile, &base)| (profile, base))
                .collect(),
        }
    }

    pub(crate) fn restore(&mut self, saved: SavedOccupancy) {
        let mut old = core::mem::take(&mut self.maps);
        self.units.clear();
        for (base, mut crowd, units) in saved.maps {
            self.units.extend(
                crowd
                    .bodies_mut()
                    .map(|(id, _)| (units[id.index()], (base, id))),
            );
            // It has the memory for searches.
            let mut traffic = old
                .remove(&base)
                .map_or_else(|| Traffic::new(crowd.lattice), |map| map.traffic);
            traffic.crowd = crowd.restored();
            self.maps.insert(base, MapTraffic { traffic, units });
        }
        self.set_bases(saved.bases.into_iter());
    }
}

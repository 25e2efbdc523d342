//! Copying the plugin's state out of a world, and back in.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet, MapEntities},
    prelude::*,
};

use super::{
    Rerun,
    record::{Derived, Given},
};
use crate::{
    grid::{Grid, GridVersion, Identity},
    plugin::{
        Agent, Content, GridState, LastSerial, Load, Occupancy, Order, PathRequest, RequestTable,
        SavedOccupancy, Scheduler, Serial, TickBudget, TileMirror, TilePathSystems,
    },
};

#[derive(Clone, MapEntities)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct State {
    #[entities]
    records: Vec<Record>,
    #[entities]
    services: Vec<Service>,
    #[entities]
    occupancy: SavedOccupancy,
    #[entities]
    tilemaps: Vec<Tilemap>,
    tick: TickBudget,
    last_serial: LastSerial,
}

/// A unit, a field or a grid.
#[derive(Clone, MapEntities)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Record {
    #[entities]
    entity: Entity,
    #[entities]
    given: Given,
    #[entities]
    derived: Derived,
}

/// How a tilemap is read depends on the tiles that it first had.
#[derive(Clone, MapEntities)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Tilemap {
    #[entities]
    entity: Entity,
    content: Content,
}

/// The service of one grid's requests.
#[derive(Clone, MapEntities)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Service {
    #[entities]
    grid: Entity,
    #[entities]
    table: RequestTable,
    load: Load,
    version: Option<GridVersion>,
}

/// Every unit, field and grid, disabled or not, in order.
fn numbered(world: &World) -> Vec<EntityRef<'_>> {
    let serial = world.component_id::<Serial>();
    let archetypes = world
        .archetypes()
        .iter()
        .filter(|it| serial.is_some_and(|id| it.contains(id)));
    let mut entities: Vec<_> = archetypes
        .flat_map(|it| it.entities())
        .map(|it| world.entity(it.id()))
        .collect();
    entities.sort_by_cached_key(|entity| entity.get::<Serial>().copied());
    entities
}

impl State {
    pub fn of(world: &mut World) -> Self {
        let (occupancy, entities) = (world.resource_mut::<Occupancy>().save(), numbered(world));
        let record = |&it: &EntityRef| Record {
            entity: it.id(),
            given: Given::of(it),
            derived: Derived::of(it),
        };
        let service = |it: &EntityRef| {
            Some(Service {
                grid: it.id(),
                table: it.get::<RequestTable>()?.clone(),
                load: it.get::<Scheduler>()?.load.clone(),
                version: it.get::<GridState>()?.grid().map(Grid::version),
            })
        };
        Self {
            records: entities.iter().map(record).collect(),
            services: entities.iter().filter_map(service).collect(),
            occupancy,
            tilemaps: (world.resource::<TileMirror>().contents.iter())
                .map(|(&entity, &content)| Tilemap { entity, content })
                .collect(),
            tick: world.resource::<TickBudget>().clone(),
            last_serial: world.resource::<LastSerial>().clone(),
        }
    }

    pub fn restore(mut self, world: &mut World) {
        // Hooks run now, while the state that they tidy is still their own.
        for Record { entity, given, .. } in &mut self.records {
            if let Ok(mut entity) = world.get_entity_mut(*entity) {
                if let Some((saved, live)) = given.request.as_mut().zip(entity.get::<PathRequest>())
                {
                    saved.restore_functions(live);
                }
                core::mem::take(given).write_to(&mut entity);
            }
        }
        let known: EntityHashSet = self.records.iter().map(|record| record.entity).collect();
        let later: Vec<_> = numbered(world)
            .iter()
            .map(EntityRef::id)
            .filter(|it| !known.contains(it))
            .collect();
        later
            .iter()
            .for_each(|&entity| _ = take_orders_away(world, entity));
        world.flush();
        world
            .resource_mut::<TileMirror>()
            .contents
            .extend(self.tilemaps.iter().map(|it| (it.entity, it.content)));
        world.run_schedule(Rerun::Phase(TilePathSystems::Mirror));

        let renewals: EntityHashMap<_> = self
            .services
            .into_iter()
            .filter_map(|it| it.restore(world))
            .collect();
        world.resource_mut::<Occupancy>().restore(self.occupancy);
        self.records
            .into_iter()
            .for_each(|record| _ = record.restore(world, &renewals));
        world.insert_resource(self.tick);
        world.insert_resource(self.last_serial);
        later
            .into_iter()
            .for_each(|entity| _ = renumber(world, entity));

        for schedule in [
            Rerun::Phase(TilePathSystems::Judge),
            Rerun::Verify,
            Rerun::Settle,
        ] {
            world.run_schedule(schedule);
        }
    }
}

/// Undoes the making of a unit or a field since the checkpoint, which left the entity there.
fn take_orders_away(world: &mut World, entity: Entity) -> Option<()> {
    Given::default().write_to(&mut world.get_entity_mut(entity).ok()?);
    Some(())
}

/// Has an entity that the checkpoint lacks come after all that it has.
fn renumber(world: &mut World, entity: Entity) -> Option<()> {
    let mut entity = world.get_entity_mut(entity).ok()?;
    entity.remove::<Serial>();
    if entity.contains::<GridState>() {
        entity.insert((
            Serial::default(),
            RequestTable::default(),
            Scheduler::default(),
        ));
    }
    Some(())
}

/// What a grid's table and version were called in the checkpoint, and what they are called now.
struct Renewal {
    table: [Identity; 2],
    version: Option<[GridVersion; 2]>,
}

impl Service {
    fn restore(mut self, world: &mut World) -> Option<(Entity, Renewal)> {
        let mut entity = world.get_entity_mut(self.grid).ok()?;
        let (state, mut table, mut scheduler) = entity
            .get_components_mut::<(&GridState, &mut RequestTable, &mut Scheduler)>()
            .ok()?;
        let renewal = Renewal {
            table: [self.table.identity, table.identity],
            version: self
                .version
                .zip(state.grid().map(Grid::version))
                .map(Into::into),
        };
        self.table.identity = table.identity;
        self.table.validated = self
            .table
            .validated
            .and(state.grid())
            .map(|grid| (grid.version(), grid.has_links()));
        *table = self.table;
        scheduler.resume(self.load, state);
        Some((self.grid, renewal))
    }
}

impl Record {
    fn restore(self, world: &mut World, renewals: &EntityHashMap<Renewal>) -> Option<()> {
        let Self {
            entity,
            mut derived,
            ..
        } = self;
        if let Some(Agent {
            registration: Some(registration),
            ..
        }) = &mut derived.agent
            && let Some(renewal) = renewals
                .get(&registration.grid)
                .filter(|it| it.table[0] == registration.table)
        {
            registration.table = renewal.table[1];
            if let Some((active, [then, now])) = derived.active.as_mut().zip(renewal.version)
                && active.path.version() == then
            {
                active.path.restamp(now);
            }
            if world.get_entity(entity).is_err() {
                world
                    .get_mut::<RequestTable>(registration.grid)?
                    .dismiss(*registration);
            }
        }
        let Ok(live) = world.get_entity(entity) else {
            world.resource_mut::<Occupancy>().release(entity);
            return None;
        };
        if let Some(live) = live.get::<PathRequest>().cloned() {
            if let Some(Agent {
                order: Order::Path(request),
                ..
            }) = &mut derived.agent
            {
                request.restore_functions(&live);
            }
            if let Some((map, id)) = world.resource_mut::<Occupancy>().find_mut(entity) {
                map.traffic.crowd[id]
                    .route
                    .errand
                    .rules
                    .restore_hook(&live.rules);
            }
        }
        // A serial is numbered as it is added.
        let mut entity = world.entity_mut(entity);
        if !entity.contains::<Serial>() {
            entity.insert(Serial::default());
        }
        derived.write_to(&mut entity);
        Some(())
    }
}

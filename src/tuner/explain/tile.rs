//! What there is to know about one tile.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{name, place, price};
use crate::plugin::{CostSource, GridState, Occupancy, TileMirror};

/// A line for each fact about the tile at `pos` of `grid`.
pub(in crate::tuner) fn tile_facts(
    world: &World,
    grid: Entity,
    pos: TilePos,
) -> Option<Vec<String>> {
    let state = world.get::<GridState>(grid)?;
    let (base, live) = (state.base?, state.grid()?);
    let base_state = world.get::<GridState>(base)?;
    let (cost, base_cost) = (live.cost(pos)?, base_state.grid()?.cost(pos)?);
    let source = match world
        .get_resource::<TileMirror>()?
        .stacks
        .source(base, pos)?
    {
        CostSource::Tilemap(map) => format!("the tilemap {}", name(world, map)),
        CostSource::Object(object) => format!("the object {}", name(world, object)),
        CostSource::NoCost => "the NavGrid, as no tile here has a cost".into(),
        CostSource::NoTile => "the NavGrid, as there is no tile".into(),
    };
    let mut facts = vec![format!("{}: {}", place(pos), price(cost))];
    facts.push(if cost == base_cost {
        format!("From {source}")
    } else {
        format!("The profile's, for {} from {source}", price(base_cost))
    });
    let region = live
        .region(pos)
        .map(|region| format!(", region {}", region.index()));
    facts.push(format!(
        "Terrain {}{}",
        base_state.terrain(pos).0,
        region.unwrap_or_default()
    ));
    let holder = world.get_resource::<Occupancy>()?.holder(grid, pos);
    facts.extend(holder.map(|unit| format!("Held by {}", name(world, unit))));
    Some(facts)
}

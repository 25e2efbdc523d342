//! The answers to "why?". They only read the game, and need no window.

mod estimate_map;
mod journal;
mod report;
mod tile;
mod why_not;

pub(super) use self::{estimate_map::*, journal::*, report::*, tile::*, why_not::*};
use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{SignedTilePos, TileCost};

pub(super) fn place(pos: TilePos) -> String {
    format!("{}, {}", pos.signed().x, pos.signed().y)
}

pub(super) fn name(world: &World, entity: Entity) -> String {
    world
        .get::<Name>(entity)
        .map_or_else(|| entity.to_string(), |name| format!("{name} ({entity})"))
}

fn price(cost: TileCost) -> String {
    cost.get()
        .map_or("a wall".into(), |cost| format!("cost {cost}"))
}

#[cfg(test)]
mod tests;

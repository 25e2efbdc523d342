//! What the tests share: a model of a map, an oracle for it, random inputs and a headless game.

mod game;
mod model;
mod oracle;
pub mod random;
#[cfg(feature = "serde")]
pub mod saves;
#[path = "../../../examples/lockstep/skirmish.rs"]
pub mod skirmish;

pub use bevy::prelude::*;
pub use bevy_ecs_tilemap::prelude::*;
pub use bevy_tilepath::{
    grid::Edit,
    prelude::*,
    route::{PathCache, PathResult},
};
pub use game::{Game, Meter, News};
pub use model::Model;

pub const WALL: TileCost = TileCost::WALL;
pub const PLAIN: TileCost = TileCost::PLAIN;

pub const fn at(x: u32, y: u32) -> TilePos {
    TilePos::new(x, y)
}

pub fn signed(x: i32, y: i32) -> TilePos {
    TilePos::from_signed(ivec2(x, y))
}

/// A result's cost as a number, to compare with a literal.
pub fn cost_of(result: PathResult) -> Result<f64, PathError> {
    result.map(|path| path.cost().as_f64())
}

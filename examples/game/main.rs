//! Couriers: pave their roads, wall out the foxes, and deliver all you can in two minutes.
//!
//! The game holds no pathfinding. `board` puts a `TileCost` on each tile, `couriers` and `foxes`
//! make `PathRequest`s, and the plugin does the rest. See docs/game.md for the rules.

mod art;
mod board;
mod camera;
#[path = "../common/mod.rs"]
mod common;
mod couriers;
mod depots;
mod foxes;
mod hud;
mod levels;
mod orders;
mod round;
mod terrain;
mod tileset;
mod tools;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_ecs_tilemap::TilemapPlugin;
use bevy_tilepath::prelude::*;
use clap::Parser;

/// Pave roads, wall out foxes, and deliver all you can in two minutes.
#[derive(Parser)]
struct Options {
    /// Play on this .map file, in place of the game's own levels
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    example: common::Example,
}

/// The parts of a frame, in order. The plugin runs after them all, in `PostUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Levels start and end.
    Load,
    /// The player pauses, pans and zooms, and the cursor is found on the map.
    Aim,
    /// The player, the doors and the foxes act. It runs only during a round.
    Play,
    /// Tiles, sprites and the HUD catch up.
    Show,
}

fn main() -> AppExit {
    let options = Options::parse();
    let own_map = match options.map.map(levels::OwnMap::read).transpose() {
        Ok(map) => map,
        Err(error) => {
            eprintln!("error: {error:#}");
            return AppExit::from_code(2);
        }
    };
    let stages = (
        Stage::Load,
        Stage::Aim,
        Stage::Play.run_if(round::Phase::Playing.is_now()),
        Stage::Show,
    );
    App::new()
        .add_plugins((options.example, TilemapPlugin, TilePathPlugin::default()))
        .add_plugins((
            levels::LevelsPlugin { own_map },
            art::plugin,
            board::plugin,
            camera::plugin,
            couriers::plugin,
            foxes::plugin,
            hud::plugin,
            orders::plugin,
            round::plugin,
            tileset::plugin,
            tools::plugin,
        ))
        .configure_sets(Update, stages.chain())
        .run()
}

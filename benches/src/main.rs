//! Measures `bevy_tilepath` against other pathfinding crates, in one process.

mod commands;
mod contenders;
mod generate;
mod load;
mod map;
mod measure;
mod options;
mod quality;
mod report;
mod stopwatch;
mod workload;
mod world;

use anyhow::Result;
use clap::{Parser, Subcommand, value_parser};

use crate::options::Options;

#[derive(Parser)]
#[command(about)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Time, extra cost, preparation and memory of single queries (the default)
    Paths,
    /// How long units stand and how long ticks take, from a cold start
    Start {
        /// Run only this part
        #[arg(value_enum)]
        part: Option<commands::start::Part>,
    },
    /// The uniform maps with diagonals that cost 1, and as hexes
    Topologies,
    /// A world that streams round a player, and maps that wrap
    Worlds {
        /// Run only this part
        #[arg(value_enum)]
        part: Option<commands::worlds::Part>,
        /// How far the player walks
        #[arg(long, default_value_t = 100_000)]
        tiles: u32,
    },
    /// Time of one tile edit, with any rebuild
    Edits,
    /// Trips of under 20 tiles, on tiny and on huge generated maps
    Short,
    /// The plugin's own costs: cache hits, idle ticks, and more threads
    Service,
    /// Replayable games beside ordinary ones, and their checkpoints
    Replay,
    /// Each of the plugin's systems, in games of the usual size and ten times that
    Systems,
    /// Ranges, fields, goals, profiles and the other queries
    Queries,
    /// Many units bound for one goal, through each Bevy plugin
    Crowd {
        /// How many units set out
        #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..))]
        units: u32,
    },
    /// Units with bodies, on the .map and .agents files of --maps or on generated maps
    Traffic {
        /// Run only this part
        #[arg(value_enum)]
        part: Option<commands::traffic::Part>,
    },
}

fn main() -> Result<()> {
    let Cli { command, options } = Cli::parse();
    match command.unwrap_or(Command::Paths) {
        Command::Paths => commands::paths::run(&options),
        Command::Start { part } => commands::start::run(&options, part),
        Command::Topologies => commands::topologies::run(&options),
        Command::Worlds { part, tiles } => commands::worlds::run(&options, part, tiles),
        Command::Edits => commands::edits::run(&options),
        Command::Short => commands::paths::run_short(&options),
        Command::Replay => commands::replay::run(&options),
        Command::Service => commands::service::run(&options),
        Command::Systems => {
            commands::systems::run(&options);
            Ok(())
        }
        Command::Queries => {
            commands::queries::run(&options);
            Ok(())
        }
        Command::Crowd { units } => commands::crowd::run(&options, units as usize),
        Command::Traffic { part } => commands::traffic::run(&options, part),
    }
}

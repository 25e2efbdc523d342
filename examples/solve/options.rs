//! The command line.

use std::{num::NonZeroU8, path::PathBuf};

use anyhow::Context;
use bevy_tilepath::{grid::LandmarkSettings, map_file::Legend, prelude::*, route::Pruning};
use clap::{Parser, ValueEnum};

/// Solves a scenario file on a map file, and checks each cost.
#[derive(Parser)]
pub struct Options {
    /// The .map file
    pub map: PathBuf,
    /// The .scen file
    #[arg(value_name = "SCEN")]
    pub scenario: PathBuf,
    /// Move four ways, not eight
    #[arg(long)]
    four: bool,
    /// Go through a headless App with tile entities, requests and the cache
    #[arg(long)]
    pub plugin: bool,
    /// Append every tile of each path as x,y
    #[arg(long)]
    pub paths: bool,
    /// Which search to run
    #[arg(long, value_enum, default_value = "astar")]
    algorithm: AlgorithmName,
    /// How to estimate the cost still to go
    #[arg(long, value_enum, default_value = "auto")]
    heuristic: HeuristicName,
    /// What the estimate is multiplied by
    #[arg(long, value_name = "W", default_value = "1", value_parser = weight)]
    weight: Weight,
    /// How exact searches skip equally cheap alternatives
    #[arg(long, value_enum, default_value = "auto")]
    pruning: PruningName,
    /// The most landmark tables
    #[arg(long, value_name = "COUNT", default_value_t = LandmarkSettings::default().count)]
    landmarks: u8,
    /// A unit at (x, y) covers x..x+N and y..y+N
    #[arg(long, value_name = "N", default_value = "1", value_parser = size)]
    pub size: UnitSize,
    /// More symbols, or other meanings for them, such as A=1,BC=4,D=wall
    #[arg(long, value_name = "SYMBOLS=COST", value_delimiter = ',', value_parser = meaning)]
    legend: Vec<(String, TileCost)>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AlgorithmName {
    Astar,
    Hierarchical,
    Dijkstra,
    Greedy,
    Bfs,
    Dfs,
    Ida,
}

#[derive(Clone, Copy, ValueEnum)]
enum HeuristicName {
    Auto,
    Zero,
    Manhattan,
    Chebyshev,
    Octile,
    Euclidean,
    Landmarks,
}

#[derive(Clone, Copy, ValueEnum)]
enum PruningName {
    Auto,
    Jumps,
    Neighbours,
    Off,
}

fn weight(text: &str) -> anyhow::Result<Weight> {
    Ok(Weight::new(text.parse()?)?)
}

fn size(text: &str) -> anyhow::Result<UnitSize> {
    Ok(UnitSize::new(text.parse()?)?)
}

fn meaning(text: &str) -> anyhow::Result<(String, TileCost)> {
    let (symbols, cost) = text.rsplit_once('=').context("expected SYMBOLS=COST")?;
    let cost = match cost {
        "wall" => TileCost::WALL,
        number => TileCost::new(number.parse::<NonZeroU8>()?.get()),
    };
    Ok((symbols.into(), cost))
}

impl Options {
    pub fn legend(&self) -> Legend {
        (self.legend.iter()).fold(Legend::default(), |legend, (symbols, cost)| {
            legend.with(symbols, *cost)
        })
    }

    pub fn movement(&self) -> Movement {
        if self.four {
            Movement::FOUR_WAY
        } else {
            Movement::EIGHT_WAY
        }
    }

    pub fn settings(&self) -> SearchSettings {
        SearchSettings {
            algorithm: match self.algorithm {
                AlgorithmName::Astar => Algorithm::AStar,
                AlgorithmName::Hierarchical => Algorithm::Hierarchical,
                AlgorithmName::Dijkstra => Algorithm::Dijkstra,
                AlgorithmName::Greedy => Algorithm::Greedy,
                AlgorithmName::Bfs => Algorithm::BreadthFirst,
                AlgorithmName::Dfs => Algorithm::DEPTH_FIRST,
                AlgorithmName::Ida => Algorithm::IDA_STAR,
            },
            heuristic: match self.heuristic {
                HeuristicName::Auto => Heuristic::Auto,
                HeuristicName::Zero => Heuristic::Zero,
                HeuristicName::Manhattan => Heuristic::Manhattan,
                HeuristicName::Chebyshev => Heuristic::Chebyshev,
                HeuristicName::Octile => Heuristic::Octile,
                HeuristicName::Euclidean => Heuristic::Euclidean,
                HeuristicName::Landmarks => Heuristic::Landmarks,
            },
            weight: self.weight,
            pruning: match self.pruning {
                PruningName::Auto => Pruning::Auto,
                PruningName::Jumps => Pruning::JumpPoints,
                PruningName::Neighbours => Pruning::Neighbours,
                PruningName::Off => Pruning::Off,
            },
        }
    }

    /// No tables are built for a search that would not read them.
    pub fn landmarks(&self) -> LandmarkSettings {
        let are_read = self.settings().reads_landmarks();
        LandmarkSettings::default().with_count(if are_read { self.landmarks } else { 0 })
    }

    /// The profile of a unit larger than one tile.
    pub fn profile(&self) -> Option<Profile> {
        (self.size != UnitSize::ONE).then(|| Profile::default().with_size(self.size))
    }
}

//! Many units bound for one goal, through each Bevy plugin in a headless app.

mod northstar;
mod tilepath;

use std::{iter::repeat_with, time::Duration};

use anyhow::{Result, ensure};
use bevy_tilepath::prelude::PathBudget;
use fastrand::Rng;

use crate::{
    generate::steps::{largest_region, pick},
    map::{Map, Moves, Pos},
    options::Options,
    report::{Results, table},
};

/// A plugin's name, its settings, and how to run it.
type Plugin = (&'static str, &'static str, fn(&Crowd) -> Outcome);

/// The first is the one that the others are compared with.
const PLUGINS: &[Plugin] = &[
    ("bevy_tilepath", "default budget", |crowd| {
        tilepath::run(crowd, PathBudget::default())
    }),
    ("bevy_tilepath", "no budget", |crowd| {
        tilepath::run(crowd, PathBudget::UNLIMITED)
    }),
    ("bevy_northstar", "chunk 16", northstar::run::<16>),
    ("bevy_northstar", "chunk 32", northstar::run::<32>),
];

struct Crowd<'a> {
    map: &'a Map,
    moves: Moves,
    /// Each can reach the goal, and none is on it.
    starts: Vec<Pos>,
    goal: Pos,
}

struct Outcome {
    /// Of the updates until every unit had its answer. Preparing and spawning are not in it.
    time: Duration,
    updates: u32,
    /// Units left without a path.
    failed: usize,
}

pub fn run(options: &Options, units: usize) -> Result<()> {
    table::header(
        &["Workload", "Plugin", "Settings"],
        &["Total ms", "Updates", "Failed"],
    );
    let mut results = Results::default();
    for workload in &options.workloads()? {
        let mut rng = Rng::with_seed(options.seed);
        let mut tiles = largest_region(&workload.map);
        ensure!(tiles.len() > 1, "{} has nowhere to walk", workload.name);
        let goal = tiles.swap_remove(rng.usize(..tiles.len()));
        let starts = repeat_with(|| pick(&tiles, &mut rng)).take(units).collect();
        let crowd = Crowd {
            map: &workload.map,
            moves: workload.moves,
            starts,
            goal,
        };
        for &(name, settings, run) in PLUGINS {
            let Outcome {
                time,
                updates,
                failed,
            } = run(&crowd);
            table::row(&[
                &workload.name,
                &name,
                &settings,
                &table::millis(time),
                &updates,
                &failed,
            ]);
            results.record(workload, name, time);
        }
    }
    options.summarise(
        &format!("Time to route {units} units to one goal"),
        &results,
    )
}

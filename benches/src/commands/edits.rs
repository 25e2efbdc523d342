//! One tile edit at a time.

use std::{panic::catch_unwind, time::Duration};

use anyhow::Result;
use fastrand::Rng;

use crate::{
    contenders::Entry,
    map::WALL,
    options::Options,
    report::{Results, table},
    workload::Workload,
};

const TILES: u32 = 100;

pub fn run(options: &Options) -> Result<()> {
    table::header(&["Workload", "Contender"], &["Mean µs an edit"]);
    let mut results = Results::default();
    for workload in &options.workloads()? {
        for entry in options.entries(workload) {
            let Ok(mean) = catch_unwind(|| mean_edit(&entry, workload, options.seed)) else {
                table::row(&[&workload.name, &entry.label(), &"panicked"]);
                continue;
            };
            table::row(&[&workload.name, &entry.label(), &table::micros(mean)]);
            results.record(workload, entry.name, mean);
        }
    }
    options.summarise("Mean time of one tile edit", &results)
}

/// Toggles random tiles between wall and open, and back, so that both kinds of edit weigh the
/// same however much of the map is wall.
fn mean_edit(entry: &Entry, Workload { map, moves, .. }: &Workload, seed: u64) -> Duration {
    let mut contender = (entry.prepare)(map, *moves);
    // The complement keeps these draws apart from those that laid out a generated map.
    let mut rng = Rng::with_seed(!seed);
    let mut total = Duration::ZERO;
    for _ in 0..TILES {
        let pos = (rng.u32(..map.width), rng.u32(..map.height));
        let toggled = if map.is_open(pos) { WALL } else { 1 };
        total += contender.timed_set(&[(pos, toggled)]);
        total += contender.timed_set(&[(pos, map.cost(pos))]);
    }
    total / (2 * TILES)
}

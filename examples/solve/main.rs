//! Solves a scenario file on a map file, and checks each cost.
//!
//! Prints `COST EXPANDED MICROS` for each query, then `# queries=N wrong=N prepare_ms=X mean_us=X`.
//! Exits with 1 if an answer is wrong, and with 2 on bad input.

mod direct;
mod options;
mod through_plugin;

use std::{
    fs,
    io::{self, BufWriter, Write},
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::{
    map_file::{Scenario, ScenarioStep, TextMap},
    prelude::*,
    route::PathResult,
};
use clap::Parser;

use options::Options;

/// One way of calling the crate.
trait Solver {
    fn set(&mut self, pos: TilePos, cost: TileCost);

    /// The answer, and the nodes expanded for it.
    fn find(&mut self, from: TilePos, to: TilePos) -> (PathResult, u64);

    /// Does what the last edits have left undone.
    fn flush(&mut self);
}

fn main() -> ExitCode {
    // A reader such as `head` may want only the first lines.
    let is_cut_off = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match run(&Options::parse()) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::from(1),
        Err(error) if error.downcast_ref().is_some_and(is_cut_off) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::from(2)
        }
    }
}

/// Returns the number of wrong answers.
fn run(options: &Options) -> Result<usize> {
    let map = read(&options.map, |text| TextMap::parse(text, &options.legend()))?;
    let scenario = read(&options.scenario, |text| Scenario::parse(text, &map))?;
    let clock = Instant::now();
    let mut solver: Box<dyn Solver> = if options.plugin {
        Box::new(through_plugin::ThroughPlugin::new(&map, options))
    } else {
        Box::new(direct::Direct::new(&map, options))
    };
    let preparation = clock.elapsed();

    // A unit stands on its least y, which is the last of its rows in the file.
    let lift = u32::from(options.size.get()) - 1;
    let stand = |pos: TilePos| TilePos::new(pos.x, pos.y.wrapping_sub(lift));
    let guarantee = options.settings().guarantee(options.movement().into());
    let mut out = BufWriter::new(io::stdout().lock());
    let (mut queries, mut wrong, mut total) = (0_u32, 0, Duration::ZERO);
    for &step in &scenario.steps {
        let clock = Instant::now();
        let (from, to, cheapest) = match step {
            ScenarioStep::Query { from, to, cheapest } => (from, to, cheapest),
            ScenarioStep::Set(pos, cost) => {
                solver.set(pos, cost);
                total += clock.elapsed();
                continue;
            }
        };
        let (result, expanded) = solver.find(stand(from), stand(to));
        let time = clock.elapsed();
        total += time;
        queries += 1;
        wrong += usize::from(is_wrong(&result, cheapest, guarantee, &scenario));
        match &result {
            Ok(path) => write!(out, "{:.5}", path.cost())?,
            Err(_) => write!(out, "none")?,
        }
        write!(out, " {expanded} {:.1}", time.as_secs_f64() * 1e6)?;
        let tiles = result
            .iter()
            .filter(|_| options.paths)
            .flat_map(Path::tiles);
        for (x, y) in tiles.filter_map(|&pos| map.file_position(pos)) {
            write!(out, " {x},{}", y - lift)?;
        }
        writeln!(out)?;
    }
    let clock = Instant::now();
    solver.flush();
    total += clock.elapsed();
    writeln!(
        out,
        "# queries={queries} wrong={wrong} prepare_ms={:.1} mean_us={:.1}",
        preparation.as_secs_f64() * 1e3,
        total.as_secs_f64() * 1e6 / f64::from(queries.max(1)),
    )?;
    out.flush()?;
    Ok(wrong)
}

fn read<T>(
    path: &std::path::Path,
    parse: impl FnOnce(&str) -> Result<T, bevy_tilepath::map_file::ParseError>,
) -> Result<T> {
    let name = || path.display().to_string();
    let bytes = fs::read(path).with_context(name)?;
    parse(&String::from_utf8_lossy(&bytes)).with_context(name)
}

/// Whether an answer breaks its guarantee.
fn is_wrong(
    result: &PathResult,
    cheapest: Option<f64>,
    guarantee: Guarantee,
    file: &Scenario,
) -> bool {
    match (result, cheapest) {
        (Ok(path), Some(cheapest)) => {
            let (cost, tolerance) = (path.cost().as_f64(), file.tolerance(cheapest));
            let too_dear = |factor: f32| cost > (cheapest + tolerance) * f64::from(factor);
            cost < cheapest - tolerance || guarantee.factor().is_some_and(too_dear)
        }
        (Ok(_), None) => true,
        // A search that gives up has promised nothing.
        (Err(error), cheapest) => cheapest.is_some() && *error != PathError::NodeLimit,
    }
}

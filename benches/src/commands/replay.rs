//! What a replayable game gives up, and what its checkpoints take.

use std::time::{Duration, Instant};

use anyhow::Result;
use bevy::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::{
    contenders::tilepath::tile,
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    map::{Map, Moves, WALL},
    options::Options,
    report::table,
    world::Stage,
};

const TICKS: u32 = 1800;
const TICKS_PER_EDIT: u32 = 4;

pub fn run(options: &Options) -> Result<()> {
    let figures = [
        "Arrivals",
        "Ticks spent waiting",
        "Median tick, ms",
        "p99",
        "Worst",
        "Take",
        "Restore",
    ];
    table::header(&["Map, units", "Plugin"], &figures);
    for (side, units) in [(64, 50), (128, 200), (512, 500)] {
        let map = maps::terrain(side, &mut Rng::with_seed(options.seed));
        for is_replayable in [false, true] {
            play(&map, units, is_replayable, options.seed)?;
        }
    }
    Ok(())
}

/// Units with bodies make random trips from a cold start, while walls go up.
fn play(map: &Map, units: usize, is_replayable: bool, seed: u64) -> Result<()> {
    let plugin = TilePathPlugin::default();
    let mut stage = Stage::with_plugin(
        if is_replayable {
            plugin.replayable()
        } else {
            plugin
        },
        map,
        Moves::Eight,
        map.width,
    );
    let (mut tiles, rng, grid) = (largest_region(map), &mut Rng::with_seed(seed), stage.grid);
    rng.shuffle(&mut tiles);
    for &from in &tiles[..units] {
        let request = PathRequest::new(grid, tile(from), Goal::Near(tile(pick(&tiles, rng))));
        stage.app.world_mut().spawn((
            request,
            Occupant::new(grid, tile(from)),
            FollowPath::default(),
        ));
    }
    stage.tick();

    let mut orders = stage
        .app
        .world_mut()
        .query::<(&mut PathRequest, &PathStatus)>();
    let (mut times, mut arrivals, mut waiting) = (Vec::new(), 0, 0);
    let (mut taking, mut restoring) = (Vec::new(), Vec::new());
    for tick in 0..TICKS {
        if tick.is_multiple_of(TICKS_PER_EDIT) {
            stage.set(pick(&tiles, rng), WALL);
        }
        for (mut request, &status) in orders.iter_mut(stage.app.world_mut()) {
            waiting += u32::from(status == PathStatus::Waiting);
            if status == PathStatus::Arrived {
                (request.goal, arrivals) = (Goal::Near(tile(pick(&tiles, rng))), arrivals + 1);
            }
        }
        times.push(stage.tick());
        if is_replayable && tick.is_multiple_of(60) {
            for (times, work) in [
                (&mut taking, Checkpoint::take as fn(&mut World) -> _),
                (&mut restoring, Checkpoint::restore),
            ] {
                let began = Instant::now();
                work(stage.app.world_mut())?;
                times.push(began.elapsed());
            }
        }
    }
    let at = |times: &mut Vec<Duration>, share: f64| {
        times.sort();
        times
            .get((times.len().saturating_sub(1) as f64 * share) as usize)
            .map_or(String::new(), |&time| table::millis(time))
    };
    table::row(&[
        &format!("{}², {units}", map.width),
        &if is_replayable {
            "Replayable"
        } else {
            "Default"
        },
        &arrivals,
        &format!(
            "{:.1}%",
            100.0 * f64::from(waiting) / (f64::from(TICKS) * units as f64)
        ),
        &at(&mut times, 0.5),
        &at(&mut times, 0.99),
        &at(&mut times, 1.0),
        &at(&mut taking, 0.5),
        &at(&mut restoring, 0.5),
    ]);
    Ok(())
}

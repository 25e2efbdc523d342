//! What the plugin costs a game: idle, for each request and on every core.

use std::{
    hint::black_box,
    iter::repeat_with,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use bevy::{
    prelude::*,
    tasks::{ComputeTaskPool, TaskPoolBuilder},
};
use bevy_tilepath::{prelude::*, route::PathCache};
use fastrand::Rng;

use crate::{
    contenders::tilepath::{grid, tile},
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    map::{Map, Moves, Pos},
    options::Options,
    report::table,
    world::Stage,
};

const UNITS: usize = 10_000;

pub fn run(options: &Options) -> Result<()> {
    let mut rng = Rng::with_seed(options.seed);
    let [small, large] = [256, 1024].map(|size| maps::terrain(size, &mut rng));
    table::header(&["Work"], &["Result"]);
    let parts: [(&str, &dyn Fn(&mut Rng)); _] = [
        ("cache", &|rng| cache_hit(&small, rng)),
        ("overhead", &|rng| overhead(&small, rng)),
        ("landmarks", &landmarks),
        ("idle", &|rng| idle(&large, rng)),
    ];
    for (name, part) in parts {
        let mut rng = rng.fork();
        if options.wants(name) {
            part(&mut rng);
        }
    }
    // Last, because a task pool cannot be taken away again.
    match options.wants("threads") {
        true => threads(&small, &mut rng),
        false => Ok(()),
    }
}

fn report(work: &str, result: String) {
    table::row(&[&work, &result]);
}

fn trips(map: &Map, count: usize, rng: &mut Rng) -> Vec<(Pos, Pos)> {
    let tiles = largest_region(map);
    repeat_with(|| (pick(&tiles, rng), pick(&tiles, rng)))
        .take(count)
        .collect()
}

fn cache_hit(map: &Map, rng: &mut Rng) {
    let (grid, mut searcher, mut cache) = (
        grid(map, Moves::Eight),
        Searcher::default(),
        PathCache::default(),
    );
    let trips = trips(map, 1000, rng);
    let mut pass = || {
        let start = Instant::now();
        for &(from, to) in &trips {
            let _ = black_box(cache.answer(
                &grid,
                &mut searcher,
                &PathQuery::new(tile(from), tile(to)),
            ));
        }
        start.elapsed() / trips.len() as u32
    };
    pass();
    report(
        "Cache hit, among 1,000 entries",
        format!("{} µs", table::micros(pass())),
    );
}

/// The trips are short, so that the difference is not lost in the searches' own variation.
fn overhead(map: &Map, rng: &mut Rng) {
    let tiles = largest_region(map);
    let near = |rng: &mut Rng| {
        let from = pick(&tiles, rng);
        (from, (from.0 + rng.u32(..16), from.1 + rng.u32(..16)))
    };
    let trips: Vec<_> = repeat_with(|| near(rng))
        .filter(|trip| map.is_open(trip.1))
        .take(UNITS)
        .collect();
    let (mut grid, mut searcher) = (grid(map, Moves::Eight), Searcher::default());
    grid.finish_landmarks();
    searcher.reserve(&grid);
    let start = Instant::now();
    let paths: Vec<_> = trips
        .iter()
        .map(|&(from, to)| searcher.find(&grid, tile(from), tile(to)))
        .collect();
    let direct = start.elapsed();
    drop(black_box(paths));
    let (_, through_ecs, _) = Stage::new(map, Moves::Eight).route(trips.into_iter());
    let each = through_ecs.saturating_sub(direct) / UNITS as u32;
    report(
        "The ECS on top of a search, for each request",
        format!("{} µs", table::micros(each)),
    );
}

fn landmarks(rng: &mut Rng) {
    let mut stage = Stage::new(&maps::terrain(512, rng), Moves::Eight);
    let status = |stage: &Stage| stage.state().grid().map(Grid::landmark_status);
    let finished = status(&stage);
    for landmarks in [LandmarkSettings::OFF, default()] {
        let nav = stage.app.world_mut().get_mut::<NavGrid>(stage.grid);
        nav.expect("the stage has one").landmarks = landmarks;
        stage.tick();
    }
    let (mut ticks, mut time) = (1, Duration::ZERO);
    while status(&stage) != finished {
        (ticks, time) = (ticks + 1, time + stage.tick());
    }
    report(
        "Building all landmarks on 512² from spare budget",
        format!("{ticks} ticks of {} ms", table::millis(time / ticks)),
    );
}

fn idle(map: &Map, rng: &mut Rng) {
    let mut stage = Stage::new(map, Moves::Eight);
    let (units, ..) = stage.route(
        trips(map, UNITS, rng)
            .into_iter()
            .map(|(from, _)| (from, from)),
    );
    for unit in units {
        stage
            .app
            .world_mut()
            .entity_mut(unit)
            .insert(FollowPath::default());
    }
    let ticks: Vec<_> = repeat_with(|| stage.tick()).skip(10).take(300).collect();
    let mean = ticks.iter().sum::<Duration>() / ticks.len() as u32;
    report(
        "Idle tick: 1024² tiles, 10,000 standing units",
        format!("{} ms", table::millis(mean)),
    );
}

fn threads(map: &Map, rng: &mut Rng) -> Result<()> {
    let trips = trips(map, UNITS, rng);
    let route = |budget: PathBudget| {
        let mut stage = Stage::new(map, Moves::Eight);
        stage.app.insert_resource(budget);
        let (units, time, ticks) = stage.route(trips.iter().copied());
        let paths: Vec<_> = units
            .iter()
            .map(|&unit| stage.path(unit).cloned())
            .collect();
        (time, (ticks, paths))
    };
    let budgets = [
        ("default", PathBudget::default()),
        ("unlimited", PathBudget::UNLIMITED),
    ];
    let alone = budgets.map(|(_, budget)| route(budget));
    let threads = std::thread::available_parallelism()?.get().max(2);
    // The caller's is one of them.
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads - 1).build());
    for ((name, budget), (one_thread, answers)) in budgets.into_iter().zip(alone) {
        let (all_threads, same_answers) = route(budget);
        ensure!(
            answers == same_answers,
            "more threads gave other paths or ticks than one"
        );
        report(
            &format!("10,000 own goals on 256², {name} budget: one thread, then {threads}"),
            format!(
                "{} ms, {} ms: {}×",
                table::millis(one_thread),
                table::millis(all_threads),
                table::number(one_thread.div_duration_f64(all_threads)),
            ),
        );
    }
    Ok(())
}

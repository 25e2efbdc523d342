//! Units with bodies: how many arrive, how soon, and what moving them costs.

mod colony;
mod northstar;
mod play;

use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use fastrand::Rng;

use self::play::{Bodies, Play, STEP_TICKS};
use crate::{
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    load,
    map::{Map, Moves, Pos},
    options::Options,
    report::table,
    stopwatch::Stopwatch,
};

/// The numbers of units played on the maps of the Moving AI multi-agent benchmark.
const UNIT_COUNTS: &[(&str, &[usize])] = &[
    ("random-32-32-20", &[200, 400]),
    ("maze-32-32-2", &[100]),
    ("room-64-64-8", &[300]),
    ("warehouse-10-20-10-2-1", &[300, 1000]),
    ("warehouse-20-40-10-2-2", &[1000]),
    ("den520d", &[1000]),
    ("Paris_1_256", &[1000]),
];
/// On any other map, one open tile in this many has a unit.
const TILES_PER_UNIT: usize = 10;
const STEPS: u32 = 1000;
/// The peer is played with up to this many units.
const MOST_FOR_PEER: usize = 400;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Arrivals per step's time, when each unit gets a new goal as it arrives
    Throughput,
    /// The sum of arrival times over that of lone paths, when each unit has one goal
    OneGoal,
    /// An hour of hauling through doors and corridors one tile wide
    Colony,
    /// The time that moving 10,000 occupants takes
    Time,
}

/// A map, and the start and goal of each unit in each of its scenarios.
pub struct Case {
    name: String,
    map: Map,
    scenarios: Vec<Vec<(Pos, Pos)>>,
}

pub fn run(options: &Options, only: Option<Part>) -> Result<()> {
    let cases = cases(options)?;
    for &part in Part::value_variants()
        .iter()
        .filter(|&&part| only.is_none_or(|only| only == part))
    {
        match part {
            Part::Throughput => throughput(&cases, options),
            Part::OneGoal => one_goal(&cases),
            Part::Colony => colony::run(options.seed),
            Part::Time => time(options.seed),
        }
        println!();
    }
    Ok(())
}

fn cases(options: &Options) -> Result<Vec<Case>> {
    let found = match &options.maps {
        Some(folder) => load::crowds(folder)?,
        None => generated(options.seed),
    };
    let mut cases = Vec::new();
    for (name, map, scenarios) in found {
        let listed = UNIT_COUNTS.iter().find(|listed| listed.0 == name);
        let usual = [largest_region(&map).len() / TILES_PER_UNIT];
        for &count in listed.map_or(&usual[..], |listed| listed.1) {
            let first = |trips: &Vec<_>| trips.iter().copied().take(count).collect();
            cases.push(Case {
                name: format!("{name}, {count}"),
                map: map.clone(),
                scenarios: scenarios.iter().map(first).collect(),
            });
        }
    }
    cases.retain(|case| options.wants(&case.name));
    Ok(cases)
}

fn generated(seed: u64) -> Vec<load::Crowds> {
    let rng = &mut Rng::with_seed(seed);
    let maps = [
        ("rooms", maps::rooms(64, rng)),
        ("maze", maps::maze(64, rng)),
        ("scattered", maps::scattered(48, rng)),
        ("city", maps::city(128, rng)),
    ];
    let with_trips = |(name, map): (&str, Map)| {
        let scenarios = (0..3).map(|_| distinct_trips(&map, rng)).collect();
        (name.to_owned(), map, scenarios)
    };
    maps.into_iter().map(with_trips).collect()
}

/// A trip from every open tile, in a random order, with no two to one goal.
fn distinct_trips(map: &Map, rng: &mut Rng) -> Vec<(Pos, Pos)> {
    let (mut starts, mut goals) = (largest_region(map), largest_region(map));
    rng.shuffle(&mut starts);
    rng.shuffle(&mut goals);
    starts.into_iter().zip(goals).collect()
}

fn throughput(cases: &[Case], options: &Options) {
    let seed = options.seed;
    let figures = [
        "Throughput",
        "Last fifth",
        "Mixed speeds",
        "No bodies",
        "bevy_northstar",
        "Least gap",
    ];
    table::header(&["Map, units"], &figures);
    for Case {
        name,
        map,
        scenarios,
    } in cases
    {
        let (trips, tiles) = (&scenarios[0], largest_region(map));
        let mut least_gap = f32::INFINITY;
        let mut play = |bodies, speeds| {
            let (mut play, mut rng) = (
                Play::new(map, Moves::Four, trips, bodies, speeds),
                Rng::with_seed(seed),
            );
            let mut fifth =
                |_| play.keep_busy(STEPS / 5 * STEP_TICKS, |_, _| pick(&tiles, &mut rng));
            let fifths = [(); 5].map(&mut fifth);
            least_gap = least_gap.min(play.least_gap);
            [fifths.iter().sum(), 5 * fifths[4]]
                .map(|arrivals: u32| table::number(f64::from(arrivals) / f64::from(STEPS)))
        };
        let [whole, last] = play(Bodies::Solid, &[1.0]);
        let ([mixed, _], [free, _]) = (
            play(Bodies::Solid, &[0.5, 1.0, 1.5]),
            play(Bodies::None, &[1.0]),
        );
        let peer = (trips.len() <= MOST_FOR_PEER && options.has_peer("bevy_northstar"))
            .then(|| northstar::arrivals(map, trips, &tiles, STEPS, seed));
        let peer = peer.map_or_else(String::new, |arrivals| {
            table::number(f64::from(arrivals) / f64::from(STEPS))
        });
        table::row(&[
            name,
            &whole,
            &last,
            &mixed,
            &free,
            &peer,
            &table::number(least_gap.into()),
        ]);
    }
}

fn one_goal(cases: &[Case]) {
    table::header(
        &["Map, units"],
        &[
            "Scenarios",
            "All home in",
            "Cost",
            "Cost at first arrival",
            "Least gap",
        ],
    );
    for Case {
        name,
        map,
        scenarios,
    } in cases
    {
        let (mut solved, mut costs, mut least_gap) = (0, [0.0; 2], f32::INFINITY);
        for trips in scenarios {
            let mut play = Play::new(map, Moves::Four, trips, Bodies::Solid, &[1.0]);
            let lone = play.lone_cost(trips);
            if let Some(times) = play.go_home(trips, 5 * STEPS * STEP_TICKS) {
                solved += 1;
                costs = [0, 1].map(|index| costs[index] + times[index] / lone);
            }
            least_gap = least_gap.min(play.least_gap);
        }
        let [last, first] = costs.map(|cost| table::number(cost / f64::from(solved)));
        table::row(&[
            name,
            &scenarios.len(),
            &solved,
            &last,
            &first,
            &table::number(least_gap.into()),
        ]);
    }
}

fn time(seed: u64) {
    const TICKS: u32 = 1200;
    const MOVING: [&str; 3] = ["brief_occupants", "move_occupants", "follow_paths"];
    table::header(
        &["10,000 occupants on 512²"],
        &["Moving, ms", "Whole tick, ms", "Worst tick, ms", "Walking"],
    );
    let rng = &mut Rng::with_seed(seed);
    let maps = [
        ("open", Map::square(512, |_| 1)),
        ("city", maps::city(512, rng)),
        ("rooms", maps::rooms(512, rng)),
    ];
    for (name, map) in maps {
        let (trips, tiles) = (distinct_trips(&map, rng), largest_region(&map));
        let mut play = Play::new(&map, Moves::Eight, &trips[..10_000], Bodies::Solid, &[1.0]);
        play.keep_busy(TICKS, |_, _| pick(&tiles, rng));
        let stopwatch = Stopwatch::attach(&mut play.stage.app);
        (play.time, play.worst_tick) = Default::default();
        play.keep_busy(TICKS, |_, _| pick(&tiles, rng));
        let is_moving = |lap: &(String, _)| MOVING.iter().any(|system| lap.0.ends_with(system));
        let moving: Duration = stopwatch
            .take()
            .into_iter()
            .filter(is_moving)
            .map(|lap| lap.1)
            .sum();
        let times = [moving / TICKS, play.time / TICKS, play.worst_tick].map(table::millis);
        table::row(&[&name, &times[0], &times[1], &times[2], &play.walking()]);
    }
}

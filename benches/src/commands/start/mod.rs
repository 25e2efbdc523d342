//! What a player feels from a cold start on default settings: how long units stand, and the worst tick.

mod northstar;
mod spikes;

use std::{collections::VecDeque, time::Duration};

use anyhow::Result;
use bevy::prelude::*;
use bevy_tilepath::prelude::*;
use clap::ValueEnum;
use fastrand::Rng;

use crate::{
    contenders::tilepath::{self, tile},
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    map::{Map, Moves, Pos, WALL},
    options::Options,
    report::table,
    world::Stage,
};

const TICKS: u32 = 3600;
/// Walls go up at random, and each comes down once this many more stand.
const STANDING_WALLS: usize = 256;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Many long trips on a new map that keeps changing
    Trips,
    /// Single events that make much work at once
    Spikes,
}

/// Units that all ask on a game's first tick.
struct Rush {
    name: String,
    map: Map,
    tiles: Vec<Pos>,
    trips: Vec<(Pos, Pos)>,
    ticks_per_edit: u32,
    seed: u64,
}

impl Rush {
    fn new(options: &Options, side: u32, units: usize, ticks_per_edit: u32) -> Result<Self> {
        let (name, rng) = (format!("terrain{side}"), &mut Rng::with_seed(options.seed));
        let found = options
            .maps
            .as_deref()
            .map(crate::load::folder)
            .transpose()?;
        let given = found
            .into_iter()
            .flatten()
            .find(|it| it.name.ends_with(&name));
        let map = given.map_or_else(|| maps::terrain(side, rng), |it| it.map);
        let (tiles, mut starts) = (largest_region(&map), largest_region(&map));
        let mut goals = tiles.clone();
        rng.shuffle(&mut starts);
        rng.shuffle(&mut goals);
        let is_long = |(a, b): &(Pos, Pos)| a.0.abs_diff(b.0).max(a.1.abs_diff(b.1)) >= side / 3;
        let trips = starts
            .into_iter()
            .zip(goals)
            .filter(is_long)
            .take(units)
            .collect();
        Ok(Self {
            name: format!("{name}, {units}"),
            map,
            tiles,
            trips,
            ticks_per_edit,
            seed: options.seed,
        })
    }

    /// The edit of each tick.
    fn edits(&self) -> impl Iterator<Item = Option<(Pos, u8)>> {
        let (mut rng, mut walls) = (Rng::with_seed(self.seed), VecDeque::new());
        (1..=TICKS).map(move |tick| {
            tick.is_multiple_of(self.ticks_per_edit)
                .then(|| match walls.len() {
                    STANDING_WALLS.. => walls.pop_front().map(|pos| (pos, self.map.cost(pos))),
                    _ => {
                        walls.push_back(pick(&self.tiles, &mut rng));
                        walls.back().map(|&pos| (pos, WALL))
                    }
                })?
        })
    }

    /// The sum of the cheapest costs of `trips` on the map as it began.
    fn cheapest(&self, trips: impl Iterator<Item = (Pos, Pos)>) -> f64 {
        let (mut grid, mut searcher) =
            (tilepath::grid(&self.map, Moves::Eight), Searcher::default());
        grid.finish_landmarks();
        let mut find = |(from, to)| searcher.find(&grid, tile(from), tile(to)).ok();
        trips
            .filter_map(|trip| Some(find(trip)?.cost().as_f64()))
            .sum()
    }

    fn play(&self, has_bodies: bool) {
        let mut stage = Stage::spawn(&self.map, Moves::Eight, self.map.width.max(self.map.height));
        let (grid, world) = (stage.grid, stage.app.world_mut());
        let spawn = |&(from, to): &(Pos, Pos)| {
            let place = UVec2::from(from).as_vec2().extend(0.0);
            let request = PathRequest::new(grid, tile(from), tile(to));
            let mut unit = world.spawn((
                request,
                FollowPath::default(),
                Transform::from_translation(place),
            ));
            if has_bodies {
                unit.insert(Occupant::new(grid, tile(from)));
            }
            (unit.id(), place, None)
        };
        // Each with where it last was, and the tick on which it last moved or had no way.
        let mut units: Vec<(Entity, Vec3, Option<u32>)> = self.trips.iter().map(spawn).collect();
        let (mut times, mut last_start, mut longest_halt) = (Vec::new(), 0, 0);
        for (tick, edit) in (1..).zip(self.edits()) {
            edit.into_iter()
                .for_each(|(pos, cost)| stage.set(pos, cost));
            times.push(stage.tick());
            for (unit, place, moved) in &mut units {
                let unit = stage.app.world().entity(*unit);
                let now = unit.get::<Transform>().map_or(*place, |it| it.translation);
                let is_waiting = unit.get() == Some(&PathStatus::Waiting);
                match (std::mem::replace(place, now) == now, *moved) {
                    // One that is pushed aside has not set off.
                    (_, None) if is_waiting => last_start = tick + 1,
                    (true, Some(moved)) if is_waiting => {
                        longest_halt = longest_halt.max(tick - moved);
                    }
                    _ => *moved = Some(tick),
                }
            }
        }
        let world = stage.app.world();
        let each = || {
            units.iter().filter_map(|unit| {
                world
                    .get::<PathRequest>(unit.0)
                    .zip(world.get::<Journey>(unit.0))
            })
        };
        let walked: f64 = each().map(|(_, journey)| journey.spent().as_f64()).sum();
        let left = each()
            .zip(&self.trips)
            .map(|((request, _), trip)| ((request.from.x, request.from.y), trip.1));
        let progress = self.cheapest(self.trips.iter().copied()) - self.cheapest(left);
        let label = if has_bodies {
            "bevy_tilepath, with bodies"
        } else {
            "bevy_tilepath"
        };
        self.report(
            label,
            last_start,
            &longest_halt,
            walked / progress - 1.0,
            times,
        );
    }

    fn report(
        &self,
        label: &str,
        last_start: u32,
        halt: &dyn std::fmt::Display,
        extra: f64,
        times: Vec<Duration>,
    ) {
        let [first, median, p99, worst] = summarise(times);
        table::row(&[
            &self.name,
            &label,
            &last_start,
            halt,
            &table::percent(extra),
            &first,
            &median,
            &p99,
            &worst,
        ]);
    }
}

/// The first of `times`, and the median, p99 and worst of the rest, in ms.
fn summarise(mut times: Vec<Duration>) -> [String; 4] {
    times[1..].sort();
    let at = |share: f64| times[1 + ((times.len() - 2) as f64 * share).round() as usize];
    [times[0], at(0.5), at(0.99), at(1.0)].map(table::millis)
}

pub fn run(options: &Options, only: Option<Part>) -> Result<()> {
    if only != Some(Part::Spikes) {
        let figures = [
            "Last sets off on tick",
            "Longest halt",
            "Extra cost",
            "First tick, ms",
            "Median",
            "p99",
            "Worst",
        ];
        table::header(&["Map, units", "Plugin"], &figures);
        for (side, units, ticks_per_edit) in [(512, 500, 4), (1024, 5000, 1)] {
            if options.wants(&format!("terrain{side}")) {
                let rush = Rush::new(options, side, units, ticks_per_edit)?;
                rush.play(false);
                rush.play(true);
                if options.has_peer("bevy_northstar") {
                    northstar::play(&rush);
                }
            }
        }
        println!();
    }
    if only != Some(Part::Trips) {
        spikes::run(options);
    }
    Ok(())
}

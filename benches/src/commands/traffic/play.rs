//! Units walking in a headless app, with a collision check that reads only their transforms.

use std::time::Duration;

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_tilepath::{plugin::Stride, prelude::*};

use crate::{
    contenders::tilepath::tile,
    map::{Map, Moves, Pos},
    world::Stage,
};

/// The ticks that a step takes at the default speed.
pub const STEP_TICKS: u32 = 15;

#[derive(Clone, Copy)]
pub enum Bodies {
    None,
    Solid,
    Squeezing,
}

#[derive(Resource, Default)]
struct Arrivals(Vec<Entity>);

pub struct Play {
    pub stage: Stage,
    units: Vec<Entity>,
    is_checked: bool,
    /// The least distance in tiles that there has been between two solid units' centres.
    pub least_gap: f32,
    pub time: Duration,
    pub worst_tick: Duration,
}

impl Play {
    /// On default settings, with no landmarks yet. `speeds` are multiples of the default, given in turn.
    pub fn new(
        map: &Map,
        moves: Moves,
        trips: &[(Pos, Pos)],
        bodies: Bodies,
        speeds: &[f32],
    ) -> Self {
        let mut stage = Stage::cold(map, moves);
        let (grid, world) = (stage.grid, stage.app.world_mut());
        world.init_resource::<Arrivals>();
        world.add_observer(|on: On<Arrived>, mut arrivals: ResMut<Arrivals>| {
            arrivals.0.push(on.entity)
        });
        let spawn = |(&(from, to), speed): (&(Pos, Pos), &f32)| {
            let follow = FollowPath::with_speed(speed * FollowPath::default().speed);
            let place = Transform::from_translation(UVec2::from(from).as_vec2().extend(0.0));
            let mut unit =
                world.spawn((PathRequest::new(grid, tile(from), tile(to)), follow, place));
            let body = Occupant::new(grid, tile(from));
            match bodies {
                Bodies::None => unit.id(),
                Bodies::Solid => unit.insert(body).id(),
                Bodies::Squeezing => unit
                    .insert(body.with_stance(Stance::Squeezes { slowdown: 2.0 }))
                    .id(),
            }
        };
        Self {
            units: trips.iter().zip(speeds.iter().cycle()).map(spawn).collect(),
            stage,
            is_checked: matches!(bodies, Bodies::Solid),
            least_gap: f32::INFINITY,
            time: Duration::ZERO,
            worst_tick: Duration::ZERO,
        }
    }

    /// Runs a tick, and returns the units that arrived.
    fn tick(&mut self) -> Vec<Entity> {
        let time = self.stage.tick();
        (self.time, self.worst_tick) = (self.time + time, self.worst_tick.max(time));
        if self.is_checked {
            self.least_gap = self.least_gap.min(least_gap(self.positions()));
        }
        std::mem::take(&mut self.stage.app.world_mut().resource_mut::<Arrivals>().0)
    }

    fn positions(&self) -> impl Iterator<Item = Vec2> {
        let transform = |&unit| self.stage.app.world().get::<Transform>(unit);
        self.units
            .iter()
            .filter_map(transform)
            .map(|it| it.translation.truncate())
    }

    /// Gives each unit that arrives the `next` goal for its number and tile. Returns the arrivals.
    pub fn keep_busy(&mut self, ticks: u32, mut next: impl FnMut(usize, Pos) -> Pos) -> u32 {
        let mut arrivals = 0;
        for _ in 0..ticks {
            for unit in self.tick() {
                arrivals += 1;
                let number = self
                    .units
                    .iter()
                    .position(|&it| it == unit)
                    .expect("it was spawned here");
                let mut request = self
                    .stage
                    .app
                    .world_mut()
                    .get_mut::<PathRequest>(unit)
                    .expect("it has one");
                let here = (request.from.x, request.from.y);
                let goal = std::iter::repeat_with(|| next(number, here)).find(|&goal| goal != here);
                request.goal = tile(goal.expect("the iterator has no end")).into();
            }
        }
        arrivals
    }

    /// The sum of the costs of the cheapest paths.
    pub fn lone_cost(&self, trips: &[(Pos, Pos)]) -> f64 {
        let (grid, mut searcher) = (
            self.stage.state().grid().expect("it is ready"),
            Searcher::default(),
        );
        let mut find = |&(from, to): &(Pos, Pos)| searcher.find(grid, tile(from), tile(to));
        trips
            .iter()
            .filter_map(|trip| Some(find(trip).ok()?.cost().as_f64()))
            .sum()
    }

    /// Runs until every unit is on its goal at once. Returns the sums of the times, in steps, at
    /// which they last and first came there.
    pub fn go_home(&mut self, trips: &[(Pos, Pos)], most_ticks: u32) -> Option<[f64; 2]> {
        let mut times = vec![(0, None); trips.len()];
        for tick in 1..=most_ticks {
            self.tick();
            let mut are_all_home = true;
            for ((position, &(_, goal)), (last, first)) in
                self.positions().zip(trips).zip(&mut times)
            {
                if position.distance(UVec2::from(goal).as_vec2()) < 0.001 {
                    first.get_or_insert(*last + 1);
                } else {
                    (*last, are_all_home) = (tick, false);
                }
            }
            if are_all_home {
                let last: u32 = times.iter().map(|time| time.0 + 1).sum();
                let first: u32 = times.iter().filter_map(|time| time.1).sum();
                return Some([last, first].map(|ticks| f64::from(ticks) / f64::from(STEP_TICKS)));
            }
        }
        None
    }

    /// How many units are in the middle of a step.
    pub fn walking(&self) -> usize {
        let stride = |&unit| self.stage.app.world().get::<Stride>(unit);
        self.units
            .iter()
            .filter_map(stride)
            .filter(|it| !it.is_at_rest())
            .count()
    }
}

/// The least distance between two of `points`, or 1 if that is less.
fn least_gap(points: impl Iterator<Item = Vec2>) -> f32 {
    let mut rows: HashMap<i32, Vec<Vec2>> = HashMap::new();
    // Two points within 1 of each other share one of the overlapping strips.
    for point in points {
        for row in [0, 1] {
            rows.entry(point.y.floor() as i32 + row)
                .or_default()
                .push(point);
        }
    }
    let mut least = 1.0_f32;
    for row in rows.values_mut() {
        row.sort_by(|a, b| a.x.total_cmp(&b.x));
        for (index, a) in row.iter().enumerate() {
            let near = row[index + 1..].iter().take_while(|b| b.x - a.x < 1.0);
            least = near.map(|b| a.distance(*b)).fold(least, f32::min);
        }
    }
    least
}

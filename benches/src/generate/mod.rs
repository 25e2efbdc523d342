//! Seeded workloads, so that the benchmark needs no downloads.

pub mod maps;
pub mod steps;

use fastrand::Rng;

use crate::{
    map::{Map, Moves},
    workload::{Step, Workload},
};

/// How to make one workload at any size.
pub struct Recipe {
    name: &'static str,
    moves: Moves,
    map: fn(u32, &mut Rng) -> Map,
    steps: fn(&Map, Moves, &mut Rng) -> Vec<Step>,
}

pub const STANDARD: &[Recipe] = &[
    Recipe::new("uniform/rooms", maps::rooms, steps::trips),
    Recipe::new("uniform/maze", maps::maze, steps::trips),
    Recipe::new("uniform/caves", maps::caves, steps::trips),
    Recipe::new("uniform/scattered", maps::scattered, steps::trips),
    Recipe::new("uniform/city", maps::city, steps::trips),
    Recipe::new("uniform/four-way-rooms", maps::rooms, steps::trips).four_way(),
    Recipe::new("uniform/four-way-maze", maps::maze, steps::trips).four_way(),
    Recipe::new("uniform/four-way-caves", maps::caves, steps::trips).four_way(),
    Recipe::new("weighted/terrain", maps::terrain, steps::trips),
    Recipe::new("weighted/four-way", maps::terrain, steps::trips).four_way(),
    Recipe::new("weighted/noise", maps::noise, steps::trips),
    Recipe::new("changing/colony", maps::terrain, steps::colony),
    Recipe::new("changing/blocks", maps::caves, steps::blocks),
];

pub const SHORT: &[Recipe] = &[
    Recipe::new("short/rooms", maps::rooms, steps::short_trips),
    Recipe::new("short/terrain", maps::terrain, steps::short_trips),
];

impl Recipe {
    const fn new(
        name: &'static str,
        map: fn(u32, &mut Rng) -> Map,
        steps: fn(&Map, Moves, &mut Rng) -> Vec<Step>,
    ) -> Self {
        Self {
            name,
            moves: Moves::Eight,
            map,
            steps,
        }
    }

    const fn four_way(mut self) -> Self {
        self.moves = Moves::Four;
        self
    }

    pub fn name(&self, size: u32) -> String {
        format!("{}{size}", self.name)
    }

    pub fn make(&self, size: u32, seed: u64) -> Workload {
        let mut rng = Rng::with_seed(seed);
        let map = (self.map)(size, &mut rng);
        let steps = (self.steps)(&map, self.moves, &mut rng);
        Workload {
            name: self.name(size),
            moves: self.moves,
            map,
            steps,
        }
    }
}

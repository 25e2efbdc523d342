//! Square maps of the kinds that games have.

use fastnoise_lite::{FastNoiseLite, FractalType};
use fastrand::Rng;

use crate::map::{Map, Moves, Pos, WALL, rectangle};

pub const ROAD: u8 = 1;
const GRASS: u8 = 2;
const FOREST: u8 = 4;
const MUD: u8 = 6;
const SHALLOWS: u8 = 9;

/// A lattice of rooms, with a door in most walls.
pub fn rooms(size: u32, rng: &mut Rng) -> Map {
    const PITCH: u32 = 16;
    let mut map = Map::square(size, |(x, y)| u8::from(x % PITCH != 0 && y % PITCH != 0));
    for (x, y) in lattice(size, PITCH) {
        for door in [(x + rng.u32(1..PITCH), y), (x, y + rng.u32(1..PITCH))] {
            if rng.f32() < 0.85 {
                map.set(door, 1);
            }
        }
    }
    map
}

/// Wide corridors with one route between any two places, carved depth first.
pub fn maze(size: u32, rng: &mut Rng) -> Map {
    const PITCH: u32 = 8;
    let mut map = Map::square(size, |_| WALL);
    let mut unvisited = Map::square(size / PITCH, |cell| u8::from(cell != (0, 0)));
    let mut trail = vec![(0, 0)];
    while let Some(&cell) = trail.last() {
        let Some(next) = rng.choice(unvisited.neighbours(cell, Moves::Four).collect::<Vec<_>>())
        else {
            trail.pop();
            continue;
        };
        let (x, y) = cell.min(next);
        let span = |a: u32, b: u32| (a.abs_diff(b) + 1) * PITCH - 1;
        fill(
            &mut map,
            (x * PITCH, y * PITCH),
            (span(cell.0, next.0), span(cell.1, next.1)),
            1,
        );
        unvisited.set(next, WALL);
        trail.push(next);
    }
    map
}

/// Winding caverns with ragged walls.
pub fn caves(size: u32, rng: &mut Rng) -> Map {
    let rock = field(0.02, rng);
    Map::square(size, |pos| u8::from(rock(pos) < 0.12))
}

/// Open ground with a fifth of its tiles blocked at random: the worst case for jump points.
pub fn scattered(size: u32, rng: &mut Rng) -> Map {
    Map::square(size, |_| u8::from(rng.f32() >= 0.2))
}

/// Buildings of uneven size between streets, and a few empty squares.
pub fn city(size: u32, rng: &mut Rng) -> Map {
    const PITCH: u32 = 32;
    let mut map = Map::square(size, |_| 1);
    for (x, y) in lattice(size, PITCH) {
        for _ in 0..rng.u32(0..6) {
            let (left, top) = (rng.u32(3..PITCH / 2), rng.u32(3..PITCH / 2));
            let extent = (rng.u32(8..=PITCH - left), rng.u32(8..=PITCH - top));
            fill(&mut map, (x + left, y + top), extent, WALL);
        }
    }
    map
}

/// Lakes, mud, grass, forest and peaks, crossed by winding roads.
pub fn terrain(size: u32, rng: &mut Rng) -> Map {
    let (height, moisture) = (field(0.012, rng), field(0.02, rng));
    let mut map = Map::square(size, |pos| match (height(pos), moisture(pos)) {
        (..-0.55 | 0.55.., _) => WALL,
        (..-0.4, _) => SHALLOWS,
        (..-0.25, _) => MUD,
        (_, 0.15..) => FOREST,
        _ => GRASS,
    });
    for road in 0..(size / 64).max(2) {
        let mut across = rng.u32(..size);
        for along in 0..size {
            let corner = if road % 2 == 0 {
                (along, across)
            } else {
                (across, along)
            };
            fill(&mut map, corner, (2, 2), ROAD);
            across = across.saturating_add_signed(rng.i32(-1..=1));
        }
    }
    map
}

/// A random cost on every tile, which leaves no uniform area to exploit.
pub fn noise(size: u32, rng: &mut Rng) -> Map {
    Map::square(size, |_| rng.u8(WALL..=9))
}

/// Smooth noise between -1 and 1.
fn field(frequency: f32, rng: &mut Rng) -> impl Fn(Pos) -> f32 + use<> {
    let mut noise = FastNoiseLite::with_seed(rng.i32(0..1 << 30));
    noise.set_fractal_type(Some(FractalType::FBm));
    noise.set_frequency(Some(frequency));
    move |(x, y)| noise.get_noise_2d(x as f32, y as f32)
}

/// The first corner of every block.
fn lattice(size: u32, pitch: u32) -> impl Iterator<Item = Pos> {
    let blocks = size.div_ceil(pitch);
    rectangle((0, 0), (blocks, blocks)).map(move |(x, y)| (x * pitch, y * pitch))
}

fn fill(map: &mut Map, corner: Pos, extent: (u32, u32), cost: u8) {
    rectangle(corner, extent).for_each(|pos| map.set(pos, cost));
}

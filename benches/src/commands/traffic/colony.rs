//! Haulers in a colony whose doors and corridors are one tile wide.

use fastrand::Rng;

use super::play::{Bodies, Play, STEP_TICKS};
use crate::{
    generate::steps::pick,
    map::{Map, Moves, Pos, rectangle},
    report::table,
};

const HAULERS: usize = 60;
/// A corridor, a wall, a room of 7×7 and a wall.
const PITCH: u32 = 10;
const ROOMS_ACROSS: u32 = 5;
const STOREROOMS: usize = 4;
const HOUR_IN_STEPS: u32 = 4 * 3600;

pub fn run(seed: u64) {
    let figures = [
        "Deliveries in an hour",
        "In its last fifth",
        "Share of no bodies",
        "Least gap",
    ];
    table::header(&["Colony, 60 haulers"], &figures);
    let rng = &mut Rng::with_seed(seed);
    let (map, mut rooms) = colony(rng);
    rng.shuffle(&mut rooms);
    let (stores, mut floors) = (rooms[..STOREROOMS].concat(), rooms[STOREROOMS..].concat());
    rng.shuffle(&mut floors);
    let trips: Vec<_> = floors[..HAULERS]
        .iter()
        .map(|&from| (from, pick(&stores, rng)))
        .collect();
    let mut without_bodies = None;
    for (name, bodies) in [
        ("No bodies", Bodies::None),
        ("Bodies", Bodies::Solid),
        ("Bodies that squeeze", Bodies::Squeezing),
    ] {
        let (mut play, mut rng) = (
            Play::new(&map, Moves::Eight, &trips, bodies, &[1.0]),
            rng.clone(),
        );
        let fifths = [(); 5].map(|()| {
            let mut deliveries = 0;
            play.keep_busy(HOUR_IN_STEPS / 5 * STEP_TICKS, |_, here| {
                let has_delivered = stores.contains(&here);
                deliveries += u32::from(has_delivered);
                pick(if has_delivered { &floors } else { &stores }, &mut rng)
            });
            deliveries
        });
        let deliveries: u32 = fifths.iter().sum();
        let share = f64::from(deliveries) / f64::from(*without_bodies.get_or_insert(deliveries));
        let gap = if play.least_gap.is_finite() {
            table::number(play.least_gap.into())
        } else {
            String::new()
        };
        table::row(&[
            &name,
            &deliveries,
            &fifths[4],
            &format!("{:.0}%", 100.0 * share),
            &gap,
        ]);
    }
}

/// Rooms with one or two doors each, between corridors, and the floor of each room.
fn colony(rng: &mut Rng) -> (Map, Vec<Vec<Pos>>) {
    let is_floor = |at: u32| (2..PITCH - 1).contains(&(at % PITCH));
    let is_open = |(x, y): Pos| x % PITCH == 0 || y % PITCH == 0 || (is_floor(x) && is_floor(y));
    let mut map = Map::square(ROOMS_ACROSS * PITCH + 1, |pos| is_open(pos).into());
    let mut rooms = Vec::new();
    for (x, y) in
        rectangle((0, 0), (ROOMS_ACROSS, ROOMS_ACROSS)).map(|(x, y)| (x * PITCH, y * PITCH))
    {
        for _ in 0..rng.u32(1..=2) {
            let (along, side) = (rng.u32(2..PITCH - 1), [1, PITCH - 1][rng.usize(..2)]);
            map.set(
                if rng.bool() {
                    (x + along, y + side)
                } else {
                    (x + side, y + along)
                },
                1,
            );
        }
        rooms.push(rectangle((x + 2, y + 2), (PITCH - 3, PITCH - 3)).collect());
    }
    (map, rooms)
}

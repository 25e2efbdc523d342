//! A player walks a square of endless terrain. Each time that it enters a chunk, a whole row of five is
//! loaded and another unloaded on the same tick.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastnoise_lite::FastNoiseLite;

use crate::{
    map::rectangle, measure::allocated, options::Options, report::table, world::headless_app,
};

const PURSUERS: u32 = 200;
/// The player's tiles per second. Pursuers are a little quicker.
const SPEED: f32 = 30.0;
/// The chunks loaded on each side of the player's.
const RADIUS: i32 = 2;

struct Streamed {
    app: App,
    grid: Entity,
    side: u32,
    noise: FastNoiseLite,
    chunks: BTreeMap<[i32; 2], Entity>,
}

impl Streamed {
    fn new(mut app: App, side: u32, seed: u64) -> Self {
        let mut noise = FastNoiseLite::with_seed(seed as i32);
        noise.set_frequency(Some(0.06));
        let mut world = Self {
            grid: app.world_mut().spawn(NavGrid::default()).id(),
            app,
            side,
            noise,
            chunks: default(),
        };
        world.centre_on(IVec2::ZERO);
        world.app.update();
        world
    }

    /// Returns whether any chunk was loaded.
    fn centre_on(&mut self, tile: IVec2) -> bool {
        let (middle, side, world) = (
            tile.div_euclid(IVec2::splat(self.side as i32)),
            self.side,
            self.app.world_mut(),
        );
        for (_, chunk) in self.chunks.extract_if(.., |&place, _| {
            middle.chebyshev_distance(place.into()) > RADIUS as u32
        }) {
            world.despawn(chunk);
        }
        let before = self.chunks.len();
        for place in
            (-RADIUS..=RADIUS).flat_map(|x| (-RADIUS..=RADIUS).map(move |y| middle + ivec2(x, y)))
        {
            self.chunks.entry(place.into()).or_insert_with(|| {
                let corner = (place * side as i32).as_vec2();
                let chunk = world
                    .spawn((
                        TilemapSize::new(side, side),
                        Transform::from_translation(corner.extend(0.0)),
                        ChildOf(self.grid),
                    ))
                    .id();
                let cost = |x: u32, y: u32| match self
                    .noise
                    .get_noise_2d(corner.x + x as f32, corner.y + y as f32)
                {
                    0.6.. => TileCost::WALL,
                    ..-0.4 => TileCost::new(3),
                    _ => TileCost::PLAIN,
                };
                world.spawn_batch(rectangle((0, 0), (side, side)).map(|(x, y)| {
                    (
                        TilePos::new(x, y),
                        TilemapId(chunk),
                        cost(x, y),
                        ChildOf(chunk),
                    )
                }));
                chunk
            });
        }
        self.chunks.len() > before
    }

    fn request(&mut self, unit: Entity) -> Mut<'_, PathRequest> {
        self.app
            .world_mut()
            .get_mut(unit)
            .expect("each unit has one")
    }
}

/// The memory of the same tiles in a world with no plugin.
fn bare_memory(side: u32) -> usize {
    let before = allocated();
    let mut world = Streamed::new(App::new(), side, 0);
    for chunks in 1..20 {
        world.centre_on(IVec2::X * chunks * side as i32);
        world.app.update();
    }
    allocated() - before
}

pub fn run(options: &Options, tiles: u32) {
    let figures = [
        "MB after each quarter (its cache)",
        "Median tick, ms",
        "p99",
        "A tick with chunks",
        "Worst",
        "Pursuers within 8 tiles",
    ];
    table::header(&["Chunks"], &figures);
    for side in [32, 64]
        .into_iter()
        .filter(|side| options.wants(&side.to_string()))
    {
        let (mut times, mut loads) = (
            Vec::with_capacity(4 * tiles as usize),
            Vec::with_capacity(tiles as usize),
        );
        let before = bare_memory(side) + allocated();
        let mut world = Streamed::new(headless_app(default()), side, options.seed);
        let (grid, ecs) = (world.grid, world.app.world_mut());
        let live = ecs
            .get::<GridState>(grid)
            .and_then(GridState::grid)
            .expect("chunks are loaded");
        let mut open: Vec<_> = live.positions().filter(|&pos| live.is_open(pos)).collect();
        open.sort_by_key(|pos| pos.signed().length_squared());
        let walker = |from, speed| {
            (
                PathRequest::new(grid, from, from),
                FollowPath::with_speed(speed).evenly(),
            )
        };
        let player = ecs.spawn(walker(open[0], SPEED)).id();
        let pursuers: Vec<_> = (1..=PURSUERS)
            .map(|n| {
                ecs.spawn((
                    walker(open[8 * n as usize], SPEED * (1.1 + n as f32 / 1000.0)),
                    Pursue::new(player),
                ))
                .id()
            })
            .collect();

        let (mut corner, mut memory) = (IVec2::ZERO, Vec::new());
        for heading in [IVec2::NEG_X, IVec2::NEG_Y, IVec2::X, IVec2::Y] {
            corner += heading * (tiles / 4) as i32;
            world.request(player).goal = Goal::Near(TilePos::from_signed(corner));
            while (corner - world.request(player).from.signed()).dot(heading) > 16 {
                assert!(times.len() < times.capacity(), "the player is stuck");
                let here = world.request(player).from.signed();
                let (has_loaded, start) = (world.centre_on(here), Instant::now());
                world.app.update();
                times.push(start.elapsed());
                loads.extend(times.last().copied().filter(|_| has_loaded));
            }
            let state = world.app.world().get::<GridState>(grid);
            let cached = state.map_or(0, |state| state.stats().cache.bytes);
            let [all, cached] = [allocated().saturating_sub(before) as f64, cached as f64]
                .map(|bytes| table::number(bytes / 1e6));
            memory.push(format!("{all} ({cached})"));
        }
        let here = world.request(player).from.signed();
        let near = pursuers
            .into_iter()
            .filter(|&unit| world.request(unit).from.signed().chebyshev_distance(here) <= 8)
            .count();
        let at = |times: &mut [Duration], share: f64| {
            table::millis(
                *times
                    .select_nth_unstable(((times.len() - 1) as f64 * share) as usize)
                    .1,
            )
        };
        let [median, p99, worst] = [0.5, 0.99, 1.0].map(|share| at(&mut times, share));
        table::row(&[
            &format!("{side}²"),
            &memory.join(", "),
            &median,
            &p99,
            &at(&mut loads, 0.5),
            &worst,
            &near,
        ]);
    }
}

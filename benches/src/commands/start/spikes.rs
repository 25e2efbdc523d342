//! Single events that make much work at once.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use super::summarise;
use crate::{
    contenders::tilepath::tile,
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    map::{Map, Moves, Pos, WALL, rectangle},
    measure::allocated,
    options::Options,
    report::table,
    world::Stage,
};

const TICKS: u32 = 600;

/// Sets a game up, and returns it as the event has just happened, with what to do on each later tick.
type Scene = fn(&mut Rng) -> (Stage, fn(&mut Stage, u32));

const SCENES: &[(&str, Scene)] = &[
    ("A 32² block of wall opens beside 10,000 walkers", |rng| {
        block(rng, WALL, 1)
    }),
    ("A 32² block of wall goes up among them", |rng| {
        block(rng, 1, WALL)
    }),
    ("1,000 cache hits after 2,000 far edits", old_cache),
    (
        "The shore changes for 1,000 units `Near` an island, on 2048²",
        |rng| island(rng, 2048, |pos| Goal::Near(tile(pos))),
    ),
    ("The same, `within` 80 of open water, on 512²", |rng| {
        island(rng, 512, |(x, y)| Goal::within(tile((x + 20, y)), 0..=80))
    }),
    (
        "A gate opens and shuts each second before 500 requests, on 512²",
        gate,
    ),
    (
        "A request comes on a new 512² map with 20 idle profiles",
        idle_profiles,
    ),
    ("A profile of size 16 is added on 1024²", large_profile),
    ("1,000 fields are asked for on 256²", fields),
    ("A 64² chunk loads among 2,000 walkers", chunk),
    (
        "A long trip's goal is rewritten on every tick, on 512²",
        moving_goal,
    ),
];

pub fn run(options: &Options) {
    table::header(
        &["Event"],
        &["Its tick, ms", "Median after", "p99", "Worst"],
    );
    for (name, scene) in SCENES.iter().filter(|scene| options.wants(scene.0)) {
        let (mut stage, each_tick) = scene(&mut Rng::with_seed(options.seed));
        let tick = |tick| {
            each_tick(&mut stage, tick);
            stage.tick()
        };
        let [first, median, p99, worst] = summarise((0..TICKS).map(tick).collect());
        table::row(&[name, &first, &median, &p99, &worst]);
    }
    if options.wants("profiles") {
        println!(
            "\nTen profiles on 1024², one in use: +{} MB",
            profiles_memory(&mut Rng::with_seed(options.seed)) >> 20
        );
    }
}

fn walk(stage: &mut Stage, trips: impl Iterator<Item = (Pos, Pos)>) {
    for unit in stage.route(trips).0 {
        stage
            .app
            .world_mut()
            .entity_mut(unit)
            .insert(FollowPath::default());
    }
    stage.tick();
}

fn block(rng: &mut Rng, before: u8, after: u8) -> (Stage, fn(&mut Stage, u32)) {
    let (mut map, block) = (Map::square(512, |_| 1), || rectangle((240, 240), (32, 32)));
    block().for_each(|pos| map.set(pos, before));
    let mut stage = Stage::new(&map, Moves::Eight);
    walk(
        &mut stage,
        (0..10_000).map(|_| {
            (
                (rng.u32(..200), rng.u32(..512)),
                (rng.u32(312..512), rng.u32(..512)),
            )
        }),
    );
    block().for_each(|pos| stage.set(pos, after));
    (stage, |_, _| {})
}

fn old_cache(rng: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let mut stage = Stage::new(&Map::square(512, |_| 2), Moves::Eight);
    let mut near = || (rng.u32(..128), rng.u32(..128));
    let trips: Vec<_> = (0..1000).map(|_| (near(), near())).collect();
    for unit in stage.route(trips.iter().copied()).0 {
        stage.app.world_mut().despawn(unit);
    }
    for edit in 0..2000 {
        stage.set(
            (400 + edit / 2 % 100, 400 + edit / 200),
            [WALL, 2][edit as usize % 2],
        );
        stage.tick();
    }
    let grid = stage.grid;
    stage.app.world_mut().spawn_batch(
        trips
            .into_iter()
            .map(move |(from, to)| PathRequest::new(grid, tile(from), tile(to))),
    );
    (stage, |_, _| {})
}

/// Land to the west, and a sea with one open tile in it.
fn island(rng: &mut Rng, side: u32, goal: fn(Pos) -> Goal) -> (Stage, fn(&mut Stage, u32)) {
    let (shore, island) = (side / 2, (side * 3 / 4, side / 2));
    let mut stage = Stage::new(
        &Map::square(side, |pos| u8::from(pos.0 < shore || pos == island)),
        Moves::Eight,
    );
    for _ in 0..1000 {
        let request = PathRequest::new(
            stage.grid,
            tile((shore - rng.u32(1..100), island.1 + rng.u32(..100))),
            goal(island),
        );
        stage.app.world_mut().spawn(request);
    }
    stage.route([].into_iter());
    stage.set((shore - 1, island.1), 2);
    (stage, |_, _| {})
}

fn gate(rng: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let mut map = maps::terrain(512, rng);
    rectangle((250, 0), (13, 512)).for_each(|(x, y)| map.set((x, y), u8::from(x != 256)));
    let (mut stage, grid) = (Stage::cold(&map, Moves::Eight), &mut map);
    grid.set((256, 256), 1);
    let (west, east): (Vec<_>, Vec<_>) = largest_region(grid)
        .into_iter()
        .partition(|pos| pos.0 < 256);
    stage.route((0..500).map(|_| (pick(&west, rng), pick(&east, rng))));
    (stage, |stage, tick| {
        if tick.is_multiple_of(60) {
            stage.set((256, 256), [1, WALL][tick as usize / 60 % 2]);
        }
    })
}

fn idle_profiles(rng: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let map = maps::terrain(512, rng);
    let (mut stage, tiles) = (Stage::spawn(&map, Moves::Eight, 512), largest_region(&map));
    let profile = |kind| NavProfile::new(stage.grid, Profile::default().forbid(Terrain(kind)));
    stage.app.world_mut().spawn_batch((1..=20).map(profile));
    stage.tick();
    let request = PathRequest::new(stage.grid, tile(pick(&tiles, rng)), tile(pick(&tiles, rng)));
    stage
        .app
        .world_mut()
        .spawn(request.with_priority(Priority::High));
    (stage, |_, _| {})
}

fn large_profile(rng: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let mut stage = Stage::new(&maps::terrain(1024, rng), Moves::Eight);
    let profile = Profile::default().with_size(UnitSize::new(16).expect("it is within the limit"));
    stage
        .app
        .world_mut()
        .spawn(NavProfile::new(stage.grid, profile));
    (stage, |_, _| {})
}

fn fields(rng: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let map = maps::terrain(256, rng);
    let (mut stage, tiles) = (Stage::cold(&map, Moves::Eight), largest_region(&map));
    for _ in 0..1000 {
        stage
            .app
            .world_mut()
            .spawn(NavField::towards(stage.grid, [tile(pick(&tiles, rng))]));
    }
    (stage, |_, _| {})
}

fn chunk(rng: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let (map, corner) = (maps::terrain(512, rng), (192, 192));
    let (mut stage, tiles) = (
        Stage::in_chunks(&map, Moves::Eight, 64),
        largest_region(&map),
    );
    stage.unload_chunk(corner, 64);
    walk(
        &mut stage,
        (0..2000).map(|_| (pick(&tiles, rng), pick(&tiles, rng))),
    );
    stage.load_chunk(&map, corner, 64);
    (stage, |_, _| {})
}

fn moving_goal(_: &mut Rng) -> (Stage, fn(&mut Stage, u32)) {
    let mut stage = Stage::cold(
        &Map::square(512, |(x, y)| 1 + ((x / 7 + y / 5) % 4) as u8),
        Moves::Eight,
    );
    stage.app.world_mut().spawn((
        PathRequest::new(stage.grid, tile((0, 0)), tile((0, 0))),
        FollowPath::default(),
    ));
    (stage, |stage, tick| {
        let world = stage.app.world_mut();
        for mut request in world.query::<&mut PathRequest>().iter_mut(world) {
            request.goal = tile((500, 200 + tick / 2 + tick % 2 * 3)).into();
        }
    })
}

fn profiles_memory(rng: &mut Rng) -> usize {
    let map = maps::terrain(1024, rng);
    let (mut stage, tiles) = (Stage::new(&map, Moves::Eight), largest_region(&map));
    let (before, base, world) = (allocated(), stage.grid, stage.app.world_mut());
    let profile = |kind| NavProfile::new(base, Profile::default().forbid(Terrain(kind)));
    let profiles: Vec<_> = (1..=10)
        .map(|kind| world.spawn(profile(kind)).id())
        .collect();
    for _ in 0..100 {
        let [from, to] = [(); 2].map(|()| tile(pick(&tiles, rng)));
        world.spawn((
            PathRequest::new(profiles[0], from, to),
            FollowPath::default(),
        ));
    }
    (0..TICKS).for_each(|_| _ = stage.tick());
    allocated() - before
}

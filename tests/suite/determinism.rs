//! The same inputs give the same paths on the same ticks.

use std::{
    collections::HashSet,
    env,
    hash::{DefaultHasher, Hash, Hasher},
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};

use crate::support::{random::*, *};

/// Plays a busy game, and returns a digest of all that its units were told and when, and the
/// number of threads that searched.
fn replay(mut meddle: impl FnMut(&mut Game)) -> (u64, usize) {
    let (model, mut rng) = (Model::rough(80), Rng::with_seed(3));
    let mut app = App::new();
    app.add_plugins(TilePathPlugin::default());
    let mut game = Game::in_app(app, &model);
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let seen = threads.clone();
    let spy = Heuristic::admissible(move |_, _| {
        seen.lock().unwrap().insert(thread::current().id());
        Cost::ZERO
    });
    let (mut units, mut digest) = (Vec::new(), DefaultHasher::new());
    for tick in 0..150 {
        game.insert_resource(PathBudget::new(pick(&mut rng, &[500, 6000, 9000, 20_000])));
        let rally = place(&mut rng, &model);
        for count in 0..pick(&mut rng, &[0, 3, 9, 30]) {
            let goal = if tick % 9 == 0 {
                rally
            } else {
                place(&mut rng, &model)
            };
            let mut query = PathQuery::new(place(&mut rng, &model), goal);
            if count == 2 {
                query = query.with_settings(SearchSettings::default().with_heuristic(spy.clone()));
            }
            units.push(game.spawn(PathRequest::from_query(game.map, query)));
        }
        while units.len() > 120 {
            let unit = units.swap_remove(rng.usize(..units.len()));
            game.entity(unit).despawn();
        }
        for &unit in &units {
            (game.entity(unit).get_mut::<ActivePath>()).map(|mut path| path.advance());
        }
        game.set(tile(&mut rng, &model), pick(&mut rng, &[WALL, PLAIN]));
        meddle(&mut game);
        for (unit, news) in game.tick() {
            let unit = units.iter().position(|&other| other == unit);
            format!("{tick} {unit:?} {news:?}").hash(&mut digest);
        }
    }
    assert!(game.stats().answered > 500, "{:?}", game.stats());
    (digest.finish(), threads.lock().unwrap().len())
}

#[test]
fn immediate_queries_change_nothing_that_units_are_told() {
    let meddled = replay(|game| {
        let mut requests = game.world_mut().query::<&PathRequest>();
        let requests = requests.iter(game.world()).take(8);
        for request in requests.cloned().collect::<Vec<_>>() {
            _ = game.find(request.from, request.query.goal);
        }
    });
    assert_eq!(meddled.0, replay(|_| {}).0);
}

/// What `play` gives in a process of its own, with a task pool of `threads`. That process runs the calling test again.
pub fn in_own_process(threads: usize, play: impl FnOnce() -> Vec<u64>) -> Vec<u64> {
    const POOL: &str = "TILEPATH_TEST_POOL";
    if let Ok(size) = env::var(POOL) {
        if let size @ 1.. = size.parse().unwrap() {
            ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(size).build());
        }
        play().iter().for_each(|number| eprint!("{number} "));
        std::process::exit(0);
    }
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", thread::current().name().unwrap()])
        .env(POOL, threads.to_string())
        .output();
    let report = String::from_utf8(child.unwrap().stderr).unwrap();
    let numbers: Result<Vec<u64>, _> = report.split_whitespace().map(str::parse).collect();
    numbers.expect(&report)
}

/// What `play` gives with no task pool, a small one and a large one.
pub fn on_pools(play: impl Fn() -> Vec<u64>) -> [Vec<u64>; 3] {
    [0, 1, 5].map(|threads| in_own_process(threads, &play))
}

#[test]
fn a_replay_is_the_same_on_one_thread_and_on_several() {
    let [alone, few, many] = on_pools(|| {
        let (digest, threads) = replay(|_| {});
        vec![digest, threads as u64]
    });
    assert!(alone[1] == 1 && many[1] > 1, "{alone:?} {many:?}");
    assert_eq!([few[0], many[0]], [alone[0]; 2]);
}

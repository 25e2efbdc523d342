//! Late joins and rollbacks.

use bevy::ecs::entity::EntityHashMap;
use bevy_tilepath::plugin::CheckpointError;
use fastrand::Rng;

use crate::{
    determinism::on_pools,
    lockstep::clutter,
    support::{
        random::*,
        saves::{save, write},
        *,
    },
};

fn peer() -> App {
    let mut app = skirmish::app(TilePathPlugin::default().replayable());
    app.add_plugins(AssetPlugin::default());
    app
}

fn host(seed: u64) -> App {
    let mut app = peer();
    skirmish::set_up(
        app.world_mut(),
        seed,
        [30, 72][seed as usize % 2],
        topology(seed),
        |_| {},
    );
    app
}

fn run(app: &mut App, ticks: u32) -> Vec<u64> {
    let mut tick = || {
        app.update();
        skirmish::state(app.world())
    };
    (0..ticks).map(|_| tick()).collect()
}

fn saved(app: &mut App) -> String {
    Checkpoint::take(app.world_mut()).unwrap();
    save(app)
}

fn loaded(text: &str) -> App {
    let mut app = peer();
    app.world_mut().spawn_batch([(); 77]);
    write(&mut app, text, &mut EntityHashMap::new());
    app
}

/// One peer plays on, one saves now and then, and one is loaded from each of those saves.
fn play_with_joiners(seed: u64, rng: &mut Rng) -> u64 {
    let (mut plain, mut saver) = (host(seed), host(seed));
    let (mut joiner, mut next_join) = (host(seed), rng.u32(..20));
    for tick in 0..160 {
        if tick == next_join {
            joiner = loaded(&saved(&mut saver));
            Checkpoint::restore(joiner.world_mut()).unwrap();
            next_join += rng.u32(1..70);
        }
        clutter(saver.world_mut(), rng);
        clutter(joiner.world_mut(), rng);
        let states = [&mut plain, &mut saver, &mut joiner].map(|app| run(app, 1)[0]);
        assert_eq!(states, [states[0]; 3], "on tick {tick}");
    }
    skirmish::state(plain.world())
}

#[test]
fn peers_that_join_late_agree_on_every_tick() {
    for_seeds(6, |seed, rng| _ = play_with_joiners(seed, rng));
}

#[test]
fn they_agree_on_any_number_of_threads() {
    let digests = on_pools(|| {
        vec![
            play_with_joiners(1, &mut Rng::new()),
            skirmish::long_games(),
        ]
    });
    assert!(
        digests
            .iter()
            .all(|it| it.len() == 2 && *it == digests[0] && it[1] == skirmish::DIGEST),
        "{digests:?}"
    );
}

#[test]
fn a_rollback_of_seven_ticks_replays_exactly() {
    for_seeds(4, |seed, rng| {
        let mut app = host(seed);
        for _ in 0..5 {
            run(&mut app, rng.u32(2..30));
            let (text, before) = (
                saved(&mut app),
                skirmish::all::<skirmish::Unit>(app.world()),
            );
            let mut ids: EntityHashMap<_> = app
                .world()
                .iter_entities()
                .map(|it| (it.id(), it.id()))
                .collect();
            let first = run(&mut app, 7);

            let units = skirmish::all::<skirmish::Unit>(app.world());
            units
                .iter()
                .filter(|it| !before.contains(it))
                .for_each(|&it| _ = app.world_mut().despawn(it));
            ids.retain(|&id, _| app.world().get_entity(id).is_ok());
            write(&mut app, &text, &mut ids);
            Checkpoint::restore(app.world_mut()).unwrap();
            assert_eq!(run(&mut app, 7), first);
        }
    });
}

#[test]
fn a_save_whose_checkpoint_cannot_be_used_serves_as_an_ordinary_one() {
    let mut app = host(0);
    run(&mut app, 20);
    let text = saved(&mut app);
    assert_eq!(Checkpoint::restore(loaded(&text).world_mut()), Ok(()));
    for (old, new) in [
        (
            concat!("version: \"", env!("CARGO_PKG_VERSION")),
            "version: \"0.0.1",
        ),
        ("index:1,", "index:9999,"),
    ] {
        assert!(text.contains(old));
        let mut app = loaded(&text.replace(old, new));
        assert_eq!(
            Checkpoint::restore(app.world_mut()),
            Err(CheckpointError::Unreadable)
        );
        run(&mut app, 20);
        let mut statuses = app.world_mut().query::<&PathStatus>();
        assert!(
            statuses
                .iter(app.world())
                .filter(|it| it.is_under_way())
                .count()
                > 15
        );
    }
    assert_eq!(
        Checkpoint::restore(peer().world_mut()),
        Err(CheckpointError::Missing)
    );
    assert_eq!(
        Checkpoint::take(Game::drawn("..").world_mut()),
        Err(CheckpointError::NotReplayable)
    );
}

#[test]
fn a_checkpoint_restored_onto_other_tiles_or_without_a_unit_leads_nobody_through_a_wall() {
    let model = Model::drawn("......../......../........");
    let mut game = Game::in_app(Game::app(TilePathPlugin::default().replayable()), &model);
    let [unit, gone] = [0, 1].map(|y| {
        let (map, unit) = (game.map, game.send(at(0, y), at(7, y), 5.0));
        game.entity(unit).insert(Occupant::new(map, at(0, y))).id()
    });
    game.tick();
    Checkpoint::take(game.world_mut()).unwrap();
    game.set(at(3, 0), WALL);
    game.entity(gone).despawn();
    game.tick();
    Checkpoint::restore(game.world_mut()).unwrap();
    assert_eq!(
        game.world()
            .resource::<Occupancy>()
            .holder(game.map, at(1, 1)),
        None
    );
    game.run_until(40, |game| {
        assert_ne!(game.get::<PathRequest>(unit).unwrap().from, at(3, 0));
        game.status(unit) == PathStatus::Arrived
    });
}

#[test]
fn a_replayable_crowd_sets_off_on_provisional_paths_and_gets_the_cheapest() {
    let model = Model::rough(128);
    let mut game =
        Game::in_app(Game::app(TilePathPlugin::default().replayable()), &model).with_budget(4000);
    let rng = &mut Rng::with_seed(1);
    let trips = [(); 30].map(|()| [place(rng, &model), place(rng, &model)]);
    let units = trips.map(|[from, to]| game.send(from, to, 0.0));
    let paths = |game: &Game| {
        units
            .iter()
            .filter_map(|&it| game.get::<ActivePath>(it).cloned())
            .collect::<Vec<_>>()
    };
    game.run_until(12, |game| {
        units
            .iter()
            .all(|&it| game.status(it) != PathStatus::Waiting)
    });
    assert!(paths(&game).iter().any(ActivePath::is_provisional));
    game.settle();
    for (unit, [from, to]) in units.into_iter().zip(trips) {
        assert_eq!(
            game.cost_left(unit),
            cost_of(Searcher::default().find(&model.to_grid(), from, to)).ok()
        );
    }
}

#[test]
fn a_rollback_to_before_a_first_order_leaves_the_unit_as_it_was() {
    let mut game = Game::in_app(
        Game::app(TilePathPlugin::default().replayable()),
        &Model::open(4, 1),
    );
    let (map, unit) = (game.map, game.spawn(FollowPath::default()));
    Checkpoint::take(game.world_mut()).unwrap();
    let plays = [(); 2].map(|()| {
        assert!(game.get::<PathRequest>(unit).is_none());
        game.entity(unit)
            .insert((PathRequest::to(map, at(3, 0)), Transform::default()));
        let arrivals = game.arrivals(10);
        Checkpoint::restore(game.world_mut()).unwrap();
        arrivals
    });
    assert_eq!(plays, [[at(3, 0)]; 2]);
}

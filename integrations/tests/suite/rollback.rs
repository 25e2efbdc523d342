//! bevy_ggrs's sync test, which rolls back on every frame and compares the replay with the first run.

#[allow(dead_code, reason = "the example and the main tests use the rest")]
#[path = "../../../examples/lockstep/skirmish.rs"]
mod skirmish;

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ggrs::{prelude::*, *};
use bevy_tilepath::prelude::*;
use skirmish::{Script, Unit};

type Config = GgrsConfig<u8>;

#[derive(Resource, Default)]
struct Mismatches(u32);

/// The part that docs/multiplayer.md shows.
fn roll_back_paths(app: &mut App) {
    app.rollback_resource_with_clone::<Checkpoint>()
        .update_resource_with_map_entities::<Checkpoint>()
        .add_systems(
            SaveWorld,
            Checkpoint::take
                .map(Result::unwrap)
                .before(SaveWorldSystems::Snapshot),
        )
        .add_systems(
            LoadWorld,
            Checkpoint::restore
                .map(Result::unwrap)
                .after(LoadWorldSystems::Mapping),
        );
}

/// Plays 100 frames with rollbacks of seven, and returns how many were not replayed exactly.
fn mismatches(seed: u64, set_up: fn(&mut App)) -> u32 {
    let session = SessionBuilder::<Config>::new()
        .with_num_players(1)
        .unwrap()
        .with_check_distance(7);
    let session = session
        .add_player(PlayerType::Local, 0)
        .unwrap()
        .start_synctest_session()
        .unwrap();
    let plugin = TilePathPlugin::default()
        .in_schedule(GgrsSchedule)
        .replayable();
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        GgrsPlugin::<Config>::default(),
        plugin,
        skirmish::rules,
        set_up,
    ))
    .insert_resource(Session::SyncTest(session))
    .insert_resource(RollbackFrameRate(10))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        100,
    )))
    .insert_resource(PathBudget::new(1500))
    .init_resource::<Mismatches>()
    .require_rollback::<Unit>()
    .require_rollback::<TileCost>()
    .rollback_component_with_copy::<Unit>()
    .rollback_component_with_copy::<Transform>()
    .rollback_component_with_copy::<TileCost>()
    .rollback_resource_with_copy::<Script>()
    .checksum_resource_with_hash::<Script>()
    .checksum_component::<Transform>(|it| {
        u64::from(it.translation.x.to_bits()) << 32 | u64::from(it.translation.y.to_bits())
    })
    .add_systems(ReadInputs, |mut commands: Commands| {
        commands.insert_resource(LocalInputs::<Config>([(0, 0)].into()))
    })
    .add_systems(GgrsSchedule, skirmish::orders())
    .add_observer(|_: On<SyncTestMismatch>, mut count: ResMut<Mismatches>| count.0 += 1);
    skirmish::set_up(app.world_mut(), seed, 30, default(), |_| {});
    (0..100).for_each(|_| app.update());
    let count = app.world().resource::<Mismatches>().0;
    assert!(count > 0 || app.world().resource::<Script>().tick > 90);
    count
}

#[test]
fn bodies_and_edits_are_replayed_exactly() {
    for seed in 0..2 {
        assert_eq!(mismatches(seed, roll_back_paths), 0);
    }
}

#[test]
fn they_are_not_with_no_checkpoint() {
    let only_orders = |app: &mut App| {
        app.rollback_component_with_clone::<PathRequest>()
            .rollback_component_with_copy::<Occupant>();
    };
    assert!(mismatches(0, only_orders) > 0);
}

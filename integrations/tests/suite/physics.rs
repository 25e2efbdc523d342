//! Units that Avian moves.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tilepath::prelude::*;
use bevy_tilepath_integrations::melee::{self, Blast, Monster, SIZE, TILE};

#[test]
fn two_hundred_monsters_that_are_knocked_about_all_arrive_on_few_searches() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, melee::plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / 32,
        ))
        .finish();
    let mut monsters = app
        .world_mut()
        .query_filtered::<(&Transform, &PathStatus), With<Monster>>();
    let mut rng = fastrand::Rng::with_seed(1);
    for tick in 0.. {
        app.update();
        let walking = monsters
            .iter(app.world())
            .filter(|it| *it.1 != PathStatus::Arrived);
        let walking: Vec<_> = walking.map(|it| it.0.translation.xy()).collect();
        let Some(victim) = rng.choice(&walking) else {
            break;
        };
        assert!(tick < 32 * 60, "{walking:?} are still walking");
        if tick % 12 == 0 && walking.len() > 20 {
            app.world_mut()
                .trigger(Blast(victim + Vec2::from_angle(rng.f32() * 7.0) * TILE));
        }
    }
    let in_the_east = monsters
        .iter(app.world())
        .filter(|it| it.0.translation.x > TILE * SIZE.x as f32 * 0.7);
    assert_eq!(in_the_east.count(), 200);
    let stats = app
        .world_mut()
        .query::<&GridState>()
        .single(app.world())
        .unwrap()
        .stats();
    println!("{} answers", stats.answered);
    assert!(stats.answered < 5 * 200, "{stats:?}");
}

//! Foxes chase laden couriers and eat what they carry. A fox that can reach none gives up.

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    art::{Art, Look},
    board::TILE,
    couriers::Courier,
    depots::{Town, apart},
    hud::ALARM,
    levels::InLevel,
    round::Round,
};

const SPEED: f32 = 7.0;
const FIRST_AT: Duration = Duration::from_secs(2);
const BETWEEN: Duration = Duration::from_secs(18);
const MEAL: Duration = Duration::from_secs(4);
/// How long a fox with no way to any courier stays.
const PATIENCE: Duration = Duration::from_secs(4);
const MOST: usize = 8;
/// No fox appears within so many tiles of a depot.
const SHYNESS: i64 = 3;
const AIM_EVERY: Duration = Duration::from_millis(400);

pub fn plugin(app: &mut App) {
    app.register_required_components::<Town, NextFox>()
        .add_systems(
            Update,
            (
                appear,
                aim.run_if(on_timer(AIM_EVERY)),
                steal,
                give_up,
                mark,
            )
                .chain()
                .in_set(Stage::Play),
        );
}

#[derive(Component)]
#[require(InLevel, Look = Look::FOX)]
struct Fox {
    /// It stands still until the round's clock gets here.
    resting_until: Duration,
    patience: Timer,
}

/// When, on the round's clock, another fox comes.
#[derive(Component)]
struct NextFox(Duration);

impl Default for NextFox {
    fn default() -> Self {
        Self(FIRST_AT)
    }
}

fn appear(
    map: Single<(Entity, &Town, &GridState, &mut NextFox)>,
    foxes: Query<&Fox>,
    art: Res<Art>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    let (grid, town, state, mut next) = map.into_inner();
    let now = round.clock.elapsed();
    if now >= next.0
        && foxes.count() < MOST
        && let Some(&den) = round.luck.choice(&town.sites)
        && town
            .depots()
            .all(|depot| apart(depot, den) > SHYNESS.pow(2))
        && state.grid().is_some_and(|grid| grid.is_open(den))
        && let Some(at) = state.tile_to_world(den)
    {
        next.0 = now + BETWEEN;
        commands.spawn((
            Fox {
                resting_until: now + MEAL,
                patience: Timer::new(PATIENCE, TimerMode::Once),
            },
            PathRequest::new(grid, den, den),
            FollowPath::with_speed(SPEED),
            art.figure(at, Vec2::ZERO),
        ));
    }
}

/// Sends each fox after whichever laden courier is cheapest for it to reach.
fn aim(
    couriers: Query<(&Courier, &PathRequest)>,
    mut foxes: Query<(&Fox, &mut PathRequest), Without<Courier>>,
    round: Res<Round>,
) {
    let laden = couriers.iter().filter(|(courier, _)| courier.is_laden);
    let prey = Goal::any_of(laden.map(|(_, request)| request.from));
    for (fox, mut request) in &mut foxes {
        if round.clock.elapsed() >= fox.resting_until {
            request.goal = prey.clone();
        }
    }
}

fn steal(
    mut foxes: Query<(&mut Fox, &mut PathRequest, &Transform), Without<Courier>>,
    mut couriers: Query<(&mut Courier, &mut PathRequest, &Transform)>,
    art: Res<Art>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    let now = round.clock.elapsed();
    for (mut fox, mut chase, transform) in &mut foxes {
        if now < fox.resting_until {
            continue;
        }
        let at = transform.translation.truncate();
        let caught = couriers.iter_mut().find(|(courier, _, place)| {
            courier.is_laden && place.translation.truncate().distance(at) < 0.7 * TILE
        });
        if let Some((mut courier, mut request, _)) = caught {
            courier.is_laden = false;
            request.goal = courier.errand().into();
            round.stolen += 1;
            fox.resting_until = now + MEAL;
            // It finishes its step, so that it eats squarely on one tile.
            chase.goal = chase.from.into();
            commands.spawn(art.floating(courier.route.good, at));
        }
    }
}

/// Rings each fox, so that it shows in a crowd and behind a roof.
fn mark(time: Res<Time>, foxes: Query<&Transform, With<Fox>>, mut gizmos: Gizmos) {
    let radius = TILE * (0.7 + 0.06 * (6.0 * time.elapsed_secs()).sin());
    for fox in &foxes {
        gizmos.circle_2d(fox.translation.truncate(), radius, ALARM);
    }
}

fn give_up(
    time: Res<Time>,
    mut foxes: Query<(Entity, &mut Fox, &PathStatus, &mut Sprite)>,
    mut commands: Commands,
) {
    for (entity, mut fox, status, mut sprite) in &mut foxes {
        match status {
            PathStatus::Failed(_) => _ = fox.patience.tick(time.delta()),
            PathStatus::Waiting => {}
            _ => fox.patience.reset(),
        }
        sprite.color = Color::WHITE.with_alpha(1.0 - fox.patience.fraction().powi(3));
        if fox.patience.is_finished() {
            commands.entity(entity).despawn();
        }
    }
}

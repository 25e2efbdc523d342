//! Foxes chase laden couriers and eat what they carry. A fox that can reach none gives up.

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    art::{Art, Look},
    board::TILE,
    couriers::Courier,
    depots::Town,
    levels::InLevel,
    round::Round,
};

const SPEED: f32 = 7.0;
const FIRST_AT: Duration = Duration::from_secs(2);
const BETWEEN: Duration = Duration::from_secs(18);
const MEAL: Duration = Duration::from_secs(4);
/// How long a fox with no way to any courier stays.
const PATIENCE: Duration = Duration::from_secs(4);
const AIM_EVERY: Duration = Duration::from_millis(400);

pub fn plugin(app: &mut App) {
    app.register_required_components::<Town, NextFox>()
        .add_systems(
            Update,
            (appear, aim.run_if(on_timer(AIM_EVERY)), steal, give_up)
                .chain()
                .in_set(Stage::Play),
        );
}

#[derive(Component)]
#[require(InLevel, Look = Look::FOX)]
struct Fox {
    /// It stands still until the round's clock gets here.
    busy_until: Duration,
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
    art: Res<Art>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    let (grid, town, state, mut next) = map.into_inner();
    let now = round.clock.elapsed();
    if now >= next.0
        && let Some(&den) = round.luck.choice(&town.sites)
        && state.grid().is_some_and(|grid| grid.is_open(den))
        && let Some(at) = state.tile_to_world(den)
    {
        next.0 += BETWEEN;
        commands.spawn((
            Fox {
                busy_until: now + MEAL,
                patience: Timer::new(PATIENCE, TimerMode::Once),
            },
            PathRequest::new(grid, den, den),
            FollowPath::with_speed(0.0),
            art.figure(at, Vec2::ZERO),
        ));
    }
}

/// Sends each fox after whichever laden courier is cheapest for it to reach.
fn aim(
    couriers: Query<(&Courier, &PathRequest)>,
    mut foxes: Query<&mut PathRequest, (With<Fox>, Without<Courier>)>,
) {
    let laden = couriers.iter().filter(|(courier, _)| courier.is_laden);
    let prey = Goal::any_of(laden.map(|(_, request)| request.from));
    for mut request in &mut foxes {
        request.goal = prey.clone();
    }
}

fn steal(
    mut foxes: Query<(&mut Fox, &mut FollowPath, &Transform)>,
    mut couriers: Query<(&mut Courier, &mut PathRequest, &Transform)>,
    art: Res<Art>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    let now = round.clock.elapsed();
    for (mut fox, mut follow, transform) in &mut foxes {
        if now < fox.busy_until {
            continue;
        }
        follow.speed = SPEED;
        let at = transform.translation.truncate();
        let caught = couriers.iter_mut().find(|(courier, _, place)| {
            courier.is_laden && place.translation.truncate().distance(at) < 0.7 * TILE
        });
        if let Some((mut courier, mut request, _)) = caught {
            courier.is_laden = false;
            request.goal = courier.errand().into();
            round.stolen += 1;
            (fox.busy_until, follow.speed) = (now + MEAL, 0.0);
            commands.spawn(art.floating(courier.route.good, at));
        }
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
            PathStatus::Walking | PathStatus::Arrived => fox.patience.reset(),
            PathStatus::Waiting => {}
        }
        sprite.color = Color::WHITE.with_alpha(1.0 - fox.patience.fraction().powi(3));
        if fox.patience.is_finished() {
            commands.entity(entity).despawn();
        }
    }
}

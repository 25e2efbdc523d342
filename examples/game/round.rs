//! The clock, the stone and the score.

use std::time::Duration;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};

use crate::{Stage, levels::Levels};

const LENGTH: Duration = Duration::from_secs(120);
/// One stone is earned for this many deliveries.
const DELIVERIES_PER_STONE: u32 = 3;

pub fn plugin(app: &mut App) {
    app.insert_resource(Round::new(0)).add_systems(
        Update,
        (
            toggle_pause.run_if(input_just_pressed(KeyCode::Space)),
            run_clock,
        )
            .chain()
            .in_set(Stage::Play),
    );
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Waiting for the level's file.
    Loading,
    /// Waiting for the plugin to make a grid of its tiles.
    Settling,
    Playing,
    Over {
        is_record: bool,
    },
}

impl Phase {
    /// A run condition.
    pub fn is_now(self) -> impl Fn(Res<Round>) -> bool {
        move |round| round.phase == self
    }
}

#[derive(Resource)]
pub struct Round {
    pub phase: Phase,
    pub clock: Timer,
    pub stone: u32,
    pub delivered: u32,
    pub stolen: u32,
    /// Whether the score can be a record, which it cannot with extra couriers.
    pub is_ranked: bool,
    /// Seeded, so that every attempt at a level starts alike.
    pub luck: fastrand::Rng,
}

impl Round {
    pub fn new(stone: u32) -> Self {
        Self {
            phase: Phase::Loading,
            clock: Timer::new(LENGTH, TimerMode::Once),
            stone,
            delivered: 0,
            stolen: 0,
            is_ranked: true,
            luck: fastrand::Rng::with_seed(1),
        }
    }

    pub fn count_delivery(&mut self) {
        self.delivered += 1;
        self.stone += u32::from(self.delivered.is_multiple_of(DELIVERIES_PER_STONE));
    }

    /// Deliveries a minute. The first few seconds count as ten, lest one delivery look like many.
    pub fn score(&self) -> f32 {
        60.0 * self.delivered as f32 / self.clock.elapsed_secs().max(10.0)
    }
}

fn toggle_pause(mut time: ResMut<Time<Virtual>>) {
    time.toggle();
}

fn run_clock(
    mut time: ResMut<Time<Virtual>>,
    mut round: ResMut<Round>,
    mut levels: ResMut<Levels>,
) {
    if round.clock.tick(time.delta()).is_finished() {
        let (best, score) = (&mut levels.current_mut().best, Some(round.score()));
        let is_record = round.is_ranked && score > *best;
        if is_record {
            *best = score;
        }
        round.phase = Phase::Over { is_record };
        time.pause();
    }
}

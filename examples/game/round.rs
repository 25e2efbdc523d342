//! The clock, the stone and the score.

use std::time::Duration;

use bevy::{input::common_conditions::input_just_pressed, prelude::*, time::Stopwatch};

use crate::{Stage, levels::Levels};

const LENGTH: Duration = Duration::from_secs(120);
/// One stone is earned for this many deliveries.
const DELIVERIES_PER_STONE: u32 = 5;

pub fn plugin(app: &mut App) {
    app.insert_resource(Round::new(0)).add_systems(
        Update,
        (
            run_clock.in_set(Stage::Play),
            pause_or_go_on
                .run_if(input_just_pressed(KeyCode::Space))
                .in_set(Stage::Aim),
        ),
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
    pub clock: Stopwatch,
    pub stone: u32,
    pub delivered: u32,
    pub stolen: u32,
    /// Whether the round has an end and can set a record. If not, it is free play.
    pub is_ranked: bool,
    /// Seeded, so that every attempt at a level starts alike.
    pub luck: fastrand::Rng,
}

impl Round {
    pub fn new(stone: u32) -> Self {
        Self {
            phase: Phase::Loading,
            clock: Stopwatch::new(),
            stone,
            delivered: 0,
            stolen: 0,
            is_ranked: true,
            luck: fastrand::Rng::with_seed(1),
        }
    }

    /// There is no limit in free play.
    pub fn time_left(&self) -> Option<Duration> {
        self.is_ranked
            .then(|| LENGTH.saturating_sub(self.clock.elapsed()))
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

fn pause_or_go_on(mut time: ResMut<Time<Virtual>>, mut round: ResMut<Round>) {
    if let Phase::Over { .. } = round.phase {
        (round.phase, round.is_ranked) = (Phase::Playing, false);
    }
    time.toggle();
}

fn run_clock(
    mut time: ResMut<Time<Virtual>>,
    mut round: ResMut<Round>,
    mut levels: ResMut<Levels>,
) {
    round.clock.tick(time.delta());
    if round.time_left() == Some(Duration::ZERO) {
        let (best, score) = (&mut levels.current_mut().best, Some(round.score()));
        let is_record = score > *best;
        if is_record {
            *best = score;
        }
        round.phase = Phase::Over { is_record };
        time.pause();
    }
}

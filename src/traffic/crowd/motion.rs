//! Steps under way.
//!
//! A follower at progress `q` enters the cell that its leader at progress `p` is leaving. With
//! `q ≤ p` their centres stay √½ apart through a right angle, and with `q ≤ p²` they stay 0.54
//! apart through an acute one.

use bevy::math::Vec2;

use crate::{
    grid::{Dir, Steps},
    route::Hop,
    traffic::BodyId,
};

/// A step this nearly done is finished, so that rounding cannot part bodies that set off together.
const NEARLY_DONE: f32 = 0.9999;

/// Where a step goes. How far it has got is in [`Paces`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Motion {
    pub hop: Hop,
    /// From the centre of the cell entered to where the step began, on the lattice.
    pub origin: Vec2,
    /// On a smoothed path, how far from the centre of its cell the step began.
    pub start_offset: Vec2,
}

/// How far a follower keeps behind.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Lag {
    Level,
    Squared,
    /// A link puts it on the cell at once, so the leader must be gone.
    Whole,
}

impl Lag {
    pub fn between(steps: Steps, follower: Hop, leader: Hop) -> Self {
        let delta = |dir: Dir| dir.delta().as_i64vec2();
        match (follower.dir, leader.dir) {
            (None, _) => Self::Whole,
            (Some(a), Some(b)) if steps.twice_dot(delta(a), delta(b)) < 0 => Self::Squared,
            _ => Self::Level,
        }
    }

    /// The most progress that a follower may have.
    fn limit(self, leader: f32) -> f32 {
        match self {
            Self::Level => leader,
            Self::Squared => leader * leader,
            Self::Whole => 0.0,
        }
    }
}

/// One step of one body.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct StepId {
    body: BodyId,
    serial: u32,
}

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Pace {
    /// Counts the body's steps as they begin and end.
    serial: u32,
    /// From 0 to 1.
    progress: f32,
    /// The seconds that the step takes at a speed of 1.
    effort: f32,
    speed: f32,
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Stepping {
    step: StepId,
    /// The time that it has on its first tick.
    first_seconds: Option<f32>,
    leaders: Box<[(StepId, Lag)]>,
}

/// The progress of every step. It is apart from the bodies, as it is all that most ticks touch.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Paces {
    by_body: Vec<Pace>,
    /// Each comes after those that it follows, or else lags a tick more behind them.
    steps: Vec<Stepping>,
    /// How many of those have had their time on this tick.
    advanced: usize,
    seconds: f32,
}

impl Paces {
    pub fn set_speed(&mut self, body: BodyId, speed: f32) {
        if body.index() >= self.by_body.len() {
            self.by_body.resize(body.index() + 1, Pace::default());
        }
        self.by_body[body.index()].speed = speed;
    }

    /// Of the body's present step.
    pub fn progress(&self, body: BodyId) -> f32 {
        self.by_body[body.index()].progress
    }

    /// What is left of the body's step, as the seconds that it would take at a speed of 1.
    pub fn effort_left(&self, body: BodyId) -> f32 {
        (self.by_body.get(body.index())).map_or(0.0, |pace| pace.effort * (1.0 - pace.progress))
    }

    /// Whether the body is standing, or may be within `seconds`.
    pub fn may_stand_within(&self, body: BodyId, seconds: f32) -> bool {
        let pace = self.by_body.get(body.index());
        pace.is_none_or(|pace| pace.effort * (NEARLY_DONE - pace.progress) <= seconds * pace.speed)
    }

    pub fn begin(
        &mut self,
        body: BodyId,
        effort: f32,
        first_seconds: Option<f32>,
        leaders: impl Iterator<Item = (BodyId, Lag)>,
    ) {
        let leaders = leaders
            .map(|(leader, lag)| (self.step_of(leader), lag))
            .collect();
        self.end(body);
        let pace = &mut self.by_body[body.index()];
        (pace.progress, pace.effort) = (0.0, effort);
        self.steps.push(Stepping {
            step: self.step_of(body),
            first_seconds,
            leaders,
        });
    }

    pub fn set_progress(&mut self, body: BodyId, progress: f32) {
        self.by_body[body.index()].progress = progress;
    }

    /// Keeps a body's present step behind that of `leader`.
    pub fn follow(&mut self, body: BodyId, leader: BodyId, lag: Lag) {
        let leader = (self.step_of(leader), lag);
        if let Some(step) = self.steps.iter_mut().rfind(|it| it.step.body == body) {
            step.leaders = step.leaders.iter().copied().chain([leader]).collect();
        }
    }

    pub fn end(&mut self, body: BodyId) {
        let pace = &mut self.by_body[body.index()];
        (pace.serial, pace.progress, pace.effort) = (pace.serial.wrapping_add(1), 1.0, 0.0);
    }

    fn step_of(&self, body: BodyId) -> StepId {
        StepId {
            body,
            serial: self.by_body[body.index()].serial,
        }
    }

    fn pace(&self, step: StepId) -> Option<Pace> {
        Some(self.by_body[step.body.index()]).filter(|pace| pace.serial == step.serial)
    }

    /// Drops the steps that were ended with no tick.
    pub fn forget_ended(&mut self) {
        self.steps
            .retain(|it| self.by_body[it.step.body.index()].serial == it.step.serial);
        self.advanced = self.steps.len();
    }

    pub fn begin_tick(&mut self, seconds: f32) {
        (self.advanced, self.seconds) = (0, seconds);
    }

    /// The length of this tick.
    pub fn seconds(&self) -> f32 {
        self.seconds
    }

    /// Moves on the steps that have not had this tick's time. Returns the bodies whose steps that
    /// finishes, each with the seconds that it has left.
    pub fn advance(&mut self) -> Vec<(BodyId, f32)> {
        let mut finished = Vec::new();
        for index in self.advanced..self.steps.len() {
            let seconds = self.steps[index]
                .first_seconds
                .take()
                .unwrap_or(self.seconds);
            let Stepping {
                step, ref leaders, ..
            } = self.steps[index];
            let Some(Pace {
                progress,
                effort,
                speed,
                ..
            }) = self.pace(step)
            else {
                continue;
            };
            let limit =
                |&(leader, lag): &(StepId, Lag)| Some(lag.limit(self.pace(leader)?.progress));
            let limit = leaders.iter().filter_map(limit).fold(1.0, f32::min);
            let needed = (1.0 - progress) * effort / speed;
            let reached = if seconds >= needed {
                1.0
            } else {
                progress + seconds * speed / effort
            };
            let progress = reached.min(limit).max(progress);
            if progress >= NEARLY_DONE {
                self.end(step.body);
                finished.push((step.body, (seconds - needed).max(0.0)));
            } else {
                self.by_body[step.body.index()].progress = progress;
                self.steps.swap(self.advanced, index);
                self.advanced += 1;
            }
        }
        self.steps.truncate(self.advanced);
        finished
    }
}

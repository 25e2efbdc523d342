//! An executor that runs a schedule's systems in order, and times each.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use bevy::{
    ecs::{
        error::ErrorContext,
        schedule::{FixedBitSet, SystemExecutor, SystemSchedule},
        system::RunSystemError,
    },
    prelude::*,
};

/// A system's name, and the time that it and its commands have taken.
pub type Lap = (String, Duration);

/// Its clones share their laps. It knows nothing of run conditions, as the plugin has none.
#[derive(Clone, Default)]
pub struct Stopwatch(Arc<Mutex<Vec<Lap>>>);

impl Stopwatch {
    /// Times the plugin's schedule in `app` from now on.
    pub fn attach(app: &mut App) -> Self {
        let stopwatch = Self::default();
        app.edit_schedule(PostUpdate, |schedule| {
            _ = schedule.set_executor(stopwatch.clone())
        });
        stopwatch
    }

    /// The laps since this was last called, in the schedule's order.
    pub fn take(&self) -> Vec<Lap> {
        let mut laps = std::mem::take(&mut *self.0.lock().expect("no system panicked"));
        laps.retain(|(name, _)| !name.ends_with("apply_deferred"));
        laps
    }
}

impl SystemExecutor for Stopwatch {
    fn init(&mut self, _: &SystemSchedule) {}

    fn set_apply_final_deferred(&mut self, _: bool) {}

    fn run(
        &mut self,
        schedule: &mut SystemSchedule,
        world: &mut World,
        _: Option<&FixedBitSet>,
        _: fn(BevyError, ErrorContext),
    ) {
        // SAFETY: the systems are only run, and none is replaced.
        let systems = unsafe { schedule.systems_mut() };
        let mut laps = self.0.lock().expect("no system panicked");
        if laps.is_empty() {
            let name = |path: String| {
                path.trim_start_matches("bevy_tilepath::plugin::")
                    .to_owned()
            };
            laps.extend((systems.iter()).map(|it| (name(it.name().to_string()), Duration::ZERO)));
        }
        for (system, (name, time)) in systems.iter_mut().zip(laps.iter_mut()) {
            let start = Instant::now();
            if let Err(RunSystemError::Failed(error)) = system.run((), world) {
                panic!("{name} failed: {error}");
            }
            *time += start.elapsed();
        }
    }
}

//! Keeping work that reads a whole grid from slowing the game.

use bevy::platform::time::Instant;

/// Spaces out a job so that it takes at most a tenth of the time, however often it is wanted.
#[derive(Default)]
pub(crate) struct Throttle {
    until: Option<Instant>,
}

impl Throttle {
    pub fn is_due(&self) -> bool {
        self.until.is_none_or(|until| Instant::now() >= until)
    }

    /// Takes note of a job that `began` then and has just ended.
    pub fn note_run(&mut self, began: Instant) {
        self.until = Some(began + began.elapsed() * 10);
    }
}

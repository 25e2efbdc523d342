//! Keeping work that reads a whole grid from slowing the game.

use bevy::platform::time::Instant;

/// Spaces out a job so that it takes at most a tenth of the time, however often it is wanted.
#[derive(Default)]
pub(crate) struct Rest {
    until: Option<Instant>,
}

impl Rest {
    pub fn is_over(&self) -> bool {
        self.until.is_none_or(|until| Instant::now() >= until)
    }

    /// Begins a rest after a job that `began` then and has just ended.
    pub fn take(&mut self, began: Instant) {
        self.until = Some(began + began.elapsed() * 10);
    }
}

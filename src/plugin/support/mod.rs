//! Fitting into a Bevy app: pauses, saves, diagnostics, and reports of what cannot be used.

mod audit;
mod backlog;
mod diagnostics;
mod pause;
mod rejections;
mod saving;
mod serial;

pub use self::diagnostics::*;
pub(crate) use self::{audit::*, backlog::*, pause::*, rejections::*, saving::*, serial::*};

//! A checkpoint in a save. Its layout is private and may change, so it is text within the save, and a
//! save from another version still opens.

use serde::{Deserialize, Serialize};

use super::{Checkpoint, CheckpointError};

#[derive(Serialize, Deserialize)]
pub(super) struct Text {
    version: String,
    /// The state is full of indexes, so it must be just as it was written.
    checksum: u32,
    state: String,
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// FNV-1a, which is the same on every platform.
fn checksum(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

impl From<Checkpoint> for Text {
    fn from(Checkpoint(state): Checkpoint) -> Self {
        let state = state
            .ok()
            .and_then(|state| ron::to_string(&state).ok())
            .unwrap_or_default();
        Self {
            version: VERSION.into(),
            checksum: checksum(&state),
            state,
        }
    }
}

impl From<Text> for Checkpoint {
    fn from(text: Text) -> Self {
        let is_sound = text.version == VERSION && text.checksum == checksum(&text.state);
        let state = is_sound.then(|| ron::from_str(&text.state).ok()).flatten();
        Self(state.ok_or(CheckpointError::Unreadable))
    }
}

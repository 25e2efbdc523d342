//! Whether a tick may depend on more than a [`Checkpoint`](super::Checkpoint) holds.

use bevy::prelude::*;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Fastest,
    /// Nothing that a grid has learnt or left half done may bear on a later tick. So there are no landmarks
    /// and no cache, a search that has begun is finished, and fields and profiles are always current.
    Replayable,
}

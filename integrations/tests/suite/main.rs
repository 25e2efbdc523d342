//! bevy_tilepath with other crates: one binary, so that Bevy is linked once.

mod game;
mod ldtk;
mod physics;
mod replication;
// It has no release for Bevy 0.20.
#[cfg(not(feature = "bevy_0_20"))]
mod rollback;
mod tiled;
#[cfg(feature = "render")]
mod tiled_files;

//! The test suite: one binary, so that Bevy is linked once.

mod support;

mod budget;
mod cache;
#[cfg(feature = "serde")]
mod checkpoints;
mod chunks;
mod crowds;
mod descendants;
mod determinism;
mod disabling;
mod dithering;
mod fairness;
mod fields;
mod floors;
mod following;
mod formulas;
mod hierarchy;
mod holds;
mod hostile;
mod indexes;
#[cfg(feature = "serde")]
mod interruptions;
mod levels;
mod lockstep;
mod map_files;
mod mirroring;

mod orders;
mod paths;
mod provisional;
mod pursuit;
mod random_games;
mod random_grids;
mod ranges;
mod rejections;
mod requests;
#[cfg(feature = "serde")]
mod saving;
mod shoves;
mod smoothing;
mod soak;
mod steering;
mod stops;
mod streaming;
mod tactics;
mod textbook;
mod ties;
#[cfg(feature = "tuner")]
mod tuner;
#[cfg(feature = "serde")]
mod tuning_file;
#[cfg(feature = "tuner")]
mod watching;
mod wrapping;

//! The subcommands.

pub mod crowd;
pub mod edits;
pub mod paths;
pub mod queries;
pub mod replay;
pub mod service;
pub mod start;
pub mod systems;
pub mod topologies;
pub mod traffic;
pub mod worlds;

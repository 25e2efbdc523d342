//! Orders, and the bookkeeping of those that wait for a path.
//!
//! `intake.rs` registers each request in its grid's [`RequestTable`], which queues it. The scheduler
//! takes turns from that queue, and hands its answers to `delivery.rs`. After an edit,
//! `invalidation.rs` finds the units that must replan, and queues them again.

mod components;
mod delivery;
mod dithering;
mod doors;
mod field;
mod intake;
mod interim;
mod invalidation;
mod queue;
mod table;
mod zones;

pub use self::{components::*, field::*};
pub(crate) use self::{
    delivery::*, dithering::*, doors::*, intake::*, interim::*, invalidation::*, queue::*,
    table::*, zones::*,
};

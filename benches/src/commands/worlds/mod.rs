//! Worlds with no edge: streamed, and wrapped.

mod streaming;
mod wrapping;

use anyhow::Result;
use clap::ValueEnum;

use crate::options::Options;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// 5×5 chunks round a player with 200 pursuers
    Streaming,
    /// The same trips inland and across a seam
    Wrapping,
}

pub fn run(options: &Options, only: Option<Part>, tiles: u32) -> Result<()> {
    if only != Some(Part::Wrapping) {
        streaming::run(options, tiles);
        println!();
    }
    if only != Some(Part::Streaming) {
        wrapping::run(options)?;
    }
    Ok(())
}

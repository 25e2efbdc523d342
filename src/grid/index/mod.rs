//! What a grid derives from its tiles to make queries quick.
//!
//! Each index hears of every edit, and stays true through it. [`Indexes::maintain`] then spends a
//! budget on making it strong again. A paused search holds an [`IndexPin`], under which nothing that
//! it reads is taken away. The jump bits are an index too, but live in the [`Costmap`], which a
//! paused search keeps whole.

mod credit;
mod hierarchy;
mod jump_bits;
mod landmarks;
mod regions;

pub(crate) use self::{credit::*, hierarchy::*, jump_bits::*};
pub use self::{landmarks::*, regions::*};
use crate::{
    grid::{Cell, Costmap, Effect, Lattice},
    search::Budget,
};

#[derive(Clone, Debug)]
pub(crate) struct Indexes {
    pub regions: Regions,
    pub landmarks: Landmarks,
    pub hierarchy: Hierarchy,
}

/// What a paused search reads of the indexes.
pub(crate) struct IndexPin(pub Generations);

impl Indexes {
    pub fn new(costmap: &Costmap, regions: Regions) -> Self {
        Self {
            regions,
            landmarks: Landmarks::new(costmap, LandmarkSettings::default()),
            hierarchy: Hierarchy::default(),
        }
    }

    /// Takes in a batch of edits, all of them already on `costmap`. `may_cut` says whether any
    /// could have parted two places.
    pub fn settle(&mut self, costmap: &Costmap, effects: &[(Cell, Effect)], may_cut: bool) {
        if self.regions.settle(costmap) && may_cut {
            self.landmarks.note_cut();
        }
        self.landmarks.note(costmap, effects);
        self.hierarchy
            .note(costmap, effects.iter().map(|&(cell, _)| cell));
    }

    /// Follows the tiles from the storage of `old` to that of `costmap`.
    pub fn copy_to(&mut self, old: &Lattice, costmap: &Costmap) {
        self.regions = Regions::new(costmap);
        self.landmarks = self.landmarks.copied_to(old, costmap);
        self.hierarchy.start_again(costmap);
    }

    pub fn has_work(&self) -> bool {
        self.landmarks.has_work() || self.hierarchy.has_work()
    }

    /// Does upkeep. `most_repair` and `most_build` limit its two parts.
    pub fn maintain(
        &mut self,
        costmap: &Costmap,
        budget: &mut Budget,
        [most_repair, most_build]: [u64; 2],
        pin: Option<&IndexPin>,
    ) -> [u64; 2] {
        /// Repairs gain at once, so they go first, but they leave one part in this many to builds.
        const BUILD_SHARE: u64 = 8;
        /// A draft stays in the processor's cache, so this many of its cells take the time of one node of a search.
        const BUILT_PER_NODE: u64 = 3;
        let Self {
            regions, landmarks, ..
        } = self;
        let access = pin.map_or(TableAccess::Exclusive, |_| TableAccess::Pinned);
        let most_repair = most_repair.min(budget.left() - budget.left() / BUILD_SHARE);
        [
            budget.lend(most_repair, |part| landmarks.repair(costmap, part, access)),
            budget.lend(most_build, |part| {
                let offered = part.left().saturating_mul(BUILT_PER_NODE);
                let built = Budget::new(offered).lend(offered, |cells| {
                    landmarks.build(costmap, regions, cells, access)
                });
                part.spend(built.div_ceil(BUILT_PER_NODE));
            }),
        ]
    }

    pub fn pin(&self) -> IndexPin {
        IndexPin(self.landmarks.generations())
    }

    /// Whether all that `pin` reads is still there. Only a wholesale edit or new settings take it.
    pub fn still_hold(&self, pin: &IndexPin) -> bool {
        let mut generations = pin.0.iter().zip(self.landmarks.generations());
        generations.all(|(then, now)| then.is_none() || *then == now)
    }
}

//! A gate hierarchy: HPA*, with gates on the cheapest border cells and landmarks on the gates.
//!
//! The map is cut into clusters. Each has gates on its borders, seams and links, and knows the next
//! step from every cell to every gate. A search goes from gate to gate, so its path may not be the
//! cheapest, but it finds one whenever there is one.
//!
//! An edit only drops the clusters that hold it. Upkeep makes them again, and a search that comes
//! sooner makes them itself. A cluster is the same whoever makes it, and upkeep is charged the same.

mod cluster;
mod layout;
mod sweep;
mod tables;

use std::{collections::VecDeque, sync::OnceLock};

pub(crate) use self::{cluster::*, layout::*, sweep::*, tables::*};
use crate::{
    grid::{Cell, Costmap, Dirs, Regions},
    search::Budget,
};

/// The tables are made again once this many clusters have been, for every one that the map has.
const WORN_AT: usize = 2;

#[derive(Clone, Debug, Default)]
struct ClusterSlot {
    cluster: OnceLock<Cluster>,
    /// Whether upkeep has paid for it.
    is_kept: bool,
    /// Its gates and their rows, when upkeep last had it.
    inherited: Box<[(Cell, GateRow)]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Clusters {
    pub layout: ClusterLayout,
    slots: Vec<ClusterSlot>,
    is_lazy: bool,
}

impl Clusters {
    fn new(costmap: &Costmap, is_lazy: bool) -> Self {
        let layout = ClusterLayout::new(&costmap.lattice.storage);
        Self {
            slots: vec![ClusterSlot::default(); layout.ids().len()],
            layout,
            is_lazy,
        }
    }

    #[inline(always)]
    pub fn get(&self, costmap: &Costmap, id: ClusterId) -> &Cluster {
        let slot = &self.slots[id.index()];
        slot.cluster
            .get_or_init(|| Cluster::new(costmap, &self.layout, id, &slot.inherited))
    }

    pub fn is_kept(&self, id: ClusterId) -> bool {
        self.is_lazy || self.slots[id.index()].is_kept
    }
}

/// It takes no memory and no time until it is used.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hierarchy {
    clusters: OnceLock<Clusters>,
    is_wanted: bool,
    /// Whether it has no upkeep and no tables. Searches make its clusters and are not charged for them,
    /// so that their paths and their work depend on the tiles alone.
    is_lazy: bool,
    /// The clusters that upkeep has yet to make.
    pending: VecDeque<ClusterId>,
    build: Option<Box<GateTableBuild>>,
    /// How many clusters have been made since the tables were.
    wear: usize,
    has_tables: bool,
}

impl Hierarchy {
    pub fn clusters(&self, costmap: &Costmap) -> &Clusters {
        self.clusters
            .get_or_init(|| Clusters::new(costmap, self.is_lazy))
    }

    /// The gates of the clusters that have been made.
    #[cfg_attr(not(feature = "debug"), expect(dead_code))]
    pub fn gates(&self) -> impl Iterator<Item = Cell> {
        let slots = self
            .clusters
            .get()
            .into_iter()
            .flat_map(|clusters| &clusters.slots);
        slots
            .filter_map(|slot| slot.cluster.get())
            .flat_map(|cluster| cluster.gates.iter().copied())
    }

    /// Has upkeep make it, and keep it, from now on.
    pub fn want(&mut self, costmap: &Costmap) {
        if !self.is_lazy && !core::mem::replace(&mut self.is_wanted, true) {
            self.pending = self.clusters(costmap).layout.ids().collect();
        }
    }

    pub fn make_lazy(&mut self) {
        if !self.is_lazy {
            *self = Self {
                is_lazy: true,
                ..Self::default()
            };
        }
    }

    /// Makes now the clusters that a lazy one would leave to searches.
    pub fn warm(&self, costmap: &Costmap) {
        if self.is_lazy {
            let clusters = self.clusters(costmap);
            clusters
                .layout
                .ids()
                .for_each(|id| _ = clusters.get(costmap, id));
        }
    }

    /// Drops it all, as the storage is another.
    pub fn start_again(&mut self, costmap: &Costmap) {
        if core::mem::take(self).is_wanted {
            self.want(costmap);
        }
    }

    /// Whether it has been made once, or edits come so fast that waiting for that is of no use.
    pub fn is_ready(&self) -> bool {
        self.is_lazy || self.has_tables || self.is_worn()
    }

    fn is_worn(&self) -> bool {
        let count = self
            .clusters
            .get()
            .map_or(0, |clusters| clusters.slots.len());
        self.wear > WORN_AT * count
    }

    pub fn has_work(&self) -> bool {
        self.is_wanted && (!self.pending.is_empty() || !self.has_tables || self.is_worn())
    }

    /// Takes note of edits to `cells`.
    pub fn note(&mut self, costmap: &Costmap, cells: impl Iterator<Item = Cell>) {
        let Some(Clusters { layout, slots, .. }) = self.clusters.get_mut() else {
            return;
        };
        let lattice = &costmap.lattice;
        // The gates on a seam depend on the cells around them.
        let touched = |cell| {
            let count = if lattice.seams_within(cell, 2).any() {
                8
            } else {
                0
            };
            Dirs::ALL
                .take(count)
                .map(move |dir| lattice.step(cell, dir))
                .filter(|&near| lattice.seams_at(near).any())
                .chain([cell])
        };
        for (_, id) in cells
            .flat_map(touched)
            .flat_map(|cell| layout.holding(lattice.storage.coords(cell)))
        {
            let slot = &mut slots[id.index()];
            if let Some(old) = slot.cluster.take()
                && core::mem::take(&mut slot.is_kept)
            {
                slot.inherited = old.gates.into_iter().zip(old.rows).collect();
                self.pending.push_back(id);
            }
        }
    }

    /// Makes the missing clusters, and then any tables that are missing or worn.
    pub fn maintain(&mut self, costmap: &Costmap, regions: &Regions, budget: &mut Budget) {
        let needs_tables = !self.has_tables || self.is_worn();
        let Some(clusters) = self.clusters.get_mut().filter(|_| self.is_wanted) else {
            return;
        };
        while !budget.is_spent()
            && let Some(id) = self.pending.pop_front()
        {
            let cluster = clusters.get(costmap, id);
            budget.charge(cluster.work);
            if let Some(build) = &mut self.build {
                build.carry_over(
                    id,
                    clusters.slots[id.index()].inherited.iter().map(|old| old.0),
                    cluster,
                );
            }
            let slot = &mut clusters.slots[id.index()];
            (slot.is_kept, slot.inherited) = (true, Box::default());
            self.wear += 1;
        }
        if budget.is_spent() || !needs_tables {
            return;
        }
        let build = self
            .build
            .get_or_insert_with(|| Box::new(GateTableBuild::new(clusters)));
        if build.run(costmap, regions, clusters, budget) {
            let made = clusters
                .slots
                .iter_mut()
                .filter_map(|slot| slot.cluster.get_mut());
            made.zip(core::mem::take(&mut build.rows))
                .for_each(|(cluster, rows)| cluster.rows = rows);
            (self.build, self.wear, self.has_tables) = (None, 0, true);
        }
    }
}

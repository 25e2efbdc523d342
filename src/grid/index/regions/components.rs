//! Merging pieces into regions by union-find, and following one-way steps between those.

use bevy::platform::collections::HashSet;
use smallvec::SmallVec;

use super::sorted_set;

/// A set of tiles that can all reach one another. The numbers change when the grid does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "connected component", alias = "island")]
pub struct Region(u32);

impl Region {
    /// A number that tells this region from the grid's others.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Crossing {
    Both,
    One,
}

/// Numbered nodes merged into regions, with the one-way steps left between those.
#[derive(Clone, Debug, Default)]
pub(crate) struct Components {
    regions: Vec<u32>,
    one_way: Vec<(Region, Region)>,
}

impl Components {
    pub fn new(nodes: u32, steps: impl Iterator<Item = (u32, u32, Crossing)>) -> Self {
        // Union-find in which a parent is never greater than its child.
        let mut parents: Vec<u32> = (0..nodes).collect();
        let mut one_way = Vec::new();
        steps.for_each(|(from, to, kind)| {
            if kind == Crossing::One {
                return one_way.push((from as usize, to as usize));
            }
            let [a, b] = [from, to].map(|mut node| {
                while parents[node as usize] != node {
                    parents[node as usize] = parents[parents[node as usize] as usize];
                    node = parents[node as usize];
                }
                node
            });
            parents[a.max(b) as usize] = a.min(b);
        });
        for node in 0..parents.len() {
            parents[node] = parents[parents[node] as usize];
        }
        let between = one_way
            .iter()
            .map(|&(a, b)| (Region(parents[a]), Region(parents[b])));
        Self {
            one_way: sorted_set(between.filter(|(from, to)| from != to).collect()),
            regions: parents,
        }
    }

    pub fn node_count(&self) -> u32 {
        self.regions.len() as u32
    }

    #[inline]
    pub fn region(&self, node: u32) -> Region {
        Region(self.regions[node as usize])
    }

    #[inline]
    pub fn reach(&self, mut found: SmallVec<[Region; 4]>) -> Reach {
        if !self.one_way.is_empty() {
            let mut seen: HashSet<_> = found.iter().copied().collect();
            let mut next = 0;
            while let Some(&region) = found.get(next) {
                let onward = &self.one_way[self.one_way.partition_point(|step| step.0 < region)..];
                let onward = onward.iter().take_while(|step| step.0 == region);
                found.extend(onward.map(|step| step.1).filter(|&to| seen.insert(to)));
                next += 1;
            }
        }
        found.sort_unstable();
        Reach(found)
    }
}

/// The regions that a unit can get to.
pub(crate) struct Reach(SmallVec<[Region; 4]>);

impl Reach {
    #[inline]
    pub fn contains(&self, region: Region) -> bool {
        self.0.binary_search(&region).is_ok()
    }
}

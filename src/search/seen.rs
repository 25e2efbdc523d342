//! A store whose size follows the search, and not the graph.

use core::hash::Hash;

use bevy::platform::collections::HashMap;

use crate::search::{NodeState, Store, Visit};

pub(crate) struct Seen<N, V>(pub HashMap<N, (Visit<N, V>, NodeState)>);

impl<N: Copy + Eq + Hash, V: Copy> Store<N, V> for Seen<N, V> {
    fn improves(&self, node: N, cost: u64) -> bool {
        self.0.get(&node).is_none_or(|(best, _)| cost < best.cost)
    }

    fn state(&self, node: N) -> NodeState {
        self.0.get(&node).map_or(NodeState::Unseen, |seen| seen.1)
    }

    fn open(&mut self, visit: Visit<N, V>) {
        self.0.insert(visit.node, (visit, NodeState::Open));
    }

    fn close(&mut self, node: N, _: u64) -> Option<Visit<N, V>> {
        let (visit, state) = self.0.get_mut(&node)?;
        (core::mem::replace(state, NodeState::Closed) == NodeState::Open).then_some(*visit)
    }
}

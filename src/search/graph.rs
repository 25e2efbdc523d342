//! What a search asks of the thing it searches.

/// A node as a search reached it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit<N, V> {
    pub node: N,
    /// The whole cost from the start.
    pub cost: u64,
    pub via: V,
}

/// Nodes and the steps between them.
pub(crate) trait Graph {
    type Node: Copy;
    /// How a node was reached: enough to walk back, and to prune what follows.
    type Via: Copy;

    fn expand(
        &self,
        from: Visit<Self::Node, Self::Via>,
        out: &mut impl Successors<Self::Node, Self::Via>,
    );
}

/// Takes the successors of one node.
pub(crate) trait Successors<N, V> {
    /// False if an offer would be refused. A graph can ask this of all its successors without a
    /// branch, and offer only those left.
    fn wants(&self, _node: N, _cost: u64) -> bool {
        true
    }

    /// Says that `node` is about to be offered.
    fn expect(&self, _node: N) {}

    fn offer(&mut self, visit: Visit<N, V>);
}

impl<N, V, F: FnMut(Visit<N, V>)> Successors<N, V> for F {
    fn offer(&mut self, visit: Visit<N, V>) {
        self(visit);
    }
}

/// Where a search is bound.
pub(crate) trait Objective<N> {
    fn estimate(&self, node: N) -> u64;
    fn is_goal(&self, node: N) -> bool;

    /// Begins to fetch what the estimate at `node` will read.
    fn prepare(&self, _node: N) {}
}

/// No goal: the search spreads until nothing is left.
pub(crate) struct Everywhere;

impl<N> Objective<N> for Everywhere {
    fn estimate(&self, _: N) -> u64 {
        0
    }

    fn is_goal(&self, _: N) -> bool {
        false
    }
}

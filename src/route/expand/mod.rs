//! Expanding a cell: the grid as a graph, tile by tile here and by jump points in `jps.rs`.
//! With `is_pruned` it is canonical ordering, which is the neighbour pruning of JPS without its jumps.

mod dominance;
mod gates;
mod hops;
mod jps;
mod turns;

pub(crate) use self::{dominance::*, gates::*, hops::*, jps::*, turns::*};
use crate::{
    grid::{Cell, Costmap, Dir, Dirs, Neighbourhood, Tile, offer_wanted},
    route::{PackedParent, Parent, QueryView, Reached},
    search::{Graph, Successors, Visit},
};

/// The steps worth trying from uniform ground when only paths that take diagonals first are wanted.
#[inline(always)]
pub(crate) fn canonical_moves(costmap: &Costmap, tile: Tile, via: PackedParent) -> Dirs {
    via.heading().map_or(tile.moves, |dir| {
        tile.moves.after(dir, costmap.steps.corners)
    })
}

/// Offers the links that start at `from`.
#[inline(always)]
pub(crate) fn offer_links(
    view: QueryView,
    from: Cell,
    cost: u64,
    out: &mut impl Successors<Cell, PackedParent>,
) {
    for (node, _) in view.costmap.passages.links_from(from) {
        if let Some(step) = view.link(from, node) {
            out.offer(Visit {
                node,
                cost: cost + step,
                via: Parent::Link(from).into(),
            });
        }
    }
}

/// The step in `dir` from an [ordinary](Tile::is_ordinary) cell, where `cost(near)` is the cost of the tile that it pays for.
#[inline(always)]
fn step(costmap: &Costmap, from: Reached, dir: Dir, cost: impl Fn(Cell) -> u64) -> Reached {
    let node = costmap.lattice.storage.step(from.node, dir);
    Visit {
        node,
        cost: from.cost + costmap.steps.length(dir) * cost(node),
        via: Parent::Step(dir).into(),
    }
}

/// Steps and links, followed forwards from a start or backwards from goals.
#[derive(Clone, Copy)]
pub(crate) struct Stepwise<'a, const BACKWARD: bool> {
    pub costmap: &'a Costmap,
    pub is_pruned: bool,
}

pub(crate) type Forward<'a> = Stepwise<'a, false>;
/// A cell's `PackedParent` then points away from its next step.
pub(crate) type Backward<'a> = Stepwise<'a, true>;

impl<const BACKWARD: bool> Stepwise<'_, BACKWARD> {
    /// Of the costs of the tile that the search leaves and the one that it comes to, the one paid.
    #[inline(always)]
    pub fn paid(left: u8, reached: u8) -> u64 {
        u64::from(if BACKWARD { left } else { reached })
    }

    /// Offers the steps in any of `dirs`, and the links.
    #[inline(always)]
    pub fn expand_among(
        &self,
        from: Reached,
        dirs: Dirs,
        out: &mut impl Successors<Cell, PackedParent>,
    ) {
        let (costmap, tile) = (self.costmap, self.costmap.tile(from.node));
        let moves = if BACKWARD {
            costmap.entries(from.node)
        } else {
            tile.moves
        };
        if !tile.is_ordinary() {
            return self.expand_with_care(from, moves & dirs, out);
        }
        let paid = |near| Self::paid(tile.cost, costmap.cost(near));
        offer_wanted(moves & dirs, |dir| step(costmap, from, dir, paid), out);
    }

    /// For a cell with a seam, an edge cost or a link.
    #[inline(always)]
    fn expand_with_care(
        &self,
        from: Reached,
        dirs: Dirs,
        out: &mut impl Successors<Cell, PackedParent>,
    ) {
        let (costmap, tile) = (self.costmap, self.costmap.tile(from.node));
        let around = costmap.lattice.neighbours(from.node);
        for dir in dirs {
            let node = around[dir.index()];
            let toll = if BACKWARD {
                costmap.toll(node, dir.opposite())
            } else {
                costmap.toll(from.node, dir)
            };
            let cost = from.cost
                + costmap.steps.length(dir) * Self::paid(tile.cost, costmap.cost(node))
                + toll;
            out.offer(Visit {
                node,
                cost,
                via: Parent::Step(dir).into(),
            });
        }
        if tile.neighbourhood != Neighbourhood::Linked {
            return;
        }
        if !BACKWARD {
            return offer_links(QueryView::plain(costmap), from.node, from.cost, out);
        }
        let links = costmap.passages.links_to(from.node);
        for (node, toll) in links.filter(|&(far, _)| costmap.is_open(far)) {
            out.offer(Visit {
                node,
                cost: from.cost + Costmap::link_cost(tile.cost, toll),
                via: Parent::Link(from.node).into(),
            });
        }
    }
}

impl<const BACKWARD: bool> Graph for Stepwise<'_, BACKWARD> {
    type Node = Cell;
    type Via = PackedParent;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let tile = self.costmap.tile(from.node);
        if !(self.is_pruned && tile.is_uniform()) {
            return self.expand_among(from, Dirs::ALL, out);
        }
        // So few steps are left that sifting them first would cost more than it saves.
        for dir in canonical_moves(self.costmap, tile, from.via) {
            out.offer(step(self.costmap, from, dir, |_| tile.cost.into()));
        }
    }
}

/// Steps and links under a query's own rules.
pub(crate) struct OverriddenSteps<'a> {
    pub view: QueryView<'a>,
    pub is_pruned: bool,
}

impl Graph for OverriddenSteps<'_> {
    type Node = Cell;
    type Via = PackedParent;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let Self { view, is_pruned } = *self;
        let costmap = view.costmap;
        if view.is_plain_around(from.node)
            && costmap.tile(from.node).neighbourhood != Neighbourhood::Linked
        {
            return Forward { costmap, is_pruned }.expand(from, out);
        }
        for dir in view.moves(from.node) {
            // A hook is slow to ask, and can only make a step costlier.
            let node = costmap.lattice.step(from.node, dir);
            if out.wants(
                node,
                from.cost + costmap.steps.length(dir) * u64::from(view.cost(node)),
            ) && let Some(cost) = view.step(from.node, dir)
            {
                out.offer(Visit {
                    node,
                    cost: from.cost + cost,
                    via: Parent::Step(dir).into(),
                });
            }
        }
        if costmap.passages.link_count() > 0 {
            offer_links(view, from.node, from.cost, out);
        }
    }
}

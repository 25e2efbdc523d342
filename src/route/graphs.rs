//! A grid as a graph, tile by tile: forwards, backwards, and under a query's own rules.

use super::{Ground, Reached, Via};
use crate::{
    grid::{Cell, Dir, Dirs, Plane, Surface, Tile},
    search::{Graph, Successors, Visit},
};

/// The steps worth trying from `tile` when only paths that take diagonals first are wanted.
#[inline(always)]
pub(super) fn canonical_moves(tile: Tile, via: Via) -> Dirs {
    match via {
        Via::Step(dir) | Via::Jump(dir, _) if tile.surface == Surface::Even => {
            tile.moves.after(dir)
        }
        _ => tile.moves,
    }
}

/// Offers the links that start at `from`.
#[cold]
pub(super) fn offer_links(ground: Ground, from: Reached, out: &mut impl Successors<Cell, Via>) {
    for (node, _) in ground.plane.passages.links_from(from.node) {
        if let Some(cost) = ground.link(from.node, node) {
            out.offer(Visit {
                node,
                cost: from.cost + cost,
                via: Via::Link(from.node),
            });
        }
    }
}

/// Offers the steps in `dirs`, where `cost(near)` is the cost of the tile that each pays for.
#[inline(always)]
fn offer_steps(
    plane: &Plane,
    from: Reached,
    dirs: Dirs,
    cost: impl Fn(Cell) -> u8,
    out: &mut impl Successors<Cell, Via>,
) {
    let step = |dir: Dir| {
        let node = plane.lattice.step(from.node, dir);
        Visit {
            node,
            cost: from.cost + plane.steps.length(dir) * u64::from(cost(node)),
            via: Via::Step(dir),
        }
    };
    // Whether a neighbour improves is a coin toss, so ask all eight with no branch.
    for dir in dirs & Dirs::matching(|dir| out.wants(step(dir).node, step(dir).cost)) {
        out.offer(step(dir));
    }
}

/// From a start towards its goals.
pub(super) struct Forward<'a> {
    pub plane: &'a Plane,
    pub is_pruned: bool,
}

impl Graph for Forward<'_> {
    type Node = Cell;
    type Via = Via;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let plane = self.plane;
        let tile = plane.tile(from.node);
        let dirs = if self.is_pruned {
            canonical_moves(tile, from.via)
        } else {
            tile.moves
        };
        offer_steps(plane, from, dirs, |near| plane.cost(near), out);
        if tile.surface == Surface::Linked {
            offer_links(Ground::plain(plane), from, out);
        }
    }
}

/// From goals out to every start. A cell's `Via` then points away from its next step.
pub(super) struct Backward<'a>(pub &'a Plane);

impl Graph for Backward<'_> {
    type Node = Cell;
    type Via = Via;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let plane = self.0;
        let tile = plane.tile(from.node);
        offer_steps(plane, from, plane.entries(from.node), |_| tile.cost, out);
        if tile.surface == Surface::Linked {
            let links = plane.passages.links_to(from.node);
            for (node, toll) in links.filter(|&(far, _)| plane.is_open(far)) {
                out.offer(Visit {
                    node,
                    cost: from.cost + Plane::link_cost(tile.cost, toll),
                    via: Via::Link(from.node),
                });
            }
        }
    }
}

impl Graph for Ground<'_> {
    type Node = Cell;
    type Via = Via;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        for dir in self.moves(from.node) {
            if let Some(cost) = self.step(from.node, dir) {
                out.offer(Visit {
                    node: self.plane.lattice.step(from.node, dir),
                    cost: from.cost + cost,
                    via: Via::Step(dir),
                });
            }
        }
        if self.plane.passages.link_count() > 0 {
            offer_links(*self, from, out);
        }
    }
}

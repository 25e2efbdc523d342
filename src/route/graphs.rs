//! A grid as a graph, tile by tile: forwards, backwards, and under a query's own rules.

use super::{Ground, Reached, Via, Way};
use crate::{
    grid::{Cell, Dir, Dirs, Plane, Surface, Tile, offer_wanted},
    search::{Graph, Successors, Visit},
};

/// The steps worth trying from even ground when only paths that take diagonals first are wanted.
#[inline(always)]
pub(super) fn canonical_moves(plane: &Plane, tile: Tile, via: Via) -> Dirs {
    via.heading()
        .map_or(tile.moves, |dir| tile.moves.after(dir, plane.steps.corners))
}

/// Offers the links that start at `from`.
#[inline(always)]
pub(super) fn offer_links(
    ground: Ground,
    from: Cell,
    cost: u64,
    out: &mut impl Successors<Cell, Via>,
) {
    for (node, _) in ground.plane.passages.links_from(from) {
        if let Some(step) = ground.link(from, node) {
            out.offer(Visit {
                node,
                cost: cost + step,
                via: Way::Link(from).into(),
            });
        }
    }
}

/// The step from `from` in `dir`, where `cost(near)` is the cost of the tile that it pays for.
#[inline(always)]
fn step(plane: &Plane, from: Reached, dir: Dir, cost: impl Fn(Cell) -> u64) -> Reached {
    let node = plane.lattice.step(from.node, dir);
    Visit {
        node,
        cost: from.cost + plane.steps.length(dir) * cost(node),
        via: Way::Step(dir).into(),
    }
}

/// Steps and links, followed forwards from a start or backwards from goals.
#[derive(Clone, Copy)]
pub(super) struct Stepwise<'a, const BACKWARD: bool> {
    pub plane: &'a Plane,
    pub is_pruned: bool,
}

pub(super) type Forward<'a> = Stepwise<'a, false>;
/// A cell's `Via` then points away from its next step.
pub(super) type Backward<'a> = Stepwise<'a, true>;

impl<const BACKWARD: bool> Stepwise<'_, BACKWARD> {
    /// Of the costs of the tile that the search leaves and the one that it comes to, the one paid.
    #[inline(always)]
    pub fn paid(left: u8, reached: u8) -> u64 {
        u64::from(if BACKWARD { left } else { reached })
    }

    /// Offers the steps in any of `dirs`, and the links.
    #[inline(always)]
    pub fn expand_among(&self, from: Reached, dirs: Dirs, out: &mut impl Successors<Cell, Via>) {
        let (plane, tile) = (self.plane, self.plane.tile(from.node));
        let moves = if BACKWARD {
            plane.entries(from.node)
        } else {
            tile.moves
        };
        let paid = |near| Self::paid(tile.cost, plane.cost(near));
        offer_wanted(moves & dirs, |dir| step(plane, from, dir, paid), out);
        if tile.surface != Surface::Linked {
            return;
        }
        if !BACKWARD {
            return offer_links(Ground::plain(plane), from.node, from.cost, out);
        }
        let links = plane.passages.links_to(from.node);
        for (node, toll) in links.filter(|&(far, _)| plane.is_open(far)) {
            out.offer(Visit {
                node,
                cost: from.cost + Plane::link_cost(tile.cost, toll),
                via: Way::Link(from.node).into(),
            });
        }
    }
}

impl<const BACKWARD: bool> Graph for Stepwise<'_, BACKWARD> {
    type Node = Cell;
    type Via = Via;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let tile = self.plane.tile(from.node);
        if !(self.is_pruned && tile.is_even_ground()) {
            return self.expand_among(from, Dirs::ALL, out);
        }
        // So few steps are left that sifting them first would cost more than it saves.
        for dir in canonical_moves(self.plane, tile, from.via) {
            out.offer(step(self.plane, from, dir, |_| tile.cost.into()));
        }
    }
}

/// Steps and links under a query's own rules.
pub(super) struct Ruled<'a> {
    pub ground: Ground<'a>,
    pub is_pruned: bool,
}

impl Graph for Ruled<'_> {
    type Node = Cell;
    type Via = Via;

    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let Self { ground, is_pruned } = *self;
        let plane = ground.plane;
        if ground.is_plain_around(from.node) && plane.tile(from.node).surface != Surface::Linked {
            return Forward { plane, is_pruned }.expand(from, out);
        }
        for dir in ground.moves(from.node) {
            // A hook is slow to ask, and can only make a step dearer.
            let least = step(plane, from, dir, |near| ground.cost(near).into());
            if out.wants(least.node, least.cost)
                && let Some(cost) = ground.step(from.node, dir)
            {
                out.offer(Visit {
                    cost: from.cost + cost,
                    ..least
                });
            }
        }
        if plane.passages.link_count() > 0 {
            offer_links(ground, from.node, from.cost, out);
        }
    }
}

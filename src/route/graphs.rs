//! A grid as a graph, tile by tile: forwards, backwards, and under a query's own rules.

use super::{Ground, Reached, Via, Way};
use crate::{
    grid::{Cell, Dir, Dirs, Plane, Surface, Tile, offer_wanted},
    search::{Graph, Successors, Visit},
};

/// The steps worth trying from `tile` when only paths that take diagonals first are wanted.
#[inline(always)]
pub(super) fn canonical_moves(tile: Tile, via: Via) -> Dirs {
    match via.heading() {
        Some(dir) if tile.surface == Surface::Even => tile.moves.after(dir),
        _ => tile.moves,
    }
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
fn step(plane: &Plane, from: Reached, dir: Dir, cost: impl Fn(Cell) -> u8) -> Reached {
    let node = plane.lattice.step(from.node, dir);
    Visit {
        node,
        cost: from.cost + plane.steps.length(dir) * u64::from(cost(node)),
        via: Way::Step(dir).into(),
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
        if self.is_pruned && tile.surface == Surface::Even && plane.is_open(from.node) {
            // So few steps are left that sifting them first would cost more than it saves.
            for dir in canonical_moves(tile, from.via) {
                out.offer(step(plane, from, dir, |_| tile.cost));
            }
            return;
        }
        offer_wanted(
            tile.moves,
            |dir| step(plane, from, dir, |near| plane.cost(near)),
            out,
        );
        if tile.surface == Surface::Linked {
            offer_links(Ground::plain(plane), from.node, from.cost, out);
        }
    }
}

/// From goals out to every start. A cell's `Via` then points away from its next step.
pub(super) struct Backward<'a> {
    pub plane: &'a Plane,
    pub is_pruned: bool,
}

impl Graph for Backward<'_> {
    type Node = Cell;
    type Via = Via;

    #[inline(always)]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, Via>) {
        let plane = self.plane;
        let tile = plane.tile(from.node);
        let step = |dir| step(plane, from, dir, |_| tile.cost);
        if self.is_pruned && tile.surface == Surface::Even {
            return canonical_moves(tile, from.via).for_each(|dir| out.offer(step(dir)));
        }
        offer_wanted(plane.entries(from.node), step, out);
        if tile.surface == Surface::Linked {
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
                    via: Way::Step(dir).into(),
                });
            }
        }
        if self.plane.passages.link_count() > 0 {
            offer_links(*self, from.node, from.cost, out);
        }
    }
}

//! Steps and links alike, one at a time, for small searches that set prices of their own.

use crate::{
    grid::{Cell, Dir, Neighbourhood, SearchDirection},
    route::{NodePool, PackedParent, Parent, QueryView, Reached},
    search::{Graph, Successors},
};

/// A step or a link that a view allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Hop {
    pub from: Cell,
    pub to: Cell,
    /// A link has none.
    pub dir: Option<Dir>,
    pub cost: u64,
}

impl Hop {
    /// The step in `dir` or, with none, the link, if `view` allows it.
    #[inline]
    pub fn new(view: QueryView, from: Cell, to: Cell, dir: Option<Dir>) -> Option<Self> {
        let cost = dir.map_or_else(|| view.link(from, to), |dir| view.step(from, dir))?;
        Some(Self {
            from,
            to,
            dir,
            cost,
        })
    }

    /// The same hop at its cost on `view`, if that allows it.
    pub fn on(self, view: QueryView) -> Option<Self> {
        Self::new(view, self.from, self.to, self.dir)
    }

    pub fn reversed(self, view: QueryView) -> Option<Self> {
        Self::new(view, self.to, self.from, self.dir.map(Dir::opposite))
    }

    #[inline]
    pub fn all_from(view: QueryView, from: Cell) -> impl Iterator<Item = Self> {
        let costmap = view.costmap;
        let steps = (view.moves(from)).map(move |dir| (costmap.lattice.step(from, dir), Some(dir)));
        let links = may_be_linked(view, from).then(|| costmap.passages.links_from(from));
        (steps.chain(links.into_iter().flatten().map(|(to, _)| (to, None))))
            .filter_map(move |(to, dir)| Self::new(view, from, to, dir))
    }

    /// Those from open cells.
    #[inline]
    fn all_to(view: QueryView, to: Cell) -> impl Iterator<Item = Self> {
        let costmap = view.costmap;
        let steps = (costmap.steps.dirs)
            .map(move |dir| (costmap.lattice.step(to, dir), Some(dir.opposite())));
        let links = may_be_linked(view, to).then(|| costmap.passages.links_to(to));
        (steps.chain(links.into_iter().flatten().map(|(from, _)| (from, None))))
            .filter(move |&(from, _)| view.is_open(from))
            .filter_map(move |(from, dir)| Self::new(view, from, to, dir))
    }

    /// The hops by which a forward search came to `end`, if `view` still allows them all.
    pub fn trace(view: QueryView, pool: &NodePool, mut end: Cell) -> Option<Vec<Self>> {
        let mut hops = Vec::new();
        loop {
            let (from, dir) = match pool.get(end)?.via.parent() {
                Parent::Step(dir) => (view.costmap.lattice.step(end, dir.opposite()), Some(dir)),
                Parent::Link(from) => (from, None),
                Parent::Start | Parent::Jump(..) => break,
            };
            hops.push(Self::new(view, from, end, dir)?);
            end = from;
        }
        hops.reverse();
        Some(hops)
    }

    /// The hop as a search that follows it records it.
    pub fn visit(self, cost: u64) -> Reached {
        let via = self.dir.map_or(Parent::Link(self.from), Parent::Step);
        Reached {
            node: self.to,
            cost,
            via: via.into(),
        }
    }
}

/// A wall does not say whether it has links, and a query's rules may open it.
#[inline]
fn may_be_linked(view: QueryView, cell: Cell) -> bool {
    let tile = view.costmap.tile(cell);
    tile.neighbourhood == Neighbourhood::Linked || tile.cost == 0
}

/// A view whose hops cost what `price` says, and are left out if it says nothing. It is also given
/// the direction of the step before.
pub(crate) struct PricedHops<'a, F> {
    pub view: QueryView<'a>,
    pub direction: SearchDirection,
    pub price: F,
}

impl<F: Fn(Hop, Option<Dir>) -> Option<u64>> Graph for PricedHops<'_, F> {
    type Node = Cell;
    type Via = PackedParent;

    #[inline]
    fn expand(&self, from: Reached, out: &mut impl Successors<Cell, PackedParent>) {
        let mut offer = |hop: Hop, searched: Hop| {
            if out.wants(searched.to, from.cost + hop.cost)
                && let Some(price) = (self.price)(hop, from.via.heading())
            {
                out.offer(searched.visit(from.cost + price));
            }
        };
        match self.direction {
            SearchDirection::Forward => {
                Hop::all_from(self.view, from.node).for_each(|hop| offer(hop, hop))
            }
            SearchDirection::Backward => Hop::all_to(self.view, from.node).for_each(|hop| {
                offer(
                    hop,
                    Hop {
                        from: hop.to,
                        to: hop.from,
                        ..hop
                    },
                )
            }),
        }
    }
}

//! The cost left from each cell beside the next part of a route. A path alone is too little to
//! steer by, and a whole field for each body is too much.

use bevy::math::IVec2;

use crate::{
    grid::{Cell, Grid, GridVersion, STEP, SearchDirection},
    route::{CellSet, Hop, LocalFlood, PricedHops, QueryView},
    traffic::{Body, BodyId, Crowd, Cursor},
};

/// The steps that a band covers, and the fewest that it may have left. Tuned on the crowd maps.
const LENGTH: usize = 16;
const LEAST_LENGTH: usize = 6;
/// The cells on each side of the route. The lattice has this much padding.
const HALF_WIDTH: i32 = 2;
/// What a body that is hard to pass adds to its cells.
const OBSTACLE: u64 = 4 * STEP;

#[derive(Clone)]
pub(crate) struct Band {
    version: GridVersion,
    /// The cell that the body was on when it was made.
    origin: Cell,
    /// The steps that the route has after the band's end.
    pub steps_after: usize,
    /// In order of cell.
    costs: Vec<(Cell, u64)>,
}

/// What a hop costs a body, with the oncoming traffic.
#[inline]
pub(crate) fn price(crowd: &Crowd, body: &Body, hop: Hop) -> u64 {
    hop.cost
        + if body.needs_true_costs() {
            0
        } else {
            crowd.flow.toll(hop)
        }
}

/// As [`price`], with the bodies that stand and that one step aside cannot get past. A band that
/// left them out would lead back to them from every way round.
#[inline]
pub(crate) fn local_price(crowd: &Crowd, body: &Body, hop: Hop) -> u64 {
    let is_obstacle = |id: BodyId| {
        let other = &crowd[id];
        crowd.paces.effort_left(id) == 0.0
            && other.cell != body.cell
            && other.is_settled()
            && (body.is_large() || other.is_large() || !body.conduct.can_push(&other.conduct))
    };
    let owners = || {
        body.footprint
            .cells(hop.to)
            .into_iter()
            .filter_map(|cell| crowd.holders.owners.first(cell))
    };
    let is_obstructed = !body.needs_true_costs() && owners().any(is_obstacle);
    price(crowd, body, hop) + if is_obstructed { OBSTACLE } else { 0 }
}

impl Band {
    /// The band, and the work that it took.
    pub fn new(
        crowd: &Crowd,
        body: &Body,
        grid: &Grid,
        view: QueryView,
        flood: &mut LocalFlood,
        cells: &mut CellSet,
    ) -> (Self, u64) {
        let (lattice, cursor) = (&crowd.lattice, &body.route.cursor);
        let length = body.route.horizon().min(LENGTH);
        let offsets = (-HALF_WIDTH..=HALF_WIDTH)
            .flat_map(|b| (-HALF_WIDTH..=HALF_WIDTH).map(move |a| IVec2::new(a, b)));
        let spine = [body.cell]
            .into_iter()
            .chain(cursor.cells(lattice).take(length));
        let mut area = Vec::with_capacity((length + 2) * 25);
        for coords in spine.clone().map(|cell| lattice.coords(cell)) {
            area.extend(
                offsets
                    .clone()
                    .map(|offset| lattice.cell_at(coords + offset)),
            );
        }
        area.extend(Hop::all_from(view, body.cell).map(|hop| hop.to));
        area.retain(|cell| cell.index() < lattice.len());
        cells.assign(&area, lattice.len());

        let graph = PricedHops {
            view,
            direction: SearchDirection::Backward,
            price: |hop: Hop, _| {
                cells
                    .contains(hop.from)
                    .then(|| local_price(crowd, body, hop))
            },
        };
        let work = flood.run(&graph, spine.last().unwrap_or(body.cell), u64::MAX, |_| {
            false
        });
        let mut costs: Vec<_> = flood.costs().collect();
        costs.sort_unstable_by_key(|&(cell, _)| cell);
        let band = Self {
            version: grid.version(),
            origin: body.cell,
            steps_after: cursor.steps_left() - length,
            costs,
        };
        (band, work)
    }

    /// Whether it still tells the body enough.
    pub fn serves(&self, body: &Body, grid: &Grid, view: QueryView) -> bool {
        let length = body.route.cursor.steps_left().checked_sub(self.steps_after);
        let horizon = body.route.horizon();
        let knows_all =
            || Hop::all_from(view, body.cell).all(|hop| self.cost_from(hop.to).is_some());
        self.version == grid.version()
            && length.is_some_and(|length| (horizon.min(LEAST_LENGTH)..=horizon).contains(&length))
            && (self.origin == body.cell || knows_all())
    }

    /// The cost from `cell` to the band's end, if there is a way within the band.
    pub fn cost_from(&self, cell: Cell) -> Option<u64> {
        let index = self
            .costs
            .binary_search_by_key(&cell, |&(cell, _)| cell)
            .ok()?;
        Some(self.costs[index].1)
    }

    /// The index in the body's path of the band's end.
    pub fn end_index(&self, cursor: &Cursor) -> usize {
        cursor.path.steps() - self.steps_after
    }

    /// `first`, and the hops from there to the band's end. They run parallel to the route for as
    /// long as that is as cheap, so that a body which has stepped aside stays aside.
    pub fn descend(
        &self,
        crowd: &Crowd,
        body: &Body,
        view: QueryView,
        first: Hop,
    ) -> Option<Vec<Hop>> {
        let mut headings = body.route.cursor.hops(&crowd.lattice).map(|hop| hop.dir);
        let (mut hops, mut at, mut left) = (vec![first], first.to, self.cost_from(first.to)?);
        while left > 0 {
            let heading = headings.next().flatten();
            let rated = Hop::all_from(view, at).filter_map(|hop| {
                let after = self.cost_from(hop.to).filter(|&after| after < left)?;
                Some((hop, after))
            });
            let (hop, after) = rated.min_by_key(|&(hop, after)| {
                (local_price(crowd, body, hop) + after, hop.dir != heading)
            })?;
            hops.push(hop);
            (at, left) = (hop.to, after);
        }
        Some(hops)
    }
}

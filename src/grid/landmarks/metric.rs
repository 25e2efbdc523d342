//! The distance that landmark tables measure.
//!
//! A step costs the tile entered, so a path and its reverse differ in cost. Subtracting `lean`
//! times the rise in tile cost from each step changes a path's total by an amount that depends only
//! on its ends, and makes the two directions nearly equal. The tables hold distances under the
//! lesser of the two, so one table bounds trips both ways.

use crate::grid::{Cell, Dirs, Plane, STEP, Surface};

#[derive(Clone, Debug)]
pub(super) struct Metric {
    pub lean: u64,
    /// The table holds `units` for each `per` of true cost.
    units: u64,
    per: u64,
    /// Step weights for edges and diagonals: by the cheaper tile's cost, and by the rise to the
    /// dearer. They are rounded down, which keeps a table valid where rounding its values would not.
    base: [[u16; 256]; 2],
    rise: [[u16; 256]; 2],
}

impl Metric {
    /// The finest metric in which a distance of `longest` fits a table.
    pub fn new(plane: &Plane, longest: u64) -> Self {
        let lengths = [STEP, plane.steps.diagonal];
        let lean = (lengths[0] + lengths[1]) / 4;
        let per = STEP * u64::from(plane.cheapest());
        let most = (u64::from(super::FAR) * per / longest.max(1)).clamp(1, STEP);
        // Some scales round a diagonal down far less than their neighbours do.
        let loss = |units: u64| {
            let diagonal_loss = (lengths[1] * units % STEP) * 4096 / units;
            (diagonal_loss, (per << 16) % units, u64::MAX - units)
        };
        let units = (most.div_ceil(2)..=most)
            .min_by_key(|&units| loss(units))
            .unwrap_or(most);
        let weights = |each: u64| {
            core::array::from_fn(|n| (each * n as u64 * units / per).min(u16::MAX.into()) as u16)
        };
        Self {
            lean,
            units,
            per,
            base: lengths.map(weights),
            rise: lengths.map(|length| weights(lean.min(length - lean))),
        }
    }

    pub fn same_scale(&self, other: &Self) -> bool {
        (self.units, self.per) == (other.units, other.per)
    }

    /// True cost for each table unit, in 65,536ths, rounded down.
    pub fn unit_cost(&self) -> u64 {
        (self.per << 16) / self.units
    }

    /// The weight of a straight step onto the cheapest tile.
    pub fn least_weight(&self) -> u64 {
        self.units
    }

    #[inline(always)]
    pub fn weight(&self, diagonal: bool, a: u8, b: u8) -> u64 {
        let kind = usize::from(diagonal);
        u64::from(self.base[kind][usize::from(a.min(b))])
            + u64::from(self.rise[kind][usize::from(a.abs_diff(b))])
    }

    /// The directions in which a step is allowed to or from an open cell.
    #[inline(always)]
    pub fn joins(plane: &Plane, cell: Cell) -> Dirs {
        plane.tile(cell).moves | plane.entries(cell)
    }

    /// Visits each open cell that a link joins to an open `cell`, with the link's weight.
    #[inline(always)]
    pub fn each_link(&self, plane: &Plane, cell: Cell, mut visit: impl FnMut(Cell, u64)) {
        let tile = plane.tile(cell);
        if tile.surface == Surface::Linked {
            let links = plane
                .passages
                .links_from(cell)
                .chain(plane.passages.links_to(cell));
            for (far, toll) in links.filter(|&(far, _)| plane.is_open(far)) {
                let toll = u64::from(self.base[0][usize::from(toll)]);
                visit(far, self.weight(false, tile.cost, plane.cost(far)) + toll);
            }
        }
    }
}

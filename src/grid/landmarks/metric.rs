//! The distance that landmark tables measure.
//!
//! A step costs the tile entered, so a path and its reverse differ in cost. Subtracting `lean`
//! times the rise in tile cost from each step changes a path's total by an amount that depends only
//! on its ends, and makes the two directions nearly equal. The tables hold distances under the
//! lesser of the two, so one table bounds trips both ways.
//!
//! With diagonals that loses a little at each change of cost. Where nearly every step is one, the
//! tables hold the true cost to the landmark instead, and bound only trips towards it.

use crate::grid::{Cell, Dir, Dirs, Plane, STEP, Surface};

/// Which trips a table bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sense {
    BothWays,
    ToTheLandmark,
}

impl Sense {
    /// Decided by a sample of the map's steps.
    fn suiting(plane: &Plane) -> Self {
        let cells = (0..plane.lattice.len()).step_by((plane.lattice.len() / 2048) | 1);
        let (mut steps, mut steep) = (0, 0);
        for cell in cells
            .map(|index| Cell(index as u32))
            .filter(|&cell| plane.is_open(cell))
        {
            let cost = |dir: Dir| u32::from(plane.cost(plane.lattice.step(cell, dir)));
            let here = u32::from(plane.cost(cell));
            for near in plane.tile(cell).moves.map(cost) {
                steps += 1;
                steep += u32::from(4 * here.abs_diff(near) >= here.min(near));
            }
        }
        match plane.steps.diagonal > STEP && 3 * steep > 2 * steps {
            true => Self::ToTheLandmark,
            false => Self::BothWays,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Metric {
    pub sense: Sense,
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
        let sense = Sense::suiting(plane);
        let lean = match sense {
            Sense::BothWays => (lengths[0] + lengths[1]) / 4,
            Sense::ToTheLandmark => 0,
        };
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
            sense,
            lean,
            units,
            per,
            base: lengths.map(weights),
            rise: lengths.map(|length| weights(lean.min(length - lean))),
        }
    }

    pub fn same_scale(&self, other: &Self) -> bool {
        (self.sense, self.units, self.per) == (other.sense, other.units, other.per)
    }

    /// True cost for each table unit, in 65,536ths, rounded down.
    pub fn unit_cost(&self) -> u64 {
        (self.per << 16) / self.units
    }

    /// The weight of a straight step onto the cheapest tile.
    pub fn least_weight(&self) -> u64 {
        self.units
    }

    /// The most that a cell's value may be above a neighbour's, given their tiles' costs.
    #[inline(always)]
    pub fn weight(&self, diagonal: bool, lower: u8, higher: u8) -> u64 {
        let (base, rise) = (
            &self.base[usize::from(diagonal)],
            &self.rise[usize::from(diagonal)],
        );
        match self.sense {
            Sense::BothWays => {
                u64::from(base[usize::from(lower.min(higher))])
                    + u64::from(rise[usize::from(lower.abs_diff(higher))])
            }
            Sense::ToTheLandmark => base[usize::from(lower)].into(),
        }
    }

    /// The directions in which a step is allowed to or from an open cell.
    #[inline(always)]
    pub fn joins(plane: &Plane, cell: Cell) -> Dirs {
        plane.tile(cell).moves | plane.entries(cell)
    }

    /// Visits each open cell that a link joins to an open `cell`, with the weight of its toll.
    #[inline(always)]
    pub fn each_link(&self, plane: &Plane, cell: Cell, mut visit: impl FnMut(Cell, u64)) {
        if plane.tile(cell).surface == Surface::Linked {
            let links = plane
                .passages
                .links_from(cell)
                .chain(plane.passages.links_to(cell));
            for (far, toll) in links.filter(|&(far, _)| plane.is_open(far)) {
                visit(far, self.base[0][usize::from(toll)].into());
            }
        }
    }
}

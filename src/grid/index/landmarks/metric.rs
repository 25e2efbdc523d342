//! The distance that landmark tables measure.
//!
//! A step costs `length × c(to)`, so a path and its reverse differ in cost. Reweighting each step by
//! a potential, `length × c(to) - p × (c(to) - c(from))`, changes a path's total only by a term in
//! its ends, and with `p` half the mean length makes the two directions nearly equal. Tables hold
//! distances under the lesser of the two, so one table bounds trips both ways.
//!
//! With diagonals that loses a little at each change of cost. Where nearly every step is one, the
//! tables hold the true cost to the landmark instead, and bound only trips towards it.

use crate::grid::{Cell, Costmap, Dir, Dirs, Neighbourhood, STEP};

/// About this many cells decide which trips the tables bound.
const SAMPLES: usize = 2048;

/// Which trips a table bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symmetry {
    BothWays,
    ToTheLandmark,
}

impl Symmetry {
    /// One way if over two thirds of a sample of the map's steps change cost by a quarter or more.
    /// weighted/noise512 set those shares.
    fn suiting(costmap: &Costmap) -> Self {
        let cells = (0..costmap.lattice.len()).step_by((costmap.lattice.len() / SAMPLES) | 1);
        let (mut steps, mut steep) = (0, 0);
        for cell in cells
            .map(|index| Cell(index as u32))
            .filter(|&cell| costmap.is_open(cell))
        {
            let cost = |dir: Dir| u32::from(costmap.cost(costmap.lattice.step(cell, dir)));
            let here = u32::from(costmap.cost(cell));
            for near in costmap.tile(cell).moves.map(cost) {
                steps += 1;
                steep += u32::from(4 * here.abs_diff(near) >= here.min(near));
            }
        }
        if costmap.steps.diagonal > STEP && 3 * steep > 2 * steps {
            Self::ToTheLandmark
        } else {
            Self::BothWays
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TableMetric {
    pub symmetry: Symmetry,
    pub potential: u64,
    /// The table holds `units` for each `per` of true cost.
    units: u64,
    per: u64,
    /// Step weights for edges and diagonals: by the cheaper tile's cost, and by the rise to the
    /// costlier. They are rounded down, which keeps a table valid where rounding its values would not.
    base: [[u16; 256]; 2],
    rise: [[u16; 256]; 2],
}

impl TableMetric {
    /// The finest metric in which a distance of `longest` fits a table.
    pub fn new(costmap: &Costmap, longest: u64) -> Self {
        let lengths = [STEP, costmap.steps.diagonal];
        let symmetry = Symmetry::suiting(costmap);
        let potential = match symmetry {
            Symmetry::BothWays => (lengths[0] + lengths[1]) / 4,
            Symmetry::ToTheLandmark => 0,
        };
        let per = STEP * u64::from(costmap.cheapest());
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
            symmetry,
            potential,
            units,
            per,
            base: lengths.map(weights),
            rise: lengths.map(|length| weights(potential.min(length - potential))),
        }
    }

    pub fn same_scale(&self, other: &Self) -> bool {
        (self.symmetry, self.units, self.per) == (other.symmetry, other.units, other.per)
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
        match self.symmetry {
            Symmetry::BothWays => {
                u64::from(base[usize::from(lower.min(higher))])
                    + u64::from(rise[usize::from(lower.abs_diff(higher))])
            }
            Symmetry::ToTheLandmark => base[usize::from(lower)].into(),
        }
    }

    /// The directions in which a step is allowed to or from an open cell.
    #[inline(always)]
    pub fn neighbours(costmap: &Costmap, cell: Cell) -> Dirs {
        costmap.tile(cell).moves | costmap.entries(cell)
    }

    /// Visits each open cell that a link joins to an open `cell`, with the weight of its toll.
    #[inline(always)]
    pub fn each_link(&self, costmap: &Costmap, cell: Cell, mut visit: impl FnMut(Cell, u64)) {
        if costmap.tile(cell).neighbourhood == Neighbourhood::Linked {
            let links = costmap
                .passages
                .links_from(cell)
                .chain(costmap.passages.links_to(cell));
            for (far, toll) in links.filter(|&(far, _)| costmap.is_open(far)) {
                visit(far, self.base[0][usize::from(toll)].into());
            }
        }
    }
}

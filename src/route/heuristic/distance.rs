//! Distances across open ground: Manhattan, Chebyshev, octile, Euclidean and hex.

use bevy::math::{IVec2, IVec3};

use crate::{
    grid::{Costmap, DiagonalCost, Dirs, STEP, Steps, Wrap},
    route::Heuristic,
};

/// A box around some cells in lattice coordinates `(a, b, a + b)`. The third bounds it on hexes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub min: IVec3,
    pub max: IVec3,
}

impl Bounds {
    /// `coords` must not be empty.
    pub fn around(coords: impl Iterator<Item = IVec2>) -> Self {
        let nothing = Self {
            min: IVec3::MAX,
            max: IVec3::MIN,
        };
        coords.map(lift).fold(nothing, |bounds, point| Self {
            min: bounds.min.min(point),
            max: bounds.max.max(point),
        })
    }

    /// How far `coords` lie outside the box on each axis.
    #[inline(always)]
    pub fn gap(&self, coords: IVec2) -> IVec3 {
        let point = lift(coords);
        (self.min - point).max(point - self.max).max(IVec3::ZERO)
    }

    #[inline(always)]
    pub fn contains(&self, coords: IVec2) -> bool {
        self.gap(coords).truncate() == IVec2::ZERO
    }
}

#[inline(always)]
fn lift(coords: IVec2) -> IVec3 {
    coords.extend(coords.x + coords.y)
}

/// A metric on one map, by the shorter way round if that wraps.
#[derive(Clone, Debug)]
pub(crate) struct Distance {
    pub metric: DistanceMetric,
    laps: Laps,
}

#[derive(Clone, Debug)]
enum Laps {
    None,
    /// Each axis takes its own shorter way. This is the length of each, or more than any if it does not wrap.
    ByAxis(IVec3),
    /// Each image is tried.
    Each(Box<[IVec2]>),
}

impl Distance {
    pub fn new(
        heuristic: &Heuristic,
        Costmap { lattice, steps, .. }: &Costmap,
        cheapest: u8,
    ) -> Self {
        let metric = DistanceMetric::new(heuristic, *steps, cheapest);
        let laps = match metric {
            _ if lattice.wrap == Wrap::None => Laps::None,
            DistanceMetric::Linear { .. } | DistanceMetric::Euclidean(_) if !steps.is_hex() => {
                Laps::ByAxis(
                    IVec2::select(lattice.wrap.axes(), lattice.area().size() + 1, IVec2::MAX)
                        .extend(i32::MAX),
                )
            }
            _ => Laps::Each(lattice.laps().collect()),
        };
        Self { metric, laps }
    }

    #[inline(always)]
    pub fn between(&self, bounds: &Bounds, coords: IVec2) -> u64 {
        let gap = bounds.gap(coords);
        match &self.laps {
            Laps::None => self.metric.across(gap),
            &Laps::ByAxis(period) => {
                let other_way = (period - (bounds.max - bounds.min) - gap).max(IVec3::ZERO);
                self.metric.across(gap.min(other_way))
            }
            Laps::Each(laps) => self.to_nearest_image(laps, bounds, coords),
        }
    }

    #[inline(never)]
    fn to_nearest_image(&self, laps: &[IVec2], bounds: &Bounds, coords: IVec2) -> u64 {
        laps.iter()
            .map(|&lap| self.metric.across(bounds.gap(coords + lap)))
            .fold(u64::MAX, u64::min)
    }
}

/// A geometric heuristic, with the cost of the cheapest tile multiplied in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DistanceMetric {
    /// So much for each cell along the longer axis, and along the shorter.
    Linear {
        longer: u64,
        shorter: u64,
    },
    Hex(u64),
    Euclidean(u64),
}

impl DistanceMetric {
    pub fn new(heuristic: &Heuristic, steps: Steps, cheapest: u8) -> Self {
        let step = STEP * u64::from(cheapest);
        // A formula is given the automatic estimate, to make of it what it will.
        let heuristic = if let Heuristic::Formula(_) = heuristic {
            &Heuristic::Auto
        } else {
            heuristic
        };
        let with_diagonal = |length: u64| Self::Linear {
            longer: step,
            shorter: (length.min(2 * STEP) - STEP) * u64::from(cheapest),
        };
        match (heuristic, steps.dirs) {
            (Heuristic::Zero | Heuristic::Custom(_), _) => Self::Linear {
                longer: 0,
                shorter: 0,
            },
            (Heuristic::Chebyshev, _) => with_diagonal(STEP),
            (Heuristic::Euclidean, _) => Self::Euclidean(step),
            (Heuristic::Hex, _) | (Heuristic::Auto | Heuristic::Landmarks, Dirs::HEX) => {
                Self::Hex(step)
            }
            (Heuristic::Manhattan, _) | (Heuristic::Auto | Heuristic::Landmarks, Dirs::EDGES) => {
                with_diagonal(2 * STEP)
            }
            (_, Dirs::ALL) => with_diagonal(steps.diagonal),
            (_, _) => with_diagonal(DiagonalCost::SQRT_2.length()),
        }
    }

    #[inline(always)]
    pub fn across(self, gap: IVec3) -> u64 {
        match self {
            Self::Linear { longer, shorter } => {
                longer * gap.x.max(gap.y) as u64 + shorter * gap.x.min(gap.y) as u64
            }
            Self::Hex(step) => step * gap.max_element() as u64,
            Self::Euclidean(step) => (step as f64 * gap.truncate().as_dvec2().length()) as u64,
        }
    }

    /// The most times too high that the estimate can be, for a shape made with a cheapest tile of 1.
    /// Each shape is a norm, so single steps show its worst.
    pub fn overestimate(self, steps: Steps) -> f32 {
        // Many steps at once, so that rounding hides nothing.
        const MANY: i32 = 1 << 16;
        let origin = Bounds::around([IVec2::ZERO].into_iter());
        let ratios = steps.dirs.map(|dir| {
            let estimate = self.across(origin.gap(dir.delta() * MANY));
            (estimate as f64 / (steps.length(dir) * MANY as u64) as f64) as f32
        });
        ratios.fold(0.0, f32::max)
    }
}

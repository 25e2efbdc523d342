//! Proving how far a formula can overestimate, by working it out on bounds in place of numbers.

use core::{
    num::ParseFloatError,
    ops::{Add, Div, Mul, Neg, Sub},
    str::FromStr,
};

use super::operators::Operand;

/// What is known of a value `v`, where `d` is the true cost to the goal. `v` may also be NaN.
#[derive(Clone, Copy, Debug)]
pub(super) enum Bound {
    Constant(f64),
    /// `-below × d <= v <= above × d`. Both are at least 0, and infinite if there is no such limit.
    Between {
        below: f64,
        above: f64,
    },
}

impl Bound {
    const UNKNOWN: Self = Self::Between {
        below: f64::INFINITY,
        above: f64::INFINITY,
    };

    /// `0 <= v <= factor × d`.
    pub fn within(factor: f64) -> Self {
        Self::Between {
            below: 0.0,
            above: factor,
        }
    }

    /// The least `k` that is known to have `v <= k × d`.
    pub fn factor(self) -> Option<f32> {
        /// Covers the rounding of sums such as 0.7 + 0.2 + 0.1, and is too little to raise an estimate by a unit of cost.
        const ROUNDING: f64 = 1e-14;
        let (exact, near) = (self.limits()[1], self.limits()[1] as f32);
        Some(if f64::from(near) < exact - ROUNDING {
            near.next_up()
        } else {
            near
        })
        .filter(|it| it.is_finite())
    }

    /// `below` and `above`. As `d` may be 0, no multiple of it limits a constant on that constant's side.
    fn limits(self) -> [f64; 2] {
        match self {
            Self::Constant(value) => {
                [value < 0.0, value > 0.0].map(|is_past| if is_past { f64::INFINITY } else { 0.0 })
            }
            Self::Between { below, above } => [below, above],
        }
    }

    fn scaled(self, by: f64) -> Self {
        let [below, above] = self.limits().map(|limit| {
            if limit == 0.0 || by == 0.0 {
                0.0
            } else {
                limit * by.abs()
            }
        });
        match by {
            _ if !by.is_finite() => Self::UNKNOWN,
            0.0.. => Self::Between { below, above },
            _ => Self::Between {
                below: above,
                above: below,
            },
        }
    }

    /// Joins two by `on_numbers` if both are constant, and else each side's limits by `below` and `above`.
    fn join(self, other: Self, [on_numbers, below, above]: [fn(f64, f64) -> f64; 3]) -> Self {
        match (self, other, self.limits(), other.limits()) {
            (Self::Constant(a), Self::Constant(b), ..) => Self::Constant(on_numbers(a, b)),
            (.., a, b) => Self::Between {
                below: below(a[0], b[0]),
                above: above(a[1], b[1]),
            },
        }
    }

    /// Nothing but its sign, if both are at least 0.
    fn unlimited(self, other: Self) -> Self {
        if self.limits()[0] + other.limits()[0] == 0.0 {
            Self::within(f64::INFINITY)
        } else {
            Self::UNKNOWN
        }
    }
}

impl Default for Bound {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl FromStr for Bound {
    type Err = ParseFloatError;

    fn from_str(text: &str) -> Result<Self, ParseFloatError> {
        text.parse().map(Self::Constant)
    }
}

impl Add for Bound {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.join(other, [f64::add; 3])
    }
}

impl Neg for Bound {
    type Output = Self;

    fn neg(self) -> Self {
        self * Self::Constant(-1.0)
    }
}

impl Sub for Bound {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Bound {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a * b),
            (Self::Constant(by), bound) | (bound, Self::Constant(by)) => bound.scaled(by),
            _ => self.unlimited(other),
        }
    }
}

impl Div for Bound {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a / b),
            (_, Self::Constant(by)) => self.scaled(by.recip()),
            // The divisor may be -0.
            _ => Self::UNKNOWN,
        }
    }
}

impl Operand for Bound {
    fn power(self, exponent: Self) -> Self {
        match (self, exponent) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a.power(b)),
            _ => Self::UNKNOWN,
        }
    }

    fn lesser(self, other: Self) -> Self {
        self.join(other, [f64::lesser, f64::max, f64::min])
    }

    fn greater(self, other: Self) -> Self {
        self.join(other, [f64::greater, f64::min, f64::max])
    }

    fn root(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value.sqrt()),
            Self::Between { .. } => Self::within(f64::INFINITY),
        }
    }
}

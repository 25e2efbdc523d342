//! What a tile costs, and what a path costs.

use core::{fmt, iter, ops};

use bevy::prelude::{Component, Reflect, ReflectComponent, ReflectDefault};

/// What it costs to enter a tile: 1 to 255, or a wall.
///
/// Put it on a tile entity. Inserting, changing or removing it is a tile change.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn build_wall(commands: &mut Commands, tile: Entity) {
///     commands.entity(tile).insert(TileCost::WALL);
/// }
/// ```
#[derive(Component, Clone, Copy, Reflect)]
#[reflect(Component, Default, Debug, PartialEq)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TileCost {
    // Two plain fields, because map editors can fill in nothing richer.
    cost: u8,
    wall: bool,
}

impl TileCost {
    /// A tile that cannot be entered.
    pub const WALL: Self = Self {
        cost: 1,
        wall: true,
    };
    /// The cheapest tile, of cost 1.
    pub const PLAIN: Self = Self::new(1);

    /// A tile of the given cost. A grid refuses 0 with [`GridError::ZeroCost`](super::GridError).
    pub const fn new(cost: u8) -> Self {
        Self { cost, wall: false }
    }

    /// The cost, or `None` for a wall.
    pub const fn get(self) -> Option<u8> {
        if self.wall { None } else { Some(self.cost) }
    }

    /// Whether the tile cannot be entered.
    pub const fn is_wall(self) -> bool {
        self.wall
    }

    pub(crate) const fn is_zero(self) -> bool {
        !self.wall && self.cost == 0
    }

    /// The cost as a grid stores it, with 0 for a wall.
    pub(crate) const fn to_byte(self) -> u8 {
        if self.wall { 0 } else { self.cost }
    }

    pub(crate) const fn from_byte(byte: u8) -> Self {
        if byte == 0 {
            Self::WALL
        } else {
            Self::new(byte)
        }
    }

    fn rank(self) -> u16 {
        self.get().map_or(u16::MAX, u16::from)
    }
}

impl Default for TileCost {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl PartialEq for TileCost {
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl Eq for TileCost {}

/// Costlier is greater, and a wall is costliest.
impl Ord for TileCost {
    fn cmp(&self, other: &Self) -> core::cmp::Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for TileCost {
    fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl core::hash::Hash for TileCost {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.rank().hash(state);
    }
}

impl fmt::Debug for TileCost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.get() {
            Some(cost) => write!(f, "TileCost({cost})"),
            None => f.write_str("TileCost::WALL"),
        }
    }
}

/// The length of an edge or hex step. A diagonal of 577 is then √2 to within two parts in a million.
pub(crate) const STEP: u64 = 408;

/// An exact sum of steps. `Cost::new(1)` is one straight step onto a tile of cost 1.
///
/// It prints as a decimal number, and its arithmetic saturates.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cost(pub(crate) u64);

impl Cost {
    /// No steps.
    pub const ZERO: Self = Self(0);
    /// More than any path costs.
    pub const MAX: Self = Self(u64::MAX);

    /// A whole number of steps of cost 1.
    pub const fn new(whole: u64) -> Self {
        Self(whole.saturating_mul(STEP))
    }

    /// The nearest cost to `value`. Negative numbers and NaN give zero.
    pub fn from_f64(value: f64) -> Self {
        Self((value * STEP as f64).round() as u64)
    }

    /// The cost as a number.
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / STEP as f64
    }

    /// The cost as a number.
    pub fn as_f32(self) -> f32 {
        self.as_f64() as f32
    }
}

impl From<u32> for Cost {
    fn from(whole: u32) -> Self {
        Self::new(whole.into())
    }
}

impl ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, ops::Add::add)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let precision = f.precision().unwrap_or(2);
        f.pad_integral(true, "", &format!("{:.precision$}", self.as_f64()))
    }
}

impl fmt::Debug for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Cost({self:.3})")
    }
}

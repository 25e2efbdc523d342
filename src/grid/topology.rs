//! Which steps exist, and how long they are.

use bevy::{
    math::{BVec2, I64Vec2, IVec2, UVec2, Vec2},
    prelude::{Reflect, ReflectDefault},
};
use bevy_ecs_tilemap::map::{IsoCoordSystem, TilemapSize, TilemapType};

use crate::grid::{Dir, Dirs, GridError, STEP, Storage};

/// The shape of a grid's tiles, and how units move between them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Topology {
    /// The shape and layout of the tiles.
    pub map_type: TilemapType,
    /// Read on square and isometric maps. Hexes always have six steps.
    pub movement: Movement,
}

impl Topology {
    /// Squares, eight-way, with no corner cutting.
    pub const EIGHT_WAY: Self = Self::new(TilemapType::Square, Movement::EIGHT_WAY);
    /// Squares, four-way.
    pub const FOUR_WAY: Self = Self::new(TilemapType::Square, Movement::FOUR_WAY);

    /// The given tiles with the given movement.
    pub const fn new(map_type: TilemapType, movement: Movement) -> Self {
        Self { map_type, movement }
    }

    /// Whether exact searches can skip equally cheap alternatives: on four-way grids, and on
    /// eight-way ones with a diagonal cost between 1 and 2.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code))]
    pub(crate) fn allows_pruning(self) -> bool {
        Steps::new(self).can_jump()
    }
}

impl From<TilemapType> for Topology {
    fn from(map_type: TilemapType) -> Self {
        Self::new(map_type, Movement::EIGHT_WAY)
    }
}

impl From<Movement> for Topology {
    fn from(movement: Movement) -> Self {
        Self::new(TilemapType::Square, movement)
    }
}

/// Which edges of a map are joined, so that a unit which steps off one comes in at the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "torus", alias = "cylinder")]
pub enum Wrap {
    /// The map ends at its edges.
    #[default]
    None,
    /// East to west.
    X,
    /// North to south.
    Y,
    /// Both ways.
    Both,
}

impl Wrap {
    #[inline(always)]
    pub(crate) fn axes(self) -> BVec2 {
        BVec2::new(
            matches!(self, Self::X | Self::Both),
            matches!(self, Self::Y | Self::Both),
        )
    }

    /// Refuses a map whose edges do not fit together, or on which a tile would meet another twice.
    pub(crate) fn check(self, size: TilemapSize, map_type: TilemapType) -> Result<(), GridError> {
        let (size, parity) = (
            UVec2::from(size),
            Storage::new(size, map_type).parity().as_uvec2(),
        );
        let is_staggered = map_type == TilemapType::Isometric(IsoCoordSystem::Staggered);
        let fits = size.cmpge(UVec2::splat(3))
            & (size % parity).cmpeq(UVec2::ZERO)
            & BVec2::splat(!is_staggered);
        (fits | !self.axes())
            .all()
            .then_some(())
            .ok_or(GridError::CannotWrap)
    }
}

/// How units move on square and isometric maps.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[must_use]
pub struct Movement {
    /// When a diagonal step is allowed.
    pub diagonals: Diagonals,
    /// How long a diagonal step is.
    pub diagonal_cost: DiagonalCost,
}

impl Movement {
    /// Edge steps only.
    pub const FOUR_WAY: Self = Self::new(Diagonals::Never);
    /// Diagonals too, with no corner cutting. This is the default.
    pub const EIGHT_WAY: Self = Self::new(Diagonals::BothSidesOpen);

    /// The given rule, with diagonals of length √2.
    pub const fn new(diagonals: Diagonals) -> Self {
        Self {
            diagonals,
            diagonal_cost: DiagonalCost::SQRT_2,
        }
    }

    /// The same rule with another length of diagonal.
    pub const fn with_diagonal_cost(mut self, diagonal_cost: DiagonalCost) -> Self {
        self.diagonal_cost = diagonal_cost;
        self
    }
}

impl Default for Movement {
    fn default() -> Self {
        Self::EIGHT_WAY
    }
}

/// When a diagonal step may pass between the two tiles beside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Diagonals {
    /// Four-way movement.
    Never,
    /// No corner is cut.
    #[default]
    BothSidesOpen,
    /// A unit may cut a corner, but not squeeze between two walls.
    OneSideOpen,
    /// A unit may squeeze between two walls.
    Always,
}

impl Diagonals {
    #[inline(always)]
    pub(crate) fn cut_corners(self) -> bool {
        matches!(self, Self::OneSideOpen | Self::Always)
    }
}

/// The length of a diagonal step, from 1 to 3.
#[derive(Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "f32", into = "f32")
)]
pub struct DiagonalCost(f32);

impl DiagonalCost {
    /// As long as an edge step.
    pub const ONE: Self = Self(1.0);
    /// The true length, and the default.
    pub const SQRT_2: Self = Self(core::f32::consts::SQRT_2);

    /// A length from 1 to 3. It is rounded to the nearest 408th.
    ///
    /// # Errors
    /// [`GridError::DiagonalCost`] outside that range.
    pub fn new(length: f32) -> Result<Self, GridError> {
        if (1.0..=3.0).contains(&length) {
            Ok(Self(length))
        } else {
            Err(GridError::DiagonalCost(length))
        }
    }

    /// The length in force: √2 if reflection wrote a value that [`DiagonalCost::new`] refuses.
    pub fn get(self) -> f32 {
        Self::new(self.0).unwrap_or(Self::SQRT_2).0
    }

    pub(crate) fn length(self) -> u64 {
        (self.get() * STEP as f32).round() as u64
    }
}

impl PartialEq for DiagonalCost {
    fn eq(&self, other: &Self) -> bool {
        self.length() == other.length()
    }
}

impl TryFrom<f32> for DiagonalCost {
    type Error = GridError;

    fn try_from(length: f32) -> Result<Self, GridError> {
        Self::new(length)
    }
}

impl From<DiagonalCost> for f32 {
    fn from(cost: DiagonalCost) -> Self {
        cost.get()
    }
}

/// A [`Topology`] as steps on the lattice.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Steps {
    pub dirs: Dirs,
    /// The length of an odd-numbered direction.
    pub diagonal: u64,
    pub corners: Diagonals,
}

impl Steps {
    pub fn new(Topology { map_type, movement }: Topology) -> Self {
        let (dirs, diagonal, corners) = match (map_type, movement.diagonals) {
            (TilemapType::Hexagon(_), _) => (Dirs::HEX, STEP, Diagonals::Always),
            (_, Diagonals::Never) => (Dirs::EDGES, STEP, Diagonals::Never),
            (_, corners) => (Dirs::ALL, movement.diagonal_cost.length(), corners),
        };
        Self {
            dirs,
            diagonal,
            corners,
        }
    }

    pub fn is_hex(self) -> bool {
        self.dirs == Dirs::HEX
    }

    #[inline(always)]
    pub fn length(self, dir: Dir) -> u64 {
        if dir.is_diagonal() {
            self.diagonal
        } else {
            STEP
        }
    }

    /// Where `dir` comes in the order that breaks ties between equally cheap steps: diagonals, then
    /// along rows, then along columns. A diagonal as cheap as an edge step could stray, and is last.
    #[inline(always)]
    pub fn rank(self, dir: Dir) -> u8 {
        const DIAGONALS_FIRST: [u8; 8] = [4, 0, 6, 1, 5, 2, 7, 3];
        const EDGES_FIRST: [u8; 8] = [0, 4, 2, 5, 1, 6, 3, 7];
        if self.diagonal > STEP {
            DIAGONALS_FIRST[dir.index()]
        } else {
            EDGES_FIRST[dir.index()]
        }
    }

    /// The steps allowed from a cell whose `open` neighbours are given.
    #[inline]
    pub fn allowed(self, open: Dirs) -> Dirs {
        let edges = open & Dirs::EDGES;
        let (left, right) = (edges.turned(1), edges.turned(-1));
        let corners = match self.corners {
            Diagonals::BothSidesOpen => left & right,
            Diagonals::OneSideOpen => left | right,
            Diagonals::Always | Diagonals::Never => Dirs::ALL,
        };
        open & (edges | corners) & self.dirs
    }

    /// Whether taking diagonals first loses no cheapest path on uniform ground.
    pub fn can_prune(self) -> bool {
        self.dirs == Dirs::ALL && STEP < self.diagonal && self.diagonal < 2 * STEP
    }

    /// Whether jumps lose no cheapest path. With diagonals of 1, a step is pruned only for a way
    /// that is cheaper, or as cheap and ends in a straight step, which is never pruned for a tie.
    pub fn can_jump(self) -> bool {
        self.diagonal < 2 * STEP
    }

    /// Whether the path that jumps take is the one that breaks ties.
    pub fn jumps_keep_ties(self) -> bool {
        self.can_prune() || self.dirs == Dirs::EDGES
    }

    /// Whether a run in `dir` across uniform ground has to stop at a cell with these `open` neighbours.
    pub fn forces_a_turn(self, open: Dirs, dir: Dir) -> bool {
        if self.is_hex() {
            let is_forced = |side: i8| {
                open.has(dir.turned_on_hexes(side)) && !open.has(dir.turned_on_hexes(2 * side))
            };
            return is_forced(1) || is_forced(-1);
        }
        // Four-way runs stop where those that may not cut corners do.
        let corners = match self.corners {
            Diagonals::Never => Diagonals::BothSidesOpen,
            corners => corners,
        };
        let moves = Self {
            dirs: Dirs::ALL,
            corners,
            ..self
        }
        .allowed(open);
        !(moves.after(dir, corners) & !Dirs::onward(dir)).is_empty()
    }

    /// Twice the dot product of two lines on the lattice, whose axes meet at 60° on hexes.
    pub fn twice_dot(self, a: I64Vec2, b: I64Vec2) -> i64 {
        2 * a.dot(b) + i64::from(self.is_hex()) * (a.x * b.y + a.y * b.x)
    }

    /// The length of a straight line on the lattice, in tiles.
    pub fn line_length(self, line: I64Vec2) -> f64 {
        (self.twice_dot(line, line) as f64 / 2.0).sqrt()
    }

    /// As [`Self::line_length`], for a line between any two points.
    pub fn length_of(self, line: Vec2) -> f32 {
        (line.length_squared() + f32::from(self.is_hex()) * line.x * line.y).sqrt()
    }

    /// The fewest steps that cover `(da, db)` on open ground.
    pub fn count(self, da: i32, db: i32) -> u32 {
        let (a, b) = (da.unsigned_abs(), db.unsigned_abs());
        match self.dirs {
            Dirs::EDGES => a + b,
            Dirs::HEX => hex_distance(IVec2::new(da, db)),
            _ => a.max(b),
        }
    }
}

/// The steps along a line in axial coordinates.
#[inline]
pub(crate) fn hex_distance(line: IVec2) -> u32 {
    line.extend(line.x + line.y).abs().max_element() as u32
}

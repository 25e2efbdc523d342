//! One unit, as the traffic knows it.

use core::cmp::Reverse;

use bevy::math::Vec2;
use smallvec::{SmallVec, smallvec};

use crate::{
    grid::{Cell, Cost, Footprint, UnitSize},
    route::{Hop, Path},
    traffic::{
        Avoid, Conduct, Control, Cursor, Errand, Motion, Purpose, Reason, Route, Stance, noise,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct BodyId(pub u32);

impl BodyId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The caller's name for the grid or profile that a body moves on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct GridKey(pub u64);

/// Why a body stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Hold {
    /// This one will move, or is waiting for one that will.
    Queuing(BodyId),
    /// This one will not move.
    Blocked(BodyId),
    /// This one would move, and has nowhere to go.
    ShutIn(BodyId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Urgency {
    Resting,
    /// It is going back to its place, or cannot go on for now.
    Passive,
    Active,
}

/// The greater chooses first, and may push the lesser. No part depends on the order in which
/// bodies were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Precedence {
    pub rank: i32,
    pub urgency: Urgency,
    pub holds_ground: bool,
    pub size: u8,
    pub seniority: Seniority,
    /// If it is borrowed, the number of the loan. The latest goes first.
    pub loan: u64,
}

/// The tick on which an order was given, and then a hash of the cell where it was.
pub(crate) type Seniority = Reverse<(u64, u32)>;

/// How a body has been getting on.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Headway {
    /// The least that its route has had left.
    pub least_left: Cost,
    /// Since it last got nearer, the times that it has left its route, backed out and run out of patience.
    pub setbacks: u32,
    pub retreats: u32,
    pub tries: u32,
    /// When its patience next runs out.
    pub next_try: f64,
    /// The last body that it set about going round.
    pub avoided: Option<BodyId>,
}

/// What a body has done since the caller last asked.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Steplog {
    /// The cost of the steps that it took under way.
    pub walked: Cost,
    pub links: Vec<Hop>,
    /// If it is watched, the cell that each step began on.
    pub left: Vec<Cell>,
    /// Whether it has begun or ended a step.
    pub has_moved: bool,
    /// Whether its route has a step that its rules no longer allow.
    pub is_lost: bool,
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Body {
    pub grid: GridKey,
    pub footprint: Footprint,
    pub conduct: Conduct,
    /// Where it stands, or is stepping to.
    pub cell: Cell,
    /// On a smoothed path, how far from the centre of `cell` it stands, or will.
    pub offset: Vec2,
    pub motion: Option<Motion>,
    /// The tick on which it last finished a step, and the seconds of that which it did not use.
    pub spare_time: Option<(u64, f32)>,
    pub route: Route,
    pub seniority: Seniority,
    /// What it has borrowed so as to get out of the lender's way.
    pub loan: Option<Precedence>,
    pub headway: Headway,
    /// Why it stands, and since when.
    pub hold: Option<(Hold, f64)>,
    /// It does not move of its own accord before this time.
    pub pause_until: f64,
    /// The body that it last went to a refuge for.
    pub passer: Option<BodyId>,
    /// How often it has lately been moved from its place, and when it last was.
    pub displacements: (u32, f64),
    /// The tick on which it reached its goal. It is not moved on that tick, so that it is seen there.
    pub arrival_tick: u64,

    /// Those to wake when it moves.
    pub waiters: SmallVec<[BodyId; 2]>,

    pub has_turn: bool,
    /// Whether the caller keeps it from its next step. It is not pushed meanwhile.
    pub is_held: bool,
    pub wanted_reroute: Option<Reason>,
    pub log: Steplog,
}

/// The cells under a body, in order.
pub(crate) type Covered = SmallVec<[Cell; 4]>;

impl Footprint {
    #[inline]
    pub(crate) fn cells(&self, cell: Cell) -> Covered {
        if self.size == UnitSize::ONE {
            return smallvec![cell];
        }
        let mut cells: Covered = (self.size.offsets(self.steps))
            .filter_map(|offset| self.lattice.shifted(cell, offset))
            .collect();
        if self.lattice.has_seams() {
            cells.sort_unstable();
            cells.dedup();
        }
        cells
    }
}

impl Body {
    pub fn new(grid: GridKey, footprint: Footprint, cell: Cell, conduct: Conduct) -> Self {
        let tile = footprint.lattice.pos(cell);
        Self {
            grid,
            footprint,
            conduct,
            cell,
            offset: Vec2::ZERO,
            motion: None,
            spare_time: None,
            route: Route::new(
                Cursor::new(Path::at(tile)),
                Errand::new(Purpose::Idle, tile.into(), cell),
            ),
            seniority: Seniority::default(),
            loan: None,
            headway: Headway::default(),
            hold: None,
            pause_until: 0.0,
            passer: None,
            displacements: (0, 0.0),
            arrival_tick: 0,

            waiters: SmallVec::new(),

            has_turn: false,
            is_held: false,
            wanted_reroute: None,
            log: Steplog::default(),
        }
    }

    /// A number that looks random, and is the same for the same order and `salt`.
    pub fn noise(&self, salt: u64) -> u64 {
        let Reverse((tick, place)) = self.seniority;
        noise([tick, place.into(), salt])
    }

    pub fn is_large(&self) -> bool {
        self.footprint.size != UnitSize::ONE
    }

    pub fn is_mobile(&self) -> bool {
        !self.is_held && (self.has_turn || matches!(self.conduct.control, Control::Walks { .. }))
    }

    /// Whether it stands at the end of its route.
    pub fn is_settled(&self) -> bool {
        self.motion.is_none() && self.route.cursor.steps_left() == 0
    }

    pub fn next_cell(&self) -> Option<Cell> {
        self.route.cursor.cell(&self.footprint.lattice, 1)
    }

    pub fn end(&self) -> Cell {
        let lattice = &self.footprint.lattice;
        lattice.cell_at(lattice.coords_of(self.route.cursor.path.end()))
    }

    /// The cells that it would cover at `to` and does not at `from`.
    #[inline]
    pub fn entered(&self, from: Cell, to: Cell) -> Covered {
        let (old, mut new) = (self.footprint.cells(from), self.footprint.cells(to));
        new.retain(|cell| old.binary_search(cell).is_err());
        new
    }

    /// Its precedence when it chooses.
    pub fn precedence(&self, clock: f64) -> Precedence {
        let urgency = match self.route.cursor.open_steps() {
            0 => Urgency::Resting,
            _ if self.is_pausing(clock) => Urgency::Resting,
            _ if self.route.is_under_way() => Urgency::Active,
            _ => Urgency::Passive,
        };
        let own = Precedence {
            rank: self.conduct.rank,
            urgency,
            holds_ground: self.conduct.stance == Stance::HoldsGround,
            size: self.footprint.size.get(),
            seniority: self.seniority,
            loan: 0,
        };
        (self.loan.filter(|_| urgency != Urgency::Resting)).map_or(own, |loan| own.max(loan))
    }

    /// Its precedence when it is in the way. One that cannot go on gives way to those that can.
    pub fn resistance(&self, clock: f64) -> Precedence {
        let mut precedence = self.precedence(clock);
        if self.is_stalled() {
            precedence.urgency = precedence.urgency.min(Urgency::Passive);
        }
        precedence
    }

    /// Whether it stands for a reason that will not pass by itself.
    pub fn is_stalled(&self) -> bool {
        matches!(self.hold, Some((Hold::Blocked(_) | Hold::ShutIn(_), _)))
    }

    /// Whether other bodies must not bear on its prices: it is on a cost limit, or avoids nobody.
    pub fn needs_true_costs(&self) -> bool {
        self.route.errand.allowance.is_some() || self.conduct.avoid == Avoid::Never
    }

    /// Turns have no pauses, which are measured in seconds.
    pub fn is_pausing(&self, clock: f64) -> bool {
        clock < self.pause_until && !self.has_turn
    }

    /// Whether it is off the line between the centres of its cells.
    pub fn strays(&self) -> bool {
        self.offset != Vec2::ZERO
            || self
                .motion
                .is_some_and(|motion| motion.start_offset != Vec2::ZERO)
    }
}

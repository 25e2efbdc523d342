//! What a game says of how a unit behaves among others.

use bevy::prelude::{Reflect, ReflectDefault};

use crate::route::LineSegment;

/// How an [`Occupant`](crate::plugin::Occupant) treats the tiles of units that will not make way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Avoid {
    /// As free: it keeps to its path unless it is pushed, and never goes round.
    Never,
    /// As costlier by this much, and by four times more each time that its patience runs out.
    /// The default is 8.
    Cost(u8),
    /// As impassable. If they cut it off, it waits.
    Always,
}

/// What an [`Occupant`](crate::plugin::Occupant) does when it is in the way of its own team.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Stance {
    /// It steps aside or backs away, and then goes on or goes back.
    #[default]
    MakesWay,
    /// It is never pushed.
    HoldsGround,
    /// It makes way where there is room. Where there is none, it shares a tile for a moment with
    /// another that squeezes.
    Squeezes {
        /// How many times as long the step onto a shared tile takes. It is held between 1 and 255.
        slowdown: f32,
    },
}

/// How a tile's cost bears on a [`FollowPath`](crate::plugin::FollowPath)'s speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Tempo {
    /// A tile of cost 3 takes three times as long as one of cost 1.
    #[default]
    ByCost,
    /// Costs choose the path and do not slow the unit, as suits those that stand for danger.
    Even,
}

impl Tempo {
    /// What a step takes at a speed of 1, in seconds: a `whole` step, or else its `segment`.
    pub(crate) fn effort(self, whole: (f32, f32), segment: Option<LineSegment>) -> f32 {
        let (cost, length) = segment.map_or(whole, |it| (it.cost, it.length));
        match self {
            Self::ByCost => cost,
            Self::Even => length,
        }
    }
}

/// Who moves a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Control {
    /// The traffic does, at a speed above 0 in tiles per second.
    Walks { speed: f32, tempo: Tempo },
    /// The game does, or asks for a turn.
    Manual,
    /// It finishes its step, or those behind it would be held in the middle of theirs, and then stands.
    Halted,
    /// Nobody does for now, and it is told nothing.
    Frozen,
}

impl Control {
    /// How fast a step goes. One that the game has taken over is finished at once.
    pub fn speed(self) -> f32 {
        match self {
            Self::Walks { speed, .. } => speed,
            Self::Manual => f32::INFINITY,
            Self::Halted => Conduct::NOMINAL_SPEED,
            Self::Frozen => 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Conduct {
    pub team: u32,
    pub rank: i32,
    pub stance: Stance,
    pub avoid: Avoid,
    /// In seconds, and above 0.
    pub patience: f32,
    pub control: Control,
    /// Whether the caller is asked before each of its steps, and told of each.
    pub is_watched: bool,
}

impl Conduct {
    /// A body that the game moves is timed as if it had this speed.
    const NOMINAL_SPEED: f32 = 4.0;

    pub fn speed(&self) -> f32 {
        match self.control {
            Control::Walks { speed, .. } => speed,
            Control::Manual | Control::Halted | Control::Frozen => Self::NOMINAL_SPEED,
        }
    }

    /// The seconds that a step on plain ground takes.
    pub fn step_time(&self) -> f64 {
        f64::from(self.speed()).recip()
    }

    /// Whether it can move `other` when that stands idle.
    pub fn can_push(&self, other: &Self) -> bool {
        self.team == other.team && self.rank >= other.rank && other.stance != Stance::HoldsGround
    }

    /// How much a step past `other` is slowed, if the two may share a tile.
    pub fn squeeze_past(&self, other: &Self) -> Option<f32> {
        match (self.stance, other.stance) {
            (Stance::Squeezes { slowdown }, Stance::Squeezes { .. }) if self.team == other.team => {
                Some(slowdown)
            }
            _ => None,
        }
    }
}

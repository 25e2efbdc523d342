//! A map and the queries and edits to play on it.

use std::fmt;

use crate::map::{Map, Moves, Pos};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// `cheapest` is `None` when there is no path.
    Query {
        from: Pos,
        to: Pos,
        cheapest: Option<f64>,
    },
    Set {
        pos: Pos,
        cost: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Uniform,
    Weighted,
    Changing,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Uniform => "uniform",
            Self::Weighted => "weighted",
            Self::Changing => "changing",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub moves: Moves,
    pub map: Map,
    pub steps: Vec<Step>,
}

impl Workload {
    pub fn family(&self) -> Family {
        if self
            .steps
            .iter()
            .any(|step| matches!(step, Step::Set { .. }))
        {
            Family::Changing
        } else if self.has_weights() {
            Family::Weighted
        } else {
            Family::Uniform
        }
    }

    /// Whether any tile ever costs more than 1.
    pub fn has_weights(&self) -> bool {
        self.map.costs.iter().any(|&cost| cost > 1)
            || self
                .steps
                .iter()
                .any(|step| matches!(step, Step::Set { cost: 2.., .. }))
    }
}

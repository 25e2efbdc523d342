//! A heuristic that is written as text.

mod bound;
mod operators;

use core::{
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
};
use std::sync::{Arc, OnceLock};

use bevy::prelude::Reflect;
use exmex::{Express, FlatEx};

use self::{
    bound::Bound,
    operators::{Operators, with_infix_calls},
};
use crate::{
    grid::Steps,
    route::{DistanceMetric, Heuristic},
};

/// An estimate such as `max(landmarks, 1.2 * octile)`, for [`Heuristic::Formula`].
///
/// It is made of numbers, [names](Self::NAMES), `+ - * / ^`, brackets, `min(a, b)`, `max(a, b)`, `sqrt` and `abs`.
/// A result that is negative or not a number counts as 0. Its guarantee is what can be proved from the text.
///
/// ```
/// # use bevy_tilepath::prelude::*;
/// let blend = Heuristic::Formula("0.5 * landmarks + octile".parse()?);
/// let settings = SearchSettings::default().with_heuristic(blend);
/// assert_eq!(settings.guarantee(Topology::EIGHT_WAY), Guarantee::Within(1.5));
/// # Ok::<(), bevy_tilepath::route::FormulaError>(())
/// ```
#[derive(Clone, Reflect)]
#[reflect(Debug, PartialEq)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "String", into = "String")
)]
pub struct Formula {
    text: String,
    #[reflect(ignore, clone)]
    parsed: OnceLock<Option<Arc<Parsed>>>,
}

/// Why some text is not a [`Formula`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormulaError {
    /// It is longer than [`Formula::MAX_LENGTH`].
    #[error("a formula has at most {} bytes", Formula::MAX_LENGTH)]
    TooLong,
    /// It has a word that is not one of [`Formula::NAMES`].
    #[error("`{0}` is not one of {names}", names = Formula::NAMES.join(", "))]
    UnknownName(String),
    /// It is not an expression.
    #[error("{0}")]
    Syntax(String),
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Variable {
    /// The tiles to the goal along one axis of the lattice.
    Gap(usize),
    /// What the cheapest tile costs.
    Cheapest,
    /// A distance across open ground.
    Distance(Heuristic),
    Landmarks,
}

pub(crate) struct Parsed {
    text: String,
    pub variables: Vec<Variable>,
    value: FlatEx<f64, Operators>,
    bound: FlatEx<Bound, Operators>,
}

impl Formula {
    /// The longest text, in bytes.
    pub const MAX_LENGTH: usize = 256;

    /// `dx` and `dy` count tiles to the goal, and `cheapest` is the least cost of a tile. `distance` is the grid's
    /// own across open ground. The rest are the [built-in](Heuristic::BUILT_IN) estimates.
    pub const NAMES: [&str; 10] = [
        "dx",
        "dy",
        "cheapest",
        "distance",
        "manhattan",
        "chebyshev",
        "octile",
        "euclidean",
        "hex",
        "landmarks",
    ];

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// There is none if reflection has given it a text that is no formula.
    pub(crate) fn parsed(&self) -> Option<Arc<Parsed>> {
        let parse = || Parsed::new(&self.text).ok().map(Arc::new);
        (self.parsed.get_or_init(parse).clone())
            .filter(|it| it.text == self.text)
            .or_else(parse)
    }

    pub(crate) fn reads_landmarks(&self) -> bool {
        self.parsed()
            .is_some_and(|it| it.variables.contains(&Variable::Landmarks))
    }

    /// The most times too high that it can be, if there is a limit.
    pub(crate) fn overestimate(&self, steps: Steps) -> Option<f32> {
        let parsed = self.parsed()?;
        let bound = |variable: &Variable| match variable {
            Variable::Gap(_) | Variable::Landmarks => Bound::within(1.0),
            Variable::Distance(heuristic) => Bound::within(
                DistanceMetric::new(heuristic, steps, 1)
                    .overestimate(steps)
                    .into(),
            ),
            Variable::Cheapest => Bound::within(f64::INFINITY),
        };
        let bounds: Vec<_> = parsed.variables.iter().map(bound).collect();
        parsed.bound.eval(&bounds).ok()?.factor()
    }
}

impl Variable {
    fn named(name: &str) -> Result<Self, FormulaError> {
        Ok(match name {
            "dx" => Self::Gap(0),
            "dy" => Self::Gap(1),
            "cheapest" => Self::Cheapest,
            "distance" => Self::Distance(Heuristic::Auto),
            "manhattan" => Self::Distance(Heuristic::Manhattan),
            "chebyshev" => Self::Distance(Heuristic::Chebyshev),
            "octile" => Self::Distance(Heuristic::Octile),
            "euclidean" => Self::Distance(Heuristic::Euclidean),
            "hex" => Self::Distance(Heuristic::Hex),
            "landmarks" => Self::Landmarks,
            _ => return Err(FormulaError::UnknownName(name.into())),
        })
    }
}

impl Parsed {
    fn new(text: &str) -> Result<Self, FormulaError> {
        if text.len() > Formula::MAX_LENGTH {
            return Err(FormulaError::TooLong);
        }
        let syntax = |error: exmex::ExError| FormulaError::Syntax(error.to_string());
        let infix = with_infix_calls(text);
        let (value, bound) = (
            FlatEx::parse(&infix).map_err(syntax)?,
            FlatEx::parse(&infix).map_err(syntax)?,
        );
        let variables = value.var_names().iter().map(|name| Variable::named(name));
        Ok(Self {
            text: text.into(),
            variables: variables.collect::<Result<_, _>>()?,
            value,
            bound,
        })
    }

    /// Its value, given those of its `variables`.
    pub fn value(&self, variables: &[f64]) -> f64 {
        self.value.eval(variables).unwrap_or_default()
    }
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        Ok(Self {
            parsed: Some(Arc::new(Parsed::new(text)?)).into(),
            text: text.into(),
        })
    }
}

impl TryFrom<String> for Formula {
    type Error = FormulaError;

    fn try_from(text: String) -> Result<Self, FormulaError> {
        text.parse()
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(f)
    }
}

//! What a map's symbols mean.

use bevy::platform::collections::HashMap;

use crate::grid::TileCost;

/// The cost of each symbol of a map.
///
/// By default `.`, `G` and `S` cost 1, the digits 1 to 9 cost their value, and `@`, `O`, `T` and
/// `W` are walls. Those letters mean the same in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Legend(HashMap<char, TileCost>);

impl Legend {
    /// A legend with no symbols.
    pub fn empty() -> Self {
        Self(HashMap::new())
    }

    /// The same legend with each of `symbols` standing for `cost`.
    pub fn with(mut self, symbols: &str, cost: TileCost) -> Self {
        self.0.extend(symbols.chars().map(|symbol| (symbol, cost)));
        self
    }

    /// The cost of a symbol.
    pub fn cost(&self, symbol: char) -> Option<TileCost> {
        self.0.get(&symbol).copied()
    }
}

impl Default for Legend {
    fn default() -> Self {
        let digits = ('1'..='9').zip((1..).map(TileCost::new));
        Self(digits.collect())
            .with(".GSgs", TileCost::PLAIN)
            .with("@OTWotw", TileCost::WALL)
    }
}

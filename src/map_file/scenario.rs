//! Reading a `.scen`.

use bevy_ecs_tilemap::tiles::TilePos;

use super::{ParseError, ParseProblem, TextMap, error::number, lines, trimmed};
use crate::grid::TileCost;

/// Queries with known answers on one map, and edits between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    /// The file's queries and edits, in order.
    pub steps: Vec<ScenarioStep>,
    /// The most decimal places that any of its costs is written with.
    pub decimals: u8,
}

/// One line of a [`Scenario`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScenarioStep {
    /// A path to find.
    Query {
        /// The start.
        from: TilePos,
        /// The goal.
        to: TilePos,
        /// The cheapest cost, or `None` if there is no path.
        cheapest: Option<f64>,
    },
    /// A tile to change.
    Set(TilePos, TileCost),
}

impl Scenario {
    /// Reads a scenario for `map`, whose legend gives the symbols of its `set` lines.
    ///
    /// # Errors
    /// A [`ParseError`] with the first line at fault.
    pub fn parse(text: &str, map: &TextMap) -> Result<Self, ParseError> {
        let mut lines = trimmed(lines(text)).peekable();
        let &(line, first) = lines
            .peek()
            .ok_or(ParseProblem::MissingHeader("version").at(1))?;
        let words: Vec<_> = first.split_whitespace().take(3).collect();
        let has_version = words[0].eq_ignore_ascii_case("version");
        if has_version && !matches!(words[1..], ["1" | "1.0"]) {
            let (expected, found) = ("version 1", ParseProblem::excerpt(first));
            return Err(ParseProblem::Unsupported { expected, found }.at(line));
        }
        let mut scenario = Self::default();
        for (line, text) in lines.skip(has_version.into()) {
            let step = step(text, has_version, map).map_err(|problem| problem.at(line))?;
            scenario.steps.push(step);
            scenario.decimals = scenario.decimals.max(last_decimals(text));
        }
        Ok(scenario)
    }

    /// How far a true cost may be from the `cheapest` that the file gives, which is rounded to
    /// [`Self::decimals`] places or to six significant digits. Whole numbers are taken as exact.
    pub fn tolerance(&self, cheapest: f64) -> f64 {
        let last_place = match self.decimals {
            0 => 0.0,
            decimals => 0.1_f64.powi(decimals.into()),
        };
        last_place.max(0.001) + 0.00002 * cheapest
    }
}

/// The decimal places of the number that ends `text`.
fn last_decimals(text: &str) -> u8 {
    let whole = text.trim_end_matches(|symbol: char| symbol.is_ascii_digit());
    let digits = u8::try_from(text.len() - whole.len()).unwrap_or(u8::MAX);
    if whole.ends_with('.') { digits } else { 0 }
}

fn step(text: &str, has_version: bool, map: &TextMap) -> Result<ScenarioStep, ParseProblem> {
    let tile = |x, y| map.tile_at(x, y).ok_or(ParseProblem::OffMap(x, y));
    let fields: Vec<_> = text.split_whitespace().collect();
    let wrong_count = |expected| ParseProblem::FieldCount {
        expected,
        found: fields.len(),
    };
    let query = |bucket, [from_x, from_y, to_x, to_y, cost]: [&str; 5]| {
        number::<u64>("bucket", bucket)?;
        let from = tile(number("start x", from_x)?, number("start y", from_y)?)?;
        let to = tile(number("goal x", to_x)?, number("goal y", to_y)?)?;
        // Some published files give a cost of 0 where there is no path.
        let cheapest = cheapest(cost)?.filter(|&cost| cost > 0.0 || from == to);
        Ok(ScenarioStep::Query { from, to, cheapest })
    };
    match fields[..] {
        [word, ref rest @ ..] if word.eq_ignore_ascii_case("set") => {
            let &[x, y, symbol] = rest else {
                return Err(wrong_count("`set X Y SYMBOL`"));
            };
            let symbol = symbol.parse().map_err(|_| ParseProblem::Unsupported {
                expected: "one symbol",
                found: ParseProblem::excerpt(symbol),
            })?;
            let (x, y) = (number("x", x)?, number("y", y)?);
            Ok(ScenarioStep::Set(
                tile(x, y)?,
                map.checked_cost(symbol, x, y)?,
            ))
        }
        // The format from before version 1 does not give the map's size.
        [bucket, _, from_x, from_y, to_x, to_y, cost] if !has_version => {
            query(bucket, [from_x, from_y, to_x, to_y, cost])
        }
        // The map's name, which is ignored, may hold spaces.
        [
            bucket,
            _,
            ..,
            width,
            height,
            from_x,
            from_y,
            to_x,
            to_y,
            cost,
        ] => {
            let (width, height) = (number("width", width)?, number("height", height)?);
            if (width, height) != (map.size().x, map.size().y) {
                return Err(ParseProblem::OtherMap(width, height));
            }
            query(bucket, [from_x, from_y, to_x, to_y, cost])
        }
        _ => Err(wrong_count("a query of nine fields")),
    }
}

fn cheapest(text: &str) -> Result<Option<f64>, ParseProblem> {
    match number("cost", text)? {
        -1.0 => Ok(None),
        cost @ 0.0..f64::INFINITY => Ok(Some(cost)),
        _ => Err(ParseProblem::BadNumber {
            field: "cost",
            found: ParseProblem::excerpt(text),
        }),
    }
}

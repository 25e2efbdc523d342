//! Reading a `.scen`.

use bevy_ecs_tilemap::tiles::TilePos;

use super::{ParseError, ParseProblem, TextMap, error::number, lines, trimmed};
use crate::grid::TileCost;

/// Queries with known answers on one map, and edits between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    /// The file's queries and edits, in order.
    pub steps: Vec<ScenarioStep>,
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
    pub fn parse(text: &str, map: &TextMap) -> Result<Self, ParseError> {
        let mut lines = trimmed(lines(text));
        let (line, first) = lines
            .next()
            .ok_or(ParseProblem::MissingHeader("version").at(1))?;
        match first.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            [word, "1" | "1.0"] if word.eq_ignore_ascii_case("version") => {}
            _ => {
                let (expected, found) = ("version 1", ParseProblem::excerpt(first));
                return Err(ParseProblem::Unsupported { expected, found }.at(line));
            }
        }
        let steps = lines.map(|(line, text)| step(text, map).map_err(|problem| problem.at(line)));
        Ok(Self {
            steps: steps.collect::<Result<_, _>>()?,
        })
    }
}

fn step(text: &str, map: &TextMap) -> Result<ScenarioStep, ParseProblem> {
    let tile = |x, y| map.tile_at(x, y).ok_or(ParseProblem::OffMap(x, y));
    let fields: Vec<_> = text.split_whitespace().collect();
    let wrong_count = |expected| ParseProblem::FieldCount {
        expected,
        found: fields.len(),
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
            number::<u64>("bucket", bucket)?;
            let (width, height) = (number("width", width)?, number("height", height)?);
            if (width, height) != (map.size().x, map.size().y) {
                return Err(ParseProblem::OtherMap(width, height));
            }
            Ok(ScenarioStep::Query {
                from: tile(number("start x", from_x)?, number("start y", from_y)?)?,
                to: tile(number("goal x", to_x)?, number("goal y", to_y)?)?,
                cheapest: cheapest(cost)?,
            })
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

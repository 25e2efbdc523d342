//! What can be wrong with a file.

use crate::grid::GridError;

/// What is wrong with a map or scenario file, and where.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub problem: ParseProblem,
}

/// What is wrong with a line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseProblem {
    /// A line before `map` that is not `type`, `height` or `width` with one value.
    #[error("expected `type`, `height`, `width` or `map`, found {0:?}")]
    BadHeader(String),
    /// A header line that the file lacks.
    #[error("the header has no `{0}` line")]
    MissingHeader(&'static str),
    /// A header line given twice.
    #[error("the header has a second `{0}` line")]
    RepeatedHeader(&'static str),
    /// A map type other than `octile` or `octile-corner`, or a scenario version other than 1.
    #[error("expected `{expected}`, found {found:?}")]
    Unsupported {
        /// What this reader understands.
        expected: &'static str,
        /// What the file says.
        found: String,
    },
    /// A field that should be a number.
    #[error("the {field} is not a valid number: {found:?}")]
    BadNumber {
        /// Which field.
        field: &'static str,
        /// What the file says.
        found: String,
    },
    /// A row with more or fewer symbols than the header's width.
    #[error("the row has {found} symbols, but the width is {expected}")]
    RowLength {
        /// The header's width.
        expected: u32,
        /// The row's.
        found: usize,
    },
    /// More or fewer rows than the header's height.
    #[error("the map has {found} rows, but the height is {expected}")]
    RowCount {
        /// The header's height.
        expected: u32,
        /// The file's.
        found: usize,
    },
    /// A symbol that the legend lacks.
    #[error("unknown symbol {symbol:?} at x = {x}")]
    UnknownSymbol {
        /// The symbol.
        symbol: char,
        /// Its column on the map, from 0.
        x: u32,
    },
    /// A scenario line with the wrong number of fields.
    #[error("expected {expected}, found {found} fields")]
    FieldCount {
        /// The form of the line.
        expected: &'static str,
        /// The fields that it has.
        found: usize,
    },
    /// A scenario line written for a map of another size.
    #[error("the query is for a {0}×{1} map, which is not this one's size")]
    OtherMap(u32, u32),
    /// A scenario position outside the map.
    #[error("({0}, {1}) is off the map")]
    OffMap(u32, u32),
    /// A size or cost that no grid can have.
    #[error(transparent)]
    Grid(#[from] GridError),
}

impl ParseProblem {
    pub(super) fn at(self, line: usize) -> ParseError {
        ParseError {
            line,
            problem: self,
        }
    }

    /// Enough of `text` to recognise it by.
    pub(super) fn excerpt(text: &str) -> String {
        text.chars().take(40).collect()
    }
}

pub(super) fn number<T: core::str::FromStr>(
    field: &'static str,
    text: &str,
) -> Result<T, ParseProblem> {
    text.parse().map_err(|_| ParseProblem::BadNumber {
        field,
        found: ParseProblem::excerpt(text),
    })
}

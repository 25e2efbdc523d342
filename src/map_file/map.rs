//! Reading a `.map`.

use core::str::FromStr;

use bevy::{asset::Asset, reflect::TypePath};
use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

use super::{Legend, ParseError, ParseProblem, error::number, lines, trimmed};
use crate::grid::{Grid, GridError, TileCost, Topology};

/// A map read from text. It is also a Bevy asset: see [`TextMapPlugin`](super::TextMapPlugin).
///
/// ```
/// use bevy_tilepath::{map_file::TextMap, prelude::*};
///
/// let map: TextMap = "type octile\nheight 2\nwidth 3\nmap\n.@.\n.3.\n".parse()?;
/// let grid = map.to_grid(Topology::EIGHT_WAY);
/// assert_eq!(grid.cost(map.tile_at(1, 0).unwrap()), Some(TileCost::WALL));
/// # Ok::<(), bevy_tilepath::map_file::ParseError>(())
/// ```
#[derive(Asset, TypePath, Clone, Debug, PartialEq)]
pub struct TextMap {
    size: TilemapSize,
    /// In the file's order.
    symbols: Vec<char>,
    legend: Legend,
}

impl TextMap {
    /// Reads a map whose symbols are those of `legend`.
    ///
    /// # Errors
    /// A [`ParseError`] with the first line at fault.
    pub fn parse(text: &str, legend: &Legend) -> Result<Self, ParseError> {
        let mut lines = lines(text);
        let (size, kind, header_end) = header(trimmed(&mut lines))?;
        let is_padding = |symbol: char| symbol.is_whitespace() && legend.cost(symbol).is_none();
        let rows = (lines.map(|(line, text)| (line, text.trim_matches(is_padding))))
            .filter(|(_, row)| !row.is_empty());
        let height = size.y as usize;
        if kind == MapKind::OctileCorner && rows.clone().nth(height).is_some() {
            let map = Self::read_rows(rows.skip(height), size, legend, header_end)?;
            return Ok(map.without_last_row_and_column());
        }
        Self::read_rows(rows, size, legend, header_end)
    }

    fn read_rows<'a>(
        mut rows: impl Iterator<Item = (usize, &'a str)>,
        size: TilemapSize,
        legend: &Legend,
        mut last_line: usize,
    ) -> Result<Self, ParseError> {
        let mut map = Self {
            size,
            symbols: Vec::new(),
            legend: legend.clone(),
        };
        let expected = if size.x == 0 { 0 } else { size.y };
        let wrong_count = |found| ParseProblem::RowCount { expected, found };
        for y in 0..expected {
            let (line, row) = rows.next().ok_or(wrong_count(y as usize).at(last_line))?;
            map.read_row(row, y).map_err(|problem| problem.at(line))?;
            last_line = line;
        }
        let mut surplus = trimmed(rows);
        match surplus.next() {
            Some((line, _)) => Err(wrong_count(expected as usize + 1 + surplus.count()).at(line)),
            None => Ok(map),
        }
    }

    fn without_last_row_and_column(self) -> Self {
        let size = TilemapSize::new(self.size.x.saturating_sub(1), self.size.y.saturating_sub(1));
        let rows = self.symbols.chunks(self.size.x.max(1) as usize);
        let symbols = (rows.take(size.y as usize)).flat_map(|row| &row[..size.x as usize]);
        Self {
            size,
            symbols: symbols.copied().collect(),
            legend: self.legend,
        }
    }

    fn read_row(&mut self, row: &str, y: u32) -> Result<(), ParseProblem> {
        for (x, symbol) in (0..self.size.x).zip(row.chars()) {
            self.checked_cost(symbol, x, y)?;
            self.symbols.push(symbol);
        }
        // White space past the width is padding, even if the legend gives it a meaning.
        let (expected, found) = (self.size.x, row.chars().count());
        if (row.trim_end().chars().count()..=found).contains(&(expected as usize)) {
            Ok(())
        } else {
            Err(ParseProblem::RowLength { expected, found })
        }
    }

    /// The cost of `symbol` for the tile at `(x, y)` of the file.
    pub(super) fn checked_cost(
        &self,
        symbol: char,
        x: u32,
        y: u32,
    ) -> Result<TileCost, ParseProblem> {
        match self.legend.cost(symbol) {
            Some(cost) if cost.is_zero() => {
                Err(GridError::ZeroCost(self.tile_at(x, y).unwrap_or_default()).into())
            }
            cost => cost.ok_or(ParseProblem::UnknownSymbol { symbol, x }),
        }
    }

    /// The width and height in tiles.
    pub fn size(&self) -> TilemapSize {
        self.size
    }

    /// The tile in column `x` and row `y` of the file, if the map has one.
    pub fn tile_at(&self, x: u32, y: u32) -> Option<TilePos> {
        (x < self.size.x && y < self.size.y).then(|| TilePos::new(x, self.size.y - 1 - y))
    }

    /// A tile's column and row in the file, if it is on the map.
    pub fn file_position(&self, pos: TilePos) -> Option<(u32, u32)> {
        self.tile_at(pos.x, pos.y)
            .map(|flipped| (flipped.x, flipped.y))
    }

    /// A tile's symbol, if it is on the map.
    pub fn symbol(&self, pos: TilePos) -> Option<char> {
        let (x, y) = self.file_position(pos)?;
        Some(self.symbols[(y * self.size.x + x) as usize])
    }

    /// A tile's cost, if it is on the map.
    pub fn cost(&self, pos: TilePos) -> Option<TileCost> {
        self.legend.cost(self.symbol(pos)?)
    }

    /// Every tile with its cost, row by row from y = 0.
    pub fn tiles(&self) -> impl Iterator<Item = (TilePos, TileCost)> {
        let row = move |y| (0..self.size.x).map(move |x| TilePos::new(x, y));
        (0..self.size.y)
            .flat_map(row)
            .filter_map(|pos| Some((pos, self.cost(pos)?)))
    }

    /// A grid with this map's costs.
    pub fn to_grid(&self, topology: impl Into<Topology>) -> Grid {
        Grid::from_fn(self.size, topology, |pos| {
            self.cost(pos).unwrap_or(TileCost::WALL)
        })
        .expect("the size and the costs were checked as the map was read")
    }
}

impl FromStr for TextMap {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text, &Legend::default())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum MapKind {
    Octile,
    /// Its size counts the tiles' corners. A block of their heights comes before the symbols.
    OctileCorner,
}

/// Reads through the `map` line, and returns the size, the kind and that line's number.
fn header<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
) -> Result<(TilemapSize, MapKind, usize), ParseError> {
    let mut kind = MapKind::Octile;
    let (mut width, mut height, mut last_line) = (None, None, 1);
    for (line, text) in lines {
        last_line = line;
        let at = |problem: ParseProblem| problem.at(line);
        let words: Vec<_> = text.split_whitespace().take(3).collect();
        let (name, side, value) = match (words[0].to_ascii_lowercase().as_str(), &words[1..]) {
            ("width", &[value]) => ("width", &mut width, value),
            ("height", &[value]) => ("height", &mut height, value),
            ("type", &[name]) if name.eq_ignore_ascii_case("octile") => continue,
            ("type", &[name]) if name.eq_ignore_ascii_case("octile-corner") => {
                kind = MapKind::OctileCorner;
                continue;
            }
            ("type", _) => {
                let (expected, found) = ("type octile", ParseProblem::excerpt(text));
                return Err(at(ParseProblem::Unsupported { expected, found }));
            }
            ("map", []) => {
                let width: u64 = width.ok_or(at(ParseProblem::MissingHeader("width")))?;
                let height: u64 = height.ok_or(at(ParseProblem::MissingHeader("height")))?;
                return Ok((TilemapSize::new(width as u32, height as u32), kind, line));
            }
            _ => return Err(at(ParseProblem::BadHeader(ParseProblem::excerpt(text)))),
        };
        if side.replace(number(name, value).map_err(at)?).is_some() {
            return Err(at(ParseProblem::RepeatedHeader(name)));
        }
        if let Some((width, height)) = width.zip(height) {
            Grid::check_size(width, height).map_err(|error| at(error.into()))?;
        }
    }
    Err(ParseProblem::MissingHeader("map").at(last_line))
}

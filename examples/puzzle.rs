//! Solves a sliding puzzle with the search that finds paths, and compares the algorithms on it.
//!
//! `puzzle 867254301` is the 8-puzzle, row by row with 0 for the blank. The 15-puzzle is 16 numbers
//! with commas between. The goal has the tiles in order and the blank last.

use std::{
    io::{self, Write},
    str::FromStr,
    task::Poll,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use bevy_tilepath::search::{Algorithm, Problem, SearchError, Solver, Strategy, Weight, solve};
use clap::Parser;

#[derive(Parser)]
#[command(about = "Solves the 8-puzzle or the 15-puzzle, and compares the algorithms")]
struct Options {
    /// Nine digits, or 16 numbers with commas between; 0 is the blank
    board: Board,
    /// The expansions after which an algorithm in the table gives up
    #[arg(long, default_value_t = 1_000_000)]
    max_nodes: u64,
}

/// Four bits for each square.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Board {
    tiles: u64,
    side: u8,
    blank: u8,
}

impl FromStr for Board {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let words: Vec<_> = if text.contains(',') {
            text.split(',').collect()
        } else {
            text.split_inclusive(|_| true).collect()
        };
        let number = |word: &&str| {
            let tile = word.trim().parse::<u8>();
            tile.with_context(|| format!("{word:?} is not a tile's number"))
        };
        let tiles = words.iter().map(number).collect::<Result<Vec<_>>>()?;
        let count = tiles.len();
        ensure!(
            matches!(count, 9 | 16),
            "a board has 9 or 16 squares, not {count}"
        );
        for tile in 0..count as u8 {
            ensure!(tiles.contains(&tile), "the board has no {tile}");
        }
        Ok(Self {
            tiles: tiles
                .iter()
                .rfold(0, |all, &tile| all << 4 | u64::from(tile)),
            side: count.isqrt() as u8,
            blank: tiles.iter().take_while(|&&tile| tile != 0).count() as u8,
        })
    }
}

impl Board {
    fn tile(self, square: u8) -> u8 {
        (self.tiles >> (4 * square) & 15) as u8
    }

    /// Each tile's square, and the square where it belongs.
    fn homes(self) -> impl Iterator<Item = (u8, u8)> {
        let squares = 0..self.side * self.side;
        squares.filter_map(move |square| Some((square, self.tile(square).checked_sub(1)?)))
    }

    fn row_and_column(self, square: u8) -> [u8; 2] {
        [square / self.side, square % self.side]
    }

    /// The boards after the blank moves up, down, left and right.
    fn moves(self) -> impl Iterator<Item = Self> {
        let ([row, column], last) = (self.row_and_column(self.blank), self.side - 1);
        let squares = [
            (row > 0).then(|| self.blank - self.side),
            (row < last).then(|| self.blank + self.side),
            (column > 0).then(|| self.blank - 1),
            (column < last).then(|| self.blank + 1),
        ];
        squares.into_iter().flatten().map(move |blank| {
            let tile = u64::from(self.tile(blank));
            let tiles = self.tiles ^ tile << (4 * blank) ^ tile << (4 * self.blank);
            Self {
                tiles,
                blank,
                ..self
            }
        })
    }

    /// No move changes the parity of this sum, and it is even at the goal.
    fn is_solvable(self) -> bool {
        let later_and_less = |(square, home)| {
            let pairs = self
                .homes()
                .filter(|&(at, other)| at > square && other < home);
            pairs.count()
        };
        let inversions: usize = self.homes().map(later_and_less).sum();
        let rows_below = self.side - 1 - self.blank / self.side;
        (inversions + usize::from(rows_below * (self.side - 1))).is_multiple_of(2)
    }

    fn manhattan(self) -> u64 {
        let distance = |(square, home)| {
            let ([a, b], [c, d]) = (self.row_and_column(square), self.row_and_column(home));
            u64::from(a.abs_diff(c) + b.abs_diff(d))
        };
        self.homes().map(distance).sum()
    }

    /// How many tiles must leave their own row or column to let others pass.
    fn conflicts(self) -> u64 {
        // For each line, the ends of its longest runs in order, as in patience sorting.
        let (mut piles, mut conflicts) = ([[0_u8; 4]; 2], 0);
        for (square, home) in self.homes() {
            let (at, home) = (self.row_and_column(square), self.row_and_column(home));
            for axis in (0..2).filter(|&axis| at[axis] == home[axis]) {
                let (ends, place) = (&mut piles[axis][usize::from(at[axis])], home[1 - axis]);
                let later = *ends >> place << place;
                conflicts += u64::from(later != 0);
                *ends = *ends ^ (later & later.wrapping_neg()) | 1 << place;
            }
        }
        conflicts
    }
}

/// The puzzle, with one of two estimates of the moves left.
#[derive(Clone, Copy)]
enum Puzzle {
    Manhattan,
    Conflicts,
}

impl Problem for Puzzle {
    type Node = Board;

    fn successors(&self, board: Board) -> impl IntoIterator<Item = (Board, u64)> {
        board.moves().map(|next| (next, 1))
    }

    fn is_goal(&self, board: Board) -> bool {
        board.homes().all(|(square, home)| square == home)
    }

    fn estimate(&self, board: Board) -> u64 {
        match self {
            Self::Manhattan => board.manhattan(),
            Self::Conflicts => board.manhattan() + 2 * board.conflicts(),
        }
    }
}

const IDA_STAR: Algorithm = Algorithm::IdaStar {
    node_limit: u64::MAX,
};

fn main() -> Result<()> {
    // A reader such as `head` may want only the first line.
    let is_cut_off = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match report(Options::parse(), &mut io::stdout()) {
        Err(error) if error.downcast_ref().is_some_and(is_cut_off) => Ok(()),
        result => result,
    }
}

fn report(Options { board, max_nodes }: Options, out: &mut impl Write) -> Result<()> {
    if board.is_solvable() {
        writeln!(
            out,
            "{} moves",
            solve(Puzzle::Conflicts, board, IDA_STAR)?.cost
        )?;
    } else {
        writeln!(out, "unsolvable")?;
    }

    let doubled = Strategy {
        algorithm: Algorithm::AStar,
        weight: Weight::new(2.0)?,
    };
    writeln!(
        out,
        "\nalgorithm            moves   expanded   frontier        ms  guarantee"
    )?;
    for (name, puzzle, strategy) in [
        ("A*", Puzzle::Manhattan, Algorithm::AStar.into()),
        ("A*, conflicts", Puzzle::Conflicts, Algorithm::AStar.into()),
        ("A*, weight 2", Puzzle::Manhattan, doubled),
        ("IDA*", Puzzle::Manhattan, IDA_STAR.into()),
        ("IDA*, conflicts", Puzzle::Conflicts, IDA_STAR.into()),
        ("Greedy", Puzzle::Manhattan, Algorithm::Greedy.into()),
        ("Dijkstra", Puzzle::Manhattan, Algorithm::Dijkstra.into()),
        ("BFS", Puzzle::Manhattan, Algorithm::BreadthFirst.into()),
        ("DFS", Puzzle::Manhattan, Algorithm::DEPTH_FIRST.into()),
    ] {
        let began = Instant::now();
        let mut solver = Solver::new(puzzle, board, strategy);
        let moves = match solver.step(max_nodes) {
            Poll::Ready(Ok(solution)) => solution.cost.to_string(),
            Poll::Ready(Err(SearchError::Exhausted)) => "none".into(),
            Poll::Ready(Err(SearchError::NodeLimit(_))) | Poll::Pending => "gave up".into(),
        };
        let (counters, ms) = (solver.counters(), began.elapsed().as_secs_f64() * 1e3);
        writeln!(
            out,
            "{name:<16} {moves:>9} {:>10} {:>10} {ms:>9.2}  {}",
            counters.expanded,
            counters.largest_frontier,
            strategy.guarantee(Some(1.0)),
        )?;
    }
    Ok(())
}

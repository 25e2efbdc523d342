//! Searches with answers known from the literature, on graphs that are not grids.

use std::task::Poll;

use bevy_tilepath::search::{Algorithm, Problem, SearchError, Solver, solve};

/// One-way roads between places, with estimates of the way on to the goal.
#[derive(Clone, Copy)]
struct Roads {
    roads: &'static [(&'static str, &'static str, u64)],
    estimates: &'static [(&'static str, u64)],
    goal: &'static str,
}

impl Problem for Roads {
    type Node = &'static str;

    fn successors(&self, node: Self::Node) -> impl IntoIterator<Item = (Self::Node, u64)> {
        let leaving = self.roads.iter().filter(move |road| road.0 == node);
        leaving.map(|&(_, to, cost)| (to, cost))
    }

    fn is_goal(&self, node: Self::Node) -> bool {
        node == self.goal
    }

    fn estimate(&self, node: Self::Node) -> u64 {
        let known = self.estimates.iter().find(|estimate| estimate.0 == node);
        known.map_or(0, |estimate| estimate.1)
    }
}

const FLIGHTS: Roads = Roads {
    roads: &[
        ("SF", "LA", 349),
        ("SF", "Chicago", 1855),
        ("LA", "Denver", 834),
        ("Denver", "Chicago", 908),
        ("Chicago", "Atlanta", 606),
        ("Chicago", "Boston", 860),
        ("Atlanta", "Boston", 1000),
    ],
    estimates: &[
        ("SF", 2700),
        ("LA", 2500),
        ("Denver", 1800),
        ("Chicago", 860),
        ("Atlanta", 700),
    ],
    goal: "Boston",
};

#[test]
fn a_directed_graph_is_solved() {
    let solution = solve(FLIGHTS, "SF", Algorithm::AStar).unwrap();
    assert_eq!(solution.nodes, ["SF", "Chicago", "Boston"]);
    assert_eq!(solution.cost, 2715);
}

#[test]
fn the_greatest_estimate_hides_no_solution() {
    let estimates = &[
        ("SF", u64::MAX),
        ("Chicago", u64::MAX),
        ("Boston", u64::MAX),
    ];
    let solution = solve(
        Roads {
            estimates,
            ..FLIGHTS
        },
        "SF",
        Algorithm::AStar,
    );
    assert_eq!(solution.unwrap().nodes.last(), Some(&"Boston"));
}

#[test]
fn heuristic_violations_are_counted_only_when_asked_for() {
    let solver = || Solver::new(FLIGHTS, "LA", Algorithm::AStar);
    for (mut solver, count) in [(solver(), None), (solver().counting_violations(), Some(1))] {
        assert_eq!(solver.finish().unwrap().cost, 2602);
        assert_eq!(solver.counters().violations, count);
    }
}

#[test]
fn an_inconsistent_heuristic_reopens_nodes_and_stays_exact() {
    let roads = Roads {
        roads: &[("S", "A", 1), ("S", "B", 3), ("A", "B", 1), ("B", "G", 5)],
        estimates: &[("A", 6)],
        goal: "G",
    };
    let mut solver = Solver::new(roads, "S", Algorithm::AStar);
    assert_eq!(solver.finish().unwrap().nodes, ["S", "A", "B", "G"]);
    assert_eq!(solver.counters().reopened, 1);
}

struct Puzzle;

type Board = [u8; 9];

fn board(digits: &str) -> Board {
    std::array::from_fn(|index| digits.as_bytes()[index] - b'0')
}

impl Problem for Puzzle {
    type Node = Board;

    fn successors(&self, board: Board) -> impl IntoIterator<Item = (Board, u64)> {
        let blank = board.iter().position(|&tile| tile == 0).unwrap();
        let (x, y) = (blank % 3, blank / 3);
        let moves = [(y > 0, -3), (y < 2, 3), (x > 0, -1), (x < 2, 1)].into_iter();
        moves.filter(|step| step.0).map(move |(_, offset)| {
            let mut next = board;
            next.swap(blank, blank.wrapping_add_signed(offset));
            (next, 1)
        })
    }

    fn is_goal(&self, board: Board) -> bool {
        board == [1, 2, 3, 4, 5, 6, 7, 8, 0]
    }

    fn estimate(&self, board: Board) -> u64 {
        let tiles = (0_u8..).zip(board).filter(|&(_, tile)| tile != 0);
        let gap = |(at, tile): (u8, u8)| {
            (at % 3).abs_diff((tile - 1) % 3) + (at / 3).abs_diff((tile - 1) / 3)
        };
        tiles.map(gap).sum::<u8>().into()
    }
}

#[test]
fn every_algorithm_solves_an_easy_puzzle_in_two_moves() {
    let depth_limit = Some(5);
    for (algorithm, expanded) in [
        (Algorithm::AStar, Some(3)),
        (Algorithm::Dijkstra, None),
        (Algorithm::Greedy, Some(3)),
        (Algorithm::IDA_STAR, Some(3)),
        (Algorithm::BreadthFirst, Some(9)),
        (Algorithm::DepthFirst { depth_limit }, Some(37)),
    ] {
        let mut solver = Solver::new(Puzzle, board("123406758"), algorithm);
        assert_eq!(solver.finish().unwrap().cost, 2, "{algorithm}");
        let counted = solver.counters().expanded;
        assert_eq!(expanded.unwrap_or(counted), counted, "{algorithm}");
    }
}

#[test]
fn the_hardest_puzzle_takes_31_moves_and_ida_star_holds_only_its_path() {
    let start = board("867254301");
    assert_eq!(solve(Puzzle, start, Algorithm::AStar).unwrap().cost, 31);
    let mut solver = Solver::new(Puzzle, start, Algorithm::IDA_STAR);
    assert_eq!(solver.finish().unwrap().cost, 31);
    assert!(solver.counters().largest_frontier <= 3 * 31);
}

#[test]
fn an_unsolvable_puzzle_ends_in_a_typed_error() {
    let start = board("134805726");
    let mut solver = Solver::new(Puzzle, start, Algorithm::BreadthFirst);
    assert_eq!(solver.step(1000), Poll::Pending);
    assert_eq!(solver.finish(), Err(SearchError::Exhausted));
    assert_eq!(solver.counters().expanded, 181_440);
    let hopeless = solve(Puzzle, start, Algorithm::IdaStar { node_limit: 500 });
    assert_eq!(hopeless, Err(SearchError::NodeLimit(500)));
}

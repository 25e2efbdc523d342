//! Queries on a bare grid, with answers worked out by hand.

use bevy_tilepath::search::Counters;

use crate::support::*;

fn answer(grid: &Grid, query: &PathQuery) -> (PathResult, Counters) {
    let mut searcher = Searcher::default();
    (searcher.answer(grid, query), searcher.counters())
}

fn find(grid: &Grid, from: TilePos, goal: impl Into<Goal>) -> PathResult {
    Searcher::default().find(grid, from, goal)
}

fn drawn(rows: &str) -> Grid {
    Model::drawn(rows).to_grid()
}

const ORIGIN: TilePos = at(0, 0);

#[test]
fn a_heuristic_saves_expansions_and_not_cost() {
    let grid = drawn("......./.....#./...S.#G/.....#./.......");
    for (heuristic, expanded) in [(Heuristic::Manhattan, 8..=17), (Heuristic::Zero, 32..=32)] {
        let settings = SearchSettings::default().with_heuristic(heuristic);
        let query = PathQuery::new(at(3, 2), at(6, 2)).with_settings(settings);
        let (result, counters) = answer(&grid, &query);
        assert_eq!(cost_of(result), Ok(7.0));
        assert!(expanded.contains(&counters.expanded), "{counters:?}");
    }
}

#[test]
fn each_kind_of_end_has_its_own_result() {
    let grid = drawn("S.#.");
    let from_origin = |x| cost_of(find(&grid, ORIGIN, at(x, 0)));
    let to_origin = |x| cost_of(find(&grid, at(x, 0), ORIGIN));
    assert_eq!(find(&grid, ORIGIN, ORIGIN).unwrap().tiles(), [ORIGIN]);
    assert_eq!((from_origin(0), from_origin(1)), (Ok(0.0), Ok(1.0)));
    assert_eq!(from_origin(2), Err(PathError::GoalBlocked));
    assert_eq!(from_origin(3), Err(PathError::Unreachable));
    assert_eq!(from_origin(9), Err(PathError::GoalOffMap(at(9, 0))));
    assert_eq!(to_origin(2), Err(PathError::StartBlocked));
    let far = u32::MAX;
    assert_eq!(to_origin(far), Err(PathError::StartOffMap(at(far, 0))));
    assert_eq!(
        find(&grid, ORIGIN, Goal::any_of([])),
        Err(PathError::NoGoal)
    );
    let empty = Grid::default();
    assert_eq!(find(&empty, ORIGIN, ORIGIN), Err(PathError::EmptyGrid));
}

#[test]
fn a_path_takes_the_gap_the_cheap_detour_and_the_road() {
    let through_gap = find(&drawn("S#G/.#./.../.#."), ORIGIN, at(2, 0)).unwrap();
    assert!(through_gap.tiles().contains(&at(1, 2)));
    assert_eq!(cost_of(find(&drawn("S9G/..."), ORIGIN, at(2, 0))), Ok(4.0));
    let by_road = find(&drawn("2222222/......."), ORIGIN, at(6, 0));
    assert_eq!(cost_of(by_road), Ok(9.0));
}

#[test]
fn an_unreachable_goal_is_refused_with_no_node_expanded() {
    for (width, height) in [(4, 2), (512, 512)] {
        let size = TilemapSize::new(width, height);
        let split = |pos: TilePos| if pos.x == 2 { WALL } else { PLAIN };
        let mut grid = Grid::from_fn(size, Topology::FOUR_WAY, split).unwrap();
        let query = PathQuery::new(ORIGIN, at(3, 0));
        let refusal = (Err(PathError::Unreachable), Counters::default());
        assert_eq!(answer(&grid, &query), refusal);
        grid.set(at(2, 0), PLAIN).unwrap();
        assert_eq!(cost_of(answer(&grid, &query).0), Ok(3.0));
    }
}

#[test]
fn a_path_steps_back_to_take_a_link() {
    let mut grid = drawn(".S....G");
    grid.edit([Link::new(ORIGIN, at(6, 0))]).unwrap();
    let path = find(&grid, at(1, 0), at(6, 0)).unwrap();
    assert_eq!(path.tiles(), [at(1, 0), ORIGIN, at(6, 0)]);
    assert_eq!((path.cost(), path.is_link(2)), (Cost::new(2), true));
}

#[test]
fn no_path_zigzags_on_open_ground() {
    for length in [DiagonalCost::SQRT_2, DiagonalCost::ONE] {
        let movement = Movement::EIGHT_WAY.with_diagonal_cost(length);
        let grid = Model::open(40, 12).with(movement).to_grid();
        for goal in grid.positions() {
            let path = find(&grid, at(0, 4), goal).unwrap();
            let rows = path.tiles().windows(2);
            let climbed: u32 = rows.map(|step| step[0].y.abs_diff(step[1].y)).sum();
            let columns = path.tiles().windows(2);
            let crossed: u32 = columns.map(|step| step[0].x.abs_diff(step[1].x)).sum();
            assert_eq!((crossed, climbed), (goal.x, goal.y.abs_diff(4)), "{path:?}");
        }
    }
}

#[test]
fn each_corner_rule_allows_its_own_diagonals() {
    let diagonal = Some(Cost::from_f64(2.0_f64.sqrt()));
    for (rule, costs) in [
        (Diagonals::Always, [diagonal, diagonal]),
        (Diagonals::OneSideOpen, [None, diagonal]),
        (Diagonals::BothSidesOpen, [None, Some(Cost::new(2))]),
    ] {
        for (rows, cost) in ["S#/#G", "S#/.G"].into_iter().zip(costs) {
            let grid = Model::drawn(rows).with(Movement::new(rule)).to_grid();
            let found = find(&grid, ORIGIN, at(1, 1)).ok();
            assert_eq!(found.map(|path| path.cost()), cost, "{rule:?} on {rows}");
            assert_eq!(grid.is_reachable(ORIGIN, at(1, 1)), cost.is_some());
        }
    }
}

#[test]
fn the_costliest_tiles_add_up_exactly_even_through_the_largest_maze() {
    assert_eq!(cost_of(find(&drawn("SMMMG"), ORIGIN, at(4, 0))), Ok(766.0));
    let serpent = |pos: TilePos| match (pos.y % 4, pos.x) {
        (0 | 2, _) | (1, 4095) | (3, 0) => TileCost::new(255),
        _ => WALL,
    };
    let maze = Grid::from_fn(TilemapSize::new(4096, 4096), Topology::EIGHT_WAY, serpent).unwrap();
    let path = find(&maze, ORIGIN, at(0, 4095)).unwrap();
    assert_eq!(path.cost(), Cost::new(255 * (2048 * 4097 - 1)));
}

#[test]
fn a_near_goal_ends_on_the_cheapest_of_the_nearest_tiles() {
    let path = find(&drawn("..../.#.S/...."), at(3, 1), Goal::Near(at(1, 1))).unwrap();
    assert_eq!(path.tiles(), [at(3, 1), at(2, 1)]);
    assert!(path.is_partial());
}

#[test]
fn standing_next_to_a_solid_target_is_a_full_success() {
    let path = find(&drawn("S.#./...."), ORIGIN, Goal::next_to(at(2, 0))).unwrap();
    assert_eq!(path.tiles(), [ORIGIN, at(1, 0)]);
    assert!(!path.is_partial());
}

#[test]
fn a_query_leaves_a_wall_only_if_it_asks_to() {
    let (grid, query) = (drawn("#.G"), PathQuery::new(ORIGIN, at(2, 0)));
    assert_eq!(answer(&grid, &query).0, Err(PathError::StartBlocked));
    assert_eq!(cost_of(answer(&grid, &query.stepping_out()).0), Ok(2.0));
}

#[test]
fn the_cheapest_of_many_goals_wins_and_is_named() {
    let goals = Goal::any_of([ORIGIN, at(6, 0)]);
    let path = find(&drawn("G#S...G/.#...../......."), at(2, 0), goals).unwrap();
    assert_eq!((path.cost(), path.goal_index()), (Cost::new(4), Some(1)));
}

#[test]
fn odd_and_even_hex_rows_lean_opposite_ways() {
    use HexCoordSystem::{RowEven, RowOdd};
    for (layout, costs) in [(RowOdd, [2.0, 1.0]), (RowEven, [1.0, 2.0])] {
        let grid = Model::open(2, 2).with(TilemapType::Hexagon(layout));
        let trips = [(ORIGIN, at(1, 1)), (at(1, 0), at(0, 1))];
        let found = trips.map(|(from, to)| cost_of(find(&grid.to_grid(), from, to)));
        assert_eq!(found, costs.map(Ok));
    }
}

#[test]
fn a_large_unit_needs_a_wide_gap() {
    let mut grid = drawn("S.#G./...../..#../...../.....");
    let cost = |grid: &Grid, size| {
        let profile = Profile::default().with_size(UnitSize::new(size).unwrap());
        cost_of(find(&profile.derive(grid, |_| default()), ORIGIN, at(3, 0)))
    };
    assert_eq!((cost(&grid, 1), cost(&grid, 2)), (Ok(5.0), Ok(9.0)));
    grid.set(at(2, 4), WALL).unwrap();
    assert_eq!(cost(&grid, 2), Err(PathError::Unreachable));
}

#[test]
fn a_cached_path_is_never_reversed_over_a_one_way_step() {
    let mut grid = drawn("S.G/.#./...");
    grid.edit([Edit::Forbid(at(1, 0), ORIGIN)]).unwrap();
    let (mut cache, mut searcher) = (PathCache::default(), Searcher::default());
    let mut cost =
        |from, to| cost_of(cache.answer(&grid, &mut searcher, &PathQuery::new(from, to)));
    assert_eq!(cost(ORIGIN, at(2, 0)), Ok(2.0));
    assert_eq!(cost(at(2, 0), ORIGIN), Ok(6.0));
}

#[test]
fn a_refused_edit_says_why_and_changes_nothing() {
    let mut grid = drawn("...");
    let (off, far) = (at(3, 0), at(2, 0));
    for (edit, error) in [
        (Edit::Cost(off, WALL), GridError::OffMap(off)),
        (Edit::Cost(far, TileCost::new(0)), GridError::ZeroCost(far)),
        (Link::new(far, far).into(), GridError::LinkToItself(far)),
        (
            Edit::Forbid(ORIGIN, far),
            GridError::NotNeighbours(ORIGIN, far),
        ),
    ] {
        assert_eq!(grid.edit([Edit::Cost(ORIGIN, WALL), edit]), Err(error));
        assert!(grid.is_open(ORIGIN) && grid.version().get() == 0);
    }
}

#[test]
fn a_grid_past_the_limit_is_refused_before_anything_is_allocated() {
    let allocated = allocation_counter::measure(|| {
        for (x, y) in [(4097, 4096), (u32::MAX, u32::MAX), (u32::MAX, 0)] {
            let made = Grid::new(TilemapSize::new(x, y), Topology::EIGHT_WAY);
            assert!(matches!(made, Err(GridError::TooLarge { .. })));
        }
    });
    assert_eq!(allocated.count_total, 0);
}

#[test]
fn a_warm_searcher_allocates_nothing_but_the_path() {
    let mut walled = Model::open(80, 80);
    (1..80).for_each(|y| walled.apply(Edit::Cost(at(40, y), WALL)));
    for model in [
        walled,
        Model::rough(80),
        Model::rough(80).with(Topology::FOUR_WAY),
    ] {
        let (mut grid, mut searcher) = (model.to_grid(), Searcher::default());
        grid.finish_landmarks();
        let mut find = || searcher.find(&grid, at(0, 70), at(79, 60)).unwrap();
        let (_warming, mut path) = ([find(), find()], None);
        let allocated = allocation_counter::measure(|| path = Some(find()));
        let freed = allocation_counter::measure(|| path = None);
        assert_eq!(allocated.count_total as i64, -freed.count_current);
    }
}

#[test]
fn a_large_unit_measures_goals_and_supposed_walls_from_all_that_it_covers() {
    let two = Profile::default().with_size(UnitSize::new(2).unwrap());
    let derive = |rows| two.derive(&drawn(rows), |_| Terrain(0));
    let (grid, tree) = (derive("....../....#."), at(4, 1));
    for goal in [Goal::next_to(tree), Goal::within(tree, 1..=1)] {
        assert_eq!(find(&grid, ORIGIN, goal).unwrap().end(), at(2, 0));
    }

    let (corridor, tower, exit) = (derive("....../......"), at(2, 1), at(4, 0));
    assert!(corridor.would_seal(&[tower], &[ORIGIN], exit));
    let query = PathQuery::new(ORIGIN, exit).supposing([(tower, WALL)]);
    assert_eq!(answer(&corridor, &query).0, Err(PathError::Unreachable));
}

#[test]
fn a_cost_limit_stops_an_inexact_search_early() {
    let weighted = SearchSettings::default().with_weight(Weight::new(2.0).unwrap());
    let query = PathQuery::new(ORIGIN, at(49, 49))
        .with_settings(weighted)
        .with_max_cost(10);
    let (result, counters) = answer(&Model::rough(50).to_grid(), &query);
    assert_eq!(result, Err(PathError::CostLimit));
    assert!(counters.expanded < 10, "{counters:?}");
}

#[test]
fn a_heuristic_of_any_size_still_finds_a_path() {
    let grid = Model::rough(12).to_grid();
    for algorithm in [Algorithm::AStar, Algorithm::Greedy] {
        for weight in [1.0, 1000.0].map(|it| Weight::new(it).unwrap()) {
            let heuristic = Heuristic::inadmissible(|_, _| Cost::MAX);
            let settings = SearchSettings {
                algorithm,
                heuristic,
                weight,
                ..default()
            };
            let query = PathQuery::new(ORIGIN, at(11, 11)).with_settings(settings);
            for query in [query.clone(), query.with_max_cost(9999)] {
                assert_eq!(
                    answer(&grid, &query).0.map(|path| path.end()),
                    Ok(at(11, 11))
                );
            }
        }
    }
}

#[test]
fn a_custom_heuristic_guides_the_search_and_keeps_the_guarantee_declared() {
    let model = Model::open(30, 30).with(Topology::FOUR_WAY);
    let steps = |a: TilePos, b: TilePos| u64::from(a.x.abs_diff(b.x) + a.y.abs_diff(b.y));
    let run = |heuristic| {
        let settings = SearchSettings::default()
            .with_heuristic(heuristic)
            .with_pruning(Pruning::Off);
        let query = PathQuery::new(ORIGIN, at(20, 9)).with_settings(settings);
        let (result, counters) = answer(&model.to_grid(), &query);
        model.check(&query, &result);
        (result.unwrap().guarantee(), counters.expanded)
    };
    assert_eq!(
        run(Heuristic::admissible(move |a, b| Cost::new(steps(a, b)))),
        (Guarantee::Cheapest, 30)
    );
    assert_eq!(
        run(Heuristic::inadmissible(move |a, b| Cost::new(
            3 * steps(a, b)
        ))),
        (Guarantee::Nothing, 30)
    );
    assert!(run(Heuristic::Zero).1 > 300);
}

#[test]
fn walls_and_thin_walls_are_crossed_by_the_profiles_that_may() {
    let mut model = Model::drawn("S#9.G/.#.../.....");
    model.apply(Edit::Forbid(at(3, 0), at(4, 0)));
    let kind = |pos| Terrain(u8::from(pos == at(1, 1)));
    let brute = Profile::default().cross_walls(TileCost::new(2));
    for (profile, cost) in [
        (Profile::default(), 8.0),
        (Profile::flying(), 4.0),
        (brute.clone(), 7.0),
        (brute.forbid(Terrain(1)), 8.0),
    ] {
        let grid = profile.derive(&model.to_grid(), kind);
        assert_eq!(
            cost_of(find(&grid, ORIGIN, at(4, 0))),
            Ok(cost),
            "{profile:?}"
        );
    }
}

#[test]
fn rules_given_whole_replace_earlier_ones() {
    let rules = Rules::default()
        .supposing([(at(1, 0), TileCost::new(2))])
        .with_step_cost(|_, to, cost| {
            if to == at(2, 0) {
                TileCost::new(5)
            } else {
                cost
            }
        });
    let query = PathQuery::new(ORIGIN, at(3, 0)).supposing([(at(3, 0), WALL)]);
    assert_eq!(
        cost_of(answer(&drawn("S..G"), &query.with_rules(rules)).0),
        Ok(8.0)
    );
}

//! Rivers, turns, allies and sight.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

use crate::{
    random_grids::{Pair, SMALL},
    support::{random::*, *},
};

#[test]
fn a_river_is_known_to_paths_the_cache_ranges_and_fields() {
    let mut game = Game::new(&Model::open(2, 1).with(TilemapType::Hexagon(HexCoordSystem::RowOdd)));
    let (west, east, map) = (at(0, 0), at(1, 0), game.map);
    let [field, flyer] = [
        game.spawn(NavField::towards(map, [east])),
        game.spawn(NavProfile::new(map, Profile::flying())),
    ];
    let (unit, bird) = (
        game.ask(west, east),
        game.spawn(PathRequest::new(flyer, west, east)),
    );
    let check = |game: &mut Game, cost: u32| {
        game.run(2);
        assert_eq!(game.find(east, west).unwrap().cost(), cost.into());
        assert_eq!(
            [game.cost_left(unit), game.cost_left(bird)],
            [Some(cost.into()), Some(1.0)]
        );
        assert_eq!(
            game.get::<FlowField>(field).unwrap().distance(west),
            Some(cost.into())
        );
        assert_eq!(
            Searcher::default()
                .range(game.grid(), west, 2)
                .unwrap()
                .contains(east),
            cost <= 2
        );
    };
    check(&mut game, 1);
    let [river, _] =
        [2, 1].map(|extra| game.spawn(NavPassage::new(map, Passage::EdgeCost(west, east, extra))));
    check(&mut game, 3);
    game.entity(river).despawn();
    check(&mut game, 2);
}

#[test]
fn a_diagonal_cannot_slip_across_a_river() {
    let mut grid = Model::open(2, 3).to_grid();
    grid.edit((0..3).map(|y| Edit::EdgeCost(at(0, y), at(1, y), 5)))
        .unwrap();
    let cost = |from, to| {
        format!(
            "{}",
            Searcher::default().find(&grid, from, to).unwrap().cost()
        )
    };
    assert_eq!(
        [cost(at(0, 0), at(1, 1)), cost(at(1, 1), at(0, 0))],
        ["6.41", "1.41"]
    );
}

#[test]
fn nor_past_a_wall_where_the_river_ends() {
    let topology = Topology::new(TilemapType::Square, Movement::new(Diagonals::OneSideOpen));
    let mut grid = Grid::new(TilemapSize::new(2, 2), topology).unwrap();
    grid.edit([
        Edit::EdgeCost(at(0, 0), at(1, 0), 5),
        Edit::Cost(at(0, 1), WALL),
    ])
    .unwrap();
    let path = Searcher::default().find(&grid, at(0, 0), at(1, 1));
    assert_eq!(path.unwrap().cost().to_string(), "6.41");
}

fn in_turns(rows: &str, to: TilePos, points: MovePoints) -> Path {
    let query = PathQuery::new(at(0, 0), to).with_rules(Rules::default().in_turns(points));
    Searcher::default()
        .answer(&Model::drawn(rows).to_grid(), &query)
        .unwrap()
}

#[test]
fn the_fewest_turns_are_not_the_least_cost() {
    let points = MovePoints::new(2, LastStep::TakesTheRest);
    let through = in_turns("S.3.3.3.3.3G/.##########./............", at(11, 0), points);
    assert_eq!(
        (through.turn_ends(), through.cost()),
        (&[2, 4, 6, 8, 10, 11][..], Cost::new(21))
    );
    let round = in_turns("S333333G/.######./........", at(7, 0), points);
    assert_eq!(
        (round.turn_ends(), round.cost()),
        (&[2, 4, 6, 8, 10, 11][..], Cost::new(11))
    );
}

#[test]
fn a_step_that_cannot_be_paid_for_waits_unless_the_turn_is_whole() {
    let points = MovePoints::new(3, LastStep::Waits);
    assert_eq!(
        in_turns("S229..", at(5, 0), points).turn_ends(),
        [1, 2, 3, 5]
    );
    assert_eq!(
        in_turns("S2", at(1, 0), points.with_left(1)).turn_ends(),
        [0, 1]
    );
    assert!(in_turns("S", at(0, 0), points).turn_ends().is_empty());
}

#[test]
fn allies_are_passed_and_not_stopped_on() {
    let (grid, mut searcher) = (Model::drawn("S.AA...").to_grid(), Searcher::default());
    let allies = Rules::default().passing([at(2, 0), at(3, 0)]);
    let range = searcher.range_under(&grid, at(0, 0), 4, &allies).unwrap();
    assert_eq!(Vec::from_iter(range.tiles().map(|it| it.0.x)), [0, 1, 4]);
    assert_eq!(
        (
            range.path_to(at(2, 0)),
            range.path_to(at(4, 0)).unwrap().steps()
        ),
        (None, 4)
    );
    let mut find = |goal: Goal, rules: &Rules| {
        searcher.answer(
            &grid,
            &PathQuery::new(at(0, 0), goal).with_rules(rules.clone()),
        )
    };
    assert_eq!(find(at(3, 0).into(), &allies), Err(PathError::GoalBlocked));
    assert_eq!(
        find(Goal::within(at(5, 0), 1..=3), &allies).unwrap().end(),
        at(4, 0)
    );
    let turns = |points: u32| {
        allies
            .clone()
            .in_turns(MovePoints::new(points, LastStep::Waits))
    };
    assert_eq!(
        find(at(6, 0).into(), &turns(3)).unwrap().turn_ends(),
        [1, 4, 6]
    );
    assert_eq!(
        find(at(6, 0).into(), &turns(2)),
        Err(PathError::Unreachable)
    );
}

#[test]
fn an_archer_finds_a_spot_that_sees_and_a_lake_hides_nothing() {
    let mut game = Game::new(&Model::drawn("S..#T/...#./.....").with(Topology::EIGHT_WAY));
    let (target, map) = (at(4, 0), game.map);
    assert_eq!(
        game.find(at(0, 0), Goal::within(target, 2..=3))
            .unwrap()
            .end(),
        at(1, 0)
    );
    let prey = game.spawn(Occupant::new(map, target));
    let archer = game.ask(at(0, 0), target);
    game.entity(archer)
        .insert(Pursue::within(prey, 2..=3).in_sight());
    let spot = |game: &mut Game| {
        game.run(2);
        game.get::<ActivePath>(archer).unwrap().path().end()
    };
    assert_eq!(spot(&mut game), at(4, 2));
    game.tile(at(3, 0)).insert(Sight::Clear);
    assert_eq!(spot(&mut game), at(1, 0));
    assert!(game.grid().has_line_of_sight(at(0, 0), target) && !game.grid().is_open(at(3, 0)));
    game.tile(at(2, 0)).insert(Sight::Blocked);
    assert_eq!(spot(&mut game), at(2, 0));
}

#[test]
fn sealing_takes_any_goal() {
    let grid = Model::drawn("S..../..#../.....").to_grid();
    let (walls, starts) = ([at(2, 0), at(2, 2)], [at(0, 0)]);
    assert!(
        grid.would_seal(&walls, &starts, Goal::next_to(at(4, 1)))
            && grid.would_seal(&walls, &starts, Goal::in_sight(at(3, 1), 0..=9))
    );
    assert!(
        !grid.would_seal(&walls, &starts, Goal::within(at(3, 1), 0..=2))
            && !grid.would_seal(&walls, &starts, Goal::any_of([at(4, 0), at(1, 1)]))
    );
}

/// The cheapest cost of each tile that one turn can end on, for a unit with `left`.
fn one_turn(
    model: &Model,
    from: TilePos,
    left: Cost,
    points: MovePoints,
) -> BTreeMap<TilePos, Cost> {
    let (mut costs, mut heap) = (
        BTreeMap::new(),
        BinaryHeap::from([Reverse((Cost::ZERO, from))]),
    );
    while let Some(Reverse((spent, pos))) = heap.pop() {
        if *costs.entry(pos).or_insert(spent) == spent {
            let allows = |step: Cost| match points.last_step {
                LastStep::Waits => spent + step <= left || (pos == from && left == points.per_turn),
                LastStep::TakesTheRest => spent < left,
            };
            let steps = model
                .steps(pos)
                .into_iter()
                .filter(|step| allows(step.1) && !costs.contains_key(&step.0));
            heap.extend(steps.map(|step| Reverse((spent + step.1, step.0))));
            heap.retain(|Reverse(entry)| entry.1 != pos);
        }
    }
    costs.retain(|&pos, _| pos == from || model.may_stop(pos));
    costs
}

#[test]
fn paths_in_turns_take_the_fewest_and_ranges_are_one_turns() {
    for_seeds_and_worlds(110, |seed, rng| {
        let (mut pair, mut searcher) = (Pair::new(seed, rng, &SMALL[..5]), Searcher::default());
        for _ in 0..6 {
            pair.edit(rng);
            let (mut model, whole) = (pair.model.clone(), rng.u32(1..9));
            let left = pick(rng, &[whole, whole, 0, whole / 2]);
            let points =
                MovePoints::new(whole, pick(rng, &[LastStep::Waits, LastStep::TakesTheRest]))
                    .with_left(left);
            let (from, to) = (place(rng, &model), place(rng, &model));
            model.passed = (0..pick(rng, &[0, 3, 40]))
                .map(|_| tile(rng, &model))
                .filter(|&pos| pos != from && pos != to)
                .collect();
            let rules = Rules::default()
                .passing(model.passed.clone())
                .in_turns(points);
            let Ok(range) = searcher.range_under(&pair.grid, from, left, &rules) else {
                continue;
            };
            assert_eq!(
                BTreeMap::from_iter(range.tiles()),
                one_turn(&model, from, points.left, points)
            );
            assert!(
                range
                    .tiles()
                    .all(|(pos, cost)| range.path_to(pos).unwrap().cost() == cost)
            );

            let (mut turns, mut newest) = (BTreeMap::from([(from, 0)]), vec![from]);
            for turn in 1.. {
                let left = if turn == 1 {
                    points.left
                } else {
                    points.per_turn
                };
                let stops: Vec<_> = newest
                    .drain(..)
                    .flat_map(|pos| one_turn(&model, pos, left, points).into_keys())
                    .collect();
                newest.extend(
                    stops.into_iter().filter(|&pos| {
                        !turns.contains_key(&pos) && turns.insert(pos, turn).is_none()
                    }),
                );
                newest.extend((turn == 1).then_some(from));
                if newest.is_empty() {
                    break;
                }
            }
            let query = PathQuery::new(from, to).with_rules(rules);
            let result = searcher.answer(&pair.grid, &query);
            assert_eq!(
                result.as_ref().ok().map(|path| path.turn_ends().len()),
                turns.get(&to).copied(),
                "{query:?} {result:?}"
            );
            let Ok(path) = result else { continue };
            model.check_steps(&path, 0);
            let (mut start, mut left) = (from, points.left);
            for &end in path.turn_ends() {
                assert!(one_turn(&model, start, left, points).contains_key(&path.tiles()[end]));
                (start, left) = (path.tiles()[end], points.per_turn);
            }
            assert_eq!(start, to);
        }
    });
}

#[test]
fn a_request_in_turns_is_served_on_the_budget_and_learns_of_a_quicker_way() {
    let mut game = Game::drawn("S99999G/.#####./.......").with_budget(4);
    game.set(at(3, 0), WALL);
    let rules = Rules::default().in_turns(MovePoints::new(1, LastStep::TakesTheRest));
    let unit = game.spawn(PathRequest::from_query(
        game.map,
        PathQuery::new(at(0, 0), at(6, 0)).with_rules(rules),
    ));
    for turns in [10, 6] {
        game.settle();
        assert_eq!(
            game.get::<ActivePath>(unit)
                .unwrap()
                .path()
                .turn_ends()
                .len(),
            turns
        );
        game.set(at(3, 0), TileCost::new(9));
    }
}

//! Maps, loads and numbers at their worst. The slowest are ignored unless asked for.

use bevy::reflect::GetPath;

use crate::support::{random::*, *};

const BAD_NUMBERS: [f32; 5] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1.0, 0.0];

fn even(width: u32, height: u32, topology: Topology) -> Grid {
    Grid::new(TilemapSize::new(width, height), topology).unwrap()
}

/// Checks that a search, a smoothed one and a field all cross `grid` for `cost`.
#[track_caller]
fn cross(grid: &Grid, from: TilePos, to: TilePos, cost: Cost) {
    let (query, mut searcher) = (PathQuery::new(from, to), Searcher::default());
    let mut field = FlowField::towards([to]);
    field.update(grid);
    let paths = [
        searcher.answer(grid, &query).ok(),
        searcher.answer(grid, &query.smoothed()).ok(),
        field.path_from(grid, from),
    ];
    let costs = paths.map(|path| path.map(|path| path.cost()));
    assert_eq!(costs, [Some(cost); 3], "{grid:?}");
}

fn cross_corridors(topologies: impl IntoIterator<Item = Topology>, width: u32) {
    for topology in topologies {
        for (x, y) in [(width, 100_000), (100_000, width)] {
            let (mut grid, end) = (even(x, y, topology), at(x - 1, y - 1));
            let model = Model::from_fn(grid.size(), topology, |_| PLAIN);
            grid.maintain(500_000);
            match model.costs_from(at(0, 0)).pop().unwrap() {
                Some(cost) => cross(&grid, at(0, 0), end, cost),
                None => assert!(!grid.is_reachable(at(0, 0), end)),
            }
        }
    }
}

#[test]
fn a_corridor_of_100_000_tiles_is_crossed() {
    cross_corridors([Topology::EIGHT_WAY], 1);
}

#[test]
#[ignore = "slow"]
fn corridors_of_every_map_type_are_crossed() {
    let zigzags = Movement::EIGHT_WAY.with_diagonal_cost(DiagonalCost::ONE);
    let others = [Topology::FOUR_WAY, zigzags.into()];
    for width in [1, 3] {
        let types = map_types().into_iter().map(Topology::from);
        cross_corridors(types.chain(others), width);
    }
}

#[test]
fn a_follower_runs_the_whole_of_a_long_line_in_one_tick() {
    let mut game = Game::new(&Model::open(1, 1));
    game.change(game.map, |nav: &mut NavGrid| {
        (nav.size, nav.no_tile) = (Some(UVec2::new(2, 100_000)), PLAIN);
    });
    game.tick();
    let unit = game.send(at(0, 0), at(1, 99_999), f32::INFINITY);
    game.change(unit, |request: &mut PathRequest| {
        request.query = request.query.clone().smoothed();
    });
    game.settle();
    assert_eq!(game.status(unit), PathStatus::Arrived);
    assert_eq!(game.position(unit), Vec2::new(1.0, 99_999.0));
}

#[test]
#[ignore = "slow"]
fn the_largest_maze_is_served_on_the_budget_while_a_door_swings() {
    let serpent = |pos: TilePos| match (pos.y % 4, pos.x) {
        (0 | 2, _) | (1, 4095) | (3, 0) => TileCost::new(255),
        _ => WALL,
    };
    let size = TilemapSize::new(4096, 4096);
    let mut grid = Grid::from_fn(size, Topology::FOUR_WAY, serpent).unwrap();
    grid.finish_landmarks();
    let (mut searcher, query) = (Searcher::default(), PathQuery::new(at(0, 0), at(0, 4095)));
    searcher.start(&grid, &query);
    let result = (0..1000).find_map(|tick| {
        let is_open = tick % 2 == 1;
        let door = if is_open { PLAIN } else { WALL };
        grid.set(at(2048, 2048), door).unwrap();
        assert_eq!(grid.is_reachable(at(0, 0), at(0, 4095)), is_open);
        grid.maintain(8192);
        match searcher.resume(&grid, 16_384) {
            std::task::Poll::Ready(result) => Some(result),
            std::task::Poll::Pending => None,
        }
    });
    let cost = Cost::new(255 * (2048 * 4097 - 1));
    assert_eq!(result.unwrap().unwrap().cost(), cost);
}

#[test]
#[ignore = "slow"]
fn the_largest_open_map_is_crossed_with_edge_steps() {
    let grid = even(4096, 4096, Topology::FOUR_WAY);
    cross(&grid, at(0, 0), at(4095, 4095), Cost::new(2 * 4095));
}

#[test]
fn a_checkerboard_is_crossed_only_by_squeezing() {
    let (size, end) = (TilemapSize::new(300, 300), at(299, 299));
    let square = |pos: TilePos| [PLAIN, WALL][(pos.x + pos.y) as usize % 2];
    for rule in [
        Diagonals::Never,
        Diagonals::BothSidesOpen,
        Diagonals::OneSideOpen,
        Diagonals::Always,
    ] {
        let mut model = Model::from_fn(size, Movement::new(rule), square);
        let (mut grid, mut searcher) = (model.to_grid(), Searcher::default());
        grid.maintain(200_000);
        let squeezes = rule == Diagonals::Always;
        assert_eq!(grid.is_reachable(at(0, 0), end), squeezes);
        for step in 0..299 {
            let edit = Edit::Cost(at(step + 1, step), PLAIN);
            model.apply(edit);
            grid.edit([edit]).unwrap();
            assert!(grid.is_reachable(at(0, 0), at(step + 1, step + 1)));
            assert_eq!(grid.is_reachable(at(0, 0), end), squeezes || step == 298);
        }
        for goal in [end.into(), Goal::Near(at(299, 0))] {
            let query = PathQuery::new(at(0, 0), goal);
            model.check(&query, &searcher.answer(&grid, &query));
        }
    }
}

#[test]
fn every_tile_changes_on_every_tick() {
    let (mut model, mut rng) = (Model::rough(128), Rng::with_seed(0));
    let mut game = Game::new(&model);
    let unit = game.ask(at(0, 0), at(127, 127));
    let mut answers = 0;
    for _ in 0..20 {
        for pos in model.positions() {
            let old = model.cost(pos).get().unwrap_or(0);
            let cost = TileCost::new((old + rng.u8(..7)) % 8 + 1);
            model.apply(Edit::Cost(pos, cost));
            game.set(pos, cost);
        }
        let version = game.grid().version().get();
        answers += game.tick().len();
        assert_eq!(game.grid().version().get(), version + 1);
        assert_eq!(game.messages::<TileChanged>().len(), 128 * 128);
    }
    assert!(answers > 0);
    game.settle();
    let path = game.get::<ActivePath>(unit).unwrap().path();
    model.check_rest(&PathQuery::new(at(0, 0), at(127, 127)), path, 0);
}

#[test]
fn a_door_that_swings_on_every_tick_is_passed_only_while_open() {
    let (mut model, door) = (Model::open(40, 40), at(20, 30));
    (0..40).for_each(|y| model.apply(Edit::Cost(at(20, y), WALL)));
    let mut game = Game::new(&model);
    let mut units = [0, 9, 39].map(|y| (game.send(at(0, y), at(39, y), 7.0), at(0, y)));
    for tick in 0..400 {
        let cost = [PLAIN, WALL][tick % 2];
        model.apply(Edit::Cost(door, cost));
        game.set(door, cost);
        game.tick();
        for (unit, from) in &mut units {
            let to = game.get::<PathRequest>(*unit).unwrap().from;
            assert!(to == *from || model.steps(*from).iter().any(|step| step.0 == to));
            *from = to;
        }
    }
    let statuses = units.map(|(unit, _)| game.status(unit));
    assert_eq!(statuses, [PathStatus::Arrived; 3]);
}

/// Asks 100,000 queries on one tick, and checks that each is answered once and some rightly.
fn flood(query: impl Fn(&mut Rng, &Model) -> PathQuery) {
    let (model, mut rng) = (Model::rough(64), Rng::with_seed(0));
    let mut game = Game::new(&model);
    let queries: Vec<_> = (0..100_000).map(|_| query(&mut rng, &model)).collect();
    let map = game.map;
    let ask = |query: &PathQuery| game.spawn(PathRequest::from_query(map, query.clone()));
    let units: Vec<_> = queries.iter().map(ask).collect();
    let mut news = game.settle();
    news.retain(|news| !matches!(news.1, News::Arrived(_)));
    assert_eq!(news.len(), units.len());
    for (&unit, query) in units.iter().zip(&queries).step_by(2500) {
        let result = match game.status(unit) {
            PathStatus::Failed(error) => Err(error),
            _ => Ok(game.get::<ActivePath>(unit).unwrap().path().clone()),
        };
        model.check(query, &result);
    }
}

#[test]
#[ignore = "slow"]
fn a_flood_of_different_requests_is_answered() {
    flood(|rng, model| PathQuery::new(tile(rng, model), tile(rng, model)));
}

#[test]
fn a_flood_of_requests_for_one_goal_is_answered() {
    flood(|rng, model| PathQuery::new(tile(rng, model), at(63, 63)));
}

#[test]
fn cancelled_requests_do_not_hold_up_later_ones_behind_a_full_queue() {
    // Short trips wait in the queue, and long ones for the search that is under way.
    for (budget, reach) in [(200, 2), (2000, 63)] {
        let (model, mut rng) = (Model::rough(64), Rng::with_seed(0));
        let mut game = Game::new(&model).with_budget(budget);
        game.change(game.map, |nav: &mut NavGrid| {
            (nav.cache, nav.landmarks) = (CacheSettings::OFF, LandmarkSettings::OFF);
        });
        let mut ask = |game: &mut Game, priority| {
            let (from, to) = (at(0, rng.u32(..64)), rng.u32(..=reach));
            let goal = at(reach, (from.y + to).min(63));
            game.spawn(PathRequest::new(game.map, from, goal).with_priority(priority))
        };
        let mut urgent = [(); 200].map(|()| ask(&mut game, Priority::High));
        let mut errand = ask(&mut game, Priority::Low);
        let is_answered = (0..1300).any(|tick| {
            for unit in &mut urgent {
                if game.status(*unit) != PathStatus::Waiting {
                    game.entity(*unit).despawn();
                    *unit = ask(&mut game, Priority::High);
                }
            }
            if tick < 500 {
                game.entity(errand).despawn();
                errand = ask(&mut game, Priority::Low);
            }
            game.tick();
            tick >= 500 && game.status(errand) != PathStatus::Waiting
        });
        assert!(is_answered, "at a budget of {budget}");
    }
}

#[test]
fn tile_changes_do_not_pile_up_while_time_is_paused() {
    #[derive(Resource, Default)]
    struct Read(usize);

    let model = Model::open(50, 50);
    let mut game = Game::new(&model);
    let count = |mut changes: MessageReader<TileChanged>, mut read: ResMut<Read>| {
        read.0 += changes.read().count();
    };
    game.init_resource::<Read>().add_systems(Update, count);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    for tick in 0..60 {
        (model.positions()).for_each(|pos| game.set(pos, TileCost::new(2 + tick % 2)));
        game.tick();
    }
    game.tick();
    assert_eq!(game.world().resource::<Read>().0, 60 * 2500);
    assert!(game.messages::<TileChanged>().len() <= 16 * 2500);
}

#[test]
fn a_searcher_and_a_field_are_right_past_the_wrap_of_their_stamps() {
    let (model, mut rng) = (Model::drawn("..3#./.#.#./2..#9"), Rng::with_seed(0));
    let (mut grid, mut searcher) = (model.to_grid(), Searcher::default());
    let mut field = FlowField::default();
    let costs: Vec<_> = model.positions().map(|pos| model.costs_from(pos)).collect();
    let cost = |from: TilePos, to: TilePos| {
        let cost = costs[model.index(from)][model.index(to)];
        cost.filter(|_| model.is_open(from))
    };
    for turn in 0..70_000 {
        // The far side is visited seldom, so that its records are left from long ago.
        let side = if turn % 32_767 < 2 { 4..5 } else { 0..3 };
        let [from, to] = [0, 2].map(|y| at(rng.u32(side.clone()), y));
        let [from, to] = if turn % 2 == 0 {
            [from, to]
        } else {
            [to, from]
        };
        let found = searcher.find(&grid, from, to).ok();
        assert_eq!(found.map(|path| path.cost()), cost(from, to), "{turn}");
        field.set_sources([to]);
        field.update(&grid);
        if (turn + 4) % 32_767 < 8 {
            for door in [WALL, model.cost(at(0, 1))] {
                grid.set(at(0, 1), door).unwrap();
                field.update(&grid);
            }
        }
        let is_right = |pos| field.distance(pos) == cost(pos, to);
        assert!(model.positions().all(is_right), "{turn}");
    }
}

#[test]
fn any_weight_or_diagonal_cost_that_reflection_writes_gives_a_cheapest_path() {
    let model = Model::rough(12);
    for number in BAD_NUMBERS {
        assert_eq!(Weight::new(number).is_ok(), number == 0.0);
        assert!(DiagonalCost::new(number).is_err());
        let mut game = Game::new(&model);
        game.change(game.map, |settings: &mut SearchSettings| {
            *settings.path_mut::<f32>("weight.0").unwrap() = number;
        });
        game.change(game.map, |nav: &mut NavGrid| {
            *nav.path_mut::<f32>("movement.diagonal_cost.0").unwrap() = number;
        });
        let unit = game.ask(at(0, 0), at(11, 7));
        game.tick();
        let version = game.grid().version();
        game.tick();
        assert_eq!(game.grid().version(), version);
        let path = game.get::<ActivePath>(unit).unwrap().path();
        model.check_rest(&PathQuery::new(at(0, 0), at(11, 7)), path, 0);
    }
}

#[test]
fn any_speed_that_reflection_writes_in_mid_step_can_be_recovered_from() {
    for number in BAD_NUMBERS {
        for is_paused in [false, true] {
            let mut game = Game::drawn(".....");
            let unit = game.send(at(0, 0), at(4, 0), 5.0);
            game.tick();
            if is_paused {
                game.world_mut().resource_mut::<Time<Virtual>>().pause();
            }
            let set_speed = |game: &mut Game, speed| {
                game.change(unit, |follow: &mut FollowPath| {
                    *follow.path_mut::<f32>("speed").unwrap() = speed;
                });
            };
            set_speed(&mut game, number);
            game.tick();
            let leaps = number == f32::INFINITY && !is_paused;
            assert_eq!(game.position(unit).x, if leaps { 4.0 } else { 0.5 });
            game.world_mut().resource_mut::<Time<Virtual>>().unpause();
            set_speed(&mut game, 5.0);
            game.run_until(9, |game| game.status(unit) == PathStatus::Arrived);
        }
    }
}

#[test]
fn a_path_that_a_weighted_search_fails_to_better_no_longer_claims_to_be_the_cheapest() {
    let mut game = Game::drawn("..#../..#../.....");
    let unit = game.ask(at(0, 0), at(4, 0));
    game.tick();
    let greedy = SearchSettings::default().with_weight(Weight::new(50.0).unwrap());
    game.change(game.map, |settings: &mut SearchSettings| *settings = greedy);
    game.set(at(2, 0), TileCost::new(9));
    game.settle();
    let path = game.get::<ActivePath>(unit).unwrap().path();
    assert_ne!(path.guarantee(), Guarantee::Cheapest);
}

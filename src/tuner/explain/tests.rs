use core::time::Duration;

use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;

use super::*;
use crate::{grid::Edit as GridEdit, prelude::*, route::Validity, tuner::Tuner};

const fn at(x: u32, y: u32) -> TilePos {
    TilePos::new(x, y)
}

/// A four-way grid, with the first row at y = 0.
fn drawn(rows: &str) -> Grid {
    let rows: Vec<_> = rows.split('/').map(str::as_bytes).collect();
    let cost = |pos: TilePos| match rows[pos.y as usize][pos.x as usize] {
        b'#' => TileCost::WALL,
        b'.' => TileCost::PLAIN,
        digit => TileCost::new(digit - b'0'),
    };
    Grid::from_fn(
        TilemapSize::new(rows[0].len() as u32, rows.len() as u32),
        Topology::FOUR_WAY,
        cost,
    )
    .unwrap()
}

struct Game {
    app: App,
    map: Entity,
}

impl Game {
    fn new(rows: &str) -> Self {
        let (mut app, grid) = (App::new(), drawn(rows));
        let map = app
            .world_mut()
            .spawn((
                NavGrid::new(grid.topology().movement),
                grid.size(),
                Name::new("Ground"),
            ))
            .id();
        app.world_mut().spawn_batch(
            grid.positions()
                .map(|pos| (pos, TilemapId(map), grid.cost(pos).unwrap())),
        );
        app.add_plugins((MinimalPlugins, TilePathPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
                100,
            )))
            .insert_resource(Tuner {
                is_open: true,
                grid: Some(map),
                ..default()
            })
            .init_resource::<Journal>()
            .add_systems(Last, keep_journal);
        Self { app, map }
    }

    fn send(&mut self, from: TilePos, to: TilePos, more: impl Bundle) -> Entity {
        self.app
            .world_mut()
            .spawn((PathRequest::new(self.map, from, to), more))
            .id()
    }

    fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.app.update());
    }

    fn set(&mut self, pos: TilePos, cost: TileCost) {
        let mut tiles = self.app.world_mut().query::<(&TilePos, &mut TileCost)>();
        *tiles
            .iter_mut(self.app.world_mut())
            .find(|tile| *tile.0 == pos)
            .unwrap()
            .1 = cost;
        self.run(2);
    }

    fn journal(&self) -> &Journal {
        self.app.world().resource()
    }

    #[track_caller]
    fn expect(&self, unit: Entity, words: &str) {
        let reason = reason(self.app.world(), self.app.world().entity(unit));
        assert!(reason.contains(words), "{reason}");
    }
}

#[test]
fn each_reason_to_stand_is_named() {
    let mut game = Game::new("......#./########/........");
    let (map, legs) = (game.map, FollowPath::default());
    game.app
        .world_mut()
        .spawn((Occupant::new(map, at(4, 0)).in_team(1), Name::new("Orc")));
    let units = [
        (
            game.send(at(0, 0), at(5, 0), (legs, Occupant::new(map, at(0, 0)))),
            "no way round Orc",
        ),
        (game.send(at(0, 0), at(7, 0), legs), "cannot be reached"),
        (game.send(at(0, 0), at(6, 0), legs), "Goal::Near"),
        (game.send(at(0, 2), at(7, 2), ()), "no FollowPath"),
        (
            game.send(at(0, 2), at(7, 2), FollowPath::with_speed(0.0)),
            "speed of 0",
        ),
        (game.send(at(0, 2), at(1, 2), legs), "has arrived"),
        (
            game.send(at(0, 2), at(7, 2), bevy::ecs::entity_disabling::Disabled),
            "disabled",
        ),
    ];
    game.run(30);
    units
        .iter()
        .for_each(|&(unit, words)| game.expect(unit, words));
    game.expect(units[0].0, "is of another team");

    game.app.insert_resource(PathBudget::new(1));
    let late = [1, 2, 3, 4, 5].map(|x| game.send(at(x, 2), at(0, 2), ()));
    game.run(3);
    // The first has had its turn.
    let has_path = |unit: Entity| game.app.world().entity(unit).contains::<ActivePath>();
    assert_eq!(late.map(has_path), [true, false, false, false, false]);
    game.expect(late[4], "waited 3 ticks for the budget, behind 3 others");
    game.app.insert_resource(PathBudget::new(0));
    game.expect(late[4], "PathBudget is 0");
}

#[test]
fn each_repath_is_put_down_to_its_edit_among_others() {
    let mut game = Game::new("......./.#####./......./#######/.......");
    let unit = game.send(at(0, 0), at(6, 0), ());
    let [plain, mud, wall] = [TileCost::PLAIN, TileCost::new(9), TileCost::WALL];
    let edits = [
        (at(3, 0), mud),
        (at(3, 2), wall),
        (at(5, 0), wall),
        (at(3, 2), plain),
    ];
    game.run(2);
    for (x, (pos, cost)) in (0..).zip(edits) {
        game.set(at(x, 4), mud);
        game.set(pos, cost);
    }
    let repaths = &game.journal().units[&unit].repaths;
    let expected = [
        Cause::Order,
        Cause::Costlier(Edit(at(3, 0), Some([plain, mud]))),
        Cause::Broken(Edit(at(3, 2), Some([plain, wall]))),
        Cause::Broken(Edit(at(5, 0), Some([plain, wall]))),
        Cause::Eased(Edit(at(3, 2), Some([wall, plain]))),
    ];
    assert_eq!(
        Vec::from_iter(repaths.iter().rev().map(|it| it.cause)),
        expected
    );
    assert_eq!(repaths[1].outcome, Err(PathError::Unreachable));
}

#[test]
fn an_edit_flashes_the_paths_that_it_broke_and_those_that_it_left() {
    let mut game = Game::new("...../#####/.....");
    game.app.world_mut().resource_mut::<Journal>().is_flashing = true;
    [0, 2]
        .into_iter()
        .for_each(|y| _ = game.send(at(0, y), at(4, y), ()));
    game.run(2);
    game.set(at(2, 0), TileCost::WALL);
    let (_, paths) = game.journal().flash.as_ref().unwrap();
    let expected = |path: &Path| {
        if path.start().y == 0 {
            Validity::Blocked(2)
        } else {
            Validity::Valid
        }
    };
    assert!(
        paths.len() >= 3
            && paths
                .iter()
                .all(|(path, validity)| *validity == expected(path))
    );
    game.run(20);
    assert!(game.journal().flash.is_none());
}

#[test]
fn a_tile_names_the_layer_that_gave_its_cost_and_its_holder() {
    let mut game = Game::new(".3");
    let (map, world) = (game.map, game.app.world_mut());
    let bridges = world
        .spawn((
            TilemapSize::new(2, 1),
            NavLayer::new(map),
            Name::new("Bridges"),
        ))
        .id();
    world.spawn_batch([(at(0, 0), TilemapId(bridges), TileCost::new(2), Terrain(4))]);
    world.spawn((Occupant::new(map, at(1, 0)), Name::new("Orc")));
    game.run(2);
    let [first, second] = [0, 1].map(|x| {
        tile_facts(game.app.world(), map, at(x, 0))
            .unwrap()
            .join("\n")
    });
    assert!(
        ["cost 2", "Bridges", "Terrain 4"]
            .iter()
            .all(|it| first.contains(it))
            && !first.contains("Held"),
        "{first}"
    );
    assert!(
        ["cost 3", "Ground", "Held by Orc"]
            .iter()
            .all(|it| second.contains(it)),
        "{second}"
    );
}

#[test]
fn the_expected_route_shows_the_tiles_that_make_it_costlier() {
    let (grid, query) = (
        drawn("..9.5../#.###.#/#.....#"),
        PathQuery::new(at(0, 0), at(6, 0)),
    );
    let both = Alternative::new(&mut Searcher::default(), &grid, &query, at(3, 0)).unwrap();
    assert_eq!(
        [both.cheapest.cost, both.expected.cost],
        [10, 18].map(Cost::new)
    );
    assert_eq!([both.cheapest.own.len(), both.expected.own.len()], [8, 4]);
    assert_eq!(
        Vec::from_iter(both.costly_steps().map(|step| step.to)),
        [at(2, 0), at(4, 0)]
    );
}

#[test]
fn opening_a_breach_joins_the_two_sides_and_no_fewer_walls_would() {
    let mut rng = fastrand::Rng::with_seed(1);
    let rules = [
        Diagonals::Never,
        Diagonals::BothSidesOpen,
        Diagonals::OneSideOpen,
        Diagonals::Always,
    ];
    let (ends, mut most) = ([at(0, 0), at(4, 3)], 0);
    for diagonals in rules.repeat(10) {
        let cost = |pos| {
            if ends.contains(&pos) || rng.u8(..5) < 2 {
                TileCost::PLAIN
            } else {
                TileCost::WALL
            }
        };
        let grid = Grid::from_fn(TilemapSize::new(5, 4), Movement::new(diagonals), cost).unwrap();
        let joins = |opened: &[TilePos]| {
            let mut grid = grid.clone();
            grid.edit(
                opened
                    .iter()
                    .map(|&pos| GridEdit::Cost(pos, TileCost::PLAIN)),
            )
            .unwrap();
            grid.is_reachable(ends[0], ends[1])
        };
        let breach = Breach::find(&grid, ends[0], &ends[1].into()).unwrap();
        let walls: Vec<_> = grid.positions().filter(|&pos| !grid.is_open(pos)).collect();
        let chosen = |set: u32| {
            Vec::from_iter(
                (0..)
                    .zip(&walls)
                    .filter(|(bit, _)| set >> bit & 1 == 1)
                    .map(|it| *it.1),
            )
        };
        let mut smaller = (0..1_u32 << walls.len())
            .filter(|set| set.count_ones() as usize + 1 == breach.walls.len());
        assert!(
            joins(&breach.walls) && !smaller.any(|set| joins(&chosen(set))),
            "{diagonals:?}"
        );
        most = most.max(breach.walls.len());
    }
    assert!(most >= 3);
}

fn surveyed(
    grid: &Grid,
    goal: TilePos,
    formula: &str,
    landmarks: Option<Vec<TilePos>>,
) -> EstimateMap {
    let settings =
        SearchSettings::default().with_heuristic(Heuristic::Formula(formula.parse().unwrap()));
    let mut map = EstimateMap::new(
        grid,
        EstimateOf {
            goal,
            settings,
            landmarks,
        },
    );
    while !map.is_finished() {
        map.advance(Duration::ZERO);
    }
    map
}

#[test]
fn a_map_of_estimates_finds_where_they_are_too_high_or_inconsistent() {
    // The true costs are 0, 1, 2, 11 and 12.
    let grid = drawn("..9..");
    let tally = |formula| surveyed(&grid, at(0, 0), formula, None).tally;
    let counts = |formula| (tally(formula).too_high, tally(formula).inconsistent);
    assert_eq!(
        [counts("dx"), counts("2 * dx"), counts("max(0, dx - 3) * 5")],
        [(0, 0), (2, 3), (0, 1)]
    );
    assert_eq!(tally("dx ^ 2").highest, Some((2.0, at(2, 0))));
    assert_eq!(
        surveyed(&grid, at(0, 0), "dx", None).reading(at(3, 0)),
        Some([3, 11].map(Cost::new))
    );
    assert_eq!(surveyed(&drawn("#."), at(0, 0), "dx", None).tally.tiles, 0);
}

#[test]
fn a_landmark_behind_the_goal_gives_better_estimates_than_one_midway() {
    let grid = drawn("............/###########./............/.###########/............");
    let share = |sites: &[TilePos]| {
        surveyed(&grid, at(1, 0), "landmarks", Some(sites.to_vec()))
            .tally
            .mean_share()
    };
    let [none, midway, behind] = [share(&[]), share(&[at(6, 2)]), share(&[at(0, 0)])];
    assert!(
        none <= midway && midway + 0.1 < behind && behind > 0.98,
        "{none} {midway} {behind}"
    );
}

//! Maps whose edges are joined.

use crate::support::*;

#[test]
fn the_seam_is_as_inland() {
    let (grid, mut searcher) = (
        Model::open(12, 3).wrapping(Wrap::X).to_grid(),
        Searcher::default(),
    );
    let mut find = |from, goal: Goal| searcher.find(&grid, from, goal).unwrap();
    let path = find(at(10, 0), at(1, 1).into());
    assert_eq!(path.cost(), find(at(4, 0), at(7, 1).into()).cost());
    assert_eq!(
        (format!("{}", path.cost()), path.tiles()),
        (
            "3.41".into(),
            &[at(10, 0), at(11, 1), at(0, 1), at(1, 1)][..]
        )
    );
    assert_eq!(find(at(10, 0), Goal::within(at(1, 0), 0..=3)).steps(), 0);
    assert_eq!(find(at(10, 0), Goal::Near(at(13, 0))).end(), at(1, 0));
    assert_eq!(grid.distance(at(11, 0), at(0, 2)), Some(2));
}

#[test]
fn sight_and_lines_cross_the_seam() {
    let grid = Model::drawn("....#.....#./....#......./....#.......")
        .with(Topology::EIGHT_WAY)
        .wrapping(Wrap::X)
        .to_grid();
    assert!(
        grid.has_line_of_sight(at(9, 2), at(2, 1)) && !grid.has_line_of_sight(at(9, 0), at(1, 0))
    );
    let path = Searcher::default()
        .answer(&grid, &PathQuery::new(at(9, 2), at(2, 1)).smoothed())
        .unwrap();
    assert_eq!(
        Vec::from_iter(path.waypoints().iter().map(|it| it.tile)),
        [at(9, 2), at(2, 1)]
    );
}

#[test]
fn a_follower_keeps_its_pace_across_the_seam() {
    let mut game = Game::new(&Model::open(12, 12).wrapping(Wrap::Both));
    let unit = game.send(at(10, 1), at(2, 9), 2.0);
    let mut ticks = 0;
    while game.status(unit) != PathStatus::Arrived {
        let before = game.position(unit);
        game.tick();
        let moved = (game.position(unit) - before + 6.0).rem_euclid(Vec2::splat(12.0)) - 6.0;
        assert!(
            moved.length() < 0.201 && moved.x > 0.0 && moved.y < 0.0,
            "{moved}"
        );
        ticks += 1;
    }
    assert_eq!((ticks, game.position(unit)), (29, vec2(2.0, 9.0)));
    assert_eq!(game.state().world_to_tile(vec2(14.0, -3.0)), Some(at(2, 9)));
}

#[test]
fn a_map_whose_edges_do_not_fit_is_refused() {
    let rows = Topology::from(TilemapType::Hexagon(HexCoordSystem::RowOdd));
    let staggered = TilemapType::Isometric(IsoCoordSystem::Staggered).into();
    for (width, height, topology, wrap) in [
        (2, 9, Topology::FOUR_WAY, Wrap::X),
        (6, 5, rows, Wrap::Y),
        (6, 6, staggered, Wrap::X),
    ] {
        let model = Model::open(width, height).with(topology);
        assert_eq!(
            model.to_grid().with_wrap(wrap).err(),
            Some(GridError::CannotWrap)
        );
        let mut game = Game::new(&model);
        game.change(game.map, |nav: &mut NavGrid| nav.wrap = wrap);
        assert_eq!(game.rejections(3), [(game.map, GridError::CannotWrap)]);
        model.check_grid(game.grid());
    }
}

#[test]
fn units_replan_when_wrapping_is_turned_on_and_off() {
    let mut game = Game::drawn("..........");
    game.ask(at(1, 0), at(8, 0));
    for (wrap, cost) in [(Wrap::None, 7.0), (Wrap::X, 3.0), (Wrap::None, 7.0)] {
        game.change(game.map, |nav: &mut NavGrid| nav.wrap = wrap);
        assert_eq!(game.answers(), [Ok(cost)]);
    }
}

#[test]
fn a_unit_learns_of_a_shortcut_that_opens_beyond_the_seam() {
    let cost = |pos: TilePos| {
        if pos.y == 2 && pos.x != 4 {
            WALL
        } else {
            PLAIN
        }
    };
    let mut game = Game::new(
        &Model::from_fn(TilemapSize::new(100, 5), Topology::FOUR_WAY, cost).wrapping(Wrap::X),
    );
    let unit = game.ask(at(0, 0), at(0, 4));
    game.settle();
    assert_eq!(game.cost_left(unit), Some(12.0));
    game.set(at(99, 2), PLAIN);
    game.settle();
    assert_eq!(game.cost_left(unit), Some(6.0));
}

#[test]
fn the_hierarchy_gets_gates_on_both_sides_of_a_seam_that_opens() {
    let cost = |pos: TilePos| {
        if pos.x.is_multiple_of(48) {
            WALL
        } else {
            PLAIN
        }
    };
    let mut grid = Model::from_fn(TilemapSize::new(96, 3), Topology::FOUR_WAY, cost)
        .wrapping(Wrap::X)
        .to_grid();
    grid.finish_hierarchy();
    grid.set(at(0, 1), PLAIN).unwrap();
    let settings = SearchSettings::default().with_algorithm(Algorithm::Hierarchical);
    let query = PathQuery::new(at(60, 1), at(30, 1)).with_settings(settings);
    assert_eq!(cost_of(Searcher::default().answer(&grid, &query)), Ok(66.0));
}

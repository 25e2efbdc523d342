//! Gaps between floors, and chunks that are not loaded.

use crate::support::*;

/// Two floors of 4×3 with a column between: by `NavLayer`, or as chunks of which the middle is missing.
fn two_floors() -> [Game; 2] {
    let model = Model::open(9, 3);
    let mut floors = Game::new(&Model::open(4, 3));
    let upstairs = floors.spawn((
        TilemapSize::new(4, 3),
        NavLayer::new(floors.map).at(uvec2(5, 0)),
    ));
    Model::open(4, 3)
        .positions()
        .for_each(|pos| _ = floors.spawn((pos, TilemapId(upstairs), PLAIN)));
    let mut chunks = Game::unloaded(&model);
    [0, 5]
        .into_iter()
        .for_each(|x| _ = chunks.load(&model, ivec2(x, 0), TilemapSize::new(4, 3)));
    [floors, chunks].map(|mut game| {
        game.tick();
        game
    })
}

#[test]
fn no_profile_and_no_supposing_opens_a_gap() {
    for mut game in two_floors() {
        let flyer = game.spawn(NavProfile::new(game.map, Profile::flying()));
        game.spawn(PathRequest::new(flyer, at(0, 0), at(8, 0)));
        game.spawn(PathRequest::from_query(
            game.map,
            PathQuery::new(at(0, 0), at(8, 0)).supposing([(at(4, 0), PLAIN)]),
        ));
        assert_eq!(game.answers(), [Err(PathError::Unreachable); 2]);
        assert_eq!(
            game.find(at(0, 0), at(4, 0)),
            Err(PathError::GoalOffMap(at(4, 0)))
        );
    }
}

#[test]
fn no_range_nearness_or_sight_is_measured_across_a_gap() {
    for mut game in two_floors() {
        for goal in [
            Goal::Near(at(5, 1)),
            Goal::within(at(5, 1), 0..=4),
            Goal::in_sight(at(5, 1), 0..=4),
        ] {
            assert_eq!(game.find(at(3, 1), goal), Err(PathError::Unreachable));
        }
        assert!(!game.grid().has_line_of_sight(at(3, 1), at(5, 1)));

        game.spawn(NavPassage::new(
            game.map,
            Passage::TwoWayLink(Link::new(at(0, 0), at(8, 0))),
        ));
        game.tick();
        assert_eq!(
            game.find(at(3, 1), Goal::within(at(5, 1), 0..=2))
                .unwrap()
                .end(),
            at(7, 0)
        );
    }
}

#[test]
fn a_range_of_steps_goes_round_a_hole() {
    let mut model = Model::drawn("...../...../.....");
    [at(2, 0), at(2, 1)]
        .into_iter()
        .for_each(|pos| model.apply(Edit::Remove(pos)));
    let find = |steps| {
        Searcher::default().find(
            &model.to_grid(),
            at(1, 0),
            Goal::within(at(3, 0), 0..=steps),
        )
    };
    assert_eq!(
        [2, 5, 6].map(|steps| cost_of(find(steps))),
        [Ok(4.0), Ok(1.0), Ok(0.0)]
    );
}

#[test]
fn a_unit_in_a_wall_does_not_escape_to_another_floor() {
    for mut game in two_floors() {
        Model::open(4, 3)
            .positions()
            .for_each(|pos| game.set(pos, WALL));
        let unit = game.spawn((Occupant::new(game.map, at(3, 1)), EscapeWalls));
        game.run(20);
        assert_eq!(game.get::<Occupant>(unit).unwrap().tile, at(3, 1));
    }
}

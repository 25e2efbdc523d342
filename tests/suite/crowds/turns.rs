//! One resolved step for everyone, in a turn-based game.

use bevy_tilepath::plugin::Step;

use super::*;

fn pawn(game: &mut Game, from: TilePos, to: TilePos) -> Entity {
    let (unit, occupant) = (game.ask(from, to), Occupant::new(game.map, from));
    game.entity(unit).insert(occupant).id()
}

fn take_turn(game: &mut Game) -> Vec<(Entity, Step)> {
    game.tick();
    game.world_mut()
        .run_system_cached(|mut turns: Turns| turns.step_all())
        .unwrap()
}

#[test]
fn a_column_steps_as_one() {
    let mut game = Game::drawn("......");
    let units = [0, 1, 2].map(|x| pawn(&mut game, at(x, 0), at(x + 3, 0)));
    assert_eq!([(); 4].map(|()| take_turn(&mut game).len()), [3, 3, 3, 0]);
    assert_eq!(
        units.map(|unit| game.status(unit)),
        [PathStatus::Arrived; 3]
    );
}

#[test]
fn pawns_get_past_one_another_a_legal_step_at_a_time() {
    for (rows, trips, most) in [
        ("........./####.####", &[(0, 0), (8, 0)][..], 16),
        (
            "...#.../......./...#...",
            &[(0, 0), (0, 1), (0, 2), (6, 0), (6, 1), (6, 2)],
            30,
        ),
    ] {
        let model = Model::drawn(rows);
        let mut game = Game::new(&model);
        let goal = |&(x, y): &(u32, u32)| at(model.size.x - 1 - x, y);
        let mut tiles: Vec<_> = trips.iter().map(|&(x, y)| at(x, y)).collect();
        let units: Vec<_> = trips
            .iter()
            .map(|trip| pawn(&mut game, at(trip.0, trip.1), goal(trip)))
            .collect();
        for _ in 0..most {
            let steps = take_turn(&mut game);
            for &(unit, Step { from, to, .. }) in &steps {
                let tile = &mut tiles[units.iter().position(|&it| it == unit).unwrap()];
                assert_eq!(std::mem::replace(tile, to), from);
                assert!(model.steps(from).iter().any(|step| step.0 == to));
                assert!(
                    steps
                        .iter()
                        .all(|other| (other.1.from, other.1.to) != (to, from))
                );
            }
            assert!((1..tiles.len()).all(|index| !tiles[..index].contains(&tiles[index])));
        }
        assert_eq!(tiles, Vec::from_iter(trips.iter().map(goal)), "{rows}");
        assert!(
            units
                .iter()
                .all(|&unit| game.status(unit) == PathStatus::Arrived)
        );
    }
}

#[test]
fn a_unit_whose_turn_it_is_not_stays_and_is_gone_round() {
    let mut game = Game::drawn("...../.....");
    let (mover, other) = (
        pawn(&mut game, at(0, 0), at(4, 0)),
        pawn(&mut game, at(2, 0), at(2, 1)),
    );
    for _ in 0..7 {
        game.tick();
        let step = |In(unit): In<Entity>, mut turns: Turns| turns.step([unit]);
        let steps = game
            .world_mut()
            .run_system_cached_with(step, mover)
            .unwrap();
        assert!(steps.iter().all(|step| step.0 == mover));
    }
    let tile = |unit| game.get::<Occupant>(unit).unwrap().tile;
    assert_eq!([mover, other].map(tile), [at(4, 0), at(2, 0)]);
}

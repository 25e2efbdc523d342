//! Following another entity.

use crate::support::*;

fn pursue(game: &mut Game, pursue: Pursue, speed: f32) -> Entity {
    let unit = game.send(at(0, 0), at(0, 0), speed);
    game.entity(unit).insert(pursue).id()
}

fn arrivals(news: Vec<(Entity, News)>) -> Vec<TilePos> {
    let tile = |(_, news)| match news {
        News::Arrived(tile) => Some(tile),
        _ => None,
    };
    news.into_iter().filter_map(tile).collect()
}

#[test]
fn a_pursuer_catches_up_each_time_and_keeps_its_distance() {
    let mut game = Game::drawn("S........");
    let target = game.spawn(Transform::default());
    pursue(&mut game, Pursue::within(target, 2..=3), 10.0);
    for (x, stops) in [
        (6.0, vec![at(3, 0)]),
        (5.0, vec![]),
        (8.0, vec![at(5, 0)]),
        (6.0, vec![at(4, 0)]),
    ] {
        game.entity(target).insert(Transform::from_xyz(x, 0.0, 0.0));
        assert_eq!(arrivals((0..6).flat_map(|_| game.tick()).collect()), stops);
    }
}

#[test]
fn a_lost_target_is_a_failure_until_there_is_another() {
    let mut game = Game::drawn("S....");
    let target = game.spawn(at(4, 0));
    let unit = pursue(&mut game, Pursue::new(target), 4.0);
    assert_eq!(game.answers(), [Ok(3.0)]);
    game.entity(target).despawn();
    assert_eq!(game.answers(), [Err(PathError::TargetLost)]);
    game.set(at(4, 0), TileCost::new(2));
    assert!((0..9).all(|_| game.tick().is_empty()));
    let target = game.spawn(at(4, 0));
    game.entity(unit).insert(Pursue::new(target));
    assert_eq!(game.answers(), [Ok(2.0)]);
}

#[test]
fn a_target_that_moves_on_every_tick_neither_starves_nor_stalls_its_pursuer() {
    let mut game = Game::drawn(&".".repeat(200)).with_budget(20);
    // Tile by tile, each search takes several ticks.
    let (map, unpruned) = (
        game.map,
        SearchSettings::default().with_pruning(Pruning::Off),
    );
    game.entity(map).insert(unpruned);
    let target = game.spawn(at(199, 0));
    let unit = pursue(&mut game, Pursue::new(target), 3.0);
    let (mut answers, mut moves) = (0, Vec::new());
    for tick in 0..200 {
        game.entity(target).insert(at(199 - tick % 7, 0));
        let before = game.position(unit).x;
        answers += game.answers().len();
        moves.push(game.position(unit).x - before);
    }
    assert!((2..50).contains(&answers), "{answers}");
    assert_eq!(moves[0], 0.0);
    assert!(
        moves[50..].iter().all(|moved| (moved - 0.3).abs() < 0.001),
        "{moves:?}"
    );
}

#[test]
fn reaching_where_the_target_used_to_be_is_no_arrival() {
    let mut game = Game::drawn("S.......");
    let target = game.spawn(at(3, 0));
    let unit = pursue(&mut game, Pursue::new(target), 10.0);
    game.tick();
    game.entity(target).insert(at(7, 0));
    let mut game = game.with_budget(0);
    assert!((0..5).all(|_| game.tick().is_empty()));
    let mut game = game.with_budget(1000);
    let news = game.run_until(5, |game| game.status(unit) == PathStatus::Arrived);
    assert_eq!(arrivals(news), [at(6, 0)]);
}

#[test]
fn a_pursuer_on_rough_ground_seldom_waits_for_its_long_searches() {
    let mut game = Game::new(&Model::rough(60)).with_budget(500);
    let target = game.spawn(at(59, 0));
    let unit = pursue(&mut game, Pursue::new(target), 4.0);
    game.entity(target).insert(at(59, 59));
    game.run_until(100, |game| game.status(unit) == PathStatus::Walking);
    let (mut answers, mut pauses) = (0, 0);
    for tick in 0..200_u32 {
        game.entity(target)
            .insert(at(59, (tick % 100).abs_diff(50)));
        let before = game.position(unit);
        answers += game.answers().len();
        pauses += u32::from(game.position(unit) == before);
    }
    assert!(
        (5..150).contains(&answers) && pauses <= 10,
        "{answers} answers, {pauses} pauses"
    );
}

#[test]
fn a_unit_that_stops_pursuing_a_lost_target_carries_out_its_request() {
    let mut game = Game::drawn("S....");
    let target = game.spawn(at(4, 0));
    let unit = pursue(&mut game, Pursue::new(target), 10.0);
    game.tick();
    game.entity(target).despawn();
    assert_eq!(game.answers(), [Err(PathError::TargetLost)]);
    game.entity(unit).remove::<Pursue>();
    assert_eq!(game.arrivals(9), [at(3, 0)]);
}

#[test]
fn a_target_off_the_map_is_not_a_lost_one() {
    let mut game = Game::drawn("S....");
    let target = game.spawn(Transform::from_xyz(9.0, 0.0, 0.0));
    pursue(&mut game, Pursue::new(target), 10.0);
    assert_eq!(game.answers(), [Err(PathError::GoalOffMap(at(9, 0)))]);
    game.entity(target)
        .insert(Transform::from_xyz(4.0, 0.0, 0.0));
    assert_eq!(game.answers(), [Ok(3.0)]);
}

#[test]
fn a_new_target_that_is_already_in_reach_is_caught() {
    let mut game = Game::drawn("...");
    let unit = game.send(at(1, 0), at(1, 0), 4.0);
    for x in [0, 2, 2] {
        let target = game.spawn(at(x, 0));
        game.entity(unit).insert(Pursue::new(target));
        assert_eq!(game.arrivals(5), [at(1, 0)]);
    }
}

#[test]
fn a_former_pursuer_walks_on_to_where_it_last_saw_its_target() {
    let mut game = Game::drawn("..#...");
    let (unit, target) = (game.send(at(0, 0), at(0, 0), 9.0), game.spawn(at(1, 0)));
    game.entity(unit).insert(Pursue::new(target));
    assert_eq!(game.arrivals(3), [at(0, 0)]);
    game.entity(target).insert(at(5, 0));
    assert_eq!(game.answers(), [Err(PathError::Unreachable)]);
    game.entity(unit).remove::<Pursue>();
    game.set(at(2, 0), PLAIN);
    assert_eq!(game.arrivals(9), [at(4, 0)]);
}

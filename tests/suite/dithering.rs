//! Units whose cheapest way keeps changing sides.

use crate::support::*;

#[test]
fn a_unit_arrives_however_often_the_cheapest_way_changes_sides() {
    for (period, has_body, hindrance) in [3, 10, 25]
        .into_iter()
        .flat_map(|period| {
            [false, true].map(|body| [TileCost::new(200), WALL].map(|cost| (period, body, cost)))
        })
        .flatten()
    {
        let ring = |pos: TilePos| {
            if pos.x.is_multiple_of(20) || pos.y.is_multiple_of(10) {
                PLAIN
            } else {
                WALL
            }
        };
        let mut game = Game::new(&Model::from_fn(
            TilemapSize::new(21, 11),
            Topology::default(),
            ring,
        ));
        let (map, unit) = (game.map, game.send(at(10, 0), at(10, 10), 4.0));
        if has_body {
            game.entity(unit).insert(Occupant::new(map, at(10, 0)));
        }
        let mut gates = [PLAIN, hindrance];
        let has_arrived = (0..3000).any(|tick| {
            if tick % period == 0 {
                gates.reverse();
                game.set(at(7, 10), gates[0]);
                // The way by the east is always open.
                game.set(
                    at(13, 10),
                    if hindrance == WALL {
                        TileCost::new(40)
                    } else {
                        gates[1]
                    },
                );
            }
            !game.arrivals(1).is_empty()
        });
        assert!(
            has_arrived,
            "{period} {has_body} {hindrance:?} {}",
            game.position(unit)
        );
    }
}

/// Two ways from the bottom to the top, each with a door, and a far longer one that stays open.
fn two_doors(scale: u32) -> (Game, Entity, [TilePos; 2]) {
    let (width, height) = (100 * scale, 10 * scale);
    let ways = |pos: TilePos| {
        let is_upright = [0, 2 * height, width].contains(&pos.x);
        let is_level = pos.y.is_multiple_of(height);
        if is_upright || is_level { PLAIN } else { WALL }
    };
    let size = TilemapSize::new(width + 1, height + 1);
    let mut game = Game::new(&Model::from_fn(size, Topology::default(), ways));
    let unit = game.send(at(height, 0), at(height, height), 4.0 * scale as f32);
    (game, unit, [0, 2 * height].map(|x| at(x, height - 1)))
}

#[test]
fn a_unit_arrives_though_two_doors_shut_in_turn() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for (scale, budget) in [(1, u32::MAX), (12, 400)] {
        for (periods, has_body) in [3..=3, 10..=10, 25..=25, 2..=20]
            .into_iter()
            .flat_map(|it| [(it.clone(), false), (it, true)])
        {
            let (game, unit, mut doors) = two_doors(scale);
            let mut game = game.with_budget(budget);
            if has_body {
                let body = Occupant::new(game.map, PathRequest::HERE);
                game.entity(unit).insert(body);
            }
            let mut next = 0;
            let has_arrived = (0..600).any(|tick| {
                if tick == next {
                    next += rng.u32(periods.clone());
                    doors.reverse();
                    game.set(doors[0], PLAIN);
                    game.set(doors[1], WALL);
                }
                !game.arrivals(1).is_empty()
            });
            assert!(
                has_arrived,
                "{scale} {periods:?} {has_body} {}",
                game.position(unit)
            );
        }
    }
}

#[test]
fn a_unit_gives_up_on_a_door_that_stays_shut() {
    let (mut game, unit, mut doors) = two_doors(1);
    let is_at_a_door = (0..30).any(|_| {
        doors.reverse();
        game.set(doors[0], PLAIN);
        game.set(doors[1], WALL);
        game.run(5);
        game.status(unit) == PathStatus::Waiting
    });
    assert!(is_at_a_door);
    assert_eq!(game.arrivals(150), [at(10, 10)]);
}

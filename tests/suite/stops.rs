//! Orders with several goals, and orders that follow one another.

use std::time::Duration;

use bevy::time::TimeUpdateStrategy;

use crate::support::*;

#[test]
fn stops_are_visited_in_order_and_more_can_be_added() {
    let mut game = Game::drawn("..../....");
    let unit = game.send(at(0, 0), at(0, 0), 5.0);
    game.entity(unit)
        .insert(Stops::new([at(3, 0), at(3, 1), at(0, 1)]));
    assert_eq!(game.arrivals(40), [at(3, 0), at(3, 1), at(0, 1)]);
    game.change(unit, |stops: &mut Stops| stops.goals.push(at(2, 0).into()));
    assert_eq!(game.arrivals(40), [at(2, 0)]);
    game.change(unit, |request: &mut PathRequest| {
        request.goal = at(0, 0).into()
    });
    assert_eq!(game.arrivals(40), [at(0, 0)]);
}

#[test]
fn a_patrol_goes_on_after_a_pursuit() {
    let mut game = Game::drawn("..../....");
    let (unit, prey) = (game.send(at(0, 0), at(0, 0), 5.0), game.spawn(at(0, 1)));
    game.entity(unit)
        .insert(Stops::patrol([at(3, 0), at(0, 0)]));
    assert_eq!(game.arrivals(21), [at(3, 0), at(0, 0), at(3, 0)]);
    game.entity(unit).insert(Pursue::within(prey, 0..=0));
    assert_eq!(game.arrivals(20), [at(0, 1)]);
    game.entity(unit).remove::<Pursue>();
    assert_eq!(game.arrivals(10), [at(0, 0), at(3, 0)]);
}

#[test]
fn pace_does_not_depend_on_the_frame_rate() {
    for (has_stops, has_body, rate) in [false, true]
        .into_iter()
        .flat_map(|a| [false, true].map(|b| [10, 24, 144].map(|rate| (a, b, rate))))
        .flatten()
    {
        let mut game = Game::drawn("....");
        game.insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / rate,
        ));
        let (map, unit) = (game.map, game.send(at(0, 0), at(3, 0), 7.0));
        let turn_round = |on: On<Arrived>, mut request: Single<&mut PathRequest>| {
            request.goal = at(3 - on.tile.x, 0).into()
        };
        if has_body {
            game.entity(unit).insert(Occupant::new(map, at(0, 0)));
        }
        if has_stops {
            game.entity(unit)
                .insert(Stops::patrol([at(3, 0), at(0, 0)]));
        } else {
            game.entity(unit).observe(turn_round);
        }
        // 7 × 31 / 3 = 72.3.
        assert_eq!(
            game.arrivals(31 * rate).len(),
            72,
            "{has_stops} {has_body} {rate}"
        );
    }
}

#[test]
fn a_stop_that_is_repeated_is_arrived_at_again() {
    let mut game = Game::drawn("....");
    let (unit, stops) = (
        game.send(at(0, 0), at(0, 0), 5.0),
        [2, 2, 2, 0].map(|x| at(x, 0)),
    );
    game.entity(unit).insert(Stops::new(stops));
    assert_eq!(game.arrivals(40), stops);
}

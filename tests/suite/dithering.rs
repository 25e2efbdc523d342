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

//! Many units with one goal.

use super::*;

const SPOT: TilePos = at(30, 15);

/// A hundred idle units, some way from the spot.
fn hundred(topology: Topology) -> (Crowd, Vec<Entity>) {
    let mut crowd = Crowd::new(Model::open(46, 31).with(topology));
    let units = (0..100)
        .map(|n| crowd.add(at(n % 10, 10 + n / 10)))
        .collect();
    (crowd, units)
}

fn order(crowd: &mut Crowd, order: GroupOrder) {
    crowd.world_mut().commands().queue(order);
}

fn assert_each_arrived_once(crowd: &Crowd, units: &[Entity]) {
    let (mut arrived, mut units) = (
        Vec::from_iter(crowd.arrivals.iter().map(|it| it.0)),
        units.to_vec(),
    );
    arrived.sort();
    units.sort();
    assert_eq!(arrived, units);
}

#[test]
fn a_hundred_gather_near_a_spot_or_within_range_of_it() {
    for topology in each_shape() {
        for (goal, radius) in [
            (Goal::Near(SPOT), 10),
            (Goal::within(SPOT, 0..=12), 12),
            (Goal::within(SPOT, 0..=7), 7),
        ] {
            let (mut crowd, units) = hundred(topology);
            units
                .iter()
                .for_each(|&unit| _ = crowd.order(unit, goal.clone()));
            crowd.all_arrive(300);
            crowd.comes_to_rest(150);
            assert_each_arrived_once(&crowd, &units);
            let furthest = crowd
                .tiles()
                .into_iter()
                .map(|tile| crowd.model.separation(tile, SPOT).0)
                .max();
            assert!(furthest <= Some(radius), "{}", crowd.picture());
        }
    }
}

#[test]
fn those_left_out_of_one_tile_say_who_has_it() {
    for topology in each_shape() {
        let (mut crowd, units) = hundred(topology);
        units.iter().for_each(|&unit| _ = crowd.order(unit, SPOT));
        crowd.comes_to_rest(300);
        let [(first, _)] = crowd.arrivals[..] else {
            panic!("{:?}", crowd.arrivals)
        };
        for unit in units.into_iter().filter(|&unit| unit != first) {
            assert_eq!(
                crowd.status(unit),
                PathStatus::Blocked { by: first },
                "{}",
                crowd.picture()
            );
        }
    }
}

#[test]
fn early_ones_do_not_wall_the_rest_out_of_a_room() {
    let mut crowd =
        Crowd::drawn("........#..../........#..../............./........#..../........#....");
    let room: Vec<_> = crowd.model.positions().filter(|pos| pos.x > 8).collect();
    let units: Vec<_> = (0..20).map(|n| crowd.add(at(n % 4, n / 4))).collect();
    order(
        &mut crowd,
        GroupOrder::new(units.clone(), Goal::any_of(room)),
    );
    crowd.run(1);
    crowd.all_arrive(250);
    crowd.comes_to_rest(60);
    assert_each_arrived_once(&crowd, &units);
    assert!(crowd.tiles().iter().all(|tile| tile.x > 8));
}

#[test]
fn one_call_gathers_mixed_sizes_and_they_share_the_search() {
    for topology in each_shape() {
        // The second click is on a wall.
        for click in [SPOT, at(23, 3)] {
            let mut crowd = Crowd::new(wall_with_gap(TilemapSize::new(46, 31), 8, topology));
            let mut units: Vec<_> = (0..40).map(|n| crowd.add(at(n % 4, 10 + n / 4))).collect();
            units.extend((0..6).map(|n| crowd.add_sized(at(8, 4 + 4 * n), 2)));
            order(&mut crowd, GroupOrder::near(units.clone(), click));
            crowd.run(2);
            assert!(crowd.stats().searches <= 2, "{:?}", crowd.stats());
            crowd.all_arrive(400);
            crowd.comes_to_rest(100);
            assert_each_arrived_once(&crowd, &units);
            let is_near = |tile: &TilePos| crowd.model.separation(*tile, click).0 <= 14;
            assert!(crowd.tiles().iter().all(is_near), "{}", crowd.picture());
        }
    }
}

#[test]
fn a_group_that_is_sent_on_and_back_gathers_each_time() {
    let (mut crowd, units) = hundred(Topology::EIGHT_WAY);
    for spot in [SPOT, at(33, 17), at(0, 0), SPOT] {
        crowd.arrivals.clear();
        order(&mut crowd, GroupOrder::near(units.clone(), spot));
        crowd.run(1);
        crowd.all_arrive(300);
        assert_each_arrived_once(&crowd, &units);
    }
}

#[test]
fn a_group_order_passes_over_the_dead_and_rejects_what_is_no_unit() {
    let mut crowd = Crowd::new(Model::open(9, 9));
    let (unit, dead, rock) = (crowd.add(at(0, 0)), crowd.spawn(()), crowd.spawn(()));
    crowd.entity(dead).despawn();
    order(&mut crowd, GroupOrder::near([dead, rock, unit], at(4, 4)));
    let rejected = crowd.rejections(20);
    assert!(matches!(rejected[..], [(entity, GridError::Misplaced { .. })] if entity == rock));
    assert_eq!(crowd.tile_of(unit), at(4, 4));
}

#[test]
fn a_group_gathers_evenly_round_a_spot_on_a_seam() {
    let mut crowd = Crowd::new(Model::open(30, 12).wrapping(Wrap::X));
    let units: Vec<_> = (0..20)
        .map(|n| crowd.send(at(8 + n % 4, 2 + n / 4), Goal::Near(at(0, 6))))
        .collect();
    crowd.all_arrive(300);
    assert!(
        units
            .iter()
            .all(|&unit| crowd.model.separation(crowd.tile_of(unit), at(0, 6)).0 <= 3)
    );
    assert!(
        units
            .iter()
            .filter(|&&unit| crowd.tile_of(unit).x > 15)
            .count()
            >= 5
    );
}

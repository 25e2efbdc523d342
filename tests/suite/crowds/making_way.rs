//! Default occupants, with no other code.

use super::*;

#[test]
fn two_take_turns_at_a_door() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(Model::drawn("...#.../......./...#...").with(topology));
        crowd.send(at(0, 0), at(6, 0));
        crowd.send(at(6, 2), at(0, 2));
        crowd.all_arrive(45);
    }
}

#[test]
fn units_take_turns_on_a_stair() {
    for each_way in [1, 3] {
        let mut model = Model::drawn("....#..../....#..../....#....");
        let stair = Link::new(at(3, 1), at(5, 1));
        [stair, stair.reversed()]
            .into_iter()
            .for_each(|link| model.apply(Edit::Link(link)));
        let mut crowd = Crowd::new(model);
        for y in 0..each_way {
            crowd.send(at(0, y), at(8, y));
            crowd.send(at(8, 2 - y), at(0, 2 - y));
        }
        crowd.all_arrive(50 * each_way);
    }
}

#[test]
fn one_waits_in_a_bay_for_the_other_to_pass() {
    for bay in ["####.####", "#.#######"] {
        let mut crowd = Crowd::drawn(&format!("........./{bay}"));
        crowd.send(at(0, 0), at(8, 0));
        crowd.send(at(8, 0), at(0, 0));
        crowd.all_arrive(70);
        crowd.comes_to_rest(0);
    }
}

#[test]
fn an_idle_unit_steps_aside_and_goes_back() {
    let mut crowd = Crowd::drawn("S.I.G/..#..");
    let idler = crowd.add(at(2, 0));
    crowd.send(at(0, 0), at(4, 0));
    crowd.all_arrive(16);
    crowd.comes_to_rest(20);
    assert_eq!(crowd.tile_of(idler), at(2, 0));
}

#[test]
fn a_unit_that_has_arrived_makes_way_goes_back_and_arrives_only_once() {
    let mut crowd = Crowd::drawn("S.I.G/..#..");
    let first = crowd.send(at(1, 1), at(2, 0));
    crowd.all_arrive(10);
    let second = crowd.send(at(0, 0), at(4, 0));
    crowd.comes_to_rest(40);
    assert_eq!(crowd.tiles(), [at(2, 0), at(4, 0)]);
    assert_eq!(crowd.arrivals, [(first, at(2, 0)), (second, at(4, 0))]);
}

#[test]
fn carts_keep_delivering_to_one_tile() {
    let mut crowd = Crowd::drawn("m....#/m....D/m....#");
    let (depot, mut loads) = (at(5, 1), [0; 3]);
    let carts = [0, 1, 2].map(|y| crowd.send(at(0, y), depot));
    for _ in 0..1200 {
        crowd.tick();
        for (cart, tile) in std::mem::take(&mut crowd.arrivals) {
            let y = carts.iter().position(|&it| it == cart).unwrap();
            loads[y] += u32::from(tile == depot);
            crowd.order(
                cart,
                if tile == depot {
                    at(0, y as u32)
                } else {
                    depot
                },
            );
        }
    }
    // Alone, a cart would deliver 40 to 48.
    assert!(loads.iter().all(|&count| count >= 25), "{loads:?}");
}

#[test]
fn armies_cross_through_a_gap() {
    for topology in each_shape() {
        for (files, ranks, gap, most) in [(4, 1, 2, 120), (10, 5, 12, 250)] {
            let mut crowd = Crowd::new(wall_with_gap(TilemapSize::new(31, 20), gap, topology));
            for (x, y) in (0..ranks).flat_map(|x| (5..5 + files).map(move |y| (x, y))) {
                crowd.send(at(x, y), at(31 - ranks + x, y));
                crowd.send(at(30 - x, y), at(ranks - 1 - x, y));
            }
            crowd.all_arrive(most);
            crowd.comes_to_rest(100);
        }
    }
}

#[test]
fn smoothed_paths_that_cross_keep_apart() {
    for delay in 0..12 {
        let mut crowd = Crowd::new(Model::open(10, 10));
        crowd.insert_resource(TimeUpdateStrategy::ManualDuration(Game::TICK / 4));
        for (from, to) in [(at(9, 8), at(1, 1)), (at(2, 5), at(9, 6))] {
            let unit = crowd.send(from, to);
            crowd.change(unit, |request: &mut PathRequest| {
                request.query = request.query.clone().smoothed()
            });
            crowd.run(3 * delay);
        }
        crowd.all_arrive(150);
    }
}

#[test]
fn a_column_walks_with_no_gaps() {
    let mut crowd = Crowd::new(Model::open(40, 1));
    (0..10).for_each(|x| _ = crowd.send(at(x, 0), at(x + 30, 0)));
    // 30 steps at 4 a second.
    assert_eq!(crowd.all_arrive(80), 75);
}

#[test]
fn the_fast_overtake_the_slow() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(Model::open(40, 3).with(topology));
        let (slow, fast) = (
            crowd.send(at(3, 1), at(39, 1)),
            crowd.send(at(0, 1), at(38, 1)),
        );
        crowd.entity(slow).insert(FollowPath::with_speed(1.0));
        crowd.run_until(110, |crowd| crowd.has_arrived(fast));
    }
}

#[test]
fn a_pursuer_in_a_corridor_catches_up_without_halting() {
    let mut crowd = Crowd::new(Model::open(60, 1));
    let (prey, pursuer) = (
        crowd.send(at(8, 0), at(59, 0)),
        crowd.send(at(0, 0), at(0, 0)),
    );
    crowd.entity(prey).insert(FollowPath::with_speed(2.0));
    crowd.entity(pursuer).insert(Pursue::new(prey));
    crowd.tick();
    for _ in 0..50 {
        let before = crowd.position(pursuer);
        crowd.tick();
        assert!(crowd.position(pursuer).x > before.x);
        if !crowd.arrivals.is_empty() {
            break;
        }
    }
    assert_eq!(crowd.arrivals.len(), 1);
    assert!(
        crowd.arrivals[0].0 == pursuer && crowd.position(prey).x - crowd.position(pursuer).x <= 2.0
    );
}

#[test]
fn a_pursuer_arrives_on_any_side_of_a_large_target() {
    for (from, end) in [
        (at(9, 4), at(6, 4)),
        (at(0, 5), at(3, 5)),
        (at(5, 9), at(5, 6)),
    ] {
        let mut crowd = Crowd::new(Model::open(10, 10).with(Topology::FOUR_WAY));
        let (target, pursuer) = (crowd.add_sized(at(4, 4), 2), crowd.send(from, from));
        crowd.entity(pursuer).insert(Pursue::new(target));
        crowd.comes_to_rest(10);
        assert_eq!(crowd.arrivals, [(pursuer, end)]);
        assert_eq!(crowd.tile_of(target), at(4, 4));
    }
}

#[test]
fn two_that_avoid_all_others_swap_places() {
    for topology in each_shape() {
        for apart in [1, 4] {
            let mut crowd = Crowd::new(Model::open(7, 3).with(topology));
            for (from, to) in [(1, 1 + apart), (1 + apart, 1)] {
                let unit = crowd.send(at(from, 1), at(to, 1));
                crowd.with(unit, |it| it.avoiding(Avoid::Always));
            }
            crowd.all_arrive(25);
        }
    }
}

#[test]
fn large_and_small_units_pass_in_a_gap_that_fits_one() {
    for topology in [Topology::FOUR_WAY, Topology::EIGHT_WAY] {
        for sizes in [[2, 1], [1, 2], [2, 2], [3, 2]] {
            let gap = u32::from(sizes[0].max(sizes[1]));
            let mut crowd = Crowd::new(wall_with_gap(TilemapSize::new(21, 12), gap, topology));
            for (size, (from, to)) in sizes.into_iter().zip([(1, 17), (17, 1)]) {
                let unit = crowd.add_sized(at(from, 5), size);
                crowd.order(unit, at(to, 5));
            }
            crowd.all_arrive(120);
        }
    }
}

#[test]
fn a_large_unit_walks_through_an_idle_crowd() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(Model::open(20, 12).with(topology));
        let idlers = crowd
            .model
            .positions()
            .filter(|pos| (7..13).contains(&pos.x) && (pos.x + pos.y) % 2 == 0);
        idlers.for_each(|pos| _ = crowd.add(pos));
        let ogre = crowd.add_sized(at(2, 5), 2);
        crowd.order(ogre, at(17, 5));
        crowd.all_arrive(120);
        crowd.comes_to_rest(200);
    }
}

#[test]
fn followers_of_two_fields_cross_at_a_door() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(wall_with_gap(TilemapSize::new(61, 8), 2, topology));
        for (from, to) in [(1, 60), (59, 0)] {
            let field = NavField::towards(crowd.map, (0..8).map(|y| at(to, y)));
            let field = crowd.spawn(field);
            for tile in (0..8).map(|y| at(from, y)) {
                let unit = crowd.add(tile);
                crowd.entity(unit).insert(FollowField::new(field, tile));
            }
        }
        crowd.all_arrive(300);
        crowd.comes_to_rest(50);
        assert!(crowd.tiles().iter().all(|tile| tile.x % 60 == 0));
    }
}

#[test]
fn occupants_search_as_others_do_and_a_lone_one_walks_the_cheapest_path() {
    let mut crowd = Crowd::new(Model::rough(40));
    let (from, to) = (at(0, 0), at(39, 39));
    let best = crowd.model.best(&PathQuery::new(from, to)).unwrap().cost;
    crowd.game.send(from, to, 0.0);
    crowd.settle();
    let searches = crowd.stats().searches;
    let unit = crowd.send(from, to);
    crowd.run_until(500, |crowd| crowd.has_arrived(unit));
    assert_eq!(crowd.get::<Journey>(unit).unwrap().spent(), best);
    assert_eq!(crowd.stats().searches, searches);
}

#[test]
fn a_unit_that_waits_aside_for_a_large_one_says_so() {
    let mut crowd = Crowd::drawn("............../............../######.#######");
    let (small, large) = (crowd.send(at(5, 0), at(0, 0)), crowd.add_sized(at(0, 0), 2));
    crowd.order(large, at(12, 0));
    let (mut still, mut has_queued) = (0, false);
    for _ in 0..100 {
        let before = crowd.position(small);
        crowd.game.tick();
        still = if crowd.position(small) == before && crowd.status(small) == PathStatus::Walking {
            still + 1
        } else {
            0
        };
        has_queued |= crowd.position(small).y == 2.0
            && crowd.status(small) == PathStatus::Queuing { behind: large };
        assert!(still < 5);
    }
    assert!(has_queued && crowd.status(small) == PathStatus::Arrived);
}

//! Who makes way for whom, and what a unit says when nobody does.

use super::*;

const SQUEEZES: Stance = Stance::Squeezes { slowdown: 3.0 };

/// The ways in which a unit may refuse to make way for a default one.
const REFUSALS: [fn(Occupant) -> Occupant; 3] = [
    |it| it.with_stance(Stance::HoldsGround),
    |it| it.in_team(1),
    |it| it.with_rank(1),
];

#[test]
fn a_unit_goes_round_one_that_will_not_move() {
    for refusal in REFUSALS {
        let mut crowd = Crowd::drawn(&format!("S.I.G/{}.....", "..#../".repeat(9)));
        let guard = crowd.add(at(2, 0));
        crowd.with(guard, refusal);
        let unit = crowd.send(at(0, 0), at(4, 0));
        crowd.run_until(90, |crowd| {
            assert_eq!(crowd.tile_of(guard), at(2, 0));
            crowd.has_arrived(unit)
        });
    }
}

#[test]
fn a_unit_that_stands_says_why() {
    for refusal in REFUSALS {
        let mut crowd = Crowd::drawn("......");
        let guard = crowd.add(at(3, 0));
        crowd.with(guard, refusal);
        let units = [1, 0].map(|x| crowd.send(at(x, 0), at(x + 4, 0)));
        crowd.comes_to_rest(10);
        assert_eq!(
            units.map(|unit| crowd.status(unit)),
            [PathStatus::Blocked { by: guard }; 2]
        );
        crowd.units.remove(0);
        crowd.entity(guard).despawn();
        crowd.all_arrive(10);
    }

    let mut crowd = Crowd::drawn("....");
    let (idler, unit) = (crowd.add(at(3, 0)), crowd.send(at(0, 0), at(3, 0)));
    crowd.comes_to_rest(10);
    assert_eq!(crowd.status(unit), PathStatus::ShutIn { by: idler });

    let mut crowd = Crowd::drawn(".M..");
    let (wader, unit) = (
        crowd.send(at(0, 0), at(3, 0)),
        crowd.send(at(2, 0), at(2, 0)),
    );
    crowd.run(2);
    crowd.order(unit, at(0, 0));
    crowd.run(10);
    assert_eq!(crowd.status(unit), PathStatus::Queuing { behind: wader });
}

#[test]
fn units_that_can_never_pass_stand_still_for_most_of_the_time() {
    for (rows, trips) in [
        (
            "........",
            &[(at(0, 0), at(7, 0)), (at(7, 0), at(0, 0))][..],
        ),
        (
            ".../.#./...",
            &[
                (at(0, 0), at(1, 0)),
                (at(1, 0), at(0, 0)),
                (at(2, 2), at(2, 2)),
            ],
        ),
    ] {
        let mut crowd = Crowd::drawn(rows);
        trips
            .iter()
            .for_each(|&(from, to)| _ = crowd.send(from, to));
        crowd.comes_to_rest(3000);
    }
}

#[test]
fn the_higher_rank_goes_first() {
    for senior in 0..2 {
        let mut crowd = Crowd::drawn("...#.../......./...#...");
        let units = [
            crowd.send(at(1, 1), at(6, 1)),
            crowd.send(at(5, 1), at(0, 1)),
        ];
        crowd.with(units[senior], |it| it.with_rank(1));
        crowd.all_arrive(40);
        assert_eq!(crowd.arrivals[0].0, units[senior]);
        assert_eq!(
            crowd.get::<Journey>(units[senior]).unwrap().spent(),
            Cost::new(5)
        );
    }
}

#[test]
fn enemies_that_meet_in_the_open_walk_round_each_other() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(Model::open(12, 6).with(topology));
        for y in 1..5 {
            crowd.send(at(0, y), at(11, y));
            let enemy = crowd.send(at(10, y), at(1, y));
            crowd.with(enemy, |it| it.in_team(1));
        }
        crowd.all_arrive(100);
    }
}

#[test]
fn enemies_that_meet_in_a_corridor_stand_and_say_so() {
    let mut crowd = Crowd::drawn("........");
    let [a, b] = [
        crowd.send(at(0, 0), at(7, 0)),
        crowd.send(at(7, 0), at(0, 0)),
    ];
    crowd.with(b, |it| it.in_team(1));
    crowd.comes_to_rest(10);
    assert_eq!(
        [a, b].map(|unit| crowd.status(unit)),
        [b, a].map(|by| PathStatus::Blocked { by })
    );
}

#[test]
fn friends_squeeze_past_each_other_at_a_price_in_time() {
    let ticks = [1.0, 5.0].map(|slowdown| {
        let mut crowd = Crowd::drawn("..........");
        for (from, to) in [(0, 9), (1, 8), (9, 0), (8, 1)] {
            let unit = crowd.send(at(from, 0), at(to, 0));
            crowd.with(unit, |it| it.with_stance(Stance::Squeezes { slowdown }));
        }
        crowd.all_arrive(100)
    });
    assert!(ticks[0] + 10 <= ticks[1], "{ticks:?}");
}

#[test]
fn nobody_squeezes_past_an_enemy() {
    let mut crowd = Crowd::drawn("....");
    let (enemy, unit) = (crowd.add(at(2, 0)), crowd.send(at(0, 0), at(3, 0)));
    crowd.with(enemy, |it| it.in_team(1).with_stance(SQUEEZES));
    crowd.with(unit, |it| it.with_stance(SQUEEZES));
    crowd.comes_to_rest(10);
    assert_eq!(crowd.status(unit), PathStatus::Blocked { by: enemy });
}

#[test]
fn units_that_wait_for_a_taken_tile_do_next_to_no_work() {
    let mut crowd = Crowd::new(Model::open(64, 64));
    crowd.send(at(30, 30), at(30, 30));
    for y in 20..25 {
        let unit = crowd.send(at(20, y), at(30, 30));
        crowd.with(unit, |it| it.avoiding(Avoid::Always));
    }
    crowd.run(100);
    let walker = crowd.send(at(0, 0), at(63, 0));
    crowd.tick();
    let work =
        |crowd: &Crowd| crowd.world().resource::<Occupancy>().work() + crowd.stats().search_work;
    let before = work(&crowd);
    crowd.run(150);
    let work = work(&crowd) - before;
    assert!(work < 150 && crowd.tile_of(walker).x > 55, "{work}");
}

#[test]
fn a_unit_that_is_stopped_in_mid_step_is_gone_round() {
    let mut crowd = Crowd::drawn("........../..........");
    let (stunned, unit) = (
        crowd.send(at(1, 0), at(9, 0)),
        crowd.send(at(0, 0), at(8, 0)),
    );
    crowd.run(3);
    crowd.change(stunned, |follow: &mut FollowPath| follow.speed = 0.0);
    crowd.run_until(40, |crowd| crowd.has_arrived(unit));
    assert_eq!(crowd.position(stunned), Vec2::new(3.0, 0.0));
}

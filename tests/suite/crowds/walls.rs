//! Walls that go up on units and among them.

use super::*;

fn build(crowd: &mut Crowd, xs: std::ops::Range<u32>, ys: std::ops::Range<u32>) {
    ys.flat_map(|y| xs.clone().map(move |x| at(x, y)))
        .for_each(|pos| crowd.set(pos, WALL));
}

#[test]
fn pawns_walk_out_from_under_a_new_building() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(Model::open(12, 9).with(topology));
        let (worker, idler) = (crowd.add(at(4, 4)), crowd.add(at(3, 4)));
        for unit in [worker, idler] {
            crowd.entity(unit).insert(EscapeWalls);
        }
        crowd.tick();
        build(&mut crowd, 3..6, 3..6);
        crowd.order(worker, at(11, 4));
        crowd.all_arrive(40);
        assert_eq!(crowd.arrivals, [(worker, at(11, 4))]);
        let tile = crowd.tile_of(idler);
        assert!(crowd.model.is_open(tile) && crowd.model.separation(tile, at(3, 4)).0 == 1);
        assert_eq!(
            crowd.state().tile_to_world(tile),
            Some(crowd.position(idler))
        );
    }
}

#[test]
fn a_unit_with_no_body_walks_out_too_and_only_if_asked() {
    let mut crowd = Crowd::new(Model::open(12, 9));
    build(&mut crowd, 3..6, 3..6);
    let [asked, other] = [(); 2].map(|()| crowd.game.send(at(4, 4), at(11, 4), 4.0));
    crowd.entity(asked).insert(EscapeWalls);
    crowd.run_until(30, |crowd| crowd.has_arrived(asked));
    assert_eq!(
        crowd.status(other),
        PathStatus::Failed(PathError::StartBlocked)
    );
}

#[test]
fn a_crowd_finds_the_other_gap_when_its_own_is_shut() {
    for topology in each_shape() {
        let mut crowd = Crowd::new(wall_with_gap(TilemapSize::new(31, 20), 2, topology));
        for y in 0..20 {
            for (from, to) in [(0, 30), (29, 1)] {
                let unit = crowd.send(at(from, y), at(to, y));
                crowd.entity(unit).insert(EscapeWalls);
            }
        }
        crowd.run(50);
        build(&mut crowd, 15..16, 9..11);
        (0..2).for_each(|y| crowd.set(at(15, y), PLAIN));
        crowd.all_arrive(400);
    }
}

#[test]
fn occupants_survive_the_map_shrinking_under_their_paths() {
    let mut crowd = Crowd::new(Model::open(8, 200));
    let units = [1, 2, 3].map(|x| crowd.send(at(x, 0), at(x, 199)));
    crowd.run(3);
    let map = crowd.map;
    crowd.insert_resource(PathBudget::new(1));
    crowd.change(map, |nav: &mut NavGrid| nav.size = Some(UVec2::new(8, 50)));
    crowd.settle();
    assert!(units.iter().all(|&unit| matches!(
        crowd.status(unit),
        PathStatus::Failed(PathError::GoalOffMap(_))
    )));
}

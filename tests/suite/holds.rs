//! Hearing of steps, and holding them.

use crate::support::*;

const DOOR: Terrain = Terrain(1);

#[derive(Resource, Default)]
struct Heard {
    entered: Vec<TilePos>,
    held: Vec<(Entity, TilePos)>,
}

fn listening(rows: &str) -> Game {
    let mut game = Game::drawn(rows);
    game.init_resource::<Heard>()
        .add_observer(|on: On<TileEntered>, mut heard: ResMut<Heard>| {
            assert!(heard.entered.last().is_none_or(|&last| last == on.from));
            heard.entered.push(on.tile);
        })
        .add_observer(|on: On<StepHeld>, mut heard: ResMut<Heard>| {
            heard.held.push((on.entity, on.step.to))
        });
    game
}

fn heard(game: &Game) -> &Heard {
    game.world().resource()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Follower,
    Occupant,
    OnField,
    OccupantOnField,
    Steered,
}

const KINDS: [Kind; 5] = [
    Kind::Follower,
    Kind::Occupant,
    Kind::OnField,
    Kind::OccupantOnField,
    Kind::Steered,
];

fn spawn(game: &mut Game, kind: Kind, goal: TilePos, speed: f32) -> Entity {
    let (map, unit) = (game.map, game.send(at(0, 0), goal, speed));
    if matches!(kind, Kind::OnField | Kind::OccupantOnField) {
        let field = game.spawn(NavField::towards(map, [goal]));
        game.entity(unit)
            .remove::<PathRequest>()
            .insert(FollowField::new(field, at(0, 0)));
    }
    if matches!(kind, Kind::Occupant | Kind::OccupantOnField) {
        game.entity(unit).insert(Occupant::new(map, at(0, 0)));
    }
    if kind == Kind::Steered {
        game.entity(unit)
            .remove::<FollowPath>()
            .insert(Steer::default());
        game.add_systems(Update, |mut unit: Single<(&Steering, &mut Transform)>| {
            if let Some(target) = unit.0.target_3d() {
                unit.1.translation = unit.1.translation.move_towards(target, 0.3);
            }
        });
    }
    unit
}

#[test]
fn every_tile_is_reported_once_and_not_before_the_unit_is_on_it() {
    for (kind, speed) in KINDS
        .into_iter()
        .flat_map(|kind| [(kind, 3.0), (kind, 37.0)])
    {
        let mut game = listening("..........");
        let unit = spawn(&mut game, kind, at(9, 0), speed);
        game.entity(unit).insert(ReportTiles::default());
        game.run_until(60, |game| {
            let last = heard(game).entered.last().map_or(0.0, |it| it.x as f32);
            assert!(
                (-0.51..1.0).contains(&(game.position(unit).x - last)),
                "{kind:?} {speed}"
            );
            game.status(unit) == PathStatus::Arrived
        });
        game.run(3);
        assert_eq!(
            heard(&game).entered,
            Vec::from_iter((1..10).map(|x| at(x, 0))),
            "{kind:?} {speed}"
        );
    }
}

#[test]
fn a_unit_stands_before_each_door_and_link_until_it_is_released_or_the_door_is_gone() {
    for (kind, speed) in KINDS
        .into_iter()
        .flat_map(|kind| [(kind, 4.0), (kind, 90.0)])
    {
        let mut game = listening("........#..");
        let (map, unit) = (game.map, spawn(&mut game, kind, at(10, 0), speed));
        game.spawn(NavPassage::new(
            map,
            Passage::OneWayLink(Link::new(at(7, 0), at(9, 0))),
        ));
        game.entity(unit)
            .insert(HoldBefore::terrain([DOOR]).and_links());
        for x in [3, 4] {
            game.tile(at(x, 0)).insert(DOOR);
        }

        for (count, (stands, before)) in (1..).zip([(2.0, 3), (3.0, 4), (7.0, 9)]) {
            game.run(30);
            assert_eq!(
                game.status(unit),
                PathStatus::Held {
                    before: at(before, 0)
                },
                "{kind:?}"
            );
            assert!((game.position(unit).x - stands).abs() < 0.26, "{kind:?}");
            assert_eq!(
                heard(&game).held[count - 1..],
                [(unit, at(before, 0))],
                "{kind:?}"
            );
            match count {
                2 => _ = game.tile(at(4, 0)).remove::<Terrain>(),
                _ => game.change(unit, HoldBefore::release),
            }
        }
        if kind == Kind::Steered {
            game.change(unit, |it: &mut Transform| it.translation.x = 9.0);
        }
        assert_eq!(game.arrivals(20), [at(10, 0)], "{kind:?}");
    }
}

#[test]
fn a_crowd_pushes_nobody_through_a_shut_door_and_gets_through_from_both_sides() {
    let mut game = listening("....#..../....#..../........./....#..../....#....");
    game.tile(at(4, 2)).insert(DOOR);
    let map = game.map;
    let places = (0..5).flat_map(|y| [0, 1, 7, 8].map(|x| (at(x, y), at(8 - x, 4 - y))));
    let units: Vec<_> = places
        .map(|(from, to)| {
            let unit = game.send(from, to, 4.0);
            game.entity(unit)
                .insert((Occupant::new(map, from), HoldBefore::terrain([DOOR])))
                .id()
        })
        .collect();
    let mut released = Vec::new();
    for tick in 0..3000 {
        game.tick();
        let inside = units
            .iter()
            .find(|&&unit| game.get::<Occupant>(unit).unwrap().tile == at(4, 2));
        assert!(inside.is_none_or(|unit| released.contains(unit)));
        if tick > 100 && tick % 4 == 0 {
            for (unit, _) in std::mem::take(&mut game.world_mut().resource_mut::<Heard>().held) {
                game.change(unit, HoldBefore::release);
                released.push(unit);
            }
        }
    }
    assert!(
        units
            .iter()
            .all(|&unit| game.status(unit) == PathStatus::Arrived)
    );
}

#[test]
fn a_large_unit_is_held_before_any_part_of_it_enters_a_door() {
    let mut game = listening("......../........");
    game.tile(at(4, 1)).insert(DOOR);
    let large = game.spawn(NavProfile::new(
        game.map,
        Profile::default().with_size(UnitSize::new(2).unwrap()),
    ));
    let unit = game.spawn((
        PathRequest::new(large, at(0, 0), at(6, 0)),
        FollowPath::default(),
        HoldBefore::terrain([DOOR]),
    ));
    game.run(20);
    assert_eq!(game.status(unit), PathStatus::Held { before: at(3, 0) });
    game.change(unit, HoldBefore::release);
    assert_eq!(game.arrivals(20), [at(6, 0)]);
}

#[test]
fn a_steered_unit_does_not_cut_a_corner_across_a_door() {
    let mut game = listening("..../..../..../....");
    let unit = spawn(&mut game, Kind::Steered, at(3, 3), 0.0);
    game.entity(unit)
        .insert(HoldBefore::terrain([DOOR]))
        .insert(Transform::default());
    let path = game.find(at(0, 0), at(3, 3)).unwrap();
    let doors: Vec<_> = game
        .grid()
        .positions()
        .filter(|pos| !path.tiles().contains(pos))
        .collect();
    doors
        .iter()
        .for_each(|&pos| _ = game.tile(pos).insert(DOOR));
    game.run_until(60, |game| {
        assert!(!doors.contains(&game.get::<PathRequest>(unit).unwrap().from));
        game.status(unit) == PathStatus::Arrived
    });
}

#[test]
fn an_idle_unit_that_is_pushed_out_of_a_doorway_is_not_held_beside_it() {
    let mut game = listening("#.#../...../#.#..");
    game.tile(at(2, 1)).insert(DOOR);
    let map = game.map;
    let idler = game.spawn((
        Occupant::new(map, at(2, 1)),
        FollowPath::default(),
        HoldBefore::terrain([DOOR]),
    ));
    let walker = game.send(at(0, 1), at(4, 1), 4.0);
    game.entity(walker).insert(Occupant::new(map, at(0, 1)));
    assert_eq!(game.arrivals(100), [at(4, 1)]);
    assert!(heard(&game).held.is_empty() && game.get::<Occupant>(idler).unwrap().tile != at(2, 1));
}

#[test]
fn a_unit_that_is_stopped_in_mid_step_reports_the_tile_that_it_ends_on() {
    let mut game = listening("....");
    let unit = spawn(&mut game, Kind::Follower, at(3, 0), 2.0);
    game.entity(unit).insert(ReportTiles::default());
    game.tick();
    game.entity(unit).remove::<PathRequest>();
    game.run(10);
    assert_eq!(heard(&game).entered, [at(1, 0)]);
}

#[test]
fn a_held_unit_walks_on_when_its_hold_is_taken_away() {
    for kind in KINDS {
        let mut game = listening("......");
        game.tile(at(3, 0)).insert(DOOR);
        let unit = spawn(&mut game, kind, at(5, 0), 3.0);
        game.entity(unit).insert(HoldBefore::terrain([DOOR]));
        game.run(30);
        assert_eq!(
            game.status(unit),
            PathStatus::Held { before: at(3, 0) },
            "{kind:?}"
        );
        game.entity(unit).remove::<HoldBefore>();
        game.tick();
        assert_eq!(game.status(unit), PathStatus::Walking, "{kind:?}");
        assert_eq!(game.arrivals(30), [at(5, 0)], "{kind:?}");
    }
}

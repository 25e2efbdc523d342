//! The tiles that units hold, and units that the game moves.

use bevy_tilepath::plugin::ClaimError;

use crate::support::*;

#[derive(Resource, Default)]
struct Jams(Vec<(Entity, Entity)>);

fn game(model: &Model) -> Game {
    let mut game = Game::new(model);
    game.init_resource::<Jams>()
        .add_observer(|on: On<Stuck>, mut jams: ResMut<Jams>| jams.0.push((on.entity, on.by)));
    game
}

fn jams(game: &Game) -> &[(Entity, Entity)] {
    &game.world().resource::<Jams>().0
}

fn send(game: &mut Game, from: TilePos, to: TilePos, avoid: Avoid) -> Entity {
    let (unit, occupant) = (game.send(from, to, 5.0), Occupant::new(game.map, from));
    game.entity(unit).insert(occupant.avoiding(avoid)).id()
}

/// Runs until all have arrived, never nearer to one another than `gap`.
#[track_caller]
fn walk_apart(game: &mut Game, [a, b]: [Entity; 2], gap: f32) {
    game.run_until(100, |game| {
        assert!(game.position(a).distance(game.position(b)) >= gap);
        [a, b]
            .iter()
            .all(|&unit| game.status(unit) == PathStatus::Arrived)
    });
}

#[test]
fn a_units_own_occupancy_never_blocks_it() {
    for size in [1, 2] {
        let mut game = Game::drawn("S.G./....");
        let profile = Profile::default().with_size(UnitSize::new(size).unwrap());
        let grid = game.spawn(NavProfile::new(game.map, profile));
        let occupant = Occupant::new(grid, at(0, 0)).avoiding(Avoid::Always);
        let request = PathRequest::new(grid, at(0, 0), at(2, 0));
        let unit = game.spawn((request, occupant, FollowPath::default()));
        assert_eq!(game.answers(), [Ok(2.0)]);
        game.run_until(6, |game| game.status(unit) == PathStatus::Arrived);
    }
}

#[test]
fn others_are_free_costly_or_impassable_and_change_no_version() {
    fn reach(
        In((map, unit)): In<(Entity, Entity)>,
        mut finder: Pathfinder,
        others: Res<Occupancy>,
    ) -> MovementRange {
        finder
            .range_under(map, at(0, 0), 9, &others.rules(unit))
            .unwrap()
    }
    for (avoid, cost) in [
        (Avoid::Never, 2.0),
        (Avoid::Cost(3), 5.0),
        (Avoid::Cost(255), 6.0),
        (Avoid::Always, 6.0),
    ] {
        let mut game = Game::drawn("S.G/.#./...");
        let version = game.grid().version();
        game.spawn(Occupant::new(game.map, at(1, 0)));
        let unit = send(&mut game, at(0, 0), at(2, 0), avoid);
        assert_eq!(game.answers(), [Ok(2.0)]);
        let input = (game.map, unit);
        let range = game.world_mut().run_system_cached_with(reach, input);
        assert_eq!(range.unwrap().cost(at(2, 0)), Some(Cost::from_f64(cost)));
        assert_eq!(cost_of(game.find(at(0, 0), at(2, 0))), Ok(2.0));
        // A small extra cost grows until the way round is the cheaper.
        let ticks = (1..=40).find(|_| game.arrivals(1) == [at(2, 0)]);
        let is_prompt = (avoid != Avoid::Never).then_some(cost == 6.0);
        assert_eq!(ticks.map(|ticks| ticks <= 14), is_prompt, "{avoid:?}");
        assert_eq!(game.grid().version(), version);
    }
}

#[test]
fn a_claim_covers_a_footprint_on_a_grid_and_all_its_profiles() {
    let mut game = Game::new(&Model::open(5, 3));
    let (map, large) = (
        game.map,
        Profile::default().with_size(UnitSize::new(2).unwrap()),
    );
    let profile = game.spawn(NavProfile::new(map, large));
    let ogre = game.spawn(Occupant::new(profile, at(0, 0)));
    let scout = game.spawn(Occupant::new(map, at(3, 1)));
    game.tick();
    let mut occupancy = game.world_mut().resource_mut::<Occupancy>();
    assert_eq!(occupancy.holder(map, at(1, 1)), Some(ogre));
    assert_eq!(occupancy.claim(ogre, at(1, 0)), Ok(()));
    assert_eq!(occupancy.holder(profile, at(0, 0)), None);
    assert_eq!(
        occupancy.claim(ogre, at(2, 0)),
        Err(ClaimError::Taken(scout))
    );
    assert_eq!(
        occupancy.claim(scout, at(2, 1)),
        Err(ClaimError::Taken(ogre))
    );
    assert_eq!(
        occupancy.claim(scout, at(5, 1)),
        Err(ClaimError::OffMap(at(5, 1)))
    );
    assert_eq!(occupancy.claim(map, at(4, 1)), Err(ClaimError::NotPlaced));

    game.change(scout, |occupant: &mut Occupant| occupant.tile = at(4, 2));
    game.tick();
    assert_eq!(game.get::<Occupant>(ogre).unwrap().tile, at(1, 0));
    game.entity(ogre).despawn();
    let occupancy = game.world().resource::<Occupancy>();
    let held = Model::open(5, 3)
        .positions()
        .filter(|&pos| occupancy.holder(map, pos).is_some());
    assert_eq!(held.collect::<Vec<_>>(), [at(4, 2)]);
}

#[test]
fn units_that_meet_head_on_pass_each_other() {
    for topology in [Topology::FOUR_WAY, Topology::EIGHT_WAY] {
        for (avoid, width) in [
            (Avoid::Cost(8), 8),
            (Avoid::Cost(8), 9),
            (Avoid::Always, 8),
            (Avoid::Always, 9),
        ] {
            let mut game = game(&Model::open(width, 2).with(topology));
            let a = send(&mut game, at(0, 0), at(width - 2, 0), avoid);
            let b = send(&mut game, at(width - 1, 0), at(1, 0), avoid);
            walk_apart(&mut game, [a, b], 0.7);
            assert_eq!(jams(&game), []);
        }
    }
}

#[test]
fn diagonal_steps_do_not_cross() {
    let mut game = game(&Model::open(2, 2));
    let a = send(&mut game, at(0, 0), at(1, 1), Avoid::Never);
    let b = send(&mut game, at(1, 0), at(0, 1), Avoid::Never);
    walk_apart(&mut game, [a, b], 0.7);
}

#[test]
fn a_unit_with_no_way_round_is_told_once_and_goes_on_when_the_way_clears() {
    for avoid in [Avoid::Never, Avoid::Cost(8), Avoid::Always] {
        let mut game = game(&Model::drawn("S...G"));
        let unit = send(&mut game, at(0, 0), at(4, 0), avoid);
        game.tick();
        let other = game.spawn(Occupant::new(game.map, at(2, 0)));
        (0..40).for_each(|_| game.update());
        assert_eq!(jams(&game), [(unit, other)]);
        assert_eq!(game.position(unit), Vec2::X);
        game.entity(other).despawn();
        game.run_until(12, |game| game.status(unit) == PathStatus::Arrived);
    }
}

#[test]
fn a_follower_of_a_field_steps_round_a_unit_in_its_way() {
    let mut game = game(&Model::open(5, 2));
    let field = game.spawn(NavField::towards(game.map, [at(4, 0)]));
    game.spawn(Occupant::new(game.map, at(2, 0)));
    let unit = game.spawn((
        FollowField::new(field, at(0, 0)),
        Occupant::new(game.map, at(0, 0)),
    ));
    game.run_until(14, |game| {
        assert!(game.position(unit).distance(Vec2::new(2.0, 0.0)) > 0.7);
        game.status(unit) == PathStatus::Arrived
    });
}

#[test]
fn a_unit_moved_by_hand_claims_its_steps_and_is_sent_round_another() {
    let mut game = game(&Model::open(5, 2));
    let (unit, occupant) = (
        game.ask(at(0, 0), at(4, 0)),
        Occupant::new(game.map, at(0, 0)),
    );
    game.entity(unit).insert(occupant);
    game.add_systems(
        Update,
        |mut units: Query<(Entity, &mut ActivePath)>, mut others: ResMut<Occupancy>| {
            for (unit, mut path) in &mut units {
                if path
                    .next_step()
                    .is_some_and(|step| others.claim(unit, step.to).is_ok())
                {
                    path.advance();
                }
            }
        },
    );
    game.tick();
    game.spawn(Occupant::new(game.map, at(2, 0)));
    game.run_until(12, |game| {
        assert_ne!(game.get::<Occupant>(unit).unwrap().tile, at(2, 0));
        game.status(unit) == PathStatus::Arrived
    });
    assert_eq!(game.get::<Occupant>(unit).unwrap().tile, at(4, 0));
}

#[test]
fn a_tile_that_was_costly_for_its_occupant_does_not_slow_a_follower() {
    let mut game = Game::drawn("S.G");
    let other = game.spawn(Occupant::new(game.map, at(2, 0)));
    let unit = send(&mut game, at(0, 0), at(2, 0), Avoid::Cost(8));
    assert_eq!(game.answers(), [Ok(2.0)]);
    game.entity(other).despawn();
    game.run_until(4, |game| game.status(unit) == PathStatus::Arrived);
}

#[test]
fn an_occupant_with_a_cost_limit_sets_off_when_its_blocker_goes() {
    for avoid in [Avoid::Cost(8), Avoid::Always] {
        let mut game = game(&Model::open(12, 1));
        let blocker = game.spawn(Occupant::new(game.map, at(5, 0)));
        let unit = send(&mut game, at(0, 0), at(10, 0), avoid);
        game.change(unit, |ask: &mut PathRequest| {
            ask.max_cost = Some(Cost::new(12))
        });
        assert_eq!(game.arrivals(40), []);
        game.entity(blocker).despawn();
        assert_eq!(game.arrivals(20), [at(10, 0)]);
    }
}

#[test]
fn a_way_round_other_units_costs_its_tiles_and_keeps_to_the_limit() {
    for (limit, arrivals) in [(5, vec![]), (6, vec![at(4, 0)])] {
        let mut game = game(&Model::drawn("S...G/....."));
        game.spawn(Occupant::new(game.map, at(2, 0)));
        let unit = send(&mut game, at(0, 0), at(4, 0), Avoid::Cost(8));
        game.change(unit, |ask: &mut PathRequest| {
            ask.max_cost = Some(Cost::new(limit))
        });
        let mut arrived = Vec::new();
        for _ in 0..40 {
            arrived.extend(game.arrivals(1));
            let path = game.get::<ActivePath>(unit).unwrap().path();
            assert_eq!(path.cost(), Cost::new(path.steps() as u64));
        }
        assert_eq!(arrived, arrivals);
    }
}

//! Peers that differ in all but their units and their orders.

use bevy::ecs::component::Mutable;

use fastrand::Rng;

use crate::support::{random::*, *};

#[derive(Component)]
struct Marker<const N: u8>;

/// Gives some of `entities` another archetype, and uses up some ids.
fn clutter(game: &mut Game, rng: &mut Rng, entities: &[Entity]) {
    let junk = [(); 3].map(|()| game.spawn((Marker::<0>, Transform::default())));
    junk[..rng.usize(..4)]
        .iter()
        .for_each(|&it| game.entity(it).despawn());
    for _ in 0..entities.len().min(4) {
        let mut entity = game.entity(pick(rng, entities));
        match rng.u8(..3) {
            0 => entity.insert(Marker::<1>),
            1 => entity.insert(Marker::<2>),
            _ => entity.remove::<(Marker<1>, Marker<2>)>(),
        };
    }
}

/// Plays one game, and returns each unit's place and what it was told, on each tick.
fn play(seed: u64, clutter_seed: Option<u64>) -> Vec<(Vec<Vec2>, Vec<usize>)> {
    let (rng, mut own) = (&mut Rng::with_seed(seed), clutter_seed.map(Rng::with_seed));
    let model = Model::from_fn(TilemapSize::new(40, 40), Topology::default(), |pos| {
        if pos.x % 6 == 3 && pos.y % 9 > 1 {
            WALL
        } else {
            TileCost::new(1 + (pos.x * pos.y % 3) as u8)
        }
    });
    let mut game = Game::new(&model.clone().with(topology(seed))).with_budget(400);
    let (map, mut known) = (game.map, Vec::new());
    known.extend(model.positions().step_by(7).map(|pos| game.tile(pos).id()));
    let mut spawned = |game: &mut Game, known: &[Entity]| {
        own.iter_mut().for_each(|own| clutter(game, own, known))
    };
    let mut grids = vec![map];
    for profile in [Profile::default(), Profile::flying()] {
        spawned(&mut game, &grids);
        grids.push(game.spawn(NavProfile::new(map, profile)));
    }
    let fields = [(); 3].map(|()| {
        spawned(&mut game, &grids);
        game.spawn(NavField::towards(map, [tile(rng, &model)]))
    });
    let mut units = Vec::new();
    for number in 0..48 {
        let (from, grid) = (at(number % 3, number / 3), pick(rng, &grids));
        let unit = match number % 8 {
            0 => game.spawn(FollowField::new(pick(rng, &fields), from)),
            _ => game.spawn((
                PathRequest::new(grid, from, Goal::Near(tile(rng, &model))),
                FollowPath::with_speed(rng.u8(4..9).into()),
            )),
        };
        if number % 4 != 1 {
            game.entity(unit)
                .insert((Occupant::new(grid, from), EscapeWalls));
        }
        if number % 8 == 2 {
            game.entity(unit).insert(Pursue::new(units[0]));
        }
        units.push(unit);
        spawned(&mut game, &units);
    }
    grids.extend(fields);
    let mut tick = || {
        [&units, &grids, &known]
            .into_iter()
            .for_each(|some| spawned(&mut game, some));
        for _ in 0..rng.usize(..4) {
            game.set(
                tile(rng, &model),
                pick(rng, &[WALL, PLAIN, TileCost::new(5)]),
            );
        }
        if one_in(rng, 10) {
            let order = GroupOrder::near([(); 8].map(|()| pick(rng, &units)), tile(rng, &model));
            order.apply(game.world_mut());
        }
        if one_in(rng, 5) {
            game.change(pick(rng, &units), |it: &mut Transform| {
                it.translation.y += 1.3
            });
        }
        let told = game
            .tick()
            .into_iter()
            .map(|(unit, _)| units.iter().position(|&it| it == unit).unwrap())
            .collect();
        (
            units.iter().map(|&unit| game.position(unit)).collect(),
            told,
        )
    };
    (0..150).map(|_| tick()).collect()
}

#[test]
fn peers_with_other_entities_and_components_agree_on_every_tick() {
    for_seeds(6, |seed, _| {
        let [plain, cluttered] = [None, Some(seed)].map(|clutter| play(seed, clutter));
        assert_ne!(plain[50].0, plain[149].0);
        assert_eq!(plain.iter().zip(&cluttered).position(|(a, b)| a != b), None);
    });
}

/// It is the same on every version of Bevy. When it changes, tell users to record their replays again.
#[test]
fn a_mixed_game_has_the_pinned_digest() {
    let places = (1..4)
        .flat_map(|seed| play(seed, None))
        .flat_map(|tick| tick.0);
    let bits = places.flat_map(|place| place.to_array().map(f32::to_bits));
    assert_eq!(
        bits.fold(0_u64, |digest, bits| (digest ^ u64::from(bits))
            .wrapping_mul(0x100_0000_01b3)),
        14_570_118_259_751_975_837
    );
}

/// Checks that `C` counts as changed on just the ticks on which `value` does. Returns how many those are.
fn changes<C: Component<Mutability = Mutable>, T: PartialEq>(
    pick: fn(&Game, Entity) -> Entity,
    value: impl Fn(&C) -> T,
) -> usize {
    let mut game = Game::drawn("......../........");
    let (map, unit) = (game.map, game.send(at(0, 0), at(7, 0), 3.0));
    game.entity(unit).insert(Occupant::new(map, at(0, 0)));
    game.tick();
    let entity = pick(&game, unit);
    let read = |game: &Game| {
        let component = game.world().entity(entity).get_ref::<C>().unwrap();
        (component.last_changed(), value(&component))
    };
    let has_changed = |&tick: &u32| {
        let before = read(&game);
        game.set(at(5, 0), if tick < 6 { PLAIN } else { WALL });
        game.tick();
        let after = read(&game);
        assert_eq!(
            before.0 != after.0,
            before.1 != after.1,
            "{} on tick {tick}",
            std::any::type_name::<C>()
        );
        before.1 != after.1
    };
    (0..60).filter(has_changed).count()
}

#[test]
fn components_count_as_changed_when_they_are_and_only_then() {
    // The way round the wall has nine steps, of which the first is begun before the count.
    assert_eq!(changes(|_, unit| unit, PathRequest::clone), 8);
    assert_eq!(changes(|_, unit| unit, Occupant::clone), 8);
    assert_eq!(changes(|_, unit| unit, PathStatus::clone), 1);
    assert_eq!(changes(|_, unit| unit, Journey::clone), 9);
    assert!((20..40).contains(&changes(|_, unit| unit, Transform::clone)));
    assert_eq!(changes(|game, _| game.map, NavGrid::clone), 0);
    assert!((1..5).contains(&changes(
        |game, _| game.map,
        |state: &GridState| (state.grid().map(Grid::version), state.stats())
    )));
}

//! Peers that differ in all but their units and their orders.

use bevy::ecs::component::Mutable;

use fastrand::Rng;

use crate::support::{random::*, *};

#[derive(Component)]
struct Marker<const N: u8>;

/// Gives some units, grids and tiles another archetype, and uses up some ids.
pub fn clutter(world: &mut World, rng: &mut Rng) {
    let junk = [(); 3].map(|()| world.spawn((Marker::<0>, Transform::default())).id());
    junk[..rng.usize(..4)]
        .iter()
        .for_each(|&it| _ = world.despawn(it));
    let mut known =
        world.query_filtered::<Entity, Or<(With<skirmish::Unit>, With<skirmish::Guide>)>>();
    let mut entities: Vec<_> = known.iter(world).collect();
    entities.extend(
        world
            .query_filtered::<Entity, With<TilePos>>()
            .iter(world)
            .step_by(97)
            .take(20),
    );
    for _ in 0..12 {
        let mut entity = world.entity_mut(pick(rng, &entities));
        match rng.u8(..3) {
            0 => entity.insert(Marker::<1>),
            1 => entity.insert(Marker::<2>),
            _ => entity.remove::<(Marker<1>, Marker<2>)>(),
        };
    }
}

#[test]
fn peers_with_other_entities_and_components_agree_on_every_tick() {
    for_seeds(6, |seed, rng| {
        let [mut plain, mut cluttered] = [(); 2].map(|()| skirmish::app(default()));
        skirmish::set_up(plain.world_mut(), seed, 40, topology(seed), |_| {});
        skirmish::set_up(cluttered.world_mut(), seed, 40, topology(seed), |world| {
            clutter(world, rng)
        });
        let mut last = 0;
        for tick in 0..150 {
            clutter(cluttered.world_mut(), rng);
            plain.update();
            cluttered.update();
            if tick > 0 {
                assert_ne!(
                    std::mem::replace(&mut last, skirmish::state(plain.world())),
                    last
                );
                assert_eq!(skirmish::state(cluttered.world()), last, "on tick {tick}");
            }
        }
    });
}

#[test]
fn long_mixed_games_have_the_pinned_digest() {
    assert_eq!(skirmish::long_games(), skirmish::DIGEST);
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

//! A disabled entity is paused: it is told nothing, loses no write, and hears nothing twice.

use bevy::ecs::entity_disabling::Disabled;

use crate::support::*;

/// A game's own disabling component. It is sparse, which also changes how Bevy runs queries.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Asleep;

#[derive(Clone, Copy)]
pub struct Switch {
    pub off: fn(EntityWorldMut),
    pub on: fn(EntityWorldMut),
}

pub const SWITCHES: [Switch; 2] = [
    Switch {
        off: |mut entity| _ = entity.insert(Disabled),
        on: |mut entity| _ = entity.remove::<Disabled>(),
    },
    Switch {
        off: |mut entity| _ = entity.insert(Asleep),
        on: |mut entity| _ = entity.remove::<Asleep>(),
    },
];

pub fn with_switches(mut app: App) -> App {
    app.world_mut().register_disabling_component::<Asleep>();
    app
}

fn for_switches(rows: &str, test: impl Fn(Game, Switch)) {
    for switch in SWITCHES {
        let app = with_switches(Game::app(default()));
        test(Game::in_app(app, &Model::drawn(rows)), switch);
    }
}

#[test]
fn a_request_spawned_or_written_while_disabled_counts_once_enabled() {
    for_switches("S....", |mut game, switch| {
        let unit = game.ask(at(0, 0), at(4, 0));
        for (x, cost) in [(4, 4.0), (2, 2.0)] {
            (switch.off)(game.entity(unit));
            game.tick();
            game.change(unit, |ask: &mut PathRequest| ask.goal = at(x, 0).into());
            assert_eq!(game.run(5), []);
            (switch.on)(game.entity(unit));
            assert_eq!(game.answers(), [Ok(cost)]);
            assert_eq!(game.run(5), []);
        }
    });
}

#[test]
fn a_field_spawned_or_written_while_disabled_counts_once_enabled() {
    for_switches("..S..", |mut game, switch| {
        let field = game.spawn(NavField::towards(game.map, [at(4, 0)]));
        let unit = game.spawn(FollowField::new(field, at(2, 0)));
        for x in [4, 0] {
            (switch.off)(game.entity(field));
            game.tick();
            game.change(field, |nav: &mut NavField| {
                nav.sources = vec![at(x, 0).into()]
            });
            assert_eq!(game.run(5), []);
            (switch.on)(game.entity(field));
            assert_eq!(game.run(20), [(unit, News::Arrived(at(x, 0)))]);
        }
    });
}

#[test]
fn a_tile_or_passage_written_while_disabled_counts() {
    for_switches("S#G", |mut game, switch| {
        game.ask(at(0, 0), at(2, 0));
        let link = |toll| Passage::OneWayLink(Link::new(at(0, 0), at(2, 0)).with_toll(toll));
        let stair = game.spawn(NavPassage::new(game.map, link(8)));
        (switch.off)(game.entity(stair));
        (switch.off)(game.tile(at(1, 0)));
        assert_eq!(game.answers(), [Ok(9.0)]);
        game.change(stair, |passage: &mut NavPassage| passage.kind = link(5));
        assert_eq!(game.answers(), [Ok(6.0)]);
        game.set(at(1, 0), PLAIN);
        assert_eq!(game.answers(), [Ok(2.0)]);
        (switch.on)(game.tile(at(1, 0)));
        assert_eq!(game.run(3), []);
    });
}

#[test]
fn a_disabled_level_is_paused() {
    for_switches("S....G/......", |mut game, switch| {
        let profile = game.spawn(NavProfile::new(game.map, default()));
        let field = game.spawn(NavField::towards(profile, [at(5, 1)]));
        let settled = game.send(at(0, 1), at(1, 1), 10.0);
        let failed = game.ask(at(0, 0), at(9, 9));
        let walker = game.send(at(0, 0), at(5, 0), 3.0);
        let drifter = game.spawn(FollowField::new(field, at(0, 1)));
        assert_eq!(game.arrivals(3), [at(1, 1)]);
        let level = [game.map, profile, field, settled, failed, walker, drifter];
        // The whole level, as a state's exit disables it, and then only its map.
        for entities in [&level[..], &level[..1]] {
            let positions = [walker, drifter].map(|unit| game.position(unit));
            entities
                .iter()
                .for_each(|&entity| (switch.off)(game.entity(entity)));
            game.messages::<TileChanged>();
            game.set(at(0, 0), TileCost::new(1 + entities.len() as u8));
            assert_eq!(game.run(20), []);
            assert_eq!(game.messages::<TileChanged>(), []);
            assert_eq!(game.messages::<NavRejected>(), []);
            assert_eq!([walker, drifter].map(|unit| game.position(unit)), positions);
            entities
                .iter()
                .for_each(|&entity| (switch.on)(game.entity(entity)));
            assert_eq!(game.tick(), []);
            assert_eq!(game.messages::<TileChanged>().len(), 1);
        }
        let arrivals = [(drifter, at(5, 1)), (walker, at(5, 0))];
        assert_eq!(
            game.run(30),
            arrivals.map(|(unit, tile)| (unit, News::Arrived(tile)))
        );
    });
}

#[test]
fn a_wall_built_before_a_disabled_unit_is_gone_round_once_it_is_enabled() {
    for_switches("S...G/.....", |mut game, switch| {
        let unit = game.send(at(0, 0), at(4, 0), 10.0);
        game.tick();
        (switch.off)(game.entity(unit));
        game.set(at(2, 0), WALL);
        assert_eq!(game.run(5), []);
        (switch.on)(game.entity(unit));
        assert_eq!(game.answers(), [Ok(5.0)]);
        assert_eq!(game.position(unit), Vec2::new(1.0, 1.0));
    });
}

#[test]
fn a_disabled_occupant_frees_its_tile_and_takes_the_one_written_meanwhile() {
    for_switches("...", |mut game, switch| {
        let unit = game.spawn(Occupant::new(game.map, at(0, 0)));
        let held = |game: &mut Game| {
            game.tick();
            let occupancy = game.world().resource::<Occupancy>();
            Vec::from_iter((0..3).filter(|&x| occupancy.holder(game.map, at(x, 0)).is_some()))
        };
        assert_eq!(held(&mut game), [0]);
        (switch.off)(game.entity(unit));
        assert!(held(&mut game).is_empty());
        game.change(unit, |occupant: &mut Occupant| occupant.tile = at(2, 0));
        assert!(held(&mut game).is_empty());
        (switch.on)(game.entity(unit));
        assert_eq!(held(&mut game), [2]);
    });
}

#[test]
fn a_disabled_target_is_not_lost() {
    for_switches("S....", |mut game, switch| {
        let target = game.spawn(Occupant::new(game.map, at(4, 0)));
        (switch.off)(game.entity(target));
        let unit = game.send(at(0, 0), at(0, 0), 10.0);
        game.entity(unit).insert(Pursue::new(target));
        assert_eq!(game.arrivals(9), [at(3, 0)]);
    });
}

#[test]
fn a_fault_in_a_disabled_entity_is_reported_once_it_is_enabled() {
    for_switches("..", |mut game, switch| {
        let stray = game.spawn(WALL);
        let free = game.tile(at(0, 0)).insert(TileCost::new(0)).id();
        for expected in [2, 0] {
            [stray, free]
                .into_iter()
                .for_each(|entity| (switch.off)(game.entity(entity)));
            assert_eq!(game.rejections(20), []);
            [stray, free]
                .into_iter()
                .for_each(|entity| (switch.on)(game.entity(entity)));
            assert_eq!(game.rejections(20).len(), expected);
        }
    });
}

#[test]
fn a_tile_despawned_while_a_paused_grid_was_smaller_is_gone_from_it() {
    let mut game = Game::drawn("....");
    let map = game.map;
    game.entity(map).insert(Disabled);
    game.change(map, |nav: &mut NavGrid| nav.size = Some(UVec2::new(2, 1)));
    game.tick();
    game.tile(at(3, 0)).despawn();
    game.tick();
    game.change(map, |nav: &mut NavGrid| nav.size = None);
    game.tick();
    game.entity(map).remove::<Disabled>();
    game.tick();
    assert_eq!(game.grid().cost(at(3, 0)), Some(WALL));
}

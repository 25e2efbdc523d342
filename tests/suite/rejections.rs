//! Nothing waits, or is ignored, in silence.

use crate::support::*;

#[test]
fn requests_on_a_profile_of_no_grid_fail_and_the_profile_is_reported() {
    let mut game = Game::drawn("S.G");
    let (profile, gone) = (
        game.spawn(NavProfile::new(game.map, default())),
        game.spawn(()),
    );
    game.entity(gone).despawn();
    for base in [profile, gone] {
        let grid = game.spawn(NavProfile::new(base, default()));
        game.spawn(PathRequest::new(grid, at(0, 0), at(2, 0)));
        assert_eq!(game.answers(), [Err(PathError::NoGrid)]);
        assert_eq!(game.rejections(99), [(grid, GridError::NotAGrid(base))]);
    }
}

#[test]
fn a_grid_that_gets_no_size_is_reported_and_its_requests_wait_for_one() {
    let mut game = Game::drawn(".");
    let map = game.spawn(NavGrid {
        no_tile: PLAIN,
        ..default()
    });
    let unit = game.spawn(PathRequest::new(map, at(0, 0), at(2, 0)));
    assert_eq!(game.rejections(200), [(map, GridError::NoSize)]);
    assert_eq!(game.status(unit), PathStatus::Waiting);
    game.entity(map).insert(TilemapSize::new(3, 1));
    assert_eq!(game.answers(), [Ok(2.0)]);

    game.entity(map).remove::<TilemapSize>();
    assert_eq!(game.answers(), [Err(PathError::NoGrid)]);
    game.spawn(PathRequest::new(map, at(0, 0), at(2, 0)));
    assert_eq!(game.answers(), [Err(PathError::NoGrid)]);
}

#[test]
fn a_passage_or_layer_that_names_a_profile_is_reported() {
    let mut game = Game::drawn("..");
    let profile = game.spawn(NavProfile::new(game.map, default()));
    let error = GridError::NotAGrid(profile);
    let passage = game.spawn(NavPassage::new(
        profile,
        Passage::ThinWall(at(0, 0), at(1, 0)),
    ));
    assert_eq!(game.rejections(99), [(passage, error)]);
    let layer = game.spawn((TilemapSize::new(2, 1), NavLayer::new(profile)));
    game.spawn((at(0, 0), TilemapId(layer), WALL));
    assert_eq!(game.rejections(99), [(layer, error)]);
}

#[test]
fn what_a_despawned_grid_leaves_behind_is_reported() {
    let mut game = Game::drawn("..");
    let map = game.map;
    let mut left = [
        game.spawn(NavProfile::new(map, default())),
        game.spawn(NavField::towards(map, [at(0, 0)])),
        game.spawn(NavPassage::new(map, Passage::ThinWall(at(0, 0), at(1, 0)))),
        game.spawn(Occupant::new(map, at(0, 0))),
        game.add_layer(),
    ];
    assert_eq!(game.rejections(99), []);
    game.entity(map).despawn();
    let mut reported = game.rejections(99);
    reported.sort_by_key(|fault| fault.0);
    left.sort();
    assert_eq!(
        reported,
        Vec::from_iter(left.iter().map(|&it| (it, GridError::NotAGrid(map))))
    );
}

#[test]
fn a_component_with_no_effect_where_it_is_is_reported_by_name() {
    type Spawn = fn(&mut Game) -> Entity;
    let cases: [(&str, Spawn); 8] = [
        ("TileCost", |game| game.spawn((WALL, at(0, 0)))),
        ("Terrain", |game| game.spawn(Terrain(1))),
        ("NavLayer", |game| game.spawn(NavLayer::new(game.map))),
        ("Pursue", |game| game.spawn(Pursue::new(game.map))),
        ("SearchSettings", |game| {
            game.spawn(SearchSettings::default())
        }),
        ("NavProfile", |game| {
            let map = game.map;
            game.entity(map)
                .insert(NavProfile::new(map, default()))
                .id()
        }),
        ("tiles' TileCost", |game| {
            let map = game.spawn(TilemapSize::new(1, 1));
            game.spawn((at(0, 0), TilemapId(map), WALL));
            map
        }),
        ("TileCost", |game| {
            let gone = game.spawn(());
            game.entity(gone).despawn();
            game.spawn((at(0, 0), TilemapId(gone), WALL))
        }),
    ];
    for (name, spawn) in cases {
        let mut game = Game::drawn("..");
        let entity = spawn(&mut game);
        let reported = game.rejections(99);
        assert!(
            matches!(reported[..], [(it, GridError::Misplaced { component, .. })] if (it, component) == (entity, name)),
            "{name}: {reported:?}"
        );
    }
}

#[test]
fn a_source_or_an_occupant_off_the_map_is_reported() {
    for pos in [at(2, 0), at(1 << 31, 0), at(u32::MAX, u32::MAX)] {
        let mut game = Game::drawn("..");
        let field = game.spawn(NavField::towards(game.map, [pos]));
        let unit = game.spawn(Occupant::new(game.map, pos));
        assert_eq!(
            game.rejections(9),
            [field, unit].map(|it| (it, GridError::OffMap(pos)))
        );
        let mut occupancy = game.world_mut().resource_mut::<Occupancy>();
        assert_eq!(
            occupancy.claim(unit, at(0, 0)),
            Err(bevy_tilepath::plugin::ClaimError::NotPlaced)
        );
    }
}

#[test]
fn a_cycle_of_parents_is_reported_and_hangs_nothing() {
    let mut game = Game::drawn("S.G");
    let [a, b] = [(); 2].map(|()| game.spawn(Transform::default()));
    game.entity(a).insert(ChildOf(b));
    game.entity(b).insert(ChildOf(a));
    let map = game.spawn((TilemapSize::new(1, 1), ChildOf(a)));
    assert_eq!(game.rejections(9), [(map, GridError::ParentCycle)]);
    let unit = game.send(at(0, 0), at(0, 0), 9.0);
    game.entity(unit).insert((ChildOf(b), Pursue::new(a)));
    assert_eq!(game.rejections(9), [(b, GridError::ParentCycle)]);
}

#[test]
fn a_fault_is_reported_again_only_after_it_has_been_mended() {
    let mut game = Game::drawn("..");
    let (map, tile) = (game.map, game.tile(at(1, 0)).id());
    let zero = [(tile, GridError::ZeroCost(at(1, 0)))];
    for (cost, expected) in [(0, &zero[..]), (0, &[]), (1, &[]), (0, &zero)] {
        game.set(at(1, 0), TileCost::new(cost));
        assert_eq!(game.rejections(2), expected);
    }
    game.spawn(NavPassage::new(map, Passage::ThinWall(at(0, 0), at(9, 0))));
    assert_eq!(game.rejections(2).len(), 1);
    game.change(map, |nav: &mut NavGrid| {
        nav.movement = Topology::FOUR_WAY.movement
    });
    assert_eq!(game.rejections(2), []);
}

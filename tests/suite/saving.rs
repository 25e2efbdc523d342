//! Saved games, through Bevy's world serialization and through serde.
//!
//! The fixtures are saves that players already have, so they are never rewritten. A new field
//! needs `#[reflect(default)]` and `#[serde(default)]` to keep them loading.

use std::collections::BTreeMap;

use bevy::{ecs::entity::EntityHashMap, reflect::GetTypeRegistration};

use crate::support::{saves::*, *};

const WATER: Terrain = Terrain(2);
const BUDGET: PathBudget = PathBudget::new(5000);

/// Each unit's goal, and what its whole walk costs.
const WALKS: [(&str, TilePos, f64); 3] = [
    ("boat", at(9, 4), 9.0),
    ("climber", at(13, 1), 15.0),
    ("walker", at(9, 0), 19.0),
];

fn settings() -> SearchSettings {
    SearchSettings::default().with_algorithm(Algorithm::Dijkstra)
}

/// Three units, each between two tiles, on a map with a wall layer, a river and an upper floor.
///
/// ```text
/// ......~...
/// ...#..~...
/// ...#..=.>.   <..
/// ...#..~...   ...
/// ...#..~...
/// ```
fn mid_walk() -> App {
    let mut app = new_app();
    let world = app.insert_resource(BUDGET).world_mut();
    let size = TilemapSize::new(10, 5);
    let pitch = TilemapGridSize::new(16.0, 16.0);
    let nav = (NavGrid::new(Movement::FOUR_WAY), settings());
    let place = Transform::from_xyz(100.0, -40.0, 0.0);
    let map = world
        .spawn((size, TilemapType::Square, pitch, place, nav))
        .id();
    let mut storage = TileStorage::empty(size);
    for pos in Model::open(size.x, size.y).positions() {
        let mut tile = world.spawn((pos, TilemapId(map)));
        if pos.x == 6 {
            tile.insert((WALL, WATER));
        }
        storage.set(&pos, tile.id());
    }
    world.entity_mut(map).insert((storage, Name::new("map")));

    let above = Transform::from_xyz(0.0, 0.0, 1.0);
    let walls = world.spawn((size, above, ChildOf(map))).id();
    world.spawn_batch((0..4).map(move |y| (at(3, y), TilemapId(walls), WALL)));
    let bridge = world.spawn((size, NavLayer::new(map))).id();
    world.spawn((at(6, 2), TilemapId(bridge), TileCost::new(3)));
    let upstairs = NavLayer::new(map).at(UVec2::new(11, 1));
    let upstairs = world.spawn((TilemapSize::new(3, 2), pitch, upstairs)).id();
    world.spawn_batch(
        Model::open(3, 2)
            .positions()
            .map(move |pos| (pos, TilemapId(upstairs))),
    );

    let stair = Passage::TwoWayLink(Link::new(at(8, 2), at(11, 2)));
    let railing = Passage::ThinWall(at(7, 2), at(8, 2));
    world.spawn_batch([stair, railing].map(|kind| NavPassage::new(map, kind)));
    let boats = NavProfile::new(map, Profile::default().cross(WATER, PLAIN));
    let boats = world.spawn(boats).id();

    let starts = [(boats, at(0, 4)), (map, at(3, 4)), (map, at(0, 0))];
    for ((name, goal, _), (grid, from)) in WALKS.into_iter().zip(starts) {
        let request = PathRequest::new(grid, from, goal).with_priority(Priority::High);
        world.spawn((Name::new(name), request, FollowPath::with_speed(3.0)));
    }
    (0..6).for_each(|_| app.update());
    app
}

/// A new app with the save in it, in which no entity has the id that it was saved with.
fn load(text: &str) -> App {
    load_into(new_app(), text)
}

fn load_into(mut app: App, text: &str) -> App {
    app.world_mut().spawn_batch([(); 500]);
    let mut ids = EntityHashMap::new();
    write(&mut app, text, &mut ids);
    assert!(ids.iter().all(|(old, new)| old != new));
    // A new app's first tick takes no time.
    app.update();
    app
}

/// Saves `entity` and loads it as another on the same map.
fn reload(game: &mut Game, entity: Entity) -> Entity {
    let (text, map) = (save_only(game, &[entity]), game.map);
    game.entity(entity).despawn();
    let mut ids = EntityHashMap::from_iter([(map, map)]);
    write(game, &text, &mut ids);
    ids[&entity]
}

/// Where the units are now, and after each tick until all have arrived.
fn trails(mut app: App) -> Vec<[Vec3; 3]> {
    let mut trails = Vec::new();
    for _ in 0..100 {
        let units = WALKS.map(|(name, ..)| named(&app, name));
        trails.push(units.map(|unit| unit.get::<Transform>().unwrap().translation));
        if units.map(|unit| unit.get::<PathStatus>()) == [Some(&PathStatus::Arrived); 3] {
            let tiles = units.map(|unit| unit.get::<PathRequest>().unwrap().from);
            assert_eq!(tiles, WALKS.map(|(_, goal, _)| goal));
            return trails;
        }
        app.update();
    }
    panic!("the units did not arrive");
}

/// Of two equally cheap ways a loaded unit may take the other, so only pace and ends are compared.
/// Returns where the units were on each tick.
#[track_caller]
fn assert_carries_on(loaded: App) -> Vec<[Vec3; 3]> {
    let (expected, found) = (trails(mid_walk()), trails(loaded));
    assert_eq!(found.len(), expected.len());
    assert!(is_near(expected.last().unwrap(), found.last().unwrap()));
    found
}

fn is_near(a: &[Vec3; 3], b: &[Vec3; 3]) -> bool {
    (0..3).all(|i| a[i].distance(b[i]) < 0.01)
}

#[test]
fn fields_pursuers_and_occupants_carry_on_after_loading() {
    let mut game = Game::in_app(new_app(), &Model::drawn("S.....G"));
    let field = game.spawn(NavField::towards(game.map, [at(6, 0)]));
    let occupant = Occupant::new(game.map, at(0, 0));
    let prey = game.spawn((
        Name::new("prey"),
        FollowField::new(field, at(2, 0)),
        occupant,
    ));
    let hunter = game.send(at(0, 0), at(0, 0), 8.0);
    (game.entity(hunter)).insert((Name::new("hunter"), Pursue::new(prey), occupant));
    (0..3).for_each(|_| game.update());

    let mut app = load(&save(&game));
    (0..20).for_each(|_| app.update());
    for (name, tile) in [("prey", at(6, 0)), ("hunter", at(5, 0))] {
        let unit = named(&app, name);
        assert_eq!(unit.get(), Some(&PathStatus::Arrived));
        assert_eq!(
            app.world().resource::<Occupancy>().tile(unit.id()),
            Some(tile)
        );
    }
}

#[test]
fn the_world_to_save_is_in_mid_walk() {
    let app = mid_walk();
    for (name, _, cost) in WALKS {
        let unit = named(&app, name);
        let active = unit.get::<ActivePath>().unwrap();
        assert_eq!(active.path().cost().as_f64(), cost, "{name}");
        assert!(!active.is_finished() && active.remaining_cost() < active.path().cost());
        let state = named(&app, "map").get::<GridState>().unwrap();
        let position = unit.get::<Transform>().unwrap().translation.truncate();
        assert!(position.distance(state.tile_to_world(active.tile()).unwrap()) > 1.0);
    }
}

#[test]
fn units_saved_in_mid_walk_carry_on_to_their_goals() {
    let (expected, found) = (
        trails(mid_walk()),
        assert_carries_on(load(&save(&mid_walk()))),
    );
    for tick in [0, 1] {
        assert!(is_near(&expected[tick], &found[tick]), "{:?}", found[tick]);
    }
}

#[test]
fn the_stored_save_still_loads() {
    let app = load(include_str!("../fixtures/mid_walk.scn.ron"));
    assert_eq!(app.world().resource::<PathBudget>(), &BUDGET);
    assert_eq!(named(&app, "map").get(), Some(&settings()));
    let request = named(&app, "boat").get::<PathRequest>().unwrap();
    assert_eq!(request.priority, Priority::High);
    let saved = [(124.0, 24.0), (164.0, 16.0), (100.0, -16.0)].map(|(x, y)| vec3(x, y, 0.0));
    assert!(is_near(&assert_carries_on(app)[0], &saved));
}

#[test]
fn a_loaded_map_finds_its_tiles_and_follows_their_edits() {
    let mut app = load(&save(&mid_walk()));
    let map = named(&app, "map");
    assert_eq!(named(&app, "walker").get(), Some(&PathStatus::Walking));
    let gap = at(3, 4);
    let (tile, map) = (map.get::<TileStorage>().unwrap().get(&gap), map.id());
    let mut tile = app.world_mut().entity_mut(tile.unwrap());
    assert_eq!(
        (tile.get(), tile.get()),
        (Some(&gap), Some(&TilemapId(map)))
    );
    tile.insert(WALL);
    app.update();
    let status = named(&app, "walker").get::<PathStatus>();
    assert!(matches!(status, Some(PathStatus::Failed(_))), "{status:?}");
}

/// When this fails, bevy_ecs_tilemap maps its own ids, and the plugin can stop doing so.
#[test]
fn the_tilemap_crate_alone_would_leave_tiles_on_the_old_map() {
    let app = new_app();
    let mut registry = app.world().resource::<AppTypeRegistry>().write();
    registry.overwrite_registration(TilemapId::get_type_registration());
    drop(registry);
    let app = load_into(app, &save(&mid_walk()));
    let grid = named(&app, "map").get::<GridState>().unwrap().grid();
    assert_eq!(grid.unwrap().cost(at(0, 0)), Some(WALL));
}

#[test]
fn fields_pursuits_and_occupants_carry_on_too() {
    let mut game = Game::in_app(new_app(), &Model::open(12, 3));
    let (map, home, post) = (game.map, at(11, 0), at(11, 2));
    let field = game.spawn(NavField::towards(map, [home]));
    game.spawn((Name::new("drifter"), FollowField::new(field, at(0, 0))));
    let guard = game.spawn((Name::new("guard"), Occupant::new(map, post)));
    let chaser = game.send(at(0, 2), at(0, 2), 4.0);
    game.entity(chaser)
        .insert((Name::new("chaser"), Pursue::new(guard)));
    (0..8).for_each(|_| game.update());
    let tiles = |app: &App| {
        let drifter = named(app, "drifter").get::<FollowField>().unwrap();
        let chaser = named(app, "chaser").get::<PathRequest>().unwrap();
        (drifter.tile, chaser.from)
    };
    let (drifter, chaser) = tiles(&game);
    assert!((1..9).contains(&drifter.x) && (1..9).contains(&chaser.x));

    let mut app = load(&save(&game));
    (0..40).for_each(|_| app.update());
    assert_eq!(tiles(&app), (home, at(10, 2)));
    let grid = named(&app, "chaser").get::<PathRequest>().unwrap().grid;
    let holder = app.world().resource::<Occupancy>().holder(grid, post);
    assert_eq!(holder, Some(named(&app, "guard").id()));
}

#[test]
fn only_what_the_game_set_and_each_units_progress_is_saved() {
    let text = save(&mid_walk());
    let ours = text.split("\"bevy_tilepath::").skip(1);
    let mut counts = BTreeMap::new();
    for name in ours.filter_map(|rest| rest.split('"').next()) {
        *counts.entry(name).or_insert(0) += 1;
    }
    let expected = [
        ("ActivePath", 3),
        ("FollowPath", 3),
        ("Journey", 3),
        ("NavGrid", 1),
        ("NavLayer", 2),
        ("NavPassage", 2),
        ("NavProfile", 1),
        ("PathBudget", 1),
        ("PathRequest", 3),
        ("PathStatus", 3),
        ("SearchSettings", 2),
        ("Terrain", 5),
        ("TileCost", 10),
    ];
    assert_eq!(counts, expected.into());
}

#[test]
fn type_paths_name_no_module_and_never_change() {
    let app = new_app();
    let registry = app.world().resource::<AppTypeRegistry>().read();
    let pinned = "Algorithm CacheSettings Cost CustomHeuristic DiagonalCost Diagonals FollowPath \
        Goal Heuristic InWall LandmarkSettings Link Movement NavGrid NavLayer NavPassage \
        NavProfile Passage PathBudget PathQuery PathRequest Priority Profile Pruning Rules \
        SearchSettings Smoothing Terrain TileCost UnitSize Weight \
        Avoid Flow FollowField NavField Occupant Pursue Source Journey JourneyStage \
        CostArea LastStep MovePoints NavIgnore Sight Wrap Steer Stops";
    for name in pinned.split_whitespace() {
        let path = format!("bevy_tilepath::{name}");
        assert!(registry.get_with_type_path(&path).is_some(), "{path}");
    }
    for path in registry.iter().map(|entry| entry.type_info().type_path()) {
        let rest = path.strip_prefix("bevy_tilepath::").unwrap_or_default();
        assert!(!rest.contains("::"), "{path} would change with its module");
    }
}

#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Components {
    tiles: Vec<(TileCost, Terrain)>,
    grid: (NavGrid, SearchSettings, PathBudget),
    layer: NavLayer,
    profile: NavProfile,
    passages: Vec<NavPassage>,
    requests: Vec<PathRequest>,
    follower: FollowPath,
}

fn components() -> Components {
    let (grid, a, b) = (Entity::from_raw_u32(7).unwrap(), at(1, 2), at(2, 2));
    let link = Link::new(a, b).with_toll(4);
    let passages = [
        Passage::OneWayLink(link),
        Passage::TwoWayLink(link),
        Passage::ForbiddenStep(a, b),
        Passage::ThinWall(a, b),
    ];
    let goals = [
        Goal::next_to(b),
        Goal::within(b, 2..=3),
        Goal::any_of([a, b]),
        Goal::Near(b),
    ];
    let mut requests = Vec::from(goals.map(|goal| PathRequest::new(grid, a, goal)));
    let query = PathQuery::new(a, b)
        .with_settings(settings().with_weight(Weight::new(1.5).unwrap()))
        .with_max_cost(40)
        .with_max_nodes(900)
        .supposing([(b, WALL)])
        .stepping_out()
        .smoothed();
    requests.push(PathRequest::from_query(grid, query).with_priority(Priority::Low));
    let profile = Profile::default().cross(WATER, PLAIN).price_others(WALL);
    Components {
        tiles: vec![(WALL, WATER), (TileCost::new(255), Terrain(0))],
        grid: (NavGrid::new(Movement::FOUR_WAY), settings(), BUDGET),
        layer: NavLayer::new(grid).at(UVec2::new(32, 0)).with_level(-2),
        profile: NavProfile::new(grid, profile.with_size(UnitSize::new(2).unwrap())),
        passages: passages.map(|kind| NavPassage::new(grid, kind)).into(),
        requests,
        follower: FollowPath::with_speed(2.5),
    }
}

#[test]
fn components_survive_serde_and_their_stored_form_still_loads() {
    let text = ron::to_string(&components()).unwrap();
    for text in [&text, include_str!("../fixtures/components.ron")] {
        assert_eq!(ron::from_str(text), Ok(components()));
    }
}

#[test]
fn a_unit_saved_after_arriving_does_not_arrive_again_even_under_a_new_wall() {
    for cost in [PLAIN, WALL] {
        let mut game = Game::in_app(new_app(), &Model::drawn("S.G"));
        let unit = game.send(at(0, 0), Goal::any_of([at(2, 0)]), 9.0);
        assert_eq!(game.arrivals(9), [at(2, 0)]);
        game.set(at(2, 0), cost);
        let unit = reload(&mut game, unit);
        assert_eq!(game.arrivals(9), []);
        assert_eq!(game.status(unit), PathStatus::Arrived);

        // A goal written just before the save is a new order, though the unit need not move.
        game.set(at(2, 0), PLAIN);
        game.change(unit, |ask: &mut PathRequest| ask.goal = at(2, 0).into());
        reload(&mut game, unit);
        assert_eq!(game.arrivals(9), [at(2, 0)]);
    }
}

#[test]
fn a_loaded_request_fails_until_its_hook_is_set_again() {
    let cliff = |_, to, cost| if to == at(1, 0) { WALL } else { cost };
    let mut game = Game::in_app(new_app(), &Model::drawn("S.G/..."));
    let query = PathQuery::new(at(0, 0), at(2, 0)).with_step_cost(cliff);
    let by_serde: PathQuery = ron::from_str(&ron::to_string(&query).unwrap()).unwrap();
    let mut searcher = Searcher::default();
    assert_eq!(
        searcher.answer(game.grid(), &by_serde),
        Err(PathError::HookLost)
    );
    let range = searcher.range_under(game.grid(), at(0, 0), 3, &by_serde.rules);
    assert_eq!(range.err(), Some(PathError::HookLost));

    let unit = game.spawn(PathRequest::from_query(game.map, query));
    let unit = reload(&mut game, unit);
    assert_eq!(game.answers(), [Err(PathError::HookLost)]);
    game.change(unit, |ask: &mut PathRequest| {
        ask.query = ask.query.clone().with_step_cost(cliff)
    });
    assert_eq!(game.answers(), [Ok(4.0)]);
}

#[test]
fn a_loaded_custom_heuristic_is_reported() {
    let mut game = Game::in_app(new_app(), &Model::drawn("S.G"));
    let custom = SearchSettings::default().with_heuristic(Heuristic::admissible(|_, _| Cost::ZERO));
    let profile = game.spawn((NavProfile::new(game.map, default()), custom.clone()));
    let query = PathQuery::new(at(0, 0), at(2, 0)).with_settings(custom);
    let unit = game.spawn(PathRequest::from_query(game.map, query));
    let loaded = [unit, profile].map(|entity| reload(&mut game, entity));
    assert_eq!(
        game.rejections(20),
        loaded.map(|it| (it, GridError::HeuristicLost))
    );
}

#[test]
fn tiles_saved_alone_are_loaded_beside_their_live_map() {
    let mut game = Game::in_app(new_app(), &Model::drawn(".7"));
    let tile = game.tile(at(1, 0)).id();
    let text = save_only(&game, &[tile]);
    game.entity(tile).despawn();
    game.tick();
    write(&mut game, &text, &mut default());
    game.tick();
    assert_eq!(game.grid().cost(at(1, 0)), Some(TileCost::new(7)));
}

#[test]
fn components_loaded_over_live_ones_are_exactly_what_was_saved() {
    let mut game = Game::in_app(new_app(), &Model::open(4, 1));
    let map = game.map;
    let parts = |count| {
        let tiles = || (1..=count).map(|x| at(x, 0));
        let query = PathQuery::new(at(0, 0), Goal::any_of(tiles()))
            .supposing(tiles().map(|pos| (pos, PLAIN)));
        let profile = (0..count).fold(Profile::default(), |it, kind| {
            it.forbid(Terrain(kind as u8 + 1))
        });
        (
            PathRequest::from_query(map, query),
            NavField::towards(map, tiles()),
            NavProfile::new(map, profile),
        )
    };
    let entity = game.spawn(parts(1));
    let text = save_only(&game, &[entity]);
    game.entity(entity).insert(parts(3));
    write(
        &mut game,
        &text,
        &mut EntityHashMap::from_iter([(map, map), (entity, entity)]),
    );
    assert_eq!(game.entity(entity).take(), Some(parts(1)));
}

#[test]
fn an_occupants_team_rank_and_stance_are_saved() {
    let body = Occupant::new(Entity::from_raw_u32(7).unwrap(), at(1, 2))
        .in_team(3)
        .with_rank(-4);
    let saved = (
        body.with_stance(Stance::Squeezes { slowdown: 2.5 }),
        EscapeWalls,
    );
    assert_eq!(ron::from_str(&ron::to_string(&saved).unwrap()), Ok(saved));
}

#[test]
fn wrapping_rivers_sight_and_turns_are_saved() {
    let mut app = new_app();
    let world = app.world_mut();
    let nav = NavGrid {
        wrap: Wrap::X,
        no_tile: PLAIN,
        ..default()
    };
    let map = world
        .spawn((Name::new("map"), TilemapSize::new(8, 1), nav))
        .id();
    world.spawn((at(4, 0), TilemapId(map), Sight::Blocked));
    world.spawn(NavPassage::new(
        map,
        Passage::EdgeCost(at(0, 0), at(7, 0), 2),
    ));
    let rules = Rules::default()
        .in_turns(MovePoints::new(3, LastStep::Waits))
        .passing([at(6, 0)]);
    let query = PathQuery::new(at(0, 0), at(7, 0)).with_rules(rules);
    world.spawn((
        Name::new("unit"),
        PathRequest::from_query(map, query.clone()),
    ));
    app.update();

    let mut loaded = load(&save(&app));
    loaded.update();
    let grid = named(&loaded, "map")
        .get::<GridState>()
        .unwrap()
        .grid()
        .unwrap();
    let path = named(&loaded, "unit").get::<ActivePath>().unwrap().path();
    assert_eq!((path.cost(), path.turn_ends()), (Cost::new(3), &[1][..]));
    assert_eq!(
        named(&loaded, "unit").get::<PathRequest>().unwrap().rules,
        query.rules
    );
    assert!(!grid.has_line_of_sight(at(3, 0), at(5, 0)));
}

#[test]
fn a_formula_is_loaded_into_a_new_world_and_over_another_formula() {
    let with = |text: &str| {
        SearchSettings::default().with_heuristic(Heuristic::Formula(text.parse().unwrap()))
    };
    let mut game = Game::in_app(new_app(), &Model::open(3, 1));
    let map = game.map;
    game.entity(map).insert((with("2 * dx"), Name::new("map")));
    let text = save_only(&game, &[map]);
    game.entity(map).insert(with("dx"));
    write(
        &mut game,
        &text,
        &mut EntityHashMap::from_iter([(map, map)]),
    );
    for app in [&game.app, &load(&text)] {
        assert_eq!(
            named(app, "map")
                .get::<SearchSettings>()
                .unwrap()
                .guarantee(default()),
            Guarantee::Within(2.0)
        );
    }
}

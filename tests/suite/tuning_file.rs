//! Saving, loading and applying a grid's settings.

use std::{fs, path::PathBuf};

use bevy_tilepath::tuning::{Tuning, TuningError};

use crate::support::*;

const FORMAT_1: &str = include_str!("fixtures/tuning_format_1.ron");

/// What the fixtures hold. No field has its default.
fn tuned() -> Tuning {
    Tuning {
        search: SearchSettings {
            algorithm: Algorithm::IdaStar { node_limit: 5000 },
            heuristic: Heuristic::Octile,
            weight: Weight::new(1.5).unwrap(),
            pruning: Pruning::Neighbours,
        },
        movement: Movement::new(Diagonals::OneSideOpen)
            .with_diagonal_cost(DiagonalCost::new(1.25).unwrap()),
        landmarks: LandmarkSettings {
            count: 8,
            max_bytes: 1_000_000,
            min_tiles: 64,
        },
        cache: CacheSettings { max_bytes: 4096 },
        budget: PathBudget::new(777),
        ..default()
    }
}

fn apply(game: &mut Game, grid: Entity, tuning: Tuning) {
    game.world_mut().commands().entity(grid).queue(tuning);
    game.world_mut().flush();
    game.tick();
}

#[test]
fn a_file_of_format_1_loads() {
    assert_eq!(Tuning::from_ron(FORMAT_1).unwrap(), tuned());
    assert_eq!(Tuning::from_ron("(format: 1)").unwrap(), Tuning::default());
}

#[test]
fn a_saved_file_loads_as_it_was() {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR"));
    let file = folder.join("saved_tuning.ron");
    for tuning in [Tuning::default(), tuned()] {
        tuning.save(&file).unwrap();
        assert_eq!(Tuning::load(&file).unwrap(), tuning);
    }
    fs::remove_file(&file).unwrap();
    let missing = Tuning::load(&file).unwrap_err().to_string();
    assert!(missing.contains("saved_tuning.ron"), "{missing}");
    let unwritable = tuned().save(file.join("beneath"));
    assert!(matches!(unwritable, Err(TuningError::Io { .. })));
}

#[test]
fn a_bad_file_gets_a_message_naming_the_field() {
    for (good, bad, named) in [
        (
            "format: 1",
            "format: 2",
            "line 2, format: this release reads format 1",
        ),
        ("format: 1,", "", "format"),
        ("weight: 1.5", "weight: -1.0", "line 8, search.weight"),
        ("weight: 1.5", "weight: NaN", "line 8, search.weight"),
        ("weight: 1.5", "weight: \"heavy\"", "line 8, search.weight"),
        ("weight: 1.5", "wieght: 1.5", "line 8, search.wieght"),
        ("Octile", "Octagon", "line 7, search.heuristic"),
        ("5000", "-1", "line 5, search.algorithm.IdaStar.node_limit"),
        ("1.25", "9.0", "line 13, movement.diagonal_cost"),
        ("count: 8", "count: 300", "line 16, landmarks.count"),
        ("777", "many", "line 24, budget.nodes_per_tick"),
        ("cache:", "cash:", "line 20, cash"),
    ] {
        let error = Tuning::from_ron(&FORMAT_1.replace(good, bad)).unwrap_err();
        assert!(error.to_string().contains(named), "{bad}: {error}");
    }
}

#[test]
fn a_file_cut_short_or_run_on_is_refused() {
    let whole = FORMAT_1.trim_end();
    for end in 0..whole.len() {
        assert!(Tuning::from_ron(&whole[..end]).is_err(), "{end}");
    }
    assert!(Tuning::from_ron(&FORMAT_1.repeat(2)).is_err());
}

#[test]
fn a_tuning_changes_the_grids_settings_and_nothing_else() {
    let mut game = Game::new(&Model::open(9, 9));
    let map = game.map;
    game.change(map, |nav: &mut NavGrid| nav.no_tile = PLAIN);
    apply(&mut game, map, tuned());
    assert_eq!(Tuning::of(game.world(), map).unwrap(), tuned());
    assert_eq!(game.get::<NavGrid>(map).unwrap().no_tile, PLAIN);
    let path = game.find(at(0, 0), at(1, 1)).unwrap();
    assert_eq!(path.cost(), Cost::from_f64(1.25));
    assert_eq!(path.guarantee(), Guarantee::Within(1.5));
}

#[test]
fn a_profile_takes_the_search_and_its_grid_the_rest() {
    let mut game = Game::drawn("...");
    let map = game.map;
    let profile = game.spawn(NavProfile::new(map, default()));
    apply(&mut game, profile, tuned());
    assert_eq!(Tuning::of(game.world(), profile).unwrap(), tuned());
    let shared = Tuning {
        search: default(),
        ..tuned()
    };
    assert_eq!(Tuning::of(game.world(), map).unwrap(), shared);
}

#[test]
fn an_entity_with_no_grid_changes_nothing() {
    let mut game = Game::drawn("...");
    let other = game.spawn(());
    let refusal = tuned().apply_to(game.world_mut(), other);
    assert!(matches!(refusal, Err(TuningError::NoGrid(entity)) if entity == other));
    assert_eq!(game.world().resource::<PathBudget>(), &default());
}

#[test]
fn loading_keeps_the_games_own_heuristic() {
    let mut game = Game::drawn("...");
    let (map, mut tuning) = (game.map, tuned());
    tuning.search.heuristic = Heuristic::admissible(|_, _| Cost::ZERO);
    apply(&mut game, map, tuning.clone());
    apply(&mut game, map, Tuning::from_ron(&tuning.to_ron()).unwrap());
    assert_eq!(Tuning::of(game.world(), map).unwrap(), tuning);
}

#[test]
fn the_copied_rust_compiles_and_applies_the_settings() {
    let code = include_str!("fixtures/tuning_as_rust.rs");
    assert_eq!(tuned().to_rust(), code.replace('\r', ""));
    for is_profile in [false, true] {
        let mut game = Game::drawn("...");
        let profile = game.spawn(NavProfile::new(game.map, default()));
        let grid = if is_profile { profile } else { game.map };
        let mut commands = game.world_mut().commands();
        include!("fixtures/tuning_as_rust.rs");
        game.world_mut().flush();
        assert_eq!(Tuning::of(game.world(), grid).unwrap(), tuned());
    }
}

#[test]
fn what_a_file_leaves_out_stays_as_it_is() {
    let mut game = Game::drawn("...");
    let (map, mut expected) = (game.map, tuned());
    apply(&mut game, map, tuned());
    let text = "(format: 1, search: (weight: 1.0), landmarks: (count: 2), cache: ())";
    let mut partial = Tuning::from_ron(text).unwrap();
    partial.budget = PathBudget::new(5);
    apply(&mut game, map, partial);
    (expected.search.weight, expected.landmarks.count) = (Weight::ONE, 2);
    expected.budget = PathBudget::new(5);
    assert_eq!(Tuning::of(game.world(), map).unwrap(), expected);
}

#[test]
fn a_formula_is_saved_and_copied_and_a_bad_one_is_named() {
    let mut tuning = tuned();
    tuning.search.heuristic = Heuristic::Formula("max(landmarks, 2 * dx)".parse().unwrap());
    assert_eq!(Tuning::from_ron(&tuning.to_ron()).unwrap(), tuning);
    assert!(
        tuning
            .to_rust()
            .contains(r#"Heuristic::Formula("max(landmarks, 2 * dx)".parse().unwrap())"#)
    );
    let error = Tuning::from_ron(&tuning.to_ron().replace("dx", "dz"))
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("search.heuristic") && error.contains("`dz`"),
        "{error}"
    );
}

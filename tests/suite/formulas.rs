//! Heuristics written as text.

use bevy_tilepath::route::{Formula, FormulaError};
use fastrand::Rng;

use crate::support::{random::*, *};

fn with(text: &str) -> SearchSettings {
    SearchSettings::default().with_heuristic(Heuristic::Formula(text.parse().unwrap()))
}

#[test]
fn a_formula_has_its_usual_value() {
    let grid = Model::from_fn(TilemapSize::new(9, 9), Topology::FOUR_WAY, |_| {
        TileCost::new(2)
    })
    .to_grid();
    for (text, value) in [
        ("dx + 10 * dy", 43.0),
        ("20 - dx - dy + 1", 14.0),
        ("24 / dx / dy * 5", 10.0),
        ("sqrt(dx ^ 2 + dy ^ 2) * cheapest", 10.0),
        ("euclidean + chebyshev + manhattan", 32.0),
        ("max(dx, min(dy, 1)) + abs(dx - dy)", 4.0),
        ("min(max(dx + 3, dy), max(dy * 2, 1) - 1)", 6.0),
        ("2 * max(dx, dy) + min(dx, dy) / 3", 9.0),
        ("distance - landmarks + 7", 7.0),
        ("max (1, dy, dx)", 4.0),
        ("-dx", 0.0),
        ("min(0 / (dx - 3), 5)", 0.0),
    ] {
        let mut searcher = Searcher::default();
        searcher.start(
            &grid,
            &PathQuery::new(at(8, 8), at(0, 0)).with_settings(with(text)),
        );
        assert_eq!(
            searcher.estimate(&grid, at(3, 4)).map(Cost::as_f64),
            Some(value),
            "{text}"
        );
    }
}

#[test]
fn its_guarantee_is_what_its_text_proves() {
    for (text, guarantee) in [
        ("max(landmarks, octile)", Guarantee::Cheapest),
        (
            "0.7 * landmarks + 0.2 * octile + 0.1 * dx",
            Guarantee::Cheapest,
        ),
        (
            "min(manhattan * manhattan, landmarks) - 3",
            Guarantee::Cheapest,
        ),
        ("dx + dy", Guarantee::Within(2.0)),
        ("3 * octile / 2", Guarantee::Within(1.5)),
        ("1.00000001 * octile", Guarantee::Within(1.0_f32.next_up())),
        ("octile + 1", Guarantee::Nothing),
        ("octile - (dx - 2)", Guarantee::Nothing),
        ("dx * dy", Guarantee::Nothing),
    ] {
        assert_eq!(
            with(text).guarantee(Topology::EIGHT_WAY),
            guarantee,
            "{text}"
        );
    }
}

fn random_formula(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 || one_in(rng, 5) {
        return if one_in(rng, 3) {
            pick(rng, &["0", "0.5", "1", "2", "7"])
        } else {
            pick(rng, &Formula::NAMES)
        }
        .into();
    }
    let [a, b] = [(); 2].map(|()| random_formula(rng, depth - 1));
    match pick(
        rng,
        &[
            "min", "max", "+", "-", "*", "/", "^", "sqrt", "abs", "half", "min",
        ],
    ) {
        name @ ("min" | "max") => format!("{name}({a}, {b})"),
        name @ ("sqrt" | "abs") => format!("{name}({a})"),
        "half" => format!("{a} * -0.5"),
        sign => format!("({a} {sign} {b})"),
    }
}

#[test]
fn no_guarantee_is_overstated_on_any_map() {
    for_seeds_and_worlds(40, |seed, rng| {
        let recipe = Ground::for_seed(seed, rng);
        let mut model = recipe.model(rng, &[12, 40], topology(seed));
        (0..6).for_each(|_| {
            recipe
                .edits(rng, &model)
                .into_iter()
                .for_each(|edit| model.apply(edit))
        });
        let (mut grid, mut searcher) = (model.to_grid(), Searcher::default());
        grid.finish_landmarks();
        for _ in 0..40 {
            let (text, query) = (
                random_formula(rng, 3),
                PathQuery::new(place(rng, &model), goal(rng, &model)),
            );
            let cheapest = cost_of(searcher.answer(&grid, &query));
            let found = searcher.answer(&grid, &query.with_settings(with(&text)));
            assert_eq!(found.as_ref().err(), cheapest.err().as_ref(), "{text}");
            if let Some(factor) = found
                .as_ref()
                .ok()
                .and_then(|path| path.guarantee().factor())
            {
                let (found, cheapest) = (found.unwrap(), cheapest.unwrap());
                let estimate = searcher.estimate(&grid, found.start()).unwrap().as_f64();
                assert!(
                    estimate.max(found.cost().as_f64()) <= f64::from(factor) * cheapest * 1.000_001,
                    "{text}"
                );
            }
        }
    });
}

#[test]
fn bad_text_is_refused_and_never_panics() {
    assert_eq!(
        "2 * octil".parse::<Formula>(),
        Err(FormulaError::UnknownName("octil".into()))
    );
    assert_eq!(
        "(".repeat(300).parse::<Formula>(),
        Err(FormulaError::TooLong)
    );
    for text in [
        "",
        "dx +",
        "(dx",
        "dx dy",
        "max()",
        "max(dx,)",
        "sqrt(dx, dy)",
        "dx $ 2",
        "dx, dy",
    ] {
        assert!(text.parse::<Formula>().is_err(), "{text}");
    }
    let (rng, grid) = (&mut Rng::with_seed(1), Model::open(3, 1).to_grid());
    let parts = [
        "dx", "1", ".", "(", ")", ",", " ", "max", "min(", "sqrt", "-", "*", "^", "é", "{", "}",
        "9e9",
    ];
    for _ in 0..20_000 {
        let text: String = (0..rng.u8(1..9)).map(|_| pick(rng, &parts)).collect();
        if text.parse::<Formula>().is_ok() {
            let query = PathQuery::new(at(0, 0), at(2, 0)).with_settings(with(&text));
            assert_eq!(
                cost_of(Searcher::default().answer(&grid, &query)),
                Ok(2.0),
                "{text}"
            );
        }
    }
}

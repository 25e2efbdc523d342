//! Comparing, recommending and probing, with no window.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bevy_tilepath::tuner::{Candidate, Comparison, Probe, Score, Tolerance, Trips};

use crate::support::{random::*, *};

/// The straight way costs 12 and the way round 8, from (0, 0) to (4, 0).
const TRAP: &str = ".191./.###./.....";

fn greedy() -> SearchSettings {
    SearchSettings::default().with_algorithm(Algorithm::Greedy)
}

fn finish(mut comparison: Comparison) -> Comparison {
    comparison.advance(Duration::MAX);
    assert!(comparison.is_finished() && comparison.progress() == 1.0);
    comparison
}

fn compare(grid: &Grid, queries: &[PathQuery], searches: &[SearchSettings]) -> Comparison {
    let candidates = searches
        .iter()
        .map(|search| Candidate::new(search.clone(), grid));
    Comparison::new(grid, queries, candidates.collect())
}

fn score_of<'a>(comparison: &'a Comparison, search: &SearchSettings) -> &'a Score {
    let mut scores = comparison.scores().iter();
    scores
        .find(|score| score.candidate.search == *search)
        .unwrap()
}

fn trips(model: &Model, count: usize) -> Vec<PathQuery> {
    let mut rng = Rng::with_seed(1);
    let trip = |_| PathQuery::new(place(&mut rng, model), place(&mut rng, model));
    (0..count).map(trip).collect()
}

#[test]
fn extra_cost_is_measured_against_the_cheapest_paths() {
    let grid = Model::drawn(TRAP).to_grid();
    let queries = [
        PathQuery::new(at(0, 0), at(4, 0))
            .with_settings(greedy())
            .with_max_nodes(1),
        PathQuery::new(at(0, 0), at(0, 2)),
        PathQuery::new(at(0, 0), at(0, 0)),
        PathQuery::new(at(0, 0), at(1, 1)),
    ];
    let comparison = finish(compare(&grid, &queries, &[greedy(), default()]));
    let extras = |score: &Score| (score.mean_extra, score.worst_extra, score.guarantee);
    assert_eq!(
        extras(score_of(&comparison, &greedy())),
        (0.4, 0.5, Guarantee::Nothing)
    );
    assert_eq!(
        extras(score_of(&comparison, &default())),
        (0.0, 0.0, Guarantee::Cheapest)
    );

    let greedy = score_of(&comparison, &greedy());
    assert_eq!(
        comparison.worst_request(&greedy.candidate).unwrap().goal,
        queries[0].goal
    );
    assert!(Tolerance::Mean(0.4).accepts(greedy) && !Tolerance::Mean(0.39).accepts(greedy));
    assert!(Tolerance::Worst(0.5).accepts(greedy) && !Tolerance::Worst(0.49).accepts(greedy));
}

#[test]
fn the_recommendation_is_the_fastest_setting_within_the_tolerance() {
    let model = Model::rough(40);
    let grid = model.to_grid();
    let family = Candidate::family(&grid, &default());
    let comparison = finish(Comparison::new(&grid, &trips(&model, 12), family.clone()));
    let scores = comparison.scores();
    assert_eq!(scores.len() + comparison.failures().len(), family.len());
    for score in scores {
        let promised = score.guarantee.factor().map_or(f64::MAX, f64::from);
        assert!(1.0 + score.worst_extra <= promised, "{score:?}");
        let best = comparison
            .recommend(Tolerance::Mean(score.mean_extra))
            .unwrap();
        assert!(best.mean_extra <= score.mean_extra && best.time <= score.time);
    }
    assert!(scores.iter().any(|score| score.mean_extra > 0.1));
    assert_eq!(
        comparison
            .recommend(Tolerance::Worst(0.0))
            .unwrap()
            .worst_extra,
        0.0
    );
}

#[test]
fn a_setting_that_misses_a_path_is_never_recommended() {
    let grid = Model::drawn(TRAP).to_grid();
    let hopeless = SearchSettings::default().with_algorithm(Algorithm::IdaStar { node_limit: 2 });
    let comparison = finish(compare(
        &grid,
        &[PathQuery::new(at(0, 0), at(4, 0))],
        &[hopeless],
    ));
    assert!(matches!(comparison.failures(), [(_, PathError::NodeLimit)]));
    assert_eq!(comparison.recommend(Tolerance::Mean(f64::MAX)), None);
}

#[test]
fn stopping_keeps_the_scores_so_far() {
    let model = Model::rough(20);
    let mut comparison = compare(&model.to_grid(), &trips(&model, 4), &[default(), greedy()]);
    while comparison.progress() < 0.6 {
        comparison.advance(Duration::ZERO);
    }
    comparison.stop();
    assert_eq!(finish(comparison).scores().len(), 1);
}

#[test]
fn no_requests_give_no_recommendation() {
    let comparison = finish(compare(&Grid::default(), &[], &[default()]));
    assert_eq!(comparison.recommend(Tolerance::Mean(1.0)), None);
}

#[test]
fn landmarks_are_compared_fully_built_whatever_the_games_are() {
    let model = Model::rough(64);
    let mut grid = model.to_grid();
    let with = |count| {
        Candidate::with_landmarks(
            default(),
            LandmarkSettings::default().with_count(count),
            &grid,
        )
    };
    let (queries, candidates) = (trips(&model, 8), vec![with(0), with(32)]);
    let comparison = finish(Comparison::new(&grid, &queries, candidates.clone()));
    assert_eq!(grid.landmark_status().ready, 0);
    for candidate in candidates {
        grid.set_landmark_settings(candidate.landmarks.unwrap());
        grid.finish_landmarks();
        let mut searcher = Searcher::default();
        let expanded = queries.iter().map(|query| {
            _ = searcher.answer(&grid, query);
            searcher.counters().expanded as f64 / 8.0
        });
        let score = comparison
            .scores()
            .iter()
            .find(|score| score.candidate == candidate);
        assert_eq!(score.unwrap().expanded, expanded.sum::<f64>());
    }
}

#[test]
fn a_slice_can_end_in_the_middle_of_a_search() {
    let estimates = Arc::new(AtomicUsize::new(0));
    let counter = estimates.clone();
    let counted = SearchSettings::default().with_heuristic(Heuristic::admissible(move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        Cost::ZERO
    }));
    let across = [PathQuery::new(at(0, 0), at(149, 149))];
    let mut comparison = compare(&Model::rough(150).to_grid(), &across, &[counted]);
    let mut most = 0;
    while !comparison.is_finished() {
        comparison.advance(Duration::ZERO);
        most = most.max(estimates.swap(0, Ordering::Relaxed));
    }
    assert!(comparison.scores()[0].expanded > 15_000.0);
    assert!((1..=512 * 8).contains(&most), "{most}");
}

#[test]
fn edits_during_a_comparison_do_not_change_its_figures() {
    let model = Model::rough(64);
    let (mut grid, mut rng) = (model.to_grid(), Rng::with_seed(2));
    let (queries, searches) = (trips(&model, 8), [default(), greedy()]);
    let calm = finish(compare(&grid, &queries, &searches));
    let mut disturbed = compare(&grid, &queries, &searches);
    while !disturbed.is_finished() {
        disturbed.advance(Duration::ZERO);
        grid.set(tile(&mut rng, &model), WALL).unwrap();
    }
    assert_ne!(disturbed.version(), grid.version());
    for search in &searches {
        let untimed = |it| Score {
            time: Duration::ZERO,
            ..score_of(it, search).clone()
        };
        assert_eq!(untimed(&calm), untimed(&disturbed));
    }
}

#[test]
fn a_probe_steps_through_the_search_that_a_request_would_run() {
    let grid = Model::drawn(TRAP).to_grid();
    let mut probe = Probe::new(&grid, at(0, 0), at(4, 0), greedy());
    for step in 0..5 {
        probe.advance(Duration::MAX);
        assert_eq!((probe.counters().expanded, probe.result()), (step, None));
        probe.allow(1);
    }
    probe.advance(Duration::MAX);
    let query = PathQuery::new(at(0, 0), at(4, 0)).with_settings(greedy());
    assert_eq!(
        probe.result(),
        Some(&Searcher::default().answer(&grid, &query))
    );
    assert_eq!(probe.cheapest().unwrap().cost(), Cost::new(8));
    assert_eq!(probe.extra_cost(), Some(0.5));
    assert_eq!(probe.counters().violations, Some(0));
}

#[test]
fn a_probe_reads_g_h_and_f() {
    let doubled = SearchSettings::default().with_weight(Weight::new(2.0).unwrap());
    let mut probe = Probe::new(&Model::drawn(TRAP).to_grid(), at(0, 0), at(4, 0), doubled);
    probe.allow(2);
    probe.advance(Duration::MAX);
    let read = |x, y| {
        let reading = probe.reading(at(x, y))?;
        let number = |cost: Option<Cost>| cost.map(Cost::as_f64);
        Some((
            number(reading.g),
            reading.h.as_f64(),
            number(reading.f),
            reading.is_expanded,
        ))
    };
    assert_eq!(read(1, 0), Some((Some(1.0), 3.0, Some(7.0), true)));
    assert_eq!(read(2, 0), Some((Some(10.0), 2.0, Some(14.0), false)));
    assert_eq!(read(4, 2), Some((None, 2.0, None, false)));
    assert_eq!((read(1, 1), read(9, 9)), (None, None));
}

#[test]
fn a_probe_to_a_wall_says_so_at_once() {
    let probe = Probe::new(&Model::drawn(TRAP).to_grid(), at(0, 0), at(1, 1), default());
    assert_eq!(probe.result(), Some(&Err(PathError::GoalBlocked)));
}

#[test]
fn random_trips_have_paths_and_their_lengths_and_a_map_with_no_room_has_none() {
    let grid = Model::rough(120).to_grid();
    for (trips, lengths) in [(Trips::Short, 1..=20), (Trips::Long, 40..=119)] {
        let made = trips.on(&grid, 30, 1);
        assert!(
            made.len() == 30 && made == trips.on(&grid, 30, 1) && made != trips.on(&grid, 30, 2)
        );
        for query in made {
            let path = Searcher::default().answer(&grid, &query).unwrap();
            assert!(
                lengths.contains(
                    &path
                        .start()
                        .signed()
                        .chebyshev_distance(path.end().signed())
                )
            );
        }
        for grid in [Grid::default(), Model::drawn(".#.").to_grid()] {
            assert_eq!(trips.on(&grid, 5, 1), []);
        }
    }
}

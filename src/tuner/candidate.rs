//! The settings that a comparison tries.

use core::fmt;

use bevy_ecs_tilemap::map::TilemapType;

use crate::{
    grid::{Diagonals, Grid, LandmarkSettings},
    route::{Heuristic, Pruning, SearchSettings},
    search::{Algorithm, Weight},
};

/// One setting to try.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// How to search.
    pub search: SearchSettings,
    /// The landmark tables to search with, if `search` reads any.
    pub landmarks: Option<LandmarkSettings>,
}

impl Candidate {
    /// `search`, with `landmarks` if it reads them.
    pub fn new(search: SearchSettings, landmarks: LandmarkSettings) -> Self {
        let reads_tables = search.algorithm.is_informed()
            && matches!(search.heuristic, Heuristic::Auto | Heuristic::Landmarks);
        Self {
            search,
            landmarks: reads_tables.then_some(landmarks),
        }
    }

    /// `present` first, then every algorithm, every heuristic that suits `grid`, and a range of
    /// weights, prunings and landmark counts.
    pub fn family(grid: &Grid, present: &SearchSettings) -> Vec<Self> {
        let topology = grid.topology();
        let is_hex = matches!(topology.map_type, TilemapType::Hexagon(_));
        let distance = match topology.movement.diagonals {
            _ if is_hex => Heuristic::Hex,
            Diagonals::Never => Heuristic::Manhattan,
            _ => Heuristic::Octile,
        };
        let exact = SearchSettings::default;
        let guided = |heuristic: &Heuristic| exact().with_heuristic(heuristic.clone());

        let mut searches = vec![present.clone(), exact(), guided(&distance)];
        searches.extend(
            [Heuristic::Euclidean, present.heuristic.clone()]
                .iter()
                .map(guided),
        );
        if !is_hex {
            let others = [
                Heuristic::Octile,
                Heuristic::Chebyshev,
                Heuristic::Manhattan,
            ];
            searches.extend(others.iter().map(guided));
        }
        if !is_hex && topology.movement.diagonals == Diagonals::BothSidesOpen {
            let prunings = [Pruning::JumpPoints, Pruning::Neighbours];
            searches.extend(prunings.map(|pruning| exact().with_pruning(pruning)));
        }
        for base in [exact(), guided(&distance)] {
            let weights = [1.2, 1.5, 2.0, 4.0].into_iter().flat_map(Weight::new);
            searches.extend(weights.map(|weight| base.clone().with_weight(weight)));
            searches.push(base.with_algorithm(Algorithm::Greedy));
        }
        let others = [
            Algorithm::Dijkstra,
            Algorithm::BreadthFirst,
            Algorithm::DEPTH_FIRST,
            Algorithm::IDA_STAR,
        ];
        searches.extend(others.map(|algorithm| exact().with_algorithm(algorithm)));

        let tables = grid.landmark_settings();
        let mut all: Vec<_> = (searches.into_iter())
            .map(|search| Self::new(search, tables))
            .collect();
        if grid.size().count() >= tables.min_tiles as usize {
            all.extend([8, 32].map(|count| Self::new(exact(), tables.with_count(count))));
        }
        let mut distinct = Vec::new();
        for candidate in all {
            if !distinct.contains(&candidate) {
                distinct.push(candidate);
            }
        }
        distinct
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let search = &self.search;
        write!(f, "{}", search.algorithm)?;
        if search.algorithm.is_informed() {
            write!(f, " {}", search.heuristic)?;
        }
        if let Some(landmarks) = self.landmarks {
            write!(f, "({})", landmarks.count)?;
        }
        if search.algorithm.is_weighted() && search.weight != Weight::ONE {
            write!(f, " ×{}", search.weight.get())?;
        }
        f.write_str(match search.pruning {
            Pruning::Auto => "",
            Pruning::JumpPoints => ", jumps",
            Pruning::Neighbours => ", no jumps",
            Pruning::Off => ", unpruned",
        })
    }
}

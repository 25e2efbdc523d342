//! The settings that a comparison tries.

use core::{fmt, iter};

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
    /// How many tables that comes to on the grid.
    tables: usize,
}

impl Candidate {
    /// `search` on `grid`, with the grid's landmark settings if it reads landmarks.
    pub fn new(search: SearchSettings, grid: &Grid) -> Self {
        Self::with_landmarks(search, grid.landmark_settings(), grid)
    }

    /// `search` on `grid`, with `landmarks` if it reads them.
    pub fn with_landmarks(
        search: SearchSettings,
        landmarks: LandmarkSettings,
        grid: &Grid,
    ) -> Self {
        let landmarks = search.reads_landmarks().then_some(landmarks);
        Self {
            search,
            landmarks,
            tables: landmarks.map_or(0, |landmarks| landmarks.tables_on(grid)),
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
        if topology.allows_pruning() {
            let prunings = [Pruning::JumpPoints, Pruning::Neighbours];
            searches.extend(prunings.map(|pruning| exact().with_pruning(pruning)));
        }
        // With no tables, the automatic heuristic is the grid's distance.
        let has_tables = grid.landmark_status().planned > 0;
        for base in iter::once(guided(&distance)).chain(has_tables.then(exact)) {
            let weights = [1.2, 1.5, 2.0, 3.0, 4.0].into_iter().flat_map(Weight::new);
            searches.extend(weights.map(|weight| base.clone().with_weight(weight)));
            searches.push(base.with_algorithm(Algorithm::Greedy));
        }
        let others = [
            Algorithm::Hierarchical,
            Algorithm::Dijkstra,
            Algorithm::BreadthFirst,
            Algorithm::DEPTH_FIRST,
            Algorithm::IDA_STAR,
        ];
        searches.extend(others.map(|algorithm| exact().with_algorithm(algorithm)));

        let mut tables = grid.landmark_settings();
        if grid.size().count() < tables.min_tiles as usize {
            tables.min_tiles = 0;
        }
        let counted =
            [8, 32].map(|count| Self::with_landmarks(exact(), tables.with_count(count), grid));
        let all = searches.into_iter().map(|search| Self::new(search, grid));
        let mut distinct = Vec::new();
        for candidate in all.chain(counted) {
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
            match &search.heuristic {
                Heuristic::Formula(formula) => write!(f, " [{:.24}]", formula.as_str())?,
                other => write!(f, " {other}")?,
            }
        }
        if self.tables > 0 {
            write!(f, "({})", self.tables)?;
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

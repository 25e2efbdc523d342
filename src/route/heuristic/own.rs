//! A game's own function or formula, made ready for one set of goals.

use std::sync::Arc;

use bevy::math::IVec2;
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::SmallVec;

use super::least_by_link;
use crate::{
    grid::{Cell, Lattice, STEP, SearchDirection},
    route::{
        Bounds, CustomHeuristic, Distance, GREATEST_ESTIMATE, Heuristic, Parsed, QueryView,
        Variable,
    },
};

#[derive(Clone)]
pub(crate) enum OwnEstimate {
    Function(CustomHeuristic, Vec<TilePos>),
    /// Each variable comes with a distance, and the least that a path by way of a link can cost by that.
    Formula {
        parsed: Option<Arc<Parsed>>,
        goals: Bounds,
        cheapest: u8,
        distances: Vec<(Distance, u64)>,
    },
}

debug_by!(OwnEstimate {});

impl OwnEstimate {
    pub fn new(
        view: QueryView,
        heuristic: &Heuristic,
        cells: &[Cell],
        (goals, direction): (Bounds, SearchDirection),
    ) -> Option<Self> {
        let parsed = match heuristic {
            Heuristic::Custom(custom) => {
                return Some(Self::Function(
                    custom.clone(),
                    cells
                        .iter()
                        .map(|&cell| view.costmap.lattice.pos(cell))
                        .collect(),
                ));
            }
            Heuristic::Formula(formula) => formula.parsed(),
            _ => return None,
        };
        let distance = |variable: &Variable| {
            let distance = match variable {
                Variable::Distance(heuristic) => {
                    Distance::new(heuristic, view.costmap, view.cheapest())
                }
                _ => Distance::new(&Heuristic::Chebyshev, view.costmap, 1),
            };
            let by_link = least_by_link(view, &distance, goals, direction);
            (distance, by_link)
        };
        let distances = parsed
            .iter()
            .flat_map(|it| &it.variables)
            .map(distance)
            .collect();
        Some(Self::Formula {
            parsed,
            goals,
            cheapest: view.cheapest(),
            distances,
        })
    }

    /// `landmarks` is the automatic estimate.
    pub fn estimate(&self, lattice: &Lattice, cell: Cell, landmarks: u64) -> u64 {
        let (parsed, goals, cheapest, distances) = match self {
            Self::Function(custom, goals) => {
                return goals
                    .iter()
                    .map(|&goal| custom.estimate(lattice.pos(cell), goal))
                    .min()
                    .unwrap_or(0);
            }
            Self::Formula { parsed: None, .. } => return 0,
            Self::Formula {
                parsed: Some(parsed),
                goals,
                cheapest,
                distances,
            } => (parsed, goals, cheapest, distances),
        };
        let coords = lattice.coords(cell);
        let gap = || -> IVec2 {
            lattice
                .shortest(coords.clamp(goals.min.truncate(), goals.max.truncate()) - coords)
                .abs()
        };
        let value = |(variable, (distance, by_link)): (&Variable, &(Distance, u64))| {
            let across = || distance.between(goals, coords).min(*by_link);
            let cost = match variable {
                // A link may be shorter than the gap.
                &Variable::Gap(axis) => (gap()[axis] as u64 * STEP).min(across()),
                Variable::Cheapest => u64::from(*cheapest) * STEP,
                Variable::Distance(_) => across(),
                Variable::Landmarks => landmarks,
            };
            cost as f64 / STEP as f64
        };
        let values: SmallVec<[f64; 10]> =
            parsed.variables.iter().zip(distances).map(value).collect();
        // The margin gives back what dividing took from a whole number.
        ((parsed.value(&values) * STEP as f64 + 0.01) as u64).min(GREATEST_ESTIMATE)
    }
}

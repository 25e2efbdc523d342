//! A tuning as source code.

use super::Tuning;
use crate::{grid::DiagonalCost, route::Heuristic, search::Weight};

impl Tuning {
    /// A block of Rust that applies these settings, given `commands` and a `grid` with a
    /// [`NavGrid`](crate::plugin::NavGrid) or a profile of one. It needs none of this crate's features.
    pub fn to_rust(&self) -> String {
        let Self {
            search,
            movement,
            landmarks,
            cache,
            budget,
            ..
        } = self;
        let (algorithm, pruning, diagonals) =
            (search.algorithm, search.pruning, movement.diagonals);
        let heuristic = match &search.heuristic {
            Heuristic::Custom(_) => "your_heuristic".into(),
            Heuristic::Formula(formula) => format!(
                "Heuristic::Formula({:?}.parse().unwrap())",
                formula.as_str()
            ),
            built_in => format!("Heuristic::{built_in}"),
        };
        let weight = match search.weight {
            weight if weight == Weight::ONE => "Weight::ONE".into(),
            weight => format!("Weight::new({:?}).unwrap()", weight.get()),
        };
        let diagonal_cost = match movement.diagonal_cost {
            cost if cost == DiagonalCost::SQRT_2 => "DiagonalCost::SQRT_2".into(),
            cost => format!("DiagonalCost::new({:?}).unwrap()", cost.get()),
        };
        format!(
            "{{
    use bevy_tilepath::prelude::*;

    commands.insert_resource(PathBudget::new({}));
    commands.entity(grid).insert(SearchSettings {{
        algorithm: Algorithm::{algorithm:?},
        heuristic: {heuristic},
        weight: {weight},
        pruning: Pruning::{pruning:?},
    }});
    commands.queue(move |world: &mut World| {{
        let base = world.get::<NavProfile>(grid).map_or(grid, |it| it.grid);
        let mut nav = world.get_mut::<NavGrid>(base).unwrap();
        nav.movement.diagonals = Diagonals::{diagonals:?};
        nav.movement.diagonal_cost = {diagonal_cost};
        nav.landmarks.count = {};
        nav.landmarks.max_bytes = {};
        nav.landmarks.min_tiles = {};
        nav.cache.max_bytes = {};
    }});
}}
",
            budget.nodes_per_tick,
            landmarks.count,
            landmarks.max_bytes,
            landmarks.min_tiles,
            cache.max_bytes,
        )
    }
}

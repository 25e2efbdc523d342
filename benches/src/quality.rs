//! Judges answers by the benchmark's rules, whatever cost a contender claims for them.

use crate::map::{Map, Moves, Pos, walk_cost};

#[derive(Clone, Copy, Debug, Default)]
pub struct Quality {
    /// Queries with a path for which none was found.
    pub failed: u32,
    /// Paths that cut a corner, enter a wall, skip a tile or miss the goal.
    pub illegal: u32,
    extra_cost_sum: f64,
    costed: u32,
}

impl Quality {
    pub fn judge(
        &mut self,
        map: &Map,
        moves: Moves,
        (from, to): (Pos, Pos),
        cheapest: Option<f64>,
        answer: Option<Vec<Pos>>,
    ) {
        let Some(mut tiles) = answer else {
            self.failed += u32::from(cheapest.is_some());
            return;
        };
        // Contenders differ on whether a path includes its start.
        tiles.insert(0, from);
        tiles.dedup();
        let is_legal = |&[from, to]: &[Pos; 2]| map.neighbours(from, moves).any(|pos| pos == to);
        if tiles.last() != Some(&to) || !tiles.array_windows().all(is_legal) {
            self.illegal += 1;
        }
        if let Some(cheapest) = cheapest.filter(|&cost| cost > 0.0) {
            self.extra_cost_sum += walk_cost(map, &tiles) / cheapest - 1.0;
            self.costed += 1;
        }
    }

    /// The mean share by which paths cost more than the cheapest. Illegal paths count as walked,
    /// so cutting corners can make this negative.
    pub fn extra_cost(&self) -> f64 {
        self.extra_cost_sum / f64::from(self.costed.max(1))
    }
}

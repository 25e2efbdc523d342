//! The right answers, from a plain Dijkstra.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashSet},
};

use bevy_tilepath::route::{InWall, Source};

use super::*;

/// The cheapest cost, and the tiles on which a path may end.
#[derive(Debug)]
pub struct Best {
    pub cost: Cost,
    pub ends: Vec<TilePos>,
}

impl Model {
    /// The cheapest cost from `from` to each tile, by index.
    pub fn costs_from(&self, from: TilePos) -> Vec<Option<Cost>> {
        let mut costs = vec![None; self.costs.len()];
        let mut heap = BinaryHeap::from([Reverse((Cost::ZERO, from))]);
        while let Some(Reverse((cost, pos))) = heap.pop() {
            if costs[pos.to_index(&self.size)].is_none() {
                costs[pos.to_index(&self.size)] = Some(cost);
                let steps = self.steps(pos).into_iter();
                let new = steps.filter(|step| costs[step.0.to_index(&self.size)].is_none());
                heap.extend(new.map(|(to, step, _)| Reverse((cost + step, to))));
            }
        }
        costs
    }

    /// The cheapest cost from each open tile to any of `sources`, handicap included, by index.
    pub fn costs_to(&self, sources: &[Source]) -> Vec<Option<Cost>> {
        let mut ways_in = vec![Vec::new(); self.costs.len()];
        for from in self.positions().filter(|&pos| self.is_open(pos)) {
            for (to, step, _) in self.steps(from) {
                ways_in[to.to_index(&self.size)].push((from, step));
            }
        }
        let open = sources.iter().filter(|source| self.is_open(source.pos));
        let mut heap: BinaryHeap<_> = open.map(|s| Reverse((s.handicap, s.pos))).collect();
        let mut costs = vec![None; self.costs.len()];
        while let Some(Reverse((cost, pos))) = heap.pop() {
            let index = pos.to_index(&self.size);
            costs[index].get_or_insert(cost);
            heap.extend(
                ways_in[index]
                    .drain(..)
                    .map(|(from, step)| Reverse((cost + step, from))),
            );
        }
        costs
    }

    /// The fewest steps from `from` to any of `ends`, one of which must be in reach.
    fn fewest_steps(&self, from: TilePos, ends: &[TilePos]) -> usize {
        let (mut seen, mut ring, mut steps) = (HashSet::from([from]), vec![from], 0);
        while !ring.iter().any(|pos| ends.contains(pos)) {
            let next = ring
                .iter()
                .flat_map(|&pos| self.steps(pos))
                .map(|step| step.0);
            (ring, steps) = (next.filter(|&pos| seen.insert(pos)).collect(), steps + 1);
        }
        steps
    }

    pub fn is_reachable(&self, from: TilePos, to: TilePos) -> bool {
        self.is_open(from) && self.costs_from(from)[to.to_index(&self.size)].is_some()
    }

    /// The answer to `query`, ignoring its limits. Its rules must already be in the model.
    pub fn best(&self, query: &PathQuery) -> Result<Best, PathError> {
        let from = query.from;
        let is_stuck = || self.moves(from, |pos| self.is_open(pos)).is_empty();
        if !self.is_open(from) && (query.in_wall == InWall::Fail || is_stuck()) {
            return Err(PathError::StartBlocked);
        }
        let costs = self.costs_from(from);
        let cost_to = |pos: &TilePos| costs[pos.to_index(&self.size)];
        let all = self.positions();
        let mut ends: Vec<_> = match query.goal {
            Goal::Tile(_) | Goal::AnyOf(_) => query.goal.tiles().to_vec(),
            Goal::NextTo(ref target) => {
                let covering = |&part| {
                    self.footprint
                        .iter()
                        .filter_map(move |&at| self.shifted(part, -at))
                };
                let target: Vec<_> = target.iter().flat_map(covering).collect();
                let touches = |pos, part| {
                    let moves = || self.moves(pos, |tile| tile == part || self.is_open(tile));
                    self.separation(pos, part).0 == 1 && moves().iter().any(|step| step.0 == part)
                };
                all.filter(|pos| !target.contains(pos))
                    .filter(|&pos| target.iter().any(|&part| touches(pos, part)))
                    .collect()
            }
            Goal::Within { target, min, max } => {
                let gap = |pos| {
                    let delta = self.coords(pos) - self.coords(target);
                    self.footprint
                        .iter()
                        .map(|&at| self.span(delta + at).0)
                        .min()
                        .unwrap()
                };
                let ring = all.filter(|&pos| (min..=max).contains(&gap(pos)));
                Some(ring.collect::<Vec<_>>())
                    .filter(|ring| !ring.is_empty())
                    .ok_or(PathError::NoGoal)?
            }
            Goal::Near(target) => {
                let gap = |&pos: &TilePos| self.separation(pos, target).1;
                let mut reached: Vec<_> = all.filter(|pos| cost_to(pos).is_some()).collect();
                reached.retain(|&pos| self.is_open(pos));
                let least = reached.iter().map(gap).min();
                let least = least.ok_or(PathError::Unreachable)?;
                reached.retain(|pos| gap(pos) == least);
                reached
            }
            _ => unimplemented!("{query:?}"),
        };
        ends.retain(|&pos| self.is_open(pos));
        if ends.is_empty() {
            return Err(PathError::GoalBlocked);
        }
        let cost = ends.iter().filter_map(cost_to).min();
        let cost = cost.ok_or(PathError::Unreachable)?;
        Ok(Best { cost, ends })
    }

    /// Asserts that `result` is a right answer to `query`, under the guarantee that it claims.
    #[track_caller]
    pub fn check(&self, query: &PathQuery, result: &PathResult) {
        let error = match result {
            Ok(path) => return self.check_rest(query, path, 0),
            Err(error) => *error,
        };
        let settings = query.settings.clone().unwrap_or_default();
        let is_right = match (error, self.best(query)) {
            // An error that takes no search to find comes before any limit.
            (PathError::NodeLimit, Err(error)) if error != PathError::Unreachable => false,
            (PathError::NodeLimit, _)
                if matches!(settings.algorithm, Algorithm::IdaStar { .. }) =>
            {
                true
            }
            (PathError::NodeLimit, _) => {
                // No tile is reopened so often that a search of them all takes twice their number.
                let tiles = self.positions().filter(|&pos| self.is_open(pos)).count() as u64;
                query.max_nodes.is_some_and(|limit| limit <= 2 * tiles)
            }
            (PathError::DepthLimit, _) => {
                matches!(settings.algorithm, Algorithm::DepthFirst { depth_limit } if depth_limit.is_some())
            }
            (PathError::CostLimit, best) => query.max_cost.is_some_and(|limit| {
                settings.guarantee(self.topology) != Guarantee::Cheapest
                    || best.map_or(true, |best| best.cost > limit)
            }),
            (_, best) => best.err() == Some(error),
        };
        assert!(is_right, "{error:?}, not {:?}: {query:?}", self.best(query));
    }

    /// Asserts that `path`, from the tile at index `from` on, is a right answer to `query`.
    #[track_caller]
    pub fn check_rest(&self, query: &PathQuery, path: &Path, from: usize) {
        let (tiles, running) = (path.tiles(), path.running_costs());
        let about = || format!("\n{query:?}\n{path:?}");
        assert_eq!((tiles[from], running[0]), (query.from, Cost::ZERO));
        for index in from + 1..tiles.len() {
            let cost = running[index] - running[index - 1];
            let step = (tiles[index], cost, path.is_link(index));
            let steps = self.steps(tiles[index - 1]);
            assert!(steps.contains(&step), "{step:?} of {steps:?}{}", about());
        }
        let best = self.best(query);
        let best = best.unwrap_or_else(|error| panic!("{error}{}", about()));
        assert!(best.ends.contains(&path.end()), "{best:?}{}", about());
        let cost = path.cost() - running[from];
        let is_kept = match path.guarantee() {
            Guarantee::Cheapest => cost == best.cost,
            Guarantee::Within(factor) => cost.as_f32() <= best.cost.as_f32() * factor * 1.000_01,
            Guarantee::Nothing => true,
        };
        assert!(is_kept, "{cost:?} against {:?}{}", best.cost, about());
        assert!(query.max_cost.is_none_or(|limit| cost <= limit));
        let settings = query.settings.clone().unwrap_or_default();
        let is_exact_anyway = (settings.algorithm, path.guarantee())
            == (Algorithm::Hierarchical, Guarantee::Cheapest);
        assert!(is_exact_anyway || path.guarantee() == settings.guarantee(self.topology));
        if (settings.algorithm, query.max_cost, from) == (Algorithm::BreadthFirst, None, 0) {
            assert_eq!(
                path.steps(),
                self.fewest_steps(query.from, &best.ends),
                "{}",
                about()
            );
        }
        let is_short = matches!(query.goal, Goal::Near(target) if target != path.end());
        assert_eq!(path.is_partial(), is_short, "{}", about());
        if let Goal::AnyOf(goals) = &query.goal {
            assert_eq!(goals[path.goal_index().unwrap()], path.end());
        }
    }

    /// Asserts that `grid` offers exactly this model's tiles and steps.
    #[track_caller]
    pub fn check_grid(&self, grid: &Grid) {
        assert_eq!((grid.size(), grid.topology()), (self.size, self.topology));
        for pos in self.positions() {
            assert_eq!(grid.cost(pos), Some(self.cost(pos)), "at {pos:?}");
            let mut offered: Vec<_> = grid.steps_from(pos).collect();
            let mut right: Vec<_> = self.steps(pos).iter().map(|s| (s.0, s.1)).collect();
            offered.sort();
            right.sort();
            assert_eq!(offered, right, "from {pos:?}");
        }
    }
}

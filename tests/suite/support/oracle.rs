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
            if costs[self.index(pos)].is_none() {
                costs[self.index(pos)] = Some(cost);
                let steps = self.steps(pos).into_iter();
                let new = steps.filter(|step| costs[self.index(step.0)].is_none());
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
                ways_in[self.index(to)].push((from, step));
            }
        }
        let open = sources.iter().filter(|source| self.is_open(source.pos));
        let mut heap: BinaryHeap<_> = open.map(|s| Reverse((s.handicap, s.pos))).collect();
        let mut costs = vec![None; self.costs.len()];
        while let Some(Reverse((cost, pos))) = heap.pop() {
            let index = self.index(pos);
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

    /// The distance of each tile from `from` if there were no walls, by index, if the area has gaps.
    fn over_ground(
        &self,
        from: impl IntoIterator<Item = TilePos>,
        length: fn((u32, Cost)) -> Cost,
    ) -> Option<Vec<Option<Cost>>> {
        self.void
            .iter()
            .find(|pos| self.area.contains(pos.signed()))?;
        let (mut distances, mut heap) = (
            vec![None; self.costs.len()],
            BinaryHeap::from_iter(from.into_iter().map(|pos| Reverse((Cost::ZERO, pos)))),
        );
        while let Some(Reverse((distance, pos))) = heap.pop() {
            if distances[self.index(pos)].is_none() {
                distances[self.index(pos)] = Some(distance);
                let near = self
                    .around(pos)
                    .into_iter()
                    .flatten()
                    .filter(|near| !self.void.contains(near));
                let steps = near
                    .map(|near| (near, self.separation(pos, near)))
                    .filter(|(_, span)| span.0 == 1);
                let diagonal = Cost::from_f64(self.topology.movement.diagonal_cost.get().into());
                // A diagonal of over 2 is still one step.
                let true_span = |span: (u32, Cost)| {
                    if span.1 == Cost::new(2) {
                        (1, diagonal)
                    } else {
                        span
                    }
                };
                heap.extend(
                    steps.map(|(near, span)| Reverse((distance + length(true_span(span)), near))),
                );
            }
        }
        Some(distances)
    }

    /// Keeps the tiles that see `target`. Sight is checked against geometry elsewhere, so here it is
    /// asked of a plain grid whose walls are whatever blocks it.
    fn keep_in_sight(&self, tiles: &mut Vec<TilePos>, target: TilePos) {
        let is_clear = |pos| {
            !self.void.contains(&pos)
                && self
                    .sights
                    .get(&pos)
                    .map_or(self.is_open(pos), |&it| it == Sight::Clear)
        };
        let costs = self
            .positions()
            .map(|pos| {
                if pos == target || is_clear(pos) {
                    PLAIN
                } else {
                    WALL
                }
            })
            .collect();
        let mut grid = Self {
            costs,
            sights: default(),
            ..self.clone()
        }
        .to_grid();
        tiles.retain(|&pos| {
            let was = grid.cost(pos).unwrap();
            grid.set(pos, PLAIN).unwrap();
            let sees = grid.has_line_of_sight(pos, target);
            grid.set(pos, was).unwrap();
            sees
        });
    }

    pub fn is_reachable(&self, from: TilePos, to: TilePos) -> bool {
        self.is_open(from) && self.costs_from(from)[self.index(to)].is_some()
    }

    /// The answer to `query`, ignoring its limits. Its rules must already be in the model.
    pub fn best(&self, query: &PathQuery) -> Result<Best, PathError> {
        let from = query.from;
        if self.void.contains(&from) {
            return Err(PathError::StartOffMap(from));
        }
        let is_stuck = || self.moves(from, |pos| self.is_open(pos)).is_empty();
        if !self.is_open(from) && (query.in_wall == InWall::Fail || is_stuck()) {
            return Err(PathError::StartBlocked);
        }
        if let Some(&pos) = query
            .goal
            .tiles()
            .iter()
            .find(|pos| self.void.contains(pos) || !self.area.contains(pos.signed()))
            && !matches!(query.goal, Goal::Near(_))
        {
            return Err(PathError::GoalOffMap(pos));
        }
        let costs = self.costs_from(from);
        let cost_to = |pos: &TilePos| costs[self.index(*pos)];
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
            Goal::Within { target, min, max }
            | Goal::Around {
                target, min, max, ..
            }
            | Goal::InSight {
                target, min, max, ..
            } => {
                let theirs = self.footprint_of(match query.goal {
                    Goal::Around { size, .. } | Goal::InSight { size, .. } => size.get(),
                    _ => 1,
                });
                let in_a_line = |pos| {
                    let lines = self.lines(target, pos).into_iter();
                    lines
                        .flat_map(|line| theirs.iter().map(move |&at| line - at))
                        .flat_map(|line| {
                            self.footprint.iter().map(move |&at| self.span(line + at).0)
                        })
                        .min()
                };
                let under = theirs.iter().filter_map(|&at| self.shifted(target, at));
                let over_ground = self
                    .over_ground(under.filter(|pos| !self.void.contains(pos)), |_| {
                        Cost::new(1)
                    });
                let gap = |pos| match &over_ground {
                    None => in_a_line(pos),
                    Some(steps) => (self.footprint.iter())
                        .filter_map(|&at| steps[self.index(self.shifted(pos, at)?)])
                        .min()
                        .map(|it| it.as_f64() as u32),
                };
                let is_within =
                    |gap: Option<u32>| gap.is_some_and(|gap| (min..=max).contains(&gap));
                let mut ring: Vec<_> = all
                    .filter(|&pos| self.may_stop(pos) && is_within(gap(pos)))
                    .collect();
                if let Goal::InSight { .. } = query.goal {
                    self.keep_in_sight(&mut ring, target);
                }
                if ring.is_empty()
                    && !self
                        .positions()
                        .any(|pos| self.area.contains(pos.signed()) && is_within(in_a_line(pos)))
                {
                    return Err(PathError::NoGoal);
                }
                ring
            }
            Goal::Near(target) => {
                let over_ground = self
                    .over_ground([target], |span| span.1)
                    .filter(|_| !self.void.contains(&target));
                let gap = |&pos: &TilePos| {
                    over_ground
                        .as_ref()
                        .map_or(Some(self.separation(pos, target).1), |it| {
                            it[self.index(pos)]
                        })
                };
                let mut reached: Vec<_> = all.filter(|pos| cost_to(pos).is_some()).collect();
                reached.retain(|&pos| self.may_stop(pos) && gap(&pos).is_some());
                let least = reached.iter().map(gap).min();
                let least = least.ok_or(PathError::Unreachable)?;
                reached.retain(|pos| gap(pos) == least);
                reached
            }
            _ => unimplemented!("{query:?}"),
        };
        ends.retain(|&pos| self.may_stop(pos));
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

    /// Asserts that each step of `path` from the tile at index `from` on is allowed, at the cost that it says.
    #[track_caller]
    pub fn check_steps(&self, path: &Path, from: usize) {
        let (tiles, running) = (path.tiles(), path.running_costs());
        for index in from + 1..tiles.len() {
            let step = (
                tiles[index],
                running[index] - running[index - 1],
                path.is_link(index),
            );
            let steps = self.steps(tiles[index - 1]);
            assert!(steps.contains(&step), "{step:?} of {steps:?}\n{path:?}");
        }
    }

    /// Asserts that `path`, from the tile at index `from` on, is a right answer to `query`.
    #[track_caller]
    pub fn check_rest(&self, query: &PathQuery, path: &Path, from: usize) {
        let (tiles, running) = (path.tiles(), path.running_costs());
        let about = || format!("\n{query:?}\n{path:?}");
        assert_eq!((tiles[from], running[0]), (query.from, Cost::ZERO));
        self.check_steps(path, from);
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
        assert_eq!((grid.area(), grid.topology()), (self.area, self.topology));
        assert!(
            self.positions()
                .all(|pos| grid.contains(pos) != self.void.contains(&pos))
        );
        for pos in self.positions().filter(|pos| !self.void.contains(pos)) {
            assert_eq!(grid.cost(pos), Some(self.cost(pos)), "at {pos:?}");
            let mut offered: Vec<_> = grid.steps_from(pos).collect();
            let mut right: Vec<_> = self.steps(pos).iter().map(|s| (s.0, s.1)).collect();
            offered.sort();
            right.sort();
            assert_eq!(offered, right, "from {pos:?}");
        }
    }
}

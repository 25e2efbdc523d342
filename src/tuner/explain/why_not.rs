//! Why a unit does not go the way that was expected, or cannot go at all.

use std::collections::VecDeque;

use bevy::platform::collections::HashSet;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cell, Cost, Diagonals, Dirs, Grid},
    route::{Goal, Hop, Path, PathError, PathQuery, QueryView, Searcher},
};

/// The cheapest path beside the cheapest by way of a tile.
#[derive(Debug)]
pub(in crate::tuner) struct Alternative {
    pub cheapest: Route,
    pub expected: Route,
}

#[derive(Debug)]
pub(in crate::tuner) struct Route {
    pub tiles: Vec<TilePos>,
    pub cost: Cost,
    /// The steps that the other route does not have.
    pub own: Vec<OwnStep>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::tuner) struct OwnStep {
    pub to: TilePos,
    pub cost: Cost,
    /// In tiles. A link counts as one.
    length: f32,
}

type Leg = ([TilePos; 2], OwnStep);

fn legs(grid: &Grid, path: &Path) -> Vec<Leg> {
    let leg = |index: usize| {
        let ([from, to], running) = (
            [index - 1, index].map(|at| path.tiles()[at]),
            path.running_costs(),
        );
        let line = grid.offset(from, to).filter(|_| !path.is_link(index));
        let length = line.map_or(1.0, |line| grid.line_length(line.as_vec2()));
        (
            [from, to],
            OwnStep {
                to,
                cost: running[index] - running[index - 1],
                length,
            },
        )
    };
    (1..=path.steps()).map(leg).collect()
}

impl Route {
    fn new(start: TilePos, legs: &[Leg], other: &[Leg]) -> Self {
        // A way out and back has a step of the other's twice, and only one of those is shared.
        let mut shared: HashSet<_> = other.iter().map(|leg| leg.0).collect();
        Self {
            tiles: [start]
                .into_iter()
                .chain(legs.iter().map(|leg| leg.1.to))
                .collect(),
            cost: legs.iter().map(|leg| leg.1.cost).sum(),
            own: legs
                .iter()
                .filter(|leg| !shared.remove(&leg.0))
                .map(|leg| leg.1)
                .collect(),
        }
    }

    /// The length in tiles of its own steps, and what each tile of that costs on average.
    pub fn own_length_and_price(&self) -> (f32, f32) {
        let length: f32 = self.own.iter().map(|step| step.length).sum();
        (
            length,
            self.own.iter().map(|step| step.cost.as_f32()).sum::<f32>() / length.max(1.0),
        )
    }
}

impl Alternative {
    pub fn new(
        searcher: &mut Searcher,
        grid: &Grid,
        query: &PathQuery,
        via: TilePos,
    ) -> Result<Self, PathError> {
        let query = PathQuery::new(query.from, query.goal.clone())
            .with_rules(query.rules.clone())
            .stepping_out();
        let cheapest = legs(grid, &searcher.answer(grid, &query)?);
        let mut expected = legs(
            grid,
            &searcher.answer(
                grid,
                &PathQuery {
                    goal: via.into(),
                    ..query.clone()
                },
            )?,
        );
        expected.extend(legs(
            grid,
            &searcher.answer(
                grid,
                &PathQuery {
                    from: via,
                    ..query.clone()
                },
            )?,
        ));
        Ok(Self {
            cheapest: Route::new(query.from, &cheapest, &expected),
            expected: Route::new(query.from, &expected, &cheapest),
        })
    }

    /// The expected route's own steps that cost more for their length than the cheapest route's do.
    pub fn costly_steps(&self) -> impl Iterator<Item = &OwnStep> {
        let usual = self.cheapest.own_length_and_price().1.max(1.0);
        self.expected
            .own
            .iter()
            .filter(move |step| step.cost.as_f32() > 1.01 * usual * step.length)
    }
}

/// The way from a start to a goal that has the fewest walls and forbidden steps on it.
#[derive(Debug, Default)]
pub(in crate::tuner) struct Breach {
    pub tiles: Vec<TilePos>,
    pub walls: Vec<TilePos>,
    pub forbidden_steps: Vec<[TilePos; 2]>,
}

impl Breach {
    /// There is none if gaps in the map part the two. It is a Dijkstra search in which an obstacle costs 1, and all else 0.
    pub fn find(grid: &Grid, start: TilePos, goal: &Goal) -> Option<Self> {
        let (costmap, lattice) = (&*grid.costmap, &grid.costmap.lattice);
        let goals: HashSet<_> = goal
            .tiles()
            .iter()
            .filter_map(|&pos| costmap.ground_at(pos))
            .collect();
        // Under any other rule, a diagonal needs an open side, and the way by that has no more walls.
        let through_walls = if costmap.steps.corners == Diagonals::Always {
            costmap.steps.dirs
        } else {
            Dirs::EDGES
        };
        let start = costmap.ground_at(start)?;
        let mut best: Vec<Option<(u32, Cell, bool)>> = vec![None; lattice.len()];
        best[start.index()] = Some((0, start, false));
        let mut layers =
            VecDeque::from([VecDeque::from([start]), VecDeque::new(), VecDeque::new()]);
        let mut count = 0;
        let end = loop {
            let Some(from) = layers[0].pop_front() else {
                layers.iter().any(|layer| !layer.is_empty()).then_some(())?;
                layers.rotate_left(1);
                count += 1;
                continue;
            };
            if goals.contains(&from) {
                break from;
            }
            let steps = through_walls.map(|dir| {
                (
                    lattice.step(from, dir),
                    costmap.passages.forbidden(from).has(dir),
                )
            });
            let hops = Hop::all_from(QueryView::plain(costmap), from).map(|hop| hop.to);
            let others = hops
                .chain(costmap.passages.links_from(from).map(|link| link.0))
                .map(|to| (to, false));
            for (to, is_forbidden) in steps
                .chain(others)
                .filter(|&(to, _)| costmap.ground.contains(to))
            {
                let added = u32::from(is_forbidden) + u32::from(!costmap.is_open(to));
                if best[to.index()].is_none_or(|old| count + added < old.0) {
                    best[to.index()] = Some((count + added, from, is_forbidden));
                    layers[added as usize].push_back(to);
                }
            }
        };
        let mut breach = Self::default();
        for cell in core::iter::successors(Some(end), |&cell| {
            Some(best[cell.index()]?.1).filter(|_| cell != start)
        }) {
            let ((_, from, is_forbidden), pos) = (best[cell.index()]?, lattice.pos(cell));
            breach.tiles.push(pos);
            breach
                .walls
                .extend((cell != start && !costmap.is_open(cell)).then_some(pos));
            breach
                .forbidden_steps
                .extend(is_forbidden.then_some([lattice.pos(from), pos]));
        }
        Some(breach)
    }
}

//! Turning a query into its start cell and the cells that would satisfy it, or refusing it.

use bevy::math::IVec2;
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::{SmallVec, smallvec};

use crate::{
    grid::{Cell, Grid, Reach, positions_between},
    route::{
        Bounds, DistanceMetric, Goal, Heuristic, InWall, PathError, PathQuery, QueryView, Ring,
    },
};

/// Past this many goals, looking each one up in an index costs more than it saves.
pub(crate) const MANY_GOALS: usize = 32;

/// Looking at this many cells takes about the time of one expansion.
const CELLS_PER_NODE: u64 = 8;

pub(crate) type Cells = SmallVec<[Cell; 4]>;

/// The two ends of a query.
#[derive(Clone, Debug)]
pub(crate) struct Endpoints {
    pub start: Cell,
    /// Open, and at least one in reach as far as the regions can tell.
    pub targets: Cells,
}

impl Endpoints {
    /// Adds to `work` what listing the goal's cells took.
    pub fn new(
        grid: &Grid,
        view: QueryView,
        query: &PathQuery,
        work: &mut u64,
    ) -> Result<Self, PathError> {
        query.rules.check()?;
        let start = start_cell(view, query.from, query.in_wall)?;
        let reach = view
            .is_indexed()
            .then(|| grid.indexes.regions.reach(view.costmap, start));
        let mut targets = match (&query.goal, targets_from(view, &query.goal, start, work)) {
            (&Goal::Near(pos), Ok(_) | Err(PathError::GoalBlocked)) => match &reach {
                Some(reach) => nearest_in_reach(grid, view, reach, pos, work),
                // With no regions to ask, the search floods and takes the nearest that it saw.
                None => view.costmap.lattice.cell(pos).into_iter().collect(),
            },
            (_, cells) => cells?,
        };
        let in_reach = |cell: &Cell| {
            reach
                .as_ref()
                .is_none_or(|it| grid.indexes.regions.is_in(it, *cell))
        };
        let is_any_in_reach = if targets.len() <= MANY_GOALS {
            targets.retain(|cell| in_reach(cell));
            !targets.is_empty()
        } else {
            targets.iter().any(in_reach)
        };
        if !is_any_in_reach {
            return Err(PathError::Unreachable);
        }
        Ok(Self { start, targets })
    }
}

pub(crate) fn start_cell(
    view: QueryView,
    from: TilePos,
    in_wall: InWall,
) -> Result<Cell, PathError> {
    let lattice = &view.costmap.lattice;
    let Some(start) = lattice.cell(from) else {
        return Err(match lattice.tile_count() {
            0 => PathError::EmptyGrid,
            _ => PathError::StartOffMap(from),
        });
    };
    let can_leave = || in_wall == InWall::StepOut && !view.moves(start).is_empty();
    if view.is_open(start) || can_leave() {
        Ok(start)
    } else {
        Err(PathError::StartBlocked)
    }
}

/// Enough of [`goal_cells`] that the cheapest path from `start` ends on one.
fn targets_from(
    view: QueryView,
    goal: &Goal,
    start: Cell,
    work: &mut u64,
) -> Result<Cells, PathError> {
    if let Some(ring) = Ring::of(view, goal) {
        let mut cells = ring.entrances(start);
        *work += cells.len() as u64 / 2;
        cells.retain(|&mut cell| view.is_open(cell));
        if !cells.is_empty() {
            return Ok(cells);
        }
        *work += ring.area() / CELLS_PER_NODE;
    }
    *work += goal.tiles().len() as u64 / CELLS_PER_NODE;
    goal_cells(view, goal)
}

/// The open cells that satisfy `goal` in full.
pub(crate) fn goal_cells(view: QueryView, goal: &Goal) -> Result<Cells, PathError> {
    let lattice = &view.costmap.lattice;
    let mut named = Cells::with_capacity(goal.tiles().len());
    for &pos in goal.tiles() {
        named.push(lattice.cell(pos).ok_or(PathError::GoalOffMap(pos))?);
    }
    let mut cells = match *goal {
        _ if named.is_empty() => return Err(PathError::NoGoal),
        Goal::Tile(_) | Goal::AnyOf(_) | Goal::Near(_) => named,
        Goal::NextTo(ref target) => {
            let covering = target.iter().flat_map(|&pos| view.costmap.standing_on(pos));
            beside(view, covering.filter_map(|pos| lattice.cell(pos)).collect())
        }
        Goal::Within { .. } | Goal::Around { .. } => {
            let cells = Ring::of(view, goal).map(|ring| ring.cells());
            cells
                .filter(|cells| !cells.is_empty())
                .ok_or(PathError::NoGoal)?
        }
    };
    cells.retain(|&mut cell| view.is_open(cell));
    if cells.is_empty() {
        return Err(PathError::GoalBlocked);
    }
    Ok(cells)
}

/// Whether `cell`, which is open, satisfies `goal` in full.
pub(crate) fn is_in_goal(view: QueryView, goal: &Goal, cell: Cell) -> bool {
    match (Ring::of(view, goal), goal) {
        (Some(ring), _) => ring.contains(cell),
        (None, Goal::AnyOf(tiles)) => tiles.contains(&view.costmap.lattice.pos(cell)),
        (None, _) => goal_cells(view, goal).is_ok_and(|cells| cells.contains(&cell)),
    }
}

/// The cells outside `target` that could step onto it if it were open.
fn beside(view: QueryView, mut target: Cells) -> Cells {
    target.sort_unstable();
    let costmap = view.costmap;
    let mut cells = Cells::new();
    for &part in &target {
        for dir in costmap.steps.dirs {
            let near = costmap.lattice.step(part, dir);
            let moves = costmap.moves_given(near, |cell| cell == part || view.is_open(cell));
            if moves.has(dir.opposite()) && target.binary_search(&near).is_err() {
                cells.push(near);
            }
        }
    }
    cells.sort_unstable();
    cells.dedup();
    cells
}

/// Measures how near cells are to `goal`, a position on the map, across open ground.
pub(crate) fn nearness(view: QueryView, goal: TilePos) -> impl Fn(IVec2) -> u64 {
    let metric = DistanceMetric::new(&Heuristic::Auto, view.costmap.steps, 1);
    let goal = Bounds::around([view.costmap.lattice.coords_of(goal)].into_iter());
    move |coords| metric.across(goal.gap(coords))
}

/// The cells in `reach` that are nearest to `goal`, found by looking through the nearest chunks.
fn nearest_in_reach(
    grid: &Grid,
    view: QueryView,
    reach: &Reach,
    goal: TilePos,
    work: &mut u64,
) -> Cells {
    let lattice = &view.costmap.lattice;
    let is_candidate = |cell| grid.indexes.regions.is_in(reach, cell) && view.is_open(cell);
    let at_goal = lattice.coords_of(goal);
    if is_candidate(lattice.cell_at(at_goal)) {
        return smallvec![lattice.cell_at(at_goal)];
    }
    let metric = DistanceMetric::new(&Heuristic::Auto, view.costmap.steps, 1);
    let mut chunks: Vec<_> = (grid.indexes.regions.chunks_in(lattice, reach).into_iter())
        .map(|(min, end)| {
            let corners = [
                (min.x, min.y),
                (end.x - 1, min.y),
                (min.x, end.y - 1),
                (end.x - 1, end.y - 1),
            ];
            let corners = corners.map(|(x, y)| lattice.coords_of(TilePos::new(x, y)));
            (
                metric.across(Bounds::around(corners.into_iter()).gap(at_goal)),
                min,
                end,
            )
        })
        .collect();
    chunks.sort_by_key(|&(least, ..)| least);
    *work += chunks.len() as u64;
    let distance = nearness(view, goal);
    let (mut best, mut cells) = (u64::MAX, Cells::new());
    for (least, min, end) in chunks {
        if least > best {
            break;
        }
        *work += u64::from((end - min).element_product()) / CELLS_PER_NODE;
        for coords in positions_between(min, end).map(|pos| lattice.coords_of(pos)) {
            let (cell, distance) = (lattice.cell_at(coords), distance(coords));
            if distance <= best && is_candidate(cell) {
                if distance < core::mem::replace(&mut best, distance) {
                    cells.clear();
                }
                cells.push(cell);
            }
        }
    }
    cells
}

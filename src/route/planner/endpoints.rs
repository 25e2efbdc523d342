//! Turning a query into its start cell and the cells that would satisfy it, or refusing it.

use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::SmallVec;

use crate::{
    grid::{Cell, Grid, SignedTilePos},
    route::{Goal, InWall, PathError, PathQuery, QueryView, Ring, nearest},
};

/// Past this many goals, looking each one up in an index costs more than it saves.
pub(crate) const MANY_GOALS: usize = 32;

/// Looking at this many cells takes about the time of one expansion.
pub(crate) const CELLS_PER_NODE: u64 = 8;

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
        let mut targets = match (&query.goal, &reach) {
            (&Goal::Near(pos), Some(reach)) => {
                let (regions, lattice) = (&grid.indexes.regions, &view.costmap.lattice);
                let is_candidate = |cell| regions.is_in(reach, cell) && view.may_stop(cell);
                nearest(
                    view.costmap,
                    pos,
                    || regions.chunks_in(lattice, reach),
                    is_candidate,
                    work,
                )
            }
            // With no regions to ask, the search floods and takes the nearest that it saw.
            (&Goal::Near(pos), None) => {
                let area = grid.area();
                let within = TilePos::from_signed(pos.signed().clamp(area.min, area.max));
                view.costmap.lattice.cell(within).into_iter().collect()
            }
            (goal, _) => targets_from(view, goal, start, work)?,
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
    let Some(start) = view.costmap.ground_at(from) else {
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
        cells.retain(|&mut cell| view.may_stop(cell));
        if !cells.is_empty() {
            return Ok(cells);
        }
        *work += ring.work();
        return ring_cells(view, &ring);
    }
    *work += goal.tiles().len() as u64 / CELLS_PER_NODE;
    goal_cells(view, goal)
}

/// The open cells that satisfy `goal` in full.
pub(crate) fn goal_cells(view: QueryView, goal: &Goal) -> Result<Cells, PathError> {
    let lattice = &view.costmap.lattice;
    let mut named = Cells::with_capacity(goal.tiles().len());
    for &pos in goal.tiles() {
        named.push(
            view.costmap
                .ground_at(pos)
                .ok_or(PathError::GoalOffMap(pos))?,
        );
    }
    let cells = match *goal {
        _ if named.is_empty() => return Err(PathError::NoGoal),
        Goal::Tile(_) | Goal::AnyOf(_) | Goal::Near(_) => named,
        Goal::NextTo(ref target) => {
            let covering = target.iter().flat_map(|&pos| view.costmap.standing_on(pos));
            beside(view, covering.filter_map(|pos| lattice.cell(pos)).collect())
        }
        Goal::Within { .. } | Goal::Around { .. } | Goal::InSight { .. } => {
            return ring_cells(view, &Ring::of(view, goal).ok_or(PathError::NoGoal)?);
        }
    };
    stops_among(view, cells)
}

fn ring_cells(view: QueryView, ring: &Ring) -> Result<Cells, PathError> {
    stops_among(view, ring.open_cells()).map_err(|error| {
        if ring.is_off_the_map() {
            PathError::NoGoal
        } else {
            error
        }
    })
}

fn stops_among(view: QueryView, mut cells: Cells) -> Result<Cells, PathError> {
    cells.retain(|&mut cell| view.may_stop(cell));
    (!cells.is_empty())
        .then_some(cells)
        .ok_or(PathError::GoalBlocked)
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

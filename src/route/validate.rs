//! Deciding whether an answer still holds after edits: for cache entries, units' paths, and searches
//! that outlasted an edit. A path from `s` that costs `C` is still the cheapest if
//!
//! - each of its steps near a change can be taken at the cost that it had, and
//! - `h(s, n) + h(n, goal) >= C` for each tile `n` that got cheaper or opened, with `h` admissible.
//!
//! Any cheaper path would have to pass such a tile, as all others cost at least what they did.

use core::cell::LazyCell;

use bevy::math::IRect;

use crate::{
    grid::{
        Cell, Change, Costmap, Dirs, Effect, Grid, GridVersion, SearchDirection, SignedTilePos,
        Slack, overlaps,
    },
    route::{
        Endpoints, Estimator, Goal, Heuristic, Overrides, Path, PathError, PathQuery, QueryView,
        Rules, lines_hold,
    },
};

/// Going through this many changes, or estimating from this many cells, takes the time of one expansion.
const CHANGES_PER_NODE: u64 = 16;
const SUSPECTS_PER_NODE: u64 = 3;

/// What edits have done to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Validity {
    /// Proved to be as good an answer as it was.
    Valid,
    /// It can be walked, but its cost has changed or there may be a better one.
    Doubtful,
    /// The step onto the tile at this index is now forbidden.
    Blocked(usize),
}

/// Validates `path` from the tile at index `from` on. It was a sound answer to `query`, whose start is
/// that tile, on version `since`. Adds to `work` what that took.
pub(crate) fn validate(
    grid: &Grid,
    query: &PathQuery,
    path: &Path,
    from: usize,
    since: GridVersion,
    work: &mut u64,
) -> Validity {
    if since == grid.version() {
        return Validity::Valid;
    }
    let costmap = &*grid.costmap;
    let overrides = Overrides::new(costmap, &query.rules);
    let view = QueryView::new(costmap, &overrides);
    let Some(changes) = grid.log.since(since) else {
        return match walk(view, path, from, path.data.bounds) {
            Validity::Valid => Validity::Doubtful,
            validity => validity,
        };
    };
    *work += changes.clone().count() as u64 / CHANGES_PER_NODE;
    match walk_near(view, path, from, changes.clone().map(|change| change.area)) {
        Validity::Valid => {}
        validity => return validity,
    }
    let ends = Endpoints::new(grid, view, query, work).ok();
    let end = costmap.lattice.cell(path.end());
    let Some(ends) = ends.filter(|ends| end.is_some_and(|end| ends.targets.contains(&end))) else {
        return Validity::Doubtful;
    };

    if changes
        .clone()
        .any(|change| may_move_goal(costmap, query, path, change))
    {
        return Validity::Doubtful;
    }
    let cost = (path.cost() - path.running_costs()[from]).0;
    let is_in_reach = |area| {
        grid.has_links()
            || u64::from(costmap.lattice.steps_to(query.from, area).saturating_sub(1))
                * view.cheapest_step()
                < cost
    };
    // A cheaper path must enter an eased tile, or pass an opened one's corner from the tile beside it.
    let can_stand_on = |cell: &Cell| view.is_open(*cell) || *cell == ends.start;
    let mut suspects = (changes
        .filter(|change| change.effect.may_ease() && is_in_reach(change.area)))
    .flat_map(|change| change.tiles().map(|pos| (pos, change.effect)))
    .filter_map(|(pos, effect)| Some((costmap.lattice.cell(pos).filter(can_stand_on)?, effect)))
    .flat_map(|(cell, effect)| {
        let sides = if effect >= Effect::Opened {
            Dirs::EDGES
        } else {
            Dirs::NONE
        };
        sides
            .map(move |dir| costmap.lattice.step(cell, dir))
            .chain([cell])
    })
    .filter(can_stand_on)
    .peekable();
    if suspects.peek().is_none() {
        return Validity::Valid;
    }
    let landmarks = &grid.indexes.landmarks;
    let estimator = |goals: &[Cell], direction| {
        let mut estimator = Estimator::new(view, &Heuristic::Auto, goals, direction);
        // A wall has no values in the tables.
        if view.is_open(goals[0]) {
            estimator.aim(view, landmarks, goals, Slack::Allowed);
        }
        estimator
    };
    let onward = estimator(&ends.targets, SearchDirection::Forward);
    let from_start = LazyCell::new(|| estimator(&[ends.start], SearchDirection::Backward));
    let mut tried = 0;
    let may_be_cheaper = suspects.any(|cell| {
        tried += 1;
        let after = onward.estimate(costmap, landmarks, cell);
        after < cost && from_start.estimate(costmap, landmarks, cell) + after < cost
    });
    *work += tried / SUSPECTS_PER_NODE + ends.targets.len() as u64;
    if may_be_cheaper {
        Validity::Doubtful
    } else {
        Validity::Valid
    }
}

/// Whether `change` may have made a better answer in a way that costs do not show.
fn may_move_goal(costmap: &Costmap, query: &PathQuery, path: &Path, change: &Change) -> bool {
    match query.goal.step_range() {
        _ if query.rules.points.is_some() && change.effect.may_ease() => true,
        Some(range) => {
            let least = if range.needs_sight {
                Effect::Opened
            } else {
                Effect::Reshaped
            };
            change.effect >= least
                && (range.max > 1 || range.needs_sight)
                && overlaps(change.area, range.area(costmap))
        }
        None => change.effect == Effect::Reshaped && path.is_partial(),
    }
}

/// Whether `path` can still be walked from the tile at index `from`, at the cost that it says.
pub(crate) fn is_intact(grid: &Grid, query: &PathQuery, path: &Path, from: usize) -> bool {
    check_steps(grid, &query.rules, path, from, &[path.data.bounds]) == Validity::Valid
}

/// What edits within `areas` have done to the steps of `path`. It says nothing of better paths.
pub(crate) fn check_steps(
    grid: &Grid,
    rules: &Rules,
    path: &Path,
    from: usize,
    areas: &[IRect],
) -> Validity {
    let overrides = Overrides::new(&grid.costmap, rules);
    walk_near(
        QueryView::new(&grid.costmap, &overrides),
        path,
        from,
        areas.iter().copied(),
    )
}

fn walk_near(
    view: QueryView,
    path: &Path,
    from: usize,
    areas: impl Iterator<Item = IRect>,
) -> Validity {
    let near = areas
        .map(|area| view.costmap.lattice.near(area, 1))
        .filter(|area| overlaps(*area, path.data.bounds));
    near.reduce(|all, area| all.union(area))
        .map_or(Validity::Valid, |area| walk(view, path, from, area))
}

/// Takes again each step that starts or ends in `area`, and compares its cost with what it was.
fn walk(view: QueryView, path: &Path, from: usize, area: IRect) -> Validity {
    let lattice = &view.costmap.lattice;
    let (tiles, running) = (path.tiles(), path.running_costs());
    let mut validity = Validity::Valid;
    let mut index = from + 1;
    while index < tiles.len() {
        let (here, next) = (tiles[index - 1], tiles[index]);
        if !area.contains(here.signed()) && !area.contains(next.signed()) {
            // Without a link it cannot be there sooner than in a straight line.
            let soonest = index + lattice.steps_to(next, area).max(1) as usize;
            index = path
                .next_link(index + 1)
                .map_or(soonest, |link| link.min(soonest));
            continue;
        }
        match step_cost(view, path, index) {
            None => return Validity::Blocked(index),
            Some(cost) if cost != running[index].0 - running[index - 1].0 => {
                validity = Validity::Doubtful
            }
            Some(_) => {}
        }
        index += 1;
    }
    if lines_hold(view, path, from) {
        validity
    } else {
        Validity::Doubtful
    }
}

/// What the step onto the tile at `index` costs on `view`, if it is allowed.
fn step_cost(view: QueryView, path: &Path, index: usize) -> Option<u64> {
    let (lattice, here, next) = (
        &view.costmap.lattice,
        path.tiles()[index - 1],
        path.tiles()[index],
    );
    let (cell, next_cell) = (view.costmap.ground_at(here)?, lattice.cell(next)?);
    if path.is_link(index) {
        view.link(cell, next_cell)
    } else {
        view.step(cell, lattice.direction(here, next)?)
    }
}

/// Whether `error`, the answer to `query` on version `since`, is proved to be its answer still.
pub(crate) fn still_fails(
    grid: &Grid,
    query: &PathQuery,
    error: PathError,
    since: GridVersion,
    work: &mut u64,
) -> bool {
    if since == grid.version() {
        return true;
    }
    let overrides = Overrides::new(&grid.costmap, &query.rules);
    let view = QueryView::new(&grid.costmap, &overrides);
    let only_costlier = || {
        let changes = grid.log.since(since);
        changes.is_some_and(|mut changes| changes.all(|change| change.effect == Effect::Costlier))
    };
    match Endpoints::new(grid, view, query, work) {
        Err(refusal) => refusal == error,
        Ok(_) => {
            matches!(error, PathError::Unreachable | PathError::CostLimit)
                && !matches!(query.goal, Goal::Near(_))
                && only_costlier()
        }
    }
}

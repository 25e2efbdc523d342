//! The one judge of staleness, for cache entries, live paths and searches that outlasted an edit.

use bevy::math::{URect, UVec2};

use super::{
    Ends, Goal, Ground, Guide, Heuristic, Patch, Path, PathError, PathQuery, Route,
    smooth::lines_hold,
};
use crate::{
    grid::{Cell, Cost, Dirs, Effect, Grid, GridVersion, Heading, Slack},
    search::Guarantee,
};

/// What edits have done to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Proved to be as good an answer as it was.
    Sound,
    /// It can be walked, but its cost has changed or there may be a better one.
    Doubtful,
    /// The step onto the tile at this index is now forbidden.
    Blocked(usize),
}

/// Judges `path` from the tile at index `from` on. It was a sound answer to `query`, whose start is
/// that tile, on version `since`.
pub(crate) fn judge(
    grid: &Grid,
    query: &PathQuery,
    path: &Path,
    from: usize,
    since: GridVersion,
) -> Verdict {
    if since == grid.version() {
        return Verdict::Sound;
    }
    let plane = &*grid.plane;
    let patch = Patch::new(plane, &query.rules);
    let ground = Ground::new(plane, &patch);
    let Some(changes) = grid.history.since(since) else {
        return match walk(ground, path, from, path.route.bounds) {
            Verdict::Sound => Verdict::Doubtful,
            verdict => verdict,
        };
    };
    let reach = plane.lattice.step_reach() as i32;
    let touched = (changes.clone())
        .map(|change| URect::from_corners(change.pos.into(), change.pos.into()).inflate(reach))
        .filter(|area| overlaps(*area, path.route.bounds))
        .reduce(|all, area| all.union(area));
    match touched.map(|area| walk(ground, path, from, area)) {
        None | Some(Verdict::Sound) => {}
        Some(verdict) => return verdict,
    }
    let ends = Ends::new(grid, ground, query).ok();
    let end = plane.lattice.cell(path.end());
    let Some(ends) = ends.filter(|ends| end.is_some_and(|end| ends.targets.contains(&end))) else {
        return Verdict::Doubtful;
    };

    // A cheaper path must enter an eased tile, or pass an opened one's corner from the tile beside it.
    let can_stand_on = |cell: &Cell| ground.is_open(*cell) || *cell == ends.start;
    let mut suspects = (changes.filter(|change| change.effect != Effect::Dearer))
        .filter_map(|change| {
            Some((
                plane.lattice.cell(change.pos).filter(can_stand_on)?,
                change.effect,
            ))
        })
        .flat_map(|(cell, effect)| {
            let sides = if effect == Effect::Opened {
                Dirs::EDGES
            } else {
                Dirs::NONE
            };
            sides
                .map(move |dir| plane.lattice.step(cell, dir))
                .chain([cell])
        })
        .filter(can_stand_on)
        .peekable();
    if suspects.peek().is_none() {
        return Verdict::Sound;
    }
    let guide = |goals: &[Cell]| {
        let mut guide = Guide::new(ground, &Heuristic::Auto, goals, Heading::Forward);
        guide.aim(ground, &grid.landmarks, goals, Slack::Allowed);
        guide
    };
    let (onward, cost) = (
        guide(&ends.targets),
        (path.cost() - path.running_costs()[from]).0,
    );
    let may_be_cheaper = suspects.any(|cell| {
        let after = onward.estimate(plane, &grid.landmarks, cell);
        after < cost && guide(&[cell]).estimate(plane, &grid.landmarks, ends.start) + after < cost
    });
    if may_be_cheaper {
        Verdict::Doubtful
    } else {
        Verdict::Sound
    }
}

fn overlaps(a: URect, b: URect) -> bool {
    a.min.cmple(b.max).all() && b.min.cmple(a.max).all()
}

/// Whether `path` can still be walked from the tile at index `from`, at the cost that it says.
pub(crate) fn is_intact(grid: &Grid, query: &PathQuery, path: &Path, from: usize) -> bool {
    let patch = Patch::new(&grid.plane, &query.rules);
    walk(
        Ground::new(&grid.plane, &patch),
        path,
        from,
        path.route.bounds,
    ) == Verdict::Sound
}

/// Takes again each step that starts or ends in `area`, and compares its cost with what it was.
fn walk(ground: Ground, path: &Path, from: usize, area: URect) -> Verdict {
    let lattice = &ground.plane.lattice;
    let (tiles, running) = (path.tiles(), path.running_costs());
    let mut verdict = Verdict::Sound;
    let mut index = from + 1;
    while index < tiles.len() {
        let (here, next) = (tiles[index - 1], tiles[index]);
        if !area.contains(here.into()) && !area.contains(next.into()) {
            // Without a link it cannot be there sooner than in a straight line.
            let gap =
                UVec2::from(next).chebyshev_distance(UVec2::from(next).clamp(area.min, area.max));
            let soonest = index + (gap / lattice.step_reach()).max(1) as usize;
            index = path
                .next_link(index + 1)
                .map_or(soonest, |link| link.min(soonest));
            continue;
        }
        match step_cost(ground, path, index) {
            None => return Verdict::Blocked(index),
            Some(cost) if cost != running[index].0 - running[index - 1].0 => {
                verdict = Verdict::Doubtful
            }
            Some(_) => {}
        }
        index += 1;
    }
    match lines_hold(ground, path, from) {
        true => verdict,
        false => Verdict::Doubtful,
    }
}

/// What the step onto the tile at `index` costs on `ground`, if it is allowed.
fn step_cost(ground: Ground, path: &Path, index: usize) -> Option<u64> {
    let (lattice, here, next) = (
        &ground.plane.lattice,
        path.tiles()[index - 1],
        path.tiles()[index],
    );
    let (cell, next_cell) = (lattice.cell(here)?, lattice.cell(next)?);
    if path.is_link(index) {
        ground.link(cell, next_cell)
    } else {
        ground.step(cell, lattice.direction(here, next)?)
    }
}

/// `path`, which was found at other prices, at those of `query`, if it then answers that.
pub(crate) fn repriced(grid: &Grid, query: &PathQuery, path: &Path) -> Option<Path> {
    let patch = Patch::new(&grid.plane, &query.rules);
    let ground = Ground::new(&grid.plane, &patch);
    let mut route = Route::clone(&path.route);
    for index in 1..route.tiles.len() {
        route.running[index] = route.running[index - 1] + Cost(step_cost(ground, path, index)?);
    }
    route.guarantee = Guarantee::Nothing;
    let (route, version) = (route.into(), grid.version());
    let path = Path { route, version };
    let end = grid.plane.lattice.cell(path.end())?;
    let is_answer = Ends::new(grid, ground, query).ok()?.targets.contains(&end)
        && query.max_cost.is_none_or(|limit| path.cost() <= limit);
    is_answer.then_some(path)
}

/// Whether `error`, the answer to `query` on version `since`, is proved to be its answer still.
pub(crate) fn still_fails(
    grid: &Grid,
    query: &PathQuery,
    error: PathError,
    since: GridVersion,
) -> bool {
    if since == grid.version() {
        return true;
    }
    let patch = Patch::new(&grid.plane, &query.rules);
    let ground = Ground::new(&grid.plane, &patch);
    let only_dearer = || {
        let changes = grid.history.since(since);
        changes.is_some_and(|mut changes| changes.all(|change| change.effect == Effect::Dearer))
    };
    match Ends::new(grid, ground, query) {
        Err(refusal) => refusal == error,
        Ok(_) => {
            matches!(error, PathError::Unreachable | PathError::CostLimit)
                && !matches!(query.goal, Goal::Near(_))
                && only_dearer()
        }
    }
}

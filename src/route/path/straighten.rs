//! Choosing, among equally cheap paths, one with few turns.

use bevy::math::IVec2;

use crate::{
    grid::{Cell, Costmap, Dirs, Lattice},
    route::{Leg, QueryView, Run, cost_of, two_runs},
};

/// Shorter bends are so many on a cluttered map that reordering them slows its searches by a tenth.
const SHORTEST_REORDERED: u32 = 8;

/// Replaces zigzags in `legs`, which start at `start`, with fewer legs wherever that costs no more.
/// `kept` is empty, and lent for its memory.
pub(crate) fn straighten(
    view: QueryView,
    start: Cell,
    legs: &mut Vec<Leg>,
    kept: &mut Vec<(Cell, Leg)>,
) {
    let lattice = &view.costmap.lattice;
    let mut cell = start;
    for leg in legs.drain(..) {
        cell = push(lattice, kept, cell, leg);
        while let Some((from, runs)) = straighter_tail(view, kept) {
            let start = kept[from].0;
            kept.truncate(from);
            let runs = runs.into_iter().filter(|run| run.steps > 0);
            runs.fold(start, |cell, run| push(lattice, kept, cell, Leg::Walk(run)));
        }
    }
    legs.extend(kept.drain(..).map(|(_, leg)| leg));
}

/// Puts each two runs across uniform ground in the order that breaks ties, where that way is as even.
/// A backward search takes them in the other order.
pub(crate) fn reorder(
    costmap: &Costmap,
    start: Cell,
    legs: &mut Vec<Leg>,
    kept: &mut Vec<(Cell, Leg)>,
) {
    let lattice = &costmap.lattice;
    let is_sweep = |run: Run| match costmap.steps.dirs {
        Dirs::EDGES => run.dir.delta().y == 0,
        _ => run.dir.is_diagonal(),
    };
    let mut cell = start;
    for leg in legs.drain(..) {
        cell = push(lattice, kept, cell, leg);
        if let [.., (from, Leg::Uniform(first)), (_, Leg::Uniform(second))] = kept[..]
            && first.steps + second.steps >= SHORTEST_REORDERED
            && is_sweep(second)
            && !is_sweep(first)
            && is_even(costmap, from, [second, first])
        {
            kept.truncate(kept.len() - 2);
            let corner = push(lattice, kept, from, Leg::Uniform(second));
            push(lattice, kept, corner, Leg::Uniform(first));
        }
    }
    legs.extend(kept.drain(..).map(|(_, leg)| leg));
}

/// Whether a sweep and then a straight run lead from `cell` across uniform ground only.
fn is_even(costmap: &Costmap, mut cell: Cell, [sweep, run]: [Run; 2]) -> bool {
    let (lattice, Some(bits)) = (&costmap.lattice, &costmap.jump_bits) else {
        return false;
    };
    for _ in 0..sweep.steps {
        let tile = costmap.tile(cell);
        if !(tile.is_uniform() && tile.moves.has(sweep.dir)) {
            return false;
        }
        cell = lattice.step(cell, sweep.dir);
    }
    let mut left = run.steps;
    while costmap.tile(cell).is_uniform() {
        let stop = bits.run(cell, lattice.storage.coords(cell), run.dir);
        if stop.steps > left || !stop.is_open {
            return stop.steps > left;
        }
        (cell, left) = (lattice.leap(cell, run.dir, stop.steps), left - stop.steps);
    }
    left == 0
}

/// Adds a leg that starts at `cell`, joining it to a last one in the same direction. Returns its end.
fn push(lattice: &Lattice, legs: &mut Vec<(Cell, Leg)>, cell: Cell, leg: Leg) -> Cell {
    match (legs.last_mut(), leg) {
        (Some((_, Leg::Walk(last))), Leg::Walk(run))
        | (Some((_, Leg::Uniform(last))), Leg::Uniform(run))
            if last.dir == run.dir =>
        {
            last.steps += run.steps
        }
        _ => legs.push((cell, leg)),
    }
    match leg {
        Leg::Walk(run) | Leg::Uniform(run) => lattice.leap(cell, run.dir, run.steps),
        Leg::Link(exit) => exit,
    }
}

/// Two runs that can stand for the last two or three legs, and the index of the first of those.
fn straighter_tail(view: QueryView, legs: &[(Cell, Leg)]) -> Option<(usize, [Run; 2])> {
    [2, 3].into_iter().find_map(|count| {
        let from = legs.len().checked_sub(count)?;
        let mut old = [Run::along(IVec2::ZERO); 3];
        for (run, (_, leg)) in old.iter_mut().zip(&legs[from..]) {
            let Leg::Walk(walk) = leg else { return None };
            *run = *walk;
        }
        let delta: IVec2 = old.iter().map(|run| run.delta()).sum();
        let [a, b] = two_runs(view.costmap.steps, delta);
        // Fewer legs, or as many that are shorter to the eye or in the order that breaks ties.
        let looks = |runs: &[Run]| {
            let length = |run: &Run| run.steps * if run.dir.is_diagonal() { 3 } else { 2 };
            (
                runs.iter().filter(|run| run.steps > 0).count(),
                runs.iter().map(length).sum::<u32>(),
                (runs.iter().find(|run| run.steps > 0)).map(|run| view.costmap.steps.rank(run.dir)),
            )
        };
        let orders = [[a, b], [b, a]].into_iter();
        let mut better = orders.filter(|runs| looks(runs) < looks(&old)).peekable();
        better.peek()?;
        // Most tries fail, and do so soon if costlier ground than the old legs end on is ruled out.
        let lattice = &view.costmap.lattice;
        let ends = legs[from..]
            .iter()
            .zip(old)
            .map(|(leg, run)| lattice.leap(leg.0, run.dir, run.steps));
        let (start, costliest) = (legs[from].0, ends.map(|end| view.cost(end)).max()?);
        let costs_no_more = |runs: &[Run; 2]| {
            cost_of(view, start, *runs, costliest)
                .is_some_and(|cost| Some(cost) <= cost_of(view, start, old, u8::MAX))
        };
        Some((from, better.find(costs_no_more)?))
    })
}

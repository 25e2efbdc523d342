//! Pulling a path taut.
//!
//! Each straight line is also laid back onto the tiles beneath it at no extra cost. A smoothed path
//! is so still a cheapest tile path, and is cached, judged and walked like any other.

use super::{
    Ground, Path, Waypoint,
    legs::{Leg, Run, cost_of, two_runs},
    line::{Traveller, line_cost},
};
use crate::grid::{Cell, Cost};

/// Each join retraces its line, so lines are kept to this many steps.
const LONGEST_LINE: u32 = 256;

/// A stretch of the path that one line stands for.
struct Stretch {
    from: Cell,
    to: Cell,
    legs: Vec<Leg>,
    /// What the tiles cost, and what the line costs.
    tile_cost: u64,
    line_cost: u64,
}

/// Replaces `legs`, which start at `start`, and returns the waypoints along them.
pub(super) fn smooth(ground: Ground, start: Cell, legs: &mut Vec<Leg>) -> Vec<Waypoint> {
    let lattice = &ground.plane.lattice;
    let mut stretches = Vec::<Stretch>::new();
    let mut from = start;
    for leg in legs.drain(..) {
        let (to, cost) = match leg {
            Leg::Walk(run) | Leg::Glide(run) => (
                lattice.leap(from, run.dir, run.steps),
                cost_of(ground, from, [run], u8::MAX),
            ),
            Leg::Link(exit) => (exit, ground.link(from, exit)),
        };
        let mut stretch = Stretch {
            from,
            to,
            legs: vec![leg],
            tile_cost: cost.unwrap_or(0),
            line_cost: cost.unwrap_or(0),
        };
        while let Some(both) = stretches
            .last()
            .and_then(|last| joined(ground, last, &stretch))
        {
            stretches.pop();
            stretch = both;
        }
        stretches.push(stretch);
        from = to;
    }
    let mut last = Waypoint {
        index: 0,
        tile: lattice.pos(start),
        cost: Cost::ZERO,
    };
    let mut waypoints = vec![last];
    for stretch in stretches {
        last = Waypoint {
            index: last.index + stretch.legs.iter().map(Leg::steps).sum::<usize>(),
            tile: lattice.pos(stretch.to),
            cost: last.cost + Cost(stretch.line_cost),
        };
        waypoints.push(last);
        legs.extend(stretch.legs);
    }
    waypoints
}

/// Whether the lines of `path` past the tile at index `from` are still clear, and no dearer.
/// They can brush tiles that the path does not enter.
pub(super) fn lines_hold(ground: Ground, path: &Path, from: usize) -> bool {
    let lattice = &ground.plane.lattice;
    let holds = |a: Waypoint, b: Waypoint| {
        let (start, end) = (lattice.cell(a.tile)?, lattice.cell(b.tile)?);
        let runs = two_runs(
            ground.plane.steps,
            lattice.coords(end) - lattice.coords(start),
        );
        // One run of steps is its own line, and is judged step by step.
        let is_one_run = runs.iter().any(|run| run.steps == 0);
        Some(is_one_run || line_cost(ground, start, end, Traveller::Unit)? <= (b.cost - a.cost).0)
    };
    (path.waypoints().windows(2))
        .filter(|line| line[1].index > from && line[1].index > line[0].index + 1)
        .all(|line| holds(line[0], line[1]) == Some(true))
}

/// One line for two stretches, if it is clear and neither it nor its tiles cost more.
fn joined(ground: Ground, first: &Stretch, second: &Stretch) -> Option<Stretch> {
    if [first, second]
        .iter()
        .any(|stretch| matches!(stretch.legs[..], [Leg::Link(_)]))
    {
        return None;
    }
    let (from, to, lattice) = (first.from, second.to, &ground.plane.lattice);
    let [a, b] = two_runs(
        ground.plane.steps,
        lattice.coords(to) - lattice.coords(from),
    );
    if a.steps + b.steps > LONGEST_LINE {
        return None;
    }
    let line_cost = line_cost(ground, from, to, Traveller::Unit)
        .filter(|&cost| from != to && cost <= first.line_cost + second.line_cost)?;
    // Spread the steps of one run evenly among those of the other.
    let total = u64::from(a.steps + b.steps);
    let of_a = |taken: u64| (2 * taken * u64::from(a.steps) + total) / (2 * total);
    let runs = (0..total).map(|taken| Run {
        dir: if of_a(taken + 1) > of_a(taken) {
            a.dir
        } else {
            b.dir
        },
        steps: 1,
    });
    Some(Stretch {
        from,
        to,
        tile_cost: cost_of(ground, from, runs.clone(), u8::MAX)
            .filter(|&cost| cost <= first.tile_cost + second.tile_cost)?,
        legs: runs.map(Leg::Walk).collect(),
        line_cost,
    })
}

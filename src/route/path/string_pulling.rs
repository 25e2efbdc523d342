//! String pulling, or path smoothing: joining legs into straight lines wherever those are clear.
//!
//! What is new here is that each line is also laid back onto the tiles beneath it at no extra cost. A smoothed path
//! is thus still a cheapest tile path, and is cached, validated and walked like any other.

use crate::{
    grid::{Cell, Cost},
    route::{Leg, Path, QueryView, Run, Traveller, Waypoint, cost_of, line_cost, two_runs},
};

/// Each join retraces its line, so lines are kept to this many steps.
const LONGEST_LINE: u32 = 256;

/// A stretch of the path that one line stands for.
struct TautSegment {
    from: Cell,
    to: Cell,
    legs: Vec<Leg>,
    /// What the tiles cost, and what the line costs.
    tile_cost: u64,
    line_cost: u64,
}

/// Replaces `legs`, which start at `start`, and returns the waypoints along them.
pub(crate) fn smooth(view: QueryView, start: Cell, legs: &mut Vec<Leg>) -> Vec<Waypoint> {
    let lattice = &view.costmap.lattice;
    let mut stretches = Vec::<TautSegment>::new();
    let mut from = start;
    for leg in legs.drain(..) {
        let (to, cost) = match leg {
            Leg::Walk(run) | Leg::Uniform(run) => (
                lattice.leap(from, run.dir, run.steps),
                cost_of(view, from, [run], u8::MAX),
            ),
            Leg::Link(exit) => (exit, view.link(from, exit)),
        };
        let mut stretch = TautSegment {
            from,
            to,
            legs: vec![leg],
            tile_cost: cost.unwrap_or(0),
            line_cost: cost.unwrap_or(0),
        };
        while let Some(both) = stretches
            .last()
            .and_then(|last| joined(view, last, &stretch))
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

/// Whether the lines of `path` past the tile at index `from` are still clear, and no costlier.
/// They can brush tiles that the path does not enter.
pub(crate) fn lines_hold(view: QueryView, path: &Path, from: usize) -> bool {
    let lattice = &view.costmap.lattice;
    let holds = |a: Waypoint, b: Waypoint| {
        let (start, end) = (lattice.cell(a.tile)?, lattice.cell(b.tile)?);
        let runs = two_runs(view.costmap.steps, lattice.delta(start, end));
        // One run of steps is its own line, and is validated step by step.
        let is_one_run = runs.iter().any(|run| run.steps == 0);
        Some(is_one_run || line_cost(view, start, end, Traveller::Unit)? <= (b.cost - a.cost).0)
    };
    (path.waypoints().windows(2))
        .filter(|line| line[1].index > from && line[1].index > line[0].index + 1)
        .all(|line| holds(line[0], line[1]) == Some(true))
}

/// One line for two stretches, if it is clear and neither it nor its tiles cost more.
fn joined(view: QueryView, first: &TautSegment, second: &TautSegment) -> Option<TautSegment> {
    if [first, second]
        .iter()
        .any(|stretch| matches!(stretch.legs[..], [Leg::Link(_)]))
    {
        return None;
    }
    let (from, to, lattice) = (first.from, second.to, &view.costmap.lattice);
    let [a, b] = two_runs(view.costmap.steps, lattice.delta(from, to));
    if a.steps + b.steps > LONGEST_LINE {
        return None;
    }
    let line_cost = line_cost(view, from, to, Traveller::Unit)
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
    Some(TautSegment {
        from,
        to,
        tile_cost: cost_of(view, from, runs.clone(), u8::MAX)
            .filter(|&cost| cost <= first.tile_cost + second.tile_cost)?,
        legs: runs.map(Leg::Walk).collect(),
        line_cost,
    })
}

//! The uniform maps again, with diagonals that cost 1 and as hexes.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use pathfinding::prelude::astar;

use crate::{
    contenders::tilepath::{cost, tile},
    map::{Map, Moves, Pos},
    options::Options,
    report::table,
    workload::{Family, Step},
};

const PASSES: usize = 5;
const HEX_STEPS: [(i32, i32); 6] = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)];

/// The peer's cheapest cost of a trip.
type Peer = fn(&Map, Pos, Pos) -> Option<u32>;

pub fn run(options: &Options) -> Result<()> {
    table::header(
        &["Workload"],
        &[
            "√2, µs",
            "Diagonals of 1",
            "`pathfinding`",
            "Hexes",
            "`pathfinding`",
        ],
    );
    let ones = Topology::from(Movement::EIGHT_WAY.with_diagonal_cost(DiagonalCost::ONE));
    let hexes = Topology::from(TilemapType::Hexagon(HexCoordSystem::Row));
    for workload in options
        .workloads()?
        .iter()
        .filter(|it| it.family() == Family::Uniform && it.moves == Moves::Eight)
    {
        let trip = |step: &Step| match *step {
            Step::Query { from, to, .. } => Some((from, to)),
            Step::Set { .. } => None,
        };
        let (map, trips): (_, Vec<_>) = (
            &workload.map,
            workload.steps.iter().filter_map(trip).collect(),
        );
        let mut times = vec![ours(map, Topology::EIGHT_WAY, &trips)?.0];
        for (topology, peer) in [(ones, with_diagonals_of_one as Peer), (hexes, on_hexes)] {
            let ((time, costs), start) = (ours(map, topology, &trips)?, Instant::now());
            let theirs: Vec<_> = trips
                .iter()
                .map(|&(from, to)| peer(map, from, to).map(Cost::from))
                .collect();
            times.extend([time, start.elapsed()]);
            ensure!(costs == theirs, "the two disagree on {}", workload.name);
        }
        let times: Vec<_> = times
            .iter()
            .map(|&time| table::micros(time / trips.len() as u32))
            .collect();
        table::row(&[&workload.name, &times.join(" | ")]);
    }
    Ok(())
}

/// The median time of a pass, and each trip's cost.
fn ours(
    map: &Map,
    topology: Topology,
    trips: &[(Pos, Pos)],
) -> Result<(Duration, Vec<Option<Cost>>)> {
    let mut grid = Grid::from_fn(TilemapSize::new(map.width, map.height), topology, |pos| {
        cost(map.cost((pos.x, pos.y)))
    })?;
    grid.finish_landmarks();
    let mut searcher = Searcher::default();
    let mut passes = [(); PASSES].map(|()| {
        let start = Instant::now();
        let costs = trips
            .iter()
            .map(|&(from, to)| Some(searcher.find(&grid, tile(from), tile(to)).ok()?.cost()));
        let costs = costs.collect();
        (start.elapsed(), costs)
    });
    passes.sort();
    Ok(std::mem::take(&mut passes[PASSES / 2]))
}

fn with_diagonals_of_one(map: &Map, from: Pos, to: Pos) -> Option<u32> {
    let successors = |&pos: &Pos| map.neighbours(pos, Moves::Eight).map(|near| (near, 1));
    let estimate = |&(x, y): &Pos| x.abs_diff(to.0).max(y.abs_diff(to.1));
    Some(astar(&from, successors, estimate, |&pos| pos == to)?.1)
}

fn on_hexes(map: &Map, from: Pos, to: Pos) -> Option<u32> {
    let successors = |&(x, y): &Pos| {
        let around =
            HEX_STEPS.map(|(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)));
        around
            .into_iter()
            .filter(|&near| map.is_open(near))
            .map(|near| (near, 1))
    };
    let estimate = |&(x, y): &Pos| {
        x.abs_diff(to.0)
            .max(y.abs_diff(to.1))
            .max((x + y).abs_diff(to.0 + to.1))
    };
    Some(astar(&from, successors, estimate, |&pos| pos == to)?.1)
}

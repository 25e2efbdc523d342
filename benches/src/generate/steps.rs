//! Queries and edits for a map, with their true costs.

use std::iter::repeat_with;

use fastrand::Rng;

use super::maps::ROAD;
use crate::{
    contenders::{AStar, Contender},
    map::{Map, Moves, Pos, WALL, rectangle, walk_cost},
    workload::Step,
};

/// Trips between random tiles that can reach each other.
pub fn trips(map: &Map, moves: Moves, rng: &mut Rng) -> Vec<Step> {
    let (tiles, mut oracle) = (largest_region(map), AStar::prepare(map, moves));
    repeat_with(|| query(&mut oracle, map, pick(&tiles, rng), pick(&tiles, rng)))
        .take(100)
        .collect()
}

/// Trips whose cheapest path has fewer than 20 tiles.
pub fn short_trips(map: &Map, moves: Moves, rng: &mut Rng) -> Vec<Step> {
    const LIMIT: usize = 20;
    let (tiles, mut oracle) = (largest_region(map), AStar::prepare(map, moves));
    let attempt = || {
        let from = pick(&tiles, rng);
        let mut near = |at: u32| at.saturating_add_signed(rng.i32(1 - LIMIT as i32..LIMIT as i32));
        let to = (near(from.0), near(from.1));
        // A goal outside the region would make the oracle flood the whole map.
        tiles.binary_search(&to).ok()?;
        let path = oracle
            .find(from, to)
            .filter(|path| (2..LIMIT).contains(&path.len()))?;
        Some(Step::Query {
            from,
            to,
            cheapest: Some(walk_cost(map, &path)),
        })
    };
    repeat_with(attempt).flatten().take(2000).collect()
}

/// Trips among builders who raise walls, pave roads and pull their work down again.
pub fn colony(original: &Map, moves: Moves, rng: &mut Rng) -> Vec<Step> {
    let (tiles, mut oracle) = (largest_region(original), AStar::prepare(original, moves));
    let mut map = original.clone();
    let mut built: Vec<Vec<Pos>> = Vec::new();
    let mut steps = Vec::new();
    for _ in 0..30 {
        let edits: Vec<(Pos, u8)> = if !built.is_empty() && rng.f32() < 0.25 {
            let site = built.swap_remove(rng.usize(..built.len()));
            site.into_iter()
                .map(|pos| (pos, original.cost(pos)))
                .collect()
        } else {
            let length = rng.u32(1..8);
            let extent = if rng.bool() { (length, 1) } else { (1, length) };
            let cost = if rng.bool() { WALL } else { ROAD };
            let site: Vec<Pos> = rectangle(pick(&tiles, rng), extent)
                .filter(|&pos| map.is_open(pos))
                .collect();
            built.push(site.clone());
            site.into_iter().map(|pos| (pos, cost)).collect()
        };
        oracle.set(&edits);
        for (pos, cost) in edits {
            map.set(pos, cost);
            steps.push(Step::Set { pos, cost });
        }
        let ends = repeat_with(|| (pick(&tiles, rng), pick(&tiles, rng)));
        let open_ends = ends.filter(|&(from, to)| map.is_open(from) && map.is_open(to));
        steps.extend(
            open_ends
                .take(5)
                .map(|(from, to)| query(&mut oracle, &map, from, to)),
        );
    }
    steps
}

/// Before each trip, a block of 14² tiles is replaced by another part of the map.
pub fn blocks(original: &Map, moves: Moves, rng: &mut Rng) -> Vec<Step> {
    const EXTENT: (u32, u32) = (14, 14);
    let (tiles, mut oracle) = (largest_region(original), AStar::prepare(original, moves));
    let (mut map, mut steps) = (original.clone(), Vec::new());
    let corner = |rng: &mut Rng| {
        (
            rng.u32(..original.width - EXTENT.0),
            rng.u32(..original.height - EXTENT.1),
        )
    };
    for _ in 0..150 {
        let copied = rectangle(corner(rng), EXTENT).map(|pos| original.cost(pos));
        let edits: Vec<_> = rectangle(corner(rng), EXTENT)
            .zip(copied)
            .filter(|&(pos, cost)| map.cost(pos) != cost)
            .collect();
        oracle.set(&edits);
        for (pos, cost) in edits {
            map.set(pos, cost);
            steps.push(Step::Set { pos, cost });
        }
        let mut ends = repeat_with(|| (pick(&tiles, rng), pick(&tiles, rng)));
        let open_ends = ends.find(|&(from, to)| map.is_open(from) && map.is_open(to));
        steps.extend(open_ends.map(|(from, to)| query(&mut oracle, &map, from, to)));
    }
    steps
}

/// The largest set of connected tiles, sorted. A legal diagonal connects nothing that straight
/// steps do not, so it is the same for both kinds of movement.
pub fn largest_region(map: &Map) -> Vec<Pos> {
    let mut unvisited = map.clone();
    let flood = |seed: Pos| {
        let (mut region, mut pending) = (Vec::new(), vec![seed]);
        while let Some(pos) = pending.pop() {
            if unvisited.is_open(pos) {
                unvisited.set(pos, WALL);
                region.push(pos);
                pending.extend(unvisited.neighbours(pos, Moves::Four));
            }
        }
        region
    };
    let mut largest = map
        .positions()
        .map(flood)
        .max_by_key(Vec::len)
        .unwrap_or_default();
    largest.sort_unstable();
    largest
}

pub fn pick(tiles: &[Pos], rng: &mut Rng) -> Pos {
    tiles[rng.usize(..tiles.len())]
}

fn query(oracle: &mut AStar, map: &Map, from: Pos, to: Pos) -> Step {
    let cheapest = oracle.find(from, to).map(|path| walk_cost(map, &path));
    Step::Query { from, to, cheapest }
}

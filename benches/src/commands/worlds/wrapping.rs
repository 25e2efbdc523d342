//! A map is rolled by half its size and wrapped, so that its middle lies on the seams. The trips that
//! cost the same on both are timed.

use std::time::{Duration, Instant};

use anyhow::Result;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    contenders::tilepath::{cost, movement},
    map::Pos,
    options::Options,
    report::table,
    workload::{Family, Step},
};

const PASSES: usize = 5;

pub fn run(options: &Options) -> Result<()> {
    table::header(
        &["Workload", "Wraps"],
        &["Trips", "Plain, µs", "Wrapped", "Ratio"],
    );
    let mut ratios = Vec::new();
    for workload in options
        .workloads()?
        .iter()
        .filter(|it| it.family() != Family::Changing)
    {
        let (map, size) = (
            &workload.map,
            TilemapSize::new(workload.map.width, workload.map.height),
        );
        let prepare = |wrap, (dx, dy): Pos| -> Result<_> {
            let tile = |pos: TilePos| {
                cost(map.cost((
                    (pos.x + size.x - dx) % size.x,
                    (pos.y + size.y - dy) % size.y,
                )))
            };
            let mut grid = Grid::from_fn(size, movement(workload.moves), tile)?.with_wrap(wrap)?;
            grid.finish_landmarks();
            let rolled = |(x, y): Pos| TilePos::new((x + dx) % size.x, (y + dy) % size.y);
            let trips = workload.steps.iter().filter_map(|step| match *step {
                Step::Query { from, to, .. } => Some([from, to].map(rolled)),
                Step::Set { .. } => None,
            });
            Ok((grid, trips.collect::<Vec<_>>()))
        };
        let plain = prepare(Wrap::None, (0, 0))?;
        for (wrap, roll) in [
            (Wrap::X, (size.x / 2, 0)),
            (Wrap::Both, (size.x / 2, size.y / 2)),
        ] {
            let (both, mut searcher) = ([&plain, &prepare(wrap, roll)?], Searcher::default());
            let mut find = |side: usize, trip: usize| {
                let (grid, [from, to]) = (&both[side].0, both[side].1[trip]);
                searcher.find(grid, from, to).ok().map(|path| path.cost())
            };
            let alike: Vec<_> = (0..plain.1.len())
                .filter(|&trip| find(0, trip).is_some_and(|cost| find(1, trip) == Some(cost)))
                .collect();
            let mut time = |side| {
                let start = Instant::now();
                alike.iter().for_each(|&trip| _ = find(side, trip));
                start.elapsed() / alike.len().max(1) as u32
            };
            let passes = [(); PASSES].map(|()| [time(0), time(1)]);
            let [inland, across] = [0, 1].map(|side| {
                passes
                    .iter()
                    .map(|pass| pass[side])
                    .min()
                    .unwrap_or(Duration::ZERO)
            });
            ratios.push(across.div_duration_f64(inland));
            let ratio = table::number(across.div_duration_f64(inland));
            table::row(&[
                &workload.name,
                &format!("{wrap:?}"),
                &alike.len(),
                &table::micros(inland),
                &table::micros(across),
                &ratio,
            ]);
        }
    }
    let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    println!("\nGeometric mean: {}", table::number(mean.exp()));
    Ok(())
}

//! Reads workloads from Moving AI `.map` and `.scen` files.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::{
    grid::TileCost,
    map_file::{Scenario, ScenarioStep, TextMap},
};

use crate::{
    map::{Map, Moves, Pos, WALL},
    workload::{Step, Workload},
};

/// Every `NAME.map.scen`, `NAME.scen` and `NAME.four.scen` under `root`, on its `NAME.map`.
pub fn folder(root: &Path) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                pending.push(entry?.path());
            }
        } else if let Some(stem) = path
            .strip_prefix(root)?
            .to_string_lossy()
            .strip_suffix(".scen")
        {
            let name = stem.trim_end_matches(".map");
            let (map_name, moves) = match name.strip_suffix(".four") {
                Some(map_name) => (map_name, Moves::Four),
                None => (name, Moves::Eight),
            };
            let (map, steps) = read(&root.join(format!("{map_name}.map")), &path)
                .with_context(|| format!("cannot read {} with its map", path.display()))?;
            workloads.push(Workload {
                name: name.to_owned(),
                moves,
                map,
                steps,
            });
        }
    }
    workloads.sort_by_cached_key(|workload| (workload.family(), workload.name.clone()));
    Ok(workloads)
}

/// A map's name, the map, and the trips of each of its scenarios.
pub type Crowds = (String, Map, Vec<Vec<(Pos, Pos)>>);

/// Every `NAME.map` in `folder`, with its `NAME.agents` and any `NAME.ANYTHING.agents`. These are
/// laid out as `.scen` files, with one unit's trip on each line.
pub fn crowds(folder: &Path) -> Result<Vec<Crowds>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "agents"));
    paths.sort_by_key(|path| path.with_extension(""));
    let mut found: Vec<Crowds> = Vec::new();
    for path in paths {
        let name = path
            .file_prefix()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let (map, steps) = read(&folder.join(format!("{name}.map")), &path)
            .with_context(|| format!("cannot read {} with its map", path.display()))?;
        let trips = steps.into_iter().filter_map(|step| match step {
            Step::Query { from, to, .. } => Some((from, to)),
            Step::Set { .. } => None,
        });
        match found.iter_mut().find(|known| known.0 == name) {
            Some((_, _, scenarios)) => scenarios.push(trips.collect()),
            None => found.push((name, map, vec![trips.collect()])),
        }
    }
    Ok(found)
}

fn read(map: &Path, scenario: &Path) -> Result<(Map, Vec<Step>)> {
    let text: TextMap = fs::read_to_string(map)?.parse()?;
    let scenario = Scenario::parse(&fs::read_to_string(scenario)?, &text)?;
    let (width, height) = (text.size().x, text.size().y);
    let in_file = |pos: TilePos| (pos.x, height - 1 - pos.y);
    let byte = |cost: TileCost| cost.get().unwrap_or(WALL);
    let mut map = Map {
        width,
        height,
        costs: vec![WALL; text.size().count()],
    };
    text.tiles()
        .for_each(|(pos, cost)| map.set(in_file(pos), byte(cost)));
    let steps = scenario.steps.into_iter().map(|step| match step {
        ScenarioStep::Query { from, to, cheapest } => Step::Query {
            from: in_file(from),
            to: in_file(to),
            cheapest,
        },
        ScenarioStep::Set(pos, cost) => Step::Set {
            pos: in_file(pos),
            cost: byte(cost),
        },
    });
    Ok((map, steps.collect()))
}

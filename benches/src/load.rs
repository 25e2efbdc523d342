//! Reads workloads from Moving AI `.map` and `.scen` files.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    map::{Map, Moves, WALL},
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

fn read(map: &Path, scenario: &Path) -> Result<(Map, Vec<Step>)> {
    let cost = |symbol: u8| match symbol {
        b'.' | b'G' | b'S' => 1,
        b'1'..=b'9' => symbol - b'0',
        _ => WALL,
    };
    let text = fs::read_to_string(map)?;
    let rows: Vec<&str> = text
        .split_whitespace()
        .skip_while(|&word| word != "map")
        .skip(1)
        .collect();
    let width = rows.first().context("the map has no rows")?.len();
    ensure!(
        rows.iter().all(|row| row.len() == width),
        "the map's rows differ in length"
    );
    let costs = rows.concat().bytes().map(cost).collect();
    let map = Map {
        width: width.try_into()?,
        height: rows.len().try_into()?,
        costs,
    };

    let mut steps = Vec::new();
    for line in fs::read_to_string(scenario)?.lines().skip(1) {
        steps.push(match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            ["set", x, y, symbol] => Step::Set {
                pos: (x.parse()?, y.parse()?),
                cost: cost(symbol.as_bytes()[0]),
            },
            [_, _, _, _, x, y, to_x, to_y, cheapest] => Step::Query {
                from: (x.parse()?, y.parse()?),
                to: (to_x.parse()?, to_y.parse()?),
                cheapest: Some(cheapest.parse()?).filter(|&cost| cost >= 0.0),
            },
            _ => bail!("neither a query nor an edit: {line}"),
        });
    }
    Ok((map, steps))
}

//! Single queries, one after another.

use anyhow::Result;

use crate::{
    contenders::{AStar, Contender, Entry, tilepath::Direct},
    generate,
    measure::Measurement,
    options::Options,
    report::{Results, table},
    workload::Workload,
};

pub fn run(options: &Options) -> Result<()> {
    compare(options, &options.workloads()?, |_| true)
}

/// Short trips show a search's fixed costs, and whether those grow with the map.
pub fn run_short(options: &Options) -> Result<()> {
    let workloads = options.generate(generate::SHORT, &[32, 2048])?;
    compare(options, &workloads, |entry| {
        [Direct::<false>::NAME, AStar::NAME].contains(&entry.name)
    })
}

fn compare(
    options: &Options,
    workloads: &[Workload],
    takes_part: fn(&Entry) -> bool,
) -> Result<()> {
    table::header(
        &["Workload", "Contender"],
        &[
            "Mean µs",
            "p99 µs",
            "Extra cost",
            "Preparation ms",
            "Bytes a tile",
            "Failed",
            "Illegal",
        ],
    );
    let mut results = Results::default();
    for workload in workloads {
        for entry in options.entries(workload).filter(takes_part) {
            let Some(measured) = Measurement::take(&entry, workload, options.budget()) else {
                table::row(&[&workload.name, &entry.label(), &"panicked"]);
                continue;
            };
            table::row(&[
                &workload.name,
                &entry.label(),
                &table::micros(measured.mean()),
                &table::micros(measured.p99()),
                &table::percent(measured.quality.extra_cost()),
                &table::millis(measured.preparation),
                &table::number(measured.bytes as f64 / workload.map.costs.len() as f64),
                &measured.quality.failed,
                &measured.quality.illegal,
            ]);
            results.record(workload, entry.name, measured.mean());
        }
    }
    options.summarise("Mean time a query", &results)
}

//! Sets the contenders' times side by side.

pub mod chart;
pub mod table;

use std::{collections::BTreeMap, time::Duration};

use crate::workload::{Family, Workload};

/// Each contender's best time on each workload, in the order first recorded.
#[derive(Default)]
pub struct Results {
    contenders: Vec<&'static str>,
    rows: Vec<Row>,
}

struct Row {
    workload: String,
    family: Family,
    seconds: BTreeMap<&'static str, f64>,
}

impl Results {
    /// Keeps the faster time when a contender runs at several settings.
    pub fn record(&mut self, workload: &Workload, contender: &'static str, time: Duration) {
        if !self.contenders.contains(&contender) {
            self.contenders.push(contender);
        }
        let index = self
            .rows
            .iter()
            .position(|row| row.workload == workload.name)
            .unwrap_or_else(|| {
                self.rows.push(Row {
                    workload: workload.name.clone(),
                    family: workload.family(),
                    seconds: BTreeMap::new(),
                });
                self.rows.len() - 1
            });
        let best = self.rows[index]
            .seconds
            .entry(contender)
            .or_insert(f64::INFINITY);
        *best = best.min(time.as_secs_f64());
    }

    /// Prints how many times longer than the first contender each of the others took.
    pub fn print_ratios(&self) {
        let [first, peers @ ..] = &self.contenders[..] else {
            return;
        };
        if peers.is_empty() {
            return;
        }
        println!("\nEach peer's time, at its faster settings, over that of {first}:\n");
        table::header(
            &["Family", "Peer"],
            &["Workloads", "Geometric mean", "Lowest"],
        );
        for family in [Family::Uniform, Family::Weighted, Family::Changing] {
            for peer in peers {
                let rows = self.rows.iter().filter(|row| row.family == family);
                let ratios: Vec<f64> = rows
                    .filter_map(|row| Some(row.seconds.get(peer)? / row.seconds.get(first)?))
                    .collect();
                let Some(lowest) = ratios.iter().copied().reduce(f64::min) else {
                    continue;
                };
                let log_mean =
                    ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
                let [mean, lowest] =
                    [log_mean.exp(), lowest].map(|ratio| table::number(ratio) + "×");
                table::row(&[&family, peer, &ratios.len(), &mean, &lowest]);
            }
        }
    }
}

//! The flags that every subcommand shares, and the workloads and contenders that they select.

use std::{fs, iter, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::{Args, builder::PossibleValuesParser, value_parser};

use crate::{
    contenders::{self, Entry, Ours},
    generate::{self, Recipe},
    load,
    report::{Results, chart},
    workload::Workload,
};

#[derive(Args)]
pub struct Options {
    /// Use the .map and .scen files under this folder instead of generated maps
    #[arg(long, global = true, value_name = "DIR")]
    pub maps: Option<PathBuf>,

    /// Run only the workloads whose name contains this
    #[arg(long, global = true, value_name = "SUBSTRING")]
    only: Option<String>,

    /// How to call bevy_tilepath
    #[arg(long, global = true, value_enum, default_value = "direct")]
    pub ours: Ours,

    /// Run only these peers
    #[arg(long, global = true, value_delimiter = ',', value_parser = contender_names())]
    peers: Vec<String>,

    /// Also draw the mean times
    #[arg(long, global = true, value_name = "FILE.svg")]
    chart: Option<PathBuf>,

    /// The side of the generated maps, in tiles
    #[arg(long, global = true, default_value_t = 512, value_parser = value_parser!(u32).range(32..=4096))]
    size: u32,

    /// The seed of everything random
    #[arg(long, global = true, default_value_t = 1)]
    pub seed: u64,

    /// Stop repeating a measurement once it has taken this long
    #[arg(long, global = true, default_value_t = 2, value_name = "SECONDS")]
    budget: u64,
}

impl Options {
    pub fn budget(&self) -> Duration {
        Duration::from_secs(self.budget)
    }

    pub fn workloads(&self) -> Result<Vec<Workload>> {
        let Some(folder) = &self.maps else {
            return self.generate(generate::STANDARD, &[self.size]);
        };
        let mut workloads = load::folder(folder)?;
        workloads.retain(|workload| self.wants(&workload.name));
        ensure!(
            !workloads.is_empty(),
            "no matching .scen file under {}",
            folder.display()
        );
        Ok(workloads)
    }

    pub fn generate(&self, recipes: &[Recipe], sizes: &[u32]) -> Result<Vec<Workload>> {
        let workloads: Vec<Workload> = recipes
            .iter()
            .flat_map(|recipe| sizes.iter().map(move |&size| (recipe, size)))
            .filter(|&(recipe, size)| self.wants(&recipe.name(size)))
            .map(|(recipe, size)| recipe.make(size, self.seed))
            .collect();
        ensure!(
            !workloads.is_empty(),
            "no generated workload matches --only"
        );
        Ok(workloads)
    }

    /// `bevy_tilepath`, then the chosen peers that can play `workload`.
    pub fn entries(&self, workload: &Workload) -> impl Iterator<Item = Entry> {
        let has_weights = workload.has_weights();
        let plays =
            move |entry: &Entry| self.has_peer(entry.name) && (entry.weights || !has_weights);
        iter::once(self.ours.entry()).chain(contenders::PEERS.iter().copied().filter(plays))
    }

    pub fn has_peer(&self, name: &str) -> bool {
        self.peers.is_empty() || self.peers.iter().any(|peer| peer == name)
    }

    /// Prints the ratios, and draws the chart if one was asked for.
    pub fn summarise(&self, title: &str, results: &Results) -> Result<()> {
        results.print_ratios();
        if let Some(path) = &self.chart {
            fs::write(path, chart::draw(title, results)?)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    pub fn wants(&self, workload: &str) -> bool {
        self.only
            .as_ref()
            .is_none_or(|part| workload.contains(part))
    }
}

fn contender_names() -> PossibleValuesParser {
    let mut names: Vec<&str> = contenders::PEERS.iter().map(|entry| entry.name).collect();
    names.dedup();
    names.into()
}

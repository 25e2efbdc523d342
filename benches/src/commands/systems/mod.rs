//! Each of the plugin's systems on its own, in games of two sizes, to show what grows how fast.

mod scenes;

use std::time::Duration;

use fastrand::Rng;

use crate::{
    options::Options,
    report::table,
    stopwatch::{Lap, Stopwatch},
};
use scenes::{SCENES, Scale, Scene};

const WARM_UP: u32 = 120;
const TICKS: u32 = 240;
/// A system that takes less in the larger game gets no row.
const NOTICEABLE: Duration = Duration::from_micros(20);

pub fn run(options: &Options) {
    table::header(&["Game", "System"], &["µs a tick", "At 10×", "Growth"]);
    for &(name, scene) in SCENES.iter().filter(|(name, _)| options.wants(name)) {
        let [usual, large] = [Scale::USUAL, Scale::TENFOLD].map(|scale| {
            let laps = time(scene, scale, Rng::with_seed(options.seed));
            let all = laps.iter().map(|lap| lap.1).sum();
            [("all".to_owned(), all)].into_iter().chain(laps)
        });
        for ((system, usual), (_, large)) in usual.zip(large) {
            if large >= NOTICEABLE {
                let growth = table::number(large.div_duration_f64(usual)) + "×";
                let [usual, large] = [usual, large].map(table::micros);
                table::row(&[&name, &system, &usual, &large, &growth]);
            }
        }
    }
}

/// Each system's mean time a tick.
fn time(scene: Scene, scale: Scale, rng: Rng) -> Vec<Lap> {
    let mut game = scene(scale, rng);
    let stopwatch = Stopwatch::attach(&mut game.stage.app);
    let [_, mut laps] = [WARM_UP, TICKS].map(|ticks| {
        (0..ticks).for_each(|_| game.tick());
        stopwatch.take()
    });
    laps.iter_mut().for_each(|lap| lap.1 /= TICKS);
    laps
}

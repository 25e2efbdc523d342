//! The Live tab: plots of the plugin's diagnostics.

use std::collections::VecDeque;

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    platform::time::Instant,
    prelude::World,
};
use bevy_egui::egui::{Color32, Ui};
use egui_plot::{Line, Points};

use super::widgets::{self, ACCENT, FAIR, GOOD, POOR, note};
use crate::plugin::PathDiagnostics;

const SECONDS: f64 = 15.0;
/// The measurements in a running mean.
const SMOOTHING: usize = 16;
const PLOTS: [(DiagnosticPath, &str, Color32); 4] = [
    (PathDiagnostics::QUEUE_LENGTH, "Queue length", ACCENT),
    (
        PathDiagnostics::WAIT,
        "Wait of the served and the waiting, ticks",
        FAIR,
    ),
    (
        PathDiagnostics::TICK_TIME,
        "Time in the plugin's systems, ms a tick",
        POOR,
    ),
    (PathDiagnostics::CACHE_HIT_RATE, "Cache hit rate, %", GOOD),
];

/// A longer history than Bevy keeps.
#[derive(Default)]
pub struct LiveTab([VecDeque<(Instant, f64)>; 4]);

impl LiveTab {
    pub fn record(&mut self, world: &World) {
        let store = world.get_resource::<DiagnosticsStore>();
        for (history, (path, ..)) in self.0.iter_mut().zip(&PLOTS) {
            let latest = history.back().map(|&(time, _)| time);
            let diagnostic = store.and_then(|store| store.get(path));
            let all = diagnostic.into_iter().flat_map(|it| it.measurements());
            history.extend(
                all.filter(|it| Some(it.time) > latest)
                    .map(|it| (it.time, it.value)),
            );
            let old = history.partition_point(|(time, _)| time.elapsed().as_secs_f64() > SECONDS);
            history.drain(..old);
        }
    }

    pub fn show(&self, ui: &mut Ui) {
        for (history, (_, name, color)) in self.0.iter().zip(PLOTS) {
            let values = || history.iter().map(|&(_, value)| value);
            ui.horizontal(|ui| {
                ui.colored_label(color, name);
                match values().reduce(f64::max) {
                    None => note(ui, "nothing measured"),
                    Some(most) => {
                        let mean = values().sum::<f64>() / history.len() as f64;
                        note(ui, format!("mean {mean:.2}, most {most:.2}"));
                    }
                }
            });
            let points: Vec<_> = (history.iter())
                .map(|&(time, value)| [-time.elapsed().as_secs_f64(), value])
                .collect();
            let plot = widgets::plot(name, 72.0)
                .show_axes([false, true])
                .grid_spacing(6.0..=40.0)
                .default_x_bounds(-SECONDS, 0.0)
                .include_y(0.0)
                .include_y(1.0);
            plot.show(ui, |plot| {
                plot.line(
                    Line::new(name, running_mean(&points))
                        .color(color)
                        .width(1.5_f32),
                );
                plot.points(Points::new(name, points).color(color.gamma_multiply(0.5)));
            });
        }
        note(
            ui,
            format!(
                "The last {SECONDS} seconds, over all grids. Dots are ticks; lines are running means."
            ),
        );
    }
}

fn running_mean(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mean_up_to = |end: usize| {
        let latest = &points[end.saturating_sub(SMOOTHING - 1)..=end];
        let sum: f64 = latest.iter().map(|[_, value]| value).sum();
        [points[end][0], sum / latest.len() as f64]
    };
    (0..points.len()).map(mean_up_to).collect()
}

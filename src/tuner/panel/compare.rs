//! The Compare tab: a recommendation, a plot and a table.

use bevy_egui::egui::{self, Color32, RichText, Ui};
use egui_plot::{GridInput, GridMark, HLine, HoverPosition, LineStyle, MarkerShape, Points};

use super::widgets::{
    self, ACCENT, FAIR, GOOD, POOR, choice, extra, guarantee_color, note, row, slider, swatch, time,
};
use crate::{
    grid::Grid,
    plugin::GridState,
    tuner::{
        Candidate, Comparison, Score, Tolerance, Trips,
        session::{Session, Tab},
    },
    tuning::Tuning,
};

/// The plot ends at these times the fastest, and at this extra cost in per cent. What lies beyond is drawn on its edge.
const SLOWEST: f64 = 100.0;
const COSTLIEST: f64 = 200.0;

enum Click<'a> {
    Use(&'a Candidate),
    /// On the extra cost of its worst request.
    Worst(&'a Candidate),
}

pub struct CompareTab {
    requests: usize,
    /// With none, the game's own requests are replayed.
    trips: Option<Trips>,
    /// The extra cost accepted, in per cent.
    percent: f64,
    is_on_every_path: bool,
}

impl Default for CompareTab {
    fn default() -> Self {
        Self {
            requests: 64,
            trips: None,
            percent: 5.0,
            is_on_every_path: false,
        }
    }
}

impl CompareTab {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        tuning: &mut Tuning,
        state: &GridState,
    ) {
        let Some(grid) = state.grid() else { return };
        ui.horizontal(|ui| match &mut session.comparison {
            Some(running) if !running.is_finished() => progress(ui, running),
            comparison => self.start(ui, comparison, tuning, state, grid),
        });
        let Some(comparison) = &session.comparison else {
            let about = "Runs the requests under each setting, on a copy of the map and with no cache. The game goes on meanwhile.";
            return note(ui, about);
        };
        if comparison.requests() == 0 {
            return note(ui, "There are no such requests on this grid.");
        }

        row(ui, "Accept", |ui| {
            ui.spacing_mut().slider_width = 100.0;
            let set = slider(ui, self.percent, 0.0..=100.0, |it| {
                it.logarithmic(true)
                    .smallest_positive(0.5)
                    .max_decimals(1)
                    .prefix("+")
                    .suffix("%")
            });
            self.percent = set.unwrap_or(self.percent);
            choice(
                ui,
                &mut self.is_on_every_path,
                [(false, "mean"), (true, "worst")],
            );
        });
        let present = Candidate::new(tuning.search.clone(), grid);
        let best = comparison
            .recommend(self.tolerance())
            .filter(|_| comparison.is_finished());
        let applied = best.and_then(|best| recommendation(ui, best, comparison, &present));
        self.plot(ui, comparison, best, &present);
        match table(ui, comparison, &present, self.tolerance()).or(applied.map(Click::Use)) {
            Some(Click::Use(chosen)) => {
                tuning.search = chosen.search.clone();
                tuning.landmarks = chosen.landmarks.unwrap_or(tuning.landmarks);
            }
            Some(Click::Worst(chosen)) => {
                let request = comparison.worst_request(chosen).cloned();
                session.playback.pinned = (*chosen != present).then(|| chosen.search.clone());
                request
                    .into_iter()
                    .for_each(|request| session.show(request, Tab::Probe));
            }
            None => {}
        }
    }

    fn start(
        &mut self,
        ui: &mut Ui,
        comparison: &mut Option<Comparison>,
        tuning: &Tuning,
        state: &GridState,
        grid: &Grid,
    ) {
        if ui.button("Run").clicked() {
            let recent = state.recent_queries();
            let (old, family) = (
                recent.len().saturating_sub(self.requests),
                Candidate::family(grid, &tuning.search),
            );
            *comparison = Some(match self.trips {
                Some(trips) => Comparison::new(grid, &trips.on(grid, self.requests, 1), family),
                None => Comparison::new(grid, recent.skip(old), family),
            });
        }
        ui.add(egui::DragValue::new(&mut self.requests).range(1..=256));
        choice(
            ui,
            &mut self.trips,
            [
                (None, "latest requests"),
                (Some(Trips::Short), "short trips"),
                (Some(Trips::Long), "long trips"),
            ],
        );
    }

    fn tolerance(&self) -> Tolerance {
        if self.is_on_every_path {
            Tolerance::Worst(self.percent / 100.0)
        } else {
            Tolerance::Mean(self.percent / 100.0)
        }
    }

    /// Both axes are logarithmic, as settings differ by orders of magnitude.
    fn plot(
        &self,
        ui: &mut Ui,
        comparison: &Comparison,
        best: Option<&Score>,
        present: &Candidate,
    ) {
        let height = |percent: f64| (1.0 + percent).log10();
        let point = |score: &Score| {
            let share = if self.is_on_every_path {
                score.worst_extra
            } else {
                score.mean_extra
            };
            [
                (score.time.as_secs_f64() * 1e6).max(0.01).log10(),
                height(share * 100.0),
            ]
        };
        let micros = (-1..7).flat_map(|power| [1.0, 3.0].map(|it| it * 10_f64.powi(power)));
        // However close the times, the axis is wide enough to have labels.
        let fastest = comparison.scores().first().map_or(0.0, |it| point(it)[0]);
        let plot = widgets::plot("comparison", 120.0)
            .include_x(fastest + 0.9)
            .include_y(0.0)
            .set_margin_fraction(egui::vec2(0.08, 0.1))
            .x_grid_spacer(marks(micros.map(f64::log10).collect()))
            .y_grid_spacer(marks([0.0, 3.0, 10.0, 30.0, 100.0].map(height).into()))
            .grid_spacing(4.0..=30.0)
            .x_axis_formatter(|mark, _| {
                format!("{} µs", 10_f64.powf(mark.value + 1.0).round() / 10.0)
            })
            .custom_y_axes(vec![widgets::y_axis().formatter(|mark, _| {
                format!("+{:.0}%", 10_f64.powf(mark.value) - 1.0)
            })])
            .show_crosshair(false)
            .label_formatter(|hover| match hover {
                HoverPosition::NearDataPoint { plot_name, .. } => Some((*plot_name).into()),
                HoverPosition::Elsewhere { .. } => None,
            });
        plot.show(ui, |plot| {
            let limit = HLine::new("", height(self.percent)).style(LineStyle::dashed_loose());
            plot.hline(limit.color(Color32::GRAY).allow_hover(false));
            for score in comparison.scores() {
                let [x, y] = point(score);
                let shown = [x.min(fastest + SLOWEST.log10()), y.min(height(COSTLIEST))];
                let shape = match (shown[0] < x, shown[1] < y) {
                    (true, _) => MarkerShape::Right,
                    (_, true) => MarkerShape::Up,
                    _ => MarkerShape::Circle,
                };
                let dot = || Points::new(score.candidate.to_string(), shown).shape(shape);
                plot.points(dot().radius(3.0).color(guarantee_color(score.guarantee)));
                if score.candidate == *present {
                    plot.points(dot().radius(5.5).filled(false).color(Color32::WHITE));
                }
                if best == Some(score) {
                    plot.points(dot().radius(8.0).filled(false).color(ACCENT));
                }
            }
        });
        ui.horizontal(|ui| {
            swatch(ui, &[GOOD], "cheapest");
            swatch(ui, &[FAIR], "bounded");
            swatch(ui, &[POOR], "no guarantee");
            swatch(ui, &[Color32::WHITE], "in use");
            swatch(ui, &[ACCENT], "best");
        });
    }
}

fn progress(ui: &mut Ui, comparison: &mut Comparison) {
    if ui.button("Stop").clicked() {
        comparison.stop();
    }
    ui.add(egui::ProgressBar::new(comparison.progress()).show_percentage());
}

/// Grid lines at those of `values` that are in view.
fn marks(values: Vec<f64>) -> impl Fn(GridInput) -> Vec<GridMark> {
    move |GridInput {
              bounds: (min, max), ..
          }| {
        let in_view = values.iter().filter(|value| (min..=max).contains(value));
        in_view
            .map(|&value| GridMark {
                value,
                step_size: 1.0,
            })
            .collect()
    }
}

/// Returns the setting if the user applied it.
fn recommendation<'a>(
    ui: &mut Ui,
    best: &'a Score,
    comparison: &Comparison,
    present: &Candidate,
) -> Option<&'a Candidate> {
    let mut is_applied = false;
    let is_new = best.candidate != *present;
    row(ui, "Fastest", |ui| {
        let button = egui::Button::new(if is_new { "Apply" } else { "In use" }).selected(is_new);
        is_applied = ui.add_enabled(is_new, button).clicked();
        ui.label(
            RichText::new(best.candidate.to_string())
                .color(ACCENT)
                .size(14.0),
        );
        let now = comparison
            .scores()
            .iter()
            .find(|it| it.candidate == *present);
        if let Some(now) = now.filter(|_| is_new && !best.time.is_zero()) {
            note(
                ui,
                format!("{:.1}× as fast", now.time.div_duration_f64(best.time)),
            );
        }
    });
    is_applied.then_some(&best.candidate)
}

/// Returns what the user clicked.
fn table<'a>(
    ui: &mut Ui,
    comparison: &'a Comparison,
    present: &Candidate,
    tolerance: Tolerance,
) -> Option<Click<'a>> {
    let mut clicked = None;
    let table = egui::Grid::new("scores").striped(true).spacing([10.0, 1.0]);
    table.show(ui, |ui| {
        for title in ["Setting (click to use)", "Time", "Nodes", "Mean", "Worst"] {
            ui.strong(title);
        }
        ui.end_row();
        for score in comparison.scores() {
            let name =
                RichText::new(score.candidate.to_string()).color(guarantee_color(score.guarantee));
            let name = ui.selectable_label(score.candidate == *present, name);
            if name.on_hover_text(score.guarantee.to_string()).clicked() {
                clicked = Some(Click::Use(&score.candidate));
            }
            let nodes = format!("{:.0}", score.expanded);
            for cell in [time(score.time), nodes, extra(score.mean_extra)] {
                if tolerance.accepts(score) {
                    ui.label(cell);
                } else {
                    ui.weak(cell);
                }
            }
            if ui
                .link(extra(score.worst_extra))
                .on_hover_text("Open its worst request in Probe")
                .clicked()
            {
                clicked = Some(Click::Worst(&score.candidate));
            }
            ui.end_row();
        }
    });
    for (candidate, error) in comparison.failures() {
        note(ui, format!("{candidate} missed a path: {error}."));
    }
    clicked
}

//! The controls for the search settings, which stand above several tabs. No choice moves any of them.

use core::mem::discriminant;

use bevy_egui::egui::{self, RichText, Ui};

use super::widgets::{POOR, choice, guarantee_color, row, row_if, slider};
use crate::{
    grid::{Grid, LandmarkSettings},
    route::{Formula, FormulaError, Heuristic},
    search::{Algorithm, Weight},
    tuning::Tuning,
};

#[derive(Default)]
pub struct SearchControls {
    /// The formula as it is being typed, what is wrong with that, and the last one that was in use.
    text: String,
    error: Option<FormulaError>,
    last: Option<Formula>,
}

impl SearchControls {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        tuning: &mut Tuning,
        grid: &Grid,
        custom: Option<&Heuristic>,
    ) {
        let search = &mut tuning.search;
        let before = search.heuristic.clone();
        algorithm(ui, &mut search.algorithm);
        row_if(ui, search.algorithm.is_informed(), "Heuristic", |ui| {
            let formula = self.last.clone().map(Heuristic::Formula);
            let all = Heuristic::BUILT_IN.iter().chain(custom).chain(&formula);
            choice(
                ui,
                &mut search.heuristic,
                all.map(|it| (it.clone(), it.to_string())),
            );
        });
        row_if(ui, search.algorithm.is_informed(), "Formula", |ui| {
            self.formula(ui, &mut search.heuristic)
        });
        row_if(ui, search.algorithm.is_weighted(), "Weight", |ui| {
            let set = slider(ui, search.weight.get(), 1.0..=10.0, |it| {
                it.logarithmic(true).max_decimals(2).prefix("×")
            });
            search.weight = set
                .and_then(|it| Weight::new(it).ok())
                .unwrap_or(search.weight);
        });
        row(ui, "Guarantee", |ui| {
            let guarantee = search.guarantee(grid.topology());
            match &self.error {
                Some(error) => ui.label(
                    RichText::new(format!("Formula not used: {error}"))
                        .color(POOR)
                        .size(11.5),
                ),
                None => ui.label(
                    RichText::new(guarantee.to_string())
                        .size(14.0)
                        .color(guarantee_color(guarantee)),
                ),
            };
        });

        // Whoever asks for landmarks by name wants some, however small the map.
        let asks_for_landmarks = search.heuristic != before
            && search.heuristic != Heuristic::Auto
            && search.reads_landmarks();
        if asks_for_landmarks && tuning.landmarks.tables_on(grid) == 0 {
            tuning.landmarks = LandmarkSettings {
                min_tiles: 0,
                ..Default::default()
            };
        }
    }

    fn formula(&mut self, ui: &mut Ui, heuristic: &mut Heuristic) {
        if let Heuristic::Formula(formula) = heuristic
            && self.last.replace(formula.clone()).as_ref() != Some(formula)
        {
            (self.text, self.error) = (formula.as_str().into(), None);
        }
        let field = egui::TextEdit::singleline(&mut self.text)
            .code_editor()
            .lock_focus(false)
            .desired_width(f32::INFINITY);
        let field = field
            .hint_text("max(landmarks, 1.5 * octile)")
            .text_color_opt(self.error.as_ref().map(|_| POOR));
        let help = format!(
            "{}\n+ - * / ^ min(a, b) max(a, b) sqrt(a) abs(a)",
            Formula::NAMES.join(", ")
        );
        if ui.add(field).on_hover_text(help).changed() {
            match self.text.parse::<Formula>() {
                Ok(formula) => {
                    (*heuristic, self.last, self.error) =
                        (Heuristic::Formula(formula.clone()), Some(formula), None)
                }
                Err(error) => self.error = (!self.text.trim().is_empty()).then_some(error),
            }
        }
    }
}

fn algorithm(ui: &mut Ui, algorithm: &mut Algorithm) {
    use Algorithm::{AStar, BreadthFirst, Dijkstra, Greedy, Hierarchical};
    row(ui, "Algorithm", |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for option in [
            AStar,
            Hierarchical,
            Dijkstra,
            Greedy,
            BreadthFirst,
            Algorithm::DEPTH_FIRST,
            Algorithm::IDA_STAR,
        ] {
            let is_chosen = discriminant(algorithm) == discriminant(&option);
            if ui.selectable_label(is_chosen, option.to_string()).clicked() && !is_chosen {
                *algorithm = option;
            }
        }
    });
}

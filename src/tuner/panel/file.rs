//! The File tab: saving, loading and copying the settings.

use std::path::Path;

use bevy_egui::egui::{self, RichText, Ui};

use super::widgets::{GOOD, POOR, heading, row};
use crate::tuning::Tuning;

pub struct FileTab {
    path: String,
    /// How the last action went.
    outcome: Option<Result<String, String>>,
    clipboard: Clipboard,
}

impl FileTab {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.display().to_string(),
            outcome: None,
            clipboard: Clipboard::default(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, tuning: &mut Tuning) {
        row(ui, "File", |ui| {
            ui.add(egui::TextEdit::singleline(&mut self.path).desired_width(f32::INFINITY));
        });
        row(ui, "", |ui| self.actions(ui, tuning));
        match &self.outcome {
            Some(Ok(message)) => drop(ui.colored_label(GOOD, message)),
            Some(Err(message)) => drop(ui.colored_label(POOR, message)),
            None => {}
        }
        heading(ui, "Load it in the game (feature serde)");
        let load = format!(
            "commands.entity(grid).queue(Tuning::load({:?})?);",
            self.path
        );
        code(ui, &load);
        heading(ui, "Or paste this");
        code(ui, tuning.to_rust().trim_end());
    }

    fn actions(&mut self, ui: &mut Ui, tuning: &mut Tuning) {
        let path = &self.path;
        if ui.button("Save").clicked() {
            self.outcome = Some(match tuning.save(path) {
                Ok(()) => Ok(format!("Saved {path}.")),
                Err(error) => Err(format!("Not saved: {error}")),
            });
        }
        if ui.button("Load").clicked() {
            self.outcome = Some(match Tuning::load(path) {
                Ok(loaded) => {
                    *tuning = loaded.completed_by(tuning);
                    Ok(format!("Loaded {path}."))
                }
                Err(error) => Err(format!("Not loaded: {error}")),
            });
        }
        if ui.button("Copy as Rust").clicked() {
            self.outcome = Some(self.clipboard.copy(ui, tuning.to_rust()));
        }
        if ui.button("Defaults").clicked() {
            *tuning = Tuning::default();
            self.outcome = Some(Ok("Every setting is back at its default.".into()));
        }
    }
}

fn code(ui: &mut Ui, code: &str) {
    let frame = egui::Frame::new().fill(ui.visuals().extreme_bg_color);
    frame.inner_margin(6).corner_radius(3).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.label(RichText::new(code).monospace().size(10.0));
    });
}

/// Kept alive, as on X11 the text is gone once its owner is.
#[derive(Default)]
struct Clipboard(
    #[cfg(not(any(target_arch = "wasm32", target_os = "android", target_os = "ios")))]
    Option<arboard::Clipboard>,
);

impl Clipboard {
    #[cfg(not(any(target_arch = "wasm32", target_os = "android", target_os = "ios")))]
    fn copy(&mut self, _: &Ui, text: String) -> Result<String, String> {
        arboard::Clipboard::new()
            .and_then(|clipboard| self.0.insert(clipboard).set_text(text))
            .map(|()| "Copied.".into())
            .map_err(|error| format!("Not copied: {error}"))
    }

    #[cfg(any(target_arch = "wasm32", target_os = "android", target_os = "ios"))]
    fn copy(&mut self, ui: &Ui, text: String) -> Result<String, String> {
        bevy::log::info!("{text}");
        ui.ctx().copy_text(text);
        Ok("Logged, and copied if bevy_egui manages the clipboard.".into())
    }
}

//! The Estimate tab: how near the heuristic comes to the true cost, and where it is too high.

use bevy_egui::egui::Ui;

use super::{
    tool_button,
    widgets::{color, figures, mark, note, row, swatch},
};
use crate::{
    debug::{Shape, colors::YELLOW},
    grid::Grid,
    route::SearchSettings,
    tuner::{
        explain::{INCONSISTENT, TOO_HIGH, accuracy_color, place},
        session::{MOST_LANDMARKS, Session, Tool},
    },
};

pub fn show(ui: &mut Ui, session: &mut Session, search: &SearchSettings, grid: &Grid) {
    row(ui, "Goal", |ui| {
        tool_button(
            ui,
            session,
            Tool::Goal,
            session.goal.map_or("Pick".into(), place),
        )
    });
    row(ui, "Landmarks", |ui| {
        tool_button(ui, session, Tool::Landmark, "Place and drag");
        if ui.button("Start from the grid's").clicked() {
            (session.landmarks, session.tool) = (
                Some(grid.landmarks().take(MOST_LANDMARKS).collect()),
                Some(Tool::Landmark),
            );
        }
        if session.landmarks.is_some() && ui.button("Forget").clicked() {
            (session.landmarks, session.tool) = (None, None);
        }
    });
    if session.landmarks.is_some() {
        note(
            ui,
            if search.reads_landmarks() {
                "This map uses yours in place of the grid's. The game does not."
            } else {
                "This heuristic reads no landmarks."
            },
        );
    }
    let Some(map) = &session.estimate else {
        return note(
            ui,
            "Pick a goal, to see the estimate of the cost to it from every tile.",
        );
    };
    let tally = map.tally;
    let highest = tally
        .highest
        .map(|(share, pos)| format!("{:.0}%, at {}", 100.0 * share, place(pos)));
    figures(
        ui,
        [
            (
                "Estimate / true cost, mean",
                [format!("{:.1}%", 100.0 * tally.mean_share())],
            ),
            ("Highest", [highest.unwrap_or("The goal is a wall".into())]),
            (
                "Tiles where it is too high",
                [format!("{} of {}", tally.too_high, tally.tiles)],
            ),
            (
                "Tiles where it is inconsistent",
                [tally.inconsistent.to_string()],
            ),
        ],
    );
    ui.horizontal_wrapped(|ui| {
        swatch(
            ui,
            &[0.0, 0.33, 0.67, 1.0].map(|it| color(accuracy_color(it))),
            "0 to 100%",
        );
        swatch(ui, &[color(TOO_HIGH)], "too high");
        swatch(ui, &[color(INCONSISTENT)], "inconsistent");
        mark(ui, (Shape::Cross, bevy::color::Srgba::WHITE), "highest");
        mark(ui, (Shape::Triangle, YELLOW), "landmark");
    });
    note(
        ui,
        "The nearer to 100%, the fewer nodes a search expands. Above it, paths may not be the cheapest.",
    );
}

//! The Probe tab, and the figures beside the cursor.

use bevy_egui::egui::{self, RichText, Ui};

use super::widgets::{self, FAIR, POOR, color, heading, note, row, row_if, slider, swatch};
use crate::{
    debug::{SearchOverlay, heat_color},
    grid::SignedTilePos,
    grid::{Cost, Grid},
    route::Path,
    tuner::{
        Probe,
        playback::{CHEAPEST, End, FOUND, GOAL, Playback, PlaybackMode, START},
        session::Session,
    },
};

const UNKNOWN: &str = "–";

pub fn show(ui: &mut Ui, playback: &mut Playback, grid: &Grid) {
    row(ui, "Ends", |ui| ends(ui, playback));
    row_if(ui, playback.probe.is_some(), "Search", |ui| {
        mode(ui, playback)
    });
    row(ui, "Speed", |ui| {
        let set = slider(ui, playback.speed, 1.0..=100_000.0, |it| {
            it.logarithmic(true).max_decimals(0).suffix(" nodes/s")
        });
        playback.speed = set.unwrap_or(playback.speed);
    });
    match (playback.picking, &playback.probe) {
        (Some(End::Start), _) => drop(ui.colored_label(FAIR, "Click the start on the map.")),
        (Some(End::Goal), _) => drop(ui.colored_label(FAIR, "Click the goal on the map.")),
        (None, None) => note(
            ui,
            "Pick a start and a goal to watch the search between them.",
        ),
        (None, Some(probe)) => figures(ui, probe, grid),
    }
}

fn ends(ui: &mut Ui, playback: &mut Playback) {
    for (end, name, tile, tint) in [
        (End::Start, "Start", playback.start, START),
        (End::Goal, "Goal", playback.goal, GOAL),
    ] {
        let text = match tile {
            Some(tile) => format!("{name} {}, {}", tile.signed().x, tile.signed().y),
            None => format!("Pick {}", name.to_lowercase()),
        };
        let is_picking = playback.picking == Some(end);
        let button = egui::Button::new(RichText::new(text).color(color(tint))).selected(is_picking);
        if ui.add(button.min_size(egui::vec2(110.0, 0.0))).clicked() {
            playback.picking = (!is_picking).then_some(end);
        }
    }
    if ui.button("Clear").clicked() {
        *playback = Playback::default();
    }
}

fn mode(ui: &mut Ui, playback: &mut Playback) {
    let has_ended = playback.has_ended();
    let toggle = match playback.mode {
        PlaybackMode::Playing | PlaybackMode::ToTheEnd if !has_ended => {
            ("Pause", PlaybackMode::Paused, false)
        }
        _ => ("Play", PlaybackMode::Playing, has_ended),
    };
    for (name, mode, begins_again) in [
        toggle,
        ("Step", PlaybackMode::Step, has_ended),
        ("Finish", PlaybackMode::ToTheEnd, has_ended),
        ("Restart", PlaybackMode::Paused, true),
    ] {
        let button = egui::Button::new(name).min_size(egui::vec2(64.0, 0.0));
        if ui.add(button).clicked() {
            playback.mode = mode;
            if begins_again {
                playback.probe = None;
            }
        }
    }
}

fn figures(ui: &mut Ui, probe: &Probe, grid: &Grid) {
    heading(
        ui,
        if probe.result().is_some() {
            "Result"
        } else {
            "So far"
        },
    );
    if let Some(Err(error)) = probe.result() {
        ui.colored_label(POOR, format!("No path: {error}."));
    }
    let counters = probe.counters();
    let cost = |path: &Path| format!("{} in {} steps", path.cost(), path.steps());
    let figures = [
        ("Path", probe.path().map(cost)),
        ("Cheapest path", probe.cheapest().map(cost)),
        ("Extra cost", probe.extra_cost().map(widgets::extra)),
        ("Time of the whole search", probe.time().map(widgets::time)),
        ("Expansions", Some(counters.expanded.to_string())),
        ("Stale pops", Some(counters.stale_pops.to_string())),
        (
            "Largest frontier",
            Some(counters.largest_frontier.to_string()),
        ),
        (
            "Heuristic violations",
            counters.violations.map(|it| it.to_string()),
        ),
    ];
    let table = egui::Grid::new("figures")
        .striped(true)
        .min_col_width(190.0);
    table.show(ui, |ui| {
        for (name, value) in figures {
            ui.label(name);
            ui.strong(value.as_deref().unwrap_or(UNKNOWN));
            ui.end_row();
        }
    });
    ui.horizontal(|ui| {
        swatch(
            ui,
            &[0.0, 0.33, 0.67, 1.0].map(|it| color(heat_color(it))),
            "expanded, by g",
        );
        swatch(ui, &[color(SearchOverlay::FRONTIER)], "frontier");
        swatch(ui, &[color(FOUND)], "path");
        swatch(ui, &[color(CHEAPEST)], "cheapest");
    });
    if probe.searcher().runs_backward() {
        note(
            ui,
            "It runs from the goal, as that looked quicker: g is to the goal, h from the start.",
        );
    }
    if probe.grid().version() != grid.version() {
        note(
            ui,
            "The map has changed since this search began. Restart takes the new one.",
        );
    }
}

pub fn tooltip(ctx: &egui::Context, session: &Session) {
    let (Some(probe), Some(tile)) = (&session.playback.probe, session.hovered) else {
        return;
    };
    let (Some(reading), Some(cursor)) = (probe.reading(tile), ctx.pointer_latest_pos()) else {
        return;
    };
    let state = match reading.g {
        _ if reading.is_expanded => "expanded",
        Some(_) => "on the frontier",
        None => "not reached, or jumped over",
    };
    let cost = |cost: Option<Cost>| cost.map_or(UNKNOWN.into(), |cost| cost.to_string());
    let area = egui::Area::new(egui::Id::new("bevy_tilepath reading"))
        .order(egui::Order::Tooltip)
        .interactable(false)
        .fixed_pos(cursor + egui::vec2(16.0, 16.0));
    area.show(ctx, |ui| {
        widgets::style(ui);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        egui::Frame::popup(ui.style()).show(ui, |ui| {
            ui.label(format!("{}, {}: {state}", tile.signed().x, tile.signed().y));
            ui.strong(format!(
                "g {}    h {}    f {}",
                cost(reading.g),
                reading.h,
                cost(reading.f)
            ));
        });
    });
}

//! The Probe tab: one search, step by step, with another beside it.

use bevy_egui::egui::{self, RichText, Ui};

use super::{
    tool_button,
    widgets::{self, POOR, color, figures, note, row, row_if, slider, swatch},
};
use crate::{
    debug::{SearchOverlay, heat_color},
    grid::Grid,
    route::{Path, SearchSettings},
    tuner::{
        Candidate, Probe,
        draw::{GOAL, START},
        explain::place,
        playback::{CHEAPEST, FOUND, PINNED, Playback, PlaybackMode, REACHED},
        session::{Session, Tool},
    },
};

pub fn show(ui: &mut Ui, session: &mut Session, search: &SearchSettings, grid: &Grid) {
    row(ui, "Trip", |ui| ends(ui, session));
    let playback = &mut session.playback;
    row_if(ui, playback.probes[0].is_some(), "Search", |ui| {
        controls(ui, playback)
    });
    row(ui, "Speed", |ui| {
        ui.spacing_mut().slider_width = 120.0;
        let set = slider(ui, playback.speed, 1.0..=100_000.0, |it| {
            it.logarithmic(true).max_decimals(0).suffix(" nodes/s")
        });
        playback.speed = set.unwrap_or(playback.speed);
        ui.checkbox(&mut playback.shows_parents, "Parents");
    });
    row(ui, "Side by side", |ui| match &playback.pinned {
        None if ui
            .button("Pin these settings")
            .on_hover_text("Then change them, to see both")
            .clicked() =>
        {
            playback.pinned = Some(search.clone())
        }
        Some(pinned)
            if ui
                .button(format!("Unpin {}", Candidate::new(pinned.clone(), grid)))
                .clicked() =>
        {
            playback.pinned = None
        }
        _ => {}
    });
    match &playback.probes {
        [None, _] => note(
            ui,
            "Pick a start and a goal to watch the search between them.",
        ),
        [Some(probe), pinned] => results(ui, probe, pinned.as_ref(), grid),
    }
}

pub fn ends(ui: &mut Ui, session: &mut Session) {
    for (tool, name, tile, tint) in [
        (Tool::Start, "Start", session.start, START),
        (Tool::Goal, "Goal", session.goal, GOAL),
    ] {
        let text = tile.map_or_else(
            || format!("Pick {}", name.to_lowercase()),
            |tile| format!("{name} {}", place(tile)),
        );
        tool_button(ui, session, tool, RichText::new(text).color(color(tint)));
    }
}

fn controls(ui: &mut Ui, playback: &mut Playback) {
    let (has_ended, mut button) = (playback.has_ended(), |name| {
        ui.add(egui::Button::new(name).min_size(egui::vec2(56.0, 0.0)))
            .clicked()
    });
    let is_running = playback.mode != PlaybackMode::Paused && !has_ended;
    let [plays, goes_back, steps, finishes, restarts] = [
        if is_running { "Pause" } else { "Play" },
        "Back",
        "Step",
        "Finish",
        "Restart",
    ]
    .map(&mut button);
    if restarts || (has_ended && (plays || finishes)) {
        playback.restart();
    }
    if goes_back || steps || restarts || (plays && is_running) {
        playback.step(f64::from(steps) - f64::from(goes_back));
    } else if plays || finishes {
        playback.mode = if plays {
            PlaybackMode::Playing
        } else {
            PlaybackMode::ToTheEnd
        };
    }
}

fn results(ui: &mut Ui, probe: &Probe, pinned: Option<&Probe>, grid: &Grid) {
    if let Some(Err(error)) = probe.result() {
        ui.colored_label(POOR, format!("No path: {error}."));
    }
    fn cost(path: &Path) -> String {
        format!("{} in {} steps", path.cost(), path.steps())
    }
    let each = |figure: fn(&Probe) -> Option<String>| {
        [Some(probe), pinned].map(|probe| {
            probe
                .map(|it| figure(it).unwrap_or("–".into()))
                .unwrap_or_default()
        })
    };
    let titles = pinned.map(|_| ("", ["Present", "Pinned"].map(Into::into)));
    figures(
        ui,
        titles.into_iter().chain([
            ("Path", each(|it| it.path().map(cost))),
            ("Cheapest path", each(|it| it.cheapest().map(cost))),
            ("Extra cost", each(|it| it.extra_cost().map(widgets::extra))),
            (
                "Time of the search",
                each(|it| it.time().map(widgets::time)),
            ),
            (
                "Expansions",
                each(|it| Some(it.counters().expanded.to_string())),
            ),
            (
                "Stale pops",
                each(|it| Some(it.counters().stale_pops.to_string())),
            ),
            (
                "Largest frontier",
                each(|it| Some(it.counters().largest_frontier.to_string())),
            ),
            (
                "Heuristic violations",
                each(|it| Some(it.counters().violations?.to_string())),
            ),
        ]),
    );
    ui.horizontal_wrapped(|ui| {
        if pinned.is_some() {
            REACHED
                .into_iter()
                .zip(["present only", "pinned only", "both"])
                .for_each(|(tint, meaning)| swatch(ui, &[color(tint)], meaning));
            swatch(ui, &[color(PINNED)], "pinned path");
        } else {
            swatch(
                ui,
                &[0.0, 0.33, 0.67, 1.0].map(|it| color(heat_color(it))),
                "expanded, by g",
            );
            swatch(ui, &[color(SearchOverlay::FRONTIER)], "frontier");
        }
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

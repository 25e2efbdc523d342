//! The Units tab: which units are in trouble, and why one does what it does.

use bevy::prelude::*;
use bevy_egui::egui::{RichText, Ui};

use super::{
    tool_button,
    widgets::{guarantee_color, heading, mark, note, row},
};
use crate::{
    debug::{Figures, Trouble},
    plugin::{ActivePath, Journey, PathRequest, PathStatus},
    tuner::{
        explain::{Journal, name, order, reason},
        session::{Session, Tab, Tool},
    },
};

pub fn show(ui: &mut Ui, world: &mut World, session: &mut Session) {
    fn census(In(grid): In<Option<Entity>>, figures: Figures) -> Vec<(Entity, Option<Trouble>)> {
        let state = grid.and_then(|grid| figures.grids.get(grid).ok());
        state
            .into_iter()
            .flat_map(|state| figures.on(state))
            .collect()
    }
    let units = world
        .run_system_cached_with(census, session.grid)
        .unwrap_or_default();
    ui.horizontal_wrapped(|ui| {
        tool_button(ui, session, Tool::Unit, "Pick");
        for trouble in [
            Trouble::Waiting,
            Trouble::Provisional,
            Trouble::Blocked,
            Trouble::Failed,
        ] {
            let troubled = || {
                units
                    .iter()
                    .filter(|unit| unit.1 == Some(trouble))
                    .map(|unit| unit.0)
            };
            mark(ui, trouble.mark(), "");
            ui.add_space(-10.0);
            let text = format!(
                "{} {}",
                troubled().count(),
                format!("{trouble:?}").to_lowercase()
            );
            if ui
                .selectable_label(false, RichText::new(text).size(11.5))
                .on_hover_text("Pick the next of these")
                .clicked()
            {
                session.unit = troubled()
                    .filter(|&it| Some(it) > session.unit)
                    .min()
                    .or(troubled().min())
                    .or(session.unit);
            }
        }
    });
    match session.unit.and_then(|unit| world.get_entity(unit).ok()) {
        Some(unit) => report(ui, world, unit, session),
        None => note(
            ui,
            format!(
                "{} units are on this map. Click one, or a count above.",
                units.len()
            ),
        ),
    }
}

fn report(ui: &mut Ui, world: &World, unit: EntityRef, session: &mut Session) {
    let (history, now) = (
        world.resource::<Journal>().units.get(&unit.id()),
        world.resource::<Time<Real>>().elapsed(),
    );
    heading(ui, &name(world, unit.id()));
    ui.label(RichText::new(reason(world, unit)).size(14.0).strong());
    row(ui, "Order", |ui| _ = ui.label(order(world, unit)));
    if let Some(status) = unit.get::<PathStatus>() {
        row(ui, "State", |ui| {
            ui.label(
                format!("{status:?}")
                    .split([' ', '('])
                    .next()
                    .unwrap_or_default(),
            );
            history.iter().for_each(|history| {
                note(
                    ui,
                    format!("for {:.1} s", (now - history.since).as_secs_f32()),
                )
            });
            if let Some(other) = status.awaited()
                && ui.button(format!("Pick {}", name(world, other))).clicked()
            {
                session.unit = Some(other);
            }
        });
    }
    if let Some((active, journey)) = unit.get::<ActivePath>().zip(unit.get::<Journey>()) {
        let steps = active.remaining().len() - 1;
        row(ui, "Cost", |ui| {
            _ = ui.label(format!(
                "{} spent, {} left in {steps} steps",
                journey.spent(),
                active.remaining_cost()
            ))
        });
        let guarantee = active.path.guarantee();
        row(ui, "Guarantee", |ui| {
            _ = ui.colored_label(guarantee_color(guarantee), guarantee.to_string())
        });
    }
    if let Some(request) = unit.get::<PathRequest>() {
        row(ui, "Its request", |ui| {
            for (tab, text) in [(Tab::Probe, "Probe"), (Tab::WhyNot, "Why not?")] {
                if ui.button(text).clicked() {
                    session.wanted =
                        Some((request.grid, request.query.clone().stepping_out(), tab));
                }
            }
        });
    }
    heading(ui, "Its last paths");
    for repath in history.iter().flat_map(|history| &history.repaths) {
        row(
            ui,
            &format!("{:.1} s ago", (now - repath.time).as_secs_f32()),
            |ui| {
                ui.label(format!("{}.", repath.cause));
                ui.end_row();
                note(
                    ui,
                    repath.outcome.as_ref().map_or_else(
                        |error| format!("No path: {error}"),
                        |path| format!("New cost {}", path.cost()),
                    ),
                );
            },
        );
    }
    note(
        ui,
        "Since the panel was opened. Yellow rings on the map mark the edits.",
    );
}

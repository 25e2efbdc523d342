//! The "Why not?" tab: the route that was expected beside the cheapest, or the walls in the way.

use bevy_egui::egui::Ui;

use super::{
    probe::ends,
    tool_button,
    widgets::{POOR, color, figures, mark, note, row, swatch},
};
use crate::{
    debug::{Shape, colors::*},
    tuner::{
        draw::EXPECTED,
        explain::{Alternative, Breach, place},
        playback::CHEAPEST,
        session::{SIDES, Session, Tool, Verdict},
    },
};

/// The most places that are listed.
const LISTED: usize = 6;

pub fn show(ui: &mut Ui, session: &mut Session) {
    row(ui, "Trip", |ui| {
        ends(ui, session);
        tool_button(
            ui,
            session,
            Tool::Via,
            session
                .via
                .map_or("Pick a way".into(), |via| format!("By {}", place(via))),
        );
    });
    match &session.verdict {
        None => note(ui, "Pick a trip, or send a unit's here from the Units tab."),
        Some(Verdict::Alternative(Ok(both))) if session.via.is_some() => compare(ui, both),
        Some(Verdict::Alternative(Ok(both))) => {
            _ = ui.label(format!("The cheapest path costs {}.", both.cheapest.cost))
        }
        Some(Verdict::Alternative(Err(_))) => {
            _ = ui.colored_label(POOR, "That point is a wall, or no path leads by way of it.")
        }
        Some(Verdict::NoPath(error, breach)) => {
            ui.colored_label(POOR, format!("No path: {error}."));
            breach.iter().for_each(|breach| walls(ui, breach));
        }
    }
}

fn compare(ui: &mut Ui, both: &Alternative) {
    let (routes, extra) = (
        [&both.cheapest, &both.expected],
        both.expected.cost - both.cheapest.cost,
    );
    let (lengths, prices) = (
        routes.map(|it| it.own_length_and_price().0),
        routes.map(|it| it.own_length_and_price().1),
    );
    ui.strong(match both.costly_steps().count() {
        _ if extra.as_f64() == 0.0 => {
            "That way is as cheap. Of equal paths, the search takes one.".into()
        }
        0 => format!("That way costs {extra} more, as it is longer."),
        count => {
            format!("That way costs {extra} more. {count} of its steps are on costlier ground.")
        }
    });
    figures(
        ui,
        [
            ("", ["Cheapest", "Expected"].map(Into::into)),
            ("Cost", routes.map(|route| route.cost.to_string())),
            (
                "Tiles where they part",
                lengths.map(|it| format!("{it:.1}")),
            ),
            ("Mean cost there", prices.map(|it| format!("{it:.2}"))),
        ],
    );
    let mut costly: Vec<_> = both.costly_steps().collect();
    costly.sort_by_key(|step| core::cmp::Reverse(step.cost));
    costly.iter().take(LISTED).for_each(|step| {
        note(
            ui,
            format!("The step onto {} costs {}.", place(step.to), step.cost),
        )
    });
    ui.horizontal_wrapped(|ui| {
        swatch(ui, &[color(CHEAPEST)], "cheapest");
        swatch(ui, &[color(EXPECTED)], "expected");
        mark(ui, (Shape::Square, ORANGE), "costlier ground");
    });
}

fn walls(ui: &mut Ui, breach: &Breach) {
    let walls = breach
        .walls
        .iter()
        .map(|&pos| format!("The wall at {}", place(pos)));
    let steps = breach
        .forbidden_steps
        .iter()
        .map(|&[from, to]| format!("The forbidden step from {} to {}", place(from), place(to)));
    ui.strong(match breach.walls.len() + breach.forbidden_steps.len() {
        0 => "No wall is in the way. The request's own rules, or its kind of goal, leave no path."
            .into(),
        count => format!("Taking away {count} would open a way, and no fewer would:"),
    });
    walls
        .chain(steps)
        .take(LISTED)
        .for_each(|line| note(ui, line));
    ui.horizontal_wrapped(|ui| {
        swatch(ui, &[color(SIDES[0])], "the start's region");
        swatch(ui, &[color(SIDES[1])], "the goal's");
        mark(ui, (Shape::Cross, YELLOW), "in the way");
    });
}

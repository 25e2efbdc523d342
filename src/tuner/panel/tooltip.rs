//! The facts beside the cursor.

use bevy::prelude::World;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_egui::egui;

use super::widgets;
use crate::{
    grid::Cost,
    tuner::{
        explain::tile_facts,
        session::{Session, Tab},
    },
};

pub fn show(ctx: &egui::Context, world: &World, session: &Session) -> Option<()> {
    let (tile, cursor) = (session.hovered?, ctx.pointer_latest_pos()?);
    let facts = tile_facts(world, session.grid?, tile)?;
    let area = egui::Area::new(egui::Id::new("bevy_tilepath reading"))
        .order(egui::Order::Tooltip)
        .interactable(false);
    area.fixed_pos(cursor + egui::vec2(24.0, 24.0))
        .show(ctx, |ui| {
            widgets::style(ui);
            (ui.style_mut().wrap_mode, ui.spacing_mut().item_spacing.y) =
                (Some(egui::TextWrapMode::Extend), 1.0);
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                facts.iter().take(1).for_each(|title| _ = ui.strong(title));
                facts
                    .iter()
                    .skip(1)
                    .for_each(|fact| widgets::note(ui, fact));
                reading(session, tile).map(|reading| ui.strong(reading));
            });
        });
    Some(())
}

/// What the open tab makes of a tile.
fn reading(session: &Session, tile: TilePos) -> Option<String> {
    match session.tab {
        Tab::Estimate => {
            let [estimate, truth] = session.estimate.as_ref()?.reading(tile)?;
            Some(format!("Estimate {estimate}, true cost {truth}"))
        }
        Tab::Probe => {
            let reading = session.playback.probes[0].as_ref()?.reading(tile)?;
            let state = match reading.g {
                _ if reading.is_expanded => "Expanded",
                Some(_) => "On the frontier",
                None => "Not reached, or jumped over",
            };
            let cost = |cost: Option<Cost>| cost.map_or("–".into(), |cost| cost.to_string());
            Some(format!(
                "{state}\ng {}    h {}    f {}",
                cost(reading.g),
                reading.h,
                cost(reading.f)
            ))
        }
        _ => None,
    }
}

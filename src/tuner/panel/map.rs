//! The Map tab: what is drawn over the map, and the key to it.

use bevy::prelude::*;
use bevy_egui::egui::Ui;

use super::widgets::{choice, color, mark, note, row, slider, swatch};
use crate::{
    debug::{OverlayLayers, PathOverlay, Shading, Shape, colors::*},
    plugin::{GridState, NavField},
    route::Validity,
    tuner::{
        draw::flash_color,
        explain::{Journal, name},
        session::Session,
    },
};

pub fn show(ui: &mut Ui, world: &mut World, session: &Session) -> Option<()> {
    let entity = session.overlay?;
    let (mut overlay, mut layers) = (
        *world.get::<PathOverlay>(entity)?,
        *world.get::<OverlayLayers>(entity)?,
    );
    let fields: Vec<_> = world
        .query::<(Entity, &NavField)>()
        .iter(world)
        .map(|(field, nav)| (field, nav.grid))
        .collect();
    let state = world.get::<GridState>(overlay.grid)?;
    let grid = state.grid()?;

    row(ui, "Tiles", |ui| {
        use Shading::{Costs, Off, Regions, Terrain, Traffic};
        choice(
            ui,
            &mut overlay.shading,
            [
                (Off, "Plain"),
                (Costs, "Costs"),
                (Regions, "Regions"),
                (Terrain, "Terrain"),
                (Traffic, "Traffic"),
            ],
        );
        ui.end_row();
        overlay
            .shading
            .legend(grid)
            .iter()
            .for_each(|(tint, meaning)| swatch(ui, &[color(*tint)], meaning));
        if overlay.shading == Traffic {
            note(ui, "routes");
        }
    });
    row(ui, "Opacity", |ui| {
        overlay.opacity = slider(ui, overlay.opacity, 0.0..=1.0, |it| it.max_decimals(2))
            .unwrap_or(overlay.opacity);
    });
    row(ui, "Units", |ui| {
        let mut has_paths = overlay.paths > 0;
        if ui.checkbox(&mut has_paths, "Paths").changed() {
            overlay.paths = usize::from(has_paths) * PathOverlay::DEFAULT_PATHS;
        }
        ui.checkbox(&mut layers.occupancy, "Tiles held");
        ui.checkbox(&mut layers.troubles, "Troubles and jams");
    });
    row(ui, "Passages", |ui| {
        ui.checkbox(&mut layers.passages, "");
        swatch(ui, &[color(SKY)], "link");
        swatch(ui, &[color(Srgba::BLACK)], "thin wall");
        swatch(ui, &[color(YELLOW)], "edge cost");
    });
    row(ui, "Indexes", |ui| {
        ui.checkbox(&mut overlay.landmarks, "");
        mark(ui, (Shape::Ring, PINK), "landmarks");
        ui.checkbox(&mut layers.gates, "");
        mark(ui, (Shape::Diamond, Srgba::WHITE), "gates");
        if layers.gates && grid.indexes().hierarchy.gates().next().is_none() {
            note(
                ui,
                "None yet: the hierarchy is made when it is first needed.",
            );
        }
    });
    row(ui, "Field", |ui| {
        let is_here = |grid| {
            world
                .get::<GridState>(grid)
                .is_some_and(|it| it.base == state.base)
        };
        let here = fields
            .iter()
            .filter(|field| is_here(field.1))
            .map(|&(field, _)| (Some(field), name(world, field)));
        choice(
            ui,
            &mut layers.field,
            [(None, "None".into())].into_iter().chain(here),
        );
    });
    row(ui, "After an edit", |ui| {
        flashes(ui, &mut world.resource_mut())
    });

    world.get_mut::<PathOverlay>(entity)?.set_if_neq(overlay);
    world.get_mut::<OverlayLayers>(entity)?.set_if_neq(layers);
    Some(())
}

fn flashes(ui: &mut Ui, journal: &mut Journal) {
    ui.checkbox(
        &mut journal.is_flashing,
        "Flash the units' and the cache's paths",
    );
    ui.end_row();
    for (validity, meaning) in [
        (Validity::Blocked(0), "broken"),
        (Validity::Doubtful, "searched again"),
        (Validity::Valid, "proved good"),
    ] {
        let paths = journal.flash.iter().flat_map(|flash| &flash.1);
        let count = paths
            .filter(|path| flash_color(path.1) == flash_color(validity))
            .count();
        swatch(
            ui,
            &[color(flash_color(validity))],
            &format!("{count} {meaning}"),
        );
    }
}

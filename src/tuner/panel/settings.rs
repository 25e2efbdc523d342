//! The Grid tab: movement, and what makes searches quick.

use bevy_ecs_tilemap::map::TilemapType;
use bevy_egui::egui::Ui;

use super::widgets::{choice, heading, note, patient_slider, row, row_if, slider};
use crate::{
    grid::{DiagonalCost, Diagonals, Grid, LandmarkSettings, Movement},
    plugin::GridState,
    route::Pruning,
    search::Algorithm,
    tuning::Tuning,
};

const MIB: f64 = (1 << 20) as f64;

pub fn grid(ui: &mut Ui, tuning: &mut Tuning, state: &GridState, grid: &Grid) {
    heading(ui, "Movement");
    if let TilemapType::Hexagon(_) = grid.topology().map_type {
        note(ui, "Hexes always have six steps.");
    } else {
        movement(ui, &mut tuning.movement);
    }
    heading(ui, "Speed");
    speed(ui, tuning, state, grid);
    limits(ui, &mut tuning.search.algorithm);
}

fn movement(ui: &mut Ui, movement: &mut Movement) {
    row(ui, "Diagonals", |ui| {
        let rules = [
            (Diagonals::Never, "Never"),
            (Diagonals::BothSidesOpen, "Strict"),
            (Diagonals::OneSideOpen, "Cut corners"),
            (Diagonals::Always, "Squeeze"),
        ];
        choice(ui, &mut movement.diagonals, rules);
    });
    row_if(
        ui,
        movement.diagonals != Diagonals::Never,
        "Diagonal cost",
        |ui| {
            let cost = &mut movement.diagonal_cost;
            let set = patient_slider(ui, cost.get(), 1.0..=3.0, |it| it.max_decimals(3));
            *cost = set
                .and_then(|it| DiagonalCost::new(it).ok())
                .unwrap_or(*cost);
            ui.selectable_value(cost, DiagonalCost::SQRT_2, "√2");
        },
    );
}

fn speed(ui: &mut Ui, tuning: &mut Tuning, state: &GridState, grid: &Grid) {
    row(ui, "Pruning", |ui| {
        let prunings = [
            (Pruning::Auto, "Auto"),
            (Pruning::JumpPoints, "Jump points"),
            (Pruning::Neighbours, "Neighbours"),
            (Pruning::Off, "Off"),
        ];
        choice(ui, &mut tuning.search.pruning, prunings);
    });
    row(ui, "Landmarks", |ui| {
        let (landmarks, status) = (&mut tuning.landmarks, grid.landmark_status());
        landmarks.count =
            patient_slider(ui, landmarks.count, 0..=32, |it| it).unwrap_or(landmarks.count);
        ui.end_row();
        note(
            ui,
            format!("{} of {} tables ready", status.ready, status.planned),
        );
        let usual = LandmarkSettings::default().min_tiles;
        let tiles = grid.size().count();
        let mut is_kept = tiles >= landmarks.min_tiles as usize;
        if (!is_kept || tiles < usual as usize)
            && ui.checkbox(&mut is_kept, "On small grids too").changed()
        {
            landmarks.min_tiles = if is_kept { 0 } else { usual };
        }
    });
    row(ui, "Budget", |ui| {
        let nodes = &mut tuning.budget.nodes_per_tick;
        let set = slider(ui, *nodes, 16..=4_000_000, |it| {
            it.logarithmic(true).suffix(" nodes")
        });
        *nodes = set.unwrap_or(*nodes);
        ui.end_row();
        note(ui, "Each tick, over all grids");
    });
    row(ui, "Cache", |ui| {
        let bytes = &mut tuning.cache.max_bytes;
        let set = slider(ui, *bytes as f64 / MIB, 0.0..=256.0, |it| {
            it.logarithmic(true)
                .smallest_positive(0.1)
                .max_decimals(1)
                .suffix(" MiB")
        });
        *bytes = set.map_or(*bytes, |mib| (mib * MIB) as u64);
        ui.end_row();
        let cache = state.stats().cache;
        note(
            ui,
            format!(
                "{} answers in {:.1} MiB",
                cache.entries,
                cache.bytes as f64 / MIB
            ),
        );
    });
}

fn limits(ui: &mut Ui, algorithm: &mut Algorithm) {
    match algorithm {
        Algorithm::DepthFirst { depth_limit } => row(ui, "Depth limit", |ui| {
            let mut is_limited = depth_limit.is_some();
            ui.checkbox(&mut is_limited, "");
            *depth_limit = is_limited.then(|| {
                let limit = depth_limit.unwrap_or(1000);
                slider(ui, limit, 1..=100_000, |it| it.logarithmic(true)).unwrap_or(limit)
            });
        }),
        Algorithm::IdaStar { node_limit } => row(ui, "Node limit", |ui| {
            let set = slider(ui, *node_limit, 100..=100_000_000, |it| {
                it.logarithmic(true)
            });
            *node_limit = set.unwrap_or(*node_limit);
        }),
        _ => {}
    }
}

//! Paths and rings, as gizmos.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{PathOverlay, SearchOverlay};
use crate::plugin::{ActivePath, GridState, PathRequest};

const UNIT_PATH: Color = Color::srgba(1.0, 1.0, 1.0, 0.45);
const LANDMARK: Color = Color::srgb(1.0, 0.4, 1.0);
/// In pixels, so that rings can be seen, and paths told apart, from far away.
const LEAST_RADIUS: f32 = 7.0;
const PATH_GAP: f32 = 3.5;

/// The gizmo group of the overlay's lines, for setting their width or render layers.
#[derive(Debug, Default, Reflect, GizmoConfigGroup)]
#[type_path = "bevy_tilepath"]
pub struct OverlayGizmos;

pub(super) fn draw_lines(
    overlays: Query<(&PathOverlay, Option<&SearchOverlay>, &InheritedVisibility)>,
    grids: Query<&GridState>,
    units: Query<(&PathRequest, &ActivePath)>,
    cameras: Query<(&Camera, &GlobalTransform)>,
    mut gizmos: Gizmos<OverlayGizmos>,
) {
    let active = cameras.iter().filter(|(camera, _)| camera.is_active);
    let main = active.min_by_key(|(camera, _)| camera.order);
    let pixel = main.and_then(pixel_size).unwrap_or(1.0);
    for (overlay, search, _) in overlays.iter().filter(|overlay| overlay.2.get()) {
        let Ok(state) = grids.get(overlay.grid) else {
            continue;
        };
        let mut pen = Pen {
            gizmos: &mut gizmos,
            state,
            pixel,
        };
        let on_grid = units.iter().filter(|unit| unit.0.grid == overlay.grid);
        for (_, active) in on_grid.take(overlay.paths) {
            pen.path(active.remaining(), 0.0, UNIT_PATH);
        }
        if let Some(grid) = state.grid().filter(|_| overlay.landmarks) {
            grid.landmarks().for_each(|pos| pen.ring(pos, LANDMARK));
        }
        let Some(search) = search else { continue };
        for (lane, (tiles, color)) in search.paths.iter().enumerate() {
            pen.path(tiles, lane as f32 * PATH_GAP, *color);
        }
        for &(pos, color) in &search.marks {
            pen.ring(pos, color);
        }
    }
}

fn pixel_size((camera, transform): (&Camera, &GlobalTransform)) -> Option<f32> {
    let world = |pixel| camera.viewport_to_world_2d(transform, pixel).ok();
    Some(world(Vec2::ZERO)?.distance(world(Vec2::X * 100.0)?) / 100.0)
}

struct Pen<'a, 'w, 's> {
    gizmos: &'a mut Gizmos<'w, 's, OverlayGizmos>,
    state: &'a GridState,
    /// The size of a pixel in the world.
    pixel: f32,
}

impl Pen<'_, '_, '_> {
    /// Draws `tiles`, set `aside` pixels to the left, with one segment for each straight run.
    fn path(&mut self, tiles: &[TilePos], aside: f32, color: Color) {
        let Some(lattice) = self.state.grid().map(|grid| &grid.costmap.lattice) else {
            return;
        };
        let crosses_no_seam = |&a: &TilePos, &b: &TilePos| {
            let line = lattice.coords_of(b) - lattice.coords_of(a);
            lattice.shortest(line) == line
        };
        tiles
            .chunk_by(crosses_no_seam)
            .for_each(|part| self.strip(part, aside, color));
    }

    fn strip(&mut self, tiles: &[TilePos], aside: f32, color: Color) {
        let mut corners: Vec<Vec2> = Vec::new();
        for point in tiles
            .iter()
            .filter_map(|&pos| self.state.unit_to_world(pos))
        {
            if let [.., before, last] = corners[..]
                && (last - before).angle_to(point - last).abs() < 0.01
            {
                corners.pop();
            }
            corners.push(point);
        }
        let shifted = (0..corners.len()).map(|at| {
            let (before, here) = (corners[at.saturating_sub(1)], corners[at]);
            let after = *corners.get(at + 1).unwrap_or(&here);
            let heading = (here - before).normalize_or_zero() + (after - here).normalize_or_zero();
            here + heading.normalize_or_zero().perp() * aside * self.pixel
        });
        self.gizmos.linestrip_2d(shifted, color);
    }

    fn ring(&mut self, pos: TilePos, color: Color) {
        let Some(centre) = self.state.unit_to_world(pos) else {
            return;
        };
        let span = self.state.placements().first().map_or(0.0, |placement| {
            placement.own_frame().vector(Vec2::Y).length()
        });
        let radius = (0.4 * span).max(LEAST_RADIUS * self.pixel);
        // The dark edge shows on ground of the ring's own colour.
        self.gizmos
            .circle_2d(centre, radius + 2.0 * self.pixel, Color::BLACK);
        self.gizmos.circle_2d(centre, radius, color);
    }
}

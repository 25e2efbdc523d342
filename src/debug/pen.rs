//! Drawing on a grid's tiles with gizmos.

use bevy::{ecs::system::SystemParam, platform::collections::HashSet, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::plugin::GridState;

/// In pixels, so that marks can be seen from far away.
const LEAST_RADIUS: f32 = 7.0;
/// Things drawn on every tile are thinned out to be about this many pixels apart.
const LEAST_SPACING: f32 = 18.0;

/// The gizmo group of the overlay's lines, for setting their width or render layers.
#[derive(Debug, Default, Reflect, GizmoConfigGroup)]
#[type_path = "bevy_tilepath"]
pub struct OverlayGizmos;

/// Marks differ in shape, so that they need not be told apart by colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Ring,
    Triangle,
    Square,
    Diamond,
    Cross,
}

impl Shape {
    /// The lines of one that has a radius of 1.
    pub fn lines(self) -> Vec<[Vec2; 2]> {
        let (corners, turn) = match self {
            Self::Ring => (16, 0.0),
            Self::Triangle => (3, 0.25),
            Self::Diamond => (4, 0.0),
            Self::Square | Self::Cross => (4, 0.125),
        };
        let corner = |index: u8| {
            Vec2::from_angle(
                (f32::from(index) / f32::from(corners) + turn) * core::f32::consts::TAU,
            )
        };
        match self {
            Self::Cross => vec![[corner(0), corner(2)], [corner(1), corner(3)]],
            _ => (0..corners)
                .map(|index| [corner(index), corner(index + 1)])
                .collect(),
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Canvas<'w, 's> {
    gizmos: Gizmos<'w, 's, OverlayGizmos>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform)>,
}

impl<'w, 's> Canvas<'w, 's> {
    pub fn pen<'a>(&'a mut self, state: &'a GridState) -> Pen<'a, 'w, 's> {
        let active = self.cameras.iter().filter(|(camera, _)| camera.is_active);
        let seen = active
            .min_by_key(|(camera, _)| camera.order)
            .and_then(|(camera, place)| {
                let world = |pixel| camera.viewport_to_world_2d(place, pixel).ok();
                let Rect { min, max } = camera.logical_viewport_rect()?;
                let corners = [
                    world(min)?,
                    world(max)?,
                    world(min.with_x(max.x))?,
                    world(min.with_y(max.y))?,
                ];
                let view = corners
                    .into_iter()
                    .fold(Rect::EMPTY, |view, corner| view.union_point(corner));
                Some((view, corners[0].distance(corners[1]) / min.distance(max)))
            });
        let (view, pixel) = seen.unwrap_or((Rect::default(), 1.0));
        let side = |frame: crate::plugin::Frame| {
            frame
                .vector(Vec2::X)
                .length()
                .min(frame.vector(Vec2::Y).length())
        };
        let tile = state
            .placements()
            .first()
            .map_or(0.0, |placement| side(placement.own_frame()));
        Pen {
            gizmos: &mut self.gizmos,
            state,
            view,
            pixel,
            tile,
        }
    }
}

pub(crate) struct Pen<'a, 'w, 's> {
    gizmos: &'a mut Gizmos<'w, 's, OverlayGizmos>,
    pub state: &'a GridState,
    /// The part of the world that is seen, and the sizes in it of a pixel and of a tile.
    view: Rect,
    pixel: f32,
    tile: f32,
}

impl Pen<'_, '_, '_> {
    /// The tiles in view, or an even sample of them if they are small.
    pub fn tiles_in_view(&self) -> HashSet<TilePos> {
        let least = LEAST_SPACING * self.pixel;
        let spacing = if self.tile < least {
            least
        } else {
            self.tile / 2.0
        };
        // The points are fixed in the world, so that the sample does not shimmer as the camera pans.
        let [min, max] =
            [self.view.min, self.view.max].map(|corner| (corner / spacing).round().as_ivec2());
        let points = (min.y..=max.y)
            .flat_map(|y| (min.x..=max.x).map(move |x| ivec2(x, y).as_vec2() * spacing));
        points
            .filter_map(|point| self.state.world_to_tile(point + self.tile / 4.0))
            .collect()
    }

    /// Draws `tiles`, set `aside` pixels to the left, with one segment for each straight run.
    pub fn path(&mut self, tiles: &[TilePos], aside: f32, color: impl Into<Color> + Copy) {
        let Some(lattice) = self.state.grid().map(|grid| &grid.costmap.lattice) else {
            return;
        };
        let crosses_no_seam = |&a: &TilePos, &b: &TilePos| {
            let line = lattice.coords_of(b) - lattice.coords_of(a);
            lattice.shortest(line) == line
        };
        tiles
            .chunk_by(crosses_no_seam)
            .for_each(|part| self.strip(part, aside, color.into()));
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

    pub fn mark(&mut self, pos: TilePos, shape: Shape, color: impl Into<Color>) {
        self.state
            .unit_to_world(pos)
            .into_iter()
            .zip([color])
            .for_each(|(point, color)| self.mark_at(point, shape, 1.0, color));
    }

    /// `size` is 1 for a mark that fills a tile.
    pub fn mark_at(&mut self, point: Vec2, shape: Shape, size: f32, color: impl Into<Color>) {
        let radius = size * (0.45 * self.tile).max(LEAST_RADIUS * self.pixel);
        if !self.view.inflate(radius).contains(point) {
            return;
        }
        // The dark edge shows on ground of the mark's own colour.
        for (radius, color) in [
            (radius + 2.0 * self.pixel, Color::BLACK),
            (radius, color.into()),
        ] {
            shape.lines().iter().for_each(|[a, b]| {
                self.gizmos
                    .line_2d(point + a * radius, point + b * radius, color)
            });
        }
    }

    /// An arrow from the centre of one tile to that of another.
    pub fn arrow(&mut self, from: TilePos, to: TilePos, color: impl Into<Color>) -> Option<()> {
        self.arrow_between(
            self.state.unit_to_world(from)?,
            self.state.unit_to_world(to)?,
            color,
        );
        Some(())
    }

    pub fn arrow_between(&mut self, from: Vec2, to: Vec2, color: impl Into<Color>) {
        let tip = (0.3 * self.tile).clamp(5.0 * self.pixel, 10.0 * self.pixel);
        self.gizmos.arrow_2d(from, to, color).with_tip_length(tip);
    }

    /// A short arrow on one tile, that points to another.
    pub fn pointer(&mut self, on: TilePos, to: TilePos, color: impl Into<Color>) -> Option<()> {
        let (centre, line) = self.line(on, to)?;
        let half = line.normalize_or_zero() * 0.35 * self.tile.max(LEAST_SPACING * self.pixel);
        self.arrow_between(centre - half, centre + half, color);
        Some(())
    }

    /// The side of `from` that faces its neighbour `to`, drawn just inside `from`.
    pub fn side(&mut self, from: TilePos, to: TilePos, color: impl Into<Color>) -> Option<()> {
        let (centre, line) = self.line(from, to)?;
        let (middle, half) = (
            centre + 0.44 * line,
            line.perp().normalize_or_zero() * 0.45 * self.tile,
        );
        self.gizmos.line_2d(middle - half, middle + half, color);
        Some(())
    }

    /// The centre of `from`, and the shorter way from there to `to`.
    fn line(&self, from: TilePos, to: TilePos) -> Option<(Vec2, Vec2)> {
        let (frame, offset) = (
            self.state.frame(from)?,
            self.state.grid()?.offset(from, to)?,
        );
        Some((
            frame.point(Vec2::ZERO).truncate(),
            frame.vector(offset.as_vec2()).truncate(),
        ))
    }
}

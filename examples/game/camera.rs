//! Panning, zooming, and what the cursor points at.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    Stage,
    board::TILE,
    hud::{BOTTOM_BAR, TOP_BAR},
};

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_LINE: f32 = 100.0;
/// The limits of zoom, in screen pixels to one pixel of art.
const FARTHEST: f32 = 0.01;
const NEAREST: f32 = 8.0;
const NOTCHES_TO_DOUBLE: f32 = 4.0;
/// Screen pixels a second.
const PAN_SPEED: f32 = 700.0;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(30, 44, 42)))
        .init_resource::<View>()
        .init_resource::<Cursor>()
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn((Camera2d, Msaa::Off));
        })
        .add_systems(
            Update,
            (steer, place_camera, find_cursor)
                .chain()
                .in_set(Stage::Aim),
        );
}

/// The part of the world on the screen.
#[derive(Resource)]
pub struct View {
    centre: Vec2,
    zoom: f32,
    screen: Vec2,
    /// The heights of the HUD's bars on that, top and bottom.
    bars: [f32; 2],
    /// What the view goes back to on `F`.
    home: Rect,
}

impl FromWorld for View {
    fn from_world(world: &mut World) -> Self {
        let window = world.query::<&Window>().single(world).ok();
        Self {
            centre: Vec2::ZERO,
            zoom: 1.0,
            screen: window.map_or(Vec2::ONE, Window::size),
            bars: [TOP_BAR, BOTTOM_BAR],
            home: Rect::default(),
        }
    }
}

impl View {
    /// Fits the tiles whose centres are in `area` between the HUD's bars.
    pub fn look_at(&mut self, area: Rect) {
        let [top, bottom] = self.bars;
        let room = self.screen - Vec2::Y * (top + bottom);
        let fit = room / (area.size() + TILE);
        self.zoom = fit.min_element().clamp(FARTHEST, NEAREST);
        self.centre = area.center() + Vec2::Y * (top - bottom) / 2.0 / self.zoom;
        self.home = area;
    }

    pub fn visible(&self) -> Rect {
        Rect::from_center_size(self.centre, self.screen / self.zoom)
    }

    fn to_world(&self, pixel: Vec2) -> Vec2 {
        self.centre + (pixel - self.screen / 2.0) * vec2(1.0, -1.0) / self.zoom
    }
}

/// Where the mouse is.
#[derive(Resource, Default)]
pub struct Cursor {
    /// In the world, or where it last was if it has left the window.
    pub point: Vec2,
    /// Whether it is in the window and clear of the HUD's bars.
    pub is_in_play: bool,
    /// The tile under it, if it is in play and over the map.
    pub tile: Option<TilePos>,
}

fn steer(
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    scroll: Res<AccumulatedMouseScroll>,
    time: Res<Time<Real>>,
    (window, scale): (Single<&Window>, Res<UiScale>),
    size: Single<&TilemapSize>,
    mut view: ResMut<View>,
    mut last_pixel: Local<Vec2>,
) {
    view.bars = [TOP_BAR, BOTTOM_BAR].map(|bar| bar * scale.0);
    let was_resized = std::mem::replace(&mut view.screen, window.size()) != window.size();
    if was_resized || keys.just_pressed(KeyCode::KeyF) {
        let home = view.home;
        view.look_at(home);
    }

    // The point that was under the cursor stays there, through a zoom and through a drag.
    let pixel = window.cursor_position().unwrap_or(*last_pixel);
    let is_dragging =
        mouse.pressed(MouseButton::Middle) && !mouse.just_pressed(MouseButton::Middle);
    let held = view.to_world(if is_dragging { *last_pixel } else { pixel });
    let notches = match scroll.unit {
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / PIXELS_PER_LINE,
    };
    if is_dragging || notches != 0.0 {
        view.zoom = (view.zoom * (notches / NOTCHES_TO_DOUBLE).exp2()).clamp(FARTHEST, NEAREST);
        let slip = held - view.to_world(pixel);
        view.centre += slip;
    }
    *last_pixel = pixel;

    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let pan = vec2(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    let centre = view.centre + pan * PAN_SPEED * time.delta_secs() / view.zoom;
    view.centre = centre.clamp(Vec2::splat(-TILE), Vec2::from(**size) * TILE);
}

fn place_camera(view: Res<View>, camera: Single<(&mut Transform, &mut Projection)>) {
    let (mut transform, mut projection) = camera.into_inner();
    transform.translation = view.centre.extend(0.0);
    if let Projection::Orthographic(projection) = &mut *projection {
        projection.scale = view.zoom.recip();
    }
}

fn find_cursor(
    window: Single<&Window>,
    state: Single<&GridState>,
    view: Res<View>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut cursor: ResMut<Cursor>,
) {
    let pixel = window.cursor_position();
    let point = pixel
        .and_then(|pixel| camera.0.viewport_to_world_2d(camera.1, pixel).ok())
        .unwrap_or(cursor.point);
    let between_bars = view.bars[0]..window.height() - view.bars[1];
    let is_in_play = pixel.is_some_and(|pixel| between_bars.contains(&pixel.y));
    *cursor = Cursor {
        point,
        is_in_play,
        tile: state.world_to_tile(point).filter(|_| is_in_play),
    };
}

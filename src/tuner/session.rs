//! The tuner's work on the chosen grid, a slice each frame.

use bevy::{camera::RenderTarget, ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Comparison, Tuner, input_capture::InputCapture, playback::Playback};
use crate::{
    debug::{PathOverlay, Shading},
    plugin::GridState,
    route::{Heuristic, SearchSettings},
};

#[derive(Resource, Default)]
pub(super) struct Session {
    /// The grid that the rest is about.
    pub grid: Option<Entity>,
    pub overlay: Option<Entity>,
    pub playback: Playback,
    pub comparison: Option<Comparison>,
    pub hovered: Option<TilePos>,
    /// The game's own heuristic, kept so that it can be chosen again.
    pub custom: Option<Heuristic>,
}

#[derive(SystemParam)]
pub(super) struct Stage<'w, 's> {
    grids: Query<'w, 's, (Entity, &'static GridState, &'static SearchSettings)>,
    overlays: Query<'w, 's, (&'static mut PathOverlay, &'static mut Visibility)>,
    cameras: Query<
        'w,
        's,
        (
            &'static Camera,
            &'static RenderTarget,
            &'static GlobalTransform,
        ),
    >,
}

impl Stage<'_, '_> {
    fn busiest_grid(&self) -> Option<Entity> {
        let grids = self.grids.iter();
        let busiest = grids.max_by_key(|(_, state, _)| state.stats().answered);
        busiest.map(|(grid, ..)| grid)
    }

    /// The tile at a pixel, as seen by the first camera to draw there. Later ones are usually a HUD's.
    fn tile_at(&self, pixel: Vec2, state: &GridState) -> Option<TilePos> {
        let cameras = self.cameras.iter().filter(|(camera, target, _)| {
            let viewport = camera.logical_viewport_rect();
            camera.is_active
                && matches!(target, RenderTarget::Window(_))
                && viewport.is_some_and(|viewport| viewport.contains(pixel))
        });
        let (camera, _, transform) = cameras.min_by_key(|(camera, ..)| camera.order)?;
        state.world_to_tile(camera.viewport_to_world_2d(transform, pixel).ok()?)
    }
}

pub(super) fn update(
    mut tuner: ResMut<Tuner>,
    mut session: ResMut<Session>,
    mut input_capture: ResMut<InputCapture>,
    mut stage: Stage,
    time: Res<Time<Real>>,
    mut commands: Commands,
) {
    let picks = core::mem::take(&mut input_capture.picks);
    let (cursor, session) = (input_capture.cursor_on_map(), &mut *session);
    // The panel claims its input anew each time that it is drawn.
    input_capture.claim = default();
    if let Some((_, mut visibility)) = session
        .overlay
        .and_then(|it| stage.overlays.get_mut(it).ok())
    {
        visibility.set_if_neq(if tuner.is_open {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
    if !tuner.is_open {
        return;
    }
    if !tuner.grid.is_some_and(|grid| stage.grids.contains(grid)) {
        tuner.grid = stage.busiest_grid();
    }
    if session.grid != tuner.grid {
        *session = Session {
            grid: tuner.grid,
            overlay: session.overlay,
            ..default()
        };
    }
    let Some((entity, state, search)) = tuner.grid.and_then(|it| stage.grids.get(it).ok()) else {
        return;
    };
    if matches!(search.heuristic, Heuristic::Custom(_)) {
        session.custom = Some(search.heuristic.clone());
    }
    session.hovered = cursor.and_then(|pixel| stage.tile_at(pixel, state));
    for tile in picks
        .iter()
        .filter_map(|&pixel| stage.tile_at(pixel, state))
    {
        session.playback.pick(tile);
    }
    if let Some(grid) = state.grid() {
        (session.playback).advance(grid, search, time.delta(), tuner.slice);
    }
    if let Some(comparison) = &mut session.comparison {
        comparison.advance(tuner.slice);
    }

    let overlay = session.overlay.filter(|&it| stage.overlays.contains(it));
    let overlay = *session.overlay.insert(overlay.unwrap_or_else(|| {
        let bare = PathOverlay {
            landmarks: false,
            paths: 0,
            ..PathOverlay::new(entity).with_shading(Shading::Off)
        };
        commands.spawn((Name::new("Tuner overlay"), bare)).id()
    }));
    if let Ok((overlay, _)) = stage.overlays.get_mut(overlay) {
        overlay.map_unchanged(|it| &mut it.grid).set_if_neq(entity);
    }
    if let Some(search) = session.playback.redraw() {
        commands.entity(overlay).try_insert(search);
    }
}

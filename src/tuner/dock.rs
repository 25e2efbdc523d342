//! Shrinking the game's picture to the room that a docked panel leaves.
//!
//! It changes only cameras' projections, so their `viewport_to_world` stays true.

use bevy::{
    camera::{RenderTarget, SubCameraView},
    prelude::*,
};

use super::{Tuner, input_capture::InputCapture};

/// A camera whose sub-view is the tuner's.
#[derive(Component)]
pub(super) struct Shrunk;

pub(super) fn make_room(
    tuner: Res<Tuner>,
    input_capture: Res<InputCapture>,
    mut cameras: Query<(Entity, &mut Camera, &RenderTarget, Has<Shrunk>)>,
    mut commands: Commands,
) {
    let panel = input_capture
        .claim
        .area
        .filter(|_| tuner.is_open && tuner.is_docked);
    for (entity, mut camera, target, is_shrunk) in &mut cameras {
        let is_free = matches!(target, RenderTarget::Window(_))
            && (is_shrunk || camera.sub_camera_view.is_none());
        let sub_view = panel
            .zip(camera.logical_viewport_rect())
            .and_then(|(panel, whole)| {
                let zoom = Some(whole.width() / (panel.min.x - whole.min.x))
                    .filter(|zoom| (1.0..8.0).contains(zoom))?;
                let size = whole.size() * zoom;
                Some(SubCameraView {
                    full_size: whole.size().as_uvec2(),
                    offset: vec2(0.0, (whole.height() - size.y) / 2.0),
                    size: size.as_uvec2(),
                })
            });
        if is_free && camera.sub_camera_view != sub_view {
            camera.sub_camera_view = sub_view;
            match sub_view {
                Some(_) => commands.entity(entity).try_insert(Shrunk),
                None => commands.entity(entity).try_remove::<Shrunk>(),
            };
        }
    }
}

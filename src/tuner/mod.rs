//! A panel that says why units do what they do, and tunes the search, inside the running game (feature `tuner`).
//!
//! ```no_run
//! # use bevy::prelude::*;
//! App::new().add_plugins((DefaultPlugins, bevy_tilepath::tuner::TunerPlugin::default()));
//! ```
//!
//! [`Probe`] and [`Comparison`] do the panel's measuring, and need no window.

mod candidate;
mod compare;
mod dock;
mod draw;
mod explain;
mod input_capture;
mod panel;
mod playback;
mod probe;
mod session;
mod timed;
mod trips;

use core::time::Duration;
use std::path::PathBuf;

use bevy::{camera::RenderTarget, prelude::*, render::RenderPlugin};
use bevy_egui::{
    EguiContext, EguiPlugin, EguiPreUpdateSet, EguiPrimaryContextPass, PrimaryEguiContext,
};

pub use candidate::Candidate;
pub use compare::{Comparison, Score, Tolerance};
pub use probe::{Probe, Reading};
pub use trips::Trips;

use crate::{debug::PathOverlayPlugin, plugin::TilePathSystems};

/// Adds the tuner. Add it after `DefaultPlugins`. It adds `EguiPlugin` unless the game does, before
/// or after.
#[derive(Clone, Debug)]
#[must_use]
pub struct TunerPlugin {
    key: KeyCode,
    file: PathBuf,
}

impl TunerPlugin {
    /// Opens and closes on `key` instead of F1.
    pub fn with_key(self, key: KeyCode) -> Self {
        Self { key, ..self }
    }

    /// Offers to save to `file` instead of `tuning.ron`.
    pub fn with_file(self, file: impl Into<PathBuf>) -> Self {
        let file = file.into();
        Self { file, ..self }
    }
}

impl Default for TunerPlugin {
    fn default() -> Self {
        Self {
            key: Tuner::default().key,
            file: "tuning.ron".into(),
        }
    }
}

/// The tuner's switches, for a game to set from code. One inserted before the plugin is kept.
#[derive(Resource, Clone, Debug)]
pub struct Tuner {
    /// Whether the panel and its overlay are shown. A closed tuner does no work.
    pub is_open: bool,
    /// Whether the panel keeps to the right edge, and the cameras' pictures shrink to the room that is left.
    pub is_docked: bool,
    /// The key that opens and closes it.
    pub key: KeyCode,
    /// The grid being tuned. Unless that exists, it becomes the one that has answered most requests.
    pub grid: Option<Entity>,
    /// The time that probing and comparing may each take from a frame. The default is 4 ms.
    pub slice: Duration,
}

impl Default for Tuner {
    fn default() -> Self {
        Self {
            is_open: false,
            is_docked: false,
            key: KeyCode::F1,
            grid: None,
            slice: Duration::from_millis(4),
        }
    }
}

impl Plugin for TunerPlugin {
    fn build(&self, app: &mut App) {
        app.world_mut().get_resource_or_insert_with(|| Tuner {
            key: self.key,
            ..default()
        });
        if !app.is_plugin_added::<RenderPlugin>() {
            return warn!("the tuner is not shown: add its plugin after DefaultPlugins");
        }
        app.add_plugins((PathOverlayPlugin, input_capture::plugin))
            .init_resource::<session::Session>()
            .insert_resource(panel::Panel::new(&self.file))
            .init_resource::<explain::Journal>()
            .add_systems(Update, (dock::make_room, session::update).chain())
            .add_systems(
                PostUpdate,
                (explain::keep_journal, draw::draw)
                    .chain()
                    .after(TilePathSystems::Move)
                    .before(TransformSystems::Propagate),
            )
            .add_systems(EguiPrimaryContextPass, panel::show);
    }

    // Only now is it known whether the game adds egui itself.
    fn finish(&self, app: &mut App) {
        if app.is_plugin_added::<RenderPlugin>() && !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default())
                .add_systems(PreUpdate, keep_context.after(EguiPreUpdateSet::BeginPass));
            // Bevy finishes only the plugins that it had when it began finishing.
            EguiPlugin::default().finish(app);
        }
    }
}

/// egui takes only the game's first camera, which may be a menu's that is then despawned.
fn keep_context(
    contexts: Query<(), With<PrimaryEguiContext>>,
    cameras: Query<(Entity, &Camera, &RenderTarget), Without<EguiContext>>,
    mut commands: Commands,
) {
    let on_screen = (cameras.iter()).filter(|(_, camera, target)| {
        camera.is_active && matches!(target, RenderTarget::Window(_))
    });
    if contexts.is_empty()
        && let Some((camera, ..)) = on_screen.max_by_key(|(_, camera, _)| camera.order)
    {
        commands.entity(camera).try_insert(PrimaryEguiContext);
    }
}

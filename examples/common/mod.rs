//! What every windowed example shares: its window, the tuner on F1, and the `--screenshot FILE` flag.

use std::{path::PathBuf, time::Duration};

use bevy::{
    asset::AssetMetaCheck,
    camera::ScalingMode,
    diagnostic::FrameCount,
    ecs::system::SystemParam,
    prelude::*,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
};

/// A screenshot waits for both of these, so that shaders are ready and units are under way.
const SETTLING_TIME: Duration = Duration::from_secs(4);
const SETTLING_FRAMES: u32 = 30;

/// The window that the examples are laid out for.
const USUAL_SIZE: Vec2 = Vec2::new(1280.0, 720.0);

/// Beside the page on the web. Elsewhere, Bevy would look beside the binary unless Cargo ran it.
const ASSETS: &str = if cfg!(target_arch = "wasm32") {
    "assets"
} else {
    concat!(env!("CARGO_MANIFEST_DIR"), "/assets")
};

/// Bevy's default plugins, set up for an example, with the flags that every example takes.
///
/// Add `Example::parse()` as a plugin, or `#[command(flatten)]` it into options of your own.
#[derive(clap::Parser, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Example {
    /// Run for a moment, save a picture to FILE and exit
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
}

impl Plugin for Example {
    fn build(&self, app: &mut App) {
        let window = Window {
            title: format!("bevy_tilepath: {}", env!("CARGO_CRATE_NAME")),
            fit_canvas_to_parent: true,
            ..default()
        };
        app.add_plugins(
            DefaultPlugins
                .set(ImagePlugin::default_nearest())
                .set(WindowPlugin {
                    primary_window: Some(window),
                    ..default()
                })
                .set(AssetPlugin {
                    file_path: ASSETS.into(),
                    meta_check: AssetMetaCheck::Never,
                    ..default()
                }),
        );
        app.add_systems(PreUpdate, fit_ui);
        #[cfg(feature = "tuner")]
        app.insert_resource(bevy_tilepath::tuner::Tuner {
            is_docked: true,
            ..default()
        })
        .add_plugins(bevy_tilepath::tuner::TunerPlugin::default());
        if let Some(file) = &self.screenshot {
            app.insert_resource(ScreenshotFile(file.clone()))
                .add_systems(
                    Update,
                    take_screenshot.run_if(has_settled.and_then(run_once)),
                );
        }
    }
}

/// A camera that sees at least what a window of the usual size does.
#[allow(dead_code, reason = "not every example uses it")]
pub fn camera() -> impl Bundle {
    let scaling_mode = ScalingMode::AutoMin {
        min_width: USUAL_SIZE.x,
        min_height: USUAL_SIZE.y,
    };
    (
        Camera2d,
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_2d()
        }),
    )
}

fn fit_ui(window: Single<&Window>, mut scale: ResMut<UiScale>) {
    let fit = (window.size() / USUAL_SIZE).min_element().min(1.0);
    scale
        .reborrow()
        .map_unchanged(|it| &mut it.0)
        .set_if_neq(fit);
}

/// The mouse, for an example with one window and one camera.
#[derive(SystemParam)]
#[allow(dead_code, reason = "not every example uses it")]
pub struct Pointer<'w, 's> {
    buttons: Res<'w, ButtonInput<MouseButton>>,
    window: Single<'w, 's, &'static Window>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform)>,
}

#[allow(dead_code, reason = "not every example uses it")]
impl Pointer<'_, '_> {
    pub fn in_world(&self) -> Option<Vec2> {
        let ((camera, place), cursor) = (*self.camera, self.window.cursor_position()?);
        camera.viewport_to_world_2d(place, cursor).ok()
    }

    pub fn clicked(&self) -> bool {
        self.buttons.just_pressed(MouseButton::Left)
    }
}

#[derive(Resource)]
struct ScreenshotFile(PathBuf);

fn has_settled(time: Res<Time<Real>>, frames: Res<FrameCount>) -> bool {
    time.elapsed() >= SETTLING_TIME && frames.0 >= SETTLING_FRAMES
}

fn take_screenshot(mut commands: Commands) {
    commands
        .spawn(Screenshot::primary_window())
        .observe(save_and_exit);
}

fn save_and_exit(
    captured: On<ScreenshotCaptured>,
    file: Res<ScreenshotFile>,
    mut exit: MessageWriter<AppExit>,
) {
    let save = || -> anyhow::Result<()> {
        let picture = captured.image.clone().try_into_dynamic()?;
        Ok(picture.to_rgb8().save(&file.0)?)
    };
    exit.write(match save() {
        Ok(()) => AppExit::Success,
        Err(error) => {
            eprintln!("error: {}: {error}", file.0.display());
            AppExit::from_code(2)
        }
    });
}

//! The sprites, and the small animations that bring them to life.

use bevy::{prelude::*, sprite::Anchor};
use bevy_tilepath::prelude::*;

use crate::{Stage, depots::Good, levels::InLevel};

/// assets/sprites.png has a row of this many frames for each figure, then two rows of icons.
const FRAMES: usize = 4;
const FOX_ROW: usize = 6;
const GOODS: usize = 7 * FRAMES;
const ALERT: usize = GOODS + 3;
const TOOLS: usize = 8 * FRAMES;

const FRAMES_PER_SECOND: f32 = 9.0;
const OVERHEAD: f32 = 500.0;

pub fn plugin(app: &mut App) {
    app.init_resource::<Art>().add_systems(
        Update,
        (animate_figures, show_alerts, float_away).in_set(Stage::Show),
    );
}

#[derive(Resource)]
pub struct Art {
    pub tiles: Handle<Image>,
    sprites: Sheet,
    depots: Sheet,
}

struct Sheet(Handle<Image>, Handle<TextureAtlasLayout>);

impl Sheet {
    fn load(world: &mut World, file: &'static str, cell: UVec2, columns: u32, rows: u32) -> Self {
        let layout = TextureAtlasLayout::from_grid(cell, columns, rows, None, None);
        Self(world.load_asset(file), world.add_asset(layout))
    }

    fn cell(&self, index: usize) -> TextureAtlas {
        TextureAtlas::from(self.1.clone()).with_index(index)
    }

    fn sprite(&self, index: usize) -> Sprite {
        Sprite::from_atlas_image(self.0.clone(), self.cell(index))
    }
}

impl FromWorld for Art {
    fn from_world(world: &mut World) -> Self {
        Self {
            tiles: world.load_asset("tiles.png"),
            sprites: Sheet::load(world, "sprites.png", uvec2(16, 24), FRAMES as u32, 9),
            depots: Sheet::load(world, "depots.png", uvec2(32, 40), 3, 2),
        }
    }
}

impl Art {
    pub fn stall(&self, good: Good, at: Vec2) -> impl Bundle {
        self.building(good as usize, at)
    }

    pub fn house(&self, good: Good, at: Vec2) -> impl Bundle {
        self.building(Good::ALL.len() + good as usize, at)
    }

    fn building(&self, index: usize, at: Vec2) -> impl Bundle {
        let doorstep = Anchor(vec2(0.0, -0.45));
        let place = Transform::from_translation(at.extend(depth(at.y + 4.0)));
        (self.depots.sprite(index), doorstep, place)
    }

    /// A walking figure, drawn `aside` from its true place so that a crowd does not look like one.
    pub fn figure(&self, at: Vec2, aside: Vec2) -> impl Bundle {
        let feet = Anchor(vec2(0.0, -0.25) - aside / vec2(16.0, 24.0));
        let alert = (
            Alert,
            self.sprites.sprite(ALERT),
            Transform::from_translation((aside + vec2(0.0, 19.0)).extend(OVERHEAD)),
            Visibility::Hidden,
        );
        (
            self.sprites.sprite(0),
            feet,
            Transform::from_translation(at.extend(0.0)),
            Gait { last: at, aside },
            children![alert],
        )
    }

    /// A parcel that rises from `at` and fades.
    pub fn floating(&self, good: Good, at: Vec2) -> impl Bundle {
        (
            self.sprites.sprite(GOODS + good as usize),
            Transform::from_translation(at.extend(OVERHEAD)),
            Floating(Timer::from_seconds(0.9, TimerMode::Once)),
            InLevel,
        )
    }

    pub fn tool_icon(&self, index: usize) -> ImageNode {
        ImageNode::from_atlas_image(self.sprites.0.clone(), self.sprites.cell(TOOLS + index))
    }
}

/// Which row of frames a figure is drawn from.
#[derive(Component)]
pub struct Look(usize);

impl Look {
    pub const FOX: Self = Self(FOX_ROW);

    pub fn courier(good: Good, is_laden: bool) -> Self {
        Self(2 * good as usize + usize::from(is_laden))
    }
}

#[derive(Component)]
pub struct Gait {
    last: Vec2,
    pub aside: Vec2,
}

/// The bubble over a figure that has no way to its goal.
#[derive(Component)]
struct Alert;

#[derive(Component)]
struct Floating(Timer);

/// What is lower on the screen is in front.
fn depth(y: f32) -> f32 {
    200.0 - y / 1000.0
}

fn animate_figures(
    time: Res<Time>,
    mut figures: Query<(&Look, &mut Gait, &mut Sprite, &mut Transform)>,
) {
    for (look, mut gait, mut sprite, mut transform) in &mut figures {
        let at = transform.translation.truncate();
        let step = at - std::mem::replace(&mut gait.last, at);
        if step.x.abs() > 0.01 {
            sprite.flip_x = step.x < 0.0;
        }
        let beat = (time.elapsed_secs() + gait.aside.length()) * FRAMES_PER_SECOND;
        let frame = if step == Vec2::ZERO { 0 } else { beat as usize };
        if let Some(atlas) = &mut sprite.texture_atlas {
            atlas.index = look.0 * FRAMES + frame % FRAMES;
        }
        transform.translation.z = depth(at.y + gait.aside.y);
    }
}

fn show_alerts(
    statuses: Query<&PathStatus>,
    mut alerts: Query<(&ChildOf, &mut Visibility), With<Alert>>,
) {
    for (figure, mut visibility) in &mut alerts {
        visibility.set_if_neq(match statuses.get(figure.parent()) {
            Ok(PathStatus::Failed(_)) => Visibility::Inherited,
            _ => Visibility::Hidden,
        });
    }
}

fn float_away(
    time: Res<Time>,
    mut parcels: Query<(Entity, &mut Floating, &mut Sprite, &mut Transform)>,
    mut commands: Commands,
) {
    for (entity, mut floating, mut sprite, mut transform) in &mut parcels {
        if floating.0.tick(time.delta()).is_finished() {
            commands.entity(entity).despawn();
        }
        transform.translation.y += 20.0 * time.delta_secs();
        sprite.color = Color::WHITE.with_alpha(1.0 - floating.0.fraction().powi(3));
    }
}

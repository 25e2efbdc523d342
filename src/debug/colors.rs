//! Colours that show on grass, and differ for those who cannot tell red from green. None is green.

use bevy::prelude::*;

pub const BLUE: Srgba = Srgba::rgb(0.05, 0.3, 0.85);
pub const SKY: Srgba = Srgba::rgb(0.35, 0.8, 1.0);
pub const YELLOW: Srgba = Srgba::rgb(1.0, 0.92, 0.2);
pub const ORANGE: Srgba = Srgba::rgb(1.0, 0.5, 0.05);
pub const PINK: Srgba = Srgba::rgb(1.0, 0.4, 0.9);
pub const WALL: Srgba = Srgba::rgb(0.03, 0.03, 0.05);

/// For kinds of thing that have no order.
pub fn category(index: usize) -> Srgba {
    const ALL: [Srgba; 8] = [
        BLUE,
        ORANGE,
        Srgba::WHITE,
        PINK,
        SKY,
        Srgba::rgb(0.5, 0.15, 0.1),
        YELLOW,
        Srgba::rgb(0.4, 0.15, 0.55),
    ];
    ALL[index % ALL.len()]
}

/// From dark blue at 0 to light yellow at 1, lighter all the way.
pub fn ramp(share: f32) -> Srgba {
    let share = share.clamp(0.0, 1.0);
    Oklcha::lch(0.38 + 0.55 * share, 0.17, (265.0 + 195.0 * share) % 360.0).into()
}

//! Drawing grids, paths and searches over the map (feature `debug`).
//!
//! ```no_run
//! # use bevy::prelude::*;
//! use bevy_tilepath::debug::{PathOverlay, PathOverlayPlugin, Shading};
//!
//! # fn setup(app: &mut App, mut commands: Commands, tilemap: Entity) {
//! app.add_plugins(PathOverlayPlugin);
//! commands.spawn(PathOverlay::new(tilemap).with_shading(Shading::Regions));
//! # }
//! ```

pub(crate) mod colors;
mod lines;
mod paint;
mod pen;
mod quad;
pub(crate) mod throttle;

use bevy::{
    asset::{AssetEventSystems, embedded_asset},
    gizmos::GizmoPlugin,
    prelude::*,
    sprite_render::{Material2dPlugin, Mesh2dRenderPlugin},
};
use bevy_ecs_tilemap::tiles::TilePos;

#[cfg(feature = "tuner")]
pub(crate) use self::lines::*;
pub use self::{paint::heat_color, pen::OverlayGizmos};
pub(crate) use self::{paint::*, pen::*};

use crate::{
    grid::Grid,
    plugin::TilePathSystems,
    route::{Explored, Searcher},
};

/// Draws every [`PathOverlay`]. Add it after `DefaultPlugins`; with no renderer it does nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct PathOverlayPlugin;

impl Plugin for PathOverlayPlugin {
    fn build(&self, app: &mut App) {
        if app.is_plugin_added::<Material2dPlugin<quad::QuadMaterial>>() {
            return;
        }
        app.register_type::<PathOverlay>()
            .register_type::<OverlayLayers>();
        if !app.is_plugin_added::<Mesh2dRenderPlugin>() || !app.is_plugin_added::<GizmoPlugin>() {
            return warn!("path overlays are not drawn: add their plugin after DefaultPlugins");
        }
        embedded_asset!(app, "quad.wgsl");
        let mut style = GizmoConfig::default();
        style.line.width = 2.5;
        app.add_plugins(Material2dPlugin::<quad::QuadMaterial>::default())
            .insert_gizmo_config(OverlayGizmos, style)
            .add_systems(
                PostUpdate,
                (quad::update_quads, lines::draw_lines)
                    .after(TilePathSystems::Move)
                    .before(TransformSystems::Propagate)
                    .before(AssetEventSystems),
            );
    }

    // The tuner adds it, and the game may too.
    fn is_unique(&self) -> bool {
        false
    }
}

/// Shows one grid. Spawn it as an entity of its own, whose `Transform` gives the z to draw at (900
/// unless set) and whose `Visibility` hides it. It only ever reads the grid.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[require(
    Transform::from_xyz(0.0, 0.0, 900.0),
    Visibility,
    OverlayLayers,
    Tints,
    quad::OverlayQuads
)]
#[component(on_remove = quad::remove_quads)]
#[must_use]
pub struct PathOverlay {
    /// The entity with the [`NavGrid`](crate::plugin::NavGrid) or
    /// [`NavProfile`](crate::plugin::NavProfile).
    #[entities]
    pub grid: Entity,
    /// What the tiles' colours show.
    pub shading: Shading,
    /// How much the colours hide the map, from 0 to 1.
    pub opacity: f32,
    /// Whether landmarks are ringed.
    pub landmarks: bool,
    /// The most units whose paths are drawn.
    pub paths: usize,
}

impl PathOverlay {
    /// How many paths are drawn unless set.
    pub const DEFAULT_PATHS: usize = 256;

    /// Shows `grid`'s costs, landmarks and paths.
    pub fn new(grid: Entity) -> Self {
        Self {
            grid,
            shading: Shading::Costs,
            opacity: 0.7,
            landmarks: true,
            paths: Self::DEFAULT_PATHS,
        }
    }

    /// The same overlay with other shading.
    pub fn with_shading(self, shading: Shading) -> Self {
        Self { shading, ..self }
    }
}

/// What else a [`PathOverlay`] draws. Nothing is on by default.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
pub struct OverlayLayers {
    /// Links as arrows. A black side is a step that may not be taken, and a yellow one has an edge cost.
    pub passages: bool,
    /// The entity with a [`NavField`](crate::plugin::NavField), to be drawn as arrows.
    #[entities]
    pub field: Option<Entity>,
    /// A square on each tile that an occupant holds.
    pub occupancy: bool,
    /// A mark on each unit that is waiting, provisional, blocked or failed, and an arrow to any that it waits for.
    pub troubles: bool,
    /// The gates of the hierarchy, where that has been made.
    pub gates: bool,
}

/// What the colours of a [`PathOverlay`]'s tiles show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath"]
#[non_exhaustive]
pub enum Shading {
    /// Nothing.
    Off,
    /// From dark blue for a cost of 1 to yellow for the grid's costliest tile. Walls are black.
    #[default]
    Costs,
    /// One colour for each set of tiles that can reach one another.
    Regions,
    /// One colour for each kind of [`Terrain`](crate::grid::Terrain).
    Terrain,
    /// How many units have yet to cross each tile.
    Traffic,
}

/// Beside a [`PathOverlay`], shows one search: its expanded tiles by [`heat_color`] of their cost
/// from the start, and its frontier.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct SearchOverlay {
    /// The tiles that the search has reached.
    pub explored: Vec<Explored>,
    /// Paths to draw. Each is set a little to the side of the one before, so that none is hidden.
    pub paths: Vec<(Vec<TilePos>, Color)>,
    /// Tiles to ring, such as the start and the goal.
    pub marks: Vec<(TilePos, Color)>,
}

impl SearchOverlay {
    /// The colour of the frontier.
    pub const FRONTIER: Srgba = Srgba::rgb(0.2, 0.95, 1.0);

    /// What `searcher`'s latest search of `grid` has reached so far.
    pub fn new(searcher: &Searcher, grid: &Grid) -> Self {
        Self {
            explored: searcher.explored(grid).collect(),
            ..default()
        }
    }
}

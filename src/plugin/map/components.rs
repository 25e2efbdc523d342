//! The components that make grids out of tilemaps.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{GridError, GridVersion, LandmarkSettings, Link, Movement, Profile, TileCost, Wrap},
    plugin::{GridState, PendingProfile, RequestTable, Scheduler},
    route::{CacheSettings, SearchSettings},
};

/// Makes an entity a grid that units can ask for paths.
///
/// The grid mirrors the entity's own tilemap, every tilemap beneath it in the hierarchy, and every
/// tilemap at or beneath a [`NavLayer`] that names it. Its area and shape come from those. Where tiles
/// overlap, the topmost one with a [`TileCost`] counts, and of equally high ones the costliest.
///
/// Chunks and levels beneath it lie where they are drawn, and may come and go. They share one cell size:
/// that of its own tilemap, or else the coarsest of those with costs. The others, such as a map editor's finer layer of decals, are left out.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn make_walkable(commands: &mut Commands, tilemap: Entity) {
///     commands.entity(tilemap).insert(NavGrid::new(Movement::FOUR_WAY));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[require(SearchSettings, GridState, RequestTable, Scheduler)]
#[component(on_remove = remove_state)]
pub struct NavGrid {
    /// How units move on square and isometric maps.
    pub movement: Movement,
    /// The cost of a cell that is within a tilemap, and has no tile on any layer. The default is a wall.
    pub no_tile: TileCost,
    /// The cost of a cell whose tiles have no [`TileCost`]. The default is 1.
    pub no_cost: TileCost,
    /// A fixed area from (0, 0), in place of the one that covers the tilemaps.
    pub size: Option<UVec2>,
    /// Which edges of the area are joined.
    #[reflect(default)]
    pub wrap: Wrap,
    /// Where the centre of the grid's (0, 0) is, in this entity's space, if it has no tilemap of its own.
    ///
    /// With none, a lone level starts at (0, 0), and chunks are numbered from the entity's origin. The plugin
    /// fills it in once there are two chunks or levels, so that their positions hold, in saves too.
    #[reflect(default)]
    pub origin: Option<Vec3>,
    /// How many landmark tables to keep.
    pub landmarks: LandmarkSettings,
    /// How much the cache of requests, and that of each system's [`Pathfinder`](crate::plugin::Pathfinder), may hold.
    pub cache: CacheSettings,
}

impl Default for NavGrid {
    fn default() -> Self {
        Self {
            movement: Movement::default(),
            no_tile: TileCost::WALL,
            no_cost: TileCost::PLAIN,
            size: None,
            wrap: Wrap::None,
            origin: None,
            landmarks: LandmarkSettings::default(),
            cache: CacheSettings::default(),
        }
    }
}

impl NavGrid {
    /// The default grid with other movement.
    pub fn new(movement: Movement) -> Self {
        Self {
            movement,
            ..default()
        }
    }
}

/// Adds a tilemap, or all those beneath an entity, to another entity's grid: as a layer, or as a floor at an offset.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct NavLayer {
    /// The entity with the [`NavGrid`].
    #[entities]
    pub grid: Entity,
    /// Where this tilemap's (0, 0) lies on the grid. For a negative one, use `IVec2::as_uvec2`.
    pub offset: UVec2,
    /// Higher layers cover lower ones. The grid's own tilemap is at 0, and the default is 1.
    pub level: i16,
}

impl NavLayer {
    /// A layer just above `grid`'s own tilemap.
    pub fn new(grid: Entity) -> Self {
        Self {
            grid,
            offset: UVec2::ZERO,
            level: 1,
        }
    }

    /// The same layer at an offset.
    pub fn at(self, offset: UVec2) -> Self {
        Self { offset, ..self }
    }

    /// The same layer at another level.
    pub fn with_level(self, level: i16) -> Self {
        Self { level, ..self }
    }

    /// The grid's position for a tile of this tilemap, as requests and links want it.
    pub fn to_grid(&self, pos: TilePos) -> TilePos {
        UVec2::from(pos).wrapping_add(self.offset).into()
    }

    /// The tile of this tilemap, whose size is `size`, at one of the grid's positions.
    ///
    /// ```
    /// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
    /// let upstairs = NavLayer::new(Entity::PLACEHOLDER).at(UVec2::new(9, 0));
    /// let size = TilemapSize::new(8, 8);
    /// assert_eq!(upstairs.to_grid(TilePos::new(1, 2)), TilePos::new(10, 2));
    /// assert_eq!(upstairs.to_tilemap(TilePos::new(10, 2), size), Some(TilePos::new(1, 2)));
    /// assert_eq!(upstairs.to_tilemap(TilePos::new(8, 2), size), None);
    /// assert_eq!(upstairs.to_tilemap(TilePos::new(17, 2), size), None);
    /// ```
    pub fn to_tilemap(&self, pos: TilePos, size: TilemapSize) -> Option<TilePos> {
        let local = TilePos::from(UVec2::from(pos).wrapping_sub(self.offset));
        local.within_map_bounds(&size).then_some(local)
    }
}

/// Leaves a tilemap, or all the tilemaps and objects beneath an entity, out of the grid above it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NavIgnore;

/// What an object covers, in its own space. An *object* is an entity beneath a grid with a [`TileCost`]
/// and a `Transform`, such as a door. It gives its cost to each tile whose centre it covers, above every layer.
///
/// With none, it covers a square of one tile round its origin. A Tiled object is given its own box.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
pub struct CostArea(pub Rect);

/// Makes an entity a grid of its own: another grid as one kind of unit sees it.
///
/// Name this entity in requests and queries. It follows the other grid's edits on the same tick.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(SearchSettings, GridState, RequestTable, Scheduler, PendingProfile)]
#[component(on_remove = remove_state)]
pub struct NavProfile {
    /// The entity with the [`NavGrid`].
    #[entities]
    pub grid: Entity,
    /// How the unit prices its tiles.
    pub profile: Profile,
}

impl NavProfile {
    /// `grid` as seen through `profile`.
    pub fn new(grid: Entity, profile: Profile) -> Self {
        Self { grid, profile }
    }
}

/// Adds a link, forbids a step or prices an edge on a grid, for as long as this component exists.
/// It can be on any entity, and its positions are the grid's.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NavPassage {
    /// The entity with the [`NavGrid`].
    #[entities]
    pub grid: Entity,
    /// What it adds or forbids.
    pub kind: Passage,
}

/// What a [`NavPassage`] does.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Passage {
    /// A teleporter or a drop.
    OneWayLink(Link),
    /// A stair: the link and its reverse.
    TwoWayLink(Link),
    /// No step from the first tile to its neighbour, the second.
    ForbiddenStep(TilePos, TilePos),
    /// No step between two neighbours, either way.
    ThinWall(TilePos, TilePos),
    /// A slope: the step from the first tile to its neighbour, the second, costs this much extra.
    OneWayEdgeCost(TilePos, TilePos, u8),
    /// A river: the same both ways. Of several costs for one step, the greatest counts.
    EdgeCost(TilePos, TilePos, u8),
}

impl NavPassage {
    /// `kind` on `grid`.
    pub fn new(grid: Entity, kind: Passage) -> Self {
        Self { grid, kind }
    }
}

/// A cell of a grid changed its cost. All the changes of one tick make one version.
///
/// While virtual time is paused, at least the last 16,384 are kept for readers in a fixed schedule.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileChanged {
    /// The entity with the [`NavGrid`].
    pub grid: Entity,
    /// The cell, in the grid's positions.
    pub pos: TilePos,
    /// What it cost before.
    pub old: TileCost,
    /// What it costs now.
    pub new: TileCost,
    /// The grid's version with the change.
    pub version: GridVersion,
}

/// A component that the plugin cannot use, or that has no effect where it is. Each is reported once,
/// and also logged as a warning.
///
/// A tile with a cost of 0 counts as having no cost. Anything else refused is left out.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct NavRejected {
    /// The entity with the component.
    pub entity: Entity,
    /// What is wrong with it.
    pub error: GridError,
}

fn remove_state(mut world: DeferredWorld, context: HookContext) {
    world
        .commands()
        .entity(context.entity)
        .queue_silenced(|mut entity: EntityWorldMut| {
            if !entity.contains::<NavGrid>() && !entity.contains::<NavProfile>() {
                entity.remove::<(GridState, RequestTable, Scheduler, PendingProfile)>();
            }
        });
}

//! Reading each tilemap as it now is: its grid, its place in the hierarchy, and what it holds.

use bevy::{
    ecs::{
        entity::{Entities, EntityHashMap},
        query::QueryData,
        system::SystemParam,
    },
    math::{Affine3A, FloatOrd},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{Sight, Terrain, TileCost},
    plugin::{
        Ancestor, NavGrid, NavIgnore, NavLayer, Placement, is_under_a_cycle, ldtk_correction,
        lineage, world_affine,
    },
};

/// What a tile, a layer or an object says of the cells that it is on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Facts {
    pub cost: Option<TileCost>,
    pub terrain: Option<Terrain>,
    pub sight: Option<Sight>,
}

impl Facts {
    pub fn or(self, other: Self) -> Self {
        Self {
            cost: self.cost.or(other.cost),
            terrain: self.terrain.or(other.terrain),
            sight: self.sight.or(other.sight),
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn is_open(self) -> bool {
        self.cost.is_some_and(|cost| !cost.is_wall())
    }
}

#[derive(QueryData)]
pub(crate) struct FactComponents {
    pub cost: Option<&'static TileCost>,
    terrain: Option<&'static Terrain>,
    sight: Option<&'static Sight>,
}

impl FactComponentsItem<'_, '_> {
    /// A cost of 0 counts as none.
    pub fn get(&self) -> Facts {
        Facts {
            cost: self.cost.copied().filter(|cost| !cost.is_zero()),
            terrain: self.terrain.copied(),
            sight: self.sight.copied(),
        }
    }
}

/// Higher tilemaps cover lower ones. It is any `NavLayer::level`, and then each z that is not 0 from the top
/// of the hierarchy down, so that a group of layers keeps together, as in an editor.
pub(crate) type Height = [FloatOrd; 4];

/// What a tilemap has held. It never falls, so no grid jumps when a wall goes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Content {
    pub has_tiles: bool,
    pub has_costs: bool,
    /// How many of the tiles that it came with were priced as open, and how many had no cost.
    pub open_tiles: u32,
    pub bare_tiles: u32,
    /// Whether it has moved by a part of a tile, as a parallax layer does.
    pub has_drifted: bool,
}

pub(crate) type Contents = EntityHashMap<Content>;

/// How an entity belongs to a grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Descent {
    pub grid: Entity,
    /// The nearest entity at or above it with a `NavGrid` or a `NavLayer`, and the latter's offset.
    pub root: Entity,
    pub root_offset: Option<IVec2>,
    /// The root's child on the way down to it.
    pub branch: Entity,
    /// The nearest entity at or above it with a `TilemapSize`, up to the root.
    pub host: Option<Entity>,
    pub to_root: Affine3A,
    pub height: Height,
    /// What it and its ancestors say of any of its tiles that do not.
    pub facts: Facts,
}

/// One tilemap as it now is.
#[derive(Clone, Copy, Debug, PartialEq, Deref)]
pub(crate) struct Surveyed {
    pub map: Entity,
    #[deref]
    pub descent: Descent,
    pub shape: Shape,
    pub content: Content,
}

impl Surveyed {
    pub fn has_costs(&self) -> bool {
        self.content.has_costs || (self.content.has_tiles && !self.facts.is_empty())
    }

    /// How many of its tiles are priced as open.
    pub fn open_tiles(&self) -> u32 {
        self.content.open_tiles + u32::from(self.facts.is_open()) * self.content.bare_tiles
    }

    pub fn drifts(&self) -> bool {
        self.content.has_drifted && !self.has_costs()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub size: Option<UVec2>,
    pub map_type: Option<TilemapType>,
    pub pitch: Option<Vec2>,
    /// From the tilemap's origin to the centre of its tile (0, 0).
    pub first_centre: Vec2,
}

impl Shape {
    /// The tilemap, at `offset` on a grid of `map_type`, in the space that `transform` leads to.
    pub fn placed(&self, offset: IVec2, map_type: TilemapType, transform: Affine3A) -> Placement {
        let (size, pitch) = (
            self.size.unwrap_or_default().into(),
            self.pitch.unwrap_or(Vec2::ONE).into(),
        );
        Placement::new(
            offset,
            size,
            map_type,
            pitch,
            transform * Affine3A::from_translation(self.first_centre.extend(0.0)),
            true,
        )
    }
}

type TilemapShape = (
    Option<&'static TilemapSize>,
    Option<&'static TilemapType>,
    Option<&'static TilemapGridSize>,
    Option<&'static TilemapTileSize>,
    Option<&'static TilemapAnchor>,
    Option<&'static Transform>,
);
type Role = (
    Option<&'static NavLayer>,
    Has<NavGrid>,
    Has<NavIgnore>,
    Has<TilemapSize>,
    FactComponents,
);

#[derive(SystemParam)]
pub(crate) struct Tilemaps<'w, 's> {
    entities: &'w Entities,
    sized: Query<'w, 's, Entity, With<TilemapSize>>,
    shapes: Query<'w, 's, TilemapShape>,
    roles: Query<'w, 's, Role>,
    visibility: Query<'w, 's, &'static InheritedVisibility>,
    pub nodes: Query<'w, 's, Ancestor>,
}

/// Why an entity is part of no grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outside {
    /// It has a `NavIgnore`, or a `NavLayer` that names no grid.
    Knowingly,
    NoGridAbove,
}

impl Tilemaps<'_, '_> {
    pub fn with_a_size(&self) -> impl Iterator<Item = Entity> {
        self.sized.iter()
    }

    /// Whether `map` is spawned, or is only reserved so far.
    pub fn may_exist(&self, map: Entity) -> bool {
        self.entities.contains(map)
    }

    pub fn is_under_a_cycle(&self, map: Entity) -> bool {
        is_under_a_cycle(map, &self.nodes)
    }

    pub fn is_visible(&self, map: Entity) -> bool {
        self.visibility.get(map).ok().is_none_or(|it| it.get())
    }

    pub fn to_world(&self, entity: Entity) -> Affine3A {
        world_affine(entity, &self.nodes)
    }

    pub fn descent(&self, entity: Entity) -> Result<Descent, Outside> {
        let (mut branch, mut host, mut to_root, mut facts) =
            (entity, None, Affine3A::IDENTITY, Facts::default());
        for (root, transform) in lineage(entity, &self.nodes) {
            let Ok((layer, is_grid, is_ignored, has_size, own)) = self.roles.get(root) else {
                break;
            };
            (facts, host) = (facts.or(own.get()), host.or(has_size.then_some(root)));
            // A grid's own `NavLayer` lends only its own tilemap to another.
            let layer = layer.filter(|_| root == entity || !is_grid);
            let grid = layer.map_or(root, |layer| layer.grid);
            if (layer.is_some() || is_grid)
                && !is_ignored
                && self.roles.get(grid).is_ok_and(|role| role.1)
            {
                let (root_offset, height) = (
                    layer.map(|it| it.offset.as_ivec2()),
                    self.height(entity, grid, layer),
                );
                return Ok(Descent {
                    grid,
                    root,
                    root_offset,
                    branch,
                    host,
                    to_root,
                    height,
                    facts,
                });
            } else if is_ignored || layer.is_some() {
                return Err(Outside::Knowingly);
            }
            (branch, to_root) = (root, transform.compute_affine() * to_root);
        }
        Err(Outside::NoGridAbove)
    }

    fn height(&self, entity: Entity, grid: Entity, layer: Option<&NavLayer>) -> Height {
        let below_grid = lineage(entity, &self.nodes).take_while(|node| node.0 != grid);
        let heights = below_grid
            .map(|(_, transform)| transform.translation.z)
            .filter(|z| z.abs() > 0.0);
        let mut height = [FloatOrd(0.0); 4];
        // The last is kept for the deepest of those that there is no room for.
        for z in heights.chain(layer.map(|layer| layer.level.into())) {
            let deepest = Some(height[3]).filter(|it| it.0 != 0.0);
            height = [
                FloatOrd(z),
                height[0],
                height[1],
                deepest.unwrap_or(height[2]),
            ];
        }
        height
    }

    pub fn shape(&self, map: Entity) -> Shape {
        let Ok((size, map_type, pitch, art, anchor, transform)) = self.shapes.get(map) else {
            return Shape::default();
        };
        let cell = pitch.copied().unwrap_or(TilemapGridSize::new(1.0, 1.0));
        let art = art.copied().unwrap_or(TilemapTileSize::new(cell.x, cell.y));
        let extent = size.map_or(UVec2::ONE, |&size| UVec2::from(size).max(UVec2::ONE));
        Shape {
            size: size.map(|&size| size.into()),
            map_type: map_type.copied(),
            pitch: pitch.map(|&pitch| pitch.into()),
            first_centre: match anchor {
                None | Some(TilemapAnchor::None) => transform.map_or(Vec2::ZERO, |it| {
                    ldtk_correction(it, cell.into(), art.into())
                }),
                Some(anchor) => anchor.as_offset(
                    &extent.into(),
                    &cell,
                    &art,
                    &map_type.copied().unwrap_or_default(),
                ),
            },
        }
    }
}

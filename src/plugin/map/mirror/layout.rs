//! Everything but the tiles that decides what a grid holds.

use std::collections::BTreeMap;

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use crate::{
    grid::{Grid, GridError, TileCost, Topology, Wrap, area_at, overlap, size_of_area},
    plugin::{Facts, Height, Levels, NavGrid, Placement, Surveyed, Tilemaps},
};

/// Where a level's priced tiles open one in this many of its cells, they are its floor, and layers with no costs are decoration.
const FLOOR_SHARE: u64 = 4;

/// One tilemap's part in a grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LayerBinding {
    pub grid: Entity,
    pub offset: IVec2,
    /// The grid's positions that its tiles may have.
    pub area: IRect,
    /// Whether those are ground even with no tile. They are not if it has no size.
    pub has_size: bool,
    pub height: Height,
    pub facts: Facts,
    /// Whether its tiles leave a hole a hole.
    pub is_decoration: bool,
}

/// A tilemap that says where cells are in the world, for the layers of its level.
struct Placer {
    map: Surveyed,
    offset: IVec2,
    layers: SmallVec<[Entity; 4]>,
}

/// Where the (0, 0) of the levels beneath a root is.
#[derive(Clone, Copy)]
enum Origin {
    /// It goes with this lone level.
    Loose(Vec3, Entity),
    Fixed(Vec3),
}

#[derive(Default)]
pub(crate) struct Layout {
    /// What it was worked out from.
    pub source: (NavGrid, Vec<Surveyed>),
    pub bindings: EntityHashMap<LayerBinding>,
    /// Lowest first.
    placers: Vec<Placer>,
    origins: EntityHashMap<Origin>,
    /// What is left out, and why.
    pub faults: Vec<(Entity, GridError)>,
    /// There is none until the grid or one of its tilemaps says.
    pub area: Option<Result<IRect, GridError>>,
    pub topology: Topology,
    pub wrap: Wrap,
    pub bare: BareCells,
}

/// What cells are, when no tile says.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BareCells {
    pub no_tile: TileCost,
    pub no_cost: TileCost,
    /// Whether even those that no tilemap covers are ground.
    pub are_all_ground: bool,
}

impl Layout {
    /// The layout of `grid`, whose tilemaps are `maps`, and which had the `old` one.
    pub fn new(grid: Entity, nav: &NavGrid, maps: Vec<Surveyed>, old: &Self) -> Self {
        let mut layout = Self::default();
        let typed = maps.iter().filter_map(|it| Some((it, it.shape.map_type?)));
        let map_type = typed
            .min_by_key(|(it, _)| (it.map != grid, !it.has_costs(), it.height))
            .map(|it| it.1);
        layout.topology = Topology::new(map_type.unwrap_or_default(), nav.movement);
        let mut roots = BTreeMap::<Entity, Vec<&Surveyed>>::new();
        let fitting = layout.those_that_fit(&maps);
        for &map in fitting.iter().filter(|it| it.shape.size.is_some()) {
            roots.entry(map.root).or_default().push(map);
        }
        let mut places = EntityHashMap::new();
        for (root, maps) in roots {
            let fixed = nav.origin.map(Origin::Fixed).filter(|_| root == grid);
            let before = old
                .origins
                .get(&root)
                .copied()
                .filter(|it| root != grid || matches!(it, Origin::Loose(..)));
            layout.place(maps, fixed.or(before), &mut places);
        }
        layout
            .placers
            .sort_by_key(|it| (it.map.height, it.offset.to_array(), it.map.map.index_u32()));

        let covered = places.values().copied().reduce(|all, area| all.union(area));
        let area = nav
            .size
            .map(|size| area_at(IVec2::ZERO, size.into()))
            .or(covered);
        let size = nav.size.or(area.map(size_of_area)).unwrap_or_default();
        layout.area = area.map(|area| {
            Grid::check_size(size.x.into(), size.y.into())
                .and(Grid::check_area(area))
                .map(|()| area)
        });
        match layout.area {
            Some(Ok(area)) => layout.bind(&fitting, &places, area),
            Some(Err(error)) => layout.faults.push((grid, error)),
            None => {}
        }
        match layout
            .usable_area()
            .map(|_| nav.wrap.check(size.into(), layout.topology.map_type))
        {
            Some(Ok(())) => layout.wrap = nav.wrap,
            Some(Err(error)) => layout.faults.push((grid, error)),
            None => {}
        }
        let has_sizeless = layout.bindings.values().any(|it| !it.has_size);
        layout.bare = BareCells {
            no_tile: nav.no_tile.max(TileCost::PLAIN),
            no_cost: nav.no_cost.max(TileCost::PLAIN),
            are_all_ground: nav.size.is_some() && (has_sizeless || !nav.no_tile.is_wall()),
        };
        layout.source = (nav.clone(), maps);
        layout
    }

    /// Leaves out the tilemaps of another type, and those whose cells are another size than their level's.
    /// That size is the grid's own tilemap's, or else the coarsest that has costs.
    fn those_that_fit<'a>(&mut self, maps: &'a [Surveyed]) -> Vec<&'a Surveyed> {
        let pitch = |it: &Surveyed| Some(it.shape.pitch?.to_array().map(f32::to_bits));
        let mut pitches = HashMap::new();
        for it in maps.iter().filter(|it| it.shape.pitch.is_some()) {
            let rank = (
                it.map == it.grid,
                it.has_costs(),
                it.content.has_tiles,
                pitch(it),
            );
            let best = pitches.entry(it.root_offset).or_insert(rank);
            *best = rank.max(*best);
        }
        let fits = |it: &&Surveyed| {
            let (error, matters) = match it.shape.map_type {
                Some(map_type) if map_type != self.topology.map_type => {
                    (GridError::MapType, it.content.has_tiles)
                }
                _ if pitch(it).is_some() && pitch(it) != pitches[&it.root_offset].3 => {
                    (GridError::CellSize, it.has_costs())
                }
                _ => return true,
            };
            self.faults.extend(matters.then_some((it.map, error)));
            false
        };
        maps.iter().filter(fits).collect()
    }

    /// Adds to `places` the area of each of `maps`, which have one root and a size each.
    fn place(
        &mut self,
        maps: Vec<&Surveyed>,
        before: Option<Origin>,
        places: &mut EntityHashMap<IRect>,
    ) {
        let (root, root_offset) = (maps[0].root, maps[0].root_offset.unwrap_or_default());
        let levels = Levels::new(maps, self.topology.map_type);
        let (own, is_lone) = (levels.corner_of(root), levels.all.len() == 1);
        let origin = own.unwrap_or_else(|| match before {
            Some(Origin::Fixed(origin)) => origin,
            Some(Origin::Loose(origin, map)) if !is_lone && levels.corner_of(map).is_some() => {
                origin
            }
            _ => levels.natural_origin(),
        });
        let is_loose = own.is_some() || (is_lone && !matches!(before, Some(Origin::Fixed(_))));
        self.origins.insert(
            root,
            if is_loose {
                Origin::Loose(origin, levels.all[0].layers[0].map)
            } else {
                Origin::Fixed(origin)
            },
        );
        for level in &levels.all {
            let offset = levels
                .offset(level, origin)
                .map(|offset| offset.saturating_add(root_offset));
            let Some(offset) = offset.filter(|&offset| levels.allows(offset)) else {
                let matter = level
                    .layers
                    .iter()
                    .filter(|it| it.content.has_tiles || it.map == root);
                self.faults
                    .extend(matter.map(|it| (it.map, GridError::OffLattice)));
                continue;
            };
            let layers = level
                .layers
                .iter()
                .map(|it| it.map)
                .collect::<SmallVec<_>>();
            for &&map in &level.layers {
                places.insert(
                    map.map,
                    area_at(offset, map.shape.size.unwrap_or_default().into()),
                );
                let is_beyond = places[&map.map].max.cmpgt(places[&layers[0]].max).any();
                if map.map == layers[0] || is_beyond {
                    self.placers.push(Placer {
                        map,
                        offset,
                        layers: layers.clone(),
                    });
                }
            }
        }
    }

    fn bind(&mut self, maps: &[&Surveyed], places: &EntityHashMap<IRect>, area: IRect) {
        let place = |it: &Surveyed| match it.host {
            Some(host) => places.get(&host).copied(),
            None => Some(IRect {
                min: it.root_offset.unwrap_or_default(),
                ..area
            }),
        };
        let placed = || maps.iter().filter_map(|&it| Some((it, place(it)?)));
        let mut open_tiles = HashMap::<IVec2, u64>::new();
        placed().for_each(|(it, place)| {
            *open_tiles.entry(place.min).or_default() += u64::from(it.open_tiles())
        });
        for (it, place) in placed() {
            let has_floor = FLOOR_SHARE * open_tiles[&place.min]
                >= size_of_area(place).as_u64vec2().element_product();
            let binding = LayerBinding {
                grid: it.grid,
                offset: place.min,
                area: overlap(place, area),
                has_size: it.host.is_some(),
                height: it.height,
                facts: it.facts,
                is_decoration: has_floor && !it.has_costs() && it.map != it.root,
            };
            self.bindings.insert(it.map, binding);
        }
    }

    /// The area, unless there is none or it is past a limit.
    pub fn usable_area(&self) -> Option<IRect> {
        self.area?.ok()
    }

    /// Where the grid's (0, 0) is, once that no longer goes with a lone level.
    pub fn fixed_origin(&self, grid: Entity) -> Option<Vec3> {
        match self.origins.get(&grid)? {
            Origin::Fixed(origin) => Some(*origin),
            Origin::Loose(..) => None,
        }
    }

    /// Whether more chunks or floors are likely to come.
    pub fn is_open_ended(&self) -> bool {
        let nav = &self.source.0;
        nav.size.is_none()
            && (nav.origin.is_some() || self.placers.iter().any(|it| it.offset != IVec2::ZERO))
    }

    /// Where the levels lie in the world, lowest first. A grid of tilemaps with no size has one for them all.
    pub fn placements(&self, tilemaps: &Tilemaps) -> Vec<Placement> {
        let Some(area) = self.usable_area() else {
            return Vec::new();
        };
        let placed = |it: &Surveyed, offset| {
            it.shape
                .placed(offset, self.topology.map_type, tilemaps.to_world(it.map))
        };
        let levels = self.placers.iter().map(|it| {
            let mut placement = placed(&it.map, it.offset);
            placement.is_visible = it.layers.iter().any(|&layer| tilemaps.is_visible(layer));
            placement
        });
        let sizeless = self
            .source
            .1
            .iter()
            .filter(|it| self.placers.is_empty() && self.bindings.contains_key(&it.map));
        let whole = sizeless
            .min_by_key(|it| (it.shape.pitch.is_none(), it.height))
            .map(|it| {
                let mut placement = placed(it, self.bindings[&it.map].offset);
                placement.size = size_of_area(area).into();
                placement
            });
        levels.chain(whole).collect()
    }

    /// For each root, the lattice of its levels, in its own space.
    pub fn lattices(&self) -> impl Iterator<Item = (Entity, Placement)> {
        self.placers.iter().map(|Placer { map, offset, .. }| {
            (
                map.root,
                map.shape
                    .placed(*offset, self.topology.map_type, map.to_root),
            )
        })
    }
}

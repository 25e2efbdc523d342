//! Everything but the tiles that decides what a grid holds.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{Grid, GridError, TileCost, Topology},
    plugin::{Contents, LayerBinding, NavGrid, Placement, Reports, Tilemaps},
};

pub(crate) struct Layout {
    /// Lowest first.
    pub bindings: Vec<(Entity, LayerBinding)>,
    /// The tilemaps with costs that are left out.
    misfits: Vec<Entity>,
    /// There is none until the grid or one of its tilemaps says.
    pub size: Option<Result<TilemapSize, GridError>>,
    pub topology: Topology,
    pub no_tile: TileCost,
    pub no_cost: TileCost,
}

impl Layout {
    /// The layout of each of `grids`, as its tilemaps are now.
    pub fn of_each<'a>(
        grids: impl Iterator<Item = (Entity, &'a NavGrid)>,
        contents: &Contents,
        tilemaps: &Tilemaps,
    ) -> EntityHashMap<Self> {
        let mut by_grid = EntityHashMap::<Vec<_>>::new();
        for &map in contents.keys() {
            if let Some(binding) = tilemaps.binding(map) {
                by_grid
                    .entry(binding.grid)
                    .or_default()
                    .push((map, binding));
            }
        }
        let layout = |(grid, nav)| {
            let mut bindings = by_grid.remove(&grid).unwrap_or_default();
            let misfits = contents.drop_misfits(&mut bindings, tilemaps);
            (grid, Self::new(nav, bindings, misfits))
        };
        grids.map(layout).collect()
    }

    fn new(
        nav: &NavGrid,
        mut bindings: Vec<(Entity, LayerBinding)>,
        mut misfits: Vec<Entity>,
    ) -> Self {
        misfits.sort();
        let place =
            |&(map, binding): &(Entity, LayerBinding)| (binding.offset.to_array(), map.index_u32());
        bindings.sort_unstable_by(|a, b| {
            (a.1.level.total_cmp(&b.1.level)).then_with(|| place(a).cmp(&place(b)))
        });
        let ends = bindings.iter().filter_map(|(_, binding)| {
            Some(binding.size?.as_u64vec2() + binding.offset.as_u64vec2())
        });
        let size = (nav.size.map(|size| size.as_u64vec2())).or(ends.reduce(|a, b| a.max(b)));
        let map_type = bindings.iter().find_map(|(_, binding)| binding.map_type);
        Self {
            size: size
                .map(|size| Grid::check_size(size.x, size.y).map(|()| size.as_uvec2().into())),
            topology: Topology::new(map_type.unwrap_or_default(), nav.movement),
            no_tile: nav.no_tile.max(TileCost::PLAIN),
            no_cost: nav.no_cost.max(TileCost::PLAIN),
            bindings,
            misfits,
        }
    }

    /// Reports what is wrong with this layout of `grid` and was not with the `old` one.
    pub fn report_new_faults(&self, grid: Entity, old: Option<&Self>, reports: &mut Reports) {
        for &map in &self.misfits {
            if old.is_none_or(|old| old.misfits.binary_search(&map).is_err()) {
                reports.reject(map, GridError::CellSize);
            }
        }
        if let Some(Err(error)) = self.size
            && old.is_none_or(|old| old.size != self.size)
        {
            reports.reject(grid, error);
        }
    }

    /// The size, unless there is none or it is past the limit.
    pub fn usable_size(&self) -> Option<TilemapSize> {
        self.size?.ok()
    }

    /// Where the tilemaps lie, lowest first.
    pub fn placements(&self, contents: &Contents, tilemaps: &Tilemaps) -> Vec<Placement> {
        let Some(size) = self.usable_size() else {
            return Vec::new();
        };
        (contents.placing(&self.bindings, tilemaps))
            .map(|(map, binding)| {
                tilemaps.placement(*map, binding, size.into(), self.topology.map_type)
            })
            .collect()
    }
}

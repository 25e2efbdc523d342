//! Bringing a grid's costs, kinds and passages up to date, as one version.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{Edit, Grid, Terrain, TileChange, TileCost},
    plugin::{Availability, GridState, Reports, TileMirror},
};

impl TileMirror {
    /// Keeps the edits to a paused grid from piling up.
    pub(crate) fn put_off(&mut self, grid: Entity) {
        let cell_count = self.stacks.size(grid).map_or(0, |size| size.count());
        if let Some(cells) = self.unwritten.get_mut(&grid)
            && cells.len() > 2 * cell_count
        {
            cells.sort_unstable();
            cells.dedup();
        }
    }

    pub(crate) fn write(&mut self, entity: Entity, state: &mut GridState, reports: &mut Reports) {
        let layout = &self.layouts[&entity];
        let mut cells = self.unwritten.remove(&entity).unwrap_or_default();
        let size = match layout.size {
            Some(Ok(size)) => size,
            None => return state.install(None),
            // A grid past the limit is empty, so that its requests fail rather than wait.
            Some(Err(_)) if state.grid().is_some_and(|grid| grid.size().count() == 0) => return,
            Some(Err(_)) => return state.install(Some(Grid::default())),
        };
        let stack = self.stacks.cells(entity);
        let top = |pos| stack(pos).resolve(layout.no_tile, layout.no_cost);
        let mut kinds = Kinds(&mut state.terrain, size);
        let changes =
            match (state.grid.as_mut()).filter(|_| state.availability == Availability::Ready) {
                Some(grid) if (grid.size(), grid.topology()) == (size, layout.topology) => {
                    let mut edits = self.passages.edits(entity, grid, reports);
                    // The grid may have had another size for a part of a pause.
                    cells.retain(|pos| pos.within_map_bounds(&size));
                    cells.retain(|&pos| {
                        let (cost, kind) = top(pos);
                        let cost_changed = grid.cost(pos) != Some(cost);
                        edits.extend(cost_changed.then_some(Edit::Cost(pos, cost)));
                        kinds.set(pos, kind) || cost_changed
                    });
                    if cells.is_empty() && edits.is_empty() {
                        return;
                    }
                    self.changed.insert(entity, cells);
                    grid.edit(edits).expect("each edit was checked")
                }
                old => {
                    kinds.0.clear();
                    let cost = |pos| -> TileCost {
                        let (cost, kind) = top(pos);
                        kinds.set(pos, kind);
                        cost
                    };
                    let mut grid = Grid::from_fn(size, layout.topology, cost)
                        .expect("the size and the costs were checked");
                    grid.edit(self.passages.all_edits(entity, &grid, reports))
                        .expect("each edit was checked");
                    let changes = old.map_or_else(Vec::new, |old| differences(old, &grid));
                    state.install(Some(grid));
                    changes
                }
            };
        if let Some(grid) = state.grid() {
            reports.announce(entity, grid.version(), changes);
        }
    }
}

/// Each cell's kind, on a grid of this size. The list is empty while every kind is 0.
struct Kinds<'a>(&'a mut Vec<Terrain>, TilemapSize);

impl Kinds<'_> {
    /// Returns whether that changed the cell's kind.
    fn set(&mut self, pos: TilePos, kind: Terrain) -> bool {
        let Self(kinds, size) = self;
        if kind != Terrain::default() && kinds.is_empty() {
            kinds.resize(size.count(), Terrain::default());
        }
        (kinds.get_mut(pos.to_index(size))).is_some_and(|old| core::mem::replace(old, kind) != kind)
    }
}

/// The cells of both grids whose costs differ.
fn differences(before: &Grid, after: &Grid) -> Vec<TileChange> {
    let compare = |pos| {
        let (old, new) = before.cost(pos).zip(after.cost(pos))?;
        (old != new).then_some(TileChange { pos, old, new })
    };
    after.positions().filter_map(compare).collect()
}

//! Bringing a grid's area, tiles and passages up to date, as one version.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{Edit, Grid, Lattice, Room, Terrain, TileChange},
    plugin::{AreaTable, Availability, GridState, Mode, Reports, TileMirror},
};

impl TileMirror {
    pub(crate) fn write(
        &mut self,
        entity: Entity,
        state: &mut GridState,
        mode: Mode,
        reports: &mut Reports,
    ) {
        let layout = &self.layouts[&entity];
        let stale = core::mem::take(&mut self.stacks.grids.entry(entity).or_default().stale);
        let area = match layout.area {
            Some(Ok(area)) => area,
            None => return state.install(None),
            // A grid past the limit is empty, so that its requests fail rather than wait.
            Some(Err(_)) if state.grid().is_some_and(|grid| grid.size().count() == 0) => return,
            Some(Err(_)) => return state.install(Some(Grid::default())),
        };
        let on_grid = &self.stacks.grids[&entity];
        let resolve = |pos| self.stacks.resolve(on_grid, layout.bare, pos);
        let (kinds, is_open_ended) = (&mut state.terrain, state.is_open_ended);
        let old = (state.grid.as_mut()).filter(|_| state.availability == Availability::Ready);
        let room = layout
            .fixed_origin(entity)
            .map_or(Room::Exact, |_| Room::ToSlide);
        let new_lattice = Lattice::new(area, layout.topology.map_type, layout.wrap, room);
        let kept_lattice = |grid: &Grid| {
            let is_alike = (grid.topology(), grid.wrap()) == (layout.topology, layout.wrap);
            let lattice = grid
                .lattice_for(area)
                .ok()
                .filter(|it| is_alike && it.wraps_alike(&grid.costmap.lattice))?;
            // How a grid that has slid numbers its cells depends on where it has been, and ties depend on that.
            let is_replayable = grid.costmap.lattice == new_lattice;
            ((grid.area() == area || !stale.is_replaced)
                && (is_replayable || mode == Mode::Fastest))
                .then_some(lattice)
        };
        let changes = match (old.as_deref().and_then(kept_lattice), old) {
            (Some(lattice), Some(grid)) => {
                let mut edits = self
                    .passages
                    .edits(entity, grid, &lattice, is_open_ended, reports);
                let mut rekinded = Vec::new();
                kinds.fit(area);
                for pos in stale.within(area) {
                    let (new, old) = (resolve(pos), grid.cost(pos).filter(|_| grid.contains(pos)));
                    if new.map(|it| it.cost) != old {
                        edits.push(new.map_or(Edit::Remove(pos), |it| Edit::Cost(pos, it.cost)));
                    }
                    let sight = new.and_then(|it| it.sight);
                    edits.extend((sight != grid.sight(pos)).then_some(Edit::Sight(pos, sight)));
                    rekinded.extend(
                        set_kind(kinds, pos, new.map(|it| it.terrain).unwrap_or_default())
                            .then_some(pos),
                    );
                }
                if rekinded.is_empty() && edits.is_empty() && grid.area() == area {
                    return;
                }
                self.changed.insert(entity, rekinded);
                grid.edit_on(lattice, &edits)
                    .expect("each edit was checked")
            }
            (_, old) => {
                *kinds = AreaTable::default();
                kinds.fit(area);
                let lattice = new_lattice;
                let tile = |pos| {
                    let tile = resolve(pos)?;
                    set_kind(kinds, pos, tile.terrain);
                    Some((tile.cost, tile.sight))
                };
                let mut grid =
                    Grid::on_lattice(lattice, layout.topology, tile).expect("no cost is 0");
                self.passages.forget_edits(entity);
                grid.edit(
                    self.passages
                        .edits(entity, &grid, &lattice, is_open_ended, reports),
                )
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

/// Returns whether that changed the cell's kind. The table stays blank while every kind is 0.
#[inline]
fn set_kind(kinds: &mut AreaTable<Terrain>, pos: TilePos, kind: Terrain) -> bool {
    let is_other = kinds.get(pos) != kind;
    if is_other {
        *kinds.get_mut(pos) = kind;
    }
    is_other
}

/// The cells of both grids whose costs differ.
fn differences(before: &Grid, after: &Grid) -> Vec<TileChange> {
    let compare = |pos| {
        let (old, new) = before.cost(pos).zip(after.cost(pos))?;
        (old != new).then_some(TileChange { pos, old, new })
    };
    after.positions().filter_map(compare).collect()
}

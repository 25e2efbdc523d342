//! Moving and resizing a grid's area.
//!
//! An area that fits the storage slides in place, at the price of the tiles that leave it. One that does
//! not gets new storage with room to spare, so the copying is amortised.

use std::sync::Arc;

use bevy::math::IRect;

use super::edit::{Changes, EditSlot, Write};
use crate::grid::{
    Costmap, Edit, FARTHEST, Grid, GridError, Lattice, Room, Wrap, positions_outside, size_of_area,
};

impl Grid {
    pub(crate) fn check_area(area: IRect) -> Result<(), GridError> {
        let size = size_of_area(area);
        Self::check_size(size.x.into(), size.y.into())?;
        let is_near =
            |corner: &[i32; 2]| corner.iter().all(|it| (-FARTHEST..=FARTHEST).contains(it));
        [area.min.into(), area.max.into()]
            .iter()
            .all(is_near)
            .then_some(())
            .ok_or(GridError::TooFar)
    }

    /// The same grid with its edges joined.
    ///
    /// # Errors
    /// [`GridError::CannotWrap`].
    pub fn with_wrap(mut self, wrap: Wrap) -> Result<Self, GridError> {
        wrap.check(self.size(), self.topology.map_type)?;
        let lattice = Lattice::new(self.area(), self.topology.map_type, wrap, Room::Exact);
        self.edit_on(lattice, &[])?;
        Ok(self)
    }

    /// The lattice that the grid would have with `area`.
    pub(crate) fn lattice_for(&self, area: IRect) -> Result<Lattice, GridError> {
        let (lattice, map_type) = (&self.costmap.lattice, self.topology.map_type);
        Self::check_area(area)?;
        lattice.wrap.check(size_of_area(area).into(), map_type)?;
        let grown = || Lattice::new(area, map_type, lattice.wrap, Room::ToSlide);
        Ok(lattice.slid_to(area).unwrap_or_else(grown))
    }

    /// Removes all that is outside `lattice`, and takes that as the grid's.
    pub(super) fn move_to(&mut self, lattice: Lattice, changes: &mut Changes) {
        let old = self.costmap.lattice;
        let cells = positions_outside(old.area(), lattice.area()).filter_map(|pos| old.cell(pos));
        let slots = cells.flat_map(|cell| [EditSlot::Tile(cell), EditSlot::Sight(cell)]);
        let lost = self
            .passages()
            .filter(|&edit| self.check(&lattice, edit).is_err());
        let slots = slots.chain(lost.filter_map(|edit| Some(self.resolve(&old, edit).ok()??.0)));
        let writes: Vec<Write> = slots
            .filter(|&slot| self.costmap.read(slot).is_some())
            .map(|slot| (slot, None))
            .collect();
        self.apply(&writes, changes);
        if lattice.shares_cells_with(&old) {
            Arc::make_mut(&mut self.costmap).lattice = lattice;
        } else {
            self.copy_to(lattice);
        }
    }

    fn copy_to(&mut self, lattice: Lattice) {
        let old = &*self.costmap;
        let mut new = Costmap::new(lattice, old.steps);
        new.unit_size = old.unit_size;
        for (from, to) in lattice
            .tiles()
            .filter_map(|(pos, to)| Some((old.lattice.cell(pos)?, to)))
        {
            for slot in [EditSlot::Tile, EditSlot::Sight] {
                new.store(slot(to), old.read(slot(from)));
            }
        }
        for (slot, content) in self
            .passages()
            .filter_map(|edit| self.resolve(&lattice, edit).ok()?)
        {
            new.store(slot, content);
        }
        new.refresh_all();
        self.indexes.copy_to(&old.lattice, &new);
        self.costmap = Arc::new(new);
    }

    /// The edits that would give another grid this one's links, forbidden steps and edge costs.
    pub(crate) fn passages(&self) -> impl Iterator<Item = Edit> {
        let forbidden = self
            .forbidden_steps()
            .map(|(from, to)| Edit::Forbid(from, to));
        let tolled = self
            .edge_costs()
            .map(|(from, to, toll)| Edit::EdgeCost(from, to, toll));
        self.links().map(Edit::Link).chain(forbidden).chain(tolled)
    }
}

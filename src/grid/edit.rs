//! Changing a grid, and keeping what is derived from it in step.

use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::SmallVec;

use crate::grid::{Cell, Dir, Dirs, Effect, Grid, GridError, Link, Regions, TileChange, TileCost};

/// One change to a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Gives a tile a cost.
    Cost(TilePos, TileCost),
    /// Adds a link, or changes its toll.
    Link(Link),
    /// Removes the link from the first tile to the second.
    Unlink(TilePos, TilePos),
    /// Forbids the step from the first tile to its neighbour, the second. A thin wall is two of
    /// these. Diagonals treat a forbidden edge step as they do a wall's corner.
    Forbid(TilePos, TilePos),
    /// Undoes [`Edit::Forbid`].
    Allow(TilePos, TilePos),
}

impl From<(TilePos, TileCost)> for Edit {
    fn from((pos, cost): (TilePos, TileCost)) -> Self {
        Self::Cost(pos, cost)
    }
}

impl From<Link> for Edit {
    fn from(link: Link) -> Self {
        Self::Link(link)
    }
}

/// What an edit writes to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EditSlot {
    Cost(Cell),
    Link(Cell, Cell),
    Step(Cell, Cell),
}

/// A slot's content: a cost, a toll or 0 for a forbidden step; `None` for a wall, no link or an
/// allowed step.
type SlotValue = Option<u8>;

impl Grid {
    /// Gives one tile a cost, and returns whether that changed it.
    ///
    /// # Errors
    /// As [`Self::edit`].
    pub fn set(&mut self, pos: TilePos, cost: TileCost) -> Result<bool, GridError> {
        Ok(!self.edit([(pos, cost)])?.is_empty())
    }

    /// Applies a batch of edits as one version, and returns the tiles whose cost changed.
    ///
    /// Of several edits to one thing the last counts. If any edit is refused, none is applied.
    ///
    /// # Errors
    /// A position off the map, a cost of 0, a step between tiles that are not neighbours, or a bad link.
    pub fn edit(
        &mut self,
        edits: impl IntoIterator<Item: Into<Edit>>,
    ) -> Result<Vec<TileChange>, GridError> {
        let writes = edits.into_iter().map(|edit| self.resolve(edit.into()));
        let mut writes = writes.collect::<Result<SmallVec<[_; 4]>, _>>()?;
        writes.reverse();
        writes.sort_by_key(|&(slot, _)| slot);
        writes.dedup_by_key(|&mut (slot, _)| slot);
        writes.retain(|&mut (slot, content)| self.read(slot) != content);
        let links = |test: &dyn Fn(EditSlot, SlotValue) -> bool| {
            let links = writes
                .iter()
                .filter(|(slot, _)| matches!(slot, EditSlot::Link(..)));
            links
                .filter(|&&(slot, content)| test(slot, content))
                .count()
        };
        let added = links(&|slot, _| self.read(slot).is_none());
        let removed = links(&|_, content| content.is_none());
        if self.costmap.passages.link_count() + added - removed > Self::MAX_LINKS {
            return Err(GridError::TooManyLinks);
        }
        Ok(if writes.is_empty() {
            Vec::new()
        } else {
            self.apply(&writes)
        })
    }

    /// Whether [`Grid::edit`] would refuse `edit` on its own.
    pub(crate) fn check(&self, edit: Edit) -> Result<(), GridError> {
        self.resolve(edit).map(drop)
    }

    fn resolve(&self, edit: Edit) -> Result<(EditSlot, SlotValue), GridError> {
        let cell = |pos| self.costmap.lattice.cell(pos).ok_or(GridError::OffMap(pos));
        let step = |from, to| {
            let cells = (cell(from)?, cell(to)?);
            match self.costmap.lattice.direction(from, to) {
                Some(dir) if self.costmap.steps.dirs.has(dir) => {
                    Ok(EditSlot::Step(cells.0, cells.1))
                }
                _ => Err(GridError::NotNeighbours(from, to)),
            }
        };
        Ok(match edit {
            Edit::Cost(pos, cost) if cost.is_zero() => return Err(GridError::ZeroCost(pos)),
            Edit::Cost(pos, cost) => (EditSlot::Cost(cell(pos)?), cost.get()),
            Edit::Link(link) if link.from == link.to => {
                return Err(GridError::LinkToItself(link.to));
            }
            Edit::Link(link) => (
                EditSlot::Link(cell(link.from)?, cell(link.to)?),
                Some(link.toll),
            ),
            Edit::Unlink(from, to) => (EditSlot::Link(cell(from)?, cell(to)?), None),
            Edit::Forbid(from, to) => (step(from, to)?, Some(0)),
            Edit::Allow(from, to) => (step(from, to)?, None),
        })
    }

    fn dir(&self, from: Cell, to: Cell) -> Dir {
        Dir::towards(self.costmap.lattice.coords(to) - self.costmap.lattice.coords(from))
    }

    fn read(&self, slot: EditSlot) -> SlotValue {
        let passages = &self.costmap.passages;
        match slot {
            EditSlot::Cost(cell) => TileCost::from_byte(self.costmap.cost(cell)).get(),
            EditSlot::Link(from, to) => passages.toll(from, to),
            EditSlot::Step(from, to) => passages
                .forbidden(from)
                .has(self.dir(from, to))
                .then_some(0),
        }
    }

    fn apply(&mut self, writes: &[(EditSlot, SlotValue)]) -> Vec<TileChange> {
        let lattice = self.costmap.lattice;
        let wholesale = writes.len() > lattice.wholesale_count();
        let mut changes = Vec::new();
        let mut effects = SmallVec::<[(Cell, Effect); 4]>::new();
        for &(slot, content) in writes {
            let (from, to, effect) = match slot {
                EditSlot::Cost(cell) => {
                    let change = self.write_cost(cell, content.unwrap_or(0), wholesale);
                    effects.push((cell, change.effect()));
                    changes.push(change);
                    continue;
                }
                EditSlot::Link(from, to) => (from, to, self.write_link(from, to, content)),
                EditSlot::Step(from, to) => (from, to, self.write_step(from, to, content)),
            };
            for cell in [from, to] {
                Arc::make_mut(&mut self.costmap).refresh_block(cell);
                self.indexes.regions.note_change(&lattice, cell);
                effects.push((cell, effect));
            }
        }
        if wholesale {
            Arc::make_mut(&mut self.costmap).refresh_all();
            self.indexes.regions = Regions::new(&self.costmap);
        }
        let has_walls = changes.iter().any(|change| change.new.is_wall());
        self.indexes.settle(&self.costmap, &effects, has_walls);
        let effects = effects
            .iter()
            .map(|&(cell, effect)| (lattice.pos(cell), effect));
        self.log.record(effects);
        changes
    }

    fn write_cost(&mut self, cell: Cell, cost: u8, wholesale: bool) -> TileChange {
        let costmap = Arc::make_mut(&mut self.costmap);
        let change = TileChange {
            pos: costmap.lattice.pos(cell),
            old: TileCost::from_byte(costmap.cost(cell)),
            new: TileCost::from_byte(cost),
        };
        costmap.write(cell, cost);
        if !wholesale {
            costmap.refresh_block(cell);
            let flipped = change.old.is_wall() != change.new.is_wall();
            if flipped {
                self.indexes.regions.note_flip(costmap, cell);
            }
        }
        change
    }

    fn write_link(&mut self, from: Cell, to: Cell, toll: SlotValue) -> Effect {
        let passages = Arc::make_mut(&mut Arc::make_mut(&mut self.costmap).passages);
        let old = passages.toll(from, to);
        passages.set_link(from, to, toll);
        if toll.is_some_and(|toll| old.is_none_or(|old| toll < old)) {
            return Effect::Opened;
        }
        self.indexes.landmarks.note_cut();
        Effect::Costlier
    }

    fn write_step(&mut self, from: Cell, to: Cell, forbidden: SlotValue) -> Effect {
        let step = Dirs::of(self.dir(from, to));
        let passages = Arc::make_mut(&mut Arc::make_mut(&mut self.costmap).passages);
        let others = passages.forbidden(from) & !step;
        let (dirs, effect) = match forbidden {
            Some(_) => (others | step, Effect::Costlier),
            None => (others, Effect::Opened),
        };
        passages.set_forbidden(from, dirs);
        effect
    }
}

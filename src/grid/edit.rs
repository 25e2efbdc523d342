//! Changing a grid, and keeping what is derived from it in step.

use std::sync::Arc;

use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::SmallVec;

use super::{Cell, Dir, Dirs, Effect, Grid, GridError, Link, Regions, TileChange, TileCost};

/// One change to a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
enum Slot {
    Cost(Cell),
    Link(Cell, Cell),
    Step(Cell, Cell),
}

/// A slot's content: a cost, a toll or 0 for a forbidden step; `None` for a wall, no link or an
/// allowed step.
type Content = Option<u8>;

impl Grid {
    /// Gives one tile a cost, and returns whether that changed it.
    pub fn set(&mut self, pos: TilePos, cost: TileCost) -> Result<bool, GridError> {
        Ok(!self.edit([(pos, cost)])?.is_empty())
    }

    /// Applies a batch of edits as one version, and returns the tiles whose cost changed.
    ///
    /// Of several edits to one thing the last counts. If any edit is refused, none is applied.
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
        let links = |test: &dyn Fn(Slot, Content) -> bool| {
            let links = writes
                .iter()
                .filter(|(slot, _)| matches!(slot, Slot::Link(..)));
            links
                .filter(|&&(slot, content)| test(slot, content))
                .count()
        };
        let added = links(&|slot, _| self.read(slot).is_none());
        let removed = links(&|_, content| content.is_none());
        if self.plane.passages.link_count() + added - removed > Self::MAX_LINKS {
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

    fn resolve(&self, edit: Edit) -> Result<(Slot, Content), GridError> {
        let cell = |pos| self.plane.lattice.cell(pos).ok_or(GridError::OffMap(pos));
        let step = |from, to| {
            let cells = (cell(from)?, cell(to)?);
            match self.plane.lattice.direction(from, to) {
                Some(dir) if self.plane.steps.dirs.has(dir) => Ok(Slot::Step(cells.0, cells.1)),
                _ => Err(GridError::NotNeighbours(from, to)),
            }
        };
        Ok(match edit {
            Edit::Cost(pos, cost) if cost.is_zero() => return Err(GridError::ZeroCost(pos)),
            Edit::Cost(pos, cost) => (Slot::Cost(cell(pos)?), cost.get()),
            Edit::Link(link) if link.from == link.to => {
                return Err(GridError::LinkToItself(link.to));
            }
            Edit::Link(link) => (
                Slot::Link(cell(link.from)?, cell(link.to)?),
                Some(link.toll),
            ),
            Edit::Unlink(from, to) => (Slot::Link(cell(from)?, cell(to)?), None),
            Edit::Forbid(from, to) => (step(from, to)?, Some(0)),
            Edit::Allow(from, to) => (step(from, to)?, None),
        })
    }

    fn dir(&self, from: Cell, to: Cell) -> Dir {
        Dir::towards(self.plane.lattice.coords(to) - self.plane.lattice.coords(from))
    }

    fn read(&self, slot: Slot) -> Content {
        let passages = &self.plane.passages;
        match slot {
            Slot::Cost(cell) => TileCost::from_byte(self.plane.cost(cell)).get(),
            Slot::Link(from, to) => passages.toll(from, to),
            Slot::Step(from, to) => passages
                .forbidden(from)
                .has(self.dir(from, to))
                .then_some(0),
        }
    }

    fn apply(&mut self, writes: &[(Slot, Content)]) -> Vec<TileChange> {
        let lattice = self.plane.lattice;
        // Past this, one pass over the map is quicker than a block for each edit.
        let wholesale = writes.len() > lattice.tile_count() / 8 + 8;
        let mut changes = Vec::new();
        let mut effects = SmallVec::<[(Cell, Effect); 4]>::new();
        for &(slot, content) in writes {
            let (from, to, effect) = match slot {
                Slot::Cost(cell) => {
                    let change = self.write_cost(cell, content.unwrap_or(0), wholesale);
                    effects.push((cell, change.effect()));
                    changes.push(change);
                    continue;
                }
                Slot::Link(from, to) => (from, to, self.write_link(from, to, content)),
                Slot::Step(from, to) => (from, to, self.write_step(from, to, content)),
            };
            for cell in [from, to] {
                Arc::make_mut(&mut self.plane).refresh_block(cell);
                self.regions.note_change(&lattice, cell);
                effects.push((cell, effect));
            }
        }
        if wholesale {
            Arc::make_mut(&mut self.plane).refresh_all();
            self.regions = Regions::new(&self.plane);
        }
        let has_parted = self.regions.settle(&self.plane);
        if has_parted && changes.iter().any(|change| change.new.is_wall()) {
            self.landmarks.note_cut();
        }
        self.landmarks.note(&self.plane, &effects);
        let effects = effects
            .iter()
            .map(|&(cell, effect)| (lattice.pos(cell), effect));
        self.history.record(effects);
        changes
    }

    fn write_cost(&mut self, cell: Cell, cost: u8, wholesale: bool) -> TileChange {
        let plane = Arc::make_mut(&mut self.plane);
        let change = TileChange {
            pos: plane.lattice.pos(cell),
            old: TileCost::from_byte(plane.cost(cell)),
            new: TileCost::from_byte(cost),
        };
        plane.write(cell, cost);
        if !wholesale {
            plane.refresh_block(cell);
            let flipped = change.old.is_wall() != change.new.is_wall();
            if flipped {
                self.regions.note_flip(plane, cell);
            }
        }
        change
    }

    fn write_link(&mut self, from: Cell, to: Cell, toll: Content) -> Effect {
        let passages = Arc::make_mut(&mut Arc::make_mut(&mut self.plane).passages);
        let old = passages.toll(from, to);
        passages.set_link(from, to, toll);
        if toll.is_some_and(|toll| old.is_none_or(|old| toll < old)) {
            return Effect::Opened;
        }
        self.landmarks.note_cut();
        Effect::Dearer
    }

    fn write_step(&mut self, from: Cell, to: Cell, forbidden: Content) -> Effect {
        let step = Dirs::of(self.dir(from, to));
        let passages = Arc::make_mut(&mut Arc::make_mut(&mut self.plane).passages);
        let others = passages.forbidden(from) & !step;
        let (dirs, effect) = match forbidden {
            Some(_) => (others | step, Effect::Dearer),
            None => (others, Effect::Opened),
        };
        passages.set_forbidden(from, dirs);
        effect
    }
}

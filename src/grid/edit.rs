//! Changing a grid, and keeping what is derived from it in step.

use std::sync::Arc;

use bevy::math::IRect;
use bevy_ecs_tilemap::tiles::TilePos;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::grid::{
    Cell, Costmap, Dir, Dirs, Effect, Grid, GridError, Lattice, Link, Sight, TileChange, TileCost,
};

/// Past this many writes, each cell that they touch is refreshed once, after them all.
const MANY_WRITES: usize = 256;

/// One change to a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Gives a tile a cost. It adds the tile, if there was none.
    Cost(TilePos, TileCost),
    /// Takes a tile away, as between floors or where a chunk is not loaded. Unlike a wall, no profile
    /// opens the gap, and no range, nearness or sight is measured across it.
    Remove(TilePos),
    /// Moves or resizes the grid to this box of positions, both corners included, before the batch's
    /// other edits. What is left outside is removed, and what comes inside has no tiles yet.
    Area(IRect),
    /// Says whether a tile can be seen across. With `None`, only if it is open.
    Sight(TilePos, Option<Sight>),
    /// Has the step from the first tile to its neighbour, the second, cost this much extra. A river
    /// is two of these, and 0 undoes one. A diagonal pays for the cheaper way round its corner.
    EdgeCost(TilePos, TilePos, u8),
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
pub(super) enum EditSlot {
    /// It holds the cost, or 0 for a wall.
    Tile(Cell),
    Sight(Cell),
    /// It holds the toll.
    Link(Cell, Cell),
    /// It holds 0 if the step is forbidden.
    Step(Cell, Dir),
    EdgeCost(Cell, Dir),
}

/// A slot, and its content. An empty one has no tile, link or other mark.
pub(super) type Write = (EditSlot, Option<u8>);

/// What one version has changed.
#[derive(Default)]
pub(super) struct Changes {
    tiles: Vec<TileChange>,
    logged: SmallVec<[(TilePos, Effect); 4]>,
}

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
    /// A position off the map, a cost of 0, a step between tiles that are not neighbours, or a bad link or area.
    pub fn edit(
        &mut self,
        edits: impl IntoIterator<Item: Into<Edit>>,
    ) -> Result<Vec<TileChange>, GridError> {
        let edits: SmallVec<[Edit; 4]> = edits.into_iter().map(Into::into).collect();
        let area = edits.iter().rev().find_map(|edit| match edit {
            Edit::Area(area) => Some(*area),
            _ => None,
        });
        let lattice = area.map_or(Ok(self.costmap.lattice), |area| self.lattice_for(area))?;
        self.edit_on(lattice, &edits)
    }

    /// As [`Self::edit`], with `lattice` in place of any [`Edit::Area`].
    pub(crate) fn edit_on(
        &mut self,
        lattice: Lattice,
        edits: &[Edit],
    ) -> Result<Vec<TileChange>, GridError> {
        let mut writes = SmallVec::<[Write; 4]>::with_capacity(edits.len());
        for &edit in edits {
            writes.extend(self.resolve(&lattice, edit)?);
        }
        writes.sort_by_key(|&(slot, _)| slot);
        writes.dedup_by(|later, kept| {
            if later.0 == kept.0 {
                *kept = *later;
            }
            later.0 == kept.0
        });
        if self.link_count_after(&lattice, &writes) > Self::MAX_LINKS {
            return Err(GridError::TooManyLinks);
        }
        let (old, mut changes) = (self.costmap.lattice, Changes::default());
        if lattice != old {
            self.move_to(lattice, &mut changes);
        }
        self.apply(&writes, &mut changes);
        if !lattice.wraps_alike(&old) {
            self.log.record_everything();
        } else if lattice != old || !changes.logged.is_empty() {
            self.log.record(changes.logged.into_iter());
            self.log.fit(lattice.area());
        }
        Ok(changes.tiles)
    }

    fn link_count_after(&self, lattice: &Lattice, writes: &[Write]) -> usize {
        let Costmap {
            lattice: old,
            passages,
            ..
        } = &*self.costmap;
        let is_kept = |cell| lattice.contains(old.pos(cell));
        let kept = if lattice == old {
            passages.link_count()
        } else {
            passages
                .links()
                .filter(|link| is_kept(link.0) && is_kept(link.1))
                .count()
        };
        writes.iter().fold(kept, |count, &(slot, toll)| {
            let EditSlot::Link(from, to) = slot else {
                return count;
            };
            let ends = old.cell(lattice.pos(from)).zip(old.cell(lattice.pos(to)));
            let existed = ends
                .and_then(|(from, to)| passages.toll(from, to))
                .is_some();
            count + usize::from(toll.is_some()) - usize::from(existed)
        })
    }

    /// Whether `edit` would be refused on `lattice`.
    pub(crate) fn check(&self, lattice: &Lattice, edit: Edit) -> Result<(), GridError> {
        self.resolve(lattice, edit).map(drop)
    }

    #[inline]
    pub(super) fn resolve(
        &self,
        lattice: &Lattice,
        edit: Edit,
    ) -> Result<Option<Write>, GridError> {
        let cell = |pos| lattice.cell(pos).ok_or(GridError::OffMap(pos));
        let step = |from, to, slot: fn(Cell, Dir) -> EditSlot| {
            let (start, _) = (cell(from)?, cell(to)?);
            let dir = lattice
                .direction(from, to)
                .filter(|&dir| self.costmap.steps.dirs.has(dir));
            Ok(slot(start, dir.ok_or(GridError::NotNeighbours(from, to))?))
        };
        Ok(Some(match edit {
            Edit::Area(_) => return Ok(None),
            Edit::Cost(pos, cost) if cost.is_zero() => return Err(GridError::ZeroCost(pos)),
            Edit::Cost(pos, cost) => (EditSlot::Tile(cell(pos)?), Some(cost.to_byte())),
            Edit::Remove(pos) => (EditSlot::Tile(cell(pos)?), None),
            Edit::Sight(pos, sight) => (EditSlot::Sight(cell(pos)?), sight.map(|it| it as u8)),
            Edit::Link(link) if link.from == link.to => {
                return Err(GridError::LinkToItself(link.to));
            }
            Edit::Link(link) => (
                EditSlot::Link(cell(link.from)?, cell(link.to)?),
                Some(link.toll),
            ),
            Edit::Unlink(from, to) => (EditSlot::Link(cell(from)?, cell(to)?), None),
            Edit::Forbid(from, to) => (step(from, to, EditSlot::Step)?, Some(0)),
            Edit::Allow(from, to) => (step(from, to, EditSlot::Step)?, None),
            Edit::EdgeCost(from, to, toll) => (
                step(from, to, EditSlot::EdgeCost)?,
                (toll > 0).then_some(toll),
            ),
        }))
    }

    /// Makes `writes`, each to a slot of its own, and brings the costmap and the indexes up to date.
    pub(super) fn apply(&mut self, writes: &[Write], changes: &mut Changes) {
        let Some(first) = writes
            .iter()
            .position(|&(slot, content)| self.costmap.read(slot) != content)
        else {
            return;
        };
        let (costmap, regions) = (Arc::make_mut(&mut self.costmap), &mut self.indexes.regions);
        let (lattice, mut has_walls) = (costmap.lattice, false);
        let mut stale =
            (writes.len() > MANY_WRITES).then(|| FixedBitSet::with_capacity(lattice.len()));
        let mut effects = SmallVec::<[(Cell, Effect); 4]>::new();
        for &(slot, new) in &writes[first..] {
            let old = costmap.read(slot);
            if old == new {
                continue;
            }
            costmap.store(slot, new);
            let (ends, effect) = match slot {
                EditSlot::Sight(cell) => {
                    changes.logged.push((lattice.pos(cell), Effect::Reshaped));
                    continue;
                }
                EditSlot::Tile(cell) => {
                    let [was, is] = [old, new].map(|it| TileCost::from_byte(it.unwrap_or(0)));
                    let change = TileChange {
                        pos: lattice.pos(cell),
                        old: was,
                        new: is,
                    };
                    changes.tiles.extend((was != is).then_some(change));
                    has_walls |= is.is_wall();
                    if stale.is_none() {
                        costmap.refresh_block(cell);
                        if was.is_wall() != is.is_wall() {
                            regions.note_flip(costmap, cell);
                        }
                    }
                    (
                        &[cell][..],
                        old.and(new).map_or(Effect::Reshaped, |_| change.effect()),
                    )
                }
                EditSlot::Link(from, to) if new.is_some() && (old.is_none() || new < old) => {
                    (&[from, to][..], Effect::Opened)
                }
                EditSlot::Link(from, to) => {
                    self.indexes.landmarks.note_cut();
                    (&[from, to][..], Effect::Costlier)
                }
                EditSlot::Step(from, dir) | EditSlot::EdgeCost(from, dir) => (
                    &[from, lattice.step(from, dir)][..],
                    if new < old {
                        Effect::Opened
                    } else {
                        Effect::Costlier
                    },
                ),
            };
            for &cell in ends {
                effects.push((cell, effect));
                changes.logged.push((lattice.pos(cell), effect));
                if let Some(stale) = &mut stale {
                    lattice
                        .block(cell)
                        .iter()
                        .for_each(|near| stale.insert(near.index()));
                } else if ends.len() > 1 {
                    costmap.refresh_block(cell);
                    regions.note_change(&lattice, cell);
                }
            }
        }
        for cell in stale
            .iter()
            .flat_map(FixedBitSet::ones)
            .map(|index| Cell(index as u32))
        {
            costmap.refresh(cell);
            regions.note_cell(&lattice, cell);
        }
        self.indexes.settle(&self.costmap, &effects, has_walls);
    }
}

impl Costmap {
    #[inline]
    pub(super) fn read(&self, slot: EditSlot) -> Option<u8> {
        let passages = &self.passages;
        match slot {
            EditSlot::Tile(cell) => {
                Some(self.cost(cell)).filter(|&cost| cost != 0 || self.ground.contains(cell))
            }
            EditSlot::Sight(cell) => self.ground.sight(cell).map(|sight| sight as u8),
            EditSlot::Link(from, to) => passages.toll(from, to),
            EditSlot::Step(from, dir) => passages.forbidden(from).has(dir).then_some(0),
            EditSlot::EdgeCost(from, dir) => {
                Some(passages.edge_cost(from, dir)).filter(|&toll| toll > 0)
            }
        }
    }

    /// What follows from the content is out of date until the cells around it are refreshed.
    #[inline]
    pub(super) fn store(&mut self, slot: EditSlot, content: Option<u8>) {
        match slot {
            EditSlot::Tile(cell) => {
                self.ground.set(cell, content.is_some());
                self.write(cell, content.unwrap_or(0));
            }
            EditSlot::Sight(cell) => {
                let sight = content.map(|it| [Sight::Clear, Sight::Blocked][usize::from(it)]);
                self.ground.set_sight(cell, sight);
            }
            EditSlot::Link(from, to) => {
                Arc::make_mut(&mut self.passages).set_link(from, to, content)
            }
            EditSlot::Step(from, dir) => {
                let others = self.passages.forbidden(from) & !Dirs::of(dir);
                let dirs = others | Dirs::of(dir).only_if(content.is_some());
                Arc::make_mut(&mut self.passages).set_forbidden(from, dirs);
            }
            EditSlot::EdgeCost(from, dir) => {
                Arc::make_mut(&mut self.passages).set_edge_cost(from, dir, content.unwrap_or(0))
            }
        }
    }
}

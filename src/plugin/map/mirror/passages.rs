//! The links, forbidden steps and edge costs that components ask for.

use std::collections::{BTreeMap, BTreeSet};

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Edit, Grid, GridError, Lattice, Link},
    plugin::{Check, NavPassage, Passage, Removals, Reports},
};

#[derive(SystemParam)]
pub(crate) struct ChangedPassages<'w, 's> {
    written: Query<'w, 's, (Entity, &'static NavPassage), Changed<NavPassage>>,
    removals: Removals<'w, 's, NavPassage>,
}

/// One direction of a passage. Several components may ask for the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Crossing {
    Link(TilePos, TilePos),
    Forbidden(TilePos, TilePos),
    Tolled(TilePos, TilePos),
}

impl Crossing {
    /// Those that `passage` asks for, each with its toll.
    fn of(passage: Passage) -> impl Iterator<Item = (Self, u8)> {
        let link = |link: Link| (Self::Link(link.from, link.to), link.toll);
        let step = |from, to| (Self::Forbidden(from, to), 0);
        let (there, back) = match passage {
            Passage::OneWayLink(one) => (link(one), None),
            Passage::TwoWayLink(one) => (link(one), Some(link(one.reversed()))),
            Passage::ForbiddenStep(a, b) => (step(a, b), None),
            Passage::ThinWall(a, b) => (step(a, b), Some(step(b, a))),
            Passage::OneWayEdgeCost(a, b, toll) => ((Self::Tolled(a, b), toll), None),
            Passage::EdgeCost(a, b, toll) => {
                ((Self::Tolled(a, b), toll), Some((Self::Tolled(b, a), toll)))
            }
        };
        [there].into_iter().chain(back)
    }

    fn is_link(self) -> bool {
        matches!(self, Self::Link(..))
    }

    /// The edit that makes it at `toll`, or with none takes it away.
    fn edit(self, toll: Option<u8>) -> Edit {
        match (self, toll) {
            (Self::Link(from, to), Some(toll)) => Link::new(from, to).with_toll(toll).into(),
            (Self::Link(from, to), None) => Edit::Unlink(from, to),
            (Self::Forbidden(from, to), Some(_)) => Edit::Forbid(from, to),
            (Self::Forbidden(from, to), None) => Edit::Allow(from, to),
            (Self::Tolled(from, to), toll) => Edit::EdgeCost(from, to, toll.unwrap_or(0)),
        }
    }
}

/// Every passage as it was last seen.
#[derive(Default)]
pub(crate) struct KnownPassages {
    owners: EntityHashMap<Entity>,
    grids: EntityHashMap<OnGrid>,
}

#[derive(Default)]
struct OnGrid {
    passages: BTreeMap<Entity, Passage>,
    /// Those that the grid has yet to take or refuse.
    offered: BTreeSet<Entity>,
    /// What those that it took ask for, with the toll and the bits of the entity that asks.
    taken: BTreeSet<(Crossing, u8, u64)>,
    link_count: usize,
    /// The links refused for want of room, which are taken when there is some.
    surplus: BTreeSet<Entity>,
    /// Where the grid may differ from `taken`.
    unsure: Vec<Crossing>,
}

impl KnownPassages {
    pub fn note(&mut self, changed: &mut ChangedPassages) {
        for entity in changed.removals.take() {
            self.forget(entity);
        }
        for (entity, passage) in &changed.written {
            self.forget(entity);
            self.owners.insert(entity, passage.grid);
            let on_grid = self.grids.entry(passage.grid).or_default();
            on_grid.passages.insert(entity, passage.kind);
            on_grid.offered.insert(entity);
        }
    }

    fn forget(&mut self, entity: Entity) {
        if let Some(grid) = self.owners.remove(&entity)
            && let Some(on_grid) = self.grids.get_mut(&grid)
            && let Some(passage) = on_grid.passages.remove(&entity)
        {
            on_grid.offered.remove(&entity);
            on_grid.give_up(entity, passage);
        }
    }

    /// Forgets the grids that no passage names, once they have had their edits or are gone.
    pub fn tidy(&mut self, is_grid: impl Fn(Entity) -> bool) {
        self.grids.retain(|&grid, on_grid| {
            !on_grid.passages.is_empty() || (!on_grid.unsure.is_empty() && is_grid(grid))
        });
    }

    /// Each entity that passages name as their grid, with those passages.
    pub fn by_grid(&self) -> impl Iterator<Item = (Entity, impl Iterator<Item = Entity>)> {
        (self.grids.iter()).map(|(&grid, on_grid)| (grid, on_grid.passages.keys().copied()))
    }

    /// Takes note that `owner` has made its grid anew, with no passages.
    pub fn forget_edits(&mut self, owner: Entity) {
        if let Some(on_grid) = self.grids.get_mut(&owner) {
            *on_grid = OnGrid {
                offered: on_grid.passages.keys().copied().collect(),
                passages: core::mem::take(&mut on_grid.passages),
                ..default()
            };
        }
    }

    /// The edits that bring the passages of `grid`, the grid of `owner`, up to date as it takes `lattice`.
    /// If it `is_open_ended`, those with an end outside its area wait for that to be loaded.
    pub fn edits(
        &mut self,
        owner: Entity,
        grid: &Grid,
        lattice: &Lattice,
        is_open_ended: bool,
        reports: &mut Reports,
    ) -> Vec<Edit> {
        let Some(on_grid) = self.grids.get_mut(&owner) else {
            return Vec::new();
        };
        let check = |edit| grid.check(lattice, edit);
        if lattice.area() != grid.area() {
            let fits = |lattice, passage| {
                Crossing::of(passage).all(|it| grid.check(lattice, it.0.edit(None)).is_ok())
            };
            let all = on_grid
                .passages
                .iter()
                .map(|(&entity, &passage)| (entity, passage));
            for (entity, passage) in Vec::from_iter(
                all.filter(|it| fits(lattice, it.1) != fits(&grid.costmap.lattice, it.1)),
            ) {
                on_grid.give_up(entity, passage);
                on_grid.offered.insert(entity);
            }
        }
        for entity in core::mem::take(&mut on_grid.offered) {
            let fault = on_grid
                .take(entity, check)
                .err()
                .filter(|error| !(is_open_ended && matches!(error, GridError::OffMap(_))));
            if fault == Some(GridError::TooManyLinks) {
                on_grid.surplus.insert(entity);
            }
            reports.rejections.update(entity, Check::Passage, fault);
        }
        while let Some(&entity) = on_grid.surplus.first()
            && on_grid.take(entity, check).is_ok()
        {
            on_grid.surplus.pop_first();
        }
        (core::mem::take(&mut on_grid.unsure).into_iter())
            .map(|crossing| crossing.edit(on_grid.toll(crossing)))
            .filter(|&edit| check(edit).is_ok())
            .collect()
    }
}

impl OnGrid {
    fn give_up(&mut self, entity: Entity, passage: Passage) {
        self.surplus.remove(&entity);
        for (crossing, toll) in Crossing::of(passage) {
            if self.taken.remove(&(crossing, toll, entity.to_bits())) {
                self.link_count -= usize::from(crossing.is_link());
                self.unsure.push(crossing);
            }
        }
    }

    fn take(
        &mut self,
        entity: Entity,
        check: impl Fn(Edit) -> Result<(), GridError>,
    ) -> Result<(), GridError> {
        let passage = self.passages[&entity];
        let mut link_count = self.link_count;
        for (crossing, toll) in Crossing::of(passage) {
            check(crossing.edit(Some(toll)))?;
            link_count += usize::from(crossing.is_link());
        }
        if link_count > Grid::MAX_LINKS {
            return Err(GridError::TooManyLinks);
        }
        self.link_count = link_count;
        for (crossing, toll) in Crossing::of(passage) {
            self.taken.insert((crossing, toll, entity.to_bits()));
            self.unsure.push(crossing);
        }
        Ok(())
    }

    /// The cheapest of several links, and the greatest of several edge costs.
    fn toll(&self, crossing: Crossing) -> Option<u8> {
        let mut asked = self
            .taken
            .range((crossing, 0, 0)..=(crossing, u8::MAX, u64::MAX));
        let &(_, toll, _) = if crossing.is_link() {
            asked.next()
        } else {
            asked.next_back()
        }?;
        Some(toll)
    }
}

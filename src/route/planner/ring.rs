//! The cells within a range of steps of a tile.

use core::ops::RangeInclusive;

use bevy::math::IVec2;

use crate::{
    grid::{Cell, Costmap, SearchDirection, UnitSize},
    route::{Bounds, Cells, Goal, QueryView},
};

/// Where a unit is `min` to `max` steps from a tile, across open ground.
pub(crate) struct Ring<'a> {
    view: QueryView<'a>,
    /// Where the unit would cover the target: distances are from the nearest tile under it.
    covering: Bounds,
    min: u32,
    max: u32,
}

impl<'a> Ring<'a> {
    /// The ring of `goal`, if it is a range of steps from a tile of the map.
    pub fn of(view: QueryView<'a>, goal: &Goal) -> Option<Self> {
        let (target, size, min, max) = match *goal {
            Goal::Within { target, min, max } => (target, UnitSize::ONE, min, max),
            Goal::Around {
                target,
                size,
                min,
                max,
            } => (target, size, min, max),
            _ => return None,
        };
        let Costmap {
            lattice,
            steps,
            unit_size,
            ..
        } = view.costmap;
        let origin = lattice.coords(lattice.cell(target)?);
        let theirs = Bounds::around(size.offsets(*steps).map(|offset| origin + offset));
        let own = Bounds::around(unit_size.offsets(*steps));
        let covering = Bounds {
            min: theirs.min - own.max,
            max: theirs.max - own.min,
        };
        Some(Self {
            view,
            covering,
            min,
            max,
        })
    }

    pub fn contains(&self, cell: Cell) -> bool {
        (self.min..=self.max).contains(&self.distance(self.view.costmap.lattice.coords(cell)))
    }

    /// About the most cells that it has.
    pub fn area(&self) -> u64 {
        (2 * u64::from(self.max) + 1)
            .saturating_pow(2)
            .min(self.view.costmap.lattice.tile_count() as u64)
    }

    pub fn cells(&self) -> Cells {
        self.band(self.min..=self.max).collect()
    }

    /// The cells at which a path from `start` can first be in the ring: on either rim, at a link's
    /// exit, or on its first step. They are far fewer than all, and as good a goal.
    pub fn entrances(&self, start: Cell) -> Cells {
        let Costmap {
            lattice, passages, ..
        } = self.view.costmap;
        let lines = self.lines(self.max);
        let first = lattice.first_of_line(*lines.start());
        let (_, exits) = passages.exits_either_side_of(first, SearchDirection::Forward);
        let exits = (exits.map(|(exit, _)| exit))
            .take_while(|&exit| lines.contains(&lattice.coords(exit).y));
        let others = (lattice.block(start).into_iter())
            .filter(|&cell| self.view.is_open(cell))
            .chain(exits)
            .filter(|&cell| self.contains(cell));
        let rims = [self.min, self.max]
            .into_iter()
            .filter(|_| self.min <= self.max);
        let mut cells: Cells = (rims.flat_map(|rim| self.band(rim..=rim)).chain(others)).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    fn distance(&self, coords: IVec2) -> u32 {
        let (gap, steps) = (self.covering.gap(coords), self.view.costmap.steps);
        if steps.is_hex() {
            gap.max_element() as u32
        } else {
            steps.count(gap.x, gap.y)
        }
    }

    /// The lines of the map that have cells within `distance`.
    fn lines(&self, distance: u32) -> RangeInclusive<i32> {
        let (Bounds { min, max }, count) = (self.covering, self.view.costmap.lattice.extent().y);
        (min.y - reach(distance)).max(0)..=(max.y + reach(distance)).min(count - 1)
    }

    /// The cells of the map at these distances.
    fn band(&self, distances: RangeInclusive<u32>) -> impl Iterator<Item = Cell> {
        let (lattice, (min, max)) = (&self.view.costmap.lattice, distances.into_inner());
        let (low, high) = (
            self.covering.min.x - reach(max),
            self.covering.max.x + reach(max),
        );
        self.lines(max).flat_map(move |b| {
            let line = lattice.line(b);
            let (mut a, last) = (line.start.max(low), high.min(line.end - 1));
            core::iter::from_fn(move || {
                while a <= last {
                    // The distance changes by at most one a cell, so that many can be skipped.
                    let at = IVec2::new(a, b);
                    let distance = self.distance(at);
                    let off = min
                        .saturating_sub(distance)
                        .max(distance.saturating_sub(max));
                    a = a.saturating_add_unsigned(off.max(1));
                    if off == 0 {
                        return Some(lattice.cell_at(at));
                    }
                }
                None
            })
        })
    }
}

/// A distance as a difference of coordinates, with room to add to it.
fn reach(distance: u32) -> i32 {
    distance.min(1 << 30) as i32
}

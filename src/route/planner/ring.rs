//! The cells within a range of steps of a tile.

use core::{cell::OnceCell, ops::RangeInclusive};

use bevy::math::IVec2;

use crate::{
    grid::{Cell, Costmap, STEP, SearchDirection, overlap, positions_in},
    route::{
        Bounds, CELLS_PER_NODE, Cells, Goal, PackedParent, QueryView, StepRange, flood_ground, sees,
    },
    search::Seen,
};

/// Where a unit meets a [`StepRange`].
pub(crate) struct Ring<'a> {
    view: QueryView<'a>,
    range: StepRange,
    target: Cell,
    /// Where the unit would cover the target: distances are from the nearest tile under it.
    covering: Bounds,
    /// The steps from the target to each tile, if a gap in the ground is near enough to lengthen any.
    over_ground: OnceCell<Option<Seen<Cell, PackedParent>>>,
}

impl<'a> Ring<'a> {
    /// The ring of `goal`, if it is a range of steps from a tile of the map.
    pub fn of(view: QueryView<'a>, goal: &Goal) -> Option<Self> {
        let (
            range,
            Costmap {
                lattice,
                steps,
                unit_size,
                ..
            },
        ) = (goal.step_range()?, view.costmap);
        let target = view.costmap.ground_at(range.target)?;
        let origin = lattice.coords_of(range.target);
        let theirs = Bounds::around(range.size.offsets(*steps).map(|offset| origin + offset));
        let own = Bounds::around(unit_size.offsets(*steps));
        let covering = Bounds {
            min: theirs.min - own.max,
            max: theirs.max - own.min,
        };
        Some(Self {
            view,
            range,
            target,
            covering,
            over_ground: OnceCell::new(),
        })
    }

    /// Whether `cell`, which is open, is in the ring.
    pub fn contains(&self, cell: Cell) -> bool {
        let StepRange {
            min,
            max,
            needs_sight,
            ..
        } = self.range;
        let in_a_line = self.steps_in_a_line(cell);
        let steps = || {
            self.over_ground()
                .map_or(Some(in_a_line), |pool| self.steps_over_ground(pool, cell))
        };
        in_a_line <= max
            && steps().is_some_and(|steps| (min..=max).contains(&steps))
            && (!needs_sight || sees(self.view, cell, self.target))
    }

    /// About the work of [`Self::open_cells`].
    pub fn work(&self) -> u64 {
        let (radius, tiles) = (
            u64::from(self.range.max),
            self.view.costmap.lattice.tile_count() as u64,
        );
        let area = (2 * radius + 1).saturating_pow(2).min(tiles);
        let sight = u64::from(self.range.needs_sight) * radius.min(tiles.isqrt());
        area * (1 + sight) / CELLS_PER_NODE + self.over_ground().map_or(0, |_| area)
    }

    pub fn open_cells(&self) -> Cells {
        let least = self.over_ground().map_or(self.range.min, |_| 0);
        self.sifted(self.band(least..=self.range.max))
    }

    pub fn is_off_the_map(&self) -> bool {
        let distances = self.range.min..=self.range.max;
        !self
            .band(distances.clone())
            .any(|cell| distances.contains(&self.steps_in_a_line(cell)))
    }

    /// The open cells at which a path from `start` can first be in the ring: on either rim, at a link's
    /// exit, or on its first step. They are far fewer than all, and as good a goal. A ring with holes has none.
    pub fn entrances(&self, start: Cell) -> Cells {
        let (
            StepRange {
                min,
                max,
                needs_sight,
                ..
            },
            Costmap {
                lattice, passages, ..
            },
        ) = (self.range, self.view.costmap);
        if needs_sight || self.view.has_passed_tiles() || self.over_ground().is_some() {
            return Cells::new();
        }
        // Exits are in the order of their lines, unless those are in a ring buffer.
        let lines = (!lattice.has_seams()).then(|| self.lines(IVec2::ZERO, max));
        let first = lines.as_ref().map(|lines| {
            lattice.cell_at(IVec2::new(
                lattice.line(*lines.start()).start,
                *lines.start(),
            ))
        });
        let (_, exits) =
            passages.exits_either_side_of(first.unwrap_or_default(), SearchDirection::Forward);
        let exits = (exits.map(|(exit, _)| exit)).take_while(|&exit| {
            lines
                .as_ref()
                .is_none_or(|it| it.contains(&lattice.coords(exit).y))
        });
        let rims = [min, max].into_iter().flat_map(|rim| self.band(rim..=rim));
        self.sifted(rims.chain(lattice.block(start)).chain(exits))
    }

    /// Those of `cells` that are open and in the ring, once each.
    fn sifted(&self, cells: impl Iterator<Item = Cell>) -> Cells {
        let mut cells: Cells = cells
            .filter(|&cell| self.view.is_open(cell) && self.contains(cell))
            .collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    fn over_ground(&self) -> Option<&Seen<Cell, PackedParent>> {
        let (costmap, StepRange { size, max, .. }) = (self.view.costmap, self.range);
        let has_gap = || {
            !positions_in(overlap(self.range.area(costmap), costmap.lattice.area()))
                .all(|pos| costmap.ground_at(pos).is_some())
        };
        let flood = || {
            let under = size
                .offsets(costmap.steps)
                .filter_map(|offset| costmap.lattice.shifted(self.target, offset));
            let under = under.filter(|&cell| costmap.ground.contains(cell));
            flood_ground(
                costmap,
                under,
                |_| STEP,
                |_, distance| distance / STEP < max.into(),
            )
        };
        self.over_ground
            .get_or_init(|| (max > 1 && costmap.has_void() && has_gap()).then(flood))
            .as_ref()
    }

    fn steps_over_ground(&self, pool: &Seen<Cell, PackedParent>, cell: Cell) -> Option<u32> {
        let Costmap {
            lattice,
            steps,
            unit_size,
            ..
        } = self.view.costmap;
        let under = unit_size
            .offsets(*steps)
            .filter_map(|offset| Some(pool.0.get(&lattice.shifted(cell, offset)?)?.0.cost));
        Some((under.min()? / STEP) as u32)
    }

    fn steps_in_a_line(&self, cell: Cell) -> u32 {
        let lattice = &self.view.costmap.lattice;
        let coords = lattice.coords(cell);
        lattice
            .laps()
            .map(|lap| self.distance(coords + lap))
            .fold(u32::MAX, u32::min)
    }

    fn distance(&self, coords: IVec2) -> u32 {
        let (gap, steps) = (self.covering.gap(coords), self.view.costmap.steps);
        if steps.is_hex() {
            gap.max_element() as u32
        } else {
            steps.count(gap.x, gap.y)
        }
    }

    /// The lines of the map that have cells within `distance`, when they are moved by `lap`.
    fn lines(&self, lap: IVec2, distance: u32) -> RangeInclusive<i32> {
        let (Bounds { min, max }, all) = (self.covering, self.view.costmap.lattice.lines());
        (min.y - lap.y - reach(distance)).max(all.start)
            ..=(max.y - lap.y + reach(distance)).min(all.end - 1)
    }

    /// The cells of the area that are at these distances by some way round.
    fn band(&self, distances: RangeInclusive<u32>) -> impl Iterator<Item = Cell> {
        let (lattice, (min, max)) = (&self.view.costmap.lattice, distances.into_inner());
        let (low, high) = (
            self.covering.min.x - reach(max),
            self.covering.max.x + reach(max),
        );
        let lines = lattice
            .laps()
            .flat_map(move |lap| self.lines(lap, max).map(move |b| (lap, b)));
        lines.flat_map(move |(lap, b)| {
            let line = lattice.line(b);
            let (mut a, last) = (
                line.start.max(low - lap.x),
                (high - lap.x).min(line.end - 1),
            );
            core::iter::from_fn(move || {
                while a <= last {
                    // The distance changes by at most one a cell, so that many can be skipped.
                    let at = IVec2::new(a, b);
                    let distance = self.distance(at + lap);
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

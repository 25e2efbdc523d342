//! Distances on a map that wraps. Each point has an *image* for each lap of the map.

use bevy::math::{IRect, IVec2};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::grid::{Cell, EVERYWHERE, Lattice, SignedTilePos, Wrap, hex_distance};

impl Lattice {
    /// From one cell to the nearest image of another.
    #[inline]
    pub fn delta(&self, from: Cell, to: Cell) -> IVec2 {
        self.shortest(self.coords(to) - self.coords(from))
    }

    /// The shortest line that joins the same two points of the map as `line`.
    #[inline]
    pub fn shortest(&self, line: IVec2) -> IVec2 {
        // Every other image is at least half the map away on some axis, and so no nearer.
        if self.wrap == Wrap::None || 4 * line.abs().element_sum() < self.period().min_element() {
            return line;
        }
        let length = |line: &IVec2| {
            if self.is_hex {
                hex_distance(*line)
            } else {
                line.manhattan_distance(IVec2::ZERO)
            }
        };
        self.laps()
            .map(|lap| line + lap)
            .min_by_key(length)
            .unwrap_or(line)
    }

    /// What leads from a point to itself, and then to each of its images that can be the nearest to the map.
    pub fn laps(&self) -> impl Iterator<Item = IVec2> + Clone + use<> {
        let lap = |axis: IVec2| {
            self.coords_of(TilePos::from_signed(axis * self.period()))
                - self.coords_of(TilePos::default())
        };
        let counts = |wraps: bool| [0, -1, 1].into_iter().take(if wraps { 3 } else { 1 });
        let ([east, north], wraps) = (IVec2::AXES.map(lap), self.wrap.axes());
        counts(wraps.y).flat_map(move |y| counts(wraps.x).map(move |x| east * x + north * y))
    }

    /// A box around the tiles within `steps` of `area`, by any way round.
    pub fn near(&self, area: IRect, steps: u32) -> IRect {
        let reach = steps
            .saturating_mul(self.step_reach())
            .min(EVERYWHERE.max.x as u32) as i32;
        let (near, all) = (
            IRect {
                min: area.min - reach,
                max: area.max + reach,
            },
            self.area(),
        );
        let spills = self.wrap.axes() & (near.min.cmplt(all.min) | near.max.cmpgt(all.max));
        IRect {
            min: IVec2::select(spills, all.min, near.min),
            max: IVec2::select(spills, all.max, near.max),
        }
    }

    /// At least how many steps `pos` is from `area`, with no links.
    #[inline]
    pub fn steps_to(&self, pos: TilePos, area: IRect) -> u32 {
        let gap = (area.min - pos.signed()).max(pos.signed() - area.max);
        let other_way = self.period() - (area.max - area.min) - gap;
        let gap = IVec2::select(self.wrap.axes(), gap.min(other_way), gap);
        gap.max_element().max(0) as u32 / self.step_reach()
    }
}

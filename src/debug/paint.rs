//! The colour of each tile.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{SearchOverlay, Shading, colors::*};
use crate::{
    grid::{Grid, SignedTilePos, TileCost},
    plugin::GridState,
    route::Explored,
};

type Pixel = [u8; 4];

const CLEAR: Pixel = [0; 4];
/// A tile that this many routes cross has the lightest colour.
const HEAVIEST: u8 = 64;

/// The colour of an expanded tile, from 0 at the start to 1 at the costliest tile reached.
pub fn heat_color(heat: f32) -> Srgba {
    ramp(0.8 * heat)
}

/// Colours of the tuner's own, laid over an overlay's shading.
#[derive(Component, Clone, Default)]
pub(crate) struct Tints {
    pub area: IRect,
    /// One for each position of `area`, row by row.
    pub pixels: Vec<Pixel>,
}

impl Tints {
    /// None yet.
    pub fn over(grid: &Grid) -> Self {
        Self {
            area: grid.area(),
            pixels: vec![CLEAR; grid.size().count()],
        }
    }

    fn index(&self, pos: TilePos) -> Option<usize> {
        let local = pos.signed().wrapping_sub(self.area.min);
        self.area
            .contains(pos.signed())
            .then(|| local.y as usize * (self.area.width() as usize + 1) + local.x as usize)
    }

    pub fn set(&mut self, pos: TilePos, pixel: Pixel) {
        self.index(pos)
            .into_iter()
            .for_each(|index| self.pixels[index] = pixel);
    }
}

/// What a shading is made from, besides the grid.
pub(super) struct Sources<'a, 'b> {
    /// It has the kinds of the tiles.
    pub base: &'a GridState,
    pub routes: &'a mut dyn Iterator<Item = &'b [TilePos]>,
}

/// One pixel for each tile, row by row.
pub(super) fn paint(
    grid: &Grid,
    shading: Shading,
    sources: Sources,
    search: Option<&SearchOverlay>,
    tints: &Tints,
) -> Vec<Pixel> {
    let mut picture = Tints::over(grid);
    match shading {
        Shading::Off => {}
        Shading::Costs => picture.pixels = costs(grid),
        Shading::Regions => picture.pixels = regions(grid),
        Shading::Terrain => {
            let palette = palette(|kind| category(kind.into()));
            picture.pixels = grid
                .positions()
                .map(|pos| palette[usize::from(sources.base.terrain(pos).0)])
                .collect();
        }
        Shading::Traffic => traffic(&mut picture, sources.routes),
    }
    if grid.costmap.has_void() {
        grid.positions()
            .filter(|&pos| !grid.contains(pos))
            .for_each(|pos| picture.set(pos, CLEAR));
    }
    search
        .iter()
        .for_each(|search| heat(&mut picture, &search.explored));
    if tints.area == picture.area {
        let tinted = picture
            .pixels
            .iter_mut()
            .zip(&tints.pixels)
            .filter(|(_, tint)| **tint != CLEAR);
        tinted.for_each(|(pixel, tint)| *pixel = *tint);
    }
    picture.pixels
}

impl Shading {
    /// Its colours on `grid`, each with what it means.
    pub fn legend(self, grid: &Grid) -> Vec<(Srgba, String)> {
        let scale = |most: u8| {
            let doublings = (0..8)
                .map(|power| 1_u8 << power)
                .filter(move |&value| value < most);
            doublings
                .chain([most])
                .map(move |value| (on_log_scale(value, most), value.to_string()))
        };
        let wall = (WALL, "wall".to_owned());
        match self {
            Self::Off => Vec::new(),
            Self::Costs => scale(costliest(grid)).chain([wall]).collect(),
            Self::Regions => (0..3)
                .map(|index| (category(index), "a region".into()))
                .chain([wall])
                .collect(),
            Self::Terrain => (0..8)
                .map(|kind| (category(kind), kind.to_string()))
                .collect(),
            Self::Traffic => scale(HEAVIEST).collect(),
        }
    }
}

fn on_log_scale(value: u8, most: u8) -> Srgba {
    ramp(f32::from(value).log(most.into()))
}

fn costliest(grid: &Grid) -> u8 {
    grid.costmap.costliest().max(2)
}

fn costs(grid: &Grid) -> Vec<Pixel> {
    let (most, wall) = (costliest(grid), WALL.to_u8_array());
    let palette = palette(|cost| on_log_scale(cost, most));
    let pixel = |pos| {
        grid.cost(pos)
            .and_then(TileCost::get)
            .map_or(wall, |cost| palette[usize::from(cost)])
    };
    grid.positions().map(pixel).collect()
}

fn regions(grid: &Grid) -> Vec<Pixel> {
    // Colours go by order of appearance, as regions are numbered anew after each edit.
    let mut colors = BTreeMap::new();
    let mut run = (None, WALL.to_u8_array());
    let pixel = |pos| {
        let region = grid.region(pos);
        if region != run.0 {
            let next = category(colors.len());
            run = (
                region,
                region
                    .map_or(WALL, |region| *colors.entry(region).or_insert(next))
                    .to_u8_array(),
            );
        }
        run.1
    };
    grid.positions().map(pixel).collect()
}

fn traffic<'a>(picture: &mut Tints, routes: impl Iterator<Item = &'a [TilePos]>) {
    let mut counts = vec![0_u8; picture.pixels.len()];
    for index in routes.flatten().filter_map(|&pos| picture.index(pos)) {
        counts[index] = counts[index].saturating_add(1);
    }
    let palette = palette(|count| {
        if count == 0 {
            Srgba::NONE
        } else {
            on_log_scale(count, HEAVIEST)
        }
    });
    picture.pixels = counts
        .into_iter()
        .map(|count| palette[usize::from(count)])
        .collect();
}

fn heat(picture: &mut Tints, explored: &[Explored]) {
    let costliest = explored.iter().map(|tile| tile.cost).max();
    let scale = 255.0 / costliest.unwrap_or_default().as_f32().max(1.0);
    let (palette, frontier) = (
        palette(|heat| heat_color(f32::from(heat) / 255.0)),
        SearchOverlay::FRONTIER.to_u8_array(),
    );
    for tile in explored {
        let heat = usize::from((tile.cost.as_f32() * scale) as u8);
        picture.set(
            tile.pos,
            if tile.is_expanded {
                palette[heat]
            } else {
                frontier
            },
        );
    }
}

pub(crate) fn palette(color: impl Fn(u8) -> Srgba) -> [Pixel; 256] {
    core::array::from_fn(|index| color(index as u8).to_u8_array())
}

#[cfg(test)]
mod tests {
    use bevy_ecs_tilemap::map::TilemapSize;

    use super::*;
    use crate::grid::Topology;

    #[test]
    fn tiles_have_the_colours_of_the_legend_and_costlier_ones_are_lighter() {
        let costs = [
            TileCost::new(1),
            TileCost::new(2),
            TileCost::new(4),
            TileCost::new(7),
            TileCost::WALL,
        ];
        let grid = Grid::from_fn(TilemapSize::new(5, 1), Topology::default(), |pos| {
            costs[pos.x as usize]
        })
        .unwrap();
        let tiles: Vec<_> = grid.positions().collect();
        let base = GridState::default();
        let painted = |shading| {
            let mut routes = [&tiles[..2], &tiles[1..3]].into_iter();
            paint(
                &grid,
                shading,
                Sources {
                    base: &base,
                    routes: &mut routes,
                },
                None,
                &Tints::default(),
            )
        };
        let legend = |shading: Shading| {
            Vec::from_iter(shading.legend(&grid).iter().map(|it| it.0.to_u8_array()))
        };

        assert_eq!(painted(Shading::Costs), legend(Shading::Costs));
        assert!(Shading::Costs.legend(&grid)[..4].is_sorted_by_key(|it| it.0.luminance()));
        let [one, two, ..] = legend(Shading::Traffic)[..] else {
            panic!()
        };
        assert_eq!(painted(Shading::Traffic), [one, two, one, CLEAR, CLEAR]);
    }
}

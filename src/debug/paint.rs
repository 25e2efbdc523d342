//! The colour of each tile.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use super::{SearchOverlay, Shading};
use crate::{
    grid::{Grid, SignedTilePos, TileCost},
    route::Explored,
};

type Pixel = [u8; 4];

const CLEAR: Pixel = [0; 4];
const WALL: Pixel = [8, 8, 12, 255];

/// The colour of an expanded tile, from 0 at the start to 1 at the costliest tile reached.
pub fn heat_color(heat: f32) -> Srgba {
    Hsla::hsl((265.0 + 150.0 * heat) % 360.0, 0.9, 0.42 + 0.16 * heat).into()
}

/// One pixel for each tile, row by row.
pub(super) fn paint(grid: &Grid, shading: Shading, search: Option<&SearchOverlay>) -> Vec<Pixel> {
    let mut pixels = match shading {
        Shading::Off => vec![CLEAR; grid.size().count()],
        Shading::Costs => costs(grid),
        Shading::Regions => regions(grid),
    };
    if grid.costmap.has_void() {
        let gaps = pixels
            .iter_mut()
            .zip(grid.positions())
            .filter(|&(_, pos)| !grid.contains(pos));
        gaps.for_each(|(pixel, _)| *pixel = CLEAR);
    }
    if let Some(search) = search {
        heat(&mut pixels, grid, &search.explored);
    }
    pixels
}

fn costs(grid: &Grid) -> Vec<Pixel> {
    let costs = grid.positions().map(|pos| grid.cost(pos));
    let costs: Vec<_> = costs.map(|cost| cost.and_then(TileCost::get)).collect();
    let costliest = costs.iter().flatten().fold(2, |most, &cost| cost.max(most));
    let palette = palette(|cost| {
        let share = f32::from(cost).log(costliest.into()).clamp(0.0, 1.0);
        Hsla::hsl(130.0 * (1.0 - share), 0.75, 0.45).into()
    });
    let pixel = |cost: Option<u8>| cost.map_or(WALL, |cost| palette[usize::from(cost)]);
    costs.into_iter().map(pixel).collect()
}

fn regions(grid: &Grid) -> Vec<Pixel> {
    let palette = palette(|index| Hsla::sequential_dispersed(u32::from(index) + 1).into());
    // Colours go by order of appearance, as regions are numbered anew after each edit.
    let mut colors = BTreeMap::new();
    let mut run = (None, WALL);
    let pixel = |pos| {
        let region = grid.region(pos);
        if region != run.0 {
            let next = palette[colors.len() % palette.len()];
            let color = region.map_or(WALL, |region| *colors.entry(region).or_insert(next));
            run = (region, color);
        }
        run.1
    };
    grid.positions().map(pixel).collect()
}

fn heat(pixels: &mut [Pixel], grid: &Grid, explored: &[Explored]) {
    let size = grid.size();
    let costliest = explored.iter().map(|tile| tile.cost).max();
    let scale = 255.0 / costliest.unwrap_or_default().as_f32().max(1.0);
    let palette = palette(|heat| heat_color(f32::from(heat) / 255.0));
    let frontier = SearchOverlay::FRONTIER.to_u8_array();
    for tile in explored {
        let local = TilePos::from_signed(tile.pos.signed().wrapping_sub(grid.area().min));
        if local.within_map_bounds(&size) {
            pixels[local.to_index(&size)] = if tile.is_expanded {
                palette[usize::from((tile.cost.as_f32() * scale) as u8)]
            } else {
                frontier
            };
        }
    }
}

fn palette(color: impl Fn(u8) -> Srgba) -> [Pixel; 256] {
    core::array::from_fn(|index| color(index as u8).to_u8_array())
}

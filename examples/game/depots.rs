//! The goods, and where they are carried from and to.

use std::cmp::Reverse;

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::{map_file::TextMap, prelude::*};

use crate::board::signed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Good {
    Apples,
    Cheese,
    Grapes,
}

impl Good {
    pub const ALL: [Self; 3] = [Self::Apples, Self::Cheese, Self::Grapes];

    pub fn stall_symbol(self) -> char {
        char::from(b'a' + self as u8)
    }

    pub fn house_symbol(self) -> char {
        self.stall_symbol().to_ascii_uppercase()
    }
}

/// A good is fetched from its stall and delivered to its house.
#[derive(Clone, Copy)]
pub struct Route {
    pub good: Good,
    pub stall: TilePos,
    pub house: TilePos,
}

/// The part of the map where the game is played. It is on the tilemap.
#[derive(Component)]
pub struct Town {
    pub routes: Vec<Route>,
    /// The tiles where couriers and foxes may appear.
    pub sites: Vec<TilePos>,
    /// What the camera shows at first.
    pub bounds: URect,
}

impl Town {
    /// Takes the map's own depots, or else places some. There is no town without room for two.
    pub fn found(map: &TextMap, grid: &Grid) -> Option<Self> {
        let sites = largest_region(grid)?;
        let mut routes = marked_routes(map);
        let bounds = URect::from_corners(UVec2::ZERO, UVec2::from(map.size()) - 1);
        if routes.is_empty() {
            let centre = bounds.center().into();
            let hub = *sites.iter().min_by_key(|&&pos| apart(pos, centre))?;
            routes = spread_routes(&sites, hub);
        }
        (!routes.is_empty()).then_some(Self {
            routes,
            sites,
            bounds,
        })
    }

    /// The tile at each depot's door.
    pub fn depots(&self) -> impl Iterator<Item = TilePos> {
        self.routes
            .iter()
            .flat_map(|route| [route.stall, route.house])
    }
}

/// The square of the distance between two tiles, as the crow flies.
pub fn apart(a: TilePos, b: TilePos) -> i64 {
    (signed(a) - signed(b)).as_i64vec2().length_squared()
}

fn largest_region(grid: &Grid) -> Option<Vec<TilePos>> {
    let mut regions = HashMap::<_, Vec<_>>::new();
    for pos in grid.positions() {
        if let Some(region) = grid.region(pos) {
            regions.entry(region).or_default().push(pos);
        }
    }
    regions
        .into_values()
        .max_by_key(|tiles| (tiles.len(), Reverse(tiles[0])))
}

fn marked_routes(map: &TextMap) -> Vec<Route> {
    let find = |symbol| {
        let mut tiles = map.tiles().map(|(pos, _)| pos);
        tiles.find(|&pos| map.symbol(pos) == Some(symbol))
    };
    let route = |good: Good| {
        Some(Route {
            good,
            stall: find(good.stall_symbol())?,
            house: find(good.house_symbol())?,
        })
    };
    Good::ALL.into_iter().filter_map(route).collect()
}

/// Puts each depot as far as it can be from those before it.
fn spread_routes(sites: &[TilePos], hub: TilePos) -> Vec<Route> {
    let mut depots = Vec::new();
    while depots.len() < sites.len().min(2 * Good::ALL.len()) {
        let room = |&pos: &TilePos| {
            let nearest = depots.iter().map(|&depot| apart(pos, depot)).min();
            nearest.unwrap_or_else(|| apart(pos, hub))
        };
        depots.extend(sites.iter().copied().max_by_key(room));
    }
    let pairs = depots.as_chunks().0.iter().zip(Good::ALL);
    pairs
        .map(|(&[stall, house], good)| Route { good, stall, house })
        .collect()
}

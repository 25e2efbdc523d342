//! What a tile is made of, what that costs to cross, and how a level file spells it.

use bevy_tilepath::{map_file::Legend, prelude::*};

use crate::depots::Good;

const ROAD: TileCost = TileCost::PLAIN;
const GRASS: TileCost = TileCost::new(2);
const MUD: TileCost = TileCost::new(4);
const WATER: TileCost = TileCost::new(8);

/// The game's symbols, and those of any other `.map`, whose digits keep their costs.
pub fn legend() -> Legend {
    let depots = Good::ALL
        .into_iter()
        .flat_map(|good| [good.stall_symbol(), good.house_symbol()]);
    Legend::default()
        .with("=+*", ROAD)
        .with(&String::from_iter(depots), ROAD)
        .with(".G", GRASS)
        .with(",S", MUD)
        .with("~", WATER)
        .with("H", ROAD)
        .with("#", TileCost::WALL)
}

/// How bare ground looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    Grass,
    Mud,
    Water,
}

/// Something that stands on the ground and decides the tile's cost in its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Structure {
    Road,
    Wall,
    Tree,
    Reef,
    Door { is_open: bool },
    Depot,
}

#[derive(Clone, Copy)]
pub struct Tile {
    /// The cost of the bare ground.
    bare: TileCost,
    pub structure: Option<Structure>,
    /// The stone that the player spent here, and gets back on erasing it.
    pub paid: u8,
    /// Whether the player's wall stands on one of the level's own roads.
    pub buries_road: bool,
}

impl Tile {
    /// The tile for a symbol of the [`legend`], and its cost there.
    pub fn new(symbol: char, cost: TileCost) -> Self {
        let (bare, structure) = match symbol {
            '+' => (GRASS, Some(Structure::Door { is_open: true })),
            '*' => (GRASS, Some(Structure::Door { is_open: false })),
            'H' => (WATER, Some(Structure::Road)),
            'W' => (WATER, Some(Structure::Reef)),
            'T' => (GRASS, Some(Structure::Tree)),
            _ if cost.is_wall() => (GRASS, Some(Structure::Wall)),
            _ if cost == ROAD => (GRASS, Some(Structure::Road)),
            _ => (cost, None),
        };
        Self {
            bare,
            structure,
            paid: 0,
            buries_road: false,
        }
    }

    /// The same ground with something else on it.
    pub fn with(self, structure: Option<Structure>, paid: u8) -> Self {
        Self {
            structure,
            paid,
            buries_road: structure == Some(Structure::Wall)
                && self.structure == Some(Structure::Road)
                && self.paid == 0,
            ..self
        }
    }

    pub fn ground(self) -> Ground {
        match self.bare {
            cost if cost < MUD => Ground::Grass,
            cost if cost < WATER => Ground::Mud,
            _ => Ground::Water,
        }
    }

    pub fn cost(self) -> TileCost {
        match self.structure {
            None => self.bare,
            Some(Structure::Road | Structure::Depot | Structure::Door { is_open: true }) => ROAD,
            Some(_) => TileCost::WALL,
        }
    }
}

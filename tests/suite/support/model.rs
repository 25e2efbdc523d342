//! A map as plain data, with its steps worked out from bevy_ecs_tilemap's own helpers.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs_tilemap::helpers::{
    hex_grid::{axial::AxialPos, neighbors::HexNeighbors},
    square_grid::{
        SquarePos,
        neighbors::{Neighbors, SQUARE_DIRECTIONS},
        staggered::StaggeredPos,
    },
};

use super::*;

pub type Hook = fn(TilePos, TilePos, TileCost) -> TileCost;

/// What a grid should hold. It shares no code with the library.
#[derive(Clone, Debug)]
pub struct Model {
    pub size: TilemapSize,
    pub topology: Topology,
    pub costs: Vec<TileCost>,
    pub links: BTreeMap<(TilePos, TilePos), u8>,
    pub forbidden: BTreeSet<(TilePos, TilePos)>,
    pub hook: Option<Hook>,
    /// From the unit's position to each tile under it.
    pub footprint: Vec<IVec2>,
}

impl Model {
    pub fn from_fn(
        size: TilemapSize,
        topology: impl Into<Topology>,
        cost: impl FnMut(TilePos) -> TileCost,
    ) -> Self {
        Self {
            size,
            topology: topology.into(),
            costs: positions(size).map(cost).collect(),
            links: default(),
            forbidden: default(),
            hook: None,
            footprint: vec![IVec2::ZERO],
        }
    }

    /// Eight-way squares that all cost 1.
    pub fn open(width: u32, height: u32) -> Self {
        let size = TilemapSize::new(width, height);
        Self::from_fn(size, Topology::EIGHT_WAY, |_| PLAIN)
    }

    /// Four-way squares from rows split by `/`, y = 0 first. `#` is a wall, a digit is its cost,
    /// `M` costs 255 and anything else 1.
    pub fn drawn(rows: &str) -> Self {
        let rows: Vec<_> = rows.split('/').map(str::as_bytes).collect();
        let size = TilemapSize::new(rows[0].len() as u32, rows.len() as u32);
        Self::from_fn(size, Topology::FOUR_WAY, |pos| {
            match rows[pos.y as usize][pos.x as usize] {
                b'#' => WALL,
                b'M' => TileCost::new(255),
                digit @ b'1'..=b'9' => TileCost::new(digit - b'0'),
                _ => PLAIN,
            }
        })
    }

    /// Eight-way squares, a tenth of them walls and the rest costing 1 to 4. Its four edges are open.
    pub fn rough(side: u32) -> Self {
        let mut rng = random::Rng::with_seed(side.into());
        let is_inside = |pos: TilePos| [pos.x, pos.y].iter().all(|c| (1..side - 1).contains(c));
        Self::from_fn(TilemapSize::new(side, side), Topology::EIGHT_WAY, |pos| {
            if is_inside(pos) && random::one_in(&mut rng, 10) {
                WALL
            } else {
                TileCost::new(rng.u8(1..=4))
            }
        })
    }

    pub fn with(mut self, topology: impl Into<Topology>) -> Self {
        self.topology = topology.into();
        self
    }

    pub fn to_grid(&self) -> Grid {
        let mut grid = Grid::from_fn(self.size, self.topology, |pos| self.cost(pos)).unwrap();
        let link = |(&(from, to), &toll)| Edit::Link(Link::new(from, to).with_toll(toll));
        let forbidden = self.forbidden.iter().map(|&(a, b)| Edit::Forbid(a, b));
        grid.edit(self.links.iter().map(link).chain(forbidden))
            .unwrap();
        grid
    }

    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Cost(pos, cost) => self.costs[pos.to_index(&self.size)] = cost,
            Edit::Link(link) => _ = self.links.insert((link.from, link.to), link.toll),
            Edit::Unlink(from, to) => _ = self.links.remove(&(from, to)),
            Edit::Forbid(from, to) => _ = self.forbidden.insert((from, to)),
            Edit::Allow(from, to) => _ = self.forbidden.remove(&(from, to)),
            _ => unimplemented!("{edit:?}"),
        }
    }

    pub fn positions(&self) -> impl Iterator<Item = TilePos> + use<> {
        positions(self.size)
    }

    pub fn cost(&self, pos: TilePos) -> TileCost {
        self.costs[pos.to_index(&self.size)]
    }

    pub fn is_open(&self, pos: TilePos) -> bool {
        !self.cost(pos).is_wall()
    }

    /// The tiles that a unit on `from` may step to, links apart, and the length of each step, if
    /// `is_open` says which tiles are open.
    pub fn moves(&self, from: TilePos, is_open: impl Fn(TilePos) -> bool) -> Vec<(TilePos, Cost)> {
        let is_allowed = |from, to| !self.forbidden.contains(&(from, to));
        let enterable = |&to: &TilePos| is_open(to) && is_allowed(from, to);
        let around = match self.topology.map_type {
            TilemapType::Hexagon(layout) => {
                let around = HexNeighbors::get_neighboring_positions(&from, &self.size, &layout);
                let open = around.iter().copied().filter(enterable);
                return open.map(|to| (to, Cost::new(1))).collect();
            }
            TilemapType::Isometric(IsoCoordSystem::Staggered) => {
                Neighbors::get_staggered_neighboring_positions(&from, &self.size, true)
            }
            _ => Neighbors::get_square_neighboring_positions(&from, &self.size, true),
        };
        let tile = |turn: usize| around.get(SQUARE_DIRECTIONS[turn % 8]).copied();
        let rule = self.topology.movement.diagonals;
        let step = |turn: usize| {
            let to = tile(turn).filter(enterable)?;
            if SQUARE_DIRECTIONS[turn].is_cardinal() {
                return Some((to, Cost::new(1)));
            }
            let squeezes = rule == Diagonals::Always;
            let [left, right] = [tile(turn + 1), tile(turn + 7)].map(|side| {
                side.map_or(squeezes, |side| {
                    (squeezes || is_open(side)) && is_allowed(from, side) && is_allowed(side, to)
                })
            });
            let passes = match rule {
                Diagonals::Never => false,
                Diagonals::BothSidesOpen => left && right,
                Diagonals::OneSideOpen | Diagonals::Always => left || right,
            };
            passes.then(|| (to, self.diagonal()))
        };
        (0..8).filter_map(step).collect()
    }

    fn diagonal(&self) -> Cost {
        Cost::from_f64(self.topology.movement.diagonal_cost.get().into())
    }

    /// Every step from `from`: where to, at what cost, and whether by a link.
    pub fn steps(&self, from: TilePos) -> Vec<(TilePos, Cost, bool)> {
        let entry = |to| {
            let cost = self.cost(to);
            let hooked = self.hook.map_or(cost, |hook| hook(from, to, cost));
            hooked.max(cost).get().map(u32::from)
        };
        let moves = self.moves(from, |pos| self.is_open(pos)).into_iter();
        let moves = moves.filter_map(|(to, length)| Some((to, times(length, entry(to)?), false)));
        let links = (self.links)
            .range((from, at(0, 0))..=(from, at(u32::MAX, u32::MAX)))
            .filter(|_| self.is_open(from))
            .filter_map(|(&(_, to), &toll)| {
                Some((to, (entry(to)? + u32::from(toll)).into(), true))
            });
        moves.chain(links).collect()
    }

    /// Coordinates in which each direction is one fixed offset.
    pub fn coords(&self, pos: TilePos) -> IVec2 {
        match self.topology.map_type {
            TilemapType::Hexagon(layout) => {
                let axial = AxialPos::from_tile_pos_given_coord_system(&pos, layout);
                IVec2::new(axial.q, axial.r)
            }
            TilemapType::Isometric(IsoCoordSystem::Staggered) => {
                let square = SquarePos::from(&StaggeredPos::from(&pos));
                IVec2::new(square.x, square.y)
            }
            _ => UVec2::from(pos).as_ivec2(),
        }
    }

    pub fn shifted(&self, pos: TilePos, offset: IVec2) -> Option<TilePos> {
        let IVec2 { x, y } = self.coords(pos) + offset;
        match self.topology.map_type {
            TilemapType::Hexagon(layout) => AxialPos { q: x, r: y }
                .as_tile_pos_given_coord_system_and_map_size(layout, &self.size),
            TilemapType::Isometric(IsoCoordSystem::Staggered) => {
                StaggeredPos::from(SquarePos { x, y }).as_tile_pos(&self.size)
            }
            _ => TilePos::from_i32_pair(x, y, &self.size),
        }
    }

    pub fn is_hex(&self) -> bool {
        matches!(self.topology.map_type, TilemapType::Hexagon(_))
    }

    /// The fewest steps between two tiles across open ground, and the least that can cost.
    pub fn separation(&self, a: TilePos, b: TilePos) -> (u32, Cost) {
        self.span(self.coords(a) - self.coords(b))
    }

    pub fn span(&self, delta: IVec2) -> (u32, Cost) {
        let gap = delta.abs().as_uvec2();
        let (long, short) = (gap.max_element(), gap.min_element());
        if self.is_hex() {
            let steps = long.max(delta.element_sum().unsigned_abs());
            (steps, steps.into())
        } else if self.topology.movement.diagonals == Diagonals::Never {
            (long + short, (long + short).into())
        } else {
            let corner = self.diagonal().min(Cost::new(2));
            (long, Cost::from(long - short) + times(corner, short))
        }
    }

    /// The map as a unit of `size`, to which each tile costs `price`, sees it.
    pub fn seen_by(&self, size: u8, price: impl Fn(TilePos) -> TileCost) -> Self {
        let reach = i32::from(size) - 1;
        let footprint: Vec<_> = (-reach..=reach)
            .flat_map(|x| (-reach..=reach).map(move |y| IVec2::new(x, y)))
            .filter(|offset| {
                if self.is_hex() {
                    offset.element_sum().abs() <= reach
                } else {
                    offset.min_element() >= 0
                }
            })
            .collect();
        let mut seen = Self::from_fn(self.size, self.topology, |pos| {
            let under = footprint.iter().map(|&offset| self.shifted(pos, offset));
            let prices = under.map(|tile| tile.map_or(WALL, &price));
            prices.max().unwrap()
        });
        seen.links = self.links.clone();
        for &(from, to) in &self.forbidden {
            let step = self.coords(to) - self.coords(from);
            for &offset in &footprint {
                let Some(pos) = self.shifted(from, -offset) else {
                    continue;
                };
                seen.forbidden
                    .extend(self.shifted(pos, step).map(|next| (pos, next)));
                if self.forbidden.contains(&(to, from)) && footprint.contains(&(offset + step)) {
                    seen.apply(Edit::Cost(pos, WALL));
                }
            }
        }
        Self { footprint, ..seen }
    }
}

fn positions(size: TilemapSize) -> impl Iterator<Item = TilePos> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| at(x, y)))
}

fn times(cost: Cost, factor: u32) -> Cost {
    Cost::from_f64(cost.as_f64() * f64::from(factor))
}

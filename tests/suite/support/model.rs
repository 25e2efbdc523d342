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
    /// The least position, which is even, and the size of all that the grid may ever hold.
    pub origin: IVec2,
    pub size: TilemapSize,
    /// The part that the grid spans, and the positions with no tile. Those cost as walls do.
    pub area: IRect,
    pub void: BTreeSet<TilePos>,
    pub wrap: Wrap,
    pub edge_costs: BTreeMap<(TilePos, TilePos), u8>,
    pub sights: BTreeMap<TilePos, Sight>,
    /// The tiles that cannot be stopped on.
    pub passed: Vec<TilePos>,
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
            origin: IVec2::ZERO,
            area: IRect {
                min: IVec2::ZERO,
                max: UVec2::from(size).as_ivec2() - 1,
            },
            void: default(),
            wrap: Wrap::None,
            edge_costs: default(),
            sights: default(),
            passed: default(),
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

    /// The same tiles from another origin.
    pub fn at(mut self, origin: IVec2) -> Self {
        (self.origin, self.area.min, self.area.max) = (origin, origin, self.area.max + origin);
        self
    }

    pub fn wrapping(self, wrap: Wrap) -> Self {
        Self { wrap, ..self }
    }

    pub fn to_grid(&self) -> Grid {
        let tiles = self.positions().filter(|pos| !self.void.contains(pos));
        let tiles = tiles.map(|pos| Edit::Cost(pos, self.cost(pos)));
        let grid = if self.origin == IVec2::ZERO && self.void.is_empty() {
            Grid::from_fn(self.size, self.topology, |pos| self.cost(pos)).unwrap()
        } else {
            let mut grid = Grid::new(default(), self.topology).unwrap();
            grid.edit(tiles.chain([Edit::Area(self.area)])).unwrap();
            grid
        };
        let mut grid = if self.wrap == Wrap::None {
            grid
        } else {
            grid.with_wrap(self.wrap).unwrap()
        };
        let link = |(&(from, to), &toll)| Edit::Link(Link::new(from, to).with_toll(toll));
        let forbidden = self.forbidden.iter().map(|&(a, b)| Edit::Forbid(a, b));
        let tolls = self
            .edge_costs
            .iter()
            .map(|(&(a, b), &toll)| Edit::EdgeCost(a, b, toll));
        let sights = self
            .sights
            .iter()
            .map(|(&pos, &sight)| Edit::Sight(pos, Some(sight)));
        grid.edit(
            self.links
                .iter()
                .map(link)
                .chain(forbidden)
                .chain(tolls)
                .chain(sights),
        )
        .unwrap();
        grid
    }

    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Cost(pos, cost) => {
                let index = self.index(pos);
                self.costs[index] = cost;
                self.void.remove(&pos);
            }
            Edit::Remove(pos) => {
                self.apply(Edit::Cost(pos, WALL));
                self.void.insert(pos);
            }
            Edit::Area(area) => {
                let has = |pos: &TilePos| area.contains(pos.signed());
                self.positions()
                    .filter(|pos| !has(pos))
                    .for_each(|pos| self.apply(Edit::Remove(pos)));
                self.links.retain(|(a, b), _| has(a) && has(b));
                self.edge_costs.retain(|(a, b), _| has(a) && has(b));
                self.forbidden.retain(|(a, b)| has(a) && has(b));
                self.sights.retain(|pos, _| has(pos));
                self.area = area;
            }
            Edit::Sight(pos, None) => _ = self.sights.remove(&pos),
            Edit::Sight(pos, Some(sight)) => _ = self.sights.insert(pos, sight),
            Edit::EdgeCost(from, to, 0) => _ = self.edge_costs.remove(&(from, to)),
            Edit::EdgeCost(from, to, toll) => _ = self.edge_costs.insert((from, to), toll),
            Edit::Link(link) => _ = self.links.insert((link.from, link.to), link.toll),
            Edit::Unlink(from, to) => _ = self.links.remove(&(from, to)),
            Edit::Forbid(from, to) => _ = self.forbidden.insert((from, to)),
            Edit::Allow(from, to) => _ = self.forbidden.remove(&(from, to)),
            _ => unimplemented!("{edit:?}"),
        }
    }

    pub fn positions(&self) -> impl Iterator<Item = TilePos> + use<> {
        let origin = self.origin;
        positions(self.size).map(move |pos| TilePos::from_signed(pos.signed() + origin))
    }

    pub fn index(&self, pos: TilePos) -> usize {
        TilePos::from_signed(pos.signed() - self.origin).to_index(&self.size)
    }

    /// How many laps of the map lie before it each way, when it is laid out three times over where it wraps.
    fn laps(&self) -> IVec2 {
        ivec2(
            matches!(self.wrap, Wrap::X | Wrap::Both).into(),
            matches!(self.wrap, Wrap::Y | Wrap::Both).into(),
        )
    }

    /// The size of that larger map, a position on its middle copy, and the way back.
    fn unrolled(
        &self,
        pos: TilePos,
    ) -> (TilemapSize, TilePos, impl Fn(TilePos) -> TilePos + use<>) {
        let (size, origin) = (UVec2::from(self.size).as_ivec2(), self.origin);
        (
            (size * (1 + 2 * self.laps())).as_uvec2().into(),
            TilePos::from_signed(pos.signed() - origin + size * self.laps()),
            move |pos: TilePos| TilePos::from_signed(pos.signed() % size + origin),
        )
    }

    /// From `from` to each copy of `to`.
    pub fn lines(&self, from: TilePos, to: TilePos) -> Vec<IVec2> {
        let (size, laps) = (UVec2::from(self.size).as_ivec2(), self.laps());
        let shifts =
            (-laps.x..=laps.x).flat_map(|x| (-laps.y..=laps.y).map(move |y| ivec2(x, y) * size));
        let moved = |pos: TilePos, shift| {
            self.coords(TilePos::from_signed(pos.signed() + size * laps + shift))
        };
        shifts
            .map(|shift| moved(to, shift) - moved(from, IVec2::ZERO))
            .collect()
    }

    pub fn may_stop(&self, pos: TilePos) -> bool {
        self.is_open(pos) && !self.passed.contains(&pos)
    }

    pub fn cost(&self, pos: TilePos) -> TileCost {
        self.costs[self.index(pos)]
    }

    pub fn is_open(&self, pos: TilePos) -> bool {
        !self.cost(pos).is_wall()
    }

    /// The tiles that a unit on `from` may step to, links apart, and the length of each step, if
    /// `is_open` says which tiles are open.
    pub fn moves(&self, from: TilePos, is_open: impl Fn(TilePos) -> bool) -> Vec<(TilePos, Cost)> {
        let is_allowed = |from, to| !self.forbidden.contains(&(from, to));
        let enterable = |&to: &TilePos| is_open(to) && is_allowed(from, to);
        let around = self.around(from);
        if self.void.contains(&from) {
            return Vec::new();
        } else if self.is_hex() {
            return around
                .into_iter()
                .flatten()
                .filter(enterable)
                .map(|to| (to, Cost::new(1)))
                .collect();
        }
        let tile = |turn: usize| around[turn % 8];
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

    /// A tile's neighbours: on squares, in the order of `SQUARE_DIRECTIONS`.
    pub fn around(&self, pos: TilePos) -> Vec<Option<TilePos>> {
        let (size, pos, back) = self.unrolled(pos);
        let around = match self.topology.map_type {
            TilemapType::Hexagon(layout) => {
                return HexNeighbors::get_neighboring_positions(&pos, &size, &layout)
                    .iter()
                    .map(|&it| Some(back(it)))
                    .collect();
            }
            TilemapType::Isometric(IsoCoordSystem::Staggered) => {
                Neighbors::get_staggered_neighboring_positions(&pos, &size, true)
            }
            _ => Neighbors::get_square_neighboring_positions(&pos, &size, true),
        };
        SQUARE_DIRECTIONS
            .iter()
            .map(|&dir| around.get(dir).map(|&it| back(it)))
            .collect()
    }

    /// What a step costs extra.
    fn toll(&self, from: TilePos, to: TilePos) -> u32 {
        if self.edge_costs.is_empty() {
            return 0;
        }
        let toll = |a, b| {
            self.edge_costs
                .get(&(a, b))
                .map_or(0, |&toll| u32::from(toll))
        };
        let around = self.around(from);
        let turn = around.iter().position(|&it| it == Some(to)).unwrap();
        let round = |side: usize| {
            around[(turn + side) % 8].map_or((true, 0), |side| {
                (!self.is_open(side), toll(from, side) + toll(side, to))
            })
        };
        toll(from, to)
            + if self.is_hex() || SQUARE_DIRECTIONS[turn].is_cardinal() {
                0
            } else {
                round(1).min(round(7)).1
            }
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
        let moves = moves.filter_map(|(to, length)| {
            Some((
                to,
                times(length, entry(to)?) + self.toll(from, to).into(),
                false,
            ))
        });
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
        self.coords_from_zero(TilePos::from_signed(pos.signed() - self.origin))
    }

    fn coords_from_zero(&self, pos: TilePos) -> IVec2 {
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
        let (size, pos, back) = self.unrolled(pos);
        let IVec2 { x, y } = self.coords_from_zero(pos) + offset;
        let found = match self.topology.map_type {
            TilemapType::Hexagon(layout) => {
                AxialPos { q: x, r: y }.as_tile_pos_given_coord_system_and_map_size(layout, &size)
            }
            TilemapType::Isometric(IsoCoordSystem::Staggered) => {
                StaggeredPos::from(SquarePos { x, y }).as_tile_pos(&size)
            }
            _ => TilePos::from_i32_pair(x, y, &size),
        };
        found.map(back)
    }

    pub fn is_hex(&self) -> bool {
        matches!(self.topology.map_type, TilemapType::Hexagon(_))
    }

    /// The fewest steps between two tiles across open ground, and the least that can cost.
    pub fn separation(&self, a: TilePos, b: TilePos) -> (u32, Cost) {
        let spans = || self.lines(b, a).into_iter().map(|line| self.span(line));
        (
            spans().map(|span| span.0).min().unwrap(),
            spans().map(|span| span.1).min().unwrap(),
        )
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

    /// From the position of a unit of `size` to each tile under it.
    pub fn footprint_of(&self, size: u8) -> Vec<IVec2> {
        let reach = i32::from(size) - 1;
        (-reach..=reach)
            .flat_map(|x| (-reach..=reach).map(move |y| IVec2::new(x, y)))
            .filter(|offset| {
                if self.is_hex() {
                    offset.element_sum().abs() <= reach
                } else {
                    offset.min_element() >= 0
                }
            })
            .collect()
    }

    /// The map as a unit of `size`, to which each tile costs `price`, sees it.
    pub fn seen_by(&self, size: u8, price: impl Fn(TilePos) -> TileCost) -> Self {
        let footprint = self.footprint_of(size);
        let price = |pos| {
            if self.void.contains(&pos) {
                WALL
            } else {
                price(pos)
            }
        };
        let costliest = |pos| {
            footprint
                .iter()
                .map(|&offset| self.shifted(pos, offset).map_or(WALL, price))
                .max()
                .unwrap()
        };
        let mut seen = Self {
            costs: self.positions().map(costliest).collect(),
            forbidden: default(),
            edge_costs: default(),
            ..self.clone()
        };
        for pos in self
            .positions()
            .filter(|&pos| size > 1 && !price(pos).is_wall())
        {
            seen.sights.entry(pos).or_insert(Sight::Clear);
        }
        let in_area = |pos: &TilePos| self.area.contains(pos.signed());
        let line = |from, to| {
            self.lines(from, to)
                .into_iter()
                .min_by_key(|&line| self.span(line).0)
                .unwrap()
        };
        for (&(from, to), &toll) in &self.edge_costs {
            for pos in footprint
                .iter()
                .filter_map(|&offset| self.shifted(from, -offset))
                .filter(in_area)
            {
                if let Some(next) = self.shifted(pos, line(from, to)).filter(in_area) {
                    let most = seen.edge_costs.entry((pos, next)).or_default();
                    *most = toll.max(*most);
                }
            }
        }
        for &(from, to) in &self.forbidden {
            let step = line(from, to);
            for &offset in &footprint {
                let Some(pos) = self.shifted(from, -offset).filter(in_area) else {
                    continue;
                };
                seen.forbidden.extend(
                    self.shifted(pos, step)
                        .filter(in_area)
                        .map(|next| (pos, next)),
                );
                if self.forbidden.contains(&(to, from)) && footprint.contains(&(offset + step)) {
                    seen.costs[self.index(pos)] = WALL;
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

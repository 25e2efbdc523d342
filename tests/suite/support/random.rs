//! Seeded random maps, edits and goals.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use fastrand::Rng;

use super::*;

/// Runs `test` for seeds `0..count`, and names those that fail. `SEEDS=100..5000` in the
/// environment runs others.
pub fn for_seeds(count: u64, test: impl Fn(u64, &mut Rng)) {
    let seeds = std::env::var("SEEDS").map_or(0..count, |seeds| {
        let (first, end) = seeds.split_once("..").expect("SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let run = |seed| catch_unwind(AssertUnwindSafe(|| test(seed, &mut Rng::with_seed(seed))));
    let failed: Vec<_> = seeds.filter(|&seed| run(seed).is_err()).take(3).collect();
    assert!(failed.is_empty(), "seeds {failed:?} failed");
}

/// Seeds from this one on are of worlds that wrap or stream, with gaps, edge costs and sight.
const WORLDLY: u64 = 1 << 20;

/// As [`for_seeds`], and then on as many worldly ones.
pub fn for_seeds_and_worlds(count: u64, test: impl Fn(u64, &mut Rng)) {
    for_seeds(count, &test);
    for_seeds(count, |seed, rng| test(seed + WORLDLY, rng));
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn one_in(rng: &mut Rng, count: u32) -> bool {
    rng.u32(..count) == 0
}

pub fn map_types() -> Vec<TilemapType> {
    use HexCoordSystem::*;
    let hexes = [Row, RowEven, RowOdd, Column, ColumnEven, ColumnOdd].map(TilemapType::Hexagon);
    let isometric = [IsoCoordSystem::Diamond, IsoCoordSystem::Staggered];
    let others = isometric.map(TilemapType::Isometric);
    [&[TilemapType::Square][..], &others, &hexes].concat()
}

/// Every map type, with every rule for diagonals and several lengths of them where those apply.
pub fn topologies() -> Vec<Topology> {
    use Diagonals::*;
    let mut all = Vec::new();
    for map_type in map_types() {
        all.push(Topology::new(map_type, Movement::FOUR_WAY));
        if !matches!(map_type, TilemapType::Hexagon(_)) {
            for rule in [BothSidesOpen, OneSideOpen, Always] {
                all.extend([1.0, 2.0_f32.sqrt(), 1.9, 2.0, 3.0].map(|length| {
                    let length = DiagonalCost::new(length).unwrap();
                    Topology::new(map_type, Movement::new(rule).with_diagonal_cost(length))
                }));
            }
        }
    }
    all
}

/// Each topology in turn for even seeds. The others go to the map types under the movements that
/// have the most accelerators.
pub fn topology(seed: u64) -> Topology {
    let (all, types, turn) = (topologies(), map_types(), seed as usize / 2);
    match seed % 4 {
        1 => types[turn / 2 % 3].into(),
        3 if seed % 8 == 3 => types[turn / 4 % types.len()].into(),
        3 => {
            let rules = [
                Diagonals::Never,
                Diagonals::OneSideOpen,
                Diagonals::Never,
                Diagonals::Always,
            ];
            Topology::new(types[turn / 4 % 3], Movement::new(rules[turn / 4 % 4]))
        }
        _ => all[turn % all.len()],
    }
}

/// How the tiles of a random map are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Ground {
    base: u8,
    costliest: u8,
    wall_share: f32,
    mud_share: f32,
    pub has_passages: bool,
    pub setting: Setting,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Plain,
    Wrapping,
    Streaming,
}

impl Ground {
    /// Uniform, even with a few muddy tiles, or noisy.
    pub fn new(rng: &mut Rng) -> Self {
        Self {
            base: pick(rng, &[1, 1, 3]),
            costliest: pick(rng, &[4, 9, 255]),
            wall_share: pick(rng, &[0.0, 0.03, 0.1, 0.25, 0.4]),
            mud_share: pick(rng, &[0.0, 0.01, 0.05, 1.0]),
            has_passages: rng.bool(),
            setting: Setting::Plain,
        }
    }

    pub fn for_seed(seed: u64, rng: &mut Rng) -> Self {
        let setting = if seed < WORLDLY {
            Setting::Plain
        } else {
            pick(rng, &[Setting::Wrapping, Setting::Streaming])
        };
        Self {
            setting,
            ..Self::new(rng)
        }
    }

    pub fn cost(&self, rng: &mut Rng) -> TileCost {
        match (rng.f32() < self.wall_share, rng.f32() < self.mud_share) {
            (true, _) => WALL,
            (_, true) => TileCost::new(rng.u8(1..=self.costliest)),
            _ => TileCost::new(self.base),
        }
    }

    pub fn model(&self, rng: &mut Rng, sides: &[u32], topology: Topology) -> Model {
        let size = TilemapSize::new(pick(rng, sides), pick(rng, sides));
        let mut model = Model::from_fn(size, topology, |_| self.cost(rng));
        if self.setting == Setting::Wrapping {
            let fits = |&wrap: &Wrap| Grid::new(size, topology).unwrap().with_wrap(wrap).is_ok();
            model.wrap = rng
                .choice(Vec::from_iter(
                    [Wrap::X, Wrap::Y, Wrap::Both].into_iter().filter(fits),
                ))
                .unwrap_or_default();
        }
        if self.setting != Setting::Plain {
            model = model.at(IVec2::from(
                [(); 2].map(|()| pick(rng, &[0, -6, -12, -120_000])),
            ));
        }
        for _ in 0..rng.u32(..6) {
            let edits = self.edits(rng, &model);
            edits.into_iter().for_each(|edit| model.apply(edit));
        }
        model
    }

    pub fn edits(&self, rng: &mut Rng, model: &Model) -> Vec<Edit> {
        let mut edits = if self.setting != Setting::Plain && rng.bool() {
            self.worldly_edits(rng, model)
        } else {
            self.plain_edits(rng, model)
        };
        let area = if let Some(&Edit::Area(area)) = edits.first() {
            area
        } else {
            model.area
        };
        edits.retain(|&edit| match edit {
            Edit::Cost(pos, _) | Edit::Remove(pos) | Edit::Sight(pos, _) => {
                area.contains(pos.signed())
            }
            Edit::Link(Link { from, to, .. })
            | Edit::Forbid(from, to)
            | Edit::EdgeCost(from, to, _) => {
                area.contains(from.signed()) && area.contains(to.signed())
            }
            _ => true,
        });
        edits
    }

    /// A river, sight, a gap that comes or goes, or another area.
    fn worldly_edits(&self, rng: &mut Rng, model: &Model) -> Vec<Edit> {
        let (pos, tiles) = (tile(rng, model), model.positions());
        let is_near = |it: &TilePos| it.signed().chebyshev_distance(pos.signed()) < 3;
        match rng.u32(
            ..if self.setting == Setting::Streaming {
                14
            } else {
                8
            },
        ) {
            kind @ 0..3 => {
                let (banks, toll) = (
                    tiles.filter(|tile| tile.x == pos.x && (kind == 0 || is_near(tile))),
                    pick(rng, &[1, 2, 40]),
                );
                let steps = banks.flat_map(|from| {
                    model
                        .around(from)
                        .into_iter()
                        .flatten()
                        .map(move |to| (from, to))
                });
                let steps = steps.filter(|&(from, to)| {
                    to.x != from.x && model.separation(from, to).0 == 1 && !one_in(rng, 4)
                });
                steps
                    .flat_map(|(a, b)| [(a, b), (b, a)].into_iter().take(kind as usize + 1))
                    .map(|(a, b)| Edit::EdgeCost(a, b, toll))
                    .collect()
            }
            3 => model
                .edge_costs
                .keys()
                .filter(|_| rng.bool())
                .map(|&(a, b)| Edit::EdgeCost(a, b, 0))
                .collect(),
            4 => tiles
                .filter(is_near)
                .map(|pos| {
                    Edit::Sight(
                        pos,
                        pick(rng, &[None, Some(Sight::Clear), Some(Sight::Blocked)]),
                    )
                })
                .collect(),
            5 if rng.bool() => tiles
                .filter(|tile| tile.x == pos.x)
                .map(Edit::Remove)
                .collect(),
            5 => tiles.filter(is_near).map(Edit::Remove).collect(),
            6 | 7 => model
                .void
                .iter()
                .map(|&pos| Edit::Cost(pos, self.cost(rng)))
                .collect(),
            _ => {
                let (all, old) = (UVec2::from(model.size).as_ivec2(), model.area.size() + 1);
                let size = pick(rng, &[old, old, old, all / 2, all - 2, all])
                    .max(all.min(IVec2::splat(4)));
                let slid = model.area.min + ivec2(rng.i32(-5..=5), rng.i32(-5..=5));
                let min = slid.clamp(model.origin, model.origin + all - size);
                let new = tiles
                    .filter(|pos| !model.area.contains(pos.signed()))
                    .map(|pos| Edit::Cost(pos, self.cost(rng)));
                [Edit::Area(IRect {
                    min,
                    max: min + size - 1,
                })]
                .into_iter()
                .chain(new)
                .collect()
            }
        }
    }

    /// One edit or a batch: a tile, a line of them, many at once, or passages.
    fn plain_edits(&self, rng: &mut Rng, model: &Model) -> Vec<Edit> {
        let (pos, other) = (tile(rng, model), tile(rng, model));
        let muddy = TileCost::new(rng.u8(1..=self.costliest));
        let base = TileCost::new(self.base);
        let cost = pick(rng, &[WALL, WALL, base, base, muddy]);
        let tiles = model.positions();
        let set = |pos| Edit::Cost(pos, cost);
        match rng.u32(..if self.has_passages { 26 } else { 16 }) {
            0..7 => vec![set(pos)],
            7..10 => {
                let walls: Vec<_> = tiles.filter(|&pos| !model.is_open(pos)).collect();
                Vec::from_iter(rng.choice(walls).map(|pos| Edit::Cost(pos, base)))
            }
            10 => tiles.filter(|tile| tile.x == pos.x).map(set).collect(),
            11 => tiles.filter(|tile| tile.y == pos.y).map(set).collect(),
            12..15 => (0..rng.u32(2..9)).map(|_| set(tile(rng, model))).collect(),
            15 => (0..model.costs.len() / 4)
                .map(|_| Edit::Cost(tile(rng, model), self.cost(rng)))
                .collect(),
            16..19 => {
                let link = Link::new(pos, other).with_toll(pick(rng, &[0, 0, 2, 255]));
                let links = [link, link.reversed()].into_iter().take(rng.usize(1..=2));
                links.filter(|_| pos != other).map(Edit::Link).collect()
            }
            19 => Vec::from_iter(
                rng.choice(&model.links)
                    .map(|(l, _)| Edit::Unlink(l.0, l.1)),
            ),
            20..22 => Vec::from_iter(rng.choice(&model.forbidden).map(|s| Edit::Allow(s.0, s.1))),
            kind => {
                // A one-way or thin wall: at one tile, or all along a column.
                let (mut edits, is_thin) = (Vec::new(), rng.bool());
                for from in tiles.filter(|tile| tile.x == pos.x && (kind == 25 || *tile == pos)) {
                    for (to, _) in model.moves(from, |_| true) {
                        if to.x > from.x && kind == 25 || kind != 25 && one_in(rng, 3) {
                            edits.push(Edit::Forbid(from, to));
                            edits.extend(is_thin.then_some(Edit::Forbid(to, from)));
                        }
                    }
                }
                edits
            }
        }
    }
}

pub fn tile(rng: &mut Rng, model: &Model) -> TilePos {
    TilePos::from_signed(
        model.origin + at(rng.u32(..model.size.x), rng.u32(..model.size.y)).signed(),
    )
}

/// A tile that is seldom a wall.
pub fn place(rng: &mut Rng, model: &Model) -> TilePos {
    let tiles = [(); 3].map(|()| tile(rng, model));
    let open = tiles.into_iter().find(|&pos| model.is_open(pos));
    open.unwrap_or(tiles[0])
}

pub fn goal(rng: &mut Rng, model: &Model) -> Goal {
    let (pos, min) = (tile(rng, model), rng.u32(..4));
    let others = pick(rng, &[0, 1, 3, 40]);
    let tiles = |rng: &mut Rng, more| (0..=more).map(|_| tile(rng, model)).collect();
    match rng.u32(..9) {
        4 if !model.sights.is_empty() || model.origin != IVec2::ZERO => {
            Goal::in_sight(pos, min..=min + rng.u32(..6))
        }
        0 => Goal::NextTo(tiles(rng, others.min(3))),
        1 if one_in(rng, 4) => Goal::Around {
            target: pos,
            size: UnitSize::new(rng.u8(2..4)).unwrap(),
            min,
            max: min + rng.u32(..5),
        },
        1 if one_in(rng, 2) => Goal::within(pos, min..=min + rng.u32(..3)),
        1 => Goal::within(pos, 2 * min..=2 * min + rng.u32(..12)),
        2 => Goal::AnyOf(tiles(rng, others)),
        3 => Goal::Near(pos),
        _ => place(rng, model).into(),
    }
}

pub fn landmarks(rng: &mut Rng) -> LandmarkSettings {
    LandmarkSettings {
        count: pick(rng, &[0, 1, 4, 8, 32]),
        min_tiles: 0,
        ..default()
    }
}

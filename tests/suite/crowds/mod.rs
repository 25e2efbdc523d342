//! Units with bodies.

mod claims;
mod groups;
mod making_way;
mod random;
mod turns;
mod walls;
mod yielding;

use bevy::time::TimeUpdateStrategy;

use crate::support::*;

/// A game in which every tick is checked: each step is one that the model allows, no two units
/// hold one tile, and no two centres come within half a tile.
#[derive(Deref, DerefMut)]
struct Crowd {
    #[deref]
    game: Game,
    model: Model,
    /// The map as units of size 1, 2 and 3 see it, and their grids.
    views: [Model; 3],
    grids: [Option<Entity>; 3],
    /// Each unit, and its size.
    units: Vec<(Entity, u8)>,
    /// From the world to the model's coordinates.
    to_coords: Mat2,
    arrivals: Vec<(Entity, TilePos)>,
}

impl Crowd {
    fn new(model: Model) -> Self {
        let mut game = Game::new(&model);
        let map = game.map;
        for (&(from, to), &toll) in &model.links {
            let link = Link::new(from, to).with_toll(toll);
            game.spawn(NavPassage::new(map, Passage::OneWayLink(link)));
        }
        for &(from, to) in &model.forbidden {
            game.spawn(NavPassage::new(map, Passage::ForbiddenStep(from, to)));
        }
        game.tick();
        let axes = |place: &dyn Fn(TilePos) -> Vec2| {
            let [x, y] = [at(1, 0), at(0, 1)].map(|pos| place(pos) - place(at(0, 0)));
            Mat2::from_cols(x, y)
        };
        let to_coords = match model.topology.map_type {
            TilemapType::Square => Mat2::IDENTITY,
            _ => {
                axes(&|pos| model.coords(pos).as_vec2())
                    * axes(&|pos| game.state().tile_to_world(pos).unwrap()).inverse()
            }
        };
        Self {
            views: views(&model),
            grids: [Some(map), None, None],
            units: Vec::new(),
            arrivals: Vec::new(),
            game,
            model,
            to_coords,
        }
    }

    fn drawn(rows: &str) -> Self {
        Self::new(Model::drawn(rows))
    }

    fn set(&mut self, pos: TilePos, cost: TileCost) {
        self.model.apply(Edit::Cost(pos, cost));
        self.views = views(&self.model);
        self.game.set(pos, cost);
    }

    fn view(&self, size: u8) -> &Model {
        &self.views[usize::from(size) - 1]
    }

    fn grid_for(&mut self, size: u8) -> Entity {
        *self.grids[usize::from(size) - 1].get_or_insert_with(|| {
            let profile = Profile::default().with_size(UnitSize::new(size).unwrap());
            let grid = self.game.spawn(NavProfile::new(self.game.map, profile));
            self.game.tick();
            grid
        })
    }

    /// A default occupant that can walk, and has no order.
    fn add_sized(&mut self, tile: TilePos, size: u8) -> Entity {
        let grid = self.grid_for(size);
        let point = self.get::<GridState>(grid).unwrap().tile_to_world(tile);
        let drawn = Transform::from_translation(point.unwrap().extend(0.0));
        let unit = self.spawn((Occupant::new(grid, tile), FollowPath::default(), drawn));
        self.units.push((unit, size));
        unit
    }

    fn add(&mut self, tile: TilePos) -> Entity {
        self.add_sized(tile, 1)
    }

    fn order(&mut self, unit: Entity, goal: impl Into<Goal>) -> Entity {
        let Occupant { grid, tile, .. } = *self.get(unit).unwrap();
        self.entity(unit)
            .insert(PathRequest::new(grid, tile, goal))
            .id()
    }

    fn send(&mut self, from: TilePos, goal: impl Into<Goal>) -> Entity {
        let unit = self.add(from);
        self.order(unit, goal)
    }

    fn with(&mut self, unit: Entity, change: impl FnOnce(Occupant) -> Occupant) -> Entity {
        self.change(unit, |occupant: &mut Occupant| {
            *occupant = change(*occupant)
        });
        unit
    }

    fn occupant(&self, unit: Entity) -> Occupant {
        *self.get(unit).unwrap()
    }

    fn tile_of(&self, unit: Entity) -> TilePos {
        self.occupant(unit).tile
    }

    fn tiles(&self) -> Vec<TilePos> {
        self.units.iter().map(|unit| self.tile_of(unit.0)).collect()
    }

    fn footprint(&self, pos: TilePos, size: u8) -> impl Iterator<Item = TilePos> {
        let offsets = self.view(size).footprint.iter();
        offsets.filter_map(move |&offset| self.model.shifted(pos, offset))
    }

    fn covered(&self) -> Vec<TilePos> {
        let under = |&(unit, size): &(Entity, u8)| self.footprint(self.tile_of(unit), size);
        self.units.iter().flat_map(under).collect()
    }

    /// In tiles.
    fn gap(&self, a: Vec2, b: Vec2) -> f32 {
        let length = |lap: IVec2| {
            let Vec2 { x, y } = self.to_coords * (a - b) + lap.as_vec2();
            (x * x + y * y + if self.model.is_hex() { x * y } else { 0.0 }).sqrt()
        };
        self.model
            .lines(at(0, 0), at(0, 0))
            .into_iter()
            .map(length)
            .fold(f32::MAX, f32::min)
    }

    #[track_caller]
    fn tick(&mut self) {
        let before = self.tiles();
        for (unit, news) in self.game.tick() {
            if let News::Arrived(tile) = news {
                self.arrivals.push((unit, tile));
            }
        }
        let mut solid = Vec::new();
        for (&(unit, size), from) in self.units.iter().zip(before) {
            let (Occupant { tile, stance, .. }, view) = (self.occupant(unit), self.view(size));
            let is_allowed = || {
                view.steps(from).iter().any(|step| step.0 == tile)
                    || (!view.is_open(from) && self.get::<EscapeWalls>(unit).is_some())
            };
            assert!(tile == from || is_allowed(), "{from:?} to {tile:?}");
            if !matches!(stance, Stance::Squeezes { .. }) {
                solid.push((self.position(unit), tile, size));
            }
        }
        for (index, a) in solid.iter().enumerate() {
            for b in &solid[..index] {
                assert!(self.gap(a.0, b.0) >= 0.5, "{a:?} and {b:?} are too near");
            }
        }
        let mut covered: Vec<_> = solid
            .iter()
            .flat_map(|it| self.footprint(it.1, it.2))
            .collect();
        covered.sort();
        assert!(covered.windows(2).all(|pair| pair[0] != pair[1]));
    }

    #[track_caller]
    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.tick();
        }
    }

    /// Ticks until `is_done`, and returns how many that took. It fails after `most`.
    #[track_caller]
    fn run_until(&mut self, most: u32, is_done: impl Fn(&Self) -> bool) -> u32 {
        for ticks in 1..=most {
            self.tick();
            if is_done(self) {
                return ticks;
            }
        }
        panic!("not done after {most} ticks:\n{}", self.picture());
    }

    fn has_arrived(&self, unit: Entity) -> bool {
        self.get(unit)
            .is_none_or(|&status: &PathStatus| status == PathStatus::Arrived)
    }

    /// Ticks until every unit with an order has arrived.
    #[track_caller]
    fn all_arrive(&mut self, most: u32) -> u32 {
        self.run_until(most, |crowd| {
            crowd.units.iter().all(|unit| crowd.has_arrived(unit.0))
        })
    }

    /// Ticks until nobody has moved for ten seconds, which is longer than any unit pauses.
    #[track_caller]
    fn comes_to_rest(&mut self, most: u32) {
        let positions =
            |crowd: &Self| Vec::from_iter(crowd.units.iter().map(|unit| crowd.position(unit.0)));
        let mut still = 0;
        for _ in 0..most + 100 {
            let before = positions(self);
            self.tick();
            still = if positions(self) == before {
                still + 1
            } else {
                0
            };
            if still == 100 {
                return;
            }
        }
        panic!("still moving after {most} ticks:\n{}", self.picture());
    }

    /// The map with a letter for each unit, and how those stand that have not arrived.
    fn picture(&self) -> String {
        let letter = |index: usize| char::from(b'a' + (index % 26) as u8);
        let mut text = format!("{:?}\n", self.model.topology);
        for pos in self.model.positions() {
            let is_on = |&(unit, size): &(Entity, u8)| {
                self.footprint(self.tile_of(unit), size)
                    .any(|tile| tile == pos)
            };
            let ground = if self.model.is_open(pos) { '.' } else { '#' };
            text.push(self.units.iter().position(is_on).map_or(ground, letter));
            text.extend((pos.x + 1 == self.model.size.x).then_some('\n'));
        }
        for (index, &(unit, _)) in self.units.iter().enumerate().filter(|it| {
            !self.has_arrived(it.1.0)
                || self
                    .get::<ActivePath>(it.1.0)
                    .is_some_and(|it| !it.is_finished())
        }) {
            let (tile, goal) = (
                self.tile_of(unit),
                self.get::<PathRequest>(unit).map(|it| &it.goal),
            );
            text += &format!(
                "{} {unit} {tile:?}: {:?} for {goal:?}\n",
                letter(index),
                self.status(unit)
            );
        }
        text
    }
}

fn views(model: &Model) -> [Model; 3] {
    [1, 2, 3].map(|size| model.seen_by(size, |pos| model.cost(pos)))
}

/// Open ground with a wall down the middle, which has a gap of `width` tiles.
fn wall_with_gap(size: TilemapSize, width: u32, topology: impl Into<Topology>) -> Model {
    let gap = (size.y - width) / 2..(size.y + width) / 2;
    let is_wall = |pos: TilePos| pos.x == size.x / 2 && !gap.contains(&pos.y);
    Model::from_fn(
        size,
        topology,
        |pos| if is_wall(pos) { WALL } else { PLAIN },
    )
}

fn each_shape() -> [Topology; 3] {
    [
        Topology::FOUR_WAY,
        Topology::EIGHT_WAY,
        TilemapType::Hexagon(HexCoordSystem::RowOdd).into(),
    ]
}

//! Games that each lean on another part of the plugin.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::{
    contenders::tilepath::tile,
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    map::{Map, Moves, Pos, WALL},
    world::Stage,
};

const CHUNK: u32 = 32;

/// Tiles, units and all else grow together.
#[derive(Clone, Copy)]
pub struct Scale {
    side: u32,
    units: usize,
}

impl Scale {
    pub const USUAL: Self = Self {
        side: 320,
        units: 500,
    };
    pub const TENFOLD: Self = Self {
        side: 1024,
        units: 5000,
    };
}

pub type Scene = fn(Scale, Rng) -> Game;

pub const SCENES: &[(&str, Scene)] = &[
    ("Standing", |scale, rng| {
        let mut game = Game::new(scale, scale.side, rng);
        game.recruit(|game, from| (PathRequest::new(game.stage.grid, tile(from), tile(from)),));
        game
    }),
    ("Walking", |scale, rng| {
        Game::new(scale, scale.side, rng).walking().edited()
    }),
    ("In chunks", |scale, rng| {
        Game::new(scale, CHUNK, rng).walking().edited()
    }),
    ("Streaming chunks", streaming),
    ("Thin walls", thin_walls),
    ("Links", links),
    ("Profiles", profiles),
    ("Flow field", flow_field),
    ("Occupants", occupants),
    ("Pursuers", pursuers),
    ("Many grids", many_grids),
    ("Steering", |scale, rng| {
        steering(Game::new(scale, scale.side, rng).walking().edited())
    }),
    ("Long trips", long_trips),
    ("Long trips, steering", |scale, rng| {
        steering(long_trips(scale, rng))
    }),
    ("Holds and reports", holds),
];

pub struct Game {
    pub stage: Stage,
    map: Map,
    open: Vec<Pos>,
    scale: Scale,
    rng: Rng,
    units: Vec<Entity>,
    passages: Vec<Entity>,
    unloaded: Option<Pos>,
    /// What happens before each tick.
    events: Vec<fn(&mut Self)>,
}

impl Game {
    fn new(scale: Scale, chunk: u32, mut rng: Rng) -> Self {
        let map = maps::terrain(scale.side, &mut rng);
        Self {
            stage: Stage::in_chunks(&map, Moves::Eight, chunk),
            open: largest_region(&map),
            units: Vec::new(),
            passages: Vec::new(),
            unloaded: None,
            events: Vec::new(),
            map,
            scale,
            rng,
        }
    }

    pub fn tick(&mut self) {
        self.events.clone().iter().for_each(|event| event(self));
        self.stage.tick();
    }

    fn each_tick(mut self, event: fn(&mut Self)) -> Self {
        self.events.push(event);
        self
    }

    fn world(&mut self) -> &mut World {
        self.stage.app.world_mut()
    }

    fn anywhere(&mut self) -> Pos {
        pick(&self.open, &mut self.rng)
    }

    fn near(&mut self, pos: Pos) -> TilePos {
        tile(self.map.open_near(pos, 32, &mut self.rng))
    }

    fn recruit<B: Bundle>(&mut self, unit: impl Fn(&mut Self, Pos) -> B) {
        for _ in 0..self.scale.units {
            let from = self.anywhere();
            let unit = (unit(self, from), FollowPath::default());
            let unit = self.world().spawn(unit).id();
            self.units.push(unit);
        }
    }

    fn walking(self) -> Self {
        let grid = self.stage.grid;
        self.walking_on(grid)
    }

    /// Units make one short trip after another.
    fn walking_on(mut self, grid: Entity) -> Self {
        self.recruit(|game, from| PathRequest::new(grid, tile(from), game.near(from)));
        self.each_tick(|game| {
            for unit in game.units.clone() {
                let status = game.world().get::<PathStatus>(unit).copied();
                if let Some(PathStatus::Arrived) = status
                    && let Some(from) = game.world().get::<PathRequest>(unit).map(|it| it.from)
                {
                    let goal = game.near((from.x, from.y)).into();
                    if let Some(mut request) = game.world().get_mut::<PathRequest>(unit) {
                        request.goal = goal;
                    }
                }
            }
        })
    }

    fn edited(self) -> Self {
        self.each_tick(|game| {
            let (pos, cost) = (game.anywhere(), [WALL, 1, 2, 4, 8][game.rng.usize(..5)]);
            game.stage.set(pos, cost);
        })
    }

    fn add_passage(&mut self, kind: Passage) {
        let passage = NavPassage::new(self.stage.grid, kind);
        let passage = self.world().spawn(passage).id();
        self.passages.push(passage);
    }

    fn add_thin_wall(&mut self) {
        let (x, y) = self.anywhere();
        let beside = if x == 0 { 1 } else { x - 1 };
        self.add_passage(Passage::ThinWall(tile((x, y)), tile((beside, y))));
    }
}

/// On each tick a chunk is unloaded, or loaded again.
fn streaming(scale: Scale, rng: Rng) -> Game {
    Game::new(scale, CHUNK, rng).walking().each_tick(|game| {
        if let Some(corner) = game.unloaded.take() {
            return game.stage.load_chunk(&game.map, corner, CHUNK);
        }
        let (x, y) = game.anywhere();
        let corner = game.unloaded.insert((x - x % CHUNK, y - y % CHUNK));
        game.stage.unload_chunk(*corner, CHUNK);
    })
}

/// There are four for each unit, and one is moved on each tick.
fn thin_walls(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng);
    (0..4 * scale.units).for_each(|_| game.add_thin_wall());
    game.walking().each_tick(|game| {
        let old = (game.passages).swap_remove(game.rng.usize(..game.passages.len()));
        game.world().despawn(old);
        game.add_thin_wall();
    })
}

/// There is a stair for every five units.
fn links(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng);
    for _ in 0..scale.units / 5 {
        let link = Link::new(tile(game.anywhere()), tile(game.anywhere()));
        game.add_passage(Passage::TwoWayLink(link.with_toll(10)));
    }
    game.stage.tick();
    game.stage.finish_landmarks(game.stage.grid);
    game.walking().edited()
}

fn profiles(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng);
    let large = Profile::default().with_size(UnitSize::new(2).expect("2 is a size"));
    let profile = NavProfile::new(game.stage.grid, large);
    let profile = game.world().spawn(profile).id();
    game.stage.finish_landmarks(profile);
    game.walking_on(profile).edited()
}

/// There is a source for every five units.
fn flow_field(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng);
    let sources: Vec<_> = (0..scale.units / 5)
        .map(|_| tile(game.anywhere()))
        .collect();
    let field = NavField::towards(game.stage.grid, sources);
    let field = game.world().spawn(field).id();
    game.recruit(|_, from| FollowField::new(field, tile(from)));
    game.edited()
}

fn occupants(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng).walking().edited();
    let occupant = Occupant::new(game.stage.grid, TilePos::default());
    for unit in game.units.clone() {
        game.world().entity_mut(unit).insert(occupant);
    }
    game
}

/// Each walker has an archer who keeps 8 to 12 steps from it.
fn pursuers(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng).walking().edited();
    for target in game.units.clone() {
        let request = game.world().get::<PathRequest>(target).cloned();
        let request = request.expect("a walker has one");
        let archer = (
            request,
            Pursue::within(target, 8..=12),
            FollowPath::default(),
        );
        game.world().spawn(archer);
    }
    game
}

/// Beside the map there is a small interior, a grid of its own, for every five units.
fn many_grids(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng);
    let size = TilemapSize::new(8, 8);
    for _ in 0..scale.units / 5 {
        let grid = game.world().spawn((size, NavGrid::default())).id();
        let tiles = (0..64).map(move |index| (tile((index % 8, index / 8)), TilemapId(grid)));
        game.world().spawn_batch(tiles);
    }
    game.walking().edited()
}

/// Each walker is bound for anywhere on the map, and has had time to set off.
fn long_trips(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng);
    game.recruit(|game, from| PathRequest::new(game.stage.grid, tile(from), tile(game.anywhere())));
    (0..400).for_each(|_| game.tick());
    game.edited()
}

/// The game moves the walkers.
fn steering(mut game: Game) -> Game {
    for unit in game.units.clone() {
        let (grid, world) = (game.stage.grid, game.world());
        let from = world
            .get::<PathRequest>(unit)
            .expect("a walker has one")
            .from;
        let point = world
            .get::<GridState>(grid)
            .and_then(|state| state.tile_to_world_3d(from));
        let place = Transform::from_translation(point.expect("it is on the map"));
        world
            .entity_mut(unit)
            .remove::<FollowPath>()
            .insert((Steer::default(), place));
    }
    game.each_tick(|game| {
        let world = game.world();
        for (steering, mut place) in world.query::<(&Steering, &mut Transform)>().iter_mut(world) {
            let target = steering.target_3d().unwrap_or(place.translation);
            place.translation = place.translation.move_towards(target, 4.0 / 60.0);
        }
    })
}

/// Every walker looks out for doors, and tells of each tile.
fn holds(scale: Scale, rng: Rng) -> Game {
    let mut game = Game::new(scale, scale.side, rng).walking().edited();
    for unit in game.units.clone() {
        game.world()
            .entity_mut(unit)
            .insert((HoldBefore::terrain([Terrain(1)]), ReportTiles::default()));
    }
    game
}

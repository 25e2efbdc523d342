//! A seeded game with a little of everything, for peers to agree on.
//!
//! All that it does on a tick follows from its [`Script`] and its components, as rollback requires.

use bevy::{ecs::system::ScheduleSystem, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

const DOOR: Terrain = Terrain(1);
const UNITS: u32 = 48;

#[derive(Resource, Reflect, Clone, Copy, Debug, Default, Hash)]
#[reflect(Resource)]
pub struct Script {
    pub seed: u64,
    pub tick: u64,
    /// A digest of all that units have been told.
    pub heard: u64,
}

/// Names a unit on every peer.
#[derive(Component, Reflect, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[reflect(Component)]
pub struct Unit(u32);

/// Names a grid, a profile or a field.
#[derive(Component, Reflect, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[reflect(Component)]
pub struct Guide(u32);

/// Adds the game's types and observers. Its system is [`orders`].
pub fn rules(app: &mut App) {
    app.register_type::<Script>()
        .register_type::<Unit>()
        .register_type::<Guide>();
    hear(app, |on: &PathFound| (on.entity, on.path.steps() as u32));
    hear(app, |on: &PathFailed| (on.entity, 1 << 20));
    hear(app, |on: &Arrived| (on.entity, 2 << 20));
    hear(app, |on: &Stuck| (on.entity, 3 << 20));
    hear(app, |on: &StepHeld| (on.entity, 4 << 20));
    hear(app, |on: &TileEntered| (on.entity, on.tile.x << 24));
    // It changes a tile after the plugin has mirrored them.
    app.add_observer(
        |on: On<Arrived>, map: Single<&TileStorage>, mut commands: Commands| {
            if let Some(tile) = map.checked_get(&TilePos::new(on.tile.x + 1, on.tile.y)) {
                commands.entity(tile).insert(TileCost::new(2));
            }
        },
    );
}

fn hear<E: Event>(app: &mut App, read: fn(&E) -> (Entity, u32)) {
    app.add_observer(
        move |on: On<E>, units: Query<&Unit>, mut script: ResMut<Script>| {
            let (unit, news) = read(&on);
            script.heard = digest([
                script.heard,
                units.get(unit).map_or(0, |it| it.0).into(),
                news.into(),
            ]);
        },
    );
}

fn digest(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(1, |digest, number| {
        (digest.rotate_left(5) ^ number).wrapping_mul(0x100_0000_01b3)
    })
}

/// A digest of where every unit is, what it is doing and what it has been told.
pub fn state(world: &World) -> u64 {
    let unit = |unit| {
        let place = world
            .get::<Transform>(unit)
            .map_or(Vec3::ZERO, |it| it.translation);
        let is_walking = world.get::<PathStatus>(unit) == Some(&PathStatus::Walking);
        let left = world
            .get::<ActivePath>(unit)
            .map_or(0, |path| path.remaining().len());
        [
            place.x.to_bits().into(),
            place.y.to_bits().into(),
            is_walking.into(),
            left as u64,
        ]
    };
    digest(
        all::<Unit>(world)
            .into_iter()
            .flat_map(unit)
            .chain([world.resource::<Script>().heard]),
    )
}

/// The entities with a `C`, in its order.
pub fn all<C: Component + Ord + Copy>(world: &World) -> Vec<Entity> {
    let Some(mut query) = world.try_query::<(&C, Entity)>() else {
        return Vec::new();
    };
    let mut found: Vec<_> = query
        .iter(world)
        .map(|(&name, entity)| (name, entity))
        .collect();
    found.sort();
    found.into_iter().map(|it| it.1).collect()
}

/// Spawns a map of `side` tiles each way, with doors in its walls. `between` is called after each grid or field.
pub fn set_up(
    world: &mut World,
    seed: u64,
    side: u32,
    topology: Topology,
    mut between: impl FnMut(&mut World),
) {
    let size = TilemapSize::new(side, side);
    let map = world
        .spawn((
            NavGrid::new(topology.movement),
            size,
            topology.map_type,
            Guide(0),
        ))
        .id();
    let mut storage = TileStorage::empty(size);
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        let (cost, kind) = match (x % 7, y % 10) {
            (3, 3..) => (TileCost::WALL, Terrain(0)),
            (3, 2) => (TileCost::PLAIN, DOOR),
            _ => (TileCost::new(1 + (x / 2 * y / 3 % 3) as u8), Terrain(0)),
        };
        let pos = TilePos::new(x, y);
        storage.set(&pos, world.spawn((pos, TilemapId(map), cost, kind)).id());
    }
    world.entity_mut(map).insert(storage);
    let stair = Link::new(TilePos::new(5, 5), TilePos::new(side - 2, side - 2));
    world.spawn(NavPassage::new(map, Passage::TwoWayLink(stair)));

    let large = Profile::default().with_size(UnitSize::new(2).expect("2 is a size"));
    for (number, profile) in (1..).zip([Profile::flying(), large]) {
        between(world);
        world.spawn((NavProfile::new(map, profile), Guide(number)));
    }
    let corners = [TilePos::new(side - 1, 0), TilePos::new(0, side - 1)];
    for (number, field) in (3..).zip([
        NavField::towards(map, corners),
        NavField::fleeing(map, corners),
    ]) {
        between(world);
        world.spawn((field, Guide(number)));
    }
    world.insert_resource(Script { seed, ..default() });
}

/// What the players do on each tick.
pub fn orders() -> bevy::ecs::schedule::ScheduleConfigs<ScheduleSystem> {
    (play, steer, open_doors)
        .chain()
        .before(TilePathSystems::Mirror)
}

struct Turn<'a> {
    world: &'a mut World,
    rng: Rng,
    guides: Vec<Entity>,
    side: u32,
}

fn play(world: &mut World) {
    let Script { seed, tick, .. } = *world.resource();
    world.resource_mut::<Script>().tick += 1;
    let (rng, guides) = (Rng::with_seed(digest([seed, tick])), all::<Guide>(world));
    let side = world
        .get::<TilemapSize>(guides[0])
        .expect("it is the map")
        .x;
    let mut turn = Turn {
        world,
        rng,
        guides,
        side,
    };
    match tick {
        // Units are placed on the grid, which this tick makes.
        0 => {}
        1 => (0..UNITS).for_each(|number| _ = turn.recruit(number)),
        _ => _ = turn.meddle(tick),
    }
}

impl Turn<'_> {
    fn tile(&mut self) -> TilePos {
        TilePos::new(self.rng.u32(..self.side), self.rng.u32(..self.side))
    }

    /// By a `u32`, as a range of `usize` gives other numbers on wasm.
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    fn recruit(&mut self, number: u32) -> Option<()> {
        let (from, goal, stop) = (self.tile(), self.tile(), self.tile());
        let [grid, field] =
            [self.pick(&[0, 0, 0, 0, 1, 2]), self.pick(&[3, 4])].map(|it| self.guides[it]);
        let grid = if number.is_multiple_of(8) {
            self.guides[0]
        } else {
            grid
        };
        let place =
            Transform::from_translation(self.world.get::<GridState>(grid)?.tile_to_world_3d(from)?);
        let (request, legs) = (
            PathRequest::to(grid, Goal::Near(goal)),
            FollowPath::with_speed(self.rng.u8(4..14).into()),
        );
        let prey = (number > 0).then(|| all::<Unit>(self.world)[0]);
        let mut unit = self.world.spawn((Unit(number), place));
        match (number % 8, prey) {
            (0, _) => unit.insert((FollowField::new(field, from), legs)),
            (1, _) => unit.insert((request, Steer::default())),
            (2, Some(prey)) => unit.insert((request, legs, Pursue::new(prey))),
            (3, _) => unit.insert((request, legs, Stops::patrol([goal, stop].map(Goal::Near)))),
            (4, _) => unit.insert((
                PathRequest::from_query(grid, request.query.smoothed()),
                legs,
            )),
            _ => unit.insert((request, legs)),
        };
        if number % 5 != 1 {
            unit.insert(Occupant::new(grid, from).in_team(u32::from(number.is_multiple_of(7))));
        }
        match number % 3 {
            0 => {
                _ = unit.insert((
                    HoldBefore::terrain([DOOR]).and_links(),
                    ReportTiles::default(),
                ))
            }
            1 if number % 8 != 1 => _ = unit.insert(EscapeWalls),
            _ => {}
        }
        Some(())
    }

    fn meddle(&mut self, tick: u64) -> Option<()> {
        for _ in 0..self.rng.u8(..4) {
            let (pos, cost) = (
                self.tile(),
                self.pick(&[TileCost::WALL, TileCost::PLAIN, TileCost::new(5)]),
            );
            let tile = self.world.get::<TileStorage>(self.guides[0])?.get(&pos)?;
            self.world.entity_mut(tile).insert(cost);
        }
        let units = all::<Unit>(self.world);
        let (unit, pos) = (self.pick(&units), self.tile());
        match self.rng.u8(..20) {
            0 | 1 => GroupOrder::near([(); 10].map(|()| self.pick(&units)), pos).apply(self.world),
            2..6 => self.world.get_mut::<Transform>(unit)?.translation.y += 1.3,
            6 => self.world.get_mut::<NavField>(self.guides[3])?.sources[0] = pos.into(),
            7 => _ = self.world.entity_mut(unit).remove::<PathRequest>(),
            8..11 if units.len() > UNITS as usize - 8 => _ = self.world.despawn(unit),
            11 | 12 => self.recruit(UNITS + tick as u32)?,
            _ => {}
        }
        Some(())
    }
}

fn steer(mut units: Query<(&Steering, &mut Transform)>) {
    for (steering, mut place) in &mut units {
        if let Some(target) = steering.target_3d() {
            place.translation = place.translation.move_towards(target, 0.4);
        }
    }
}

fn open_doors(mut units: Query<&mut HoldBefore>, script: Res<Script>) {
    if script.tick.is_multiple_of(6) {
        units.iter_mut().for_each(|mut hold| hold.release());
    }
}

/// The digest of [`long_games`]. It is the same on every platform and version of Bevy. When it changes, tell users to
/// record their replays again.
pub const DIGEST: u64 = 4_131_782_708_390_804_870;

/// A game that takes a tenth of a second a tick, on a budget so small that units must wait.
pub fn app(plugin: TilePathPlugin) -> App {
    let mut app = App::new();
    let mut time = Time::<()>::default();
    time.advance_by(core::time::Duration::from_millis(100));
    app.add_plugins((plugin, rules))
        .insert_resource(time)
        .insert_resource(PathBudget::new(1500));
    app.add_systems(Update, orders());
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(bevy::ecs::schedule::SingleThreadedExecutor::new());
    }
    app
}

/// Plays on squares and on hexes, replayably and not, and digests every tick.
pub fn long_games() -> u64 {
    let (plugin, hexes) = (
        TilePathPlugin::default(),
        TilemapType::Hexagon(HexCoordSystem::RowOdd).into(),
    );
    let games = [
        (plugin.clone(), Topology::default()),
        (plugin.clone(), hexes),
        (plugin.replayable(), Topology::default()),
    ];
    digest((0..).zip(games).flat_map(|(seed, (plugin, topology))| {
        let mut app = app(plugin);
        set_up(app.world_mut(), seed, 72, topology, |_| {});
        (0..500).map(move |_| {
            app.update();
            state(app.world())
        })
    }))
}

//! A crowd with bodies on a world that wraps one way and streams the other, with threads, provisional paths,
//! disabled units and saves.

use std::collections::VecDeque;

use bevy::ecs::{entity::EntityHashMap, entity_disabling::Disabled};

use super::{PATIENCE, SEASON, Tally, ticks};
use crate::{
    determinism::in_own_process,
    support::{
        random::*,
        saves::{new_app, save_only, write},
        *,
    },
};

const CHUNK: TilemapSize = TilemapSize::new(16, 16);
const WIDTH: i32 = 48;
/// The rows of chunks that are loaded, and the farthest that the first of them goes from 0.
const ROWS: i32 = 3;
const RANGE: i32 = 3;
const UNITS: usize = 40;
/// The last is large enough to be shared among threads.
const BUDGETS: [u32; 4] = [300, 1000, 4000, 16_384];
/// The oracle gets one answer in this many.
const SAMPLING: u32 = 24;

struct Unit {
    entity: Entity,
    tile: TilePos,
    /// The ticks for which it has neither stepped nor had a reason not to.
    stood: u32,
}

struct Voyage {
    game: Game,
    rng: Rng,
    /// All the ground, and the part that is loaded.
    world: Model,
    model: Model,
    first_row: i32,
    rows: VecDeque<Vec<Entity>>,
    units: Vec<Unit>,
    tally: Tally,
    provisional_paths: u64,
}

fn random_cost(rng: &mut Rng) -> TileCost {
    if one_in(rng, 7) {
        WALL
    } else {
        TileCost::new(rng.u8(1..4))
    }
}

impl Voyage {
    fn new(mut rng: Rng) -> Self {
        let size = TilemapSize::new(WIDTH as u32, 16 * (2 * RANGE + ROWS) as u32);
        let world = Model::from_fn(size, Topology::EIGHT_WAY, |_| random_cost(&mut rng))
            .at(ivec2(0, -16 * RANGE))
            .wrapping(Wrap::X);
        let model = Model {
            void: world.positions().collect(),
            ..world.clone()
        };
        let mut game = Game::in_app(new_app(), &model);
        game.register_type::<Disabled>();
        let mut voyage = Self {
            game,
            rng,
            world,
            model,
            first_row: 0,
            rows: default(),
            units: Vec::new(),
            tally: default(),
            provisional_paths: 0,
        };
        voyage.rows = (0..ROWS).map(|row| voyage.load(row)).collect();
        voyage.game.tick();
        voyage
    }

    fn load(&mut self, row: i32) -> Vec<Entity> {
        let min = ivec2(0, 16 * self.first_row);
        self.model.apply(Edit::Area(IRect {
            min,
            max: min + ivec2(WIDTH, 16 * ROWS) - 1,
        }));
        for pos in self
            .world
            .positions()
            .filter(|pos| pos.signed().y.div_euclid(16) == row)
        {
            self.model.apply(Edit::Cost(pos, self.world.cost(pos)));
        }
        (0..WIDTH)
            .step_by(16)
            .map(|x| self.game.load(&self.world, ivec2(x, 16 * row), CHUNK))
            .collect()
    }

    fn slide(&mut self) {
        let goes_up = self.first_row == -RANGE || (self.first_row < RANGE && self.rng.bool());
        self.first_row += if goes_up { 1 } else { -1 };
        let new = self.load(self.first_row + if goes_up { ROWS - 1 } else { 0 });
        let old = if goes_up {
            self.rows.pop_front()
        } else {
            self.rows.pop_back()
        };
        self.rows
            .insert(if goes_up { self.rows.len() } else { 0 }, new);
        old.into_iter()
            .flatten()
            .for_each(|chunk| self.game.entity(chunk).despawn());
    }

    fn tile(&mut self) -> TilePos {
        signed(
            self.rng.i32(0..WIDTH),
            16 * self.first_row + self.rng.i32(0..16 * ROWS),
        )
    }

    fn goal(&mut self) -> Goal {
        let pos = self.tile();
        pick(
            &mut self.rng,
            &[Goal::Tile(pos), Goal::Near(pos), Goal::within(pos, 0..=2)],
        )
    }

    fn is_enabled(&self, unit: Entity) -> bool {
        self.game.get::<Disabled>(unit).is_none()
    }

    fn gap(a: Vec2, b: Vec2) -> f32 {
        let across = (a.x - b.x).rem_euclid(WIDTH as f32);
        across.min(WIDTH as f32 - across).hypot(a.y - b.y)
    }

    /// The game must not itself put one unit on another.
    fn is_clear(&self, tile: TilePos) -> bool {
        let mut enabled = self
            .units
            .iter()
            .filter(|unit| self.is_enabled(unit.entity));
        enabled.all(|unit| Self::gap(unit.tile.signed().as_vec2(), tile.signed().as_vec2()) > 3.0)
    }

    fn meddle(&mut self) {
        let (pos, goal, cost, map) = (
            self.tile(),
            self.goal(),
            random_cost(&mut self.rng),
            self.game.map,
        );
        if one_in(&mut self.rng, 3) {
            self.game.set(pos, cost);
            [&mut self.world, &mut self.model]
                .into_iter()
                .for_each(|model| model.apply(Edit::Cost(pos, cost)));
        } else if self.units.len() < UNITS && self.model.is_open(pos) && self.is_clear(pos) {
            let place = Transform::from_translation(pos.signed().as_vec2().extend(0.0));
            let legs = FollowPath::with_speed(pick(&mut self.rng, &[2.0, 4.5]));
            let entity = self.game.spawn((
                PathRequest::new(map, pos, goal.clone()),
                Occupant::new(map, pos),
                legs,
                place,
            ));
            if let Some(prey) = self
                .rng
                .choice(&self.units)
                .filter(|_| self.units.len().is_multiple_of(4))
            {
                self.game
                    .entity(entity)
                    .insert(Pursue::within(prey.entity, 1..=3));
            }
            self.units.push(Unit {
                entity,
                tile: pos,
                stood: 0,
            });
        }
        let Some(index) = self.rng.choice(0..self.units.len()) else {
            return;
        };
        let Unit { entity, tile, .. } = self.units[index];
        match (self.rng.u32(..200), self.game.status(entity)) {
            (0, _) => self.slide(),
            (1, _) => {
                _ = self
                    .game
                    .insert_resource(PathBudget::new(pick(&mut self.rng, &BUDGETS)))
            }
            (2, _) => {
                let group = self
                    .units
                    .iter()
                    .map(|unit| unit.entity)
                    .filter(|_| self.rng.bool());
                GroupOrder::near(group, pos).apply(self.game.world_mut());
            }
            (3..6, _) => _ = self.game.entity(entity).insert(Disabled),
            (_, PathStatus::Failed(PathError::StartOffMap(_) | PathError::TargetLost)) => {
                self.game
                    .entity(self.units.swap_remove(index).entity)
                    .despawn();
            }
            _ if !self.is_enabled(entity) && self.is_clear(tile) => {
                _ = self.game.entity(entity).remove::<Disabled>()
            }
            (_, PathStatus::Arrived | PathStatus::Failed(_) | PathStatus::Blocked { .. }) => {
                self.game
                    .change(entity, |request: &mut PathRequest| request.goal = goal);
            }
            _ => {}
        }
    }

    fn query(&self, unit: &Unit) -> PathQuery {
        PathQuery::new(
            unit.tile,
            self.game
                .get::<PathRequest>(unit.entity)
                .unwrap()
                .goal
                .clone(),
        )
        .stepping_out()
    }

    fn tick(&mut self) {
        for (entity, news) in self.game.tick() {
            let unit = self
                .units
                .iter()
                .find(|unit| unit.entity == entity)
                .unwrap();
            assert!(self.is_enabled(entity));
            match news {
                News::Found(path) if path.guarantee() == Guarantee::Nothing => {
                    self.provisional_paths += 1
                }
                News::Found(path)
                    if path.version() == self.game.grid().version()
                        && path.steps() > 0
                        && one_in(&mut self.rng, SAMPLING) =>
                {
                    let from = path
                        .tiles()
                        .iter()
                        .position(|&tile| tile == unit.tile)
                        .unwrap();
                    self.model.check_rest(&self.query(unit), &path, from);
                    self.tally.answers_checked += 1;
                }
                News::Arrived(_) => self.tally.arrivals += 1,
                _ => {}
            }
            self.tally.answers += 1;
        }

        let mut bodies: Vec<(TilePos, Vec2)> = Vec::new();
        for unit in &mut self.units {
            let to = self.game.get::<PathRequest>(unit.entity).unwrap().from;
            let (from, is_enabled) = (
                std::mem::replace(&mut unit.tile, to),
                self.game.get::<Disabled>(unit.entity).is_none(),
            );
            if from != to {
                assert!(
                    is_enabled && self.model.steps(from).iter().any(|step| step.0 == to),
                    "{from:?} to {to:?}"
                );
                self.tally.steps += 1;
            }
            let status = self.game.status(unit.entity);
            let should_move = matches!(
                status,
                PathStatus::Waiting | PathStatus::Walking | PathStatus::Queuing { .. }
            );
            unit.stood = if from == to && is_enabled && should_move {
                unit.stood + 1
            } else {
                0
            };
            assert!(
                unit.stood <= PATIENCE,
                "the unit on {to:?} starves as {status:?}"
            );
            self.tally.longest_wait = self.tally.longest_wait.max(unit.stood);

            // One whose ground has been unloaded has no body, and is not kept for when that comes back.
            if is_enabled && !self.model.void.contains(&to) {
                let here = self.game.position(unit.entity);
                let rival = bodies
                    .iter()
                    .find(|other| other.0 == to || Self::gap(other.1, here) < 0.5);
                assert!(rival.is_none(), "{to:?} at {here} meets {rival:?}");
                bodies.push((to, here));
            }
        }
        let is_lost = |unit: &mut Unit| self.model.void.contains(&unit.tile);
        for unit in self.units.extract_if(.., is_lost) {
            self.game.entity(unit.entity).despawn();
        }
    }

    /// Stops the clock until all are answered, checks those with no path, and then saves and loads every unit.
    fn end_season(&mut self) {
        self.game
            .world_mut()
            .resource_mut::<Time<Virtual>>()
            .pause();
        let has_settled = (0..PATIENCE).any(|_| {
            self.tick();
            self.game.stats().waiting == 0
        });
        assert!(has_settled, "the queue never empties");
        self.game
            .world_mut()
            .resource_mut::<Time<Virtual>>()
            .unpause();
        for unit in self
            .units
            .iter()
            .filter(|unit| self.is_enabled(unit.entity))
        {
            if let PathStatus::Failed(error) = self.game.status(unit.entity)
                && (error != PathError::TargetLost
                    && self.game.get::<Pursue>(unit.entity).is_none()
                    || error == PathError::Unreachable)
            {
                self.model.check(&self.query(unit), &Err(error));
            }
        }

        let entities: Vec<_> = self.units.iter().map(|unit| unit.entity).collect();
        let (text, map) = (save_only(&self.game, &entities), self.game.map);
        entities
            .iter()
            .for_each(|&unit| self.game.entity(unit).despawn());
        let mut ids = EntityHashMap::from_iter([(map, map)]);
        write(&mut self.game, &text, &mut ids);
        self.units
            .iter_mut()
            .for_each(|unit| unit.entity = ids[&unit.entity]);
    }
}

/// In KiB. Threads share the work, so no one thread's heap would tell.
fn resident_memory() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status
        .split("RssAnon:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_crowd_on_a_world_that_wraps_and_streams_stays_right_apart_and_no_larger() {
    let figures = in_own_process(2, || {
        let mut voyage = Voyage::new(Rng::with_seed(1));
        let season = |_| {
            for _ in 0..SEASON {
                voyage.meddle();
                voyage.tick();
            }
            voyage.end_season();
            resident_memory()
        };
        let sizes: Vec<_> = (0..(ticks(20_000) / SEASON).max(2)).map(season).collect();
        let (early, late) = sizes.split_at(sizes.len() / 2);
        let Tally {
            answers_checked,
            steps,
            arrivals,
            longest_wait,
            ..
        } = voyage.tally;
        let [early, late] = [early, late].map(|sizes| *sizes.iter().max().unwrap());
        vec![
            early,
            late,
            answers_checked,
            voyage.provisional_paths,
            steps,
            arrivals,
            longest_wait.into(),
        ]
    });
    println!(
        "KiB early and late, answers checked, provisional paths, steps, arrivals, longest wait: {figures:?}"
    );
    assert!(figures.iter().all(|&figure| figure > 0) && figures[1] <= figures[0] + 1024);
}

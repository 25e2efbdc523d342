//! Occupants of two sizes on paths, lines, fields and one another's trails, under random edits.

use bevy_tilepath::route::InWall;

use super::*;
use crate::{fields::check_field, support::random::*};

impl Crowd {
    /// Adds a unit on `from` if there is room. It is slow enough for one step a tick, even along a line.
    fn add_random(&mut self, rng: &mut Rng, from: TilePos, size: u8) -> Option<Entity> {
        let taken = self.covered();
        if self.footprint(from, size).any(|pos| taken.contains(&pos)) {
            return None;
        }
        let unit = self.add_sized(from, size);
        Some(
            self.entity(unit)
                .insert(FollowPath::with_speed(pick(rng, &[2.0, 3.0, 4.5])))
                .id(),
        )
    }

    fn order_randomly(&mut self, rng: &mut Rng, unit: Entity, goal: Goal) {
        self.order(unit, goal);
        if rng.bool() {
            self.change(unit, |request: &mut PathRequest| {
                request.query = request.query.clone().smoothed()
            });
        }
    }

    /// Lets the units through one another, after which each must get as far as it can.
    fn disperse(mut self, field: Entity, history: &[Vec<TilePos>]) {
        let views = &self.views;
        for &(unit, _) in &self.units {
            (self.game.entity(unit).remove::<Occupant>())
                .insert(FollowPath::with_speed(f32::INFINITY));
        }
        let mut game = self.game.with_budget(u32::MAX);
        (0..30).for_each(|_| game.update());
        let sources = &game.get::<NavField>(field).unwrap().sources;
        check_field(&self.model, game.grid(), game.get(field).unwrap(), sources);
        let tile = |unit| match game.get::<FollowField>(unit) {
            Some(follow) => follow.tile,
            None => game.get::<PathRequest>(unit).unwrap().from,
        };
        for (index, &(unit, size)) in self.units.iter().enumerate() {
            let others = history
                .iter()
                .flat_map(|tiles| tiles[..index].iter().chain(&tiles[index + 1..]));
            let was_taken = |end: &TilePos| {
                others
                    .clone()
                    .any(|&tile| self.model.separation(tile, *end).0 <= 2)
            };
            let goal = match (game.get::<Pursue>(unit), game.get::<PathRequest>(unit)) {
                (Some(&Pursue { target, .. }), _) => {
                    let theirs = self.units.iter().find(|it| it.0 == target).unwrap().1;
                    let under = |pos, size: u8| {
                        let offsets = views[usize::from(size) - 1].footprint.iter();
                        offsets.map(move |&offset| views[0].coords(pos) + offset)
                    };
                    let touches = |a: IVec2| {
                        under(tile(target), theirs).any(|b| self.model.span(a - b).0 <= 1)
                    };
                    Goal::any_of(
                        self.model
                            .positions()
                            .filter(|&pos| under(pos, size).any(touches)),
                    )
                }
                (_, Some(request)) => request.goal.clone(),
                _ => Goal::any_of(sources.iter().map(|source| source.pos)),
            };
            let query = PathQuery {
                in_wall: InWall::StepOut,
                ..PathQuery::new(tile(unit), goal)
            };
            let (view, status) = (&views[usize::from(size) - 1], game.status(unit));
            match (status, view.best(&query)) {
                (PathStatus::Failed(_), Err(_)) => {}
                (PathStatus::Arrived, Ok(best)) if best.cost == Cost::ZERO => {}
                // It took a place beside another.
                (PathStatus::Arrived, Ok(best))
                    if matches!(query.goal, Goal::Near(_)) && best.ends.iter().any(was_taken) => {}
                // The ground may have changed around a unit that had already arrived.
                (PathStatus::Arrived, _)
                    if !view.is_open(query.from) || matches!(query.goal, Goal::NextTo(_)) => {}
                (_, best) => panic!("{status:?}, not {best:?}: {query:?}"),
            }
        }
    }
}

fn play(seed: u64, mut rng: Rng) -> Vec<Vec<TilePos>> {
    let (ground, rng) = (Ground::new(&mut rng), &mut rng);
    let mut crowd = Crowd::new(ground.model(rng, &[4, 9, 14], topology(seed)));
    crowd.grid_for(2);
    crowd.insert_resource(PathBudget::new(pick(rng, &[30, 300, 30_000])));
    let field = NavField::towards(crowd.map, [(); 2].map(|()| place(rng, &crowd.model)));
    let field = crowd.spawn(field);
    for _ in 0..12 {
        let (from, size, target) = (
            place(rng, &crowd.model),
            pick(rng, &[1, 1, 2]),
            rng.choice(&crowd.units).copied(),
        );
        let Some(unit) = crowd.add_random(rng, from, size) else {
            continue;
        };
        crowd.with(unit, |it| {
            it.avoiding(pick(rng, &[Avoid::Never, Avoid::Cost(8), Avoid::Always]))
        });
        let (kind, goal) = (rng.u32(..4), goal(rng, &crowd.model));
        if kind == 0 && size == 1 {
            crowd.entity(unit).insert(FollowField::new(field, from));
            continue;
        }
        crowd.order_randomly(rng, unit, goal);
        if let (1, Some((target, _))) = (kind, target) {
            crowd.entity(unit).insert(Pursue::new(target));
        }
    }
    let mut history = Vec::new();
    for _ in 0..60 {
        if one_in(rng, 3) {
            crowd.set(tile(rng, &crowd.model), ground.cost(rng));
        }
        crowd.tick();
        history.push(crowd.tiles());
    }
    crowd.disperse(field, &history);
    history
}

#[test]
fn crowds_keep_apart_keep_to_the_map_and_do_the_same_every_time() {
    for_seeds(110, |seed, rng| {
        let history = play(seed, rng.clone());
        assert!(seed % 5 != 0 || history == play(seed, rng.clone()));
    });
}

/// Gives up to `count` units each a tile that it can reach, and that no other is sent to.
fn send_apart(
    crowd: &mut Crowd,
    rng: &mut Rng,
    count: usize,
    sizes: &[u8],
    is_safe: impl Fn(TilePos) -> bool,
) -> Vec<TilePos> {
    let (mut goals, mut taken) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let size = pick(rng, sizes);
        let [from, to] = [(); 2].map(|()| place(rng, crowd.view(size)));
        let needed: Vec<_> = crowd.footprint(to, size).collect();
        if needed
            .iter()
            .all(|&pos| is_safe(pos) && !taken.contains(&pos))
            && crowd.view(size).best(&PathQuery::new(from, to)).is_ok()
            && let Some(unit) = crowd.add_random(rng, from, size)
        {
            crowd.order_randomly(rng, unit, to.into());
            taken.extend(needed);
            goals.push(to);
        }
    }
    goals
}

/// Pillars and mud come and go, and the pillars leave room for any unit to pass between them.
#[test]
fn where_there_is_room_to_pass_every_unit_arrives() {
    for_seeds(2 * topologies().len() as u64, |seed, rng| {
        let mut crowd = Crowd::new(Model::open(19, 19).with(topology(seed)));
        let sizes = pick(rng, &[&[1][..], &[1, 1, 1, 1, 1, 2]]);
        let spacing = if sizes.len() == 1 { 3 } else { 6 };
        let is_pillar = |pos: TilePos| {
            [pos.x, pos.y]
                .iter()
                .all(|c| c % spacing == 0 && c % 18 > 0)
        };
        let pillars: Vec<_> = crowd
            .model
            .positions()
            .filter(|&pos| is_pillar(pos))
            .collect();
        crowd.grid_for(2);
        let count = pick(rng, &[20, 60, 120]) / sizes.len().min(2);
        let goals = send_apart(&mut crowd, rng, count, sizes, |pos| !is_pillar(pos));
        for (unit, _) in crowd.units.clone() {
            crowd.entity(unit).insert(EscapeWalls);
        }
        for _ in 0..30 {
            crowd.set(pick(rng, &pillars), pick(rng, &[WALL, WALL, PLAIN]));
            crowd.set(tile(rng, &crowd.model), TileCost::new(rng.u8(1..4)));
            crowd.run(2);
        }
        crowd.run_until(2000, |crowd| crowd.tiles() == goals);
        crowd.all_arrive(40);
        assert_eq!(crowd.arrivals.len(), goals.len());
    });
}

#[test]
fn on_any_map_units_that_squeeze_all_arrive() {
    for_seeds(150, |seed, rng| {
        let mut model = Ground::new(rng).model(rng, &[4, 9, 14], topology(seed));
        // A unit that is pushed through a one-way step may have no way back.
        model
            .forbidden
            .extend(model.forbidden.clone().into_iter().map(|(a, b)| (b, a)));
        model.links = model
            .links
            .keys()
            .flat_map(|&(a, b)| [((a, b), 0), ((b, a), 0)])
            .collect();
        model
            .costs
            .iter_mut()
            .filter(|cost| !cost.is_wall())
            .for_each(|cost| *cost = TileCost::new(4).min(*cost));
        let mut crowd = Crowd::new(model);
        crowd.grid_for(2);
        let goals = send_apart(&mut crowd, rng, 40, &[1, 1, 1, 2], |_| true);
        for (unit, _) in crowd.units.clone() {
            crowd.with(unit, |it| {
                it.with_stance(Stance::Squeezes { slowdown: 2.0 })
            });
        }
        crowd.all_arrive(3000);
        assert_eq!(crowd.arrivals.len(), goals.len());
    });
}

#[test]
fn on_a_torus_units_of_two_sizes_keep_apart_and_arrive() {
    for_seeds(30, |seed, rng| {
        let mut crowd = Crowd::new(
            Model::open(14, 14)
                .with(each_shape()[seed as usize % 3])
                .wrapping(Wrap::Both),
        );
        crowd.grid_for(2);
        let goals = send_apart(&mut crowd, rng, 30, &[1, 1, 1, 1, 1, 2], |_| true);
        crowd.run_until(2000, |crowd| crowd.tiles() == goals);
    });
}

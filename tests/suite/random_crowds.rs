//! Occupants of two sizes on paths, lines, fields and one another's trails, under random edits.

use bevy_tilepath::route::InWall;

use crate::{
    fields::check_field,
    support::{random::*, *},
};

struct Crowd {
    game: Game,
    model: Model,
    field: Entity,
    /// Each unit, and its size.
    units: Vec<(Entity, u8)>,
}

impl Crowd {
    fn new(rng: &mut Rng, model: Model) -> Self {
        let mut game = Game::new(&model).with_budget(pick(rng, &[30, 300, 30_000]));
        let map = game.map;
        for (&(from, to), &toll) in &model.links {
            game.spawn(NavPassage::new(
                map,
                Passage::OneWayLink(Link::new(from, to).with_toll(toll)),
            ));
        }
        for &(from, to) in &model.forbidden {
            game.spawn(NavPassage::new(map, Passage::ForbiddenStep(from, to)));
        }
        let large = Profile::default().with_size(UnitSize::new(2).unwrap());
        let large = game.spawn(NavProfile::new(map, large));
        let field = game.spawn(NavField::towards(
            map,
            [place(rng, &model), place(rng, &model)],
        ));
        let mut crowd = Self {
            game,
            model,
            field,
            units: Vec::new(),
        };
        for _ in 0..12 {
            let (from, (grid, size)) = (
                place(rng, &crowd.model),
                pick(rng, &[(map, 1), (map, 1), (large, 2)]),
            );
            let taken = crowd.covered();
            if crowd.footprint(from, size).any(|pos| taken.contains(&pos)) {
                continue;
            }
            let avoid = pick(rng, &[Avoid::Never, Avoid::Cost(8), Avoid::Always]);
            // Slow enough for one step a tick, even along a line.
            let follow = FollowPath::with_speed(pick(rng, &[3.0, 5.0, 7.0]));
            let unit = crowd
                .game
                .spawn((Occupant::new(grid, from).avoiding(avoid), follow));
            let query = PathQuery::new(from, goal(rng, &crowd.model));
            let query = if rng.bool() { query.smoothed() } else { query };
            let (request, mut entity) = (
                PathRequest::from_query(grid, query),
                crowd.game.entity(unit),
            );
            match (rng.u32(..4), rng.choice(&crowd.units)) {
                (0, _) if size == 1 => entity.insert(FollowField::new(field, from)),
                (1, Some(&(target, _))) => entity.insert((request, Pursue::new(target))),
                _ => entity.insert(request),
            };
            crowd.units.push((unit, size));
        }
        crowd
    }

    fn tiles(&self) -> Vec<TilePos> {
        let tile = |unit: &(Entity, u8)| self.game.get::<Occupant>(unit.0).unwrap().tile;
        self.units.iter().map(tile).collect()
    }

    fn footprint(&self, pos: TilePos, size: u8) -> impl Iterator<Item = TilePos> + use<> {
        UnitSize::new(size).unwrap().tiles(self.game.grid(), pos)
    }

    fn covered(&self) -> Vec<TilePos> {
        let units = self.tiles().into_iter().zip(&self.units);
        units
            .flat_map(|(pos, unit)| self.footprint(pos, unit.1))
            .collect()
    }

    /// The map as units of size 1 and 2 see it.
    fn views(&self) -> [Model; 2] {
        [1, 2].map(|size| self.model.seen_by(size, |pos| self.model.cost(pos)))
    }

    /// Runs a tick, on which no unit may take a forbidden step, share a tile or swap with another.
    fn tick(&mut self) -> Vec<TilePos> {
        let before = self.tiles();
        self.game.tick();
        let (after, views) = (self.tiles(), self.views());
        let moves = before.iter().zip(&after);
        for ((from, to), &(_, size)) in moves
            .clone()
            .zip(&self.units)
            .filter(|(step, _)| step.0 != step.1)
        {
            let steps = views[usize::from(size) - 1].steps(*from);
            assert!(steps.iter().any(|step| step.0 == *to), "{from:?} to {to:?}");
            assert!(moves.clone().all(|other| other != (to, from)));
        }
        let mut covered = self.covered();
        covered.sort();
        assert!(covered.windows(2).all(|pair| pair[0] != pair[1]));
        after
    }

    /// Lets the units through one another, after which each must get as far as it can.
    fn disperse(mut self) {
        let views = self.views();
        for &(unit, _) in &self.units {
            (self.game.entity(unit).remove::<Occupant>())
                .insert(FollowPath::with_speed(f32::INFINITY));
        }
        let mut game = self.game.with_budget(u32::MAX);
        (0..30).for_each(|_| game.update());
        let sources = &game.get::<NavField>(self.field).unwrap().sources;
        check_field(
            &self.model,
            game.grid(),
            game.get(self.field).unwrap(),
            sources,
        );
        let tile = |unit| match game.get::<FollowField>(unit) {
            Some(follow) => follow.tile,
            None => game.get::<PathRequest>(unit).unwrap().from,
        };
        for &(unit, size) in &self.units {
            let goal = match (game.get::<Pursue>(unit), game.get::<PathRequest>(unit)) {
                (Some(pursue), _) => Goal::within(tile(pursue.target), 0..=1),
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
    let model = ground.model(rng, &[4, 9, 14], topology(seed));
    let (mut crowd, mut history) = (Crowd::new(rng, model), Vec::new());
    for _ in 0..60 {
        if one_in(rng, 3) {
            let (pos, cost) = (tile(rng, &crowd.model), ground.cost(rng));
            crowd.model.apply(Edit::Cost(pos, cost));
            crowd.game.set(pos, cost);
        }
        history.push(crowd.tick());
    }
    crowd.disperse();
    history
}

#[test]
fn crowds_keep_apart_keep_to_the_map_and_do_the_same_every_time() {
    for_seeds(110, |seed, rng| {
        let history = play(seed, rng.clone());
        assert!(seed % 5 != 0 || history == play(seed, rng.clone()));
    });
}

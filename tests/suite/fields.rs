//! Flow fields: on a bare grid, and kept by the plugin for its followers.

use bevy_tilepath::route::Source;

use crate::{
    random_grids::{Pair, SMALL},
    support::{random::*, *},
};

/// Asserts that `field` leads every tile along a cheapest way to `sources`.
#[track_caller]
pub fn check_field(model: &Model, grid: &Grid, field: &FlowField, sources: &[Source]) {
    let costs = model.costs_to(sources);
    let cost = |pos: TilePos| costs[model.index(pos)];
    for pos in model.positions() {
        assert_eq!(field.distance(pos), cost(pos), "at {pos:?}");
        let through = |step: &(TilePos, Cost, bool)| Some(cost(step.0)? + step.1);
        let steps = model.steps(pos);
        let best = steps.iter().filter_map(through).min();
        match field.next(grid, pos) {
            Some(next) => {
                assert!(
                    steps
                        .iter()
                        .any(|step| step.0 == next && through(step) == best)
                );
                assert!(!model.is_open(pos) || best == cost(pos));
            }
            None => match cost(pos) {
                Some(cost) => assert!(field.ends_at(pos) && sources.contains(&(pos, cost).into())),
                None => assert_eq!(best, None),
            },
        }
    }
}

fn sources(rng: &mut Rng, model: &Model) -> Vec<Source> {
    let source = |_| (tile(rng, model), Cost::new(pick(rng, &[0, 0, 3, 40, 9000]))).into();
    (0..model.size.x % 5 + 1).map(source).collect()
}

/// Edits in the middle of small slices of an update, during which no step may be a forbidden one.
fn harass(rng: &mut Rng, pair: &mut Pair, field: &mut FlowField) {
    for _ in 0..rng.u32(1..5) {
        pair.edit(rng);
        let nodes = pick(rng, &[0, 1, 7, 60, 1000]);
        assert!(field.update_within(&pair.grid, nodes) <= nodes);
        for pos in pair.model.positions() {
            let is_allowed = |next| pair.model.steps(pos).iter().any(|step| step.0 == next);
            assert!(field.next(&pair.grid, pos).is_none_or(is_allowed));
        }
    }
    let nodes = pick(rng, &[1, 50, u64::MAX]);
    while !field.is_current(&pair.grid) {
        field.update_within(&pair.grid, nodes);
    }
}

#[test]
fn a_field_keeps_to_a_one_way_step() {
    let mut model = Model::drawn("S.G/.#./...");
    model.apply(Edit::Forbid(at(1, 0), at(0, 0)));
    for (from, to, cost) in [(at(0, 0), at(2, 0), 2), (at(2, 0), at(0, 0), 6)] {
        let mut field = FlowField::towards([to]);
        field.update(&model.to_grid());
        assert_eq!(field.distance(from), Some(Cost::new(cost)));
    }
}

#[test]
fn a_repaired_field_agrees_with_the_oracle() {
    for_seeds_and_worlds(220, |seed, rng| {
        let mut pair = Pair::new(seed, rng, SMALL);
        let (mut field, mut goals) = (FlowField::default(), Vec::new());
        for round in 0..8 {
            if round == 0 || one_in(rng, 6) {
                goals = sources(rng, &pair.model);
                field.set_sources(goals.clone());
            }
            harass(rng, &mut pair, &mut field);
            check_field(&pair.model, &pair.grid, &field, &goals);
            let from = tile(rng, &pair.model);
            let path = field.path_from(&pair.grid, from);
            assert_eq!(path.is_some(), field.distance(from).is_some());
            if let Some(path) = path {
                let query = PathQuery::new(from, path.end());
                pair.model.check_rest(&query, &path, 0);
                assert!(field.ends_at(path.end()));
            }
        }
    });
}

#[test]
fn a_fleeing_field_leads_to_the_best_refuge() {
    for_seeds_and_worlds(110, |seed, rng| {
        let mut pair = Pair::new(seed, rng, SMALL);
        let mut field = FlowField::fleeing(None::<Source>, 2.0);
        for _ in 0..4 {
            let threats = sources(rng, &pair.model);
            field.set_sources(threats.clone());
            harass(rng, &mut pair, &mut field);
            let model = &pair.model;
            let costs = model.costs_to(&threats);
            let safety = |pos: TilePos| costs[model.index(pos)];
            let is_refuge = |&pos: &TilePos| {
                let around = model.moves(pos, |pos| model.is_open(pos));
                around.iter().all(|near| safety(near.0) <= safety(pos))
            };
            let refuges = model.positions().filter(is_refuge);
            let refuges: Vec<_> = refuges
                .filter_map(|pos| Some((pos, safety(pos)?)))
                .collect();
            let best = refuges
                .iter()
                .map(|refuge| refuge.1)
                .max()
                .unwrap_or_default();
            let source = |&(pos, safety)| (pos, (best - safety) + (best - safety)).into();
            let refuges: Vec<_> = refuges.iter().map(source).collect();
            check_field(model, &pair.grid, &field, &refuges);
        }
    });
}

#[test]
fn a_follower_walks_a_field_round_a_new_wall_and_arrives_once() {
    let mut game = Game::drawn("S...G/.###./.....");
    let field = game.spawn(NavField::towards(game.map, [at(4, 0)]));
    let unit = game.spawn((
        FollowField::new(field, at(0, 0)),
        FollowPath::with_speed(10.0),
    ));
    game.tick();
    game.set(at(2, 0), WALL);
    let news: Vec<_> = (0..9).flat_map(|_| game.tick()).collect();
    assert_eq!(news, [(unit, News::Arrived(at(4, 0)))]);
    assert!(game.tick().is_empty());

    game.change(field, |nav: &mut NavField| {
        nav.sources = vec![at(3, 0).into()]
    });
    assert_eq!(game.tick(), [(unit, News::Arrived(at(3, 0)))]);
}

#[test]
fn a_follower_of_a_field_is_told_when_it_is_cut_off_and_goes_on_when_it_can() {
    let mut game = Game::drawn("S#G");
    let field = game.spawn(NavField::towards(game.map, [at(2, 0)]));
    let unit = game.spawn(FollowField::new(field, at(0, 0)));
    assert_eq!(game.answers(), [Err(PathError::Unreachable)]);
    game.set(at(1, 0), PLAIN);
    game.run_until(6, |game| game.status(unit) == PathStatus::Arrived);
    game.entity(field).despawn();
    assert_eq!(game.answers(), [Err(PathError::NoGrid)]);
}

#[test]
fn a_field_can_be_turned_to_flight() {
    let mut game = Game::drawn("G.S...");
    let field = game.spawn(NavField::towards(game.map, [at(0, 0)]));
    let unit = game.spawn(FollowField::new(field, at(2, 0)));
    game.tick();
    let fleeing = NavField::fleeing(game.map, [at(0, 0)]);
    game.entity(field).insert(fleeing);
    game.run_until(20, |game| game.status(unit) == PathStatus::Arrived);
    assert_eq!(game.position(unit), Vec2::new(5.0, 0.0));
}

#[test]
fn fields_and_requests_share_the_budget_and_none_starves() {
    for budget in [1, 2, 9] {
        let mut game = Game::new(&Model::open(7, 7)).with_budget(budget);
        let fields = [0, 1, 2].map(|x| game.spawn(NavField::towards(game.map, [at(x, 0)])));
        let meter = Meter::default();
        let query = PathQuery::new(at(0, 0), at(6, 0)).with_settings(meter.settings());
        let unit = game.spawn(PathRequest::from_query(game.map, query));
        let work = |game: &Game| game.stats().search_work + game.stats().upkeep_work;
        for tick in 0..1500 {
            game.set(at(3, 3), TileCost::new(1 + (tick % 2) as u8));
            let before = work(&game);
            game.tick();
            assert!(work(&game) - before <= u64::from(budget));
            assert!(meter.take() <= 3 * u64::from(budget) + 10);
        }
        assert_eq!(game.cost_left(unit), Some(6.0));
        for field in fields {
            let version = game.get::<FlowField>(field).unwrap().version();
            assert!(
                version.is_some_and(|version| version.get() > 500),
                "{version:?}"
            );
        }
    }
}

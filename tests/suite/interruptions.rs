//! One game played twice: plainly, and with pauses, loads and equal writes. Both end alike.

use bevy::ecs::entity::EntityHashMap;

use crate::{
    disabling::SWITCHES,
    support::{
        random::*,
        saves::{named, new_app, save, write},
        *,
    },
};

const UNITS: usize = 8;
const ROUNDS: usize = 3;

/// How often a unit has arrived, and the goals that it has yet to be given, one on each arrival.
#[derive(Component, Reflect, Default)]
#[reflect(Component)]
struct Errands {
    arrivals: u32,
    goals: Vec<Goal>,
}

fn app() -> App {
    let mut app = new_app();
    app.register_type::<Errands>();
    app.add_observer(
        |on: On<Arrived>, mut units: Query<(&mut Errands, Option<&mut PathRequest>)>| {
            // This query has the default filters, so an event for a disabled unit fails here.
            let (mut errands, request) = units.get_mut(on.entity).unwrap();
            errands.arrivals += 1;
            if let Some((mut request, goal)) = request.zip(errands.goals.pop()) {
                request.goal = goal;
            }
        },
    );
    app
}

fn set_up(seed: u64, rng: &mut Rng) -> (App, Model) {
    let model = Ground::new(rng).model(rng, &[3, 6, 10], topology(seed));
    let mut game = Game::in_app(app(), &model).with_budget(pick(rng, &[60, 16_384]));
    let map = game.map;
    let profile = game.spawn((Name::new("profile"), NavProfile::new(map, default())));
    let field = NavField::towards(profile, [place(rng, &model)]);
    let field = game.spawn((Name::new("field"), field));
    game.entity(map).insert(Name::new("map"));
    for number in 0..UNITS {
        let from = place(rng, &model);
        let errands = Errands {
            arrivals: 0,
            goals: (0..rng.u32(..4)).map(|_| goal(rng, &model)).collect(),
        };
        let follow = FollowPath::with_speed(pick(rng, &[4.0, 9.0, 40.0])).evenly();
        let unit = game.spawn((Name::new(number.to_string()), errands, follow));
        let query = PathQuery::new(from, goal(rng, &model));
        let query = if one_in(rng, 4) {
            query.with_max_cost(12)
        } else {
            query
        };
        match rng.u32(..4) {
            0 => game.entity(unit).insert(FollowField::new(field, from)),
            kind => game.entity(unit).insert(PathRequest::from_query(
                [map, profile][kind as usize % 2],
                query,
            )),
        };
    }
    (game.app, model)
}

fn names() -> impl Iterator<Item = String> {
    let others = ["map", "profile", "field"].map(String::from);
    (0..UNITS).map(|number| number.to_string()).chain(others)
}

fn entity<'a>(app: &'a mut App, name: &str) -> EntityWorldMut<'a> {
    let id = named(app, name).id();
    app.world_mut().entity_mut(id)
}

fn rewrite<C: Component + Clone>(entity: &mut EntityWorldMut) {
    if let Some(component) = entity.get::<C>().cloned() {
        entity.insert(component);
    }
}

fn interrupt(app: &mut App, rng: &mut Rng) {
    let (switch, names) = (pick(rng, &SWITCHES), Vec::from_iter(names()));
    let some = Vec::from_iter(names.iter().filter(|_| rng.bool()));
    match rng.u32(..12) {
        0 | 1 => {
            some.iter().for_each(|name| (switch.off)(entity(app, name)));
            (0..rng.u32(..4)).for_each(|_| app.update());
            some.iter().for_each(|name| (switch.on)(entity(app, name)));
        }
        2 => {
            let text = save(app);
            *app = self::app();
            app.world_mut().spawn_batch(vec![(); rng.usize(..9)]);
            write(app, &text, &mut EntityHashMap::new());
        }
        3..6 => {
            for name in some {
                let mut entity = entity(app, name);
                rewrite::<PathRequest>(&mut entity);
                rewrite::<FollowField>(&mut entity);
                rewrite::<NavField>(&mut entity);
                rewrite::<NavProfile>(&mut entity);
                if let Some(mut request) = entity.get_mut::<PathRequest>() {
                    request.priority = pick(rng, &[Priority::Low, Priority::High]);
                }
            }
        }
        _ => {}
    }
}

/// Each unit's tile and count of arrivals after each round. Walls change between rounds.
fn play(seed: u64, mut rng: Rng, mut between_ticks: impl FnMut(&mut App)) -> Vec<(TilePos, u32)> {
    let ((mut app, model), mut ends) = (set_up(seed, &mut rng), Vec::new());
    for _ in 0..ROUNDS {
        for tick in 0..260 {
            if tick < 30 {
                between_ticks(&mut app);
            }
            app.update();
        }
        for name in names().take(UNITS) {
            let unit = named(&app, &name);
            let status = unit.get::<PathStatus>().unwrap();
            assert!(
                matches!(status, PathStatus::Arrived | PathStatus::Failed(_)),
                "{status:?}"
            );
            let tile = unit.get::<PathRequest>().map(|request| request.from);
            let tile = tile.unwrap_or_else(|| unit.get::<FollowField>().unwrap().tile);
            ends.push((tile, unit.get::<Errands>().unwrap().arrivals));
        }
        let edits = [(); 4].map(|()| (tile(&mut rng, &model), pick(&mut rng, &[WALL, PLAIN])));
        let mut tiles = app.world_mut().query::<(&TilePos, &mut TileCost)>();
        for (pos, mut cost) in tiles.iter_mut(app.world_mut()) {
            *cost = edits
                .iter()
                .find(|edit| edit.0 == *pos)
                .map_or(*cost, |edit| edit.1);
        }
    }
    ends
}

#[test]
fn pauses_loads_and_equal_writes_change_no_units_end_or_count_of_arrivals() {
    for_seeds(40, |seed, rng| {
        let mut meddler = rng.fork();
        let plain = play(seed, rng.clone(), |_| {});
        assert_eq!(
            play(seed, rng.clone(), |app| interrupt(app, &mut meddler)),
            plain
        );
    });
}

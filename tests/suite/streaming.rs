//! Worlds that are loaded round a player.

use std::collections::BTreeMap;

use crate::support::*;

const SIDE: i32 = 16;
const CHUNK: TilemapSize = TilemapSize::new(SIDE as u32, SIDE as u32);

/// Endless ground with pillars and mud, loaded in a square round a point.
#[derive(Deref, DerefMut)]
struct Stream {
    #[deref]
    game: Game,
    chunks: BTreeMap<[i32; 2], Entity>,
}

fn cost(pos: IVec2) -> TileCost {
    match (pos % 4 == ivec2(1, 1), (pos.x / 5 + pos.y / 7) % 3) {
        (true, _) => WALL,
        (_, 0) => TileCost::new(2),
        _ => PLAIN,
    }
}

impl Stream {
    fn new() -> Self {
        let mut stream = Self {
            game: Game::unloaded(&Model::open(1, 1)),
            chunks: default(),
        };
        stream.centre_on(at(0, 0));
        stream.tick();
        stream
    }

    fn centre_on(&mut self, pos: TilePos) {
        let middle = pos.signed().div_euclid(IVec2::splat(SIDE));
        for (_, chunk) in self
            .chunks
            .extract_if(.., |&place, _| middle.chebyshev_distance(place.into()) > 2)
        {
            self.game.entity(chunk).despawn();
        }
        for place in (-2..=2).flat_map(|x| (-2..=2).map(move |y| middle + ivec2(x, y))) {
            self.chunks.entry(place.into()).or_insert_with(|| {
                let corner = place * SIDE;
                let chunk = self.game.spawn((
                    CHUNK,
                    Transform::from_translation(corner.as_vec2().extend(0.0)),
                    ChildOf(self.game.map),
                ));
                let tiles = Model::open(CHUNK.x, CHUNK.y).positions().map(|pos| {
                    (
                        pos,
                        TilemapId(chunk),
                        cost(corner + pos.signed()),
                        ChildOf(chunk),
                    )
                });
                self.game.world_mut().spawn_batch(tiles);
                chunk
            });
        }
    }

    fn tile_of(&self, unit: Entity) -> TilePos {
        self.get::<PathRequest>(unit).unwrap().from
    }
}

#[test]
fn a_unit_walks_to_a_goal_that_is_not_loaded_and_pursuers_with_bodies_keep_up() {
    let mut world = Stream::new();
    let (map, player) = (world.map, world.send(at(0, 0), at(0, 0), 6.0));
    let pursuers = [2, 3, 4, 6].map(|x| world.send(at(x, 2), at(x, 2), 9.0));
    pursuers.iter().for_each(|&unit| {
        _ = world
            .entity(unit)
            .insert((Pursue::within(player, 0..=3), Occupant::new(map, at(0, 0))))
    });
    for goal in [
        signed(-200, 30),
        signed(-150, -220),
        signed(100, -100),
        signed(0, 130),
    ] {
        world.change(player, |request: &mut PathRequest| {
            request.goal = Goal::Near(goal)
        });
        for tick in 0.. {
            let before = pursuers.map(|unit| world.position(unit));
            let here = world.tile_of(player);
            world.centre_on(here);
            let news = world.tick();
            assert!(
                tick < 1500 && !news.iter().any(|it| matches!(it.1, News::Failed(_))),
                "{news:?}"
            );
            for (&unit, before) in pursuers.iter().zip(before) {
                assert!(
                    world.position(unit).distance(before) < 1.9
                        && world.position(unit).distance(world.position(player)) < 12.0
                );
            }
            if world.position(player) == goal.signed().as_vec2() {
                break;
            }
            assert!(
                news.iter()
                    .all(|it| it.0 != player || !matches!(it.1, News::Arrived(_))),
                "it never reaches the edge"
            );
        }
    }
    assert_eq!(world.grid().size(), TilemapSize::new(80, 80));
    assert_eq!(world.rejections(1), []);
}

#[test]
fn loading_chunks_keeps_the_landmarks_and_disturbs_no_far_unit() {
    let mut world = Stream::new();
    let map = world.map;
    world.change(map, GridState::finish_landmarks);
    let unit = world.send(at(0, 0), at(12, 8), 0.5);
    world.entity(unit).insert(Occupant::new(map, at(0, 0)));
    world.run(2);
    let (searches, version) = (world.stats().searches, world.grid().version());
    world.insert_resource(PathBudget::new(0));
    world.centre_on(at(16, 0));
    assert_eq!(world.tick(), []);
    // So much more does not fit in place.
    world.spawn((CHUNK, Transform::from_xyz(160.0, 0.0, 0.0), ChildOf(map)));
    assert_eq!(world.tick(), []);
    assert_eq!(
        (world.grid().area().max.x, world.grid().version().get()),
        (175, version.get() + 2)
    );
    assert_eq!(world.grid().landmark_status().ready, 32);
    world.insert_resource(PathBudget::default());
    assert_eq!(world.run(20), []);
    assert_eq!(
        (world.stats().searches, world.status(unit)),
        (searches, PathStatus::Walking)
    );
}

#[test]
fn passages_fields_and_units_wait_for_their_ground() {
    let mut world = Stream::new();
    let (map, [a, b]) = (world.map, [signed(-100, 0), signed(-100, 20)]);
    world.spawn(NavPassage::new(map, Passage::TwoWayLink(Link::new(a, b))));
    let field = world.spawn(NavField::towards(map, [b]));
    let (unit, guard) = (world.ask(a, b), world.spawn(Occupant::new(map, b)));
    for _ in 0..2 {
        assert_eq!(world.rejections(6), []);
        assert_eq!(
            world.status(unit),
            PathStatus::Failed(PathError::StartOffMap(a))
        );
        assert_eq!(world.grid().links().count(), 0);
        for x in [-20, -40, -60, -80] {
            world.centre_on(signed(x, 0));
            world.run(4);
        }
        assert_eq!(
            world.cost_left(unit),
            Some(cost(b.signed()).get().unwrap().into())
        );
        assert_eq!(
            world.get::<FlowField>(field).unwrap().next(world.grid(), a),
            Some(b)
        );
        assert_eq!(
            world.world().resource::<Occupancy>().holder(map, b),
            Some(guard)
        );
        world.centre_on(at(0, 0));
    }
}

#[test]
fn an_area_too_far_out_or_too_large_is_refused_and_changes_nothing() {
    let mut grid = Model::open(4, 4).to_grid();
    let mut refusal = |area| {
        grid.edit([Edit::Cost(at(0, 0), WALL), Edit::Area(area)])
            .unwrap_err()
    };
    assert_eq!(
        refusal(IRect::new(i32::MAX - 3, 0, i32::MAX, 3)),
        GridError::TooFar
    );
    assert!(matches!(
        refusal(IRect::new(i32::MIN, i32::MIN, i32::MAX, i32::MAX)),
        GridError::TooLarge { .. }
    ));
    assert_eq!(refusal(IRect::new(1, 1, 5, 5)), GridError::OffMap(at(0, 0)));
    Model::open(4, 4).check_grid(&grid);
    let far = Searcher::default().find(&grid, at(0, 0), Goal::Near(signed(i32::MAX, i32::MIN)));
    assert_eq!(far.unwrap().end(), at(3, 0));
}

#[test]
fn a_guard_whose_ground_is_unloaded_keeps_its_place() {
    for heading in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
        let mut world = Stream::new();
        let (map, posts) = (
            world.map,
            [30, 0, -30].map(|far| TilePos::from_signed(heading * far)),
        );
        let guards = posts.map(|post| world.spawn(Occupant::new(map, post)));
        for far in [0, 16, 32, 48, 32, 16, 0] {
            world.centre_on(TilePos::from_signed(heading * far));
            world.run(2);
            assert_eq!(
                guards.map(|guard| world.get::<Occupant>(guard).unwrap().tile),
                posts
            );
        }
        assert_eq!(
            posts.map(|post| world.world().resource::<Occupancy>().holder(map, post)),
            guards.map(Some)
        );
    }
}

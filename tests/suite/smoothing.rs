//! Straight lines, checked against plane geometry.

use bevy::math::DVec2;

use crate::{
    random_grids::{Pair, SMALL},
    support::{random::*, *},
};

const HAIR: f64 = 1e-6;

fn in_plane(model: &Model, offset: IVec2) -> DVec2 {
    let DVec2 { x, y } = offset.as_dvec2();
    if model.is_hex() {
        DVec2::new(x + y / 2.0, y * 0.75_f64.sqrt())
    } else {
        DVec2::new(x, y)
    }
}

/// The tiles, each grown by `margin`, that the line crosses, in order. `None` is off the map.
fn crossed(model: &Model, from: TilePos, to: TilePos, margin: f64) -> Vec<Option<TilePos>> {
    let delta = model.coords(to) - model.coords(from);
    let (line, faces) = (in_plane(model, delta), if model.is_hex() { 6 } else { 4 });
    let (min, max) = (delta.min(IVec2::ZERO) - 1, delta.max(IVec2::ZERO) + 1);
    let mut met = Vec::new();
    for offset in (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |y| IVec2::new(x, y))) {
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for face in 0..faces {
            let normal =
                DVec2::from_angle(f64::from(face) * std::f64::consts::TAU / f64::from(faces));
            let room = 0.5 + margin + normal.dot(in_plane(model, offset));
            match normal.dot(line) {
                speed if speed > HAIR => leaves = leaves.min(room / speed),
                speed if speed < -HAIR => enters = enters.max(room / speed),
                _ if room < 0.0 => leaves = -1.0,
                _ => {}
            }
        }
        if enters < leaves {
            met.push((enters, model.shifted(from, offset)));
        }
    }
    met.sort_by(|a, b| a.0.total_cmp(&b.0));
    met.into_iter().map(|(_, tile)| tile).collect()
}

fn is_clear(model: &Model, tiles: &[Option<TilePos>]) -> bool {
    let is_barred = |pair: &[Option<TilePos>]| {
        model
            .forbidden
            .contains(&(pair[0].unwrap(), pair[1].unwrap()))
    };
    tiles
        .iter()
        .all(|tile| tile.is_some_and(|pos| model.is_open(pos)))
        && !tiles.windows(2).any(is_barred)
}

#[track_caller]
fn check_lines(model: &Model, path: &Path) {
    let waypoints = path.waypoints();
    let last = waypoints.last().unwrap();
    assert_eq!((waypoints[0].index, last.index), (0, path.steps()));
    assert!(last.cost <= path.cost());
    for pair in waypoints
        .windows(2)
        .filter(|pair| pair[1].index > pair[0].index + 1)
    {
        let (from, to) = (pair[0].tile, pair[1].tile);
        let about = format!("{from:?} to {to:?} of {path:?}");
        let tiles = &path.tiles()[pair[0].index..=pair[1].index];
        assert_eq!((tiles[0], tiles[tiles.len() - 1]), (from, to));
        let under = crossed(model, from, to, -HAIR);
        assert!(is_clear(model, &under), "{about}");
        let rule = model.topology.movement.diagonals;
        if !model.is_hex() && matches!(rule, Diagonals::Never | Diagonals::BothSidesOpen) {
            let brushed = crossed(model, from, to, 0.5 - HAIR);
            assert!(
                brushed.iter().flatten().all(|&pos| model.is_open(pos)),
                "{about}"
            );
        }
        let line = in_plane(model, model.coords(to) - model.coords(from));
        for (index, &tile) in tiles.iter().enumerate() {
            let point = line * index as f64 / (tiles.len() - 1) as f64;
            let centre = in_plane(model, model.coords(tile) - model.coords(from));
            assert!(point.distance(centre) < 0.75, "{about}");
        }
        // No ground is crossed for less than its price.
        let prices = under[1..]
            .iter()
            .map(|tile| f64::from(model.cost(tile.unwrap()).get().unwrap()));
        let prices: Vec<_> = prices.collect();
        let price = if under.iter().flatten().eq(tiles) {
            prices.iter().sum::<f64>() / prices.len() as f64
        } else {
            prices.into_iter().fold(0.0, f64::max)
        };
        let length = line.length().min(model.separation(from, to).1.as_f64());
        assert!(
            (pair[1].cost - pair[0].cost).as_f64() >= (length - 0.01) * price,
            "{about}"
        );
    }
}

fn corners(rows: &str, to: TilePos) -> Vec<TilePos> {
    let model = Model::drawn(rows).with(Topology::EIGHT_WAY);
    let query = PathQuery::new(at(0, 0), to).smoothed();
    let path = Searcher::default()
        .answer(&model.to_grid(), &query)
        .unwrap();
    check_lines(&model, &path);
    path.waypoints()
        .iter()
        .map(|waypoint| waypoint.tile)
        .collect()
}

#[test]
fn a_smoothed_path_keeps_a_bend_at_a_corner_and_stays_off_costly_ground() {
    assert_eq!(corners("S.../...G", at(3, 1)), [at(0, 0), at(3, 1)]);
    assert!(corners("S#./.../..G", at(2, 2)).len() > 2);
    let round = corners("S999G/.....", at(4, 0));
    assert!(round.len() > 2 && round[1..round.len() - 1].iter().all(|pos| pos.y == 1));
}

#[test]
fn lines_are_clear_for_units_of_any_size_whether_searched_or_cached() {
    for_seeds(220, |seed, rng| {
        let (mut pair, size) = (Pair::new(seed, rng, SMALL), pick(rng, &[1, 1, 2]));
        let profile = Profile::default().with_size(UnitSize::new(size).unwrap());
        let mut grid = profile.derive(&pair.grid, |_| default());
        let queries = [(); 4]
            .map(|()| PathQuery::new(place(rng, &pair.model), goal(rng, &pair.model)).smoothed());
        let (mut cache, mut searcher) = (PathCache::default(), Searcher::default());
        for _ in 0..12 {
            let seen = pair.model.seen_by(size, |pos| pair.model.cost(pos));
            for query in &queries {
                let result = cache.answer(&grid, &mut searcher, query);
                seen.check(query, &result);
                result.iter().for_each(|path| check_lines(&seen, path));
            }
            let changed = pair.edit(rng);
            profile
                .update(&mut grid, &pair.grid, |_| default(), changed)
                .unwrap();
        }
    });
}

#[test]
fn sight_is_stopped_by_what_the_line_crosses_and_by_nothing_that_it_misses() {
    for_seeds(220, |seed, rng| {
        let Pair { model, grid, .. } = Pair::new(seed, rng, SMALL);
        for _ in 0..60 {
            let (from, to) = (tile(rng, &model), tile(rng, &model));
            let touched = crossed(&model, from, to, HAIR);
            let is_touched = |&(a, b): &(TilePos, TilePos)| {
                touched.contains(&Some(a)) && touched.contains(&Some(b))
            };
            if grid.has_line_of_sight(from, to) {
                assert!(
                    is_clear(&model, &crossed(&model, from, to, -HAIR)),
                    "{from:?} {to:?}"
                )
            } else {
                assert!(
                    !is_clear(&model, &touched) || model.forbidden.iter().any(is_touched),
                    "{from:?} {to:?}"
                )
            }
        }
    });
}

fn send_smoothly(game: &mut Game, to: TilePos) -> Entity {
    let unit = game.send(at(0, 0), to, 3.0);
    game.change(unit, |request: &mut PathRequest| {
        request.query = request.query.clone().smoothed()
    });
    unit
}

#[test]
fn a_follower_walks_a_line_straight_and_at_an_even_speed() {
    for topology in [Topology::EIGHT_WAY, Topology::FOUR_WAY] {
        let mut game = Game::new(&Model::open(9, 4).with(topology));
        let (unit, end) = (send_smoothly(&mut game, at(8, 3)), Vec2::new(8.0, 3.0));
        for tick in 1..=29 {
            game.tick();
            let right = Vec2::ZERO.move_towards(end, 0.3 * tick as f32);
            assert!(
                game.position(unit).distance(right) < 0.005,
                "on tick {tick}"
            );
        }
        assert_eq!(game.status(unit), PathStatus::Arrived);
    }
}

#[test]
fn a_follower_on_a_line_never_jumps_or_touches_a_wall_built_ahead() {
    for_seeds(30, |_, rng| {
        let mut game = Game::new(&Model::open(16, 8));
        let unit = send_smoothly(&mut game, at(15, rng.u32(..8)));
        let mut walls = Vec::new();
        for tick in 0..120 {
            let (before, wall) = (game.position(unit), at(rng.u32(..15), rng.u32(..8)));
            let centre = UVec2::from(wall).as_vec2();
            if tick % 4 == 0 && centre.distance(before) > 2.9 {
                game.set(wall, WALL);
                walls.push(centre);
            }
            game.tick();
            let now = game.position(unit);
            assert!(now.distance(before) < 0.37, "{before} to {now}");
            assert!(
                walls
                    .iter()
                    .all(|&wall| (wall - now).abs().max_element() > 0.75),
                "{now}"
            );
        }
    });
}

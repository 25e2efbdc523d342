//! A headless game under random edits, orders and despawns, against the oracle.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::support::{random::*, *};

const SWAMP: Terrain = Terrain(1);
const SWAMP_PRICE: TileCost = TileCost::new(2);

const CHUNK: u32 = 4;

struct Unit {
    entity: Entity,
    /// Which of the two grids it is on.
    view: usize,
    tile: TilePos,
    goal: Goal,
    follows: bool,
}

struct Match {
    game: Game,
    ground: Ground,
    /// The lower tilemap, and the passages.
    floor: Model,
    layer: Entity,
    covers: BTreeMap<TilePos, (Entity, TileCost)>,
    /// By their ends and their kind.
    passages: HashMap<(TilePos, TilePos, &'static str), Entity>,
    /// In a world of chunks, the tilemap at each corner that is loaded.
    chunks: Option<BTreeMap<[i32; 2], Entity>>,
    swamps: Vec<TilePos>,
    wader_size: u8,
    /// The plain grid, and a wader's.
    grids: [Entity; 2],
    /// What each should hold at each version so far.
    versions: [BTreeMap<u64, Model>; 2],
    /// A goal that many units share.
    rally: Goal,
    /// A column that keeps opening and shutting, to outdate searches under way.
    gate: Option<u32>,
    units: Vec<Unit>,
    arrivals: HashMap<Entity, (TilePos, Goal)>,
}

impl Match {
    fn new(seed: u64, rng: &mut Rng) -> Self {
        let ground = Ground::for_seed(seed, rng);
        let is_plain = ground.setting == Setting::Plain;
        let sides: &[u32] = if is_plain {
            &[2, 5, 8, 12, 18, 35]
        } else {
            &[8, 12, 20, 36]
        };
        let mut floor = ground.model(rng, sides, topology(seed));
        (
            floor.links,
            floor.forbidden,
            floor.edge_costs,
            floor.sights,
            floor.void,
        ) = default();
        floor.area = IRect {
            min: floor.origin,
            max: floor.origin + UVec2::from(floor.size).as_ivec2() - 1,
        };
        if !is_plain {
            floor.origin = floor.origin / CHUNK as i32 * CHUNK as i32;
            floor.area = IRect {
                min: floor.origin,
                max: floor.origin + floor.area.size(),
            };
        }
        let budget = pick(rng, &[3, 20, 60, 200, 260, 400, 1000, 16_384]);
        let mut game = if is_plain {
            Game::new(&floor)
        } else {
            Game::unloaded(&floor)
        }
        .with_budget(budget);
        game.change(game.map, |nav: &mut NavGrid| {
            nav.landmarks = landmarks(rng);
            nav.cache.max_bytes = pick(rng, &[0, 4000, 1 << 20]);
        });
        let wader_size = rng.u8(1..=2);
        let wader = Profile::default()
            .cross(SWAMP, SWAMP_PRICE)
            .with_size(UnitSize::new(wader_size).unwrap());
        let wader = NavProfile::new(game.map, wader);
        Self {
            grids: [game.map, game.spawn(wader)],
            layer: if is_plain {
                game.add_layer()
            } else {
                Entity::PLACEHOLDER
            },
            chunks: (!is_plain).then(default),
            rally: goal(rng, &floor),
            gate: rng
                .bool()
                .then_some((floor.size.x / 2).wrapping_add_signed(floor.origin.x)),
            covers: default(),
            passages: default(),
            swamps: default(),
            versions: default(),
            units: default(),
            arrivals: default(),
            game,
            ground,
            floor,
            wader_size,
        }
    }

    fn chunk_of(pos: TilePos) -> [i32; 2] {
        (pos.signed() & -(CHUNK as i32)).to_array()
    }

    fn is_loaded(&self, pos: TilePos) -> bool {
        self.chunks
            .as_ref()
            .is_none_or(|chunks| chunks.contains_key(&Self::chunk_of(pos)))
    }

    /// Has exactly the chunks of the tiles that are `wanted` loaded, unless there are none.
    fn stream(&mut self, wanted: impl Fn(TilePos) -> bool) {
        let corners: BTreeSet<_> = self
            .floor
            .positions()
            .filter(|&pos| wanted(pos))
            .map(Self::chunk_of)
            .collect();
        let Some(chunks) = self.chunks.as_mut().filter(|_| !corners.is_empty()) else {
            return;
        };
        for (corner, chunk) in chunks.extract_if(.., |corner, _| !corners.contains(corner)) {
            self.game.entity(chunk).despawn();
            self.swamps.retain(|&pos| Self::chunk_of(pos) != corner);
            self.floor
                .sights
                .retain(|&pos, _| Self::chunk_of(pos) != corner);
        }
        for corner in corners {
            chunks.entry(corner).or_insert_with(|| {
                self.game
                    .load(&self.floor, corner.into(), TilemapSize::new(CHUNK, CHUNK))
            });
        }
    }

    fn edit(&mut self, rng: &mut Rng) {
        let edits = match self.gate.filter(|_| !one_in(rng, 4)) {
            Some(x) => {
                let cost = pick(rng, &[WALL, PLAIN, TileCost::new(9)]);
                let column = self.floor.positions().filter(|pos| pos.x == x);
                column.map(|pos| Edit::Cost(pos, cost)).collect()
            }
            None => self.ground.edits(rng, &self.floor),
        };
        // A map that wraps keeps its corners, and so its area.
        let IRect { min, max } = self.floor.area;
        let is_pinned = self.floor.wrap != Wrap::None;
        let is_pinned = |pos: TilePos| is_pinned && [min, max].contains(&pos.signed());
        match edits[..] {
            [Edit::Area(area), ..] => return self.stream(|pos| area.contains(pos.signed())),
            [Edit::Remove(first), .., Edit::Remove(last)] => {
                let is_gone = |pos| {
                    (0..2).all(|axis| {
                        (Self::chunk_of(first)[axis]..=Self::chunk_of(last)[axis])
                            .contains(&Self::chunk_of(pos)[axis])
                    })
                };
                return self.stream(|pos| is_pinned(pos) || !is_gone(pos));
            }
            _ => {}
        }
        for edit in edits {
            let (key, passage) = match edit {
                Edit::Cost(pos, _) | Edit::Sight(pos, _) if !self.is_loaded(pos) => continue,
                Edit::Sight(pos, sight) => {
                    self.game.tile(pos).remove::<Sight>();
                    sight.inspect(|&sight| _ = self.game.tile(pos).insert(sight));
                    self.floor.apply(edit);
                    continue;
                }
                Edit::EdgeCost(a, b, toll) => (
                    (a, b, "edge"),
                    Some(Passage::OneWayEdgeCost(a, b, toll)).filter(|_| toll > 0),
                ),
                Edit::Cost(pos, cost) => {
                    self.set(rng, pos, cost);
                    continue;
                }
                Edit::Link(link) => (
                    (link.from, link.to, "link"),
                    Some(Passage::OneWayLink(link)),
                ),
                Edit::Unlink(from, to) => ((from, to, "link"), None),
                Edit::Forbid(a, b) => ((a, b, "wall"), Some(Passage::ForbiddenStep(a, b))),
                Edit::Allow(from, to) => ((from, to, "wall"), None),
                _ => unimplemented!("{edit:?}"),
            };
            self.floor.apply(edit);
            if let Some(old) = self.passages.remove(&key) {
                self.game.entity(old).despawn();
            }
            if let Some(passage) = passage.map(|kind| NavPassage::new(self.game.map, kind)) {
                self.passages.insert(key, self.game.spawn(passage));
            }
        }
    }

    fn set(&mut self, rng: &mut Rng, pos: TilePos, cost: TileCost) {
        if let Some((cover, _)) = self.covers.remove(&pos) {
            self.game.entity(cover).despawn();
        }
        match rng.u32(..8) {
            0 | 1 if self.chunks.is_none() => {
                let cover = self.game.spawn((pos, TilemapId(self.layer), cost));
                self.covers.insert(pos, (cover, cost));
            }
            2 => {
                self.game.tile(pos).insert(SWAMP);
                self.swamps.push(pos);
            }
            _ => {
                self.game.set(pos, cost);
                self.floor.apply(Edit::Cost(pos, cost));
            }
        }
    }

    fn recruit(&mut self, rng: &mut Rng, view: usize, goal: Goal) {
        let (tile, follows) = (place(rng, &self.floor), rng.bool());
        let priority = pick(rng, &[Priority::Low, Priority::Normal, Priority::High]);
        let query = PathQuery::new(tile, goal.clone()).stepping_out();
        let request = PathRequest::from_query(self.grids[view], query);
        let entity = self.game.spawn(request.with_priority(priority));
        if follows {
            // Under a tile a tick, so that each step is seen.
            let speed = pick(rng, &[1.0, 9.0]);
            (self.game.entity(entity)).insert(FollowPath::with_speed(speed));
        }
        self.units.push(Unit {
            entity,
            view,
            tile,
            goal,
            follows,
        });
    }

    fn give_orders(&mut self, rng: &mut Rng) {
        let (goal, view) = (goal(rng, &self.floor), rng.usize(..2));
        if self.units.len() < 4 {
            return self.recruit(rng, view, goal);
        }
        let index = rng.usize(..self.units.len());
        let unit = &mut self.units[index];
        let mut entity = self.game.entity(unit.entity);
        match rng.u32(..16) {
            0 | 1 => {
                unit.goal = goal.clone();
                entity.get_mut::<PathRequest>().unwrap().goal = goal;
            }
            2 => {
                (unit.goal, unit.view) = (goal.clone(), view);
                let query = PathQuery::new(unit.tile, goal).stepping_out();
                entity.insert(PathRequest::from_query(self.grids[view], query));
            }
            3 => {
                entity.remove::<PathRequest>();
                assert!(!entity.contains::<ActivePath>() && !entity.contains::<PathStatus>());
                self.units.swap_remove(index);
            }
            4 => {
                entity.despawn();
                self.units.swap_remove(index);
            }
            5 | 6 => self.recruit(rng, view, goal),
            7 if self.units.len() < 8 => {
                (0..12).for_each(|_| self.recruit(rng, view, self.rally.clone()));
            }
            _ => {}
        }
    }

    fn now(&self, view: usize) -> &Model {
        self.versions[view].last_key_value().unwrap().1
    }

    fn note_versions(&mut self) {
        let mut plain = self.floor.clone();
        for (&pos, &(_, cost)) in &self.covers {
            plain.apply(Edit::Cost(pos, cost));
        }
        if self.chunks.is_some() {
            let (loaded, gone): (Vec<_>, Vec<_>) =
                plain.positions().partition(|&pos| self.is_loaded(pos));
            gone.into_iter()
                .for_each(|pos| plain.apply(Edit::Remove(pos)));
            plain.apply(Edit::Area(
                loaded
                    .iter()
                    .fold(IRect::EMPTY, |area, pos| area.union_point(pos.signed())),
            ));
        }
        let waded = plain.seen_by(self.wader_size, |pos| {
            if self.swamps.contains(&pos) && !self.covers.contains_key(&pos) {
                SWAMP_PRICE
            } else {
                plain.cost(pos)
            }
        });
        for (view, model) in [plain, waded].into_iter().enumerate() {
            let state = self.game.get::<GridState>(self.grids[view]).unwrap();
            let grid = state.grid().unwrap();
            assert_eq!(grid.area(), model.area);
            assert!(
                grid.positions()
                    .all(|pos| grid.cost(pos) == Some(model.cost(pos))
                        && grid.contains(pos) != model.void.contains(&pos))
            );
            assert_eq!(grid.edge_costs().count(), model.edge_costs.len());
            assert_eq!(grid.links().count(), model.links.len());
            assert_eq!(grid.forbidden_steps().count(), model.forbidden.len());
            self.versions[view].insert(grid.version().get(), model);
        }
    }

    /// Notes where the unit at `index` has got to, which must be by a step that is allowed now.
    fn note_step(&mut self, index: usize, to: TilePos) {
        let from = std::mem::replace(&mut self.units[index].tile, to);
        let steps = self.now(self.units[index].view).steps(from);
        let is_allowed = from == to || steps.iter().any(|step| step.0 == to);
        assert!(is_allowed, "a forbidden step from {from:?} to {to:?}");
    }

    /// Runs a tick, and checks every step begun and every answer given.
    fn tick(&mut self, rng: &mut Rng, was_edited: bool) {
        let news = self.game.tick();
        if was_edited {
            self.note_versions();
        }
        for (entity, news) in news {
            let unit = self.units.iter().find(|unit| unit.entity == entity);
            let unit = unit.expect("a cancelled request gets no answer");
            let query = PathQuery::new(unit.tile, unit.goal.clone()).stepping_out();
            let versions = &self.versions[unit.view];
            match news {
                // One that has arrived stays, if it is given the same order on the other grid.
                News::Found(path)
                    if path.steps() == 0
                        && self.arrivals.get(&entity) == Some(&(unit.tile, unit.goal.clone())) => {}
                // It may join a way that was found on one version with one found on another.
                News::Found(path) if unit.follows && path.guarantee() == Guarantee::Nothing => {
                    assert!(path.tiles().contains(&unit.tile));
                    for step in path.tiles().windows(2) {
                        let allows =
                            |model: &Model| model.steps(step[0]).iter().any(|it| it.0 == step[1]);
                        assert!(versions.values().rev().any(allows), "{step:?}");
                    }
                }
                News::Found(path) => {
                    let from = path.tiles().iter().position(|&tile| tile == unit.tile);
                    versions[&path.version().get()].check_rest(&query, &path, from.unwrap());
                }
                News::Failed(error) => {
                    let fails_so = |model: &Model| model.best(&query).err() == Some(error);
                    assert!(versions.values().rev().any(fails_so), "{error}: {query:?}");
                }
                News::Arrived(tile) => _ = self.arrivals.insert(entity, (tile, unit.goal.clone())),
            }
        }
        for index in 0..self.units.len() {
            let entity = self.units[index].entity;
            self.note_step(index, self.game.get::<PathRequest>(entity).unwrap().from);
            if !self.units[index].follows
                && one_in(rng, 3)
                && let Some(mut active) = self.game.world_mut().get_mut::<ActivePath>(entity)
                && let Some(step) = active.advance()
            {
                self.note_step(index, step.to);
            }
        }
    }

    fn is_idle(&self) -> bool {
        let waiting = |&grid: &Entity| self.game.get::<GridState>(grid).unwrap().stats().waiting;
        self.grids.iter().map(waiting).sum::<usize>() == 0
    }

    /// Checks that each unit is on a cheapest path, or has the true failure.
    fn check_settled(&self) {
        for unit in &self.units {
            let query = PathQuery::new(unit.tile, unit.goal.clone()).stepping_out();
            let (model, status) = (self.now(unit.view), self.game.status(unit.entity));
            match (status, self.game.get::<ActivePath>(unit.entity)) {
                (PathStatus::Failed(error), None) => model.check(&query, &Err(error)),
                (PathStatus::Walking | PathStatus::Arrived, Some(active)) => {
                    let path = active.path();
                    assert_eq!(
                        active.next_step().is_none(),
                        active.is_finished(),
                        "{active:?}"
                    );
                    if active.is_provisional() && !active.is_finished() {
                        // It has declined to turn back.
                        let best = model.best(&query).unwrap();
                        assert!(unit.follows && best.ends.contains(&path.end()));
                        assert!(
                            active.remaining_cost().as_f64() <= best.cost.as_f64() * 33.0 / 32.0
                        );
                    } else if !active.is_provisional()
                        && (!active.is_finished() || path.is_partial())
                    {
                        let from = path.tiles().len() - active.remaining().len();
                        model.check_rest(&query, path, from);
                    }
                }
                other => panic!("{other:?} for {query:?}"),
            }
        }
    }
}

#[test]
fn units_never_misstep_and_settle_on_cheapest_paths() {
    for_seeds_and_worlds(220, |seed, rng| {
        let mut play = Match::new(seed, rng);
        play.stream(|_| true);
        play.tick(rng, true);
        let calm = pick(rng, &[1, 2, 6]);
        for _ in 0..5 {
            for _ in 0..rng.u32(1..40) {
                let is_edited = one_in(rng, calm);
                if is_edited {
                    play.edit(rng);
                }
                play.give_orders(rng);
                play.tick(rng, is_edited);
            }
            let budget = *play.game.world().resource::<PathBudget>();
            for tick in 0.. {
                if play.is_idle() {
                    break;
                } else if tick == 60 {
                    play.game.insert_resource(PathBudget::new(500));
                }
                assert!(tick < 1000, "the queue never empties");
                play.tick(rng, false);
            }
            play.game.insert_resource(budget);
            play.check_settled();
        }
    });
}

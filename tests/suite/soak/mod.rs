//! A colony in which everything keeps changing, for as long as is asked.
//!
//! `SOAK_TICKS=1000000 cargo test --test suite -- --include-ignored soak:: hostile::` is the long run.

mod site;
#[cfg(all(feature = "serde", target_os = "linux"))]
mod voyage;

use site::{Site, View};

use crate::support::{random::*, *};

/// The ticks of change between two checks of the settled colony.
const SEASON: u64 = 500;
const MOST_UNITS: usize = 24;
/// The oracle is far slower than the game, so between those checks it gets one answer in this many.
const SAMPLING: u32 = 2;
/// Each is too small to be shared among threads, as the heap is counted for this thread alone.
const BUDGETS: [u32; 5] = [0, 60, 300, 1000, 4000];
/// The most ticks, with some budget, that a unit may stand waiting for an answer.
const PATIENCE: u32 = 1000;
/// How far the heap may rise above its peak in the first half of the run.
const HEAP_MARGIN: i64 = 64 << 10;

struct Unit {
    entity: Entity,
    grid: Entity,
    tile: TilePos,
    goal: Goal,
    waited: u32,
    /// Whether other units bear on its goal or its way, so that it is never settled.
    minds_others: bool,
}

impl Unit {
    fn query(&self) -> PathQuery {
        PathQuery::new(self.tile, self.goal.clone()).stepping_out()
    }
}

#[derive(Debug, Default)]
struct Tally {
    answers: u64,
    answers_checked: u64,
    steps: u64,
    arrivals: u64,
    longest_wait: u32,
}

struct Colony {
    game: Game,
    rng: Rng,
    /// The first stays throughout, so that nothing it leaks is freed with it.
    sites: Vec<Site>,
    /// A flow field on the first.
    field: Entity,
    units: Vec<Unit>,
    tally: Tally,
}

fn ticks(usual: u64) -> u64 {
    std::env::var("SOAK_TICKS").map_or(usual, |ticks| ticks.parse().unwrap())
}

fn view_of(sites: &[Site], grid: Entity) -> Option<&View> {
    let mut views = sites.iter().flat_map(|site| &site.views);
    views.find(|view| view.entity == grid)
}

impl Colony {
    fn new(mut rng: Rng) -> Self {
        let mut game = Game::new(&Model::open(1, 1)).with_budget(BUDGETS[3]);
        let size = TilemapSize::new(35, 8);
        let home = Site::new(&mut game, &mut rng, size, Topology::EIGHT_WAY);
        game.map = home.map;
        Self {
            field: game.spawn(NavField::towards(home.map, [at(0, 0)])),
            sites: vec![home],
            units: Vec::new(),
            tally: Tally::default(),
            game,
            rng,
        }
    }

    fn change_world(&mut self) {
        let Self { game, rng, .. } = self;
        let index = rng.usize(..self.sites.len());
        let site = &mut self.sites[index];
        site.edit(game, rng);
        match rng.u32(..300) {
            0..3 => site.toggle_layer(game),
            3..6 => site.toggle_profile(game, rng),
            6 => site.change_movement(game, rng),
            7 => site.change_memory(game, rng),
            8 | 9 => {
                let is_lasting = site.views.len() == 1 && index == 0;
                let view = site.views.last_mut().unwrap();
                let weight = pick(rng, &[1.0, if is_lasting { 0.5 } else { 3.0 }]);
                view.was_weighted |= weight > 1.0;
                let settings = SearchSettings::default()
                    .with_algorithm(pick(rng, &[Algorithm::AStar, Algorithm::Dijkstra]))
                    .with_pruning(pick(rng, &[Pruning::Auto, Pruning::JumpPoints]))
                    .with_weight(Weight::new(weight).unwrap());
                game.entity(view.entity).insert(settings);
            }
            10..15 => _ = game.insert_resource(PathBudget::new(pick(rng, &BUDGETS))),
            15 => game.world_mut().resource_mut::<Time<Virtual>>().pause(),
            16..22 => game.world_mut().resource_mut::<Time<Virtual>>().unpause(),
            22 => {
                let source = tile(rng, &self.sites[0].floor).into();
                game.change(self.field, |nav: &mut NavField| nav.sources[0] = source);
            }
            23 | 24 if index > 0 => self.sites.swap_remove(index).despawn(game),
            25 if self.sites.len() < 3 => {
                let size = TilemapSize::new(rng.u32(1..20), rng.u32(1..20));
                let topology = topology(rng.u64(..1000));
                self.sites.push(Site::new(game, rng, size, topology));
            }
            _ => {}
        }
    }

    fn recruit(&mut self, count: usize) {
        let Self { game, rng, .. } = self;
        let site = &self.sites[rng.usize(..self.sites.len())];
        let grid = site.views[rng.usize(..site.views.len())].entity;
        let goal = goal(rng, &site.floor);
        for _ in 0..count {
            let unit = Unit {
                entity: game.spawn(FollowPath::with_speed(pick(rng, &[2.0, 9.0, 9.0]))),
                tile: place(rng, &site.floor),
                goal: goal.clone(),
                waited: 0,
                minds_others: count == 1 && one_in(rng, 3),
                grid,
            };
            let priority = pick(rng, &[Priority::Low, Priority::Normal, Priority::High]);
            let request = PathRequest::from_query(grid, unit.query()).with_priority(priority);
            game.entity(unit.entity).insert(request);
            if unit.minds_others {
                match rng.choice(&self.units).filter(|_| rng.bool()) {
                    Some(other) => game
                        .entity(unit.entity)
                        .insert(Pursue::within(other.entity, 1..=2)),
                    // One that is sent on as it arrives makes up a tick, and must still take one step at most.
                    None => game
                        .entity(unit.entity)
                        .insert((Occupant::new(grid, unit.tile), FollowPath::with_speed(4.5))),
                };
            }
            self.units.push(unit);
        }
    }

    fn give_orders(&mut self) {
        let Self { game, rng, .. } = self;
        let count = self.units.len();
        let choice = if count == 0 { 0 } else { rng.u32(..64) };
        let index = rng.usize(..count.max(1));
        match choice {
            0..3 if count < MOST_UNITS => self.recruit(1),
            3 if count + 12 <= MOST_UNITS => self.recruit(12),
            // A unit that waits is mostly left to, so that starving it would show.
            _ if self.units[index].waited > 0 && !one_in(rng, 8) => {}
            4..10 => game.entity(self.units.swap_remove(index).entity).despawn(),
            10..24 => {
                let unit = &mut self.units[index];
                let view = view_of(&self.sites, unit.grid);
                if let Some(model) = view.and_then(|view| view.versions.values().next_back()) {
                    unit.goal = goal(rng, model);
                    game.change(unit.entity, |request: &mut PathRequest| {
                        request.goal = unit.goal.clone();
                    });
                }
            }
            _ => {}
        }
    }

    /// Runs a tick, and checks every step begun and a sample of the answers.
    fn tick(&mut self) {
        let news = self.game.tick();
        for site in &mut self.sites {
            site.note_versions(&self.game);
        }
        self.units.retain(|unit| {
            let has_grid = view_of(&self.sites, unit.grid).is_some();
            if !has_grid {
                let status = self.game.status(unit.entity);
                assert_eq!(status, PathStatus::Failed(PathError::NoGrid));
                self.game.entity(unit.entity).despawn();
            }
            has_grid
        });
        for (entity, news) in news {
            if let Some(index) = self.units.iter().position(|unit| unit.entity == entity) {
                self.hear(index, news);
            }
        }
        let has_budget = self.game.world().resource::<PathBudget>().nodes_per_tick > 0;
        for unit in &mut self.units {
            let to = self.game.get::<PathRequest>(unit.entity).unwrap().from;
            let from = std::mem::replace(&mut unit.tile, to);
            if from != to {
                let steps = view_of(&self.sites, unit.grid).unwrap().now().steps(from);
                assert!(steps.iter().any(|step| step.0 == to), "{from:?} to {to:?}");
                self.tally.steps += 1;
            }
            unit.waited = match self.game.status(unit.entity) {
                PathStatus::Waiting => unit.waited + u32::from(has_budget),
                _ => 0,
            };
            assert!(unit.waited <= PATIENCE, "{:?} starves", unit.query());
            self.tally.longest_wait = self.tally.longest_wait.max(unit.waited);
        }
    }

    fn hear(&mut self, index: usize, news: News) {
        let unit = &mut self.units[index];
        // A pursuer's is written for it.
        unit.goal = self
            .game
            .get::<PathRequest>(unit.entity)
            .unwrap()
            .goal
            .clone();
        let (query, view) = (unit.query(), view_of(&self.sites, unit.grid).unwrap());
        let is_sampled = one_in(&mut self.rng, SAMPLING);
        match news {
            News::Arrived(_) => return self.tally.arrivals += 1,
            News::Found(path) if path.guarantee() != Guarantee::Cheapest => {
                let is_provisional = path.guarantee() == Guarantee::Nothing;
                assert!(view.was_weighted || is_provisional);
            }
            News::Found(path) if is_sampled => {
                let from = path.tiles().iter().position(|&tile| tile == unit.tile);
                view.versions[&path.version().get()].check_rest(&query, &path, from.unwrap());
                self.tally.answers_checked += 1;
            }
            News::Failed(PathError::TargetLost | PathError::TargetOnOtherGrid)
                if unit.minds_others => {}
            News::Failed(error) if is_sampled => {
                let fails_so = |model: &Model| model.best(&query).err() == Some(error);
                let mut models = view.versions.values().rev();
                assert!(models.any(fails_so), "{error}: {query:?}");
                self.tally.answers_checked += 1;
            }
            _ => {}
        }
        unit.waited = 0;
        self.tally.answers += 1;
    }

    fn check_immediate_query(&mut self) {
        let (model, rng) = (self.sites[0].views[0].now(), &mut self.rng);
        // Few enough trips that the cache has usually seen them.
        let [from, to] = [0, 34].map(|x| at(x, 7 * rng.u32(..2)));
        model.check(&PathQuery::new(from, to), &self.game.find(from, to));
    }

    fn is_idle(&self) -> bool {
        let state = |view: &View| self.game.get::<GridState>(view.entity).unwrap();
        let mut views = self.sites.iter().flat_map(|site| &site.views);
        let field = self.game.get::<FlowField>(self.field).unwrap();
        views.all(|view| state(view).stats().waiting == 0) && field.is_current(self.game.grid())
    }

    /// Stops changing things until all work is done, and checks every unit and the field.
    fn settle(&mut self) {
        self.game.insert_resource(PathBudget::new(BUDGETS[3]));
        let has_settled = (0..PATIENCE).any(|_| {
            self.tick();
            self.is_idle()
        });
        assert!(has_settled, "the queue never empties");
        for unit in self.units.iter().filter(|unit| !unit.minds_others) {
            let (query, model) = (unit.query(), view_of(&self.sites, unit.grid).unwrap().now());
            let active = self.game.get::<ActivePath>(unit.entity);
            match (self.game.status(unit.entity), active) {
                (PathStatus::Failed(error), None) => model.check(&query, &Err(error)),
                (PathStatus::Walking | PathStatus::Arrived, Some(active)) => {
                    let path = active.path();
                    assert_eq!(active.next_step().is_none(), active.is_finished());
                    if path.guarantee() == Guarantee::Cheapest && !active.is_finished() {
                        let from = path.tiles().len() - active.remaining().len();
                        model.check_rest(&query, path, from);
                    }
                }
                other => panic!("{other:?} for {query:?}"),
            }
        }
        let model = self.sites[0].views[0].now();
        let source = self.game.get::<NavField>(self.field).unwrap().sources[0].pos;
        let from = place(&mut self.rng, model);
        let best = model.best(&PathQuery::new(from, source)).ok();
        let field = self.game.get::<FlowField>(self.field).unwrap();
        assert_eq!(field.distance(from), best.map(|best| best.cost));
    }

    /// Drops all that is meant to be passing, so that the heap can be compared between seasons.
    fn clear_away(&mut self) {
        for site in self.sites.drain(1..) {
            site.despawn(&mut self.game);
        }
        let home = &mut self.sites[0];
        if home.views.len() > 1 {
            home.toggle_profile(&mut self.game, &mut self.rng);
        }
        let versions = &mut home.views[0].versions;
        *versions = versions.pop_last().into_iter().collect();
        self.tick();
    }

    /// Bevy's tables and message queues double at each new high and never shrink, so a rare burst
    /// would pass for a slow leak. This is a burst greater than any that a season can bring.
    fn stretch_buffers(&mut self) {
        let game = &mut self.game;
        let size = TilemapSize::new(64, 64);
        for _ in 0..4 {
            let map = game.spawn((size, NavGrid::default()));
            game.tick();
            let tile = |pos| (pos, TilemapId(map), PLAIN, ChildOf(map));
            game.world_mut()
                .spawn_batch(Model::open(64, 64).positions().map(tile));
            game.tick();
            game.entity(map).despawn();
            game.tick();
        }
    }

    fn run_season(&mut self) {
        for _ in 0..SEASON {
            self.change_world();
            self.give_orders();
            self.tick();
            if one_in(&mut self.rng, 100) {
                self.check_immediate_query();
            }
        }
        self.settle();
        self.clear_away();
    }
}

#[test]
fn a_colony_stays_right_fed_and_no_larger_however_long_it_runs() {
    let ticks = ticks(40_000);
    for_seeds(1, |_, rng| {
        let (mut colony, mut heap) = (Colony::new(rng.fork()), 0);
        colony.stretch_buffers();
        let season = |_| {
            heap += allocation_counter::measure(|| colony.run_season()).bytes_current;
            heap
        };
        let heaps: Vec<_> = (0..(ticks / SEASON).max(2)).map(season).collect();
        let (early, late) = heaps.split_at(heaps.len() / 2);
        let [early, late] = [early, late].map(|heaps| *heaps.iter().max().unwrap());
        let tally = colony.tally;
        println!("{ticks} ticks: {tally:?}; the heap peaked at {early} and then {late} bytes");
        assert!(tally.answers_checked > 0 && tally.steps > 0 && tally.arrivals > 0);
        assert!(late <= early + HEAP_MARGIN, "the heap grows: {heaps:?}");
    });
}

//! Every other kind of query, on maps of three sizes: directly, through the ECS, and beside the
//! `pathfinding` crate where it can do the same job.

use std::{
    collections::HashSet,
    hint::black_box,
    iter::repeat_with,
    time::{Duration, Instant},
};

use bevy::{ecs::system::SystemState, prelude::Entity};
use bevy_tilepath::prelude::*;
use fastrand::Rng;
use pathfinding::prelude::{dijkstra, dijkstra_all, dijkstra_reach};

use crate::{
    contenders::{
        AStar, Contender,
        astar::STRAIGHT,
        tilepath::{grid, tile},
    },
    generate::{
        maps,
        steps::{largest_region, pick},
    },
    map::{Map, Moves, Pos},
    options::Options,
    report::table,
    world::Stage,
};

pub fn run(options: &Options) {
    let ways = [
        "Direct, µs",
        "`Pathfinder`",
        "As a request",
        "`pathfinding`",
        "Ratio",
    ];
    table::header(&["Query", "Map"], &ways);
    // The last has ten times the tiles of the one before.
    for size in [64, 1024, 3240]
        .into_iter()
        .filter(|size| options.wants(&size.to_string()))
    {
        let mut rng = Rng::with_seed(options.seed);
        let bench = Bench::new(maps::terrain(size, &mut rng), &mut rng);
        bench.against_the_peer(&mut rng);
        bench.paths();
        bench.others();
    }
}

fn median(mut pass: impl FnMut() -> Duration) -> Duration {
    let mut passes = [(); 3].map(|()| pass());
    passes.sort_unstable();
    passes[1]
}

struct Bench {
    map: Map,
    grid: Grid,
    open: Vec<Pos>,
    trips: Vec<(Pos, Pos)>,
}

impl Bench {
    fn new(map: Map, rng: &mut Rng) -> Self {
        let (mut grid, open) = (grid(&map, Moves::Eight), largest_region(&map));
        grid.finish_landmarks();
        let trips = repeat_with(|| (pick(&open, rng), pick(&open, rng)))
            .take(if map.width > 2048 { 20 } else { 100 })
            .collect();
        Self {
            map,
            grid,
            open,
            trips,
        }
    }

    /// The mean time of `query` over at most `count` trips: the median of three passes.
    fn time<T>(&self, count: usize, mut query: impl FnMut(Pos, Pos) -> T) -> Duration {
        let trips = &self.trips[..count.min(self.trips.len())];
        median(|| {
            let start = Instant::now();
            (trips.iter()).for_each(|&(from, to)| drop(black_box(query(from, to))));
            start.elapsed() / trips.len() as u32
        })
    }

    fn report(&self, query: &str, ours: Duration, peer: Option<Duration>) {
        self.row(query, ours, [None, None, peer]);
    }

    fn row(&self, query: &str, direct: Duration, others: [Option<Duration>; 3]) {
        let ratio = others[2].map(|peer| table::number(peer.div_duration_f64(direct)) + "×");
        let [finder, request, peer] =
            others.map(|time| time.map(table::micros).unwrap_or_default());
        let (map, direct) = (format!("{}²", self.map.width), table::micros(direct));
        table::row(&[
            &query,
            &map,
            &direct,
            &finder,
            &request,
            &peer,
            &ratio.unwrap_or_default(),
        ]);
    }

    /// The mean times of `queries` through a `Pathfinder`, and as requests made on one tick.
    fn through_the_ecs(stage: &mut Stage, grid: Entity, queries: &[PathQuery]) -> [Duration; 2] {
        let mut state = SystemState::<Pathfinder>::new(stage.app.world_mut());
        let immediate = median(|| {
            let mut finder = state
                .get_mut(stage.app.world_mut())
                .expect("it needs nothing");
            let start = Instant::now();
            (queries.iter()).for_each(|query| drop(black_box(finder.answer(grid, query))));
            start.elapsed()
        });
        let requested = median(|| {
            let request = |query: &PathQuery| PathRequest::from_query(grid, query.clone());
            let world = stage.app.world_mut();
            let units: Vec<_> = world.spawn_batch(queries.iter().map(request)).collect();
            let busy = stage.tick();
            (units.into_iter()).for_each(|unit| _ = stage.app.world_mut().despawn(unit));
            stage.tick();
            busy.saturating_sub(stage.tick())
        });
        [immediate, requested].map(|time| time / queries.len() as u32)
    }

    fn against_the_peer(&self, rng: &mut Rng) {
        let (grid, searcher) = (&self.grid, &mut Searcher::default());
        let peer = AStar::prepare(&self.map, Moves::Eight);
        let steps = |&pos: &Pos| peer.successors(pos);

        let ours = self.time(100, |from, _| searcher.range(grid, tile(from), 30));
        let theirs = self.time(100, |from, _| {
            let reached = dijkstra_reach(&from, steps);
            reached
                .take_while(|item| item.total_cost <= 30 * STRAIGHT)
                .collect::<Vec<_>>()
        });
        let mut stage = Stage::new(&self.map, Moves::Eight);
        let mut state = SystemState::<Pathfinder>::new(stage.app.world_mut());
        let mut finder = (state.get_mut(stage.app.world_mut())).expect("it needs nothing");
        let immediate = self.time(100, |from, _| finder.range(stage.grid, tile(from), 30));
        self.row(
            "Range of cost 30",
            ours,
            [Some(immediate), None, Some(theirs)],
        );

        let ours = self.time(3, |_, to| FlowField::towards([tile(to)]).update(grid));
        let theirs = self.time(3, |_, to| dijkstra_all(&to, |&pos| peer.predecessors(pos)));
        self.report("Flow field", ours, Some(theirs));

        // Both start from a list, as a game's items come and go.
        let goals: Vec<Pos> = repeat_with(|| pick(&self.open, rng)).take(500).collect();
        let ours = self.time(100, |from, _| {
            searcher.find(
                grid,
                tile(from),
                Goal::any_of(goals.iter().copied().map(tile)),
            )
        });
        let theirs = self.time(100, |from, _| {
            let goals: HashSet<Pos> = goals.iter().copied().collect();
            dijkstra(&from, steps, |pos| goals.contains(pos))
        });
        self.report("Nearest of 500", ours, Some(theirs));
    }

    fn paths(&self) {
        let (searcher, mut stage) = (
            &mut Searcher::default(),
            Stage::new(&self.map, Moves::Eight),
        );
        stage.app.insert_resource(PathBudget::UNLIMITED);
        let (plain, grid) = (stage.grid, &self.grid);
        let nav = stage.app.world_mut().get_mut::<NavGrid>(plain);
        nav.expect("the stage has one").cache = CacheSettings::OFF;
        let mut path =
            |stage: &mut Stage, name: &str, on: Entity, query: &dyn Fn(PathQuery) -> PathQuery| {
                let query = |from, to| query(PathQuery::new(tile(from), tile(to)));
                stage.tick();
                // A profile is derived when it is first needed.
                while stage
                    .app
                    .world()
                    .get(on)
                    .and_then(GridState::grid)
                    .is_none()
                {
                    stage.tick();
                }
                stage.finish_landmarks(on);
                let grid = stage.app.world().get(on).and_then(GridState::grid);
                let grid = grid.expect("it has been mirrored");
                let direct = self.time(100, |from, to| searcher.answer(grid, &query(from, to)));
                let queries: Vec<_> = self
                    .trips
                    .iter()
                    .map(|&(from, to)| query(from, to))
                    .collect();
                let [finder, request] = Self::through_the_ecs(stage, on, &queries);
                self.row(name, direct, [Some(finder), Some(request), None]);
            };
        let goal = |make: fn(_) -> Goal| {
            move |query: PathQuery| PathQuery::new(query.from, make(query.goal.tiles()[0]))
        };
        let wall = grid
            .positions()
            .find(|&pos| !grid.is_open(pos))
            .unwrap_or_default();
        let kinds: [(&str, &dyn Fn(PathQuery) -> PathQuery); _] = [
            ("Path", &|query| query),
            ("Path, smoothed", &PathQuery::smoothed),
            ("With the formula `max(landmarks, octile)`", &|query| {
                let formula =
                    Heuristic::Formula("max(landmarks, octile)".parse().expect("it is one"));
                query.with_settings(SearchSettings::default().with_heuristic(formula))
            }),
            ("Next to", &goal(Goal::next_to)),
            ("Within 3 to 5", &goal(|to| Goal::within(to, 3..=5))),
            ("Within 0 to 200", &goal(|to| Goal::within(to, 0..=200))),
            ("As near as possible to a wall", &|query| {
                PathQuery::new(query.from, Goal::Near(wall))
            }),
            ("Supposing a wall", &|query| {
                query.supposing([(tile(self.open[0]), TileCost::WALL)])
            }),
            ("With a step hook", &|query| {
                query.with_step_cost(|_, _, cost| cost)
            }),
        ];
        for (name, query) in kinds {
            path(&mut stage, name, plain, query);
        }

        // A large unit fits fewer places, so each trip ends as near as it can.
        let two = UnitSize::new(2).expect("2 is a size");
        for (name, profile) in [
            ("Path for a profile", Profile::default()),
            ("Path for a 2×2 unit", Profile::default().with_size(two)),
        ] {
            let on = stage
                .app
                .world_mut()
                .spawn(NavProfile::new(plain, profile))
                .id();
            path(&mut stage, name, on, &|query| {
                goal(Goal::Near)(query).stepping_out()
            });
            stage.app.world_mut().despawn(on);
        }
        for &(from, to) in self.trips[..8].iter().filter(|trip| trip.0 != trip.1) {
            let link = Passage::OneWayLink(Link::new(tile(from), tile(to)).with_toll(50));
            stage.app.world_mut().spawn(NavPassage::new(plain, link));
        }
        path(&mut stage, "Path with 8 links", plain, &|query| query);
    }

    fn others(&self) {
        let grid = &self.grid;
        let time = self.time(100, |from, to| grid.is_reachable(tile(from), tile(to)));
        self.report("Reachability", time, None);
        let time = self.time(100, |from, to| grid.has_line_of_sight(tile(from), tile(to)));
        self.report("Line of sight", time, None);
        let ends = [self.open[0], self.open[self.open.len() - 1]].map(tile);
        let time = self.time(100, |wall, _| {
            grid.would_seal(&[tile(wall)], &ends[..1], ends[1])
        });
        self.report("Would this wall seal?", time, None);
        let time = self.time(3, |_, to| FlowField::fleeing([tile(to)], 1.2).update(grid));
        self.report("Fleeing field", time, None);

        let (mut edited, mut field) = (grid.clone(), FlowField::towards([ends[0]]));
        field.update(&edited);
        let time = self.time(100, |pos, _| {
            let toggled = if edited.is_open(tile(pos)) {
                TileCost::WALL
            } else {
                TileCost::new(2)
            };
            edited
                .set(tile(pos), toggled)
                .expect("the tile is on the map");
            field.update(&edited);
        });
        self.report("One edit and its field update", time, None);
    }
}

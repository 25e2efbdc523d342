//! Every other kind of query, on a small and a large map, beside the `pathfinding` crate where it
//! can do the same job.

use std::{
    collections::HashSet,
    hint::black_box,
    iter::repeat_with,
    time::{Duration, Instant},
};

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
};

pub fn run(options: &Options) {
    table::header(&["Query", "Map"], &["Mean µs", "`pathfinding` µs", "Ratio"]);
    for size in [64, 1024] {
        let mut rng = Rng::with_seed(options.seed);
        let mut bench = Bench::new(maps::terrain(size, &mut rng), &mut rng);
        bench.against_the_peer(&mut rng);
        bench.alone();
    }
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
            .take(100)
            .collect();
        Self {
            map,
            grid,
            open,
            trips,
        }
    }

    /// The mean time of `query` over the first `count` trips: the median of three passes.
    fn time<T>(&self, count: usize, mut query: impl FnMut(Pos, Pos) -> T) -> Duration {
        let mut passes = [(); 3].map(|()| {
            let start = Instant::now();
            self.trips[..count]
                .iter()
                .for_each(|&(from, to)| drop(black_box(query(from, to))));
            start.elapsed() / count as u32
        });
        passes.sort_unstable();
        passes[1]
    }

    fn report(&self, query: &str, ours: Duration, peer: Option<Duration>) {
        let ratio = peer.map(|peer| table::number(peer.div_duration_f64(ours)) + "×");
        let (map, peer) = (format!("{}²", self.map.width), peer.map(table::micros));
        table::row(&[
            &query,
            &map,
            &table::micros(ours),
            &peer.unwrap_or_default(),
            &ratio.unwrap_or_default(),
        ]);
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
        self.report("Range of cost 30", ours, Some(theirs));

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

    fn alone(&mut self) {
        let searcher = &mut Searcher::default();
        let mut path = |name: &str, grid: &Grid, query: &dyn Fn(PathQuery) -> PathQuery| {
            let time = self.time(100, |from, to| {
                searcher.answer(grid, &query(PathQuery::new(tile(from), tile(to))))
            });
            self.report(name, time, None);
        };
        let goal = |make: fn(_) -> Goal| {
            move |query: PathQuery| PathQuery::new(query.from, make(query.goal.tiles()[0]))
        };
        let grid = &self.grid;
        path("Path", grid, &|query| query);
        path("Path, smoothed", grid, &PathQuery::smoothed);
        path("Next to", grid, &goal(Goal::next_to));
        path("Within 3 to 5", grid, &goal(|to| Goal::within(to, 3..=5)));
        let wall = grid
            .positions()
            .find(|&pos| !grid.is_open(pos))
            .unwrap_or_default();
        path("As near as possible to a wall", grid, &|query| {
            PathQuery::new(query.from, Goal::Near(wall))
        });
        path("Supposing a wall", grid, &|query| {
            query.supposing([(tile(self.open[0]), TileCost::WALL)])
        });
        path("With a step hook", grid, &|query| {
            query.with_step_cost(|_, _, cost| cost)
        });

        // A large unit fits fewer places, so each trip ends as near as it can.
        let kind = |pos| Terrain(grid.cost(pos).and_then(TileCost::get).unwrap_or(0));
        let two = UnitSize::new(2).expect("2 is a size");
        let profiles = [
            (
                "Path for a profile",
                Profile::default().price(Terrain(8), TileCost::new(5)),
            ),
            ("Path for a 2×2 unit", Profile::default().with_size(two)),
        ];
        for (name, profile) in profiles {
            let mut derived = profile.derive(grid, kind);
            derived.finish_landmarks();
            path(name, &derived, &|query| {
                goal(Goal::Near)(query).stepping_out()
            });
        }
        let mut linked = grid.clone();
        let links = self.trips[..8]
            .iter()
            .map(|&(from, to)| Link::new(tile(from), tile(to)).with_toll(50));
        linked
            .edit(links.filter(|link| link.from != link.to))
            .expect("the links are on the map");
        linked.finish_landmarks();
        path("Path with 8 links", &linked, &|query| query);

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

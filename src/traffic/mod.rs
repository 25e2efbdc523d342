//! Who may step where next. Nothing here knows of an `App` or of entities.
//!
//! The method is priority inheritance with backtracking (PIBT), with a rule for swapping in
//! corridors. Unlike the published form it has no common clock, and no distance field for each unit:
//!
//! - A body owns the cell that it will next stand on, and chooses as it finishes each step.
//! - A follower enters a cell as its leader leaves, and is never further through its step.
//! - Bodies steer by their paths, and work out the costs beside them only when blocked.

mod crowd;
mod rules;

pub use self::crowd::*;
pub(crate) use self::rules::*;
use crate::{grid::Lattice, route::Hop, search::Budget};

/// Each round lets a body take one more step on a tick.
const MOST_ROUNDS: usize = 64;

/// The bodies on one map, and the work of moving them.
pub(crate) struct Traffic {
    pub crowd: Crowd,
    scratch: Scratch,
    rerouter: Rerouter,
}

impl Traffic {
    pub fn new(lattice: Lattice) -> Self {
        Self {
            crowd: Crowd::new(lattice),
            scratch: Scratch::default(),
            rerouter: Rerouter::default(),
        }
    }

    /// Moves the bodies on by `seconds`. Steps along a clear path are free, and all else is paid
    /// for from `budget`, which may be overdrawn, as a choice is never left half made.
    pub fn tick(&mut self, seconds: f32, host: Host, budget: &mut Budget) {
        self.crowd.begin_tick(seconds);
        let mut scene = Scene::new(&mut self.crowd, &mut self.scratch, host, budget);
        for _ in 0..MOST_ROUNDS {
            scene.crowd.advance();
            if !choose_all(&mut scene) {
                break;
            }
        }
        scene.crowd.advance();
        self.rerouter.run(&mut scene);
    }

    /// Ends the search that is being sliced, so that the [`Crowd`] is all that the next tick depends on.
    pub fn finish_search(&mut self, host: Host, budget: &mut Budget) {
        self.rerouter.go_on(
            &mut Scene::new(&mut self.crowd, &mut self.scratch, host, budget),
            u64::MAX,
        );
    }

    /// Gives each of `bodies` the chance of one step, and finishes those steps at once.
    pub fn take_turn(&mut self, bodies: &[BodyId], host: Host) -> Vec<(BodyId, Hop)> {
        let mut budget = Budget::new(u64::MAX);
        self.crowd.begin_turn(bodies);
        let mut scene = Scene::new(&mut self.crowd, &mut self.scratch, host, &mut budget);
        choose_all(&mut scene);
        self.rerouter.run(&mut scene);
        choose_all(&mut scene);
        self.crowd.end_turn(bodies)
    }
}

#[cfg(test)]
mod tests {
    use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

    use super::*;
    use crate::{
        grid::{Grid, Topology},
        route::Searcher,
    };

    #[test]
    fn two_bodies_change_sides_with_no_app() {
        let grid = Grid::new(TilemapSize::new(6, 2), Topology::FOUR_WAY).unwrap();
        let (lattice, ends) = (
            grid.costmap.lattice,
            [TilePos::new(0, 0), TilePos::new(5, 0)],
        );
        let control = Control::Walks {
            speed: 1.0,
            tempo: Tempo::ByCost,
        };
        let (stance, avoid) = (Stance::MakesWay, Avoid::Cost(8));
        let conduct = Conduct {
            team: 0,
            rank: 0,
            stance,
            avoid,
            patience: 1.0,
            control,
            is_watched: false,
        };
        let mut traffic = Traffic::new(lattice);
        let bodies = [ends, [ends[1], ends[0]]].map(|[from, to]| {
            let [start, end] = [from, to].map(|pos| lattice.cell(pos).unwrap());
            let id = traffic
                .crowd
                .add(Body::new(GridKey(0), grid.footprint(), start, conduct));
            let path = Searcher::default().find(&grid, from, to).unwrap();
            traffic.crowd.assign(
                id,
                Cursor::new(path),
                Errand::new(Purpose::Travel, to.into(), end),
            );
            id
        });
        for _ in 0..8 {
            traffic.tick(
                1.0,
                Host {
                    grid: &|_| Some(&grid),
                    holds: &|_, _| false,
                },
                &mut Budget::new(1000),
            );
            assert_ne!(traffic.crowd[bodies[0]].cell, traffic.crowd[bodies[1]].cell);
        }
        assert_eq!(
            bodies.map(|id| lattice.pos(traffic.crowd[id].cell)),
            [ends[1], ends[0]]
        );
    }
}

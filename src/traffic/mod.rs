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
    /// for from `budget`. Returns the work done beyond it, as a choice is never left half made.
    pub fn tick(&mut self, seconds: f32, grids: Grids, budget: &mut Budget) -> u64 {
        self.crowd.begin_tick(seconds);
        let mut scene = Scene::new(&mut self.crowd, &mut self.scratch, grids, budget);
        for _ in 0..MOST_ROUNDS {
            scene.crowd.advance();
            if !choose_all(&mut scene) {
                break;
            }
        }
        scene.crowd.advance();
        self.rerouter.run(&mut scene);
        scene.overspent
    }

    /// Gives each of `bodies` the chance of one step, and finishes those steps at once.
    pub fn take_turn(&mut self, bodies: &[BodyId], grids: Grids) -> Vec<(BodyId, Hop)> {
        let mut budget = Budget::new(u64::MAX);
        self.crowd.begin_turn(bodies);
        let mut scene = Scene::new(&mut self.crowd, &mut self.scratch, grids, &mut budget);
        choose_all(&mut scene);
        self.rerouter.run(&mut scene);
        choose_all(&mut scene);
        self.crowd.end_turn(bodies)
    }
}

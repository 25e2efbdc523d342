//! The Bevy side: mirroring tiles, serving requests within a budget, and moving units.

mod agent;
mod ancestry;
mod audit;
mod backlog;
mod box_index;
mod budget;
mod diagnostics;
mod field;
mod grid_state;
mod mirror;
mod nav_grid;
mod pathfinder;
mod pause;
mod placement;
mod rejections;
mod removals;
mod request;
mod saving;
mod service;

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};

pub use agent::{
    ActivePath, Avoid, ClaimError, FollowPath, Journey, LinkTaken, Occupancy, Occupant, Pursue,
    Step, Stride, Stuck, Tempo,
};
pub use budget::PathBudget;
pub use diagnostics::PathDiagnostics;
pub use field::{Flow, FollowField, NavField};
pub use grid_state::{GridState, GridStats};
pub use nav_grid::{NavGrid, NavLayer, NavPassage, NavProfile, NavRejected, Passage, TileChanged};
pub use pathfinder::Pathfinder;
pub use placement::Placement;
pub use request::{Arrived, PathFailed, PathFound, PathRequest, PathStatus, Priority};

use crate::{
    grid::{Terrain, TileCost},
    route::SearchSettings,
};
use pause::unfiltered;
use removals::Removals;

/// Adds pathfinding. It needs no other plugin, though followers move only if there is a `Time`.
///
/// It runs in `PostUpdate` unless told otherwise, so whatever `Update` did to tiles and requests
/// takes effect on the same frame.
#[derive(Clone, Debug)]
pub struct TilePathPlugin {
    schedule: InternedScheduleLabel,
}

impl TilePathPlugin {
    /// Runs in `schedule`. Order the systems there that edit tiles before [`TilePathSystems::Mirror`].
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }
}

impl Default for TilePathPlugin {
    fn default() -> Self {
        Self {
            schedule: PostUpdate.intern(),
        }
    }
}

/// The phases of one tick, which run in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TilePathSystems {
    /// Tile edits reach the grids, bump their versions and are reported as [`TileChanged`].
    Mirror,
    /// The paths that those edits touch are judged. No [`ActivePath`] then offers a forbidden step.
    Judge,
    /// Requests are answered, and landmarks and fields kept up, within the [`PathBudget`].
    Serve,
    /// Followers move, and arrivals are announced.
    Move,
}

impl Plugin for TilePathPlugin {
    fn build(&self, app: &mut App) {
        use TilePathSystems::{Judge, Mirror, Move, Serve};

        backlog::add_bounded_message::<TileChanged>(app);
        backlog::add_bounded_message::<NavRejected>(app);
        app.init_resource::<PathBudget>()
            .init_resource::<mirror::Mirror>()
            .init_resource::<budget::Allowance>()
            .init_resource::<rejections::Rejections>()
            .init_resource::<Occupancy>()
            .register_type::<TileCost>()
            .register_type::<Terrain>()
            .register_type::<NavGrid>()
            .register_type::<NavLayer>()
            .register_type::<NavPassage>()
            .register_type::<NavProfile>()
            .register_type::<SearchSettings>()
            .register_type::<PathBudget>()
            .register_type::<PathRequest>()
            .register_type::<FollowPath>()
            .register_type::<NavField>()
            .register_type::<FollowField>()
            .register_type::<Occupant>()
            .register_type::<Pursue>()
            .configure_sets(
                self.schedule,
                (Mirror, Judge, Serve, Move)
                    .chain()
                    .before(TransformSystems::Propagate),
            );
        let world = app.world_mut();
        let mirroring = (
            diagnostics::start_clock,
            unfiltered(world, mirror::mirror_tiles),
            unfiltered(world, mirror::mirror_profiles),
            unfiltered(world, audit::find_misplaced),
            unfiltered(world, audit::check_grids),
        );
        let judging = unfiltered(world, service::judge_paths);
        let serving = (
            unfiltered(world, agent::locate_units),
            unfiltered(world, agent::sight_targets),
            unfiltered(world, service::take_requests),
            budget::open_allowance,
            unfiltered(world, field::begin_updates),
            unfiltered(world, service::serve_requests),
            unfiltered(world, field::finish_updates),
        );
        let moving = (
            unfiltered(world, agent::follow_paths),
            (
                unfiltered(world, agent::report_progress),
                unfiltered(world, agent::report_occupants),
                unfiltered(world, rejections::report_rejections),
            )
                .chain_ignore_deferred(),
            diagnostics::publish,
        );
        app.add_systems(
            self.schedule,
            (
                mirroring.chain().in_set(Mirror),
                judging.in_set(Judge),
                serving.chain().in_set(Serve),
                moving.chain().in_set(Move),
            ),
        );
        mirror::ChangedTiles::keep_removals_for(app);
        Removals::<NavPassage>::keep_for(app);
        PathDiagnostics::register(app);
        saving::register(app);
    }
}

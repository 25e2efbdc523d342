//! The Bevy side: mirroring tiles, serving requests within a budget, and moving units.

mod active_path;
mod backlog;
mod box_index;
mod budget;
mod course;
mod diagnostics;
mod field;
mod follow;
mod grid_state;
mod mirror;
mod nav_grid;
mod occupancy;
mod pathfinder;
mod placement;
mod pursue;
mod removals;
mod request;
mod saving;
mod service;

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};

pub use active_path::{ActivePath, Step};
pub use budget::PathBudget;
pub use diagnostics::PathDiagnostics;
pub use field::{Flow, FollowField, NavField};
pub use follow::{FollowPath, LinkTaken, Stride, Tempo};
pub use grid_state::{GridState, GridStats};
pub use nav_grid::{NavGrid, NavLayer, NavPassage, NavProfile, NavRejected, Passage, TileChanged};
pub use occupancy::{Avoid, ClaimError, Occupancy, Occupant, Stuck};
pub use pathfinder::Pathfinder;
pub use placement::Placement;
pub use pursue::Pursue;
pub use request::{Arrived, PathFailed, PathFound, PathRequest, PathStatus, Priority};

use crate::{
    grid::{Terrain, TileCost},
    route::SearchSettings,
};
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
            .init_resource::<service::Revisions>()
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
            )
            .add_systems(
                self.schedule,
                (
                    (
                        diagnostics::start_clock,
                        mirror::mirror_tiles,
                        mirror::mirror_profiles,
                        occupancy::place_occupants,
                    )
                        .chain()
                        .in_set(Mirror),
                    service::judge_paths.in_set(Judge),
                    (
                        pursue::retarget,
                        service::take_requests,
                        budget::open_allowance,
                        field::begin_updates,
                        service::serve_requests,
                        field::finish_updates,
                    )
                        .chain()
                        .in_set(Serve),
                    (
                        follow::follow_paths,
                        (
                            active_path::report_progress,
                            field::report_followers,
                            occupancy::report_occupants,
                        )
                            .chain_ignore_deferred(),
                        diagnostics::publish,
                    )
                        .chain()
                        .in_set(Move),
                ),
            );
        mirror::ChangedTiles::keep_removals_for(app);
        Removals::<NavPassage>::keep_for(app);
        Removals::<PathRequest>::keep_for(app);
        PathDiagnostics::register(app);
        saving::register_foreign_types(app);
    }
}

//! The Bevy side: mirroring tiles, serving requests within a budget, and moving units.

mod agent;
mod checkpoint;
mod map;
mod mode;
mod pathfinder;
mod requests;
mod scheduler;
mod support;

use bevy::{
    ecs::{
        schedule::{InternedScheduleLabel, ScheduleConfigs, ScheduleLabel, SingleThreadedExecutor},
        system::{AdapterSystem, ScheduleSystem},
    },
    prelude::*,
};

pub(crate) use self::mode::*;
pub use self::{
    agent::*, checkpoint::*, map::*, pathfinder::*, requests::*, scheduler::*, support::*,
};
use crate::{
    grid::{Sight, Terrain, TileCost},
    route::SearchSettings,
};

/// Adds pathfinding. It needs no other plugin, though followers move only if there is a `Time`.
///
/// It runs in `PostUpdate` unless told otherwise, so whatever `Update` did to tiles and requests
/// takes effect on the same frame.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// App::new().add_plugins((MinimalPlugins, TilePathPlugin::default()));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TilePathPlugin {
    schedule: InternedScheduleLabel,
    mode: Mode,
}

impl TilePathPlugin {
    /// Runs in `schedule`. Order the systems there that edit tiles before [`TilePathSystems::Mirror`].
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// Lets the game go on exactly from a [`Checkpoint`], for a late join or a rollback. Every peer must choose the same.
    ///
    /// Paths are still the cheapest, but long searches are slower and are not spread over ticks.
    pub fn replayable(mut self) -> Self {
        self.mode = Mode::Replayable;
        self
    }
}

impl Default for TilePathPlugin {
    fn default() -> Self {
        Self {
            schedule: PostUpdate.intern(),
            mode: Mode::Fastest,
        }
    }
}

/// The phases of one tick, which run in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TilePathSystems {
    /// Tile edits reach the grids, bump their versions and are reported as [`TileChanged`].
    Mirror,
    /// The paths that those edits touch are validated. No [`ActivePath`] then offers a forbidden step.
    Judge,
    /// Requests are answered, and landmarks and fields kept up, within the [`PathBudget`].
    Serve,
    /// Followers move, and arrivals are announced.
    Move,
}

impl Plugin for TilePathPlugin {
    fn build(&self, app: &mut App) {
        use TilePathSystems::{Judge, Mirror, Move, Serve};

        add_bounded_message::<TileChanged>(app);
        add_bounded_message::<NavRejected>(app);
        app.insert_resource(self.mode)
            .init_resource::<PathBudget>()
            .init_resource::<ProvisionalPaths>()
            .init_resource::<Searchers>()
            .init_resource::<TileMirror>()
            .init_resource::<TickBudget>()
            .init_resource::<Rejections>()
            .init_resource::<Occupancy>()
            .init_resource::<LastSerial>()
            .init_resource::<TickClock>()
            .register_type::<TileCost>()
            .register_type::<Terrain>()
            .register_type::<Sight>()
            .register_type::<NavIgnore>()
            .register_type::<CostArea>()
            .register_type::<NavGrid>()
            .register_type::<NavLayer>()
            .register_type::<NavPassage>()
            .register_type::<NavProfile>()
            .register_type::<SearchSettings>()
            .register_type::<PathBudget>()
            .register_type::<ProvisionalPaths>()
            .register_type::<PathRequest>()
            .register_type::<FollowPath>()
            .register_type::<NavField>()
            .register_type::<FollowField>()
            .register_type::<Occupant>()
            .register_type::<Pursue>()
            .register_type::<Steer>()
            .register_type::<ReportTiles>()
            .register_type::<Checkpoint>()
            .register_type::<EscapeWalls>()
            .configure_sets(
                self.schedule,
                (Mirror, Judge, Serve, Move)
                    .chain()
                    .before(TransformSystems::Propagate),
            );
        let world = app.world_mut();
        let mirroring = (
            own(world, measure_tiled_objects),
            own(world, mirror_tiles),
            own(world, mirror_profiles),
            own(world, find_misplaced),
            own(world, check_grids),
            own(world, flag_changed_grids),
        );
        let validating = own(world, invalidate_paths);
        let serving = (
            own(world, find_starts),
            own(world, take_shoves),
            own(world, read_positions),
            own(world, lead_to_stops),
            own(world, locate_units),
            own(world, escape_walls),
            own(world, sight_targets),
            own(world, take_requests),
            open_budget,
            own(world, derive_profiles),
            own(world, begin_updates),
            own(world, serve_requests),
            own(world, finish_updates),
            own(world, flag_changed_grids),
        );
        let moving = (
            own(world, brief_occupants),
            own(world, move_occupants),
            own(world, follow_paths),
            own(world, steer_units),
            (own(world, report_tiles), own(world, report_holds)).chain_ignore_deferred(),
            (own(world, report_progress), own(world, report_rejections)).chain_ignore_deferred(),
        );
        let [mirroring, validating, ending] = match self.mode {
            Mode::Fastest => [
                mirroring.chain(),
                validating.into_configs(),
                publish.into_configs(),
            ],
            Mode::Replayable => {
                let validating = (validating, own(world, begin_updates)).chain();
                let (settle, verify) = (own(world, settle), own(world, bar_foreign_paths));
                app.add_systems(Rerun::Settle, settle)
                    .add_systems(Rerun::Verify, verify);
                [
                    rerunnable(app, Mirror, mirroring.chain()),
                    rerunnable(app, Judge, validating),
                    (end_tick, publish).chain(),
                ]
            }
        };
        app.add_systems(
            self.schedule,
            (
                mirroring.in_set(Mirror),
                validating.in_set(Judge),
                serving.chain().in_set(Serve),
                (moving.chain(), ending).chain().in_set(Move),
            ),
        );
        ChangedTiles::keep_removals_for(app);
        Removals::<NavPassage>::keep_for(app);
        PathDiagnostics::register(app);
        register_saved_types(app);
    }
}

/// A system that runs `systems`, which can then be run again between ticks.
fn rerunnable(
    app: &mut App,
    phase: TilePathSystems,
    systems: ScheduleConfigs<ScheduleSystem>,
) -> ScheduleConfigs<ScheduleSystem> {
    app.add_systems(Rerun::Phase(phase), systems)
        .edit_schedule(Rerun::Phase(phase), |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    (move |world: &mut World| world.run_schedule(Rerun::Phase(phase))).into_configs()
}

/// One of the plugin's systems: it sees disabled entities, and its time is counted.
fn own<M, S: IntoSystem<(), (), M>>(
    world: &mut World,
    system: S,
) -> AdapterSystem<TickClock, S::System> {
    let system = unfiltered(world, system);
    let name = system.name();
    AdapterSystem::new(world.resource::<TickClock>().clone(), system, name)
}

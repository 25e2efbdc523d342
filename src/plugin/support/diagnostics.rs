//! The figures that the plugin publishes as Bevy diagnostics.

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    ecs::entity::EntityHashMap,
    platform::time::Instant,
    prelude::*,
};

use crate::plugin::{GridState, GridStats};

/// The paths of the plugin's diagnostics, each measured once a tick over all grids.
#[derive(Debug)]
pub struct PathDiagnostics;

impl PathDiagnostics {
    /// Units waiting for a search or a validation.
    pub const QUEUE_LENGTH: DiagnosticPath = DiagnosticPath::const_new("tilepath/queue_length");
    /// The mean number of ticks that the tick's answers were waited for.
    pub const WAIT: DiagnosticPath = DiagnosticPath::const_new("tilepath/wait");
    /// Milliseconds from the plugin's first system to its last.
    pub const TICK_TIME: DiagnosticPath = DiagnosticPath::const_new("tilepath/tick_time");
    /// The percentage of the tick's cache look-ups that hit.
    pub const CACHE_HIT_RATE: DiagnosticPath = DiagnosticPath::const_new("tilepath/cache_hit_rate");

    pub(crate) fn register(app: &mut App) {
        app.register_diagnostic(Diagnostic::new(Self::QUEUE_LENGTH))
            .register_diagnostic(Diagnostic::new(Self::WAIT).with_suffix(" ticks"))
            .register_diagnostic(Diagnostic::new(Self::TICK_TIME).with_suffix(" ms"))
            .register_diagnostic(Diagnostic::new(Self::CACHE_HIT_RATE).with_suffix("%"))
            .insert_resource(TickStart(Instant::now()));
    }
}

#[derive(Resource)]
pub(crate) struct TickStart(Instant);

pub(crate) fn start_clock(mut start: ResMut<TickStart>) {
    start.0 = Instant::now();
}

pub(crate) fn publish(
    start: Res<TickStart>,
    grids: Query<(Entity, &GridState)>,
    mut earlier: Local<EntityHashMap<GridStats>>,
    mut diagnostics: Diagnostics,
) {
    earlier.retain(|&grid, _| grids.contains(grid));
    let (mut waiting, mut totals) = (0, [0; 4]);
    for (entity, state) in &grids {
        let counts = |s: GridStats| [s.answered, s.ticks_waited, s.cache.hits, s.cache.misses];
        let now = state.stats();
        let before = counts(earlier.insert(entity, now).unwrap_or_default());
        waiting += now.waiting;
        totals = core::array::from_fn(|i| totals[i] + counts(now)[i].saturating_sub(before[i]));
    }
    let [answered, waited, hits, misses] = totals.map(|count: u64| count as f64);
    diagnostics.add_measurement(&PathDiagnostics::QUEUE_LENGTH, || waiting as f64);
    diagnostics.add_measurement(&PathDiagnostics::TICK_TIME, || {
        start.0.elapsed().as_secs_f64() * 1e3
    });
    if answered > 0.0 {
        diagnostics.add_measurement(&PathDiagnostics::WAIT, || waited / answered);
    }
    if hits + misses > 0.0 {
        diagnostics.add_measurement(&PathDiagnostics::CACHE_HIT_RATE, || {
            100.0 * hits / (hits + misses)
        });
    }
}

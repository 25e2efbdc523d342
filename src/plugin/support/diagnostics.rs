//! The figures that the plugin publishes as Bevy diagnostics.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    ecs::{
        entity::EntityHashMap,
        system::{Adapt, RunSystemError, SystemIn},
    },
    platform::time::Instant,
    prelude::*,
};

use crate::plugin::{GridState, GridStats, RequestTable};

/// The paths of the plugin's diagnostics, each measured once a tick over all grids.
#[derive(Debug)]
pub struct PathDiagnostics;

impl PathDiagnostics {
    /// Units waiting for a search or a validation.
    pub const QUEUE_LENGTH: DiagnosticPath = DiagnosticPath::const_new("tilepath/queue_length");
    /// The mean wait in ticks, of the units answered on the tick and of those that are still waiting.
    pub const WAIT: DiagnosticPath = DiagnosticPath::const_new("tilepath/wait");
    /// The milliseconds spent in the plugin's systems, without their commands and the game's observers.
    pub const TICK_TIME: DiagnosticPath = DiagnosticPath::const_new("tilepath/tick_time");
    /// The percentage of the tick's cache look-ups that hit.
    pub const CACHE_HIT_RATE: DiagnosticPath = DiagnosticPath::const_new("tilepath/cache_hit_rate");

    pub(crate) fn register(app: &mut App) {
        app.register_diagnostic(Diagnostic::new(Self::QUEUE_LENGTH))
            .register_diagnostic(Diagnostic::new(Self::WAIT).with_suffix(" ticks"))
            .register_diagnostic(Diagnostic::new(Self::TICK_TIME).with_suffix(" ms"))
            .register_diagnostic(Diagnostic::new(Self::CACHE_HIT_RATE).with_suffix("%"));
    }
}

/// Adds up the nanoseconds spent in the systems that it is put round.
#[derive(Resource, Clone, Default)]
pub(crate) struct TickClock(Arc<AtomicU64>);

impl<S: System<In = (), Out = ()>> Adapt<S> for TickClock {
    type In = ();
    type Out = ();

    fn adapt(
        &mut self,
        (): (),
        run: impl FnOnce(SystemIn<'_, S>) -> Result<(), RunSystemError>,
    ) -> Result<(), RunSystemError> {
        let began = Instant::now();
        let outcome = run(());
        self.0.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        outcome
    }
}

pub(crate) fn publish(
    clock: Res<TickClock>,
    grids: Query<(Entity, &GridState, &RequestTable)>,
    mut earlier: Local<EntityHashMap<GridStats>>,
    mut diagnostics: Diagnostics,
) {
    earlier.retain(|&grid, _| grids.contains(grid));
    let (mut waiting, mut still_waited, mut totals) = (0, 0, [0; 4]);
    for (entity, state, table) in &grids {
        let counts = |s: GridStats| [s.answered, s.ticks_waited, s.cache.hits, s.cache.misses];
        let now = state.stats();
        let before = counts(earlier.insert(entity, now).unwrap_or_default());
        (waiting, still_waited) = (
            waiting + table.waiting(),
            still_waited + table.ticks_waiting(),
        );
        totals = core::array::from_fn(|i| totals[i] + counts(now)[i].saturating_sub(before[i]));
    }
    let [answered, waited, hits, misses] = totals.map(|count: u64| count as f64);
    diagnostics.add_measurement(&PathDiagnostics::QUEUE_LENGTH, || waiting as f64);
    let nanos = clock.0.swap(0, Relaxed);
    diagnostics.add_measurement(&PathDiagnostics::TICK_TIME, || nanos as f64 / 1e6);
    let (units, waited) = (answered + waiting as f64, waited + still_waited as f64);
    if units > 0.0 {
        diagnostics.add_measurement(&PathDiagnostics::WAIT, || waited / units);
    }
    if hits + misses > 0.0 {
        diagnostics.add_measurement(&PathDiagnostics::CACHE_HIT_RATE, || {
            100.0 * hits / (hits + misses)
        });
    }
}

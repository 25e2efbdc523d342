//! Picking a probe's ends, and playing it.

use core::time::Duration;

use bevy::{platform::time::Instant, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::Probe;
use crate::{
    debug::{SearchOverlay, throttle::Throttle},
    grid::Grid,
    route::SearchSettings,
};

pub(super) const START: Srgba = Srgba::rgb(0.3, 1.0, 0.45);
pub(super) const GOAL: Srgba = Srgba::rgb(1.0, 0.3, 0.3);
pub(super) const FOUND: Srgba = Srgba::WHITE;
pub(super) const CHEAPEST: Srgba = Srgba::rgb(0.1, 0.9, 0.4);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Start,
    Goal,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum PlaybackMode {
    #[default]
    Paused,
    /// One expansion, and then paused.
    Step,
    Playing,
    /// As fast as the time slice allows.
    ToTheEnd,
}

pub(super) struct Playback {
    pub start: Option<TilePos>,
    pub goal: Option<TilePos>,
    /// The end that the next click on the map sets.
    pub picking: Option<End>,
    pub mode: PlaybackMode,
    /// Expansions a second.
    pub speed: f64,
    /// Dropped to begin again.
    pub probe: Option<Probe>,
    /// The part of an expansion that earlier frames have earned.
    earned: f64,
    /// The expansions and paths last drawn.
    drawn: Option<(u64, bool, bool)>,
    /// Listing what a search has reached reads the whole grid.
    throttle: Throttle,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            start: None,
            goal: None,
            picking: None,
            mode: PlaybackMode::default(),
            speed: 200.0,
            probe: None,
            earned: 0.0,
            drawn: None,
            throttle: Throttle::default(),
        }
    }
}

impl Playback {
    pub fn pick(&mut self, tile: TilePos) {
        match self.picking.take() {
            Some(End::Start) => {
                self.start = Some(tile);
                self.picking = self.goal.is_none().then_some(End::Goal);
            }
            Some(End::Goal) => self.goal = Some(tile),
            None => return,
        }
        (self.probe, self.drawn) = (None, None);
    }

    pub fn has_ended(&self) -> bool {
        (self.probe.as_ref()).is_some_and(|probe| probe.result().is_some())
    }

    /// Plays for one frame of length `delta`, working for at most `slice`.
    pub fn advance(
        &mut self,
        grid: &Grid,
        search: &SearchSettings,
        delta: Duration,
        slice: Duration,
    ) {
        let Some((start, goal)) = self.start.zip(self.goal) else {
            return;
        };
        let has_ended = self.has_ended();
        let is_outdated =
            |probe: &mut Probe| probe.settings() != search || needs_a_new_copy(probe, grid);
        if let Some(old) = self.probe.take_if(is_outdated) {
            // Whoever has seen the end wants to see what a new setting makes of it.
            if has_ended {
                self.mode = PlaybackMode::ToTheEnd;
            }
            // A slider changes the settings on every frame, and a large grid is slow to copy.
            let is_reused = old.grid().version() == grid.version() && !needs_a_new_copy(&old, grid);
            self.probe = is_reused.then(|| old.with_settings(search.clone()));
            self.drawn = None;
        }
        let probe = self.probe.get_or_insert_with(|| {
            self.drawn = None;
            Probe::new(grid, start, goal, search.clone())
        });
        probe.allow(match self.mode {
            PlaybackMode::Paused => 0,
            PlaybackMode::Step => {
                self.mode = PlaybackMode::Paused;
                1
            }
            PlaybackMode::Playing => {
                self.earned = self.earned.fract() + self.speed * delta.as_secs_f64();
                self.earned as u64
            }
            PlaybackMode::ToTheEnd => u64::MAX,
        });
        probe.advance(slice);
    }

    /// What to draw, if that has changed since it was last asked.
    pub fn redraw(&mut self) -> Option<SearchOverlay> {
        let probe = self.probe.as_ref();
        let (path, cheapest) = (probe.and_then(Probe::path), probe.and_then(Probe::cheapest));
        let cheapest = cheapest.filter(|_| self.has_ended());
        let expanded = probe.map_or(0, |probe| probe.counters().expanded);
        let now = (expanded, path.is_some(), cheapest.is_some());
        if !self.throttle.is_due() || self.drawn.replace(now) == Some(now) {
            return None;
        }
        let began = Instant::now();
        let paths = [(path, FOUND), (cheapest, CHEAPEST)].into_iter();
        let marks = [(self.start, START), (self.goal, GOAL)].into_iter();
        let overlay = SearchOverlay {
            paths: paths
                .filter_map(|(path, color)| Some((path?.tiles().to_vec(), color.into())))
                .collect(),
            marks: marks
                .filter_map(|(end, color)| Some((end?, color.into())))
                .collect(),
            ..probe.map_or_else(default, |probe| {
                SearchOverlay::new(probe.searcher(), probe.grid())
            })
        };
        self.throttle.note_run(began);
        Some(overlay)
    }
}

/// Whether the grid's settings have changed. Edits to tiles do not count, or a busy map could not
/// be probed.
fn needs_a_new_copy(probe: &Probe, grid: &Grid) -> bool {
    let (then, now) = (probe.grid().landmark_status(), grid.landmark_status());
    // One table may be out for repair, which is no reason to begin again.
    let tables_differ = then.planned != now.planned || then.ready + 1 < now.ready;
    probe.grid().topology() != grid.topology()
        || (tables_differ && now.ready + usize::from(now.weakened > 0) >= now.planned)
}

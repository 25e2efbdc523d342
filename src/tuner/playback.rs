//! Playing one trip's search, under the grid's settings and under others beside them.

use core::time::Duration;

use bevy::{platform::time::Instant, prelude::*};

use super::Probe;
use crate::{
    debug::{SearchOverlay, Tints, colors::*, throttle::Throttle},
    grid::Grid,
    route::{PathQuery, SearchSettings},
};

pub(super) const FOUND: Srgba = Srgba::WHITE;
pub(super) const CHEAPEST: Srgba = YELLOW;
pub(super) const PINNED: Srgba = PINK;
/// The tiles reached under the present settings alone, the pinned ones alone, and both.
pub(super) const REACHED: [Srgba; 3] = [ORANGE, BLUE, Srgba::rgb(0.45, 0.45, 0.5)];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum PlaybackMode {
    #[default]
    Paused,
    Playing,
    /// As fast as the time slice allows.
    ToTheEnd,
}

pub(super) struct Playback {
    pub mode: PlaybackMode,
    /// Expansions a second.
    pub speed: f64,
    /// Settings to run beside the grid's.
    pub pinned: Option<SearchSettings>,
    pub shows_parents: bool,
    /// Under the grid's settings, and under the pinned ones.
    pub probes: [Option<Probe>; 2],
    /// The expansions that the searches are to be at.
    position: f64,
    /// The expansions and paths last drawn.
    drawn: Option<[Option<(u64, bool, bool)>; 2]>,
    /// Listing what a search has reached reads the whole grid.
    throttle: Throttle,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            mode: default(),
            speed: 200.0,
            pinned: None,
            shows_parents: false,
            probes: default(),
            position: 0.0,
            drawn: None,
            throttle: default(),
        }
    }
}

impl Playback {
    /// Begins again, on the grid as it now is.
    pub fn restart(&mut self) {
        (self.probes, self.drawn, self.position) = default();
    }

    pub fn draw_again(&mut self) {
        self.drawn = None;
    }

    /// Pauses, so many `expansions` on or back.
    pub fn step(&mut self, expansions: f64) {
        let reached = self
            .probes
            .iter()
            .flatten()
            .map(|probe| probe.counters().expanded)
            .max();
        (self.mode, self.position) = (
            PlaybackMode::Paused,
            (reached.unwrap_or(0) as f64 + expansions).max(0.0),
        );
    }

    pub fn has_ended(&self) -> bool {
        self.probes[0].is_some()
            && self
                .probes
                .iter()
                .flatten()
                .all(|probe| probe.result().is_some())
    }

    /// Plays for one frame of length `delta`, working for at most `slice`.
    pub fn advance(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        search: &SearchSettings,
        [delta, slice]: [Duration; 2],
    ) {
        // Whoever has seen the end wants to see what a new setting makes of it.
        if self.mode == PlaybackMode::ToTheEnd
            || (self.has_ended() && self.mode == PlaybackMode::Playing)
        {
            self.position = f64::MAX;
        } else if self.mode == PlaybackMode::Playing {
            self.position += self.speed * delta.as_secs_f64();
        }
        for (slot, settings) in self
            .probes
            .iter_mut()
            .zip([Some(search), self.pinned.as_ref()])
        {
            if let Some(old) = slot.take_if(|probe| {
                Some(probe.settings()) != settings || needs_a_new_copy(probe, grid)
            }) {
                // A slider changes the settings on every frame, and a large grid is slow to copy.
                let is_reused =
                    old.grid().version() == grid.version() && !needs_a_new_copy(&old, grid);
                *slot = settings
                    .filter(|_| is_reused)
                    .map(|settings| old.with_settings(settings.clone()));
                self.drawn = None;
            }
            if let Some(settings) = settings {
                let probe =
                    slot.get_or_insert_with(|| Probe::of(grid, query.clone(), settings.clone()));
                probe.seek(self.position as u64);
                probe.advance(slice / (1 + u32::from(self.pinned.is_some())));
            }
        }
    }

    /// What to draw, if that has changed since it was last asked.
    pub fn redraw(&mut self) -> Option<(SearchOverlay, Tints)> {
        let progress = |probe: &Probe| {
            (
                probe.counters().expanded,
                probe.result().is_some(),
                probe.cheapest().is_some(),
            )
        };
        let now = self
            .probes
            .each_ref()
            .map(|probe| probe.as_ref().map(progress));
        if !self.throttle.is_due() || self.drawn.replace(now) == Some(now) {
            return None;
        }
        let (began, [probe, pinned]) = (Instant::now(), self.probes.each_ref().map(Option::as_ref));
        let cheapest = probe.and_then(Probe::cheapest).filter(|_| self.has_ended());
        let paths = [
            (probe.and_then(Probe::path), FOUND),
            (cheapest, CHEAPEST),
            (pinned.and_then(Probe::path), PINNED),
        ];
        let (mut overlay, tints) = match (probe, pinned) {
            (Some(probe), Some(pinned)) => (default(), side_by_side(probe, pinned)),
            (Some(probe), None) => (
                SearchOverlay::new(probe.searcher(), probe.grid()),
                default(),
            ),
            (None, _) => default(),
        };
        overlay.paths = paths
            .into_iter()
            .filter_map(|(path, color)| Some((path?.tiles().to_vec(), color.into())))
            .collect();
        self.throttle.note_run(began);
        Some((overlay, tints))
    }
}

fn side_by_side(probe: &Probe, pinned: &Probe) -> Tints {
    let (mut tints, [own, theirs, both]) = (
        Tints::over(probe.grid()),
        REACHED.map(|color| color.to_u8_array()),
    );
    pinned
        .searcher()
        .explored(pinned.grid())
        .for_each(|tile| tints.set(tile.pos, theirs));
    for tile in probe.searcher().explored(probe.grid()) {
        tints.set(
            tile.pos,
            pinned
                .searcher()
                .explored_at(pinned.grid(), tile.pos)
                .map_or(own, |_| both),
        );
    }
    tints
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

#[cfg(test)]
mod tests {
    use bevy_ecs_tilemap::{map::TilemapSize, tiles::TilePos};

    use super::*;
    use crate::{grid::Topology, route::Pruning, search::Algorithm};

    #[test]
    fn two_searches_go_on_and_back_together_and_each_tile_has_a_parent_nearer_the_start() {
        let grid = Grid::new(TilemapSize::new(9, 9), Topology::FOUR_WAY).unwrap();
        let query = PathQuery::new(TilePos::new(0, 0), TilePos::new(8, 8));
        let search = SearchSettings::default().with_pruning(Pruning::Off);
        let mut playback = Playback {
            pinned: Some(search.clone().with_algorithm(Algorithm::Dijkstra)),
            ..default()
        };
        let mut step = |by| {
            playback.step(by);
            playback.advance(
                &grid,
                &query,
                &search,
                [Duration::ZERO, Duration::from_secs(60)],
            );
            playback
                .probes
                .each_ref()
                .map(|probe| Vec::from_iter(probe.as_ref().unwrap().searcher().explored(&grid)))
        };
        let at_five = step(5.0);
        assert_ne!(at_five[0], at_five[1]);
        assert_ne!(step(1.0), at_five);
        assert_eq!(step(-1.0), at_five);

        let probe = playback.probes[1].as_ref().unwrap();
        for tile in at_five[1].iter().filter(|tile| tile.pos != query.from) {
            let parent = probe.searcher().parent_of(&grid, tile.pos).unwrap();
            assert_eq!(parent.x + parent.y + 1, tile.pos.x + tile.pos.y);
        }
    }
}

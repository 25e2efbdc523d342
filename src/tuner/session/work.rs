//! The open tab's work, a slice each frame.

use core::time::Duration;

use bevy::{platform::time::Instant, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{SIDES, Session, Tab, Verdict};
use crate::{
    debug::{SearchOverlay, Tints},
    grid::Grid,
    route::{Goal, PathError, PathQuery, SearchSettings},
    tuner::explain::{Alternative, Breach, EstimateMap, EstimateOf},
};

impl Session {
    /// Does the open tab's work. Returns its colours, if they have changed.
    pub(super) fn advance(
        &mut self,
        grid: &Grid,
        search: &SearchSettings,
        times: [Duration; 2],
    ) -> Option<(SearchOverlay, Tints)> {
        let is_new = self.painted.replace(self.tab) != Some(self.tab);
        if is_new {
            self.judged = None;
            self.playback.draw_again();
        }
        let tints = match self.tab {
            Tab::Probe => {
                self.query()
                    .iter()
                    .for_each(|query| self.playback.advance(grid, query, search, times));
                return self.playback.redraw().or(is_new.then(default));
            }
            Tab::WhyNot => self.judge(grid),
            Tab::Estimate => {
                let has_news = self.survey(grid, search, times[1]) || is_new;
                has_news.then(|| {
                    self.estimate
                        .as_ref()
                        .map_or_else(default, |map| map.tints.clone())
                })
            }
            _ => None,
        };
        tints
            .or(is_new.then(default))
            .map(|tints| (default(), tints))
    }

    fn judge(&mut self, grid: &Grid) -> Option<Tints> {
        let Some(query) = self.query() else {
            return self.verdict.take().map(|_| default());
        };
        let now = (query.clone(), self.via, grid.version());
        (self.throttle.is_due() && self.judged.as_ref() != Some(&now))
            .then(|| self.judged = Some(now))?;
        let (began, mut tints) = (Instant::now(), Tints::default());
        let goal = self.goal.unwrap_or(query.from);
        let is_cut_off = matches!(query.goal, Goal::Near(_))
            && !grid.is_reachable(query.from, goal)
            && self.via.is_none();
        let error = self
            .searcher
            .answer(
                grid,
                &PathQuery {
                    settings: None,
                    max_nodes: None,
                    ..query.clone()
                },
            )
            .err();
        self.verdict = Some(
            match error.or(is_cut_off.then_some(PathError::Unreachable)) {
                Some(error @ (PathError::Unreachable | PathError::GoalBlocked)) => {
                    tints = sides(grid, query.from, goal);
                    Verdict::NoPath(error, Breach::find(grid, query.from, &query.goal))
                }
                Some(error) => Verdict::NoPath(error, None),
                None => Verdict::Alternative(Alternative::new(
                    &mut self.searcher,
                    grid,
                    &query,
                    self.via.unwrap_or(query.from),
                )),
            },
        );
        self.throttle.note_run(began);
        Some(tints)
    }

    /// Keeps the map of estimates current, finishing each before the next. Returns whether there is a new one.
    fn survey(&mut self, grid: &Grid, search: &SearchSettings, slice: Duration) -> bool {
        let Some(goal) = self.goal else {
            return self.estimate.take().is_some();
        };
        let of = EstimateOf {
            goal,
            settings: search.clone(),
            landmarks: self.landmarks.clone(),
        };
        let is_current = |map: &EstimateMap| {
            let has_same_tables =
                of.landmarks.is_some() || map.grid.landmark_settings() == grid.landmark_settings();
            map.of == of && map.grid.version() == grid.version() && has_same_tables
        };
        if self.next_estimate.is_none()
            && self.throttle.is_due()
            && !self.estimate.as_ref().is_some_and(is_current)
        {
            let began = Instant::now();
            self.next_estimate = Some(EstimateMap::new(grid, of));
            self.throttle.note_run(began);
        }
        self.next_estimate
            .iter_mut()
            .for_each(|map| map.advance(slice));
        self.next_estimate
            .take_if(|map| map.is_finished())
            .map(|map| self.estimate = Some(map))
            .is_some()
    }
}

/// The regions of the start and of the goal.
fn sides(grid: &Grid, start: TilePos, goal: TilePos) -> Tints {
    let (mut tints, regions) = (Tints::over(grid), [start, goal].map(|pos| grid.region(pos)));
    for pos in grid.positions().filter(|&pos| grid.is_open(pos)) {
        let side = regions
            .iter()
            .position(|&region| region == grid.region(pos));
        side.into_iter()
            .for_each(|side| tints.set(pos, SIDES[side].to_u8_array()));
    }
    tints
}

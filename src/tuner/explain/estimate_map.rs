//! A heuristic's estimate against the true cost, on every tile that can reach one goal.

use core::time::Duration;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    debug::{Tints, colors::*, palette},
    grid::{Cell, Cost, Grid, SearchDirection, Slack},
    route::{Estimator, FlowField, Heuristic, Hop, QueryView, SearchSettings},
    tuner::timed::{STEP, for_slice},
};

pub(in crate::tuner) const TOO_HIGH: Srgba = ORANGE;
pub(in crate::tuner) const INCONSISTENT: Srgba = PINK;

/// From dark blue for an estimate of nothing to white for one that is exact.
pub(in crate::tuner) fn accuracy_color(share: f32) -> Srgba {
    Oklaba::from(Srgba::rgb(0.02, 0.1, 0.5))
        .mix(&Oklaba::WHITE, share)
        .into()
}

/// All that a map is of, apart from the tiles.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::tuner) struct EstimateOf {
    pub goal: TilePos,
    pub settings: SearchSettings,
    /// Landmarks to use in place of the grid's.
    pub landmarks: Option<Vec<TilePos>>,
}

/// It is made a slice of time at a time, on a copy of the grid.
pub(in crate::tuner) struct EstimateMap {
    pub of: EstimateOf,
    pub grid: Grid,
    field: FlowField,
    estimator: Option<Estimator>,
    next: usize,
    pub tints: Tints,
    pub tally: Tally,
    colors: [[u8; 4]; 256],
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::tuner) struct Tally {
    pub tiles: u32,
    pub too_high: u32,
    /// Tiles with a step on which the estimate falls by more than the step costs.
    pub inconsistent: u32,
    /// The sum, and the greatest, of estimate / true cost.
    shares: f64,
    pub highest: Option<(f64, TilePos)>,
}

impl Tally {
    pub fn mean_share(&self) -> f64 {
        self.shares / f64::from(self.tiles.max(1))
    }
}

impl EstimateMap {
    pub fn new(grid: &Grid, of: EstimateOf) -> Self {
        Self {
            grid: of
                .landmarks
                .as_ref()
                .map_or_else(|| grid.clone(), |sites| grid.with_landmarks_at(sites)),
            field: FlowField::towards([of.goal]),
            of,
            estimator: None,
            next: 0,
            tints: Tints::over(grid),
            tally: default(),
            colors: palette(|share| accuracy_color(f32::from(share) / 255.0)),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.next == self.grid.costmap.lattice.len()
    }

    pub fn advance(&mut self, slice: Duration) {
        for_slice(slice, || self.step());
    }

    /// The estimate at `pos`, times the weight, and the true cost.
    pub fn reading(&self, pos: TilePos) -> Option<[Cost; 2]> {
        Some([
            Cost(self.estimate(self.grid.costmap.lattice.cell(pos)?)?),
            self.field.distance(pos)?,
        ])
    }

    fn estimate(&self, cell: Cell) -> Option<u64> {
        let plain = self.estimator.as_ref()?.estimate(
            &self.grid.costmap,
            &self.grid.indexes.landmarks,
            cell,
        );
        let SearchSettings {
            algorithm, weight, ..
        } = self.of.settings;
        Some(
            (plain as f64
                * if algorithm.is_weighted() {
                    weight.get().into()
                } else {
                    1.0
                }) as u64,
        )
    }

    fn step(&mut self) -> bool {
        let (settings, cells) = (&self.of.settings, self.grid.costmap.lattice.len());
        if self.estimator.is_some() {
            let batch = self.next..cells.min(self.next + STEP as usize);
            self.next = batch.end;
            batch.for_each(|index| _ = self.survey(Cell(index as u32)));
        } else if (!settings.reads_landmarks() || self.grid.maintain(STEP) == 0)
            && self.field.update_within(&self.grid, STEP) == 0
        {
            let Some(goal) = self
                .grid
                .costmap
                .ground_at(self.of.goal)
                .filter(|_| self.grid.is_open(self.of.goal))
            else {
                self.next = cells;
                return false;
            };
            let view = QueryView::plain(&self.grid.costmap);
            let heuristic = if settings.algorithm.is_informed() {
                &settings.heuristic
            } else {
                &Heuristic::Zero
            };
            let estimator = self.estimator.insert(Estimator::new(
                view,
                heuristic,
                &[goal],
                SearchDirection::Forward,
            ));
            if settings.reads_landmarks() {
                estimator.aim(view, &self.grid.indexes.landmarks, &[goal], Slack::Allowed);
            }
        }
        !self.is_finished()
    }

    fn survey(&mut self, cell: Cell) -> Option<()> {
        let costmap = &*self.grid.costmap;
        let pos = costmap.is_open(cell).then(|| costmap.lattice.pos(cell))?;
        let [Cost(estimate), Cost(truth)] =
            self.reading(pos).filter(|[_, truth]| *truth > Cost::ZERO)?;
        // Rounding takes up to one unit of cost from each estimate.
        let falls = |hop: Hop| {
            self.estimate(hop.to)
                .is_some_and(|after| estimate > hop.cost + after + 1)
        };
        let (share, is_inconsistent) = (
            estimate as f64 / truth as f64,
            Hop::all_from(QueryView::plain(costmap), cell).any(falls),
        );

        let tally = &mut self.tally;
        (tally.tiles, tally.shares) = (tally.tiles + 1, tally.shares + share);
        tally.too_high += u32::from(estimate > truth);
        tally.inconsistent += u32::from(is_inconsistent);
        if tally.highest.is_none_or(|highest| share > highest.0) {
            tally.highest = Some((share, pos));
        }
        self.tints.set(
            pos,
            match (estimate > truth, is_inconsistent) {
                (true, _) => TOO_HIGH.to_u8_array(),
                (_, true) => INCONSISTENT.to_u8_array(),
                _ => self.colors[(share * 255.0) as usize],
            },
        );
        Some(())
    }
}

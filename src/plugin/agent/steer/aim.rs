//! Choosing the point that a steered unit heads for, and keeping it for as long as it serves.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::{SmallVec, smallvec};

use super::{
    Steer, Steering,
    outlook::{Mark, Outlook},
};
use crate::{
    grid::{Change, Grid, GridVersion},
    plugin::{ActivePath, Footing, Frame, GridState, PathRequest, Step},
    route::{Goal, Hop, Overrides, QueryView},
};

/// A unit aims at most this many steps along its path.
const STEPS_AHEAD: usize = 6;
/// It aims again once it has gone this many tiles, or strayed this many from its line.
const MOST_MOVED: f32 = 0.3;
const MOST_STRAYED: f32 = 0.05;
/// Aiming again is quicker than going through more edits than this.
const MOST_CHANGES: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Aim {
    /// Where the unit was, and the point that was in its sight.
    from: Vec3,
    target: Vec3,
    /// The length of the path beyond that.
    beyond: f32,
    stage: Stage,
    frame: Frame,
    version: GridVersion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    ToAnotherTile,
    ToOwnCentre,
    There,
}

impl Aim {
    /// For a unit at `point`, on a path that has `length` left from the centre of its tile.
    pub(super) fn new(
        steer: Steer,
        state: &GridState,
        (request, active): (&PathRequest, &ActivePath),
        (point, length): (Vec3, f32),
        is_held: Option<impl Fn(Step) -> bool>,
    ) -> Option<Self> {
        let (grid, tile) = (state.grid()?, active.tile());
        let (costmap, frame) = (&*grid.costmap, state.frame(tile)?);
        let overrides = Overrides::new(costmap, &request.rules);
        let outlook = Outlook {
            view: QueryView::new(costmap, &overrides),
            cell: costmap.ground_at(tile)?,
            offset: Footing::new(state, tile, point)?
                .seen_from(grid, tile)?
                .offset,
            radius: steer.radius,
            is_held: |hop: Hop| {
                is_held
                    .as_ref()
                    .is_some_and(|it| it(Step::of(&costmap.lattice, hop)))
            },
        };

        let mut mark = Mark {
            offset: Vec2::ZERO,
            costliest: costmap.cost(outlook.cell),
        };
        let mut marks: SmallVec<[Mark; STEPS_AHEAD + 1]> = smallvec![mark];
        for index in (active.index + 1..active.barred_from).take(STEPS_AHEAD) {
            let hop = active.path.hop(&costmap.lattice, index);
            let Some(dir) = hop.dir.filter(|_| !(outlook.is_held)(hop)) else {
                break;
            };
            mark.offset += dir.delta().as_vec2();
            mark.costliest = mark.costliest.max(costmap.cost(hop.to));
            marks.push(mark);
        }
        let taken = &marks[..=outlook.farthest_in_sight(&marks)];
        let step_length = |pair: &[Mark]| frame.vector(pair[1].offset - pair[0].offset).length();

        let must_be_near =
            !active.is_finished() || matches!(request.goal, Goal::Tile(_) | Goal::Near(_));
        let is_near = !must_be_near || grid.line_length(outlook.offset) <= steer.arrival;
        Some(Self {
            from: point,
            target: point + frame.vector(taken.last()?.offset - outlook.offset),
            beyond: (length - taken.windows(2).map(step_length).sum::<f32>()).max(0.0),
            stage: match taken.len() {
                1 if marks.len() == 1 && is_near => Stage::There,
                1 => Stage::ToOwnCentre,
                _ => Stage::ToAnotherTile,
            },
            frame,
            version: grid.version(),
        })
    }

    /// The same aim, if the unit on `tile` is still at the start of its line and nothing near has changed.
    pub(super) fn renewed(
        self,
        grid: &Grid,
        frame: Frame,
        tile: TilePos,
        point: Vec3,
    ) -> Option<Self> {
        let (moved, line) = (point - self.from, self.target - self.from);
        let pitch = Vec2::AXES.map(|axis| frame.vector(axis).length());
        let is_within = |line: Vec3, tiles: f32| line.length() <= tiles * pitch[0].min(pitch[1]);
        let is_on_line = match self.stage {
            Stage::ToAnotherTile => {
                is_within(moved, MOST_MOVED) && is_within(moved.reject_from(line), MOST_STRAYED)
            }
            Stage::ToOwnCentre | Stage::There => moved == Vec3::ZERO,
        };
        // A line keeps to within a tile of the path, and a step depends on the tiles beside it.
        let is_far = |change: &Change| {
            grid.costmap.lattice.steps_to(tile, change.area) as usize > STEPS_AHEAD + 4
        };
        let mut changes = grid.changes_since(self.version)?;
        let is_kept = is_on_line
            && frame == self.frame
            && changes.by_ref().take(MOST_CHANGES).all(is_far)
            && changes.next().is_none();
        is_kept.then(|| Self {
            version: grid.version(),
            ..self
        })
    }

    pub(super) fn steering(&self, point: Vec3) -> Steering {
        Steering {
            target: (self.stage != Stage::There).then_some(self.target),
            distance_left: point.distance(self.target) + self.beyond,
        }
    }
}

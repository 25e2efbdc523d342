//! The step that a follower is in the middle of.

use bevy::{
    ecs::{entity::MapEntities, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Grid, TileCost},
    plugin::{Agent, FollowPath, GridState},
    traffic::{BodyId, Crowd, Tempo, whereabouts},
};

/// A unit within this many tiles of where it should be is there.
pub(crate) const AT_TILE: f32 = 0.001;
/// One that is further than this is put there.
pub(crate) const SNAP_DISTANCE: f32 = 2.0;

/// The step that a [`FollowPath`] is in the middle of, for a game to animate it by.
#[derive(Component, Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stride {
    #[entities]
    pub(crate) tween: Option<Tween>,
    /// A finished step whose end is yet to be written to the `Transform`.
    #[entities]
    pub(crate) undrawn: Option<Tween>,
    /// The translation as the plugin last saw or wrote it.
    pub(crate) drawn: Option<Vec3>,
    /// What was left of the last tick when its path ended, in cost, and whether an order has followed on at once.
    pub(crate) spare: f32,
    pub(crate) is_chained: bool,
}

impl Stride {
    /// Whether the unit is between steps.
    pub fn is_at_rest(&self) -> bool {
        self.tween.is_none()
    }

    /// The way that it is moving in the world.
    pub fn heading(&self) -> Option<Dir2> {
        self.tween?.heading
    }

    /// Begins a step on plain ground between two neighbours.
    pub(crate) fn step(&mut self, state: &GridState, grid: Entity, from: TilePos, to: TilePos) {
        let line = state.grid().and_then(|grid| grid.offset(to, from));
        self.tween =
            line.and_then(|line| Tween::new(state, grid, to, [line.as_vec2(), Vec2::ZERO], 1.0));
    }

    /// Shows where a body is.
    pub(crate) fn show(&mut self, state: &GridState, grid: Entity, crowd: &Crowd, id: BodyId) {
        let body = &crowd[id];

        let (cell, offset) = whereabouts(crowd, id);
        let to = crowd.lattice.pos(cell);
        let Some(motion) = &body.motion else {
            (self.tween, self.undrawn) = (None, Tween::new(state, grid, to, [offset; 2], 0.0));
            return;
        };
        let heading = heading(state, to, body.offset - motion.start_offset - motion.origin);
        let left = crowd.paces.effort_left(id);
        self.tween = Some(Tween {
            grid,
            to,
            end_offset: Vec2::ZERO,
            end_to_start: offset,
            heading,
            cost: left,
            left,
        });
    }
}

pub(crate) fn forget_stride(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut unit: EntityWorldMut| {
        if !unit.contains::<FollowPath>() {
            unit.remove::<Stride>();
            if let Some(mut agent) = unit.get_mut::<Agent>() {
                agent.set_changed();
            }
        }
    });
}

/// A move to the centre of a tile, or to a point beside it. Offsets are on the lattice, so that
/// no transform of the map or of the unit's parents can disturb it.
#[derive(Clone, Copy, Debug, MapEntities)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Tween {
    #[entities]
    pub grid: Entity,
    pub to: TilePos,
    /// From the centre of `to` to where it ends.
    pub end_offset: Vec2,
    end_to_start: Vec2,
    heading: Option<Dir2>,
    /// Its length, and what is left of it, in cost.
    cost: f32,
    pub left: f32,
}

impl Tween {
    /// From one offset from the tile `to` to another.
    pub fn new(
        state: &GridState,
        grid: Entity,
        to: TilePos,
        [start, end]: [Vec2; 2],
        cost: f32,
    ) -> Option<Self> {
        state.grid()?.cost(to)?;
        let heading = heading(state, to, end - start);
        Some(Self {
            grid,
            to,
            end_offset: end,
            end_to_start: start - end,
            heading,
            cost,
            left: cost,
        })
    }

    /// Where the unit is, from the centre of `to`.
    pub fn offset(&self) -> Vec2 {
        if self.left > 0.0 {
            self.end_offset + self.end_to_start * (self.left / self.cost)
        } else {
            self.end_offset
        }
    }
}

fn heading(state: &GridState, tile: TilePos, line: Vec2) -> Option<Dir2> {
    Dir2::new(state.frame(tile)?.vector(line).truncate()).ok()
}

/// The cost of going along `line` at the pace of the ground on `tile`. It is 0 if the line is too
/// short or too long to be walked.
pub(crate) fn approach_effort(grid: &Grid, tile: TilePos, line: Vec2, tempo: Tempo) -> f32 {
    let (tiles, ground) = (
        grid.line_length(line),
        grid.cost(tile).and_then(TileCost::get),
    );
    if (AT_TILE..=SNAP_DISTANCE).contains(&tiles) {
        tempo.effort((tiles * f32::from(ground.unwrap_or(1)), tiles), None)
    } else {
        0.0
    }
}

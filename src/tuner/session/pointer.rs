//! What clicks and drags on the map do.

use bevy::{camera::RenderTarget, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{MOST_LANDMARKS, Session, Stage, Tool};
use crate::plugin::GridState;

/// A click this many pixels from a unit or a landmark picks it.
const REACH: f32 = 24.0;

impl Stage<'_, '_> {
    /// The point at a pixel, as seen by the first camera to draw there. Later ones are usually a HUD's.
    fn point_at(&self, pixel: Vec2) -> Option<Vec2> {
        let cameras = self.cameras.iter().filter(|(camera, target, _)| {
            let viewport = camera.logical_viewport_rect();
            camera.is_active
                && matches!(target, RenderTarget::Window(_))
                && viewport.is_some_and(|viewport| viewport.contains(pixel))
        });
        let (camera, _, transform) = cameras.min_by_key(|(camera, ..)| camera.order)?;
        camera.viewport_to_world_2d(transform, pixel).ok()
    }

    pub(super) fn tile_at(&self, pixel: Vec2, state: &GridState) -> Option<TilePos> {
        state.world_to_tile(self.point_at(pixel)?)
    }

    /// The nearest of `things` that is within reach of a pixel.
    fn nearest<T>(&self, pixel: Vec2, things: impl Iterator<Item = (T, Vec2)>) -> Option<T> {
        let point = self.point_at(pixel)?;
        let reach = point.distance(self.point_at(pixel + Vec2::X)?) * REACH;
        let near = things
            .map(|(thing, at)| (thing, at.distance(point)))
            .filter(|it| it.1 <= reach);
        Some(near.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }
}

impl Session {
    pub(super) fn press(&mut self, pixel: Vec2, stage: &Stage, state: &GridState) -> Option<()> {
        let tile = stage.tile_at(pixel, state);
        match self.tool? {
            Tool::Unit => {
                let units = stage
                    .figures
                    .on(state)
                    .filter_map(|(unit, _)| Some((unit, stage.figures.point(unit)?)));
                self.unit = stage.nearest(pixel, units).or(self.unit);
            }
            Tool::Start => {
                (self.start, self.goal, self.request, self.via, self.tool) =
                    (Some(tile?), None, None, None, Some(Tool::Goal));
                self.playback.restart();
            }
            Tool::Goal => {
                (self.goal, self.request) = (Some(tile?), None);
                self.playback.restart();
                self.open(self.tab);
            }
            Tool::Via => self.via = Some(tile?),
            Tool::Landmark => {
                let (tile, sites) = (
                    tile.filter(|&pos| state.grid().is_some_and(|it| it.is_open(pos)))?,
                    self.landmarks.get_or_insert_default(),
                );
                let placed = sites
                    .iter()
                    .enumerate()
                    .filter_map(|(index, &pos)| Some((index, state.tile_to_world(pos)?)));
                let picked = stage
                    .nearest(pixel, placed)
                    .or((sites.len() == MOST_LANDMARKS).then_some(0));
                picked.into_iter().for_each(|index| _ = sites.remove(index));
                sites.push(tile);
            }
        }
        Some(())
    }

    pub(super) fn drag(&mut self, tile: TilePos) -> Option<()> {
        match self.tool? {
            Tool::Via => *self.via.as_mut()? = tile,
            Tool::Landmark => *self.landmarks.as_mut()?.last_mut()? = tile,
            Tool::Unit | Tool::Start | Tool::Goal => {}
        }
        Some(())
    }
}

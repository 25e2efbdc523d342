//! Finding which of many boxes may hold a point, without trying them all.

use bevy::math::{Rect, UVec2, Vec2};

/// A grid of about as many buckets as boxes. Each lists the boxes that overlap it.
#[derive(Default)]
pub(crate) struct BoxIndex {
    origin: Vec2,
    /// Buckets for each unit of length.
    density: Vec2,
    side: u32,
    buckets: Vec<Vec<usize>>,
}

impl BoxIndex {
    /// Boxes that are not finite hold no point.
    pub fn new(boxes: impl ExactSizeIterator<Item = Rect> + Clone) -> Self {
        let side = boxes.len().isqrt().max(1) as u32;
        let boxes = (boxes.enumerate()).filter(|(_, it)| it.min.is_finite() && it.max.is_finite());
        let all = (boxes.clone()).fold(Rect::EMPTY, |all, (_, it)| all.union(it));
        let mut index = Self {
            origin: all.min,
            density: side as f32 / all.size(),
            side,
            buckets: vec![Vec::new(); (side * side) as usize],
        };
        for (number, it) in boxes {
            let (min, max) = (index.bucket(it.min), index.bucket(it.max));
            for (x, y) in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (x, y))) {
                index.buckets[(y * side + x) as usize].push(number);
            }
        }
        index
    }

    fn bucket(&self, point: Vec2) -> UVec2 {
        let last = UVec2::splat(self.side.saturating_sub(1));
        ((point - self.origin) * self.density).as_uvec2().min(last)
    }

    /// Every box that holds `point`, and a few that do not, in order.
    pub fn near(&self, point: Vec2) -> &[usize] {
        let UVec2 { x, y } = self.bucket(point);
        (self.buckets.get((y * self.side + x) as usize)).map_or(&[], Vec::as_slice)
    }
}

//! Noticing that the game has written a follower's `Transform`.

use bevy::prelude::*;

use crate::{
    plugin::{
        AT_TILE, Ancestor, Displacer, Footing, GridState, Occupancy, Presence, SNAP_DISTANCE,
        Stride, Whereabouts, WhereaboutsItem, world_affine,
    },
    route::QueryView,
};

/// The most that a pixel is taken to be, in tiles.
const PIXEL: f32 = 0.25;

type MayHaveMoved = Or<(Changed<Transform>, Added<Stride>)>;
type Follower = (Entity, &'static Transform, &'static mut Stride);

pub(crate) fn take_shoves(
    mut followers: Query<Follower, MayHaveMoved>,
    mut units: Query<(Whereabouts, Option<&mut Presence>)>,
    parents: Query<&ChildOf>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
    mut displacer: Displacer,
    mut occupancy: ResMut<Occupancy>,
) {
    let mut moved = Vec::new();
    for (entity, transform, mut stride) in &mut followers {
        let before = stride
            .bypass_change_detection()
            .drawn
            .replace(transform.translation);
        if let Some(before) = before.filter(|&before| before != transform.translation) {
            let serial = units.get(entity).ok().map(|unit| *unit.0.serial);
            moved.push((serial, entity, [before, transform.translation], stride));
        }
    }
    moved.sort_by_key(|it| it.0);
    for (_, entity, points, mut stride) in moved {
        let to_world = parents
            .get(entity)
            .map_or(default(), |it| world_affine(it.parent(), &ancestors));
        let [before, now] = points.map(|point| to_world.transform_point3(point));
        let unit = units.get_mut(entity).ok();
        let place = (stride.tween.map(|tween| (tween.grid, tween.to))).or_else(|| {
            let agent = &unit.as_ref()?.0.agent;
            Some((agent.grid?, agent.tile))
        });
        let Some((state, frame)) = place.and_then(|(grid, tile)| {
            let state = grids.get(grid).ok()?;
            Some((
                state,
                state
                    .frame(tile)
                    .or_else(|| state.frame(state.grid()?.positions().next()?))?,
            ))
        }) else {
            continue;
        };
        // A change of height is no shove, and nor is rounding to whole pixels.
        let line = frame.offset_of(now).zip(frame.offset_of(before));
        let is_rounded =
            points[1].xy().fract() == Vec2::ZERO && points[1].xy().abs_diff_eq(points[0].xy(), 1.0);
        let least = if is_rounded { PIXEL } else { AT_TILE };
        if line.is_none_or(|(now, before)| now.distance(before) < least) {
            continue;
        }
        let was_stepping = stride.tween.take().is_some();
        stride.undrawn = None;
        if let Some((mut unit, presence)) = unit {
            // It gets a new body, which is in the middle of no step.
            occupancy.release(entity);
            presence
                .into_iter()
                .for_each(|mut presence| *presence = default());
            unit.agent.set_changed();
            let named = unit.named_grid();
            if named.is_none_or(|grid| grids.get(grid).is_ok_and(|it| it.base == state.base)) {
                go_on(
                    &mut unit,
                    state,
                    [before, now],
                    was_stepping,
                    &mut displacer,
                );
            }
        }
    }
}

/// Has a unit go on from `point`, unless the game has also named its tile.
fn go_on(
    unit: &mut WhereaboutsItem,
    state: &GridState,
    [before, point]: [Vec3; 2],
    was_stepping: bool,
    displacer: &mut Displacer,
) -> Option<()> {
    unit.publish();
    let (grid, known) = (
        state.grid().filter(|_| !unit.has_new_tile())?,
        unit.agent.tile,
    );
    let footing = (Footing::new(state, known, point).filter(|it| grid.is_open(it.tile)))
        .or_else(|| Footing::new(state, Footing::new(state, known, before)?.tile, point))?;
    // One that is only nudged finishes its step, or a steady wind would hold it still.
    let can_finish = || {
        let (lattice, line) = (
            &grid.costmap.lattice,
            footing.seen_from(grid, known)?.offset,
        );
        QueryView::plain(&grid.costmap).step(
            grid.costmap.ground_at(footing.tile)?,
            lattice.direction(footing.tile, known)?,
        )?;
        Some(was_stepping && grid.line_length(line) <= SNAP_DISTANCE)
    };
    if footing.tile != known && can_finish() != Some(true) {
        unit.agent.wants_search |= displacer.put(unit, grid, footing.tile);
    }
    // So that the follower joins it from where it is drawn.
    let has_arrived = unit.journey.as_ref()?.has_arrived();
    let active = unit.active.as_mut().filter(|_| !has_arrived)?;
    (active.is_new, active.is_joined) = (true, false);
    Some(())
}

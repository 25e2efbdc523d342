//! Moving a `Transform` along a path.

use bevy::{ecs::entity::EntityHashMap, math::Affine3A, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

pub use crate::traffic::Tempo;

use crate::{
    grid::GridError,
    plugin::{
        ActivePath, Agent, Ancestor, Frame, Grace, GridState, HoldBefore, Itinerary, NavField,
        Occupancy, Order, Paused, Presence, Rejections, ReportTiles, SNAP_DISTANCE, Serial, Step,
        StepSource, Stride, Tween, approach_effort, forget_stride, is_held, is_under_a_cycle,
        world_affine,
    },
    route::FlowField,
};

/// The most that a unit carries from the end of one order into the next.
const SPARE_TICKS: f32 = 2.0;

/// Moves the unit's `Transform` along its [`ActivePath`] or [`FollowField`](crate::plugin::FollowField),
/// leaving its height above the map, which in a 2D game is z, as it is. It walks a [smoothed](crate::route::PathQuery::smoothed) path in straight lines.
///
/// A step, once begun, is finished: a new path goes on from its end. A unit that is far from the
/// start of its path is put there. Writing its `Transform` after that moves it, and it goes on from there.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn give_legs(commands: &mut Commands, unit: Entity) {
///     commands.entity(unit).insert(FollowPath::with_speed(2.5).evenly());
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[require(Transform, Stride, Serial)]
#[component(on_remove = forget_stride)]
#[must_use]
pub struct FollowPath {
    /// Tiles per second. Zero, negative and NaN speeds stand still, which an
    /// [`Occupant`](crate::plugin::Occupant) does once it has finished its step.
    pub speed: f32,
    /// Whether costly tiles slow it.
    pub tempo: Tempo,
}

impl FollowPath {
    /// A follower that covers `speed` tiles of cost 1 each second.
    pub fn with_speed(speed: f32) -> Self {
        Self {
            speed,
            tempo: Tempo::ByCost,
        }
    }

    /// The same follower, at its speed on any ground.
    pub fn evenly(self) -> Self {
        Self {
            tempo: Tempo::Even,
            ..self
        }
    }
}

impl Default for FollowPath {
    fn default() -> Self {
        Self::with_speed(4.0)
    }
}

/// A follower has just gone through a link.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LinkTaken {
    /// The unit.
    pub entity: Entity,
    /// The tile that it left.
    pub from: TilePos,
    /// The tile that it is now on.
    pub to: TilePos,
}

type Follower = (
    Entity,
    &'static FollowPath,
    &'static mut Stride,
    &'static mut Transform,
    Option<&'static mut Agent>,
    Option<&'static mut ActivePath>,
    Option<&'static ChildOf>,
    Option<&'static Presence>,
    Option<&'static Serial>,
    (
        Option<&'static HoldBefore>,
        Option<&'static mut ReportTiles>,
    ),
);

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(crate) fn follow_paths(
    time: If<Res<Time>>,
    grids: Query<&GridState>,
    fields: Query<&FlowField, With<NavField>>,
    carried: Query<&ChildOf, With<FollowPath>>,
    mut placed: ParamSet<(Query<Ancestor>, Query<Follower>)>,
    paused: Paused,
    occupancy: Res<Occupancy>,
    mut rejections: ResMut<Rejections>,
    mut commands: Commands,
) {
    // Worked out first, because a parent may itself be a follower.
    let (ancestors, mut parents) = (placed.p0(), EntityHashMap::new());
    for parent in carried.iter().map(ChildOf::parent) {
        parents.entry(parent).or_insert_with(|| {
            if is_under_a_cycle(parent, &ancestors) {
                rejections.note(parent, GridError::ParentCycle, Grace::None);
            }
            from_world(world_affine(parent, &ancestors))
        });
    }
    let mut links = Vec::new();
    for (
        entity,
        follow,
        mut stride,
        mut transform,
        agent,
        active,
        parent,
        presence,
        serial,
        (hold, mut report),
    ) in &mut placed.p1()
    {
        // NaN fails the comparison inside `max`, and gives 0.
        let whole = (follow.speed * time.delta_secs()).max(0.0);
        let Stride {
            spare, is_chained, ..
        } = stride.bypass_change_detection();
        let spare = core::mem::take(spare) * f32::from(core::mem::take(is_chained));
        let allowance = if whole > 0.0 { whole + spare } else { 0.0 };

        // On most ticks a unit is mid-step, and reading its path would be a cache miss for nothing.
        let has_news = agent.as_ref().is_some_and(Mut::is_changed);
        let needs = |active: &Mut<ActivePath>| match stride.tween {
            _ if (has_news || active.is_changed()) && !active.is_joined => true,
            Some(tween) => tween.left <= allowance,
            None => !active.is_finished(),
        };
        // An observer of a new path may have just disabled its unit.
        let may_be_disabled = agent.is_none() || active.as_ref().is_some_and(Mut::is_changed);
        if agent.as_ref().is_some_and(|agent| agent.is_paused)
            || (may_be_disabled && paused.contains(entity))
        {
            continue;
        }
        let agent = agent.filter(|agent| presence.is_none() && !agent.is_escaping);
        let pathless = (agent.as_ref())
            .filter(|agent| has_news && active.is_none() && matches!(agent.order, Order::Path(_)))
            .and_then(|agent| Some((agent.grid?, agent.tile)));
        let itinerary = agent.and_then(|agent| {
            let grid = agent.grid?;
            let source = match agent.order {
                Order::None => return None,
                Order::Path(_) => StepSource::Path(active.filter(needs)?),
                Order::Field(field) => StepSource::Field(fields.get(field).ok()?, agent),
            };
            Itinerary::new(grid, grids.get(grid).ok()?, source)
        });
        let earlier = stride.tween.or(stride.undrawn);
        if earlier.is_none() && itinerary.is_none() && pathless.is_none() {
            continue;
        }
        let to_local = parent.and_then(|parent| parents.get(&parent.parent()));
        let frame = |grid, tile| -> Option<Frame> {
            let frame = grids.get(grid).ok()?.frame(tile)?;
            Some(to_local.map_or(frame, |to_local| frame.transformed(to_local)))
        };
        let drawn = |grid, tile| frame(grid, tile)?.offset_of(transform.translation);
        // It is put on its start while it waits, and stands there if it gets no path.
        let start = || {
            let ((grid, tile), state) = pathless.zip(grids.get(pathless?.0).ok())?;
            let is_far = state.grid()?.line_length(drawn(grid, tile)?) > SNAP_DISTANCE;
            Tween::new(state, grid, tile, [Vec2::ZERO; 2], 0.0).filter(|_| is_far)
        };
        let mut walk = Walk {
            tween: earlier.or_else(start),
            allowance,
            tempo: follow.tempo,
        };
        match (
            itinerary,
            presence.and_then(|it| occupancy.effort_left(it.place?)),
        ) {
            (Some(itinerary), _) => {
                let owner = itinerary.owner;
                let may_take = |step: Step| {
                    if is_held(hold, owner, |grid| grids.get(grid).ok(), step) {
                        return false;
                    }
                    let Step {
                        from, to, is_link, ..
                    } = step;
                    links.extend(
                        is_link.then_some((serial.copied(), LinkTaken { entity, from, to })),
                    );
                    report
                        .iter_mut()
                        .for_each(|it| it.bypass_change_detection().left.push(from));
                    true
                };
                if walk.go(itinerary, drawn, may_take) {
                    stride.spare = walk.allowance.min(SPARE_TICKS * whole);
                }
            }
            // The traffic has moved an occupant, which is only to be drawn.
            (None, Some(left)) => walk
                .tween
                .iter_mut()
                .for_each(|it| it.left = it.left.min(left)),
            (None, None) => _ = walk.finish_tween(),
        }
        let placed = walk.tween.and_then(|it| Some((it, frame(it.grid, it.to)?)));
        let point = placed
            .and_then(|(it, frame)| frame.point_as_high_as(it.offset(), transform.translation));
        if let Some(point) = point.filter(|&point| point != transform.translation) {
            (transform.translation, stride.drawn) = (point, Some(point));
        }
        let tween = placed.map(|(tween, _)| tween);
        if let Some((tween, report)) = tween.zip(report.as_mut())
            && tween.left == 0.0
        {
            report.bypass_change_detection().left.push(tween.to);
        }
        stride.tween = tween.filter(|tween| tween.left > 0.0);
        stride.undrawn = tween.filter(|tween| tween.left == 0.0 && point.is_none());
    }
    links.sort_by_key(|link| link.0);
    links.into_iter().for_each(|link| commands.trigger(link.1));
}

/// The inverse of `to_world`. A 2D game may well scale z by 0, so one missing axis is made good.
pub(crate) fn from_world(mut to_world: Affine3A) -> Affine3A {
    let axes = to_world.matrix3;
    for index in (0..3).filter(|&index| axes.col(index) == Vec3A::ZERO) {
        let normal = axes.col((index + 1) % 3).cross(axes.col((index + 2) % 3));
        *to_world.matrix3.col_mut(index) = normal.normalize_or_zero();
    }
    to_world.inverse()
}

/// One follower's movement on one tick.
struct Walk {
    /// The latest, which may be finished.
    tween: Option<Tween>,
    /// The cost that it can still cover.
    allowance: f32,
    tempo: Tempo,
}

impl Walk {
    /// `drawn` gives the offset of the unit's `Transform` from a tile of a grid, and `may_take` is asked
    /// as each step begins. Returns whether it walked to the end of a path.
    fn go(
        &mut self,
        mut itinerary: Itinerary,
        drawn: impl Fn(Entity, TilePos) -> Option<Vec2>,
        mut may_take: impl FnMut(Step) -> bool,
    ) -> bool {
        let allowance = self.allowance;
        self.join(&mut itinerary, drawn);
        while self.finish_tween()
            && self.allowance > 0.0
            && let Some(step) = itinerary.next_step()
            && let Some((last, line)) = self.tween.zip(itinerary.grid.offset(step.to, step.from))
            && may_take(step)
        {
            itinerary.advance(step);
            let (start, length) = if step.is_link {
                (Vec2::ZERO, 1.0)
            } else {
                (
                    line.as_vec2() + last.end_offset,
                    itinerary.grid.line_length(line.as_vec2()),
                )
            };
            let segment = itinerary.segment();
            let end = segment.map_or(Vec2::ZERO, |segment| segment.end_offset);
            let effort = self.tempo.effort((step.cost.as_f32(), length), segment);
            self.tween = itinerary.tween([start, end], effort);
        }
        let StepSource::Path(mut active) = itinerary.source else {
            return false;
        };
        active.bypass_change_detection().is_joined = true;
        self.allowance < allowance && active.is_finished()
    }

    /// Gets the unit onto an itinerary that does not start where it is, or where it is heading.
    fn join(&mut self, itinerary: &mut Itinerary, drawn: impl Fn(Entity, TilePos) -> Option<Vec2>) {
        let tween = self.tween.filter(|tween| tween.grid == itinerary.owner);
        if let Some(tween) = tween.filter(|tween| tween.to != itinerary.tile())
            && let Some(step) = itinerary.next_step().filter(|step| step.to == tween.to)
        {
            itinerary.advance(step);
        }
        // A new path does not keep to the old one's line.
        let is_new = matches!(&itinerary.source, StepSource::Path(active) if !active.is_joined);
        let start = match tween.filter(|tween| tween.to == itinerary.tile()) {
            Some(tween) if is_new && tween.end_offset != Vec2::ZERO => Some(tween.offset()),
            Some(_) => return,
            None => drawn(itinerary.owner, itinerary.tile()),
        };
        let end = itinerary
            .segment()
            .map_or(Vec2::ZERO, |segment| segment.end_offset);
        let start = start.unwrap_or(end);
        let effort = approach_effort(itinerary.grid, itinerary.tile(), start - end, self.tempo);
        self.tween = itinerary.tween([start, end], effort);
    }

    /// Moves along the present tween, and returns whether that is then finished.
    fn finish_tween(&mut self) -> bool {
        self.tween.as_mut().is_none_or(|tween| {
            let covered = self.allowance.min(tween.left);
            self.allowance -= covered;
            tween.left -= covered;
            tween.left == 0.0
        })
    }
}

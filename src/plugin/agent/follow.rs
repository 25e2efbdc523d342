//! Moving a `Transform` along a path.

use bevy::{
    ecs::{entity::EntityHashMap, lifecycle::HookContext, world::DeferredWorld},
    math::Affine3A,
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    ActivePath, Agent, Occupancy, Occupant, Order, Step,
    course::{Course, Lead},
};
use crate::{
    grid::{GridError, TileCost},
    plugin::{
        GridState, NavField,
        ancestry::{Ancestor, is_under_a_cycle, world_affine},
        pause::Paused,
        placement::Frame,
        rejections::{Grace, Rejections},
    },
    route::FlowField,
};

/// Moves the unit's `Transform` along its [`ActivePath`] or [`FollowField`](crate::plugin::FollowField),
/// leaving its height above the map, which in a 2D game is z, as it is. It walks a [smoothed](crate::route::PathQuery::smoothed) path in straight lines.
///
/// A step, once begun, is finished: a new path goes on from its end. A unit that is far from the
/// start of its path is put there.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[require(Transform, Stride)]
#[component(on_remove = forget_stride)]
pub struct FollowPath {
    /// Tiles a second. Zero, negative and NaN speeds stand still.
    pub speed: f32,
    /// Whether dear tiles slow it.
    pub tempo: Tempo,
}

/// How a tile's cost bears on a [`FollowPath`]'s speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Tempo {
    /// A tile of cost 3 takes three times as long as one of cost 1.
    #[default]
    ByCost,
    /// Costs choose the path and do not slow the unit, as suits those that stand for danger.
    Even,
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
pub struct LinkTaken {
    /// The unit.
    pub entity: Entity,
    /// The tile that it left.
    pub from: TilePos,
    /// The tile that it is now on.
    pub to: TilePos,
}

/// The step that a [`FollowPath`] is in the middle of, for a game to animate it by.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Stride {
    stretch: Option<Stretch>,
    /// A finished step whose end could not be written to the `Transform`, as under a scale of 0.
    undrawn: Option<Stretch>,
}

impl Stride {
    /// Whether the unit is between steps.
    pub fn is_at_rest(&self) -> bool {
        self.stretch.is_none()
    }

    /// The way that it is moving in the world.
    pub fn heading(&self) -> Option<Dir2> {
        self.stretch?.heading
    }
}

fn forget_stride(mut world: DeferredWorld, context: HookContext) {
    world
        .commands()
        .entity(context.entity)
        .queue_silenced(|mut unit: EntityWorldMut| {
            if !unit.contains::<FollowPath>() {
                unit.remove::<Stride>();
            }
        });
}

/// A move to the centre of a tile, or to a point beside it. Offsets are on the lattice, so that
/// no transform of the map or of the unit's parents can disturb it.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    grid: Entity,
    to: TilePos,
    /// From the centre of `to` to where the stretch ends, and from there back to where it began.
    aside: Vec2,
    back: Vec2,
    heading: Option<Dir2>,
    /// The stretch's length, and what is left of it, in cost.
    cost: f32,
    left: f32,
}

impl Stretch {
    /// From one offset from the course's tile to another.
    fn new(course: &Course, from: Vec2, aside: Vec2, cost: f32) -> Option<Self> {
        let frame = course.state.frame(course.tile())?;
        Some(Self {
            grid: course.grid,
            to: course.tile(),
            aside,
            back: from - aside,
            heading: Dir2::new(frame.vector(aside - from).truncate()).ok(),
            cost,
            left: cost,
        })
    }

    /// From the offset `from` to where the course has the unit, at the pace of the ground there.
    /// It has no cost if that is reached, or far off.
    fn approach(course: &Course, from: Option<Vec2>, tempo: Tempo) -> Option<Self> {
        let aside = course.share().map_or(Vec2::ZERO, |share| share.aside);
        let from = from.unwrap_or(aside);
        let tiles = course.tiles_across(from - aside);
        let ground = course
            .state
            .grid()?
            .cost(course.tile())
            .and_then(TileCost::get);
        let cost = if (0.001..=2.0).contains(&tiles) {
            tiles * f32::from(ground.filter(|_| tempo == Tempo::ByCost).unwrap_or(1))
        } else {
            0.0
        };
        Self::new(course, from, aside, cost)
    }

    /// Where the unit is, from the centre of `to`.
    fn offset(&self) -> Vec2 {
        if self.left > 0.0 {
            self.aside + self.back * (self.left / self.cost)
        } else {
            self.aside
        }
    }
}

type Follower = (
    Entity,
    &'static FollowPath,
    &'static mut Stride,
    &'static mut Transform,
    Option<&'static mut Agent>,
    Option<&'static mut ActivePath>,
    Option<&'static ChildOf>,
    Has<Occupant>,
);

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(in crate::plugin) fn follow_paths(
    time: If<Res<Time>>,
    grids: Query<&GridState>,
    fields: Query<&FlowField, With<NavField>>,
    carried: Query<&ChildOf, With<FollowPath>>,
    mut placed: ParamSet<(Query<Ancestor>, Query<Follower>)>,
    paused: Paused,
    mut occupancy: ResMut<Occupancy>,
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
    for (entity, follow, mut stride, mut transform, agent, active, parent, is_occupant) in
        &mut placed.p1()
    {
        // NaN fails the comparison inside `max`, and gives 0.
        let allowance = (follow.speed * time.delta_secs()).max(0.0);
        // On most ticks a unit is mid-step, and reading its path would be a cache miss for nothing.
        let needs = |active: &Mut<ActivePath>| match stride.stretch {
            _ if active.is_changed() => true,
            Some(stretch) => stretch.left <= allowance,
            None => !active.is_finished(),
        };
        if (agent.as_ref()).map_or_else(|| paused.contains(entity), |agent| agent.is_paused) {
            continue;
        }
        let course = agent.and_then(|agent| {
            let grid = agent.grid?;
            let lead = match agent.order {
                Order::None => return None,
                Order::Path(_) => Lead::Path(active.filter(needs)?),
                Order::Field(field) => Lead::Field(fields.get(field).ok()?, agent),
            };
            Some(Course::new(grid, grids.get(grid).ok()?, lead))
        });
        let earlier = stride.stretch.or(stride.undrawn);
        if earlier.is_none() && course.is_none() {
            continue;
        }
        let to_local = parent.and_then(|parent| parents.get(&parent.parent()));
        let frame = |grid, tile| -> Option<Frame> {
            let frame = grids.get(grid).ok()?.frame(tile)?;
            Some(to_local.map_or(frame, |to_local| frame.transformed(to_local)))
        };
        let mut walk = Walk {
            entity,
            stretch: earlier,
            allowance,
            tempo: follow.tempo,
            occupancy: is_occupant.then(|| &mut *occupancy),
        };
        match course {
            Some(course) => {
                let drawn = |grid, tile| frame(grid, tile)?.offset_of(transform.translation);
                walk.go(course, drawn, &mut commands);
            }
            None => _ = walk.finish_stretch(),
        }
        let placed = walk
            .stretch
            .and_then(|it| Some((it, frame(it.grid, it.to)?)));
        let point = placed
            .and_then(|(it, frame)| frame.point_as_high_as(it.offset(), transform.translation));
        if let Some(point) = point.filter(|&point| point != transform.translation) {
            transform.translation = point;
        }
        let stretch = placed.map(|(stretch, _)| stretch);
        stride.stretch = stretch.filter(|stretch| stretch.left > 0.0);
        stride.undrawn = stretch.filter(|stretch| stretch.left == 0.0 && point.is_none());
    }
}

/// The inverse of `to_world`. A 2D game may well scale z by 0, so one missing axis is made good.
fn from_world(mut to_world: Affine3A) -> Affine3A {
    let axes = to_world.matrix3;
    for index in (0..3).filter(|&index| axes.col(index) == Vec3A::ZERO) {
        let normal = axes.col((index + 1) % 3).cross(axes.col((index + 2) % 3));
        *to_world.matrix3.col_mut(index) = normal.normalize_or_zero();
    }
    to_world.inverse()
}

/// One follower's movement on one tick.
struct Walk<'a> {
    entity: Entity,
    /// The latest, which may be finished.
    stretch: Option<Stretch>,
    /// The cost that it can still cover.
    allowance: f32,
    tempo: Tempo,
    /// If the unit is an occupant.
    occupancy: Option<&'a mut Occupancy>,
}

impl Walk<'_> {
    /// `drawn` gives the offset of the unit's `Transform` from a tile of a grid.
    fn go(
        &mut self,
        mut course: Course,
        drawn: impl Fn(Entity, TilePos) -> Option<Vec2>,
        commands: &mut Commands,
    ) {
        self.join(&mut course, drawn);
        while self.finish_stretch()
            && self.allowance > 0.0
            && let Some(step) = self.next_step(&course)
            && let Some((last, line)) = self.stretch.zip(course.offset(step.to, step.from))
        {
            self.advance(&mut course, step);
            let from = if step.is_link {
                let (entity, from, to) = (self.entity, step.from, step.to);
                commands.trigger(LinkTaken { entity, from, to });
                Vec2::ZERO
            } else {
                line + last.aside
            };
            let share = course.share();
            let cost = match (self.tempo, &share) {
                (Tempo::Even, Some(share)) => share.length,
                (Tempo::Even, None) => course.length(step),
                (Tempo::ByCost, Some(share)) => share.cost,
                (Tempo::ByCost, None) => step.cost.as_f32(),
            };
            let aside = share.map_or(Vec2::ZERO, |share| share.aside);
            self.stretch = Stretch::new(&course, from, aside, cost);
        }
    }

    fn next_step(&self, course: &Course) -> Option<Step> {
        let occupancy = self.occupancy.as_deref();
        course.next_step(|to| occupancy.is_none_or(|held| held.check(self.entity, to).is_ok()))
    }

    fn advance(&mut self, course: &mut Course, step: Step) {
        course.advance(step);
        if let Some(occupancy) = &mut self.occupancy {
            occupancy.begin_step(self.entity, step.to);
        }
    }

    /// Gets the unit onto a course that does not start where it is, or where it is heading.
    fn join(&mut self, course: &mut Course, drawn: impl Fn(Entity, TilePos) -> Option<Vec2>) {
        let stretch = self.stretch.filter(|stretch| stretch.grid == course.grid);
        if let Some(stretch) = stretch.filter(|stretch| stretch.to != course.tile())
            && let Some(step) = self.next_step(course).filter(|step| step.to == stretch.to)
        {
            self.advance(course, step);
        }
        // A new path does not keep to the old one's line.
        let is_new = matches!(&course.lead, Lead::Path(active) if active.is_changed());
        let from = match stretch.filter(|stretch| stretch.to == course.tile()) {
            Some(stretch) if is_new && stretch.aside != Vec2::ZERO => Some(stretch.offset()),
            Some(_) => return,
            None => drawn(course.grid, course.tile()),
        };
        self.stretch = Stretch::approach(course, from, self.tempo);
    }

    /// Moves along the present stretch, and returns whether that is then finished.
    fn finish_stretch(&mut self) -> bool {
        self.stretch.as_mut().is_none_or(|stretch| {
            let covered = self.allowance.min(stretch.left);
            self.allowance -= covered;
            stretch.left -= covered;
            stretch.left == 0.0
        })
    }
}

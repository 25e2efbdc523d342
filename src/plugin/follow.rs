//! Moving a `Transform` along a path.

use bevy::{
    ecs::{entity::EntityHashMap, lifecycle::HookContext, world::DeferredWorld},
    math::Affine3A,
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    ActivePath, FollowField, GridState, NavField, Occupancy, Occupant, PathRequest, Step,
    course::{Course, Lead},
    placement::world_affine,
};
use crate::{grid::TileCost, route::FlowField};

/// Moves the unit's `Transform` along its [`ActivePath`] or [`FollowField`], leaving z as it is.
/// It walks a [smoothed](crate::route::PathQuery::smoothed) path in straight lines.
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
    /// Tiles a second on ground that costs 1. A tile of cost 3 takes three times as long.
    /// Zero, negative and NaN speeds stand still.
    pub speed: f32,
}

impl FollowPath {
    /// A follower that covers `speed` tiles of cost 1 each second.
    pub fn with_speed(speed: f32) -> Self {
        Self { speed }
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

/// The step that a follower is in the middle of.
#[derive(Component, Clone, Copy, Debug, Default)]
pub(super) struct Stride(Option<Leg>);

impl Stride {
    pub fn is_at_rest(&self) -> bool {
        self.0.is_none()
    }
}

fn forget_stride(mut world: DeferredWorld, context: HookContext) {
    world
        .commands()
        .entity(context.entity)
        .queue_silenced(|mut unit: EntityWorldMut| {
            if !unit.contains::<FollowPath>() {
                unit.remove::<Stride>();
                // If that was its last step, it has now arrived.
                if let Some(mut active) = unit.get_mut::<ActivePath>() {
                    active.set_changed();
                }
            }
        });
}

#[derive(Clone, Copy, Debug)]
struct Leg {
    grid: Entity,
    to: TilePos,
    /// From the centre of `to` to where the leg ends, and from there back to where it began, so
    /// that the leg moves with the map.
    aside: Vec2,
    back: Vec2,
    /// The leg's length, and what is left of it, in cost.
    cost: f32,
    left: f32,
}

impl Leg {
    /// From `position` to `end`, or else to the centre of the course's tile.
    fn new(course: &Course, position: Vec2, end: Option<Vec2>, cost: f32) -> Option<Self> {
        let centre = course.state.unit_to_world(course.tile())?;
        let end = end.unwrap_or(centre);
        Some(Self {
            grid: course.grid,
            to: course.tile(),
            aside: end - centre,
            back: position - end,
            cost,
            left: cost,
        })
    }

    /// From `position` to where the course has the unit, at the pace of the ground there.
    /// It has no cost if that is reached, or far off.
    fn approach(course: &Course, position: Vec2) -> Option<Self> {
        let end = course.share().map(|share| share.point);
        let leg = Self::new(course, position, end, 0.0)?;
        let tiles = leg.back.length() / course.state.tile_span();
        let ground = course.state.grid()?.cost(leg.to).and_then(TileCost::get);
        let cost = match (0.001..=2.0).contains(&tiles) {
            true => tiles * f32::from(ground.unwrap_or(1)),
            false => 0.0,
        };
        Some(Self {
            cost,
            left: cost,
            ..leg
        })
    }
}

type Follower = (
    Entity,
    &'static FollowPath,
    &'static mut Stride,
    &'static mut Transform,
    Option<(&'static PathRequest, Option<&'static mut ActivePath>)>,
    Option<&'static mut FollowField>,
    Option<&'static ChildOf>,
    Has<Occupant>,
);
type Ancestor = (Option<&'static Transform>, Option<&'static ChildOf>);

pub(super) fn follow_paths(
    time: If<Res<Time>>,
    grids: Query<&GridState>,
    fields: Query<(&NavField, &FlowField)>,
    carried: Query<&ChildOf, With<FollowPath>>,
    mut placed: ParamSet<(Query<Ancestor>, Query<Follower>)>,
    mut occupancy: ResMut<Occupancy>,
    mut commands: Commands,
) {
    // Worked out first, because a parent may itself be a follower.
    let (ancestors, mut parents) = (placed.p0(), EntityHashMap::new());
    for parent in carried.iter().map(ChildOf::parent) {
        parents
            .entry(parent)
            .or_insert_with(|| world_affine(parent, |e| ancestors.get(e).ok()));
    }
    for (entity, follow, mut stride, mut transform, request, on_field, parent, is_occupant) in
        &mut placed.p1()
    {
        // NaN fails the comparison inside `max`, and gives 0.
        let allowance = (follow.speed * time.delta_secs()).max(0.0);
        // On most ticks a unit is mid-step, and reading its path would be a cache miss for nothing.
        let needs = |active: &Mut<ActivePath>| match stride.0 {
            _ if active.is_changed() => true,
            Some(leg) => leg.left <= allowance,
            None => !active.is_finished(),
        };
        let lead = match (request, on_field) {
            (Some((request, active)), _) => active
                .filter(needs)
                .map(|active| (request.grid, Lead::Path(active))),
            (None, Some(follow)) => (fields.get(follow.field).ok())
                .map(|(nav, field)| (nav.grid, Lead::Field(field, follow))),
            (None, None) => None,
        };
        if stride.is_at_rest() && lead.is_none() {
            continue;
        }
        let course = lead.and_then(|(grid, lead)| {
            let state = grids.get(grid).ok()?;
            Some(Course::new(grid, state, lead))
        });
        let to_world = parent.and_then(|parent| parents.get(&parent.parent()).copied());
        let world = to_world.map_or(transform.translation, |m| {
            m.transform_point3(transform.translation)
        });
        let mut walk = Walk {
            entity,
            leg: stride.0,
            position: world.truncate(),
            allowance,
            occupancy: is_occupant.then(|| &mut *occupancy),
        };
        match course {
            Some(course) => walk.go(course, &grids, &mut commands),
            None => _ = walk.finish_leg(&grids),
        }
        stride.0 = walk.leg;
        if walk.position != world.truncate() {
            let local = to_world
                .as_ref()
                .map_or(Affine3A::IDENTITY, Affine3A::inverse);
            let local = local.transform_point3(walk.position.extend(world.z));
            transform.translation = local.with_z(transform.translation.z);
        }
    }
}

/// One follower's movement on one tick.
struct Walk<'a> {
    entity: Entity,
    leg: Option<Leg>,
    position: Vec2,
    /// The cost that it can still cover.
    allowance: f32,
    /// If the unit is an occupant.
    occupancy: Option<&'a mut Occupancy>,
}

impl Walk<'_> {
    fn go(&mut self, mut course: Course, grids: &Query<&GridState>, commands: &mut Commands) {
        self.join(&mut course);
        let was_moving = self.leg.is_some_and(|leg| leg.left > 0.0);
        while self.finish_leg(grids)
            && self.allowance > 0.0
            && let Some(step) = self.next_step(&course)
            && let Some(centre) = course.state.unit_to_world(step.to)
        {
            self.advance(&mut course, step);
            if step.is_link {
                self.position = centre;
                let (entity, from, to) = (self.entity, step.from, step.to);
                commands.trigger(LinkTaken { entity, from, to });
            }
            let (end, cost) = match (course.share(), &self.occupancy) {
                (Some(share), _) => (Some(share.point), share.cost),
                (None, Some(_)) => (None, course.bare_cost(step).as_f32()),
                (None, None) => (None, step.cost.as_f32()),
            };
            self.leg = Leg::new(&course, self.position, end, cost);
        }
        if was_moving
            && self.leg.is_none()
            && let Lead::Path(active) = &mut course.lead
        {
            active.set_changed();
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
    fn join(&mut self, course: &mut Course) {
        let leg = self.leg.filter(|leg| leg.grid == course.grid);
        if let Some(leg) = leg.filter(|leg| leg.to != course.tile())
            && let Some(step) = self.next_step(course).filter(|step| step.to == leg.to)
        {
            self.advance(course, step);
        }
        // A new path does not keep to the old one's line.
        let is_new = matches!(&course.lead, Lead::Path(active) if active.is_changed());
        if leg.is_none_or(|leg| leg.to != course.tile() || is_new && leg.aside != Vec2::ZERO) {
            self.leg = Leg::approach(course, self.position);
        }
    }

    /// Moves along the present leg, and returns whether the unit is then at rest.
    fn finish_leg(&mut self, grids: &Query<&GridState>) -> bool {
        let centre = self
            .leg
            .and_then(|leg| grids.get(leg.grid).ok()?.unit_to_world(leg.to));
        self.leg = self.leg.zip(centre).and_then(|(mut leg, centre)| {
            let covered = self.allowance.min(leg.left);
            self.allowance -= covered;
            leg.left -= covered;
            self.position = centre + leg.aside;
            (leg.left > 0.0).then(|| {
                self.position += leg.back * (leg.left / leg.cost);
                leg
            })
        });
        self.leg.is_none()
    }
}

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
pub struct Stride(Option<Stretch>);

impl Stride {
    /// Whether the unit is between steps.
    pub fn is_at_rest(&self) -> bool {
        self.0.is_none()
    }

    /// The way that it is moving in the world.
    pub fn heading(&self) -> Option<Dir2> {
        Dir2::new(-self.0?.back).ok()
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
struct Stretch {
    grid: Entity,
    to: TilePos,
    /// From the centre of `to` to where the stretch ends, and from there back to where it began, so
    /// that the stretch moves with the map.
    aside: Vec2,
    back: Vec2,
    /// The stretch's length, and what is left of it, in cost.
    cost: f32,
    left: f32,
}

impl Stretch {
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
    fn approach(course: &Course, position: Vec2, tempo: Tempo) -> Option<Self> {
        let end = course.share().map(|share| share.point);
        let stretch = Self::new(course, position, end, 0.0)?;
        let tiles = stretch.back.length() / course.state.tile_span();
        let ground = course
            .state
            .grid()?
            .cost(stretch.to)
            .and_then(TileCost::get);
        let cost = match (0.001..=2.0).contains(&tiles) {
            true => tiles * f32::from(ground.filter(|_| tempo == Tempo::ByCost).unwrap_or(1)),
            false => 0.0,
        };
        Some(Self {
            cost,
            left: cost,
            ..stretch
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
            Some(stretch) => stretch.left <= allowance,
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
            stretch: stride.0,
            position: world.truncate(),
            allowance,
            tempo: follow.tempo,
            occupancy: is_occupant.then(|| &mut *occupancy),
        };
        match course {
            Some(course) => walk.go(course, &grids, &mut commands),
            None => _ = walk.finish_stretch(&grids),
        }
        stride.0 = walk.stretch;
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
    stretch: Option<Stretch>,
    position: Vec2,
    /// The cost that it can still cover.
    allowance: f32,
    tempo: Tempo,
    /// If the unit is an occupant.
    occupancy: Option<&'a mut Occupancy>,
}

impl Walk<'_> {
    fn go(&mut self, mut course: Course, grids: &Query<&GridState>, commands: &mut Commands) {
        self.join(&mut course);
        let was_moving = self.stretch.is_some_and(|stretch| stretch.left > 0.0);
        while self.finish_stretch(grids)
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
            let share = course.share();
            let cost = match (self.tempo, &share, &self.occupancy) {
                (Tempo::Even, Some(share), _) => share.length,
                (Tempo::Even, None, _) => course.length(step),
                (Tempo::ByCost, Some(share), _) => share.cost,
                (Tempo::ByCost, None, Some(_)) => course.bare_cost(step).as_f32(),
                (Tempo::ByCost, None, None) => step.cost.as_f32(),
            };
            let end = share.map(|share| share.point);
            self.stretch = Stretch::new(&course, self.position, end, cost);
        }
        if was_moving
            && self.stretch.is_none()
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
        let stretch = self.stretch.filter(|stretch| stretch.grid == course.grid);
        if let Some(stretch) = stretch.filter(|stretch| stretch.to != course.tile())
            && let Some(step) = self.next_step(course).filter(|step| step.to == stretch.to)
        {
            self.advance(course, step);
        }
        // A new path does not keep to the old one's line.
        let is_new = matches!(&course.lead, Lead::Path(active) if active.is_changed());
        if stretch.is_none_or(|stretch| {
            stretch.to != course.tile() || is_new && stretch.aside != Vec2::ZERO
        }) {
            self.stretch = Stretch::approach(course, self.position, self.tempo);
        }
    }

    /// Moves along the present stretch, and returns whether the unit is then at rest.
    fn finish_stretch(&mut self, grids: &Query<&GridState>) -> bool {
        let centre = self
            .stretch
            .and_then(|stretch| grids.get(stretch.grid).ok()?.unit_to_world(stretch.to));
        self.stretch = self.stretch.zip(centre).and_then(|(mut stretch, centre)| {
            let covered = self.allowance.min(stretch.left);
            self.allowance -= covered;
            stretch.left -= covered;
            self.position = centre + stretch.aside;
            (stretch.left > 0.0).then(|| {
                self.position += stretch.back * (stretch.left / stretch.cost);
                stretch
            })
        });
        self.stretch.is_none()
    }
}

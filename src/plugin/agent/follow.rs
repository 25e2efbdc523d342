//! Moving a `Transform` along a path.

use bevy::{
    ecs::{entity::EntityHashMap, lifecycle::HookContext, world::DeferredWorld},
    math::Affine3A,
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{GridError, TileCost},
    plugin::{
        ActivePath, Agent, Ancestor, Frame, Grace, GridState, Itinerary, NavField, Occupancy,
        Occupant, Order, Paused, Rejections, Step, StepSource, is_under_a_cycle, world_affine,
    },
    route::FlowField,
};

/// Moves the unit's `Transform` along its [`ActivePath`] or [`FollowField`](crate::plugin::FollowField),
/// leaving its height above the map, which in a 2D game is z, as it is. It walks a [smoothed](crate::route::PathQuery::smoothed) path in straight lines.
///
/// A step, once begun, is finished: a new path goes on from its end. A unit that is far from the
/// start of its path is put there.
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
#[require(Transform, Stride)]
#[component(on_remove = forget_stride)]
#[must_use]
pub struct FollowPath {
    /// Tiles per second. Zero, negative and NaN speeds stand still.
    pub speed: f32,
    /// Whether costly tiles slow it.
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
#[non_exhaustive]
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
    tween: Option<Tween>,
    /// A finished step whose end could not be written to the `Transform`, as under a scale of 0.
    undrawn: Option<Tween>,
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
struct Tween {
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

impl Tween {
    /// From one offset from the itinerary's tile to another.
    fn new(itinerary: &Itinerary, from: Vec2, aside: Vec2, cost: f32) -> Option<Self> {
        let frame = itinerary.state.frame(itinerary.tile())?;
        Some(Self {
            grid: itinerary.grid,
            to: itinerary.tile(),
            aside,
            back: from - aside,
            heading: Dir2::new(frame.vector(aside - from).truncate()).ok(),
            cost,
            left: cost,
        })
    }

    /// From the offset `from` to where the itinerary has the unit, at the pace of the ground there.
    /// It has no cost if that is reached, or far off.
    fn approach(itinerary: &Itinerary, from: Option<Vec2>, tempo: Tempo) -> Option<Self> {
        let aside = itinerary
            .segment()
            .map_or(Vec2::ZERO, |segment| segment.aside);
        let from = from.unwrap_or(aside);
        let tiles = itinerary.tiles_across(from - aside);
        let ground = itinerary
            .state
            .grid()?
            .cost(itinerary.tile())
            .and_then(TileCost::get);
        let cost = if (0.001..=2.0).contains(&tiles) {
            tiles * f32::from(ground.filter(|_| tempo == Tempo::ByCost).unwrap_or(1))
        } else {
            0.0
        };
        Self::new(itinerary, from, aside, cost)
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
pub(crate) fn follow_paths(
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
        let needs = |active: &Mut<ActivePath>| match stride.tween {
            _ if active.is_changed() => true,
            Some(tween) => tween.left <= allowance,
            None => !active.is_finished(),
        };
        if paused.contains(entity) || agent.as_ref().is_some_and(|agent| agent.is_paused) {
            continue;
        }
        let itinerary = agent.and_then(|agent| {
            let grid = agent.grid?;
            let source = match agent.order {
                Order::None => return None,
                Order::Path(_) => StepSource::Path(active.filter(needs)?),
                Order::Field(field) => StepSource::Field(fields.get(field).ok()?, agent),
            };
            Some(Itinerary::new(grid, grids.get(grid).ok()?, source))
        });
        let earlier = stride.tween.or(stride.undrawn);
        if earlier.is_none() && itinerary.is_none() {
            continue;
        }
        let to_local = parent.and_then(|parent| parents.get(&parent.parent()));
        let frame = |grid, tile| -> Option<Frame> {
            let frame = grids.get(grid).ok()?.frame(tile)?;
            Some(to_local.map_or(frame, |to_local| frame.transformed(to_local)))
        };
        let mut walk = Walk {
            entity,
            tween: earlier,
            allowance,
            tempo: follow.tempo,
            occupancy: is_occupant.then(|| &mut *occupancy),
        };
        match itinerary {
            Some(itinerary) => {
                let drawn = |grid, tile| frame(grid, tile)?.offset_of(transform.translation);
                walk.go(itinerary, drawn, &mut commands);
            }
            None => _ = walk.finish_tween(),
        }
        let placed = walk.tween.and_then(|it| Some((it, frame(it.grid, it.to)?)));
        let point = placed
            .and_then(|(it, frame)| frame.point_as_high_as(it.offset(), transform.translation));
        if let Some(point) = point.filter(|&point| point != transform.translation) {
            transform.translation = point;
        }
        let tween = placed.map(|(tween, _)| tween);
        stride.tween = tween.filter(|tween| tween.left > 0.0);
        stride.undrawn = tween.filter(|tween| tween.left == 0.0 && point.is_none());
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
    tween: Option<Tween>,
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
        mut itinerary: Itinerary,
        drawn: impl Fn(Entity, TilePos) -> Option<Vec2>,
        commands: &mut Commands,
    ) {
        self.join(&mut itinerary, drawn);
        while self.finish_tween()
            && self.allowance > 0.0
            && let Some(step) = self.next_step(&itinerary)
            && let Some((last, line)) = self.tween.zip(itinerary.offset(step.to, step.from))
        {
            self.advance(&mut itinerary, step);
            let from = if step.is_link {
                let (entity, from, to) = (self.entity, step.from, step.to);
                commands.trigger(LinkTaken { entity, from, to });
                Vec2::ZERO
            } else {
                line + last.aside
            };
            let segment = itinerary.segment();
            let cost = match (self.tempo, &segment) {
                (Tempo::Even, Some(segment)) => segment.length,
                (Tempo::Even, None) => itinerary.length(step),
                (Tempo::ByCost, Some(segment)) => segment.cost,
                (Tempo::ByCost, None) => step.cost.as_f32(),
            };
            let aside = segment.map_or(Vec2::ZERO, |segment| segment.aside);
            self.tween = Tween::new(&itinerary, from, aside, cost);
        }
    }

    fn next_step(&self, itinerary: &Itinerary) -> Option<Step> {
        let occupancy = self.occupancy.as_deref();
        itinerary.next_step(|to| occupancy.is_none_or(|held| held.check(self.entity, to).is_ok()))
    }

    fn advance(&mut self, itinerary: &mut Itinerary, step: Step) {
        itinerary.advance(step);
        if let Some(occupancy) = &mut self.occupancy {
            occupancy.begin_step(self.entity, step.to);
        }
    }

    /// Gets the unit onto a itinerary that does not start where it is, or where it is heading.
    fn join(&mut self, itinerary: &mut Itinerary, drawn: impl Fn(Entity, TilePos) -> Option<Vec2>) {
        let tween = self.tween.filter(|tween| tween.grid == itinerary.grid);
        if let Some(tween) = tween.filter(|tween| tween.to != itinerary.tile())
            && let Some(step) = self.next_step(itinerary).filter(|step| step.to == tween.to)
        {
            self.advance(itinerary, step);
        }
        // A new path does not keep to the old one's line.
        let is_new = matches!(&itinerary.source, StepSource::Path(active) if active.is_changed());
        let from = match tween.filter(|tween| tween.to == itinerary.tile()) {
            Some(tween) if is_new && tween.aside != Vec2::ZERO => Some(tween.offset()),
            Some(_) => return,
            None => drawn(itinerary.grid, itinerary.tile()),
        };
        self.tween = Tween::approach(itinerary, from, self.tempo);
    }

    /// Moves along the present stretch, and returns whether that is then finished.
    fn finish_tween(&mut self) -> bool {
        self.tween.as_mut().is_none_or(|tween| {
            let covered = self.allowance.min(tween.left);
            self.allowance -= covered;
            tween.left -= covered;
            tween.left == 0.0
        })
    }
}

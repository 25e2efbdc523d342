//! Moving a `Transform` along a path.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    math::Affine3A,
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{ActivePath, GridState, PathRequest, placement::world_affine};
use crate::grid::TileCost;

/// Moves the unit's `Transform` along its [`ActivePath`], leaving z as it is.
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
    /// From `to` back to where the leg began, so that the leg moves with the map.
    back: Vec2,
    /// The leg's length, and what is left of it, in cost.
    cost: f32,
    left: f32,
}

impl Leg {
    fn new(grid: Entity, to: TilePos, back: Vec2, cost: f32) -> Self {
        Self {
            grid,
            to,
            back,
            cost,
            left: cost,
        }
    }

    /// From `position` to the centre of `tile`, if that is near but not reached.
    fn approach(grid: Entity, state: &GridState, tile: TilePos, position: Vec2) -> Option<Self> {
        let back = position - state.unit_to_world(tile)?;
        let tiles = back.length() / state.tile_span();
        let cost = state
            .grid()?
            .cost(tile)
            .and_then(TileCost::get)
            .unwrap_or(1);
        (0.001..=2.0)
            .contains(&tiles)
            .then(|| Self::new(grid, tile, back, tiles * f32::from(cost)))
    }
}

type Follower = (
    Entity,
    &'static FollowPath,
    &'static mut Stride,
    &'static mut Transform,
    Option<(&'static PathRequest, &'static mut ActivePath)>,
    Option<&'static ChildOf>,
);
type Ancestor = (Option<&'static Transform>, Option<&'static ChildOf>);

pub(super) fn follow_paths(
    time: If<Res<Time>>,
    grids: Query<&GridState>,
    mut followers: Query<Follower>,
    ancestors: Query<Ancestor, Without<FollowPath>>,
    mut commands: Commands,
) {
    for (entity, follow, mut stride, mut transform, route, parent) in &mut followers {
        let route = route.map(|(request, active)| (request.grid, active));
        let has_way = route
            .as_ref()
            .is_some_and(|(_, active)| !active.is_finished() || active.is_changed());
        if stride.is_at_rest() && !has_way {
            continue;
        }
        let to_world =
            parent.map(|parent| world_affine(parent.parent(), |e| ancestors.get(e).ok()));
        let world = to_world.map_or(transform.translation, |m| {
            m.transform_point3(transform.translation)
        });
        let mut walk = Walk {
            entity,
            leg: stride.0,
            position: world.truncate(),
            // NaN fails the comparison inside `max`, and gives 0.
            allowance: (follow.speed * time.delta_secs()).max(0.0),
        };
        walk.go(route, &grids, &mut commands);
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
struct Walk {
    entity: Entity,
    leg: Option<Leg>,
    position: Vec2,
    /// The cost that it can still cover.
    allowance: f32,
}

impl Walk {
    fn go(
        &mut self,
        route: Option<(Entity, Mut<ActivePath>)>,
        grids: &Query<&GridState>,
        commands: &mut Commands,
    ) {
        let route = route.and_then(|(grid, active)| Some((grid, grids.get(grid).ok()?, active)));
        let Some((grid, state, mut active)) = route else {
            self.finish_leg(grids);
            return;
        };
        self.join(grid, state, &mut active);
        let was_moving = self.leg.is_some();
        while self.finish_leg(grids)
            && self.allowance > 0.0
            && let Some(step) = active.next_step()
            && let Some(centre) = state.unit_to_world(step.to)
        {
            active.advance();
            if step.is_link {
                self.position = centre;
                let (entity, from, to) = (self.entity, step.from, step.to);
                commands.trigger(LinkTaken { entity, from, to });
            }
            self.leg = Some(Leg::new(
                grid,
                step.to,
                self.position - centre,
                step.cost.as_f32(),
            ));
        }
        if was_moving && self.leg.is_none() {
            active.set_changed();
        }
    }

    /// Gets the unit onto a path that does not start where it is, or where it is heading.
    fn join(&mut self, grid: Entity, state: &GridState, active: &mut Mut<ActivePath>) {
        let heading = self.leg.filter(|leg| leg.grid == grid).map(|leg| leg.to);
        if heading == Some(active.tile()) {
            return;
        }
        if heading.is_some() && heading == active.next_step().map(|step| step.to) {
            active.advance();
            return;
        }
        self.leg = Leg::approach(grid, state, active.tile(), self.position);
        if self.leg.is_none() {
            self.position = state.unit_to_world(active.tile()).unwrap_or(self.position);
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
            self.position = centre + leg.back * (leg.left / leg.cost);
            (leg.left > 0.0).then_some(leg)
        });
        self.leg.is_none()
    }
}

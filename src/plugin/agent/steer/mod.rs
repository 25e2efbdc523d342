//! Guiding units whose position the game owns.

mod aim;
mod length_left;
mod outlook;

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

pub(crate) use self::aim::Aim;
use self::length_left::LengthLeft;
use crate::plugin::{
    ActivePath, Agent, Ancestor, Displacer, FollowPath, Footing, GridState, HoldBefore, Journey,
    PathRequest, Serial, Whereabouts, in_order, is_held, world_affine,
};

/// Leaves a unit's position to the game, as to its physics. Use it in place of a [`FollowPath`].
///
/// The plugin reads the unit's `Transform` and never writes it. It keeps the unit's tile, path and
/// [`Occupant`](super::Occupant) in step with that, and says in [`Steering`] where to head. A unit that
/// is pushed off its path rejoins it, and is searched for again only if that is far.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[require(Transform, Steering, SteeringCache, Serial)]
#[component(on_remove = forget_steering)]
#[doc(alias = "physics", alias = "kinematic")]
pub struct Steer {
    /// How far its lines keep from walls where they can, in tiles. The default is 0.35.
    pub radius: f32,
    /// How near the centre of a `Goal::Tile` or `Goal::Near` it must come, in tiles. The default is 0.25.
    /// Other goals are met anywhere on their tiles.
    pub arrival: f32,
}

impl Default for Steer {
    fn default() -> Self {
        Self {
            radius: 0.35,
            arrival: 0.25,
        }
    }
}

/// Where a unit with a [`Steer`] should head. It is derived on each tick, and never saved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Steering {
    target: Option<Vec3>,
    distance_left: f32,
}

impl Steering {
    /// A point of the world, along the path, to which the way is clear. There is none when the unit should
    /// stand: it has arrived, has no path, or has come to a break, a link or a held step.
    pub fn target(&self) -> Option<Vec2> {
        self.target.map(Vec3::truncate)
    }

    /// As [`Self::target`], for a map that does not face a 2D camera.
    pub fn target_3d(&self) -> Option<Vec3> {
        self.target
    }

    /// The length of the way to the target and then along the path, in the world's units.
    pub fn distance_left(&self) -> f32 {
        self.distance_left
    }
}

/// What was worked out for a steered unit on earlier ticks.
#[derive(Component, Default)]
pub(crate) struct SteeringCache {
    pub aim: Option<Aim>,
    length_left: LengthLeft,
}

fn forget_steering(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut unit: EntityWorldMut| {
        if !unit.contains::<Steer>() {
            unit.remove::<(Steering, SteeringCache)>();
        }
    });
}

/// Puts each such unit on the tile that it is on.
pub(crate) fn read_positions(
    mut units: Populated<Whereabouts, (With<Steer>, Without<FollowPath>)>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
    mut displacer: Displacer,
) {
    let moved = units.iter_mut().filter_map(|mut unit| {
        unit.publish();
        let (state, known) = (grids.get(unit.named_grid()?).ok()?, unit.shown_tile()?);
        let point = world_affine(unit.entity, &ancestors).translation.into();
        let (grid, tile) = (state.grid()?, Footing::new(state, known, point)?.tile);
        (tile != known).then_some((unit, grid, tile))
    });
    for (mut unit, grid, tile) in in_order(moved, |(unit, ..)| unit.serial) {
        let is_same_grid = unit.named_grid() == unit.agent.grid;
        if unit.has_new_tile() || !is_same_grid {
            unit.show(tile);
        }
        // An order from a stale start is not a new one.
        if !unit.has_new_tile() && is_same_grid && tile != unit.agent.tile {
            displacer.put(&mut unit, grid, tile);
        }
    }
}

type Steered = (
    Entity,
    Ref<'static, Steer>,
    &'static mut Steering,
    &'static mut SteeringCache,
    Has<FollowPath>,
    Option<&'static HoldBefore>,
    Option<(
        &'static Agent,
        &'static PathRequest,
        &'static Journey,
        Ref<'static, ActivePath>,
    )>,
);

pub(crate) fn steer_units(
    mut units: Populated<Steered>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
) {
    for (entity, steer, mut steering, mut cache, follows, hold, order) in units.iter_mut() {
        let SteeringCache { aim, length_left } = &mut *cache;
        let last = aim.take();
        let heading = order.and_then(|(agent, request, journey, active)| {
            let is_done =
                follows || agent.is_paused || (active.is_finished() && journey.has_arrived());
            let owner = agent.grid.filter(|_| !is_done)?;
            let state = grids.get(owner).ok()?;
            let (grid, frame) = (state.grid()?, state.frame(active.tile())?);
            let point = world_affine(entity, &ancestors).translation.into();
            let may_keep = !active.is_changed() && !steer.is_changed() && hold.is_none();
            let kept = last
                .filter(|_| may_keep)
                .and_then(|it| it.renewed(grid, frame, active.tile(), point));
            let new = || {
                let is_held =
                    hold.map(|_| |step| is_held(hold, owner, |it| grids.get(it).ok(), step));
                let length = length_left.of(grid, frame, &active);
                Aim::new(*steer, state, (request, &active), (point, length), is_held)
            };
            let now = kept.or_else(new)?;
            // What a hold forbids can change with no edit to the grid.
            *aim = hold.is_none().then_some(now);
            Some(now.steering(point))
        });
        steering.set_if_neq(heading.unwrap_or_default());
    }
}

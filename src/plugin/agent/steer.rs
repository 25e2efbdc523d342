//! Guiding units whose position the game owns.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use crate::{
    plugin::{
        ActivePath, Agent, Ancestor, Displacer, FollowPath, Footing, GridState, HoldBefore,
        Journey, Outlook, PathRequest, Serial, Step, Whereabouts, in_order, is_held, world_affine,
    },
    route::{Goal, Overrides, QueryView},
};

/// A unit aims at most this many steps along its path.
const STEPS_AHEAD: usize = 6;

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
#[require(Transform, Steering, Serial)]
#[component(on_remove = forget_steering)]
#[doc(alias = "physics", alias = "kinematic")]
pub struct Steer {
    /// How far its lines keep from walls where they can, in tiles. The default is 0.35.
    pub radius: f32,
    /// How near the centre of a [`Goal::Tile`] or [`Goal::Near`] it must come, in tiles. The default is 0.25.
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
    /// The length of the path from the unit's tile, kept until either changes.
    pub(crate) path_left: Option<f32>,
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

fn forget_steering(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut unit: EntityWorldMut| {
        if !unit.contains::<Steer>() {
            unit.remove::<Steering>();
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
    for mut unit in in_order(units.iter_mut(), |unit| unit.serial) {
        let named = unit.named_grid();
        let point = world_affine(unit.entity, &ancestors).translation.into();
        unit.publish();
        if let Some(state) = named.and_then(|grid| grids.get(grid).ok())
            && let Some((grid, known)) = state.grid().zip(unit.shown_tile())
            && let Some(Footing { tile, .. }) = Footing::new(state, known, point)
            && tile != known
        {
            if unit.has_new_tile() || named != unit.agent.grid {
                unit.show(tile);
            }
            // An order from a stale start is not a new one.
            if !unit.has_new_tile() && named == unit.agent.grid && tile != unit.agent.tile {
                displacer.put(&mut unit, grid, tile);
            }
        }
    }
}

type Steered = (
    Entity,
    &'static Steer,
    &'static mut Steering,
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
    for (entity, steer, mut steering, follows, hold, order) in units.iter_mut() {
        let heading = order.and_then(|(agent, request, journey, active)| {
            let is_done =
                follows || agent.is_paused || (active.is_finished() && journey.has_arrived());
            let state = grids.get(request.grid).ok().filter(|_| !is_done)?;
            let point = world_affine(entity, &ancestors).translation.into();
            let (grid, frame) = (state.grid()?, state.frame(active.tile())?);
            let footing =
                Footing::new(state, active.tile(), point)?.seen_from(grid, active.tile())?;

            let is_held = |step| is_held(hold, request.grid, |it| grids.get(it).ok(), step);
            let is_open = |&step: &Step| !step.is_link && !is_held(step);
            let ahead: Vec<_> = active
                .open_steps()
                .take(STEPS_AHEAD)
                .take_while(is_open)
                .collect();
            let overrides = Overrides::new(&grid.costmap, &request.rules);
            let outlook = Outlook {
                grid,
                view: QueryView::new(&grid.costmap, &overrides),
                footing,
                is_held: &is_held,
            };
            let taken = &ahead[..outlook.steps_in_sight(&ahead, steer.radius)];
            let line = frame.vector(outlook.line_over(taken));

            let length = |from, to| {
                frame
                    .vector(grid.offset(from, to).unwrap_or_default().as_vec2())
                    .length()
            };
            let path_left = steering
                .path_left
                .filter(|_| !active.is_changed())
                .unwrap_or_else(|| {
                    let steps = (active.index + 1..).zip(active.remaining().windows(2));
                    steps
                        .filter(|it| !active.path.is_link(it.0))
                        .map(|(_, pair)| length(pair[0], pair[1]))
                        .sum()
                });
            let cut_short: f32 = taken.iter().map(|step| length(step.from, step.to)).sum();
            let must_be_near =
                !active.is_finished() || matches!(request.goal, Goal::Tile(_) | Goal::Near(_));
            let is_there = ahead.is_empty()
                && (!must_be_near || grid.line_length(footing.offset) <= steer.arrival);
            Some(Steering {
                target: (!is_there).then(|| point + line),
                distance_left: line.length() + (path_left - cut_short).max(0.0),
                path_left: Some(path_left),
            })
        });
        steering.set_if_neq(heading.unwrap_or_default());
    }
}

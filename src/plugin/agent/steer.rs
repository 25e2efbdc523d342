//! Guiding units whose position the game owns.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Grid,
    plugin::{
        ActivePath, Agent, Ancestor, Displacer, FollowPath, Footing, GridState, Journey,
        PathRequest, Whereabouts, in_order, world_affine,
    },
    route::{Goal, Overrides, QueryView},
};

/// A unit aims at most this many steps along its path.
const STEPS_AHEAD: usize = 6;
/// A unit within this many tiles of the line of its next step may take it.
const ON_THE_STEP: f32 = 0.2;
/// A line is looked at this often in each tile.
const SAMPLES_PER_TILE: f32 = 4.0;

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
#[require(Transform, Steering)]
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
pub struct Steering {
    target: Option<Vec3>,
    distance_left: f32,
}

impl Steering {
    /// A point of the world, along the path, to which the way is clear. There is none when the unit should
    /// stand: it has arrived, has no path, or has come to a break or a link.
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
    Option<(
        &'static Agent,
        &'static PathRequest,
        &'static Journey,
        &'static ActivePath,
    )>,
);

pub(crate) fn steer_units(
    mut units: Populated<Steered>,
    ancestors: Query<Ancestor>,
    grids: Query<&GridState>,
) {
    for (entity, steer, mut steering, follows, order) in units.iter_mut() {
        let heading = order.and_then(|(agent, request, journey, active)| {
            let is_done =
                follows || agent.is_paused || (active.is_finished() && journey.has_arrived());
            let state = grids.get(request.grid).ok().filter(|_| !is_done)?;
            steer.heading(
                state,
                request,
                active,
                world_affine(entity, &ancestors).translation.into(),
            )
        });
        steering.set_if_neq(heading.unwrap_or_default());
    }
}

impl Steer {
    fn heading(
        &self,
        state: &GridState,
        request: &PathRequest,
        active: &ActivePath,
        point: Vec3,
    ) -> Option<Steering> {
        let (grid, frame) = (state.grid()?, state.frame(active.tile())?);
        let footing = Footing::new(state, active.tile(), point)?.seen_from(grid, active.tile())?;
        let overrides = Overrides::new(&grid.costmap, &request.rules);
        let (view, tiles) = (
            QueryView::new(&grid.costmap, &overrides),
            active.remaining(),
        );
        let step = |pair: &[TilePos]| grid.offset(pair[0], pair[1]).unwrap_or_default().as_vec2();
        let end = active
            .path
            .next_link(active.index + 1)
            .unwrap_or(usize::MAX)
            .min(active.barred_from);
        let open_steps = (end.saturating_sub(active.index + 1)).min(STEPS_AHEAD);
        let line_to =
            |steps: usize| tiles[..=steps].windows(2).map(step).sum::<Vec2>() - footing.offset;

        let is_in_sight = |&steps: &usize| {
            let line = line_to(steps);
            // Beyond the next step, a line must cross no ground that the path goes round.
            let (costliest, side) = match steps {
                1 => (None, Vec2::ZERO),
                _ => (
                    tiles[..=steps]
                        .iter()
                        .filter_map(|&pos| grid.cost(pos)?.get())
                        .max(),
                    line.perp().normalize_or_zero() * self.radius.clamp(0.0, 0.49),
                ),
            };
            [Vec2::ZERO, side, -side]
                .into_iter()
                .take(if side == Vec2::ZERO { 1 } else { 3 })
                .all(|side| is_clear(grid, view, footing, [side, line], costliest) == Some(true))
        };
        // A step may cut a corner, and no line beside it is then clear.
        let is_on_the_step =
            || footing.offset.reject_from(step(&tiles[..2])).length() <= ON_THE_STEP;
        let steps = (1..=open_steps)
            .rev()
            .find(is_in_sight)
            .unwrap_or_else(|| usize::from(open_steps > 0 && is_on_the_step()));
        let (line, length) = (frame.vector(line_to(steps)), |line| {
            frame.vector(line).length()
        });
        let is_link = |index: usize| active.path.is_link(active.index + steps + index + 1);
        let beyond = tiles[steps..]
            .windows(2)
            .enumerate()
            .filter(|it| !is_link(it.0));
        let must_be_near =
            !active.is_finished() || matches!(request.goal, Goal::Tile(_) | Goal::Near(_));
        let is_there =
            open_steps == 0 && (!must_be_near || grid.line_length(footing.offset) <= self.arrival);
        Some(Steering {
            target: (!is_there).then(|| point + line),
            distance_left: line.length() + beyond.map(|(_, pair)| length(step(pair))).sum::<f32>(),
        })
    }
}

/// Whether each tile that `line` enters, from `side` of a unit, is by a step that is allowed. If there is a
/// `costliest`, no tile may cost more than that and no step may have an edge cost.
fn is_clear(
    grid: &Grid,
    view: QueryView,
    footing: Footing,
    [side, line]: [Vec2; 2],
    costliest: Option<u8>,
) -> Option<bool> {
    let (costmap, lattice) = (view.costmap, &view.costmap.lattice);
    let (samples, mut here) = (
        (grid.line_length(line) * SAMPLES_PER_TILE).ceil().max(1.0),
        footing.tile,
    );
    for sample in 0..=samples as u32 {
        let spot = footing.spot.moved(side + line * (sample as f32 / samples));
        let next = lattice.wrapped(spot.tile(grid.unit_centre()));
        if next != here {
            let dir = lattice.direction(here, next)?;
            let cost = view.step(costmap.ground_at(here)?, dir)?;
            if costliest.is_some_and(|most| cost > u64::from(most) * costmap.steps.length(dir)) {
                return Some(false);
            }
            here = next;
        }
    }
    Some(true)
}

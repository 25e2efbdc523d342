//! Holding a unit before a door or at a link, until the game lets it go.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::Terrain,
    plugin::{
        ActivePath, Agent, GridState, NavField, Occupancy, Order, Serial, Steering, Step, Stride,
        in_order, is_at_rest,
    },
    route::FlowField,
};

/// Stops a unit before each step onto some kinds of [`Terrain`], or through a link.
///
/// The unit gets [`StepHeld`], and stands as [`PathStatus::Held`](crate::plugin::PathStatus::Held) until the game
/// calls [`Self::release`] or changes the tile's kind. It keeps its order and its path meanwhile.
///
/// ```
/// # use {bevy::prelude::*, bevy_tilepath::prelude::*};
/// const DOOR: Terrain = Terrain(1);
///
/// fn knock_first(commands: &mut Commands, unit: Entity) {
///     commands.entity(unit).insert(HoldBefore::terrain([DOOR]).and_links());
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
#[require(Serial)]
#[must_use]
#[doc(alias = "door", alias = "off-mesh link", alias = "barricade")]
pub struct HoldBefore {
    /// The kinds of tile that it does not enter unless it is released.
    pub terrain: Vec<Terrain>,
    /// Whether it is held at links too.
    pub links: bool,
    held: Option<Step>,
    is_released: bool,
}

impl HoldBefore {
    /// Holds a unit before tiles of these kinds.
    pub fn terrain(kinds: impl IntoIterator<Item = Terrain>) -> Self {
        Self {
            terrain: kinds.into_iter().collect(),
            ..default()
        }
    }

    /// Holds a unit at every link.
    pub fn links() -> Self {
        Self::default().and_links()
    }

    /// Holds it at every link as well.
    pub fn and_links(self) -> Self {
        Self {
            links: true,
            ..self
        }
    }

    /// The step that the unit now stands before.
    pub fn held(&self) -> Option<Step> {
        self.held.filter(|_| !self.is_released)
    }

    /// Lets the unit take [that step](Self::held), once.
    pub fn release(&mut self) {
        self.is_released = self.held.is_some();
    }

    /// Whether a unit on the grid of `state` may not take `step`. `base` has the kinds of its tiles.
    pub(crate) fn forbids(&self, state: &GridState, base: &GridState, step: Step) -> bool {
        let enters_one = || {
            let footprint = state.grid()?.footprint();
            let cells = |pos| Some(footprint.cells(footprint.lattice.cell(pos)?));
            let (left, entered) = (cells(step.from)?, cells(step.to)?);
            let is_listed = |cell| {
                self.terrain
                    .contains(&base.terrain(footprint.lattice.pos(cell)))
            };
            Some(
                entered
                    .into_iter()
                    .any(|cell| !left.contains(&cell) && is_listed(cell)),
            )
        };
        !(self.is_released && self.held.is_some_and(|held| held.joins_the_same_as(step)))
            && ((self.links && step.is_link) || enters_one() == Some(true))
    }
}

/// A unit with a [`HoldBefore`] has come to a step that it may not take until it is released.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StepHeld {
    /// The unit.
    pub entity: Entity,
    /// The step, from where it stands.
    pub step: Step,
}

/// Whether `hold` keeps a unit on `grid` from `step`. `state` finds the state of a grid.
pub(crate) fn is_held<'a>(
    hold: Option<&HoldBefore>,
    grid: Entity,
    state: impl Fn(Entity) -> Option<&'a GridState>,
    step: Step,
) -> bool {
    let forbids = |hold: &HoldBefore| {
        let own = state(grid)?;
        Some(hold.forbids(own, state(own.base?)?, step))
    };
    hold.and_then(forbids) == Some(true)
}

#[derive(SystemParam)]
pub(crate) struct NextSteps<'w, 's> {
    grids: Query<'w, 's, &'static GridState>,
    fields: Query<'w, 's, &'static FlowField, With<NavField>>,
    paths: Query<'w, 's, &'static ActivePath>,
    occupancy: Res<'w, Occupancy>,
}

impl NextSteps<'_, '_> {
    /// The tile that a unit is on or is stepping onto, and its step from there.
    fn of(&self, unit: Entity, agent: &Agent) -> (TilePos, Option<Step>) {
        match (&agent.order, self.paths.get(unit)) {
            (Order::Path(_), Ok(path)) => (path.tile(), path.next_step()),
            _ => (agent.tile, self.without_path(unit, agent)),
        }
    }

    fn without_path(&self, unit: Entity, agent: &Agent) -> Option<Step> {
        let grid = self.grids.get(agent.grid?).ok()?.grid()?;
        let lattice = &grid.costmap.lattice;
        let of_body = |(map, id): (&super::MapTraffic, _)| {
            map.traffic.crowd[id].route.cursor.hops(lattice).next()
        };
        let hop = match (&agent.order, self.occupancy.find(unit)) {
            (Order::Path(_), _) | (Order::None, None) => None,
            (_, Some(body)) => of_body(body),
            (&Order::Field(field), None) => self
                .fields
                .get(field)
                .ok()?
                .hop_from(grid, lattice.cell(agent.tile)?),
        };
        Some(Step::of(lattice, hop?))
    }
}

type Holder = (
    Entity,
    &'static Serial,
    &'static Agent,
    &'static mut HoldBefore,
    Option<&'static Stride>,
    Option<&'static Steering>,
);

pub(crate) fn report_holds(mut units: Populated<Holder>, steps: NextSteps, mut commands: Commands) {
    // A unit that is moving and not held has nothing to report.
    let due = units
        .iter_mut()
        .filter(|(_, _, agent, hold, stride, steering)| {
            !agent.is_paused && (hold.held.is_some() || is_at_rest(*stride, *steering))
        });
    for (entity, _, agent, mut hold, stride, steering) in in_order(due, |unit| unit.1) {
        let (tile, next) = steps.of(entity, agent);
        let is_forbidden = |&step: &Step| {
            agent
                .grid
                .is_some_and(|grid| is_held(Some(&hold), grid, |it| steps.grids.get(it).ok(), step))
        };
        let is_standing = is_at_rest(stride, steering);
        let next = next.filter(is_forbidden);
        match (next, hold.held) {
            (Some(step), Some(held)) if held.joins_the_same_as(step) => {}
            (Some(step), _) if is_standing => {
                (hold.held, hold.is_released) = (Some(step), false);
                commands.trigger(StepHeld { entity, step });
            }
            // A release holds while the unit waits for a path, or for others to clear the way.
            (None, Some(held)) if hold.is_released && held.from == tile => {}
            (_, Some(_)) => (hold.held, hold.is_released) = (None, false),
            (_, None) => {}
        }
    }
}

//! Flow fields kept current on the tick's budget, and the units that follow them.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Arrived, FollowPath, GridState, PathBudget, PathFailed, PathRequest, PathStatus, follow::Stride,
};
use crate::route::{FlowField, PathError, Source};

/// Gives its entity a [`FlowField`], and keeps that current through edits within the [`PathBudget`].
///
/// Units walk it with [`FollowField`]. A game that moves its own units reads [`FlowField::next`].
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(FlowField, BuiltFor)]
#[component(on_remove = remove_field)]
pub struct NavField {
    /// The entity with the [`NavGrid`](super::NavGrid) or [`NavProfile`](super::NavProfile).
    #[entities]
    pub grid: Entity,
    /// The tiles that it leads to, or away from. They may change on every tick.
    pub sources: Vec<Source>,
    /// Which way it leads.
    pub flow: Flow,
}

/// Which way a [`NavField`] leads.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Flow {
    /// To the cheapest source.
    Towards,
    /// Away from the sources, to a refuge.
    Fleeing {
        /// See [`FlowField::fleeing`].
        daring: f32,
    },
}

impl NavField {
    /// A field on `grid` that leads to `sources`.
    pub fn towards(grid: Entity, sources: impl IntoIterator<Item: Into<Source>>) -> Self {
        Self {
            grid,
            sources: sources.into_iter().map(Into::into).collect(),
            flow: Flow::Towards,
        }
    }

    /// A field on `grid` that leads away from `threats`, daring enough to slip out of a dead end.
    pub fn fleeing(grid: Entity, threats: impl IntoIterator<Item: Into<Source>>) -> Self {
        Self {
            flow: Flow::Fleeing { daring: 1.2 },
            ..Self::towards(grid, threats)
        }
    }
}

/// Has a [`FollowPath`] walk a [`NavField`], in place of a path of its own.
///
/// The unit gets a [`PathStatus`], [`Arrived`] on a source or refuge, and [`PathFailed`] where none
/// can be reached. It walks on whenever the field leads on. A [`PathRequest`] overrides it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[require(FollowPath, PathStatus)]
#[component(on_remove = remove_status)]
pub struct FollowField {
    /// The entity with the [`NavField`].
    #[entities]
    pub field: Entity,
    /// The tile that the unit is on, or is stepping onto. The plugin keeps it as the unit walks.
    pub tile: TilePos,
}

impl FollowField {
    /// Follows `field` from `tile`.
    pub fn new(field: Entity, tile: TilePos) -> Self {
        Self { field, tile }
    }
}

/// The grid and flow that an entity's [`FlowField`] was made for.
#[derive(Component, Default)]
pub(super) struct BuiltFor(Option<(Entity, Flow)>);

fn remove_field(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut entity: EntityWorldMut| {
        if !entity.contains::<NavField>() {
            entity.remove::<(FlowField, BuiltFor)>();
        }
    });
}

fn remove_status(mut world: DeferredWorld, context: HookContext) {
    (world.commands().entity(context.entity)).queue_silenced(|mut unit: EntityWorldMut| {
        if !unit.contains::<FollowField>() && !unit.contains::<PathRequest>() {
            unit.remove::<PathStatus>();
        }
    });
}

/// What is left of this tick's [`PathBudget`].
#[derive(Resource, Default)]
pub(super) struct Allowance {
    pub left: u64,
    tick: u64,
    /// Counts the times that fields have had work to share, so that they take turns to go first.
    rounds: usize,
}

type Field = (
    Ref<'static, NavField>,
    &'static mut FlowField,
    &'static mut BuiltFor,
);

/// Opens the tick's budget, and gives fields up to half of it before requests are served.
pub(super) fn begin_updates(
    budget: Res<PathBudget>,
    mut allowance: ResMut<Allowance>,
    mut fields: Query<Field>,
    mut grids: Query<&mut GridState>,
) {
    for (nav, mut field, mut built) in fields.iter_mut().filter(|field| field.0.is_changed()) {
        // NaN equals nothing, so it would pass for a new setting every time.
        let flow = match nav.flow {
            Flow::Fleeing { daring } if daring.is_nan() => Flow::Fleeing { daring: 1.0 },
            flow => flow,
        };
        if built.0.replace((nav.grid, flow)) != Some((nav.grid, flow)) {
            *field = match flow {
                Flow::Towards => FlowField::default(),
                Flow::Fleeing { daring } => FlowField::fleeing(None::<Source>, daring),
            };
        }
        field.set_sources(nav.sources.iter().copied());
    }
    allowance.tick += 1;
    allowance.left = budget.nodes_per_tick.into();
    // The odd node goes each way in no fixed rhythm, which the service's own turns could fall in with.
    let half = (allowance.left + u64::from(allowance.tick.count_ones() % 2)) / 2;
    allowance.spend(half, &mut fields, &mut grids);
}

/// Gives fields whatever requests have left.
pub(super) fn finish_updates(
    mut allowance: ResMut<Allowance>,
    mut fields: Query<Field>,
    mut grids: Query<&mut GridState>,
) {
    let left = allowance.left;
    allowance.spend(left, &mut fields, &mut grids);
}

impl Allowance {
    /// Each outdated field gets an equal share of `nodes`, and passes on what it leaves.
    fn spend(
        &mut self,
        mut nodes: u64,
        fields: &mut Query<Field>,
        grids: &mut Query<&mut GridState>,
    ) {
        let mut outdated: Vec<_> = (fields.iter_mut())
            .filter(|(nav, field, _)| {
                let grid = grids.get(nav.grid).ok().and_then(GridState::grid);
                grid.is_some_and(|grid| !field.is_current(grid))
            })
            .collect();
        let count = outdated.len();
        if count == 0 || nodes == 0 {
            return;
        }
        // A step of no fixed size, as the two calls of a tick may be given very different shares.
        self.rounds = self
            .rounds
            .wrapping_add(1 + self.tick.count_ones() as usize);
        outdated.rotate_left(self.rounds % count);
        for (served, (nav, field, _)) in outdated.iter_mut().enumerate() {
            if let Ok(mut state) = grids.get_mut(nav.grid)
                && let Some(grid) = state.grid()
            {
                let spent = field.update_within(grid, nodes.div_ceil((count - served) as u64));
                state.stats.upkeep_work += spent;
                nodes -= spent;
                self.left -= spent;
            }
        }
    }
}

type FieldFollower = (
    Entity,
    Ref<'static, FollowField>,
    &'static mut PathStatus,
    Option<&'static Stride>,
);

/// Keeps the status of those who follow fields, and announces arrivals and failures.
pub(super) fn report_progress(
    mut units: Query<FieldFollower, Without<PathRequest>>,
    fields: Query<(&NavField, &FlowField)>,
    grids: Query<&GridState>,
    mut commands: Commands,
) {
    for (entity, follow, mut status, stride) in &mut units {
        let FollowField { field, tile } = *follow;
        let found = (fields.get(field).ok())
            .and_then(|(nav, field)| Some((field, grids.get(nav.grid).ok()?.grid()?)));
        let now = match found {
            None => PathStatus::Failed(PathError::NoGrid),
            Some((_, grid)) if grid.cost(tile).is_none() => {
                PathStatus::Failed(PathError::StartOffMap(tile))
            }
            Some(_) if stride.is_some_and(|stride| !stride.is_at_rest()) => PathStatus::Walking,
            Some((field, grid)) if field.next(grid, tile).is_some() => PathStatus::Walking,
            Some((field, grid)) if field.ends_at(tile) && grid.is_open(tile) => PathStatus::Arrived,
            Some((field, grid)) if field.is_current(grid) => {
                PathStatus::Failed(match grid.is_open(tile) {
                    true => PathError::Unreachable,
                    false => PathError::StartBlocked,
                })
            }
            // A failure stands until the field shows a way, so that edits do not repeat it.
            Some(_) if matches!(*status, PathStatus::Failed(_)) => *status,
            Some(_) => PathStatus::Waiting,
        };
        // A quick unit can leave one source and reach another within a tick.
        match (status.set_if_neq(now) || follow.is_changed()).then_some(now) {
            Some(PathStatus::Arrived) => commands.trigger(Arrived {
                entity,
                tile,
                is_partial: false,
            }),
            Some(PathStatus::Failed(error)) => commands.trigger(PathFailed { entity, error }),
            _ => {}
        }
    }
}

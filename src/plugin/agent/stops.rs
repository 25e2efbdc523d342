//! Several goals in one order.

use bevy::prelude::*;

use crate::{
    plugin::{Journey, PathRequest, Pursue, Serial},
    route::Goal,
};

/// Leads the unit's [`PathRequest`] to each of several goals in turn, with no pause between them.
///
/// The unit gets [`Arrived`](crate::plugin::Arrived) at each, and waits for one that it cannot reach. While it
/// has a [`Pursue`] it does that instead, and then goes on to the stop that it was bound for.
///
/// ```
/// # use {bevy::prelude::*, bevy_ecs_tilemap::prelude::*, bevy_tilepath::prelude::*};
/// fn patrol(commands: &mut Commands, guard: Entity, map: Entity, [a, b]: [TilePos; 2]) {
///     commands.entity(guard).insert((PathRequest::to(map, a), Stops::patrol([a, b])));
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
#[doc(alias = "waypoints", alias = "patrol", alias = "queued orders")]
pub struct Stops {
    /// More may be added at any time.
    pub goals: Vec<Goal>,
    /// The index of the one that it is bound for, or has just arrived at. Until that is past the last, the
    /// request can have no other goal.
    pub current: usize,
    /// Whether the first follows the last.
    pub loops: bool,
}

impl Stops {
    /// Each of `goals`, once.
    pub fn new(goals: impl IntoIterator<Item: Into<Goal>>) -> Self {
        Self {
            goals: goals.into_iter().map(Into::into).collect(),
            ..default()
        }
    }

    /// Each of `goals`, for ever.
    pub fn patrol(goals: impl IntoIterator<Item: Into<Goal>>) -> Self {
        Self {
            loops: true,
            ..Self::new(goals)
        }
    }

    fn next(&self) -> usize {
        match self.current + 1 {
            next if next >= self.goals.len() && self.loops => 0,
            next => next,
        }
    }
}

pub(crate) fn lead_to_stops(
    mut units: Populated<(&mut Stops, &mut PathRequest, &mut Journey), Without<Pursue>>,
) {
    for (mut stops, mut request, mut journey) in units.iter_mut() {
        let has_arrived =
            |goal| journey.has_arrived() && journey.is_about(Some(goal), request.from);
        if stops.goals.get(stops.current).is_some_and(has_arrived) && stops.next() != stops.current
        {
            stops.current = stops.next();
            // The same goal again is no new order, but is another arrival.
            if stops.goals.get(stops.current) == Some(&request.goal) {
                journey.go_on();
            }
        }
        if let Some(goal) = stops
            .goals
            .get(stops.current)
            .filter(|&goal| *goal != request.goal)
        {
            request.goal.clone_from(goal);
        }
    }
}

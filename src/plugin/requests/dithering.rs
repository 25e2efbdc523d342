//! Keeping a unit to one way, once the cheapest has changed sides so often that it gets no nearer.

use std::sync::Arc;

use crate::{
    grid::Grid,
    plugin::ActivePath,
    route::{Overrides, Path, PathQuery, QueryView, Splice, is_in_goal},
    search::Guarantee,
};

/// A unit that has been sent the longer way this often, with no progress between, takes no longer way.
const MOST_SETBACKS: u8 = 3;

/// What new paths have done to a unit's progress towards one goal.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Setbacks {
    /// The fewest steps that it had left when it was offered a longer way.
    fewest: Option<usize>,
    count: u8,
}

impl Setbacks {
    /// Takes note of an offer of `new` for `old`, and returns whether the unit should keep to `old`.
    /// It does until it has halved `fewest`, so it is set back only so many times.
    pub fn refuse(&mut self, old: &ActivePath, new: &ActivePath) -> bool {
        let left = old.remaining().len();
        if new.remaining().len() <= left
            || old.is_outdated
            || old.is_provisional
            || old.path.is_partial()
        {
            return false;
        }
        let needed = if self.count < MOST_SETBACKS {
            left
        } else {
            2 * left
        };
        if self.fewest.is_none_or(|fewest| needed < fewest) {
            *self = Self {
                fewest: Some(left),
                count: 0,
            };
        } else if old.index > 0 {
            self.count = self.count.saturating_add(1);
        }
        self.count >= MOST_SETBACKS
    }
}

/// The rest of a unit's path at its present costs, if it can still be walked. It guarantees nothing.
pub(crate) fn repriced(grid: &Grid, query: &PathQuery, active: &ActivePath) -> Option<Path> {
    let (costmap, path) = (&*grid.costmap, &active.path);
    let overrides = Overrides::new(costmap, &query.rules);
    let view = QueryView::new(costmap, &overrides);
    let has_ground = active.remaining().iter().all(|&pos| grid.contains(pos));
    (has_ground
        && query.rules.points.is_none()
        && is_in_goal(view, &query.goal, costmap.ground_at(path.end())?))
    .then_some(())?;
    let hops =
        (active.index + 1..=path.steps()).map(|index| path.hop(&costmap.lattice, index).on(view));
    let hops: Vec<_> = hops.collect::<Option<_>>()?;
    let splice = Splice {
        start: costmap.ground_at(active.tile())?,
        hops: &hops,
        rejoin: None,
        exact: 0,
    };
    let (mut path, _) = path.spliced(view, &query.goal, active.index, splice);
    Arc::make_mut(&mut path.data).guarantee = Guarantee::Nothing;
    path.restamp(grid.version());
    Some(path).filter(|path| query.max_cost.is_none_or(|limit| path.cost() <= limit))
}

//! Giving followers a path to walk while they wait for the cheapest.

use bevy::prelude::*;

use crate::{
    plugin::{Dispatch, Need, Slot, handling, span},
    route::{PathError, PathQuery, Rules, SearchSettings, ShortTrips},
    search::{Algorithm, Budget},
};

/// Whether a unit with a [`FollowPath`](crate::plugin::FollowPath) sets off before its cheapest path is found.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilepath"]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum ProvisionalPaths {
    /// If its search does not end on the tick that it asks, it walks a
    /// [provisional](crate::plugin::ActivePath::is_provisional) path meanwhile.
    #[default]
    On,
    /// It stands until it has the path that it asked for.
    Off,
}

/// A search that should take less work than this is as quick as one over the hierarchy. It is
/// given up after as many nodes.
const QUICK_SEARCH: u64 = 256;
/// Trips of up to this many steps are tried as quick searches, whatever others have taken.
const SHORT_SPAN: u64 = 24;

/// Whether the search for `query` has a limit or turns of its own, which a provisional path would hide.
fn may_give_up(query: &PathQuery) -> bool {
    let algorithm = query.settings.as_ref().map(|settings| settings.algorithm);
    query.max_nodes.is_some()
        || query.rules.points.is_some()
        || matches!(
            algorithm,
            Some(Algorithm::IdaStar { .. } | Algorithm::DepthFirst { .. })
        )
}

/// Whether the hierarchy has a provisional path for `query` whenever there is any path.
pub(crate) fn suits_provisional(query: &PathQuery) -> bool {
    !may_give_up(query) && query.rules.is_empty() && query.max_cost.is_none()
}

/// The hierarchy is needed, and is not yet made.
struct NotReady;

impl Dispatch<'_, '_, '_, '_> {
    /// Serves the units on standby until the budget runs out.
    pub fn serve_standby(&mut self, budget: &mut Budget) {
        while !budget.is_spent()
            && let Some(slot) = self.context.table.first_on_standby()
        {
            let outcome = self.set_off(slot);
            budget.charge(self.context.take_work());
            if let Some(Err(NotReady)) = outcome {
                return;
            }
            self.context.table.end_standby(slot);
        }
    }

    fn set_off(&mut self, slot: Slot) -> Option<Result<(), NotReady>> {
        let context = &mut *self.context;
        let need = context.need(slot)?;
        let query = context.query(slot).filter(|query| !may_give_up(query))?;
        if need == Need::Detour && context.mend(slot, &query).is_some() {
            return None;
        }
        let (grid, (_, ticket)) = (context.state.grid.as_ref()?, context.table.get(slot)?.wait?);
        let (version, span) = (grid.version(), span(grid, &query));
        if span <= SHORT_SPAN || span * self.estimate.work_per_step() <= QUICK_SEARCH {
            match self.searchers.try_within(grid, &query, QUICK_SEARCH) {
                Ok(finished) => {
                    context.work += finished.work;
                    self.conclude(&query, &finished, [ticket], version);
                    return None;
                }
                Err(wasted) => context.work += wasted,
            }
        }
        if !grid.indexes().hierarchy.is_ready() {
            context.state.grid.as_mut()?.want_hierarchy();
            return Some(Err(NotReady));
        }
        let plain = PathQuery {
            settings: Some(SearchSettings::default().with_algorithm(Algorithm::Hierarchical)),
            rules: Rules::default(),
            ..query.clone()
        };
        let result = self.searchers.with_one(|searcher| {
            searcher.short_trips = ShortTrips::AsLong;
            let result = searcher.answer(grid, &plain);
            context.work += searcher.work() + handling(Some(&result));
            result
        });
        match result {
            Ok(path) => context.give_provisional(slot, &query, path),
            Err(error) if error == PathError::CostLimit || !query.rules.is_empty() => None,
            Err(error) => context.answer(ticket, Some(&Err(error)), version),
        };
        None
    }
}

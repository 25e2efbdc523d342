//! How a standing body chooses its next step.

mod choice;
mod corridor;
mod evasion;
mod gathering;
mod obstruction;
mod options;
mod push;
mod reroute;

use std::sync::Arc;

pub(crate) use self::{
    choice::*, corridor::*, evasion::*, gathering::*, obstruction::*, options::*, push::*,
    reroute::*,
};
use crate::{
    grid::Grid,
    route::{CellSet, Hop, LocalFlood, Overrides, QueryView},
    search::Budget,
    traffic::{BodyId, Crowd, GridKey, Route},
};

/// What the traffic asks of its caller.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a, 'g> {
    /// Finds the grid that a body moves on.
    pub grid: &'a dyn Fn(GridKey) -> Option<&'g Grid>,
    /// Whether a watched body is kept from a step for now.
    pub holds: &'a dyn Fn(BodyId, Hop) -> bool,
}

/// The memory of searches that end on the tick that they begin.
#[derive(Default)]
pub(crate) struct Scratch {
    pub flood: LocalFlood,
    pub cells: CellSet,
}

/// All that the rules work on.
pub(crate) struct Scene<'a, 'g> {
    pub crowd: &'a mut Crowd,
    pub scratch: &'a mut Scratch,
    host: Host<'a, 'g>,
    pub budget: &'a mut Budget,
}

/// The map as one body sees it.
pub(crate) struct Ground<'g> {
    pub grid: &'g Grid,
    overrides: Option<Arc<Overrides>>,
}

impl Ground<'_> {
    pub fn view(&self) -> QueryView<'_> {
        QueryView {
            costmap: &self.grid.costmap,
            overrides: self.overrides.as_deref(),
        }
    }
}

impl<'a, 'g> Scene<'a, 'g> {
    pub fn new(
        crowd: &'a mut Crowd,
        scratch: &'a mut Scratch,
        host: Host<'a, 'g>,
        budget: &'a mut Budget,
    ) -> Self {
        Self {
            crowd,
            scratch,
            host,
            budget,
        }
    }

    pub fn is_held(&self, id: BodyId, hop: Hop) -> bool {
        self.crowd[id].conduct.is_watched && (self.host.holds)(id, hop)
    }

    pub fn ground(&mut self, id: BodyId) -> Option<Ground<'g>> {
        let grid = (self.host.grid)(self.crowd[id].grid)
            .filter(|grid| grid.costmap.lattice == self.crowd.lattice)?;
        let Route {
            errand, overrides, ..
        } = &mut self.crowd[id].route;
        if overrides
            .as_ref()
            .is_none_or(|(version, _)| *version != grid.version())
        {
            *overrides =
                Overrides::new(&grid.costmap, &errand.rules).map(|it| (grid.version(), it.into()));
        }
        let overrides = overrides.as_ref().map(|(_, overrides)| overrides.clone());
        Some(Ground { grid, overrides })
    }
}

//! What a planned search is bound for, as the search loop asks it.

use crate::{
    grid::{Cell, Costmap, Dir, Landmarks, SearchDirection},
    route::{
        CellSet, Estimator, Jumps, Method, OverriddenSteps, PackedParent, Plan, QueryView, Stepwise,
    },
    search::{Graph, Objective},
};

/// A plan on the tiles and tables that it reads.
#[derive(Clone, Copy)]
pub(crate) struct GridObjective<'a> {
    pub plan: &'a Plan,
    pub view: QueryView<'a>,
    landmarks: &'a Landmarks,
    goals: &'a CellSet,
    estimator: Option<&'a Estimator>,
    /// Whether the search takes many single steps, and reads the landmark tables.
    prefetches: bool,
}

impl<'a> GridObjective<'a> {
    pub fn new(
        plan: &'a Plan,
        costmap: &'a Costmap,
        landmarks: &'a Landmarks,
        goals: &'a CellSet,
    ) -> Self {
        let estimator = &plan.trip.estimator;
        Self {
            plan,
            view: plan.view(costmap),
            landmarks,
            goals,
            estimator: (!plan.trip.is_blind).then_some(estimator),
            prefetches: !plan.traits.is_all_jumps && estimator.has_landmarks(),
        }
    }

    /// Calls `user` with the graph that the plan searches.
    pub fn with_graph<U: GraphUser>(&self, user: U) -> U::Output {
        let (view, is_pruned) = (self.view, self.plan.method == Method::PrunedSteps);
        match self.plan.trip.direction {
            _ if view.overrides.is_some() => user.apply(&OverriddenSteps { view, is_pruned }),
            SearchDirection::Forward => self.with_plain_graph::<false, U>(user, is_pruned),
            SearchDirection::Backward => self.with_plain_graph::<true, U>(user, is_pruned),
        }
    }

    fn with_plain_graph<const BACKWARD: bool, U: GraphUser>(
        &self,
        user: U,
        is_pruned: bool,
    ) -> U::Output {
        let costmap = self.view.costmap;
        let steps = Stepwise::<BACKWARD> { costmap, is_pruned };
        match (self.plan.method, &costmap.jump_bits) {
            (Method::Jumps, Some(bits)) => {
                user.apply(&Jumps::new(steps, bits, self.plan.trip.target_slots))
            }
            _ => user.apply(&steps),
        }
    }
}

/// A closure that is generic over the graph, so that each graph gets code of its own.
pub(crate) trait GraphUser {
    type Output;

    fn apply(self, graph: &impl Graph<Node = Cell, Via = PackedParent>) -> Self::Output;
}

impl Objective<Cell> for GridObjective<'_> {
    #[inline(always)]
    fn estimate(&self, cell: Cell) -> u64 {
        let costmap = self.view.costmap;
        // Expanding this cell will read its neighbours' values, and waiting for those is most of
        // a search's time. Other cells' corners cover the four sides.
        if self.prefetches {
            for corner in [1, 3, 5, 7].map(Dir::new) {
                self.landmarks
                    .prefetch(costmap.lattice.storage.step(cell, corner));
            }
        }
        match self.estimator {
            Some(estimator) => estimator.estimate(costmap, self.landmarks, cell),
            None => 0,
        }
    }

    #[inline(always)]
    fn prepare(&self, cell: Cell) {
        self.landmarks.prefetch(cell);
    }

    #[inline(always)]
    fn is_goal(&self, cell: Cell) -> bool {
        self.goals.contains(cell)
    }
}

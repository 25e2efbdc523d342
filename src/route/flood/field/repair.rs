//! Repairing a field, as dynamic shortest-path trees are repaired: withdraw the cells whose way got
//! costlier, let them and the cells around each edit take the best way on offer, and flood from those.

use std::{collections::VecDeque, sync::Arc};

use bevy::platform::collections::HashMap;

use super::onward;
use crate::{
    grid::{Cell, Change, Cost, Costmap, Dirs, Grid, GridRevision},
    route::{Backward, FlowField, Parent, QueryView, Reached, Source},
    search::{Budget, Everywhere, Flood, Store, Visit},
};

/// After up to this many changed tiles a field is repaired, however small the map.
const ALWAYS_REPAIRED: u64 = 2048;
/// Greater handicaps could overflow a record.
const MOST_HANDICAP: Cost = Cost::new(1 << 31);

#[derive(Default)]
pub(crate) struct FieldRepair {
    job: Option<RepairJob>,
    handicaps: HashMap<Cell, u64>,
    flood: Flood<Cell>,
}

impl FieldRepair {
    pub fn is_under_way(&self) -> bool {
        self.job.is_some()
    }
}

struct RepairJob {
    costmap: Arc<Costmap>,
    revision: GridRevision,
    is_from_nothing: bool,
    /// Cells whose way is lost.
    broken: VecDeque<Cell>,
    /// Cells that may have a better way than their record, and how many have been looked at.
    unsure: Vec<Cell>,
    looked_at: usize,
}

impl FlowField {
    pub(crate) fn begin_update(&mut self, grid: &Grid) {
        let costmap = &*grid.costmap;
        let (old, lattice) = (
            core::mem::replace(&mut self.lattice, costmap.lattice),
            &costmap.lattice,
        );
        let is_kept = |source: &Source| old.contains(source.pos) == lattice.contains(source.pos);
        let has_same_cells = lattice.shares_cells_with(&old);
        let has_same_sources =
            !self.has_new_sources && (old == *lattice || self.sources.iter().all(is_kept));
        let since = self.finished.filter(|_| has_same_cells && has_same_sources);
        let changes = since.and_then(|since| grid.log.since_revision(since));
        let is_local =
            |tiles: u64| tiles <= (costmap.lattice.wholesale_count() as u64).max(ALWAYS_REPAIRED);
        let changes = changes.filter(|all| is_local(all.clone().map(Change::tile_count).sum()));
        let mut job = RepairJob {
            costmap: grid.costmap.clone(),
            revision: grid.log.revision(),
            is_from_nothing: changes.is_none(),
            broken: VecDeque::new(),
            unsure: Vec::new(),
            looked_at: 0,
        };
        if let Some(changes) = changes {
            for cell in changes
                .flat_map(Change::tiles)
                .filter_map(|pos| lattice.stored(pos))
            {
                job.unsure.extend(costmap.lattice.block(cell));
                job.unsure
                    .extend(costmap.passages.links_to(cell).map(|(far, _)| far));
            }
            // A tile edited again and again must not make each update longer than the last.
            job.unsure.sort_unstable();
            job.unsure.dedup();
            job.broken.extend(
                job.unsure
                    .iter()
                    .filter(|&&cell| self.is_broken(costmap, cell)),
            );
        } else {
            if !has_same_cells {
                self.pool = Default::default();
            }
            self.pool.reset(costmap.lattice.len());
            self.update.handicaps.clear();
            for source in &self.sources {
                if let Some(cell) = costmap.lattice.cell(source.pos) {
                    let handicap = self.update.handicaps.entry(cell).or_insert(MOST_HANDICAP.0);
                    *handicap = source.handicap.0.min(*handicap);
                    job.unsure.push(cell);
                }
            }
        }
        (self.update.flood).reset(QueryView::plain(costmap).cheapest_step(), 0..=u64::MAX);
        (self.update.job, self.has_new_sources) = (Some(job), false);
    }

    fn is_broken(&self, costmap: &Costmap, cell: Cell) -> bool {
        self.pool.get(cell).is_some_and(|visit| {
            let holds = |(next, step): (Cell, u64)| {
                self.pool
                    .get(next)
                    .is_some_and(|next| next.cost + step <= visit.cost)
            };
            let is_source = visit.via.parent() == Parent::Start;
            !costmap.is_open(cell)
                || !(is_source || onward(QueryView::plain(costmap), visit).is_some_and(holds))
        })
    }

    /// Spends from `budget` on the update, beginning one if none is under way. Returns whether it ended.
    pub(crate) fn work(&mut self, grid: &Grid, budget: &mut Budget) -> bool {
        if !self.update.is_under_way() {
            self.begin_update(grid);
        }
        let Some(mut job) = self.update.job.take() else {
            return true;
        };
        let costmap = &*job.costmap;
        while !budget.is_spent()
            && let Some(cell) = job.broken.pop_front()
        {
            budget.spend(1);
            let Some(lost) = self.pool.get(cell) else {
                continue;
            };
            // A way as cheap spares every cell beyond. If that is lost too, the cell comes up again.
            if let Some(other) = self
                .best_way(costmap, cell)
                .filter(|it| it.cost == lost.cost)
            {
                self.pool.open(other);
            } else {
                self.pool.withdraw(cell);
                job.unsure.push(cell);
                job.broken.extend(self.followers(costmap, cell));
            }
        }
        while !budget.is_spent()
            && let Some(&cell) = job.unsure.get(job.looked_at)
        {
            budget.spend(1);
            job.looked_at += 1;
            if let Some(best) = self
                .best_way(costmap, cell)
                .filter(|best| self.pool.improves(cell, best.cost))
            {
                self.update.flood.seed(best, &mut self.pool);
            }
        }
        let is_seeded = job.broken.is_empty() && job.looked_at == job.unsure.len();
        // A repair starts from records that another search chose among equals, so it cannot prune.
        let is_pruned = job.is_from_nothing && costmap.steps.can_prune();
        let graph = Backward { costmap, is_pruned };
        if !(is_seeded
            && self
                .update
                .flood
                .run(&graph, &Everywhere, &mut self.pool, budget))
        {
            self.update.job = Some(job);
            return false;
        }
        if job.is_from_nothing {
            self.pool
                .drop_withdrawn((0..costmap.lattice.len() as u32).map(Cell))
        } else {
            self.pool.drop_withdrawn(job.unsure.into_iter())
        }
        self.finished = Some(job.revision);
        true
    }

    /// The cells whose next step is onto `cell`.
    fn followers(&self, costmap: &Costmap, cell: Cell) -> impl Iterator<Item = Cell> {
        let leads_by = move |near, parent| {
            self.pool
                .get(near)
                .is_some_and(|visit| visit.via.parent() == parent)
        };
        let beside =
            Dirs::matching(|dir| leads_by(costmap.lattice.step(cell, dir), Parent::Step(dir)));
        let linked = costmap.passages.links_to(cell).map(|(far, _)| far);
        (beside.map(move |dir| costmap.lattice.step(cell, dir)))
            .chain(linked.filter(move |&far| leads_by(far, Parent::Link(cell))))
    }

    /// The cheapest way on from `node` that its neighbours' records, or its own source, offer.
    fn best_way(&self, costmap: &Costmap, node: Cell) -> Option<Reached> {
        let view = QueryView::plain(costmap);
        let steps = costmap
            .tile(node)
            .moves
            .map(|dir| Parent::Step(dir.opposite()));
        let links = costmap
            .passages
            .links_from(node)
            .map(|(far, _)| Parent::Link(far));
        let through = steps.chain(links).filter_map(|parent| {
            let visit = Visit {
                node,
                cost: 0,
                via: parent.into(),
            };
            let (next, step) = onward(view, visit)?;
            let cost = self.pool.get(next)?.cost + step;
            Some(Visit { cost, ..visit })
        });
        let source = self
            .update
            .handicaps
            .get(&node)
            .map(|&cost| Reached::start(node, cost));
        source
            .into_iter()
            .chain(through)
            .filter(|_| costmap.is_open(node))
            .min_by_key(|visit| visit.cost)
    }
}

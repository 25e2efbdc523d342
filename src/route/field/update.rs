//! Bringing a field up to date: withdraw the cells whose way got dearer, let them and the cells
//! around each edit take the best way on offer, and spread from those.

use std::{collections::VecDeque, sync::Arc};

use bevy::platform::collections::HashMap;

use super::{FlowField, onward};
use crate::{
    grid::{Cell, Cost, Dirs, Grid, Moment, Plane, STEP},
    route::{Ground, Reached, Way, graphs::Backward},
    search::{BestFirst, Buckets, Everywhere, Order, Store, Visit},
};

/// Greater handicaps could overflow a record.
const MOST_HANDICAP: Cost = Cost::new(1 << 31);

#[derive(Default)]
pub(super) struct Update {
    job: Option<Job>,
    handicaps: HashMap<Cell, u64>,
    frontier: Buckets<Cell>,
}

impl Update {
    pub fn is_under_way(&self) -> bool {
        self.job.is_some()
    }
}

struct Job {
    plane: Arc<Plane>,
    moment: Moment,
    is_from_nothing: bool,
    /// Cells whose way is lost.
    broken: VecDeque<Cell>,
    /// Cells that may have a better way than their record, and how many have been looked at.
    unsure: Vec<Cell>,
    looked_at: usize,
    search: BestFirst<Cell>,
}

impl FlowField {
    pub(super) fn begin_update(&mut self, grid: &Grid) {
        let plane = &*grid.plane;
        let since = self.finished.filter(|_| !self.has_new_sources);
        let changes = since.and_then(|since| grid.history.since_moment(since));
        let mut job = Job {
            plane: grid.plane.clone(),
            moment: grid.history.moment(),
            is_from_nothing: changes.is_none(),
            broken: VecDeque::new(),
            unsure: Vec::new(),
            looked_at: 0,
            search: BestFirst::new(Order::CHEAPEST),
        };
        if let Some(changes) = changes {
            for cell in changes.filter_map(|change| plane.lattice.cell(change.pos)) {
                job.unsure.extend(plane.lattice.block(cell));
                job.unsure
                    .extend(plane.passages.links_to(cell).map(|(far, _)| far));
            }
            // A tile edited again and again must not make each update longer than the last.
            job.unsure.sort_unstable();
            job.unsure.dedup();
            job.broken.extend(
                job.unsure
                    .iter()
                    .filter(|&&cell| self.is_broken(plane, cell)),
            );
        } else {
            if core::mem::replace(&mut self.lattice, plane.lattice) != plane.lattice {
                self.records = Default::default();
            }
            self.records.reset(plane.lattice.len());
            self.update.handicaps.clear();
            for source in &self.sources {
                if let Some(cell) = plane.lattice.cell(source.pos) {
                    let handicap = self.update.handicaps.entry(cell).or_insert(MOST_HANDICAP.0);
                    *handicap = source.handicap.0.min(*handicap);
                    job.unsure.push(cell);
                }
            }
        }
        self.update
            .frontier
            .reset(STEP * u64::from(plane.cheapest()), 0);
        (self.update.job, self.has_new_sources) = (Some(job), false);
    }

    fn is_broken(&self, plane: &Plane, cell: Cell) -> bool {
        self.records.get(cell).is_some_and(|visit| {
            let holds = |(next, step): (Cell, u64)| {
                self.records
                    .get(next)
                    .is_some_and(|next| next.cost + step <= visit.cost)
            };
            let is_source = visit.via.way() == Way::Start;
            !plane.is_open(cell)
                || !(is_source || onward(Ground::plain(plane), visit).is_some_and(holds))
        })
    }

    /// Spends from `nodes` on the update, beginning one if none is under way. Returns whether it ended.
    pub(super) fn work(&mut self, grid: &Grid, nodes: &mut u64) -> bool {
        if !self.update.is_under_way() {
            self.begin_update(grid);
        }
        let Some(mut job) = self.update.job.take() else {
            return true;
        };
        let plane = &*job.plane;
        while *nodes > 0
            && let Some(cell) = job.broken.pop_front()
        {
            *nodes -= 1;
            let Some(lost) = self.records.get(cell) else {
                continue;
            };
            // A way as cheap spares every cell beyond. If that is lost too, the cell comes up again.
            if let Some(other) = self.best_way(plane, cell).filter(|it| it.cost == lost.cost) {
                self.records.open(other);
            } else {
                self.records.withdraw(cell);
                job.unsure.push(cell);
                job.broken.extend(self.followers(plane, cell));
            }
        }
        while *nodes > 0
            && let Some(&cell) = job.unsure.get(job.looked_at)
        {
            (*nodes, job.looked_at) = (*nodes - 1, job.looked_at + 1);
            if let Some(best) = self
                .best_way(plane, cell)
                .filter(|best| self.records.improves(cell, best.cost))
            {
                job.search
                    .seed(best, 0, &mut self.update.frontier, &mut self.records);
            }
        }
        let is_seeded = job.broken.is_empty() && job.looked_at == job.unsure.len();
        let (frontier, records) = (&mut self.update.frontier, &mut self.records);
        // A repair starts from records that another search chose among equals, so it cannot prune.
        let is_pruned = job.is_from_nothing && plane.steps.can_prune();
        let graph = Backward { plane, is_pruned };
        if !(is_seeded
            && job
                .search
                .spend(&graph, &Everywhere, frontier, records, nodes))
        {
            self.update.job = Some(job);
            return false;
        }
        match job.is_from_nothing {
            true => self
                .records
                .drop_withdrawn((0..plane.lattice.len() as u32).map(Cell)),
            false => self.records.drop_withdrawn(job.unsure.into_iter()),
        }
        self.finished = Some(job.moment);
        true
    }

    /// The cells whose next step is onto `cell`.
    fn followers(&self, plane: &Plane, cell: Cell) -> impl Iterator<Item = Cell> {
        let leads_by = move |near, way| {
            self.records
                .get(near)
                .is_some_and(|visit| visit.via.way() == way)
        };
        let beside = Dirs::matching(|dir| leads_by(plane.lattice.step(cell, dir), Way::Step(dir)));
        let linked = plane.passages.links_to(cell).map(|(far, _)| far);
        (beside.map(move |dir| plane.lattice.step(cell, dir)))
            .chain(linked.filter(move |&far| leads_by(far, Way::Link(cell))))
    }

    /// The cheapest way on from `node` that its neighbours' records, or its own source, offer.
    fn best_way(&self, plane: &Plane, node: Cell) -> Option<Reached> {
        let ground = Ground::plain(plane);
        let steps = plane.tile(node).moves.map(|dir| Way::Step(dir.opposite()));
        let links = plane
            .passages
            .links_from(node)
            .map(|(far, _)| Way::Link(far));
        let through = steps.chain(links).filter_map(|way| {
            let visit = Visit {
                node,
                cost: 0,
                via: way.into(),
            };
            let (next, step) = onward(ground, visit)?;
            let cost = self.records.get(next)?.cost + step;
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
            .filter(|_| plane.is_open(node))
            .min_by_key(|visit| visit.cost)
    }
}

//! The bodies on one map, and the tables that are kept in step with them.

mod agenda;
mod band;
mod body;
mod clearance;
mod conduct;
mod flow;
mod holders;
mod motion;
mod route;

use core::{
    cmp::Reverse,
    hash::BuildHasher,
    ops::{Index, IndexMut},
};
use std::collections::BTreeSet;

use bevy::{
    math::Vec2,
    platform::{collections::HashMap, hash::FixedHasher},
};
use fixedbitset::FixedBitSet;
use slab::Slab;
use smallvec::SmallVec;

pub use self::conduct::*;
pub(crate) use self::{
    agenda::*, band::*, body::*, clearance::*, flow::*, holders::*, motion::*, route::*,
};
use crate::{
    grid::{Cell, Cost, Grid, Lattice},
    route::{Hop, Path, QueryView, Splice, TracedLine},
};

pub(crate) struct Crowd {
    pub lattice: Lattice,
    bodies: Slab<Body>,
    pub holders: Holders,
    pub flow: FlowTable,
    /// The cells claimed as places within flexible goals.
    pub places: HashMap<Cell, BodyId>,
    /// The cells that large bodies are waiting to have all at once.
    pub awaited: HashMap<Cell, BodyId>,
    pub paces: Paces,
    pub agenda: Agenda,
    /// Those that have chosen or moved since the caller last asked.
    touched: FixedBitSet,
    /// Those that want another route, most pressing first.
    pub reroutes: BTreeSet<(Reason, u64, Cell, BodyId)>,
    /// In seconds.
    pub clock: f64,
    pub tick: u64,
    loans: u64,
}

impl Index<BodyId> for Crowd {
    type Output = Body;

    fn index(&self, id: BodyId) -> &Body {
        &self.bodies[id.index()]
    }
}

impl IndexMut<BodyId> for Crowd {
    fn index_mut(&mut self, id: BodyId) -> &mut Body {
        &mut self.bodies[id.index()]
    }
}

/// Coming and going.
impl Crowd {
    pub fn new(lattice: Lattice) -> Self {
        Self {
            lattice,
            bodies: Slab::new(),
            holders: Holders::default(),
            flow: FlowTable::new(&lattice),
            places: HashMap::new(),
            awaited: HashMap::new(),
            paces: Paces::default(),
            agenda: Agenda::default(),
            touched: FixedBitSet::new(),
            reroutes: BTreeSet::new(),
            clock: 0.0,
            tick: 1,
            loans: 0,
        }
    }

    pub fn get(&self, id: BodyId) -> Option<&Body> {
        self.bodies.get(id.index())
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// Adds a body, whoever else is on its cells.
    pub fn add(&mut self, body: Body) -> BodyId {
        let cells = body.footprint.cells(body.cell);
        let id = BodyId(self.bodies.insert(body) as u32);
        self.paces.set_speed(id, self[id].conduct.control.speed());
        self.paces.end(id);
        cells
            .into_iter()
            .for_each(|cell| self.holders.owners.add(cell, id));
        id
    }

    pub fn remove(&mut self, id: BodyId) {
        self.dismiss(id);
        self.lift(id);
        self.stop_awaiting(id);
        self.agenda.set_alarm(id, f64::INFINITY);
        self.bodies.remove(id.index());
    }

    /// Puts a body on `cell` at once, whoever else is there. It keeps its route if that leads there next.
    pub fn put(&mut self, id: BodyId, cell: Cell) {
        self.lift(id);
        (self[id].cell, self[id].offset, self[id].hold) = (cell, Vec2::ZERO, None);
        for cell in self[id].footprint.cells(cell) {
            self.holders.owners.add(cell, id);
        }
        if self[id].next_cell() == Some(cell) {
            self.advance_cursor(id);
            self.note_progress(id);
            self.wake(id);
        } else {
            self.dismiss(id);
        }
    }

    fn lift(&mut self, id: BodyId) {
        self.end_motion(id);
        for cell in self[id].footprint.cells(self[id].cell) {
            self.holders.owners.remove(cell, id);
        }
        self.wake_waiters(id);
    }

    pub fn set_conduct(&mut self, id: BodyId, conduct: Conduct) {
        if core::mem::replace(&mut self[id].conduct, conduct) != conduct {
            self.paces.set_speed(id, conduct.control.speed());
            self.wake(id);
            self.wake_waiters(id);
        }
    }
}

/// Routes.
impl Crowd {
    /// Gives a body a route that starts on its cell. One that is under way keeps its seniority.
    pub fn assign(&mut self, id: BodyId, cursor: Cursor, errand: Errand) {
        self.set_place(id, None);
        let (lattice, tick) = (self.lattice, self.tick);
        let body = &mut self.bodies[id.index()];
        let was_under_way = body.route.is_under_way();
        let old = core::mem::replace(&mut body.route, Route::new(cursor, errand));
        for (Cursor { path, index, .. }, change) in [(&old.cursor, -1), (&body.route.cursor, 1)] {
            self.flow
                .count(&lattice, path, index + 1..path.steps() + 1, change);
        }
        body.pause_until = 0.0;
        if body.route.errand.purpose == Purpose::Travel && body.is_settled() {
            (body.route.errand.purpose, body.arrival_tick) = (Purpose::Stay, tick + 1);
        }
        if !was_under_way {
            self.renew_seniority(id);
        }
        // A goal that keeps moving must not keep a held-up body from losing patience.
        if was_under_way && self[id].hold.is_some() {
            self[id].headway.least_left = self[id].route.cursor.cost_left();
        } else {
            self.reset_headway(id);
        }
        self.promote(id);
        self.wake_waiters(id);
    }

    /// Has a body stay where it is, with no order.
    pub fn dismiss(&mut self, id: BodyId) {
        let tile = self.lattice.pos(self[id].cell);
        self.assign(
            id,
            Cursor::new(Path::at(tile)),
            Errand::new(Purpose::Idle, tile.into(), self[id].cell),
        );
        self[id].hold = None;
    }

    /// Forbids the step onto the tile at `index` of a body's path, and all after it.
    pub fn bar_from(&mut self, id: BodyId, index: usize) {
        let route = &mut self[id].route;
        if core::mem::replace(&mut route.cursor.barred_from, index) != index {
            route.band = None;
            self.wake(id);
        }
    }

    /// Changes the way ahead of a body.
    pub fn splice(&mut self, id: BodyId, view: QueryView, splice: Splice) {
        let route = &mut self.bodies[id.index()].route;
        let old = &route.cursor;
        let (path, shared) = old
            .path
            .spliced(view, &route.errand.goal, old.index, splice);
        let mut new = Cursor::new(path);
        if splice.rejoin.is_some() {
            let barred = old.path.tiles().len() - old.barred_from;
            new.barred_from = new.barred_from.saturating_sub(barred).max(1);
        }
        let earlier = old.detour.filter(|_| old.excess() > Cost::ZERO);
        new.detour = Some(Detour {
            steps_after: earlier.map_or(shared, |earlier| earlier.steps_after.min(shared)),
            excess: old.excess() + new.cost_left() - old.cost_left(),
        });
        for (Cursor { path, index, .. }, change) in [(old, -1), (&new, 1)] {
            self.flow.count(
                &self.lattice,
                path,
                index + 1..path.steps() + 1 - shared,
                change,
            );
        }
        route.cursor = new;
        self.touch(id);
    }

    /// As [`Self::splice`], for a way that the body's progress is measured along from now on.
    pub fn redirect(&mut self, id: BodyId, view: QueryView, splice: Splice) {
        self.splice(id, view, splice);
        self[id].route.band = None;
        self[id].headway.least_left = self[id].route.cursor.cost_left();
        if self[id].is_settled() {
            self.note_progress(id);
        }
    }

    fn advance_cursor(&mut self, id: BodyId) {
        let route = &mut self.bodies[id.index()].route;
        let cursor = &mut route.cursor;
        cursor.index += 1;
        self.flow.count(
            &self.lattice,
            &cursor.path,
            cursor.index..cursor.index + 1,
            -1,
        );
        route.steps_to_survey = route.steps_to_survey.saturating_sub(1);
    }

    /// Replaces the place that a body has claimed.
    pub fn set_place(&mut self, id: BodyId, place: Option<Cell>) {
        let (old, footprint) = (
            core::mem::replace(&mut self[id].route.place, place),
            self[id].footprint,
        );
        for cell in old.into_iter().flat_map(|old| footprint.cells(old)) {
            if self.places.get(&cell) == Some(&id) {
                self.places.remove(&cell);
            }
        }
        (self.places).extend(
            place
                .into_iter()
                .flat_map(|new| footprint.cells(new))
                .map(|cell| (cell, id)),
        );
    }

    pub fn stop_awaiting(&mut self, id: BodyId) {
        if self[id].is_large() {
            self.awaited.retain(|_, waiter| *waiter != id);
        }
    }

    /// Puts a body just ahead of one with `precedence`.
    pub fn lend(&mut self, id: BodyId, precedence: Precedence) {
        self.loans += 1;
        self[id].loan = Some(Precedence {
            loan: self.loans,
            ..precedence
        });
    }

    /// Makes a body the most junior.
    pub fn renew_seniority(&mut self, id: BodyId) {
        let tie_break = FixedHasher.hash_one(self[id].cell.0) as u32;
        (self[id].seniority, self[id].loan) = (Reverse((self.tick, tie_break)), None);
    }

    pub fn reset_headway(&mut self, id: BodyId) {
        self[id].headway = Headway {
            least_left: self[id].route.cursor.cost_left(),
            next_try: self.clock + f64::from(self[id].conduct.patience),
            ..Headway::default()
        };
    }

    /// Takes note of the cell that a body has just reached.
    fn note_progress(&mut self, id: BodyId) {
        let left = self[id].route.cursor.cost_left();
        if left < self[id].headway.least_left || left == Cost::ZERO {
            self.reset_headway(id);
        }
        let (clock, tick, body) = (self.clock, self.tick, &mut self[id]);
        let (route, steps_left) = (&body.route, body.route.cursor.steps_left());
        if let Some((_, seconds)) = route.refuge.filter(|&(after, _)| steps_left <= after) {
            (body.route.refuge, body.loan, body.pause_until) = (None, None, clock + seconds);
        }
        if steps_left == 0 && body.route.errand.purpose == Purpose::Travel {
            (body.route.errand.purpose, body.arrival_tick) = (Purpose::Stay, tick);
        }
    }

    pub fn want_reroute(&mut self, id: BodyId, reason: Reason) {
        if self[id].wanted_reroute.is_none_or(|wanted| reason < wanted) {
            self[id].wanted_reroute = Some(reason);
            self.reroutes.insert((reason, self.tick, self[id].cell, id));
        }
    }
}

/// Time, and whose turn it is to choose.
impl Crowd {
    pub fn begin_tick(&mut self, seconds: f32) {
        (self.clock, self.tick) = (self.clock + f64::from(seconds), self.tick + 1);
        self.paces.begin_tick(seconds);
        for id in self.agenda.due(self.clock) {
            self.wake(id);
        }
    }

    pub fn begin_turn(&mut self, bodies: &[BodyId]) {
        self.tick += 1;
        for &id in bodies {
            self[id].has_turn = true;
            self.promote(id);
        }
    }

    /// Finishes the steps of `bodies`, and returns them.
    pub fn end_turn(&mut self, bodies: &[BodyId]) -> Vec<(BodyId, Hop)> {
        let finish = |&id: &BodyId| {
            self[id].has_turn = false;
            let hop = self[id].motion?.hop;
            self.finish_step(id, 0.0);
            Some((id, hop))
        };
        bodies.iter().filter_map(finish).collect()
    }

    /// Has a body choose again, if it is standing.
    pub fn wake(&mut self, id: BodyId) {
        if !self.agenda.is_ready(id) {
            self.promote(id);
        }
    }

    /// As [`Self::wake`], for a body whose precedence may have risen.
    pub fn promote(&mut self, id: BodyId) {
        if let Some(body) = self.get(id).filter(|body| body.motion.is_none()) {
            self.agenda.make_ready(id, body.precedence(self.clock));
        }
    }

    pub fn wake_waiters(&mut self, id: BodyId) {
        for waiter in core::mem::take(&mut self[id].waiters) {
            self.wake(waiter);
        }
    }

    /// Wakes `id` when `other` next moves or changes.
    pub fn watch(&mut self, id: BodyId, other: BodyId) {
        if !self[other].waiters.contains(&id) {
            self[other].waiters.push(id);
        }
    }

    /// The standing body of greatest precedence that has yet to choose.
    pub fn next_ready(&mut self) -> Option<BodyId> {
        let id = self
            .agenda
            .pop(|id| self.bodies[id.index()].precedence(self.clock))?;
        self.touch(id);
        Some(id)
    }

    pub fn touch(&mut self, id: BodyId) {
        self.touched.grow_and_insert(id.index());
    }

    /// The bodies that have chosen, moved or been given another route since this was last called.
    pub fn take_touched(&mut self) -> Vec<BodyId> {
        let touched = self
            .touched
            .ones()
            .filter(|&index| self.bodies.contains(index));
        let touched = touched.map(|index| BodyId(index as u32)).collect();
        self.touched.clear();
        touched
    }
}

/// Steps.
impl Crowd {
    /// Begins the next step of a body's route, which is `hop`, and takes `slowdown` times as long.
    pub fn begin_step(&mut self, id: BodyId, grid: &Grid, hop: Hop, slowdown: f32) {
        self.advance_cursor(id);
        let (body, mut leaders) = (&self[id], SmallVec::new());
        let (entered, left) = (
            body.entered(hop.from, hop.to),
            body.entered(hop.to, hop.from),
        );
        for leader in entered
            .iter()
            .flat_map(|&cell| self.holders.leavers.at(cell))
        {
            if let Some(Motion { hop: led, .. }) = self[leader].motion
                && (slowdown == 1.0 || body.conduct.squeeze_past(&self[leader].conduct).is_none())
            {
                leaders.push((leader, Lag::between(body.footprint.steps, hop, led)));
            }
        }
        for cell in left {
            self.holders.owners.remove(cell, id);
            self.holders.leavers.add(cell, id);
        }
        entered
            .into_iter()
            .for_each(|cell| self.holders.owners.add(cell, id));

        let body = &mut self[id];
        let (Cursor { path, index, .. }, errand) = (&body.route.cursor, &mut body.route.errand);
        let segment = TracedLine::default().segment(grid, path, *index);
        let origin = hop.dir.map_or(Vec2::ZERO, |dir| -dir.delta().as_vec2());
        let length = hop.dir.map_or(1.0, |_| grid.line_length(origin));
        let tempo = match body.conduct.control {
            Control::Walks { tempo, .. } => tempo,
            Control::Manual | Control::Frozen => Tempo::ByCost,
        };
        let effort = slowdown * tempo.effort((Cost(hop.cost).as_f32(), length), segment);
        errand.allowance = errand.allowance.map(|left| left - Cost(hop.cost));
        if body.route.is_under_way() {
            body.log.walked = body.log.walked + Cost(hop.cost);
        }
        body.log.links.extend(hop.dir.is_none().then_some(hop));
        let start_offset = core::mem::replace(
            &mut body.offset,
            segment.map_or(Vec2::ZERO, |it| it.end_offset),
        );
        (body.cell, body.hold) = (hop.to, None);
        self.set_motion(
            id,
            Motion {
                hop,
                origin,
                start_offset,
            },
            effort,
            leaders,
        );
        self.wake_waiters(id);
    }

    /// Begins `hop`, whatever the grid says, and has the body stay where it leads.
    pub fn force_step(&mut self, id: BodyId, grid: &Grid, hop: Hop) {
        self.dismiss(id);
        let splice = Splice {
            start: hop.from,
            hops: &[hop],
            rejoin: None,
            exact: 1,
        };
        self.redirect(id, QueryView::plain(&grid.costmap), splice);
        self[id].spare_time = (0, 0.0);
        self.begin_step(id, grid, hop, 1.0);
    }

    /// Has a standing body come to the centre of its cell from `origin`.
    pub fn approach(&mut self, id: BodyId, origin: Vec2, effort: f32) {
        self[id].spare_time = (0, 0.0);
        let cell = self[id].cell;
        let hop = Hop {
            from: cell,
            to: cell,
            dir: None,
            cost: 0,
        };
        self.set_motion(
            id,
            Motion {
                hop,
                origin,
                start_offset: Vec2::ZERO,
            },
            effort,
            SmallVec::new(),
        );
    }

    fn set_motion(
        &mut self,
        id: BodyId,
        motion: Motion,
        effort: f32,
        leaders: SmallVec<[(BodyId, Lag); 2]>,
    ) {
        let (tick, whole, body) = (
            self.tick,
            self.paces.seconds(),
            &mut self.bodies[id.index()],
        );
        let seconds = match core::mem::take(&mut body.spare_time) {
            (then, spare) if then == tick => Some(spare),
            // One that arrived on the last tick and is sent on at once loses no time.
            (then, spare) if then + 1 == tick && body.arrival_tick == then => {
                Some(whole + spare.min(whole))
            }
            _ => None,
        };
        (body.motion, body.log.has_moved) = (Some(motion), true);
        self.paces.begin(id, effort, seconds, leaders.into_iter());
        self.agenda.set_alarm(id, f64::INFINITY);
        self.touch(id);
    }

    /// Moves on the steps that have not had this tick's time.
    pub fn advance(&mut self) {
        for (id, seconds) in self.paces.advance() {
            self.finish_step(id, seconds);
        }
    }

    fn finish_step(&mut self, id: BodyId, spare_seconds: f32) {
        self[id].spare_time = (self.tick, spare_seconds);
        self.end_motion(id);
        self.note_progress(id);
        self.wake(id);
        self.wake_waiters(id);
    }

    fn end_motion(&mut self, id: BodyId) {
        if let Some(Motion { hop, .. }) = self[id].motion.take() {
            self[id].log.has_moved = true;
            self.paces.end(id);
            self.touch(id);
            for cell in self[id].entered(hop.to, hop.from) {
                self.holders.leavers.remove(cell, id);
            }
        }
    }
}

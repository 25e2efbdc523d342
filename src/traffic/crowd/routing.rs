//! Giving bodies routes, changing those, and keeping track of their progress.

use core::cmp::Reverse;

use crate::{
    grid::{Cell, Cost},
    route::{Path, QueryView, Splice},
    traffic::{
        BodyId, Crowd, Cursor, Detour, Errand, Headway, Precedence, Purpose, Reason, Route, noise,
    },
};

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
        // A smoothed path is drawn again beyond where it is rejoined.
        route.band.take_if(|band| band.steps_after > shared);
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

    /// Makes the cell that a body stands on its place.
    pub fn stop_here(&mut self, id: BodyId, view: QueryView) {
        let start = self[id].cell;
        self.redirect(
            id,
            view,
            Splice {
                start,
                hops: &[],
                rejoin: None,
                exact: 0,
            },
        );
        self.set_place(id, Some(start));
        (self[id].hold, self[id].loan) = (None, None);
        self.wake_waiters(id);
    }

    pub(crate) fn advance_cursor(&mut self, id: BodyId) {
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
        let tie_break = noise([self[id].cell.0.into()]) as u32;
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
    pub(crate) fn note_progress(&mut self, id: BodyId) {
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

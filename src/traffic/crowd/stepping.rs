//! Beginning and ending steps.

use bevy::math::Vec2;
use smallvec::SmallVec;

use crate::{
    grid::{Cost, Grid},
    route::{Hop, QueryView, Splice, TracedLine},
    traffic::{BodyId, Control, Crowd, Cursor, Lag, Motion, Tempo},
};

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
            Control::Manual | Control::Halted | Control::Frozen => Tempo::ByCost,
        };
        let effort = slowdown * tempo.effort((Cost(hop.cost).as_f32(), length), segment);
        errand.allowance = errand.allowance.map(|left| left - Cost(hop.cost));
        if body.route.is_under_way() {
            body.log.walked = body.log.walked + Cost(hop.cost);
        }
        body.log.links.extend(hop.dir.is_none().then_some(hop));
        body.log
            .left
            .extend(body.conduct.is_watched.then_some(hop.from));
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
        self[id].spare_time = None;
        self.begin_step(id, grid, hop, 1.0);
    }

    /// Has a standing body come to the centre of its cell from `origin`.
    pub fn approach(&mut self, id: BodyId, origin: Vec2, effort: f32) {
        self[id].spare_time = None;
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
        let seconds = match body.spare_time.take() {
            Some((then, spare)) if then == tick => Some(spare),
            // One that arrived on the last tick and is sent on at once loses no time.
            Some((then, spare)) if then + 1 == tick && body.arrival_tick == then => {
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

    pub(crate) fn finish_step(&mut self, id: BodyId, spare_seconds: f32) {
        self[id].spare_time = Some((self.tick, spare_seconds));
        self.end_motion(id);
        self.note_progress(id);
        self.wake(id);
        self.wake_waiters(id);
    }

    pub(crate) fn end_motion(&mut self, id: BodyId) {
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

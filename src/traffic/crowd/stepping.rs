//! Beginning and ending steps.

use bevy::math::Vec2;
use smallvec::SmallVec;

use crate::{
    grid::{Cost, Dir, Grid},
    route::{Hop, QueryView, Splice, TracedLine},
    traffic::{BodyId, Control, Crowd, Cursor, Lag, Motion, Tempo},
};

/// How far a point of a step may be from its line, in tiles.
const ROUNDING: f32 = 0.01;
const LONGEST_RING: usize = 256;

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
        if self.resume_step(id, origin, effort).is_some() {
            return;
        }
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

    /// Takes `origin` for a point of a step, as it is after a load, so that the body keeps its distance from those
    /// before and behind it. It is not one if it is off the lines to the neighbours.
    fn resume_step(&mut self, id: BodyId, origin: Vec2, effort: f32) -> Option<()> {
        let (to, left) = (self[id].cell, origin.abs().max_element());
        let line = (-origin / left).round();
        let dir = Dir::towards(line.as_ivec2());
        let is_on_line = left <= 1.0 + ROUNDING && (line * left + origin).length() < ROUNDING;
        (is_on_line && self[id].footprint.steps.dirs.has(dir)).then_some(())?;

        let hop = Hop {
            from: self.lattice.shifted(to, -dir.delta())?,
            to,
            dir: Some(dir),
            cost: 0,
        };
        self.set_motion(
            id,
            Motion {
                hop,
                origin: -line,
                start_offset: Vec2::ZERO,
            },
            effort / left,
            SmallVec::new(),
        );
        self.paces.set_progress(id, (1.0 - left).max(0.0));
        let mut pairs: Vec<_> = self.leaders_of(id).map(|leader| (id, leader)).collect();
        for cell in self[id].entered(to, hop.from) {
            self.holders.leavers.add(cell, id);
            pairs.extend(self.holders.owners.at(cell).map(|follower| (follower, id)));
        }
        // Bodies that the game has put in a ring would wait for one another for ever.
        let mut chain =
            core::iter::successors(self.leaders_of(id).next(), |&it| self.leaders_of(it).next());
        if chain.by_ref().take(LONGEST_RING).any(|it| it == id) {
            return Some(());
        }
        for (follower, leader) in pairs {
            if let Some((behind, ahead)) = self[follower].motion.zip(self[leader].motion)
                && self.paces.progress(follower) <= self.paces.progress(leader) + ROUNDING
            {
                self.paces.follow(
                    follower,
                    leader,
                    Lag::between(self[id].footprint.steps, behind.hop, ahead.hop),
                );
            }
        }
        Some(())
    }

    /// The bodies that are leaving the cells which a body's step enters.
    fn leaders_of(&self, id: BodyId) -> impl Iterator<Item = BodyId> {
        let entered = self[id]
            .motion
            .map(|motion| self[id].entered(motion.hop.from, motion.hop.to));
        entered
            .into_iter()
            .flatten()
            .flat_map(|cell| self.holders.leavers.at(cell))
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

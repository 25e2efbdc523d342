//! The bodies on one map, and the tables that are kept in step with them.

mod agenda;
mod band;
mod body;
mod clearance;
mod conduct;
mod flow;
mod holders;
mod motion;
mod noise;
mod route;
mod routing;
mod stepping;

use core::ops::{Index, IndexMut};
use std::collections::{BTreeSet, VecDeque};

use bevy::{math::Vec2, platform::collections::HashMap};
use fixedbitset::FixedBitSet;
use slab::Slab;

pub use self::conduct::*;
pub(crate) use self::{
    agenda::*, band::*, body::*, clearance::*, flow::*, holders::*, motion::*, noise::*, route::*,
};
use crate::{
    grid::{Cell, Lattice},
    route::Hop,
};

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Crowd {
    pub lattice: Lattice,
    bodies: Slab<Body>,
    pub holders: Holders,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub flow: FlowTable,
    /// The cells claimed as places within flexible goals.
    pub places: HashMap<Cell, BodyId>,
    /// The cells that large bodies are waiting to have all at once.
    pub awaited: HashMap<Cell, BodyId>,
    pub paces: Paces,
    pub agenda: Agenda,
    /// Those that have chosen or moved since the caller last asked.
    #[cfg_attr(feature = "serde", serde(with = "crate::serde_with::bits"))]
    touched: FixedBitSet,
    /// Those that want another route, most pressing first.
    pub reroutes: BTreeSet<(Reason, u64, Cell, BodyId)>,
    /// Those whose search is too long for one tick.
    pub long_reroutes: VecDeque<(BodyId, Reason)>,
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
            long_reroutes: VecDeque::new(),
            clock: 0.0,
            tick: 1,
            loans: 0,
        }
    }

    /// Follows the map's area as it slides. `lattice` must share its cells with the one before.
    pub fn slide_to(&mut self, lattice: Lattice) {
        if core::mem::replace(&mut self.lattice, lattice) != lattice {
            self.bodies
                .iter_mut()
                .for_each(|(_, body)| body.footprint.lattice = lattice);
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

/// Checkpoints.
impl Crowd {
    /// Drops what a checkpoint does not hold.
    pub fn settle(&mut self) {
        // The number that a new body gets then depends only on those that are taken.
        self.bodies = core::mem::take(&mut self.bodies).into_iter().collect();
        self.bodies
            .iter_mut()
            .for_each(|(_, body)| body.route.band = None);
    }

    /// A copy without the flow table, which is as large as the map.
    pub fn saved(&mut self) -> Self {
        let flow = core::mem::take(&mut self.flow);
        let copy = self.clone();
        self.flow = flow;
        copy
    }

    /// The crowd that was [saved](Self::saved).
    pub fn restored(mut self) -> Self {
        self.flow = FlowTable::new(&self.lattice);
        for (_, body) in &self.bodies {
            let Cursor { path, index, .. } = &body.route.cursor;
            self.flow
                .count(&self.lattice, path, index + 1..path.steps() + 1, 1);
        }
        self
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = (BodyId, &mut Body)> {
        self.bodies
            .iter_mut()
            .map(|(index, body)| (BodyId(index as u32), body))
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
        let steps = bodies.iter().filter_map(finish).collect();
        self.paces.forget_ended();
        steps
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

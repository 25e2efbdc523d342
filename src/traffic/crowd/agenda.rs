//! Which bodies are to choose, and when.

use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use crate::traffic::{BodyId, Precedence};

#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Agenda {
    /// An entry is void unless its body is ready.
    queue: BinaryHeap<(Precedence, BodyId)>,
    #[cfg_attr(feature = "serde", serde(with = "crate::serde_with::bits"))]
    ready: FixedBitSet,
    /// When each body next chooses, unless something wakes it sooner.
    alarms: Vec<f64>,
}

impl Agenda {
    pub fn is_ready(&self, body: BodyId) -> bool {
        self.ready.contains(body.index())
    }

    pub fn make_ready(&mut self, body: BodyId, precedence: Precedence) {
        self.set_alarm(body, f64::INFINITY);
        self.ready.insert(body.index());
        self.queue.push((precedence, body));
    }

    /// Makes a body not ready.
    pub fn set_alarm(&mut self, body: BodyId, time: f64) {
        if body.index() >= self.alarms.len() {
            self.alarms.resize(body.index() + 1, f64::INFINITY);
            self.ready.grow(body.index() + 1);
        }
        self.ready.remove(body.index());
        self.alarms[body.index()] = time;
    }

    pub fn due(&self, clock: f64) -> Vec<BodyId> {
        let due = (0..)
            .zip(&self.alarms)
            .filter(|&(_, &alarm)| alarm <= clock);
        due.map(|(number, _)| BodyId(number)).collect()
    }

    /// The ready body of greatest precedence, which may have fallen since it was queued.
    pub fn pop(&mut self, precedence: impl Fn(BodyId) -> Precedence) -> Option<BodyId> {
        loop {
            let (queued_with, body) = self.queue.pop()?;
            if !self.is_ready(body) {
                continue;
            }
            match precedence(body) {
                now if now < queued_with => self.queue.push((now, body)),
                _ => {
                    self.ready.remove(body.index());
                    return Some(body);
                }
            }
        }
    }
}

//! Priority inheritance with backtracking: a body that wants an owned cell has the owner choose
//! next, and a chain of such steps is taken only if it ends on a free cell.

use smallvec::SmallVec;

use crate::{
    grid::{Cell, Cost},
    route::{Hop, QueryView, Splice},
    traffic::{
        Body, BodyId, CALM_SETBACKS, Candidate, Crowd, Headway, Hold, Options, Precedence,
        Prospect, Purpose, Scene, Urgency, can_exchange, corners, crossing, end_holder,
        exchange_places, has_fork_behind, is_immovable, is_oncoming, is_ousting, may_yield,
        options, owners_at, prospect, refresh_band,
    },
};

/// The most bodies that one push tries to move. Tuned on the crowd maps.
const MOST_VISITED: usize = 64;
/// A body that backs out this often without getting nearer gives up its seniority.
const MOST_RETREATS: u32 = 24;
/// A moved body pauses for a step's time, doubled for each time that it has lately been moved, up
/// to this many. It forgets after twice the longest pause.
const MOST_DOUBLINGS: u32 = 4;
/// One with no order stays where it is put, once it has been moved this often.
const MOST_RETURNS: u32 = 3;

#[derive(Clone, Copy)]
struct Move {
    body: BodyId,
    hop: Hop,
}

/// One body's attempt to take a step.
pub(crate) struct Push<'s, 'a, 'g> {
    scene: &'s mut Scene<'a, 'g>,
    root: BodyId,
    precedence: Precedence,
    /// Each move comes before those that make room for it.
    plan: SmallVec<[Move; 4]>,
    visited: SmallVec<[BodyId; 8]>,
    /// A body that backs out, and the one that it draws after it.
    swaps: SmallVec<[(BodyId, BodyId); 1]>,
    /// Those met that want to come out the way that they were pushed from.
    trapped: SmallVec<[BodyId; 2]>,
    /// Those met that could not be moved now, and may be later.
    busy: SmallVec<[BodyId; 4]>,
}

impl<'s, 'a, 'g> Push<'s, 'a, 'g> {
    pub fn new(scene: &'s mut Scene<'a, 'g>, root: BodyId) -> Self {
        Self {
            precedence: scene.crowd[root].precedence(scene.crowd.clock),
            scene,
            root,
            plan: SmallVec::new(),
            visited: SmallVec::new(),
            swaps: SmallVec::new(),
            trapped: SmallVec::new(),
            busy: SmallVec::new(),
        }
    }

    /// Begins the root's best step that can be made room for. If there is none, returns the bodies
    /// whose moving may yet make room.
    pub fn run(mut self) -> Result<(), SmallVec<[BodyId; 4]>> {
        let has_plan = self.find_step(self.root, None);
        self.scene.budget.charge(self.visited.len() as u64);
        if has_plan && self.commit() {
            return Ok(());
        }
        // Those shut in a dead end must come out first.
        if self.busy.is_empty() && self.precedence.urgency >= Urgency::Passive {
            for id in self.trapped {
                self.scene.crowd.lend(id, self.precedence);
                // One that has just failed in the same way tries again in its own time.
                if !matches!(self.scene.crowd[id].hold, Some((Hold::ShutIn(_), _))) {
                    self.scene.crowd.promote(id);
                }
            }
        }
        Err(self.busy)
    }

    fn find_step(&mut self, id: BodyId, pusher: Option<BodyId>) -> bool {
        self.visited.push(id);
        let Some(ground) = self.scene.ground(id) else {
            return false;
        };
        let next = next_hop(&self.scene.crowd[id], ground.view());
        let Options {
            mut candidates,
            waiting,
        } = options(self.scene, id, &ground, next, pusher.as_slice());
        let crowd = &*self.scene.crowd;
        let mut wants_out = pusher.is_some_and(|pusher| is_oncoming(crowd, id, pusher));

        let facing = next.and_then(|next| Some((next, self.futile_push(id, ground.view(), next)?)));
        let mut drawn = None;
        if let Some((next, (other, prospect))) = facing {
            let has_fork = has_fork_behind(crowd, ground.view(), id, next.to);
            // With no fork, it can still arrive by pushing the other beyond its goal.
            if has_fork || prospect == Prospect::DeadEnd || !crowd[id].route.is_under_way() {
                drawn = has_fork.then_some(other);
                wants_out |= has_fork;
                self.trapped.extend(
                    (is_oncoming(crowd, id, other)
                        && (crowd[other].route.is_under_way() || !crowd[id].route.is_under_way()))
                    .then_some(other),
                );
                if has_fork {
                    let pushers: SmallVec<[_; 2]> = pusher.into_iter().chain([other]).collect();
                    candidates = options(self.scene, id, &ground, Some(next), &pushers).candidates;
                }
                // One that is pushed goes on as a last resort.
                candidates.sort_by_key(|candidate| candidate.hop == next);
                candidates.retain(|candidate| candidate.hop != next || pusher.is_some());
            }
        }
        if pusher.is_some()
            && wants_out
            && (self.scene.crowd[id].route.is_under_way()
                || self.precedence.urgency == Urgency::Passive)
        {
            self.trapped.push(id);
        }
        for Candidate { hop, score } in candidates {
            let is_own = Some(hop) == next;
            if is_ousting(self.scene.crowd, ground.view(), self.root, id, hop) {
                continue;
            }
            if pusher.is_none() && drawn.is_none() && !is_own && score > waiting {
                continue;
            }
            if is_own && exchange_places(self.scene.crowd, id, ground.view(), hop).is_some() {
                refresh_band(self.scene, id, &ground);
            }
            if self.try_step(Move { body: id, hop }) {
                self.swaps
                    .extend(drawn.filter(|_| !is_own).map(|other| (id, other)));
                return true;
            }
        }
        false
    }

    /// The body on the next cell, if it would be pushed to no purpose.
    fn futile_push(&self, id: BodyId, view: QueryView, next: Hop) -> Option<(BodyId, Prospect)> {
        let crowd = &*self.scene.crowd;
        let other = crowd.holders.owners.first(next.to)?;
        if crowd[id].is_large()
            || crowd[other].is_large()
            || self.visited.contains(&other)
            || !self.can_move(other)
            || can_exchange(crowd, id, other)
        {
            return None;
        }
        // In a pocket that the rules cannot sort out, it draws others out at random.
        let Headway { setbacks, .. } = crowd[id].headway;
        if setbacks > CALM_SETBACKS && crowd[id].noise((setbacks / 4).into()).is_multiple_of(2) {
            return Some((other, Prospect::Overshoots));
        }
        let prospect = prospect(crowd, view, id, other, 1);
        (prospect != Prospect::Clears).then_some((other, prospect))
    }

    fn can_move(&self, id: BodyId) -> bool {
        is_pushable(self.scene.crowd, self.root, self.precedence, id)
    }

    /// Adds `step` to the plan, with whatever makes room for it.
    fn try_step(&mut self, step: Move) -> bool {
        let crowd = &*self.scene.crowd;
        let covered = crowd[step.body].footprint.cells(step.hop.to);
        let collides = |planned: &Move| {
            let ends = [planned.hop.from, planned.hop.to];
            let crosses = corners(&crowd[step.body].footprint, step.hop)
                .is_some_and(|[a, b]| ends == [a, b] || ends == [b, a]);
            crosses
                || crowd[planned.body]
                    .footprint
                    .cells(planned.hop.to)
                    .iter()
                    .any(|cell| covered.contains(cell))
        };
        if self.plan.iter().any(collides) {
            return false;
        }
        let mut owners: SmallVec<[BodyId; 4]> = owners_at(crowd, step.body, step.hop.to).collect();
        let unmoved = owners
            .iter()
            .copied()
            .find(|&other| !self.can_move(other) || self.visited.contains(&other));
        let awaiting = || senior_awaiting(crowd, step.body, self.precedence, step.hop.to);
        if let Some(other) = unmoved
            .or_else(|| crossing(crowd, step.body, step.hop))
            .or_else(awaiting)
        {
            let is_busy =
                !self.visited.contains(&other) && !is_immovable(crowd, &crowd[self.root], other);
            self.busy
                .extend((is_busy && !self.busy.contains(&other)).then_some(other));
            return false;
        }
        if self.visited.len() + owners.len() > MOST_VISITED && !owners.is_empty() {
            return false;
        }
        let before = (self.plan.len(), self.swaps.len());
        self.plan.push(step);
        owners.dedup();
        for other in owners {
            let is_planned = self.plan.iter().any(|planned| planned.body == other);
            if !is_planned
                && (self.visited.contains(&other) || !self.find_step(other, Some(step.body)))
            {
                self.plan.truncate(before.0);
                self.swaps.truncate(before.1);
                return false;
            }
        }
        true
    }

    /// Returns whether the root has begun its step.
    fn commit(&mut self) -> bool {
        let plan = core::mem::take(&mut self.plan);
        for step in plan.iter().rev() {
            if !take_step(self.scene, step.body, step.hop, step.body != self.root) {
                return false;
            }
        }
        for (id, drawn) in core::mem::take(&mut self.swaps) {
            self.draw(id, drawn);
        }
        true
    }

    /// Has `drawn` follow `id`, which has begun to back out.
    fn draw(&mut self, id: BodyId, drawn: BodyId) -> Option<()> {
        let crowd = &mut *self.scene.crowd;
        crowd[id].headway.retreats += 1;
        if crowd[id].headway.retreats.is_multiple_of(MOST_RETREATS) {
            crowd.renew_seniority(id);
        }
        let vacated = crowd[id]
            .motion
            .as_ref()
            .filter(|_| crowd[drawn].motion.is_none())?
            .hop
            .from;
        let ground = self.scene.ground(drawn)?;
        let next = next_hop(&self.scene.crowd[drawn], ground.view());
        let candidates = options(self.scene, drawn, &ground, next, &[id]).candidates;
        let hop = candidates.iter().find(|it| it.hop.to == vacated)?.hop;
        (is_clear(self.scene.crowd, drawn, hop) && take_step(self.scene, drawn, hop, true))
            .then_some(())
    }
}

/// Whether `root`, which chooses with `precedence`, may move the body `id` now.
pub(crate) fn is_pushable(crowd: &Crowd, root: BodyId, precedence: Precedence, id: BodyId) -> bool {
    let other = &crowd[id];
    other.motion.is_none()
        && other.is_mobile()
        && other.arrival_tick < crowd.tick
        && other.resistance(crowd.clock) < precedence
        && may_yield(crowd, &crowd[root], id)
        // There is no use in pushing towards a tile that is taken.
        && (other.route.errand.goal != crowd[root].route.errand.goal
            || other.route.errand.is_flexible()
            || end_holder(crowd, root).is_none())
}

/// A large body of greater precedence that is waiting for a cell which `id` would enter at `to`.
fn senior_awaiting(crowd: &Crowd, id: BodyId, precedence: Precedence, to: Cell) -> Option<BodyId> {
    if crowd.awaited.is_empty() {
        return None;
    }
    let is_senior = |&waiter: &BodyId| {
        crowd[waiter].motion.is_none() && crowd[waiter].resistance(crowd.clock) > precedence
    };
    let waiter = |cell: &Cell| crowd.awaited.get(cell).copied().filter(is_senior);
    let is_leaving = crowd[id]
        .footprint
        .cells(crowd[id].cell)
        .iter()
        .any(|cell| waiter(cell).is_some());
    crowd[id]
        .entered(crowd[id].cell, to)
        .iter()
        .find_map(waiter)
        .filter(|_| !is_leaving)
}

/// Whether a body can take `hop` with nobody making way.
#[inline]
pub(crate) fn is_clear(crowd: &Crowd, id: BodyId, hop: Hop) -> bool {
    owners_at(crowd, id, hop.to).next().is_none()
        && crossing(crowd, id, hop).is_none()
        && (crowd.awaited.is_empty()
            || senior_awaiting(crowd, id, crowd[id].precedence(crowd.clock), hop.to).is_none())
}

/// The next step of a body's route, if it is still allowed.
#[inline]
pub(crate) fn next_hop(body: &Body, view: QueryView) -> Option<Hop> {
    body.route
        .cursor
        .hops(&view.costmap.lattice)
        .next()?
        .on(view)
}

/// Begins `hop`, which is clear, having first made it part of the body's route. Returns whether it could.
fn take_step(scene: &mut Scene, id: BodyId, hop: Hop, is_pushed: bool) -> bool {
    let Some(ground) = scene.ground(id) else {
        return false;
    };
    let (crowd, view) = (&mut *scene.crowd, ground.view());
    let body = &crowd[id];
    if next_hop(body, view) != Some(hop) {
        let band = body.route.band.as_ref();
        let Some((band, hops)) =
            band.and_then(|band| Some((band, band.descend(crowd, body, view, hop)?)))
        else {
            return false;
        };
        let rejoin = Some(band.end_index(&body.route.cursor));
        let was_settled = body.is_settled();
        crowd[id].headway.setbacks += 1;
        crowd.splice(
            id,
            view,
            Splice {
                start: hop.from,
                hops: &hops,
                rejoin,
                exact: 2,
            },
        );
        if is_pushed && !crowd[id].route.is_under_way() {
            note_displacement(crowd, id, view, hop, was_settled);
        }
    }
    crowd.begin_step(id, ground.grid, hop, 1.0);
    true
}

/// Has a body that is being moved from its place by `hop` pause before it goes back.
fn note_displacement(crowd: &mut Crowd, id: BodyId, view: QueryView, hop: Hop, was_settled: bool) {
    let (clock, step_time) = (crowd.clock, crowd[id].conduct.step_time());
    let (mut count, last) = crowd[id].displacements;
    if clock - last > step_time * f64::from(2 << MOST_DOUBLINGS) {
        count = 0;
    }
    if was_settled {
        count += 1;
        crowd.renew_seniority(id);
    }
    let pause =
        f64::from(1 << count.saturating_sub(1).min(MOST_DOUBLINGS)) + Cost(hop.cost).as_f64();
    (crowd[id].displacements, crowd[id].pause_until) = ((count, clock), clock + step_time * pause);
    if count >= MOST_RETURNS && crowd[id].route.errand.purpose == Purpose::Idle {
        crowd.splice(
            id,
            view,
            Splice {
                start: hop.from,
                hops: &[hop],
                rejoin: None,
                exact: 1,
            },
        );
        crowd[id].route.band = None;
    }
}

//! The bodies that another cannot hope to move.

use crate::{
    grid::Cell,
    traffic::{Body, BodyId, Crowd, Hold, Purpose, Stance, Urgency},
};

/// A body looks at who holds its goal from this many steps away.
pub(crate) const APPROACH: usize = 3;
/// How far along its route a body looks for what blocks the one ahead of it.
const LONGEST_QUEUE: usize = 256;

/// Whether `other` stands, and will never make way for `body`.
pub(crate) fn is_immovable(crowd: &Crowd, body: &Body, id: BodyId) -> bool {
    let other = &crowd[id];
    let is_about_to_choose = crowd.agenda.is_ready(id)
        && other.is_mobile()
        && other.route.cursor.open_steps() > 0
        && !other.is_stalled();
    other.motion.is_none() && !is_about_to_choose && !may_yield(crowd, body, id)
}

/// Whether the body `id` ever makes way for `body`, or goes on of its own accord.
pub(crate) fn may_yield(crowd: &Crowd, body: &Body, id: BodyId) -> bool {
    let other = &crowd[id];
    let outranks = || {
        let (own, resistance) = (body.precedence(crowd.clock), other.resistance(crowd.clock));
        resistance.rank > own.rank && resistance.urgency < Urgency::Active
    };
    body.conduct.squeeze_past(&other.conduct).is_some()
        || (other.conduct.team == body.conduct.team
            && other.is_mobile()
            && other.conduct.stance != Stance::HoldsGround
            && body.route.errand.prey != Some(id)
            && !outranks())
}

/// The others that own the cells which `id` would cover at `cell`.
#[inline]
pub(crate) fn owners_at(crowd: &Crowd, id: BodyId, cell: Cell) -> impl Iterator<Item = BodyId> {
    let cells = crowd[id].entered(crowd[id].cell, cell);
    cells
        .into_iter()
        .flat_map(|cell| crowd.holders.owners.at(cell))
}

pub(crate) fn immovable_at(crowd: &Crowd, id: BodyId, cell: Cell) -> Option<BodyId> {
    owners_at(crowd, id, cell).find(|&other| is_immovable(crowd, &crowd[id], other))
}

/// The body that has a better claim to the end of this one's route, and stands there.
pub(crate) fn end_holder(crowd: &Crowd, id: BodyId) -> Option<BodyId> {
    let body = &crowd[id];
    let errand = &body.route.errand;
    let holds = |&other: &BodyId| {
        let theirs = &crowd[other].route.errand;
        let has_claim = match (errand.purpose, theirs.purpose) {
            (Purpose::Transit, _) => return false,
            (Purpose::Travel, Purpose::Idle) => false,
            (Purpose::Travel, _) => errand.is_flexible() || !theirs.is_flexible(),
            (Purpose::Stay, Purpose::Idle) => false,
            (Purpose::Stay | Purpose::Idle, _) => true,
        };
        (has_claim && crowd[other].is_settled()) || is_immovable(crowd, body, other)
    };
    owners_at(crowd, id, body.end()).find(holds)
}

/// What keeps a body from stepping onto `next` with any hope: one that will not move from there or
/// from its goal close by, or one further on its route that the body ahead is blocked by.
pub(crate) fn obstruction(crowd: &Crowd, id: BodyId, next: Cell) -> Option<BodyId> {
    let body = &crowd[id];
    let near_end = || end_holder(crowd, id).filter(|_| body.route.cursor.steps_left() <= APPROACH);
    let inherited = |ahead: BodyId| {
        let Some((Hold::Blocked(cause), _)) = crowd[ahead].hold else {
            return None;
        };
        let mut cells = body.route.cursor.cells(&crowd.lattice).take(LONGEST_QUEUE);
        let is_on_route = |cell| owners_at(crowd, id, cell).any(|owner| owner == cause);
        let is_in_the_way = crowd.get(cause).is_some()
            && is_immovable(crowd, body, cause)
            && cells.any(is_on_route);
        (is_in_the_way || end_holder(crowd, id) == Some(cause)).then_some(cause)
    };
    (immovable_at(crowd, id, next).or_else(near_end))
        .or_else(|| owners_at(crowd, id, next).find_map(inherited))
}

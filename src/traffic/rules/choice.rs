//! What a standing body does: step, make room, go round or wait.

use crate::{
    route::{Hop, QueryView},
    traffic::{
        BodyId, CALM_SETBACKS, Control, Crowd, Hold, Purpose, Push, Reason, Scene, ask_to_evade,
        claim_place, crossing, deeper_follower, delay_behind, end_holder, immovable_at, is_clear,
        is_content, is_narrow, is_oncoming, next_hop, obstruction, owners_at, survey_traffic,
    },
};

/// The longest that a waiting body sleeps, in seconds, if nothing that it waits for moves.
const LONGEST_SLEEP: f64 = 2.0;
/// The wait between tries doubles up to this many times.
const MOST_DOUBLINGS: u32 = 7;
/// A body that may squeeze does so once it has backed out this often.
const RETREATS_BEFORE_SQUEEZING: u32 = 2;
/// One that is set back this often without getting nearer stands for so many seconds between tries.
const HOPELESS_SETBACKS: u32 = 256;
const BREAK: f64 = 30.0;

/// Lets each ready body choose, in order of precedence. Returns whether any began a step.
pub(crate) fn choose_all(scene: &mut Scene) -> bool {
    let mut has_stepped = false;
    while let Some(id) = scene.crowd.next_ready() {
        choose(scene, id);
        has_stepped |= scene.crowd[id].motion.is_some();
    }
    has_stepped
}

fn choose(scene: &mut Scene, id: BodyId) -> Option<()> {
    scene.crowd.stop_awaiting(id);
    let was_held = core::mem::take(&mut scene.crowd[id].is_held);
    let body = &scene.crowd[id];
    if body.route.cursor.open_steps() == 0
        || matches!(body.conduct.control, Control::Halted | Control::Frozen)
    {
        set_hold(scene.crowd, id, None);
        claim_place(scene.crowd, id);
        return None;
    }
    let ground = scene.ground(id)?;
    let Some(hop) = next_hop(&scene.crowd[id], ground.view()) else {
        give_up(scene.crowd, id);
        return None;
    };
    let is_held = scene.is_held(id, hop);
    let crowd = &mut *scene.crowd;
    // One that has only made way does not ask to be let back.
    if is_content(crowd, id, ground.view(), hop) || (is_held && !crowd[id].route.is_under_way()) {
        crowd.stop_here(id, ground.view());
        return None;
    }
    if crowd[id].is_pausing(crowd.clock) {
        crowd.agenda.set_alarm(id, crowd[id].pause_until);
        set_hold(crowd, id, None);
        return None;
    }
    claim_place(crowd, id);
    if is_held {
        (crowd[id].is_held, crowd[id].hold) = (true, None);
        crowd.agenda.set_alarm(id, crowd.clock);
        if !was_held {
            crowd.wake_waiters(id);
        }
        return None;
    }
    if !crowd[id].is_mobile() {
        let ahead = owners_at(crowd, id, hop.to).next();
        match ahead {
            Some(other) => wait_behind(crowd, id, other, hop),
            None => set_hold(crowd, id, None),
        }
        return None;
    }
    look_ahead(crowd, ground.view(), id);
    let precedence = crowd[id].precedence(crowd.clock);
    if let Some(other) =
        deeper_follower(crowd, ground.view(), id, hop).filter(|_| crowd[id].hold.is_none())
    {
        crowd[other].pause_until = 0.0;
        crowd.lend(other, precedence);
        crowd.promote(other);
        wait(crowd, id, Some(Hold::Queuing(other)), false);
        return None;
    }
    let is_clear = is_clear(crowd, id, hop);
    if is_clear && (scene.budget.is_spent() || delay_behind(crowd, id, hop) == 0) {
        crowd.begin_step(id, ground.grid, hop, 1.0);
    } else if let Some(cause) = obstruction(crowd, id, hop.to).filter(|_| !is_clear) {
        wait_behind(crowd, id, cause, hop);
    } else if let Some(slowdown) = squeeze(crowd, id, ground.view(), hop) {
        crowd.begin_step(id, ground.grid, hop, slowdown);
    } else if let Some(other) = settled_in_way(crowd, id, hop).filter(|_| crowd[id].hold.is_none())
    {
        crowd.want_reroute(id, Reason::HeldUp);
        wait(crowd, id, Some(Hold::Queuing(other)), true);
    } else if takes_a_break(crowd, id) {
        let ahead = owners_at(crowd, id, hop.to).next();
        wait(crowd, id, ahead.map(Hold::ShutIn), true);
    } else if scene.budget.is_spent() {
        crowd.agenda.set_alarm(id, crowd.clock);
    } else {
        make_room(scene, id, hop);
    }
    Some(())
}

/// A settled body at `hop` that is worth going round, as it or `id` is large and slow to make way.
fn settled_in_way(crowd: &Crowd, id: BodyId, hop: Hop) -> Option<BodyId> {
    owners_at(crowd, id, hop.to).find(|&other| {
        crowd[other].is_settled() && (crowd[id].is_large() || crowd[other].is_large())
    })
}

/// Whether a body has tried so long to get past others that there may be no way, and stands instead.
fn takes_a_break(crowd: &mut Crowd, id: BodyId) -> bool {
    let (clock, body) = (crowd.clock, &mut crowd[id]);
    let has_rested = body.hold.is_some_and(|(_, since)| clock - since >= BREAK);
    if body.headway.setbacks >= HOPELESS_SETBACKS && has_rested {
        body.headway.setbacks = HOPELESS_SETBACKS - CALM_SETBACKS;
    }
    body.headway.setbacks >= HOPELESS_SETBACKS
}

/// Pushes, or else waits for whoever may yet make room.
fn make_room(scene: &mut Scene, id: BodyId, hop: Hop) {
    let outcome = match ask_to_evade(scene, id, hop) {
        Some(evader) => Err([evader].into_iter().collect()),
        None => Push::new(scene, id).run(),
    };
    let (crowd, Err(busy)) = (&mut *scene.crowd, outcome) else {
        return;
    };
    let ahead = owners_at(crowd, id, hop.to)
        .next()
        .or(busy.first().copied());
    busy.iter()
        .copied()
        .chain(ahead)
        .for_each(|other| crowd.watch(id, other));
    if crowd[id].is_large() && !busy.is_empty() {
        let wanted = crowd[id].entered(hop.from, hop.to);
        crowd
            .awaited
            .extend(wanted.into_iter().map(|cell| (cell, id)));
    }
    let hold = if busy.is_empty() {
        Hold::ShutIn
    } else {
        Hold::Queuing
    };
    wait(crowd, id, ahead.map(hold), true);
}

/// Waits for `cause`, which will not move, and sets about going round it.
fn wait_behind(crowd: &mut Crowd, id: BodyId, cause: BodyId, hop: Hop) {
    let has_way_round =
        end_holder(crowd, id) != Some(cause) || crowd[id].route.errand.is_flexible();
    let has_order = crowd[id].route.errand.purpose != Purpose::Idle;
    if !has_order {
        return crowd.dismiss(id);
    }
    if has_way_round {
        go_round(crowd, id, cause);
    }
    let ahead = owners_at(crowd, id, hop.to).next();
    [cause]
        .into_iter()
        .chain(ahead)
        .for_each(|other| crowd.watch(id, other));
    wait(crowd, id, Some(Hold::Blocked(cause)), has_way_round);
}

fn wait(crowd: &mut Crowd, id: BodyId, hold: Option<Hold>, has_way_round: bool) {
    set_hold(crowd, id, hold);
    let (clock, body) = (crowd.clock, &mut crowd[id]);
    let waited = body.hold.map_or(0.0, |(_, since)| clock - since);
    let mut alarm = clock
        + (waited / 2.0)
            .max(body.conduct.step_time())
            .min(LONGEST_SLEEP);
    if has_way_round {
        if clock >= body.headway.next_try {
            let doubling = f64::from(1 << body.headway.tries.min(MOST_DOUBLINGS));
            body.headway.next_try = clock + f64::from(body.conduct.patience) * doubling;
            body.headway.tries += 1;
            crowd.want_reroute(id, Reason::HeldUp);
        }
        alarm = alarm.min(crowd[id].headway.next_try);
    }
    crowd.agenda.set_alarm(id, alarm);
}

/// Says why a body stands. Those behind it may then stand for the same reason.
fn set_hold(crowd: &mut Crowd, id: BodyId, hold: Option<Hold>) {
    let (old, was_stalled) = (crowd[id].hold, crowd[id].is_stalled());
    crowd[id].hold = hold.map(|hold| (hold, old.map_or(crowd.clock, |(_, since)| since)));
    if crowd[id].is_stalled() && !was_stalled {
        crowd.wake_waiters(id);
    }
}

/// Deals with a route whose next step is no longer allowed.
fn give_up(crowd: &mut Crowd, id: BodyId) {
    if crowd[id].route.errand.purpose == Purpose::Idle {
        crowd.dismiss(id);
    } else {
        crowd[id].log.is_lost = true;
        crowd.bar_from(id, crowd[id].route.cursor.index + 1);
    }
}

/// Asks in good time for a way round what will not move, or a way with less oncoming traffic.
fn look_ahead(crowd: &mut Crowd, view: QueryView, id: BodyId) {
    let cursor = &crowd[id].route.cursor;
    let ahead = cursor
        .cell(&crowd.lattice, 2)
        .filter(|_| cursor.steps_left() > 2);
    if let Some(cause) = ahead.and_then(|cell| immovable_at(crowd, id, cell)) {
        go_round(crowd, id, cause);
    }
    survey_traffic(crowd, view, id);
}

fn go_round(crowd: &mut Crowd, id: BodyId, cause: BodyId) {
    if crowd[id].headway.avoided.replace(cause) != Some(cause) {
        crowd.want_reroute(id, Reason::HeldUp);
    }
}

/// How much a body is slowed if it now shares the next cell with its owners, as it does where
/// making way would be slow, or has failed.
fn squeeze(crowd: &Crowd, id: BodyId, view: QueryView, hop: Hop) -> Option<f32> {
    let (body, mut slowdown) = (&crowd[id], None);
    let mut is_needed = body.headway.tries > 0
        || body.headway.retreats >= RETREATS_BEFORE_SQUEEZING
        || matches!(body.hold, Some((Hold::ShutIn(_), _)));
    for other in owners_at(crowd, id, hop.to).chain(crossing(crowd, id, hop)) {
        slowdown = Some(body.conduct.squeeze_past(&crowd[other].conduct)?);
        let is_opposed = crowd[other].next_cell().is_none() || is_oncoming(crowd, id, other);
        is_needed |= is_opposed && (is_narrow(view, hop.to) || is_narrow(view, hop.from));
    }
    // Two must not come to rest on one cell.
    let is_passing = body.route.cursor.steps_left() > 1
        || owners_at(crowd, id, hop.to).all(|other| crowd[other].route.cursor.open_steps() > 0);
    slowdown.filter(|_| is_needed && is_passing)
}

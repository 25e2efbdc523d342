//! Making way where a large body is one of the two. One step cannot get either out of the other's
//! way, so one goes to a refuge off the other's route, waits, and comes back.

use crate::{
    grid::{Cost, SearchDirection},
    route::{Goal, Hop, PricedHops, Splice},
    traffic::{
        BodyId, Crowd, Purpose, Scene, Scratch, is_immovable, is_oncoming, is_pushable, owners_at,
    },
};

/// The most cells searched for a refuge.
const SEARCHED: u64 = 1024;
/// The steps of the other's route that a refuge must be clear of.
const CLEARED: usize = 48;

/// Has one of two bodies that are in each other's way at `hop` go to a refuge, and returns the one
/// that `id` should then wait for.
pub(crate) fn ask_to_evade(scene: &mut Scene, id: BodyId, hop: Hop) -> Option<BodyId> {
    let crowd = &*scene.crowd;
    let precedence = crowd[id].precedence(crowd.clock);
    let must_evade = |&other: &BodyId| {
        let theirs = &crowd[other];
        let is_opposed = theirs.route.cursor.open_steps() == 0
            || theirs.is_pausing(crowd.clock)
            || is_oncoming(crowd, id, other);
        (crowd[id].is_large() || theirs.is_large())
            && is_opposed
            && theirs.route.refuge.is_none()
            && is_pushable(crowd, id, precedence, other)
    };
    let others: Vec<_> = owners_at(crowd, id, hop.to).filter(must_evade).collect();
    let mut awaited = None;
    for other in others {
        if scene.crowd[other].route.refuge.is_some() {
            continue;
        }
        if evade(scene, other, id).is_some() {
            scene.crowd.lend(other, precedence);
            scene.crowd.promote(other);
            awaited = Some(other);
        } else if scene.crowd[other].route.is_under_way()
            && scene.crowd[id].route.refuge.is_none()
            && evade(scene, id, other).is_some()
        {
            return Some(other);
        }
    }
    awaited
}

/// Sends `id` to the nearest refuge from `passer`, if there is one.
fn evade(scene: &mut Scene, id: BodyId, passer: BodyId) -> Option<()> {
    let ground = scene.ground(id)?;
    let (crowd, view) = (&*scene.crowd, ground.view());
    let (body, theirs) = (&crowd[id], &crowd[passer]);
    let way = [theirs.cell]
        .into_iter()
        .chain(theirs.route.cursor.cells(&crowd.lattice).take(CLEARED));
    let swept: Vec<_> = way.flat_map(|cell| theirs.footprint.cells(cell)).collect();
    let Scratch { flood, cells } = scene.scratch;
    cells.assign(&swept, crowd.lattice.len());

    let price = |hop: Hop, _| {
        hop.reversed(view)?;
        let penalty =
            |other| (other != passer && !is_immovable(crowd, body, other)).then_some(hop.cost);
        Some(
            hop.cost
                + owners_at(crowd, id, hop.to)
                    .map(penalty)
                    .sum::<Option<u64>>()?,
        )
    };
    let is_refuge = |cell| {
        !body
            .footprint
            .cells(cell)
            .iter()
            .any(|&cell| cells.contains(cell))
    };
    let graph = PricedHops {
        view,
        direction: SearchDirection::Forward,
        price,
    };
    let work = flood.run(&graph, body.cell, SEARCHED, is_refuge);
    let refuge = flood
        .costs()
        .filter(|&(cell, _)| is_refuge(cell))
        .min_by_key(|&(_, cost)| cost);
    let hops = refuge.and_then(|(cell, _)| Hop::trace(view, &flood.pool, cell));
    scene.budget.charge(work * body.footprint.size.get() as u64);

    let (crowd, mut hops) = (&mut *scene.crowd, hops.filter(|hops| !hops.is_empty())?);
    let (body, theirs, out) = (&crowd[id], &crowd[passer], hops.len());
    // Two that have gathered need no places in particular, and coming back would only move others again.
    let [own, passers] = [&body.route.errand, &theirs.route.errand];
    if [own.purpose, passers.purpose] == [Purpose::Stay; 2]
        && matches!(own.goal, Goal::Near(_))
        && own.goal == passers.goal
    {
        crowd.redirect(
            id,
            view,
            Splice {
                start: hops[0].from,
                hops: &hops,
                rejoin: None,
                exact: out,
            },
        );
        crowd.set_place(id, Some(hops[out - 1].to));
        return send_to_refuge(crowd, id, passer, (0, 0.0));
    }
    let back: Option<Vec<_>> = hops.iter().rev().map(|hop| hop.reversed(view)).collect();
    hops.extend(back?);
    let cost = Cost(hops.iter().map(|hop| hop.cost).sum()) + body.route.cursor.cost_left();
    if body.route.errand.allowance.is_some_and(|left| cost > left) {
        return None;
    }
    let passing = out + usize::from(body.footprint.size.get() + theirs.footprint.size.get()) + 1;
    let pause =
        passing as f64 * theirs.conduct.step_time() * f64::from(view.cost(theirs.cell).max(1));
    let splice = Splice {
        start: body.cell,
        hops: &hops,
        rejoin: Some(body.route.cursor.index),
        exact: hops.len(),
    };
    crowd.splice(id, view, splice);
    let steps_after = crowd[id].route.cursor.steps_left() - out;
    send_to_refuge(crowd, id, passer, (steps_after, pause))
}

fn send_to_refuge(
    crowd: &mut Crowd,
    id: BodyId,
    passer: BodyId,
    refuge: (usize, f64),
) -> Option<()> {
    let body = &mut crowd[id];
    body.route.refuge = Some(refuge);
    (body.route.band, body.pause_until, body.hold, body.passer) = (None, 0.0, None, Some(passer));
    crowd.promote(id);
    Some(())
}

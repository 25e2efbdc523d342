//! Spreading bodies over a goal that has room for many.
//!
//! Each claims a place as it comes near. One whose way is shut by a settled member gives that one
//! its own place and takes the other's, so the crowd shifts and early ones wall nobody out.

use crate::{
    grid::{Cell, Costmap, STEP, SearchDirection},
    route::{Goal, Hop, PricedHops, QueryView, Splice, goal_cells, is_in_goal},
    traffic::{
        APPROACH, Body, BodyId, Crowd, Errand, Purpose, Reason, Route, Scene, is_immovable,
        is_pushable, owners_at,
    },
};

/// The most cells searched for a place near a tile, and so the largest crowd that spreads evenly.
const SEARCHED: u64 = 16_384;
/// A place near a tile may be this many quarters as far from it as the nearest free one, and a step.
const SPREAD: u64 = 5;
/// A settled body is not sent further than this many steps to make room.
const LONGEST_SHIFT: usize = 32;
/// One that has been set back or held up more often than this takes ever worse places.
const CALM_HINDRANCES: u32 = 2;
/// What a member that is pushed adds to a step out of its goal, or to each tile further from its spot.
const STRAYING: u64 = 8 * STEP;

/// Keeps a group together as its members are pushed about.
pub(crate) fn straying_penalty(crowd: &Crowd, id: BodyId, view: QueryView, hop: Hop) -> u64 {
    let errand = &crowd[id].route.errand;
    match &errand.goal {
        _ if errand.purpose != Purpose::Stay => 0,
        Goal::Tile(_) => 0,
        Goal::Near(_) => {
            let [from, to] = [hop.from, hop.to].map(|cell| from_aim(view, errand, cell));
            ((to - from).clamp(0.0, 1.0) * STRAYING as f32) as u64
        }
        goal => {
            STRAYING
                * u64::from(is_in_goal(view, goal, hop.from) && !is_in_goal(view, goal, hop.to))
        }
    }
}

/// Whether `root` would push a member of its own group out of their goal by `hop`.
pub(crate) fn is_ousting(
    crowd: &Crowd,
    view: QueryView,
    root: BodyId,
    id: BodyId,
    hop: Hop,
) -> bool {
    let goal = &crowd[id].route.errand.goal;
    root != id
        && !matches!(goal, Goal::Near(_))
        && straying_penalty(crowd, id, view, hop) > 0
        && *goal == crowd[root].route.errand.goal
        && crowd[root].route.place.is_some()
}

/// How far `cell` is from the spot that a group gathers round, in a straight line.
fn from_aim(view: QueryView, errand: &Errand, cell: Cell) -> f32 {
    let Costmap { lattice, steps, .. } = view.costmap;
    steps.length_of(lattice.delta(errand.aim, cell).as_vec2())
}

/// Whether a body could have `cell` as its place.
fn is_free(crowd: &Crowd, id: BodyId, cell: Cell) -> bool {
    let is_taken = |cell: &Cell| {
        let stays = |other| {
            other != id && (crowd[other].is_settled() || is_immovable(crowd, &crowd[id], other))
        };
        crowd.places.get(cell).is_some_and(|&other| other != id)
            || crowd.holders.owners.at(*cell).any(stays)
    };
    !crowd[id].footprint.cells(cell).iter().any(is_taken)
}

/// Has a body that nears its goal or its group claim the end of its route, or look for another.
pub(crate) fn claim_place(crowd: &mut Crowd, id: BodyId) {
    let body = &crowd[id];
    let Route {
        cursor,
        errand,
        place,
        ..
    } = &body.route;
    if !errand.is_flexible()
        || errand.purpose == Purpose::Transit
        || cursor.open_steps() < cursor.steps_left()
    {
        return;
    }
    let is_groups = |cell| {
        crowd
            .places
            .get(&cell)
            .is_some_and(|&other| other != id && crowd[other].route.errand.goal == errand.goal)
    };
    let is_near = cursor.steps_left() <= APPROACH
        || (place.is_none() && cursor.cells(&crowd.lattice).take(APPROACH).any(is_groups));
    if !is_near {
        return;
    }
    if cursor.steps_left() == 0 || is_free(crowd, id, body.end()) {
        if place.is_none() {
            crowd.set_place(id, Some(body.end()));
        }
    } else if body.hold.is_none() {
        crowd.set_place(id, None);
        crowd.want_reroute(id, Reason::Placing);
    }
}

/// Whether a body that meets its own group at `next` had better stay where it is. Without this,
/// members would push one another off their places without end.
pub(crate) fn is_content(crowd: &Crowd, id: BodyId, view: QueryView, next: Hop) -> bool {
    let body = &crowd[id];
    let Route { cursor, errand, .. } = &body.route;
    let has_arrived = errand.purpose == Purpose::Stay;
    let is_member = |other: BodyId| {
        crowd[other].route.errand.goal == errand.goal
            && (has_arrived || crowd[other].motion.is_none())
    };
    if !errand.is_flexible()
        || errand.purpose == Purpose::Transit
        || body.route.refuge.is_some()
        || !view.is_open(body.cell)
        || !(owners_at(crowd, id, next.to).any(is_member)
            || (has_arrived && needs_place(crowd, id)))
    {
        return false;
    }
    let hindrances = (body.headway.setbacks + body.headway.tries).saturating_sub(CALM_HINDRANCES);
    let Goal::Near(_) = errand.goal else {
        let is_left_behind = has_arrived || hindrances > 0 || body.hold.is_some();
        return is_left_behind && is_in_goal(view, &errand.goal, body.cell);
    };
    let [here, there] = [body.cell, body.end()].map(|cell| from_aim(view, errand, cell));
    // A longer way than that across the group would lead round a wall.
    let is_among_them = cursor.steps_left() as f32 <= 1.5 * (here + there) + 2.0;
    is_among_them && (has_arrived || here <= there + hindrances as f32 / 2.0)
}

/// Whether a body needs another end to its route.
pub(crate) fn needs_place(crowd: &Crowd, id: BodyId) -> bool {
    let Route { cursor, errand, .. } = &crowd[id].route;
    errand.is_flexible()
        && errand.purpose != Purpose::Transit
        && cursor.steps_left() > 0
        && !is_free(crowd, id, crowd[id].end())
}

/// The free places of a body's goal, in order.
pub(crate) fn free_places(scene: &mut Scene, id: BodyId, view: QueryView) -> Vec<Cell> {
    let (crowd, flood) = (&*scene.crowd, &mut scene.scratch.flood);
    let body = &crowd[id];
    let (mut places, work) = match body.route.errand.goal {
        Goal::Near(_) => {
            let price = |hop: Hop, _| {
                Some(
                    hop.dir
                        .map_or(hop.cost, |dir| view.costmap.steps.length(dir)),
                )
            };
            let graph = PricedHops {
                view,
                direction: SearchDirection::Backward,
                price,
            };
            // It goes on beyond the first free cell, over the area that `SPREAD` adds.
            let (mut closed, mut enough) = (0, u64::MAX);
            let work = flood.run(&graph, body.route.errand.aim, SEARCHED, |cell| {
                closed += 1;
                if enough == u64::MAX && is_free(crowd, id, cell) {
                    enough = 2 * closed + 8;
                }
                closed >= enough
            });
            let free = || flood.costs().filter(|&(cell, _)| is_free(crowd, id, cell));
            let nearest = free().map(|(_, cost)| cost).min().unwrap_or(0);
            let is_near = |&(_, cost): &(Cell, u64)| cost <= nearest * SPREAD / 4 + STEP / 2;
            (free().filter(is_near).map(|(cell, _)| cell).collect(), work)
        }
        ref goal => {
            let mut cells = goal_cells(view, goal).unwrap_or_default().into_vec();
            let work = cells.len() as u64 / 2;
            cells.retain(|&cell| is_free(crowd, id, cell));
            (cells, work)
        }
    };
    scene.budget.charge(work);
    places.sort_unstable();
    places
}

/// Whether `other` is a settled member of the group of `id`, and could walk on in its stead.
pub(crate) fn can_exchange(crowd: &Crowd, id: BodyId, other: BodyId) -> bool {
    let (body, theirs) = (&crowd[id], &crowd[other]);
    let is_unbound = |body: &Body| body.route.errand.rules.is_empty() && body.route.place.is_some();
    let cursor = &body.route.cursor;
    theirs.is_settled()
        && theirs.is_mobile()
        && body.next_cell() == Some(theirs.cell)
        && (2..=LONGEST_SHIFT).contains(&cursor.steps_left())
        && cursor.open_steps() == cursor.steps_left()
        && body.route.refuge.is_none()
        && (body.grid, &body.route.errand.goal) == (theirs.grid, &theirs.route.errand.goal)
        && is_unbound(body)
        && is_unbound(theirs)
}

/// If `hop`, the next step of a body's route, is onto a settled member's place, it takes that place
/// and the member takes the rest of its route.
pub(crate) fn exchange_places(
    crowd: &mut Crowd,
    id: BodyId,
    view: QueryView,
    hop: Hop,
) -> Option<()> {
    let precedence = crowd[id].precedence(crowd.clock);
    let other = (crowd.holders.owners.first(hop.to)).filter(|&other| {
        can_exchange(crowd, id, other) && is_pushable(crowd, id, precedence, other)
    })?;
    let rest: Vec<_> = crowd[id]
        .route
        .cursor
        .hops(&crowd.lattice)
        .skip(1)
        .collect();
    let far_place = crowd[id].route.place;
    for (body, hops, place) in [(id, &[hop][..], Some(hop.to)), (other, &rest, far_place)] {
        crowd.redirect(
            body,
            view,
            Splice {
                start: hops[0].from,
                hops,
                rejoin: None,
                exact: hops.len(),
            },
        );
        crowd.set_place(body, place);
    }
    crowd.renew_seniority(other);
    crowd.wake(other);
    Some(())
}

//! Ranking the steps that a body could take.

use smallvec::SmallVec;

use crate::{
    grid::STEP,
    route::{Hop, QueryView},
    traffic::{
        APPROACH, Avoid, Band, BodyId, Crowd, Ground, Prospect, Scene, Scratch, local_price,
        owners_at, prospect, straying_penalty,
    },
};

// What each drawback adds to a step. Tuned on the crowd maps.
/// Ties vary from tick to tick, as those that never vary can repeat for ever.
const NOISE: u64 = STEP / 32;
const OWNED: u64 = STEP / 16;
const ON_PUSHERS_WAY: u64 = STEP / 8;
const OWNED_BY_SETTLED: u64 = STEP / 2;
const OWNED_BY_ONCOMING: u64 = STEP;
const RETREAT_BEFORE_PUSHER: u64 = 2 * STEP;
const TRAP: u64 = 16 * STEP;
/// Once a body has been set back this often, each further time adds a step to the noise of its
/// forced moves, up to twice `TRAP`. That ends the cycles that the rules can fall into.
pub(crate) const CALM_SETBACKS: u32 = 24;
/// How many steps behind a slower body count towards overtaking it.
const OVERTAKING: usize = 8;
/// A leader is slow if a follower would go this many times as fast.
const SLOW: f32 = 1.15;
const MOST_SLOWNESS: f32 = 16.0;

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub hop: Hop,
    pub score: u64,
}

#[derive(Default)]
pub(crate) struct Options {
    /// Best first.
    pub candidates: SmallVec<[Candidate; 8]>,
    /// The score of standing still for a step.
    pub waiting: u64,
}

/// The steps that a body could take and get back to its route from, as it chooses for itself or is
/// moved by `pushers`: one that pushes it, and one that it backs away from. `next` is its route's own.
pub(crate) fn options(
    scene: &mut Scene,
    id: BodyId,
    ground: &Ground,
    next: Option<Hop>,
    pushers: &[BodyId],
) -> Options {
    refresh_band(scene, id, ground);
    let (crowd, view) = (&*scene.crowd, ground.view());
    let body = &crowd[id];
    let Some(band) = &body.route.band else {
        return Options::default();
    };
    let cursor = &body.route.cursor;
    let beyond = (cursor.path.cost() - cursor.path.running_costs()[band.end_index(cursor)]).0;
    let through = |hop: Hop| Some(local_price(crowd, body, hop) + band.cost_from(hop.to)?);
    let least = Hop::all_from(view, body.cell)
        .filter_map(through)
        .min()
        .unwrap_or(0);
    let behind_slow = next
        .filter(|_| pushers.is_empty())
        .map_or(0, |next| delay_behind(crowd, id, next));

    let unrest = u64::from(body.headway.setbacks.saturating_sub(CALM_SETBACKS)) * STEP;
    let most_noise = NOISE
        + if pushers.is_empty() {
            0
        } else {
            unrest.min(2 * TRAP)
        };

    let rate = |hop: Hop| {
        let is_own = next.is_some_and(|next| next == hop);
        let cost = through(hop).or(is_own.then_some(least))?;
        let is_affordable =
            (body.route.errand.allowance).is_none_or(|left| cost + beyond <= left.0);
        let leads_on = || {
            Hop::all_from(view, hop.to).any(|on| {
                on.to != body.cell
                    && Some(on.to) != next.map(|next| next.to)
                    && band.cost_from(on.to) < band.cost_from(hop.to)
                    && band.cost_from(on.to).is_some()
            })
        };
        let is_free_to = || body.conduct.avoid != Avoid::Never && (cost == least || leads_on());
        if (!is_own && !(is_affordable && (!pushers.is_empty() || is_free_to())))
            || scene.is_held(id, hop)
        {
            return None;
        }
        let noise = body.noise((crowd.tick << 32) | u64::from(hop.to.0)) % most_noise;
        let score = if is_own {
            least + behind_slow + noise.saturating_sub(NOISE)
        } else {
            // It overtakes only where nobody is in the way or coming.
            let is_free =
                crowd.flow.toll(hop) == 0 && owners_at(crowd, id, hop.to).next().is_none();
            cost + noise + 1 + if is_free { 0 } else { behind_slow }
        } + owner_penalty(crowd, id, hop)
            + straying_penalty(crowd, id, view, hop)
            + pushers
                .iter()
                .map(|&pusher| {
                    pusher_penalty(crowd, id, view, pusher, hop, next.is_none() || cost > least)
                })
                .sum::<u64>();
        Some(Candidate { hop, score })
    };
    let mut candidates: SmallVec<_> = Hop::all_from(view, body.cell).filter_map(rate).collect();
    candidates.sort_by_key(|candidate: &Candidate| candidate.score);
    let waiting = least + behind_slow + next.map_or(0, |next| wait_cost(crowd, id, next));
    Options {
        candidates,
        waiting,
    }
}

pub(crate) fn refresh_band(scene: &mut Scene, id: BodyId, ground: &Ground) {
    let (body, view) = (&scene.crowd[id], ground.view());
    if !(body.route.band.as_ref()).is_some_and(|band| band.serves(body, ground.grid, view)) {
        let Scratch { flood, cells } = scene.scratch;
        let (band, work) = Band::new(scene.crowd, body, ground.grid, view, flood, cells);
        scene.crowd[id].route.band = Some(band);
        scene.budget.charge(work);
    }
}

/// Whether the route of `other` leads next onto a cell of `body`.
pub(crate) fn is_oncoming(crowd: &Crowd, id: BodyId, other: BodyId) -> bool {
    (crowd[other].next_cell())
        .is_some_and(|next| owners_at(crowd, other, next).any(|owner| owner == id))
}

/// How many times as long `other` takes over a step as `id` does.
fn slowness(crowd: &Crowd, id: BodyId, other: BodyId) -> f32 {
    (crowd[id].conduct.speed() / crowd[other].conduct.speed()).min(MOST_SLOWNESS)
}

fn owner_penalty(crowd: &Crowd, id: BodyId, hop: Hop) -> u64 {
    let penalty = |other: BodyId| match crowd[other].next_cell() {
        None => OWNED_BY_SETTLED,
        Some(_) if is_oncoming(crowd, id, other) => OWNED_BY_ONCOMING,
        Some(_) => OWNED,
    };
    let drag = |other| ((slowness(crowd, id, other) - 1.0).max(0.0) * hop.cost as f32) as u64;
    owners_at(crowd, id, hop.to).map(penalty).max().unwrap_or(0)
        + crowd.holders.at(hop.to).map(drag).max().unwrap_or(0)
}

fn pusher_penalty(
    crowd: &Crowd,
    id: BodyId,
    view: QueryView,
    pusher: BodyId,
    hop: Hop,
    is_retreat: bool,
) -> u64 {
    let (covered, theirs) = (crowd[id].footprint.cells(hop.to), &crowd[pusher]);
    let mut way = theirs.route.cursor.cells(&crowd.lattice).take(APPROACH);
    let is_on_way = way.any(|cell| {
        theirs
            .footprint
            .cells(cell)
            .iter()
            .any(|cell| covered.contains(cell))
    });
    if !is_on_way {
        0
    } else if theirs.route.cursor.cell(&crowd.lattice, 2) == Some(hop.to)
        && prospect(crowd, view, pusher, id, 2) != Prospect::Clears
    {
        TRAP
    } else if is_retreat {
        RETREAT_BEFORE_PUSHER
    } else {
        ON_PUSHERS_WAY
    }
}

/// What waiting for the owner of the next cell costs: a step, or less if that one is about to pass on.
fn wait_cost(crowd: &Crowd, id: BodyId, next: Hop) -> u64 {
    let share = |other: BodyId| match &crowd[other].motion {
        Some(_) if crowd[other].next_cell().is_some() && !is_oncoming(crowd, id, other) => {
            (1.0 - crowd.paces.progress(other)) * slowness(crowd, id, other)
        }
        _ => slowness(crowd, id, other),
    };
    let share = owners_at(crowd, id, next.to)
        .map(share)
        .reduce(f32::max)
        .unwrap_or(1.0);
    NOISE + OWNED + (share * next.cost as f32) as u64
}

/// What following a slower body onto the next cell, and on from there, would cost.
pub(crate) fn delay_behind(crowd: &Crowd, id: BodyId, next: Hop) -> u64 {
    let (body, lattice) = (&crowd[id], &crowd.lattice);
    let delay = |other: BodyId| {
        let (leader, ratio) = (
            &crowd[other],
            body.conduct.speed() / crowd[other].conduct.speed(),
        );
        if other == id
            || ratio < SLOW
            || !ratio.is_finite()
            || body.route.errand.prey == Some(other)
        {
            return 0;
        }
        let own = body
            .route
            .cursor
            .cells(lattice)
            .skip(usize::from(leader.cell != next.to));
        let theirs = [leader.cell]
            .into_iter()
            .chain(leader.route.cursor.cells(lattice));
        let shared = own
            .zip(theirs)
            .take(OVERTAKING)
            .take_while(|(a, b)| a == b)
            .count();
        ((ratio.min(MOST_SLOWNESS) - 1.0) * (shared as u64 * next.cost) as f32) as u64
    };
    crowd.holders.at(next.to).map(delay).max().unwrap_or(0)
}

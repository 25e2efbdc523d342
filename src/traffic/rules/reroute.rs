//! A* from a body to a cell further along its route, or to a free place, at prices that count the
//! other bodies and the oncoming traffic.

use core::task::Poll;

use crate::{
    grid::{Cell, Cost, Dir, Grid, STEP, SearchDirection, Slack},
    route::{
        Estimator, Heuristic, Hop, MANY_GOALS, NodePool, PricedHops, QueryView, Reached, Splice,
    },
    search::{BestFirst, Heap, Objective, Outcome},
    traffic::{
        Avoid, Body, BodyId, Crowd, Reason, Scene, free_places, immovable_at, is_immovable,
        is_narrow, needs_place, price,
    },
};

// Tuned on the crowd maps.
/// The steps of a route over which a body weighs the traffic. It does so again halfway.
const SURVEYED: usize = 128;
/// The toll along those steps that makes another way worth looking for.
const HEAVY_TOLL: u64 = STEP;
/// A held-up body first rejoins its route this many steps on, and searches this many nodes. The
/// one doubles and the other quadruples with each try.
const FIRST_HORIZON: usize = 24;
const FIRST_NODES: u64 = 512;
/// A search of more nodes than this is sliced over ticks.
const MOST_AT_ONCE: u64 = 4096;
/// What a standing body that would make way adds to its cell.
const STANDING: u64 = STEP;
/// What one adds that has settled, and is hard to pass.
const PLUGGED: u64 = 8 * STEP;
/// Of two equal ways the straighter is taken.
const TURN: u64 = 2;

/// Asks for another route if much traffic comes the other way along the next part of this one.
pub(crate) fn survey_traffic(crowd: &mut Crowd, view: QueryView, id: BodyId) {
    let route = &crowd[id].route;
    if route.steps_to_survey > 0
        || !route.is_under_way()
        || !route.cursor.path.waypoints().is_empty()
    {
        return;
    }
    let toll = |hop: Hop| {
        let owner = crowd.holders.owners.first(hop.to);
        let is_plugged = owner.is_some_and(|other| plugs(crowd, view, id, other, hop.to));
        crowd.flow.toll(hop) + if is_plugged { PLUGGED } else { 0 }
    };
    let toll: u64 = route
        .cursor
        .hops(&crowd.lattice)
        .take(SURVEYED)
        .map(toll)
        .sum();
    crowd[id].route.steps_to_survey = SURVEYED / 2;
    if toll >= HEAVY_TOLL {
        crowd.want_reroute(id, Reason::Traffic);
    }
}

/// Whether the owner of `cell` has settled there, and cannot let `id` by with one step aside.
fn plugs(crowd: &Crowd, view: QueryView, id: BodyId, owner: BodyId, cell: Cell) -> bool {
    crowd[owner].is_settled()
        && (crowd[id].is_large() || crowd[owner].is_large() || is_narrow(view, cell))
}

#[derive(Default)]
pub(crate) struct Rerouter {
    short: SearchMemory,
    long: SearchMemory,
    /// The one search that is being sliced.
    running: Option<Reroute>,
}

#[derive(Default)]
struct SearchMemory {
    pool: NodePool,
    frontier: Heap<Cell>,
}

impl Rerouter {
    pub fn run(&mut self, scene: &mut Scene) {
        while !scene.budget.is_spent()
            && let Some((reason, .., id)) = scene.crowd.reroutes.pop_first()
        {
            let Some(body) = scene
                .crowd
                .get(id)
                .filter(|body| body.wanted_reroute == Some(reason))
            else {
                continue;
            };
            let is_long = node_limit(body, reason) > MOST_AT_ONCE;
            scene.crowd[id].wanted_reroute = None;
            if let Some(mut search) =
                Reroute::begin(scene, id, reason, MOST_AT_ONCE, &mut self.short)
                && search.go_on(scene, &mut self.short, u64::MAX) == Progress::GaveUp
                && is_long
                && scene
                    .crowd
                    .long_reroutes
                    .iter()
                    .all(|waiting| waiting.0 != id)
            {
                scene.crowd.long_reroutes.push_back((id, reason));
            }
        }
        // Long searches are seldom of use, so they get only a part of what is left.
        let nodes = scene.budget.left().div_ceil(4);
        if nodes > 0
            && self.running.is_none()
            && let Some((id, reason)) = scene.crowd.long_reroutes.pop_front()
            && let Some(body) = scene.crowd.get(id).filter(|body| body.hold.is_some())
        {
            self.running =
                Reroute::begin(scene, id, reason, node_limit(body, reason), &mut self.long);
        }
        self.go_on(scene, nodes);
    }

    pub fn go_on(&mut self, scene: &mut Scene, nodes: u64) {
        if let Some(search) = &mut self.running
            && search.go_on(scene, &mut self.long, nodes) != Progress::Paused
        {
            self.running = None;
        }
    }
}

fn node_limit(body: &Body, reason: Reason) -> u64 {
    match reason {
        Reason::HeldUp => FIRST_NODES << (2 * body.headway.tries).min(24),
        Reason::Placing | Reason::Traffic => MOST_AT_ONCE,
    }
}

#[derive(PartialEq, Eq)]
enum Progress {
    Paused,
    GaveUp,
    Ended,
}

struct Reroute {
    body: BodyId,
    /// The body's cell and the end of its route, when the search began.
    start: Cell,
    end: Cell,
    /// In order.
    targets: Vec<Cell>,
    /// The steps that the route has after the one target. There are none if the targets are places.
    steps_after: Option<usize>,
    /// How often the body has run out of patience, if that is why it searches.
    tries: Option<u32>,
    search: BestFirst<Cell>,
    nodes_left: u64,
}

/// Leads to any of some cells.
struct Toward<'a> {
    grid: &'a Grid,
    estimator: Estimator,
    targets: &'a [Cell],
}

impl Objective<Cell> for Toward<'_> {
    fn estimate(&self, cell: Cell) -> u64 {
        (self.estimator).estimate(&self.grid.costmap, &self.grid.indexes.landmarks, cell)
    }

    fn is_goal(&self, cell: Cell) -> bool {
        self.targets.binary_search(&cell).is_ok()
    }
}

impl Reroute {
    fn begin(
        scene: &mut Scene,
        id: BodyId,
        reason: Reason,
        most_nodes: u64,
        memory: &mut SearchMemory,
    ) -> Option<Self> {
        let ground = scene.ground(id)?;
        let body = &scene.crowd[id];
        if body.route.refuge.is_some() || body.route.cursor.open_steps() == 0 {
            return None;
        }
        let horizon = match reason {
            Reason::Placing => usize::MAX,
            Reason::HeldUp => FIRST_HORIZON << body.headway.tries.min(16),
            Reason::Traffic => SURVEYED,
        };
        let is_placing = reason != Reason::Traffic
            && horizon >= body.route.cursor.steps_left()
            && needs_place(scene.crowd, id);
        let (targets, steps_after) = if is_placing {
            (free_places(scene, id, ground.view()), None)
        } else if reason == Reason::Placing || body.conduct.avoid == Avoid::Never {
            return None;
        } else {
            let (crowd, cursor) = (&*scene.crowd, &body.route.cursor);
            let is_open = |&ahead: &usize| {
                cursor
                    .cell(&crowd.lattice, ahead)
                    .is_some_and(|cell| immovable_at(crowd, id, cell).is_none())
            };
            let ahead = (horizon..cursor.open_steps())
                .find(is_open)
                .unwrap_or(cursor.open_steps());
            (
                vec![cursor.cell(&crowd.lattice, ahead)?],
                Some(cursor.steps_left() - ahead),
            )
        };
        targets.first()?;
        let body = &scene.crowd[id];
        let mut search = BestFirst::default();
        memory
            .pool
            .reset_around(scene.crowd.lattice.len(), body.cell);
        memory.frontier.clear();
        search.seed(
            Reached::start(body.cell, 0),
            0,
            &mut memory.frontier,
            &mut memory.pool,
        );
        Some(Self {
            body: id,
            start: body.cell,
            end: body.end(),
            targets,
            steps_after,
            tries: (reason != Reason::Traffic).then_some(body.headway.tries),
            search,
            nodes_left: node_limit(body, reason).min(most_nodes),
        })
    }

    /// Searches up to `nodes` more, and gives the body the result if that ends it.
    fn go_on(&mut self, scene: &mut Scene, memory: &mut SearchMemory, nodes: u64) -> Progress {
        let is_wanted = scene
            .crowd
            .get(self.body)
            .is_some_and(|body| body.end() == self.end);
        let Some(ground) = is_wanted.then(|| scene.ground(self.body)).flatten() else {
            return Progress::Ended;
        };
        let (grid, view) = (ground.grid, ground.view());
        let mut estimator = Estimator::new(
            view,
            &Heuristic::Auto,
            &self.targets,
            SearchDirection::Forward,
        );
        if self.targets.len() <= MANY_GOALS && self.targets.iter().all(|&cell| view.is_open(cell)) {
            estimator.aim(view, &grid.indexes.landmarks, &self.targets, Slack::Allowed);
        }
        let mut search = core::mem::take(&mut self.search);
        let objective = Toward {
            grid,
            estimator,
            targets: &self.targets,
        };
        let price = |hop: Hop, before: Option<Dir>| {
            Some(self.price(scene.crowd, view, hop)? + TURN * u64::from(hop.dir != before))
        };
        let graph = PricedHops {
            view,
            direction: SearchDirection::Forward,
            price,
        };
        let before = search.counters.expanded;
        let outcome = search.run(
            &graph,
            &objective,
            &mut memory.frontier,
            &mut memory.pool,
            nodes.min(self.nodes_left),
        );
        let work = search.counters.expanded - before;
        (self.search, self.nodes_left) = (search, self.nodes_left - work);
        scene.budget.charge(2 * work);
        match outcome {
            Poll::Pending if self.nodes_left == 0 => Progress::GaveUp,
            Poll::Pending => Progress::Paused,
            Poll::Ready(Outcome::Exhausted) => Progress::Ended,
            Poll::Ready(Outcome::Found(target)) => {
                if let Some(hops) = Hop::trace(view, &memory.pool, target) {
                    self.adopt(scene.crowd, view, &hops, target);
                }
                Progress::Ended
            }
        }
    }

    #[inline]
    fn price(&self, crowd: &Crowd, view: QueryView, hop: Hop) -> Option<u64> {
        let body = &crowd[self.body];
        let own = price(crowd, body, hop);
        if !body.is_large() && crowd.holders.owners.first(hop.to).is_none()
            || self.targets == [hop.to]
        {
            return Some(own);
        }
        let tries = self.tries.unwrap_or(0);
        let penalty = |other: BodyId, cell| match body.conduct.avoid {
            _ if other == self.body || crowd[other].motion.is_some() => Some(0),
            _ if !is_immovable(crowd, body, other) => {
                Some(if plugs(crowd, view, self.body, other, cell) {
                    PLUGGED
                } else {
                    STANDING << tries.min(4)
                })
            }
            Avoid::Never => Some(0),
            Avoid::Cost(extra) => Some((u64::from(extra) * STEP) << (2 * tries).min(16)),
            Avoid::Always => None,
        };
        let on = |cell| {
            crowd
                .holders
                .owners
                .at(cell)
                .map(move |other| penalty(other, cell))
        };
        Some(
            own + body
                .entered(hop.from, hop.to)
                .into_iter()
                .flat_map(on)
                .sum::<Option<u64>>()?,
        )
    }

    /// Gives the body `hops`, if it is still on them and they are of use.
    fn adopt(&self, crowd: &mut Crowd, view: QueryView, hops: &[Hop], target: Cell) -> Option<()> {
        let (id, body) = (self.body, &crowd[self.body]);
        let cursor = &body.route.cursor;
        let walked = [self.start]
            .into_iter()
            .chain(hops.iter().map(|hop| hop.to))
            .position(|cell| cell == body.cell)?;
        let hops = &hops[walked..];
        let mut cost = Cost(hops.iter().map(|hop| hop.cost).sum());
        let mut rejoin = None;
        if let Some(steps_after) = self.steps_after {
            let ahead = cursor.steps_left().checked_sub(steps_after)?;
            let new: Option<u64> = hops.iter().map(|&hop| self.price(crowd, view, hop)).sum();
            let old: Option<u64> = cursor
                .hops(&crowd.lattice)
                .take(ahead)
                .map(|hop| self.price(crowd, view, hop))
                .sum();
            let is_better = new.is_some_and(|new| old.is_none_or(|old| new < old));
            if !is_better
                || ahead > cursor.open_steps()
                || cursor.cell(&crowd.lattice, ahead) != Some(target)
            {
                return None;
            }
            rejoin = Some(cursor.index + ahead);
            cost = cost + (cursor.path.cost() - cursor.path.running_costs()[cursor.index + ahead]);
        }
        if body.route.errand.allowance.is_some_and(|left| cost > left)
            || body.route.refuge.is_some()
        {
            return None;
        }
        crowd.redirect(
            id,
            view,
            Splice {
                start: body.cell,
                hops,
                rejoin,
                exact: hops.len(),
            },
        );
        if rejoin.is_none() {
            crowd.set_place(id, Some(target));
        }
        crowd.wake(id);
        Some(())
    }
}
